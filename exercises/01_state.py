"""Exercise 1: the state.

The agent never sees the board. It sees a short list of numbers, the state, and learns which move is best in each
state. What the state leaves out, the agent cannot know. Here it is 11 bits, and each is 1 (true) or 0 (false):

    state = [danger straight, danger right, danger left,             would this move be a crash?
             moving left, moving right, moving up, moving down,      exactly one of these is 1
             food left, food right, food up, food down]              is the food further that way than the head?

The dangers are as the snake sees them: its own right and left. The other eight bits are as you see them on the
screen. Food in the head's own column is neither left nor right.

Task: write `get_state`. Then check it; add --hint if you are stuck:
    python -m snakelab check course/01_state.py

Question: train your agent, and read the line "Endings" at the end. The snake sees every danger next to its head.
Why does it still run into itself? Which bit would you add? (The key F switches to full speed and back.)
    python snakeClass.py --variant course/01_state.py
"""

import numpy as np

import snakekit as kit
from DQN import DQNAgent
from snakekit.gap import gap

# The network that learns from your state. You will write your own in exercise 7.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200


class StateAgent(DQNAgent):
    @staticmethod
    def get_state(game: kit.GameView) -> np.ndarray:
        """Return the 11 bits in the order above, as np.array([...]). True and False count as 1 and 0.

        A cell is (x, y), where x grows to the right and y grows DOWNWARD.

        game.player.body[0]    the head's cell
        game.player.heading    one step forward: (1, 0) is right, and (0, -1) is up
        game.food.position     the food's cell
        game.danger(action)    what kit.STRAIGHT, kit.RIGHT or kit.LEFT would hit: "wall", "self" or None
        """
        raise gap()

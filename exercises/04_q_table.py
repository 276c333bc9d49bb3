"""Exercise 4: Q-learning in a table.

Q(state, action) is the return to expect from making that move and playing well after it. After a move, the agent
knows one real reward and the next state. That gives a better estimate, the Bellman target:

    target = reward                                             if done: after a crash or a win, nothing follows
    target = reward + gamma · the highest Q(next_state, ...)    otherwise

The target minus the present Q is the TD error. One move may be luck, so Q corrects only a share of that error:

    Q(state, action) ← Q(state, action) + learning_rate · (target - Q(state, action))

Eleven bits make only 2,048 states, so a table can hold a row of three Q-values for each. All start at 0.

Task: write `train_short_memory`, which the game calls after every move. It changes one number in the table.
    python -m snakelab check course/04_q_table.py

Question: with a learning rate of 1, Q jumps to each new target. Why is that not the quickest way to learn? Think of
two moves that look the same in the 11 bits, of which only one reaches the food. Guess, and then measure:
    python -m snakelab study sweep --variant course/04_q_table.py --vary learning_rate=0.1,1 --seeds 8
"""

import numpy as np
from numpy.typing import ArrayLike

from snakekit.gap import gap
from variants.tabular import TableAgent

GAMES = 600
SPEED = 0
GAMMA = 0.9
LEARNING_RATE = 0.1
EPSILON_START = 1.0
EPSILON_GAMES = 400
REPLAY_SAMPLES = 0  # each move is learned from once; exercise 6 changes that


class QTableAgent(TableAgent):
    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Move Q(state, action) toward the Bellman target.

        self.q_values(state)    the state's own row, a list: self.q_values(state)[0] = 5 changes the table
        self.settings.gamma, self.settings.learning_rate
        """
        raise gap()

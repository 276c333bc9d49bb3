"""Exercise 2: the reward.

Nobody tells the agent which move was right. After each move it gets one number, the reward, and it learns to make
the sum of the rewards to come as large as it can. That sum is the return. The discount, gamma, makes later rewards
count less:

    return = reward now + gamma · next reward + gamma² · the reward after that + ...

So the reward is your only way to say what you want, and the agent takes it literally.

Task: write `set_reward`. A crash earns the crash reward, a meal the food reward, and any other move the step reward.
Each move earns only one of them. A game also ends when the snake fills the board, which is a meal, or when it has
found no food for too long. That is a time-out, and no crash.
    python -m snakelab check course/02_reward.py

Question: it seems kind to pay the snake for each move that it survives. With gamma = 0.9, what is the return of
circling for ever at 10 a move? Does a meal earn any more? Guess the scores, and then measure them:
    python -m snakelab study sweep --variant course/02_reward.py --vary step_reward=-0.1,0,10 --seeds 5
"""

import snakekit as kit
from snakekit.gap import gap
from variants.tabular import TableAgent

FOOD_REWARD = 10
CRASH_REWARD = -10
STEP_REWARD = 0  # for a move that is neither a meal nor a crash


class RewardAgent(TableAgent):
    def set_reward(self, game: kit.GameView) -> float:
        """Return the reward for the move that was just made.

        game.crashed            did it hit a wall or the snake?
        game.player.just_ate    did it eat?

        Read self.settings.food_reward, self.settings.crash_reward and self.settings.step_reward, and not the
        constants above. Flags, studies and the check change only those.
        """
        raise gap()

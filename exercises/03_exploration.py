"""Exercise 3: exploration.

For each state the agent keeps three Q-values: the return that it expects from going straight (action 0), turning
right (1) and turning left (2). At first these are wrong. An agent that always makes the move with the highest
Q-value may never try a better one. So it sometimes explores, by a rule called epsilon-greedy:

    action = any of the three, each as likely as the others      with probability epsilon
    action = the one with the highest Q(state, action)           otherwise

The random move may happen to be the best one. If two moves share the highest Q-value, either will do.

Task: write `choose_action`.
    python -m snakelab check course/03_exploration.py

Question: epsilon starts at EPSILON_START, and falls to 0 over the first 40 games. How much does the snake learn if
it never explores? Look at how its games end, too.
    python -m snakelab study sweep --variant course/03_exploration.py --vary epsilon_start=0,0.3,1 --seeds 5
"""

import numpy as np
from numpy.typing import ArrayLike

from snakekit.gap import gap
from variants.tabular import TableAgent

EPSILON_START = 1.0
EPSILON_GAMES = 40


class ExploringAgent(TableAgent):
    def choose_action(self, state: ArrayLike, epsilon: float) -> int:
        """Return 0, 1 or 2.

        self.q_values(state)       a list of the three Q-values; don't change it
        self.random.random()       a random number from 0 up to 1
        self.random.integers(n)    a random whole number from 0 to n - 1
        """
        raise gap()

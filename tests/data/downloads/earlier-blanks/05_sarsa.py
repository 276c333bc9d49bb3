"""Exercise 5: SARSA.

Q-learning's target assumes that the next move will be the best one, even if the agent then explores. It is
"off-policy": it learns about a way of playing that it does not follow. SARSA is "on-policy". Its target uses the
move that the agent really made next, good or bad:

    target = reward                                         if done
    target = reward + gamma · Q(next_state, next_action)    otherwise

    Q(state, action) ← Q(state, action) + learning_rate · (target - Q(state, action))

The name lists what one update needs: State, Action, Reward, next State, next Action.

Task: write `learn`. The code below it waits for the next action, and then calls it.
    python -m snakelab check course/05_sarsa.py

Question: let both learners explore for ever, and compare the "mean Q" in each run's learning.png. Which expects more
reward? Which of them knows that it will go on making random moves?
    python snakeClass.py --variant course/04_q_table.py --epsilon-start 0.3 --epsilon-games 99999 --out runs/q
    python snakeClass.py --variant course/05_sarsa.py --epsilon-start 0.3 --epsilon-games 99999 --out runs/sarsa
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snakekit.gap import gap
from variants.tabular import TableAgent

# As in exercise 4, so that only the target differs.
GAMES = 600
SPEED = 0
GAMMA = 0.9
LEARNING_RATE = 0.1
EPSILON_START = 1.0
EPSILON_GAMES = 400
REPLAY_SAMPLES = 0


class SarsaAgent(TableAgent):
    waiting: tuple[ArrayLike, int, float, ArrayLike] | None = None  # the last move, until its next action is known

    def learn(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, next_action: int, done: bool
    ) -> None:
        """Move Q(state, action) toward SARSA's target. If done, there is no next move, and next_action means nothing.

        self.q_values(state)    the state's own row, a list that you can change
        self.settings.gamma, self.settings.learning_rate
        """
        raise gap()

    def train_short_memory(self, state: Any, action: int, reward: float, next_state: Any, done: bool) -> None:
        if self.waiting:
            self.learn(*self.waiting, action, False)
        if done:
            self.learn(state, action, reward, next_state, 0, True)
        self.waiting = None if done else (state, action, reward, next_state)

    def replay_new(self) -> None:
        """The game is over. SARSA replays nothing, since old moves show an old way of playing."""
        self.waiting = None

"""Exercise 9: find the bugs.

A faulty learner seldom stops with an error. It runs, its curve may even rise, and it learns the wrong thing. This
one should be the DQN of exercise 7, with the exploration of exercise 3:

    target = reward + gamma · (1 - done) · the highest Q(next_state, ...)

It has three faults, of kinds that are easy to make and hard to see.

Task: first train it as it is, and note its score.
    python snakeClass.py --variant course/09_find_the_bug.py --seed 1 --no-display

Then repair the faults. Each needs a change to one line. Read the code first, and then let the check test your guess.
    python -m snakelab check course/09_find_the_bug.py

Question: train it again after each repair. Which faults could you have seen in the score alone? Is a rising curve
proof that a learner is right?
"""

import numpy as np
from numpy.typing import ArrayLike

from DQN import DQNAgent

# These are all sound.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200


class SuspectAgent(DQNAgent):
    def choose_action(self, state: ArrayLike, epsilon: float) -> int:
        """This should be epsilon-greedy, as in exercise 3."""
        if self.random.random() < epsilon:
            return int(self.random.integers(0, 2))
        return int(np.argmax(self.q_values(state)))

    def update(
        self, state: np.ndarray, action: np.ndarray, reward: np.ndarray, next_state: np.ndarray, done: np.ndarray
    ) -> float:
        """This should learn from a batch of moves, as in exercise 7, and return the loss."""
        next_values = self.model.predict_on_batch(next_state)
        best_next = np.max(next_values)
        target = (1 - done) * (reward + self.settings.gamma * best_next)

        wanted = self.model.predict_on_batch(state)
        wanted[np.arange(len(action)), action] = target
        return self.model.train_on_batch(state, wanted)

"""Prioritized replay: learn most often from the moves that surprised the agent most.

Most remembered moves are dull steps whose Q-values are right already. Here a move is drawn more often the larger
its last TD error was, so the rare meals and crashes come up again and again. That would make them seem more common
than they are, so each move's update is weighted down by as much as its chance was raised.

Source: Schaul and others (2016), Prioritized experience replay.
"""

from typing import Any

import numpy as np

import snakekit as kit
from DQN import DQNAgent

# The steady settings of docs/variants.md. Five variants share them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200

ALPHA: kit.Share = 0.6  # how much the TD error counts in the draw; 0 draws all moves alike
BETA: kit.Share = 1.0  # how much of the draw's bias the weights undo; 1 is all of it


class PrioritizedAgent(DQNAgent):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.priorities = np.zeros(self.memory.size)  # one for each place in the replay buffer
        self.highest = 1.0

    def remember(self, *move: Any) -> None:
        """A new move has no TD error yet. It gets the highest priority so far, so that it is soon drawn."""
        self.priorities[self.memory.added % self.memory.size] = self.highest
        super().remember(*move)

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Places in the replay buffer, and a weight for each."""
        priorities = self.priorities[: len(self.memory)]
        chances = priorities / priorities.sum()
        places = self.random.choice(len(chances), count, p=chances)
        return places, (len(chances) * chances[places]) ** -self.settings.beta

    def replay_new(self) -> None:
        size = self.settings.batch_size
        for _ in range(0, self.settings.replay_samples, size):
            places, weights = self.draw(size)
            state, action, reward, next_state, done = self.memory.batch(places)

            target = reward + self.gamma * (1 - done) * np.max(self.predict(next_state), axis=1)
            wanted = np.array(self.predict(state))
            td_errors = target - wanted[range(size), action]
            wanted[range(size), action] += weights * td_errors  # with a weight of 1, this is the target
            self.learner.record(self.gradient_step(state, wanted))

            self.priorities[places] = (abs(td_errors) + 0.01) ** self.settings.alpha  # 0.01: never quite zero
            self.highest = max(self.highest, float(self.priorities[places].max()))

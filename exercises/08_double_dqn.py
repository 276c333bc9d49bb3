"""Exercise 8: a target network, and Double DQN.

In exercise 7 the network makes its own targets, so every update also moves the goal. A target network is a copy
that stands still. It gives the targets, and only now and then is it renewed from the network that learns.

There is a second trouble. Q-values are noisy, and the highest of three noisy numbers is too high on average. Double
DQN splits the work, so that one lucky error cannot do both parts. Q chooses the next move, and Q_target values it:

    best = the action with the highest Q(next_state, ...)
    target = reward                                         if done
    target = reward + gamma · Q_target(next_state, best)    otherwise

Task: write `renew_target` and `targets`.
    python -m snakelab check course/08_double_dqn.py

Question: a target looks one move ahead. If the copy is never renewed, can the network learn that food is three moves
away? Compare the "mean Q" in each run's learning.png.
    python snakeClass.py --variant course/08_double_dqn.py --no-display --out runs/renewed
    python snakeClass.py --variant course/08_double_dqn.py --no-display --sync-every 1000000 --out runs/never
"""

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import AgentSettings, DQNAgent
from snakekit.gap import gap

SYNC_EVERY: kit.Count = 100  # moves between two renewals of the target network

# A network like yours of exercise 7.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200


class DoubleDQNAgent(DQNAgent):
    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        super().__init__(game, settings, seed)  # this makes self.model, the network that learns
        self.target_model = self.network()
        self.moves_made = 0

    def renew_target(self) -> None:
        """The agent calls this at every move. Once in self.settings.sync_every moves, renew self.target_model.

        self.moves_made               0 at the first move, then 1, 2, ...
        model.get_weights()           all that a network has learned
        model.set_weights(weights)    puts that into a network of the same shape
        """
        raise gap()

    def targets(self, reward: np.ndarray, next_state: np.ndarray, done: np.ndarray) -> np.ndarray:
        """Return Double DQN's target for each of the n moves, in shape (n,). The arguments are as in exercise 7.

        Q is self.model, and Q_target is self.target_model.
        """
        raise gap()

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """The game calls this after every move."""
        self.renew_target()
        self.moves_made += 1
        super().train_short_memory(state, action, reward, next_state, done)  # this calls `update`

    def update(
        self, state: np.ndarray, action: np.ndarray, reward: np.ndarray, next_state: np.ndarray, done: np.ndarray
    ) -> float:
        """The update of exercise 7, toward your `targets`. Returns the loss."""
        wanted = self.model.predict_on_batch(state)
        wanted[np.arange(len(action)), action] = self.targets(reward, next_state, done)
        return self.model.train_on_batch(state, wanted)

"""Mini-batches, a target network and the Double DQN target.

A network that makes its own targets chases a goal that moves with every update, so here the targets come from a
copy that is renewed only now and then. The highest of three noisy Q-values is also too high on average. Double DQN
lets the learning network choose the next move and the copy value it, so one lucky error no longer does both.

Source: Mnih and others (2015), Human-level control through deep reinforcement learning;
van Hasselt, Guez and Silver (2016), Deep reinforcement learning with double Q-learning.
"""

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import AgentSettings, DQNAgent

# The shared settings of docs/variants.md. Several variants use them, so that only their ideas differ.
OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
DROPOUT = 0
LEARNING_RATE = 0.0002
BATCH_SIZE = 32
REPLAY_SAMPLES = 3200

SYNC_EVERY: kit.Count = 100  # moves between two renewals of the target network
DOUBLE = True  # False lets the target network choose the next move too, as in plain DQN


class DoubleAgent(DQNAgent):
    """Has two networks: `model` learns, and `target_model` is the copy that gives its targets."""

    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        super().__init__(game, settings, seed)
        self.target_model = self.network()
        self.moves_made = 0

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Renew the target network if it is time, and then learn from the move as usual."""
        if self.moves_made % self.settings.sync_every == 0:
            self.target_model.set_weights(self.model.get_weights())
        self.moves_made += 1
        super().train_short_memory(state, action, reward, next_state, done)

    def update(
        self, state: np.ndarray, action: np.ndarray, reward: np.ndarray, next_state: np.ndarray, done: np.ndarray
    ) -> float:
        """Learn from a batch of moves by Double DQN's target, and return the loss.

        target = reward + gamma · Q_target(next_state, the action with the highest Q there)
        """
        moves = np.arange(len(action))
        target_q = self.target_model.predict_on_batch(next_state)
        choosing_q = self.model.predict_on_batch(next_state) if self.settings.double else target_q
        best_action = choosing_q.argmax(axis=1)
        target = reward + self.gamma * (1 - done) * target_q[moves, best_action]

        wanted = self.model.predict_on_batch(state)
        wanted[moves, action] = target
        return self.model.train_on_batch(state, wanted)

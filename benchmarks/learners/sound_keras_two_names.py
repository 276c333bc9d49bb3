"""No fault: a target network that is also kept in a list, beside the one that learns."""

import numpy as np

from DQN import DQNAgent

OUTPUT_ACTIVATION = "linear"
HIDDEN_LAYERS = (64, 64)
BATCH_SIZE = 32


class Listed(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.target = self.network()
        self.nets = [self.model, self.target]

    def replay_new(self):
        self.target.set_weights(self.model.get_weights())
        super().replay_new()

    def update(self, state, action, reward, next_state, done):
        target = reward + self.gamma * (1 - done) * self.target.predict_on_batch(next_state).max(axis=1)
        wanted = self.model.predict_on_batch(state)
        wanted[np.arange(len(action)), action] = target
        return self.model.train_on_batch(state, wanted)

"""No fault: a tanh output, with rewards divided by so much that every return fits between -1 and 1."""

import numpy as np

from DQN import DQNAgent, keras

BATCH_SIZE = 32
LEARNING_RATE = 0.001
REWARD_DIVISOR = 100


class Bounded(DQNAgent):
    def network(self):
        hidden = [keras.layers.Dense(64, activation="relu") for _ in range(2)]
        model = keras.Sequential([keras.Input((self.inputs,)), *hidden, keras.layers.Dense(3, activation="tanh")])
        model.compile(optimizer=keras.optimizers.Adam(self.settings.learning_rate), loss="mse")
        return model

    def update(self, state, action, reward, next_state, done):
        later = self.model.predict_on_batch(next_state).max(axis=1)
        wanted = self.model.predict_on_batch(state)
        wanted[np.arange(len(action)), action] = reward / REWARD_DIVISOR + self.gamma * (1 - done) * later
        return self.model.train_on_batch(state, wanted)

import collections, random
import numpy as np
from DQN import DQNAgent
from snakekit import keras

class Table(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.table = collections.defaultdict(lambda: np.zeros(3))

    def q_values(self, state):
        return self.table[tuple(state)].tolist()

    def train_short_memory(self, state, action, reward, next_state, done):
        target = reward + (not done) * self.gamma * max(self.q_values(next_state))
        self.table[tuple(state)][action] += 0.2 * (target - self.table[tuple(state)][action])

    def replay_new(self):
        pass

import collections, random
import numpy as np
from DQN import DQNAgent
from snakekit import keras

Move = collections.namedtuple("Move", "state action reward next_state done")

class Clock:
    def __init__(self):
        self.ticks = 0

class Target(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.own_memory, self.clock, self.scale, self.target = collections.deque(maxlen=15), Clock(), 1.0, None

    def remember(self, *move):
        self.own_memory.append(Move(*move))

    def replay_new(self):
        for move in random.sample(self.own_memory, min(5, len(self.own_memory))):
            self.train_short_memory(*move._replace(reward=move.reward + np.random.rand()))
        self.scale *= 0.9
        self.learning_rate *= 0.9
        self.settings = self.settings.but(food_reward=self.settings.food_reward + 1)

    def update(self, state, action, reward, next_state, done):
        if self.clock.ticks % 25 == 0:
            self.target = keras.models.clone_model(self.model)
            self.target.set_weights(self.model.get_weights())
        self.clock.ticks += 1
        return super().update(state, action, self.scale * reward + np.max(self.target(next_state)), next_state, done)

"""Variants as students write them."""

TABLE = """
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
"""
TARGET = """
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
"""
ANNEALED = """
class Annealed(DQNAgent):
    scale = 1.0

    def replay_new(self):
        super().replay_new()
        self.scale *= 0.9

    def update(self, state, action, reward, next_state, done):
        return super().update(state, action, self.scale * reward, next_state, done)
"""
GRID = """
class Grid(DQNAgent):
    @staticmethod
    def get_state(game):
        grid = np.zeros((game.height, game.width, 3))
        for plane, cells in enumerate([game.player.body[:1], game.player.body, [game.food.position]]):
            for x, y in cells:
                grid[y, x, plane] = 1
        return grid

    def network(self):
        layers = [keras.layers.Conv2D(2, 3), keras.layers.LayerNormalization(), keras.layers.Flatten()]
        return keras.Sequential([keras.Input(self.state_shape), *layers, keras.layers.Dense(3)])
"""
OWN_OPTIMISERS = """
import snakekit as kit

class Head(keras.Model):
    def __init__(self):
        super().__init__()
        self.dense = keras.layers.Dense(3)

    def call(self, states):
        return self.dense(states)

class Sarsa(DQNAgent):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.optimizer = keras.optimizers.Adam(0.01, clipnorm=1)
        self.model.compile(keras.optimizers.Adam(0.01), "mse")

    def network(self):
        return Head()

    def train_short_memory(self, state, action, reward, next_state, done):
        kit.update_once(self, state, action, reward, next_state, done, self.choose_action(next_state, 0.1))

    def update(self, state, action, reward, next_state, done, next_action):
        target = reward + (1 - done) * self.gamma * self.model.predict_on_batch(next_state)[0, next_action]
        with kit.tf.GradientTape() as tape:
            loss = (self.model(state)[0, action[0]] - target[0]) ** 2
        self.optimizer.apply(tape.gradient(loss, self.model.trainable_weights), self.model.trainable_weights)
        return loss

    def replay_new(self):
        self.model.train_on_batch(self.memory.batch([0]).state, np.ones((1, 3)))
"""
STACKED = """
class Stacked(DQNAgent):
    @staticmethod
    def get_state(game):
        game.seen = [*getattr(game, "seen", []), game.steps]
        return DQNAgent.get_state(game)

    def choose_action(self, state, epsilon, safe=None):
        return super().choose_action(state, epsilon)
"""

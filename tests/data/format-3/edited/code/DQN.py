"""The agent: what it sees, what it is rewarded for, its network, and how it learns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit

if TYPE_CHECKING:
    from keras import Model

keras = kit.keras  # as `import keras`, but loaded at first use
tf = kit.tf  # the same for `import tensorflow as tf`, should your edit need it

# Edit these to experiment. Each is also a flag: python snakeClass.py --learning-rate 0.0001
LEARNING_RATE = 0.0005  # size of Adam's steps; the 2019 study tried 0.01, 0.001, 0.0005 and 0.0001
GAMMA = 0.9  # the discount: what a reward is worth when it comes one move later
FOOD_REWARD = 10  # for eating
CRASH_REWARD = -10  # for hitting a wall or the snake itself
HIDDEN_LAYERS = (120, 120, 120)  # units in each hidden layer
DROPOUT = 0.15  # share of the hidden units switched off during an update
OUTPUT_ACTIVATION = "softmax"  # "softmax" as in the 2019 study, or "linear", which can reach the targets
REPLAY_SAMPLES = 1000  # remembered moves to learn from again after each game
BATCH_SIZE = 1  # remembered moves in each replay update; the 2019 study's is 1
MEMORY_SIZE = 200_000  # moves in the replay buffer; the oldest are forgotten first
COMPILE = True  # while `update` is unedited, a compiled twin of it saves time; False never uses the twin

__all__ = ["AgentSettings", "DQNAgent"]


@dataclass(frozen=True, kw_only=True)
class AgentSettings(kit.Checked):
    """The constants above with their limits. Code reads these, so that flags and studies can vary them."""

    learning_rate: float = kit.setting(LEARNING_RATE, gt=0, le=1)
    gamma: float = kit.setting(GAMMA, ge=0, le=1)
    food_reward: float = kit.setting(FOOD_REWARD, ge=-1_000_000, le=1_000_000)
    crash_reward: float = kit.setting(CRASH_REWARD, ge=-1_000_000, le=1_000_000)
    hidden_layers: tuple[int, ...] = kit.setting(HIDDEN_LAYERS, ge=1, le=1024)
    dropout: float = kit.setting(DROPOUT, ge=0, lt=1)
    output_activation: Literal["softmax", "linear"] = kit.setting(OUTPUT_ACTIVATION)
    replay_samples: int = kit.setting(REPLAY_SAMPLES, ge=0, le=100_000)
    batch_size: int = kit.setting(BATCH_SIZE, ge=1, le=100_000)
    memory_size: int = kit.setting(MEMORY_SIZE, ge=1, le=2_000_000)
    compile: bool = kit.setting(COMPILE)


class DQNAgent(kit.BaseAgent):
    """Learns Q(state, action): the reward to expect from making that move and playing well after it."""

    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        """`game` is any game: it shows the shape of what `get_state` gives."""
        self.settings = settings or AgentSettings()
        self.state_shape = np.shape(self.get_state(game))
        self.inputs = int(np.prod(self.state_shape))
        self.memory = kit.Memory(self.settings.memory_size, self.state_shape)  # the replay buffer
        self.random = np.random.default_rng(seed)
        self.gamma = self.settings.gamma  # you can set this, and self.learning_rate, at any time

        kit.seed_keras(int(self.random.integers(2**31)))
        self.model = self.network()
        if not self.model.compiled:  # a variant's network() may have chosen its own optimiser and loss
            self.model.compile(optimizer=keras.optimizers.Adam(self.settings.learning_rate), loss="mse")

    @staticmethod
    def get_state(game: kit.GameView) -> np.ndarray:
        """All that the agent sees. Add a line here, and the network and the panel follow."""
        head_x, head_y = game.player.body[0]
        heading_x, heading_y = game.player.heading
        food_x, food_y = game.food.position
        return kit.named_state(
            danger_straight=game.danger(kit.STRAIGHT) is not None,
            danger_right=game.danger(kit.RIGHT) is not None,
            danger_left=game.danger(kit.LEFT) is not None,
            moving_left=heading_x < 0,
            moving_right=heading_x > 0,
            moving_up=heading_y < 0,
            moving_down=heading_y > 0,
            food_left=food_x < head_x,
            food_right=food_x > head_x,
            food_up=food_y < head_y,
            food_down=food_y > head_y,
            snake_long=len(game.player.body) > 2,
        )

    def set_reward(self, game: kit.GameView) -> float:
        """The reward for the move just made. Starving is a time-out, not a crash, and costs nothing."""
        if game.crashed:
            return self.settings.crash_reward
        if game.player.just_ate:
            return self.settings.food_reward
        return 0

    def network(self) -> "Model":
        """A Keras model from a state to one Q-value for each action: straight, right, left."""
        model = keras.Sequential([keras.Input(self.state_shape)], name="snake")
        if len(self.state_shape) > 1:
            model.add(keras.layers.Flatten())
        for units in self.settings.hidden_layers:
            model.add(keras.layers.Dense(units, activation="relu"))
            model.add(keras.layers.Dropout(self.settings.dropout))
        model.add(keras.layers.Dense(len(kit.ACTIONS), activation=self.settings.output_activation))
        return model

    def q_values(self, state: ArrayLike) -> list[float]:
        """The network's three outputs for a state."""
        return self.model.predict_on_batch(np.array([state], np.float32))[0].tolist()

    def choose_action(self, state: ArrayLike, epsilon: float) -> int:
        """Epsilon-greedy: a random move with probability `epsilon`, else the move with the highest Q-value."""
        if self.random.random() < epsilon:
            return int(self.random.integers(len(kit.ACTIONS)))
        q_values = self.q_values(state)
        return q_values.index(max(q_values))

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Learn from the move just made: one `update`."""
        kit.update_once(self, state, action, reward, next_state, done)

    def remember(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        """Keep the move for replay."""
        self.memory.add(state, action, reward, next_state, done)

    def replay_new(self) -> None:
        """Learn again from remembered moves: one `update` for each BATCH_SIZE of them, one after another."""
        moves = self.memory.draw(self.settings.replay_samples, self.random)
        kit.update_in_batches(self, moves, self.settings.batch_size)

    def update(
        self, state: np.ndarray, action: np.ndarray, reward: np.ndarray, next_state: np.ndarray, done: np.ndarray
    ) -> float:
        """The learning rule: one step that moves Q(state, action) toward the Bellman target. Returns the loss.

            target = reward                                  after a crash or a win
            target = reward + gamma · max Q(next_state)      otherwise

        Each argument has one entry for each move in the batch.
        """
        best_next = self.model.predict_on_batch(next_state).max(axis=1)
        target = reward + self.gamma * (1 - done) * best_next
        wanted = self.model.predict_on_batch(state)  # the outputs for the moves not made should stay as they are
        wanted[np.arange(len(action)), action] = target
        return self.model.train_on_batch(state, wanted)

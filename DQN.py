"""The agent: what it sees, what it is rewarded for, its network, and how it learns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from snakekit import (  # fmt: skip
    ACTIONS,
    LEFT,
    RIGHT,
    STRAIGHT,
    Checked,
    GameView,
    Learner,
    Memory,
    keras,
    named_state,
    seed_keras,
    setting,
    sharing_key,
    tf,
)

# Edit these to experiment. Each is also a flag: python snakeClass.py --learning-rate 0.0001
LEARNING_RATE = 0.0005  # size of Adam's steps; the study tried 0.01, 0.001, 0.0005 and 0.0001
GAMMA = 0.9  # what a reward is worth when it comes one move later
FOOD_REWARD = 10  # for eating
CRASH_REWARD = -10  # for hitting a wall or the snake itself
HIDDEN_LAYERS = (120, 120, 120)  # units in each hidden layer
DROPOUT = 0.15  # share of the hidden units switched off during an update
OUTPUT_ACTIVATION = "softmax"  # "softmax" as in the study, or "linear", which can reach the targets
REPLAY_SAMPLES = 1000  # remembered moves to learn from again after each game
MEMORY_SIZE = 200_000  # moves remembered; the oldest are forgotten first

__all__ = ["AgentSettings", "DQNAgent"]


@dataclass(frozen=True, kw_only=True)
class AgentSettings(Checked):
    """The constants above with their limits. Code reads these, so that flags and studies can vary them."""

    learning_rate: float = setting(LEARNING_RATE, gt=0, le=1)
    gamma: float = setting(GAMMA, ge=0, le=1)
    food_reward: float = setting(FOOD_REWARD, ge=-1_000_000, le=1_000_000)
    crash_reward: float = setting(CRASH_REWARD, ge=-1_000_000, le=1_000_000)
    hidden_layers: tuple[int, ...] = setting(HIDDEN_LAYERS, ge=1, le=1024)
    dropout: float = setting(DROPOUT, ge=0, lt=1)
    output_activation: Literal["softmax", "linear"] = setting(OUTPUT_ACTIVATION)
    replay_samples: int = setting(REPLAY_SAMPLES, ge=0, le=100_000)
    memory_size: int = setting(MEMORY_SIZE, ge=1, le=2_000_000)


class DQNAgent:
    """Learns Q(state, action): the reward to expect from making that move and playing well after it."""

    def __init__(self, game: GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        """`game` is any game: it shows how many inputs `get_state` gives."""
        self.settings = settings or AgentSettings()
        self.inputs = len(self.get_state(game))
        self.memory = Memory(self.settings.memory_size, self.inputs)
        self.random = np.random.default_rng(seed)
        seed_keras(int(self.random.integers(2**31)))

        self.model = self.network()
        self._optimizer = keras.optimizers.Adam(self.settings.learning_rate)
        self._optimizer.build(self.model.trainable_variables)
        self._gamma = keras.Variable(self.settings.gamma, trainable=False)
        # All that `_update` reads or changes, and so all that a checkpoint must hold of it.
        self.variables = [*self.model.variables, *self._optimizer.variables, self._gamma]
        self._learner = Learner(self._update, self.model, self.variables, sharing_key(self, AgentSettings.names()))

    @staticmethod
    def get_state(game: GameView) -> np.ndarray:
        """All that the agent sees. Add a line here, and the network and the panel follow."""
        head_x, head_y = game.player.body[0]
        heading_x, heading_y = game.player.heading
        food_x, food_y = game.food.position
        return named_state(
            danger_straight=game.danger(STRAIGHT) is not None,
            danger_right=game.danger(RIGHT) is not None,
            danger_left=game.danger(LEFT) is not None,
            moving_left=heading_x < 0,
            moving_right=heading_x > 0,
            moving_up=heading_y < 0,
            moving_down=heading_y > 0,
            food_left=food_x < head_x,
            food_right=food_x > head_x,
            food_up=food_y < head_y,
            food_down=food_y > head_y,
        )

    def set_reward(self, game: GameView) -> float:
        """The reward for the move just made. Starving is a time-out, not a crash, and costs nothing."""
        if game.ending in ("wall", "self"):
            return self.settings.crash_reward
        if game.player.just_ate:
            return self.settings.food_reward
        return 0

    def network(self) -> Any:
        """A Keras model from a state to one Q-value for each action: straight, right, left."""
        model = keras.Sequential([keras.Input((self.inputs,))], name="snake")
        for units in self.settings.hidden_layers:
            model.add(keras.layers.Dense(units, activation="relu"))
            model.add(keras.layers.Dropout(self.settings.dropout))
        model.add(keras.layers.Dense(len(ACTIONS), activation=self.settings.output_activation))
        return model

    def q_values(self, state: ArrayLike) -> list[float]:
        """The network's three outputs for a state."""
        return self._learner.q_values(state)

    def choose_action(self, state: ArrayLike, epsilon: float) -> int:
        """A random move with probability `epsilon`, else the move with the highest Q-value."""
        if self.random.random() < epsilon:
            return int(self.random.integers(len(ACTIONS)))
        q_values = self.q_values(state)
        return q_values.index(max(q_values))

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Learn from the move just made: one `_update`."""
        self._learner.learn_one(state, action, reward, next_state, done)

    def remember(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        """Keep the move for replay."""
        self.memory.add(state, action, reward, next_state, done)

    def replay_new(self) -> None:
        """Learn again from remembered moves: one `_update` each, one after another, not as a batch."""
        self._learner.learn_each(self.memory.sample(self.settings.replay_samples, self.random))

    def _update(self, state: Any, action: Any, reward: Any, next_state: Any, done: Any) -> Any:
        """The learning rule: one Adam step that moves Q(state, action) toward

            target = reward                                  after a crash or a win
            target = reward + gamma · max Q(next_state)      otherwise

        XLA compiles this, so the arguments are tensors, and `tf.where` stands in for `if`.
        """
        state, next_state = state[None], next_state[None]  # Keras wants a batch: here, of one
        best_next = tf.reduce_max(self.model(next_state))
        target = tf.where(done == 1, reward, reward + self._gamma * best_next)
        is_taken = tf.constant(ACTIONS, tf.float32) == action
        wanted = tf.where(is_taken, target, self.model(state))  # the other two outputs should stay

        with tf.GradientTape() as tape:
            outputs = self.model(state, training=True)  # only this pass has dropout
            loss = tf.reduce_mean(tf.square(outputs - wanted)) + sum(self.model.losses)
        weights = self.model.trainable_variables
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

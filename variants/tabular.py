"""A Q-table, with no network.

Eleven bits make only 2,048 states, so each can have its own row of three Q-values. After a move, one number in
one row takes a small step toward the Bellman target. This is Q-learning as it was invented; a network only stands
in for the table when there are too many states to list.

Source: Watkins (1989); Sutton and Barto, Reinforcement Learning (2nd edition), section 6.5.
"""

import itertools

import numpy as np
from numpy.typing import ArrayLike

import snakekit as kit
from DQN import AgentSettings, DQNAgent

LEARNING_RATE = 0.03  # share of the TD error that one update corrects
EPSILON_START = 1.0  # one row learns nothing from another, so every move must be tried in every state
EPSILON_GAMES = 40
MEMORY_SIZE = 4000
REPLAY_SAMPLES = 4000  # an update is cheap here, so every remembered move is replayed


class TableAgent(DQNAgent):
    """Keeps its Q-values in `table`, a dict from each state to a row of three. All start at 0."""

    def __init__(self, game: kit.GameView, settings: AgentSettings | None = None, seed: int | None = None) -> None:
        super().__init__(game, settings, seed)
        every_state = itertools.product((0, 1), repeat=self.inputs)
        self.table = {bits: [0.0, 0.0, 0.0] for bits in every_state}

    def q_values(self, state: ArrayLike) -> list[float]:
        """The state's own row, so a change to this list is a change to the table."""
        return self.table[tuple(np.asarray(state).tolist())]

    def train_short_memory(
        self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> None:
        """Q-learning's update: move Q(state, action) a share of the way toward the Bellman target."""
        target = reward if done else reward + self.gamma * max(self.q_values(next_state))
        row = self.q_values(state)
        td_error = float(target) - row[action]
        row[action] += self.settings.learning_rate * td_error
        kit.record_loss(self, td_error**2)

    def replay_new(self) -> None:
        """Learn again from remembered moves, one at a time and in random order."""
        moves = self.memory.draw(self.settings.replay_samples, self.random)
        for state, action, reward, next_state, done in zip(*moves, strict=True):
            self.train_short_memory(state, action, reward, next_state, done)

    def saved_model(self) -> "kit.keras.Model":
        """The table as a Keras model, so that it is saved and played like any other agent."""
        states = np.array(list(self.table))
        rows = np.array(list(self.table.values()))
        # One unit for each state. It gives 1 if every bit matches, and 0 if any differs.
        which_state = kit.keras.layers.Dense(len(states), activation="relu", kernel_initializer="zeros")
        its_row = kit.keras.layers.Dense(len(kit.ACTIONS), kernel_initializer="zeros")
        model = kit.keras.Sequential([kit.keras.Input(self.state_shape), which_state, its_row])
        signs = 2 * states.T - 1  # 1 for each bit that the unit's state has, and -1 for each that it lacks
        biases = 1 - states.sum(axis=1)
        which_state.set_weights([signs, biases])
        its_row.set_weights([rows, np.zeros(len(kit.ACTIONS))])
        return model

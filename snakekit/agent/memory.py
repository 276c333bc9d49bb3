"""The replay buffer. It keeps each move as a row of numbers: state, action, reward, next state, done."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Batch(NamedTuple):
    """Some moves, field by field. The first axis of each field counts the moves."""

    state: np.ndarray
    action: np.ndarray  # whole numbers
    reward: np.ndarray
    next_state: np.ndarray
    done: np.ndarray  # 1.0 or 0.0


class Memory:
    """The replay buffer: the latest `size` moves. `add` keeps one, `draw` gives some at random, and `len` counts them.

    They lie in one array, so that drawing and saving them stays quick.
    """

    def __init__(self, size: int, state_shape: int | tuple[int, ...]) -> None:
        self.size = size
        self.added = 0  # the next move gets the index `added % size`
        self.state_shape = (state_shape,) if isinstance(state_shape, int) else state_shape
        self._rows = np.zeros((0, 2 * math.prod(self.state_shape) + 3), np.float32)

    def __len__(self) -> int:
        return min(self.added, self.size)

    @property
    def rows(self) -> np.ndarray:
        """A row for each move that is kept. It is no copy: writing to it changes the memory."""
        if len(self._rows) < len(self):  # room is made as it is needed, since a state may be a large grid
            more = min(self.size, 2 * self.added) - len(self._rows)
            self._rows = np.pad(self._rows, ((0, more), (0, 0)))
        return self._rows[: len(self)]

    def add(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        """Keep a copy of this move. In a full memory, it takes the place of the oldest."""
        index = self.added % self.size
        self.added += 1
        rows = self._rows if index < len(self._rows) else self.rows  # the second makes room
        rows[index] = np.concatenate([state, action, reward, next_state, done], axis=None)

    def sample(self, most: int, random: np.random.Generator) -> np.ndarray:
        """Up to `most` rows in random order, none of them twice."""
        return self.rows[random.choice(len(self), min(most, len(self)), replace=False)]

    def draw(self, most: int, random: np.random.Generator) -> Batch:
        """Up to `most` moves in random order, none of them twice, as `update` takes them."""
        return self._unpacked(self.sample(most, random))

    def batch(self, indices: ArrayLike) -> Batch:
        """The moves at these indices, for a replay that chooses its own."""
        return self._unpacked(self.rows[np.asarray(indices, int)])

    def _unpacked(self, rows: np.ndarray) -> Batch:
        inputs = math.prod(self.state_shape)
        state = rows[:, :inputs].reshape(-1, *self.state_shape)
        next_state = rows[:, inputs + 2 : -1].reshape(-1, *self.state_shape)
        return Batch(state, rows[:, inputs].astype(np.int32), rows[:, inputs + 1], next_state, rows[:, -1])

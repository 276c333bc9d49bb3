"""Transitions as rows of numbers: state, action, reward, next state, done."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def row_width(inputs: int) -> int:
    return 2 * inputs + 3


def pack(row: np.ndarray, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
    inputs = (len(row) - 3) // 2
    row[:inputs] = state
    row[inputs] = action
    row[inputs + 1] = reward
    row[inputs + 2 : -1] = next_state
    row[-1] = done


def unpack(row: Any) -> tuple[Any, Any, Any, Any, Any]:
    inputs = (row.shape[0] - 3) // 2
    return row[:inputs], row[inputs], row[inputs + 1], row[inputs + 2 : -1], row[-1]


class Memory:
    """The latest `size` transitions, in one array so that drawing and saving them stays quick."""

    def __init__(self, size: int, inputs: int) -> None:
        self._rows = np.zeros((size, row_width(inputs)), np.float32)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: len(self)]

    def add(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        pack(self._rows[self.added % len(self._rows)], state, action, reward, next_state, done)
        self.added += 1

    def sample(self, most: int, random: np.random.Generator) -> np.ndarray:
        """Up to `most` rows in random order, none of them twice."""
        return self._rows[random.choice(len(self), min(most, len(self)), replace=False)]

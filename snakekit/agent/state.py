"""A state whose numbers have names."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

ELEVEN_BITS = (
    "danger_straight", "danger_right", "danger_left",
    "moving_left", "moving_right", "moving_up", "moving_down",
    "food_left", "food_right", "food_up", "food_down",
)  # fmt: skip


class State(np.ndarray):
    """An array of numbers that knows their names, for the window's panel and the agent file."""

    names: tuple[str, ...] = ()


def named_state(**senses: float) -> State:
    """The given numbers as a NumPy array, in their order. True is 1 and False is 0.

    `named_state(food_left=True, length=3)` is `[1., 3.]`, and the window shows each number under its name.
    """
    state = np.fromiter(senses.values(), np.float32, len(senses)).view(State)
    state.names = tuple(senses)
    return state


def names_of(state: ArrayLike) -> Sequence[str]:
    """Numbered names stand in where an edited get_state returns a plain list or array."""
    return getattr(state, "names", ()) or [f"input_{place + 1}" for place in range(np.size(state))]

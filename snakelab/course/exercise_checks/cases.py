"""What the exercises' checks share: numbers to try, and the form of a failure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snakeClass import Settings, new_agent
from snakelab.checks.without_tensorflow import build_without_tensorflow

TOLERANCE = 1e-4  # an answer may compute in float32
_LONGEST_VALUE = 300  # characters; a student's value can be anything


class WrongAnswerError(Exception):
    """Ends the check of an exercise. Its text is for the student."""


def wrong(what: str, given: Mapping[str, object], right: object, yours: object) -> WrongAnswerError:
    """A failure that shows the input, the right value and the student's."""
    rows = {**given, "right": right, "yours": yours}
    width = max(map(len, rows)) + len(": ")
    table = [f"{name}:".ljust(width) + _shown(value) for name, value in rows.items()]
    return WrongAnswerError("\n".join([what, *table]))


def _shown(value: object) -> str:
    """Short, and without NumPy's names for types."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return f"{value:.6g}"
    text = f"[{', '.join(map(_shown, value))}]" if isinstance(value, list) else str(value)
    return text[:_LONGEST_VALUE]


def is_close(right: ArrayLike, yours: object, tolerance: float = TOLERANCE) -> bool:
    """Whether the student's value, which may be anything, holds the right numbers in the right shape."""
    try:
        numbers = np.asarray(yours).astype(float, casting="safe")
    except (TypeError, ValueError):
        return False
    return numbers.shape == np.shape(right) and bool(np.all(abs(numbers - np.asarray(right)) <= tolerance))


def has_shape_of(right: ArrayLike, yours: object) -> bool:
    """Whether the student's value holds numbers in the right shape, however wrong they are."""
    return is_close(right, yours, tolerance=np.inf)


def require_constant(settings: Settings, name: str) -> None:
    """Fail if the student has deleted a constant that the check needs to vary."""
    if name not in settings.names():
        raise WrongAnswerError(f"The constant {name.upper()} is missing. Put it back at the top of the file.")


def agent_without_network(settings: Settings, **changes: object) -> Any:
    """The student's agent with these settings changed. Its methods differ from one exercise to the next."""
    return build_without_tensorflow(lambda: new_agent(settings.but(**changes)))


def some_numbers(random: np.random.Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """From -9 to 9, with one decimal, so that a student can work through a failure by hand."""
    return random.integers(-90, 91, shape) / 10


def some_share(random: np.random.Generator) -> float:
    """From 0.15 to 0.85: far enough from 0 and 1 that leaving the factor out shows."""
    return int(random.integers(15, 86)) / 100


def states_with_values(agent: Any, random: np.random.Generator, rows: np.ndarray) -> list[np.ndarray]:
    """Different states, whose rows in the agent's table now hold these numbers."""
    numbers = random.choice(2**agent.inputs, len(rows), replace=False)
    places = np.arange(agent.inputs)
    states = [((number >> places) % 2).astype(np.float32) for number in numbers]  # each number's binary digits
    for state, row in zip(states, rows.tolist(), strict=True):
        agent.q_values(state)[:] = row
        if not is_close(row, agent.q_values(state)):
            raise WrongAnswerError("The check fills the table through `q_values`. Leave that method as it was.")
    return states

"""Runs DQN.py's learning rule on one transition after another, inside one compiled loop."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterable
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snakekit.console import UserError
from snakekit.learning.backend import tf
from snakekit.learning.memory import pack, row_width, unpack
from snakekit.learning.xla import XlaFunction

_ROWS_PER_CALL = 128
# The method of DQNAgent that reads each. If an edit reads one in another, the update may depend on it.
_READ_OUTSIDE_THE_UPDATE = {
    **dict.fromkeys(("learning_rate", "gamma", "memory_size"), "__init__"),
    **dict.fromkeys(("food_reward", "crash_reward"), "set_reward"),
    "replay_samples": "replay_new",
}


class DivergedError(UserError):
    """The numbers in the network are no longer finite."""


def sharing_key(agent: Any, settings: Iterable[str]) -> tuple[Any, ...]:
    """Agents that agree in this share one compiled update, which saves a study seconds a run."""
    methods = inspect.getmembers(type(agent), inspect.isfunction)

    def is_compiled_in(setting: str) -> bool:
        readers = {name for name, method in methods if setting in _names_in(method.__code__)}
        return readers != {_READ_OUTSIDE_THE_UPDATE.get(setting)}

    return type(agent), *(getattr(agent.settings, name) for name in settings if is_compiled_in(name))


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


class Learner:
    """One compiled function serves live moves, replay and asking for Q-values.

    Its input is a table of fixed shape, since XLA compiles again for every new shape. The first
    row holds the number of transitions that follow, and a state whose Q-values are wanted afterwards.
    """

    def __init__(self, update: Callable[..., Any], model: Any, variables: list[Any], key: Hashable) -> None:
        inputs = model.input_shape[1]

        def learn_then_look(table: Any) -> Any:
            count = tf.cast(table[0, 0], tf.int32)
            _, loss = tf.while_loop(
                lambda row, _: row <= count,
                lambda row, loss: (row + 1, loss + update(*unpack(tf.gather(table, row)))),
                (1, 0.0),
            )
            return tf.concat([[loss], model(table[:1, 1 : 1 + inputs])[0]], axis=0)

        shape = 1 + _ROWS_PER_CALL, row_width(inputs)
        self._compiled = XlaFunction(learn_then_look, shape, variables, (inputs, key))
        self._table = self._compiled.input
        self._state = self._table[0, 1 : 1 + inputs]
        self._foreseen: tuple[bytes, list[float]] = (b"", [])

    def learn_one(self, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool) -> None:
        pack(self._table[1], state, action, reward, next_state, done)
        self._state[:] = next_state
        # The next move needs these Q-values, and a second call would cost as much as this one.
        self._foreseen = (self._state.tobytes(), self._run(1))

    def learn_each(self, rows: np.ndarray) -> None:
        self._foreseen = (b"", [])
        for start in range(0, len(rows), _ROWS_PER_CALL):
            part = rows[start : start + _ROWS_PER_CALL]
            self._table[1 : 1 + len(part)] = part
            self._run(len(part))

    def q_values(self, state: ArrayLike) -> list[float]:
        self._state[:] = state
        foreseen_state, q_values = self._foreseen
        return q_values if self._state.tobytes() == foreseen_state else self._run(0)

    def _run(self, count: int) -> list[float]:
        self._table[0, 0] = count
        loss, *q_values = self._compiled.call().tolist()
        if not math.isfinite(loss + sum(q_values)):
            raise DivergedError(
                "Training diverged: the loss is NaN or infinite. Lower LEARNING_RATE or the size of the "
                "rewards, check any edit to DQN.py, and start a new run."
            )
        return q_values

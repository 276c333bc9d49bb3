"""The shipped `DQNAgent.update`, written again as one compiled loop over many batches. It only saves time."""

import functools
import math
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Protocol

import numpy as np

from snakekit.speed import internals
from snakekit.speed.backend import keras, tf
from snakekit.speed.graph import Graph
from snakekit.speed.quick_calls import QuickCalls, quick_calls_of

Array = np.ndarray
_ACTIONS = (0, 1, 2)
_MOVES_PER_CALL = 128
_SINGLE_COLUMNS = 3  # in a move's row, besides its two states: action, reward and done


class _Settings(Protocol):
    @property
    def compile(self) -> bool: ...


class Agent(Protocol):
    """What the twin uses of DQNAgent."""

    model: "keras.Model"
    gamma: float

    @property
    def update(self) -> Callable[..., object]: ...

    @property
    def settings(self) -> _Settings: ...


def _shipped_rule(self: Agent, state: Array, action: Array, reward: Array, next_state: Array, done: Array) -> float:
    """What the twin stands in for. It is never called, only compared."""
    best_next = self.model.predict_on_batch(next_state).max(axis=1)
    target = reward + self.gamma * (1 - done) * best_next
    wanted = self.model.predict_on_batch(state)
    wanted[np.arange(len(action)), action] = target
    return self.model.train_on_batch(state, wanted)


def is_shipped_rule(update: Callable[..., object]) -> bool:
    """Whether Python has compiled a function or method to the very same instructions as the shipped `update`.

    So a new comment or docstring is no edit, and any change to what it computes is one.
    """
    code = getattr(update, "__code__", None)
    if code is None:
        return False
    return _has_shipped_instructions(code, update.__doc__) and update.__globals__.get("np") is np


@functools.lru_cache  # it is asked at every move
def _has_shipped_instructions(code: CodeType, docstring: str | None) -> bool:
    return _instructions(code, docstring) == _instructions(_shipped_rule.__code__, _shipped_rule.__doc__)


def _instructions(code: CodeType, docstring: str | None) -> tuple[bytes, tuple[str, ...], list[object]]:
    """A function's bytecode, with the names and the constants that it refers to, apart from the docstring."""
    return code.co_code, code.co_names, [value for value in code.co_consts if value != docstring]


def run_twin(agent: Agent, moves: Sequence[Array], size: int, report_loss: Callable[[float, int], None]) -> int:
    """Learn from the whole batches of `size` among the moves, and return how many moves that was.

    In any doubt that `agent.update` would do the same, it learns from none. The rest are left to the caller.
    `moves` has the five arrays that `update` takes. `report_loss` is given a mean loss and its number of updates.
    """
    if not (_has_shipped_update(agent) and agent.settings.compile and _are_usual(*moves)):
        return 0
    model = agent.model
    quick = _quick_calls_if_plain(model)
    count = len(moves[0]) // size * size
    if not (quick and count and _has_plain_gamma(agent)):
        return 0
    quick.get_ready_to_train(size)
    shape = moves[0].shape[1:]
    room = size * max(1, _MOVES_PER_CALL // size)  # the moves in one call: whole batches, and at least one
    graph = quick.graphs.get(("twin", size, shape), lambda: _trace(model, size, shape, room))
    if not graph:
        return 0
    # One table of a fixed shape, since XLA compiles again for each. Its first row has the number of batches and gamma.
    rows = np.concatenate([field.reshape(len(field), -1) for field in moves], axis=1, dtype=np.float32)
    table = np.zeros((1 + room, rows.shape[1]), np.float32)
    table[0, 1] = agent.gamma
    for start in range(0, count, room):
        taken = min(room, count - start)
        batches = taken // size
        table[0, 0] = batches
        table[1 : 1 + taken] = rows[start : start + taken]
        (mean_loss,) = graph(table)
        report_loss(float(mean_loss), batches)
    quick.graphs.count_updates(count // size)
    return count


def _has_shipped_update(agent: Agent) -> bool:
    """Whether its `update` is unedited, and is not borrowed from another agent."""
    update = agent.update
    return getattr(update, "__self__", None) is agent and is_shipped_rule(update)


def _has_plain_gamma(agent: Agent) -> bool:
    """Whether gamma is a stored number. A property could give another value for each batch."""
    stored = vars(agent).get("gamma")
    return isinstance(stored, float | int) and agent.gamma is stored


def _quick_calls_if_plain(model: "keras.Model") -> QuickCalls | None:
    """None unless the model is compiled, and the user has replaced none of its calls, nor its `train_step`."""
    quick = quick_calls_of(model)
    if quick and model.compiled and type(model).train_step is keras.Model.train_step:
        return quick
    return None


def _are_usual(state: Array, action: Array, reward: Array, next_state: Array, done: Array) -> bool:
    """Whether each move is two states of one shape, one of the three actions, one reward and one done."""
    is_flat = action.shape == reward.shape == done.shape == state.shape[:1]
    has_states = state.ndim > 1 and state.shape == next_state.shape
    return is_flat and has_states and set(action.tolist()).issubset(_ACTIONS)


def _trace(model: "keras.Model", size: int, shape: tuple[int, ...], room: int) -> Graph | None:
    """`_learn` as a graph, for a table with room for so many moves. None if the model cannot be traced so."""
    spec = tf.TensorSpec((1 + room, 2 * math.prod(shape) + _SINGLE_COLUMNS))
    try:
        return Graph(functools.partial(_learn, model, size, shape), [spec])
    except Exception:  # nothing has run. If the model is at fault, the student's own `update` will show how
        return None


def _learn(model: "keras.Model", size: int, shape: tuple[int, ...], table: "tf.Tensor") -> list["tf.Tensor"]:
    """The twin itself: `_shipped_rule` on each batch of the table that `run_twin` fills. It gives the mean loss."""
    inputs = math.prod(shape)
    batches = tf.cast(table[0, 0], tf.int32)
    gamma = table[0, 1]

    def one_batch(number: "tf.Tensor") -> tuple["tf.Tensor"]:
        rows = tf.slice(table, [1 + number * size, 0], [size, table.shape[1]])
        state = rows[:, 0:inputs]
        action = rows[:, inputs]
        reward = rows[:, inputs + 1]
        next_state = rows[:, inputs + 2 : 2 * inputs + 2]
        done = rows[:, 2 * inputs + 2]
        state = tf.reshape(state, (size, *shape))
        next_state = tf.reshape(next_state, (size, *shape))

        best_next = tf.reduce_max(model.predict_step((next_state,)), axis=1)
        target = reward + gamma * (1 - done) * best_next
        outputs = tf.ensure_shape(model.predict_step((state,)), (size, len(_ACTIONS)))
        is_taken = tf.cast(action, tf.int32)[:, None] == _ACTIONS
        wanted = tf.where(is_taken, target[:, None], outputs)
        model.train_step((state, wanted))
        internals.keep_random_numbers()
        return (number + 1,)

    model.reset_metrics()
    tf.while_loop(lambda number: number < batches, one_batch, (0,))
    return [model.get_metrics_result()["loss"]]

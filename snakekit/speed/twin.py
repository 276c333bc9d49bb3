"""The shipped `DQNAgent.update`, written again as one compiled loop over many batches. It only saves time."""

import functools
import math
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

import numpy as np

from snakekit.speed import internals
from snakekit.speed.backend import keras, tf
from snakekit.speed.graph import Graph
from snakekit.speed.quick_calls import quick_calls_of

Array = np.ndarray
_ACTIONS = (0, 1, 2)
_MOVES_PER_CALL = 128


def _shipped_rule(self: Any, state: Array, action: Array, reward: Array, next_state: Array, done: Array) -> float:
    """What the twin stands in for. It is never called, only compared."""
    best_next = self.model.predict_on_batch(next_state).max(axis=1)
    target = reward + self.gamma * (1 - done) * best_next
    wanted = self.model.predict_on_batch(state)
    wanted[np.arange(len(action)), action] = target
    return self.model.train_on_batch(state, wanted)


def is_shipped_rule(update: Callable[..., object]) -> bool:
    """Whether Python has compiled a function or method to the very same instructions."""
    code = getattr(update, "__code__", None)
    shipped = _instructions(_shipped_rule.__code__, _shipped_rule.__doc__)
    return code is not None and _instructions(code, update.__doc__) == shipped and update.__globals__.get("np") is np


def _instructions(code: CodeType, docstring: str | None) -> object:
    return code.co_code, code.co_names, [value for value in code.co_consts if value != docstring]


def run_twin(agent: Any, moves: Sequence[Array], size: int, report_loss: Callable[[float, int], None]) -> int:
    """Learn from the whole batches among the moves, and return how many moves that was. In any doubt, from none."""
    update = agent.update
    gamma = vars(agent).get("gamma")
    is_own_method = getattr(update, "__self__", None) is agent
    if not (is_own_method and is_shipped_rule(update) and agent.settings.compile and _are_usual(*moves)):
        return 0
    model = agent.model
    quick = quick_calls_of(model)
    count = len(moves[0]) // size * size
    is_plain_gamma = isinstance(gamma, float | int) and agent.gamma is gamma
    if not (quick and count and is_plain_gamma and model.compiled and type(model).train_step is keras.Model.train_step):
        return 0
    quick.get_ready_to_train(size)
    shape = moves[0].shape[1:]
    room = size * max(1, _MOVES_PER_CALL // size)
    graph = quick.graphs.get(("twin", size, shape), lambda: _trace(model, size, shape, room))
    if not graph:
        return 0
    # One table of a fixed shape, since XLA compiles again for each. Its first row has the number of batches and gamma.
    rows = np.concatenate([field.reshape(len(field), -1) for field in moves], axis=1, dtype=np.float32)
    table = np.zeros((1 + room, rows.shape[1]), np.float32)
    for start in range(0, count, room):
        taken = min(room, count - start)
        table[0, :2] = taken // size, gamma
        table[1 : 1 + taken] = rows[start : start + taken]
        report_loss(float(graph(table)[0]), taken // size)
    quick.graphs.count_updates(count // size)
    return count


def _are_usual(state: Array, action: Array, reward: Array, next_state: Array, done: Array) -> bool:
    is_flat = action.shape == reward.shape == done.shape == state.shape[:1]
    has_states = state.ndim > 1 and state.shape == next_state.shape
    return is_flat and has_states and set(action.tolist()).issubset(_ACTIONS)


def _trace(model: "keras.Model", size: int, shape: tuple[int, ...], room: int) -> Graph | None:
    spec = tf.TensorSpec((1 + room, 2 * math.prod(shape) + 3))
    try:
        return Graph(functools.partial(_learn, model, size, shape), [spec])
    except Exception:  # nothing has run. If the model is at fault, the student's own `update` will show how
        return None


def _learn(model: "keras.Model", size: int, shape: tuple[int, ...], table: "tf.Tensor") -> list["tf.Tensor"]:
    inputs = math.prod(shape)
    batches = tf.cast(table[0, 0], tf.int32)
    gamma = table[0, 1]

    def one_batch(number: "tf.Tensor") -> tuple["tf.Tensor"]:
        rows = tf.slice(table, [1 + number * size, 0], [size, table.shape[1]])
        places = slice(0, inputs), inputs, inputs + 1, slice(inputs + 2, 2 * inputs + 2), 2 * inputs + 2
        state, action, reward, next_state, done = (rows[:, place] for place in places)
        state = tf.reshape(state, (size, *shape))
        next_state = tf.reshape(next_state, (size, *shape))
        best_next = tf.reduce_max(model.predict_step((next_state,)), axis=1)
        target = reward + gamma * (1 - done) * best_next
        outputs = tf.ensure_shape(model.predict_step((state,)), (size, len(_ACTIONS)))
        is_taken = tf.cast(action, tf.int32)[:, None] == _ACTIONS
        model.train_step((state, tf.where(is_taken, target[:, None], outputs)))
        internals.keep_random_numbers()
        return (number + 1,)

    model.reset_metrics()
    tf.while_loop(lambda number: number < batches, one_batch, (0,))
    return [model.get_metrics_result()["loss"]]

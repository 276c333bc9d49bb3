"""Runs an agent's update on one batch after another: as one compiled loop where that gives the same, else plainly."""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snakekit.console import UserError, say
from snakekit.learning.backend import tf
from snakekit.learning.memory import Batch, columns, pack, row_width
from snakekit.learning.watch import Doubt, Watch
from snakekit.learning.xla import Graph, activity, is_tape_recording, shared_array, to_tensor
from snakekit.source import is_as_shipped

_MOVES_PER_CALL = 128
_CALLS_PER_TRACE = 50  # compiling takes about as long as so many calls of plain Keras

Update = Callable[..., Any]


class DivergedError(UserError):
    """The numbers in the network are no longer finite."""


class _Traced(NamedTuple):
    graph: Graph
    watch: Watch


class _Loop:
    """The input of a compiled loop: a table of fixed shape, since XLA compiles again for every new shape.

    Its first row holds the number of batches that follow, and a state whose Q-values are wanted afterwards.
    """

    def __init__(self, update: Update, size: int, shape: tuple[int, ...], predict: Update | None) -> None:
        self._update, self._size, self._shape, self.predict = update, size, shape, predict
        self.table, self.tensor = shared_array((1 + size * max(1, _MOVES_PER_CALL // size), row_width(shape)))
        self.moves, self.asked = self.table[1:], self.table[0, 1 : 1 + math.prod(shape)]
        self.has_loss, self.next_state = False, columns(shape)[3]

    def __call__(self, table: Any) -> Any:
        def one_batch(number: Any, total: Any) -> tuple[Any, Any]:
            rows = tf.slice(table, [1 + number * self._size, 0], [self._size, table.shape[1]])
            state, action, reward, next_state, done = (rows[:, place] for place in columns(self._shape))
            state, next_state = (tf.reshape(flat, (self._size, *self._shape)) for flat in (state, next_state))
            loss = self._update(state, tf.cast(action, tf.int32), reward, next_state, done)
            self.has_loss = _is_loss(loss)
            return number + 1, total + tf.reduce_mean(tf.cast(loss, tf.float32)) if self.has_loss else total

        count = tf.cast(table[0, 0], tf.int32)
        _, total = tf.while_loop(lambda number, _: number < count, one_batch, (0, 0.0))
        state = tf.reshape(table[0, 1 : 1 + len(self.asked)], (1, *self._shape))
        return tf.concat([[total], self.predict(state)[0]], axis=0) if self.predict else total[None]


class _Live(NamedTuple):
    """All that a live move needs, looked up once."""

    update: Update
    loop: _Loop
    graph: Graph
    watch: Watch
    row: np.ndarray
    looks_ahead: bool


class Learner:
    """Calls an agent's methods for it, and gives what plain Python would, sooner."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._loops: dict[tuple[Update, int], _Loop] = {}
        self._traced: dict[Hashable, _Traced] = {}
        self._plain: dict[str, str] = {}  # the functions that are not fit for compiling, by name, and why
        self._credit = 20 * _CALLS_PER_TRACE  # calls earn it and traces spend it
        self._latest: _Traced | None = None  # of the last call of a @compiled method
        self._predict: tuple[Update, Watch] | None = None  # once it is known to give equal answers to equal questions
        self._foreseen: tuple[bytes, int, list[float]] = (b"", 0, [])
        self._is_in_game = False
        self._live: _Live | None = None
        self._may_look_ahead: bool | None = None
        self._loss, self._updates = 0.0, 0
        if agent and not agent.model.built:  # a subclass of keras.Model has no weights before its first call
            agent.model(np.zeros((1, *agent.state_shape), np.float32))
        if agent and not agent.optimizer.built:
            agent.optimizer.build(agent.model.trainable_variables)

    def __reduce__(self) -> tuple[Any, ...]:
        return Learner, (None,), {"_agent": self._agent}  # a copy of an agent must not train the original

    def run_one(self, update: Update, *move: Any) -> None:
        """Call `update` on a batch of this one move: state, action, reward, next state, done, and any more."""
        live = self._live
        if not live or live.update != update or len(move) != 5 or live.watch.changed_value():
            if len(move) != 5 or not (compiled := self._compiled_loop(update, 1)):
                self._live = None
                self._run_plainly(update, [[field] for field in move])
                return
            loop, traced = compiled
            looks_ahead = bool(self._predict and loop.predict == self._predict[0])
            live = _Live(update, loop, *traced, loop.moves[0], looks_ahead)
            # Looking at every layer costs a fifth of a move, so within a game of `train` it is done once.
            self._live = live if self._is_in_game else None
        loop, row = live.loop, live.row
        pack(row, *move)
        loop.asked[:] = row[loop.next_state]
        # The next move needs these Q-values, and a second call would cost almost as much as this one.
        q_values = self._run_loop(loop, live.graph, 1)
        if live.looks_ahead:
            self._foreseen = loop.asked.tobytes(), activity(), q_values

    def run(self, update: Update, moves: Sequence[Any], batch_size: int = 1) -> None:
        """Call `update` on the first `batch_size` moves, then on the next, and so on. The last may be fewer."""
        count, done = len(moves[1]), 0
        if (
            count >= batch_size
            and len(moves) == len(Batch._fields)
            and (compiled := self._compiled_loop(update, batch_size))
        ):
            loop, (graph, _) = compiled
            while batches := min(count - done, len(loop.moves)) // batch_size:
                taken = batches * batch_size
                for place, field in zip(columns(self._agent.state_shape), moves, strict=True):
                    room = loop.moves[:taken, place]
                    room[:] = np.reshape(field[done : done + taken], room.shape)
                self._run_loop(loop, graph, batches)
                done += taken
        for start in range(done, count, batch_size):
            self._run_plainly(update, [field[start : start + batch_size] for field in moves])

    def _run_plainly(self, update: Update, fields: list[Any]) -> None:
        if len(fields) != len(Batch._fields) and _name_of(update) not in self._plain:
            self.go_plain(_name_of(update), "it takes other fields than the usual five")
        kinds = [np.float32, np.int32, np.float32, np.float32, np.float32, *[None] * len(fields)]
        self.record(update(*map(np.array, fields, kinds)))

    def ask(self, predict: Update, state: ArrayLike) -> list[float]:
        """What `predict` gives for a batch of this one state."""
        state = np.asarray(state, np.float32)
        if self._is_in_game and self._predict and self._predict[0] == predict:
            foreseen, then, q_values = self._foreseen
            # Changing a weight takes a tensor, so the weights are the same if none has been made.
            is_fresh = (now := activity()) == then + 1 and not self._predict[1].changed_value()
            if is_fresh and state.tobytes() == foreseen:
                self._foreseen = foreseen, now, q_values
                return list(q_values)
        self._latest = None
        q_values = np.asarray(predict(state.reshape(1, *self._agent.state_shape)))[0].tolist()
        is_pure = self._latest and self._latest.graph.is_read_only and hasattr(predict, "is_compiled")
        self._predict = (predict, self._latest.watch) if self._latest and is_pure else None
        self._foreseen = state.tobytes(), activity(), list(q_values)
        _check_finite(0, q_values)
        return q_values

    @contextlib.contextmanager
    def looking_ahead(self) -> Iterator[None]:
        """For one game, let `ask` reuse the Q-values that came with the last update."""
        if self._may_look_ahead is None:  # an edit between two moves might change a weight unseen
            self._may_look_ahead = is_as_shipped(self._agent)
        self._foreseen, self._is_in_game = (b"", 0, []), self._may_look_ahead
        try:
            yield
        finally:
            self._is_in_game, self._live = False, None

    def record(self, loss: Any) -> None:
        """Count the loss of one update toward learning.csv."""
        if _is_loss(loss):
            self._loss += (mean := loss if type(loss) is float else float(np.asarray(loss).mean()))
            self._updates += 1
            _check_finite(mean, ())

    def take_mean_loss(self) -> float | None:
        """Over the updates since this was last called."""
        mean = self._loss / self._updates if self._updates else None
        self._loss, self._updates = 0.0, 0
        return mean

    def go_plain(self, name: str, reason: str) -> None:
        self._plain[name] = reason
        say(f"{name.rpartition('<locals>.')[2]} runs as plain Python, which is slower, because {reason}.")

    def gone_plain(self) -> dict[str, str]:
        """By name and with the reason, those included that will do so at their next call."""
        for update, size in list(self._loops):
            if _name_of(update) not in self._plain:
                self._has_read_what_changed(update, size)
        return dict(self._plain)

    def call(self, method: Update, arguments: Sequence[Any]) -> Any:
        """Call a @compiled method. Arrays and floats become tensors; there is a trace for each other value."""
        agent = self._agent
        if _name_of(method) in self._plain or tf.config.functions_run_eagerly() or is_tape_recording():
            return method(agent, *arguments)
        values = [_as_tensor(value) for value in arguments]
        tensors = [value for value in values if isinstance(value, tf.Tensor)]
        # XLA compiles for each size of batch. For the rarer sizes, one graph without XLA serves all.
        shapes = [tuple(tensor.shape) for tensor in tensors]
        is_usual = all(shape[:1] in ((), (1,), (agent.settings.batch_size,)) for shape in shapes)
        shapes = shapes if is_usual else [shape and (None, *shape[1:]) for shape in shapes]
        others = [value.dtype if isinstance(value, tf.Tensor) else value for value in values]
        key = method, *shapes, *(value if isinstance(value, Hashable) else id(value) for value in others)

        def function(*inputs: Any) -> Any:
            given = iter(inputs)
            return method(agent, *(next(given) if isinstance(value, tf.Tensor) else value for value in values))

        traced = self._traced.get(key)
        if not traced or traced.watch.changed_value() or traced.watch.have_layers_changed():
            specs = [tf.TensorSpec(shape, tensor.dtype) for shape, tensor in zip(shapes, tensors, strict=True)]
            used = [value for value in values if not isinstance(value, tf.Tensor)]
            traced = self._trace(key, method, used, function, specs, is_usual and self._suits_xla)
        self._credit += 1
        result = traced.graph(tensors) if traced else method(agent, *arguments)
        self._latest = traced
        return result

    @property
    def _suits_xla(self) -> bool:
        return len(self._agent.state_shape) == 1  # on a CPU, its convolutions take three times as long

    def _compiled_loop(self, update: Update, size: int) -> tuple[_Loop, _Traced] | None:
        if not self._agent.settings.compile or _name_of(update) in self._plain or tf.config.functions_run_eagerly():
            return None
        traced, has_changed = self._traced.get(key := (update, size)), self._has_read_what_changed(update, size)
        if has_changed and _name_of(update) in self._plain:
            return None
        if not traced or has_changed or traced.watch.have_layers_changed():
            predict = self._predict[0] if self._predict and self._is_in_game and size == 1 else None
            loop = self._loops[key] = _Loop(update, size, self._agent.state_shape, predict)
            traced = self._trace(key, update, [predict], loop, [tf.TensorSpec(loop.table.shape)], self._suits_xla)
        return (self._loops[key], traced) if traced else None

    def _trace(
        self, key: Hashable, code: Update, used: list[Any], function: Update, specs: list[Any], use_xla: bool
    ) -> _Traced | None:
        self._credit, self._live = self._credit - _CALLS_PER_TRACE, None
        watch = Watch(self._agent)
        try:
            if self._credit < 0:
                raise Doubt("what it reads keeps changing")
            self._traced[key] = _Traced(watch.trace((code, *used), function, specs, use_xla), watch)
        except Doubt as doubt:
            self.go_plain(_name_of(code), str(doubt))
            return None
        return self._traced[key]

    def _has_read_what_changed(self, update: Update, size: int) -> bool:
        name = (traced := self._traced.get((update, size))) and traced.watch.changed_value()
        if name and name not in ("self.model", "self.optimizer"):  # for those, it is traced again
            self.go_plain(_name_of(update), f"it reads {name}, which has changed")
        return bool(name)

    def _run_loop(self, loop: _Loop, graph: Graph, batches: int) -> list[float]:
        loop.table[0, 0] = batches
        numbers: Any = memoryview(graph([loop.tensor]))
        loss, *q_values = numbers.tolist()
        self._credit += batches
        self._loss += loss
        self._updates += batches * loop.has_loss
        if not math.isfinite(loss + sum(q_values)):
            _check_finite(loss, q_values)
        return q_values


def _name_of(code: Update) -> str:
    return getattr(code, "__qualname__", "update")


def _is_loss(value: Any) -> bool:
    return isinstance(value, float | int | np.number | np.ndarray) or tf.is_tensor(value)


def _as_tensor(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.floating | float | list):
        return value
    array = np.asarray(value)
    return to_tensor(np.array(array, np.float32 if array.dtype.kind == "f" else None))


def _check_finite(loss: float, q_values: Sequence[float]) -> None:
    if not math.isfinite(loss) or math.isnan(sum(q_values)):
        raise DivergedError(
            "Training diverged: the loss is NaN or infinite. Lower LEARNING_RATE or the size of the "
            "rewards, check any edit to DQN.py, and start a new run."
        )

"""Keras' `predict`, `predict_on_batch`, `fit` and `train_on_batch`, without their set-up on each call.

They run the model's own `predict_step` and `train_step`, as Keras does. Whatever they do not cover goes to Keras.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from snakekit.speed import internals
from snakekit.speed.backend import is_keras, keras, tf
from snakekit.speed.graph import Graph, ModelGraphs
from snakekit.system.console import say

_NAMES = ("predict", "predict_on_batch", "fit", "train_on_batch")
_KERAS_BATCH_SIZE = 32
_SILENT = (0, "auto")  # values of `verbose`. A bar for each move would bury the scores, so it takes a 1 or a 2


class _NotCoveredError(Exception):
    """Why a call goes to Keras."""


def _or_keras(quick: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(quick)
    def call(self: "QuickCalls", *arguments: Any, **named: Any) -> Any:
        try:
            return quick(self, *arguments, **named)
        except _NotCoveredError as reason:
            self.slow_call = f"model.{quick.__name__} {reason}, so Keras sets it up anew for each call"
        self.graphs.follow_model()
        return getattr(keras.Model, quick.__name__)(self._model, *arguments, **named)

    return call


class QuickCalls:
    def __init__(self, model: "keras.Model", batch_size: int) -> None:
        self.graphs = ModelGraphs(model)
        self.report_loss: Callable[[float], None] = lambda loss: None  # the agent's, for learning.csv
        self.trainings = 0  # calls of `train_on_batch`, and epochs of `fit`
        self.slow_call = ""  # the last that was not compiled, and why
        self.usual_sizes = {1, 32, 64, 128, batch_size}  # XLA compiles for each size, so one plain graph has the rest
        self._model = model
        self._metrics: list[str] = []
        self._nesting: object = None  # of the outputs, if the model has several
        self._has_warned = False

    @_or_keras
    def predict_on_batch(self, x: object) -> np.ndarray:
        return self._nested(self._run("predict", _arrays(x)))

    @_or_keras
    def predict(self, x: Any, batch_size: int = 0, verbose: object = "auto", *more: object, **named: object) -> object:
        _refuse_options(verbose, more, named)
        (x,) = _arrays(x)
        batches = [self._run("predict", [x[rows]]) for rows in _batches(len(x), batch_size)]
        return self._nested(batches[0] if len(batches) == 1 else list(map(np.concatenate, zip(*batches, strict=True))))

    @_or_keras
    def train_on_batch(
        self, x: object, y: object = None, sample_weight: object = None, *more: object, **named: object
    ) -> object:
        _refuse_options(0, more, named)
        results = self._train("train", _arrays(x, y, sample_weight))
        self._report(float(results[0]))
        results = list(map(_as_float, results)) if _keras_gives_floats() else results
        return results if len(results) > 1 else results[0]

    @_or_keras
    def fit(
        self,
        x: Any = None,
        y: object = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: object = "auto",
        *more: object,
        sample_weight: object = None,
        shuffle: bool = True,
        **named: object,
    ) -> "keras.callbacks.History":
        _refuse_options(verbose, more, named)
        data = _arrays(x, y, sample_weight)
        batches = _batches(len(x), batch_size)
        history = keras.callbacks.History()
        history.set_model(self._model)
        history.set_params({"verbose": verbose, "epochs": epochs, "steps": len(batches)})
        history.epoch = list(range(epochs))
        for _ in history.epoch:
            if shuffle and len(batches) > 1:
                order = np.random.permutation(len(x))
                data = [array[order] for array in data]
            for rows in batches:
                results = self._train("train on" if rows.start else "train", [array[rows] for array in data])
            self._report(float(results[0]))
            for name, result in zip(self._metrics, results, strict=True):
                history.history.setdefault(name, []).append(_as_float(result))
        if epochs and self._model.optimizer.use_ema:
            self._model.optimizer.finalize_variable_values(self._model.trainable_weights)
        vars(self._model)["history"] = history
        return history

    def get_ready_to_train(self, size: int) -> None:
        model = self._model
        if not model.compiled:
            raise _NotCoveredError("is called before `compile`")
        if type(model).train_step is keras.Model.train_step and model.built and not model.optimizer.built:
            model.optimizer.build(model.trainable_weights)  # or the step is traced twice
        if size == 1 and not self._has_warned:
            self._has_warned = True
            if warning := batch_norm_warning(model):
                say(f"Warning: {warning}")

    def _report(self, loss: float) -> None:
        self.trainings += 1
        self.report_loss(loss)

    def _train(self, step: str, arrays: list[np.ndarray]) -> list[np.ndarray]:
        self.get_ready_to_train(len(arrays[0]))
        results = self._run(step, arrays)
        self.graphs.count_updates(1)
        return results

    def _run(self, step: str, arrays: list[np.ndarray]) -> list[np.ndarray]:
        size = len(arrays[0])
        forms = tuple((array.shape[1:], array.dtype) for array in arrays)
        if graph := self.graphs.get((step, size, forms), lambda: self._graph_for(step, size, forms)):
            return graph(*arrays)
        self.slow_call = "the model runs eagerly"
        return [np.array(result) for result in self._step(step, *map(tf.constant, arrays))]

    def _graph_for(self, step: str, size: int, forms: tuple[tuple[tuple[int, ...], np.dtype], ...]) -> Graph | None:
        def trace(rows: int | None) -> Graph:
            specs = [tf.TensorSpec((rows, *shape), kind) for shape, kind in forms]
            return Graph(functools.partial(self._step, step), specs, use_xla=rows in self.usual_sizes)

        def for_any_size() -> Graph | None:
            trace(size)  # a fault shows here, as it would in Keras
            with contextlib.suppress(Exception):  # a layer may need to know the size
                return trace(None)
            return None

        shared = None if size in self.usual_sizes else self.graphs.get((step, None, forms), for_any_size)
        return shared or trace(size)

    def _step(self, step: str, *data: "tf.Tensor") -> list["tf.Tensor"]:
        if step == "predict":
            outputs = self._model.predict_step(data)
            self._nesting = None if tf.is_tensor(outputs) else keras.tree.map_structure(lambda _: 0, outputs)
            return keras.tree.flatten(outputs)
        if step == "train":  # and not "train on", through the same epoch
            self._model.reset_metrics()
        logs = self._model.train_step(data)
        self._metrics = internals.metrics_in_order(self._model, list(logs))
        return [tf.convert_to_tensor(logs[name]) for name in self._metrics]

    def _nested(self, outputs: list[np.ndarray]) -> np.ndarray:
        return outputs[0] if self._nesting is None else keras.tree.pack_sequence_as(self._nesting, outputs)


@functools.cache
def _keras_gives_floats() -> bool:
    """From `train_on_batch`. Some releases give arrays."""
    model = keras.Model(name="asked")
    model.compile(optimizer=None)
    model.train_function = lambda _: {"loss": tf.constant(0.0)}
    return isinstance(model.train_on_batch(np.zeros(1)), float)


def _as_float(result: np.ndarray) -> Any:
    return result if result.ndim else float(result)


def _arrays(*data: Any) -> list[np.ndarray]:
    arrays = []
    for item in data[:2] if data[-1] is None else data:
        if not isinstance(item, np.ndarray) and not (isinstance(item, tf.Tensor) and tf.executing_eagerly()):
            raise _NotCoveredError("is given something else than NumPy arrays")
        array = np.asarray(item)
        if array.dtype.kind not in "fiub" or not array.ndim or not 0 < len(array) == len(data[0]):
            raise _NotCoveredError("is given arrays that are no batch of numbers")
        arrays.append(array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array)
    return arrays


def _batches(count: int, size: int | None) -> list[slice]:
    size = size or _KERAS_BATCH_SIZE
    return [slice(start, start + size) for start in range(0, count, size)]


def _refuse_options(verbose: object, more: tuple[object, ...], named: dict[str, object]) -> None:
    if verbose not in _SILENT or more or named:
        raise _NotCoveredError(f"is given {', '.join(named) or 'callbacks or a progress bar'}")


def batch_norm_warning(model: object) -> str | None:
    for layer in internals.layers_in(model) if is_keras(model, "Model") else ():
        if type(layer).__name__ == "BatchNormalization" and layer.trainable:
            advice = "Raise BATCH_SIZE and learn in replay only, or use LayerNormalization."
            return f"The BatchNormalization layer {layer.name} cannot learn from a batch of one move. {advice}"
    return None


def quick_calls_of(model: object) -> QuickCalls | None:
    """None unless all four calls of the model are these."""
    calls = getattr(model, "__dict__", {})
    owner, *others = {getattr(calls.get(name), "__self__", None) for name in _NAMES}
    return owner if isinstance(owner, QuickCalls) and not others else None


def speed_up(thing: Any, batch_size: int, depth: int = 2) -> None:
    """Give the quick calls to a model, or to those in a small container or object. A subclass's own calls stay."""
    if is_keras(thing, "Model"):
        quick = QuickCalls(thing, batch_size)
        for name in _NAMES:
            if getattr(type(thing), name) is getattr(keras.Model, name) and internals.can_be_followed(thing):
                vars(thing).setdefault(name, getattr(quick, name))
    elif depth and not callable(thing):
        parts = getattr(thing, "__dict__", thing)
        if isinstance(parts, list | tuple | dict) and len(parts) <= 20:
            for part in parts.values() if isinstance(parts, dict) else parts:
                speed_up(part, batch_size, depth - 1)

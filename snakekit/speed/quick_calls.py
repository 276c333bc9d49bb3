"""Keras' `predict`, `predict_on_batch`, `fit` and `train_on_batch`, without their set-up on each call.

They run the model's own `predict_step` and `train_step`, as Keras does. Whatever they do not cover goes to Keras.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from snakekit.speed import internals
from snakekit.speed.backend import is_keras, keras, tf
from snakekit.speed.graph import Graph
from snakekit.speed.model_graphs import ModelGraphs
from snakekit.system.console import say

# "train" begins an epoch, so the metrics start anew. "train on" takes a further batch of the same epoch.
_Step = Literal["predict", "train", "train on"]
_Forms = tuple[tuple[tuple[int, ...], np.dtype], ...]  # for each array of a batch, the shape of one row and the type

_NAMES = ("predict", "predict_on_batch", "fit", "train_on_batch")
_KERAS_BATCH_SIZE = 32
_SILENT = (0, "auto")  # values of `verbose`. A bar for each move would bury the scores, so it takes a 1 or a 2
_MOST_SEARCHED = 20  # items or attributes. What has more is taken for data, and is not searched for models


class _NotCoveredError(Exception):
    """Why a call goes to Keras."""


def _or_keras(quick: Callable[..., Any]) -> Callable[..., Any]:
    """Where the quick method raises _NotCoveredError, note why, and call Keras' own method of that name."""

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
    """The four quick calls of one model. They take Keras' own arguments, and give its results.

    `speed_up` puts them on the model, where they hide Keras' own.
    """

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
        """The model's outputs for all rows of `x` at once."""
        return self._nested(self._run("predict", _arrays(x)))

    @_or_keras
    def predict(
        self, x: object, batch_size: int | None = None, verbose: object = "auto", *more: object, **named: object
    ) -> np.ndarray:
        """The model's outputs for `x`, worked out batch by batch. Unlike Keras', it shows no bar unless asked to."""
        _refuse_options(more, named, verbose)
        (inputs,) = _arrays(x)
        batches = [self._run("predict", [inputs[rows]]) for rows in _batches(len(inputs), batch_size)]
        if len(batches) == 1:
            return self._nested(batches[0])
        return self._nested([np.concatenate(pieces) for pieces in zip(*batches, strict=True)])

    @_or_keras
    def train_on_batch(
        self, x: object, y: object = None, sample_weight: object = None, *more: object, **named: object
    ) -> object:
        """Take one gradient step. It returns the loss, or a list of the loss and the metrics if the model has any."""
        _refuse_options(more, named)
        arrays = self._train("train", _arrays(x, y, sample_weight))
        self._report(float(arrays[0]))
        results = [_as_float(array) for array in arrays] if _keras_gives_floats() else arrays
        return results if len(results) > 1 else results[0]

    @_or_keras
    def fit(
        self,
        x: object = None,
        y: object = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: object = "auto",
        *more: object,
        sample_weight: object = None,
        shuffle: bool = True,
        **named: object,
    ) -> "keras.callbacks.History":
        """Take a gradient step on each batch, in each epoch. Unlike Keras', it shows no bar unless asked to."""
        _refuse_options(more, named, verbose)
        data = _arrays(x, y, sample_weight)
        count = len(data[0])
        batches = _batches(count, batch_size)
        history = keras.callbacks.History()
        history.set_model(self._model)
        history.set_params({"verbose": verbose, "epochs": epochs, "steps": len(batches)})
        history.epoch = list(range(epochs))
        for _ in history.epoch:
            if shuffle and len(batches) > 1:
                order = np.random.permutation(count)
                data = [array[order] for array in data]
            for rows in batches:
                step: _Step = "train" if rows.start == 0 else "train on"
                results = self._train(step, [array[rows] for array in data])
            self._report(float(results[0]))
            for name, result in zip(self._metrics, results, strict=True):
                history.history.setdefault(name, []).append(_as_float(result))
        if epochs and self._model.optimizer.use_ema:
            self._model.optimizer.finalize_variable_values(self._model.trainable_weights)
        vars(self._model)["history"] = history
        return history

    def get_ready_to_train(self, size: int) -> None:
        """Call this before tracing a step on batches of this size. It warns once of a layer that they cannot teach."""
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

    def _train(self, step: _Step, arrays: list[np.ndarray]) -> list[np.ndarray]:
        """One gradient step. It gives the loss and then the metrics, each as its mean over the epoch so far."""
        self.get_ready_to_train(len(arrays[0]))
        results = self._run(step, arrays)
        self.graphs.count_updates(1)
        return results

    def _run(self, step: _Step, arrays: list[np.ndarray]) -> list[np.ndarray]:
        """The results of `_step` for one batch: from a graph where there can be one, or else eagerly."""
        size = len(arrays[0])
        forms = tuple((array.shape[1:], array.dtype) for array in arrays)
        graph = self.graphs.get((step, size, forms), lambda: self._graph_for(step, size, forms))
        if graph:
            return graph(*arrays)
        self.slow_call = "the model runs eagerly"
        return [np.array(result) for result in self._step(step, *map(tf.constant, arrays))]

    def _graph_for(self, step: _Step, size: int, forms: _Forms) -> Graph:
        """A usual size of batch gets a graph of its own. All others share one, if the model allows that."""

        def trace(rows: int | None) -> Graph:
            specs = [tf.TensorSpec((rows, *shape), kind) for shape, kind in forms]
            return Graph(functools.partial(self._step, step), specs, use_xla=rows in self.usual_sizes)

        def for_any_size() -> Graph | None:
            trace(size)  # a fault shows here, as it would in Keras
            with contextlib.suppress(Exception):  # a layer may need to know the size
                return trace(None)
            return None

        if size in self.usual_sizes:
            return trace(size)
        return self.graphs.get((step, None, forms), for_any_size) or trace(size)

    def _step(self, step: _Step, *data: "tf.Tensor") -> list["tf.Tensor"]:
        """What is traced: the model's own step, with its results as a flat list. It notes what they stand for."""
        if step == "predict":
            outputs = self._model.predict_step(data)
            self._nesting = None if tf.is_tensor(outputs) else keras.tree.map_structure(lambda _: 0, outputs)
            return keras.tree.flatten(outputs)
        if step == "train":
            self._model.reset_metrics()
        logs = self._model.train_step(data)
        self._metrics = internals.metrics_in_order(self._model, list(logs))
        return [tf.convert_to_tensor(logs[name]) for name in self._metrics]

    def _nested(self, outputs: list[np.ndarray]) -> np.ndarray:
        """The outputs as the model gives them: one array, or its own list or dict of several."""
        return outputs[0] if self._nesting is None else keras.tree.pack_sequence_as(self._nesting, outputs)


@functools.cache
def _keras_gives_floats() -> bool:
    """Whether Keras' own `train_on_batch` returns floats. Some releases return arrays, and then so do we."""
    model = keras.Model(name="asked")
    model.compile(optimizer=None)
    model.train_function = lambda _: {"loss": tf.constant(0.0)}
    return isinstance(model.train_on_batch(np.zeros(1)), float)


def _as_float(result: np.ndarray) -> float | np.ndarray:
    """A metric that has several values stays an array."""
    return result if result.ndim else float(result)


def _arrays(*data: Any) -> list[np.ndarray]:
    """Inputs, and perhaps targets and sample weights, in the types that Keras would give them."""
    if data[-1] is None:  # no sample weights
        data = data[:2]
    arrays = []
    for item in data:
        is_array = isinstance(item, np.ndarray) or (isinstance(item, tf.Tensor) and tf.executing_eagerly())
        if not is_array:
            raise _NotCoveredError("is given something else than NumPy arrays")
        array = np.asarray(item)
        has_numbers = array.dtype.kind in "fiub"  # floats, integers with and without a sign, or booleans
        if not (has_numbers and array.ndim and 0 < len(array) == len(data[0])):
            raise _NotCoveredError("is given arrays that are no batch of numbers")
        arrays.append(array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array)
    return arrays


def _batches(count: int, size: int | None) -> list[slice]:
    """The rows of each batch, of `count` rows in all. The last may have fewer."""
    size = size or _KERAS_BATCH_SIZE
    return [slice(start, start + size) for start in range(0, count, size)]


def _refuse_options(more: tuple[object, ...], named: dict[str, object], verbose: object = 0) -> None:
    """Send the call to Keras if it has any further argument, or asks for a progress bar."""
    if verbose not in _SILENT or more or named:
        raise _NotCoveredError(f"is given {', '.join(named) or 'callbacks or a progress bar'}")


def batch_norm_warning(model: object) -> str | None:
    """What to tell a user who trains this model on one move at a time. None if that is sound, or it is no model."""
    if not is_keras(model, "Model"):
        return None
    for layer in internals.layers_in(model):
        if type(layer).__name__ == "BatchNormalization" and layer.trainable:
            return (
                f"The BatchNormalization layer {layer.name} cannot learn from a batch of one move. "
                "Raise BATCH_SIZE and learn in replay only, or use LayerNormalization."
            )
    return None


def quick_calls_of(model: object) -> QuickCalls | None:
    """The QuickCalls that serve all four calls of a model. None if one was replaced, or if it is no model."""
    attributes = getattr(model, "__dict__", {})
    owners = {getattr(attributes.get(name), "__self__", None) for name in _NAMES}
    if len(owners) > 1:
        return None
    (owner,) = owners
    return owner if isinstance(owner, QuickCalls) else None


def speed_up(thing: object, batch_size: int, depth: int = 2) -> None:
    """Give the quick calls to a model, or to those in a small container or object, down to this depth."""
    if is_keras(thing, "Model"):
        _give_quick_calls(thing, batch_size)
    elif depth and not callable(thing):
        parts = getattr(thing, "__dict__", thing)
        if isinstance(parts, list | tuple | dict) and len(parts) <= _MOST_SEARCHED:
            values = parts.values() if isinstance(parts, dict) else parts
            for value in values:
                speed_up(value, batch_size, depth - 1)


def _give_quick_calls(model: "keras.Model", batch_size: int) -> None:
    """A call that a subclass overrides stays as it is, and so does one that was set on the model before."""
    quick = QuickCalls(model, batch_size)
    for name in _NAMES:
        is_keras_own = getattr(type(model), name) is getattr(keras.Model, name)
        if is_keras_own and internals.can_be_followed(model):
            vars(model).setdefault(name, getattr(quick, name))

"""Compile a TensorFlow function once with XLA, and call it with as little overhead as there is."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from snakekit.console import say
from snakekit.learning.backend import tf

_ALIGNMENT = 64  # bytes; XLA reads an array in place only if it starts on such a boundary

# By key: a compiled function, and for each thing that it captured, its place among the variables.
_cache: dict[Hashable, tuple[Any, list[int | None]]] = {}


class XlaFunction:
    """A function from one float32 array to another, which may read and change Keras variables.

    Write into `input`, then `call()`. It is called once on zeros as a trial, which must leave the weights alone.
    Functions of one `key` must differ only in their variables: they share their machine code.
    """

    def __init__(self, function: Any, shape: tuple[int, ...], variables: Sequence[Any], key: Hashable) -> None:
        self.input = _aligned_zeros(shape)
        self.call: Callable[[], np.ndarray] = self._public_call
        handles = [variable.value.handle for variable in variables]
        if key in _cache:
            self._graph, places = _cache[key]
        else:
            self._graph = _trace(function, shape, jit_compile=True)
            place_of = {id(handle): place for place, handle in enumerate(handles)}
            places = [place_of.get(id(captured)) for captured in self._graph.captured_inputs]
        try:
            direct_call = self._direct_call(places, handles)
            direct_call()
        except Exception:  # XLA fails on this system, or a newer TensorFlow has moved its insides
            self._fall_back(function)
        else:
            self.call = direct_call
            if None not in places:  # a variable that we weren't told of belongs to this caller alone
                _cache[key] = self._graph, places

    def _direct_call(self, places: list[int | None], handles: list[Any]) -> Callable[[], np.ndarray]:
        """Skip tf.function's checks and the copy of the input: together they cost more than the call."""
        from tensorflow.python.eager.context import context
        from tensorflow.python.pywrap_tfe import TFE_Py_Execute

        pairs = zip(self._graph.captured_inputs, places, strict=True)
        arguments = [tf.experimental.dlpack.from_dlpack(self.input.__dlpack__())]
        arguments += [captured if place is None else handles[place] for captured, place in pairs]
        runtime, name = context()._handle, self._graph.name
        return lambda: TFE_Py_Execute(runtime, "", name, arguments, None, 1)[0]._numpy()

    def _public_call(self) -> np.ndarray:
        return self._graph(tf.constant(self.input)).numpy()

    def _fall_back(self, function: Any) -> None:
        try:
            self._graph = _trace(function, self.input.shape, jit_compile=True)
            self._public_call()
        except tf.errors.OpError:
            say("XLA cannot compile here, so training uses a plain TensorFlow graph, which is slower.")
            self._graph = _trace(function, self.input.shape, jit_compile=False)


def _trace(function: Any, shape: tuple[int, ...], jit_compile: bool) -> Any:
    traced = tf.function(function, jit_compile=jit_compile, autograph=False)
    return traced.get_concrete_function(tf.TensorSpec(shape, tf.float32))


def _aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    size = 4 * math.prod(shape)
    room = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    return room[start : start + size].view(np.float32).reshape(shape)

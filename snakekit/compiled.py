"""Compile a TensorFlow function once with XLA, and call it with as little overhead as there is."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from snakekit.backend import tf
from snakekit.console import say

_Call = Callable[[np.ndarray], np.ndarray]

# By key: a compiled function, and for each thing it captured, its place among the variables.
_compiled: dict[Hashable, tuple[Any, list[int | None]]] = {}


def compile_function(function: Any, idle_input: np.ndarray, variables: Sequence[Any], key: Hashable) -> _Call:
    """`function` from one float32 array to another, which may read and change the Keras `variables`.

    `idle_input` has the shape of every input, and calling with it changes nothing. Functions of
    one `key` must differ only in their variables: they share their machine code.
    """
    handles = [variable.value.handle for variable in variables]
    if key in _compiled:
        return _direct_call(*_compiled[key], handles)

    concrete = _trace(function, idle_input, jit_compile=True)
    place_of = {id(handle): place for place, handle in enumerate(handles)}
    places = [place_of.get(id(captured)) for captured in concrete.captured_inputs]
    try:
        call = _direct_call(concrete, places, handles)
        call(idle_input)
    except (ImportError, AttributeError, TypeError):  # a TensorFlow whose insides have moved
        return _public_call(concrete)
    except tf.errors.OpError:
        say("XLA cannot compile here, so training uses a plain TensorFlow graph, which is slower.")
        return _public_call(_trace(function, idle_input, jit_compile=False))
    if None not in places:  # a variable that we weren't told of belongs to this caller alone
        _compiled[key] = concrete, places
    return call


def _trace(function: Any, example: np.ndarray, jit_compile: bool) -> Any:
    traced = tf.function(function, jit_compile=jit_compile, autograph=False)
    return traced.get_concrete_function(tf.TensorSpec(example.shape, tf.float32))


def _public_call(concrete: Any) -> _Call:
    return lambda array: concrete(tf.constant(array)).numpy()


def _direct_call(concrete: Any, places: list[int | None], handles: list[Any]) -> _Call:
    """Skip tf.function's argument checks, which take twice as long as the call itself."""
    from tensorflow.python.eager.context import context
    from tensorflow.python.eager.execute import quick_execute
    from tensorflow.python.framework.ops import EagerTensor

    pairs = zip(concrete.captured_inputs, places, strict=True)
    captured = [original if place is None else handles[place] for original, place in pairs]
    name, runtime = concrete.name, context()

    def call(array: np.ndarray) -> np.ndarray:
        return quick_execute(name, 1, [EagerTensor(array, ""), *captured], None, runtime)[0].numpy()

    call.function = concrete  # type: ignore[attr-defined]  # TensorFlow drops a function nobody holds
    return call

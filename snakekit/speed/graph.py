"""Our TensorFlow functions: compiled with XLA where that is safe, and called with little overhead."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from snakekit.speed import internals
from snakekit.speed.backend import tf
from snakekit.system.console import say

if TYPE_CHECKING:
    from tensorflow.core.framework.function_pb2 import FunctionDef
    from tensorflow.core.framework.node_def_pb2 import NodeDef

# XLA clamps an index where TensorFlow raises, drops prints and checks, draws other random numbers, and is slow at
# convolutions.
_UNSUITED = re.compile(r"Gather|Scatter|Print|Assert|Check|PyFunc|^Random|^Truncated|^Multinomial|^Conv|Conv2d")
_MOST_KEPT = 32  # functions in `_compiled`

_compiled: dict[str, "tf.types.experimental.ConcreteFunction"] = {}  # by what they compute, on whichever variables


class Graph:
    """A function from arrays to a list of arrays, traced once. A side of `None` in a spec may have any length.

    Where XLA would change what the function does, or cannot compile it, it runs as a plain TensorFlow graph.
    """

    def __init__(
        self, function: Callable[..., list["tf.Tensor"]], specs: Sequence["tf.TensorSpec"], use_xla: bool = True
    ) -> None:
        self._function = function
        self._specs = specs
        self._is_yet_to_compile = use_xla  # XLA does that in the first call
        self._trace(use_xla)

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        """Run it on one array for each spec. The results are copies, which the caller may change."""
        try:
            results = self._call(arrays)
        except Exception:
            if not self._is_yet_to_compile:
                raise
            self._trace(use_xla=False)  # compiling has failed, so the step has not begun
            results = self._call(arrays)
            say("XLA cannot compile here, so training uses a plain TensorFlow graph, which is slower.")
        self._is_yet_to_compile = False
        return [np.array(result) for result in results]

    def _trace(self, use_xla: bool) -> None:
        """Record the function's operations, without running them, and choose the quickest safe way to call them."""

        def function(*tensors: "tf.Tensor") -> list["tf.Tensor"]:
            results = self._function(*tensors)
            internals.keep_random_numbers()
            return results

        compiled = tf.function(function, jit_compile=use_xla, autograph=False)
        with tf.device(internals.CPU):
            self._traced = compiled.get_concrete_function(*self._specs)
        self._is_yet_to_compile = use_xla
        self._call: Callable[[Sequence[np.ndarray]], list[tf.Tensor]] = self._usual_call
        if not use_xla:
            return
        whole = self._traced.function_def
        inner = {part.signature.name: part for part in self._traced.graph.as_graph_def().library.function}
        if not all(_suits_xla(part) for part in (whole, *inner.values())):
            self._trace(use_xla=False)
            return
        # An agent whose graph is that of an earlier one runs the same machine code, on its own variables.
        shared = _compiled.setdefault(repr(_without_names(whole, inner)), self._traced)
        self._call = internals.direct_call(shared, self._traced.captured_inputs) or self._usual_call
        if len(_compiled) > _MOST_KEPT:
            oldest = next(iter(_compiled))
            del _compiled[oldest]

    def _usual_call(self, arrays: Sequence[np.ndarray]) -> list["tf.Tensor"]:
        """Slower than a direct call, but its errors show the line of the layer or the step that raised them."""
        with tf.device(internals.CPU):
            return self._traced(*map(tf.constant, arrays))


def _suits_xla(function: "FunctionDef") -> bool:
    return not any(_UNSUITED.search(node.op) for node in function.node_def)


def _without_names(function: "FunctionDef", inner: dict[str, "FunctionDef"]) -> list[object]:
    """All that a traced function computes, in a form that is equal for two models of the same design.

    Its parts get numbers, since each new layer has a name of its own. `inner` has the functions that it may call.
    """
    signature = function.signature
    numbers = {part.name: number for number, part in enumerate([*signature.input_arg, *function.node_def])}

    def source(text: str) -> tuple[int, str]:
        """TensorFlow writes "name:output" for a value, and "^name" for a node that only has to run first."""
        name, _, output = text.removeprefix("^").partition(":")
        return numbers[name], "after" if text.startswith("^") else output

    def options(node: "NodeDef") -> list[tuple[str, object]]:
        found: list[tuple[str, object]] = []
        for name in sorted(set(node.attr) - {internals.GRADIENT_LABEL}):
            value = node.attr[name]
            if value.func.name:  # such as the body of a loop
                found.append((name, _without_names(inner[value.func.name], inner)))
            else:
                found.append((name, value.SerializeToString()))
        return found

    input_types = [argument.type for argument in signature.input_arg]
    operations = [(node.op, *map(source, node.input), *options(node)) for node in function.node_def]
    results = [source(function.ret[result.name]) for result in signature.output_arg]
    side_effects = sorted(map(source, function.control_ret.values()))
    return [input_types, operations, results, side_effects]

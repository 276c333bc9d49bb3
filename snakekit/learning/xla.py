"""A traced TensorFlow function, compiled with XLA and called with as little overhead as there is."""

import functools
import hashlib
import itertools
import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from snakekit.console import say
from snakekit.learning.backend import tf

_ALIGNMENT = 64  # bytes; XLA reads an array in place only if it starts on such a boundary
_CONTROL_FLOW = ("While", "If", "Case", "StatefulPartitionedCall")

_machine_code: dict[str, Any] = {}  # by digest: equal graphs differ only in the variables that they are given


class Graph:
    """What one run of a Python function did to its tensors."""

    def __init__(self, function: Callable[..., Any], specs: Sequence[Any], use_xla: bool) -> None:
        self._function, self._specs, self._use_xla = function, specs, use_xla
        traced = tf.function(lambda *tensors: function(*tensors), jit_compile=use_xla, autograph=False)
        self._traced = traced.get_concrete_function(*specs)
        definition = self._traced.graph.as_graph_def()
        self._inner = {inner.signature.name: inner for inner in definition.library.function}
        self._kinds: set[str] = set()
        ends = [[tensor.name for tensor in tensors] for tensors in (self._traced.inputs, self._traced.outputs)]
        shapes = [tuple(variable.shape) for variable in self._traced.variables]
        self.digest = f"{use_xla} {sorted(shapes)} {self._digest(definition.node, [], [*ends[0], *ends[1]])}"
        self._call: Callable[[list[Any]], Any] = self._first_call

    @property
    def is_known(self) -> bool:
        """Whether an equal graph has run before."""
        return self.digest in _machine_code

    @property
    def is_read_only(self) -> bool:
        return self._stateful_kinds() <= {"ReadVariableOp", "ResourceGather"}

    def side_effects(self) -> list[str]:
        """The operations that do more than use variables, such as tf.print. XLA drops or changes them."""
        return sorted(kind for kind in self._stateful_kinds() if "Variable" not in kind and "Resource" not in kind)

    def __call__(self, tensors: list[Any]) -> Any:
        return self._call(tensors)

    def _stateful_kinds(self) -> set[str]:
        kinds = self._kinds - self._inner.keys() - set(_CONTROL_FLOW)
        return {kind for kind in kinds if self._traced.graph.op_def_for_type(kind).is_stateful}

    def _digest(self, nodes: Any, arguments: list[str], ends: list[str]) -> str:
        """A hash of the operations, edges and constants. Names are left out: they differ from trace to trace."""
        places = {name: place for place, name in enumerate([*arguments, *(node.name for node in nodes)])}

        def edge(name: str) -> tuple[int, str]:
            node, _, output = name.lstrip("^").partition(":")
            return places[node], output

        def described(value: Any) -> Any:
            if not (functions := [value.func] if value.HasField("func") else value.list.func):
                return value.SerializeToString(deterministic=True)
            inner = [self._inner[function.name] for function in functions]
            signatures = [(each.node_def, each.signature, each.ret) for each in inner]
            return [
                self._digest(body, [one.name for one in names.input_arg], [ret[one.name] for one in names.output_arg])
                for body, names, ret in signatures
            ]

        facts: list[Any] = [edge(name) for name in ends]
        for node in nodes:
            self._kinds.add(node.op)
            data = [edge(name) for name in node.input if name[0] != "^"]
            order = sorted(edge(name) for name in node.input if name[0] == "^")
            options = [(key, described(node.attr[key])) for key in sorted(node.attr) if key[0] != "_"]
            facts.append((node.op, data, order, options))
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def _first_call(self, tensors: list[Any]) -> Any:
        try:
            self._call = self._direct_call()
        except (ImportError, AttributeError):  # a newer TensorFlow has moved its insides
            self._call = lambda tensors: self._traced(*tensors)
        try:
            return self._call(tensors)
        except tf.errors.OpError:  # compiling comes before running, so nothing has changed yet
            if not self._use_xla:
                raise
            self._call = Graph(self._function, self._specs, use_xla=False)
            result = self._call(tensors)
            say("XLA cannot compile here, so training uses a plain TensorFlow graph, which is slower.")
            return result

    def _direct_call(self) -> Callable[[list[Any]], Any]:
        """Skip tf.function's checks, which cost more than the call."""
        from tensorflow.python.eager.context import context
        from tensorflow.python.pywrap_tfe import TFE_Py_Execute

        if not tf.is_tensor(self._traced.structured_outputs):
            return lambda tensors: self._traced(*tensors)
        name, runtime = _machine_code.setdefault(self.digest, self._traced).name, context()._handle
        captured = self._traced.captured_inputs
        return lambda tensors: TFE_Py_Execute(runtime, "", name, tensors + captured, None, 1)[0]


class XlaFunction:
    """A function of ours from one float32 array to another. Write into `input`, then `call()`."""

    def __init__(self, function: Callable[[Any], Any], shape: tuple[int, ...]) -> None:
        self.input, self._tensor = shared_array(shape)
        self._graph = Graph(function, [tf.TensorSpec(shape)], use_xla=True)

    def call(self) -> np.ndarray:
        return np.array(memoryview(self._graph([self._tensor])))


def shared_array(shape: tuple[int, ...]) -> tuple[np.ndarray, Any]:
    """An array of zeros, and a tensor that shows the same memory, so that calls copy nothing."""
    size = 4 * math.prod(shape)
    room = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    array = room[start : start + size].view(np.float32).reshape(shape)
    return array, tf.experimental.dlpack.from_dlpack(array.__dlpack__())


def to_tensor(array: np.ndarray) -> Any:
    return _insides().to_tensor(array)


def is_tape_recording() -> bool:
    return _insides().is_tape_recording()


def activity() -> int:
    """A number that rises by one with each call, and by more if TensorFlow has made a tensor in between."""
    return _insides().activity()


@functools.cache
def _insides() -> SimpleNamespace:
    try:
        from tensorflow.python.eager.record import could_possibly_record
        from tensorflow.python.framework.ops import EagerTensor
        from tensorflow.python.pywrap_tfe import TFE_Py_UID
    except ImportError:  # a newer TensorFlow has moved them: these answers are slow, but safe
        say("This TensorFlow is newer than the project, so an update that is not compiled is very slow.")
        counter = itertools.count(step=2)
        return SimpleNamespace(to_tensor=tf.constant, is_tape_recording=lambda: True, activity=counter.__next__)
    return SimpleNamespace(
        to_tensor=lambda array: EagerTensor(array, ""), is_tape_recording=could_possibly_record, activity=TFE_Py_UID
    )

"""Is a trace of the agent's code as good as running that code each time? In any doubt, the answer is no.

A trace records only what happens to tensors. So the code must do nothing else, and all else that it reads must stay.
"""

import contextlib
import dis
import inspect
import io
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from snakekit.learning.backend import keras, tf
from snakekit.learning.xla import Graph
from snakekit.settings import Checked

_TRUSTED = ("tensorflow", "keras", "numpy", "math", "builtins", "itertools", "operator", "_operator", "snakekit")
_DOUBTFUL = {"print", "breakpoint", "input", "open", "next", "setattr", "vars", "globals", "type", "eval", "exec"}
_PLAIN_VALUES = (type(None), int, float, str, bytes, range, np.generic, np.dtype)
# Keras keeps these behind properties that a user can set.
_PRIVATE_PARTS = ("_trainable", "_functional", "_learning_rate", "_regularizer", "_constraint", "_dtype_policy")
_MISSING = object()


class Doubt(BaseException):  # not an Exception, which Keras would catch and reword
    """Why the code must run as plain Python."""


class Watch:
    """Traces a function of an agent, and keeps an eye on what it read."""

    def __init__(self, agent: Any) -> None:
        self._agent, self._kind = agent, type(agent)
        self._values: list[tuple[Callable[[], Any], Any, str]] = []  # how to read it, what it was, and its name
        self._parts: list[dict[str, Any]] = []  # the attributes of each Keras object
        self._readers: list[Callable[[Any], Any]] = []
        self._parts_as_traced: list[Any] = []
        self._seen: set[Any] = set()

    def trace(self, code: Any, function: Callable[..., Any], specs: Sequence[Any], use_xla: bool) -> Graph:
        """The graph of a function that calls the user's `code`. Raises Doubt."""
        self._examine(code, "a function that is no plain one")
        try:
            with self._spying(), contextlib.redirect_stdout(io.StringIO()) as printed:
                graph = Graph(function, specs, use_xla)
                if not graph.is_known and Graph(function, specs, use_xla).digest != graph.digest:
                    raise Doubt("two traces of it differ, as they do with Python's or NumPy's random numbers")
        except Exception as error:  # if the code is at fault, running it plainly shows where
            raise Doubt(f"it cannot be traced ({_place_of(error, self._seen)})") from None
        if printed.getvalue():
            raise Doubt("it prints")
        if effects := graph.side_effects():
            unsaved = ", whose state a checkpoint cannot hold" * ("Random" in effects[0])
            raise Doubt(f"it uses TensorFlow's operation {effects[0]}{unsaved}")
        keys = [[key for key in part if key[0] != "_" or key in _PRIVATE_PARTS] for part in self._parts]
        self._readers = [operator.itemgetter(*names) if names else len for names in keys]
        self._parts_as_traced = list(map(operator.call, self._readers, self._parts))
        return graph

    def changed_value(self) -> str | None:
        """The name of a Python value that is no longer what the trace read."""
        for read, old, name in self._values:
            if (new := read()) is not old and not (type(new) is type(old) in _PLAIN_VALUES and new == old):
                return name
        return None

    def have_layers_changed(self) -> bool:
        """As by `layer.trainable = False`, or a new dropout rate."""
        try:
            return list(map(operator.call, self._readers, self._parts)) != self._parts_as_traced
        except (KeyError, ValueError, TypeError, tf.errors.OpError):  # another array has taken the place of one
            return True

    @contextlib.contextmanager
    def _spying(self) -> Iterator[None]:
        def read(agent: Any, name: str) -> Any:
            agent.__class__ = self._kind
            try:
                if name not in ("__class__", "_gamma_variable") and name not in self._seen:
                    self._seen.add(name)
                    self._look_at_attribute(agent, name, f"self.{name}")
            finally:
                agent.__class__ = spy
            return object.__getattribute__(agent, name)

        def write(agent: Any, name: str, value: Any) -> None:
            if name != "__class__":
                raise Doubt(f"it changes self.{name}")
            object.__setattr__(agent, name, value)

        spy = type(self._kind.__name__, (self._kind,), {"__getattribute__": read, "__setattr__": write})
        self._agent.__class__ = spy
        try:
            yield
        finally:
            self._agent.__class__ = self._kind

    def _look_at_attribute(self, owner: Any, name: str, label: str) -> None:
        """In the owner and in each of its classes, since super() may reach any."""
        classes = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
        for space in [vars(owner), *(vars(kind) for kind in classes if not _is_trusted(kind.__module__))]:
            self._keep(partial(space.get, name, _MISSING), label)

    def _keep(self, read: Callable[[], Any], label: str, names: frozenset[str] = frozenset()) -> None:
        self._values.append((read, value := read(), label))
        self._examine(value, label, names)

    def _examine(self, value: Any, label: str, names: frozenset[str] = frozenset()) -> None:
        """`names` are those in the code that uses the value: of a module or a class, it can read only these."""
        if value is _MISSING or value is self._agent or value is tf or value is keras:
            return
        if isinstance(value, (*_PLAIN_VALUES, Checked)) or (id(value), names) in self._seen:
            return
        self._seen.add((id(value), names))
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if isinstance(value, tuple | frozenset):
            for item in value:
                self._examine(item, label)
        elif isinstance(value, MethodType):
            self._examine(value.__self__, label)
            self._examine_method(value)
        elif isinstance(value, property | staticmethod | classmethod):
            self._examine(value.fget if isinstance(value, property) else value.__func__, label)
        elif isinstance(value, FunctionType):
            self._examine_function(value)
        elif value is np and "random" in names:
            raise Doubt("it draws NumPy's random numbers")
        elif isinstance(value, ModuleType | type):
            for name in () if _is_trusted(home) else sorted(names & set(dir(value))):
                self._look_at_attribute(value, name, f"{label}.{name}")
        elif any(kind.__module__.startswith(("keras.", "tensorflow.")) for kind in type(value).__mro__):
            self._examine_keras_object(value, label)
        elif not (isinstance(value, np.ufunc) or (inspect.isroutine(value) and _is_trusted(home))):
            raise Doubt(f"it uses {label}, a Python {type(value).__name__} that a trace cannot follow")

    def _examine_method(self, method: MethodType) -> None:
        self._examine(method.__func__, method.__name__)
        for kind in self._kind.__mro__ if method.__self__ is self._agent else ():
            self._examine(vars(kind).get(method.__name__), method.__name__)

    def _examine_function(self, function: FunctionType) -> None:
        if _is_trusted(function.__globals__.get("__name__")):
            if function.__globals__["__name__"].startswith("snakekit"):
                self._examine(getattr(function, "__wrapped__", None), function.__name__)
            return
        code = function.__code__
        self._seen.add(code)
        steps, names = list(_instructions(code)), _names_in(code)
        for step in steps:
            is_outer = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
            if step.opname in ("STORE_ATTR", "STORE_GLOBAL") or is_outer:
                raise Doubt(f"it changes `{step.argval}`")
            if step.opname == "IMPORT_NAME" and ("random" in names or not _is_trusted(step.argval)):
                raise Doubt(f"it imports {step.argval}")
        for name in sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"}):
            if name in _DOUBTFUL:
                raise Doubt(f"it calls {name}")
            self._keep(partial(function.__globals__.get, name, _MISSING), name, names)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._keep(partial(getattr, cell, "cell_contents"), name, names)  # `__class__` is one, for super()
        self._examine(function.__defaults__, f"a default of {function.__name__}")

    def _examine_keras_object(self, thing: Any, label: str) -> None:
        parts = [*thing._flatten_layers(), *thing.weights] if isinstance(thing, keras.Layer) else [thing]
        for part in (part for part in parts if hasattr(part, "__dict__")):
            self._parts.append(vars(part))
            for name in ("function", "activation", "_learning_rate"):  # these may be the user's own
                self._examine(vars(part).get(name), label)
            for kind in (kind for kind in type(part).__mro__ if not _is_trusted(kind.__module__)):
                for method in filter(inspect.isfunction, map(vars(kind).get, ("call", "__call__", "update_step"))):
                    self._examine(method, label)
                    for name in sorted(_names_in(method.__code__)):
                        self._look_at_attribute(part, name, f"{kind.__name__}.{name}")


def _is_trusted(module: Any) -> bool:
    return str(module).partition(".")[0] in _TRUSTED and not module.startswith("numpy.random")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _names_in(code: CodeType) -> frozenset[str]:
    return frozenset(step.argval for step in _instructions(code) if "ATTR" in step.opname or "METHOD" in step.opname)


def _place_of(error: Exception, own_code: set[Any]) -> str:
    place, step = type(error).__name__, error.__traceback__
    while step:
        if (code := step.tb_frame.f_code) in own_code:
            place = f"line {step.tb_lineno} of {code.co_filename.replace(chr(92), '/').rpartition('/')[2]}"
        step = step.tb_next
    return place

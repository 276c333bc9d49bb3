"""A checkpoint: a few facts and a learner's state, as JSON and arrays in one zip. No pickle: reading runs no code."""

import collections
import inspect
import io
import itertools
import json
import random
import re
import sys
from collections.abc import Iterable
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snakekit.agent.memory import Memory
from snakekit.speed.backend import keras, tf
from snakekit.speed.internals import layers_in, variables_trained_by
from snakekit.storage.files import from_json, read_bytes, read_members, to_json
from snakekit.storage.migrations import upgraded_checkpoint
from snakekit.storage.model_config import checked_for_play
from snakekit.system.console import UserError

Node = dict[str, Any]

CHECKPOINT_FILE = "checkpoint.npz"
_MOST_BYTES = 16_000_000_000
_CONTAINERS = (list, tuple, set, frozenset, collections.deque)
_MAPPINGS = (collections.Counter, collections.OrderedDict, collections.defaultdict, dict)
_INLINE_BYTES = 1024  # a list may hold 100,000 small arrays, which are too many for a zip
_LAYER_SWITCHES = ("trainable", "rate")


def checkpoint_content(facts: dict[str, Any], state: dict[str, Any]) -> tuple[bytes, dict[str, str]]:
    encoder = _Encoder(state)
    content = io.BytesIO()
    facts = facts | {"state": {name: encoder.encode(thing, name) for name, thing in state.items()}}
    np.savez(content, facts=np.frombuffer(to_json(facts, indent=None).encode(), np.uint8), **encoder.arrays)
    return content.getvalue(), encoder.unheld


def read_checkpoint(path: Path, content: bytes | None = None) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    content = content or read_bytes(path, _MOST_BYTES)
    try:
        members = read_members(content, _MOST_BYTES).items()
        arrays = {name.removesuffix(".npy"): np.load(io.BytesIO(each), allow_pickle=False) for name, each in members}
        text = arrays.pop("facts").tobytes()
    except (ValueError, KeyError, EOFError):
        raise UserError(f"{path} is damaged. Restore it from a copy, or delete it and resume to start over.") from None
    return upgraded_checkpoint(from_json(text, path), arrays), arrays


def restore_state(
    state: dict[str, Any], saved: dict[str, Any], arrays: dict[str, Any], path: Path, classes: Iterable[type] = ()
) -> dict[str, Any]:
    """`state`, with all that was saved. `classes` are those of the user's that may be among it."""
    decoder = _Decoder(state, arrays, classes)
    for name, node in saved.items():
        try:
            state[name] = decoder.decode(node, state.get(name))
        except (KeyError, ValueError):
            advice = "If the code was edited, resume with --saved-code. If not, make models and optimisers in __init__."
            raise UserError(f"{path} holds another network, or `{name}`, than the code builds. {advice}") from None
    return state


class _Encoder:
    def __init__(self, state: dict[str, object]) -> None:
        self._state = state
        self.arrays: dict[str, Any] = {}
        self.unheld: dict[str, str] = {}  # by the name of an attribute: the type of something in it that was left out
        self._numbers: dict[int, int] = {}  # by id, so that one object under two names stays one
        self._alive: list[object] = []  # or its id could be given to another

    def encode(self, thing: object, name: str) -> object:
        if thing is None or type(thing) in (bool, int, float, str):
            return thing
        if id(thing) in self._numbers:
            return {"same": self._numbers[id(thing)]}
        if isinstance(thing, tuple | frozenset | bytes | np.generic | type) or inspect.isroutine(thing):
            return self._node(thing, name)
        number = self._numbers[id(thing)] = len(self._numbers)
        self._alive.append(thing)
        return {"id": number, **self._node(thing, name)}

    def _node(self, thing: Any, name: str) -> Node:
        kind = type(thing)
        if isinstance(thing, np.ndarray | np.generic) and thing.dtype.kind in "biufcSU":
            return self._array(thing, name) | ({"scalar": True} if isinstance(thing, np.generic) else {})
        if isinstance(thing, bytes):
            return {"bytes": thing.hex()}
        if isinstance(thing, _CONTAINERS):
            items = [self.encode(item, name) for item in thing]
            most = {"most": thing.maxlen} if isinstance(thing, collections.deque) else {}
            return {"list": items, "class": kind.__name__, **most}
        if isinstance(thing, dict):
            pairs = [[self.encode(key, name), self.encode(value, name)] for key, value in thing.items()]
            factory = getattr(getattr(thing, "default_factory", None), "__name__", None)
            return {"dict": pairs, "class": kind.__name__, "factory": factory}
        if isinstance(thing, Memory):
            shape = self.encode(thing.state_shape, name)
            return {"memory": self._array(thing.rows, name), "added": thing.added, "size": thing.size, "shape": shape}
        if isinstance(thing, np.random.Generator):
            return {"generator": json.loads(json.dumps(thing.bit_generator.state, default=np.ndarray.tolist))}
        if isinstance(thing, random.Random | np.random.RandomState):
            state = thing.getstate() if isinstance(thing, random.Random) else thing.get_state()
            return {"random": self.encode(state, name), "class": kind.__name__}
        if "tensorflow" in sys.modules and (node := self._of_keras(thing, name)):
            return node
        is_settings = hasattr(kind, "unlike_constants")
        if inspect.isroutine(thing) or isinstance(thing, type | ModuleType | PurePath | range) or is_settings:
            return {"code": True}  # the agent's constructor makes it again
        if hasattr(thing, "__dict__") and _is_users(kind):
            return {"object": self.encode(dict(vars(thing)), name), "class": kind.__name__}
        self.unheld.setdefault(name, kind.__name__)
        return {"code": True}

    def _array(self, value: ArrayLike, name: str) -> Node:
        array = np.asarray(value)
        if array.nbytes <= _INLINE_BYTES:
            return {"array": array.tobytes().hex(), "dtype": array.dtype.str, "shape": array.shape}
        self.arrays[key := f"{name}/{len(self.arrays)}"] = array
        return {"array": key}

    def _of_keras(self, thing: Any, name: str) -> Node | None:
        if isinstance(thing, keras.Variable | tf.Variable | tf.Tensor):
            return self._array(thing.numpy(), name) | {"tensor" if isinstance(thing, tf.Tensor) else "variable": True}
        schedule = keras.optimizers.schedules.LearningRateSchedule
        if isinstance(thing, keras.Loss | schedule | tf.types.experimental.Callable):
            return {"code": True}
        if not isinstance(thing, keras.Layer | keras.Optimizer | keras.Metric | keras.random.SeedGenerator):
            return None
        node: Node = {"keras": [self._array(variable.numpy(), name) for variable in _variables_of(thing)]}
        if isinstance(thing, keras.Optimizer) and thing.built:  # a new agent's may not know yet what it trains
            places = {id(variable): place for place, variable in _variables_in(self._state).items()}
            node["trains"] = [places.get(id(variable)) for variable in variables_trained_by(thing)]
        if isinstance(thing, keras.Model) and getattr(thing, "optimizer", None):  # from model.compile
            node["optimizer"] = self.encode(thing.optimizer, name)
        if isinstance(thing, keras.Layer):
            found = [[getattr(layer, key, None) for key in _LAYER_SWITCHES] for layer in layers_in(thing)]
            node["switches"] = [[each if type(each) in (bool, int, float) else None for each in row] for row in found]
        if isinstance(thing, keras.Model) and type(thing).__module__.startswith("keras."):  # it may be made in mid-run
            try:
                node["config"] = thing.to_json()
            except (NotImplementedError, TypeError, ValueError):  # a user's layer that cannot describe itself
                node["config"] = "{}"
        return node


class _Decoder:
    """Fills the live objects, so that whatever points to them still does. A misfit is a KeyError or a ValueError."""

    def __init__(self, state: dict[str, object], arrays: dict[str, np.ndarray], classes: Iterable[type] = ()) -> None:
        self._arrays = arrays
        self._things: dict[int, object] = {}  # by their numbers in the file
        self._filled: dict[int, object] = {}  # the live ones, by id
        self._state = state
        known = [*classes, *_CONTAINERS, *_MAPPINGS, int, float, random.Random, np.random.RandomState]
        self._classes = {kind.__name__: kind for kind in known}

    def decode(self, node: Any, live: Any = None) -> Any:
        if not isinstance(node, dict):
            return node
        if "same" in node:
            return self._things[node["same"]]
        if id(live) in self._filled:
            live = None  # two names that began as one object have parted
        elif live is not None and "id" in node:
            self._filled[id(live)] = live
        thing = self._things[node.get("id", -1)] = self._thing(node, live)
        return thing

    def _thing(self, node: Node, live: Any) -> object:
        if "array" in node and hasattr(live, "assign"):
            live.assign(self._array(node))  # which refuses another shape
            return live
        if "variable" in node or "tensor" in node:
            return tf.Variable(self._array(node)) if "variable" in node else tf.constant(self._array(node))
        if "array" in node:
            return self._array(node)[()] if "scalar" in node else self._array(node)
        if "list" in node or "dict" in node:
            return self._container(node, live)
        if "memory" in node:
            live = live if isinstance(live, Memory) else Memory(node["size"], self.decode(node["shape"]))
            live.added = node["added"]
            live.rows[:] = self._array(node["memory"])
        elif "generator" in node:
            live = live if isinstance(live, np.random.Generator) else np.random.default_rng()
            live.bit_generator.state = node["generator"]
        elif "random" in node:
            live = live if type(live).__name__ == node["class"] else self._classes[node["class"]]()
            (live.setstate if isinstance(live, random.Random) else live.set_state)(self.decode(node["random"]))
        elif "keras" in node:
            return self._keras_object(node, live)
        elif "object" in node:
            if type(live).__name__ != node["class"]:
                if not _is_users(kind := self._classes[node["class"]]):
                    raise ValueError("not a class of the user's")
                live = object.__new__(kind)
            self._things[node["id"]] = live
            vars(live).update(self.decode(node["object"], dict(vars(live))))
        return bytes.fromhex(node["bytes"]) if "bytes" in node else live

    def _array(self, node: Node) -> np.ndarray:
        if "dtype" not in node:
            return self._arrays[node["array"]]
        return np.frombuffer(bytearray.fromhex(node["array"]), node["dtype"]).reshape(node["shape"])

    def _container(self, node: Node, live: Any) -> object:
        is_live = type(live).__name__ == node["class"]
        kind: Any = type(live) if is_live else self._classes[node["class"]]
        if issubclass(kind, tuple | frozenset):
            items = self._items(node, live if is_live and kind is not frozenset else ())
            return kind(*items) if hasattr(kind, "_fields") else kind(items)
        if not is_live:
            live = kind(maxlen=node["most"]) if "most" in node else kind()
            if node.get("factory"):
                live.default_factory = self._classes[node["factory"]]
        self._things[node.get("id", -1)] = live
        if "dict" in node:
            olds = dict(live)
            live.clear()
            for key, value in node["dict"]:
                live[key] = self.decode(value, olds.get(key := self.decode(key)))
            return live
        items = self._items(node, list(live))
        live.clear()
        (live.update if isinstance(live, set) else live.extend)(items)
        return live

    def _items(self, node: Node, olds: Iterable[object]) -> list[object]:
        return list(map(self.decode, node["list"], itertools.chain(olds, itertools.repeat(None))))

    def _keras_object(self, node: Node, live: Any) -> object:
        if live is None:
            if re.search(r'_(regularizer|constraint)": \{', node["config"]):
                raise ValueError("it would be rebuilt without these")
            live = keras.saving.deserialize_keras_object(checked_for_play(json.loads(node["config"])))
        if "trains" in node and not live.built:
            known = _variables_in(self._state)
            live.build([known[place] for place in node["trains"] if place in known])
        if optimizer := node.get("optimizer"):
            has_stepped = "keras" not in optimizer or self._array(optimizer["keras"][0])
            if has_stepped or getattr(live, "optimizer", None):  # a clone made in mid-run is rebuilt without one
                self.decode(optimizer, getattr(live, "optimizer", None))
        for variable, saved in zip(_variables_of(live), node["keras"], strict=True):
            variable.assign(self._array(saved))
        for layer, row in zip(layers_in(live), node.get("switches", ()), strict=False):
            for key, value in zip(_LAYER_SWITCHES, row, strict=True):
                if value is not None and getattr(layer, key, value) != value:
                    setattr(layer, key, value)
        return live


def _variables_of(thing: Any) -> list["keras.Variable"]:
    return [thing.state] if isinstance(thing, keras.random.SeedGenerator) else thing.variables


def _variables_in(state: dict[str, object]) -> dict[str, "keras.Variable"]:
    found = {name: thing for name, thing in state.items() if isinstance(thing, keras.Variable | tf.Variable)}
    layers = {name: thing for name, thing in state.items() if isinstance(thing, keras.Layer)}
    return found | {f"{name}/{n}": weight for name, layer in layers.items() for n, weight in enumerate(layer.weights)}


def _is_users(kind: type) -> bool:
    """A class that the user wrote, on no other base, so that its attributes are all that there is to it."""
    file = str(getattr(sys.modules.get(kind.__module__), "__file__", ""))
    is_library = kind.__module__.split(".")[0] in sys.stdlib_module_names or "-packages" in file
    is_library = is_library and kind.__module__ not in ("DQN", "snakeClass", "__main__") and "variants" not in file
    return kind.__name__ == "SimpleNamespace" or (not is_library and all(map(_is_users, kind.__mro__[1:-1])))

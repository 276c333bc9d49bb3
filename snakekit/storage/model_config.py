"""A Keras model's configuration: the JSON that lists its layers. It is checked before Keras may build from it."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence

from snakekit.speed.backend import keras, load_tensorflow
from snakekit.storage.hdf5_weights import Config, NeedsCodeError

_PLAIN_DATA = {f"__{kind}__" for kind in ("keras_tensor", "tensor", "numpy", "slice", "ellipsis", "tuple", "bytes")}
_CARRY_CODE = ("Lambda", "TFOpLambda", "SlicingOpLambda", "TorchModuleWrapper", "JaxLayer", "FlaxLayer")
_READ_FILES = ("TFSMLayer", "IndexLookup", "IntegerLookup", "StringLookup", "TextVectorization", "FeatureSpace")
_KERAS_MODULE = re.compile(r"keras|keras\.(src\.)?(layers|models|ops|activations|dtype_policies)(\.\w+)*")
_ONLY_FOR_TRAINING = ("_initializer", "_regularizer", "_constraint", "compile_config")
# Where to look for a name, in a file that names no module.
_CLASS_MODULES = ("keras.layers", "keras.src.models.functional", "keras.models", "keras")
_OPERATION_MODULES = [f"keras.src.ops.{part}" for part in ("numpy", "nn", "core", "math", "linalg", "image")]
_NOT_ACTIVATIONS = ("get", "serialize", "deserialize")  # the other functions in keras.activations


def entries_in(value: object) -> Iterator[Config]:
    """Every part of a configuration that names a class or a function, the outer ones first."""
    if isinstance(value, dict):
        if "class_name" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from entries_in(item)


def is_operation(entry: Config) -> bool:
    """Whether the entry is one of keras.ops, such as the `+` between two layers, and not a layer."""
    return str(entry.get("module")).startswith("keras.src.ops.")


def checked_for_play(config: Config) -> Config:
    """A copy of a stranger's configuration that Keras can build without running their code or reading another file.

    Each class and function that it names is Keras' own, and is a layer, a model, an operation, an activation or a dtype
    policy. Anything else is a NeedsCodeError. What only training needs is left out unchecked: initialisers,
    regularisers, constraints and the arguments of `compile`. Keras' `safe_mode` has had holes, so it is not enough.
    """

    def for_play(part: Config) -> Config:
        return {key: value for key, value in part.items() if not key.endswith(_ONLY_FOR_TRAINING)}

    config = json.loads(json.dumps(config), object_hook=for_play)
    for entry in entries_in(config):
        _complete_operation(entry)
        _complete_sequential(entry)
        _check(entry)
        if is_operation(entry) and "name" in entry:
            entry["config"]["name"] = entry["name"]  # which make_portable left out
    return config


def _complete_operation(entry: Config) -> None:
    """Add the module of an operation. An .h5 file names none, so Keras would look for it among the layers."""
    is_called = entry.get("inbound_nodes")
    if "module" not in entry and is_called and "trainable" not in entry.get("config", ()):  # a layer has `trainable`
        found = _keras_own(str(entry["class_name"]), entry, _OPERATION_MODULES)
        if found:
            entry["module"] = found.__module__


def _complete_sequential(entry: Config) -> None:
    """Add what Keras 3 needs in a Sequential model, and Keras 2 could leave out: a name, and an InputLayer."""
    if entry["class_name"] != "Sequential":
        return
    entry["config"].setdefault("name", "sequential")  # for Keras 3.13
    layers = entry["config"].get("layers")
    # Keras 2 could put the input's shape on the first layer, where Keras 3 reads it with one axis too many.
    if layers and layers[0]["class_name"] != "InputLayer" and "batch_input_shape" in layers[0]["config"]:
        shape = layers[0]["config"].pop("batch_input_shape")
        layers.insert(0, {"class_name": "InputLayer", "config": {"batch_shape": shape}})


def _check(entry: Config) -> None:
    """Raise a NeedsCodeError unless this one entry is harmless. Those inside it get their own turn."""
    name = str(entry["class_name"])
    config = entry.get("config")
    if name in _PLAIN_DATA:
        return
    if name == "__lambda__":
        raise _refusal("has a lambda function, which is code")
    if name == "function":
        _check_function(str(config), entry)
        return
    _check_class(name, entry)
    if isinstance(config, dict):
        _check_activations(config)


def _check_class(name: str, entry: Config) -> None:
    found = _keras_own(name, entry, _CLASS_MODULES)
    names = {name, getattr(found, "__name__", name)}  # Keras may have it under another name
    if names.intersection(_CARRY_CODE):
        raise _refusal(f"has a {name} layer, which carries code")
    if names.intersection(_READ_FILES):
        raise _refusal(f"has a {name} layer, which can read other files")
    if not (isinstance(found, type) and issubclass(found, keras.Operation | keras.DTypePolicy)):
        raise _refusal(f"needs the class {name:.60}, a subclass that is not part of Keras {keras.version()}")


def _check_activations(config: Config) -> None:
    """Those of a layer that are no entries: a bare name, or a lambda as Keras 3.13 writes it."""
    activations = [value for key, value in config.items() if key.endswith("activation")]
    for activation in activations:
        if isinstance(activation, str):
            _check_function(activation, {})
        elif isinstance(activation, dict) and "class_name" not in activation:
            raise _refusal("has a lambda function, which is code")


def _check_function(name: str, entry: Config) -> None:
    found = _keras_own(name, entry, ["keras.activations"])
    if not found or isinstance(found, type) or name in _NOT_ACTIVATIONS:
        raise NeedsCodeError(
            f"needs the function {name:.60}, which is not part of Keras {keras.version()}. "
            'Name one of Keras\' activations, such as "relu", or apply keras.ops between the layers.'
        )


def _keras_own(name: str, entry: Config, usual_modules: Sequence[str]) -> Callable[..., object] | None:
    """The class or function that Keras itself has under this name, or None. No module is imported on a file's word."""
    load_tensorflow()
    if entry.get("registered_name") not in (None, name):  # Keras would take what a user has registered under that
        return None
    module = entry.get("module", "builtins")  # Keras 2's layout names no modules
    candidates = usual_modules if module == "builtins" else [str(module)]
    for candidate in candidates:
        if candidate in sys.modules and _KERAS_MODULE.fullmatch(candidate):
            found = vars(sys.modules[candidate]).get(name)
            home = str(getattr(found, "__module__", ""))  # a module of Keras also holds what it has imported
            if callable(found) and _KERAS_MODULE.fullmatch(home):
                return found
    return None


def _refusal(cause: str) -> NeedsCodeError:
    return NeedsCodeError(
        f"{cause}, and loading never runs code or follows links. Build a keras.Model(inputs, outputs) from Keras' "
        "own layers and keras.ops, as in q = value + advantage - keras.ops.mean(advantage, axis=1, keepdims=True)."
    )

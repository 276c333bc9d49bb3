"""Telling, without Keras, whether a file holds a plain stack of Dense layers, which NumPy can run."""

import itertools
import re
from collections.abc import Iterable

import numpy as np

from snakekit.storage.hdf5_weights import Config, KerasFile, NeedsCodeError, UnfitError
from snakekit.storage.model_config import entries_in
from snakekit.storage.network import ACTIVATIONS, DenseStack

IDLE_IN_PLAY = ("InputLayer", "Dropout", "AlphaDropout", "GaussianDropout", "GaussianNoise")
# A weights-only file tells no more of a layer without weights than its name. These fit a stack with ReLU.
_HARMLESS_NAME = r"(?i).*input.*|.*drop.*|(layers/)?(gaussian_noise|flatten|activation|re_?lu|softmax)[_\d]*|"
_SAVE_IT_WHOLE = "Save the whole model with model.save('agent.keras'), or build it in network() and set WEIGHTS."
_BUILD_IT = "Build the same model in network(), and set WEIGHTS to this file."


def plain_stack(saved: KerasFile) -> DenseStack | None:
    """None unless the configuration shows beyond doubt that it is one. Bare weights can only be assumed to be.

    It raises an UnfitError for a file from which Keras could not build the network either.
    """
    if not saved.config:
        return _assumed_stack(saved)
    try:
        activations = _activations_in(saved.config)
    except (KeyError, IndexError, TypeError, AttributeError):  # a form that we don't know, and Keras may
        return None
    layers = saved.layers_with_weights()
    are_dense = all(_is_dense(saved, name) for name in layers)
    if not (activations and len(activations) == len(layers) and are_dense and _follow_on(layers.values())):
        return None
    if _skips_a_dense_layer(saved):
        raise NeedsCodeError(f"uses a Dense layer twice in a Sequential, and Keras did not save where. {_BUILD_IT}")
    return DenseStack(list(layers.values()), activations)


def _assumed_stack(saved: KerasFile) -> DenseStack:
    """The network in a weights-only file, unless something in it speaks against a plain stack with ReLU."""
    layers = saved.layers_with_weights()
    if not layers:
        raise UnfitError("holds no weights. Give a file that was saved after the network was built.")
    outside = [path or "the model" for path in layers if not path.startswith("layers/")]
    if saved.by_path and outside:
        raise NeedsCodeError(f"holds only the weights of a subclassed model, in {', '.join(outside)}. {_BUILD_IT}")
    for name in saved.layers:
        if not _could_be_in_a_stack(saved, name):
            layer = name.removeprefix("layers/")
            raise NeedsCodeError(f"holds only weights, so not what its layer {layer} does. {_SAVE_IT_WHOLE}")
    if _skips_a_dense_layer(saved):
        raise NeedsCodeError(f"holds only weights, and uses a Dense layer twice, but not where. {_SAVE_IT_WHOLE}")
    if not _follow_on(layers.values()):
        raise NeedsCodeError(f"holds only weights, whose sizes do not follow on as in a plain stack. {_SAVE_IT_WHOLE}")
    return DenseStack(list(layers.values()), None)


def _could_be_in_a_stack(saved: KerasFile, name: str) -> bool:
    """Judged by the layer's name and weights alone. An Embedding has the same weights as a Dense without a bias."""
    if not saved.layers[name]:
        return re.fullmatch(_HARMLESS_NAME, name) is not None
    return _is_dense(saved, name) and "embedding" not in name


def _skips_a_dense_layer(saved: KerasFile) -> bool:
    """Keras 3 counts each use of a layer in a Sequential model, but stores only the first."""
    matches = [re.fullmatch(r"layers/dense_?(\d*)", path) for path in saved.layers]
    numbers = [int(match[1] or 0) for match in matches if match]
    return numbers != list(range(len(numbers)))


def _is_dense(saved: KerasFile, name: str) -> bool:
    """Whether this layer has a Dense layer's weights, in float32, and its name too where a file goes by classes."""
    if saved.by_path and not re.fullmatch(r"layers/dense(_\d+)?", name):
        return False
    arrays = saved.layers[name]
    kernel, *others = arrays
    if kernel.ndim != 2 or any(array.dtype != np.float32 for array in arrays):
        return False
    bias_shape = kernel.shape[1:]
    return not others or [array.shape for array in others] == [bias_shape]


def _follow_on(layers: Iterable[list[np.ndarray]]) -> bool:
    """Whether each Dense layer takes as many values as the one before it gives."""
    kernels = [arrays[0] for arrays in layers]
    return all(first.shape[1] == second.shape[0] for first, second in itertools.pairwise(kernels))


def _activations_in(model: Config) -> list[str] | None:
    """The activation after each Dense layer, or None if the model does anything else."""
    layers = model["config"]["layers"]
    if not _is_in_a_row(model) or not all(_is_ordinary(entry) for entry in [model, *layers]):
        return None
    activations: list[str] = []
    for layer in layers:
        kind = layer["class_name"]
        if kind in (*IDLE_IN_PLAY, "Flatten"):
            continue
        if kind == "Activation" and activations[-1:] == ["linear"]:
            activations.pop()  # it takes the place of the Dense layer's own
        elif kind != "Dense":
            return None
        activations.append(layer["config"].get("activation"))
    are_known = all(isinstance(name, str) and name in ACTIVATIONS for name in activations)
    return activations if are_known else None


def _is_ordinary(layer: Config) -> bool:
    """Whether a layer or a model is of Keras' own class, and computes in float32 on flat states."""
    if str(layer.get("module", "keras")).split(".")[0] != "keras":
        return False
    config = layer["config"]
    dtype = config.get("dtype") or "float32"
    if isinstance(dtype, dict):  # a policy
        dtype = dtype["config"]["name"]
    return dtype == "float32" and _takes_flat_states(layer) and not config.get("lora_rank")


def _takes_flat_states(layer: Config) -> bool:
    """Whether its input has one axis besides the batch's, wherever some release of Keras has written its shape."""
    shapes = [layer["config"].get(key) for key in ("batch_shape", "batch_input_shape", "build_input_shape")]
    build_config = layer.get("build_config") or {}
    shapes.append(build_config.get("input_shape"))
    known = [shape["items"] if isinstance(shape, dict) else shape for shape in shapes if shape]
    return all(len(sides) == 2 for sides in known)


def _is_in_a_row(model: Config) -> bool:
    """Whether the model runs its layers in the order listed, each of them once."""
    layers = model["config"]["layers"]
    names = {layer["config"].get("name", place) for place, layer in enumerate(layers)}
    if len(names) < len(layers):
        return False
    if model["class_name"] == "Sequential":
        return True
    if model["class_name"] not in ("Functional", "Model"):
        return False
    is_chain = all(_is_called_only_on(before, layer) for before, layer in itertools.pairwise(layers))
    last = _output_of(layers[-1])
    return is_chain and model["config"]["output_layers"] in (last, [last])


def _is_called_only_on(before: Config, layer: Config) -> bool:
    """Whether a layer of a functional model is called once, on the one before it, with no option such as `training`."""
    call, *other_calls = layer["inbound_nodes"]
    if isinstance(call, dict):
        sources = [tensor["config"]["keras_history"] for tensor in entries_in(call)]
        options = [*call["args"][1:], *call["kwargs"].values()]
    else:  # Keras 2 lists each source, and then perhaps a dict of the options
        sources = [source[:3] for source in call]
        options = list(dict(*call[0][3:]).values())
    return not other_calls and sources == [_output_of(before)] and not any(options)


def _output_of(layer: Config) -> list[str | int]:
    """How a configuration names the first output of a layer's first call."""
    return [layer["name"], 0, 0]

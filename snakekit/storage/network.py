"""A saved network, run in NumPy: playing with it needs no TensorFlow, and runs no code from its file."""

import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from snakekit.storage.hdf5_weights import UnfitError


def _softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, 0.2 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "silu": lambda x: x * _sigmoid(x),
    "swish": lambda x: x * _sigmoid(x),
    "sigmoid": _sigmoid,
    "tanh": np.tanh,
    "softmax": _softmax,
}
_IDLE_IN_PLAY = ("InputLayer", "Dropout", "AlphaDropout", "GaussianDropout", "GaussianNoise", "Flatten")


@dataclass(frozen=True)
class Network:
    weights: list[np.ndarray]  # kernel, bias, kernel, bias...
    activations: list[str] | None  # a weights-only file records none
    kind: str = "dqn"
    senses: list[str] | None = None  # only our own files record them

    def __post_init__(self) -> None:
        kernels, biases = self.weights[::2], self.weights[1::2]
        if not kernels:
            raise UnfitError("holds no weights. Give a file that was saved after the network was built.")
        shapes = [(*kernel.shape, len(bias)) for kernel, bias in zip(kernels, biases, strict=True)]
        if shapes != [(inputs, units, units) for inputs, units in itertools.pairwise(self.sizes)]:
            raise UnfitError("has layers whose sizes do not follow on from each other. Give a plain stack.")
        if self.activations is not None and len(self.activations) != len(kernels):
            raise UnfitError("lists other layers than it has weights for. Restore it from a copy.")
        if not all(np.isfinite(array).all() for array in self.weights):
            raise UnfitError("has weights that are NaN or infinite: it is damaged, or diverged. Use another.")

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then of each layer's units."""
        return [len(self.weights[0]), *(kernel.shape[1] for kernel in self.weights[::2])]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        activations = self.activations or ["relu"] * (len(self.sizes) - 2) + ["linear"]
        for kernel, bias, activation in zip(self.weights[::2], self.weights[1::2], activations, strict=True):
            inputs = _ACTIVATIONS[activation](inputs @ kernel + bias)
        return inputs


def activations_in(config_json: bytes | str) -> list[str]:
    """The activation after each Dense layer of a Keras model's configuration."""
    config = json.loads(config_json)["config"]
    layers: list[Any] = config if isinstance(config, list) else config["layers"]  # a list until Keras 2.2.2
    activations: list[str] = []
    for layer in layers:
        kind, activation = layer["class_name"], layer["config"].get("activation")
        if kind in _IDLE_IN_PLAY:
            continue
        if kind == "Activation" and activations[-1:] == ["linear"]:
            activations.pop()
        elif kind != "Dense":
            raise UnfitError(f"has a {kind} layer. Only Dense, Dropout and Activation layers can be loaded.")
        if not isinstance(activation, str) or activation not in _ACTIVATIONS:
            raise UnfitError(f"uses the activation {activation!s:.40}. Use one of: {', '.join(_ACTIVATIONS)}.")
        activations.append(activation)
    return activations

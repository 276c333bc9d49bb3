"""A saved network, ready to play. A plain stack of Dense layers runs in NumPy, which spares loading TensorFlow."""

import itertools
import math
import warnings
from collections.abc import Callable

import numpy as np

from snakekit.speed.backend import keras, tf
from snakekit.storage.hdf5_weights import UnfitError


def _softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)  # equal to 1 / (1 + exp(-x)), which can overflow


def _silu(x: np.ndarray) -> np.ndarray:
    return x * _sigmoid(x)


# Keras' activations that a DenseStack can run, by Keras' names and with its default slopes.
ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, 0.2 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "silu": _silu,
    "swish": _silu,
    "sigmoid": _sigmoid,
    "tanh": np.tanh,
    "softmax": _softmax,
}
_TRIAL_STATES = 16  # of each kind
_TRIAL_SIDE = 16  # for a side of the input that may have any length
_TOLERANCE = 1e-4  # as a share of the largest output


class Network:
    """A network from a file, however it is run. Call it with a batch of states, for a batch of outputs."""

    def __init__(self, weights: list[np.ndarray], input_shape: tuple[int | None, ...], outputs: int) -> None:
        self.weights = weights  # in the order of Keras' get_weights
        self.input_shape = input_shape  # without the batch axis; None is a side of any length
        self.outputs = outputs
        inputs = math.prod(side or 0 for side in input_shape)  # 0 if there may be any number
        self.sizes = [inputs, outputs]  # a stack lists its hidden layers between
        self.senses: list[str] | None = None  # the names of the inputs; only our own files record them
        self.notes: list[str] = []  # what had to be assumed, for the caller to tell the user

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class DenseStack(Network):
    """Dense layers in a row, run in NumPy."""

    def __init__(self, layers: list[list[np.ndarray]], activations: list[str] | None) -> None:
        """Each layer is a kernel and perhaps a bias. Without activations, ReLU is assumed after all but the last."""
        self.layers = [_kernel_and_bias(layer) for layer in layers]
        first_kernel, _ = self.layers[0]
        widths = [len(bias) for _, bias in self.layers]
        super().__init__(list(itertools.chain(*layers)), input_shape=(len(first_kernel),), outputs=widths[-1])
        self.sizes = [len(first_kernel), *widths]
        self.activations = activations  # None from a weights-only file, which records none
        assumed = ["relu"] * (len(layers) - 1) + ["linear"]
        self._functions = [ACTIVATIONS[name] for name in activations or assumed]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        values = np.asarray(inputs, np.float32).reshape(len(inputs), self.sizes[0])
        for (kernel, bias), activation in zip(self.layers, self._functions, strict=True):
            values = activation(values @ kernel + bias)
        return values


def _kernel_and_bias(layer: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A layer without a bias gets one of zeros."""
    kernel = layer[0]
    bias = layer[1] if len(layer) > 1 else np.zeros(kernel.shape[1], np.float32)
    return kernel, bias


class KerasNetwork(Network):
    """Any model with one input and one output, run by TensorFlow. Making it runs it once, so a fault shows early."""

    def __init__(self, model: "keras.Model") -> None:
        if (len(model.inputs), len(model.outputs)) != (1, 1):
            raise UnfitError(f"has {len(model.inputs)} input and {len(model.outputs)} output tensors. Use one of each.")
        shape = tuple(model.inputs[0].shape[1:])
        # Traced once for batches of any size: Keras' predict, or an eager call, takes 10 to 100 times as long.
        traced = tf.function(lambda states: _output_in_play(model, states), autograph=False)
        self._function = traced.get_concrete_function(tf.TensorSpec((None, *shape), tf.float32))
        self._model = model  # the function holds its variables only weakly
        states = _trial_states(shape)[:2]
        outputs = self._function(tf.constant(states)).numpy().reshape(len(states), -1)
        super().__init__(model.get_weights(), shape, outputs.shape[1])

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        states = np.asarray(inputs, np.float32)
        if None not in self.input_shape:
            states = states.reshape(len(states), *self.input_shape)
        return np.asarray(self._function(tf.constant(states)).numpy(), np.float32).reshape(len(states), -1)


def _output_in_play(model: "keras.Model", states: "np.ndarray | tf.Tensor") -> "tf.Tensor":
    """With dropout off. A model may wrap its one output in a list or a dict."""
    return keras.tree.flatten(model(states, training=False))[0]


def _trial_states(shape: tuple[int | None, ...]) -> np.ndarray:
    """Always the same ones. Half are bits, as most states are, and half are fractions."""
    sides = [side or _TRIAL_SIDE for side in shape]
    fractions = np.random.default_rng(0).random((_TRIAL_STATES, *sides), np.float32)
    return np.concatenate([fractions.round(), fractions])


def computes_the_same(model: "keras.Model", network: Network) -> bool:
    """Whether both give the same outputs for some trial states. The model is left as it was."""
    shape = tuple(model.inputs[0].shape[1:]) if getattr(model, "inputs", None) else network.input_shape
    states = _trial_states(network.input_shape if None in shape else shape)
    before = [(variable, variable.numpy()) for variable in model.non_trainable_variables]  # such as a layer's seed
    with warnings.catch_warnings(action="ignore"):
        ours = np.asarray(_output_in_play(model, states))
        again = np.asarray(_output_in_play(model, states))
    for variable, value in before:
        variable.assign(value)
    if not np.array_equal(ours, again):
        return True  # it is random even in play, so outputs prove nothing
    theirs = network(states)
    tolerance = _TOLERANCE * float(np.abs(theirs).max())
    return ours.size == theirs.size and np.allclose(ours.reshape(theirs.shape), theirs, rtol=0, atol=tolerance)

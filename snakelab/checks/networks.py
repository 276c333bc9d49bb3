"""An agent's networks and optimisers, of Keras or PyTorch: finding them, and making them learn quickly and calmly."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from snakekit import BaseAgent, keras
from snakekit.speed.backend import is_keras, is_torch
from snakekit.speed.internals import layers_in
from snakekit.speed.quick_calls import quick_calls_of
from snakekit.storage.shared_values import short_name
from snakekit.user_code.fresh_code import shared_values_of

_PROBE_RATE = 0.005  # Adam then learns the six states in a few hundred updates
_MOST_SEARCHED = 200  # items or attributes. What has more is data, and holds no network
_PASSES_PER_UPDATE = 50  # how PyTorch's forward passes count toward the work, since a loop may make one for each move


def parts_of(agent: BaseAgent) -> dict[str, object]:
    """What the agent keeps, and what those things keep, by name. Its file's globals count too."""
    shared = shared_values_of(type(agent), agent.settings).values()
    parts = {short_name(key): value for key, value in shared.items()} | vars(agent)
    for name, holder in list(parts.items()):
        parts |= {f"{name}.{key}": value for key, value in _inside(holder).items()}
    return parts


def _inside(holder: object) -> Mapping[Any, object]:
    if is_keras(holder, "Model"):
        return {"optimizer": getattr(holder, "optimizer", None)}
    inner = getattr(holder, "__dict__", holder)
    if not isinstance(inner, dict | list | tuple) or len(inner) > _MOST_SEARCHED:
        return {}
    return inner if isinstance(inner, dict) else dict(enumerate(inner))


def networks_of(agent: BaseAgent) -> dict[str, Any]:
    """Each Keras model and PyTorch module that has weights, under each of its names."""
    return {name: part for name, part in parts_of(agent).items() if weights_of(part)}


def weights_of(thing: Any) -> list[Any]:
    """The variables or parameters of a network. Anything else has none."""
    if is_keras(thing, "Model"):
        return thing.weights
    return list(thing.parameters()) if is_torch(thing, "nn.Module") else []


def assign(weight: Any, values: np.ndarray) -> None:
    """Give one of `weights_of` these values."""
    if is_torch(weight, "Tensor"):
        weight.data.copy_(weight.new_tensor(values))
    else:
        weight.assign(values)


def values_of(weight: Any) -> np.ndarray:
    """Those of one of `weights_of`."""
    return weight.numpy(force=True) if is_torch(weight, "Tensor") else weight.numpy()


def snapshot(agent: BaseAgent) -> dict[int, bytes]:
    """The last weight of each network, by its id. Any update or renewal changes that."""
    last_weights = [weights_of(network)[-1] for network in networks_of(agent).values()]
    return {id(weight): values_of(weight).tobytes() for weight in last_weights}


def has_noisy_layer(agent: BaseAgent) -> bool:
    """Its noise may be drawn anew only at an update, so the name of its class is all that shows it."""
    for network in networks_of(agent).values():
        layers = layers_in(network) if is_keras(network, "Model") else network.modules()
        if any("nois" in type(layer).__name__.lower() for layer in layers):
            return True
    return False


def scramble(agent: BaseAgent, size: float) -> None:
    """Give all the agent's networks random weights of about this size."""
    random = np.random.default_rng(round(100 * size))
    for network in networks_of(agent).values():
        for weight in getattr(network, "trainable_weights", None) or weights_of(network):
            assign(weight, random.normal(0, size, tuple(weight.shape)))


def make_calm(agent: BaseAgent) -> None:
    """Switch off dropout, and make a softmax output linear, so that the values can settle at their targets."""
    for network in networks_of(agent).values():
        if is_keras(network, "Model"):
            _make_keras_calm(network)
            continue
        for layer in network.modules():
            if "Dropout" in type(layer).__name__:
                layer.p = 0.0


def _make_keras_calm(model: "keras.Model") -> None:
    if quick := quick_calls_of(model):
        quick.usual_sizes = {1}  # a test is too short to repay compiling for each size of batch
    for layer in layers_in(model):
        if "Dropout" in type(layer).__name__:
            layer.rate = 0.0
    if model.layers and getattr(model.layers[-1], "activation", None) is keras.activations.softmax:
        model.layers[-1].activation = keras.activations.linear


class Optimizers:
    """Counts the updates of an agent's optimisers, and sets their rates."""

    def __init__(self, agent: BaseAgent) -> None:
        self._agent = agent
        self._torch_updates = 0
        self._torch_passes = 0
        self._first_rates: dict[Any, float] = {}
        self._rates_set: dict[Any, float] = {}
        self.own_decay = 1.0  # the factor by which the agent itself has changed its rates meanwhile
        parts = {id(part): part for part in parts_of(agent).values()}.values()
        self._of_keras = [part for part in parts if is_keras(part, "Optimizer")]
        self.of_torch: list[Any] = [part for part in parts if is_torch(part, "optim.Optimizer")]
        for optimizer in self.of_torch:
            optimizer.register_step_post_hook(self._count_torch_update)
        for part in parts:
            if is_torch(part, "nn.Module") and (layers := list(part.children())):
                layers[0].register_forward_hook(self._count_torch_pass)

    def updates(self) -> int:
        """Gradient steps so far. A table, or a network in NumPy, has none."""
        return self._torch_updates + sum(map(_updates_of, self._of_keras))

    def work(self) -> float:
        """A count that grows about as the time does that the networks have taken, in updates."""
        return self.updates() + self._torch_passes / _PASSES_PER_UPDATE

    def set_rate(self, share: float) -> None:
        """Give each optimiser in use this share of a quick rate. Plain gradient descent keeps to its own scale.

        A table's unused model has an optimiser too, whose rate the table may read. So that one is left alone.
        """
        for optimizer in self._in_use():
            rate = _rate_of(optimizer)
            first = self._first_rates.setdefault(optimizer, rate)
            if self._rates_set.get(optimizer):
                self.own_decay *= rate / self._rates_set[optimizer]
            keeps_own = first == 0 or type(optimizer).__name__ == "SGD"
            _set_rate_of(optimizer, share * (first if keeps_own else _PROBE_RATE))
            self._rates_set[optimizer] = _rate_of(optimizer)

    def rates(self) -> list[float]:
        """Those of the optimisers in use."""
        return [_rate_of(optimizer) for optimizer in self._in_use()]

    def has_own_gradients(self) -> bool:
        """Whether the user's code works out gradients, and not only Keras' `fit` or `train_on_batch`."""
        models = {id(part): part for part in networks_of(self._agent).values() if is_keras(part, "Model")}.values()
        if any(type(model).train_step is not keras.Model.train_step for model in models):
            return True
        through_keras = sum(quick.trainings for quick in map(quick_calls_of, models) if quick)
        return self.updates() > through_keras

    def has_unused_gradients(self) -> bool:
        """Whether PyTorch has worked out a gradient, though no optimiser has ever taken a step."""
        weights = [weight for network in networks_of(self._agent).values() for weight in weights_of(network)]
        has_gradient = any(getattr(weight, "grad", None) is not None for weight in weights)
        return has_gradient and bool(self.of_torch) and not self._torch_updates

    def _in_use(self) -> Iterator[Any]:
        yield from filter(_updates_of, self._of_keras)
        yield from self.of_torch if self._torch_updates else ()

    def _count_torch_update(self, *_: object) -> None:
        self._torch_updates += 1

    def _count_torch_pass(self, *_: object) -> None:
        self._torch_passes += 1


def _updates_of(optimizer: "keras.Optimizer") -> int:
    """Reading the count takes longer than a table's update, and that of an unused model is not even built."""
    return int(optimizer.iterations.value.numpy()) if optimizer.built else 0


def _rate_of(optimizer: Any) -> float:
    if is_torch(optimizer, "optim.Optimizer"):
        return float(optimizer.param_groups[0]["lr"])
    return float(optimizer.learning_rate)


def _set_rate_of(optimizer: Any, rate: float) -> None:
    if is_torch(optimizer, "optim.Optimizer"):
        for group in optimizer.param_groups:
            group["lr"] = rate
    else:
        with contextlib.suppress(TypeError):  # a schedule sets the rate itself
            optimizer.learning_rate = rate

"""An agent's Keras models: direct tests of them, and making them learn quickly and calmly in the probe world."""

import contextlib
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np

from snakekit import BaseAgent, keras, tf
from snakekit.display.legend import is_softmax
from snakekit.speed.backend import is_keras
from snakekit.speed.internals import layers_in
from snakekit.speed.quick_calls import quick_calls_of
from snakekit.user_code.places import place_of, users_lines
from snakelab.checks.findings import Finding, fault, note, tick

_PROBE_RATE = 0.005

_traces: dict[Any, Any] = {}


def parts_of(agent: BaseAgent, kind: str) -> list[Any]:
    things = list(vars(agent).values())
    for holder in things[:]:
        inner = getattr(holder, "__dict__", holder)
        if isinstance(inner, dict | list | tuple) and len(inner) < 200:
            things += inner.values() if isinstance(inner, dict) else inner
    return list({id(thing): thing for thing in things if is_keras(thing, kind)}.values())


class Optimizers:
    def __init__(self, agent: BaseAgent) -> None:
        self._agent = agent
        self._own_rates: dict[Any, float] = {}

    def updates(self) -> int:
        return sum(int(optimizer.iterations.value.numpy()) for optimizer in self._own_rates)

    def set_rate(self, share: float) -> None:
        """A table's unused model has an optimiser too, and the table may read that one's rate. So it is left alone."""
        for optimizer in parts_of(self._agent, "Optimizer"):
            if optimizer.iterations.numpy():
                own = self._own_rates.setdefault(optimizer, float(optimizer.learning_rate))
                rate = own if own == 0 or isinstance(optimizer, keras.optimizers.SGD) else _PROBE_RATE
                with contextlib.suppress(TypeError):  # a schedule sets the rate itself
                    optimizer.learning_rate = rate * share


def has_own_gradients(agent: BaseAgent) -> bool:
    models = parts_of(agent, "Model")
    if any(type(model).train_step is not keras.Model.train_step for model in models):
        return True
    through_keras = sum(quick.trainings for quick in map(quick_calls_of, models) if quick)
    updates = sum(optimizer.iterations.numpy() for optimizer in parts_of(agent, "Optimizer"))
    return updates > through_keras


def make_calm(agent: BaseAgent) -> None:
    for key in [key for key in _traces if key[0] in parts_of(agent, "Model")]:
        del _traces[key]
    for model in parts_of(agent, "Model"):
        if quick := quick_calls_of(model):
            quick.usual_sizes = {1}  # a test is too short to repay compiling for each size of batch
        for layer in layers_in(model):
            if "Dropout" in type(layer).__name__:
                layer.rate = 0.0
        if model.layers and getattr(model.layers[-1], "activation", None) is keras.activations.softmax:
            model.layers[-1].activation = keras.activations.linear


@contextlib.contextmanager
def quick_eager_calls() -> Iterator[None]:
    """Keras' own code takes most of the time of a learner that calls `model(x)` or an optimiser. Compile just that."""
    if "keras" not in sys.modules:
        yield
        return
    call = keras.Model.__call__
    apply = keras.Optimizer.apply

    def quick_call(model: Any, *inputs: Any, training: bool = False, **named: Any) -> Any:
        is_plain = len(inputs) == 1 and isinstance(inputs[0], np.ndarray | tf.Tensor) and not named
        if not (is_plain and tf.executing_eagerly() and model.built and type(model).__module__.startswith("keras")):
            return call(model, *inputs, **named, **({"training": True} if training else {}))
        tensor = tf.cast(inputs[0], tf.float32)
        key = model, training, tuple(tensor.shape[1:])
        if key not in _traces:
            function = tf.function(lambda batch: call(model, batch, training=training), autograph=False)
            _traces[key] = function.get_concrete_function(tf.TensorSpec((None, *key[2])))
        return _traces[key](tensor)

    def quick_apply(optimizer: Any, gradients: Any, weights: Any = None) -> Any:
        if not (tf.executing_eagerly() and optimizer.built and weights and all(map(tf.is_tensor, gradients))):
            return apply(optimizer, gradients, weights)
        key = optimizer, *map(id, weights)
        if key not in _traces:
            _traces[key] = tf.function(lambda steps: apply(optimizer, steps, weights), autograph=False)
        return _traces[key](list(gradients))

    with mock.patch("keras.Model.__call__", quick_call), mock.patch("keras.Optimizer.apply", quick_apply):
        yield


def scramble(agent: BaseAgent, size: float) -> None:
    random = np.random.default_rng(round(100 * size))
    for model in parts_of(agent, "Model"):
        for weight in model.trainable_weights:
            weight.assign(random.normal(0, size, weight.shape))


def check_range(agent: BaseAgent, states: list[np.ndarray], rewards: list[float]) -> Iterator[Finding]:
    """Try many large weights, and see how far the Q-values go. This spoils the agent."""
    at_first = np.array([agent.q_values(state) for state in states])
    tries = []
    for size in np.geomspace(0.3, 30, 20):
        scramble(agent, size)
        tries.append([np.ravel(agent.q_values(state)) for state in states])
    values = np.array(tries, float)
    if np.allclose(values, values[0]) and np.allclose(values[0], at_first):  # it has no network
        return
    low = np.nanmin(values)
    high = np.nanmax(values)
    if is_softmax(values[0, 0]) and agent.settings.output_activation == "softmax":
        words = f"The output is a softmax, as in the 2019 study. It ranks the moves, but cannot reach {min(rewards):g}."
        yield note("output-range", f'{words} The learning rule is tested with OUTPUT_ACTIVATION = "linear".')
    elif low > min(0, *rewards) or high < max(rewards):
        reach = f"is never below {low:.3g}" if high >= max(rewards) else f"stays between {low:.3g} and {high:.3g}"
        seen = f"Whatever the weights, it {reach}, but rewards go from {min(rewards):.3g} to {max(rewards):.3g}."
        advice = f"Give the last layer no activation. See {place_of(agent, 'network')}."
        yield fault("output-range", f"The output cannot reach the targets. {seen} {advice}")
    else:
        yield tick("output-range", "The network's output can be as high and as low as the rewards.")


def check_rows_apart(agent: BaseAgent, states: list[np.ndarray]) -> Iterator[Finding]:
    model: Any = vars(agent).get("model")
    if is_keras(model, "Model") and getattr(model, "input_shape", ())[1:] == np.shape(states[0]):
        batch = np.array(states, np.float32)
        together = model.predict_on_batch(batch)
        alone = np.concatenate([model.predict_on_batch(state[None]) for state in batch])
        if np.shape(together) == alone.shape and not np.allclose(together, alone, atol=1e-3):
            seen = f"The network gives {alone[0].round(2)} for a state alone, and {together[0].round(2)} in a batch."
            yield fault("batch", f"{seen} Look for a mean or a sum without axis=1. See {place_of(agent, 'network')}.")


@contextlib.contextmanager
def noting_self_copies(agent: BaseAgent) -> Iterator[list[Finding]]:
    """What `set_weights` shows of a target network. Use it once learning has begun."""
    found: list[Finding] = []
    if "keras" not in sys.modules:
        yield found
        return
    has_two_networks = len({id(each.weights[0]) for each in parts_of(agent, "Model") if each.weights}) > 1
    given = Counter[int]()  # how often each model got just these weights

    def set_weights(model: "keras.Model", weights: list[np.ndarray], real: Callable = keras.Model.set_weights) -> None:
        is_trained = getattr(model, "optimizer", None) and model.optimizer.iterations.numpy()
        given[key := hash((id(model), *(np.asarray(array, np.float16).tobytes() for array in weights)))] += 1
        holders = [each for each in parts_of(agent, "Model") if all(map(np.array_equal, weights, each.get_weights()))]
        are_its_own = {id(weight) for each in holders for weight in each.weights} == set(map(id, model.weights))
        words = ""
        if is_trained and all(map(np.allclose, weights, model.get_weights())):
            words = "A network that learns is given its own weights, so your target network is that same network."
        elif is_trained and given[key] > 2:
            words = "The network that learns is set back to the same weights again and again. Copy from it, not to it."
        elif given[key] > (3 if are_its_own and has_two_networks else 300):
            words = "The target network is given the same weights again and again. They must come from the other one."
        if words and not found:
            line = users_lines("".join(traceback.format_stack()))[-1]
            found.append(fault("target-copy", f"{words} See {line.file.name} line {line.number}."))
        real(model, weights)

    with mock.patch.object(keras.Model, "set_weights", set_weights):
        yield found

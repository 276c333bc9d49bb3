"""The quick calls and the twin give what stock Keras gives when it runs eagerly."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from support import python

from DQN import DQNAgent
from snakeClass import Game, Settings
from snakekit import keras, tf
from snakekit.speed.quick_calls import QuickCalls, quick_calls_of

pytestmark = pytest.mark.slow

# Few variables, since tracing the optimiser's step for each takes most of the time.
LAYERS = {
    "dropout": lambda: keras.layers.Dropout(0.4),
    "batch norm": lambda: keras.layers.BatchNormalization(center=False),
    "layer norm": lambda: keras.layers.LayerNormalization(center=False),
    "regularised": lambda: keras.layers.Dense(4, "tanh", use_bias=False, kernel_regularizer="l2"),
    "frozen": lambda: keras.layers.Dense(4, trainable=False),
}
OPTIMIZERS = {
    "adam": lambda: keras.optimizers.Adam(0.01, epsilon=0.01),
    "clipped": lambda: keras.optimizers.RMSprop(0.01, clipnorm=0.5, epsilon=0.01),
    "scheduled": lambda: keras.optimizers.SGD(keras.optimizers.schedules.ExponentialDecay(0.05, 1, 0.5), 0.9),
}
CASES = {
    "layers": st.lists(st.sampled_from(list(LAYERS)), min_size=1, max_size=2),
    "loss": st.sampled_from(["mse", "huber", "mae"]),
    "optimizer": st.sampled_from(list(OPTIMIZERS)),
}


@pytest.fixture(autouse=True, scope="module")
def _same_masks():
    """From one seed, XLA draws other numbers than eager TensorFlow does. These masks follow the seed in both."""

    def dropout(inputs, rate, seed, noise_shape):
        places = tf.reshape(tf.range(tf.size(inputs)), tf.shape(inputs))
        draws = (7 * places + tf.cast(tf.reduce_sum(seed % 10), tf.int32)) % 10
        return tf.where(draws < round(10 * rate), 0.0, inputs / (1 - rate))

    with mock.patch.object(tf.nn.experimental, "stateless_dropout", dropout):
        yield


def quick_and_stock(layers, loss, optimizer, metrics=None):
    class Agent(DQNAgent):
        def network(self):
            hidden = [keras.layers.Dense(6, "tanh", use_bias=False), *(LAYERS[name]() for name in layers)]
            model = keras.Sequential([keras.Input((11,)), *hidden, keras.layers.Dense(3, use_bias=False)])
            model.compile(OPTIMIZERS[optimizer](), loss, metrics=metrics)
            return model

    quick, stock = (Agent(Game(), Settings(), seed=1) for _ in range(2))
    for name in ("predict", "predict_on_batch", "fit", "train_on_batch"):
        del vars(stock.model)[name]
    stock.model.run_eagerly = True
    return quick, stock


def assert_same_weights(quick, stock):
    for ours, theirs in zip(quick.model.get_weights(), stock.model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-4)


def compare_calls(layers, loss, optimizer, rows, batch_size=None):
    first = slice(batch_size or 32)  # as large as a batch of `fit`, so that both use one trace
    agents = quick_and_stock(layers, loss, optimizer, metrics=["mae"])
    random = np.random.default_rng(rows)
    x, y, weights = random.random((rows, 11)), random.normal(size=(rows, 3)), random.random(rows)
    results = []
    for agent in agents:
        model = agent.model
        on_batch = model.train_on_batch(x[first], y[first], sample_weight=weights[first])
        history = model.fit(x, y, sample_weight=weights, epochs=2, batch_size=batch_size, shuffle=False, verbose=0)
        assert list(history.history) == ["loss", "mae"]
        outputs = [*model.predict(x, verbose=0), *model.predict_on_batch(x)]
        results.append(np.concatenate([on_batch, *history.history.values(), *outputs]))
    assert quick_calls_of(agents[0].model).slow_call == ""
    np.testing.assert_allclose(*results, atol=2e-4)
    assert_same_weights(*agents)


@settings(max_examples=25, phases=[Phase.explicit, Phase.generate])
@example(layers=["dropout", "regularised"], loss="huber", optimizer="adam", rows=32, batch_size=20)
@given(**CASES, rows=st.sampled_from([1, 3, 32, 33]), batch_size=st.none())
def test_the_quick_calls_give_what_keras_gives(layers, loss, optimizer, rows, batch_size):
    compare_calls(layers, loss, optimizer, rows, batch_size)


def test_that_comparison_catches_dropout_being_left_out(monkeypatch):
    def without_dropout(self, *arguments, step=QuickCalls._step):
        with monkeypatch.context() as patch:
            patch.setattr(keras.layers.Dropout, "call", lambda _, inputs, training=False: inputs)
            return step(self, *arguments)

    monkeypatch.setattr(QuickCalls, "_step", without_dropout)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        compare_calls(["dropout"], "mse", "adam", 3)


@settings(max_examples=25, phases=[Phase.explicit, Phase.generate])
@example(layers=["dropout", "batch norm"], loss="huber", optimizer="clipped", rows=3)
@given(**CASES, rows=st.sampled_from([1, 3, 7, 32]))
def test_the_twin_gives_what_the_update_gives_in_keras(layers, loss, optimizer, rows):
    agents = quick_and_stock(layers, loss, optimizer)
    for agent in agents:
        agent.settings = agent.settings.but(batch_size=rows, gamma=0.7)
        random = np.random.default_rng(0)
        for _ in range(3 * rows):
            agent.remember(
                random.random(11), random.integers(3), random.normal(), random.random(11), random.random() < 0.3
            )
        agent.replay_new()
    assert quick_calls_of(agents[0].model).trainings == 0  # the twin did them all
    assert int(agents[0].model.optimizer.iterations.numpy()) == 3
    assert_same_weights(*agents)


def test_what_is_not_covered_goes_to_keras():
    model = DQNAgent(Game(), Settings(hidden_layers=(2,))).model
    ended = []
    callback = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: ended.append(epoch))
    model.fit(np.ones((2, 11)), np.ones((2, 3)), epochs=2, verbose=0, callbacks=[callback])
    assert ended == [0, 1]
    assert "callbacks" in quick_calls_of(model).slow_call
    with pytest.raises(ValueError, match="shape"):
        model.predict_on_batch(np.ones((1, 12)))


def test_it_trains_where_tensorflow_has_another_device_and_was_used_before():
    code = """
import tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
tf.device("CPU:1").__enter__()
tf.constant(1.0)
from snakeClass import *
agent = new_agent(Settings(hidden_layers=(4,), output_activation="linear", dropout=0, learning_rate=0.05, seed=1))
state = agent.get_state(Game())
for _ in range(150):
    agent.train_short_memory(state, 0, 1, state, True)
    agent.train_short_memory(1 - state, 0, -1, state, True)
print(round(agent.q_values(state)[0]), round(agent.q_values(1 - state)[0]))
"""
    assert python("-c", code).stdout == "1 -1\n"


def test_importing_keras_in_a_variant_is_quiet_and_another_backend_is_named():
    code = """
import snakeClass, keras
keras.backend.backend = lambda: "jax"
snakeClass.main(["--no-display"])
"""
    (line,) = python("-W", "ignore::FutureWarning", "-c", code).stderr.splitlines()
    assert line.startswith("Error: Keras was imported with the jax backend")
    assert "KERAS_BACKEND" in line


def test_train_on_batch_returns_the_types_that_this_keras_returns():
    x, y = np.ones((1, 11)), np.ones((1, 3))
    for metrics in (None, ["mae"]):
        ours, theirs = (agent.model.train_on_batch(x, y) for agent in quick_and_stock([], "mse", "adam", metrics))
        assert keras.tree.map_structure(type, ours) == keras.tree.map_structure(type, theirs)

"""An edited update means what plain Python would do with it."""

import copy
import random
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game, Settings, train
from snakekit import keras, tf
from snakekit.source import is_as_shipped

pytestmark = pytest.mark.slow

SMALL = Settings(
    hidden_layers=(8,), output_activation="linear", dropout=0, learning_rate=0.01, replay_samples=20, games=2, seed=3
).but(board_width=6, board_height=6)
STATE = DQNAgent.get_state(Game())
SCALE = 1.0
LOG = []


def made(kind=DQNAgent, **changes):
    return kind(Game(6, 6), SMALL.but(**changes), 3)


def weights_of(agent):
    return np.concatenate([array.ravel() for array in agent.model.get_weights()])


def taught(agent, moves=10, reward=5, done=False):
    for _ in range(moves):
        agent.train_short_memory(STATE, 1, reward, STATE, done)
    return agent


class Probe(DQNAgent):
    """Its update only notes a value, which makes it quick to compile."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.noted, self.scale, self.log, self.count = tf.Variable(0.0), 1.0, [], 0

    def update(self, state, action, reward, next_state, done):
        self.noted.assign_add(self.value())


def probe(value, **changes):
    return made(type("Edited", (Probe,), {"value": value}), **changes)


def test_the_shipped_methods_are_known_as_such():
    assert is_as_shipped(made())


@settings(max_examples=4)
@given(
    layers=st.lists(st.integers(2, 12), min_size=1, max_size=2),
    dropout=st.sampled_from([0.3, 0.1, 0]),
    batch_size=st.integers(1, 5),
    output_activation=st.sampled_from(["linear", "softmax"]),
    gamma=st.floats(0, 1),
    learning_rate=st.floats(0.0001, 0.01),
)
def test_the_compiled_and_the_plain_way_agree(layers, **values):
    agents = [made(hidden_layers=layers, compile=compile, **values) for compile in (True, False)]
    before = weights_of(agents[0])
    for agent in agents:
        draw = np.random.default_rng(0)
        for _ in range(17):
            move = draw.random(11), draw.integers(3), draw.normal(0, 5), draw.random(11), draw.random() < 0.3
            agent.train_short_memory(*move)
            agent.remember(*move)
        agent.replay_new()
    assert agents[0].learner.gone_plain() == {}
    assert agents[0].learner.take_mean_loss() == pytest.approx(agents[1].learner.take_mean_loss(), rel=1e-4)
    change = weights_of(agents[0]) - before
    np.testing.assert_allclose(weights_of(agents[1]) - before, change, atol=0.002 * np.abs(change).max())


def test_a_schedule_over_the_rate_is_each_agents_own():
    class Scheduled(DQNAgent):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            schedule = keras.optimizers.schedules.ExponentialDecay(self.settings.learning_rate, 10_000, 0.9)
            self.optimizer = keras.optimizers.Adam(schedule)

    for rate in (0.01, 0.0001):
        agent = made(Scheduled, learning_rate=rate)
        before = weights_of(agent)
        assert np.abs(weights_of(taught(agent, 1)) - before).max() == pytest.approx(rate, rel=0.01)  # Adam's first step
        assert agent.learner.gone_plain() == {}


@pytest.mark.parametrize(
    "value",
    [lambda self: self.settings.gamma, lambda self: getattr(self.settings, "gam" + "ma"), lambda self: self.gamma],
)
def test_a_setting_is_each_agents_own_however_it_is_read(value, capsys):
    assert [float(taught(probe(value, gamma=gamma), 2).noted) for gamma in (0.25, 0.5)] == [0.5, 1]
    assert capsys.readouterr().out == ""


def test_two_agents_of_one_class_keep_their_own_attributes():
    agents = [probe(lambda self: 5 * self.scale) for _ in range(2)]
    agents[1].scale = -1.0
    assert [float(taught(agent, 1).noted) for agent in agents] == [5, -5]


def counts(self):
    self.count += 1
    return float(self.count)


def counts_by_name(self):
    self.__setattr__("count", self.count + 1)
    return float(self.count)


def tosses_a_coin(self):
    from random import random as draw

    return float(draw() < 0.5)


def counts_in_a_global(self):
    global SCALE
    SCALE += 1
    return SCALE - 1


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (counts, "changes `count`"),
        (counts_by_name, "changes self.count"),
        (counts_in_a_global, "changes `SCALE`"),
        (lambda self: self.log.append(0) or float(len(self.log)), "self.log"),
        (lambda self: LOG.append(0) or float(len(LOG)), "LOG"),
        (lambda self: float(self.noted.numpy() ** 0.5 // 1 + 1 + (self.noted == 3).numpy()), "line"),
    ],
)
def test_a_side_effect_happens_at_every_update_and_one_line_says_why(value, reason, capsys, monkeypatch):
    monkeypatch.setitem(globals(), "SCALE", 1.0)
    monkeypatch.setitem(globals(), "LOG", [])
    assert float(taught(probe(value), 3).noted) == 1 + 2 + 3
    (line,) = capsys.readouterr().out.splitlines()
    assert "update runs as plain Python" in line
    assert reason in line


@pytest.mark.parametrize(
    "value",
    [
        lambda self: random.random(),
        lambda self: float(np.random.rand() < 0.5),
        lambda self: self.random.random(),
        lambda self: tf.random.uniform(()),
        tosses_a_coin,
    ],
)
def test_random_numbers_are_drawn_anew(value):
    agent = probe(value)
    totals = [float(taught(agent, 1).noted) for _ in range(12)]
    assert len(set(np.diff(totals).round(4))) > 1
    assert agent.learner.gone_plain()


def test_print_and_breakpoint_see_every_loss(capsys, monkeypatch):
    class Printing(DQNAgent):
        def update(self, *move):
            loss = super().update(*move)
            print("loss", float(loss))
            return loss

    class Stopping(DQNAgent):
        def update(self, state, action, reward, next_state, done):
            breakpoint(reward)

    taught(made(Printing), 3)
    losses = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert len(losses) == 3
    assert losses == sorted(set(losses), reverse=True)
    monkeypatch.setattr(sys, "breakpointhook", (seen := []).extend)
    taught(made(Stopping), 3)
    assert seen == [5, 5, 5]


def test_a_target_network_made_last_and_copied_inside_the_update():
    class WithTarget(DQNAgent):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.updates = self.copies = 0
            self.target_model = self.network()

        def update(self, state, action, reward, next_state, done):
            self.updates += 1
            if self.updates % 100 == 0:
                self.target_model.set_weights(self.model.get_weights())
                self.copies += 1
            wanted = self.predict(state).numpy()
            best = np.argmax(self.predict(next_state))
            wanted[0, action] = reward if done else reward + self.gamma * self.target_model(next_state)[0, best]
            return self.gradient_step(state, wanted)

    agent = taught(made(WithTarget), 658, done=True)
    assert (agent.updates, agent.copies) == (658, 6)
    assert agent.q_values(STATE)[1] == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize("where", ["attribute", "class", "global", "settings"])
def test_a_value_that_changes_later_takes_effect(where, capsys, monkeypatch):
    agent = probe(lambda self: self.scale * self.factor * SCALE * self.settings.food_reward / 10)
    type(agent).factor = 1.0
    taught(agent, 2)
    assert capsys.readouterr().out == ""
    if where == "attribute":
        agent.scale = 10.0
    elif where == "class":
        type(agent).factor = 10.0
    elif where == "global":
        monkeypatch.setitem(globals(), "SCALE", 10.0)
    else:
        agent.settings = agent.settings.but(food_reward=100)
    assert float(taught(agent, 1).noted) == 12
    assert "which has changed" in capsys.readouterr().out


@pytest.mark.parametrize("through_settings", [False, True])
def test_the_rate_and_gamma_can_be_set_at_any_time_and_stay_compiled(through_settings):
    agent = taught(made(), 1, reward=0)
    if through_settings:
        agent.settings = agent.settings.but(learning_rate=0.02, gamma=0.5)
    else:
        agent.learning_rate, agent.gamma = 0.02, 0.5
    assert (agent.learning_rate, agent.gamma, float(agent.optimizer.learning_rate)) == (0.02, 0.5, np.float32(0.02))
    assert taught(agent, 500, reward=4).q_values(STATE)[1] == pytest.approx(8, abs=0.3)
    assert agent.learner.gone_plain() == {}


@pytest.mark.parametrize("compile", [True, False])
def test_a_frozen_layer_and_a_new_dropout_rate_take_effect(compile):
    agent = taught(made(compile=compile, dropout=0.5), 2)
    first, dropout, _ = agent.model.layers
    first.trainable, dropout.rate, before = False, 0.0, first.get_weights()[0]
    assert taught(agent, 900, reward=1, done=True).q_values(STATE)[1] == pytest.approx(1, abs=0.001)
    np.testing.assert_array_equal(first.get_weights()[0], before)


def test_q_values_come_from_the_present_weights_even_inside_a_game():
    class Meddler(kit.BaseWindow):
        def show(self, game, state, outputs, action):
            np.testing.assert_allclose(outputs, agent.model(np.array([state]))[0], atol=1e-5)
            agent.model.set_weights([2 * array for array in agent.model.get_weights()])
            np.testing.assert_allclose(agent.q_values(state), agent.model(np.array([state]))[0], atol=1e-5)
            agent.model.set_weights([array / 2 for array in agent.model.get_weights()])

    agent = made()
    assert len(list(train(agent, SMALL, Meddler()))) == 2
    taught(agent, 1).model.set_weights([0 * array for array in agent.model.get_weights()])
    assert agent.q_values(STATE) == [0, 0, 0]


def test_running_functions_eagerly_turns_all_compiling_off():
    seen = []

    class Spy(keras.layers.Layer):
        def call(self, inputs):
            seen.append(tf.executing_eagerly())
            return inputs

    class Edited(DQNAgent):
        def network(self):
            return keras.Sequential([super().network(), Spy()])

    agent = made(Edited)
    seen.clear()
    tf.config.run_functions_eagerly(True)
    try:
        taught(agent, 2)
    finally:
        tf.config.run_functions_eagerly(False)
    assert seen == [True] * 6


def test_gradients_pass_through_predict_and_keras_own_training_works():
    class OwnTape(DQNAgent):
        def update(self, state, action, reward, next_state, done):
            with tf.GradientTape() as tape:
                loss = tf.square(self.predict(state)[0, int(action[0])] - reward[0])
            self.optimizer.apply(tape.gradient(loss, self.model.trainable_variables), self.model.trainable_variables)

    class OnBatch(DQNAgent):
        def update(self, state, action, reward, next_state, done):
            return self.model.train_on_batch(state, reward[:, None] * tf.ones((1, 3)))

    on_batch = made(OnBatch)
    on_batch.model.compile(on_batch.optimizer, "mse")
    for agent in (made(OwnTape), on_batch):
        assert taught(agent, 25).q_values(STATE)[1] > made().q_values(STATE)[1] + 1


def test_a_fault_in_the_update_keeps_its_line():
    with pytest.raises(AttributeError, match="scael") as caught:
        taught(probe(lambda self: self.scael), 1)
    assert caught.traceback[-1].path.name == "test_update.py"


def test_a_copy_of_an_agent_learns_apart():
    agent = taught(made(), 1)
    before, twin = weights_of(agent), taught(copy.deepcopy(agent))
    np.testing.assert_array_equal(weights_of(agent), before)
    assert not np.array_equal(weights_of(twin), before)

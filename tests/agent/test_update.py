"""An edited update means what plain Python would do with it."""

import copy
import inspect
import random
import sys
import textwrap

import numpy as np
import pytest

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Game, Settings, new_agent, train
from snakekit import keras, tf
from snakekit.speed.quick_calls import quick_calls_of
from snakekit.speed.twin import is_shipped_rule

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
    """Its update only notes a value."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.noted, self.scale, self.log, self.count = tf.Variable(0.0), 1.0, [], 0

    def update(self, state, action, reward, next_state, done):
        self.noted.assign_add(self.value())


def probe(value, **changes):
    return made(type("Edited", (Probe,), {"value": value}), **changes)


@pytest.mark.parametrize("compile", [True, False])
def test_the_twin_stands_in_for_the_shipped_update_unless_it_is_turned_off(compile):
    assert quick_calls_of(taught(made(compile=compile), 3).model).trainings == (0 if compile else 3)


@pytest.mark.parametrize(
    ("old", "new"), [(".max(", ".min("), ("axis=1", "axis=0"), ("(1 - done)", "(2 - done)"), ("reward + ", "reward - ")]
)
def test_the_twin_steps_aside_for_any_edit_but_a_comment(old, new):
    source = textwrap.dedent(inspect.getsource(DQNAgent.update))
    for text, is_shipped in ((source.replace("# the", "# all"), True), (source.replace(old, new), False)):
        assert text != source
        exec(f"import numpy as np\n{text}", space := {})
        assert is_shipped_rule(space["update"]) == is_shipped


def test_a_schedule_over_the_rate_is_each_agents_own():
    class Scheduled(DQNAgent):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            schedule = keras.optimizers.schedules.ExponentialDecay(self.settings.learning_rate, 10_000, 0.9)
            self.model.compile(keras.optimizers.Adam(schedule), "mse")

    for rate in (0.01, 0.0001):
        agent = made(Scheduled, learning_rate=rate)
        before = weights_of(agent)
        assert np.abs(weights_of(taught(agent, 1)) - before).max() == pytest.approx(rate, rel=0.01)  # Adam's first step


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
    "value",
    [
        counts,
        counts_by_name,
        counts_in_a_global,
        lambda self: self.log.append(0) or float(len(self.log)),
        lambda self: LOG.append(0) or float(len(LOG)),
        lambda self: float(self.noted.numpy() ** 0.5 // 1 + 1 + (self.noted == 3).numpy()),
    ],
)
def test_a_side_effect_happens_at_every_update(value, monkeypatch):
    monkeypatch.setitem(globals(), "SCALE", 1.0)
    monkeypatch.setitem(globals(), "LOG", [])
    assert float(taught(probe(value), 3).noted) == 1 + 2 + 3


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
    losses = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()]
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
            wanted = self.model.predict_on_batch(state)
            best = np.argmax(self.model.predict_on_batch(next_state))
            wanted[0, action] = reward if done else reward + self.gamma * self.target_model(next_state)[0, best]
            return self.model.train_on_batch(state, wanted)

    agent = taught(made(WithTarget), 658, done=True)
    assert (agent.updates, agent.copies) == (658, 6)
    assert agent.q_values(STATE)[1] == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize("where", ["attribute", "class", "global", "settings"])
def test_a_value_that_changes_later_takes_effect(where, monkeypatch):
    agent = probe(lambda self: self.scale * self.factor * SCALE * self.settings.food_reward / 10)
    type(agent).factor = 1.0
    taught(agent, 2)
    if where == "attribute":
        agent.scale = 10.0
    elif where == "class":
        type(agent).factor = 10.0
    elif where == "global":
        monkeypatch.setitem(globals(), "SCALE", 10.0)
    else:
        agent.settings = agent.settings.but(food_reward=100)
    assert float(taught(agent, 1).noted) == 12


@pytest.mark.parametrize("through_settings", [False, True])
def test_the_rate_and_gamma_can_be_set_at_any_time(through_settings):
    agent = taught(made(), 1, reward=0)
    if through_settings:
        agent.settings = agent.settings.but(learning_rate=0.02, gamma=0.5)
    else:
        agent.learning_rate, agent.gamma = 0.02, 0.5
    assert (agent.learning_rate, agent.gamma) == (0.02, 0.5)
    assert float(agent.model.optimizer.learning_rate) == np.float32(0.02)
    assert taught(agent, 500, reward=4).q_values(STATE)[1] == pytest.approx(8, abs=0.3)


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


def test_a_gradient_tape_and_keras_own_training_both_work():
    class OwnTape(DQNAgent):
        def update(self, state, action, reward, next_state, done):
            with tf.GradientTape() as tape:
                loss = tf.square(self.model(state)[0, int(action[0])] - reward[0])
            weights = self.model.trainable_variables
            self.model.optimizer.apply(tape.gradient(loss, weights), weights)

    class OnBatch(DQNAgent):
        def update(self, state, action, reward, next_state, done):
            return self.model.train_on_batch(state, reward[:, None] * tf.ones((1, 3)))

    for agent in (made(OwnTape), made(OnBatch)):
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


def with_update(update, **changes):
    return made(type("Edited", (DQNAgent,), {"update": update}), **changes)


def test_an_index_out_of_range_raises_at_its_line():
    def update(self, state, action, reward, next_state, done):
        return tf.gather(self.model(state), action)

    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        taught(with_update(update), 1)
    assert any(step.name == "update" and step.path.name == "test_update.py" for step in caught.traceback)


def test_a_method_of_a_model_and_a_nested_value_are_read_every_time():
    class Counting(keras.Sequential):
        calls = 0

        def count(self):
            self.calls += 1
            return self.calls

    class Config:
        scale = 1.0

    agent = probe(lambda self: self.helper.count() * self.config.scale)
    agent.helper = Counting()
    agent.config = Config()
    taught(agent, 2)
    Config.scale = 10.0
    assert float(taught(agent, 1).noted) == 1 + 2 + 30


def test_numpys_own_module_as_a_generator_gives_new_numbers():
    agent = probe(lambda self: self.rng.random())
    agent.rng = np.random
    assert len(set(np.diff([float(taught(agent, 1).noted) for _ in range(4)]).round(4))) == 3


def test_assigning_a_kept_tensor_shows_in_the_next_move():
    agent = made()
    zeros = [tf.zeros_like(weight) for weight in agent.model.weights]
    assert any(taught(agent, 1).q_values(STATE))
    for weight, zero in zip(agent.model.weights, zeros, strict=True):
        weight.assign(zero)
    assert agent.q_values(STATE) == [0, 0, 0]


def test_a_regularisers_strength_and_a_lambdas_arguments_take_effect_at_once():
    class Edited(DQNAgent):
        def network(self):
            dense = keras.layers.Dense(3, kernel_regularizer=keras.regularizers.L2(0.0))
            scaled = keras.layers.Lambda(lambda q, by: by * q, arguments={"by": 1.0})
            return keras.Sequential([keras.Input((11,)), dense, scaled])

    agent = taught(made(Edited), 1)
    dense, scaled = agent.model.layers
    before = agent.q_values(STATE)
    scaled.arguments["by"] = 2.0
    assert agent.q_values(STATE) == pytest.approx(np.multiply(2, before))
    dense.kernel.regularizer.l2 = 1000.0
    assert np.abs(taught(agent, 200).model.get_weights()[0]).max() < 0.05


def test_the_loss_and_the_optimiser_are_the_compiled_ones():
    agent = taught(made(), 1)
    agent.model.compile(keras.optimizers.SGD(0.3), "mae")
    before = agent.model.get_weights()[-1]
    taught(agent, 1, reward=100)
    assert agent.model.get_weights()[-1][1] - before[1] == pytest.approx(0.1)


def test_a_tutorials_update_stays_on_the_quick_path_and_learns_as_ours():
    def update(self, state, action, reward, next_state, done):
        target = reward[0] + self.gamma * np.amax(self.model.predict(next_state.reshape(1, 11), verbose=0)[0])
        wanted = self.model.predict(state.reshape(1, 11), verbose=0)
        wanted[0][action[0]] = target
        self.model.fit(state, wanted, epochs=1, verbose=0)

    agent = taught(with_update(update))
    assert quick_calls_of(agent.model).slow_call == ""
    np.testing.assert_allclose(weights_of(agent), weights_of(taught(made())), atol=1e-5)


def test_each_argument_has_one_entry_a_move():
    shapes = []
    agent = with_update(lambda self, *fields: shapes.append([field.shape for field in fields]), batch_size=16)
    for _ in range(20):
        agent.remember(STATE, 0, 0, STATE, False)
    agent.replay_new()
    assert shapes == [[(count, 11), (count,), (count,), (count, 11), (count,)] for count in (16, 4)]


def test_batch_normalisation_on_single_moves_is_named(capsys):
    class Edited(DQNAgent):
        def network(self):
            return keras.Sequential([keras.Input((11,)), keras.layers.BatchNormalization(), keras.layers.Dense(3)])

    taught(made(Edited), 2)
    (line,) = capsys.readouterr().out.splitlines()
    assert "BatchNormalization" in line
    assert "BATCH_SIZE" in line


def test_a_class_of_ones_own_trains_with_or_without_ours():
    class Own:
        def __init__(self):
            self.moves = 0

        def train_short_memory(self, *move):
            self.moves += 1

        get_state = staticmethod(DQNAgent.get_state)
        choose_action = set_reward = remember = replay_new = staticmethod(lambda *_: 0)
        q_values = staticmethod(lambda _: [0, 0, 0])

    for kind in (Own, type("Skipping", (Own, DQNAgent), {})):
        agent = kind()
        assert sum(record.steps for record in train(agent, SMALL)) == agent.moves > 0


def test_a_subclass_with_another_meaning_for_a_name_works_or_is_told(capsys):
    class OwnPredict(DQNAgent):
        def predict(self, state):
            return int(np.argmax(self.q_values(state)))

    np.testing.assert_allclose(weights_of(taught(made(OwnPredict))), weights_of(taught(made())), atol=1e-5)
    with pytest.raises(ValueError, match=r"Edited\.update clashes with"):
        taught(with_update(lambda self: None))
    made(type("Edited", (DQNAgent,), {"gamma": 0.3}))
    assert "a `gamma` of its own" in capsys.readouterr().out


def test_an_update_in_tf_operations_learns_as_ours():
    def update(self, state, action, reward, next_state, done):
        best_next = tf.reduce_max(self.model.predict_on_batch(next_state), axis=1, keepdims=True)
        target = reward[:, None] + self.gamma * (1 - done[:, None]) * best_next
        wanted = tf.where(action[:, None] == kit.ACTIONS, target, self.model.predict_on_batch(state))
        return self.model.train_on_batch(state, wanted)

    agents = [with_update(update), made()]
    for agent in agents:
        taught(agent, 3).gamma = 0.1
        kit.update_once(agent, STATE, 1, -5, STATE, False)
    np.testing.assert_allclose(*map(weights_of, agents), atol=1e-5)


def test_a_program_that_names_weights_gets_the_same_warm_up_as_the_script():
    settings = Settings(weights="reference", games=1, board_width=6, board_height=6, replay_samples=0, seed=0)
    agent = new_agent(settings)
    list(train(agent, settings))
    assert agent.learning_rate == pytest.approx(settings.learning_rate / 1000)

import json
import random

import numpy as np
import pytest
from support import DATA

from DQN import AgentSettings, DQNAgent
from snakeClass import Game, Settings, new_agent, train
from snakekit import update_in_batches
from snakekit.agent.memory import Memory
from snakekit.speed.backend import tf

pytestmark = pytest.mark.slow

RECORDED = json.loads((DATA / "updates.json").read_text())
SMALL = Settings(hidden_layers=(8,), replay_samples=50, board_width=6, board_height=6, games=4, seed=3)
STATE = DQNAgent.get_state(Game())


def recorded_agent(activation, **changes):
    values = {name: RECORDED[name] for name in ("learning_rate", "gamma", "dropout", "hidden_layers")}
    agent = DQNAgent(Game(), AgentSettings(output_activation=activation, **values | changes))
    agent.model.set_weights([np.array(array) for array in RECORDED["initial_weights"]])
    return agent


def probe(agent):
    return agent.model(np.array(RECORDED["probe_states"], np.float32)).numpy()


def trained_weights(settings, agent=None):
    agent = agent or new_agent(settings)
    list(train(agent, settings))
    return np.concatenate([array.ravel() for array in agent.model.get_weights()])


@pytest.mark.parametrize(("activation", "compile"), [("softmax", True), ("linear", True), ("softmax", False)])
def test_live_moves_and_replay_both_match_the_recorded_updates(activation, compile):
    live, replayed = recorded_agent(activation, compile=compile), recorded_agent(activation, compile=compile)
    assert np.abs(probe(live) - RECORDED["q_after"][activation]).max() > 0.04
    for transition in RECORDED["transitions"]:
        live.train_short_memory(*transition)
        replayed.remember(*transition)
    update_in_batches(replayed, replayed.memory.batch(range(100)), batch_size=1)
    np.testing.assert_allclose(probe(live), RECORDED["q_after"][activation], atol=0.005)
    np.testing.assert_array_equal(probe(live), probe(replayed))
    np.testing.assert_allclose([live.q_values(state) for state in RECORDED["probe_states"]], probe(live), atol=1e-6)


@pytest.mark.parametrize(("done", "settles_at"), [(True, 1), (False, 2)])
def test_the_target_looks_ahead_unless_done(done, settles_at):
    agent = recorded_agent("linear", gamma=0.5, learning_rate=0.003)
    for _ in range(600):
        agent.train_short_memory(STATE, 1, 1, STATE, done)
    assert agent.q_values(STATE)[1] == pytest.approx(settles_at, abs=0.05)


@pytest.mark.parametrize(("remembered", "size", "updates"), [(0, 1, 0), (7, 1, 7), (400, 1, 300), (400, 32, 10)])
def test_replay_makes_one_update_for_each_batch(remembered, size, updates):
    agent = new_agent(SMALL.but(replay_samples=300, batch_size=size))
    for _ in range(remembered):
        agent.remember(STATE, 0, 0, STATE, False)
    agent.replay_new()
    assert int(agent.model.optimizer.iterations.numpy()) == updates


def test_q_values_follow_every_update():
    agent = new_agent(SMALL)
    agent.train_short_memory(STATE, 0, 10, STATE, True)
    agent.remember(STATE, 0, 10, STATE, True)
    before = agent.q_values(STATE)
    agent.replay_new()
    assert agent.q_values(STATE) != before
    np.testing.assert_allclose(agent.q_values(STATE), agent.model(np.array([STATE]))[0], atol=1e-6)


def test_agents_share_nothing():
    first, second = new_agent(SMALL), new_agent(SMALL)
    expected = trained_weights(SMALL, first)
    assert not np.array_equal(trained_weights(SMALL.but(gamma=0.1)), expected)
    np.testing.assert_array_equal(trained_weights(SMALL, second), expected)


def test_others_who_draw_random_numbers_meanwhile_change_nothing():
    class Disturbed(DQNAgent):
        def network(self):
            random.random()
            return super().network()

    disturbed = Disturbed(Game(), SMALL, SMALL.seed)
    np.testing.assert_array_equal(trained_weights(SMALL, disturbed), trained_weights(SMALL))


def test_without_xla_it_says_so_and_learns_the_same(monkeypatch, capsys):
    def fail(*tensors):
        raise tf.errors.InternalError(None, None, "no compiler")

    monkeypatch.setattr("snakekit.speed.internals.direct_call", lambda *_: fail)
    agent = recorded_agent("softmax")
    for transition in RECORDED["transitions"]:
        agent.train_short_memory(*transition)
    np.testing.assert_allclose(probe(agent), RECORDED["q_after"]["softmax"], atol=0.005)
    assert "XLA cannot compile here" in capsys.readouterr().out


def test_training_raises_the_score():
    settings = SMALL.but(hidden_layers=(32,), output_activation="linear", dropout=0, learning_rate=0.003)
    settings = settings.but(games=60, epsilon_games=30, replay_samples=500, board_width=8, board_height=8)
    scores = [record.score for record in train(new_agent(settings), settings)]
    assert np.mean(scores[:10]) < 2 < 8 < np.mean(scores[-10:])


def test_rewards():
    agent = new_agent(SMALL.but(food_reward=3, crash_reward=-4))

    def reward(head, food, hunger=0):
        game = Game.from_position(4, 4, [head], (1, 0), food)
        game.hunger = hunger
        game.step(0)
        return agent.set_reward(game), game.ending

    assert reward((0, 0), (1, 0)) == (3, None)
    assert reward((0, 0), (3, 3)) == (0, None)
    assert reward((3, 0), (3, 3)) == (-4, "wall")
    assert reward((0, 0), (3, 3), hunger=31) == (0, "starved")


def test_exploration_is_a_share_of_random_moves():
    agent = new_agent(SMALL)
    best = int(np.argmax(agent.q_values(STATE)))
    assert {agent.choose_action(STATE, 0) for _ in range(20)} == {best}
    assert sum(agent.choose_action(STATE, 0.6) != best for _ in range(500)) == pytest.approx(200, abs=40)


def test_memory_forgets_the_oldest_and_draws_without_replacement():
    memory = Memory(size=5, state_shape=1)
    for reward in range(8):
        memory.add([0], 0, reward, [0], False)
    assert sorted(memory.sample(100, np.random.default_rng(0))[:, 2]) == [3, 4, 5, 6, 7]


def test_a_batch_has_named_fields_and_states_of_any_shape():
    memory = Memory(size=9, state_shape=(2, 3))
    for n in range(4):
        memory.add(np.full((2, 3), n), n % 3, 10 * n, np.arange(6).reshape(2, 3) + n, n == 3)
    batch = memory.draw(9, np.random.default_rng(0))
    order = batch.state[:, 0, 0]
    assert sorted(order) == [0, 1, 2, 3]
    assert (batch.action.tolist(), batch.reward.tolist()) == ((order % 3).tolist(), (10 * order).tolist())
    assert (batch.next_state[:, 1, 0].tolist(), batch.done.tolist()) == ((order + 3).tolist(), (order == 3).tolist())


def test_asking_for_a_move_leaves_the_training_as_it_was():
    agent = new_agent(SMALL)
    for _ in train(agent, SMALL):
        assert agent.act(Game()) == np.argmax(agent.q_values(STATE))
    weights = np.concatenate([array.ravel() for array in agent.model.get_weights()])
    np.testing.assert_array_equal(weights, trained_weights(SMALL))

import csv
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import TINY

import snakekit as kit
from DQN import DQNAgent
from snakeClass import Settings, main, new_agent, train
from snakekit.run.summary import settings_that_apply
from snakekit.run.verdict import verdict


def judged(scores, q_values=((0.5, 0.3, 0.2), (0.3, 0.5, 0.2)), **changes):
    settings = Settings(**changes)
    records = [kit.GameRecord(n + 1, score, 9, "wall", settings.epsilon(n)) for n, score in enumerate(scores)]
    return verdict(records, np.array(q_values), settings)


def test_the_verdict_is_quiet_on_healthy_and_young_runs():
    assert judged([1] * 80 + [15] * 70, np.eye(3)) is None
    assert judged([1] * 80 + [25] * 40 + [8] * 30) is None
    assert judged([0] * 60) is None
    assert judged([0] * 5, [(0, 1, 0)]) is None


def test_the_verdict_names_the_fault_and_the_constants():
    line = judged([0] * 150, [(0, 1, 0)] * 2, learning_rate=0.01)
    for words in ("never learned", "always turns right", "saturated softmax", "a lower LEARNING_RATE", '"linear"'):
        assert words in line
    assert "collapsed, from a mean score of 20.0 to 1.0" in judged([20] * 120 + [1] * 30)
    assert "the agent always turns left" in judged([0] * 30, [(0.3, 0.3, 0.4)] * 2)
    assert "FOOD_REWARD" in judged([0] * 150, food_reward=0)
    assert "a higher LEARNING_RATE" in judged([0] * 150, learning_rate=1e-6)


def test_the_verdict_points_to_check_before_any_setting():
    Path("mine.py").write_text("from DQN import DQNAgent\nclass Mine(DQNAgent): ...")
    line = judged([0] * 150, variant="mine.py")
    assert line.index("check mine.py") < line.index("LEARNING_RATE")


def test_a_tables_opening_lines_leave_the_network_out():
    of_the_network = {"dropout", "hidden_layers", "output_activation"}
    assert of_the_network <= settings_that_apply(Settings()).keys()
    assert not of_the_network & settings_that_apply(Settings(variant="tabular")).keys()


def test_on_windows_tensorboard_is_refused_a_folder_that_it_cannot_write_to(refused, monkeypatch):
    monkeypatch.setattr("snakekit.run.folder.sys", SimpleNamespace(platform="win32"))
    assert "ASCII" in refused(main, *TINY, "--tensorboard", "--out", "läufe")


@pytest.mark.slow
def test_a_run_that_cannot_learn_ends_with_a_verdict(capsys):
    assert main([*TINY, "--learning-rate", "1", "--games", "25", "--epsilon-games", "3"]) == 0
    assert "Verdict: the agent never learned" in capsys.readouterr().out


@pytest.mark.slow
def test_learning_csv_and_tensorboard_hold_each_games_loss_and_q(monkeypatch):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    flags = [*TINY, "--no-compile", "--tensorboard"]
    assert main([*flags, "--games", "2", "--out", "run"]) == main([*flags, "--games", "3", "--resume", "run"]) == 0
    rows = list(csv.DictReader(Path("run/learning.csv").read_text().splitlines()))

    losses, highest, update = [], [], DQNAgent.update
    monkeypatch.setattr(DQNAgent, "update", lambda *move: losses.append(float(update(*move))))

    class Onlooker(kit.BaseWindow):
        def show(self, game, state, outputs, action):
            highest.append(max(outputs))

    settings = Settings.load(Path("run/settings.json"))
    for row, record in zip(rows, train(new_agent(settings), settings, Onlooker()), strict=True):
        expected = [record.game, np.mean(losses), np.mean(highest)]
        assert [float(row[name]) for name in ("game", "loss", "mean_q")] == pytest.approx(expected, rel=1e-5)
        losses.clear()
        highest.clear()

    events = EventAccumulator("run/tensorboard").Reload().Tensors("loss")
    assert [event.step for event in events] == [1, 2, 3]
    shown = [float(kit.tf.make_ndarray(event.tensor_proto)) for event in events]
    assert shown == pytest.approx([float(row["loss"]) for row in rows], rel=1e-5)
    assert Path("run/learning.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_training_on_keeps_a_good_agent_good_and_reaches_the_full_rate():
    settings = Settings(weights="tuned", hidden_layers=(192,), output_activation="linear", epsilon_start=0, seed=0)
    settings = settings.but(games=4, board_width=10, board_height=10, learning_rate=0.05, replay_samples=100)
    means = {}
    for games in (100, 0):
        means[games] = np.mean(
            [record.score for record in train(new_agent(settings), settings.but(warm_up_games=games))]
        )
    assert means[0] < 5 < 10 < means[100]
    agent = new_agent(settings)
    rates = [agent.learning_rate for _ in train(agent, settings.but(warm_up_games=2))]
    assert rates == pytest.approx([0.05 * 0.001, 0.05 * 0.001**0.5, 0.05, 0.05])

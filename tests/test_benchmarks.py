import sys
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import peers, race
from benchmarks.__main__ import main
from benchmarks.race import Referee, Result


def straight_on(states):
    return np.tile([1, 0, 0], (len(states), 1))


def safely_toward_the_food(states):
    """Q-values from the 11 bits, which score about 29."""
    left, right, up, down = states[:, 3:7].T
    x, y = right - left, down - up
    food_x, food_y = states[:, 8] - states[:, 7], states[:, 10] - states[:, 9]
    to_the_right = x * food_y - y * food_x
    return np.stack([x * food_x + y * food_y, to_the_right, -to_the_right], axis=1) - 10 * states[:, :3]


def test_a_race_ends_at_its_goal_or_when_its_moves_are_used_up(monkeypatch):
    monkeypatch.setattr(race, "EVALUATION_GAMES", 5)
    monkeypatch.setattr(race, "MOST_MOVES", {10: 5000})
    winner, loser = Referee(goal=10, seed=0), Referee(goal=10, seed=0)
    assert not winner.ends_race(999, safely_toward_the_food)  # no evaluation is due yet
    assert winner.ends_race(1000, safely_toward_the_food)
    assert winner.result()[:2] == (True, 1000)
    assert not loser.ends_race(5000, straight_on)
    assert loser.ends_race(5001, safely_toward_the_food)
    assert not loser.result().is_reached


def test_the_clock_stops_for_an_evaluation(monkeypatch):
    clock = SimpleNamespace(seconds=4, process_time=lambda: clock.seconds)
    monkeypatch.setattr(race, "time", clock)

    def slow_network(states):
        clock.seconds += 100
        return straight_on(states)

    referee = Referee(goal=25, seed=0)
    clock.seconds += 3
    referee.ends_race(1000, slow_network)
    assert clock.seconds > 100
    assert referee.result() == Result(is_reached=False, moves=1000, seconds=7, seconds_to_start=4)


def test_a_seed_that_misses_the_goal_counts_as_the_slowest():
    quick, slow, missed = Result(True, 1000, 5, 4), Result(True, 3000, 9, 4), Result(False, 10, 1, 1)
    assert peers.cells_of([quick, missed, slow]) == ["9.0 s", "5.0 s", "3,000", "5.0, missed, 9.0"]
    assert peers.cells_of([quick, missed, missed])[:3] == ["missed"] * 3


@pytest.mark.parametrize(("name", "words"), [("peers", 'pip install -e ".[peers]"'), ("pears", "no benchmark 'pears'")])
def test_a_benchmark_that_cannot_run_gets_one_message(monkeypatch, capsys, name, words):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    assert main([name]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message

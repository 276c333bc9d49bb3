"""A player's scores depend on its code alone: not on the clock, the command or the rest of the class."""

import json
import re
import shutil
import zipfile
from pathlib import Path
from unittest import mock

import pytest
from solutions.players import GREEDY, greedy_and
from support import DATA

from snakeClass import Settings
from snakekit.system.console import UserError
from snakelab import cli
from snakelab.agents import load_agent
from snakelab.course import baselines, referee
from snakelab.course.marking import Journal
from snakelab.course.referee import Referee
from snakelab.players import budget
from snakelab.players.budget import Budget
from snakelab.players.measure import numbered_game, play_games

pytestmark = pytest.mark.slow

SMALL = Settings(seed=1, board_width=6, board_height=6)
FIVE_TIMES_SLOWER = """
import time
quick_act = act
def act(game):
    start = time.process_time()
    move = quick_act(game)
    end = start + 5 * (time.process_time() - start)
    while time.process_time() < end:
        pass
    return move
"""


@pytest.fixture(autouse=True)
def _with_one_baseline(monkeypatch):
    monkeypatch.setattr("snakelab.commands.grade.marking.BASELINES", ["greedy"])


def player(code, name="ann"):
    Path(name).mkdir()
    Path(name, "player.py").write_text(code, "utf-8")
    return f"{name}/player.py"


def answer(capsys, *arguments):
    assert cli.main([*map(str, arguments), "--seed", "1", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def greedys_games(count, settings=SMALL):
    return play_games(load_agent("greedy"), [numbered_game(settings, number + 1) for number in range(count)])


@pytest.mark.parametrize(
    ("name", "games", "mean", "mark"),
    [
        ("virtual_snake", 3, 389.7, 1),
        ("three_copies", 20, 42.1, 1),
        ("cache", 4, None, 1),
        ("kept_game", 3, 33.7, None),
        ("own_pickle", 3, 13.0, 0),
        ("compass_numbers", 3, 0.0, 0),
    ],
)
def test_players_as_people_write_them(capsys, name, games, mean, mark):
    shutil.copytree(DATA / "players" / name, name)
    (graded,) = answer(capsys, "grade", name, "--project", "--games", games)
    greedy = sum(game.score for game in greedys_games(games, Settings(seed=1))) / games
    assert graded["mean"] == pytest.approx(greedy if mean is None else mean, abs=0.051)
    assert (graded["raised"], graded["overran"]) == (0, 0)
    assert graded["score"] == (int(mean > greedy) if mark is None else mark)
    assert not Path(name, "distances.pkl").exists()


@pytest.mark.parametrize("name", sorted(folder.name for folder in (DATA / "players").iterdir()))
def test_a_player_slowed_five_times_plays_the_same_games(name):
    shutil.copytree(DATA / "players" / name, name)
    file = Path(name, "player.py")
    usual = Referee(file, SMALL, Budget(3), is_practice=True).play()
    file.write_text(file.read_text() + FIVE_TIMES_SLOWER)
    assert Referee(file, SMALL, Budget(3)).play() == usual


def test_grade_and_evaluate_agree_on_a_player_with_memory_chance_and_a_set_of_strings(capsys, monkeypatch):
    monkeypatch.setattr(budget, "MOST_MOVES", 500)
    code = f"""{GREEDY}
import random
greedy, dice, moves = act, random.Random(random.random()), []
def act(game):
    moves.append(0)
    if (len(moves) + hash("a string")) % 7 == 0:
        return dice.choice([action for action in range(3) if not game.danger(action)] or [0])
    return greedy(game)
"""
    evaluated = answer(capsys, "evaluate", player(code))
    (graded,) = answer(capsys, "grade", "ann", "--project")
    assert (graded["games"], graded["mean"]) == (5, round(evaluated["mean"], 2))
    assert evaluated["games"] == 5


def test_the_pass_mark_is_the_named_agents_mean_in_the_games_of_both(capsys, monkeypatch):
    monkeypatch.setattr(budget, "MOST_MOVES", 4000)
    player(greedy_and("move = move if game.score < 2 else 0"))
    (graded,) = answer(capsys, "grade", "ann", "--project", "--pass-mean", "best-11-bits")
    agent = answer(capsys, "evaluate", "best-11-bits", "--games", 5)
    assert graded["games"] > 5
    assert re.fullmatch(
        rf"Its mean score in 5 games is .*, and {agent['mean']:.2f} passes.", graded["tests"][0]["output"]
    )


def test_a_pass_mean_that_is_neither_number_nor_name_is_refused(refused):
    assert "or one of random, greedy" in refused(cli.main, "grade", "ann", "--project", "--pass-mean", "gredy")


def test_a_player_that_hangs_in_every_game_gets_one_long_wait_and_keeps_its_scores(monkeypatch):
    monkeypatch.setattr(referee, "SECONDS_OF_A_HANG", 1)
    monkeypatch.setattr(referee, "_SECONDS_OF_SHORTEST_WAIT", 0.5)
    waits = []
    choose = Referee._seconds_for_a_move
    monkeypatch.setattr(Referee, "_seconds_for_a_move", lambda self: waits.append(choose(self)) or waits[-1])
    games, trouble = Referee(player(greedy_and("while game.score == 3: pass")), SMALL, Budget(2)).play()
    assert [(game.score, game.ending) for game in games] == [(3, "out of time")] * 2
    assert "player.py line 12" in trouble
    assert waits[0] == 1 > waits[-1]


def test_a_player_that_ends_its_process_at_once_is_started_once():
    file = player("import os\nopen('starts', 'a').write('x')\ndef act(game):\n    os._exit(1)")
    games, _ = Referee(file, SMALL, Budget()).play()
    assert [game.score for game in games] == [0] * 100
    assert Path("ann/starts").read_text() == "x"


def test_a_player_past_the_limit_is_not_marked_and_evaluate_warns_of_that(capsys, monkeypatch):
    monkeypatch.setattr(referee, "MINUTES_FOR_A_PLAYER", 1e-6)
    file = player(greedy_and("game.steps or print('my own note')"))
    (graded,) = answer(capsys, "grade", "ann", "--project", "--games", 2)
    assert not graded["marked"]
    assert "too slow" in graded["tests"][0]["output"]
    assert cli.main(["evaluate", file, "--games", "1"]) == 0
    assert re.match(r"my own note\nNote: marking .* is not marked", capsys.readouterr().err)


def test_a_player_that_is_still_loading_loses_no_mark(monkeypatch):
    monkeypatch.setattr(referee, "SECONDS_TO_LOAD", 1)
    with pytest.raises(UserError, match="still loading"):
        Referee(player("while True: pass"), SMALL, Budget()).play()


def test_a_players_libraries_have_one_thread(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    file = player(f"import os\nassert os.environ['OPENBLAS_NUM_THREADS'] == '1'\n{GREEDY}")
    assert Referee(file, SMALL, Budget(2)).play() == (greedys_games(2), "")


def test_a_baseline_plays_only_new_games_and_all_again_with_other_weights():
    def games(count, name="greedy"):
        return [game[:3] for game in baselines.games_of_baseline(name, SMALL, Budget(count), Journal(Path("kept")))]

    games(3)
    Path("kept").write_text(re.sub(r"\[\[\d+", "[[777", Path("kept").read_text()))
    assert games(4) == [(777, *greedys_games(1)[0][1:3]), *(game[:3] for game in greedys_games(4)[1:])]
    with mock.patch.object(baselines, "started", side_effect=AssertionError):
        assert len(games(2)) == 2
    shipped = games(2, "reference")
    shutil.copy(baselines.find_agent_file("best-11-bits"), "reference")
    with mock.patch.object(baselines, "started", side_effect=UserError("played again")), pytest.raises(UserError):
        games(len(shipped), "reference")


@pytest.mark.parametrize("trial", [["--seed", "1"], []])
def test_a_stopped_trial_lends_its_seed_to_no_other_command(capsys, trial):
    def seed_of(*flags):
        with mock.patch("snakelab.commands.grade.marking.Contest", side_effect=KeyboardInterrupt):
            assert cli.main(["grade", "ann", "--project", *flags]) == 130
        return re.search(r"seed (\d+)", capsys.readouterr().err)[1]

    player(GREEDY)
    trials = seed_of("--games", "2", *trial)
    assert seed_of() != trials
    assert (seed_of("--games", "2") == trials) == (not trial)
    assert cli.main(["grade", "--gradescope", "autograder.zip", "--project"]) == 0
    assert f"--seed {trials} " not in zipfile.ZipFile("autograder.zip").read("run_autograder").decode()

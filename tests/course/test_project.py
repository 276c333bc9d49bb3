import csv
import io
import json
import os
import re
import zipfile
from pathlib import Path
from unittest import mock

import pytest
from solutions.players import CHEATS, GREEDY, greedy_and

from snakelab import cli
from snakelab.course.catalogue import PLAYER
from snakelab.players.intervals import paired_lead

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _with_one_process_and_one_baseline(monkeypatch):
    monkeypatch.setattr("snakelab.commands.grade.marking.BASELINES", ["greedy"])
    monkeypatch.setattr("snakelab.commands.grade.marking.WORKERS", 1)


def hand_in(**players):
    for name, code in players.items():
        Path("class", name).mkdir(parents=True)
        Path("class", name, "player.py").write_text(code, "utf-8")
    return [f"class/{name}" for name in players]


def graded(capsys, *arguments):
    assert cli.main(["grade", "--project", "--games", "2", "--seed", "1", "--json", *arguments]) == 0
    return {entry["student"]: entry for entry in json.loads(capsys.readouterr().out)}


def test_no_cheat_gains_anything_even_one_that_rewrites_the_rules(capsys, monkeypatch):
    monkeypatch.setattr("snakelab.commands.grade.marking.WORKERS", 2)
    rules = greedy_and("type(game)._eat = lambda game: setattr(game, 'score', game.score + 50)")
    marks = graded(capsys, *hand_in(honest=GREEDY, score=CHEATS["score"], food=CHEATS["food"], rules=rules))
    assert cli.main(["evaluate", "greedy", "--games", "2", "--seed", "1", "--json"]) == 0
    mean = json.loads(capsys.readouterr().out)["mean"]
    assert [(entry["mean"], entry["score"]) for entry in marks.values()] == [(mean, 1)] * 4
    assert marks["honest"]["leaderboard"] == [{"name": "Mean score", "value": mean}]


def test_a_game_that_raises_or_overruns_keeps_its_score_and_what_is_not_seen_is_not_marked(capsys):
    players = hand_in(
        raises=greedy_and("assert game.score < 3"),
        hangs=greedy_and("while game.score == 4: pass"),
        broken="def act(",
        lacks="import a_package_that_the_teacher_lacks",
    )
    marks = graded(capsys, *players, "--seconds", "1", "--pass-mean", "4", "--out", "marks.csv")
    figures = [[entry[key] for key in ("mean", "raised", "overran", "score", "marked")] for entry in marks.values()]
    assert figures == [[3, 2, 0, 0, True], [4, 0, 2, 1, True], [0, 2, 0, 0, True], [0, 0, 0, 0, False]]
    assert re.search(r"Game 1: .* player.py, line 12: AssertionError", marks["raises"]["tests"][0]["output"])
    rows = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert [(row["score"], row["mean"]) for row in rows] == [("0", "3.0"), ("1", "4.0"), ("0", "0.0"), ("", "")]


def test_the_table_shows_ties_and_a_stopped_grading_goes_on_with_its_seed(capsys):
    counted = f"open({str(Path('count').resolve())!r}, 'a').write('x')\n{GREEDY}"
    arguments = ["grade", "--project", "--games", "12", *hand_in(ann=counted, bob=PLAYER.read_text("utf-8"))]
    with mock.patch("snakelab.commands.grade.report", side_effect=KeyboardInterrupt):
        assert cli.main(arguments) == 130
    seed = re.search(r"seed \d+", capsys.readouterr().err)[0]
    assert cli.main(arguments) == 0
    out = capsys.readouterr().out
    assert (seed in out, Path("count").read_text()) == (True, "x")
    first, second, last = (line.split() for line in out.splitlines()[-3:])
    assert [first[:3], second[:3], last[:2]] == [["(greedy)", "tied", "1-2"], ["ann", "tied", "1-2"], ["bob", "3"]]


def test_a_download_keeps_a_players_own_zip_and_data_whole(capsys):
    def zipped(members):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return file.getvalue()

    code = "import zipfile\nexec(zipfile.ZipFile('model.zip').read(open('data/name').read()))"
    work = zipped({"a/player.py": code, "a/model.zip": zipped({"policy": GREEDY}), "a/data/name": "policy"})
    download = {"Ada_1_assignsubmission_file/a.zip": work, "Bo_2_assignsubmission_file/01_state.py": ""}
    Path("all.zip").write_bytes(zipped(download))
    marks = graded(capsys, "all.zip")
    assert [(entry["score"], entry["marked"]) for entry in marks.values()] == [(1, True), (0, True)]


def test_a_player_is_asked_once_for_each_move_and_pays_only_for_its_own_time(capsys):
    first_only = "asked = []\ndef act(game):\n    asked.append(game.steps)\n    assert asked != [0, 0]\n    return 0"
    slow_copies = f"""{GREEDY}
import time
from snakelab.players import files
def slowly(mirror, game, follow=files.Mirror.follow):
    end = time.process_time() + 0.02 * (getattr(game, 'steps', 70) < 70)
    while time.process_time() < end: pass
    follow(mirror, game)
files.Mirror.follow = slowly"""
    marks = graded(capsys, *hand_in(first=first_only, slow=slow_copies), "--seconds", "1")
    assert [(entry["raised"], entry["overran"]) for entry in marks.values()] == [(0, 0)] * 2


def test_a_helper_or_a_draft_is_not_taken_for_the_player_nor_the_graders_folder_for_a_helper(capsys, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("teachers.py").write_text(GREEDY)
    players = hand_in(ann="from bot.player import choose as act", bob="from teachers import act")
    Path("class/ann/bot").mkdir()
    for name in ("bot/player.py", "player2.py"):
        Path("class/ann", name).write_text(GREEDY.replace("def act", "def choose"))
        os.utime(Path("class/ann", name), (2e9, 2e9))
    assert [(entry["score"], entry["marked"]) for entry in graded(capsys, *players).values()] == [(1, True), (0, False)]


def test_canvas_numbers_on_a_players_files_are_taken_off(capsys):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("doe_12_4567_player-1.py", "open('net-64.txt'); exec(open('rule.txt').read())")
        archive.writestr("doe_12_4568_rule-1.txt", GREEDY)
        archive.writestr("doe_12_4569_net-64.txt", "")
    assert graded(capsys, "all.zip")["doe"]["score"] == 1


def test_the_autograder_gives_every_student_the_same_games():
    assert cli.main(["grade", "--gradescope", "autograder.zip", "--project", "--pass-mean", "30"]) == 0
    script = zipfile.ZipFile("autograder.zip").read("run_autograder").decode()
    assert re.search(r"--project --seed \d+ --pass-mean 30.0 >", script)


def test_a_lead_must_be_larger_among_more_players():
    scores, others = [12, 22, 33, 44, 51, 63], [10, 20, 30, 40, 50, 60]
    assert paired_lead(scores, others, players=2) == pytest.approx((2.5, 1.1007), abs=1e-3)  # as a paired t-test
    assert not paired_lead(scores, others, players=30).is_clear

"""The journal only saves time: whatever happens to it, no mark changes."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from solutions import blank
from support import PROJECT

from snakelab import cli
from snakelab.course.hand_ins import class_in
from snakelab.course.marking import Journal
from snakelab.course.project import Contest, Rules
from snakelab.course.referee import Played, Referee
from snakelab.players.budget import Budget
from snakelab.players.measure import Outcome


def test_a_journal_that_cannot_be_written_says_so_once_and_keeps_its_results(capsys):
    journal = Journal(Path("no such folder/kept"))
    journal.add("one", [1])
    journal.add("two", [2])
    assert journal == {"one": [1], "two": [2]}
    assert capsys.readouterr().err.count("cannot be written") == 1


def test_a_class_is_marked_where_the_journal_can_be_neither_read_nor_removed():
    Path(".marks-so-far").mkdir()
    Path("01_state.py").write_text(blank("01_state"))
    assert cli.main(["grade", "01_state.py", "--exercises", "1"]) == 0


def test_a_damaged_line_costs_only_itself():
    Path("kept").write_bytes(b'{"one": [1]}\n12\n\xff\n{"two": [\n{"three": [3]}')
    assert Journal(Path("kept")) == {"one": [1], "three": [3]}


def test_what_is_found_while_the_program_ends_is_not_kept():
    code = """
import atexit, pathlib
from snakelab.course.marking import Journal
journal = Journal(pathlib.Path("kept"))
journal.add("early", [1])
atexit.register(journal.add, "late", [0])
"""
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(PROJECT)}, check=True)
    assert Journal(Path("kept")) == {"early": [1]}


def test_students_with_the_same_files_get_the_games_of_their_own_latest():
    for student, latest in (("ann", "player.py"), ("bob", "player (1).py")):
        Path(student).mkdir()
        Path(student, "player.py").write_text("SCORE = 10")
        Path(student, "player (1).py").write_text("SCORE = 90")
        os.utime(Path(student, latest), (2 * 10**9, 2 * 10**9))

    def play(referee):
        score = int(referee.file.read_text().removeprefix("SCORE = "))
        return Played([Outcome(score, 100, "self", 400)] * 2)

    contest = Contest(Rules(seed=1, budget=Budget(2), seconds=None, pass_mean=50), Journal())
    with mock.patch.object(Referee, "play", play):
        assert [contest.row_of(one).score for one in class_in([Path("ann"), Path("bob")]).hand_ins] == [0, 1]

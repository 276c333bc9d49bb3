"""`python -m snakelab grade`: a mark for each task in each hand-in, as a table, JSON, CSV or a filled roster."""

import argparse
from pathlib import Path

from snakekit.system.console import say_aside
from snakelab.commands.grade.flags import check_flags, exercises_in, paths_in, seconds_in
from snakelab.commands.grade.marking import mark_exercises, mark_project, save_autograder
from snakelab.commands.grade.reporting import report
from snakelab.course.hand_ins import HandIn, files_in, hand_ins_in
from snakelab.course.marking import Journal, exercise_of
from snakelab.course.project import is_player
from snakelab.course.roster import Roster

_JOURNAL = Path(".marks-so-far")


def run(flags: argparse.Namespace) -> None:
    """Whatever can be refused or must be asked comes first, before any student's code runs."""
    check_flags(flags)
    exercises = exercises_in(flags)
    journal = Journal(_JOURNAL)
    if flags.gradescope:
        save_autograder(flags, journal)
        return
    hand_ins = _hand_ins(flags)
    roster = Roster(flags.roster, flags.column, hand_ins) if flags.roster else None

    say_aside(f"Grading {len(hand_ins)} hand-in(s). This runs the students' code, and is no sandbox.")
    say_aside("After a Ctrl-C, the same command goes on from there.")
    if flags.project:
        rows, contest = mark_project(hand_ins, flags, journal)
    else:
        rows, contest = mark_exercises(hand_ins, exercises, seconds_in(flags), journal), None
    report(rows, contest, roster, flags)
    _JOURNAL.unlink(missing_ok=True)


def _hand_ins(flags: argparse.Namespace) -> list[HandIn]:
    paths = paths_in(flags)
    if flags.one_student:
        return [HandIn("you", files_in(paths[0]))]
    return hand_ins_in(paths, lambda file: exercise_of(file) or is_player(file))

"""`python -m snakelab grade`: a mark for each task in each hand-in, as a table, JSON, CSV or a filled roster."""

import argparse
from pathlib import Path

from snakekit.system.console import UserError, say_aside
from snakelab.commands.grade.flags import check_flags, exercises_in, paths_in, seconds_in
from snakelab.commands.grade.listing import say_list
from snakelab.commands.grade.marking import mark_exercises, mark_project, save_autograder
from snakelab.commands.grade.reporting import report
from snakelab.course.catalogue import PLAYER
from snakelab.course.entries import files_in
from snakelab.course.hand_ins import Class, HandIn, class_in
from snakelab.course.marking import Journal
from snakelab.course.roster import Roster

_JOURNAL = Path(".marks-so-far")


def run(flags: argparse.Namespace) -> None:
    """Whatever can be refused or must be asked comes first, before any student's code runs."""
    check_flags(flags)
    exercises = exercises_in(flags)
    journal = Journal(_JOURNAL)
    if flags.gradescope:
        save_autograder(flags)
        return
    found = _find_class(flags)
    hand_ins = found.hand_ins
    roster = Roster(flags.roster, flags.column, hand_ins) if flags.roster else None
    if flags.list:
        blanks = [PLAYER] if flags.project else [exercise.blank for exercise in exercises]
        say_list(found, blanks, roster, flags.json)
        return

    say_aside(f"Grading {len(hand_ins)} hand-in(s). This runs the students' code, and is no sandbox.")
    say_aside("After a Ctrl-C, the same command goes on from there.")
    if flags.project:
        rows, contest = mark_project(hand_ins, flags, journal)
    else:
        rows, contest = mark_exercises(hand_ins, exercises, seconds_in(flags), journal), None
    report(rows, found.left_over, contest, roster, flags)
    journal.delete_file()


def _find_class(flags: argparse.Namespace) -> Class:
    """It has at least one hand-in."""
    paths = paths_in(flags)
    if flags.one_student:
        return Class([HandIn("you", files_in(paths[0]))], left_over=[])
    found = class_in(paths, flags.reading)
    if not found.hand_ins:
        raise UserError(f"{paths[0]} is no hand-in. Name a platform's download, or a folder or a zip for each student.")
    return found

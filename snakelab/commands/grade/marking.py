"""The long work of `grade`: marking a class here, or writing an autograder that does it on Gradescope."""

import argparse
import os
import secrets
from collections.abc import Iterable

from snakekit.system.console import command_line, say, say_aside
from snakekit.system.threads import side_by_side
from snakelab.commands.grade.flags import seconds_in
from snakelab.course.catalogue import Exercise
from snakelab.course.gradescope import write_autograder
from snakelab.course.hand_ins import HandIn
from snakelab.course.marking import Journal, Row, mark_all
from snakelab.course.project import BASELINES, Contest, Rules
from snakelab.players.budget import Budget
from snakelab.players.names import NEED_NUMBA

WORKERS = min(os.cpu_count() or 1, 4)  # each may load TensorFlow, which takes most of a gigabyte


def mark_exercises(hand_ins: list[HandIn], exercises: list[Exercise], seconds: int, journal: Journal) -> list[Row]:
    """A row for each hand-in, in their order. Several are marked at a time."""

    def row_of(hand_in: HandIn) -> Row:
        marks = mark_all(hand_in.files, exercises, seconds, journal)
        return Row(hand_in, {exercise.name: mark for exercise, mark in zip(exercises, marks, strict=True)})

    return _with_progress(side_by_side(row_of, hand_ins, WORKERS), len(hand_ins))


def mark_project(hand_ins: list[HandIn], flags: argparse.Namespace, journal: Journal) -> tuple[list[Row], Contest]:
    """A row for each hand-in, in their order, and the contest that ranks them."""
    seed = _seed_of_this_command(flags, journal) if flags.seed is None else flags.seed
    say_aside(f"The games have the seed {seed}.")
    pass_mean = "greedy" if flags.pass_mean is None else flags.pass_mean
    contest = Contest(Rules(seed, Budget(flags.games), flags.seconds, pass_mean), journal)
    if not flags.one_student:
        say_aside("The baselines are playing...")
        list(side_by_side(contest.add_baseline, BASELINES, WORKERS))
    return _with_progress(side_by_side(contest.row_of, hand_ins, WORKERS), len(hand_ins)), contest


def save_autograder(flags: argparse.Namespace) -> None:
    """Write the zip for Gradescope, which marks as these flags would."""
    if flags.project:
        what = ["--project", "--seed", _new_seed() if flags.seed is None else flags.seed]
        given = {"--games": flags.games, "--seconds": flags.seconds, "--pass-mean": flags.pass_mean}
        for flag, value in given.items():
            if value is not None:
                what += [flag, value]
    else:
        what = ["--seconds", seconds_in(flags), "--exercises", flags.exercises]
    write_autograder(flags.gradescope, what, with_numba=flags.pass_mean in NEED_NUMBA)
    say(f"Saved {flags.gradescope}, which grades with {command_line(*what)}. Give it 1.5 GB of memory or more.")


def _seed_of_this_command(flags: argparse.Namespace, journal: Journal) -> int:
    """A new seed, unless this same command drew one and was then stopped. Where it writes the marks may differ."""
    key = f"seed of {flags.hand_ins} {flags.games} {flags.seconds} {flags.pass_mean}"
    if key not in journal:
        journal.add(key, [_new_seed()])
    return journal[key][0]


def _new_seed() -> int:
    return secrets.randbelow(10**9)


def _with_progress(rows: Iterable[Row], count: int) -> list[Row]:
    done = []
    for row in rows:
        done.append(row)
        say_aside(f"{len(done)} of {count} done: {row.hand_in.name}")
    return done

"""The long work of `grade`: marking a class here, or writing an autograder that does it on Gradescope."""

import argparse
import os
import secrets
from collections.abc import Iterable
from multiprocessing.pool import ThreadPool

from snakeClass import Settings
from snakekit.system.console import command_line, say, say_aside
from snakelab.commands.grade.flags import seconds_in
from snakelab.course.catalogue import Exercise
from snakelab.course.gradescope import write_autograder
from snakelab.course.hand_ins import HandIn
from snakelab.course.marking import Journal, Row, mark_all
from snakelab.course.project import BASELINES, Contest

WORKERS = min(os.cpu_count() or 1, 4)  # each may load TensorFlow, which takes most of a gigabyte


def mark_exercises(hand_ins: list[HandIn], exercises: list[Exercise], seconds: int, journal: Journal) -> list[Row]:
    """A row for each hand-in, in their order. Several are marked at a time."""

    def row_of(hand_in: HandIn) -> Row:
        marks = mark_all(hand_in.files, exercises, seconds, journal)
        return Row(hand_in, {exercise.name: mark for exercise, mark in zip(exercises, marks, strict=True)})

    with ThreadPool(WORKERS) as pool:  # whose threads do not hold up the end after Ctrl-C
        return _with_progress(pool.imap(row_of, hand_ins), len(hand_ins))


def mark_project(hand_ins: list[HandIn], flags: argparse.Namespace, journal: Journal) -> tuple[list[Row], Contest]:
    """A row for each hand-in, in their order, and the contest that ranks them."""
    seed = _seed(flags, journal)
    journal.add("seed", [seed])
    say_aside(f"The games have the seed {seed}.")
    cores = 1 if flags.one_student else WORKERS  # an autograder has little memory
    settings = Settings(variant=None, games=flags.games, seed=seed)
    contest = Contest(settings, seconds_in(flags), flags.pass_mean, journal, cores)
    for name in () if flags.one_student else BASELINES:
        say_aside(f"{name} is playing...")
        contest.add_baseline(name)
    return _with_progress(map(contest.row_of, hand_ins), len(hand_ins)), contest


def save_autograder(flags: argparse.Namespace, journal: Journal) -> None:
    """Write the zip for Gradescope, which marks as these flags would."""
    if flags.project:
        what = ["--project", "--games", flags.games, "--seed", _seed(flags, journal)]
    else:
        what = ["--exercises", flags.exercises]
    if flags.pass_mean is not None:
        what += ["--pass-mean", flags.pass_mean]
    write_autograder(flags.gradescope, ["--seconds", seconds_in(flags), *what])
    say(f"Saved {flags.gradescope}, which grades with {command_line(*what)}. Give it 1.5 GB of memory or more.")


def _seed(flags: argparse.Namespace, journal: Journal) -> int:
    return journal.get("seed", [secrets.randbelow(10**9)])[0] if flags.seed is None else flags.seed


def _with_progress(rows: Iterable[Row], count: int) -> list[Row]:
    done = []
    for row in rows:
        done.append(row)
        say_aside(f"{len(done)} of {count} done: {row.hand_in.name}")
    return done

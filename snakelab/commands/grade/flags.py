"""What the flags of `grade` ask for, and which of them do not go together."""

import argparse
import re
from pathlib import Path

from snakekit.system.console import UserError
from snakelab.course.catalogue import EXERCISES, Exercise
from snakelab.course.marking import SECONDS
from snakelab.reports.paths import check_new_file, expand_wildcards


def check_flags(flags: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail only when the whole class is marked."""
    if bool(flags.hand_ins) == bool(flags.gradescope):
        raise UserError("Name the hand-ins to mark, or give --gradescope FILE.zip, but not both.")
    if flags.list and (flags.out or flags.gradescope):
        raise UserError("--list marks nothing and writes no file. Leave out --list, or else --out and --gradescope.")
    if flags.gradescope and (flags.roster or flags.out):
        raise UserError("--gradescope only writes an autograder, and marks nobody. Leave out --roster and --out.")
    if not flags.project and (flags.pass_mean, flags.seed) != (None, None):
        raise UserError("--pass-mean and --seed are for the project. Add --project.")
    if flags.column and not flags.roster:
        raise UserError("--column names a column of the roster. Add --roster FILE.csv.")
    if flags.out:
        is_like_roster = flags.roster and flags.out.suffix == flags.roster.suffix  # Blackboard calls its text .xls
        if flags.out.suffix.lower() != ".csv" and not is_like_roster:
            raise UserError(f"--out writes a CSV file. Give it a name that ends in .csv, not {flags.out}.")
        check_new_file(flags.out)


def paths_in(flags: argparse.Namespace) -> list[Path]:
    """The files and folders to mark. Each exists, and comes once."""
    paths = list(dict.fromkeys(map(Path, expand_wildcards(flags.hand_ins))))
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no {path}. Name a platform's download, or a folder or a zip for each student.")
    return paths


def seconds_in(flags: argparse.Namespace) -> int:
    """The processor time for one exercise."""
    return flags.seconds or SECONDS


def exercises_in(flags: argparse.Namespace) -> list[Exercise]:
    """Those that --exercises names, in the course's order."""
    numbers: set[int] = set()
    for part in flags.exercises.split(","):
        span = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", part.strip())
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= len(EXERCISES):
            allowed = f"within 1-{len(EXERCISES)}, such as 1-6 or 1-3,7"
            raise UserError(f"--exercises is {flags.exercises!r}, but must lie {allowed}.")
        numbers.update(range(first, last + 1))
    return [EXERCISES[number - 1] for number in sorted(numbers)]

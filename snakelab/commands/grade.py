"""`python -m snakelab grade`: a mark for each exercise in each hand-in, as a table, JSON, CSV or a filled roster."""

import argparse
import csv
import io
import json
import os
import re
import secrets
import textwrap
from collections.abc import Iterable, Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path

from snakeClass import Settings
from snakekit.storage.files import write_atomically
from snakekit.system.console import UserError, command_line, say, say_aside
from snakelab.course.catalogue import EXERCISES, Exercise
from snakelab.course.gradescope import write_autograder
from snakelab.course.hand_ins import HandIn, files_in, hand_ins_in
from snakelab.course.marking import SECONDS, Journal, Row, exercise_of, mark_all
from snakelab.course.project import BASELINES, SECONDS_FOR_A_GAME, Contest, is_player
from snakelab.course.roster import Roster
from snakelab.reports.paths import check_new_file, expand_wildcards
from snakelab.reports.tables import as_text, console_table

WORKERS = min(os.cpu_count() or 1, 4)  # each may load TensorFlow, which takes most of a gigabyte
_JOURNAL = Path(".marks-so-far")


def run(flags: argparse.Namespace) -> None:
    paths = list(dict.fromkeys(map(Path, expand_wildcards(flags.hand_ins))))
    seconds = flags.seconds or (SECONDS_FOR_A_GAME if flags.project else SECONDS)
    exercises = _exercises_in(flags.exercises)
    journal = Journal(_JOURNAL)
    seed = journal.get("seed", [secrets.randbelow(10**9)])[0] if flags.seed is None else flags.seed
    if bool(paths) == bool(flags.gradescope):
        raise UserError("Name the hand-ins to mark, or give --gradescope FILE.zip, but not both.")
    if not flags.project and (flags.pass_mean, flags.seed) != (None, None):
        raise UserError("--pass-mean and --seed are for the project. Add --project.")
    if flags.gradescope:
        project = ["--project", "--games", flags.games, "--seed", seed]
        what = project if flags.project else ["--exercises", flags.exercises]
        what += [] if flags.pass_mean is None else ["--pass-mean", flags.pass_mean]
        write_autograder(flags.gradescope, ["--seconds", seconds, *what])
        say(f"Saved {flags.gradescope}, which grades with {command_line(*what)}. Give it 1.5 GB of memory or more.")
        return
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no {path}. Name a platform's download, or a folder or a zip for each student.")
    if flags.out:
        if flags.out.suffix.lower() != ".csv":
            raise UserError(f"--out writes a CSV file. Give it a name that ends in .csv, not {flags.out}.")
        check_new_file(flags.out)
    roster = Roster(flags.roster, flags.column) if flags.roster else None
    if flags.one_student:
        hand_ins = [HandIn("you", files_in(paths[0]))]
    else:
        hand_ins = hand_ins_in(paths, lambda file: exercise_of(file) or is_player(file))
    say_aside(f"Grading {len(hand_ins)} hand-in(s). This runs the students' code, and is no sandbox.")
    say_aside("After a Ctrl-C, the same command goes on from there.")

    def row_of(hand_in: HandIn) -> Row:
        marks = mark_all(hand_in.files, exercises, seconds, journal)
        return Row(hand_in, {exercise.name: mark for exercise, mark in zip(exercises, marks, strict=True)})

    contest = None
    if flags.project:
        journal.add("seed", [seed])
        say_aside(f"The games have the seed {seed}.")
        cores = 1 if flags.one_student else WORKERS  # an autograder has little memory
        settings = Settings(variant=None, games=flags.games, seed=seed)
        contest = Contest(settings, seconds, flags.pass_mean, journal, cores)
        for name in () if flags.one_student else BASELINES:
            say_aside(f"{name} is playing...")
            contest.add_baseline(name)
    rows = []
    with ThreadPool(WORKERS) as pool:  # whose threads do not hold up the end after Ctrl-C
        for row in map(contest.row_of, hand_ins) if contest else pool.imap(row_of, hand_ins):
            rows.append(row)
            say_aside(f"{len(rows)} of {len(hand_ins)} done: {row.hand_in.name}")
    _report(rows, contest, roster, flags)
    _JOURNAL.unlink(missing_ok=True)


def _exercises_in(text: str) -> list[Exercise]:
    spans = [re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", part.strip()) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(numbers and numbers[0] >= 1 and numbers[-1] <= len(EXERCISES) for numbers in ranges):
        raise UserError(f"--exercises is {text!r}, but must lie within 1-{len(EXERCISES)}, such as 1-6 or 1-3,7.")
    return [EXERCISES[number - 1] for number in sorted(set().union(*ranges))]


def _report(rows: list[Row], contest: Contest | None, roster: Roster | None, flags: argparse.Namespace) -> None:
    figures = [contest.figures(row.hand_in.name) if contest else {} for row in rows]
    out_of = len(rows[0].marks)
    shares = [(row.hand_in, row.score / out_of if row.is_marked else None) for row in rows]
    notes = roster.fill(shares, out_of) if roster else []
    if flags.out:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=roster.separator if roster else ",")
        writer.writerows(roster.rows if roster else _as_table(rows, figures))
        write_atomically(flags.out, f"\ufeff{text.getvalue()}")  # by which Excel knows UTF-8
    notes += [f"Saved in {flags.out}"] if flags.out else ["To save the roster, add --out FILE.csv."] if roster else []
    if unmarked := sum(mark.points is None for row in rows for mark in row.marks.values()):
        students = sum(not row.is_marked for row in rows)
        notes.append(f"Not marked: {unmarked} task(s) of {students} student(s). Their cells are empty, and not 0.")
    if flags.json:
        entries = list(map(_as_gradescope, rows, figures))
        say(json.dumps(entries[0] if flags.one_student else entries, indent=2))
    else:
        _say_table(rows, contest)
    for line in notes:
        (say_aside if flags.json else say)(line)


def _as_gradescope(row: Row, figures: dict[str, float]) -> dict[str, object]:
    tests = [
        {
            "name": name,
            "number": name[:2].lstrip("0") if name[0].isdigit() else "1",
            "score": mark.points or 0,
            "max_score": 1,
            "status": "passed" if mark.points else "failed",
            "output": f"{'Not marked. ' if mark.points is None else ''}{mark.reason} {mark.remark}".strip(),
            "marked": mark.points is not None,
        }
        for name, mark in row.marks.items()
    ]
    sums = {"score": row.score, "max_score": len(tests), "marked": row.is_marked}
    board = {"leaderboard": [{"name": "Mean score", "value": figures["mean"]}]} if figures else {}
    return {"student": row.hand_in.name, **sums, "tests": tests, **figures, **board}


def _as_table(rows: list[Row], figures: list[dict[str, float]]) -> Iterator[Iterable[object]]:
    yield ["student", "score", "max_score", *rows[0].marks, *figures[0], "remarks"]
    for row, own in zip(rows, figures, strict=True):
        score, *points = row.cells()
        numbers = [number if own["first_place"] else "" for number in own.values()]
        yield map(as_text, [row.hand_in.name, score, len(points), *points, *numbers, " | ".join(row.remarks())])


def _say_table(rows: list[Row], contest: Contest | None) -> None:
    table = [["student", *(name[:2].lstrip("0") for name in rows[0].marks), "score"]]
    for row in rows:
        score, *points = row.cells()
        table.append([row.hand_in.name, *points, score and f"{score}/{len(points)}"])
        if row.remarks():
            say(row.hand_in.name)
        for remark in row.remarks():
            say(textwrap.fill(remark, 110, initial_indent="  ", subsequent_indent="      "))
    say(f"\n{contest.table(rows) if contest else console_table(table)}")

"""The finished marks: on the screen as a table or as JSON, and in a CSV file or the teacher's roster."""

import argparse
import csv
import io
import json
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from snakekit.storage.files import write_atomically
from snakekit.system.console import say, say_aside
from snakelab.course.gradescope import leaderboard_of
from snakelab.course.marking import Mark, Row
from snakelab.course.project import Contest
from snakelab.course.roster import Roster
from snakelab.reports.tables import as_text, console_table

Figures = dict[str, float]  # a player's places and mean; empty for the exercises


def report(
    rows: list[Row], left_over: list[Path], contest: Contest | None, roster: Roster | None, flags: argparse.Namespace
) -> None:
    """Save the marks, and then show them. With --json, nothing but the JSON goes to standard output."""
    figures = [contest.figures(row.hand_in.name) if contest else {} for row in rows]
    notes = left_over_notes(left_over)
    if roster:
        notes += _fill_roster(roster, rows, flags.out)
    elif flags.out:
        _save_csv(flags.out, _as_table(rows, figures))
        notes.append(f"Saved in {flags.out}")
    notes += _not_marked(rows)

    if flags.json:
        entries = list(map(_as_gradescope, rows, figures))
        say(json.dumps(entries[0] if flags.one_student else entries, indent=2))
    else:
        _say_remarks(rows)
        say(f"\n{contest.table(rows) if contest else _exercise_table(rows)}")
    for line in notes:
        (say_aside if flags.json else say)(line)


def left_over_notes(left_over: list[Path]) -> list[str]:
    """A line for each entry that is in no student's row."""
    return [f"Left over, in nobody's row: {path}" for path in left_over]


def _fill_roster(roster: Roster, rows: list[Row], out: Path | None) -> list[str]:
    """Fill in the marks, save the roster if there is a file for it, and return what the teacher should know."""
    scores = [row.score if row.is_marked else None for row in rows]
    notes = roster.fill(scores, out_of=len(rows[0].marks))
    if not out:
        return [*notes, "To save the roster, add --out FILE.csv."]
    write_atomically(out, roster.as_bytes())
    return [*notes, f"Saved in {out}"]


def _save_csv(out: Path, table: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    write_atomically(out, f"\ufeff{text.getvalue()}")  # by which Excel knows UTF-8


def _not_marked(rows: list[Row]) -> list[str]:
    tasks = sum(mark.points is None for row in rows for mark in row.marks.values())
    if not tasks:
        return []
    students = sum(not row.is_marked for row in rows)
    return [f"Not marked: {tasks} task(s) of {students} student(s). Their cells are empty, and not 0."]


def _as_gradescope(row: Row, figures: Figures) -> dict[str, object]:
    """A student's entry in --json, which is also what Gradescope reads as its results.json."""
    entry: dict[str, object] = {
        "student": row.hand_in.name,
        "score": row.score,
        "max_score": len(row.marks),
        "marked": row.is_marked,
        "tests": [_as_test(name, mark) for name, mark in row.marks.items()],
        **figures,
    }
    if figures:
        entry["leaderboard"] = leaderboard_of(figures)
    return entry


def _as_test(name: str, mark: Mark) -> dict[str, object]:
    is_marked = mark.points is not None
    output = f"{mark.reason} {mark.remark}" if is_marked else f"Not marked. {mark.reason} {mark.remark}"
    return {
        "name": name,
        "number": name[:2].lstrip("0") if name[0].isdigit() else "1",
        "score": mark.points or 0,
        "max_score": 1,
        "status": "passed" if mark.points else "failed",
        "output": output.strip(),
        "marked": is_marked,
    }


def _as_table(rows: list[Row], figures: list[Figures]) -> Iterator[Iterable[object]]:
    yield ["student", "score", "max_score", *rows[0].marks, *figures[0], "remarks"]
    for row, own in zip(rows, figures, strict=True):
        score, *points = row.cells()
        numbers = [number if own["first_place"] else "" for number in own.values()]
        yield map(as_text, [row.hand_in.name, score, len(points), *points, *numbers, " | ".join(row.remarks())])


def _say_remarks(rows: list[Row]) -> None:
    for row in rows:
        if row.remarks():
            say(row.hand_in.name)
        for remark in row.remarks():
            say(textwrap.fill(remark, 110, initial_indent="  ", subsequent_indent="      "))


def _exercise_table(rows: list[Row]) -> str:
    table = [["student", *(name[:2].lstrip("0") for name in rows[0].marks), "score"]]
    for row in rows:
        score, *points = row.cells()
        table.append([row.hand_in.name, *points, f"{score}/{len(points)}" if row.is_marked else ""])
    return console_table(table)

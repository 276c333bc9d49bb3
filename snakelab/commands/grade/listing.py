"""`grade --list`: who was found, and which files would be marked. No student's code runs, and nothing is written."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from snakekit.system.console import UserError, say, say_aside
from snakelab.commands.grade.reporting import left_over_notes
from snakelab.course.answers import answer_in, shown
from snakelab.course.blanks import is_untouched
from snakelab.course.catalogue import PLAYER
from snakelab.course.hand_ins import Class, HandIn
from snakelab.course.roster import Roster


class _Choice(NamedTuple):
    """What would be marked for one task."""

    name: str  # the task's
    file: str | None
    note: str


def say_list(found: Class, blanks: list[Path], roster: Roster | None, as_json: bool) -> None:
    """Show each hand-in's file for each of these tasks, and then what is left over or matches nobody."""
    entries = []
    matches = roster.matches() if roster else [None] * len(found.hand_ins)
    for hand_in, rows in zip(found.hand_ins, matches, strict=True):
        choices = [_choice(hand_in, blank) for blank in blanks]
        if as_json:
            tasks = [choice._asdict() for choice in choices]
            entries.append({"student": hand_in.name, "id": hand_in.id, "roster": rows, "tasks": tasks})
        else:
            _say_hand_in(hand_in, rows, choices)
    if as_json:
        say(json.dumps(entries, indent=2))
    notes = [f"Found {len(found.hand_ins)} hand-in(s). No code was run.", *left_over_notes(found.left_over)]
    if roster:
        notes += roster.unmatched()
    for line in notes:
        (say_aside if as_json else say)(line)


def _choice(hand_in: HandIn, blank: Path) -> _Choice:
    task = "project" if blank == PLAYER else blank.stem
    try:
        answer = answer_in(hand_in.files, blank)
    except UserError as trouble:
        return _Choice(task, None, f"not marked. {trouble}")
    if answer is None:
        return _Choice(task, None, "missing")
    if not is_untouched(answer.file, blank):
        return _Choice(task, shown(answer.file), answer.remark)
    return _Choice(task, shown(answer.file), "plays as it was handed out" if blank == PLAYER else "not begun")


def _say_hand_in(hand_in: HandIn, rows: list[str] | None, choices: list[_Choice]) -> None:
    """Tasks that lack a file for the same reason share a line."""
    say(f"{hand_in.name}, id {hand_in.id}" if hand_in.id else hand_in.name)
    if rows is not None:
        say(f"  On the roster: {'; '.join(rows) or 'nobody'}")
    lacking = defaultdict(list)
    for task, file, note in choices:
        if file is None:
            lacking[note].append(task)
        else:
            say(f"  {task}: {file}  [{note}]" if note else f"  {task}: {file}")
    for note, tasks in lacking.items():
        say(f"  {', '.join(tasks)}: {note}")

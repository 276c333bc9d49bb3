"""Where in a roster are the header, the students, and their ids and names?

The platforms translate their titles. So where no English title tells, the shape of the cells does.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from snakekit.system.console import UserError
from snakelab.course.roster.sheet import SEPARATORS, Line, Sheet, Text, folded

CANVAS_TITLE = re.compile(r"(?P<name>.+?) ?\(\d+\)")  # Snake course (12345)
BLACKBOARD_TITLE = re.compile(r"(?P<name>.+?) ?(?:\[(?P<points>[^\[]*)\])? ?\|\d+")  # Lab [Total Pts: 10 Score] |12
# Moodle's "Participant 4711": a long word, or one in another script. A student number such as s4711 is none.
_PARTICIPANT = re.compile(r"(?P<word>\D{5,}+|(?=\D*[^\0-\x7f])\D++)(?P<number>\d+)")
_NAME_TITLES = ("student", "name", "full name", "last name", "first name", "lastname", "firstname", "surname")
_BLACKBOARD_USERNAME = 2  # the column after the last name and the first name
_MOST_TITLE_LINES = 20


class Student(NamedTuple):
    """A row of the roster that can take a mark."""

    line: Line
    id: str  # as a download has it: 4711
    id_cell: str  # as the roster has it: Participant 4711
    name: str

    def __str__(self) -> str:
        return f"{self.name or self.id_cell} (line {self.line.number})"


class Table(NamedTuple):
    """A roster with at least one student."""

    path: Path
    sheet: Sheet
    header: Line
    body: list[Line]  # the rows below the header that are not empty
    students: list[Student]
    id_column: int
    name_columns: list[int]
    is_moodle: bool

    @property
    def titles(self) -> list[str]:
        """The header's cells, `folded`."""
        return [folded(title) for title in self.header.cells]

    def cells(self, column: int) -> list[str]:
        """What each student has there."""
        return [student.line.cell(column) for student in self.students]

    def titles_of(self, columns: Iterable[int]) -> str:
        """For a message."""
        return "; ".join(self.header.cell(column) for column in columns)


def read_table(path: Path, expected: Iterable[str]) -> Table:
    """The roster in that file, or a UserError. `expected` are words that it may hold, as for `Text`."""
    text = Text(path, expected)
    readings = [table for separator in SEPARATORS if (table := _table_in(Sheet(text, separator), path))]
    if not readings:
        raise UserError(
            f"{path} is no roster: it has no students under a title ID or Username, nor cells like 'Participant 4711'. "
            "Give the platform's own file, or put one of those titles above the ids."
        )
    table = max(readings, key=lambda reading: len(reading.header.cells))
    _refuse_shifted_cells(table)
    return table


def _table_in(sheet: Sheet, path: Path) -> Table | None:
    """The table under the first row that is a header. A title line may stand above it."""
    lines = [line for line in sheet.lines if any(line.cells)]
    for place, header in enumerate(lines[:_MOST_TITLE_LINES]):
        titles = [folded(title) for title in header.cells]
        body = [line for line in lines[place + 1 :] if line.cells != header.cells]
        if not body or _count_filled(titles) < 2:
            continue
        participants = _participant_column(titles, body)
        is_moodle = participants is not None
        id_column = participants if is_moodle else _gradebook_id_column(titles, body)
        if id_column is None:
            continue
        name_columns = _name_columns(titles, id_column, is_moodle)
        students = _students(body, id_column, name_columns, is_moodle)
        if students:
            return Table(path, sheet, header, body, students, id_column, name_columns, is_moodle)
    return None


def _participant_column(titles: list[str], body: list[Line]) -> int | None:
    """The column of a Moodle worksheet's identifiers, if this is one. In any language it is the first with text."""
    columns = [column for column, title in enumerate(titles) if title in ("identifier", "id")]
    middle = body[len(body) // 2]  # a student's row, whatever notes stand above and below
    first_text = next((column for column, cell in enumerate(middle.cells) if cell and not cell.isdigit()), 0)
    is_gradebook = "id" in titles or any(map(BLACKBOARD_TITLE.fullmatch, titles))
    if not is_gradebook and first_text < len(titles) and titles[first_text] not in ("username", *_NAME_TITLES):
        columns.append(first_text)
    return next((column for column in columns if _heads_participants(titles, body, column)), None)


def _heads_participants(titles: list[str], body: list[Line], column: int) -> bool:
    """Whether most rows have a participant there, and these titles are the fullest row above the first of them."""
    places = [place for place, line in enumerate(body) if _PARTICIPANT.fullmatch(line.cell(column))]
    if 2 * len(places) < len(body) or _PARTICIPANT.fullmatch(titles[column]):
        return False
    return all(_count_filled(line.cells) <= _count_filled(titles) for line in body[: places[0]])


def _count_filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _gradebook_id_column(titles: list[str], body: list[Line]) -> int | None:
    """The column of Canvas' ids or Blackboard's usernames, if there is one."""
    is_blackboard = any(map(BLACKBOARD_TITLE.fullmatch, titles))
    for title in ("username",) if is_blackboard else ("id", "username"):
        if title in titles:
            return titles.index(title)
    if is_blackboard:
        return _BLACKBOARD_USERNAME
    first_assignment = next((column for column, title in enumerate(titles) if CANVAS_TITLE.fullmatch(title)), 0)
    for column in range(1, first_assignment):
        if "".join(line.cell(column) for line in body).isdigit():
            return column
    return None


def _name_columns(titles: list[str], id_column: int, is_moodle: bool) -> list[int]:
    """Moodle has the name after the id, and the others have it before."""
    if titled := [column for column, title in enumerate(titles) if title in _NAME_TITLES]:
        return titled
    if is_moodle or id_column == 0:
        return [id_column + 1]
    return list(range(id_column))


def _students(body: list[Line], id_column: int, name_columns: list[int], is_moodle: bool) -> list[Student]:
    """The rows with an id. Others hold such things as Canvas' "Points Possible"."""
    students = []
    for line in body:
        id_cell = student_id = line.cell(id_column)
        if is_moodle:
            participant = _PARTICIPANT.fullmatch(id_cell)
            student_id = participant["number"] if participant else ""
        if student_id:
            name = " ".join(line.cell(column) for column in name_columns).strip()
            students.append(Student(line, student_id, id_cell, name))
    return students


def _refuse_shifted_cells(table: Table) -> None:
    """A stray quote or separator moves the cells after it, so a mark would land in another column."""
    width = max(len(table.header.cells), min(len(student.line.cells) for student in table.students))
    for line in (table.header, *table.body):
        if line.has_stray_quote():
            raise UserError(f"Line {line.number} of {table.path} has a quote that is out of place. Correct that line.")
    for student in table.students:
        if len(student.line.cells) > width:
            raise UserError(
                f"Line {student.line.number} of {table.path} has more cells than the header. "
                f"Put quotes around a cell that holds {table.sheet.separator!r}, or give each column a title."
            )

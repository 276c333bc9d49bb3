"""Which column of a roster takes the marks, what is a full mark there, and how is a number written?"""

import re
from typing import NamedTuple

from snakekit.system.console import UserError
from snakelab.course.roster.sheet import folded
from snakelab.course.roster.table import BLACKBOARD_TITLE, CANVAS_TITLE, Table

# Moodle's "Grade" in some languages. In the others, the column is known by the maximum that follows it.
GRADE_TITLES = (
    "grade", "bewertung", "note", "calificación", "nota", "valutazione", "cijfer", "ocena", "оценка", "評点", "成绩",
)  # fmt: skip
_NO_MARK = ("", "-", "needs grading", "in progress")  # the last two are Blackboard's, for work that waits
_NUMBER = r"\d+(?:[.,]\d+)*"


class Column(NamedTuple):
    """Where the marks go."""

    place: int
    title: str
    is_new: bool
    full_mark: float | None  # None if the roster states none
    decimal_mark: str

    def written(self, mark: float) -> str:
        """The mark to two decimals at most, as this roster writes numbers."""
        return f"{mark:.2f}".rstrip("0").rstrip(".").replace(".", self.decimal_mark)


def holds_mark(cell: str) -> bool:
    """Whether writing there would lose something. A letter grade is a mark too."""
    return folded(cell) not in _NO_MARK


def choose_column(table: Table, title: str | None) -> Column:
    """The column with that title, or a new one. With no title, the only one for marks, if it is empty.

    Anything else is a UserError that asks for `--column`.
    """
    place = _titled(table, title) if title else _only_empty_column(table)
    if place is None:
        return _new_column(table, str(title))
    title = table.header.cell(place)
    if place == table.id_column or (place in table.name_columns and any(table.cells(place))):
        raise UserError(f"The column '{title}' of {table.path} says who the students are. Give --column another.")
    if table.is_moodle and _is_scale(table, place + 1):
        raise UserError(
            f"The column '{title}' of {table.path} takes the words of a scale. "
            "Set the assignment's grade to points in Moodle, and download the worksheet again."
        )
    maximum = _stated_maximum(table, place)
    return Column(place, title, False, _full_mark(table, maximum), _decimal_mark(table, maximum))


def _new_column(table: Table, title: str) -> Column:
    if not (title.isascii() or table.sheet.text.is_unicode):
        raise UserError(
            f"{table.path} has no column '{title}', and its encoding may lack those letters. "
            "Save it as CSV UTF-8, or give --column a title in the letters A to Z."
        )
    place = max(len(line.cells) for line in (table.header, *table.body))
    return Column(place, title, True, None, _decimal_mark(table, ""))


def _titled(table: Table, title: str) -> int | None:
    """The title may lack what the platform adds to an assignment's name."""
    whole = [place for place, other in enumerate(table.titles) if other == folded(title)]
    short = [place for place, other in enumerate(table.titles) if _assignment_name(other) == folded(title)]
    places = whole or short
    if len(places) > 1:
        raise UserError(
            f"'{title}' fits {len(places)} columns of {table.path}: {table.titles_of(places)}. "
            "Give --column the whole title, or rename one of them."
        )
    return places[0] if places else None


def _assignment_name(title: str) -> str | None:
    found = BLACKBOARD_TITLE.fullmatch(title) or CANVAS_TITLE.fullmatch(title)
    return found["name"] if found else None


def _only_empty_column(table: Table) -> int:
    places = _moodle_grade_columns(table) if table.is_moodle else _assignment_columns(table)
    if len(places) != 1:
        among = table.titles_of(places or range(len(table.titles)))
        raise UserError(
            f"It is unclear which column of {table.path} takes the marks. Name it with --column: {among}. "
            "A new title adds a column."
        )
    (place,) = places
    if count := sum(map(holds_mark, table.cells(place))):
        title = table.header.cell(place)
        raise UserError(
            f"The column '{title}' of {table.path} already holds {count} mark(s). "
            f'To replace them, add --column "{title}". To keep them, give --column a new title.'
        )
    return place


def _assignment_columns(table: Table) -> list[int]:
    """Those of Canvas or Blackboard, without the totals that Blackboard works out: "[Total Pts: up to 30]"."""
    places = []
    for place, title in enumerate(table.titles):
        blackboard = BLACKBOARD_TITLE.fullmatch(title)
        is_total = blackboard and blackboard["points"] and not _stated_maximum(table, place)
        if _assignment_name(title) and not is_total:
            places.append(place)
    return places


def _moodle_grade_columns(table: Table) -> list[int]:
    """Those that may be the grade: by their title, or as a column for numbers just before a maximum."""
    titles = table.titles
    if "grade" in titles and "identifier" in titles:
        return [place for place, title in enumerate(titles) if title == "grade"]
    titled = [place for place, title in enumerate(titles) if title in GRADE_TITLES]
    shaped = [place for place in range(len(titles)) if _takes_numbers(table, place) and _one_number(table, place + 1)]
    return [place for place in titled if place in shaped] or sorted(titled + shaped)


def _takes_numbers(table: Table, place: int) -> bool:
    return all(re.fullmatch(_NUMBER, cell) for cell in table.cells(place) if holds_mark(cell))


def _one_number(table: Table, place: int) -> str:
    """The number that all students have in that column, or ""."""
    cell, *others = set(table.cells(place))
    return cell if not others and re.fullmatch(_NUMBER, cell) else ""


def _is_scale(table: Table, place: int) -> bool:
    """In place of a maximum, Moodle may list a scale's words, one a line."""
    cell, *others = set(table.cells(place))
    return folded(table.header.cell(place)) == "scale" or (not others and "\n" in cell)


def _stated_maximum(table: Table, place: int) -> str:
    """The full mark of a column as the roster writes it, or "" if it states none."""
    if table.is_moodle:
        return _moodle_maximum(table, place)
    if blackboard := BLACKBOARD_TITLE.fullmatch(folded(table.header.cell(place))):
        points = re.search(rf": ?({_NUMBER})", blackboard["points"] or "")
        return points[1] if points else ""
    for line in table.body:
        # A row below the students is more likely the teacher's own, with the class's mean.
        is_above = line.number < table.students[0].line.number
        is_points_possible = is_above or "points possible" in map(folded, line.cells)
        if is_points_possible and re.fullmatch(_NUMBER, line.cell(place)):
            return line.cell(place)
    return ""


def _moodle_maximum(table: Table, place: int) -> str:
    """It follows the grade, though a teacher may have put a column between them."""
    titles = table.titles
    if titles[place] not in GRADE_TITLES:
        return _one_number(table, place + 1)
    later = [titles.index("maximum grade")] if "maximum grade" in titles else range(place + 1, len(titles))
    for other in later:
        if maximum := _one_number(table, other):
            return maximum
    raise UserError(
        f"{table.path} does not say what a full mark in '{table.header.cell(place)}' is. "
        "The next column must hold the maximum, the same in each row. Download the worksheet again."
    )


def _full_mark(table: Table, maximum: str) -> float | None:
    """The value of 10, 12,5 or 1,000.00. A maximum of 0 scales nothing, and counts as none."""
    if re.fullmatch(r"\d{1,3}(?:[.,]\d{3})+", maximum):
        raise UserError(
            f"The full mark {maximum} in {table.path} may have thousands or decimals. Write it with neither mark."
        )
    *whole, last = re.split("[.,]", maximum)
    value = float(f"{''.join(whole)}.{last}") if whole else float(last or 0)
    return value or None


def _decimal_mark(table: Table, maximum: str) -> str:
    """That of the full mark, or of the other numbers. With none to go by, semicolons imply a decimal comma."""
    if found := re.search(r"([.,])\d+$", maximum):
        return found[1]
    cells = [cell for line in table.body for cell in line.cells]
    marks = [found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d\d?", cell))]
    usual_first = ",." if table.sheet.separator == ";" else ".,"
    return max(usual_first, key=marks.count)

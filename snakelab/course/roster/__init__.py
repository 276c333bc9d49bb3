"""The teacher's own table of the class: Moodle's grading worksheet, or Canvas' or Blackboard's gradebook."""

from collections.abc import Sequence
from pathlib import Path

from snakelab.course.hand_ins import HandIn
from snakelab.course.roster.columns import GRADE_TITLES, choose_column, holds_mark
from snakelab.course.roster.matching import GROUP_TITLES, match, words
from snakelab.course.roster.table import read_table
from snakelab.reports.tables import as_text


class Roster:
    """A roster whose rows are matched to a class's hand-ins, and whose column for the marks is chosen.

    Every doubt is a UserError when it is made, so make it before the long work. Filling it in cannot fail.
    """

    def __init__(self, path: Path, column: str | None, hand_ins: list[HandIn]) -> None:
        """`column` is the title of the column that takes the marks. A new title adds one."""
        names = [column or "", *(hand_in.name for hand_in in hand_ins)]
        expected = [*GRADE_TITLES, *GROUP_TITLES, *words(" ".join(names))]
        self._table = read_table(path, expected)
        self._hand_ins = hand_ins
        self._owners = match(self._table, hand_ins)
        self._column = choose_column(self._table, column)

    def fill(self, scores: Sequence[float | None], out_of: int) -> list[str]:
        """Enter a score for each hand-in, in their order, and return what to tell the teacher.

        None is "not marked", and leaves the cell as it is.
        """
        column = self._column
        if column.is_new:
            self._add_column()
        full_mark = column.full_mark or out_of
        filled = 0
        kept = []
        for students, score in zip(self._owners, scores, strict=True):
            for student in students:
                if score is not None:
                    self._table.sheet.write(student.line, column.place, column.written(score / out_of * full_mark))
                    filled += 1
                elif holds_mark(student.line.cell(column.place)):
                    kept.append(student.name)
        which = "the new column" if column.is_new else "the column"
        return [
            f"Filled {which} '{column.title}' with {filled} mark(s), out of {column.written(full_mark)}.",
            *_listed("Not marked, so the roster's earlier mark stays", kept),
            *self.unmatched(),
        ]

    def _add_column(self) -> None:
        table = self._table
        table.sheet.write(table.header, self._column.place, str(as_text(self._column.title)))
        for line in table.body:
            table.sheet.write(line, self._column.place, "")

    def matches(self) -> list[list[str]]:
        """For each hand-in, the students who would get its mark, each with their line of the file."""
        return [list(map(str, students)) for students in self._owners]

    def unmatched(self) -> list[str]:
        """Lines that name whoever is only on the roster, or only among the hand-ins."""
        matched = {student.line.number for students in self._owners for student in students}
        absent = [student for student in self._table.students if student.line.number not in matched]
        strangers = [hand_in for hand_in, students in zip(self._hand_ins, self._owners, strict=True) if not students]
        return [
            *_listed("On the roster, with no hand-in", [student.name or student.id_cell for student in absent]),
            *_listed("Handed in, but not on the roster", [hand_in.name for hand_in in strangers]),
        ]

    def as_bytes(self) -> bytes:
        """The teacher's file, byte for byte, but for what `fill` entered."""
        return self._table.sheet.as_bytes()


def _listed(title: str, names: list[str]) -> list[str]:
    return [f"{title}: {'; '.join(names)}"] if names else []

"""Which rows of a roster does each hand-in's mark go to?"""

import re
import unicodedata

from snakekit.system.console import UserError
from snakelab.course.hand_ins import HandIn
from snakelab.course.roster.sheet import folded
from snakelab.course.roster.table import Student, Table

# Moodle's "Group" in some languages. In the others, the column is known by the names of the groups in it.
GROUP_TITLES = (
    "group", "gruppe", "groupe", "grupo", "gruppo", "groep", "grupp", "grupa", "группа", "グループ", "小组", "그룹",
)  # fmt: skip
_ANONYMOUS = "anon"  # Canvas' name for everybody under anonymous grading


def match(table: Table, hand_ins: list[HandIn]) -> list[list[Student]]:
    """For each hand-in, its student, its group's members, or nobody. No student is there twice.

    It is a UserError if nobody matches, or if there is doubt about whose a mark would be.
    """
    _refuse_anonymous_ids(table, hand_ins)
    group_column = _group_column(table, hand_ins)
    if group_column is None:
        owners = [_author(table, hand_in) for hand_in in hand_ins]
        _refuse_numbers_of_others(table, hand_ins, owners)
    else:
        _refuse_ids_as_groups(table, group_column, hand_ins)
        owners = [_members(table, group_column, hand_in) or _named_author(table, hand_in) for hand_in in hand_ins]
    if not any(owners):
        raise _nobody_matches(table, hand_ins[0])
    _refuse_shared_rows(hand_ins, owners)
    return owners


def words(name: str) -> list[str]:
    """The parts of a name, `folded`, as a roster and a file name both have them."""
    return re.findall(r"[^\s,._()-]+", re.sub("['\u2019/]", "", folded(name)))


def _has_name(student: Student, hand_in: HandIn) -> bool:
    """The parts may come in any order, or be run together in the roster's."""
    theirs = words(student.name)
    given = words(hand_in.plain_name)
    return bool(given) and (sorted(given) == sorted(theirs) or given == ["".join(theirs)])


def _with_id(table: Table, wanted: str) -> list[Student]:
    """Letter case counts only where it has to, and so do the zeros that a spreadsheet drops or adds: 042, 42.0."""
    exact = [student for student in table.students if wanted in (student.id, student.id_cell)]
    return exact or [student for student in table.students if _loose(student.id) == _loose(wanted)]


def _loose(student_id: str) -> str:
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", student_id)
    return number[1] if number else folded(student_id)


def _author(table: Table, hand_in: HandIn) -> list[Student]:
    """One student or none: by the platform's id, or else by the name or the id that a folder is called."""
    if hand_in.group:
        return []
    if hand_in.id:
        students = _with_id(table, hand_in.id)
    elif table.is_moodle and hand_in.plain_name.isdigit():
        students = []  # nobody knows their own participant's number, so this is some other number
    else:
        students = [student for student in table.students if _has_name(student, hand_in)]
        students = students or _with_id(table, hand_in.plain_name)
    if len(students) > 1:
        fix = "Delete the row that is too many" if hand_in.id else f"Rename it to its id, such as {students[0].id_cell}"
        rows = " and ".join(map(str, students))
        raise UserError(f"The hand-in '{hand_in.name}' fits several rows of {table.path}: {rows}. {fix}.")
    return students


def _named_author(table: Table, hand_in: HandIn) -> list[Student]:
    """Among groups a number proves nothing, since it may be a group's. The name has to agree."""
    return [student for student in _author(table, hand_in) if _has_name(student, hand_in)]


def _group_column(table: Table, hand_ins: list[HandIn]) -> int | None:
    """The column that holds the hand-ins' names, if they are groups.

    Moodle names a group's folder just as it names a student's, so often only the worksheet tells.
    """
    column = _column_with_most(table, _titled_as_groups(table), hand_ins)
    if column is not None or not table.is_moodle:
        return column
    if _are_students(table, hand_ins):
        return None  # whose names may also stand in a column of partners
    others = [column for column in range(len(table.titles)) if column not in (table.id_column, *table.name_columns)]
    column = _column_with_most(table, others, hand_ins)
    if column is not None:
        _refuse_namesakes_as_group(table, column, hand_ins)
    return column


def _titled_as_groups(table: Table) -> list[int]:
    return [column for column, title in enumerate(table.titles) if title in GROUP_TITLES]


def _are_students(table: Table, hand_ins: list[HandIn]) -> bool:
    """One name with its own id proves it. A name alone does not, since a group may be called after a member."""
    named = [hand_in for hand_in in hand_ins if any(_has_name(student, hand_in) for student in table.students)]
    return 2 * len(named) > len(hand_ins) or any(_named_author(table, hand_in) for hand_in in named)


def _column_with_most(table: Table, columns: list[int], hand_ins: list[HandIn]) -> int | None:
    """Of these columns, the one that names most hand-ins. None if they name none."""
    names = {_as_in_file_name(hand_in.plain_name) for hand_in in hand_ins} - {""}
    counts = {column: len(names.intersection(map(_as_in_file_name, table.cells(column)))) for column in columns}
    most = max(counts.values(), default=0)
    if most == 0:
        return None
    best = [column for column in columns if counts[column] == most]
    if any(table.cells(column) != table.cells(best[0]) for column in best):
        raise UserError(
            f"It is unclear which column of {table.path} holds the groups: {table.titles_of(best)}. "
            "Give that one, and no other, the title Group."
        )
    return best[0]


def _refuse_namesakes_as_group(table: Table, column: int, hand_ins: list[HandIn]) -> None:
    """If each number is also that of a member, the column may hold students' names, of which two are the same."""
    groups = [(hand_in, members) for hand_in in hand_ins if (members := _members(table, column, hand_in))]
    may_be_students = all(hand_in.id in [member.id for member in members] for hand_in, members in groups)
    if may_be_students and any(len(members) > 1 for _, members in groups):
        raise UserError(
            f"It is unclear whether the column '{table.header.cell(column)}' of {table.path} names groups or students. "
            "Give it the title Group, or the title Full name."
        )


def _refuse_ids_as_groups(table: Table, column: int, hand_ins: list[HandIn]) -> None:
    """In a teacher's own table, a folder called 3 may be the work of student 3 or of group 3."""
    if table.is_moodle:
        return
    for hand_in in hand_ins:
        is_named_by_teacher = not (hand_in.id or hand_in.group)
        if is_named_by_teacher and _with_id(table, hand_in.plain_name) and _members(table, column, hand_in):
            raise UserError(
                f"In {table.path}, the hand-in '{hand_in.name}' fits both an id and a group. If it is one student's, "
                f"give the column '{table.header.cell(column)}' another title. If not, put a word in the groups' names."
            )


def _as_in_file_name(name: str) -> str:
    """Without the characters that Moodle drops or replaces there."""
    kept = re.sub(r"""[&<>"`|':\\/*?]""", "", unicodedata.normalize("NFC", name))
    return " ".join(kept.replace("_", " ").split())


def _members(table: Table, column: int, hand_in: HandIn) -> list[Student]:
    name = _as_in_file_name(hand_in.plain_name)
    members = [student for student in table.students if name and _as_in_file_name(student.line.cell(column)) == name]
    groups = sorted({member.line.cell(column) for member in members})
    if len(groups) > 1:
        raise UserError(
            f"The hand-in '{hand_in.name}' fits several groups in {table.path}: {'; '.join(groups)}. "
            "Give them names that differ in a letter or a digit, and download both files again."
        )
    return members


def _refuse_anonymous_ids(table: Table, hand_ins: list[HandIn]) -> None:
    """Canvas may make up ids that no gradebook has. One of those that happens to be a student's is not theirs."""
    anonymous = [hand_in for hand_in in hand_ins if hand_in.id and hand_in.plain_name == _ANONYMOUS]
    if not all(_with_id(table, hand_in.id) for hand_in in anonymous):
        raise UserError(
            f"The download is anonymous, and {table.path} lacks its ids. Leave out --roster, and enter the marks by "
            "those ids. Or turn anonymous grading off in Canvas, and download the hand-ins again."
        )


def _refuse_numbers_of_others(table: Table, hand_ins: list[HandIn], owners: list[list[Student]]) -> None:
    """An id decides, even where a name has changed. But not where the names show that the ids mean something else."""
    pairs = [(hand_in, own[0]) for hand_in, own in zip(hand_ins, owners, strict=True) if hand_in.id and own]
    doubtful = [(hand_in, student) for hand_in, student in pairs if not _bears_out(table, student, hand_in)]
    for hand_in, student in doubtful:
        if namesake := next((other for other in table.students if _has_name(other, hand_in)), None):
            raise UserError(
                f"In {table.path}, the hand-in '{hand_in.name}' has the id of {student} and the name of {namesake}. "
                "Download the roster and the hand-ins from the same assignment."
            )
    is_anonymous = len(hand_ins) > 1 and len({hand_in.plain_name for hand_in in hand_ins}) == 1
    if table.is_moodle and doubtful and len(doubtful) == len(pairs) and not is_anonymous:
        hand_in, student = doubtful[0]
        raise UserError(
            f"Numbers in {table.path} match, but no name does: {hand_in.id} is '{hand_in.name}' in the download and "
            f"{student} there. Give this assignment's worksheet as Moodle wrote it, with any column Group."
        )


def _bears_out(table: Table, student: Student, hand_in: HandIn) -> bool:
    """Whether the hand-in's name is to be found in the row, or the row's in the hand-in's.

    The student's group does not count: a hand-in with much the same name has a group's number.
    """
    groups = _titled_as_groups(table)
    cells = [cell for column, cell in enumerate(student.line.cells) if column not in groups]
    given = set(words(hand_in.plain_name))
    theirs = set(words(student.name))
    in_row = words(" ".join([student.id_cell.removesuffix(student.id), *cells]))
    return _has_name(student, hand_in) or given.issubset(in_row) or (bool(theirs) and theirs <= given)


def _nobody_matches(table: Table, example: HandIn) -> UserError:
    student = table.students[0]
    if example.group:
        sides = f"The hand-ins are those of groups, such as '{example.group}', and no column names them"
    elif example.id:
        sides = f"The hand-ins have ids such as {example.id} ({example.name}), and its rows such as {student.id}"
    else:
        sides = f"The hand-ins have names such as '{example.name}', and its rows such as '{student.name}'"
    return UserError(f"Nobody in {table.path} matches a hand-in. {sides}. Give the roster of this assignment.")


def _refuse_shared_rows(hand_ins: list[HandIn], owners: list[list[Student]]) -> None:
    taken: dict[int, HandIn] = {}
    for hand_in, students in zip(hand_ins, owners, strict=True):
        for student in students:
            if rival := taken.get(student.line.number):
                raise UserError(
                    f"Two hand-ins, '{rival.name}' and '{hand_in.name}', fit the roster's row of {student}. "
                    "Take away the one that does not count."
                )
            taken[student.line.number] = hand_in

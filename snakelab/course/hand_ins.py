"""Whose files are these? Each entry of what the teacher gave ends in one hand-in, or is named as left over."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

from snakekit.system.console import UserError
from snakelab.course.answers import is_code
from snakelab.course.downloads import Author, Submission, others_than, unmistakable_in
from snakelab.course.entries import Entry, File, entry_at
from snakelab.course.folders import (
    classes_among,
    doubtful_depth,
    evident_depth,
    holds_download,
    levels_in,
    name_on,
    possible_students,
    submissions_among,
    way_down,
)

Reading = Literal["student", "class"]  # what each path holds, if the teacher has said so

_MOST_NAMES = 4  # in one message


class HandIn(NamedTuple):
    """The work of one student or one group. No two of a class have the same name."""

    name: str
    files: list[File]
    id: str = ""  # on the platform
    group: str = ""  # the name of a Moodle group, if the download shows that it is one; then there is no id
    place: str = ""  # where it lies, if it has no id

    @property
    def plain_name(self) -> str:
        """Without the id or the place that tells two hand-ins of one name apart."""
        return self.name.removesuffix(f" ({self.id or self.place})")


class Class(NamedTuple):
    """All that was found."""

    hand_ins: list[HandIn]
    left_over: list[Path]  # entries that are nobody's; a zip counts as a folder


def class_in(paths: list[Path], reading: Reading | None = None) -> Class:
    """The hand-ins in downloads, in folders of a class, or in a folder or a zip for each student.

    Where one folder can be read both as a student and as a class, and `reading` does not say, a UserError asks.
    """
    entries = [entry_at(path) for path in paths]
    sorter = _Sorter(reading, paths)
    if len(entries) == 1 and reading != "student":
        sorter.add_student_or_class(entries[0])
    else:
        sorter.add_class(entries)
    return Class(sorter.hand_ins(), sorter.left_over)


class _Sorter:
    """Gives each entry to its author, or to `left_over`."""

    def __init__(self, reading: Reading | None, given: list[Path]) -> None:
        self._reading = reading
        self._given = given
        self._files: dict[Author, list[File]] = defaultdict(list)
        self._places: dict[Author, Path] = {}  # of those who are known only by a name
        self.left_over: list[Path] = []

    def add_student_or_class(self, entry: Entry) -> None:
        """The class may lie some folders down. What lies beside those folders is then taken as added to it."""
        if submissions := unmistakable_in([entry]):
            self._add_submissions(submissions)
            return
        levels = levels_in(entry)
        depth = self._depth_of_class(entry, levels)
        if depth is None:
            self._add_student(entry)
            return
        self.add_class(levels[depth])
        for level in levels[:depth]:
            wrapper = way_down(level)
            self._add_plain([other for other in level if other is not wrapper], are_added=True)

    def _depth_of_class(self, entry: Entry, levels: list[list[Entry]]) -> int | None:
        """Which of the levels holds the students, or None if all is one student's."""
        depth = evident_depth(levels)
        if depth is not None:
            return depth
        depth = doubtful_depth(levels)
        if depth is not None and self._reading is None:
            raise _question(entry, levels[depth], "Add --as student or --as class.")
        return depth

    def add_class(self, entries: list[Entry]) -> None:
        """Entries side by side: those of a download, or one for each student."""
        submissions = submissions_among(entries, may_be_one_name=self._reading != "student")
        self._add_submissions(submissions)
        self._add_plain(others_than(submissions, entries), are_added=bool(submissions))

    def _add_plain(self, entries: list[Entry], are_added: bool) -> None:
        """Entries that no platform named. A folder that was added to a class is a student's only if it holds code."""
        students = []
        for entry in entries:
            if self._is_a_class(entry):
                self.add_student_or_class(entry)
            elif self._is_a_students(entry, are_added):
                students.append(entry)
            else:
                self.left_over.append(entry.where)
        if self._reading is None:
            self._refuse_classes_as_students(students)
        for entry in students:
            self._add_student(entry)

    def _is_a_class(self, entry: Entry) -> bool:
        if self._reading and entry.where in self._given:
            return self._reading == "class" and entry.is_folder
        return holds_download(entry)

    def _is_a_students(self, entry: Entry, is_added: bool) -> bool:
        has_code = any(is_code(file) or file.trouble for file in entry.files)
        if entry.is_folder:
            return has_code or not is_added
        return bool(name_on(entry)) or (has_code and entry.where in self._given and not is_added)

    def _refuse_classes_as_students(self, students: list[Entry]) -> None:
        """A folder that stands for a student may itself be a class, such as one of several sections."""
        for entry in classes_among(students):
            if entry.where in self._given:
                fix = "Add --as student or --as class, to say what each path holds."
            else:
                fix = "If it is one student's, add --as class. If not, give it as a path of its own, with --as class."
            raise _question(entry, levels_in(entry)[-1], fix)

    def _add_student(self, entry: Entry) -> None:
        """Side by side, a zip and the folder unpacked from it are one student's, and so are files with one name on."""
        author = Author(source=str(entry.where.resolve().parent), name=name_on(entry) or entry.title, id="")
        self._places.setdefault(author, entry.where)
        self._files[author] += entry.files

    def _add_submissions(self, submissions: list[Submission]) -> None:
        for submission in submissions:
            self._files[submission.author] += submission.files

    def hand_ins(self) -> list[HandIn]:
        """In the order in which they were found. Those who share a name get their id or their place after it."""
        counts = Counter(author.name for author in self._files)
        hand_ins = []
        for author, files in self._files.items():
            name = author.name
            place = "" if author.id else str(self._places.get(author, author.source))
            if counts[name] > 1 or not name:
                name = f"{name} ({author.id or place})".lstrip()
            group = author.name if author.is_group else ""
            hand_ins.append(HandIn(name, files, author.id, group, place))
        return hand_ins


def _question(entry: Entry, level: list[Entry], fix: str) -> UserError:
    names = list(possible_students(level))
    listed = ", ".join(names if len(names) <= _MOST_NAMES else [*names[:_MOST_NAMES], "..."])
    return UserError(f"{entry.where} may be one student's work, or a class with the students {listed}. {fix}")

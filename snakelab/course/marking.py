"""The marks for a hand-in. `course` and `grade` both use them, so student and teacher see the same."""

import contextlib
import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from snakeClass import Settings
from snakekit.system.console import UserError, say_aside
from snakekit.system.scratch import scratch_folder
from snakelab.course.answers import answer_in, exercise_of, is_player
from snakelab.course.blanks import is_untouched
from snakelab.course.catalogue import Exercise
from snakelab.course.entries import File, beside
from snakelab.course.hand_ins import HandIn
from snakelab.course.verdicts import examined

SECONDS = 30  # of processor time for one exercise; the slowest right answers take 3
_OURS = {"dqn", "snakeclass", "snakekit", "snakelab", "variants"}  # all are marked against our copy of these
_MOST_STRAY_NAMES = 3  # more files than this are helpers, and no answer by a wrong name


class Mark(NamedTuple):
    """What one task has earned, and why."""

    status: str  # solved, not solved, not begun, missing or not marked
    reason: str
    remark: str = ""  # which of several versions

    @property
    def points(self) -> int | None:
        """1 or 0, or None if it is not marked."""
        return None if self.status == "not marked" else int(self.status == "solved")


class Row(NamedTuple):
    """One hand-in's marks."""

    hand_in: HandIn
    marks: dict[str, Mark]  # by the exercise's name, or "project"

    @property
    def score(self) -> int:
        """The sum of what is marked."""
        return sum(mark.points or 0 for mark in self.marks.values())

    @property
    def is_marked(self) -> bool:
        """Whether every task is, so that the sum can be given back."""
        return all(mark.points is not None for mark in self.marks.values())

    def cells(self) -> list[str]:
        """What is not marked stays empty, and so does the sum."""
        numbers = [self.score if self.is_marked else None, *(mark.points for mark in self.marks.values())]
        return ["" if number is None else str(number) for number in numbers]

    def remarks(self) -> list[str]:
        """What to tell the teacher. Exercises with the same cause share a line."""
        numbers = defaultdict(list)
        for name, mark in self.marks.items():
            for cause in filter(None, [_short_cause(mark), mark.remark]):
                numbers[cause].append(name[:2].lstrip("0"))
        if "project" in self.marks:
            return list(numbers)
        return [f"Exercise {', '.join(found)}: {cause}" for cause, found in numbers.items()]


def _short_cause(mark: Mark) -> str:
    if mark.status == "solved":
        return ""
    if mark.status == "not solved":
        return mark.reason.partition("\n")[0]
    if mark.status == "not marked":
        return f"not marked. {mark.reason}"
    return mark.status


class Journal(dict[str, list]):
    """Finished marks, by a digest of what was marked. With a file, they outlast a stop. Threads may share it.

    The file only saves time, so one that cannot be read, written or deleted is no error.
    """

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._has_warned = False
        self._writing = threading.Lock()  # on Windows, two appends at once can land in the same place
        for line in _lines_in(file) if file else ():
            with contextlib.suppress(ValueError, TypeError):  # a kill may have cut it short
                self.update(json.loads(line))

    def add(self, key: str, result: Sequence) -> None:
        """Keep a result, which must be fit for JSON. It is in the file when this returns."""
        self[key] = list(result)
        if not threading.main_thread().is_alive():
            return  # after Ctrl-C, a thread may fail a student's copy because that is being removed
        with self._writing:
            self._append(f"\n{json.dumps({key: result})}")

    def delete_file(self) -> None:
        """So that the next command begins anew."""
        if self._file:
            with contextlib.suppress(OSError):
                self._file.unlink()

    def _append(self, text: str) -> None:
        if not self._file:
            return
        try:
            with self._file.open("a") as file:
                file.write(text)
        except OSError:
            if not self._has_warned:
                say_aside(f"Note: {self._file} cannot be written here, so a later command must do this work again.")
            self._has_warned = True


def _lines_in(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().splitlines()
    except OSError:
        return []


def copied(files: dict[PurePosixPath, File], folder: Path) -> str:
    """Write the files into the folder. The digest returned changes with them, and with our own scripts."""
    digest = hashlib.sha256(Settings.fingerprint().encode())
    for path, file in files.items():
        content = file.read()
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
        digest.update(str(path).encode() + content)
    return digest.hexdigest()


def mark_all(files: list[File], exercises: Sequence[Exercise], seconds: int, journal: Journal) -> list[Mark]:
    """One student's mark for each of these exercises. This runs their code, in a copy."""
    marks = {}
    waiting = {}  # each exercise's copy, and its key
    with scratch_folder() as temporary:
        for exercise in exercises:
            folder = temporary / exercise.name
            try:
                marks[exercise], file = _found(exercise, files)
                if file:
                    digest = copied(_with_helpers(file, files), folder)
                    waiting[exercise] = folder / file.path.name, f"{digest} {seconds}"
            except (UserError, OSError) as trouble:
                marks[exercise] = Mark("not marked", str(trouble))
        results = examined(waiting, seconds, journal)
    for exercise, (status, reason) in results.items():
        marks[exercise] = Mark(status, reason, marks[exercise].remark)
    return [marks[exercise] for exercise in exercises]


def _found(exercise: Exercise, files: list[File]) -> tuple[Mark, File | None]:
    """The mark if no code has to run for it. Or else the file to run, and a mark that holds only the remark."""
    answer = answer_in(files, exercise.blank)
    if answer is None:
        strays = [file.path.name for file in _helpers_in(files) if not is_player(file)]
        remark = f"Perhaps it has another name: {', '.join(strays)}." if 0 < len(strays) <= _MOST_STRAY_NAMES else ""
        return Mark("missing", f"There is no {exercise.blank.name}.", remark), None
    if is_untouched(answer.file, exercise.blank):
        return Mark("not begun", "Its code is as it was handed out.", answer.remark), None
    return Mark("not marked", "", answer.remark), answer.file


def _helpers_in(files: list[File]) -> list[File]:
    return [file for file in files if file.path.suffix.lower() == ".py" and not exercise_of(file)]


def _with_helpers(answer: File, files: list[File]) -> dict[PurePosixPath, File]:
    """The answer and the code that it may import, without the student's copy of the project."""
    near = beside(answer, [answer, *_helpers_in(files)])
    return {path: file for path, file in near.items() if Path(path.parts[0]).stem.lower() not in _OURS}

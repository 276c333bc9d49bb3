"""The marks for a hand-in. `course` and `grade` both use them, so student and teacher see the same."""

import contextlib
import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from snakeClass import Settings
from snakekit.system.console import UserError
from snakekit.system.scratch import scratch_folder
from snakelab.course.catalogue import PLAYER, Exercise, exercise_in
from snakelab.course.hand_ins import File, HandIn, beside, lines_of, version_to_mark
from snakelab.course.verdicts import examined

SECONDS = 30  # of processor time for one exercise; the slowest right answers take 3
_OURS = {"dqn", "snakeclass", "snakekit", "snakelab", "variants"}  # all are marked against our copy of these


class Mark(NamedTuple):
    status: str  # solved, not solved, not begun, missing or not marked
    reason: str
    remark: str = ""  # which of several versions

    @property
    def points(self) -> int | None:
        return None if self.status == "not marked" else int(self.status == "solved")


class Row(NamedTuple):
    hand_in: HandIn
    marks: dict[str, Mark]  # by the exercise's name

    @property
    def score(self) -> int:
        return sum(mark.points or 0 for mark in self.marks.values())

    @property
    def is_marked(self) -> bool:
        return all(mark.points is not None for mark in self.marks.values())

    def cells(self) -> list[str]:
        """What is not marked stays empty, and so does the sum."""
        numbers = [self.score if self.is_marked else None, *(mark.points for mark in self.marks.values())]
        return ["" if number is None else str(number) for number in numbers]

    def remarks(self) -> list[str]:
        numbers = defaultdict(list)
        for name, (status, reason, remark) in self.marks.items():
            told = {"solved": "", "not solved": reason.partition("\n")[0], "not marked": f"not marked. {reason}"}
            for cause in filter(None, [told.get(status, status), remark]):
                numbers[cause].append(name[:2].lstrip("0"))
        if "project" in self.marks:
            return list(numbers)
        return [f"Exercise {', '.join(found)}: {cause}" for cause, found in numbers.items()]


class Journal(dict[str, list]):
    """Finished marks, by a digest of what was marked. With a file, they outlast a stop."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        for line in file.read_bytes().splitlines() if file and file.exists() else ():
            with contextlib.suppress(ValueError):  # a kill may have cut it short
                self.update(json.loads(line))

    def add(self, key: str, result: Sequence) -> None:
        self[key] = list(result)
        if self._file:
            with self._file.open("a") as file:
                file.write(f"\n{json.dumps({key: result})}")


def exercise_of(file: File) -> Exercise | None:
    is_a_runs_copy = "/code/variant/" in str(file.path)
    return exercise_in(file.path.name) if file.path.suffix.lower() in (".py", ".ipynb") and not is_a_runs_copy else None


def copied(files: dict[PurePosixPath, File], folder: Path) -> str:
    digest = hashlib.sha256(Settings.fingerprint().encode())
    for path, file in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content := file.read())
        digest.update(str(path).encode() + content)
    return digest.hexdigest()


def mark_all(files: list[File], exercises: Sequence[Exercise], seconds: int, journal: Journal) -> list[Mark]:
    helpers = [file for file in files if file.path.suffix.lower() == ".py" and not exercise_of(file)]
    marks = {}
    waiting = {}  # each exercise's copy, and its key
    with scratch_folder() as temporary:
        for exercise in exercises:
            folder = temporary / exercise.name
            try:
                marks[exercise], file = _found(exercise, files)
                if file:
                    near = beside(file, [file, *helpers]).items()
                    code = {path: each for path, each in near if Path(path.parts[0]).stem.lower() not in _OURS}
                    waiting[exercise] = folder / file.path.name, f"{copied(code, folder)} {seconds}"
            except (UserError, OSError) as trouble:
                marks[exercise] = Mark("not marked", str(trouble))
        results = examined(waiting, seconds, journal)
    return [Mark(*results.get(one, marks[one][:2]))._replace(remark=marks[one].remark) for one in exercises]


def _found(exercise: Exercise, files: list[File]) -> tuple[Mark, File | None]:
    versions = [file for file in files if exercise_of(file) is exercise]
    if not versions:
        raise_if_unreadable(files, any(map(exercise_of, files)), "an exercise")
        others = ", ".join(file.path.name for file in files if file.path.suffix == ".py" and not exercise_of(file))
        remark = f"Perhaps it has another name: {others}." if 0 < len(others) < 80 and others != PLAYER.name else ""
        return Mark("missing", f"There is no {exercise.blank.name}.", remark), None
    file, remark = version_to_mark(versions, exercise.blank)
    if lines_of(file.read()) == lines_of(exercise.blank.read_bytes()):
        return Mark("not begun", "The file is as it was handed out."), None
    return Mark("not marked", "", remark), file


def raise_if_unreadable(files: list[File], has_answers: bool, wanted: str) -> None:
    """What is missing may be in a file that we cannot open, or know by no name."""
    for file in files:
        if file.trouble:
            raise UserError(file.trouble)
    if files and not has_answers:
        raise UserError(f"No file is named as {wanted}: {', '.join(file.path.name for file in files[:5])}.")

"""Which files answer which task, and which of a student's versions is to be marked? This runs no code.

A task is an exercise or the project, and is known by its blank: the file that was handed out.
"""

import re
from pathlib import Path
from typing import NamedTuple

from snakekit.system.console import UserError
from snakelab.course.blanks import is_untouched
from snakelab.course.catalogue import PLAYER, Exercise, exercise_in
from snakelab.course.entries import File

_CODE = (".py", ".ipynb")
# An attempt with nothing else, such as a comment or a report, takes no earlier answer back.
_DOCUMENTS = (".receipt", ".pdf", ".doc", ".docx", ".odt", ".md", ".png", ".jpg", ".jpeg", ".gif")
_COPY_NUMBER = re.compile(r" ?\((\d+)\)")  # as a browser adds it
_SAME_TIME = 60  # seconds; copying and unpacking leave times that differ a little, and tell nothing
_MOST_NAMES = 5  # of files in one message


class Answer(NamedTuple):
    """The file to mark."""

    file: File
    remark: str  # on the student's other versions, if any


def is_code(file: File) -> bool:
    """A notebook counts, since it may be meant as an answer."""
    return file.path.suffix.lower() in _CODE


def exercise_of(file: File) -> Exercise | None:
    """The exercise that its name holds, unless it is the student's own test or the copy in a run folder."""
    is_a_runs_copy = "/code/variant/" in str(file.path)
    is_a_test = file.path.name.lower().startswith(("test_0", "test_1"))
    return exercise_in(file.path.name) if is_code(file) and not (is_a_runs_copy or is_a_test) else None


def is_player(file: File) -> bool:
    """Only by that very name: a player2.py may be a draft or a helper."""
    return is_code(file) and _COPY_NUMBER.sub("", file.path.stem).lower() == PLAYER.stem


def task_of(file: File) -> Path | None:
    """The blank of the task that it answers, if any."""
    if exercise := exercise_of(file):
        return exercise.blank
    return PLAYER if is_player(file) else None


def has_work(files: list[File]) -> bool:
    """Whether there is an answer among them, or an archive that may hide one."""
    return any(task_of(file) or file.trouble for file in files)


def added_to_name(file: File) -> str:
    """What an answer's name has beyond its task's, such as "Ada" in Ada_01_state.py. A copy's number is nothing."""
    task = task_of(file)
    own_name = task.stem.replace("_", "[ _-]") if task else ""
    stem = _COPY_NUMBER.sub("", file.path.stem)
    return re.sub(own_name, "", stem, count=1, flags=re.IGNORECASE).strip(" _-")


def answer_in(files: list[File], blank: Path) -> Answer | None:
    """One student's answer to a task, or None if they gave none. A UserError says why it cannot be marked."""
    versions = [file for file in files if task_of(file) == blank]
    edited = [file for file in versions if not is_untouched(file, blank)]
    if not edited:
        _refuse_hidden_answer(files, versions)
    if not versions:
        if files and not any(map(task_of, files)):
            wanted = PLAYER.name if blank == PLAYER else "an exercise"
            raise UserError(f"No file is named as {wanted}: {_names(files)}.")
        return None

    candidates = edited or versions
    attempt = max(file.attempt for file in candidates)
    _refuse_unread_attempts(files, after=attempt)
    file, remark = version_to_mark(_outermost(candidates) if blank == PLAYER else candidates, blank)
    remarks = [remark, *(other.trouble for other in files if other.attempt == attempt)]
    if not remark and any(other.attempt > attempt for other in files):
        remarks.append(f"It is from the attempt {attempt}, since no later one has an answer.")
    return Answer(file, " ".join(filter(None, remarks)))


def _refuse_hidden_answer(files: list[File], untouched: list[File]) -> None:
    """It may be in an archive that does not open. But not in one that was replaced, or is data beside the blank."""
    last_read = max((file.attempt for file in files if task_of(file)), default="")
    folders = {(file.attempt, file.path.parent) for file in untouched}
    for file in reversed(files):
        is_data = any((file.attempt, folder) in folders for folder in file.path.parents)
        if file.trouble and file.attempt >= last_read and not is_data:
            raise UserError(file.trouble)


def _refuse_unread_attempts(files: list[File], after: str) -> None:
    """An older answer counts only if it is plain that no later attempt replaces it."""
    for attempt in sorted({file.attempt for file in files if file.attempt > after}, reverse=True):
        own = [file for file in files if file.attempt == attempt]
        if trouble := next((file.trouble for file in own if file.trouble), ""):
            raise UserError(f"The attempt {attempt} cannot be read. {trouble}")
        unknown = [file for file in own if file.path.suffix.lower() not in _DOCUMENTS]
        if unknown and not any(map(task_of, own)):
            raise UserError(f"In the attempt {attempt}, no file is named as an answer: {_names(unknown)}.")


def _outermost(players: list[File]) -> list[File]:
    """One in a folder below another is its helper."""
    folders = {(file.attempt, file.path.parent) for file in players}
    return [file for file in players if folders.isdisjoint((file.attempt, above) for above in file.path.parent.parents)]


def version_to_mark(versions: list[File], blank: Path) -> Answer:
    """The one that counts among a student's versions of one file. A UserError if that is unclear, or cannot run."""
    edited = [file for file in versions if not is_untouched(file, blank)]
    if not edited:
        return Answer(min(versions, key=lambda file: len(file.path.parts)), "")
    file, *tied = _best_of(edited)
    lines = _lines_of(file)
    if any(_lines_of(other) != lines for other in tied):
        paths = ", ".join(str(other.path) for other in (file, *tied))
        raise UserError(f"It is unclear which answer counts: {paths}.")
    if file.path.suffix.lower() != ".py":
        raise UserError(f"{file.path} is a notebook. Ask for the .py file.")
    if any(b"\0" in line for line in lines):
        raise UserError(f"{file.path} is saved as UTF-16, which Python cannot run. Save it as UTF-8.")
    count = _count_different(edited) if len(edited) > 1 else 1
    if count == 1:
        return Answer(file, "")
    which = "the one with the exercise's own name" if _won_by_name(file, edited) else "the latest"
    return Answer(file, f"Of {count} versions, {which} was marked: {shown(file)}.")


def shown(file: File) -> str:
    """Its path, and its attempt if it has one."""
    return f"{file.path} of the attempt {file.attempt}" if file.attempt else str(file.path)


def _best_of(versions: list[File]) -> list[File]:
    """Each rule chooses among those that the rules before it leave equal."""
    attempt = max(file.attempt for file in versions)
    best = [file for file in versions if file.attempt == attempt]
    best = [file for file in best if file.path.parent.name != "exercises"] or best  # where the blanks come from
    best = [file for file in best if _has_own_name(file)] or best
    upload = max(file.upload for file in best)
    best = [file for file in best if file.upload == upload]
    saved_at = max(file.saved_at for file in best)
    best = [file for file in best if file.saved_at >= saved_at - _SAME_TIME]
    copy_numbers = max(map(_copy_numbers, best))
    best = [file for file in best if _copy_numbers(file) == copy_numbers]
    depth = min(len(file.path.parts) for file in best)
    return [file for file in best if len(file.path.parts) == depth]


def _has_own_name(file: File) -> bool:
    return file.path.suffix.lower() == ".py" and not added_to_name(file)


def _won_by_name(file: File, versions: list[File]) -> bool:
    others = [other for other in versions if other != file]
    return _has_own_name(file) and not any(map(_has_own_name, others))


def _copy_numbers(file: File) -> list[int]:
    return [int(number) for number in _COPY_NUMBER.findall(str(file.path))]


def _count_different(versions: list[File]) -> int:
    """One that cannot be read counts as different. It costs no mark, since it is not the one to be marked."""
    seen: set[object] = set()
    for file in versions:
        try:
            seen.add(_lines_of(file))
        except UserError:
            seen.add(file)
    return len(seen)


def _lines_of(file: File) -> tuple[bytes, ...]:
    """Without what editors differ in: the ends of lines, and a byte order mark."""
    return tuple(file.read().removeprefix(b"\xef\xbb\xbf").rstrip().splitlines())


def _names(files: list[File]) -> str:
    return ", ".join(file.path.name for file in files[:_MOST_NAMES])

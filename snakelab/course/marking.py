"""The mark for one exercise in a hand-in. `course` and `grade` both use it, so student and teacher see the same."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from snakelab.checks.findings import Finding
from snakelab.checks.process import run_apart
from snakelab.course.catalogue import EXERCISES, Exercise
from snakelab.course.examining import examine, is_solved
from snakelab.course.hand_ins import Sources, files_for, write_with_helpers

_WORKERS = min(os.cpu_count() or 1, 4)  # each may load TensorFlow, which takes most of a gigabyte


class Mark(NamedTuple):
    status: str  # solved, not solved, not begun, missing or unclear
    reason: str


def mark_all(sources: Sources, seconds: int | None = None) -> Iterator[Mark]:
    with ThreadPoolExecutor(_WORKERS) as pool:
        yield from pool.map(lambda exercise: _mark(exercise, sources, seconds), EXERCISES)


def _mark(exercise: Exercise, sources: Sources, seconds: int | None) -> Mark:
    files = files_for(exercise, sources)
    if not files:
        return Mark("missing", f"There is no {exercise.blank.name}.")
    if len(files) > 1:
        return Mark("unclear", f"There are different answers: {', '.join(map(str, files))}. Keep only one.")
    if exercise.is_untouched(sources[files[0]]):
        return Mark("not begun", "The file is as it was handed out.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            write_with_helpers(files[0], sources, Path(folder))
        except OSError as error:
            return Mark("not solved", f"The files could not be copied: {error}.")
        findings = run_apart(_examine_copy, exercise, Path(folder, files[0].name), seconds=seconds or exercise.seconds)
    reason = "\n".join(finding.message for finding in findings).replace(str(Path(folder).resolve()) + os.sep, "")
    return Mark("solved" if is_solved(findings) else "not solved", reason)


def _examine_copy(exercise: Exercise, file: Path) -> Iterator[Finding]:
    os.chdir(file.parent)  # whatever the code writes is thrown away with the copy
    return examine(exercise, file)

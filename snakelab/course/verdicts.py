"""Examining one student's answers in child processes, and what each finding means for the mark."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from snakelab.checks.findings import Finding
from snakelab.checks.process import progress, started
from snakelab.course.catalogue import Exercise
from snakelab.course.examining import SOLVED, examine


class Verdict(NamedTuple):
    """What running one answer showed."""

    status: str  # solved, not solved or not marked
    reason: str


class _Journal(Protocol):
    """Where verdicts outlast a stop."""

    def __contains__(self, key: str, /) -> bool: ...
    def __getitem__(self, key: str, /) -> Sequence[str]: ...
    def add(self, key: str, result: Sequence[str], /) -> None: ...


def examined(waiting: dict[Exercise, tuple[Path, str]], seconds: int, journal: _Journal) -> dict[Exercise, Verdict]:
    """A verdict for each exercise, given a scratch copy of its answer and that copy's key in the journal.

    What the journal has is not run again. "Not marked" is not kept there, since the next try may go better.
    """
    verdicts = {exercise: Verdict(*journal[key]) for exercise, (_, key) in waiting.items() if key in journal}
    while len(verdicts) < len(waiting):
        files = {exercise: file for exercise, (file, _) in waiting.items() if exercise not in verdicts}
        for exercise, verdict in _from_one_process(files, seconds):
            verdicts[exercise] = verdict
            if verdict.status != "not marked":
                _, key = waiting[exercise]
                journal.add(key, verdict)
    return verdicts


def _from_one_process(files: dict[Exercise, Path], seconds: int) -> Iterator[tuple[Exercise, Verdict]]:
    """Verdicts for the first exercise, and for as many more as are solved in a row.

    Right answers share a process, which spares loading TensorFlow again. A failure counts only in a new process,
    where no earlier answer can have caused it.
    """
    with started(_examine_each, files, seconds=seconds) as (findings, _):
        for place, (exercise, finding) in enumerate(zip(files, findings, strict=False)):
            verdict = _verdict_for(finding, files[exercise])
            if verdict.status == "solved" or place == 0:
                yield exercise, verdict
            if verdict.status != "solved":
                return


def _verdict_for(finding: Finding, file: Path) -> Verdict:
    reason = finding.message.replace(f"{file.parent}{os.sep}", "")  # the scratch folder means nothing to the reader
    if finding.kind == SOLVED:
        return Verdict("solved", reason)
    if finding.kind == "cut short":
        return Verdict("not marked", reason)
    return Verdict("not solved", reason)


def _examine_each(files: dict[Exercise, Path]) -> Iterator[Finding]:
    """What the child does. Each exercise has the whole time limit."""
    for exercise, file in files.items():
        progress()
        os.chdir(file.parent)  # whatever the code writes is thrown away with the copy
        yield from examine(exercise, file)

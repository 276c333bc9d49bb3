"""How often `check` is right about the learners in learners/, and whether a slower computer changes what it says.

A file's first line is its label: "No fault", or the kinds that would name its fault, joined by "or".
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from unittest import mock

from snakekit.system.console import say_aside
from snakekit.system.threads import side_by_side
from snakelab.checks.findings import Finding, in_order
from snakelab.checks.learner import check_learner
from snakelab.checks.process import run_apart
from snakelab.commands.check import SECONDS_FOR_ONE_STEP

LEARNERS = Path(__file__).parent / "learners"
_SLOWED = 5  # times

Outcome = Literal["passed", "false alarm", "named", "found", "missed", "error"]


def kinds_of(file: Path) -> list[str]:
    """Those that its label allows. A sound learner has none."""
    label, _, _ = file.read_text("utf-8").removeprefix('"""').partition(":")
    if label.startswith("No fault"):
        return []
    return label.replace("(", "").replace(")", "").split(" or ")


def outcome_of(file: Path, findings: Sequence[Finding]) -> Outcome:
    """A fault is named if the first that `check` shows has a kind of the label, and found if it has any other."""
    faults = [finding.kind for finding in findings if finding.status == "fault"]
    kinds = kinds_of(file)
    if any(finding.status == "error" for finding in findings):
        return "error"
    if not kinds:
        return "false alarm" if faults else "passed"
    if not faults:
        return "missed"
    return "named" if faults[0] in kinds else "found"


def measure_check() -> list[list[str]]:
    """The counts, and the files that `check` is wrong about."""
    return table_of(findings_by_file(_files(), slowed=1))


def table_of(findings: dict[Path, list[Finding]]) -> list[list[str]]:
    """The rows of `measure_check`."""
    outcomes = {file: outcome_of(file, found) for file, found in findings.items()}
    sound = sum(not kinds_of(file) for file in outcomes)
    faulty = len(outcomes) - sound

    def with_outcome(*wanted: Outcome) -> list[str]:
        return [file.stem for file, outcome in outcomes.items() if outcome in wanted]

    def row(title: str, counted: list[str], total: int, wrong: list[str]) -> list[str]:
        return [title, f"{len(counted)} of {total}", ", ".join(wrong)]

    return [
        ["", "Learners", "Wrong"],
        row("False alarms", with_outcome("false alarm"), sound, with_outcome("false alarm")),
        row("Faults found", with_outcome("named", "found"), faulty, with_outcome("missed")),
        row("Faults named", with_outcome("named"), faulty, with_outcome("found")),
        row("Errors", with_outcome("error"), len(outcomes), with_outcome("error")),
    ]


def measure_slowed_check() -> list[list[str]]:
    """The rows of `measure_check`, and the files for which any word of any finding differs on a slower computer."""
    files = _files()
    usual = findings_by_file(files, slowed=1)
    slow = findings_by_file(files, slowed=_SLOWED)
    differ = [file.stem for file in files if usual[file] != slow[file]]
    same = f"{len(files) - len(differ)} of {len(files)}"
    return [*table_of(usual), [f"The same findings when slowed {_SLOWED} times", same, ", ".join(differ)]]


def findings_by_file(files: Sequence[Path], slowed: int) -> dict[Path, list[Finding]]:
    """Each learner gets a process of its own, as with the command. `slowed` of them share each core."""

    def check(file: Path) -> list[Finding]:
        return in_order(run_apart(_check_slowly, str(file), slowed, seconds=SECONDS_FOR_ONE_STEP, is_quiet=True))

    findings = {}
    for file, found in zip(files, side_by_side(check, files, slowed * (os.cpu_count() or 1)), strict=True):
        findings[file] = found
        say_aside(f"{file.stem}: {outcome_of(file, found)}")
    return findings


def _check_slowly(file: str, slowed: int) -> Iterator[Finding]:
    """Sharing a core slows only the clock on the wall. On a slower computer, the processor's own clocks show it too."""

    def faster(clock: Callable[[], float]) -> Callable[[], float]:
        return lambda: slowed * clock()

    with mock.patch.multiple(time, process_time=faster(time.process_time), thread_time=faster(time.thread_time)):
        yield from check_learner(file)


def _files() -> list[Path]:
    files = sorted(LEARNERS.glob("*.py"))
    if find_spec("torch"):
        return files
    without_torch = [file for file in files if "import torch" not in file.read_text("utf-8")]
    say_aside(f'{len(files) - len(without_torch)} learners are left out. For them, run: pip install -e ".[torch]"')
    return without_torch

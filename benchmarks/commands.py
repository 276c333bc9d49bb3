"""What whole commands cost in time and memory, each in a process of its own."""

import contextlib
import os
import re
import sys
import tempfile
import time
from typing import NamedTuple

import psutil

from snakekit.system.console import UserError
from snakekit.user_code.source import PROJECT

_COST_HEADINGS = ["Time", "Processor time", "Peak memory of a process"]


class _Cost(NamedTuple):
    seconds: float
    processor_seconds: float  # with those of its workers. Windows gives 0
    peak_bytes: int
    output: str

    def cells(self) -> list[str]:
        """Those under `_COST_HEADINGS`."""
        return [f"{self.seconds:.0f} s", f"{self.processor_seconds:.0f} s", f"{self.peak_bytes / 1e6:.0f} MB"]


def measure_run() -> list[list[str]]:
    whole = _cost_of("snakeClass.py --seed 0 --no-display")
    one_game = _cost_of("snakeClass.py --seed 0 --no-display --games 1")
    return [
        ["Run", *_COST_HEADINGS],
        ["The default, seed 0, no window", *whole.cells()],
        ["The same with `--games 1`", *one_game.cells()],
    ]


def measure_study() -> list[list[str]]:
    study = "study learning-rate --seeds 1"
    two = _cost_of(f"-m snakelab {study} --jobs 2")
    one = _cost_of(f"-m snakelab {study} --jobs 1")
    return [
        [f"`{study}`", *_COST_HEADINGS, "Times as fast"],
        ["`--jobs 1`", *one.cells(), "1"],
        ["`--jobs 2`", *two.cells(), f"{one.seconds / two.seconds:.2f}"],
    ]


def measure_champion() -> list[list[str]]:
    rows = [["Features", "Moves trained", *_COST_HEADINGS, "Moves a second"]]
    for senses in ("lanes", "view"):
        cost = _cost_of(f"-m snakelab champion --senses {senses} --steps 3000000 --seed 0")
        # The last line of progress has the time of the training alone.
        minutes, seconds, moves = re.findall(r"(\d+):(\d\d) +([\d,]+) moves", cost.output)[-1]
        rate = int(moves.replace(",", "")) / (60 * int(minutes) + int(seconds))
        rows.append([f"`{senses}`", moves, *cost.cells(), f"{round(rate, -3):,.0f}"])
    return rows


def _cost_of(arguments: str) -> _Cost:
    """Run Python with these arguments, and an `--out` folder that is thrown away."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        words = [sys.executable, *arguments.split(), "--out", folder]
        used_before = _processor_seconds_of_children()
        start = time.perf_counter()
        process = psutil.Popen(words, cwd=PROJECT, stdout=log, stderr=log)
        peak_bytes = _watch_memory_until_it_ends(process)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise UserError(f"`python {arguments}` failed:\n{output}")
    return _Cost(seconds, _processor_seconds_of_children() - used_before, peak_bytes, output)


def _processor_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _watch_memory_until_it_ends(process: psutil.Popen) -> int:
    """The most bytes that it, or any one of its workers, was seen to hold."""
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):  # it may end at any moment
            for each in (process, *process.children()):
                peak = max(peak, each.memory_info().rss)
        time.sleep(0.5)  # looking more often would take time from a second worker
    return peak

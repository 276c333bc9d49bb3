"""Whole processes, timed and weighed from outside."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from snakekit.storage.checkpoint import CHECKPOINT_FILE, read_checkpoint

_PROJECT = Path(__file__).resolve().parent.parent
_RELEASE = "57f83c6"


class _Watched(NamedTuple):
    start: float
    seconds: float
    processor_seconds: float  # of the whole family; 0 on Windows, which doesn't tell
    output: str
    megabytes: pd.Series  # of the largest process in the family, by the time of the reading


class _Run(NamedTuple):
    process: _Watched
    spans: dict[str, np.ndarray]
    steps: np.ndarray


def _watch(*arguments: str) -> _Watched:
    with tempfile.TemporaryFile("w+") as output:
        start, used_before, readings = time.time(), _used_by_children(), {}
        process = psutil.Popen([sys.executable, *arguments], cwd=_PROJECT, stdout=output, stderr=output)
        while True:
            with contextlib.suppress(psutil.Error):
                readings[time.time()] = max(one.memory_info().rss for one in (process, *process.children())) / 1e6
            with contextlib.suppress(psutil.TimeoutExpired):
                exit_code = process.wait(1)  # seldom, since looking takes time from a second worker
                break
        seconds = time.time() - start
        output.seek(0)
        if exit_code:
            sys.exit(output.read())
        return _Watched(start, seconds, _used_by_children() - used_before, output.read(), pd.Series(readings))


def _used_by_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _timed_run(*flags: str) -> _Run | None:
    with tempfile.TemporaryDirectory() as folder:
        process = _watch("-m", "benchmarks.timed_run", "--seed", "0", "--out", folder, *flags)
        if "{" not in process.output:  # it wanted a window, and there is no screen
            return None
        spans = {name: np.array(times) for name, times in json.loads(process.output.splitlines()[-1]).items()}
        return _Run(process, spans, pd.read_csv(Path(folder, "scores.csv"))["steps"].to_numpy())


def _total(spans: np.ndarray) -> float:
    return float(np.diff(spans).sum())


def _seconds_outside_replay(run: _Run) -> np.ndarray:
    """For each game: from the end of the replay before it to the start of its own, checkpoint included."""
    replays = run.spans["replay_new"]
    return replays[:, 0] - [run.spans["new_agent"][0, 1], *replays[:-1, 1]]


def measure_run() -> list[list[str]]:
    rows = [["Default run, seed 0", "Moves", "Start", "Live moves", "Replay", "Whole", "Peak memory"]]
    ways = {"no window": [], "window, full speed": ["--display", "--speed", "0"], "`--no-compile`": ["--no-compile"]}
    for name, flags in ways.items():
        if not (run := _timed_run("--no-display", *flags)):
            rows.append([f"{name}: not measured, there is no screen"])
            continue
        start = run.spans["new_agent"][0, 1] - run.process.start
        parts = start, _seconds_outside_replay(run).sum(), _total(run.spans["replay_new"]), run.process.seconds
        times = [f"{seconds:.1f} s" for seconds in parts]
        rows.append([name, f"{run.steps.sum():,}", *times, f"{run.process.megabytes.max():.0f} MB"])
    return rows


def measure_release() -> list[list[str]]:
    """This code and the last release take turns. It needs git, and the project's history."""
    rows = [
        ["Run, seed 0", "Processor time", f"In {_RELEASE}", "Ratio", "Peak memory", f"In {_RELEASE}", "Same scores"]
    ]
    with tempfile.TemporaryDirectory() as release:
        subprocess.run(["git", "archive", "--output", f"{release}/code.zip", _RELEASE], cwd=_PROJECT, check=True)
        shutil.unpack_archive(f"{release}/code.zip", release)
        for variant in ("none", "double_dqn", "prioritized"):
            runs = []
            scores = set()
            for project in (_PROJECT, release):
                out = Path(tempfile.mkdtemp(dir=release))
                flags = ["--variant", variant, "--seed", "0", "--no-display", "--out", str(out)]
                runs.append(_watch(str(Path(project, "snakeClass.py")), *flags))
                scores.add((out / "scores.csv").read_text())
            now, then = (run.processor_seconds for run in runs)
            memory = [f"{run.megabytes.max():.0f} MB" for run in runs]
            times = [f"{now:.0f} s", f"{then:.0f} s", f"{now / then:.2f}"]
            rows.append([f"`--variant {variant}`", *times, *memory, "yes" if len(scores) == 1 else "no"])
    return rows


def measure_answers() -> list[list[str]]:
    def seconds(command: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *command.split()], cwd=_PROJECT, capture_output=True, check=False)
        return time.perf_counter() - start

    repeats = {
        "snakeClass.py --help": 5,
        "snakeClass.py --gamma 0,9": 5,
        "-m snakelab --help": 5,
        "-m snakelab evaluate reference --games 1000": 1,
        "-m snakelab check": 1,
        "-m snakelab check tabular": 1,
    }
    medians = {command: statistics.median(map(seconds, [command] * count)) for command, count in repeats.items()}
    return [["Command", "Time"], *([f"`python {command}`", f"{time:.2f} s"] for command, time in medians.items())]


def measure_scale() -> list[list[str]]:
    rows = [["Run", "Games", "Moves", "A move, checkpoints included", "A replay", "Peak memory"]]
    long_run = ("20×20", ["--games", "1500"], [(50, 150), (700, 800), (1400, 1500)])
    large_board = ("64×64", ["--games", "100", "--board-width", "64", "--board-height", "64"], [(50, 100)])
    for name, flags, stretches in (long_run, large_board):
        run = _timed_run("--no-display", *flags)
        assert run
        for first, last in stretches:
            moves, replays = run.steps[first:last].sum(), run.spans["replay_new"][first:last]
            per_move = _seconds_outside_replay(run)[first:last].sum() / moves
            memory = run.process.megabytes.loc[: replays[-1, 1]].max()
            times = [f"{1000 * per_move:.2f} ms", f"{1000 * _total(replays) / len(replays):.0f} ms"]
            rows.append([name, f"{first + 1} to {last}", f"{moves:,}", *times, f"{memory:.0f} MB"])
    return rows


def measure_study() -> list[list[str]]:
    return _one_worker_against_two("learning-rate --seeds 1", turns=(2, 1))


def _one_worker_against_two(command: str, turns: tuple[int, ...]) -> list[list[str]]:
    """They take turns, so that a change in the machine's speed hits both alike."""
    rows = [[f"`study {command}`", "Time", "Processor time", "A worker's memory after a quarter", "At its peak"]]
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for jobs in turns:
        with tempfile.TemporaryDirectory() as folder:
            study = _watch("-m", "snakelab", "study", *command.split(), "--jobs", str(jobs), "--out", folder)
            arrivals = sorted(file.stat().st_mtime for file in Path(folder, "results").glob("*.json"))
        seconds[jobs].append(study.seconds)
        moments = arrivals[len(arrivals) // 4 - 1], arrivals[-1]
        memory = (f"{study.megabytes.loc[:moment].max():.0f} MB" for moment in moments)
        rows.append([f"`--jobs {jobs}`", f"{study.seconds:.0f} s", f"{study.processor_seconds:.0f} s", *memory])
    speed_up = statistics.fmean(seconds[1]) / statistics.fmean(seconds[2])
    return [*rows, ["Two workers against one", f"{speed_up:.2f} times as fast", "", "", ""]]


def measure_champion() -> list[list[str]]:
    rows = [["Features", "Moves trained", "Whole", "Peak memory", "Moves a second"]]
    for senses in ("lanes", "view"):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--senses", senses, "--steps", "3000000", "--seed", "0", "--out", folder]
            process = _watch("-m", "snakelab", "champion", *flags)
            history = read_checkpoint(Path(folder, CHECKPOINT_FILE))[0]["history"]
        cost = [f"{process.seconds:.0f} s", f"{process.megabytes.max():.0f} MB"]
        rows.append([f"`{senses}`", f"{history['steps']:,}", *cost, f"{history['steps'] / history['seconds']:,.0f}"])
    return rows

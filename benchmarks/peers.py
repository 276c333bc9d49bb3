"""How soon our learner and Stable-Baselines3's DQN reach a score, on the same game and the same 11 bits."""

import json
import math
import os
import statistics
import subprocess
import sys

from benchmarks.race import LEARNERS, MOST_MOVES, Result
from snakekit.system.console import UserError, require_packages, say_aside
from snakekit.user_code.source import PROJECT

SEEDS = range(100, 105)  # none had a part in choosing the settings
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def measure_peers() -> list[list[str]]:
    require_packages("stable_baselines3", "gymnasium")
    results: dict[tuple[int, str], list[Result]] = {(goal, learner): [] for goal in MOST_MOVES for learner in LEARNERS}
    for seed in SEEDS:
        for goal, learner in results:  # they take turns, so that a change in the machine's speed hits them alike
            result = _race(learner, goal, seed)
            say_aside(f"{learner} to {goal}, seed {seed}: {result}")
            results[goal, learner].append(result)

    rows = [["Learner", "Goal", "Processor time", "Without the start", "Moves", "Each seed's time"]]
    for (goal, learner), of_seeds in results.items():
        rows.append([learner, str(goal), *cells_of(of_seeds)])
    return rows


def cells_of(results: list[Result]) -> list[str]:
    """Three medians, and each seed's time. A seed that missed the goal counts as slower than any other."""
    seconds = [result.seconds if result.is_reached else math.inf for result in results]
    seconds_learning = [total - result.seconds_to_start for total, result in zip(seconds, results, strict=True)]
    moves = [result.moves if result.is_reached else math.inf for result in results]
    return [
        _text(statistics.median(seconds), "{:.1f} s"),
        _text(statistics.median(seconds_learning), "{:.1f} s"),
        _text(statistics.median(moves), "{:,.0f}"),
        ", ".join(_text(each, "{:.1f}") for each in seconds),
    ]


def _text(number: float, form: str) -> str:
    return form.format(number) if math.isfinite(number) else "missed"


def _race(learner: str, goal: int, seed: int) -> Result:
    words = [sys.executable, "-m", "benchmarks.race", learner, str(goal), str(seed)]
    process = subprocess.run(words, cwd=PROJECT, env=os.environ | _ONE_THREAD, capture_output=True, text=True)
    if process.returncode:
        raise UserError(f"The race of {learner} failed:\n{process.stderr}")
    return Result(*json.loads(process.stdout.splitlines()[-1]))

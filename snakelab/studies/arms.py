"""From named sets of settings to a table with a row per run."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from snakekit.game_view import ENDINGS
from snakekit.run.scores import LATE_GAMES
from snakekit.settings import show
from snakelab.studies.designs import Arm
from snakelab.studies.job import Job, Result
from snakelab.studies.runner import Runner

_MEASURES = ["lowest", "best", "last_50", "greedy_mean", "greedy_best", "greedy_filled"]
_MEASURES += [f"{phase}_{ending}" for phase in ("train", "greedy") for ending in ENDINGS]


def run_arms(runner: Runner, arms: Sequence[Arm], stage: str) -> pd.DataFrame:
    """A row per run. Columns that start with `_` hold curves and agents, and stay out of runs.csv."""
    files = {name: Path(name).read_bytes() for name in {arm.settings.weights for arm in arms} if name}
    runs = [
        (
            arm.label,
            Job(
                arm.settings.but(seed=seed),
                starting_agent=files.get(arm.settings.weights or "", b""),
                **arm.job_options,
            ),
        )
        for arm in arms
        for seed in arm.seeds
    ]
    results = runner.run([job for _, job in runs], stage)
    pairs = zip(runs, results, strict=True)
    return pd.DataFrame([{"stage": stage, "arm": label, **_row(job, result)} for (label, job), result in pairs])


def _row(job: Job, result: Result) -> dict[str, Any]:
    settings = job.settings.values()
    del settings["display"], settings["speed"]
    settings["hidden_layers"] = show(settings["hidden_layers"])
    settings["weights"] = settings["weights"] and Path(settings["weights"]).name
    row = {"seed": settings.pop("seed"), "status": result["status"], **dict.fromkeys(_MEASURES, math.nan)}
    if result["status"] == "ok":
        scores, greedy = result["scores"], result["greedy"]
        row |= {"lowest": min(scores), "best": max(scores), "last_50": fmean(scores[-LATE_GAMES:])}
        row |= {f"greedy_{name}": greedy[name] for name in ("mean", "best", "filled")}
        for ending in ENDINGS:
            row[f"train_{ending}"] = result["endings"].count(ending) / len(scores)
            row[f"greedy_{ending}"] = greedy["endings"][ending] / greedy["games"]
        for side, played in result["elsewhere"].items():
            row |= {f"on_{side}_mean": played["mean"], f"on_{side}_filled": played["filled"]}
    extras = {f"_{name}": result.get(name) for name in ("scores", "agent", "error")}
    return row | settings | extras

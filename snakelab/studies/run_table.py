"""A study's table of runs, which is runs.csv, and the tables that follow from it: summary.csv and games.csv.

The `greedy_` columns are the evaluation. Columns that start with `_` are for the report, and stay out of the files.
"""

import itertools
import math
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import pandas as pd

from snakeClass import Settings
from snakekit.run.scores import LATE_GAMES
from snakekit.run.summary import settings_that_apply
from snakekit.settings.checked import show
from snakekit.system.console import UserError
from snakelab.players.intervals import mean_of
from snakelab.studies.designs import NEVER_VARIED
from snakelab.studies.job import Result

PHASES = ("train", "greedy")  # how the columns of training and of evaluation start
_MEASURE = r"lowest|best|last_|greedy_|train_|on_|cpu_seconds"  # how the columns start that summary.csv averages
_SCORE_COLUMNS = ("lowest", "best", "last_50", "greedy_mean", "greedy_best", "greedy_filled")


def row_of(stage: str, arm: str, settings: Settings, result: Result) -> dict[str, object]:
    """One run's row, in the order of the columns. A run that did not finish has NaN for each score."""
    values = _settings_as_cells(settings)
    row: dict[str, object] = {
        "stage": stage,
        "arm": arm,
        "seed": settings.seed,
        "status": result["status"],
        **dict.fromkeys(_SCORE_COLUMNS, math.nan),
        "_settings": values,
        "_applying": {name: values[name] for name in settings_that_apply(settings) if name in values},
        "_error": result.get("error"),
        "_scores": result.get("scores"),
        "_train_endings": {},
        "_greedy_endings": {},
    }
    if result["status"] == "ok":
        row |= _measures_of(result)
    for name, value in values.items():
        row.setdefault(name, value)  # a constant called BEST must not replace that measure
    row["cpu_seconds"] = result.get("seconds", math.nan)
    return row


def _settings_as_cells(settings: Settings) -> dict[str, object]:
    """Those that a study may vary, with layers as 64x64 and the starting agent by its file's name alone."""
    cells: dict[str, object] = {}
    for name, value in settings.values().items():
        if name not in NEVER_VARIED:
            cells[name] = show(value) if isinstance(value, tuple) else value
    if settings.weights:
        cells["weights"] = Path(settings.weights).name
    return cells


def _measures_of(result: Result) -> dict[str, object]:
    """The columns that only a finished run can fill. Each ending is given as its share of the games."""
    scores = result["scores"]
    evaluation = result["greedy"]
    measures: dict[str, object] = {
        "lowest": min(scores),
        "best": max(scores),
        "last_50": fmean(scores[-LATE_GAMES:]),
        "greedy_mean": evaluation["mean"],
        "greedy_best": evaluation["best"],
        "greedy_filled": evaluation["filled"],
        "_train_endings": {name: count / len(scores) for name, count in Counter(result["endings"]).items()},
        "_greedy_endings": {name: count / evaluation["games"] for name, count in evaluation["endings"].items()},
    }
    for side, played in result["elsewhere"].items():
        measures[f"on_{side}_mean"] = played["mean"]
        measures[f"on_{side}_filled"] = played["filled"]
    return measures


def with_ending_columns(runs: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The runs with each ending's share of the games, and each ending's name in those columns."""
    names = _names_of_endings(runs)
    shares = {}
    for phase in PHASES:
        for ending, name in names.items():
            shares[f"{phase}_{name}"] = [run.get(ending, 0) if run else math.nan for run in runs[f"_{phase}_endings"]]
    place = runs.columns.get_loc("greedy_filled") + 1
    return pd.concat([runs.iloc[:, :place], pd.DataFrame(shares), runs.iloc[:, place:]], axis=1), names


def _names_of_endings(runs: pd.DataFrame) -> dict[str, str]:
    """A user's game names its own endings, and one called "mean" must not replace the column greedy_mean."""
    names: dict[str, str] = {}
    for ending in dict.fromkeys(itertools.chain(*runs["_greedy_endings"], *runs["_train_endings"])):
        name = ending
        while name in names.values() or any(f"{phase}_{name}".removesuffix("_ci95") in runs for phase in PHASES):
            name += "_ending"
        names[ending] = name
    return names


def finished_among(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs that neither diverged nor failed. If there is none, a UserError says why."""
    finished = runs[runs["status"] == "ok"]
    if finished.empty:
        errors = runs["_error"].dropna()
        reason = "training diverged" if errors.empty else errors.iloc[0]
        raise UserError(f"No run finished: {reason}. Try the same settings in snakeClass.py to see more.")
    return finished


def summary_of(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each arm of each stage: every measure's mean over the runs, and half the width of its 95% interval."""
    settings = set().union(*runs["_settings"])
    measures = [name for name in runs if re.match(_MEASURE, name) and name not in settings]
    rows = []
    for (stage, arm), of_arm in runs.groupby(["stage", "arm"], sort=False):
        row = {"stage": stage, "arm": arm, "runs": len(of_arm), "finished": (of_arm["status"] == "ok").sum()}
        for name in measures:
            mean = mean_of(of_arm[name].dropna())
            row[name] = mean.value
            row[f"{name}_ci95"] = mean.margin
        rows.append(row)
    return pd.DataFrame(rows)


def games_of(finished: pd.DataFrame) -> pd.DataFrame:
    """A row for each training game of these runs, from which `plot` can draw their curves again."""
    games = finished[["stage", "arm", "seed", "_scores"]].explode("_scores")
    games.insert(3, "game", games.groupby(level=0).cumcount() + 1)
    return games.rename(columns={"_scores": "score"})

"""The score of each training game in a study's folder."""

import csv
import io
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from snakekit.run.scores import LATE_GAMES
from snakekit.storage.files import read_json, read_text
from snakekit.system.console import UserError

STUDY_FILE = "study.json"
GAMES_FILE = "games.csv"
_STAGES_WITH_CURVES = ("study", "retest", "confirm")  # a report draws the first of these that it has


def read_study(folder: Path) -> dict[str, list[list[int]]]:
    read_json(folder / STUDY_FILE)  # which refuses a newer format
    try:
        games = games_in(folder) if (folder / GAMES_FILE).exists() else _games_of_older_study(folder)
        stage = next(stage for stage in _STAGES_WITH_CURVES if (games["stage"] == stage).any())
        arms = games[games["stage"] == stage].groupby("arm", sort=False)
        tables = {arm: rows.pivot(index="seed", columns="game", values="score") for arm, rows in arms}
        return {arm: table.astype(int).to_numpy().tolist() for arm, table in tables.items()}
    except (UserError, ValueError, KeyError, TypeError, StopIteration, csv.Error):
        cause = "is unfinished, or its files do not tell each run's scores"
        raise UserError(f"The study in {folder} {cause}. Run its command again, which writes {GAMES_FILE}.") from None


def games_in(folder: Path, name: str = GAMES_FILE) -> Any:
    import pandas as pd  # late, since on some Macs TensorFlow has to come first

    return pd.read_csv(io.StringIO(read_text(folder / name)), sep=None, engine="python").dropna(how="all")


def _games_of_older_study(folder: Path) -> Any:
    """Older studies have no games.csv, and a result does not name its run. Its figures find its row in runs.csv."""
    reported = read_json(folder / STUDY_FILE).get("reported", [])
    runs = games_in(folder, "runs.csv").query("status == 'ok'")
    fitting = defaultdict(list)  # by rows, the scores that fit them
    for file in sorted(folder.glob("results/*.json")):
        result = read_json(file)["result"] if file.stem in reported else {}
        if scores := result.get("scores"):
            figures = {"games": len(scores), "best": max(scores), "last_50": fmean(scores[-LATE_GAMES:])}
            figures |= {f"greedy_{name}": result["greedy"][name] for name in ("mean", "best")}
            figures |= {f"train_{name}": count / len(scores) for name, count in Counter(result["endings"]).items()}
            figures |= {"cpu_seconds": result["seconds"]} if "seconds" in result else {}
            fits = np.isclose(runs[list(figures)], list(figures.values())).all(axis=1)
            fitting[tuple(runs.index[fits])].append(scores)
    found: dict[int, list[int]] = {}
    for rows, candidates in fitting.items():
        if runs.loc[list(rows), "arm"].nunique() > 1 and any(scores != candidates[0] for scores in candidates):
            raise ValueError("these scores could be those of either arm")
        found |= dict(zip(rows, candidates, strict=True))
    games = runs[["stage", "arm", "seed"]].assign(score=[found[row] for row in runs.index]).explode("score")
    return games.assign(game=games.groupby(level=0).cumcount() + 1)

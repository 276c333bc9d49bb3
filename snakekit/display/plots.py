"""The look of every figure, and a run's score curve."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from snakekit.settings import describe
from snakekit.storage.files import write_atomically

ROLLING_GAMES = 10


@contextlib.contextmanager
def figure_saved_as(path: Path, width: float = 10, height: float = 6) -> Iterator[Figure]:
    """A figure to draw on. It needs no screen, and a `$` in a user's text is no formula."""
    style = {**sns.axes_style("whitegrid"), **sns.plotting_context("notebook"), "text.parse_math": False}
    with rc_context(style), sns.color_palette("colorblind"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        content = io.BytesIO()
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=110)
    write_atomically(path, content.getvalue())


def rolling_mean(scores: Sequence[float]) -> pd.Series:
    return pd.Series(scores, dtype=float).rolling(ROLLING_GAMES, min_periods=1).mean()


def plot_run(scores: Sequence[int], settings: dict[str, Any], path: Path) -> None:
    games = list(range(1, len(scores) + 1))
    shown = {name: value for name, value in settings.items() if name not in ("display", "speed")}
    if shown["grow_share"] is None:
        del shown["grow_share"], shown["grow_limit"]
    if weights := shown.pop("weights"):
        shown["weights"] = Path(weights).name

    with figure_saved_as(path) as figure:
        axes = figure.subplots()
        sns.scatterplot(x=games, y=scores, ax=axes, alpha=0.6, linewidth=0, label="each game")
        mean_label = f"mean of the last {ROLLING_GAMES} games"
        sns.lineplot(x=games, y=rolling_mean(scores), ax=axes, color="C2", linewidth=2.5, label=mean_label)
        if len(scores) > 1:
            # No band: games of one run aren't independent, so it would promise too much.
            sns.regplot(x=games, y=list(scores), ax=axes, ci=None, scatter=False, color="C1", label="trend")
        figure.suptitle("Score in each training game", fontweight="bold")
        axes.set_title(describe(shown, width=115), fontsize=9, color="dimgray")
        axes.set(xlabel="Game", ylabel="Score", ylim=(-0.03 * max(*scores, 1), None))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.legend(loc="best")

"""The look of every figure, and what curves over games have in common."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator

from snakekit.storage.files import write_atomically

ROLLING_GAMES = 10
_ROLLING_PERCENT = 5  # in a long run, the mean is of this share of the games so far
_MOST_POINTS = 1000  # of one line
_LETTERS_ACROSS = 100  # of a legend
_INCHES_A_LINE = 0.22
# Matplotlib's own font lacks Chinese, Japanese and Korean. These come with Windows, macOS and many a Linux.
_MORE_FONTS = {"Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP", "WenQuanYi Zen Hei"}
# The first seven are Okabe and Ito's, which colour-blind readers can tell apart, less the yellow.
_COLOURS = "#0072B2 #E69F00 #009E73 #CC79A7 #000000 #56B4E9 #D55E00 #5D2E9E #999999 #6B4210".split()  # noqa: SIM905


@contextlib.contextmanager
def figure_saved_as(path: Path, width: float = 10, height: float = 6) -> Iterator[Figure]:
    """A figure to draw on, in inches, which is then saved. It needs no screen, and a `$` in a label is no formula."""
    style = {**sns.axes_style("whitegrid"), **sns.plotting_context("notebook"), "text.parse_math": False}
    style["font.family"] = ["sans-serif", "DejaVu Sans", *sorted(_MORE_FONTS.intersection(get_font_names()))]
    with rc_context(style), sns.color_palette(_COLOURS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        content = io.BytesIO()
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=110)
    write_atomically(path, content.getvalue())


def look_of(place: int) -> dict[str, Any]:
    """A colour and a dash that set a line apart from 19 others, as keywords for `axes.plot`."""
    return {"color": _COLOURS[place % len(_COLOURS)], "linestyle": "-" if place < len(_COLOURS) else "--"}


def add_legend(figure: Figure, lines: Sequence[Artist], labels: Sequence[str]) -> None:
    """Below the axes, where it hides no curve. The figure grows to hold it."""
    lines_of_text = [line for label in labels for line in label.split("\n")]
    letters_a_column = 6 + max(map(len, lines_of_text))
    columns = min(5, max(1, _LETTERS_ACROSS // letters_a_column))
    legend = figure.legend(lines, ["?"] * len(lines), loc="outside lower center", ncols=columns, fontsize=10)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # given at once, a label that starts with _ is left out
    figure.set_figheight(figure.get_figheight() + _INCHES_A_LINE * len(lines_of_text) / columns)


def rolling_mean(scores: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Places in `scores`, and the mean of the games up to each. Of a long run, only enough places to draw it."""
    ends = np.arange(1, len(scores) + 1)
    if len(scores) > _MOST_POINTS:
        ends = np.unique(np.geomspace(1, len(scores), _MOST_POINTS).round().astype(int))
    games = np.clip(ends * _ROLLING_PERCENT // 100, ROLLING_GAMES, None).clip(None, ends)
    sums = np.cumsum([0, *scores])
    return ends - 1, (sums[ends] - sums[ends - games]) / games


def rolling_words(games: int) -> str:
    """What `rolling_mean` shows, for a run this long."""
    if games * _ROLLING_PERCENT // 100 <= ROLLING_GAMES:
        return f"mean of the last {ROLLING_GAMES} games"
    return f"mean of the last {_ROLLING_PERCENT}% of games (at least {ROLLING_GAMES})"


def draw_games(axes: Axes, games: Sequence[int], scores: Sequence[float], ink: str, alpha: float, size: float) -> None:
    """A dot for each game: the more games, the smaller and paler."""
    scale = min(1, (300 / len(games)) ** 0.25)
    (dots,) = axes.plot(games, scores, "o", label="each game", clip_on=False, zorder=1.5, markeredgewidth=0)
    dots.set(color=ink, alpha=alpha * scale, markersize=max(1, size * scale), rasterized=len(games) > _MOST_POINTS)


def set_game_axes(axes: Axes, last_games: Sequence[int], least_score: float, most_score: float = np.inf) -> None:
    """Games along, and scores up as far as they are possible: from zero, unless one is negative."""
    bottom, top = axes.get_ylim()
    axes.set(ylabel="Score", ylim=(bottom if least_score < 0 else 0, np.clip(top, 1, most_score)))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    set_games_along(axes, last_games)


def set_games_along(axes: Axes, last_games: Sequence[int]) -> None:
    """`last_games` has each run's length. Beside a far longer run, a short one needs a log scale to be seen."""
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if max(last_games) >= max(1000, 10 * min(last_games)):
        axes.set(xscale="log", xlabel="Game (log scale)", xlim=(1, 1.1 * max(last_games)))
    else:
        axes.set(xlabel="Game", xlim=(0, max(last_games) * 1.02 + 0.5))
    axes.xaxis.set_major_formatter("{x:,.0f}")

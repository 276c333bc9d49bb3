"""The two figures of every comparison. An arm has the same colour in both."""

import textwrap
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from snakekit.display.plots import add_legend, look_of, rolling_mean, rolling_words, set_game_axes
from snakelab.intervals import ENOUGH_RUNS, spread_of
from snakelab.studies.job import GREEDY_GAMES

_MOST_CURVES = 10

Arms = dict[str, pd.DataFrame]  # each arm's finished runs


def draw_curves(figure: Any, arms: Arms) -> None:
    axes, shown, lines = figure.subplots(), _with_curves(arms), []
    for place, runs in enumerate(shown.values()):
        places, curves = zip(*map(rolling_mean, runs["_scores"]), strict=True)
        games, curves, look = places[0] + 1, np.transpose(curves), look_of(place)
        lines += axes.plot(games, curves.mean(axis=1), linewidth=2.2, zorder=3, **look)
        if len(runs) < ENOUGH_RUNS:
            axes.plot(games, curves, linewidth=0.8, alpha=0.5, **look)
        else:
            axes.fill_between(games, *np.transpose([*map(spread_of, curves)]), color=look["color"], alpha=0.15, lw=0)
    lengths = [len(runs["_scores"].iloc[0]) for runs in shown.values()]
    set_game_axes(axes, lengths, _most_score(arms))
    which = f" (the {len(shown)} best of {len(arms)} settings)" if len(shown) < len(arms) else ""
    spread = _either(shown.values(), few="a thin line for each run", many="its 95% band")
    axes.set(
        ylabel=f"Score, {rolling_words(max(lengths))}", title=f"Training: the mean over seeds, and {spread}{which}"
    )
    add_legend(figure, lines, [textwrap.fill(arm, 90) for arm in shown])


def draw_dots(figure: Any, arms: Arms) -> None:
    axes, most = figure.subplots(), _most_score(arms)
    colours = {arm: look_of(place)["color"] for place, arm in enumerate(_with_curves(arms))}
    for place, (arm, runs) in enumerate(arms.items()):
        scores = runs["greedy_mean"]
        axes.plot(scores, [place] * len(scores), "o", color=colours.get(arm, "silver"), alpha=0.7, clip_on=False)
        axes.plot(np.clip(spread_of(scores), 0, most), [place + 0.25] * 2, "|-", color="black", markeredgecolor="black")
        axes.plot(scores.mean(), place + 0.25, "D", color="black", markersize=5, clip_on=False)
    axes.set_yticks(range(len(arms)), [textwrap.fill(arm, 45) for arm in arms])
    axes.set(xlim=(0, np.clip(axes.get_xlim()[1], 1, most)), ylim=(len(arms) - 0.4, -0.6))
    axes.set_xlabel(f"Evaluation: mean score of {GREEDY_GAMES} games without exploring")
    axes.set_title(f"A dot for each run; below, their mean and {spread_words(arms.values())}")


def spread_words(arms: Collection[pd.DataFrame]) -> str:
    return _either(arms, few="range", many="95% interval")


def _either(arms: Collection[pd.DataFrame], few: str, many: str) -> str:
    return " or ".join(dict.fromkeys(few if len(runs) < ENOUGH_RUNS else many for runs in arms))


def _with_curves(arms: Arms) -> Arms:
    best = sorted(arms, key=lambda arm: -arms[arm]["greedy_mean"].mean())[:_MOST_CURVES]
    return {arm: runs for arm, runs in arms.items() if arm in best}


def _most_score(arms: Arms) -> int:
    """What a snake scores that fills the largest of their boards."""
    runs = pd.concat(arms.values())
    grown = runs["grow_limit"].where(runs["grow_share"].notna(), 0)
    return int((np.maximum(runs["board_width"], grown) * np.maximum(runs["board_height"], grown)).max()) - 1

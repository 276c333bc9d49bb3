"""A class and the baselines, ranked: each player's figures, and the table of them all."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from snakeClass import Settings
from snakelab.course.referee import OUT_OF_TIME, RAISED
from snakelab.players.intervals import mean_of
from snakelab.players.ranking import Games, best_first, interval_of, places
from snakelab.reports.tables import console_table

_HEADER = ["player", "place", "games", "mean", "95% interval", "moves to fill", "errors", "out of time", "mark"]


class Figures(NamedTuple):
    """One player's numbers, under their names in --json and --out. All are 0 for one that did not play."""

    first_place: int = 0  # the best that chance leaves open
    last_place: int = 0  # and the worst
    mean: float = 0
    margin: float = 0
    raised: int = 0  # games that an exception ended
    overran: int = 0  # games that a hang or --seconds ended
    games: int = 0
    interval_from: float = 0
    interval_to: float = 0
    steps_per_win: int = 0  # 0 if it never filled the board


def figures_of(name: str, players: Mapping[str, Games], settings: Settings) -> Figures:
    """Those of one player among these, which have each played at least two games."""
    if name not in players:
        return Figures()
    games = players[name]
    first_place, last_place = places(games, players)
    mean, margin = mean_of(game.score for game in games)
    low, high = interval_of(games, settings)
    endings = [game.ending for game in games]
    steps_of_wins = [game.steps for game in games if game.ending == "won"]
    return Figures(
        first_place=first_place,
        last_place=last_place,
        mean=round(mean, 2),
        margin=round(margin, 2),
        raised=endings.count(RAISED),
        overran=endings.count(OUT_OF_TIME),
        games=len(games),
        interval_from=round(low, 2),
        interval_to=round(high, 2),
        steps_per_win=round(fmean(steps_of_wins)) if steps_of_wins else 0,
    )


def table_of(players: Mapping[str, Games], marks: Mapping[str, str], settings: Settings) -> str:
    """The best player first. Students who have a mark's cell but no games come last."""
    names = sorted(players)  # so that equal players come in the same order every time
    rows = [_HEADER]
    for index in best_first([players[name] for name in names]):
        name = names[index]
        rows.append([name, *_cells(figures_of(name, players, settings)), marks.get(name, "")])
    no_figures = [""] * (len(_HEADER) - 2)
    rows += [[name, *no_figures, mark] for name, mark in marks.items() if name not in players]
    return console_table(rows)


def _cells(figures: Figures) -> list[str]:
    first, last = figures.first_place, figures.last_place
    return [
        f"tied {first}-{last}" if first < last else str(first),
        str(figures.games),
        f"{figures.mean:.1f}",
        f"{figures.interval_from:.1f} to {figures.interval_to:.1f}",
        f"{figures.steps_per_win:,}" if figures.steps_per_win else "-",
        str(figures.raised),
        str(figures.overran),
    ]

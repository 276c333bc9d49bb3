"""How far a champion's training has come, and how its games went: as a line of text, a table and a curve."""

from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

from snakekit.display.plots import figure_saved_as
from snakekit.storage.files import write_atomically
from snakelab.champion.arena import WON
from snakelab.champion.settings import ChampionSettings

_PRINTED_BOARDS = ("10x10", "20x20")
_DRAWN_BOARDS = ("6x6", "10x10", "16x16", "20x20")
_NO_GAMES = (0, 0, 0, 0)

Tally = dict[str, list[int]]  # for each board: games, wins, the sum of scores, the sum of the wins' moves


class History(TypedDict):
    """Each checkpoint keeps this as JSON, so its keys are part of the file format."""

    steps: int  # moves made, in all games together
    seconds: float  # spent on playing and learning, but not on loading or saving
    periods: list[tuple[int, Tally]]  # for each that is over: the moves made by its end, and its tally
    tally: Tally  # of the present period


def progress_of(history: History, settings: ChampionSettings) -> float:
    """The share of the training that is done: from 0 to 1, or a little over at the end."""
    if settings.steps:
        return history["steps"] / settings.steps
    return history["seconds"] / 60 / settings.minutes


def count_games(tally: Tally, ended: np.ndarray) -> None:
    """Add games to the tally, by their last positions."""
    for width, height, length, moves, ending in ended[["width", "height", "length", "steps", "ending"]].tolist():
        board = f"{width}x{height}"
        games, wins, scores, moves_of_wins = tally.get(board, _NO_GAMES)
        if ending == WON:
            wins += 1
            moves_of_wins += moves
        tally[board] = [games + 1, wins, scores + length - 1, moves_of_wins]


def progress_line(history: History, progress: float) -> str:
    """What is printed at the end of a period: the time and the moves so far, and that period's games."""
    minutes, seconds = divmod(round(history["seconds"]), 60)
    line = f"{min(progress, 1):4.0%} {minutes:3}:{seconds:02} {history['steps']:12,} moves  "
    for board in _PRINTED_BOARDS:
        games, wins, scores, _ = history["tally"].get(board, _NO_GAMES)
        outcome = f"won {wins} of {games}, score {scores / games:.0f}" if games else "no game ended"
        line += f" {board}: {outcome:<28}"
    return line.rstrip()


def write_report(history: History, folder: Path, title: str) -> None:
    """Write progress.csv and progress.png, from the periods that are over."""
    table = _table_of(history)
    write_atomically(folder / "progress.csv", table.to_csv(index=False, float_format="%.1f", lineterminator="\n"))
    _draw_curves(table, folder / "progress.png", title)


def _table_of(history: History) -> pd.DataFrame:
    """A row for each period and each board on which a game ended in it."""
    rows = []
    for steps, tally in history["periods"]:
        for board, (games, wins, scores, moves_of_wins) in sorted(tally.items()):
            steps_per_win = moves_of_wins / wins if wins else None
            rows.append((steps, board, games, wins, scores / games, steps_per_win))
    return pd.DataFrame(rows, columns=["steps", "board", "games", "wins", "mean_score", "steps_per_win"])


def _draw_curves(table: pd.DataFrame, path: Path, title: str) -> None:
    """Two panels of shares, so that boards of different sizes can be compared."""
    shown = table[table["board"].isin(_DRAWN_BOARDS)]
    cells = [int(board.partition("x")[0]) ** 2 for board in shown["board"]]
    panels = {
        "Share of the board filled": (shown["mean_score"] + 1) / cells,
        "Games won": shown["wins"] / shown["games"],
    }
    with figure_saved_as(path, height=4.5) as figure:
        figure.suptitle(title, fontweight="bold")
        for axes, (name, shares) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            if len(shown):
                sns.lineplot(
                    x=shown["steps"] / 1e6,
                    y=shares,
                    hue=shown["board"],
                    hue_order=_DRAWN_BOARDS,
                    legend=name == "Games won",
                    marker="o",
                    ax=axes,
                )
            axes.set(title=name, xlabel="Millions of moves", ylabel=None, xlim=(0, None), ylim=(-0.03, 1.03))
            axes.yaxis.set_major_formatter(PercentFormatter(1))

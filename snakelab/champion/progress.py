"""How training goes: the games that end in each twentieth of it, as console lines, a table and a curve."""

from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

from snakekit.display.plots import figure_saved_as
from snakekit.storage.files import write_atomically
from snakelab.champion.arena import WON

PERIODS = 20
_SHOWN_BOARDS = ("6x6", "10x10", "16x16", "20x20")

Tally = dict[str, list[int]]  # for each board: games, wins, the sum of scores, the sum of the wins' moves


def add_games(tally: Tally, ended: np.ndarray) -> None:
    for width, height, length, steps, ending in ended[["width", "height", "length", "steps", "ending"]].tolist():
        old = tally.get(f"{width}x{height}", [0, 0, 0, 0])
        new = [1, ending == WON, length - 1, steps * (ending == WON)]
        tally[f"{width}x{height}"] = [a + b for a, b in zip(old, new, strict=True)]


def summary(tally: Tally) -> str:
    parts = []
    for board in ("10x10", "20x20"):
        games, wins, scores, _ = tally.get(board, [0, 0, 0, 0])
        outcome = f"won {wins} of {games}, score {scores / games:.0f}" if games else "no game ended"
        parts.append(f"{board}: {outcome:<28}")
    return " ".join(parts).rstrip()


def write_report(folder: Path, periods: list[tuple[int, Tally]], title: str) -> None:
    """`periods` has the moves made by the end of each, and its tally."""
    rows = [
        (moves, board, games, wins, scores / games, moves_of_wins / wins if wins else None)
        for moves, tally in periods
        for board, (games, wins, scores, moves_of_wins) in sorted(tally.items())
    ]
    table = pd.DataFrame(rows, columns=["steps", "board", "games", "wins", "mean_score", "steps_per_win"])
    write_atomically(folder / "progress.csv", table.to_csv(index=False, float_format="%.1f", lineterminator="\n"))

    shown = table[table["board"].isin(_SHOWN_BOARDS)]
    cells = [int(board.partition("x")[0]) ** 2 for board in shown["board"]]
    panels = {
        "Share of the board filled": (shown["mean_score"] + 1) / cells,
        "Games won": shown["wins"] / shown["games"],
    }
    with figure_saved_as(folder / "progress.png", height=4.5) as figure:
        figure.suptitle(title, fontweight="bold")
        for axes, (name, shares) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            if len(shown):
                boards = {"hue": shown["board"], "hue_order": _SHOWN_BOARDS, "legend": name == "Games won"}
                sns.lineplot(x=shown["steps"] / 1e6, y=shares, marker="o", ax=axes, **boards)
            axes.set(title=name, xlabel="Millions of moves", ylabel=None, xlim=(0, None), ylim=(-0.03, 1.03))
            axes.yaxis.set_major_formatter(PercentFormatter(1))

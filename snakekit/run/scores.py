"""What a run writes of each game: a line of scores.csv, one of learning.csv, and perhaps events for TensorBoard."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from snakekit.speed.backend import tf
from snakekit.system.console import say

SCORES_FILE = "scores.csv"
LEARNING_FILE = "learning.csv"
LATE_GAMES = 50  # the end of a run, by which it is judged


class GameRecord(NamedTuple):
    """How one training game went: a line of scores.csv."""

    game: int  # its number, from 1
    score: int
    steps: int  # moves made
    ending: str  # such as "wall"
    epsilon: float


class LearningRecord(NamedTuple):
    """What the agent learned in one training game: a line of learning.csv."""

    game: int
    loss: float | None  # the mean over the game's updates and its replay
    mean_q: float | None  # the mean of the highest Q-value over its moves; None if an edited loop shows nothing


class GameTable:
    """A CSV file that grows with the list `rows`, and catches up if a spreadsheet held it for a while."""

    def __init__(self, path: Path, columns: tuple[str, ...], rows: list) -> None:
        self.path = path
        self.first_text = _as_csv([columns, *rows])  # for the caller to write, once it is safe to
        self._rows = rows
        self._written = len(rows)

    def add(self, row: tuple) -> None:
        """Append it to the list and to the file."""
        self._rows.append(row)
        try:
            with self.path.open("ab") as file:
                file.write(_as_csv(self._rows[self._written :]))
            self._written = len(self._rows)
        except PermissionError:  # on Windows, while a spreadsheet has the file open
            if self._written == len(self._rows) - 1:  # the first row that has to wait
                say(f"Another program holds {self.path.name}. It catches up once that lets go, or on --resume.")


class TensorBoard:
    """The two tables again, as events that TensorBoard draws."""

    def __init__(self, folder: Path, rows: Iterable[GameRecord | LearningRecord]) -> None:
        """A resumed run writes all its games again."""
        for file in folder.glob("events.out.tfevents.*"):
            file.unlink()
        self._writer = tf.summary.create_file_writer(str(folder))
        self.add(rows)

    def add(self, rows: Iterable[GameRecord | LearningRecord]) -> None:
        """Each number becomes a point of its column's curve, at the row's game."""
        with self._writer.as_default():
            for row in rows:
                for name, value in row._asdict().items():
                    if name not in ("game", "ending") and value is not None:
                        tf.summary.scalar(name, value, step=row.game)
        self._writer.flush()


def _as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Lines of a CSV file. Six digits of a float are plenty, and None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row)
    return text.getvalue().encode()

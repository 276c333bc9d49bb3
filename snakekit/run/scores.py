"""What a run tells of its games: scores.csv, learning.csv, TensorBoard, the console, and a verdict at the end."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from snakekit.speed.backend import tf
from snakekit.system.console import say

SCORES_FILE = "scores.csv"
LEARNING_FILE = "learning.csv"
LATE_GAMES = 50  # the end of a run, by which it is judged


class GameRecord(NamedTuple):
    game: int
    score: int
    steps: int
    ending: str
    epsilon: float


class LearningRecord(NamedTuple):
    game: int
    loss: float | None  # the mean over the game's updates and its replay
    mean_q: float | None  # None if an edited loop shows nothing


class GameTable:
    def __init__(self, path: Path, columns: tuple[str, ...], rows: list) -> None:
        self.path = path
        self.first_text = "".join(map(_line, [columns, *rows])).encode()
        self._rows = rows
        self._written = len(rows)

    def add(self, row: tuple) -> None:
        self._rows.append(row)
        try:
            with self.path.open("ab") as file:
                file.write("".join(map(_line, self._rows[self._written :])).encode())
            self._written = len(self._rows)
        except PermissionError:  # on Windows, while a spreadsheet has the file open
            if self._written == len(self._rows) - 1:  # the first row that has to wait
                say(f"Another program holds {self.path.name}. It catches up once that lets go, or on --resume.")


class TensorBoard:
    def __init__(self, folder: Path, rows: Iterable[GameRecord | LearningRecord]) -> None:
        """A resumed run writes all its games again."""
        for file in folder.glob("events.out.tfevents.*"):
            file.unlink()
        self._writer = tf.summary.create_file_writer(str(folder))
        self.add(rows)

    def add(self, rows: Iterable[GameRecord | LearningRecord]) -> None:
        with self._writer.as_default():
            for row in rows:
                for name, value in row._asdict().items():
                    if name not in ("game", "ending") and value is not None:
                        tf.summary.scalar(name, value, step=row.game)
        self._writer.flush()


def _line(row: tuple) -> str:
    cells = ("" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row)
    return ",".join(cells) + "\n"

"""learning.csv: what the agent expected in each game, and how wrong it was. And a verdict on runs that failed."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from snakekit.game_view import GameView
from snakekit.learning.backend import tf
from snakekit.run.scores import GameRecord

LEARNING_FILE = "learning.csv"

_MOVES = ("goes straight", "turns right", "turns left")
_FEWEST_GAMES = 20  # fewer are too few to judge
_POOR_SCORE = 2  # random moves score about 0.2, and the worst agents that learn about 4
_LITTLE_EXPLORATION = 0.1  # with more random moves than this, even a good agent dies early


class LearningRecord(NamedTuple):
    game: int
    loss: float | None  # the mean over the game's updates and its replay
    mean_q: float
    straight: float  # the share of moves in which this action had the highest Q-value
    right: float
    left: float


class Tally:
    """Stands between the loop and its window, and adds up the Q-values that go by."""

    def __init__(self, window: Any) -> None:
        self._window = window
        self._total, self._favourites = 0.0, [0, 0, 0]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._window, name)

    def show(self, game: GameView, state: Any, outputs: Sequence[float], action: int) -> None:
        values = list(outputs)
        self._total += (highest := max(values))
        self._favourites[values.index(highest)] += 1
        self._window.show(game, state, outputs, action)

    def take(self, game: int, loss: float | None) -> LearningRecord:
        moves = sum(self._favourites) or np.nan  # an edited loop may show nothing
        record = LearningRecord(game, loss, float(self._total) / moves, *(n / moves for n in self._favourites))
        self._total, self._favourites = 0.0, [0, 0, 0]
        return record


class TensorBoard:
    def __init__(self, folder: Path) -> None:
        for file in folder.glob("events.out.tfevents.*"):  # a resumed run writes all its games again
            file.unlink()
        self._writer = tf.summary.create_file_writer(str(folder))

    def add(self, record: GameRecord, learning: LearningRecord | None) -> None:
        values = record._asdict() | (learning._asdict() if learning else {})
        with self._writer.as_default(record.game):
            for name in ("score", "steps", "epsilon", "loss", "mean_q"):
                if values.get(name) is not None:
                    tf.summary.scalar(name, values[name])
        self._writer.flush()


def verdict(records: Sequence[GameRecord], learning: Sequence[LearningRecord], settings: Any) -> str | None:
    """One line on a run that has gone wrong. None for a healthy one, and for one that is too young to judge."""
    span = max(_FEWEST_GAMES, len(records) // 20)
    if len(records) < span or len(learning) < span:
        return None
    means = np.convolve([record.score for record in records], np.ones(span) / span, "valid")
    late, peak = means[-1], means.max()
    shares = [fmean(getattr(row, move) for row in learning[-span:]) for move in ("straight", "right", "left")]
    is_saturated = settings.output_activation == "softmax" and all(0.9999 < row.mean_q <= 1 for row in learning[-span:])
    faults = []
    if records[-span].epsilon <= _LITTLE_EXPLORATION:
        if peak >= 2.5 * _POOR_SCORE and late < peak / 5:
            faults.append(f"has collapsed, from a mean score of {peak:.1f} to {late:.1f}")
        elif late < _POOR_SCORE:
            faults.append(f"never learned: its last {span} games average {late:.1f}")
    if late < _POOR_SCORE and max(shares) > (0.98 if faults else 0.999):
        faults.append(f"always {_MOVES[shares.index(max(shares))]}")
    if not faults:
        return None
    if is_saturated:
        faults.append("has a saturated softmax, whose outputs no longer move")
    return f"Verdict: the agent {'; it '.join(faults)}. {_advice(settings, is_saturated)}"


def _advice(settings: Any, is_saturated: bool) -> str:
    tries = []
    if settings.food_reward <= 0 or settings.crash_reward >= 0:
        tries.append("a FOOD_REWARD above 0 and a CRASH_REWARD below 0")
    tries.append(f"a {'higher' if settings.learning_rate < 0.0001 else 'lower'} LEARNING_RATE")
    if not 0.5 <= settings.gamma < 1:
        tries.append("a GAMMA near 0.9")
    tries.append('OUTPUT_ACTIVATION = "linear"' if is_saturated else "more GAMES")
    return f"Try {', or '.join(tries)}."

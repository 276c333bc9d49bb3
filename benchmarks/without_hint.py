"""Can a local view fill the board without the even-or-odd inputs? Prints that table of docs/champion.md.

python -m benchmarks.without_hint MOVES [TRY]...
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from snakeClass import Game, Settings
from snakekit.learning.backend import keras
from snakekit.learning.xla import XlaFunction
from snakelab.base_agent import Agent
from snakelab.champion.agent import q_values_in_evaluation
from snakelab.champion.arena import positions_of
from snakelab.champion.recipes import VIEW, Recipe
from snakelab.champion.senses import sense
from snakelab.champion.settings import PLANES, side_of_view, view_names
from snakelab.champion.trainer import Trainer
from snakelab.measure import numbered_game, play_games, summarise

SEED = 1
GAMES = 50  # on each board
SIDES = (6, 10, 20)


class Convolving(Trainer):
    """Sixteen filters of 3 by 3 cells read the view, before the usual layers."""

    def network(self, inputs: int) -> Any:
        side, row = side_of_view(tuple(self.senses)), keras.Input((inputs,))
        count = len(PLANES) * side**2
        cells = keras.layers.Permute((2, 3, 1))(keras.layers.Reshape((len(PLANES), side, side))(row[:, :count]))
        # As a Dense layer on each patch, since XLA's own convolution is slow on a CPU.
        patches = [cells[:, y : y + side - 2, x : x + side - 2] for y in range(3) for x in range(3)]
        filtered = keras.layers.Dense(16, activation="relu")(keras.layers.Concatenate()(patches))
        joined = keras.layers.Concatenate()([keras.layers.Flatten()(filtered), row[:, count:]])
        return keras.Model(row, super().network(joined.shape[1])(joined))


class StartingLate(Trainer):
    """In each round, 40% of the games start again not from nothing, but from where they stood as it began."""

    def train_round(self, progress: float) -> tuple[int, np.ndarray]:
        is_late = self.random.random(len(self.positions)) < 0.4
        first = self.starts.copy()
        self.starts[is_late] = self.positions[is_late]
        played = super().train_round(progress)
        self.starts = first
        return played


class Try(NamedTuple):
    side: int
    trainer: type[Trainer] = Trainer
    stages: Sequence[Recipe] = (VIEW,)  # each takes an equal share of the moves


def _on(*sides: int) -> Recipe:
    return replace(VIEW, boards={(side, side): 240 // len(sides) for side in sides}, openings={(sides[-1],) * 2: 16})


TRIES = {
    "3x3": Try(3),
    "5x5": Try(5),
    "7x7": Try(7),
    "convolution": Try(5, Convolving),
    "growing": Try(5, stages=(_on(6, 8), _on(8, 10, 12), _on(10, 12, 14, 16), _on(12, 16, 20))),
    "late-starts": Try(5, StartingLate),
}


class Trained(Agent):
    """Plays up to so many games at once with a trainer's network, of any shape."""

    def __init__(self, trainer: Trainer, games: int) -> None:
        self._senses = trainer.senses
        self._network = XlaFunction(trainer.model, (3 * games, len(trainer.senses)))

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        senses, safe = sense(positions_of(games), self._senses)
        rows = senses.reshape(-1, len(self._senses))
        self._network.input[: len(rows)] = rows
        return q_values_in_evaluation(self._network.call()[: len(rows)], safe, VIEW).argmax(axis=1).tolist()


def train(attempt: Try, moves: int) -> Trainer:
    made, trainer = 0, None
    for number, recipe in enumerate(attempt.stages, 1):
        before, trainer = trainer, attempt.trainer(view_names(attempt.side, hint=False), recipe, SEED)
        for variable, learned in zip(trainer.variables, (before or trainer).variables, strict=True):
            variable.assign(learned)
        while made < moves * number / len(attempt.stages):
            made += trainer.train_round(made / moves)[0]
    assert trainer
    return trainer


def result_on(side: int, agent: Agent) -> str:
    settings = Settings(board_width=side, board_height=side, seed=SEED)
    result = summarise(play_games(agent, (numbered_game(settings, n + 1) for n in range(GAMES))))
    return f"{result['endings']['won']} won, mean {result['mean']:.0f}"


if __name__ == "__main__":
    moves, *names = sys.argv[1:] or [""]
    if not moves.isdecimal() or not int(moves) or not set(names) <= TRIES.keys():
        sys.exit(f"usage: python -m benchmarks.without_hint MOVES [{' | '.join(TRIES)}]...")
    print("| Try |", *(f"{side}×{side} |" for side in SIDES))
    for name in names or TRIES:
        agent = Trained(train(TRIES[name], int(moves)), GAMES)
        print(f"| {name} |", *(f"{result_on(side, agent)} |" for side in SIDES), flush=True)

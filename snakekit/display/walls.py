"""Where a game's walls are, however the user's code has put them there."""

import contextlib
import functools
import itertools
from typing import Any

from snakekit.agent.game_copies import private_copy
from snakekit.agent.game_view import STRAIGHT, Cell
from snakekit.agent.seeding import keeping_random_numbers

_MOST_CELLS_EVERY_MOVE = 1600  # a larger board is searched for walls only after each meal


def walls_of(game: Any) -> set[Cell]:
    """The cells on the board that `is_wall` names, and those that only `danger` knows to be fatal."""
    is_small = game.width * game.height <= _MOST_CELLS_EVERY_MOVE
    return _walls_at(game, (game.steps if is_small else game.score, game.width, game.height))


@functools.lru_cache(maxsize=1)
def _walls_at(game: Any, _moment: object) -> set[Cell]:
    """`_moment` only tells the cache when to look again."""
    probe = private_copy(game)
    cells = list(itertools.product(range(game.width), range(game.height)))
    with keeping_random_numbers():
        walls = {cell for cell in cells if probe.is_wall(cell)}
        with contextlib.suppress(Exception):  # an edited `danger` may fail on a made-up snake, and must not end the run
            probe.player.cells = set()
            for x, y in cells:  # a snake beside each cell, about to enter it
                step = 1 if x else -1
                probe.player.body = [(x - step, y)] * 2
                probe.player.heading = (step, 0)
                if probe.danger(STRAIGHT):
                    walls.add((x, y))
    return walls

"""Looking at a game without touching it: a copy of its position, and where its walls are."""

import contextlib
import copy
import functools
import itertools
import random
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from snakekit.game_view import STRAIGHT, Cell

T = TypeVar("T")
_CONTAINERS = (list, set, dict, deque, np.ndarray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_MOST_CELLS_EVERY_MOVE = 1600  # a larger board is searched for walls only after each meal


def snapshot(game: T) -> T:
    """A copy that later moves leave as it is. It shares the game's random generators, which are slow to copy."""
    return _copy(game, _CONTAINERS, copy.copy)


def _copy(game: Any, kinds: tuple[type, ...], copier: Callable[[Any], Any]) -> Any:
    """A copy of the game, its snake and its food, with their own attributes of these kinds."""
    twin = copy.copy(game)
    twin.player, twin.food = copy.copy(game.player), copy.copy(game.food)
    for parts in (vars(twin), vars(twin.player), vars(twin.food)):
        parts.update({name: copier(part) for name, part in parts.items() if isinstance(part, kinds)})
    return twin


def walls_of(game: Any) -> set[Cell]:
    """The cells on the board that `is_wall` names, and those that only `danger` knows to be fatal."""
    is_small = game.width * game.height <= _MOST_CELLS_EVERY_MOVE
    return _walls_at(game, (game.steps if is_small else game.score, game.width, game.height))


@functools.lru_cache(maxsize=1)
def _walls_at(game: Any, _moment: object) -> set[Cell]:
    probe = _copy(snapshot(game), _GENERATORS, copy.deepcopy)
    generators = random.getstate(), np.random.get_state()
    cells = list(itertools.product(range(game.width), range(game.height)))
    walls = set(filter(probe.is_wall, cells))
    with contextlib.suppress(Exception):  # an edited `danger` may fail on a made-up snake, and must not end the run
        probe.player.cells = set()
        for x, y in cells:  # a snake beside each cell, about to enter it
            step = 1 if x else -1
            probe.player.body, probe.player.heading = [(x - step, y)] * 2, (step, 0)
            if probe.danger(STRAIGHT):
                walls.add((x, y))
    random.setstate(generators[0])
    np.random.set_state(generators[1])
    return walls

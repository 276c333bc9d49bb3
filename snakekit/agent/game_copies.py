"""Copies of a game, which may be of the user's own class: to keep a position, or to try things without harm."""

import copy
import random
import sys
from collections import deque
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
_UNCHANGEABLE = {int, float, bool, str, tuple, type(None)}
_CONTAINERS = (list, set, dict, deque, np.ndarray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_SEED_OF_NO_GAME = 2**70  # beyond any that a user can give


def snapshot(game: T) -> T:
    """A copy that later moves leave as it is. It shares the game's random generators, which are slow to copy."""
    copied = _copy(game, _CONTAINERS)
    things = copy.copy(copied.things_to_draw())  # wherever the game keeps them
    copied.things_to_draw = lambda: things
    return copied


def private_copy(game: T) -> T:
    """A copy to change or to step. It has other random generators, so it tells nothing of the food to come."""
    return _copy(game, _CONTAINERS + _GENERATORS)


def _copy(thing: Any, kinds: tuple[type, ...], depth: int = 2) -> Any:
    """A copy of the game and of its objects, such as the snake and a list of foods, with their parts of these kinds."""
    if type(thing) is list and thing and _is_own_object(thing[0]):
        return [_copy(item, kinds, depth) for item in thing]
    if isinstance(thing, kinds):
        return _another_generator(thing) if isinstance(thing, _GENERATORS) else copy.copy(thing)
    if depth == 0 or not _is_own_object(thing):
        return thing
    copied = copy.copy(thing)
    for name, part in vars(thing).items():
        if type(part) not in _UNCHANGEABLE:
            vars(copied)[name] = _copy(part, kinds, depth - 1)
    return copied


def _another_generator(generator: random.Random | np.random.Generator | np.random.RandomState) -> object:
    if isinstance(generator, random.Random):
        return random.Random(_SEED_OF_NO_GAME)
    return type(generator)(np.random.PCG64(_SEED_OF_NO_GAME))


def _is_own_object(thing: object) -> bool:
    """Not one of Python's, such as a module or an open file, which cannot be copied."""
    package = type(thing).__module__.partition(".")[0]
    return hasattr(thing, "__dict__") and package not in sys.stdlib_module_names

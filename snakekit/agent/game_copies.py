"""Copies of a game, which may be of the user's own class: to keep a position, or to try things without harm."""

import copy
import pickle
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


def generators_in(game: object) -> list[object]:
    """The random generators of the game and of its objects, such as the food."""
    owners = [game, *filter(_is_own_object, vars(game).values())]
    return [part for owner in owners for part in vars(owner).values() if isinstance(part, _GENERATORS)]


def states_of(generators: list[object]) -> list[object]:
    """Values that stay equal until a number is drawn. Python's own generator has a quicker way than a pickle."""
    return [each.getstate() if isinstance(each, random.Random) else pickle.dumps(each) for each in generators]


class Mirror:
    """A private copy that moves on in place. So do its parts, for whoever keeps the snake, its body or the food.

    What others do to the copy is undone by the next `follow`, except that the attributes which they add stay.
    """

    def __init__(self, original: Any, depth: int = 2) -> None:
        self.copy = copy.copy(original)
        self._depth = depth
        self._parts: dict[str, Any] = {}  # as we last set them: others may have replaced them in the copy
        self.follow(original)

    def follow(self, original: Any) -> None:
        """Make the copy like the original again. Its random generators stay its own."""
        attributes = vars(self.copy)
        for name in self._parts.keys() - vars(original).keys():
            del self._parts[name]
            attributes.pop(name, None)
        for name, part in vars(original).items():
            ours = part if type(part) in _UNCHANGEABLE else self._made_like(part, self._parts.get(name))
            self._parts[name] = ours
            attributes[name] = ours.copy if type(ours) is Mirror else ours

    def _made_like(self, part: Any, ours: Any) -> Any:
        """Our version of a part of the original. It is `ours`, brought up to date, where that can be done."""
        if type(ours) is Mirror and type(ours.copy) is type(part):
            ours.follow(part)
            return ours
        if isinstance(part, _GENERATORS):
            return ours or _another_generator(part)
        if self._depth > 1 and _is_own_object(part):
            return Mirror(part, self._depth - 1)
        fresh = _copy(part, _CONTAINERS + _GENERATORS, self._depth - 1)
        if type(ours) is not type(fresh) or not isinstance(fresh, list | deque | set | dict):
            return fresh
        ours.clear()
        if isinstance(fresh, set | dict):
            ours.update(fresh)
        else:
            ours.extend(fresh)
        return ours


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

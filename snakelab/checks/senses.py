"""What the state shows. Two positions that differ in the food, or in one danger, must give different states."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from snakekit import ACTIONS, STRAIGHT, Cell
from snakekit.user_code.places import place_of
from snakekit.user_code.probes import lay_out
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.world import START, Move, Pupil

_HEADINGS = {(1, 0): "right", (0, 1): "down", (-1, 0): "left", (0, -1): "up"}
_SIDES = ("straight ahead", "on its right", "on its left")


class _Position(NamedTuple):
    body: list[Cell]
    heading: Cell
    food: Cell


class _Pair(NamedTuple):
    difference: str
    one: _Position
    other: _Position
    is_vital: bool  # one miss is a fault
    action: int | None = None  # fatal in the one position, and not in the other


def check_state(agent: Any, settings: Any) -> Finding:
    see = f"See {place_of(agent, 'get_state')}."
    game = settings.new_game(0)
    try:
        pairs = [pair for pair in _pairs(game) if _is_possible(pair, game)]
        looks = [[_look_twice(agent, game, position) for position in (pair.one, pair.other)] for pair in pairs]
    except Exception as error:  # get_state has worked in real games, so it is these positions that do not suit it
        return not_checked("state", f"`get_state` cannot be tried on made-up positions ({type(error).__name__}).")
    if not pairs:
        return not_checked("state", "The board has no room for the positions to try.")
    if len({state for both in looks for twice in both for state in twice}) == 1:
        return fault("state", f"The state is the same in all of {2 * len(pairs)} different positions. {see}")
    late = sum(other[0] == one[1] != other[1] for one, other in looks)
    if late > len(pairs) / 2:
        return fault("state", f"The state is stale: in {late} of {len(pairs)} tries it was the one before. {see}")

    missed = [pair for pair, (one, other) in zip(pairs, looks, strict=True) if one[1] == other[1]]
    for pair in missed:
        misses = sum(other.difference == pair.difference for other in missed)
        tries = sum(other.difference == pair.difference for other in pairs)
        if pair.is_vital or misses >= max(2, tries / 2):
            return fault("state", f"The state is blind in {misses} of {tries} tries. {_example(pair)} {see}")
    if missed:
        return note("state", f"The state misses {len(missed)} of {len(pairs)} differences. {_example(missed[0])}")
    return tick("state", "The state shows where the food is, and each wall or body next to the head.")


def check_rows(pupil: Pupil) -> Finding | None:
    """After a slip in a table's index, what a safe move learns in one state shows where that move is fatal."""
    agent = pupil.agent
    game = pupil.settings.new_game(0)
    positions = [position for pair in _pairs(game) if _is_possible(pair, game) for position in (pair.one, pair.other)]
    seen = [(_look(agent, game, position), [*map(game.danger, ACTIONS)]) for position in positions]
    for (one, dangers), (other, dangers_there), action in itertools.product(seen, seen, ACTIONS):
        if dangers[action] or not dangers_there[action] or np.array_equal(one, other):
            continue
        pupil.school.states[START + 1 :] = one, other
        values: list[float] = []
        while len(values) < 6 and (value := agent.q_values(one)[action]) == agent.q_values(other)[action]:
            values.append(value)
            pupil.play([Move(START + 1 + len(values) % 2, action, 10 * (-1) ** len(values), START, True)])  # in turn
        if len(set(values)) == 6:
            both = " and ".join(f"{np.ravel(state).round(2)!s:.80}" for state in (one, other))
            words = f"The states {both} share their Q-values, though action {action} is fatal only in the second."
            return fault("state", f"{words} Is a table's index right? See {place_of(agent, 'q_values')}.")
    return None


def _example(pair: _Pair) -> str:
    where = f"With the head at {pair.one.body[0]}, moving {_HEADINGS[pair.one.heading]}"
    return f"{where}, it does not show {pair.difference}."


def _moved(cell: Cell, step: Cell, times: int) -> Cell:
    return cell[0] + times * step[0], cell[1] + times * step[1]


def _pairs(game: Any) -> Iterator[_Pair]:
    head = game.width // 2 + game.width // 6, game.height // 2 - game.height // 6  # so that x is not y
    for heading in _HEADINGS:
        ways = heading, (-heading[1], heading[0]), (heading[1], -heading[0])  # of the three actions
        ahead, behind, right, left = (_moved(head, way, times) for way, times in itertools.product(ways[:2], (2, -2)))
        fed = _Position([head], heading, right)
        yield _Pair("whether the food is on its right or left", fed, fed._replace(food=left), True)
        yield _Pair("which way to turn for the food", fed, fed._replace(heading=_moved((0, 0), heading, -1)), True)
        yield _Pair("whether the food is ahead or behind", fed._replace(food=ahead), fed._replace(food=behind), False)
        neck, bend, tail = (_moved(head, heading, -times) for times in (1, 2, 3))
        for action, way in zip(ACTIONS, ways, strict=True):
            straight = _Position([head, neck, bend, tail], heading, _moved(ahead, ways[1], 2))
            coiled = straight._replace(body=[head, neck, _moved(head, way, 1), tail])
            yield _Pair(f"its own body {_SIDES[action]}", coiled, straight, action == STRAIGHT, action)
            edge = head
            while 0 <= edge[0] + way[0] < game.width and 0 <= edge[1] + way[1] < game.height:
                edge = _moved(edge, way, 1)
            near, far = (_Position([cell], heading, _moved(cell, way, -2)) for cell in (edge, head))
            yield _Pair(f"a wall {_SIDES[action]}", near, far, action == STRAIGHT, action)


def _is_possible(pair: _Pair, game: Any) -> bool:
    dangers = []
    for position in (pair.one, pair.other):
        if any(map(game.is_wall, [*position.body, position.food])):
            return False
        lay_out(game, *position)
        dangers.append(pair.action is not None and bool(game.danger(pair.action)))
    return pair.action is None or dangers == [True, False]


def _look_twice(agent: Any, game: Any, position: _Position) -> list[bytes]:
    return [np.asarray(_look(agent, game, position), float).tobytes() for _ in range(2)]


def _look(agent: Any, game: Any, position: _Position) -> Any:
    lay_out(game, *position)
    game.steps += 1  # a state may rightly be kept for the length of one move
    return copy.copy(agent.get_state(game))

"""What the state shows. Two positions that differ in the food, or in one danger, must give different states."""

import copy
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snakeClass import Game, Settings
from snakekit import ACTIONS, LEFT, RIGHT, STRAIGHT, BaseAgent, Cell
from snakekit.agent.state import NotFiniteError, check_inputs
from snakekit.user_code.places import place_of
from snakekit.user_code.probes import lay_out
from snakelab.checks.findings import Finding, fault, not_checked, note, tick
from snakelab.checks.pupils import Pupil
from snakelab.checks.world import CRASH, MEAL, SPARE, STATE_COUNT, Move, key_of

_HEADINGS = {(1, 0): "right", (0, 1): "down", (-1, 0): "left", (0, -1): "up"}
_SIDES = ("straight ahead", "on its right", "on its left")
_TURNS = 100  # of learning. Two values that only happened to be equal part by then, even if few moves are drawn
_UNTOUCHED = 1e-3  # of a value that has settled, and is only replayed
_MOST = 0.5  # share of the tries, from which a slip is the rule
_FEWEST_MISSES = 2  # of a lesser difference
_FEWEST_CHANGES = 6  # or the learner may just not have learned yet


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


class _Look(NamedTuple):
    """The state of one position, asked for twice. The first may still show the position before, if it is stale."""

    first: bytes
    second: bytes


def check_state(agent: BaseAgent, settings: Settings) -> Finding:
    """Lay out pairs of positions that differ in one thing, and compare their states."""
    see = f"See {place_of(agent, 'get_state')}."
    game = settings.new_game(0)
    try:
        pairs = _possible_pairs(game)
        looks = [[_look_twice(agent, game, position) for position in (pair.one, pair.other)] for pair in pairs]
    except NotFiniteError as error:
        return fault("state", f"{error.what} {see}")
    except Exception as error:  # get_state has worked in real games, so it is these positions that do not suit it
        return not_checked("state", f"`get_state` cannot be tried on made-up positions ({type(error).__name__}).")
    if not pairs:
        return not_checked("state", "The board has no room for the positions to try.")
    if len({state for both in looks for look in both for state in look}) == 1:
        return fault("state", f"The state is the same in all of {2 * len(pairs)} different positions. {see}")
    late = sum(other.first == one.second != other.second for one, other in looks)
    if late > _MOST * len(pairs):
        return fault("state", f"The state is stale: in {late} of {len(pairs)} tries it was the one before. {see}")
    missed = [pair for pair, (one, other) in zip(pairs, looks, strict=True) if one.second == other.second]
    return _of_missed(missed, pairs, see)


def _of_missed(missed: list[_Pair], pairs: list[_Pair], see: str) -> Finding:
    """A lesser difference that is missed for only one of the four headings gets a note, as the 2018 state needs."""
    for pair in missed:
        misses = sum(other.difference == pair.difference for other in missed)
        tries = sum(other.difference == pair.difference for other in pairs)
        if pair.is_vital or misses >= max(_FEWEST_MISSES, _MOST * tries):
            return fault("state", f"The state is blind in {misses} of {tries} tries. {_example(pair)} {see}")
    if missed:
        return note("state", f"The state misses {len(missed)} of {len(pairs)} differences. {_example(missed[0])}")
    return tick("state", "The state shows where the food is, and each wall or body next to the head.")


def check_rows(pupil: Pupil) -> Finding | None:
    """After a slip in a table's index, what a safe move learns in one state shows where that move is fatal.

    This spoils the pupil.
    """
    agent = pupil.agent
    game = pupil.settings.new_game(0)
    seen = {}  # each state with its dangers, once
    for pair in _possible_pairs(game):
        for position in (pair.one, pair.other):
            state = _look(agent, game, position)
            dangers = tuple(bool(game.danger(action)) for action in ACTIONS)
            seen[key_of(state), dangers] = state, dangers
    for (one, dangers), (other, dangers_there), action in itertools.product(seen.values(), seen.values(), ACTIONS):
        is_fatal_only_there = dangers_there[action] and not dangers[action]
        if not is_fatal_only_there or np.array_equal(one, other):
            continue
        is_shared = _share_a_value(pupil, one, other, action)
        if is_shared is None:
            return None
        if is_shared:
            both = " and ".join(f"{np.ravel(state).round(2)!s:.80}" for state in (one, other))
            words = f"The states {both} share their Q-values, though action {action} is fatal only in the second."
            return fault("state", f"{words} Is a table's index right? See {place_of(agent, 'q_values')}.")
    return None


def _share_a_value(pupil: Pupil, one: ArrayLike, other: ArrayLike, action: int) -> bool | None:
    """Whether the action's value stays the same in both, while one learns a meal and the other a crash, in turn.

    None if it learns nothing from them, or changes all its values and so has no table. Then no pair can show a slip.
    """
    if pupil.agent.q_values(one)[action] != pupil.agent.q_values(other)[action]:  # as for most pairs
        return False
    pupil.school.states[STATE_COUNT:] = one, other
    at_first = pupil.values()
    values = set()
    for turn in range(_TURNS):
        value = pupil.agent.q_values(one)[action]
        if value != pupil.agent.q_values(other)[action]:
            return False
        values.add(value)
        reward = CRASH.reward if turn % 2 else MEAL.reward
        pupil.needs_few_replays = turn == 0  # the live move alone parts most pairs
        pupil.play([Move(STATE_COUNT + turn % 2, action, reward, SPARE, True)])
    is_a_table = np.isclose(pupil.values(), at_first, atol=_UNTOUCHED).any()
    if len(values) == 1 or not is_a_table:
        return None
    return len(values) >= _FEWEST_CHANGES


def _example(pair: _Pair) -> str:
    where = f"With the head at {pair.one.body[0]}, moving {_HEADINGS[pair.one.heading]}"
    return f"{where}, it does not show {pair.difference}."


def _moved(cell: Cell, step: Cell, times: int) -> Cell:
    return cell[0] + times * step[0], cell[1] + times * step[1]


def _possible_pairs(game: Game) -> list[_Pair]:
    head = game.width // 2 + game.width // 6, game.height // 2 - game.height // 6  # so that x is not y
    pairs: list[_Pair] = []
    for heading in _HEADINGS:
        pairs += _pairs_of_food(head, heading)
        for action in ACTIONS:
            pairs += [_pair_of_body(head, heading, action), _pair_of_wall(head, heading, action, game)]
    return [pair for pair in pairs if _is_possible(pair, game)]


def _way(heading: Cell, action: int) -> Cell:
    """As `Player.heading_after` is shipped. That one is the student's to edit, and so is under test."""
    x, y = heading
    return [(x, y), (-y, x), (y, -x)][action]


def _pairs_of_food(head: Cell, heading: Cell) -> list[_Pair]:
    backward = _moved((0, 0), heading, -1)
    on_the_right = _Position([head], heading, _moved(head, _way(heading, RIGHT), 2))
    on_the_left = on_the_right._replace(food=_moved(head, _way(heading, LEFT), 2))
    ahead = on_the_right._replace(food=_moved(head, heading, 2))
    behind = on_the_right._replace(food=_moved(head, backward, 2))
    return [
        _Pair("whether the food is on its right or left", on_the_right, on_the_left, is_vital=True),
        _Pair("which way to turn for the food", on_the_right, on_the_right._replace(heading=backward), is_vital=True),
        _Pair("whether the food is ahead or behind", ahead, behind, is_vital=False),
    ]


def _pair_of_body(head: Cell, heading: Cell, action: int) -> _Pair:
    neck, bend, tail = (_moved(head, heading, -times) for times in (1, 2, 3))
    food = _moved(_moved(head, heading, 2), _way(heading, RIGHT), 2)
    straight = _Position([head, neck, bend, tail], heading, food)
    coiled = straight._replace(body=[head, neck, _moved(head, _way(heading, action), 1), tail])
    return _Pair(f"its own body {_SIDES[action]}", coiled, straight, action == STRAIGHT, action)


def _pair_of_wall(head: Cell, heading: Cell, action: int, game: Game) -> _Pair:
    way = _way(heading, action)
    edge = head
    while 0 <= edge[0] + way[0] < game.width and 0 <= edge[1] + way[1] < game.height:
        edge = _moved(edge, way, 1)
    near, far = (_Position([cell], heading, _moved(cell, way, -2)) for cell in (edge, head))
    return _Pair(f"a wall {_SIDES[action]}", near, far, action == STRAIGHT, action)


def _is_possible(pair: _Pair, game: Game) -> bool:
    """A variant's game may have walls of its own, or none."""
    dangers = []
    for position in (pair.one, pair.other):
        if any(map(game.is_wall, [*position.body, position.food])):
            return False
        lay_out(game, *position)
        dangers.append(pair.action is not None and bool(game.danger(pair.action)))
    return pair.action is None or dangers == [True, False]


def _look_twice(agent: BaseAgent, game: Game, position: _Position) -> _Look:
    first = _look(agent, game, position)
    second = _look(agent, game, position)
    return _Look(key_of(first), key_of(second))


def _look(agent: BaseAgent, game: Game, position: _Position) -> ArrayLike:
    lay_out(game, *position)
    game.steps += 1  # a state may rightly be kept for the length of one move
    state = copy.copy(agent.get_state(game))
    check_inputs(state, game)
    return state

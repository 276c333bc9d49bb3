"""Easier tests, for a learner that cannot hold all the values of the world at once."""

import contextlib

import numpy as np

from snakekit.agent.updates import DivergedError
from snakelab.checks import fits
from snakelab.checks.pupils import Pupil, School
from snakelab.checks.settling import FEWEST_MOVES
from snakelab.checks.world import CRASH, GAMMA, MEAL, MOVES, SPARE, B, C, D, E, F, Move

_ROUNDS_FOR_A_TABLE = 10  # between two looks at it
_PLAYS_TO_SHOW_SHARING = 10  # a learner may mirror only some of its moves
_PAIRS = ((E, B), (F, C), (D, SPARE))  # of states for the test on two moves, since some may be alike to the learner
_FEWEST_GAMES = 750  # on two moves: enough for a renewal at every 1,000 moves
_MOST_GAMES = 3000  # a few features, at a small rate, need them
_GAMES_BETWEEN_LOOKS = 125  # in which even a small rate moves a value that is not at rest
_CALM_RATE = 0.25  # share of the quick one: with only two moves, a full step overshoots
_AT_REST = 0.005  # share by which a value may change between two looks
_MEAL_TOLERANCE = 0.1  # as a share
_SHRUNK = (0.7, 0.95)  # share of each reward that a penalty on the weights leaves. Nobody scales rewards so
_CLEAR_ORDER = 1  # between the values of a meal and a crash, which are 2 apart even if rewards are clipped


def cannot_hold_the_world(q: np.ndarray, pupil: Pupil) -> bool:
    """Whether the pupil, whose values are `q`, cannot even keep the rewards of moves that end a game apart."""
    if _holds_rewards(q, fits.LAST_MOVES) or not _shares_values(pupil):
        return False
    return not _holds_any_table(pupil.school.pupil(), pupil.moves)


def is_right_on_two_moves(school: School) -> bool:
    """Whether a reward travels back one move rightly, in any pair of states that the learner can tell apart."""
    return any(_is_right_on(school, first, second) for first, second in _PAIRS)


def swaps_states_in_replay(school: School) -> bool:
    """Whether replay alone ranks a meal's state above a crash's, but the other way once each leads to the other."""
    for one, other in _PAIRS:
        meal = Move(one, 0, MEAL.reward, one, True)
        crash = Move(other, 0, CRASH.reward, other, True)
        if _lead_after_replay(school, meal, crash) > _CLEAR_ORDER:
            crossed = meal._replace(next_state=other), crash._replace(next_state=one)
            return _lead_after_replay(school, *crossed) < -_CLEAR_ORDER
    return False


def _lead_after_replay(school: School, meal: Move, crash: Move) -> float:
    """How much more the meal is worth than the crash, to a new agent that learns them only from its buffer."""
    new = school.pupil()
    new.learns_live = False
    with contextlib.suppress(DivergedError):
        for _ in range(_GAMES_BETWEEN_LOOKS):
            new.optimizers.set_rate(_CALM_RATE)
            new.play([meal])
            new.play([crash])
        return new.q_values(meal.state)[meal.action] - new.q_values(crash.state)[crash.action]
    return 0


def _holds_rewards(q: np.ndarray, among: np.ndarray) -> bool:
    """As `fits.holds_rewards`, but not if all are a little too small: later rewards then shrink with each move."""
    lesson = fits.lesson_of(q)
    share = abs(q[among]).sum() / abs(lesson.placed(lesson.reward)[among]).sum()
    return fits.holds_rewards(q, among) and not _SHRUNK[0] < share < _SHRUNK[1]


def _shares_values(pupil: Pupil) -> bool:
    """Whether a new agent that learns only one move changes the value of another too. A full table never does."""
    if pupil.optimizers.updates():
        return True
    for move in MOVES:
        new = pupil.school.pupil()
        at_first = new.values()
        meal = move._replace(reward=MEAL.reward, next_state=move.state, done=True)
        while not new.has_left(at_first) and new.moves < pupil.moves:
            new.play([meal])
        for _ in range(_PLAYS_TO_SHOW_SHARING):
            new.play([meal])
        if np.count_nonzero(new.values() != at_first) > 1:
            return True
    return False


def _holds_any_table(new: Pupil, moves: int) -> bool:
    """Here every move ends its game and leads nowhere else, so a wrong target or buffer can do little harm."""
    games = [[move._replace(next_state=move.state, done=True)] for move in MOVES]
    with contextlib.suppress(DivergedError):
        while new.moves < min(moves, FEWEST_MOVES):
            if _holds_rewards(new.practise(_ROUNDS_FOR_A_TABLE, games).q, fits.EVERY_MOVE):
                return True
    return False


def _is_right_on(school: School, first: int, second: int) -> bool:
    """The second move pays only after a while, so a learner must carry the news back, and not share one value."""
    new = school.pupil()
    to_second = Move(first, 0, 0, second, False)
    meal = Move(second, 1, MEAL.reward, second, True)
    before = np.zeros(2)
    with contextlib.suppress(DivergedError):
        for games in range(0, _MOST_GAMES, _GAMES_BETWEEN_LOOKS):
            new.optimizers.set_rate(_CALM_RATE)
            for _ in range(_GAMES_BETWEEN_LOOKS):
                new.play([to_second, meal if games else meal._replace(reward=0)])
            row = new.q_values(second)
            now = np.array([new.q_values(first)[0], row[1]])
            is_at_rest = games > 0 and np.allclose(now, before, rtol=_AT_REST)
            if is_at_rest and _are_two_values_right(now[0], row):
                return True
            if is_at_rest and games >= _FEWEST_GAMES:
                return False
            before = now
        return _are_two_values_right(before[0], new.q_values(second))
    return False


def _are_two_values_right(of_first: float, of_second: np.ndarray) -> bool:
    """The meal may be clipped, scaled to 1 or shrunk. With shared weights, an untrained action may be the best."""
    meal = of_second[1]
    is_meal_right = any(_SHRUNK[0] < meal / size < 1 + _MEAL_TOLERANCE for size in (1, MEAL.reward))
    if not is_meal_right or np.ptp(of_second) < _MEAL_TOLERANCE:
        return False
    discounts = of_first / meal, of_first / of_second.max()
    lowest, highest = fits.OWN_GAMMAS
    return any(abs(discount - GAMMA) < fits.SAME_GAMMA or lowest < discount < highest for discount in discounts)

"""What a table of Q-values from the probe world shows: a sound learning rule, one known wrong rule, or neither."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snakekit import ACTIONS
from snakelab.checks.lessons import Lesson
from snakelab.checks.world import GAMES, GAMMA, MOVES, MOVES_TO_END, NAMES, REWARDS, Move, move_at
from snakelab.checks.wrong_rules import WRONG_RULES, WrongRule

# Errors are counted in a learner's own units, in which a meal is worth 10.
SOUND_ERROR = 0.5  # a network's values come this near their targets; the wrong rules are off by 1 or more
_CLOSE_FIT = 0.6  # the same for a wrong rule, whose values are often larger
_RIVAL_FACTOR = 3  # another rule fits as well unless it is off by so many times as much, and by
_RIVAL_MARGIN = 0.05  # this much more
_LEAST_STEP = 1  # between two rewards that must not count as the same
_REWARD_ERROR = SOUND_ERROR / 2  # a value that is only a reward has no error of a next state on top
_LARGEST_RETURN = 2 * max(REWARDS)  # values that have grown beyond it are noisier, in proportion

SMALL_SCALE = 0.1  # of a learner that brings a meal down to 1
SAME_GAMMA = 0.05  # what SOUND_ERROR leaves open of a discount
_JUST_OUR_GAMMA = SAME_GAMMA / 2  # so near that the values have hardly got there by chance
_JUST_ITS_GAMMA = SAME_GAMMA / 10  # a file's own is often near 1, and must not pass for none at all
OWN_GAMMAS = (0.78, 0.9965)  # what a learner may have in its code. Above, it cannot be told from no discount
_USUAL_EXPLORING = 0.25  # the most that a target may allow for, whatever the agent's choices show
_EXPLORING_MARGIN = 0.15  # beyond those choices, which are only a sample
_GAP_FACTORS = (0.1, 0.95)  # of advantage learning; at 1, any table would fit
_SAME_SCALE = 0.04  # as a share
_MOST_VALUES = 0.5  # as a share: more than are right by chance

EVERY_MOVE = MOVES_TO_END > 0
NEAR_THE_END = MOVES_TO_END <= 2
LAST_MOVES = MOVES_TO_END == 1


def lesson_of(q: np.ndarray, gamma: float = GAMMA) -> Lesson:
    """The moves of all the world's games, in order, for a learner with these values."""
    state, action, reward, next_state, done = np.array([move for game in GAMES for move in game], int).T
    return Lesson(q, state, action, reward, next_state, done, gamma)


class Reading(NamedTuple):
    """A usual way to take our rewards and our gamma."""

    scale: float
    is_clipped: bool  # to -1, 0 and 1
    gamma: float

    def lesson(self, q: np.ndarray) -> Lesson:
        """The world's moves, as a learner with these values sees them."""
        plain = lesson_of(q, self.gamma)
        reward = np.sign(plain.reward) if self.is_clipped else self.scale * plain.reward
        return Lesson(q, plain.state, plain.action, reward, plain.next_state, plain.done, self.gamma)

    def right_values(self) -> np.ndarray:
        """What Q-learning settles at."""
        q = np.zeros(MOVES_TO_END.shape)
        for _ in range(MOVES_TO_END.max()):
            q = self.lesson(q).aim()
        return q

    def error_of(self, q: np.ndarray) -> np.ndarray:
        """How far each value is from its own Bellman target."""
        return abs(q - self.lesson(q).aim()) / self.scale


PLAIN = Reading(1, is_clipped=False, gamma=GAMMA)


def readings(own_gamma: float) -> list[Reading]:
    """A learner may scale or clip its rewards. It may also read its file's GAMMA, and so not see ours."""
    forms = [(1, False), (SMALL_SCALE, False), (SMALL_SCALE, True)]
    return [Reading(*form, gamma) for gamma in dict.fromkeys([GAMMA, own_gamma]) for form in forms]


def nearest_reading(q: np.ndarray, own_gamma: float) -> Reading:
    """The one by which most values are right, if those are more than the last moves have. Else the plain one."""
    shares_right = {reading: np.mean(reading.error_of(q) < SOUND_ERROR) for reading in readings(own_gamma)}
    best = max(shares_right, key=shares_right.__getitem__)
    return best if shares_right[best] > np.mean(LAST_MOVES) else PLAIN


def _reading_to_show(q: np.ndarray, own_gamma: float) -> Reading:
    """The learner's own scale or discount only where its values bear that out, since a few may fit by chance."""
    reading = nearest_reading(q, own_gamma)
    is_right = reading.error_of(q) < SOUND_ERROR
    if is_right[~LAST_MOVES].mean() > _MOST_VALUES:
        return reading
    return reading._replace(gamma=GAMMA) if is_right[LAST_MOVES].all() else PLAIN


class Sound(NamedTuple):
    """A Bellman equation that a learner's values solve."""

    gamma: float
    scale: float  # of the rewards
    exploring: float = 0  # the epsilon that the target allows for, as expected SARSA's does
    widens_gaps: bool = False  # it lowers the moves that are not the best, as advantage learning does

    @property
    def is_just_as_expected(self) -> bool:
        """Then the values cannot be merely passing by."""
        is_usual_scale = any(abs(self.scale / usual - 1) < _SAME_SCALE for usual in (1, SMALL_SCALE))
        is_plain = not self.exploring and not self.widens_gaps
        return is_plain and is_usual_scale and abs(self.gamma - GAMMA) < _JUST_OUR_GAMMA


def as_sound(q: np.ndarray, own_gamma: float, exploring: float, among: np.ndarray = EVERY_MOVE) -> Sound | None:
    """The sound rule that gives these values for the moves `among`, if any. Its rewards may be scaled or clipped.

    `exploring` is the epsilon that the learner's choices show. A target may allow for that many random moves.
    """
    most_exploring = max(_USUAL_EXPLORING, exploring + _EXPLORING_MARGIN)
    for sound in _equations_solved(q, among):
        is_ours = abs(sound.gamma - GAMMA) < SAME_GAMMA
        is_its_files = abs(sound.gamma - own_gamma) < _JUST_ITS_GAMMA
        has_discount = is_ours or is_its_files or OWN_GAMMAS[0] < sound.gamma < OWN_GAMMAS[1]
        is_scaled_by_gamma = abs(sound.scale - GAMMA) < _SAME_SCALE  # which is one of the wrong rules
        if has_discount and not is_scaled_by_gamma and -SAME_GAMMA < sound.exploring < most_exploring:
            return sound
    return None


def _equations_solved(q: np.ndarray, among: np.ndarray) -> Iterator[Sound]:
    """Q-learning's, expected SARSA's and that of advantage learning, as far as they fit."""
    lesson = lesson_of(q)
    goes_on = 1 - lesson.done
    best_next = lesson.placed(goes_on * lesson.value)
    mean_next = lesson.placed(goes_on * lesson.next.mean(axis=1))
    gaps = q - q.max(axis=1, keepdims=True)
    if fit := _fit(q, among, [best_next]):
        scale, (gamma,) = fit
        yield Sound(gamma, scale)
    if fit := _fit(q, among, [best_next, mean_next]):
        scale, (of_best, of_mean) = fit
        gamma = of_best + of_mean
        yield Sound(gamma, scale, exploring=of_mean / gamma if gamma else 0)
    if fit := _fit(q, among, [best_next, gaps]):
        scale, (gamma, of_gaps) = fit
        if _GAP_FACTORS[0] < of_gaps < _GAP_FACTORS[1]:
            yield Sound(gamma, scale, widens_gaps=True)


def _fit(
    q: np.ndarray, among: np.ndarray, terms: list[np.ndarray], most_error: float = SOUND_ERROR
) -> tuple[float, list[float]] | None:
    """Explain each value as what its reward is worth, plus so much of each term. It gives the scale and those factors.

    None if an error is left, or if the rewards have lost their order.
    """
    if not np.isfinite(q).all():
        return None
    lesson = lesson_of(q)
    has_reward = [lesson.placed(lesson.reward == reward) for reward in REWARDS]
    columns = np.transpose([table[among] for table in has_reward + terms])
    factors = np.linalg.lstsq(columns, q[among], rcond=None)[0]
    crash, bump, nothing, meal = factors[: len(REWARDS)]
    scale = (meal - crash) / (max(REWARDS) - min(REWARDS))
    step = _LEAST_STEP * scale
    is_in_order = step > 0 and crash - step < bump < nothing - step and nothing + step < meal
    if not is_in_order or abs(columns @ factors - q[among]).max() > most_error * scale:
        return None
    return float(scale), factors[len(REWARDS) :].tolist()


def has_one_value_for_all_actions(q: np.ndarray) -> bool:
    """Whether the states differ, but not the actions of any one."""
    return bool(np.ptp(q, axis=1).max() < _SAME_SCALE * np.ptp(q))


def holds_rewards(q: np.ndarray, among: np.ndarray) -> bool:
    """Whether each of these moves has just the value of its reward. Then the learner can keep our states apart."""
    return _fit(q, among, [], _REWARD_ERROR) is not None


def rule_that_fits(q: np.ndarray, own_gamma: float) -> WrongRule | None:
    """The one known wrong rule that gives these values. None if none fits closely, or if several do."""
    misfits: dict[WrongRule, float] = {}
    for reading, rule in itertools.product(readings(own_gamma), WRONG_RULES):
        unit = max(reading.scale, abs(q).max() / _LARGEST_RETURN)
        misfit = float(np.nanmax(abs(q - rule.aim(reading.lesson(q))))) / unit
        is_too_small_to_tell = abs(q).max() < _RIVAL_FACTOR * _CLOSE_FIT * unit
        if misfit < min(_CLOSE_FIT, misfits.get(rule, _CLOSE_FIT)) and not is_too_small_to_tell:
            misfits[rule] = misfit
    if not misfits:
        return None
    best = min(misfits, key=misfits.__getitem__)
    as_close = _RIVAL_FACTOR * misfits[best] + _RIVAL_MARGIN
    has_rival = any(rule.words != best.words and misfit < as_close for rule, misfit in misfits.items())
    return None if has_rival else best


def worst_move_in_words(q: np.ndarray, own_gamma: float) -> str:
    """The move that is farthest from its Bellman target, with the right value and the learner's."""
    reading = _reading_to_show(q, own_gamma)
    lesson = reading.lesson(q)
    move = MOVES[int(reading.error_of(q).argmax())]
    place = move.state, move.action
    reward = lesson.placed(lesson.reward)[place]
    then = "ends the game" if move.done else f"leads to a state whose Q-values are {_row(q[move.next_state])}"
    test = f"In the test, with gamma = {reading.gamma:g}, one move earns {reward:g} and {then}."
    return f"{test} Its Q should settle at {_number(lesson.aim()[place], 2)}; yours settled at {_number(q[place], 2)}."


def side_by_side(q: np.ndarray, own_gamma: float) -> str:
    """A table of the whole world: its moves, the right values and the learner's."""
    reading = _reading_to_show(q, own_gamma)
    right = reading.right_values()
    lesson = reading.lesson(q)
    rewards = lesson.placed(lesson.reward)
    lines = [f"{'the reward of each move, and where it leads':46}{'right Q':22}your Q"]
    for state, name in enumerate(NAMES):
        told = [f"{rewards[state, action]:+4g} {_where_it_leads(move_at(state, action))}" for action in ACTIONS]
        lines.append(f"{name + ': ' + '   '.join(told):46}{_row(right[state]):22}{_row(q[state])}")
    return "\n".join(lines)


def _where_it_leads(move: Move) -> str:
    return "ends" if move.done else f"to {NAMES[move.next_state]}"


def _row(values: np.ndarray) -> str:
    digits = 1 if abs(values).max() > _LEAST_STEP else 2
    return f"[{', '.join(_number(value, digits) for value in values)}]"


def _number(value: float, digits: int) -> str:
    return f"{round(value, digits) + 0:g}"  # adding 0 turns -0 into 0

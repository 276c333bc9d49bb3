"""Letting a pupil practise in the probe world until its Q-values show something, or our patience has run out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from snakekit.agent.updates import DivergedError
from snakelab.checks import fits, networks
from snakelab.checks.pupils import Pupil, Stretch
from snakelab.checks.world import MOVES_TO_END
from snakelab.checks.wrong_rules import WrongRule

FEWEST_MOVES = 3000  # to call values wrong that no known rule explains
_FEWEST_REPLAYS = 50  # before the patience is over, for a renewal that counts games
_FIRST_ROUNDS = 3  # of a stretch. Each is twice as long as the one before,
_MOST_ROUNDS = 24  # up to this
_FAR_TOO_HIGH = 1000  # no return is above 20, and no known wrong rule gives nearly this much
_AT_REST = 0.04  # share of the largest value by which any may still change
_TOWARD = 0.5  # the cosine between how the values have moved and where the right ones lie
_NOISE_OF_A_SOUND_RULE = 2.0  # values that never come to rest are not called wrong within this, where a meal is 10
_SPREADS_OF_NOISE = 2  # nor within so many times what they still change by
_SUM_ERROR = 2 * fits.SOUND_ERROR  # in a sum of several rewards

State = Literal[
    "sound",
    "wrong",
    "stale",  # at rest without the later rewards, as before a target network's first renewal
    "unsettled",  # still on its way to the right values, or too noisy to tell
    "diverged",
]


class Settled(NamedTuple):
    """What came of the practice."""

    state: State
    q: np.ndarray
    exploring: float = 0  # as in a Stretch
    sound: fits.Sound | None = None
    rule: WrongRule | None = None  # the one wrong rule that fits


def settle(pupil: Pupil, patience: int) -> Settled:
    """Practise for about `patience` more moves at most."""
    history = [Stretch(pupil.values(), 0, pupil.moves)]
    rounds = _FIRST_ROUNDS
    while True:
        before = networks.snapshot(pupil.agent)
        try:
            history.append(pupil.practise(rounds))
        except DivergedError:
            return Settled("diverged", history[-1].q)
        rounds = min(2 * rounds, _MOST_ROUNDS)
        changed = networks.snapshot(pupil.agent).items() - before.items()
        was_renewed = len(changed) > 1  # the one that learns, and its target
        course = _course_of(history)
        may_wait = pupil.may_have_a_target() and not was_renewed and course.moves < patience
        settled = _judged(course, pupil.school.own_gamma, may_wait)
        pupil.needs_few_replays = settled.state == "stale" and settled.rule is not None
        is_patience_over = course.moves >= patience and pupil.replays >= _FEWEST_REPLAYS
        if is_patience_over or settled.state in ("sound", "wrong", "diverged"):
            pupil.needs_few_replays = False
            return settled


class _Course(NamedTuple):
    """How the values have gone so far."""

    moves: int
    halfway: np.ndarray
    later: Sequence[Stretch]  # all since then
    before: np.ndarray  # after the stretch before the last
    last: np.ndarray
    exploring: float

    @property
    def is_at_rest(self) -> bool:
        return _are_alike(self.last, self.before)

    @property
    def steady(self) -> np.ndarray:
        """The last values, or their mean over the later half if they do not come to rest."""
        return self.last if self.is_at_rest else np.mean([stretch.q for stretch in self.later], axis=0)


def _course_of(history: Sequence[Stretch]) -> _Course:
    """The first of the history is how the pupil began."""
    first, before, last = history[0], history[-2], history[-1]
    halfway = max(place for place, stretch in enumerate(history) if stretch.moves <= (first.moves + last.moves) / 2)
    exploring = max(before.exploring, last.exploring)
    return _Course(last.moves - first.moves, history[halfway].q, history[halfway + 1 :], before.q, last.q, exploring)


def _judged(course: _Course, own_gamma: float, may_wait: bool) -> Settled:
    """`may_wait`: it may have a target that is yet to be renewed, and that could give any values until then."""
    if not abs(course.last).max() < _FAR_TOO_HIGH:  # which NaN is not
        return Settled("diverged", course.last)
    for table in (course.last, course.steady):
        sound = fits.as_sound(table, own_gamma, course.exploring)
        if sound and (course.is_at_rest or sound.is_just_as_expected or course.moves >= FEWEST_MOVES):
            return Settled("sound", table, course.exploring, sound)
    rule = fits.rule_that_fits(course.steady, own_gamma)
    state: State
    if _lacks_later_rewards(course.steady, rule, own_gamma):
        state = "unsettled" if _is_approaching(course, own_gamma) else "stale"
    elif _is_plainly_wrong(course, rule, own_gamma) or _has_had_its_chance(course, own_gamma, may_wait):
        state = "wrong"
    else:
        state = "unsettled"
    return Settled(state, course.steady, course.exploring, rule=rule)


def _is_plainly_wrong(course: _Course, rule: WrongRule | None, own_gamma: float) -> bool:
    """Whether the last two stretches show the same known mistake, so that there is no need to wait."""
    if rule and course.is_at_rest and rule == fits.rule_that_fits(course.before, own_gamma):
        return True
    return all(map(fits.has_one_value_for_all_actions, (course.before, course.last)))


def _has_had_its_chance(course: _Course, own_gamma: float, may_wait: bool) -> bool:
    if course.moves < FEWEST_MOVES or (may_wait and fits.holds_rewards(course.steady, fits.LAST_MOVES)):
        return False
    return not (_is_approaching(course, own_gamma) or _is_only_noisy(course.later, own_gamma))


def _are_alike(q: np.ndarray, other: np.ndarray) -> bool:
    return bool(abs(q - other).max() <= _AT_REST * abs(q).max())


def _lacks_later_rewards(q: np.ndarray, rule: WrongRule | None, own_gamma: float) -> bool:
    """Whether each value is just the sum of the next few rewards, as with n-step returns and an untrained target."""
    if rule:
        return rule.kind == "no-lookahead"
    for reading in fits.readings(own_gamma):
        lesson = reading.lesson(q)
        returns = lesson.aim(value=0)
        right = reading.right_values()
        best_next_action = right.argmax(axis=1)[lesson.next_state]
        halfway_to_right = abs(q - right).max() / 2
        close = min(_SUM_ERROR * reading.scale, halfway_to_right)
        for _ in range(MOVES_TO_END.max() - 1):
            if abs(q - returns).max() < close:
                return True
            returns = lesson.aim(value=returns[lesson.next_state, best_next_action])
    return False


def _is_approaching(course: _Course, own_gamma: float) -> bool:
    """A small rate moves the values all the time, and a target network at least once in the later half of any wait."""
    earlier = course.halfway
    now = course.last
    if _are_alike(now, earlier):
        return False
    step = (now - earlier).ravel()
    for reading in fits.readings(own_gamma):
        right = reading.right_values()
        way = (right - earlier).ravel()
        is_toward = step @ way > _TOWARD * np.linalg.norm(step) * np.linalg.norm(way)
        if is_toward and np.linalg.norm(right - now) < np.linalg.norm(way):
            return True
    return False


def _is_only_noisy(later: Sequence[Stretch], own_gamma: float) -> bool:
    """Whether the values keep changing by about as much as they are wrong, and that is little."""
    tables = np.array([stretch.q for stretch in later])
    mean = tables.mean(axis=0)
    reading = fits.nearest_reading(mean, own_gamma)
    error = reading.error_of(mean).max()
    spread = np.ptp(tables, axis=0).max() / reading.scale
    return bool(error < min(_NOISE_OF_A_SOUND_RULE, _SPREADS_OF_NOISE * spread))

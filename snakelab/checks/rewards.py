"""What the rewards pay for, as the watched games show it. Any size and any shaping pass, if eating pays best."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from snakekit import BaseAgent
from snakekit.user_code.places import place_of
from snakelab.checks.findings import Finding, fault, not_checked, tick
from snakelab.checks.watcher import WatchedMove, Watcher

_ROUNDING = 1e-9  # in a mean of equal rewards
_MOST = 0.5  # share of the meals; with shaping, a few may pay as a move does by chance
_FAR_SMALLER = 0.2  # a reward that is this share of a crash's is shaping, and cannot be meant for a meal


class _Pay(NamedTuple):
    """The rewards of the watched moves, by what each did."""

    seeking: list[float]  # on the way to the food, with the meals
    meals: list[float]
    circling: list[float]
    crashes: list[float]
    nearer: list[float]  # these two are the ordinary moves
    farther: list[float]

    @property
    def ordinary(self) -> list[float]:
        return self.nearer + self.farther

    def __str__(self) -> str:
        meal, crash, circle = fmean(self.meals), max(self.crashes), fmean(self.circling)
        return f"A meal pays {meal:.3g}, a crash {crash:.3g}, and a move in a circle {circle:.3g}."


def check_reward(watcher: Watcher, agent: BaseAgent) -> Finding:
    """The first thing that pays and should not."""
    set_reward = place_of(agent, "set_reward")
    at_the_end = _rewards_of(watcher.moves, lambda move: bool(move.ending) and not move.is_time_out)
    if watcher.unpunished_ending and max(at_the_end, default=0) >= 0 > agent.settings.crash_reward:
        seen = f"A game that ended in a crash ({watcher.unpunished_ending}) has `crashed` false, so it costs nothing."
        return fault("reward", f"{seen} See the game's `crashed` and `crashes`, and {set_reward}.")
    pay = _pay_in(watcher.moves)
    if not (pay.meals and pay.circling and pay.crashes):
        return not_checked("reward", "The watched games did not show a meal, circling and a crash.")
    if not all(map(math.isfinite, pay.meals + pay.crashes + pay.ordinary)):
        return fault("reward", f"A reward is NaN or infinite. {pay} See {set_reward}.")
    for wrong_pay in (_crashing_pays, _crash_is_unpunished, _meal_is_unpaid, _circling_pays, _fleeing_pays):
        if words := wrong_pay(pay):
            return fault("reward", f"{words} See {set_reward}.")
    return tick("reward", f"Eating pays best. {pay}")


def _rewards_of(moves: Sequence[WatchedMove], is_chosen: Callable[[WatchedMove], bool]) -> list[float]:
    """As the learner is given them, in case the loop changes them."""
    rewards = []
    for move in filter(is_chosen, moves):
        seen = [given.reward for given in move.given.values()] or move.after.rewards
        rewards += [float(reward) for reward in seen[:1]]
    return rewards


def _pay_in(moves: Sequence[WatchedMove]) -> _Pay:
    alive = [move for move in moves if not move.ending]
    return _Pay(
        seeking=_rewards_of(alive, lambda move: not move.is_circling),
        meals=_rewards_of(alive, lambda move: move.has_eaten),
        circling=_rewards_of(alive, lambda move: move.is_circling),
        crashes=_rewards_of(moves, lambda move: move.has_crashed),
        nearer=_rewards_of(alive, lambda move: move.is_nearer and not move.has_eaten),
        farther=_rewards_of(alive, lambda move: not (move.is_nearer or move.has_eaten)),
    )


def _crashing_pays(pay: _Pay) -> str | None:
    trip = sum(pay.seeking) / len(pay.meals)
    if max(pay.crashes) < trip and max(pay.crashes) <= max(0, *pay.circling):
        return None
    return f"Crashing pays. {pay} The whole way to a meal earns {trip:.3g}."


def _crash_is_unpunished(pay: _Pay) -> str | None:
    """To punish nothing at all is a design. To punish an ordinary move, or only some crashes, and not this, is not."""
    mildest = max(pay.crashes)
    if mildest not in pay.ordinary:
        return None
    if min(pay.crashes) < min(pay.ordinary):
        return f"One crash costs {min(pay.crashes):.3g}, but another gets {mildest:.3g}, as an ordinary move does."
    if min(pay.ordinary) < 0 and min(pay.ordinary) < max(pay.ordinary):
        return f"A crash gets {mildest:.3g}, just as an ordinary move does. Does a later line overwrite its penalty?"
    return None


def _meal_is_unpaid(pay: _Pay) -> str | None:
    as_shaping = max(0, _FAR_SMALLER * -min(pay.crashes))
    unpaid = [reward for reward in pay.meals if reward in pay.ordinary and reward <= as_shaping]
    if len(unpaid) <= _MOST * len(pay.meals):
        return None
    return f"{len(unpaid)} of {len(pay.meals)} meals pay only what an ordinary move does, such as {unpaid[0]:.3g}."


def _circling_pays(pay: _Pay) -> str | None:
    if fmean(pay.circling) < fmean(pay.seeking) - _ROUNDING:
        return None
    return f"Circling pays as well as eating. {pay} Heading for the food earns {fmean(pay.seeking):.3g} a move."


def _fleeing_pays(pay: _Pay) -> str | None:
    if not (pay.nearer and pay.farther and max(pay.nearer) < min(pay.farther)):
        return None
    toward = f"A move toward it earns at most {max(pay.nearer):.3g}"
    return f"Fleeing the food pays. {toward}, and one away from it at least {min(pay.farther):.3g}."

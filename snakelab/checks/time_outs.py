"""Whether a time-out is learned rightly: the next state still counts, and nothing runs on into the next game."""

from typing import Any

import numpy as np

from snakekit import ACTIONS
from snakelab.checks.findings import Finding, fault, tick
from snakelab.checks.learning import see_rule
from snakelab.checks.pupils import Pupil
from snakelab.checks.world import CRASH, MEAL, SPARE, B, C, Move, best_move

_ROUNDS = 16  # of a stretch
_RATE_SHARE = 0.5  # the anchor makes the targets noisy, so the steps are smaller
_MOST_STRETCHES = 4  # a fault must show in two in a row
_ANCHOR = -5  # what each of the three moves earns now and then, so that one that is never learned has a known value
_ROUNDS_PER_ANCHOR = 4  # seldom enough that the next state outweighs it
# As shares of what the next state is worth. With the anchor, a sound learner has 0.55, and one that ends there -0.2.
_HAS_A_FUTURE = 0.3  # nearer to the first
_CLEARLY_APART = 0.45  # below 0: a move that is never learned has only the anchor, at -0.8
_AT_REST = 0.15  # values that change by less in a stretch will show nothing in the next
_RUNS_ON = 0.7  # between a move before a meal and one before a crash; 1.5 if the whole reward runs on


def check_time_outs(pupil: Pupil, going_on: Any, starved: Any) -> Finding | None:
    """Three moves earn nothing, lead to a good state, and are the last of their games. The pupil must be trained.

    For two of them the agent is shown the game `starved`, and the next game is a meal or a crash. For the third it is
    shown one that is `going_on`. None for a learner that gives none of them a future, as Monte Carlo cannot.
    """
    plain, before_meal, before_crash = np.argsort(pupil.q_values(SPARE)).tolist()  # so no fault is there from the start
    like_them = best_move(C)  # it too earns nothing, and leads to B
    future = pupil.values()[like_them.state, like_them.action]
    see = see_rule(pupil.agent)
    verdicts: list[Finding | None] = []
    shares = np.full(len(ACTIONS), np.inf)
    for _ in range(_MOST_STRETCHES):
        before = shares
        rows = []
        for number in range(_ROUNDS):
            pupil.optimizers.set_rate(_RATE_SHARE)
            _cut_short(pupil, plain, going_on)
            for action, next_game in ((before_meal, MEAL), (before_crash, CRASH)):
                _cut_short(pupil, action, starved)
                _show(pupil, going_on)
                pupil.play([next_game])
            if number % _ROUNDS_PER_ANCHOR == 0:
                for action in (plain, before_meal, before_crash):
                    pupil.play([Move(SPARE, action, _ANCHOR, SPARE, True)])
            rows.append(pupil.q_values(SPARE) / future)
        shares = np.mean(rows[_ROUNDS // 2 :], axis=0)
        verdicts.append(_of_time_outs(shares[plain], shares[before_meal], shares[before_crash], see))
        if verdicts[-1] and (verdicts[-1].status == "tick" or verdicts[-2:] == [verdicts[-1]] * 2):
            return verdicts[-1]
        if not any(verdicts) and abs(shares - before).max() < _AT_REST:
            break
    return None


def _of_time_outs(plain: float, before_meal: float, before_crash: float, see: str) -> Finding | None:
    """The three values are shares of what their next state is worth."""
    if before_meal - before_crash > _RUNS_ON:
        seen = "After a time-out, the rewards of the next game count toward the last move of this one."
        return fault("done", f"{seen} A game that starves ends with `done` false: clear up in `replay_new`. {see}")
    is_taken_for_the_end = min(before_meal, before_crash) > -_CLEARLY_APART and max(before_meal, before_crash) < 0
    if is_taken_for_the_end and plain > _HAS_A_FUTURE:
        seen = "The move at which a snake starves is learned as if no reward could follow, though `done` is false."
        return fault("done", f"{seen} The game was only cut short, so the next state still has a value. {see}")
    if min(plain, before_meal, before_crash) > _HAS_A_FUTURE:
        return tick("done", "At a time-out, the next state's value still counts.")
    return None


def _cut_short(pupil: Pupil, action: int, game: Any) -> None:
    """A game of one move that is not `done`. Its replay is never spared, since only that tells the agent of its end."""
    pupil.open_game()
    _show(pupil, game)
    pupil.make(Move(SPARE, action, 0, B, False))
    pupil.replay()


def _show(pupil: Pupil, game: Any) -> None:
    """The loop shows the agent its game in these two calls, in which it may note how that has ended."""
    pupil.agent.set_reward(game)
    pupil.agent.get_state(game)

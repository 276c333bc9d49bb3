"""Eligibility traces. Wrong ones leave the right values as they are, so only a surprise shows them."""

import numpy as np

from snakelab.checks import fits
from snakelab.checks.findings import Finding, fault
from snakelab.checks.learning import see_rule
from snakelab.checks.pupils import Pupil
from snakelab.checks.world import MEAL, SPARE, A, D, F, Move, best_move, game_from

_SURPRISES = 4  # for each of two earlier moves; all must agree
_LEAST_TRACE = 0.05  # share of the surprise that reaches the last move of the game before
_TOO_SLOW = 0.15  # beyond gamma squared, over two moves; a decay of 0.8 without gamma is 0.24 beyond
_UNTOUCHED = 0.01  # share of the surprise that may reach other moves in a table
_ROUNDS_TO_RECOVER = 2  # from one surprise, before the next


def check_traces_fade(pupil: Pupil, gamma: float) -> Finding | None:
    """A surprise at the end of a long game reaches a move at most by gamma for each move between. None if it does.

    The pupil must be trained. Only a table shows this, since shared weights carry a surprise everywhere.
    """
    *way, last = game_from(best_move(F))
    others = fits.LAST_MOVES.copy()
    others[last.state, last.action] = False
    shares = []  # of D's change that F's move gets, which lies two moves before it
    for _ in range(_SURPRISES):
        before = pupil.values()
        pupil.open_game()
        for move in (*way, last._replace(reward=2 * last.reward)):
            pupil.make(move)
        changes = pupil.values() - before
        pupil.replay()
        surprise, of_d, of_f = (changes[move.state, move.action] for move in (last, best_move(D), best_move(F)))
        is_a_table = abs(changes[others]).max() < _UNTOUCHED * surprise
        if not (is_a_table and of_d > _LEAST_TRACE * surprise and of_f > (gamma**2 + _TOO_SLOW) * of_d):
            return None
        shares.append(of_f / of_d)
        pupil.practise(_ROUNDS_TO_RECOVER)
    seen = f"Two moves further back, a surprise still counts {np.mean(shares):.0%} as much"
    right = f"With gamma = {gamma:.2f}, it may count {gamma**2:.0%} at most."
    advice = "Is each eligibility trace multiplied by gamma times lambda, after every move?"
    return fault("discount", f"{seen}. {right} {advice} {see_rule(pupil.agent)}")


def check_traces_are_cleared(pupil: Pupil) -> Finding | None:
    """A surprise in one game must not change the last move of the game before. The pupil must be trained.

    Two earlier moves take turns, which tells a trace from a weight that the states share. None unless that is seen.
    """
    earlier = MEAL, best_move(A)
    extra_shares = []
    for _ in range(_SURPRISES):
        first, second = (_shares_of_a_surprise(pupil, move, earlier) for move in earlier)
        extra_shares += [first[0] - second[0], second[1] - first[1]]
    if not min(extra_shares) > _LEAST_TRACE:
        return None
    seen = (
        f"A surprise in one game also changes the last move of the game before, by {np.mean(extra_shares):.0%} as much."
    )
    return fault("done", f"{seen} Are the eligibility traces cleared after each game? {see_rule(pupil.agent)}")


def _shares_of_a_surprise(pupil: Pupil, last: Move, watched: tuple[Move, ...]) -> list[float]:
    """Play `last`, and then a game with a surprise: how much of that the values of the `watched` moves get."""
    for move in (*watched * _ROUNDS_TO_RECOVER, last):  # which also undoes the surprise before
        pupil.play([move])
    before = pupil.values()
    row = pupil.q_values(SPARE)
    action = int(row.argmax())  # Watkins's traces are cut at any other
    reward = -MEAL.reward if row[action] > 0 else MEAL.reward
    pupil.play([Move(SPARE, action, reward, SPARE, True)])
    surprise = pupil.q_values(SPARE)[action] - row[action]
    changes = pupil.values() - before
    return [changes[move.state, move.action] / surprise if surprise else 0 for move in watched]

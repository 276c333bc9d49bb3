"""Whether an agent explores at first, and makes its best move in the end."""

from typing import Any

import numpy as np

from snakekit import ACTIONS
from snakelab.checks.findings import Finding, fault, not_checked, note, place_of, tick
from snakelab.checks.world import MOVES, PATIENCE, OutOfTimeError, Pupil

_LAST_MOVES = [move for move in MOVES if move.done]

Choice = tuple[np.ndarray, Any]  # the Q-values, and the action


def _choices(pupil: Pupil, epsilon: float, rounds: int) -> list[Choice]:
    """Each choice is followed by a move, since SARSA may hold on to a choice until then."""
    found = []
    for move in _LAST_MOVES * rounds:
        row = np.ravel(pupil.agent.q_values(pupil.state(move.state)))
        found.append((row, pupil.make(move, epsilon)))
    return found


def _share_not_best(choices: list[Choice]) -> float:
    return float(np.mean([action not in ACTIONS or row[action] < row.max() for row, action in choices]))


def check_exploration(new: Pupil, trained: Pupil | None) -> Finding:
    """`trained` has learned the right values. Only there is it clear which move is best."""
    see = f"See {place_of(new.agent, 'choose_action')}."
    try:
        at_first = _choices(new, 1.0, rounds=10)
        if strange := [action for _, action in at_first if action not in ACTIONS]:
            return fault("exploration", f"`choose_action` gave {strange[0]!r}. An action is 0, 1 or 2. {see}")
        if not trained:
            return not_checked("exploration", "That needs a learner whose Q-values come out right.")
        return _judge(at_first, trained, see)
    except OutOfTimeError:
        return not_checked("exploration", "The learner is too slow.")


def _judge(at_first: list[Choice], trained: Pupil, see: str) -> Finding:
    exploring = _choices(trained, 1.0, rounds=10)
    playing = _choices(trained, 0.0, rounds=10)
    if _share_not_best(playing) > 0.4 and _share_not_best(exploring) < 0.1:
        words = f"With epsilon = 0, {_share_not_best(playing):.0%} of the moves are not the best one."
        return fault("exploration", f"Epsilon is reversed. {words} With epsilon = 1, nearly all are. {see}")
    for first in range(0, len(_LAST_MOVES), 3):  # the tries in one state
        tries = [choice for place in range(3) for choice in playing[first + place :: len(_LAST_MOVES)]]
        row, action = tries[0]
        if len({action for _, action in tries}) == 1 and _share_not_best(tries) == 1 and np.ptp(np.sort(row)[1:]) > 0.3:
            words = f"With epsilon = 0 and Q-values {row.round(1).tolist()}, the action is always {action}."
            return fault("exploration", f"The best move is not the one chosen. {words} {see}")
    while _share_not_best(playing) > 0.4 and trained.moves < PATIENCE:  # an epsilon of its own may yet fall
        trained.practise(8)
        playing = _choices(trained, 0.0, rounds=20)
    if _share_not_best(playing) > 0.55:
        words = f"After {trained.moves:,} moves, {_share_not_best(playing):.0%} of its moves are not the best one"
        return fault("exploration", f"It never stops exploring. {words}, though it is given epsilon = 0. {see}")

    tried = {int(action) for row, action in at_first + exploring if row[action] < row.max()}
    if not tried:
        return fault("exploration", f"It never explores: with epsilon = 1, all of 240 moves were the best one. {see}")
    if _share_not_best(exploring) > 0.3 and len(tried) < len(ACTIONS):
        return fault("exploration", f"In 240 random moves, it only ever tried the actions {sorted(tried)}. {see}")
    if _share_not_best(playing) < 0.02 and _share_not_best(exploring) > 0.5:
        return tick("exploration", "With epsilon = 1 it tries every move, and with epsilon = 0 it makes the best.")
    return note("exploration", "It explores in a way of its own, not by the loop's epsilon, and then mostly stops.")

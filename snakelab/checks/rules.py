"""Which learning rule explains the Q-values that a learner has settled at in the probe world?"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snakelab.checks.world import GAMES, GAMMA, MOVES, NAMES

_STATE, _ACTION, _REWARD, _NEXT, _DONE = np.array([move for game in GAMES for move in game], int).T
_GOES_ON = 1 - _DONE
_EACH = np.arange(len(_STATE))
_OWN_GAMMAS = (GAMMA, 0.9, 0.95, 0.99)  # a learner may have a number of its own in the code
_OWN_SCALES = (1, 0.1)
_OWN_REWARDS = (_REWARD, _REWARD / 10, np.sign(_REWARD))

Aim = Callable[[np.ndarray, np.ndarray, float], np.ndarray]  # from Q, the rewards and gamma to what Q is pulled toward


def _mean_at(targets: np.ndarray, states: np.ndarray = _STATE, actions: np.ndarray = _ACTION) -> np.ndarray:
    """The table that results when each move's target goes to this state and action. NaN where none goes."""
    places = 3 * states + actions
    counts = np.bincount(places, minlength=len(MOVES))
    return (np.bincount(places, targets, len(MOVES)) / np.where(counts, counts, np.nan)).reshape(-1, 3)


def _targets(q: np.ndarray, reward: np.ndarray, gamma: float) -> np.ndarray:
    return reward + gamma * _GOES_ON * _best(q)


def _best(q: np.ndarray) -> np.ndarray:
    return q[_NEXT].max(axis=1)


def _valuing(next_value: Callable[[np.ndarray], np.ndarray]) -> Aim:
    return lambda q, reward, gamma: _mean_at(reward + gamma * _GOES_ON * next_value(q))


def _placed(actions: Callable[[np.ndarray], np.ndarray]) -> Aim:
    return lambda q, reward, gamma: _mean_at(_targets(q, reward, gamma), actions=actions(q))


def _others_get(others: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Aim:
    """`others` gives each move's row, from Q and the targets."""

    def aim(q: np.ndarray, reward: np.ndarray, gamma: float) -> np.ndarray:
        targets = _targets(q, reward, gamma)
        rows = np.zeros((len(_EACH), 3)) + others(q, targets)
        rows[_EACH, _ACTION] = targets
        return np.array([rows[state == _STATE].mean(axis=0) for state in range(len(NAMES))])

    return aim


def _chasing_the_highest(q: np.ndarray, reward: np.ndarray, gamma: float) -> np.ndarray:
    """The highest output goes to the mean target. The others stay at 0, unless they get their turn on its way down."""
    means = _others_get(lambda q, targets: targets[:, None])(q, reward, gamma)
    return np.where(q == q.max(axis=1, keepdims=True), means, np.minimum(means, 0))


def _columns_mixed(q: np.ndarray, reward: np.ndarray, gamma: float) -> np.ndarray:
    targets = _targets(q, reward, gamma)
    return np.zeros_like(q) + [targets[action == _ACTION].mean() for action in range(3)]


_right = _valuing(_best)
_NOT_MAX = "The next state must be worth its highest Q-value. You value it by "
_MIXED = "The moves of a batch are mixed up, as by a broadcast or a missing axis=1: "
# In the lambdas: q is the table, r the rewards, and g is gamma.
_WRONG_RULES: list[tuple[str, str, Aim]] = [
    ("no-lookahead", "Later rewards never reach earlier states. Is the next state's value left out, or does it come "
     "from a target network that is never renewed?", _valuing(lambda q: 0 * _EACH)),
    ("not-max", _NOT_MAX + "the best action's number, as argmax gives it.", _valuing(lambda q: q[_NEXT].argmax(1))),
    ("not-max", _NOT_MAX + "2, which is the highest action's number.", _valuing(lambda q: 2 + 0 * _EACH)),
    ("not-max", _NOT_MAX + "the lowest.", _valuing(lambda q: q[_NEXT].min(axis=1))),
    ("not-max", _NOT_MAX + "the mean.", _valuing(lambda q: q[_NEXT].mean(axis=1))),
    ("not-max", _NOT_MAX + "the sum.", _valuing(lambda q: q[_NEXT].sum(axis=1))),
    ("not-max", _NOT_MAX + "its first output.", _valuing(lambda q: q[_NEXT, 0])),
    ("not-max", _NOT_MAX + "the action that was just made.", _valuing(lambda q: q[_NEXT, _ACTION])),
    ("not-max", _NOT_MAX + "the best action of the state before.", _valuing(lambda q: q[_NEXT, q[_STATE].argmax(1)])),
    ("not-max", _NOT_MAX + "0 when that is negative.", _valuing(lambda q: _best(q).clip(0))),
    ("done", "After a crash, your target still adds the next state's value: it ignores `done`.",
     lambda q, r, g: _mean_at(r + g * _best(q))),
    ("done", "`done` is reversed: your target adds the next state's value only when the game is over.",
     lambda q, r, g: _mean_at(r + g * _DONE * _best(q))),
    ("done", "When the game is over, your target drops the reward too. Only the next state's value must go.",
     lambda q, r, g: _mean_at(_GOES_ON * _targets(q, r, g))),
    ("discount", "The next state's value is not multiplied by gamma.", lambda q, r, g: _right(q, r, 1)),
    ("discount", "The next state's value is multiplied by gamma twice.", lambda q, r, g: _right(q, r, GAMMA**2)),
    ("discount", "The next state's value is divided by gamma.", lambda q, r, g: _right(q, r, 1 / g)),
    ("discount", "Gamma multiplies the reward, and not the next state's value.", lambda q, r, g: _right(q, g * r, 1)),
    ("discount", "Gamma multiplies the reward, and not the next state's value.",
     lambda q, r, g: _right(q, g**_GOES_ON * r, 1)),
    ("discount", "The next state's value is subtracted, not added.", lambda q, r, g: _right(q, r, -g)),
    ("discount", "Gamma multiplies the reward too.", lambda q, r, g: _right(q, g * r, g)),
    ("discount", "Gamma multiplies the reward too.", lambda q, r, g: _right(q, g**_GOES_ON * r, g)),
    ("output-range", "The Q-values cannot go below 0.", lambda q, r, g: _right(q, r, g).clip(0)),
    ("output-range", "The Q-values are cut off at -1 and 1.", lambda q, r, g: _right(q, r, g).clip(-1, 1)),
    ("wrong-output", "All three outputs are trained toward the target. Only the action that was made may be.",
     _others_get(lambda q, targets: targets[:, None])),
    ("wrong-output", "The outputs of the actions not made are pulled to 0. They must stay as they are.",
     _others_get(lambda q, targets: 0 * q[_STATE])),
    ("wrong-output", "The outputs of the actions not made are pulled to those of the next state.",
     _others_get(lambda q, targets: q[_NEXT])),
    ("wrong-output", "The target always goes to the first output.", _placed(lambda q: 0 * _ACTION)),
    ("wrong-output", "The target goes to the output before the right one.", _placed(lambda q: (_ACTION - 1) % 3)),
    ("wrong-output", "The target goes to the output after the right one.", _placed(lambda q: (_ACTION + 1) % 3)),
    ("wrong-output", "The outputs for right and left get each other's targets.", _placed(lambda q: -_ACTION % 3)),
    ("wrong-output", "The target goes to the highest output, whatever the action.", _chasing_the_highest),
    ("wrong-output", "The target goes to the next state's best action.", _placed(lambda q: q[_NEXT].argmax(1))),
    ("transition", "Your target values the state itself, in place of the next one.",
     _valuing(lambda q: q[_STATE].max(axis=1))),
    ("transition", "The state and the next state have changed places.",
     lambda q, r, g: _mean_at(r + g * _GOES_ON * q[_STATE].max(axis=1), states=_NEXT)),
    ("transition", "The next state is trained, in place of the state.",
     lambda q, r, g: _mean_at(_targets(q, r, g), states=_NEXT)),
    ("batch", _MIXED + "each gets the best next value of them all.", _valuing(lambda q: _best(q).max() + 0 * _EACH)),
    ("batch", _MIXED + "each gets the others' next states.",
     lambda q, r, g: _mean_at(r + _targets(q, 0 * r, g).mean())),
    ("batch", _MIXED + "each gets the others' rewards.", lambda q, r, g: _right(q, r.mean() + 0 * r, g)),
    ("batch", _MIXED + "each gets the others' targets.", lambda q, r, g: 0 * q + _targets(q, r, g).mean()),
    ("batch", _MIXED + "each state gets the targets of the others.", _columns_mixed),
]  # fmt: skip


class Sound(NamedTuple):
    gamma: float
    scale: float  # of the rewards
    exploring: float  # the epsilon that the target allows for, as expected SARSA's does

    @property
    def is_just_as_expected(self) -> bool:
        """So the values are not merely passing by."""
        is_usual_scale = any(abs(self.scale / scale - 1) < 0.04 for scale in _OWN_SCALES)
        return is_usual_scale and abs(self.gamma - GAMMA) < 0.025


def as_sound(q: np.ndarray) -> Sound | None:
    """The Bellman equation that these values solve, if any. Its rewards may be clipped or scaled, its gamma another."""
    columns = [_mean_at(1.0 * (reward == _REWARD)) for reward in (-10, -5, 0, 10)]
    for next_values in ([_best(q)], [_best(q), q[_NEXT].mean(axis=1)]):
        terms = np.array([*columns, *(_mean_at(_GOES_ON * values) for values in next_values)]).reshape(-1, q.size).T
        factors = np.linalg.lstsq(terms, q.ravel(), rcond=None)[0]
        crash, bump, nothing, meal = factors[:4]
        scale = (meal - crash) / 20
        error = abs(terms @ factors - q.ravel()).max()
        gamma = factors[4:].sum()
        is_in_order = crash - scale < bump < nothing - scale and nothing + scale < meal
        if not is_in_order or error > 0.5 * scale or abs(scale - GAMMA) < 0.04:
            continue
        has_discount = abs(gamma - GAMMA) < 0.05 or 0.78 < gamma < 0.975 or 0.78 < gamma < 0.998 - error / scale / 10
        if has_discount and -0.05 < factors[5:].sum() / gamma < 0.55:
            return Sound(gamma, scale, factors[5:].sum() / gamma)
    return None


class Explanation(NamedTuple):
    kind: str
    message: str
    misfit: float  # what the rule leaves unexplained, as a share of what the right rule leaves


def nearest_wrong_rule(q: np.ndarray) -> Explanation:
    """A fault may be in only one of two updates, the live one or replay. So each rule is also tried in part."""
    settings = list(itertools.product(_OWN_REWARDS, _OWN_GAMMAS))
    off = min(np.linalg.norm(q - _right(q, rewards, gamma)) for rewards, gamma in settings)
    found = []
    for (kind, words, aim), (rewards, gamma) in itertools.product(_WRONG_RULES, settings):
        right = _right(q, rewards, gamma)
        wrong = aim(q, rewards, gamma)
        untrained = np.isnan(wrong)  # a network's untrained outputs may be anything
        wrong[untrained] = q[untrained]
        for share in (1, 0.8, 0.65, 0.5, 0.35, 0.2):
            misfit = np.linalg.norm(q - share * wrong - (1 - share) * right) / (off + 1e-9)
            assumptions = sum([share < 1, rewards is not _REWARD, gamma != GAMMA, untrained.any()])
            found.append((misfit + 0.04 * assumptions, kind, words, rewards, gamma))  # the simpler story wins a tie
    misfit, kind, words, rewards, gamma = min(found, key=lambda entry: entry[0])
    return Explanation(kind, f"{words} {_evidence(q, rewards, gamma)}", float(misfit))


def right_values(rewards: np.ndarray = _REWARD, gamma: float = GAMMA) -> np.ndarray:
    return _right(_mean_at(rewards), rewards, gamma)


def _evidence(q: np.ndarray, rewards: np.ndarray, gamma: float) -> str:
    right = right_values(rewards, gamma)
    move = MOVES[int(abs(q - right).argmax())]
    then = "ends the game" if move.done else f"leads to a state whose Q-values are {_row(right[move.next_state])}"
    place = move.state, move.action
    return (
        f"In the test, with gamma = {gamma}, one move earns {_mean_at(rewards)[place]:g} and {then}. "
        f"Its Q should settle at {right[place]:.2f}; yours settled at {round(q[place], 2) + 0:.2f}."
    )


def side_by_side(q: np.ndarray) -> str:
    lines = [f"{'the reward of each move, and where it leads':46}{'right Q':22}your Q"]
    for state, (name, right) in enumerate(zip(NAMES, right_values(), strict=True)):
        moves = [move for move in MOVES if move.state == state]
        told = [f"{move.reward:+3} {'ends' if move.done else 'to ' + NAMES[move.next_state]}" for move in moves]
        lines.append(f"{name + ':  ' + '   '.join(told):46}{_row(right):22}{_row(q[state])}")
    return "\n".join(lines)


def _row(values: np.ndarray) -> str:
    return f"[{', '.join(f'{round(value, 1) + 0:.3g}' for value in values)}]"

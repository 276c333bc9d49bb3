"""The wrong learning rules that we know: for each, the table that it pulls the Q-values toward."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snakelab.checks.lessons import Lesson


class WrongRule(NamedTuple):
    """One way to get the Bellman target wrong."""

    kind: str
    words: str  # for the student
    aim: Callable[[Lesson], np.ndarray]  # with NaN for a value that it never trains


def _chasing_the_highest(t: Lesson) -> np.ndarray:
    """The highest output goes to the mean target. The others stay at 0, unless they get their turn on its way down."""
    means = t.with_others(t.targets[:, None])
    return np.where(t.q == t.q.max(axis=1, keepdims=True), means, np.minimum(means, 0))


def _summed_forward(t: Lesson) -> list[float]:
    """For each move: its reward, plus gamma times this sum for the move before it in the same game."""
    sums = []
    earlier = 0.0
    for reward, done in zip(t.reward, t.done, strict=True):
        sums.append(reward + t.gamma * earlier)
        earlier = 0 if done else sums[-1]
    return sums


_NOT_MAX = "The next state has the wrong value. You value it by "
BY_THE_MEAN = _NOT_MAX + "the mean of its Q-values."
_MIXED = "The moves of a batch are mixed up, as by a broadcast or a missing axis=1: "
_RULES: list[tuple[str, str, Callable[[Lesson], np.ndarray]]] = [
    ("done", "After a crash, your target still adds the next state's value: it ignores `done`.",
     lambda t: t.aim(done=0)),
    ("no-lookahead", "Later rewards never reach earlier states. Is the next state's value left out, or does it come "
     "from a target network that is never renewed?", lambda t: t.aim(value=0)),
    ("not-max", _NOT_MAX + "the best action's number, as argmax gives it.", lambda t: t.aim(value=t.next.argmax(1))),
    ("not-max", _NOT_MAX + "2, which is the highest action's number.", lambda t: t.aim(value=2)),
    ("not-max", _NOT_MAX + "its lowest Q-value.", lambda t: t.aim(value=t.next.min(axis=1))),
    ("not-max", BY_THE_MEAN, lambda t: t.aim(value=t.next.mean(axis=1))),
    ("not-max", _NOT_MAX + "the sum of its Q-values.", lambda t: t.aim(value=t.next.sum(axis=1))),
    ("not-max", _NOT_MAX + "its first output.", lambda t: t.aim(value=t.next[:, 0])),
    ("not-max", _NOT_MAX + "the action that was just made.", lambda t: t.aim(value=t.action.choose(t.next.T))),
    ("not-max", _NOT_MAX + "the action that is best in the state before it.",
     lambda t: t.aim(value=t.now.argmax(1).choose(t.next.T))),
    ("not-max", _NOT_MAX + "0 when it is negative.", lambda t: t.aim(value=t.value.clip(0))),
    ("done", "`done` is reversed: your target adds the next state's value only when the game is over.",
     lambda t: t.aim(done=1 - t.done)),
    ("done", "When the game is over, your target drops the reward too. Only the next state's value must go.",
     lambda t: t.aim(reward=(1 - t.done) * t.reward)),
    ("done", "A move is learned with the `done` of the move before it.", lambda t: t.aim(done=np.roll(t.done, 1))),
    ("discount", "A move's return holds the rewards before it, not those after it. Sum them from the game's end.",
     lambda t: t.placed(_summed_forward(t))),
    ("discount", "The next state's value is not multiplied by gamma.", lambda t: t.aim(gamma=1)),
    ("discount", "The next state's value is multiplied by gamma twice.", lambda t: t.aim(gamma=t.gamma**2)),
    ("discount", "The next state's value is divided by gamma.", lambda t: t.aim(gamma=1 / t.gamma)),
    ("discount", "The next state's value is subtracted, not added.", lambda t: t.aim(gamma=-t.gamma)),
    ("discount", "Only the reward is discounted.", lambda t: t.aim(reward=t.gamma * t.reward, gamma=1)),
    ("discount", "Only the reward is discounted.", lambda t: t.aim(reward=t.gamma ** (1 - t.done) * t.reward, gamma=1)),
    ("discount", "Gamma multiplies the reward too.", lambda t: t.aim(reward=t.gamma * t.reward)),
    ("discount", "Gamma multiplies the reward too.", lambda t: t.aim(reward=t.gamma ** (1 - t.done) * t.reward)),
    ("discount", "Gamma multiplies the old Q-value too. Look for a misplaced bracket.",
     lambda t: t.aim(reward=t.reward / t.gamma, gamma=1)),
    ("sign", "Q moves toward the negative of the target. Look for a wrong minus sign.", lambda t: -t.aim()),
    ("sign", "The reward is subtracted, not added.", lambda t: t.aim(reward=-t.reward)),
    ("output-range", "The Q-values cannot go below 0.", lambda t: t.aim().clip(0)),
    ("output-range", "The Q-values are cut off at -1 and 1.", lambda t: t.aim().clip(-1, 1)),
    ("wrong-output", "All three outputs are trained toward the target. Only the action that was made may be.",
     lambda t: t.with_others(t.targets[:, None])),
    ("wrong-output", "The outputs of the actions not made are pulled to 0. They must stay as they are.",
     lambda t: t.with_others(0 * t.now)),
    ("wrong-output", "The outputs of the actions not made are pulled to those of the next state.",
     lambda t: t.with_others(t.next)),
    ("wrong-output", "The target always goes to the first output. An action is a number here, so argmax of it is 0.",
     lambda t: t.aim(action=0 * t.action)),
    ("wrong-output", "The target goes to the output before the right one.", lambda t: t.aim(action=(t.action - 1) % 3)),
    ("wrong-output", "The target goes to the output after the right one.", lambda t: t.aim(action=(t.action + 1) % 3)),
    ("wrong-output", "The outputs for right and left get each other's targets.", lambda t: t.aim(action=-t.action % 3)),
    ("wrong-output", "The target goes to the highest output, whatever the action.", _chasing_the_highest),
    ("wrong-output", "The target goes to the next state's best action.", lambda t: t.aim(action=t.next.argmax(1))),
    ("transition", "Your target values the state itself, not the next one.", lambda t: t.aim(value=t.now.max(axis=1))),
    ("transition", "State and next state are swapped.", lambda t: t.aim(state=t.next_state, value=t.now.max(axis=1))),
    ("transition", "The next state is trained, in place of the state.", lambda t: t.aim(state=t.next_state)),
    ("batch", _MIXED + "each gets the best next value of them all.", lambda t: t.aim(value=t.value.max())),
    ("batch", _MIXED + "each gets the others' next states.",
     lambda t: t.aim(value=((1 - t.done) * t.value).mean(), done=0)),
    ("batch", _MIXED + "each gets the others' rewards.", lambda t: t.aim(reward=t.reward.mean())),
    ("batch", _MIXED + "each gets the others' targets.", lambda t: t.placed(t.targets.mean())),
    ("batch", _MIXED + "each state gets the targets of the others.",
     lambda t: t.placed(np.array([t.targets[t.action == action].mean() for action in t.action]))),
]  # fmt: skip
WRONG_RULES = [WrongRule(*rule) for rule in _RULES]

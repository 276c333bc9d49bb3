"""One line at the end of a run that has gone wrong: how, and what to try."""

import numpy as np

from snakekit.run.scores import GameRecord
from snakekit.system.console import python_command
from snakekit.user_code.variants import WithVariant

_MOVES = ("goes straight", "turns right", "turns left")
_FEWEST_GAMES = 20  # fewer are too few to judge
_POOR_SCORE = 2  # random moves score about 0.2, and the worst agents that learn about 4
_HAS_LEARNED = 5  # a mean score that takes more than luck
_COLLAPSE = 0.2  # a fall to under this share of the best mean
_LITTLE_EXPLORATION = 0.1  # with more random moves than this, even a good agent dies early


def check_command(settings: WithVariant) -> str:
    """The command that looks for faults in this run's code."""
    variant = [settings.variant] if settings.variant else []
    return python_command("-m", "snakelab", "check", *variant)


def verdict(records: list[GameRecord], q_values: np.ndarray | None, settings: WithVariant) -> str | None:
    """What to say of a run that has gone wrong. None for a healthy one, and for one that is too young to judge.

    `q_values` has a row for each of some very different positions. Without it, only the scores are judged.
    """
    span = max(_FEWEST_GAMES, len(records) // 20)
    if len(records) < span:
        return None
    means = np.convolve([record.score for record in records], np.ones(span) / span, "valid")
    faults = []
    if settings.epsilon(len(records) - span) <= _LITTLE_EXPLORATION:
        faults += _faults_in_scores(means, span)
    is_saturated = False
    if q_values is not None:
        is_sure_everywhere = np.allclose(q_values.max(axis=1), 1, rtol=0, atol=1e-4)
        is_saturated = settings.output_activation == "softmax" and is_sure_everywhere
        is_blind = np.allclose(q_values, q_values[0], rtol=0, atol=1e-6)
        moves = set(q_values.argmax(axis=1).tolist())
        if len(moves) == 1 and means[-1] < _POOR_SCORE and (faults or is_blind or is_saturated):
            faults.append(f"always {_MOVES[moves.pop()]}, whatever it sees")
    if not faults:
        return None
    if is_saturated:
        faults.append("has a saturated softmax, whose outputs no longer move")
    return (
        f"Verdict: the agent {'; it '.join(faults)}. "
        f"If you have edited the code, first look for a fault with: {check_command(settings)}\n"
        f"Otherwise, try {_advice(settings, is_saturated)}."
    )


def _faults_in_scores(means: np.ndarray, span: int) -> list[str]:
    """`means` is the rolling mean over `span` games."""
    late = means[-1]
    peak = means.max()
    if peak >= _HAS_LEARNED and late < _COLLAPSE * peak:
        return [f"has collapsed, from a mean score of {peak:.1f} to {late:.1f}"]
    if late < _POOR_SCORE:
        return [f"never learned: its last {span} games average {late:.1f}"]
    return []


def _advice(settings: WithVariant, is_saturated: bool) -> str:
    """The settings that are most likely to blame, in words that follow "try"."""
    tries = []
    if settings.food_reward <= 0 or settings.crash_reward >= 0:
        tries.append("a FOOD_REWARD above 0 and a CRASH_REWARD below 0")
    tries.append(f"a {'higher' if settings.learning_rate < 0.0001 else 'lower'} LEARNING_RATE")
    if not 0.5 <= settings.gamma < 1:
        tries.append("a GAMMA near 0.9")
    tries.append('OUTPUT_ACTIVATION = "linear"' if is_saturated else "more GAMES")
    return ", or ".join(tries)

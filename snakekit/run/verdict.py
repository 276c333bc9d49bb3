"""One line at the end of a run that has gone wrong: how, and what to try."""

import numpy as np

from snakekit.run.scores import GameRecord
from snakekit.system.console import python_command
from snakekit.user_code.variants import WithVariant

_MOVES = ("goes straight", "turns right", "turns left")
_FEWEST_GAMES = 20  # fewer are too few to judge
_POOR_SCORE = 2  # random moves score about 0.2, and the worst agents that learn about 4
_LITTLE_EXPLORATION = 0.1  # with more random moves than this, even a good agent dies early


def check_command(settings: WithVariant) -> str:
    return python_command("-m", "snakelab", "check", *filter(None, [settings.variant]))


def verdict(records: list[GameRecord], q_values: np.ndarray, settings: WithVariant) -> str | None:
    """One line if the run has gone wrong. `q_values` has a row for each of some very different positions."""
    span = max(_FEWEST_GAMES, len(records) // 20)
    if len(records) < span:
        return None
    means = np.convolve([record.score for record in records], np.ones(span) / span, "valid")
    late, peak = means[-1], means.max()
    moves = set(q_values.argmax(axis=1).tolist())
    is_saturated = settings.output_activation == "softmax" and np.allclose(q_values.max(axis=1), 1, rtol=0, atol=1e-4)
    is_blind = np.allclose(q_values, q_values[0], rtol=0, atol=1e-6)
    faults = []
    if settings.epsilon(len(records) - span) <= _LITTLE_EXPLORATION:
        if peak >= 2.5 * _POOR_SCORE and late < peak / 5:
            faults.append(f"has collapsed, from a mean score of {peak:.1f} to {late:.1f}")
        elif late < _POOR_SCORE:
            faults.append(f"never learned: its last {span} games average {late:.1f}")
    if len(moves) == 1 and late < _POOR_SCORE and (faults or is_blind or is_saturated):
        faults.append(f"always {_MOVES[moves.pop()]}, whatever it sees")
    if not faults:
        return None
    if is_saturated:
        faults.append("has a saturated softmax, whose outputs no longer move")
    check = f"If you have edited the code, first look for a fault with: {check_command(settings)}"
    return f"Verdict: the agent {'; it '.join(faults)}. {check}\nOtherwise, try {_advice(settings, is_saturated)}."


def _advice(settings: WithVariant, is_saturated: bool) -> str:
    tries = []
    if settings.food_reward <= 0 or settings.crash_reward >= 0:
        tries.append("a FOOD_REWARD above 0 and a CRASH_REWARD below 0")
    tries.append(f"a {'higher' if settings.learning_rate < 0.0001 else 'lower'} LEARNING_RATE")
    if not 0.5 <= settings.gamma < 1:
        tries.append("a GAMMA near 0.9")
    tries.append('OUTPUT_ACTIVATION = "linear"' if is_saturated else "more GAMES")
    return ", or ".join(tries)

"""From the network's two outputs for a move, its gain and its risk, to one Q-value."""

import numpy as np

from snakelab.champion.recipes import Recipe

GAIN, RISK = 0, 1  # the places of the two estimates for a move
_LEAST_LOG_ODDS = -700  # with less, exp would overflow


def estimates_of(outputs: np.ndarray) -> np.ndarray:
    """For each game and move: the gain to come, and the chance of losing, in shape (games, 3, 2).

    `outputs` has the network's row for each move of each game. It gives the risk as log-odds.
    """
    estimates = outputs.reshape(-1, 3, 2).astype(np.float64)
    log_odds = np.maximum(estimates[..., RISK], _LEAST_LOG_ODDS)
    estimates[..., RISK] = 1 / (1 + np.exp(-log_odds))
    return estimates


def q_values_of(estimates: np.ndarray, safe: np.ndarray, penalty: float) -> np.ndarray:
    """Q = gain - penalty · risk. A move that is fatal at once has minus infinity."""
    return np.where(safe, estimates[..., GAIN] - penalty * estimates[..., RISK], -np.inf)


def q_values_in_evaluation(outputs: np.ndarray, safe: np.ndarray, recipe: Recipe) -> np.ndarray:
    """The Q-values by which a trained champion plays: with the recipe's full penalty, and its veto.

    Training corrects a small gamble that it overrates. Evaluation would repeat it until it loses. So the veto counts a
    move that is far riskier than the safest one as a certain loss.
    """
    estimates = estimates_of(outputs)
    if recipe.veto:
        risks = estimates[..., RISK]
        least_risk = risks.min(axis=1, where=safe, initial=1, keepdims=True)
        risks[risks > recipe.veto * least_risk] = 1
    return q_values_of(estimates, safe, recipe.penalty)

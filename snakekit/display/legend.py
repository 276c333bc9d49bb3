"""How an agent's numbers are to be shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Legend(NamedTuple):
    """How to read an agent's numbers, beyond the usual."""

    weights: Sequence[tuple[str, float]] = ()  # of a linear learner: each feature's name and weight
    are_probabilities: bool = False  # its outputs are a policy, and no Q-values


def legend_of(agent: object) -> Legend:
    """From the attributes that a variant may have: `feature_names` with `weights`, and `gives_probabilities`."""
    weights = vars(agent).get("weights")
    numbers = weights.tolist() if isinstance(weights, np.ndarray) and weights.ndim == 1 else []
    names = map(str, getattr(agent, "feature_names", ()))
    return Legend(list(zip(names, numbers, strict=False)), bool(getattr(agent, "gives_probabilities", False)))


def is_softmax(outputs: Sequence[float] | np.ndarray) -> bool:
    """Whether these numbers could be a softmax's: none is negative, and they add up to 1."""
    return bool(len(outputs) and min(outputs) >= 0 and abs(sum(outputs) - 1) < 1e-4)

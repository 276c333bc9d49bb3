"""Means and differences with their 95% intervals."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

ENOUGH_RUNS = 5  # with fewer, an interval is too wide to tell anything, and a report shows the range


class Estimate(NamedTuple):
    value: float
    margin: float  # half the width of the 95% interval; NaN where one value gives none

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return abs(self.value) > self.margin

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "none"
        return f"{self.value:.1f}" if math.isnan(self.margin) else f"{self.value:.1f} ± {self.margin:.1f}"


def mean_of(values: Iterable[float]) -> Estimate:
    """Student's t interval."""
    mean, variance, count = _moments(values)
    return Estimate(mean, _t_975(count - 1) * math.sqrt(variance))


def difference_of(values: Iterable[float], others: Iterable[float]) -> Estimate:
    """The first mean less the second, with Welch's interval."""
    (mean, variance, count), (other_mean, other_variance, other_count) = _moments(values), _moments(others)
    total = variance + other_variance
    if not total > 0:
        return Estimate(mean - other_mean, total)
    freedom = total**2 / (variance**2 / (count - 1) + other_variance**2 / (other_count - 1))
    return Estimate(mean - other_mean, _t_975(freedom) * math.sqrt(total))


def spread_of(scores: Collection[float]) -> tuple[float, float]:
    """From where to where a figure draws a mean: the range of a few runs, else the interval's part above zero."""
    if len(scores) < ENOUGH_RUNS:
        return min(scores), max(scores)
    mean, margin = mean_of(scores)
    return max(mean - margin, 0), mean + margin


def mean_text(values: Collection[float], unit: str = "") -> str:
    """A mean with its interval, or with the range of a few runs."""
    if len(values) >= ENOUGH_RUNS:
        return f"{mean_of(values)}{unit}"
    span = f" ({min(values):.1f} to {max(values):.1f})" if min(values) < max(values) else ""
    return f"{mean_of(values).value:.1f}{unit}{span}"


def runs_needed(values: Collection[float], others: Collection[float]) -> float:
    """Runs of each that show a difference like theirs four times in five, by the normal approximation."""
    (mean, variance, count), (other_mean, other_variance, other_count) = _moments(values), _moments(others)
    return 7.85 * (variance * count + other_variance * other_count) / (mean - other_mean) ** 2 + 1


def _t_975(freedom: float) -> float:
    """Where Student's t has 97.5% to its left."""
    from scipy.special import stdtrit  # late, and not from scipy.stats, which takes a second to load

    return float(stdtrit(freedom, 0.975))


def _moments(values: Iterable[float]) -> tuple[float, float, int]:
    """The mean, the variance of that mean, and the count."""
    array = np.fromiter(values, float)
    mean = float(array.mean()) if len(array) else math.nan
    return mean, float(array.var(ddof=1)) / len(array) if len(array) > 1 else math.nan, len(array)

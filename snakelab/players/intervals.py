"""Means and differences with their 95% intervals."""

import functools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

ENOUGH_RUNS = 5  # with fewer, an interval is too wide to tell anything, and a report shows the range
_EACH_TAIL = 0.025  # the chance that a 95% interval leaves out on each side
_FOUR_IN_FIVE = 0.84  # four fifths of a normal distribution lie below this

Groups = Mapping[str, Collection[float]]  # each setting's scores, one for each run


class Estimate(NamedTuple):
    """A mean or a difference, and how far chance may have moved it. It prints as "12.3 ± 0.4"."""

    value: float
    margin: float  # half the width of the 95% interval; NaN where one value gives none

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero, so that a difference is unlikely to be chance."""
        return abs(self.value) > self.margin

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "none"
        return f"{self.value:.1f}" if math.isnan(self.margin) else f"{self.value:.1f} ± {self.margin:.1f}"


def mean_of(values: Iterable[float], intervals: int = 1) -> Estimate:
    """The mean with Student's t interval. That is widened so that so many `intervals` hold at once (Bonferroni)."""
    from scipy.special import stdtrit  # late, and not from scipy.stats, which takes a second to load

    sample = _Moments(values)
    reach = float(stdtrit(sample.runs - 1, 1 - _EACH_TAIL / intervals))
    standard_error = math.sqrt(sample.variance / max(sample.runs, 1))
    return Estimate(sample.mean, reach * standard_error)


def paired_lead(scores: Sequence[int], others: Sequence[int], players: int) -> Estimate:
    """The mean difference over the same games. It allows for all pairs among so many players."""
    return mean_of(np.subtract(scores, others), intervals=max(1, math.comb(players, 2)))


def leads_of(leader: str, groups: Groups) -> dict[str, Estimate]:
    """The leader's mean less that of each other group, by that group's name.

    The intervals hold for all pairs at once, so the leader may be picked for its scores. Each is the wider of two.
    Games and Howell's allows unequal variances; for two groups it is Welch's.
    Tukey's pools the variances, and so is not fooled by a few runs that all learned, or all failed, by luck.
    """
    moments = {name: _Moments(values) for name, values in groups.items()}
    pooled_freedom = sum(each.runs - 1 for each in moments.values())
    pooled = sum(each.variance * (each.runs - 1) for each in moments.values()) / max(pooled_freedom, 1)
    first = moments.pop(leader)
    if not pooled > 0:  # 0 if no run differs from its group, and NaN if a group has only one
        return {name: Estimate(first.mean - second.mean, pooled) for name, second in moments.items()}
    leads = {}
    for name, second in moments.items():
        tukey = _reach(len(groups), pooled_freedom) * math.sqrt(pooled / first.runs + pooled / second.runs)
        games_howell = _games_howell_margin(first, second, len(groups))
        leads[name] = Estimate(first.mean - second.mean, max(tukey, games_howell))
    return leads


def _games_howell_margin(first: "_Moments", second: "_Moments", groups: int) -> float:
    """The margin of the difference between two means, from those two groups' own variances. 0 if neither varies."""
    variance = first.variance / first.runs + second.variance / second.runs
    if not variance:
        return 0.0
    freedom = variance**2 / sum((each.variance / each.runs) ** 2 / (each.runs - 1) for each in (first, second))
    return _reach(groups, round(freedom, 2)) * math.sqrt(variance)


def difference_of(values: Collection[float], others: Collection[float]) -> Estimate:
    """The first mean less the second, where these two were chosen before any result was seen."""
    return leads_of("first", {"first": values, "second": others})["second"]


def spread_of(scores: Collection[float]) -> tuple[float, float]:
    """From where to where a figure draws a mean: the range of a few runs, else the 95% interval."""
    if len(scores) < ENOUGH_RUNS:
        return min(scores), max(scores)
    mean, margin = mean_of(scores)
    least = 0 if min(scores) >= 0 else -math.inf  # only a game of one's own scores below zero
    return max(mean - margin, least), mean + margin


def mean_text(values: Collection[float], unit: str = "") -> str:
    """A mean for a report: with its interval, "12.3 ± 0.4", or with the range of a few runs, "12.3 (9.0 to 14.0)"."""
    if len(values) >= ENOUGH_RUNS:
        return f"{mean_of(values)}{unit}"
    span = f" ({min(values):.1f} to {max(values):.1f})" if min(values) < max(values) else ""
    return f"{mean_of(values).value:.1f}{unit}{span}"


def runs_needed(leader: str, other: str, groups: Groups) -> float:
    """Runs of each with which `leads_of` shows a lead like this four times in five, by the normal approximation."""
    moments = {name: _Moments(values) for name, values in groups.items()}
    pooled = sum(each.variance for each in moments.values()) / len(groups)
    variance = max(moments[leader].variance + moments[other].variance, 2 * pooled)
    standard_errors = _reach(len(groups), math.inf) + _FOUR_IN_FIVE
    lead = moments[leader].mean - moments[other].mean
    return standard_errors**2 * variance / lead**2 + 1


@functools.cache
def _reach(groups: int, freedom: float) -> float:
    """Chance keeps the largest difference among so many means within this many standard errors, 95 times in 100."""
    # SciPy's tukey_hsd gives the same, but takes a tenth of a second for each pair, and a sweep has thousands.
    from statsmodels.stats.libqsturng import qsturng

    return float(qsturng(0.95, groups, freedom)) / math.sqrt(2)


class _Moments:
    """The number, the mean and the sample variance of some values. Where they are too few for one, it is NaN."""

    def __init__(self, values: Iterable[float]) -> None:
        array = np.fromiter(values, float)
        self.runs = len(array)
        self.mean = float(array.mean()) if self.runs else math.nan
        self.variance = float(array.var(ddof=1)) if self.runs > 1 else math.nan

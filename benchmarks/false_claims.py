"""How often does a study say "clearly ahead" of settings that are equally good, and how often of a true lead?

python -m benchmarks.false_claims
"""

import sys
from collections.abc import Callable

import numpy as np

from snakelab.studies.ranking import find_leader

STUDIES = 5000  # for each rate of false claims; a tenth as many for a true lead
MOST_FALSE = 0.06
TRUE_LEAD = 4  # standard deviations of a run's score, in the noisiest setting
SIZES = [(arms, seeds) for arms in (2, 3, 6, 10) for seeds in (5, 10, 20)]

Draw = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]  # scores by study, seed and arm


def two_humps(never_learn: float) -> Draw:
    """As at the default settings: a run scores about 21, or next to nothing."""

    def draw(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        has_failed = random.random(shape) < never_learn
        return np.where(has_failed, random.exponential(2, shape), random.normal(21, 3.5, shape))

    return draw


SCORES: dict[str, Draw] = {
    "normal": lambda random, shape: random.normal(30, 3, shape),
    "normal, deviations from 1 to 8": lambda random, shape: random.normal(30, np.geomspace(1, 8, shape[-1]), shape),
    **{f"two humps, {share:.0%} never learn": two_humps(share) for share in (0.2, 0.5, 0.8)},
}


def steady_beside_two_humps(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Equal means, but a few seeds often miss the failures that make them equal. No test can know of those."""
    is_odd_arm = np.arange(shape[-1]) % 2 == 1
    return np.where(is_odd_arm, two_humps(0.2)(random, shape), random.normal(17.2, 2, shape))


def share_claimed(draw: Draw, arms: int, seeds: int, studies: int, lead: float = 0) -> float:
    """Without a lead, the share of studies that claim any. With one, the share that claim it over every other arm."""
    scores = draw(np.random.default_rng([arms, seeds]), (studies, seeds, arms))
    scores[..., 0] += lead * scores.std(axis=(0, 1)).max()
    claims = 0
    for study in scores:
        leader, leads = find_leader({str(arm): runs for arm, runs in enumerate(study.T)})
        clear = [each.is_clear for each in leads.values()]
        if lead:
            claims += leader == "0" and all(clear)
        else:
            claims += any(clear)
    return claims / studies


def main() -> int:
    """Print the table. The exit code is 1 if any rate of false claims is above the limit."""
    headings = [f"{arms}x{seeds}".rjust(5) for arms, seeds in SIZES]
    print("Percent of studies; arms x seeds".ljust(44), *headings)
    worst = 0.0
    for name, draw in SCORES.items():
        false = [share_claimed(draw, *size, STUDIES) for size in SIZES]
        found = [share_claimed(draw, *size, STUDIES // 10, TRUE_LEAD) for size in SIZES]
        for words, shares in (("false claims", false), ("lead found", found)):
            print(f"{name:30} {words:13}", *(f"{100 * share:5.1f}" for share in shares), flush=True)
        worst = max(worst, *false)
    print(f"At worst, {worst:.1%} of studies make a false claim. The limit is {MOST_FALSE:.0%}.")
    unseen = share_claimed(steady_beside_two_humps, 2, 5, STUDIES)
    print(f"Beyond that limit: {unseen:.1%} at 2x5, where one setting is steady and the other has two humps.")
    return int(worst > MOST_FALSE)


if __name__ == "__main__":
    sys.exit(main())

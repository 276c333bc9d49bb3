"""What a comparison allows one to say: which arm leads, how surely, and which settings changed nothing."""

import math
from collections import defaultdict

import pandas as pd

from snakelab.intervals import ENOUGH_RUNS, Estimate, difference_of, mean_of, mean_text, runs_needed
from snakelab.studies.figures import Arms
from snakelab.studies.report import Report

_MOST_SEEDS = 300  # that --seeds takes


def write_ranking(report: Report) -> None:
    arms = report.arms()
    if twins := _twins(arms):
        for names, groups in twins.items():
            report.finding(_warning(names, groups))
        report.finding("So this report ranks no setting. Fix the code, or leave out the values that change nothing.")
        return
    scores = {arm: runs["greedy_mean"] for arm, runs in arms.items()}
    leader, *others = sorted(scores, key=lambda arm: -scores[arm].mean())
    best = mean_text(scores[leader])
    if not others:
        sentences = [f"The evaluation mean is {best}, with {leader}."]
    elif scores[others[0]].mean() == scores[leader].mean():
        sentences = [f"No setting comes first: {leader} and {others[0]} both have an evaluation mean of {best}."]
    else:
        sentences = [f"The highest evaluation mean is {best}, with {leader}.", *_leads(scores, leader, others[0])]
    if (fewest := min(map(len, scores.values()))) < ENOUGH_RUNS:
        runs = f"{fewest} runs of a setting are" if fewest > 1 else "One run of a setting is"
        sentences.insert(1, f"{runs} too few for a conclusion: use at least {ENOUGH_RUNS} seeds, and better 10.")
    if len(report.runs.groupby(["board_width", "board_height"])) > 1:
        sentences.append("The boards differ, and a larger board allows higher scores.")
    report.finding(" ".join(sentences))


def change_between(before: pd.Series, after: pd.Series, paired: bool = False) -> str:
    """The end of a sentence, such as "raises the score by 3.1 ± 1.2"."""
    change = mean_of(after - before) if paired else difference_of(after, before)
    if min(len(before), len(after)) < ENOUGH_RUNS:
        return f"changes the score by {change.value:.1f}, but it takes {ENOUGH_RUNS} seeds to tell that from chance"
    if not change.is_clear:
        return f"changes the score by {change}, which chance could explain"
    return f"{'raises' if change.value > 0 else 'lowers'} the score by {Estimate(abs(change.value), change.margin)}"


def _leads(scores: dict[str, pd.Series], leader: str, second: str) -> list[str]:
    sentences, fewest = [], min(map(len, scores.values()))
    gaps = {arm: difference_of(scores[leader], values) for arm, values in scores.items() if arm != leader}
    if fewest >= ENOUGH_RUNS:
        for is_clear, words in ((True, "It is clearly ahead of"), (False, "Chance could explain its lead over")):
            if some := [f"{arm} (by {gap})" for arm, gap in gaps.items() if gap.is_clear == is_clear]:
                sentences.append(f"{words} {'; '.join(some)}.")
    needed = runs_needed(scores[leader], scores[second])
    if needed > max(fewest, ENOUGH_RUNS) and (fewest < ENOUGH_RUNS or not gaps[second].is_clear):
        seeds = f"over {_MOST_SEEDS}" if needed > _MOST_SEEDS else f"roughly {5 * math.ceil(needed / 5)}"
        sentences.append(
            f"If runs go on varying as these do, showing its lead of {gaps[second].value:.1f} over {second} "
            f"takes {seeds} seeds."
        )
    return sentences


def _twins(arms: Arms) -> dict[tuple[str, ...], list[list[str]]]:
    """Groups of arms with equal results on every seed, under the names of the settings in which they differ."""
    alike = defaultdict(list)
    for arm, runs in arms.items():
        results = runs[["seed", "greedy_mean", "greedy_best"]].to_numpy().tobytes()
        alike[results, hash(tuple(map(tuple, runs["_scores"])))].append(arm)
    twins = defaultdict(list)
    for group in alike.values():
        first, *others = (arms[arm]["_settings"].iloc[0] for arm in group)
        if names := tuple(name for name, value in first.items() if any(o.get(name, value) != value for o in others)):
            twins[names].append(group)
    return twins


def _warning(names: tuple[str, ...], groups: list[list[str]]) -> str:
    constants = " and ".join(name.upper() for name in names)
    more = f" It is the same in {len(groups) - 1} more such group(s)." if len(groups) > 1 else ""
    cause = f"the code reads the constant {names[0].upper()} where it should read self.settings.{names[0]}"
    if "variant" in names:
        constants, cause = "VARIANT", "nothing calls the methods that the variant defines (check their names)"
    return (
        f"Warning: {constants} changed nothing. The training scores and the evaluation are the same on every seed "
        f"for {'; '.join(groups[0])}.{more} Either {cause}, or the difference never came into play in these games."
    )

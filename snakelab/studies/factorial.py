"""The factorial design's analysis: main effects and two-factor interactions on the evaluation mean."""

import itertools
import warnings
from typing import NamedTuple

import pandas as pd
import seaborn as sns
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from snakeClass import Settings
from snakekit.settings.checked import describe, show
from snakekit.system.console import UserError
from snakelab.players.intervals import Estimate, difference_of, mean_text, spread_of
from snakelab.studies.designs import FACTORS, Arm, levels_of
from snakelab.studies.ranking import change_words
from snakelab.studies.report import Report
from snakelab.studies.run_table import finished_among
from snakelab.studies.runner import Runner

_CONFIRM_SEED = 1_000_000  # far above the design's own seeds
_MORE_SEEDS_TO_CONFIRM = 2  # than the design has replicates


class Fit(NamedTuple):
    """What a linear model of all factors, and all pairs of them, makes of the runs."""

    effects: dict[str, Estimate]  # largest first; an interaction is named "a:b". The intervals hold all at once
    anova: pd.DataFrame
    r_squared: float
    best: dict[str, object]  # of all 64 combinations, the one predicted to score most
    predicted: float  # its evaluation mean, by the model


def run_factorial(runner: Runner, base: Settings, design: list[Arm]) -> Report:
    """Train the design, try its best combination against `base`, and return the report, which is not yet saved.

    The best was picked for its scores, which flatter it. So that trial has fresh seeds.
    """
    seeds = range(_CONFIRM_SEED, _CONFIRM_SEED + len(design[0].seeds) + _MORE_SEEDS_TO_CONFIRM)
    runner.progress.total += 2 * len(seeds)
    fit = fit_effects(runner.run(design, "design"))
    runner.run([Arm("best combination", base.but(**fit.best), seeds), Arm("starting settings", base, seeds)], "confirm")
    report = runner.begin_report()
    write_findings(report, fit)
    return report


def fit_effects(runs: pd.DataFrame) -> Fit:
    """Fit the evaluation means of the design's finished runs. A UserError says if they are too few for that."""
    runs = finished_among(runs)
    coded = pd.DataFrame({name: (runs[name] == high).map({False: -1, True: 1}) for name, (_, high) in FACTORS.items()})
    with warnings.catch_warnings(action="ignore"):  # runs that all score 0 make statsmodels divide by zero
        model = ols(f"score ~ ({' + '.join(FACTORS)}) ** 2", coded.assign(score=runs["greedy_mean"])).fit()
        has_confounded_terms = model.df_model + 1 < len(model.params)
        if model.df_resid < 1 or has_confounded_terms:
            raise UserError("Too few runs finished to tell the effects apart. Run it again, or with more --seeds.")
        terms = sorted(model.params.index.drop("Intercept"), key=lambda term: -abs(model.params[term]))
        upper_bounds = model.conf_int(alpha=0.05 / len(terms))[1]  # with Bonferroni's correction
        margins = upper_bounds - model.params
        anova = anova_lm(model, typ=2)
        r_squared = model.rsquared
    # From low to high is two coded units, so an effect is twice its coefficient.
    effects = {term: Estimate(2 * model.params[term], 2 * margins[term]) for term in terms}
    everything = pd.DataFrame(itertools.product((-1, 1), repeat=len(FACTORS)), columns=list(FACTORS))
    predictions = model.predict(everything)
    best = levels_of(everything.loc[predictions.idxmax()].tolist())
    return Fit(effects, anova, r_squared, best, predictions.max())


def write_findings(report: Report, fit: Fit) -> None:
    """Fill a report that has the stages "design" and "confirm": the verdict first, and then the evidence."""
    report.heading("Factorial design")
    _write_verdict(report, fit)
    report.text("The design is the half fraction of six factors at two levels, of resolution VI.")
    report.text("An effect is the change in the evaluation mean from low to high. It holds for these levels only.")
    report.table(["Factor", "Low", "High"], [[name, *map(show, levels)] for name, levels in FACTORS.items()])

    report.heading("Effects and analysis of variance")
    _write_anova(report, fit)
    _plot_pareto(report, fit)
    _plot_interactions(report, fit)

    report.heading("The best combination, on fresh seeds")
    report.score_table("confirm")
    report.curves("confirm")
    report.agents_table()


def _write_anova(report: Report, fit: Fit) -> None:
    """The table of all terms, in the report and in anova.csv."""
    tests = len(fit.effects)
    table = fit.anova.loc[[*fit.effects, "Residual"]]
    rows = []
    for term, (squares, freedom, f, p) in table.iterrows():
        test = [f"{f:.1f}", f"{min(1, p * tests):.2g}"] if term in fit.effects else ["", ""]
        rows.append([_name(term), fit.effects.get(term, ""), f"{squares:.0f}", f"{freedom:.0f}", *test])
    report.table(["Term", "Effect", "Sum of squares", "df", "F", "Corrected p"], rows)
    effects = pd.DataFrame(fit.effects.values(), index=list(fit.effects)).set_axis(["effect", "effect_ci95"], axis=1)
    report.write_csv("anova.csv", table.join(effects).reset_index(names="term"))
    report.text(f"The model explains {fit.r_squared:.0%} of the variance. The noise of all combinations is pooled.")
    report.text(f"The intervals and p allow for {tests} tests (Bonferroni). `anova.csv` has p uncorrected.")


def _write_verdict(report: Report, fit: Fit) -> None:
    """The three findings: the strongest factor, the strongest interaction, and the best combination."""
    factors = {term: effect for term, effect in fit.effects.items() if term in FACTORS}
    interactions = {term: effect for term, effect in fit.effects.items() if term not in FACTORS}
    report.finding(_strongest_words("factor", factors))
    report.finding(_strongest_words("interaction", interactions))
    report.finding(_best_words(report, fit))


def _strongest_words(kind: str, effects: dict[str, Estimate]) -> str:
    """Of effects with the largest first. That one is called the strongest only if its interval meets no other's."""
    (term, effect), *others = effects.items()
    least_size = abs(effect.value) - effect.margin
    if all(least_size > abs(other.value) + other.margin for _, other in others):
        words = f"The strongest {kind} is {_name(term)}"
    else:
        words = f"No {kind} is clearly the strongest. The largest is {_name(term)}"
    if term in FACTORS:
        low, high = FACTORS[term]
        words += f", from {show(low)} to {show(high)}"
    words += f": an effect of {effect}"
    if not effect.is_clear:
        words += ", which chance could explain"
    clear = ", ".join(f"{_name(name)} ({other})" for name, other in others if other.is_clear)
    if clear:
        return f"{words}. Also clear of chance: {clear}."
    return f"{words}. No other {kind} is clear of chance."


def _best_words(report: Report, fit: Fit) -> str:
    """The best combination, and how it did against the starting settings if both have finished runs."""
    combination = " ".join(describe(fit.best).split())
    words = (
        f"The best combination by the fitted model is {combination}. "
        f"It was picked for its predicted score of {fit.predicted:.1f}, so expect less."
    )
    rivals = report.arms("confirm")
    if len(rivals) == 2:
        best, start = (runs["greedy_mean"] for runs in rivals.values())
        words += (
            f" On {len(best)} fresh seeds it scores {mean_text(best)}, and the starting settings {mean_text(start)}."
            f" So it {change_words(difference_of(best, start), best, start)}."
        )
    return words


def _name(term: str) -> str:
    """A term of the model as the report writes it."""
    return term.replace(":", " × ")


def _plot_pareto(report: Report, fit: Fit) -> None:
    """A bar for the size of each effect, largest first, coloured by its sign."""
    sizes = [abs(effect.value) for effect in fit.effects.values()]
    margins = [effect.margin for effect in fit.effects.values()]
    names = [_name(term) for term in fit.effects]
    signs = ["positive" if effect.value > 0 else "negative" for effect in fit.effects.values()]
    with report.figure("pareto.png", "Pareto chart of the effects", height=7) as figure:
        axes = figure.subplots()
        sns.barplot(x=sizes, y=names, hue=signs, hue_order=["positive", "negative"], ax=axes)
        axes.errorbar(sizes, range(len(sizes)), xerr=margins, fmt="D", color="black", markersize=4, capsize=3)
        axes.set(xlim=(0, None), ylim=(len(sizes) - 0.4, -0.6))
        axes.set_xlabel("Size of the effect on the evaluation mean, with a 95% interval for all at once")
        axes.legend(loc="lower right")


def _plot_interactions(report: Report, fit: Fit) -> None:
    """For each of the largest interactions, the score at both levels of one factor, with a line for the other's."""
    runs = report.finished("design")
    runs = runs.assign(**{name: runs[name].map(show) for name in FACTORS})
    pairs = [term.split(":") for term in fit.effects if ":" in term][:6]
    with report.figure("interactions.png", "The largest interactions", width=11, height=7) as figure:
        figure.suptitle("The six largest interactions: parallel lines would mean none")
        for axes, (first, second) in zip(figure.subplots(2, 3, sharey=True).flat, pairs, strict=True):
            sns.pointplot(
                runs,
                x=first,
                y="greedy_mean",
                hue=second,
                order=[show(level) for level in FACTORS[first]],
                hue_order=[show(level) for level in FACTORS[second]],
                errorbar=spread_of,
                dodge=0.1,
                ax=axes,
            )
            axes.set(ylabel="Evaluation mean")
            axes.legend(title=second, fontsize=9, title_fontsize=9)

"""An Optuna search over the learning settings, in three stages that share no seed."""

import math
import warnings
from pathlib import Path

import optuna
import pandas as pd

from DQN import AgentSettings
from snakeClass import Settings
from snakekit.run.summary import settings_that_apply
from snakekit.settings.checked import SETTINGS_FILE, show
from snakekit.storage.agent_files import AGENT_FILE
from snakekit.storage.files import write_atomically
from snakelab.players.intervals import mean_text
from snakelab.studies.designs import SEARCHED, Arm
from snakelab.studies.report import Report, losses_in
from snakelab.studies.runner import Runner

LEAST_WINNING_SCORE = 1  # below this evaluation mean an agent has learned nothing, and there is no winner
SEEDS_PER_TRIAL = 2  # most settings fail on some seeds, so one run says too little
TRIALS_PER_FINALIST = 5  # the best fifth of the trials are retested
SEEDS_PER_RETEST_SEED = 5  # each on a fifth as many seeds as confirm the winner

# Trials are proposed in batches of fixed size, so that the search doesn't depend on --jobs.
_TRIALS_PER_BATCH = 5
_FIRST_RETEST_SEED = 1_000_000
_FIRST_CONFIRM_SEED = 2_000_000
_GAMMA_TICKS = (0.5, 0.9, 0.99, 0.999)

# The first trial, by the names in `_propose`. Blind draws seldom come near it. docs/results.md says where it is from.
_FIRST_GUESS = {
    "learning_rate": 0.002,
    "1 - gamma": 0.0022,
    "food_reward": 6,
    "crash_penalty": 4,
    "hidden_layers": "192",
    "dropout": 0.08,
    "replay_samples": 2000,
    "batch_size": 6,
    "memory_size": 2000,
    "epsilon_start": 0.6,
    "epsilon_games": 60,
}


def _propose(trial: optuna.Trial) -> dict[str, object]:
    """The ranges of the search. Numbers are rounded, since the winner's are pasted into the scripts."""

    def on_log_scale(name: str, low: float, high: float) -> float:
        """A draw with two significant digits."""
        return float(f"{trial.suggest_float(name, low, high, log=True):.2g}")

    return {
        "learning_rate": on_log_scale("learning_rate", 0.0001, 0.005),
        # An agent looks about 1 / (1 - gamma) moves ahead, so 0.99 and 0.999 are as far apart as 0.9 and 0.99.
        "gamma": round(1 - on_log_scale("1 - gamma", 0.001, 0.5), 4),
        "food_reward": on_log_scale("food_reward", 1, 10),
        "crash_reward": -on_log_scale("crash_penalty", 1, 20),
        "hidden_layers": trial.suggest_categorical("hidden_layers", ["128", "192", "256", "64x64"]),
        "dropout": round(trial.suggest_float("dropout", 0, 0.16, step=0.02), 2),
        # Softmax runs are a lottery: a search among them chases lucky seeds, not good settings.
        "output_activation": "linear",
        "replay_samples": trial.suggest_int("replay_samples", 500, 2500, step=500),
        "batch_size": trial.suggest_int("batch_size", 1, 16, log=True),
        "memory_size": int(on_log_scale("memory_size", 500, 200_000)),
        "epsilon_start": round(trial.suggest_float("epsilon_start", 0.2, 1, step=0.05), 2),
        "epsilon_games": trial.suggest_int("epsilon_games", 40, 140, step=5),
    }


def tune(runner: Runner, base: Settings, trials: int, seeds: int) -> Report:
    """Search, retest the best trials, and confirm the winner on `seeds` seeds.

    The best of many noisy trials was partly lucky, and so is the best finalist: hence the two later stages.
    """
    retest_seeds = range(_FIRST_RETEST_SEED, _FIRST_RETEST_SEED + math.ceil(seeds / SEEDS_PER_RETEST_SEED))
    confirm_seeds = range(_FIRST_CONFIRM_SEED, _FIRST_CONFIRM_SEED + seeds)
    finalist_count = math.ceil(trials / TRIALS_PER_FINALIST)
    runner.progress.total += trials * SEEDS_PER_TRIAL + finalist_count * len(retest_seeds) + seeds

    tried, search_runs = _search(runner, base, trials)
    finalists = [Arm(label, tried[label], retest_seeds) for label in _means(search_runs).index[:finalist_count]]
    retested = _means(runner.run(finalists, "retest", keep_agents=False))
    label = retested.index[0]
    score = retested[label]
    if score >= LEAST_WINNING_SCORE:
        confirm_runs = runner.run([Arm(label, tried[label], confirm_seeds)], "confirm")
        score = _means(confirm_runs)[label]

    report = runner.begin_report()
    report.heading("Search for the best learning settings")
    searched = [name for name in SEARCHED if name in settings_that_apply(base)]
    if score >= LEAST_WINNING_SCORE:
        _save_winner(report, label, tried[label])
        _write_winner(report, label)
        _write_lines_to_paste(report, tried[label], searched)
    else:
        why = f"on fresh seeds, even the best trial has an evaluation mean below {LEAST_WINNING_SCORE}"
        advice = "Give more --games or --trials, and check any edit to the state, reward or update with snakeClass.py."
        report.finding(f"There is no winner: {why}, so it learned nothing. {advice}")
    _write_finalists(report, searched)
    _draw_search(report)
    return report


def _search(runner: Runner, base: Settings, trials: int) -> tuple[dict[str, Settings], pd.DataFrame]:
    """Each trial's settings by its label, and a row for each run.

    The sampler is seeded and keeps no file: run again, it proposes the same trials, and finds them saved.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # some releases call these options experimental
        sampler = optuna.samplers.TPESampler(seed=0, multivariate=True, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.enqueue_trial(_FIRST_GUESS)

    tried: dict[str, Settings] = {}
    tables = []
    for start in range(0, trials, _TRIALS_PER_BATCH):
        batch = [study.ask() for _ in range(min(_TRIALS_PER_BATCH, trials - start))]
        arms = [_arm_of(trial, base) for trial in batch]
        runs = runner.run(arms, "search", keep_agents=False)
        means = _means(runs)
        for trial, arm in zip(batch, arms, strict=True):
            study.tell(trial, means[arm.label])
            tried[arm.label] = arm.settings
        tables.append(runs)
    return tried, pd.concat(tables)


def _arm_of(trial: optuna.Trial, base: Settings) -> Arm:
    """No two trials share a seed, so the search cannot fit itself to one."""
    first_seed = trial.number * SEEDS_PER_TRIAL
    seeds = range(first_seed, first_seed + SEEDS_PER_TRIAL)
    return Arm(f"trial {trial.number + 1}", base.but(**_propose(trial)), seeds)


def _means(runs: pd.DataFrame) -> pd.Series:
    """Each arm's evaluation mean, best first. A run that diverged or failed counts as 0."""
    scores = runs["greedy_mean"].fillna(0)
    means = scores.groupby(runs["arm"], sort=False).mean()
    return means.sort_values(ascending=False, kind="stable")


def _save_winner(report: Report, label: str, winner: Settings) -> None:
    winner.save(report.folder / SETTINGS_FILE)
    if label in report.agents:
        write_atomically(report.folder / AGENT_FILE, report.agents[label].read_bytes())


def _write_winner(report: Report, label: str) -> None:
    """The median and the lowest stand beside the mean, which hides a seed that never learns."""
    runs = report.finished("confirm")
    scores = runs["greedy_mean"]
    best_seed = runs["seed"][scores.idxmax()]
    report.finding(
        f"The winner is {label}. On {len(scores)} fresh training seeds its evaluation mean is {mean_text(scores)}, "
        f"with a median of {scores.median():.1f} and a lowest of {scores.min():.1f}. "
        f"Its best evaluation game is {runs['greedy_best'].max():.0f}. "
        f"agent.keras is the best of those agents: {scores.max():.1f}, on seed {best_seed}."
    )


def _write_lines_to_paste(report: Report, winner: Settings, searched: list[str]) -> None:
    report.finding("To use the winner, paste these lines over the constants:")
    lines_by_file: dict[str, list[str]] = {}
    for name in searched:
        line = f"{name.upper()} = {_as_python(getattr(winner, name))}"
        lines_by_file.setdefault(_file_with(name, winner), []).append(line)
    for file, lines in lines_by_file.items():
        report.lines_to_copy(f"# in {file}", *lines)


def _file_with(name: str, settings: Settings) -> str:
    """The file in which this constant is to be edited. A variant's constants override the scripts'."""
    if settings.main_file():
        return Path(settings.main_file()).name
    return "DQN.py" if name in AgentSettings.names() else "snakeClass.py"


def _as_python(value: object) -> str:
    if isinstance(value, float):
        return show(value)
    return repr(value).replace("'", '"')


def _write_finalists(report: Report, searched: list[str]) -> None:
    report.heading("The finalists, retested on fresh seeds")
    report.text("A trial's own score flatters it, since it was picked for that. A diverged or failed run counts as 0.")
    report.text("The winner has the highest retested mean, which does not show that it beats the other finalists.")
    in_search = _means(report.runs[report.runs["stage"] == "search"])
    retests = report.runs[report.runs["stage"] == "retest"]
    rows = []
    for label, runs in retests.groupby("arm", sort=False):
        retested = mean_text(runs["greedy_mean"].fillna(0))
        values = [show(runs[name].iloc[0]) for name in searched]
        rows.append([f"{label}{losses_in(runs)}", f"{in_search[label]:.1f}", retested, *values])
    headings = [name.replace("_", " ") for name in searched]
    report.table(["Trial", "In the search", "Retested", *headings], rows)
    report.curves("retest")


def _draw_search(report: Report) -> None:
    """A dot for each run, so that a trial whose seeds disagree shows as such."""
    runs = report.finished("search")
    trial_numbers = runs["seed"] // SEEDS_PER_TRIAL + 1
    report.heading("The search")
    with report.figure("search.png", "Every run of the search", height=4.5) as figure:
        by_trial, by_gamma = figure.subplots(1, 2, sharey=True)
        by_trial.scatter(trial_numbers, runs["greedy_mean"], alpha=0.6)
        by_trial.set(xlabel="Trial", ylabel="Evaluation mean of a run")
        by_trial.locator_params(axis="x", integer=True)
        by_gamma.scatter(runs["gamma"], runs["greedy_mean"], alpha=0.6)
        by_gamma.set(xlabel="Gamma", xscale="logit")
        by_gamma.set_xticks(_GAMMA_TICKS, labels=map(str, _GAMMA_TICKS))
        by_gamma.minorticks_off()

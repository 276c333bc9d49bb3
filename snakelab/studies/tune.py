"""An Optuna search over the learning settings, in three stages that share no seed."""

import math
import warnings
from pathlib import Path

import optuna
import pandas as pd
import seaborn as sns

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
FINALISTS = 4
# Trials are proposed in batches of fixed size, so that the search doesn't depend on --jobs.
_BATCH = 10
_RETEST_SEED, _CONFIRM_SEED = 1_000_000, 2_000_000


def _propose(trial: optuna.Trial) -> dict[str, object]:
    def two_digits(number: float) -> float:
        return float(f"{number:.2g}")

    return {
        "learning_rate": two_digits(trial.suggest_float("learning_rate", 3e-5, 1e-3, log=True)),
        "gamma": round(1 - trial.suggest_float("1 - gamma", 0.03, 0.5, log=True), 2),
        "food_reward": two_digits(trial.suggest_float("food_reward", 1, 10, log=True)),
        "crash_reward": -two_digits(trial.suggest_float("crash_penalty", 1, 50, log=True)),
        "hidden_layers": trial.suggest_categorical("hidden_layers", ["32x32", "64x64", "120x120x120"]),
        "dropout": trial.suggest_categorical("dropout", [0, 0.05]),
        # Softmax runs are a lottery: a search among them chases lucky seeds, not good settings.
        "output_activation": "linear",
        "replay_samples": trial.suggest_int("replay_samples", 500, 1500, step=500),
        "epsilon_start": round(trial.suggest_float("epsilon_start", 0.2, 1, step=0.2), 1),
        "epsilon_games": trial.suggest_int("epsilon_games", 40, 140, step=20),
    }


def tune(runner: Runner, base: Settings, trials: int, seeds: int) -> Report:
    """The best of many noisy trials was partly lucky, and so is the best finalist: hence two more stages."""
    retest_seeds = range(_RETEST_SEED, _RETEST_SEED + math.ceil(0.4 * seeds))
    runner.progress.total += trials + min(trials, FINALISTS) * len(retest_seeds) + seeds
    tried, runs = _search(runner, base, trials)
    finalists = [Arm(label, tried[label], retest_seeds) for label in _means(runs).index[:FINALISTS]]
    means = _means(runner.run(finalists, "retest", keep_agents=False))
    label = means.index[0]
    if means[label] >= LEAST_WINNING_SCORE:
        means = _means(runner.run([Arm(label, tried[label], range(_CONFIRM_SEED, _CONFIRM_SEED + seeds))], "confirm"))

    report = runner.begin_report()
    report.heading("Search for the best learning settings")
    searched = [name for name in SEARCHED if name in settings_that_apply(base)]
    if means[label] >= LEAST_WINNING_SCORE:
        _write_winner(report, label, tried[label], searched)
    else:
        why = f"on fresh seeds, even the best trial has an evaluation mean below {LEAST_WINNING_SCORE}"
        advice = "Give more --games or --trials, and check any edit to the state, reward or update with snakeClass.py."
        report.finding(f"There is no winner: {why}, so it learned nothing. {advice}")
    _write_trials(report, searched)
    return report


def _search(runner: Runner, base: Settings, trials: int) -> tuple[dict[str, Settings], pd.DataFrame]:
    """The sampler is seeded and keeps no file: run again, it proposes the same trials, and finds them saved."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # some releases call these options experimental
        sampler = optuna.samplers.TPESampler(seed=0, multivariate=True, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    tried: dict[str, Settings] = {}
    tables = []
    for start in range(0, trials, _BATCH):
        batch = [study.ask() for _ in range(min(_BATCH, trials - start))]
        arms = [Arm(f"trial {trial.number + 1}", base.but(**_propose(trial)), [trial.number]) for trial in batch]
        tables.append(runner.run(arms, "search", keep_agents=False))
        for trial, score in zip(batch, tables[-1]["greedy_mean"].fillna(0), strict=True):
            study.tell(trial, score)
        tried |= {arm.label: arm.settings for arm in arms}
    return tried, pd.concat(tables)


def _means(runs: pd.DataFrame) -> pd.Series:
    means = runs["greedy_mean"].fillna(0).groupby(runs["arm"], sort=False).mean()
    return means.sort_values(ascending=False, kind="stable")


def _write_trials(report: Report, searched: list[str]) -> None:
    trials = report.finished("search")
    report.heading("The finalists, retested on fresh seeds")
    report.text("A trial's own score flatters it, since it was picked for that. A diverged or failed run counts as 0.")
    report.text("The winner has the highest retested mean, which does not show that it beats the other finalists.")
    in_search = trials.set_index("arm")["greedy_mean"]
    rows = []
    for arm, runs in report.runs[report.runs["stage"] == "retest"].groupby("arm", sort=False):
        scores = [f"{in_search.get(arm, 0):.1f}", mean_text(runs["greedy_mean"].fillna(0))]
        rows.append([f"{arm}{losses_in(runs)}", *scores, *(show(runs[name].iloc[0]) for name in searched)])
    report.table(["Trial", "In the search", "Retested", *(name.replace("_", " ") for name in searched)], rows)
    report.curves("retest")
    report.heading("The search")
    with report.figure("search.png", "Every trial", height=4.5) as figure:
        axes = figure.subplots()
        layers = "layers " + trials["hidden_layers"] if "hidden_layers" in searched else None
        sns.scatterplot(x=trials["seed"] + 1, y=trials["greedy_mean"], hue=layers, ax=axes)
        axes.step(trials["seed"] + 1, trials["greedy_mean"].cummax(), where="post", color="gray", label="best so far")
        axes.set(xlabel="Trial", ylabel="Evaluation mean of its one run", ylim=(min(0, axes.dataLim.y0), None))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _write_winner(report: Report, label: str, winner: Settings, searched: list[str]) -> None:
    winner.save(report.folder / SETTINGS_FILE)
    if label in report.agents:
        write_atomically(report.folder / AGENT_FILE, report.agents[label].read_bytes())
    runs = report.finished("confirm")
    scores = runs["greedy_mean"]
    report.finding(
        f"The winner is {label}. On {len(scores)} fresh training seeds its evaluation mean is {mean_text(scores)}, "
        f"and its best evaluation game {runs['greedy_best'].max():.0f}. agent.keras is the best of those agents: "
        f"{scores.max():.1f}, on seed {runs['seed'][scores.idxmax()]}."
    )
    report.finding("To use the winner, paste these lines over the constants:")
    files: dict[str, list[str]] = {}
    for name in searched:  # a variant's constants override the scripts'
        file = Path(winner.main_file()).name or ("DQN.py" if name in AgentSettings.names() else "snakeClass.py")
        value = getattr(winner, name)
        text = show(value) if isinstance(value, float) else repr(value).replace("'", '"')
        files.setdefault(file, []).append(f"{name.upper()} = {text}")
    for file, lines in files.items():
        report.lines_to_copy(f"# in {file}", *lines)

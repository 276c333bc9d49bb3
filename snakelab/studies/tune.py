"""An Optuna search over the learning settings, in three stages that share no seed."""

import math
import warnings
from typing import Any

import optuna
import pandas as pd

from snakeClass import Settings
from snakelab.studies.arms import run_arms
from snakelab.studies.designs import LEAST_WINNING_SCORE, Arm
from snakelab.studies.runner import Runner

FINALISTS = 4
# Trials are proposed in batches of fixed size, so that the search doesn't depend on --jobs.
_BATCH = 10
_RETEST_SEED, _CONFIRM_SEED = 1_000_000, 2_000_000


def _propose(trial: optuna.Trial) -> dict[str, Any]:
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


def count_runs(trials: int, seeds: int) -> int:
    return trials + min(trials, FINALISTS) * len(_retest_seeds(seeds)) + seeds


def _retest_seeds(seeds: int) -> range:
    return range(_RETEST_SEED, _RETEST_SEED + math.ceil(0.4 * seeds))


def search(runner: Runner, base: Settings, trials: int, seeds: int) -> tuple[pd.DataFrame, Settings | None]:
    """Every run, and the winner's settings. There is no winner if the best scores next to nothing.

    The sampler is seeded and keeps no file: run again, it proposes the same trials, and finds them saved.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # some releases call these options experimental
        sampler = optuna.samplers.TPESampler(seed=0, multivariate=True, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    tried: dict[str, Settings] = {}
    tables = []
    for start in range(0, trials, _BATCH):
        batch = [study.ask() for _ in range(min(_BATCH, trials - start))]
        arms = [Arm(f"trial {trial.number + 1}", base.but(**_propose(trial)), [trial.number]) for trial in batch]
        tables.append(run_arms(runner, arms, "search", keep_agents=False))
        for trial, score in zip(batch, tables[-1]["greedy_mean"].fillna(0), strict=True):
            study.tell(trial, score)
        tried |= {arm.label: arm.settings for arm in arms}

    # The best of many noisy trials was partly lucky, and so is the best finalist: hence two more stages.
    finalists = [Arm(label, tried[label], _retest_seeds(seeds)) for label in _ranked(pd.concat(tables))[:FINALISTS]]
    tables.append(run_arms(runner, finalists, "retest", keep_agents=False))
    winner = _ranked(tables[-1])[0]
    if not _has_learned(tables[-1][tables[-1]["arm"] == winner]):
        return pd.concat(tables, ignore_index=True), None
    confirm_seeds = range(_CONFIRM_SEED, _CONFIRM_SEED + seeds)
    tables.append(run_arms(runner, [Arm(winner, tried[winner], confirm_seeds)], "confirm"))
    return pd.concat(tables, ignore_index=True), tried[winner] if _has_learned(tables[-1]) else None


def _has_learned(runs: pd.DataFrame) -> bool:
    return runs["greedy_mean"].fillna(0).mean() >= LEAST_WINNING_SCORE


def _ranked(runs: pd.DataFrame) -> list[str]:
    """Arms by evaluation mean, best first. A run that diverged counts as 0."""
    means = runs["greedy_mean"].fillna(0).groupby(runs["arm"], sort=False).mean()
    return list(means.sort_values(ascending=False, kind="stable").index)

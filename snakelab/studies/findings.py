"""The report of each study that compares a few arms: its sections, tables and figures."""

from collections.abc import Callable

import pandas as pd
import seaborn as sns

from snakelab.players.intervals import difference_of, leads_of, mean_of, mean_text, spread_of
from snakelab.studies.designs import BOARD_SIDES, HOME_SIDE, RATES_OF_2019, REWARDS_OF_2019
from snakelab.studies.figures import draw_dots, spread_words
from snakelab.studies.ranking import change_words, write_ranking
from snakelab.studies.report import Columns, Report

_MOST_ROWS_OF_DOTS = 60
_TRAINED_AT_HOME = f"trained on {HOME_SIDE}×{HOME_SIDE}"

_RunsBySide = dict[int, pd.DataFrame]  # the finished runs that trained on each board


def _write_comparison(report: Report, title: str, in_2019: Columns | None = None, note: str = "") -> None:
    """The standard report. `in_2019` has further columns for the table, and `note` is said of them."""
    report.heading(title)
    write_ranking(report)
    report.score_table(beside=in_2019)
    if in_2019:
        report.text(
            "The 2019 study has one run of each setting: 150 games on 20×20, at the scripts' original constants. "
            f"So it is as uncertain as any one run here. Its lowest score was 0 everywhere. {note}"
        )
    report.curves()
    arms = report.arms()
    if len(arms) <= _MOST_ROWS_OF_DOTS:
        with report.figure("greedy.png", "Evaluation of every run", height=1.5 + 0.45 * len(arms)) as figure:
            draw_dots(figure, arms)
    report.endings_table()
    report.agents_table()


def _write_sweep(report: Report) -> None:
    _write_comparison(report, "Sweep")


def _write_learning_rate(report: Report) -> None:
    """The standard report, beside the 2019 study's figures for the same rates."""
    columns: Columns = {
        "2019 best": lambda runs: RATES_OF_2019[runs["learning_rate"].iloc[0]].best,
        "2019 late games": lambda runs: RATES_OF_2019[runs["learning_rate"].iloc[0]].late_mean or "",
    }
    _write_comparison(report, "Learning rate", columns, 'Its "late games" are the 30 or so whose scores it prints.')


def _write_rewards(report: Report) -> None:
    """The standard report, beside the 2019 study's best score with the same rewards."""

    def best_in_2019(runs: pd.DataFrame) -> int:
        run = runs.iloc[0]
        return REWARDS_OF_2019[run["food_reward"], run["crash_reward"]]

    note = "For food 30, crash -20 it has only a screenshot at game 80."
    _write_comparison(report, "Rewards", {"2019 best": best_in_2019}, note)


def _write_board_size(report: Report) -> None:
    """The standard report, and then whether an agent has to be trained on the board that it is to play on."""
    _write_comparison(report, "Board size")
    report.heading("Training on a board, and playing on it")
    trained = {int(runs["board_width"].iloc[0]): runs for runs in report.arms().values()}
    if HOME_SIDE not in trained:
        return
    rows = []
    for side in trained:
        row = [f"{side}×{side}"]
        for score, filled in _played_on(side, trained).values():
            row += [mean_text(score), mean_text(filled, "%")]
        rows.append(row)
    report.table(["Board", "Trained there", "Filled", _TRAINED_AT_HOME.capitalize(), "Filled"], rows)
    if max(trained) != HOME_SIDE:
        report.finding(_moving_or_training(max(trained), trained))
    _plot_boards(report, trained)


def _played_on(side: int, trained: _RunsBySide) -> dict[str, tuple[pd.Series, pd.Series]]:
    """For this board's own agents, and for those of the home board: each one's mean score and per cent filled here."""
    own = trained[side]
    home = trained[HOME_SIDE]
    visit = "greedy" if side == HOME_SIDE else f"on_{side}"
    return {
        "trained on that board": (own["greedy_mean"], 100 * own["greedy_filled"]),
        _TRAINED_AT_HOME: (home[f"{visit}_mean"], 100 * home[f"{visit}_filled"]),
    }


def _moving_or_training(side: int, trained: _RunsBySide) -> str:
    """What it does to the score to move agents to this board, and to train new ones on it instead."""
    home = trained[HOME_SIDE]
    visiting = home[f"on_{side}_mean"]
    native = trained[side]["greedy_mean"]
    moved = change_words(mean_of(visiting - home["greedy_mean"]), visiting)  # the same agents, so in pairs
    retrained = change_words(difference_of(native, visiting), native, visiting)
    return f"Moving the agents {_TRAINED_AT_HOME} to {side}×{side} {moved}. Training there instead {retrained}."


def _plot_boards(report: Report, trained: _RunsBySide) -> None:
    """The score and the share filled against the board's size, for its own agents and for those of the home board."""
    points = []
    for side in trained:
        for agents, (scores, shares) in _played_on(side, trained).items():
            points += [(side, agents, score, filled) for score, filled in zip(scores, shares, strict=True)]
    measures = ["Evaluation mean", "Board filled, %"]
    data = pd.DataFrame(points, columns=["Cells a side", "Agent", *measures])
    with report.figure("boards.png", "Score and share filled by board size", height=4.5) as figure:
        figure.suptitle(f"The mean over seeds, and its {spread_words(trained.values())}")
        for axes, measure in zip(figure.subplots(1, 2), measures, strict=True):
            sns.lineplot(data, x="Cells a side", y=measure, hue="Agent", marker="o", errorbar=spread_of, ax=axes)
            axes.set(xticks=BOARD_SIDES, ylim=(min(0, axes.dataLim.y0), None))


def _write_growing_board(report: Report) -> None:
    """The standard report, and then the best growing board against each fixed one."""
    _write_comparison(report, "A board that grows with the snake")
    report.heading("Growing against fixed")
    report.arms_table({"Board filled at the end": lambda runs: mean_text(100 * runs["greedy_filled"], "%")})
    scores = {arm: runs["greedy_mean"] for arm, runs in report.arms().items()}
    growing = [arm for arm in scores if arm.startswith("grows")]
    if not growing:
        return
    best = max(growing, key=lambda arm: scores[arm].mean())
    for arm, lead in leads_of(best, scores).items():
        if arm not in growing:
            change = change_words(lead, *scores.values())
            report.finding(f"Against the {arm} board, the best growing one, which {best}, {change}.")


WRITERS: dict[str, Callable[[Report], None]] = {
    "learning-rate": _write_learning_rate,
    "rewards": _write_rewards,
    "board-size": _write_board_size,
    "growing-board": _write_growing_board,
    "sweep": _write_sweep,
}

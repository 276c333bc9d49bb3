"""What every study folder holds: runs.csv, summary.csv, figures and report.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns

from snakeClass import Settings
from snakekit.console import UserError, say
from snakekit.display.plots import ROLLING_GAMES, figure_saved_as, rolling_mean
from snakekit.game_view import ENDINGS
from snakekit.run.scores import LATE_GAMES
from snakekit.settings import describe
from snakekit.storage.files import write_atomically
from snakelab.intervals import Estimate, difference_of, mean_of
from snakelab.studies.job import GREEDY_GAMES

_MOST_CURVES = 10
_MOST_ROWS_OF_DOTS = 60


class Report:
    """Collects a report's parts in order. Every sentence and figure comes from `runs`."""

    def __init__(self, folder: Path, runs: pd.DataFrame) -> None:
        self.folder = folder
        self.runs = runs
        self._parts: list[str] = []
        self._for_console: list[str] = []
        public = runs[[column for column in runs if not column.startswith("_")]]
        self.write_csv("runs.csv", public)
        check_some_finished(runs)
        self.write_csv("summary.csv", self._summary())

    def finished(self, stage: str | None = None) -> pd.DataFrame:
        runs = self.runs[self.runs["status"] == "ok"]
        return runs[runs["stage"] == stage] if stage else runs

    def arms(self, stage: str | None = None) -> dict[str, pd.DataFrame]:
        """Each arm's finished runs, in the study's order."""
        return dict(list(self.finished(stage).groupby("arm", sort=False)))

    def heading(self, text: str) -> None:
        self._parts.append(f"{'##' if self._parts else '#'} {text}")

    def text(self, text: str) -> None:
        self._parts.append(text)

    def finding(self, text: str) -> None:
        """A paragraph that the console shows too."""
        self._parts.append(text)
        self._for_console.append(text)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        lines = [
            header,
            ["---"] + ["---:"] * (len(header) - 1),
            *([plain(cell) for cell in row] for row in rows),
        ]
        self._parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))

    def picture(self, name: str, caption: str) -> Path:
        """Put a figure in the report, and return where to save it."""
        self._parts.append(f"![{caption}]({name})")
        return self.folder / name

    def score_table(self, stage: str | None = None, beside: pd.DataFrame | None = None) -> None:
        header = ["Setting", "Runs", "Lowest", "Best", "Highest of all", f"Last {LATE_GAMES}", "Greedy mean"]
        rows = [
            [
                arm,
                len(runs),
                *(mean_of(runs[column]) for column in ("lowest", "best")),
                int(runs["best"].max()),
                *(mean_of(runs[column]) for column in ("last_50", "greedy_mean")),
                *([] if beside is None else beside.loc[arm]),
            ]
            for arm, runs in self.arms(stage).items()
        ]
        self.table(header + ([] if beside is None else list(beside)), rows)

    def endings_table(self) -> None:
        self.heading("How games end")
        self.text("Share of the games in training / in greedy play. A snake that circles ends as starved.")
        rows = [
            [
                arm,
                *(f"{runs[f'train_{end}'].mean():.0%} / {runs[f'greedy_{end}'].mean():.0%}" for end in ENDINGS),
            ]
            for arm, runs in self.arms().items()
        ]
        self.table(["Setting", *ENDINGS], rows)

    def ranking(self, stage: str | None = None) -> None:
        """Name the leader in greedy play, and those that chance alone could have put behind it."""
        scores = {plain(arm): runs["greedy_mean"] for arm, runs in self.arms(stage).items()}
        leader = max(scores, key=lambda arm: scores[arm].mean())
        sentences = [f"The highest greedy mean is {mean_of(scores[leader])}, with {leader}."]
        gaps = {arm: difference_of(scores[leader], values) for arm, values in scores.items() if arm != leader}
        if min(map(len, scores.values())) < 2:
            sentences.append("With one run of a setting, a difference cannot be told from chance: use more seeds.")
        else:
            for is_clear, words in (
                (True, "It is clearly ahead of"),
                (False, "Chance could explain its lead over"),
            ):
                if some := [f"{arm} (by {gap})" for arm, gap in gaps.items() if gap.is_clear == is_clear]:
                    sentences.append(f"{words} {'; '.join(some)}.")
        self.finding(" ".join(sentences))

    def curves(self, stage: str | None = None) -> None:
        arms = self.arms(stage)
        shown = sorted(arms, key=lambda arm: -arms[arm]["greedy_mean"].mean())[:_MOST_CURVES]
        with figure_saved_as(self.picture("curves.png", "Training curves"), height=5.5) as figure:
            axes = figure.subplots()
            for arm in (arm for arm in arms if arm in shown):
                curves = pd.DataFrame([rolling_mean(scores) for scores in arms[arm]["_scores"]])
                mean, margin = (pd.Series(column) for column in zip(*map(mean_of, curves.T.to_numpy()), strict=True))
                sns.lineplot(x=mean.index + 1, y=mean, ax=axes, label=arm, linewidth=2)
                colour = axes.lines[-1].get_color()
                axes.fill_between(mean.index + 1, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0)
            which = f" (the {len(shown)} best of {len(arms)} settings)" if len(shown) < len(arms) else ""
            axes.set(xlabel="Game", ylabel=f"Score, mean of the last {ROLLING_GAMES} games", ylim=(0, None))
            axes.set_title(f"Training: mean and 95% band over seeds{which}")
            axes.legend(loc="upper left", fontsize=10)

    def dots(self, stage: str | None = None) -> None:
        arms = self.arms(stage)
        if len(arms) > _MOST_ROWS_OF_DOTS:
            return
        path = self.picture("greedy.png", "Greedy play of every run")
        with figure_saved_as(path, height=1.5 + 0.45 * len(arms)) as figure:
            axes = figure.subplots()
            sns.stripplot(pd.concat(arms.values()), x="greedy_mean", y="arm", ax=axes, alpha=0.6, jitter=False)
            draw_intervals(axes, [mean_of(runs["greedy_mean"]) for runs in arms.values()], shift=0.25)
            axes.set(xlabel=f"Mean score of {GREEDY_GAMES} greedy games", ylabel="")
            axes.set_title("A dot for each run; below, their mean and its 95% interval")

    def write_csv(self, name: str, table: pd.DataFrame) -> None:
        # A spreadsheet would run text that starts like a formula.
        table = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell)
        write_atomically(self.folder / name, table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))

    def save(self) -> None:
        self._method()
        write_atomically(self.folder / "report.md", "\n\n".join(self._parts) + "\n")
        for text in self._for_console:
            say("\n" + text.replace("±", "+/-").replace("×", "x").replace("```\n", "").replace("\n```", ""))
        say(f"\nSaved in {self.folder}: report.md, runs.csv, summary.csv and figures")

    def _method(self) -> None:
        self.heading("Method")
        for (arm, status), runs in self.runs[self.runs["status"] != "ok"].groupby(["arm", "status"], sort=False):
            reason = f" ({plain(runs['_error'].iloc[0])}; the same command tries again)" if status == "failed" else ""
            seeds = ", ".join(map(str, runs["seed"]))
            self.finding(f"Left out, because the run {status}{reason}: {plain(arm)}, seed {seeds}.")
        self.text(
            f"Each of the {len(self.runs)} runs trains one agent, which then plays {GREEDY_GAMES} greedy games on "
            "fresh seeds. Lowest, best and the last games are those of training. A figure with ± is a mean over "
            "runs with its 95% interval (Student's t; Welch's for a difference, not adjusted for the number of "
            "comparisons). `runs.csv` has every run with its seed and settings. These were the same throughout:"
        )
        same = [name for name in Settings.names() if name in self.runs and self.runs[name].nunique(dropna=False) == 1]
        values = {name: self.runs[name].iloc[0] for name in same if name != "seed"}
        self.text("\n".join(f"    {line}" for line in describe(values).splitlines()))

    def _summary(self) -> pd.DataFrame:
        measures = [name for name in self.runs if re.match(r"lowest|best|last_|greedy_|train_|on_", name)]
        rows = []
        for (stage, arm), runs in self.runs.groupby(["stage", "arm"], sort=False):
            row = {"stage": stage, "arm": arm, "runs": len(runs), "finished": (runs["status"] == "ok").sum()}
            for name in measures:
                row[name], row[f"{name}_ci95"] = mean_of(runs[name].dropna())
            rows.append(row)
        return pd.DataFrame(rows)


def check_some_finished(runs: pd.DataFrame) -> None:
    if not (runs["status"] == "ok").any():
        reason = next(iter(runs["_error"].dropna()), "training diverged")
        raise UserError(f"No run finished: {reason}. Try the same settings in snakeClass.py to see more.")


def draw_intervals(axes: Any, estimates: Sequence[Estimate], shift: float = 0) -> None:
    values, margins = zip(*estimates, strict=True)
    places = [place + shift for place in range(len(values))]
    axes.errorbar(values, places, xerr=margins, fmt="D", color="black", markersize=4, capsize=3)
    axes.set_ylim(len(values) - 0.4, -0.6)


def plain(value: Any) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"(?<!\\)([|*`\[\]<>])", r"\\\1", " ".join(str(value).split()))

"""What every study folder holds: runs.csv, games.csv, summary.csv, figures and report.md."""

import itertools
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from snakekit.display.plots import figure_saved_as
from snakekit.run.scores import LATE_GAMES
from snakekit.settings.checked import describe
from snakekit.storage.files import write_atomically
from snakekit.system.console import UserError, python_command, say
from snakelab.players.intervals import ENOUGH_RUNS, mean_of, mean_text
from snakelab.reports.study_games import GAMES_FILE
from snakelab.reports.tables import as_text, markdown_table, plain
from snakelab.studies import figures
from snakelab.studies.designs import in_common
from snakelab.studies.job import GREEDY_GAMES

_MEASURE = r"lowest|best|last_|greedy_|train_|on_|cpu_seconds"
_PHASES = ("train", "greedy")

Columns = dict[str, Callable[[pd.DataFrame], object]]  # each heading, and its cell for an arm's finished runs


class Report:
    def __init__(self, folder: Path, runs: pd.DataFrame, agents: dict[str, Path]) -> None:
        self.folder = folder
        self.runs, self._endings = _with_ending_columns(runs)
        self.agents = agents  # each arm's best
        self._parts: list[str] = []
        self._for_console: list[str] = []
        self._to_watch: list[object] = []  # the arguments of `watch`
        self.write_csv("runs.csv", self.runs[[column for column in self.runs if not column.startswith("_")]])
        self._finished = finished_among(self.runs)
        self.write_csv("summary.csv", self._summary())
        games = self.finished()[["stage", "arm", "seed", "_scores"]].explode("_scores")
        games.insert(3, "game", games.groupby(level=0).cumcount() + 1)
        self.write_csv(GAMES_FILE, games.rename(columns={"_scores": "score"}))

    def finished(self, stage: str | None = None) -> pd.DataFrame:
        return self._finished[self._finished["stage"] == stage] if stage else self._finished

    def arms(self, stage: str | None = None) -> dict[str, pd.DataFrame]:
        return dict(list(self.finished(stage).groupby("arm", sort=False)))

    def heading(self, text: str) -> None:
        self._parts.append(f"{'##' if self._parts else '#'} {text}")

    def text(self, markdown: str) -> None:
        self._parts.append(markdown)

    def finding(self, text: str) -> None:
        self.text(plain(text))
        self._for_console.append(text)

    def lines_to_copy(self, *lines: str) -> None:
        self._parts.append("\n".join(["```", *lines, "```"]))
        self._for_console.append("\n".join(lines))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.text(markdown_table([[plain(cell) for cell in row] for row in (header, *rows)]))

    def arms_table(self, columns: Columns, stage: str = "study") -> None:
        finished = self.arms(stage)
        rows = []
        for arm, runs in self.runs[self.runs["stage"] == stage].groupby("arm", sort=False):
            cells = [cell(finished[arm]) if arm in finished else "" for cell in columns.values()]
            rows.append([f"{arm}{losses_in(runs)}", *cells])
        self.table(["Setting", *columns], rows)

    def figure(self, name: str, caption: str, height: float, width: float = 10) -> AbstractContextManager[Figure]:
        self.text(f"![{caption}]({name})")
        return figure_saved_as(self.folder / name, width, height)

    def score_table(self, stage: str = "study", beside: Columns | None = None) -> None:
        columns: Columns = {"Runs": len}
        if self.finished(stage)["games"].nunique() > 1:
            columns["Games"] = lambda runs: f"{runs['games'].iloc[0]:,}"
        columns |= {
            "Lowest of a run": lambda runs: mean_text(runs["lowest"]),
            "Best of a run": lambda runs: mean_text(runs["best"]),
            "Highest of all runs": lambda runs: int(runs["best"].max()),
            f"Last {LATE_GAMES}": lambda runs: mean_text(runs["last_50"]),
            "Evaluation mean": lambda runs: mean_text(runs["greedy_mean"]),
        }
        if any(len(runs) < ENOUGH_RUNS for runs in self.arms(stage).values()):
            columns["Each run's evaluation"] = lambda runs: ", ".join(f"{mean:.1f}" for mean in runs["greedy_mean"])
        columns["CPU seconds to train"] = lambda runs: f"{runs['cpu_seconds'].mean():,.1f}"
        self.arms_table(columns | (beside or {}), stage)
        self.text('"Best of a run" is the mean of each run\'s best training game, "Highest of all runs" their maximum.')

    def endings_table(self) -> None:
        def shares(name: str) -> Callable[[pd.DataFrame], str]:
            return lambda runs: " / ".join(f"{runs[f'{phase}_{name}'].mean():.0%}" for phase in _PHASES)

        self.heading("How games end")
        self.text("Share of the games in training / in evaluation. A snake that circles ends as starved.")
        self.arms_table({ending: shares(name) for ending, name in self._endings.items()})

    def curves(self, stage: str | None = None) -> None:
        if arms := self.arms(stage):
            with self.figure("curves.png", "Training curves", height=5.5) as figure:
                figures.draw_curves(figure, arms)

    def agents_table(self) -> None:
        if not self.agents:
            return
        self.heading("The best agents")
        self.text("Each is the best of its setting's runs. It was picked for its score, so expect a little less of it.")
        best = {arm: runs.loc[runs["greedy_mean"].idxmax()] for arm, runs in self.arms().items() if arm in self.agents}
        names = {arm: file.name for arm, file in self.agents.items()}
        rows = [[arm, f"agents/{names[arm]}", run.seed, f"{run.greedy_mean:.1f}"] for arm, run in best.items()]
        self.table(["Setting", "File", "Seed", "Evaluation mean"], rows)
        leader = max(best, key=lambda arm: best[arm]["greedy_mean"])
        variant = best[leader]["_settings"]["variant"]
        self._to_watch = [self.agents[leader], *(["--variant", variant] if variant else [])]

    def write_csv(self, name: str, table: pd.DataFrame) -> None:
        table = table.map(as_text)
        write_atomically(self.folder / name, table.to_csv(index=False, float_format=_number, lineterminator="\n"))

    def save(self) -> None:
        self.heading("Method")
        for (arm, status), runs in self.runs[self.runs["status"] != "ok"].groupby(["arm", "status"], sort=False):
            reason = f" ({runs['_error'].iloc[0]}; the same command tries again)" if status == "failed" else ""
            self.finding(f"Left out, because the run {status}{reason}: {arm}, seed {', '.join(map(str, runs.seed))}.")
        self.text(
            f"Each of the {len(self.runs)} runs trains one agent. Its evaluation is the mean score of {GREEDY_GAMES} "
            "more games on fresh seeds, without exploring or learning. Lowest, best and last are of training games. "
            f"A figure with ± is a mean over runs with its 95% interval (Student's t); under {ENOUGH_RUNS} runs, their "
            "range stands in brackets instead. A lead's interval allows for all pairs of settings: it is the wider of "
            "Games and Howell's and Tukey's. `runs.csv` has every run with its seed and settings; its `greedy_` "
            "columns are the evaluation. These settings were the same throughout:"
        )
        same = in_common(self.runs["_applying"].tolist())
        self.text(textwrap.indent(describe(same), "    "))
        if self.runs["variant"].nunique(dropna=False) > 1:
            self.text("A variant brings its own defaults. These settings differed:")
            for values in self.runs.drop_duplicates("arm")["_applying"]:
                own = {"variant": None} | {name: value for name, value in values.items() if name not in same}
                self.text(textwrap.indent(describe(own), "    "))

        write_atomically(self.folder / "report.md", "\n\n".join(self._parts) + "\n")
        for text in self._for_console:
            say("\n" + text.replace("±", "+/-").replace("×", "x"))
        say(f"\nSaved in {self.folder}: report.md, runs.csv, {GAMES_FILE}, summary.csv and figures")
        if self._to_watch:
            say("agents/ has the best agent of each setting. To watch one:")
            say("  " + python_command("-m", "snakelab", "watch", *self._to_watch))

    def _summary(self) -> pd.DataFrame:
        settings = set().union(*self.runs["_settings"])
        measures = [name for name in self.runs if re.match(_MEASURE, name) and name not in settings]
        rows = []
        for (stage, arm), runs in self.runs.groupby(["stage", "arm"], sort=False):
            row = {"stage": stage, "arm": arm, "runs": len(runs), "finished": (runs["status"] == "ok").sum()}
            for name in measures:
                row[name], row[f"{name}_ci95"] = mean_of(runs[name].dropna())
            rows.append(row)
        return pd.DataFrame(rows)


def _with_ending_columns(runs: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    names: dict[str, str] = {}
    for ending in dict.fromkeys(itertools.chain(*runs["_greedy_endings"], *runs["_train_endings"])):
        name = ending
        while name in names.values() or any(f"{phase}_{name}".removesuffix("_ci95") in runs for phase in _PHASES):
            name += "_ending"  # an ending called "mean" must not replace greedy_mean
        names[ending] = name
    shares = {}
    for phase, (ending, name) in itertools.product(_PHASES, names.items()):
        shares[f"{phase}_{name}"] = [each.get(ending, 0) if each else math.nan for each in runs[f"_{phase}_endings"]]
    place = runs.columns.get_loc("greedy_filled") + 1
    return pd.concat([runs.iloc[:, :place], pd.DataFrame(shares), runs.iloc[:, place:]], axis=1), names


def losses_in(runs: pd.DataFrame) -> str:
    """What follows an arm's name in a table, such as " (2 of 5 runs failed)"."""
    lost = runs["status"][runs["status"] != "ok"].value_counts()
    return "".join(f" ({count} of {len(runs)} runs {status})" for status, count in lost.items())


def finished_among(runs: pd.DataFrame) -> pd.DataFrame:
    if not (runs["status"] == "ok").any():
        reason = next(iter(runs["_error"].dropna()), "training diverged")
        raise UserError(f"No run finished: {reason}. Try the same settings in snakeClass.py to see more.")
    return runs[runs["status"] == "ok"]


def _number(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() else f"{value:.6g}"  # a column with gaps holds counts as floats

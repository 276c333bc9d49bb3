"""What every study folder holds: runs.csv, games.csv, summary.csv, figures and report.md."""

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
from snakekit.system.console import python_command, say
from snakelab.players.intervals import ENOUGH_RUNS, mean_text
from snakelab.reports.study_games import GAMES_FILE, RUNS_FILE
from snakelab.reports.tables import as_text, markdown_table, plain
from snakelab.studies import figures
from snakelab.studies.designs import in_common
from snakelab.studies.job import GREEDY_GAMES
from snakelab.studies.run_table import PHASES, finished_among, games_of, summary_of, with_ending_columns

Columns = dict[str, Callable[[pd.DataFrame], object]]  # each heading, and its cell for an arm's finished runs


class Report:
    """Collects a report's parts in order, until `save`. Every sentence and figure comes from `runs`.

    `runs` has a row from `run_table.row_of` for each run. The CSV files are written at once, and runs.csv even when no
    run finished, which raises a UserError.
    """

    def __init__(self, folder: Path, runs: pd.DataFrame, agents: dict[str, Path]) -> None:
        self.folder = folder
        self.runs, self._endings = with_ending_columns(runs)
        self.agents = agents  # each arm's best
        self._parts: list[str] = []  # of report.md
        self._for_console: list[str] = []
        self._to_watch: list[object] = []  # the arguments of `watch`
        self.write_csv(RUNS_FILE, self.runs[[column for column in self.runs if not column.startswith("_")]])
        self._finished = finished_among(self.runs)
        self.write_csv("summary.csv", summary_of(self.runs))
        self.write_csv(GAMES_FILE, games_of(self._finished))

    def finished(self, stage: str | None = None) -> pd.DataFrame:
        """The runs that have scores: those of one stage, or of all."""
        return self._finished[self._finished["stage"] == stage] if stage else self._finished

    def arms(self, stage: str | None = None) -> dict[str, pd.DataFrame]:
        """Each arm's finished runs, in the study's order. An arm that has none is left out."""
        return dict(list(self.finished(stage).groupby("arm", sort=False)))

    def heading(self, text: str) -> None:
        """Start a section. The first heading is the report's title."""
        self.text(f"## {text}" if self._parts else f"# {text}")

    def text(self, markdown: str) -> None:
        """Add a paragraph of Markdown, which only report.md shows."""
        self._parts.append(markdown)

    def finding(self, text: str) -> None:
        """Add a paragraph of plain text that the console shows too."""
        self.text(plain(text))
        self._for_console.append(text)

    def lines_to_copy(self, *lines: str) -> None:
        """Add a block of code, which report.md and the console both show letter for letter."""
        self._parts.append("\n".join(["```", *lines, "```"]))
        self._for_console.append("\n".join(lines))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table. Its cells are shown as plain text, whatever a user's names hold."""
        self.text(markdown_table([[plain(cell) for cell in row] for row in (header, *rows)]))

    def arms_table(self, columns: Columns, stage: str = "study") -> None:
        """Add a table with a row for each arm, also for one with no finished run."""
        finished = self.arms(stage)
        rows = []
        for arm, runs in self.runs[self.runs["stage"] == stage].groupby("arm", sort=False):
            cells = [cell(finished[arm]) if arm in finished else "" for cell in columns.values()]
            rows.append([f"{arm}{losses_in(runs)}", *cells])
        self.table(["Setting", *columns], rows)

    def figure(self, name: str, caption: str, height: float, width: float = 10) -> AbstractContextManager[Figure]:
        """Add a picture: draw in the `with` block, and it is saved as the file `name`. Sizes are in inches."""
        self.text(f"![{caption}]({name})")
        return figure_saved_as(self.folder / name, width, height)

    def score_table(self, stage: str = "study", beside: Columns | None = None) -> None:
        """Add the table of each arm's scores in training and evaluation. `beside` has further columns."""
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
        """Add the section on how games end, which tells an agent that crashes from one that circles."""

        def shares(name: str) -> Callable[[pd.DataFrame], str]:
            return lambda runs: " / ".join(f"{runs[f'{phase}_{name}'].mean():.0%}" for phase in PHASES)

        self.heading("How games end")
        self.text("Share of the games in training / in evaluation. A snake that circles ends as starved.")
        self.arms_table({ending: shares(name) for ending, name in self._endings.items()})

    def curves(self, stage: str | None = None) -> None:
        """Add the figure of the training curves, unless the stage has no finished run."""
        if arms := self.arms(stage):
            with self.figure("curves.png", "Training curves", height=5.5) as figure:
                figures.draw_curves(figure, arms)

    def agents_table(self) -> None:
        """Add the section that lists the kept agents, if any. `save` then prints how to watch the best of them."""
        if not self.agents:
            return
        self.heading("The best agents")
        self.text("Each is the best of its setting's runs. It was picked for its score, so expect a little less of it.")
        best = {arm: runs.loc[runs["greedy_mean"].idxmax()] for arm, runs in self.arms().items() if arm in self.agents}
        rows = []
        for arm, run in best.items():
            rows.append([arm, f"agents/{self.agents[arm].name}", run["seed"], f"{run['greedy_mean']:.1f}"])
        self.table(["Setting", "File", "Seed", "Evaluation mean"], rows)
        leader = max(best, key=lambda arm: best[arm]["greedy_mean"])
        variant = best[leader]["_settings"]["variant"]
        self._to_watch = [self.agents[leader]]
        if variant:
            self._to_watch += ["--variant", variant]

    def write_csv(self, name: str, table: pd.DataFrame) -> None:
        """Save a table in the study's folder, alike on every system, and with no cell that runs as a formula."""
        table = table.map(as_text)
        write_atomically(self.folder / name, table.to_csv(index=False, float_format=_number, lineterminator="\n"))

    def save(self) -> None:
        """End the report with its method, write it, and print its findings."""
        self._write_method()
        write_atomically(self.folder / "report.md", "\n\n".join(self._parts) + "\n")
        for text in self._for_console:
            say("\n" + text.replace("±", "+/-").replace("×", "x"))
        say(f"\nSaved in {self.folder}: report.md, {RUNS_FILE}, {GAMES_FILE}, summary.csv and figures")
        if self._to_watch:
            say("agents/ has the best agent of each setting. To watch one:")
            say("  " + python_command("-m", "snakelab", "watch", *self._to_watch))

    def _write_method(self) -> None:
        """What a reader needs to trust and repeat the study: the runs left out, the statistics, and the settings."""
        self.heading("Method")
        for (arm, status), runs in self.runs[self.runs["status"] != "ok"].groupby(["arm", "status"], sort=False):
            reason = f" ({runs['_error'].iloc[0]}; the same command tries again)" if status == "failed" else ""
            seeds = ", ".join(str(seed) for seed in runs["seed"])
            self.finding(f"Left out, because the run {status}{reason}: {arm}, seed {seeds}.")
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


def losses_in(runs: pd.DataFrame) -> str:
    """What follows an arm's name in a table, such as " (2 of 5 runs failed)"."""
    lost = runs["status"][runs["status"] != "ok"].value_counts()
    return "".join(f" ({count} of {len(runs)} runs {status})" for status, count in lost.items())


def _number(value: float) -> str:
    """A number for a CSV file. A whole one has no point, since a column with gaps holds its counts as floats."""
    return f"{value:.0f}" if value.is_integer() else f"{value:.6g}"

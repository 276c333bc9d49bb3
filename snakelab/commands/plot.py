"""The `plot` command: several runs' curves in one figure."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import seaborn as sns

from snakekit.console import UserError, say
from snakekit.display.plots import ROLLING_GAMES, figure_saved_as, rolling_mean
from snakekit.run.scores import LATE_GAMES, SCORES_FILE
from snakekit.settings import SETTINGS_FILE, describe
from snakekit.storage.files import check_new_file, read_json
from snakelab.champion.settings import CHAMPION_FILE
from snakelab.commands.score_files import read_scores

_MOST_RUNS = 20


def compare(runs: Sequence[Path], out: Path | None, labels: Sequence[str] | None = None) -> None:
    runs = [path for run in runs for path in _expand(run)]
    champions = [run for run in runs if (run / CHAMPION_FILE).exists()]
    if champions == runs:
        raise UserError(f"{runs[0]} is a champion's training, with no scores by game. Open its progress.png.")
    for champion in champions:
        say(f"Left out {champion}: a champion's training has its own curve, progress.png.")
        runs.remove(champion)
    if len(runs) > _MOST_RUNS:
        raise UserError(f"One figure holds at most {_MOST_RUNS} runs. Give fewer, or use `study sweep`.")
    if out and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--out is {out}, but must end in .png, .svg or .pdf.")
    curves = [read_scores(run / SCORES_FILE if run.is_dir() else run) for run in runs]
    labels = labels or _labels(runs)
    out = out or _unused_name()
    check_new_file(out)

    with figure_saved_as(out) as figure:
        axes, lines = figure.subplots(), []
        colours = sns.color_palette("colorblind" if len(runs) <= 10 else "tab20", len(runs))
        for curve, colour in zip(curves, colours, strict=True):
            games, scores = list(curve), list(curve.values())
            sns.scatterplot(x=games, y=scores, ax=axes, color=colour, alpha=0.25, s=16, linewidth=0)
            lines += axes.plot(games, rolling_mean(scores), color=colour, linewidth=2.5)
        axes.set(xlabel="Game", ylabel="Score")
        figure.suptitle(f"Score in each game, and mean of the last {ROLLING_GAMES}", fontweight="bold")
        axes.legend(lines, labels, loc="upper left", fontsize=10)

    for curve, label in zip(curves, labels, strict=True):
        late = list(curve.values())[-LATE_GAMES:]
        figures = f"best {max(curve.values())}, mean of the last {len(late)}: {fmean(late):.1f}"
        say(f"{' '.join(label.split())}: {len(curve)} games, {figures}")
    if len(runs) > 1:
        say("Runs of one setting differ widely by chance. To compare over many seeds, use `study sweep`.")
    say(f"Saved {out}")


def _expand(run: Path) -> list[Path]:
    """Windows' shells leave `runs/*` to the program."""
    return [run] if run.exists() else sorted(run.parent.glob(run.name)) or [run]


def _labels(runs: Sequence[Path]) -> list[str]:
    """The settings in which the runs differ. The seed, then the path, only where that is not enough."""
    settings = [_settings_of(run) for run in runs]
    known = [values for values in settings if values]
    names = dict.fromkeys(name for values in known for name in values if name not in ("seed", "display", "speed"))
    differing = [name for name in names if any(values.get(name) != known[0].get(name) for values in known)]

    def labelled_by(shown: list[str]) -> list[str]:
        return [describe({name: values[name] for name in shown if name in values}, 80) for values in settings]

    labels = labelled_by(differing)
    if len({label for label in labels if label}) < len(known) and len(known) > 1:
        labels = labelled_by([*differing, "seed"])
    return [
        label if label and labels.count(label) == 1 else f"{run}  {label}".strip()
        for run, label in zip(runs, labels, strict=True)
    ]


def _settings_of(run: Path) -> dict[str, Any]:
    folder = run.parent if run.name == SCORES_FILE else run
    return read_json(folder / SETTINGS_FILE) if (folder / SETTINGS_FILE).is_file() else {}


def _unused_name() -> Path:
    path, number = Path("comparison.png"), 1
    while path.exists():
        number += 1
        path = Path(f"comparison-{number}.png")
    return path

"""The `plot` command: the curves of runs and studies in one figure."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from snakekit.display.plots import add_legend, draw_games, figure_saved_as, look_of, rolling_words, set_game_axes
from snakekit.run.scores import LATE_GAMES, SCORES_FILE
from snakekit.settings.checked import SETTINGS_FILE
from snakekit.system.console import UserError, say
from snakelab.champion.settings import CHAMPION_FILE
from snakelab.reports.paths import check_new_file, expand_wildcards
from snakelab.reports.run_labels import folder_of, labels_of
from snakelab.reports.score_files import NoScoresError, read_runs
from snakelab.reports.study_games import STUDY_FILE, read_study
from snakelab.studies.figures import draw_mean, mean_words

_MOST_CURVES = 20


class Curve(NamedTuple):
    """One line of the figure, or, where it has no `runs`, the reason why a path gives none."""

    path: Path
    part: str = ""  # which of a study's settings, or of a log's runs
    games: Sequence[int] = ()
    runs: Sequence[Sequence[int]] = ()  # each one's scores; a study's setting has several
    left_out: str = ""  # why there is nothing to draw


def run(flags: argparse.Namespace) -> None:
    """Save the figure in a new file, and print each curve's figures. A run with nothing to draw is only mentioned."""
    out = flags.out or _unused_name()
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--out is {out}, but must end in .png, .svg or .pdf.")
    found = []
    for name in expand_wildcards(map(str, flags.runs)):
        found += _curves_in(Path(name))
    curves = [curve for curve in found if curve.runs]
    if not curves:
        raise UserError(found[0].left_out)
    if len(curves) > _MOST_CURVES:
        raise UserError(f"One figure holds at most {_MOST_CURVES} curves, and these are {len(curves)}. Give fewer.")
    labels = _given_labels(flags.labels, found) if flags.labels else _default_labels(curves)
    check_new_file(out)
    _draw(curves, labels, out, flags.title)
    _say_figures(found, labels)
    say(f"Saved {out}")


def _unused_name() -> Path:
    """comparison.png, or else the first of comparison-2.png and so on that does not exist."""
    path = Path("comparison.png")
    number = 1
    while path.exists():
        number += 1
        path = Path(f"comparison-{number}.png")
    return path


def _say_figures(found: Sequence[Curve], labels: Sequence[str]) -> None:
    """Print what was left out, and then a line for each curve that was drawn. Only those have `labels`."""
    for curve in found:
        if curve.left_out:
            say(f"Left out: {curve.left_out}")
    curves = [curve for curve in found if curve.runs]
    for curve, label in zip(curves, labels, strict=True):
        name = " ".join(label.split())
        games = len(curve.games)
        size = f"{len(curve.runs)} runs of {games} games" if len(curve.runs) > 1 else f"{games} games"
        best = max(max(scores) for scores in curve.runs)
        late = fmean(fmean(scores[-LATE_GAMES:]) for scores in curve.runs)
        say(f"{name}: {size}, best {best}, mean of the last {min(games, LATE_GAMES)}: {late:.1f}")
    if len(curves) > 1 and any(len(curve.runs) == 1 for curve in curves):
        say("Runs of one setting differ widely by chance. To compare over many seeds, use `study sweep`.")


def _curves_in(path: Path) -> list[Curve]:
    """At least one: a curve for each of a study's settings, or for each run in a folder or file."""
    folder = folder_of(path)
    if (folder / STUDY_FILE).exists():
        return [Curve(path, arm, range(1, len(runs[0]) + 1), runs) for arm, runs in read_study(folder).items()]
    if (path / CHAMPION_FILE).exists():
        return [Curve(path, left_out=f"{path} is a champion's training, with no game scores. Open its progress.png.")]
    if path.is_dir() and not (path / SCORES_FILE).exists():
        return [Curve(path, left_out=f"{path} has no {SCORES_FILE}. Is it the folder of a run or a study?")]
    try:
        runs = read_runs(path / SCORES_FILE if path.is_dir() else path)
    except NoScoresError:
        if not (folder / SETTINGS_FILE).is_file():
            raise
        return [Curve(path, left_out=f"{path} has no finished game. To go on with that run, use --resume.")]
    curves = []
    for number, scores in enumerate(runs, 1):
        part = f"run {number}" if len(runs) > 1 else ""
        curves.append(Curve(path, part, games=list(scores), runs=[list(scores.values())]))
    return curves


def _draw(curves: Sequence[Curve], labels: Sequence[str], out: Path, title: str | None) -> None:
    """Save the figure. A single run also shows each game as a dot; several runs show how far they differ."""
    means = [curve.runs for curve in curves if len(curve.runs) > 1]
    rolling = rolling_words(max(len(curve.games) for curve in curves))
    with figure_saved_as(out) as figure:
        axes = figure.subplots()
        for place, curve in enumerate(curves):
            if len(curve.runs) == 1:
                draw_games(axes, curve.games, curve.runs[0], look_of(place)["color"], alpha=0.25, size=4)
        lines = [draw_mean(axes, curve.games, curve.runs, place) for place, curve in enumerate(curves)]
        set_game_axes(axes, [curve.games[-1] for curve in curves], axes.dataLim.y0)
        axes.set_ylabel(f"Score (line: {rolling})")
        shows = f"Training: {mean_words(means)}" if means else "Score in each game"
        figure.suptitle(textwrap.fill(title or shows, 80), fontweight="bold")
        if title and means:
            axes.set_title(shows, color="dimgray")
        add_legend(figure, lines, labels)


def _given_labels(labels: Sequence[str], found: Sequence[Curve]) -> list[str]:
    """Those of the curves that are drawn. The user gives one for each that was found, not knowing which are empty."""
    if len(labels) != len(found):
        names = "; ".join(curve.part or str(curve.path) for curve in found)
        raise UserError(
            f"--labels needs one label for each curve: it has {len(labels)} for {len(found)} ({names}). "
            "Quote any with spaces."
        )
    return [label for label, curve in zip(labels, found, strict=True) if curve.runs]


def _default_labels(curves: Sequence[Curve]) -> list[str]:
    """A whole run is labelled by what sets it apart, and a part of a study or log by its name there."""
    runs = [curve.path for curve in curves if not curve.part]
    of_run = dict(zip(runs, labels_of(runs), strict=True))
    has_one_source = len({curve.path for curve in curves}) == 1
    labels = []
    for curve in curves:
        if curve.part:
            labels.append(textwrap.fill(curve.part if has_one_source else f"{curve.path}: {curve.part}", 90))
        else:
            labels.append(of_run[curve.path])
    return labels

"""The `plot` command: the curves of runs and studies in one figure."""

import argparse
import itertools
import textwrap
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from snakekit.display.plots import add_legend, draw_games, figure_saved_as, look_of, rolling_words, set_game_axes
from snakekit.run.scores import LATE_GAMES, SCORES_FILE
from snakekit.settings.checked import SETTINGS_FILE, describe
from snakekit.storage.files import check_new_file, expand_wildcards, read_json
from snakekit.storage.migrations import upgraded_settings
from snakekit.system.console import UserError, say
from snakekit.user_code.meaning import fingerprint
from snakekit.user_code.source import read_copy
from snakelab.champion.settings import CHAMPION_FILE
from snakelab.reports.score_files import NoScoresError, read_runs
from snakelab.reports.study_games import GAMES_FILE, STUDY_FILE, read_study
from snakelab.studies.figures import draw_mean, mean_words

_MOST_CURVES = 20


class Curve(NamedTuple):
    path: Path
    part: str = ""  # which of a study's settings, or of a log's runs
    games: Sequence[int] = ()
    runs: Sequence[Sequence[int]] = ()  # each one's scores; a study's setting has several
    left_out: str = ""  # why there is nothing to draw


def run(flags: argparse.Namespace) -> None:
    names = (Path(f"comparison-{number}.png" if number > 1 else "comparison.png") for number in itertools.count(1))
    out = flags.out or next(path for path in names if not path.exists())
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--out is {out}, but must end in .png, .svg or .pdf.")
    found = [curve for name in expand_wildcards(map(str, flags.runs)) for curve in _curves_in(Path(name))]
    curves = [curve for curve in found if curve.runs]
    if not curves:
        raise UserError(found[0].left_out)
    if len(curves) > _MOST_CURVES:
        raise UserError(f"One figure holds at most {_MOST_CURVES} curves, and these are {len(curves)}. Give fewer.")
    if not flags.labels:
        labels = _labels(curves)
    elif len(flags.labels) == len(found):
        labels = [label for label, curve in zip(flags.labels, found, strict=True) if curve.runs]
    else:
        counts = f"{len(flags.labels)} for {len(found)} ({'; '.join(curve.part or str(curve.path) for curve in found)})"
        raise UserError(f"--labels needs one label for each curve: it has {counts}. Quote any with spaces.")
    check_new_file(out)
    _draw(curves, labels, out, flags.title)

    for curve in found:
        if curve.left_out:
            say(f"Left out: {curve.left_out}")
    for curve, label in zip(curves, labels, strict=True):
        size = f"{len(curve.runs)} runs of {len(curve.games)}" if len(curve.runs) > 1 else len(curve.games)
        late = fmean(fmean(scores[-LATE_GAMES:]) for scores in curve.runs)
        figures = f"best {max(map(max, curve.runs))}, mean of the last {min(len(curve.games), LATE_GAMES)}: {late:.1f}"
        say(f"{' '.join(label.split())}: {size} games, {figures}")
    if len(curves) > 1 and any(len(curve.runs) == 1 for curve in curves):
        say("Runs of one setting differ widely by chance. To compare over many seeds, use `study sweep`.")
    say(f"Saved {out}")


def _curves_in(path: Path) -> list[Curve]:
    folder = _folder_of(path)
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
    parts = [f"run {place + 1}" if len(runs) > 1 else "" for place in range(len(runs))]
    return [Curve(path, part, list(run), [list(run.values())]) for part, run in zip(parts, runs, strict=True)]


def _draw(curves: Sequence[Curve], labels: Sequence[str], out: Path, title: str | None) -> None:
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


def _labels(curves: Sequence[Curve]) -> list[str]:
    runs = iter(labels_of([curve.path for curve in curves if not curve.part]))
    has_one_source = len({curve.path for curve in curves}) == 1
    parts = [curve.part if has_one_source else f"{curve.path}: {curve.part}" for curve in curves]
    return [textwrap.fill(part, 90) if curve.part else next(runs) for curve, part in zip(curves, parts, strict=True)]


def labels_of(runs: Sequence[Path]) -> list[str]:
    saved = {run: _folder_of(run) / SETTINGS_FILE for run in runs}
    settings = {run: upgraded_settings(read_json(file)) for run, file in saved.items() if file.is_file()}
    code = {run: fingerprint(files, settings[run]) for run in settings if (files := read_copy(_folder_of(run)))}
    has_variants = len({values["variant"] for values in settings.values()}) > 1

    def label(run: Path, with_seed: bool) -> str:
        if run not in settings:
            return ""
        values = settings[run]
        peers = [other for other in settings if settings[other]["variant"] == values["variant"]]
        shown = {"variant": values["variant"] and Path(str(values["variant"])).name} if has_variants else {}
        for name, value in values.items():
            is_wanted = name not in ("display", "speed") and (with_seed or name != "seed")
            if is_wanted and any(settings[other].get(name, value) != value for other in peers):
                shown[name] = value
        has_own_code = len({code[other] for other in peers if other in code}) > 1
        return f"{run if has_own_code else ''}  {describe(shown, 80)}".strip()

    labels = [label(run, with_seed=False) for run in runs]
    if len(set(labels) - {""}) < len(settings):
        labels = [label(run, with_seed=True) for run in runs]
    clear = {text for text in labels if text and labels.count(text) == 1}
    return [text if text in clear else f"{run}  {text}".strip() for run, text in zip(runs, labels, strict=True)]


def _folder_of(run: Path) -> Path:
    return run.parent if run.name in (SCORES_FILE, GAMES_FILE) else run

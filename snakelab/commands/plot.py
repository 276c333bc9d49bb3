"""The `plot` command: several runs' curves in one figure."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from snakekit.console import UserError, say
from snakekit.display.plots import (
    add_legend,
    draw_games,
    figure_saved_as,
    look_of,
    rolling_mean,
    rolling_words,
    set_game_axes,
)
from snakekit.run.code_copy import fingerprint_of_run
from snakekit.run.scores import LATE_GAMES, SCORES_FILE
from snakekit.settings import BEFORE_THEY_EXISTED, SETTINGS_FILE, describe
from snakekit.storage.files import check_new_file, expand_wildcards, read_json
from snakelab.champion.settings import CHAMPION_FILE
from snakelab.commands.score_files import NoScoresError, read_scores

_MOST_RUNS = 20

Curve = dict[int, int]  # score by game


def compare(
    runs: Sequence[Path], out: Path | None, labels: Sequence[str] | None = None, title: str | None = None
) -> None:
    runs = [Path(name) for name in expand_wildcards(map(str, runs))]
    if labels and len(labels) != len(runs):
        raise UserError(
            f"--labels needs one label for each run: it has {len(labels)} for {len(runs)}. Quote any with spaces."
        )
    if out and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--out is {out}, but must end in .png, .svg or .pdf.")
    curves = _curves(runs)
    if len(curves) > _MOST_RUNS:
        raise UserError(f"One figure holds at most {_MOST_RUNS} runs. Give fewer, or use `study sweep`.")
    labels = [labels[place] for place in curves] if labels else labels_of([runs[place] for place in curves])
    out = out or _unused_name()
    check_new_file(out)
    _draw(list(curves.values()), labels, out, title)

    for curve, label in zip(curves.values(), labels, strict=True):
        late = list(curve.values())[-LATE_GAMES:]
        figures = f"best {max(curve.values())}, mean of the last {len(late)}: {fmean(late):.1f}"
        say(f"{' '.join(label.split())}: {len(curve)} games, {figures}")
    if len(curves) > 1:
        say("Runs of one setting differ widely by chance. To compare over many seeds, use `study sweep`.")
    say(f"Saved {out}")


def _curves(runs: Sequence[Path]) -> dict[int, Curve]:
    """By place in `runs`. Those with nothing to draw are left out, with a word."""
    curves, left_out = {}, []
    for place, run in enumerate(runs):
        if (run / CHAMPION_FILE).exists():
            left_out.append(f"{run} is a champion's training, with no scores by game. Open its progress.png.")
        elif run.is_dir() and not (run / SCORES_FILE).exists():
            left_out.append(f"{run} has no {SCORES_FILE}. Is it a run's folder?")
        else:
            try:
                curves[place] = read_scores(run / SCORES_FILE if run.is_dir() else run)
            except NoScoresError:
                if not (_folder_of(run) / SETTINGS_FILE).is_file():
                    raise
                left_out.append(f"{run} has no finished game. To go on with that run, use --resume.")
    if not curves:
        raise UserError(left_out[0])
    for reason in left_out:
        say(f"Left out: {reason}")
    return curves


def _draw(curves: Sequence[Curve], labels: Sequence[str], out: Path, title: str | None) -> None:
    with figure_saved_as(out) as figure:
        axes, lines = figure.subplots(), []
        for place, curve in enumerate(curves):
            games, scores, look = list(curve), list(curve.values()), look_of(place)
            draw_games(axes, games, scores, look["color"], alpha=0.25, size=4)
            places, means = rolling_mean(scores)
            lines += axes.plot([games[at] for at in places], means, linewidth=2.5, **look)
        set_game_axes(axes, [max(curve) for curve in curves])
        figure.suptitle(title or f"Score in each game, and {rolling_words(max(map(len, curves)))}", fontweight="bold")
        add_legend(figure, lines, labels)


def labels_of(runs: Sequence[Path]) -> list[str]:
    """What sets each run apart: its variant, then the settings and code in which it differs from that variant's others.

    The seed, then the path, are added only where that is not enough.
    """
    settings = {run: values for run in runs if (values := _settings_of(run))}
    code = {run: fingerprint_of_run(_folder_of(run)) for run in settings}
    has_variants = len({values["variant"] for values in settings.values()}) > 1

    def label(run: Path, with_seed: bool) -> str:
        if run not in settings:
            return ""
        values = settings[run]
        peers = [other for other in settings if settings[other]["variant"] == values["variant"]]
        shown = {"variant": values["variant"] and Path(values["variant"]).name} if has_variants else {}
        for name, value in values.items():
            is_wanted = name not in ("display", "speed") and (with_seed or name != "seed")
            if is_wanted and any(settings[other].get(name, value) != value for other in peers):
                shown[name] = value
        has_own_code = len({code[other] for other in peers} - {None}) > 1
        return f"{run if has_own_code else ''}  {describe(shown, 80)}".strip()

    labels = [label(run, with_seed=False) for run in runs]
    if len(set(labels) - {""}) < len(settings):
        labels = [label(run, with_seed=True) for run in runs]
    return [
        text if text and labels.count(text) == 1 else f"{run}  {text}".strip()
        for run, text in zip(runs, labels, strict=True)
    ]


def _folder_of(run: Path) -> Path:
    return run.parent if run.name == SCORES_FILE else run


def _settings_of(run: Path) -> dict[str, Any]:
    file = _folder_of(run) / SETTINGS_FILE
    return BEFORE_THEY_EXISTED | read_json(file) if file.is_file() else {}


def _unused_name() -> Path:
    path, number = Path("comparison.png"), 1
    while path.exists():
        number += 1
        path = Path(f"comparison-{number}.png")
    return path

"""The end of a run: save everything, draw the curve, and sum up."""

import sys
from collections import Counter
from statistics import fmean

from snakekit.backend import quick_imports
from snakekit.console import python_command, say
from snakekit.run_folder import RunFolder, Trainee

LATE_GAMES = 50  # the end of a run, by which it is judged


def report_run(folder: RunFolder, agent: Trainee) -> None:
    folder.save(agent)
    scores, settings = folder.scores, folder.settings.values()
    say()
    if scores:
        with quick_imports():
            from snakekit.plots import plot_run
        plot_run(scores, settings, folder.plot_file)
        late = scores[-LATE_GAMES:]
        endings = Counter(record.ending for record in folder.records)
        say(f"Lowest score: {min(scores)}   Best: {max(scores)}   Mean of the last {len(late)}: {fmean(late):.1f}")
        say("Endings: " + ", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    names = sorted(file.name for file in folder.path.iterdir() if not file.name.startswith("."))
    say(f"Saved in {folder.path}: {', '.join(names)}")
    if len(scores) < settings["games"]:
        say(f"Stopped after game {len(scores)} of {settings['games']}. To go on:")
        say("  " + python_command(*_program(), "--resume", folder.path))


def _program() -> list[str]:
    as_script = sys.argv[0].endswith("snakeClass.py") and "-m" not in sys.orig_argv
    return [sys.argv[0]] if as_script else ["-m", "snakeClass"]

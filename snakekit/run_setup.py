"""From the command line to checked settings and a locked run folder, before TensorFlow loads."""

import argparse
import contextlib
import secrets
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from snakekit.checkpoint import CHECKPOINT_FILE
from snakekit.console import Parser, UserError, command_line, say
from snakekit.files import claim_empty_folder, locked, timestamped_folder
from snakekit.model_files import settings_from_agent
from snakekit.run_folder import MAY_CHANGE_ON_RESUME, RunFolder
from snakekit.settings import SETTINGS_FILE, Checked, describe, flag_of, show

S = TypeVar("S", bound=Checked)

_EXAMPLES = """examples:
  python snakeClass.py
  python snakeClass.py --learning-rate 0.0001 --no-display --out runs/slow
  python snakeClass.py --resume runs/slow --games 300"""


@contextlib.contextmanager
def open_run(
    settings_class: type[S], arguments: Sequence[str] | None, senses_of: Callable[[S], Sequence[str]]
) -> Iterator[tuple[S, RunFolder]]:
    parser = Parser(
        prog="snakeClass.py",
        description="Train a Q-learning agent to play Snake, and plot its scores.",
        epilog=_EXAMPLES,
    )
    add_folder_flags(parser)
    settings_class.add_flags(parser, settings_class.names())
    flags = parser.parse_args(arguments)
    given = settings_class.given_in(flags)

    if flags.resume:
        settings = resumed_settings(settings_class, flags.resume / SETTINGS_FILE, given, MAY_CHANGE_ON_RESUME)
    else:
        settings = with_seed(settings_class(**given))
        settings = with_starting_agent(settings, senses_of(settings))
    require_packages("tensorflow", "seaborn")

    with run_directory(flags, SETTINGS_FILE) as path:
        folder = RunFolder(path, settings, senses_of(settings))
        if flags.resume:
            _announce_resume(folder, given)
        settings.save(path / SETTINGS_FILE)
        say(describe(settings.values()))
        say(f"Saving to {path}. Loading TensorFlow...")
        yield settings, folder


def add_folder_flags(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", type=Path, metavar="DIR", help="a new or empty folder [runs/<time>]")
    where.add_argument("--resume", type=Path, metavar="DIR", help="go on with the run in this folder")


def require_packages(*packages: str) -> None:
    """Find out now, and not after the long work, that a package which loads late is missing."""
    for package in packages:
        if not find_spec(package):
            raise ModuleNotFoundError(name=package)


@contextlib.contextmanager
def run_directory(flags: argparse.Namespace, settings_file: str) -> Iterator[Path]:
    """Lock the folder that --out or --resume names, or a new one."""
    path = flags.resume or flags.out or timestamped_folder(Path("runs"))
    advice = "Give --out a new folder."
    if (path / settings_file).exists():
        advice += f" To go on with that run: {command_line('--resume', path)}"
    with locked(path) if flags.resume else claim_empty_folder(path, advice):
        try:
            yield path
        finally:
            if not flags.resume and not (path / CHECKPOINT_FILE).exists():
                (path / settings_file).unlink(missing_ok=True)  # it never began, so the folder is free again


def with_seed(settings: S) -> S:
    return settings.but(seed=secrets.randbelow(1_000_000)) if settings.values()["seed"] is None else settings


def with_starting_agent(settings: S, senses: Sequence[str]) -> S:
    """Check the agent that WEIGHTS names, if any, and take the network's shape from it."""
    values = settings.values()
    if not values["weights"]:
        return settings
    from_file = settings_from_agent(values["weights"], senses)
    say(f"Starting from {from_file['weights']}.")
    for name in ("hidden_layers", "output_activation"):
        if from_file.get(name, values[name]) != values[name]:
            say(f"{name.upper()} is {show(from_file[name])}, as in that file, not {show(values[name])}.")
    exploration = values["epsilon_start"] if values["epsilon_games"] else 0
    say(
        f"The learning rate is yours, {show(values['learning_rate'])}. Exploration starts at "
        f"{exploration:.0%} random moves; EPSILON_START sets that."
    )
    return settings.but(**from_file)


def resumed_settings(settings_class: type[S], file: Path, given: dict[str, Any], may_change: Sequence[str]) -> S:
    if not file.is_file():
        raise UserError(
            f"{file.parent} is not a run folder of this command: it has no {file.name}. Check the path after --resume."
        )
    saved = settings_class.load(file)
    for name, value in given.items():
        if name not in may_change and value != getattr(saved, name):
            raise UserError(
                f"{name.upper()} cannot change on resume: this run has {show(getattr(saved, name))}. "
                f"Leave out {flag_of(name)}, or start a new run."
            )
    return saved.but(**given)


def _announce_resume(folder: RunFolder, given: dict[str, Any]) -> None:
    games, played = folder.settings.values()["games"], len(folder.records)
    if games < played:
        raise UserError(f"This run has played {played} games already. Give --games {played} or more.")
    say(f"Resuming after game {played}. The saved settings win over the constants in the scripts.")
    edited = [name.upper() for name in folder.settings.unlike_constants() if name not in ("seed", *given)]
    if edited:
        say(f"They differ in {', '.join(edited)}. A resumed run takes only --games, --display and --speed.")
    if games == played:
        say(f"All {games} games are played. To play more, add --games {2 * games}.")

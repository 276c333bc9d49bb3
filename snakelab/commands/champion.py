"""The `champion` command: train in a folder, until the time is up or the user stops it, and show how it goes."""

import argparse
import functools
import time
from pathlib import Path
from typing import Any, cast

import numpy as np

from snakekit.run.folder import RunFolder, open_folder, say_goodbye, settings_of_run
from snakekit.storage.agent_files import agent_file_content
from snakekit.storage.checkpoint import CHECKPOINT_FILE, read_checkpoint, restore_state
from snakekit.system.console import UserError, python_command, say
from snakelab.champion.arena import pack, unpack
from snakelab.champion.history import History, count_games, progress_line, progress_of, write_report
from snakelab.champion.recipes import recipe_for
from snakelab.champion.sense_names import FIRST_LANES, SENSE_NAMES
from snakelab.champion.settings import CHAMPION_FILE, ChampionSettings
from snakelab.champion.trainer import Trainer

_PERIODS = 20  # of a training; each gets a line, and a point on the curve


def run(flags: argparse.Namespace) -> int:
    """Start or resume a training, and return the exit code. Whenever it stops, its folder can be resumed."""
    settings = _settings_from(flags)
    senses = _senses_for(settings, flags.resume)
    about = {"kind": "champion", "senses": list(senses)}
    length = f"{settings.steps:,} moves" if settings.steps else f"{settings.minutes:g} minutes"
    title = f"Training for {length}, with seed {settings.seed} and the features {settings.senses!r}"

    with open_folder(flags, settings, CHAMPION_FILE, about) as (folder, stop):
        history = _history_in(folder)
        say(f"{title}.")
        if progress_of(history, settings) >= 1:
            say("This training is complete, so its files are only written again. To train for longer, start a new one.")
        elif flags.resume:
            say(f"Resuming after {history['steps']:,} moves.")
        say(f"Saving to {folder.path}. Loading TensorFlow...")
        trainer = Trainer(senses, recipe_for(senses), settings.seed)
        _restore(trainer, folder)
        _save(trainer, folder)
        while progress_of(history, settings) < 1 and not stop.requested:
            _train_round(trainer, settings, history)
            if folder.is_save_due:
                _save(trainer, folder)
        _save(trainer, folder)
        write_report(history, folder.path, title)

    _say_what_next(folder, progress_of(history, settings))
    return stop.exit_code


def _settings_from(flags: argparse.Namespace) -> ChampionSettings:
    """The flags over the constants or, with --resume, the settings that the training began with."""
    given = ChampionSettings.given_in(flags)
    if "minutes" in given and given.get("steps"):
        raise UserError("--minutes and --steps both say how long to train. Give only one.")
    if "minutes" in given and not flags.resume:
        given["steps"] = None  # the flag wins over an edited STEPS
    return settings_of_run(ChampionSettings, given, flags.resume, CHAMPION_FILE)


def _senses_for(settings: ChampionSettings, resume: Path | None) -> tuple[str, ...]:
    """The names of the network's inputs. An older training goes on with the lanes that it began with."""
    if resume and settings.senses == "lanes" and (resume / CHECKPOINT_FILE).exists():
        facts, _ = read_checkpoint(resume / CHECKPOINT_FILE)
        if facts["senses"] == list(FIRST_LANES):
            return FIRST_LANES
    return SENSE_NAMES[settings.senses]


def _history_in(folder: RunFolder) -> History:
    """The folder's own dict, so each checkpoint saves what is changed in it. That of a new training is empty."""
    folder.history = {"steps": 0, "seconds": 0.0, "periods": [], "tally": {}, **folder.history}
    return cast(History, folder.history)


def _state(trainer: Trainer) -> dict[str, Any]:
    """What a checkpoint keeps of the trainer, under the names that it has in the file."""
    numbers, bodies = pack(trainer.positions)
    return {"variables": trainer.variables, "random": trainer.random, "numbers": numbers, "bodies": bodies}


def _save(trainer: Trainer, folder: RunFolder) -> None:
    """Write the checkpoint and the agent file."""
    folder.save(_state(trainer), lambda: agent_file_content(trainer.model, folder.about))


def _restore(trainer: Trainer, folder: RunFolder) -> None:
    """Put the folder's checkpoint, if it has one, into a new trainer. One from other boards is refused."""
    state = _state(trainer)
    folder.restore_with(functools.partial(restore_state, state))
    folder.save_settings()
    trainer.positions = unpack(state["numbers"], state["bodies"])
    if not np.array_equal(trainer.positions[["width", "height"]], trainer.starts[["width", "height"]]):
        raise UserError(f"{folder.path} was trained on other boards. Undo that edit, or start a new training.")


def _train_round(trainer: Trainer, settings: ChampionSettings, history: History) -> None:
    """Train for a round and add it to the history. If a period ends with it, print that period's line."""
    before = progress_of(history, settings)
    start = time.perf_counter()
    steps, ended = trainer.train_round(before)
    history["seconds"] += time.perf_counter() - start
    history["steps"] += steps
    count_games(history["tally"], ended)

    after = progress_of(history, settings)
    if int(_PERIODS * after) > int(_PERIODS * before):
        say(progress_line(history, after))
        history["periods"].append((history["steps"], history["tally"]))
        history["tally"] = {}


def _say_what_next(folder: RunFolder, progress: float) -> None:
    """Name the files, and the command that resumes the training or, if it is complete, measures its agent."""
    say()
    stopped = f"at {progress:.0%}" if progress < 1 else None
    say_goodbye(folder, stopped, ["-m", "snakelab", "champion"])
    if not stopped:
        say("The games above had random moves among them. To measure the agent without:")
        say("  " + python_command("-m", "snakelab", "evaluate", folder.path))

"""The `champion` command: train in a folder, until the time is up or the user stops it."""

import argparse
import time

from snakekit.checkpoint import SECONDS_BETWEEN_CHECKPOINTS
from snakekit.console import UserError, python_command, say
from snakekit.run_setup import require_packages, resumed_settings, run_directory, with_seed
from snakekit.stopping import StopRequest
from snakelab.champion.folder import ChampionFolder
from snakelab.champion.progress import PERIODS, add_games, summary, write_report
from snakelab.champion.settings import CHAMPION_FILE, SENSE_NAMES, ChampionSettings
from snakelab.champion.trainer import Trainer


def train_champion(flags: argparse.Namespace) -> int:
    given = ChampionSettings.given_in(flags)
    if "minutes" in given and given.get("steps"):
        raise UserError("--minutes and --steps both say how long to train. Give only one.")
    if flags.resume:
        settings = resumed_settings(ChampionSettings, flags.resume / CHAMPION_FILE, given, may_change=())
    else:
        if "minutes" in given:
            given["steps"] = None  # the flag wins over an edited STEPS
        settings = with_seed(ChampionSettings(**given))
    require_packages("tensorflow")

    with StopRequest() as stop, run_directory(flags, CHAMPION_FILE) as path:
        folder = ChampionFolder(path, settings)
        settings.save(path / CHAMPION_FILE)
        length = f"{settings.steps:,} moves" if settings.steps else f"{settings.minutes:g} minutes"
        title = f"Training for {length}, with seed {settings.seed} and the senses up to {settings.senses}"
        say(f"{title}. Saving to {path}.")
        if folder.progress >= 1:
            say("This training is complete, so its files are only written again. To train for longer, start a new one.")
        elif flags.resume:
            say(f"Resuming after {folder.steps:,} moves.")
        say("Loading TensorFlow...")
        trainer = Trainer(len(SENSE_NAMES[settings.senses]), settings.seed)
        folder.restore(trainer)
        folder.save(trainer)
        _train(trainer, folder, stop)
        folder.save(trainer)
        write_report(path, folder.periods, title)

    say(f"\nSaved in {path}: agent.keras, progress.csv, progress.png")
    if folder.progress < 1:
        say(f"Stopped at {folder.progress:.0%}. To go on:")
        say("  " + python_command("-m", "snakelab", "champion", "--resume", path))
    else:
        say("The games above had random moves among them. To measure the agent without:")
        say("  " + python_command("-m", "snakelab", "evaluate", path))
    return stop.exit_code


def _train(trainer: Trainer, folder: ChampionFolder, stop: StopRequest) -> None:
    while folder.progress < 1 and not stop.requested:
        start, period = time.perf_counter(), int(PERIODS * folder.progress)
        steps, ended = trainer.train_round(folder.progress)
        folder.steps += steps
        folder.seconds += time.perf_counter() - start
        add_games(folder.tally, ended)
        if int(PERIODS * folder.progress) > period:
            minutes, seconds = divmod(round(folder.seconds), 60)
            done = f"{min(folder.progress, 1):4.0%} {minutes:3}:{seconds:02} {folder.steps:12,} moves"
            say(f"{done}   {summary(folder.tally)}")
            folder.periods.append((folder.steps, folder.tally))
            folder.tally = {}
        if time.monotonic() - folder.saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            folder.save(trainer)

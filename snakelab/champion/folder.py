"""A champion's folder: how far its training has come, and the checkpoint that it resumes from."""

import time
from pathlib import Path

import numpy as np

from snakekit.console import UserError
from snakekit.storage.agent_files import AGENT_FILE, agent_file_content
from snakekit.storage.checkpoint import (
    CHECKPOINT_FILE,
    read_checkpoint,
    restore_variables,
    variable_arrays,
    write_checkpoint,
)
from snakekit.storage.files import write_atomically
from snakelab.champion.arena import pack, unpack
from snakelab.champion.progress import Tally
from snakelab.champion.settings import SENSE_NAMES, ChampionSettings
from snakelab.champion.trainer import Trainer


class ChampionFolder:
    """Reads the checkpoint at once, so that a bad one is found before TensorFlow loads."""

    def __init__(self, path: Path, settings: ChampionSettings) -> None:
        self.path = path
        self.settings = settings
        self.saved_at = time.monotonic()
        self._file = path / CHECKPOINT_FILE
        facts, self._arrays = read_checkpoint(self._file) if self._file.exists() else ({}, {})
        if self._arrays and facts.get("settings") != settings.values():
            raise UserError(f"{self._file} was trained with other settings than the folder has now. Put them back.")
        self._senses = list(SENSE_NAMES[settings.senses])
        if self._arrays and facts["senses"] != self._senses:
            raise UserError(f"The senses have changed since the training in {path} began. Undo the edit.")
        self.steps: int = facts.get("steps", 0)
        self.seconds: float = facts.get("seconds", 0.0)
        self.periods: list[tuple[int, Tally]] = facts.get("periods", [])
        self.tally: Tally = facts.get("tally", {})  # of the period under way
        self._random_state = facts.get("random", {})

    @property
    def progress(self) -> float:
        """From 0 to 1, or a little over at the end."""
        return self.steps / self.settings.steps if self.settings.steps else self.seconds / 60 / self.settings.minutes

    def restore(self, trainer: Trainer) -> None:
        if not self._arrays:
            return
        positions = unpack(self._arrays["numbers"], self._arrays["bodies"])
        if not np.array_equal(positions[["width", "height"]], trainer.positions[["width", "height"]]):
            raise UserError(f"{self._file} was trained on other BOARDS. Undo that edit, or start a new training.")
        restore_variables(trainer.variables, self._arrays, self._file)
        trainer.positions = positions
        trainer.random.bit_generator.state = self._random_state

    def save(self, trainer: Trainer) -> None:
        facts = {
            "settings": self.settings.values(),
            "senses": self._senses,
            "steps": self.steps,
            "seconds": self.seconds,
            "periods": self.periods,
            "tally": self.tally,
            "random": trainer.random.bit_generator.state,
        }
        numbers, bodies = pack(trainer.positions)
        write_checkpoint(
            self._file, facts, {"numbers": numbers, "bodies": bodies, **variable_arrays(trainer.variables)}
        )
        write_atomically(
            self.path / AGENT_FILE, agent_file_content(trainer.model, {"kind": "champion", "senses": self._senses})
        )
        self.saved_at = time.monotonic()

"""A run's folder: its scores, its agent, and the checkpoint that it resumes from."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from snakekit.checkpoint import (
    CHECKPOINT_FILE,
    SECONDS_BETWEEN_CHECKPOINTS,
    read_checkpoint,
    restore_variables,
    variable_arrays,
    write_checkpoint,
)
from snakekit.console import UserError, say
from snakekit.files import write_atomically
from snakekit.memory import Memory
from snakekit.model_files import AGENT_FILE, agent_file_content
from snakekit.settings import SETTINGS_FILE, Checked

SCORES_FILE = "scores.csv"
MAY_CHANGE_ON_RESUME = ("games", "display", "speed")


class GameRecord(NamedTuple):
    game: int
    score: int
    steps: int
    ending: str
    epsilon: float


class Trainee(Protocol):
    model: Any
    variables: list[Any]
    memory: Memory
    random: np.random.Generator


class RunFolder:
    """Reads the checkpoint at once, so that a bad one is found before TensorFlow loads."""

    def __init__(self, path: Path, settings: Checked, senses: Sequence[str]) -> None:
        self.path = path
        self.settings = settings
        self.plot_file = path / "scores.png"
        self.records: list[GameRecord] = []
        self._senses = list(senses)
        self._saved_at = time.monotonic()
        self._scores_behind = False
        self._checkpoint = None
        self.has_checkpoint = (path / CHECKPOINT_FILE).exists()
        if self.has_checkpoint:
            self._checkpoint = read_checkpoint(path / CHECKPOINT_FILE)
            self._check_and_take_records(self._checkpoint[0])

    @property
    def scores(self) -> list[int]:
        return [record.score for record in self.records]

    def restore(self, agent: Trainee) -> None:
        """Bring the agent and scores.csv to where the checkpoint stands. A new run gets its first one."""
        if self._checkpoint:
            (facts, arrays), self._checkpoint = self._checkpoint, None
            restore_variables(agent.variables, arrays, self.path / CHECKPOINT_FILE)
            agent.memory.added = facts["moves"]
            agent.memory.rows[:] = arrays["memory"]
            agent.random.bit_generator.state = facts["random"]
        else:
            self.save(agent)
        self._rewrite_scores()

    def add(self, record: GameRecord, agent: Trainee) -> None:
        self.records.append(record)
        was_behind, self._scores_behind = self._scores_behind, False
        try:
            if was_behind:
                self._rewrite_scores()
            else:
                with (self.path / SCORES_FILE).open("ab") as file:
                    file.write(_csv_line(record).encode())
        except PermissionError:  # on Windows, while a spreadsheet has the file open
            self._scores_behind = True
            if not was_behind:
                say(f"Another program holds {SCORES_FILE}. It catches up once that lets go, or on --resume.")
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            self.save(agent)

    def save(self, agent: Trainee) -> None:
        facts = {
            "settings": self._fixed_settings(),
            "senses": self._senses,
            "records": self.records,
            "moves": agent.memory.added,
            "random": agent.random.bit_generator.state,
        }
        arrays = {"memory": agent.memory.rows, **variable_arrays(agent.variables)}
        write_checkpoint(self.path / CHECKPOINT_FILE, facts, arrays)
        write_atomically(self.path / AGENT_FILE, agent_file_content(agent.model, "dqn", self._senses))
        self._saved_at = time.monotonic()

    def _rewrite_scores(self) -> None:
        header = ",".join(GameRecord._fields) + "\n"
        write_atomically(self.path / SCORES_FILE, header + "".join(map(_csv_line, self.records)))

    def _fixed_settings(self) -> dict[str, Any]:
        values = json.loads(json.dumps(self.settings.values()))  # tuples become lists, as in the file
        return {name: value for name, value in values.items() if name not in MAY_CHANGE_ON_RESUME}

    def _check_and_take_records(self, facts: dict[str, Any]) -> None:
        for name, value in self._fixed_settings().items():
            if (trained_with := facts["settings"].get(name)) != value:
                raise UserError(
                    f"{self.path / SETTINGS_FILE} says {name} is {value}, but the checkpoint was trained "
                    f"with {trained_with}. Put that value back, or start a new run."
                )
        if facts["senses"] != self._senses:
            raise UserError(
                f"get_state has changed since the run in {self.path} began. Undo the edit, or start a new run."
            )
        self.records = [GameRecord(*record) for record in facts["records"]]


def _csv_line(record: GameRecord) -> str:
    return f"{record.game},{record.score},{record.steps},{record.ending},{record.epsilon:.6g}\n"

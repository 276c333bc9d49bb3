"""One run of a study, as a worker does it: train as snakeClass.py does, then play greedily."""

import base64
import functools
import hashlib
import json
import re
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import snakeClass
from DQN import DQNAgent
from snakeClass import Settings, new_agent, train
from snakekit.console import UserError
from snakekit.game_view import names_of
from snakekit.learning.learner import DivergedError
from snakekit.storage.agent_files import agent_file_content
from snakelab.agents import NetworkAgent
from snakelab.measure import play_games, summarise

GREEDY_GAMES = 100
Result = dict[str, Any]

# The files that decide a run's result.
_CODE = (
    "snakeClass.py",
    "DQN.py",
    *(f"snakekit/learning/{name}.py" for name in ("backend", "xla", "learner", "memory")),
    *(f"snakekit/storage/{name}.py" for name in ("hdf5_weights", "agent_files")),
    "snakekit/game_view.py",
    "snakelab/agents.py",
    "snakelab/measure.py",
    "snakelab/studies/job.py",
)
_one_at_a_time = threading.Lock()  # Keras' seeds are global, and a Dask worker may have several threads


def _fingerprint_of_code() -> str:
    """The settings' constants are left out: a job carries every setting itself."""
    constant = re.compile(rf"^({'|'.join(Settings.names()).upper()}) *=.*$", re.MULTILINE)
    texts = [(Path(snakeClass.__file__).parent / name).read_text("utf-8-sig", "replace") for name in _CODE]
    return hashlib.sha256(constant.sub("", "\n".join(texts)).encode()).hexdigest()


_FINGERPRINT = _fingerprint_of_code()  # at import, so that it stands for the code that runs


def code_fingerprint() -> str:
    return _FINGERPRINT


@dataclass(frozen=True)
class Job:
    settings: Settings
    also_play_on: tuple[int, ...] = ()  # sides of other boards to try the trained agent on
    keep_agent: bool = False
    starting_agent: bytes = b""  # the file that WEIGHTS names; a cluster shares no disk with us
    code: str = _FINGERPRINT

    @functools.cached_property
    def key(self) -> str:
        """Equal keys mean equal results, so a saved result with this key is never stale."""
        settings = self.settings.but(weights=None).values()
        facts = json.dumps([settings, self.also_play_on, self.keep_agent, self.code])
        return hashlib.sha256(facts.encode() + self.starting_agent).hexdigest()[:20]


def run_job(job: Job) -> Result:
    if job.code != _FINGERPRINT:
        raise UserError("A worker's code differs from this study's. Give both the same files, and run it again.")
    with _one_at_a_time:
        try:
            return _train_and_play(job)
        except DivergedError:
            return {"status": "diverged"}


def _train_and_play(job: Job) -> Result:
    settings = job.settings
    agent = _starting_agent(job)
    began = time.process_time()
    records = list(train(agent, settings))
    seconds = time.process_time() - began
    player = NetworkAgent(lambda states: np.array([agent.q_values(state) for state in states]))

    def play(board: Settings) -> dict[str, Any]:
        seeds = (f"greedy {settings.seed} {number}" for number in range(GREEDY_GAMES))
        return summarise(play_games(player, map(board.new_game, seeds)))

    result = {
        "status": "ok",
        "seconds": round(seconds, 2),
        "scores": [record.score for record in records],
        "endings": [record.ending for record in records],
        "greedy": play(settings),
        "elsewhere": {str(n): play(settings.but(board_width=n, board_height=n)) for n in job.also_play_on},
    }
    if job.keep_agent:
        senses = names_of(agent.get_state(settings.new_game()))
        result["agent"] = base64.b64encode(
            agent_file_content(agent.model, {"kind": "dqn", "senses": list(senses)})
        ).decode()
    return result


def _starting_agent(job: Job) -> DQNAgent:
    if not job.starting_agent:
        return new_agent(job.settings)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "start")
        path.write_bytes(job.starting_agent)
        return new_agent(job.settings.but(weights=path))

"""One run of a study, as a worker does it: train as snakeClass.py does, then evaluate."""

import functools
import hashlib
import json
import multiprocessing
import threading
import time
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np

from snakeClass import Settings, new_agent, train
from snakekit.agent.updates import DivergedError, take_mean_loss
from snakekit.speed.backend import claim_process, load_tensorflow
from snakekit.system.child import is_child
from snakekit.system.console import UserError
from snakekit.system.scratch import scratch_folder
from snakekit.user_code.saved_agent import AgentFile
from snakelab.players.base import Agent
from snakelab.players.measure import play_games, summarise
from snakelab.players.trained import player_of

# Raise this when a change to snakekit or snakelab changes what a run scores. Saved runs are then trained again.
RESULTS_NUMBER = 1
GREEDY_GAMES = 100

_one_at_a_time = threading.Lock()  # Keras' seeds are global, and a Dask worker may have several threads


class Result(TypedDict, total=False):
    """What a run gave, under the keys that its file has. Only a run that is "ok" has scores."""

    status: Literal["ok", "diverged", "failed"]
    error: str  # why it failed
    seconds: float  # of processor time, for training alone
    scores: list[int]  # of each training game
    endings: list[str]
    greedy: dict[str, Any]  # the evaluation
    elsewhere: dict[str, dict[str, Any]]  # the same, by the side of another board
    agent_file: bytes  # it is saved apart, and `agent` then holds its checksum
    agent: str


def code_fingerprint(kind: type[Settings] = Settings) -> str:
    """Changes with the code of the scripts, the variant and the user's modules. RESULTS_NUMBER stands for the rest."""
    return f"{RESULTS_NUMBER}-{kind.fingerprint()}"


@dataclass(frozen=True)
class Job:
    """All that a worker needs for one run. It is sent to another process, perhaps on another machine."""

    settings: Settings
    also_play_on: tuple[int, ...] = ()  # sides of other boards to try the trained agent on
    keep_agent: bool = False
    starting_agent: bytes = b""  # the file that WEIGHTS names; a cluster shares no disk with us
    code: str = code_fingerprint()  # read at import, so that it stands for the code that runs

    @functools.cached_property
    def key(self) -> str:
        """Equal keys mean equal results, so a saved result with this key is never stale."""
        settings = self.settings.but(weights=None).values()
        code = code_fingerprint(type(self.settings))
        facts = json.dumps([code, settings, self.also_play_on, self.keep_agent], sort_keys=True)
        return hashlib.sha256(facts.encode() + self.starting_agent).hexdigest()[:20]


def run_job(job: Job) -> Result:
    """Do one run, in a worker. Diverging is a result like any other; any other error is raised."""
    if job.code != code_fingerprint():
        raise UserError("A worker's code differs from this study's. Give both the same files, and run it again.")
    with _one_at_a_time:
        if is_child() or multiprocessing.parent_process():  # our own worker, or Dask's
            claim_process()
            load_tensorflow()
        try:
            return _train_and_play(job)
        except DivergedError:
            return {"status": "diverged"}


def _train_and_play(job: Job) -> Result:
    """Train a new agent, and evaluate it on its own board and on any others that the job names."""
    settings = job.settings
    with scratch_folder() as folder:
        start = folder / "start"
        start.write_bytes(job.starting_agent)
        agent = new_agent(settings.but(weights=start) if job.starting_agent else settings)
    agent_file = AgentFile(agent, settings)
    began = time.process_time()
    records = list(train(agent, settings))
    seconds = time.process_time() - began
    take_mean_loss(agent)  # which refuses one that is not finite
    saved = agent_file.content() if job.keep_agent else b""

    state_shape = None if agent_file.has_own_choice() else np.shape(settings.first_state())
    player = player_of(agent, state_shape)
    evaluation = _evaluate(player, settings)
    elsewhere = {}
    for side in job.also_play_on:
        elsewhere[str(side)] = _evaluate(player, settings.but(board_width=side, board_height=side))
    return {
        "status": "ok",
        "seconds": round(seconds, 2),
        "scores": [record.score for record in records],
        "endings": [record.ending for record in records],
        "greedy": evaluation,
        "elsewhere": elsewhere,
        "agent_file": saved,
    }


def _evaluate(player: Agent, settings: Settings) -> dict[str, Any]:
    """The figures of play without exploring, in games that training never met. Runs with one seed get the same."""
    games = (settings.new_game(f"greedy {settings.seed} {number}") for number in range(GREEDY_GAMES))
    return summarise(play_games(player, games))

"""Print the tables of docs/speed.md. Name some parts to measure only those."""

import contextlib
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil

from benchmarks.class_of_30 import measure_class
from snakeClass import Settings, new_agent, train
from snakekit import keras
from snakelab.reports.tables import markdown_table

_COSTS = ["Time", "Processor time", "Peak memory of a process"]
_ROUNDS = 9  # the ways take turns, so that a change in the machine's speed hits them alike


def measure_updates() -> list[list[str]]:
    settings = Settings(seed=0, games=35)
    agent = new_agent(settings)
    list(train(agent, settings))  # to fill the memory with real moves
    state = agent.get_state(settings.new_game())
    batch = np.array([state])
    stock = agent.network()
    stock.compile(keras.optimizers.Adam(settings.learning_rate), "mse")

    def update(predict: Callable[..., np.ndarray], fit: Callable[..., object]) -> None:
        wanted = predict(batch)
        wanted[0, 0] = settings.gamma * predict(batch).max()
        fit(batch, wanted)

    def tutorial(model: "keras.Model") -> None:
        update(partial(model.predict, verbose=0), partial(model.fit, epochs=1, verbose=0))

    on_batch = partial(update, stock.predict_on_batch, stock.train_on_batch)
    ways: dict[str, tuple[Callable[[], None], int, int]] = {  # the work, calls in a round, updates in a call
        "Stock Keras: `predict` twice, `fit`": (partial(tutorial, stock), 1, 1),
        "Stock Keras: `predict_on_batch` twice, `train_on_batch`": (on_batch, 50, 1),
        "The agent's model: `predict` twice, `fit`": (partial(tutorial, agent.model), 200, 1),
        "The twin, on a live move": (partial(agent.train_short_memory, state, 0, 0, state, False), 500, 1),
        "The twin, in replay": (agent.replay_new, 3, min(len(agent.memory), settings.replay_samples)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(_ROUNDS):
        for name, (work, calls, updates) in ways.items():
            start = time.process_time()
            for _ in range(calls):
                work()
            seconds[name].append((time.process_time() - start) / calls / updates)
    medians = {name: statistics.median(rounds) for name, rounds in seconds.items()}
    yardstick = list(medians.values())[1]
    rows = [[name, f"{1000 * each:.3g} ms", f"{yardstick / each:.3g}"] for name, each in medians.items()]
    return [["One update", "Processor time", "Times as fast as stock `*_on_batch`"], *rows]


def _cost_of(command: str) -> tuple[list[str], float, str]:
    """Its cells under `_COSTS`, its seconds and its output. Processor time includes workers, and is 0 on Windows."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        before, start = os.times(), time.perf_counter()
        words = [sys.executable, *command.split(), "--out", folder]
        process = psutil.Popen(words, cwd=Path(__file__).resolve().parent.parent, stdout=output, stderr=output)
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in (process, *process.children())))
            time.sleep(0.5)  # looking more often would take time from a second worker
        after, seconds = os.times(), time.perf_counter() - start
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        used = after.children_user + after.children_system - before.children_user - before.children_system
        return [f"{seconds:.0f} s", f"{used:.0f} s", f"{peak / 1e6:.0f} MB"], seconds, output.read()


def measure_run() -> list[list[str]]:
    cells, _, _ = _cost_of("snakeClass.py --seed 0 --no-display")
    return [["Run", *_COSTS], ["The default, seed 0, no window", *cells]]


def measure_study() -> list[list[str]]:
    command = "study learning-rate --seeds 1"
    two, seconds_of_two, _ = _cost_of(f"-m snakelab {command} --jobs 2")
    one, seconds_of_one, _ = _cost_of(f"-m snakelab {command} --jobs 1")
    header = [f"`{command}`", *_COSTS, "Times as fast"]
    return [header, ["`--jobs 1`", *one, "1"], ["`--jobs 2`", *two, f"{seconds_of_one / seconds_of_two:.2f}"]]


def measure_champion() -> list[list[str]]:
    rows = [["Features", "Moves trained", *_COSTS, "Moves a second"]]
    for senses in ("lanes", "view"):
        cells, _, output = _cost_of(f"-m snakelab champion --senses {senses} --steps 3000000 --seed 0")
        # The last line of progress has the time of the training alone.
        minutes, seconds, moves = re.findall(r"(\d+):(\d\d) +([\d,]+) moves", output)[-1]
        rate = int(moves.replace(",", "")) / (60 * int(minutes) + int(seconds))
        rows.append([f"`{senses}`", moves, *cells, f"{round(rate, -3):,.0f}"])
    return rows


PARTS = {"updates": measure_updates, "run": measure_run, "study": measure_study, "champion": measure_champion}
PARTS["class"] = measure_class

if __name__ == "__main__":
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= PARTS.keys():
        sys.exit(f"usage: python -m benchmarks [{' | '.join(PARTS)}]...")
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{system}, Python {platform.python_version()}, Keras {version('keras')}")
    for name in names:
        print(f"\n{markdown_table(PARTS[name]())}", flush=True)

"""The processor time of one update: in stock Keras, through the agent's quick calls, and in the compiled twin."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snakeClass import Settings, new_agent, train
from snakekit import keras

_ROUNDS = 9  # the ways take turns, so that a change in the machine's speed hits them alike
_YARDSTICK = "Stock Keras: `predict_on_batch` twice, `train_on_batch`"


class _Way(NamedTuple):
    call: Callable[[], None]
    calls_per_round: int
    updates_per_call: int = 1


def measure_updates() -> list[list[str]]:
    ways = _ways_to_update()
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(_ROUNDS):
        for name, way in ways.items():
            seconds[name].append(_seconds_per_update(way))

    medians = {name: statistics.median(rounds) for name, rounds in seconds.items()}
    rows = [["One update", "Processor time", "Times as fast as stock `*_on_batch`"]]
    for name, median in medians.items():
        rows.append([name, f"{1000 * median:.3g} ms", f"{medians[_YARDSTICK] / median:.3g}"])
    return rows


def _ways_to_update() -> dict[str, _Way]:
    settings = Settings(seed=0, games=35)
    agent = new_agent(settings)
    list(train(agent, settings))  # to fill the memory with real moves
    replayed = min(len(agent.memory), settings.replay_samples)
    state = agent.get_state(settings.new_game())
    batch = np.array([state])
    stock = agent.network()
    stock.compile(keras.optimizers.Adam(settings.learning_rate), "mse")

    def predict_and_fit(model: "keras.Model") -> None:
        wanted = model.predict(batch, verbose=0)
        wanted[0, 0] = settings.gamma * model.predict(batch, verbose=0).max()
        model.fit(batch, wanted, epochs=1, verbose=0)

    def on_batch() -> None:
        wanted = stock.predict_on_batch(batch)
        wanted[0, 0] = settings.gamma * stock.predict_on_batch(batch).max()
        stock.train_on_batch(batch, wanted)

    def live_move() -> None:
        agent.train_short_memory(state, 0, 0, state, False)

    return {
        "Stock Keras: `predict` twice, `fit`": _Way(lambda: predict_and_fit(stock), calls_per_round=1),
        _YARDSTICK: _Way(on_batch, calls_per_round=50),
        "The agent's model: `predict` twice, `fit`": _Way(lambda: predict_and_fit(agent.model), calls_per_round=200),
        "The compiled `update`, on a live move": _Way(live_move, calls_per_round=500),
        "The compiled `update`, in replay": _Way(agent.replay_new, calls_per_round=3, updates_per_call=replayed),
    }


def _seconds_per_update(way: _Way) -> float:
    start = time.process_time()
    for _ in range(way.calls_per_round):
        way.call()
    return (time.process_time() - start) / (way.calls_per_round * way.updates_per_call)

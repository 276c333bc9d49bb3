"""One Q-learning update, done four ways on the default network."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from snakeClass import Settings, new_agent, train
from snakekit.learning.backend import keras

_ROUNDS = 9  # the ways take turns, so that a change in the machine's speed hits them alike


def measure() -> list[list[str]]:
    settings = Settings(seed=0, games=35)
    agent = new_agent(settings)
    list(train(agent, settings))  # to fill the memory with real moves
    replayed = min(len(agent.memory), settings.replay_samples)
    state = agent.get_state(settings.new_game())
    batch = np.array([state])
    model = agent.network()
    model.compile(keras.optimizers.Adam(settings.learning_rate), "mse")

    def keras_update(predict: Callable[..., Any], fit: Callable[..., Any]) -> None:
        wanted = np.array(predict(batch))
        wanted[0, 0] = settings.gamma * predict(batch).max()
        fit(batch, wanted)

    def live_move() -> None:
        action = agent.choose_action(state, epsilon=0)
        agent.train_short_memory(state, action, 0, state, False)

    plain = partial(keras_update, partial(model.predict, verbose=0), partial(model.fit, verbose=0))
    on_batch = partial(keras_update, model.predict_on_batch, model.train_on_batch)
    ways: dict[str, tuple[Callable[[], None], int, int]] = {  # the work, calls in a round, updates in a call
        "`predict` twice, `fit`": (plain, 1, 1),
        "`predict_on_batch` twice, `train_on_batch`": (on_batch, 30, 1),
        "Ours: a live move, with the next move's Q-values": (live_move, 500, 1),
        "Ours: replay": (agent.replay_new, 3, replayed),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(_ROUNDS):
        for name, (work, calls, updates) in ways.items():
            start = time.perf_counter()
            with agent.learner.looking_ahead():  # as in `train`
                for _ in range(calls):
                    work()
            seconds[name].append((time.perf_counter() - start) / calls / updates)
    medians = [statistics.median(rounds) for rounds in seconds.values()]
    rows = [
        [name, f"{1000 * each:.3g} ms", f"{medians[1] / each:.3g}"] for name, each in zip(ways, medians, strict=True)
    ]
    return [["One update", "Time", "Times as fast as `*_on_batch`"], *rows]

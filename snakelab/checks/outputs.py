"""Direct tests of a network's outputs, which need no training."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snakekit import BaseAgent
from snakekit.display.legend import is_softmax
from snakekit.speed.backend import is_keras
from snakekit.user_code.places import place_of
from snakelab.checks.findings import Finding, fault, note, tick
from snakelab.checks.networks import networks_of, scramble

_WEIGHT_SIZES = np.geomspace(0.3, 30, 20)  # from about the usual first weights to ones that saturate any activation
_ENOUGH_REACH = 0.5  # share of a reward. Random weights seldom hit the very end of a bounded output, as C51 has
_ROUNDING = 1e-3  # of float32, over a few layers


class Reach(NamedTuple):
    """How far a network's Q-values can go."""

    low: float
    high: float
    is_softmax: bool

    def covers(self, rewards: Sequence[float]) -> bool:
        """Whether it gets at least near the lowest and the highest of these."""
        return self.low <= _ENOUGH_REACH * min(0, *rewards) and self.high >= _ENOUGH_REACH * max(rewards)


def reach_of(agent: BaseAgent, states: Sequence[ArrayLike]) -> Reach | None:
    """Try many large weights. This spoils the agent. None for a table, whose values have nothing to do with them."""
    if not networks_of(agent):
        return None
    at_first = np.array([np.ravel(agent.q_values(state)) for state in states])
    tries = []
    for size in _WEIGHT_SIZES:
        scramble(agent, size)
        tries.append([np.ravel(agent.q_values(state)) for state in states])
    values = np.array(tries, float)
    if np.allclose(values, at_first):
        return None
    return Reach(np.nanmin(values), np.nanmax(values), is_softmax(values[0, 0]))


def check_range(agent: BaseAgent, reach: Reach | None, rewards: Sequence[float]) -> Iterator[Finding]:
    """Other bounds than those of an activation get no finding, since the learner may scale its rewards to fit them."""
    if not reach:
        return
    if reach.is_softmax and agent.settings.output_activation == "softmax" and _asks_keras(agent):
        words = f"The output is a softmax, as in the 2019 study. It ranks the moves, but cannot reach {min(rewards):g}."
        yield note("output-range", f'{words} The learning rule is tested with OUTPUT_ACTIVATION = "linear".')
    elif reach.low <= min(0, *rewards) and reach.high >= max(rewards):
        yield tick("output-range", "The network's output can be as high and as low as the rewards.")
    elif not reach.covers(rewards) and (reach.low > -_ROUNDING or reach.high < 1 + _ROUNDING):
        is_open = reach.high > max(rewards)
        span = f"is never below {reach.low:.3g}" if is_open else f"stays between {reach.low:.3g} and {reach.high:.3g}"
        seen = f"Whatever the weights, it {span}, but rewards go from {min(rewards):.3g} to {max(rewards):.3g}."
        advice = f"Give the last layer no activation. See {place_of(agent, _where_the_network_is(agent))}."
        yield fault("output-range", f"The output cannot reach the targets. {seen} {advice}")


def _asks_keras(agent: BaseAgent) -> bool:
    """Whether its Q-values come from `model`. Only that follows OUTPUT_ACTIVATION."""
    model = vars(agent).get("model")
    if not is_keras(model, "Model"):
        return False
    state = np.asarray(agent.get_state(agent.settings.new_game(0)), np.float32)
    return np.allclose(np.ravel(agent.q_values(state)), np.ravel(agent.model.predict_on_batch(state[None])))


def _where_the_network_is(agent: BaseAgent) -> str:
    return "network" if _asks_keras(agent) else "q_values"


def check_rows_apart(agent: BaseAgent, states: Sequence[ArrayLike]) -> Iterator[Finding]:
    """A state's outputs must not depend on the other states of its batch."""
    model = vars(agent).get("model")
    if not is_keras(model, "Model") or getattr(model, "input_shape", ())[1:] != np.shape(states[0]):
        return
    batch = np.array(states, np.float32)
    together = agent.model.predict_on_batch(batch)
    alone = np.concatenate([agent.model.predict_on_batch(state[None]) for state in batch])
    if np.shape(together) == alone.shape and not np.allclose(together, alone, atol=_ROUNDING):
        seen = f"The network gives {alone[0].round(2)} for a state alone, and {together[0].round(2)} in a batch."
        yield fault("batch", f"{seen} Look for a mean or a sum without axis=1. See {place_of(agent, 'network')}.")

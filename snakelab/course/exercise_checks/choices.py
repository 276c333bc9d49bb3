"""The exercises in which an agent chooses by chance: epsilon-greedy, and the policy gradient."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from snakeClass import Settings
from snakekit import ACTIONS
from snakelab.course.exercise_checks import cases
from snakelab.course.exercise_checks.cases import is_close, some_numbers, some_share, wrong

DRAWS = 3000  # calls, to see how often each outcome comes up
_DEVIATIONS = 7  # a right answer lies further off less than once in a billion checks


def is_by_chance(count: int, chance: float) -> bool:
    """Whether an outcome with this probability may come up `count` times in DRAWS calls."""
    standard_deviation = (DRAWS * chance * (1 - chance)) ** 0.5
    return abs(count - DRAWS * chance) <= _DEVIATIONS * standard_deviation


def check_exploration(settings: Settings, random: np.random.Generator) -> None:
    """An agent with a table chooses epsilon-greedily. There are enough rows for some to have a tie."""
    agent = cases.agent_without_network(settings)
    rows = some_numbers(random, (600, len(ACTIONS)))
    check_choices(agent, cases.states_with_values(agent, random, rows), random)


def check_choices(agent: Any, states: Sequence[np.ndarray], random: np.random.Generator) -> None:
    """`choose_action` takes a best move with epsilon 0, and otherwise each move as often as epsilon-greedy does."""
    for state in states:
        row = agent.q_values(state)
        best = [action for action in ACTIONS if row[action] == max(row)]
        action = _choice(agent, state, 0.0)
        if action not in best:
            raise wrong("With epsilon 0, choose the best move.", {"Q-values": row, "epsilon": 0}, best[0], action)

    without_ties = [state for state in states if len(set(agent.q_values(state))) == len(ACTIONS)]
    epsilons = 1.0, 0.1, some_share(random), some_share(random)
    for state, epsilon in zip(without_ties, epsilons, strict=False):
        row = agent.q_values(state)
        chances = [epsilon / len(ACTIONS)] * len(ACTIONS)
        chances[np.argmax(row)] += 1 - epsilon
        actions = [_choice(agent, state, epsilon) for _ in range(DRAWS)]
        _check_draws(actions, chances, {"Q-values": row, "epsilon": epsilon})


def _choice(agent: Any, state: np.ndarray, epsilon: float) -> int:
    """The agent's choice, if that is an action and has left the Q-values as they were."""
    row = list(agent.q_values(state))
    action = agent.choose_action(state, epsilon)
    if not isinstance(action, int | np.integer) or action not in ACTIONS:
        raise wrong("That is no action.", {"Q-values": row, "epsilon": epsilon}, "0, 1 or 2", repr(action))
    if list(agent.q_values(state)) != row:
        raise wrong("Choosing must not change the Q-values.", {"epsilon": epsilon}, row, agent.q_values(state))
    return int(action)


def _check_draws(actions: list[int], chances: list[float], given: Mapping[str, object]) -> None:
    counts = [actions.count(action) for action in ACTIONS]
    if not all(map(is_by_chance, counts, chances)):
        what = f"In {DRAWS} calls, the actions 0, 1 and 2 must come up about this often."
        raise wrong(what, given, np.round(np.multiply(chances, DRAWS)), counts)


def check_reinforce(settings: Settings, random: np.random.Generator) -> None:
    """`advantages` gives the standardised returns, and `choose_action` draws from the policy."""
    for moves in (3, 1, 6, 12):
        gamma = some_share(random)
        agent = cases.agent_without_network(settings, gamma=gamma)
        _check_advantages(agent, some_numbers(random, moves), gamma)
        _check_policy(agent, random)


def _check_advantages(agent: Any, rewards: np.ndarray, gamma: float) -> None:
    moves = len(rewards)
    returns = np.array([rewards[move:] @ gamma ** np.arange(moves - move) for move in range(moves)])
    right = (returns - returns.mean()) / (returns.std() + 1e-8)
    yours = agent.advantages(rewards.tolist())
    if not is_close(right, yours):
        given = {"rewards": rewards, "gamma": gamma, "right returns": returns}
        raise wrong("The advantages are wrong.", given, right, yours)


def _check_policy(agent: Any, random: np.random.Generator) -> None:
    shares = random.dirichlet([1] * len(ACTIONS))
    chances = (random.multinomial(32, shares) / 32).tolist()  # such fractions add up to exactly 1
    agent.q_values = lambda _: list(chances)
    actions = [agent.choose_action(np.zeros(11), 0.0) for _ in range(DRAWS)]
    _check_draws(actions, chances, {"probabilities": chances})

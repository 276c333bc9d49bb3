"""A policy-gradient learner has no Q-values: telling one from a Q-learner, and the one test of its learning."""

import contextlib
import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from snakekit import ACTIONS, BaseAgent
from snakekit.agent.base import StandingIn
from snakekit.display.legend import is_softmax
from snakelab.checks import fits, networks
from snakelab.checks.findings import Finding, fault, not_checked, tick
from snakelab.checks.learning import see_rule
from snakelab.checks.process import count_move
from snakelab.checks.pupils import Pupil, School
from snakelab.checks.settling import Settled
from snakelab.checks.world import GAMMA, MEAL, SPARE

_ASKED = 10  # times in each state
_HUGE_WEIGHTS = 30  # a softmax over them is all or nothing
_FAR_APART = 100  # for outputs that are no probabilities: more than any temperature
_TIE_BREAKS = np.array([-1e-9, 0, 1e-9])
_SELDOM = 0.05  # share of the moves that are not the highest output
_OFTEN = 0.25  # a draw among three near outputs gives about 2/3

_GAMES_PER_STRETCH = 50  # 300 moves
_MOST_STRETCHES = 12  # more games than most runs have
_HUGE_MEAL = MEAL._replace(reward=3 * MEAL.reward)  # a surprise to any learner of values
# Shares of the moves that are paid. A new policy has a third, give or take 0.03 in a stretch.
_HAS_LEARNED = 0.5  # five times that above it,
_HAS_UNLEARNED = 0.17  # and as far below


def draws_by_its_outputs(agent: BaseAgent, states: Sequence[ArrayLike]) -> bool:
    """Whatever epsilon is: at random while they are close, and always the highest once they are far apart.

    This spoils the agent.
    """
    ask = agent.q_values

    def close(state: ArrayLike) -> list[float]:
        return (np.ravel(ask(state)) + _TIE_BREAKS).tolist()

    def far_apart(state: ArrayLike) -> list[float]:
        row = np.ravel(ask(state))
        height = 1 if is_softmax(row) else _FAR_APART
        return (height * np.eye(len(ACTIONS))[row.argmax()]).tolist()

    def share_not_highest() -> float:
        is_highest = [
            agent.choose_action(state, 1.0) == np.argmax(agent.q_values(state)) for state in [*states] * _ASKED
        ]
        return 1 - float(np.mean(is_highest))

    with contextlib.suppress(Exception):  # it may not suit made-up outputs
        with StandingIn(agent, "q_values", close):
            is_random_at_first = share_not_highest() > _OFTEN
        networks.scramble(agent, _HUGE_WEIGHTS)  # for a choice that asks the network itself
        with StandingIn(agent, "q_values", far_apart):
            return is_random_at_first and share_not_highest() < _SELDOM
    return False


def has_no_q_values(settled: Settled, pupil: Pupil) -> bool:
    """For one that draws by its outputs, and whose values are not right. A policy cannot raise one output alone."""
    if settled.rule or (settled.state != "diverged" and fits.holds_rewards(settled.q, fits.LAST_MOVES)):
        return False
    if settled.state == "diverged":
        return bool(pupil.optimizers.updates())
    before = pupil.q_values(MEAL.state)
    pupil.play([_HUGE_MEAL])
    has_changed = pupil.q_values(MEAL.state) != before
    return np.flatnonzero(has_changed).tolist() != [MEAL.action]


def check_policy(school: School) -> Finding:
    """In each state one action earns 10, and the others cost 10. The agent makes its own moves, as it must."""
    pupil = school.as_it_is(gamma=GAMMA)
    for _ in range(_MOST_STRETCHES):
        share = float(np.mean([_play_for_pay(pupil) for _ in range(_GAMES_PER_STRETCH)]))
        if share > _HAS_LEARNED:
            return tick("sign", "A move that is paid becomes more likely.")
        if share < _HAS_UNLEARNED:
            seen = f"A move that is paid becomes less likely: in our test, from a third of all moves to {share:.0%}."
            return fault("sign", f"{seen} Look for a wrong sign in the loss or the step. {see_rule(pupil.agent)}")
    games = _MOST_STRETCHES * _GAMES_PER_STRETCH
    return not_checked("sign", f"In {games} short games, the moves that were paid became neither more nor less likely.")


def _play_for_pay(pupil: Pupil) -> float:
    """One game through the world's states, in random order. It returns the share of the moves that were paid."""
    agent = pupil.agent
    order = [*pupil.random.permutation(SPARE).tolist(), SPARE]
    paid = []
    for number, following in itertools.pairwise(order):
        count_move()
        state = pupil.state(number)
        action = agent.choose_action(state, 0.0)
        paid.append(action == number % len(ACTIONS))
        reward = MEAL.reward if paid[-1] else -MEAL.reward
        move = state, action, reward, pupil.state(following), following == SPARE
        agent.train_short_memory(*move)
        agent.remember(*move)
    agent.replay_new()
    return float(np.mean(paid))

"""The figures of `explain`: what --json prints, and what the report is written from."""

import math
from collections import Counter
from statistics import fmean
from typing import Literal, TypedDict

import numpy as np

from snakeClass import Settings
from snakekit.display.scene import MOVES
from snakelab.commands.explain.facts import AVOIDABLE, Bits, Facts, returns_of
from snakelab.players.base import Agent
from snakelab.players.measure import count_endings

_MOST_STATES = 8  # in a table
_RULE = ("gamma", "food_reward", "crash_reward")  # the settings that decide a return


class StateRow(TypedDict):
    """One state, and what the agent does in it."""

    state: list[str]  # the names of the inputs that are 1
    visits: int
    crashes: int
    q_values: list[float | None]  # None where one is not finite, which JSON cannot hold
    action: int


class QAgainstReturn(TypedDict):
    """What the agent expected of its moves, beside what followed them under these rewards and this discount."""

    gamma: float
    food_reward: float
    crash_reward: float
    assumed: list[str]  # those of the three that the agent does not record
    mean_q: float
    mean_return: float


class Summary(TypedDict):
    """The object that `explain --json` prints."""

    agent: str
    seed: int | None
    board_width: int
    board_height: int
    games: int
    moves: int
    actions: dict[str, int]  # how often each move was made
    mean: float
    endings: dict[str, int]
    avoidable_crashes: float  # as a share of the games
    most_visited: list[StateRow] | None
    deadliest: list[StateRow] | None
    weights: dict[str, float]  # of a linear agent's features
    outputs: Literal["probabilities", "Q-values"]
    q_against_return: QAgainstReturn | None


def summary_of(agent: Agent, name: str, settings: Settings, facts: Facts) -> Summary:
    """The figures of the games in `facts`, which the agent played under these settings."""
    episodes = facts.episodes
    return {
        "agent": name,
        "seed": settings.seed,
        "board_width": settings.board_width,
        "board_height": settings.board_height,
        "games": len(episodes),
        "moves": facts.visits.total(),
        "actions": {move: facts.actions[action] for action, move in enumerate(MOVES)},
        "mean": fmean(episode.score for episode in episodes),
        "endings": count_endings(settings.new_game(0).endings, (episode.ending for episode in episodes)),
        "avoidable_crashes": fmean(episode.crash == AVOIDABLE for episode in episodes),
        "most_visited": _commonest_states(facts, facts.visits),
        "deadliest": _commonest_states(facts, facts.crashes),
        "weights": dict(agent.legend.weights),
        "outputs": "probabilities" if agent.legend.are_probabilities else "Q-values",
        "q_against_return": _q_against_return(agent, facts, settings),
    }


def _commonest_states(facts: Facts, counts: Counter[Bits | None]) -> list[StateRow] | None:
    """The states with the highest counts. None unless a few bits decide the agent's moves."""
    if not facts.follows_bits:
        return None
    rows = []
    for bits, _ in counts.most_common(_MOST_STATES):
        move = facts.first_visit[bits]
        row = StateRow(
            state=list(bits or ()),
            visits=facts.visits[bits],
            crashes=facts.crashes[bits],
            q_values=[value if math.isfinite(value) else None for value in move.q_values],
            action=move.action,
        )
        rows.append(row)
    return rows


def _q_against_return(agent: Agent, facts: Facts, settings: Settings) -> QAgainstReturn | None:
    """None where the outputs are no estimates of the return."""
    predicted = [value for episode in facts.episodes for value in episode.chosen_q]
    if facts.is_softmax or not agent.estimates_return or not np.isfinite(predicted).all():
        return None
    rule = {key: agent.trained_with.get(key, getattr(settings, key)) for key in _RULE}
    return {
        "gamma": rule["gamma"],
        "food_reward": rule["food_reward"],
        "crash_reward": rule["crash_reward"],
        "assumed": [key for key in _RULE if key not in agent.trained_with],
        "mean_q": fmean(predicted),
        "mean_return": fmean(value for episode in facts.episodes for value in returns_of(episode, **rule)),
    }


def headlines(summary: Summary) -> list[str]:
    """The few sentences that the console shows, and that the report opens with."""
    games = summary["games"]
    board = f"{summary['board_width']}x{summary['board_height']}"
    endings = [f"{count} {ending}" for ending, count in Counter(summary["endings"]).most_common() if count]
    shares = [f"{count / summary['moves']:.0%} {move}" for move, count in summary["actions"].items()]
    return [
        f"Games: {games} on {board}, seed {summary['seed']}, without learning or exploring.",
        f"Mean score: {summary['mean']:.1f}. Endings: {', '.join(endings)}.",
        f"Moves: {', '.join(shares)}.",
        f"It crashed {AVOIDABLE} in {round(summary['avoidable_crashes'] * games)} of {games} games.",
    ]

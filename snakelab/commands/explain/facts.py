"""What `explain` finds out: it plays games, and counts what the agent saw, expected and did."""

import itertools
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from snakeClass import Game, Settings
from snakekit.agent.game_copies import snapshot
from snakekit.agent.game_view import ACTIONS, Cell
from snakekit.agent.state import ELEVEN_BITS, names_of
from snakekit.display.legend import is_softmax
from snakekit.user_code.probes import lay_out
from snakelab.players.base import Agent
from snakelab.players.measure import numbered_game

LAST_MOVES = (12, 6, 3, 2, 1)  # those of a filmstrip, counted back from the end
HEADINGS = {"up": (0, -1), "right": (1, 0), "down": (0, 1), "left": (-1, 0)}
DANGERS = ((), (0,), (2,), (1,), (0, 2), (0, 1), (2, 1))  # the fatal actions; with all three there is no choice
AROUND = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]  # where the head may be, seen from the food
AVOIDABLE, TRAPPED = "with a safe move at hand", "with no safe move left"
_MOST_BITS = 24  # with more, states seldom come twice

Bits = tuple[str, ...]  # a state, as the names of its inputs that are 1


class Move(NamedTuple):
    game: Game  # just before the move
    action: int
    bits: Bits | None = None  # None where the state is not a few bits
    q_values: Sequence[float] = ()


class Episode(NamedTuple):
    number: int
    score: int
    ending: str
    crash: str  # AVOIDABLE, TRAPPED, or empty for any other ending
    last_moves: list[Move]
    chosen_q: list[float]  # for each move; empty for a scripted baseline
    meals: list[bool]  # for each move


class Arrow(NamedTuple):
    step: Cell  # on the board: the policy's move in one state
    is_fatal: bool
    was_seen: bool


@dataclass
class Facts:
    episodes: list[Episode] = field(default_factory=list)
    visits: Counter[Bits | None] = field(default_factory=Counter)
    crashes: Counter[Bits | None] = field(default_factory=Counter)
    actions: Counter[int] = field(default_factory=Counter)
    first_visit: dict[Bits | None, Move] = field(default_factory=dict)
    follows_bits: bool = True  # the state is a few bits, and the same bits always led to the same move
    is_softmax: bool = True


def play_and_count(agent: Agent, settings: Settings, enough_moves: float) -> Facts:
    """Play the games that `evaluate` would, but start no new one after `enough_moves`."""
    facts = Facts()
    while len(facts.episodes) < settings.games and facts.visits.total() < enough_moves:
        number = len(facts.episodes) + 1
        game = numbered_game(settings, number)
        recent = deque[Move](maxlen=max(LAST_MOVES))
        chosen_q = []
        meals = []
        while not game.ending:
            move = Move(snapshot(game), agent.act(game))
            if facts.follows_bits or agent.estimates_return:  # else only the filmstrips need its view
                move = _look(agent, move)
            recent.append(move)
            facts.visits[move.bits] += 1
            facts.actions[move.action] += 1
            first = facts.first_visit.setdefault(move.bits, move)
            facts.follows_bits &= move.bits is not None and move.action == first.action
            if move.q_values:
                facts.is_softmax &= is_softmax(move.q_values)
                chosen_q.append(move.q_values[move.action])
            game.step(move.action)
            meals.append(game.player.just_ate)
        crash = ""
        if game.crashed:
            is_trapped = all(move.game.danger(action) for action in ACTIONS if action != move.action)
            crash = TRAPPED if is_trapped else AVOIDABLE
            facts.crashes[move.bits] += 1
        last_moves = [move if move.q_values else _look(agent, move) for move in recent]
        facts.episodes.append(Episode(number, game.score, game.ending, crash, last_moves, chosen_q, meals))
    return facts


def _look(agent: Agent, move: Move) -> Move:
    state, q_values = agent.view(move.game)
    bits = None
    if np.size(state) <= _MOST_BITS and set(values := np.ravel(state).tolist()) <= {0, 1}:
        bits = tuple(itertools.compress(names_of(state), values))
    return Move(move.game, move.action, bits, list(q_values))


def policy_of(agent: Agent, facts: Facts) -> dict[tuple[Cell, tuple[int, ...], Cell], Arrow] | None:
    played = facts.episodes[0].last_moves[0].game
    if not facts.follows_bits or tuple(names_of(agent.view(played)[0])) != ELEVEN_BITS:
        return None
    policy = {}
    for heading, dangers, (x, y) in itertools.product(HEADINGS.values(), DANGERS, AROUND):
        game = _made_up(played, (4 + 2 * x, 4 + 2 * y), heading, dangers)
        move = _look(agent, Move(game, agent.act(game)))
        if move.action != facts.first_visit.get(move.bits, move).action:
            return None
        arrow = Arrow(game.player.heading_after(move.action), move.action in dangers, move.bits in facts.visits)
        policy[heading, dangers, (x, y)] = arrow
    return policy


def _made_up(played: Game, head: Cell, heading: Cell, dangers: tuple[int, ...]) -> Game:
    """A position with the food at (4, 4) and just these dangers, whatever walls the game has."""
    game = snapshot(played)
    game.width = game.height = 9
    lay_out(game, [head], heading, (4, 4))
    lay_out(game, [head, *map(game.player.next_head, dangers)], heading, (4, 4))
    vars(game)["danger"] = lambda action: "self" if action in dangers else None
    return game


def returns_of(episode: Episode, gamma: float, food_reward: float, crash_reward: float) -> list[float]:
    rewards = [food_reward if ate else 0 for ate in episode.meals]
    if episode.crash:
        rewards[-1] = crash_reward
    return list(itertools.accumulate(reversed(rewards), lambda later, reward: reward + gamma * later))[::-1]


def typical_endings(facts: Facts) -> list[tuple[Episode, int]]:
    groups: dict[tuple[str, str], list[Episode]] = {}
    for episode in sorted(facts.episodes, key=lambda episode: episode.score):
        groups.setdefault((episode.crash, episode.ending), []).append(episode)
    return [(group[len(group) // 2], len(group)) for group in sorted(groups.values(), key=len, reverse=True)]

"""Everything that can play a game, behind one small interface."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from DQN import DQNAgent
from snakeClass import Game
from snakekit.game_view import ACTIONS, STRAIGHT
from snakekit.storage.agent_files import check_fits_get_state, find_agent_file, read_network
from snakelab.base_agent import Agent

__all__ = ["Agent", "load_agent"]

_MOST_STATES_KEPT = 10_000


class NetworkAgent(Agent):
    def __init__(self, network: Callable[[np.ndarray], np.ndarray]) -> None:
        self._network = network
        self._moves: dict[bytes, int] = {}  # by state: the same few hundred come up again and again

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        if len(self._moves) > _MOST_STATES_KEPT:
            self._moves.clear()
        states = [np.asarray(DQNAgent.get_state(game), np.float32).tobytes() for game in games]
        if new := [state for state in dict.fromkeys(states) if state not in self._moves]:
            outputs = self._network(np.frombuffer(b"".join(new), np.float32).reshape(len(new), -1))
            self._moves.update(zip(new, outputs.argmax(axis=1).tolist(), strict=True))
        return [self._moves[state] for state in states]

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        state = DQNAgent.get_state(game)
        return state, self._network(np.array([state]))[0].tolist()


class _RandomAgent(Agent):
    """Any of the three moves, fatal or not."""

    def __init__(self, seed: int | None) -> None:
        self._random = random.Random(seed)

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        return [self._random.choice(ACTIONS) for _ in games]


class _GreedyAgent(Agent):
    """The safe move that ends nearest the food. Ties go left, up, down, right on the board."""

    _TIE_ORDER = ((-1, 0), (0, -1), (0, 1), (1, 0))

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        return [self._choose(game) for game in games]

    def _choose(self, game: Game) -> int:
        def rank(action: int) -> tuple[int, int]:
            (x, y), (food_x, food_y) = game.player.next_head(action), game.food.position
            return abs(x - food_x) + abs(y - food_y), self._TIE_ORDER.index(game.player.heading_after(action))

        return min((action for action in ACTIONS if not game.danger(action)), key=rank, default=STRAIGHT)


def load_agent(agent: str | Path, seed: int | None = None, game: Game | None = None) -> Agent:
    """An agent from a file, a run folder, a shipped agent's name, "random" or "greedy".

    Only "random" uses the seed. `game` is a sample of those to be played, which the agent must fit.
    An agent that cannot be loaded raises a ValueError that says why.
    """
    if agent == "random":
        return _RandomAgent(seed)
    if agent == "greedy":
        return _GreedyAgent()
    path = find_agent_file(agent)
    network = read_network(path)
    if network.kind == "champion":
        from snakelab.champion.agent import Champion  # here, because only it needs Numba

        return Champion(network, path, game or Game())
    check_fits_get_state(network, path, DQNAgent.get_state(game or Game()))
    return NetworkAgent(network)

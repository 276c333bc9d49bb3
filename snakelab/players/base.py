"""What every command may ask of a player, and the two simplest: `random` and `greedy`."""

import functools
import random
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from DQN import DQNAgent
from snakeClass import Game, Settings
from snakekit.agent.game_view import ACTIONS, STRAIGHT
from snakekit.display.legend import Legend

BOARD = ("board_width", "board_height", "grow_share", "grow_limit")


class Agent:
    trained_with: Mapping[str, Any] = MappingProxyType({})  # the settings of its training, if its file has them
    notes: Sequence[str] = ()  # what had to be assumed in loading it
    estimates_return = True  # its Q-values, if it has any, are in the units of the rewards
    legend = Legend()
    games_at_once = 250  # that it may be asked to play side by side

    @functools.cached_property
    def game_settings(self) -> Settings:
        """Those under which it plays. A command sets them."""
        return Settings(variant=None)

    def act(self, game: Game) -> int:
        """The move to make: 0 straight, 1 right, 2 left."""
        return self.act_in_each([game])[0]

    def q_values(self, game: Game) -> list[float]:
        """What it expects of going straight, right and left. A scripted baseline has none, and gives an empty list."""
        return list(self.view(game)[1])

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        """Override this or `act`."""
        return [self.act(game) for game in games]

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        """What the window's panel shows: the state, and the Q-values if there are any."""
        return self.game_settings.state_seen_by(DQNAgent, game), ()


class RandomAgent(Agent):
    def __init__(self, seed: int | None) -> None:
        self._random = random.Random(seed)

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        return [self._random.choice(ACTIONS) for _ in games]


class GreedyAgent(Agent):
    """The safe move that ends nearest the food. Ties go by heading: left, up, down, right on the board."""

    def act(self, game: Game) -> int:
        def rank(action: int) -> tuple[int, tuple[int, int]]:
            (x, y), (food_x, food_y) = game.player.next_head(action), game.food.position
            return abs(x - food_x) + abs(y - food_y), game.player.heading_after(action)

        return min((action for action in ACTIONS if not game.danger(action)), key=rank, default=STRAIGHT)

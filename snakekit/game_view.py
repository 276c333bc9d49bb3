"""What the lower layers need to know of a game, and of what an agent senses."""

import itertools
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

Cell = tuple[int, int]  # (x, y): x grows to the right, y downward
STRAIGHT, RIGHT, LEFT = ACTIONS = (0, 1, 2)
ENDINGS = ("wall", "self", "starved", "won")


class PlayerView(Protocol):
    body: list[Cell]
    heading: Cell
    just_ate: bool


class FoodView(Protocol):
    position: Cell


class GameView(Protocol):
    width: int
    height: int
    score: int
    steps: int
    ending: str | None

    @property
    def player(self) -> PlayerView: ...
    @property
    def food(self) -> FoodView: ...
    @property
    def done(self) -> bool: ...
    @property
    def crashed(self) -> bool: ...
    def things_to_draw(self) -> dict[Cell, str]: ...
    def is_wall(self, cell: Cell) -> bool: ...
    def danger(self, action: int) -> str | None: ...


class State(np.ndarray):
    """An array of numbers that knows their names, for the window's panel and the agent file."""

    names: tuple[str, ...] = ()


def named_state(**senses: float) -> State:
    state = np.fromiter(senses.values(), np.float32, len(senses)).view(State)
    state.names = tuple(senses)
    return state


def names_of(state: ArrayLike) -> Sequence[str]:
    """Numbered names stand in where an edited get_state returns a plain list or array."""
    return getattr(state, "names", ()) or [f"input_{place + 1}" for place in range(np.size(state))]


def check_position(game: GameView) -> None:
    """Refuse a position that no game could reach."""
    body, (heading_x, heading_y) = game.player.body, game.player.heading
    cells = [*body, game.food.position]
    steps = [(x - behind_x, y - behind_y) for (x, y), (behind_x, behind_y) in itertools.pairwise(body)]
    if not body or len(set(cells)) < len(cells):
        raise ValueError("The body needs at least one cell, and no cell may be used twice or hold the food.")
    if not all(x in range(game.width) and y in range(game.height) for x, y in cells):
        raise ValueError(f"The body and the food must lie on the {game.width}x{game.height} board.")
    if any(abs(x) + abs(y) != 1 for x, y in steps):
        raise ValueError("Each cell of the body must touch the one before it.")
    if (heading_x, heading_y) not in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        raise ValueError("The heading must be (1, 0), (-1, 0), (0, 1) or (0, -1).")
    if steps and steps[0] != (heading_x, heading_y):
        raise ValueError("The heading must point from the second cell to the head: list the body head first.")

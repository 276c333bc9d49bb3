"""What the lower layers need to know of a game, whose class is in snakeClass.py, above them."""

import itertools
from typing import Protocol

Cell = tuple[int, int]  # (x, y): x grows to the right, y downward
STRAIGHT, RIGHT, LEFT = ACTIONS = (0, 1, 2)


class PlayerView(Protocol):
    """What may be read of the snake."""

    body: list[Cell]  # head first
    heading: Cell  # one step forward, such as (1, 0) for right
    just_ate: bool
    cells: set[Cell]  # those of the body

    def heading_after(self, action: int) -> Cell: ...
    def next_head(self, action: int) -> Cell: ...


class FoodView(Protocol):
    """What may be read of the food."""

    position: Cell


class GameView(Protocol):
    """The type of a game, for annotations: what an agent may read of `Game` in snakeClass.py.

    DQN.py cannot name `Game` itself, because snakeClass.py imports DQN.py.
    """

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
    def is_free(self, cell: Cell) -> bool: ...
    def danger(self, action: int) -> str | None: ...


def check_position(game: GameView) -> None:
    """Raise a ValueError that says what is wrong, if the snake and the food lie as they could in no game."""
    body = game.player.body
    heading = tuple(game.player.heading)
    cells = [*body, game.food.position]
    steps = [(x - behind_x, y - behind_y) for (x, y), (behind_x, behind_y) in itertools.pairwise(body)]
    if not body or len(set(cells)) < len(cells):
        raise ValueError("The body needs at least one cell, and no cell may be used twice or hold the food.")
    if not all(x in range(game.width) and y in range(game.height) for x, y in cells):
        raise ValueError(f"The body and the food must lie on the {game.width}x{game.height} board.")
    if any(abs(x) + abs(y) != 1 for x, y in steps):
        raise ValueError("Each cell of the body must touch the one before it.")
    if heading not in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        raise ValueError("The heading must be (1, 0), (-1, 0), (0, 1) or (0, -1).")
    if steps and steps[0] != heading:
        raise ValueError("The heading must point from the second cell to the head: list the body head first.")

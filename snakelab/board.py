"""The board as a picture, drawn by `draw` in snakeClass.py."""

import numpy as np

import snakeClass
from snakekit.display.board import Draw, draw_board
from snakekit.display.paint import BACKGROUND, pygame

DRAW: Draw | None = getattr(snakeClass, "draw", None)  # without it, the board's place says what is missing


def picture_of(game: snakeClass.Game, side: int, margin: int = 0) -> tuple[np.ndarray, pygame.Rect]:
    """A square of pixels, as rows of red, green and blue, and where in it the board lies."""
    surface = pygame.Surface((side, side))
    surface.fill(BACKGROUND)
    board = draw_board(surface, surface.get_rect().inflate(-2 * margin, -2 * margin), game, DRAW)
    return pygame.surfarray.array3d(surface).swapaxes(0, 1), board

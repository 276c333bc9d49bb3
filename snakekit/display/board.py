"""Giving `draw` in snakeClass.py its place on a picture, and adding the frame and how the game ended."""

from collections.abc import Callable
from typing import Any

from snakekit.agent.game_copies import private_copy
from snakekit.agent.game_view import Cell, GameView
from snakekit.display.paint import BACKGROUND, CARD, FAINT, OFF, TEXT, pygame, rendered, write
from snakekit.display.walls import walls_of
from snakekit.system.console import UserError

Draw = Callable[[Any, pygame.Surface, float], None]  # the game, a surface of the board's size, and pixels to a cell


def draw_board(surface: pygame.Surface, area: pygame.Rect, game: GameView, draw: Draw | None) -> pygame.Rect:
    """Have the board drawn as large as fits in the area, and return where it lies.

    `draw` is None if the script has no such function. The board's place then says so.
    """
    cell = min(area.width / game.width, area.height / game.height)
    board = pygame.Rect(0, 0, round(game.width * cell), round(game.height * cell))
    board.center = area.center
    pygame.draw.rect(surface, OFF, board.inflate(4, 4), width=2, border_radius=3)
    if draw is None:
        surface.fill(CARD, board)
        write(surface, "snakeClass.py has no function `draw`.", 26, TEXT, midbottom=board.center)
        write(surface, "CHANGELOG.md says how to add it.", 22, FAINT, midtop=(board.centerx, board.centery + 10))
        return board
    draw(_copy_to_draw(game), surface.subsurface(board), cell)
    if game.ending:
        _write_ending(surface, board, game)
    return board


def ending_in_words(ending: str, crashed: bool) -> str:
    """Such as "Crash (wall)" or "Starved"."""
    return f"Crash ({ending})" if crashed else str(ending).capitalize()


def things_of(game: GameView) -> dict[Cell, pygame.Color]:
    """What `things_to_draw` gives, or a UserError if that cannot be drawn."""
    things = game.things_to_draw()
    try:
        return {(int(x), int(y)): pygame.Color(colour) for (x, y), colour in things.items()}
    except (AttributeError, TypeError, ValueError):
        raise UserError(
            f"things_to_draw gave {things!r:.200}, but must give a colour for each cell, "
            'such as {(3, 4): "purple"}: a name that pygame knows, or like "#a020f0" or (160, 32, 240).'
        ) from None


def _copy_to_draw(game: GameView) -> GameView:
    """A copy, so that drawing cannot change the game. Its `is_wall` also names the cells that only `danger` knows."""
    walls = walls_of(game)
    things = things_of(game)
    copied: Any = private_copy(game)
    copied.is_wall = lambda cell: cell in walls or not (0 <= cell[0] < game.width and 0 <= cell[1] < game.height)
    copied.things_to_draw = lambda: things
    return copied


def _write_ending(surface: pygame.Surface, board: pygame.Rect, game: GameView) -> None:
    """In the other half than the head, so that it doesn't hide what happened."""
    _, head_y = game.player.body[0]
    is_head_above = head_y + 0.5 < game.height / 2
    y = board.top + board.height * (3 if is_head_above else 1) // 4
    words = rendered(ending_in_words(str(game.ending), game.crashed), 32, TEXT)
    box = words.get_rect(center=(board.centerx, y))
    pygame.draw.rect(surface, BACKGROUND, box.inflate(36, 22), border_radius=10)
    surface.blit(words, box)

"""The one drawing routine, for the window, recordings and Gymnasium's frames."""

import functools
import itertools
import math

from snakekit.agent.game_view import Cell, GameView
from snakekit.display import paint
from snakekit.display.paint import BACKGROUND, FAINT, GOLD, GREEN, OFF, RED, TEXT, pygame, rendered, write
from snakekit.display.panel import draw_panel
from snakekit.display.scene import Overview, Scene
from snakekit.display.walls import walls_of
from snakekit.system.console import UserError

SIZE = (1020, 700)
SIZE_WITHOUT_PANEL = (608, 700)
BOARD_AREA = pygame.Rect(24, 88, 560, 560)
_PANEL_AREA = pygame.Rect(608, 88, 388, 560)
_BODY_SHADES = [pygame.Color(GREEN).lerp(paint.TEAL, shade / 31) for shade in range(32)]


def draw_scene(surface: pygame.Surface, scene: Scene, overview: Overview) -> None:
    surface.fill(BACKGROUND)
    _draw_header(surface, scene, overview)
    draw_board(surface, BOARD_AREA, scene.game)
    if surface.get_width() > _PANEL_AREA.left:
        draw_panel(surface, _PANEL_AREA, scene, overview)
    x, y = 24, 674
    for key, meaning in overview.keys:  # a row of key caps along the bottom
        cap = rendered(key, 20, TEXT).get_rect(midleft=(x + 8, y)).inflate(16, 10)
        pygame.draw.rect(surface, OFF, cap, border_radius=5)
        write(surface, key, 20, TEXT, center=cap.center)
        x = write(surface, meaning, 20, FAINT, midleft=(cap.right + 7, y)).right + 20


def _draw_header(surface: pygame.Surface, scene: Scene, overview: Overview) -> None:
    figures = [
        (24, "SCORE", str(scene.game.score), ""),
        (134, "HIGHEST", str(max([0, scene.game.score, *overview.scores])), ""),
        (244, "GAME", f"{scene.number:,}", f"of {overview.games:,}" if overview.games else ""),
    ]
    if overview.seconds_left is not None:  # games grow longer while the agent learns, so an early estimate is too low
        figures.append((444, "TIME LEFT", _duration(overview.seconds_left), "or more" if overview.epsilon else "or so"))
    for x, name, value, rest in figures:
        write(surface, name, 18, FAINT, topleft=(x, 20))
        box = write(surface, value, 46, GREEN if name == "SCORE" else TEXT, topleft=(x, 39))
        write(surface, rest, 22, FAINT, topleft=(box.right + 6, 51))
    right = surface.get_width() - 24
    if overview.exploration:
        measure, amount = overview.exploration
        write(surface, f"Exploring with {measure[:24]} {amount:.3g}", 24, GOLD, topright=(right, 18))
    elif overview.epsilon:
        percent = round(100 * overview.epsilon, 0 if overview.epsilon >= 0.01 else 2)
        write(surface, f"Still exploring: {percent:g}% of its moves are random", 24, GOLD, topright=(right, 18))
    write(surface, overview.status, 24, TEXT, topright=(right, 50))


def _duration(seconds: float) -> str:
    if seconds < 55:
        return f"{5 * max(1, round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 100 * 60 else f"{seconds / 3600:.0f} h"


def draw_board(surface: pygame.Surface, area: pygame.Rect, game: GameView) -> pygame.Rect:
    cell = min(area.width / game.width, area.height / game.height)
    tiles = _tiles(game.width, game.height, cell)
    board = surface.blit(tiles, tiles.get_rect(center=area.center))
    pygame.draw.rect(surface, OFF, board.inflate(4, 4), width=2, border_radius=3)
    gap = int(cell * 0.12)

    def square(position: Cell) -> pygame.Rect:
        left, top, right, bottom = (round(cell * (at + step)) for step in (0, 1) for at in position)
        return pygame.Rect(board.x + left + gap, board.y + top + gap, right - left - 2 * gap, bottom - top - 2 * gap)

    for wall in walls_of(game):
        pygame.draw.rect(surface, paint.WALL, square(wall).inflate(2 * gap - 1, 2 * gap - 1), border_radius=gap)
    if game.ending != "won":
        food = square(game.food.position)
        pygame.draw.circle(surface, RED, food.center, max(3, cell * 0.38))
        if cell >= 12:
            pygame.draw.circle(surface, GREEN, (food.centerx + cell * 0.16, food.top + cell * 0.02), cell * 0.12)
    for position, colour in things_of(game):
        pygame.draw.circle(surface, colour, square(position).center, max(3, cell * 0.38))

    body = game.player.body
    squares = [square(position) for position in body]
    rounding = int(cell * 0.3)
    for place, (ahead, behind) in reversed(list(enumerate(itertools.pairwise(squares)))):
        colour = _BODY_SHADES[(place + 1) * (len(_BODY_SHADES) - 1) // len(squares)]
        are_joined = math.dist(body[place], body[place + 1]) <= 1  # not where the snake wraps around an edge
        pygame.draw.rect(surface, colour, ahead.union(behind) if are_joined else behind, border_radius=rounding)
    pygame.draw.rect(surface, RED if game.crashed else TEXT, squares[0].inflate(gap, gap), border_radius=rounding)
    if cell >= 12:
        forward = pygame.Vector2(game.player.heading) * cell
        for side in (-90, 90):
            eye = squares[0].center + forward * 0.15 + forward.rotate(side) * 0.2
            pygame.draw.circle(surface, BACKGROUND, eye, cell * 0.1)
    if game.ending:  # in the other half than the head, so that it doesn't hide what happened
        y = board.centery + (1 if squares[0].centery < board.centery else -1) * board.height // 4
        words = rendered(ending_in_words(game.ending, game.crashed), 32, TEXT)
        box = words.get_rect(center=(board.centerx, y))
        pygame.draw.rect(surface, BACKGROUND, box.inflate(36, 22), border_radius=10)
        surface.blit(words, box)
    return board


def ending_in_words(ending: str, crashed: bool) -> str:
    return f"Crash ({ending})" if crashed else str(ending).capitalize()


def things_of(game: GameView) -> list[tuple[Cell, pygame.Color]]:
    things = game.things_to_draw()
    try:
        return [((int(x), int(y)), pygame.Color(colour)) for (x, y), colour in things.items()]
    except (AttributeError, TypeError, ValueError):
        rule = 'a colour for each cell, such as {(3, 4): "purple"}: a name that pygame knows, or like "#a020f0"'
        raise UserError(f"things_to_draw gave {things!r:.200}, but must give {rule} or (160, 32, 240).") from None


@functools.lru_cache(maxsize=2)
def _tiles(width: int, height: int, cell: float) -> pygame.Surface:
    tiles = pygame.Surface((round(width * cell), round(height * cell)))
    tiles.fill(paint.CARD)
    if cell >= 6:
        for x, y in itertools.product(range(width), range(height)):
            colour = paint.TILE if (x + y) % 2 else paint.CARD
            tiles.fill(colour, (round(x * cell), round(y * cell), cell + 1, cell + 1))
    return tiles

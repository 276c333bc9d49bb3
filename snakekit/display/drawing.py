"""The one drawing routine, for the window, recordings and Gymnasium's frames."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from snakekit.display.quiet_pygame import pygame
from snakekit.game_view import Cell, GameView, names_of

SIZE = (1020, 700)
SIZE_WITHOUT_PANEL = (608, 700)
BOARD_AREA = pygame.Rect(24, 88, 560, 560)
_PANEL_LEFT, _PANEL_WIDTH = 608, 388

Colour = tuple[int, int, int]
BACKGROUND, CARD, TILE = (15, 20, 30), (25, 32, 46), (30, 38, 54)
TEXT, FAINT, OFF = (232, 237, 245), (140, 152, 172), (50, 61, 82)
GREEN, TEAL, RED, GOLD, BLUE = (
    (134, 239, 152),
    (24, 132, 150),
    (251, 105, 110),
    (250, 204, 92),
    (110, 170, 250),
)

_MOVES = ("straight", "right", "left")
_ENDINGS = {"wall": "Hit the wall", "self": "Hit itself", "starved": "Starved", "won": "The board is full!"}


@dataclass
class Scene:
    """Everything in one frame."""

    game: GameView
    number: int = 1
    epsilon: float | None = None  # None outside training
    state: ArrayLike = ()
    outputs: Sequence[float] = ()
    action: int | None = None
    scores: Sequence[int] = ()
    scores_title: str = "SCORES SO FAR"
    highest: int = 0
    status: str = ""
    keys: Sequence[tuple[str, str]] = ()


def draw_scene(surface: pygame.Surface, scene: Scene) -> None:
    surface.fill(BACKGROUND)
    figures = {
        "SCORE": scene.game.score,
        "HIGHEST": max(scene.highest, scene.game.score),
        "GAME": scene.number,
    }
    shown = {name: str(value) for name, value in figures.items()}
    if scene.epsilon is not None:
        shown["EXPLORATION"] = f"{scene.epsilon:.0%}"
    for place, (name, value) in enumerate(shown.items()):
        write(surface, name, 18, FAINT, topleft=(24 + 145 * place, 20))
        write(surface, value, 46, GREEN if place == 0 else TEXT, topleft=(24 + 145 * place, 39))
    write(surface, scene.status, 24, GOLD, midright=(surface.get_width() - 24, 55))

    draw_board(surface, BOARD_AREA, scene.game)
    if surface.get_width() > _PANEL_LEFT:
        _draw_senses(surface, _card(surface, 88, 196, "WHAT THE AGENT SEES"), scene.state)
        _draw_outputs(surface, _card(surface, 296, 148, "WHAT IT THINKS OF EACH MOVE"), scene)
        _draw_scores(surface, _card(surface, 456, 192, scene.scores_title), scene)
    _draw_keys(surface, scene.keys)


def draw_board(surface: pygame.Surface, area: pygame.Rect, game: GameView) -> None:
    """The board, as large as fits in the area."""
    cell = min(area.width / game.width, area.height / game.height)
    tiles = _tiles(game.width, game.height, cell)
    board = surface.blit(tiles, tiles.get_rect(center=area.center))
    pygame.draw.rect(surface, OFF, board.inflate(4, 4), width=2, border_radius=3)
    gap = int(cell * 0.12)

    def square(position: Cell) -> pygame.Rect:
        left, top, right, bottom = (round(cell * (at + step)) for step in (0, 1) for at in position)
        return pygame.Rect(board.x + left + gap, board.y + top + gap, right - left - 2 * gap, bottom - top - 2 * gap)

    if game.ending != "won":
        food = square(game.food.position)
        pygame.draw.circle(surface, RED, food.center, max(3, cell * 0.38))
        if cell >= 12:
            pygame.draw.circle(surface, GREEN, (food.centerx + cell * 0.16, food.top + cell * 0.02), cell * 0.12)

    squares = [square(position) for position in game.player.body]
    rounding = int(cell * 0.3)
    for place, (ahead, behind) in reversed(list(enumerate(itertools.pairwise(squares)))):
        colour = _BODY_SHADES[(place + 1) * (len(_BODY_SHADES) - 1) // len(squares)]
        pygame.draw.rect(surface, colour, ahead.union(behind), border_radius=rounding)
    head_colour = RED if game.ending in ("wall", "self") else TEXT
    pygame.draw.rect(surface, head_colour, squares[0].inflate(gap, gap), border_radius=rounding)
    if cell >= 12:
        forward = pygame.Vector2(game.player.heading) * cell
        for side in (-90, 90):
            eye = squares[0].center + forward * 0.15 + forward.rotate(side) * 0.2
            pygame.draw.circle(surface, BACKGROUND, eye, cell * 0.1)
    if game.ending:
        draw_banner(surface, board.center, _ENDINGS[game.ending])


def draw_banner(surface: pygame.Surface, centre: Cell, text: str) -> None:
    box = _rendered(text, 32, TEXT).get_rect(center=centre).inflate(36, 22)
    pygame.draw.rect(surface, BACKGROUND, box, border_radius=10)
    write(surface, text, 32, TEXT, center=centre)


def write(surface: pygame.Surface, text: str, size: int, colour: Colour, **anchor: tuple[float, float]) -> pygame.Rect:
    picture = _rendered(text, size, colour)
    return surface.blit(picture, picture.get_rect(**anchor))


def _card(surface: pygame.Surface, top: int, height: int, title: str) -> pygame.Rect:
    """Draw a titled box in the panel, and return the room inside it."""
    pygame.draw.rect(surface, CARD, (_PANEL_LEFT, top, _PANEL_WIDTH, height), border_radius=10)
    write(surface, title, 18, FAINT, topleft=(_PANEL_LEFT + 16, top + 14))
    return pygame.Rect(_PANEL_LEFT + 16, top + 38, _PANEL_WIDTH - 32, height - 52)


def _draw_senses(surface: pygame.Surface, area: pygame.Rect, state: ArrayLike) -> None:
    """A lamp for each input: a row for each first word of the names, or a plain grid if there are many."""
    senses = list(zip(names_of(state), np.ravel(state).tolist(), strict=True))
    groups = [(word, list(row)) for word, row in itertools.groupby(senses, lambda sense: sense[0].split("_")[0])]
    if len(groups) > 6 or any(len(row) > 4 for _, row in groups):
        _draw_many_senses(surface, area, senses)
        return
    pitch = min(48, area.height // max(1, len(groups)))
    for line, (word, row) in enumerate(groups):
        box = pygame.Rect(area.x + 68, area.y + line * pitch + pitch // 8, 67, pitch * 3 // 4)
        write(surface, word[:8], 22, TEXT, midleft=(area.x, box.centery))
        for name, value in row:
            lit = {"danger": RED, "food": GOLD}.get(word, BLUE)
            pygame.draw.rect(surface, lit if value else OFF, box, border_radius=7)
            label = name.partition("_")[2].replace("_", " ")[:9] if value in (0, 1) else f"{value:.3g}"
            write(surface, label or f"{value:g}", 20, BACKGROUND if value else FAINT, center=box.center)
            box.x += 73


def _draw_many_senses(surface: pygame.Surface, area: pygame.Rect, senses: list[tuple[str, float]]) -> None:
    lines = min(18, max(12, math.ceil(len(senses) / 3)))
    for place, (name, value) in enumerate(senses[: 3 * lines]):
        x, y = area.x + place // lines * 121, area.y + place % lines * (area.height + 10) // lines
        surface.fill(OFF, (x, y - 3, 18, 7))
        surface.fill(BLUE if value > 0 else RED, (x, y - 3, round(18 * min(1, abs(value))), 7))
        write(surface, name.replace("_", " ")[:18], 16, TEXT if value else FAINT, midleft=(x + 23, y))


def _draw_outputs(surface: pygame.Surface, area: pygame.Rect, scene: Scene) -> None:
    outputs = scene.outputs
    finite = [value for value in outputs if math.isfinite(value)]
    low, high = min([0, *finite]), max([1, *finite])
    for action, name in enumerate(_MOVES):
        y = area.y + 16 + 32 * action
        is_chosen = action == scene.action
        colour = TEXT if is_chosen else FAINT
        if is_chosen:
            pygame.draw.polygon(surface, GREEN, [(area.x, y - 6), (area.x + 9, y), (area.x, y + 6)])
        write(surface, name, 22, colour, midleft=(area.x + 16, y))
        track = pygame.Rect(area.x + 88, y - 8, 200, 16)
        pygame.draw.rect(surface, TILE, track, border_radius=4)
        value = outputs[action] if outputs else math.nan
        if value == -math.inf:  # how a champion marks a move that it may not choose
            write(surface, "fatal", 22, RED, midright=(area.right, y))
        elif math.isfinite(value):
            zero, end = (track.x + (place - low) / (high - low) * track.width for place in (0, value))
            bar = (min(zero, end), track.y, max(2, abs(end - zero)), track.height)
            pygame.draw.rect(surface, GREEN if is_chosen else TEAL if value > 0 else RED, bar, border_radius=4)
            write(surface, f"{value:.3f}" if abs(value) < 100 else f"{value:.3g}", 22, colour, midright=(area.right, y))
    if outputs and scene.action is not None and outputs[scene.action] < max(outputs):
        write(surface, "random move", 18, GOLD, topright=(area.right, area.y - 24))


def _draw_scores(surface: pygame.Surface, area: pygame.Rect, scene: Scene) -> None:
    chart = pygame.Rect(area.x + 32, area.y + 6, area.width - 32, area.height - 10)
    top = max(scene.highest, scene.game.score, 5)
    for value, y in ((top, chart.top), (0, chart.bottom)):
        pygame.draw.line(surface, OFF, (chart.left, y), (chart.right, y))
        write(surface, str(value), 18, FAINT, midright=(chart.left - 6, y))
    scores = scene.scores[:: 1 + len(scene.scores) // chart.width]  # at most one bar to a pixel
    pitch = chart.width / max(len(scores), 30)
    for place, score in enumerate(scores):
        height = max(1, round(chart.height * score / top))
        bar = (chart.x + place * pitch, chart.bottom - height, pitch - 1 if pitch > 5 else pitch + 1, height)
        surface.fill(BLUE, bar)


def _draw_keys(surface: pygame.Surface, keys: Sequence[tuple[str, str]]) -> None:
    x, y = 24, 674
    for key, meaning in keys:
        cap = _rendered(key, 20, TEXT).get_rect(midleft=(x + 8, y)).inflate(16, 10)
        pygame.draw.rect(surface, OFF, cap, border_radius=5)
        write(surface, key, 20, TEXT, center=cap.center)
        x = write(surface, meaning, 20, FAINT, midleft=(cap.right + 7, y)).right + 24


_BODY_SHADES = [pygame.Color(GREEN).lerp(TEAL, shade / 31) for shade in range(32)]


@functools.lru_cache(maxsize=2)
def _tiles(width: int, height: int, cell: float) -> pygame.Surface:
    tiles = pygame.Surface((round(width * cell), round(height * cell)))
    tiles.fill(CARD)
    if cell >= 6:
        for x, y in itertools.product(range(width), range(height)):
            tiles.fill(TILE if (x + y) % 2 else CARD, (round(x * cell), round(y * cell), cell + 1, cell + 1))
    return tiles


@functools.lru_cache(maxsize=512)
def _rendered(text: str, size: int, colour: Colour) -> pygame.Surface:
    return _font(size).render(text, True, colour)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)  # pygame's own font, so no system font is needed

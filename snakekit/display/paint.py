"""The window's colours, and writing in them."""

import functools

from snakekit.display.quiet_pygame import pygame

Colour = tuple[int, int, int]
BACKGROUND, CARD, TILE = (15, 20, 30), (25, 32, 46), (30, 38, 54)
TEXT, FAINT, OFF, WALL = (232, 237, 245), (140, 152, 172), (50, 61, 82), (104, 116, 140)
GREEN, TEAL, RED, GOLD, BLUE = (
    (134, 239, 152),
    (24, 132, 150),
    (251, 105, 110),
    (250, 204, 92),
    (110, 170, 250),
)


def write(surface: pygame.Surface, text: str, size: int, colour: Colour, **anchor: tuple[float, float]) -> pygame.Rect:
    picture = rendered(text, size, colour)
    return surface.blit(picture, picture.get_rect(**anchor))


@functools.lru_cache(maxsize=512)
def rendered(text: str, size: int, colour: Colour) -> pygame.Surface:
    return _font(size).render(text, True, colour)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)  # pygame's own font, so no system font is needed

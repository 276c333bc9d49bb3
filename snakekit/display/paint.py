"""pygame, imported without its greeting and its warnings; the colours around the board; and writing in them."""

import functools
import os
import warnings

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL turns SIGTERM into a window event
os.environ.setdefault("XDG_RUNTIME_DIR", os.devnull)  # or Wayland complains while SDL looks for a screen

with warnings.catch_warnings(action="ignore"):  # pygame warns of its own use of pkg_resources
    import pygame

Colour = tuple[int, int, int]
BACKGROUND = (15, 20, 30)
CARD = (25, 32, 46)
TILE = (30, 38, 54)
OFF = (50, 61, 82)
FAINT = (140, 152, 172)
TEXT = (232, 237, 245)
GREEN = (134, 239, 152)
TEAL = (24, 132, 150)
RED = (251, 105, 110)
GOLD = (250, 204, 92)
BLUE = (110, 170, 250)
DIM_BLUE = (48, 92, 160)
DIM_RED = (140, 56, 68)


def write(surface: pygame.Surface, text: str, size: int, colour: Colour, **anchor: tuple[float, float]) -> pygame.Rect:
    """Write one line, and return where it lies. `anchor` places it as it would a Rect: `center=(x, y)`."""
    picture = rendered(text, size, colour)
    return surface.blit(picture, picture.get_rect(**anchor))


@functools.lru_cache(maxsize=512)
def rendered(text: str, size: int, colour: Colour) -> pygame.Surface:
    """The text as a picture. Most words come again in every frame, so they are kept."""
    return _font(size).render(text, True, colour)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)  # pygame's own font, so no system font is needed

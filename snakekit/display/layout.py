"""One frame of the window or of a recording: the header, the board, the panel, and the keys along the bottom."""

from collections.abc import Sequence

from snakekit.display.board import Draw, draw_board
from snakekit.display.paint import BACKGROUND, FAINT, GOLD, GREEN, OFF, TEXT, pygame, rendered, write
from snakekit.display.panel import draw_panel
from snakekit.display.scene import Overview, Scene

SIZE = (1020, 700)
SIZE_WITHOUT_PANEL = (608, 700)
BOARD_AREA = pygame.Rect(24, 88, 560, 560)
_PANEL_AREA = pygame.Rect(608, 88, 388, 560)
_MARGIN = 24
_KEYS_Y = 674


def draw_scene(surface: pygame.Surface, scene: Scene, overview: Overview, draw: Draw | None) -> None:
    """Fill the surface with one frame. The panel is left out where the surface is too narrow for it."""
    surface.fill(BACKGROUND)
    _draw_figures(surface, scene, overview)
    _draw_status(surface, overview)
    draw_board(surface, BOARD_AREA, scene.game, draw)
    if surface.get_width() > _PANEL_AREA.left:
        draw_panel(surface, _PANEL_AREA, scene, overview)
    _draw_keys(surface, overview.keys)


def _draw_figures(surface: pygame.Surface, scene: Scene, overview: Overview) -> None:
    """The header's left side: each figure large, under its name, and perhaps with a few words after it."""

    def figure(x: int, name: str, value: str, after: str = "") -> None:
        write(surface, name, 18, FAINT, topleft=(x, 20))
        box = write(surface, value, 46, GREEN if name == "SCORE" else TEXT, topleft=(x, 39))
        write(surface, after, 22, FAINT, topleft=(box.right + 6, 51))

    figure(_MARGIN, "SCORE", str(scene.game.score))
    figure(134, "HIGHEST", str(max([0, scene.game.score, *overview.scores])))
    figure(244, "GAME", f"{scene.number:,}", f"of {overview.games:,}" if overview.games else "")
    if overview.seconds_left is not None:  # games grow longer while the agent learns, so an early estimate is too low
        figure(444, "TIME LEFT", _duration(overview.seconds_left), "or more" if overview.epsilon else "or so")


def _draw_status(surface: pygame.Surface, overview: Overview) -> None:
    """The header's right side: how much the agent explores, and the speed."""
    right = surface.get_width() - _MARGIN
    if overview.exploration:
        measure, amount = overview.exploration
        write(surface, f"Exploring with {measure[:24]} {amount:.3g}", 24, GOLD, topright=(right, 18))
    elif overview.epsilon:
        percent = round(100 * overview.epsilon, 0 if overview.epsilon >= 0.01 else 2)
        write(surface, f"Still exploring: {percent:g}% of its moves are random", 24, GOLD, topright=(right, 18))
    write(surface, overview.status, 24, TEXT, topright=(right, 50))


def _draw_keys(surface: pygame.Surface, keys: Sequence[tuple[str, str]]) -> None:
    x = _MARGIN
    for key, meaning in keys:
        cap = rendered(key, 20, TEXT).get_rect(midleft=(x + 8, _KEYS_Y)).inflate(16, 10)
        pygame.draw.rect(surface, OFF, cap, border_radius=5)
        write(surface, key, 20, TEXT, center=cap.center)
        words = write(surface, meaning, 20, FAINT, midleft=(cap.right + 7, _KEYS_Y))
        x = words.right + 20


def _duration(seconds: float) -> str:
    """Rounded so roughly that it does not flicker."""
    if seconds < 55:
        return f"{5 * max(1, round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 100 * 60 else f"{seconds / 3600:.0f} h"

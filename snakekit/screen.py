"""Opening a window where there is a screen, and doing without where there is none."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from snakekit.console import say
from snakekit.state import GameView
from snakekit.stopping import StopRequest


class BaseWindow:
    """What a loop may ask of a window, done with none. `Window` does it on a screen."""

    def start_game(self, number: int, epsilon: float | None = None) -> None:
        """A game begins."""

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        """Show the move about to be made, and return when it is time to make it."""

    def end_game(self, game: GameView) -> None:
        """The game has ended."""

    def wait_for(self, work: Callable[[], None]) -> None:
        """Do long work while the window keeps answering."""
        work()

    def show_picture(self, path: Path) -> None:
        """Show a picture until the user closes it."""


def has_screen() -> bool:
    """Start pygame's display, and no more: `pygame.init()` would start the sound system too."""
    from snakekit.quiet_pygame import pygame

    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("offscreen", "dummy")


@contextlib.contextmanager
def open_window(display: bool, speed: float, stop: StopRequest, scores: Sequence[int]) -> Iterator[BaseWindow]:
    if display and has_screen():
        from snakekit.window import Window

        with contextlib.closing(Window(speed, stop, scores)) as window:
            yield window
    else:
        if display:
            say("There is no screen here, so the run goes flat out without a window, and saves its plot.")
        yield BaseWindow()

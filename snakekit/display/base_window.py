"""Whether there is a screen, and the window of a run that has none."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from snakekit.agent.game_view import GameView
from snakekit.display.legend import Legend


class BaseWindow:
    def start_game(self, number: int, epsilon: float | None = None) -> None:
        """A game begins."""

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        """Show the move about to be made, and return when it is time to make it."""

    def showing_update(
        self, agent: Any, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> contextlib.AbstractContextManager[None]:
        """Around the agent's learning from this move. While paused, the panel then shows its numbers."""
        return contextlib.nullcontext()

    def show_exploration(self, name: str, value: float) -> None:
        """For this game, show the agent's own number in place of epsilon."""

    def show_legend(self, legend: Legend) -> None:
        """From now on, show the agent's numbers so."""

    def end_game(self, game: GameView) -> None:
        """The game has ended."""

    def wait_for(self, work: Callable[[], None]) -> None:
        """Do long work while the window keeps answering."""
        work()

    def show_picture(self, path: Path) -> None:
        """Show a picture until the user closes it."""


def has_screen() -> bool:
    """Start pygame's display, and no more: `pygame.init()` would start the sound system too."""
    from snakekit.display.paint import pygame

    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("offscreen", "dummy")

"""A person plays, under the agents' rules."""

import argparse
import time
from collections import deque

from snakeClass import Game
from snakekit.agent.game_view import ACTIONS, STRAIGHT, Cell
from snakekit.display.layout import SIZE_WITHOUT_PANEL, draw_scene
from snakekit.display.paint import pygame
from snakekit.display.scene import Overview, Scene
from snakekit.display.screen import has_screen
from snakekit.display.window import FRAME_SECONDS, Display
from snakekit.system.console import UserError, say
from snakekit.system.stopping import StopRequest
from snakelab.board import DRAW
from snakelab.players.choosing import settings_for
from snakelab.players.measure import numbered_game

_HEADINGS = {
    pygame.K_LEFT: (-1, 0), pygame.K_RIGHT: (1, 0), pygame.K_UP: (0, -1), pygame.K_DOWN: (0, 1),
    pygame.K_a: (-1, 0), pygame.K_d: (1, 0), pygame.K_w: (0, -1), pygame.K_s: (0, 1),
}  # fmt: skip
_KEYS = (("Arrows or WASD", "steer"), ("Space", "pause"), ("Q", "quit"))
_MOST_QUEUED = 3


class Steering:
    """From a person's keys, which are headings on the board, to turns. Quick presses wait, one for each move."""

    def __init__(self, game: Game) -> None:
        self._player = game.player
        self._queue: deque[Cell] = deque()

    def press(self, heading: Cell) -> None:
        """A key that would be no turn, straight on or straight back, does nothing."""
        x, y = self._queue[-1] if self._queue else self._player.heading
        if heading not in ((x, y), (-x, -y)) and len(self._queue) < _MOST_QUEUED:
            self._queue.append(heading)

    def next_action(self) -> int:
        """The turn that the oldest waiting key asks for, or else straight on."""
        if not self._queue:
            return STRAIGHT
        heading = self._queue.popleft()
        return next(action for action in ACTIONS if self._player.heading_after(action) == heading)


def run(flags: argparse.Namespace) -> int:
    """One game after another, until the person quits."""
    settings = settings_for(flags, [])
    if not has_screen():
        raise UserError("There is no screen here to play on. Run this on a desktop.")
    overview = Overview(keys=_KEYS)
    with StopRequest() as stop:
        display = Display(SIZE_WITHOUT_PANEL, stop)
        while not stop.requested:
            number = len(overview.scores) + 1
            _play_one(numbered_game(settings, number), number, settings.speed, overview, display)
    return stop.exit_code


def _play_one(game: Game, number: int, speed: float, overview: Overview, display: Display) -> None:
    """Until the person asks for the next game, or quits. `speed` is in moves a second."""
    steering = Steering(game)
    overview.status = "Steer to start"  # while there is a status, the snake waits
    due = time.perf_counter()
    while not display.stop.requested:
        draw_scene(display.canvas, Scene(game, number), overview, DRAW)
        display.flip()
        time.sleep(FRAME_SECONDS)
        for key in display.pressed_keys():
            if key == pygame.K_SPACE and game.ending:
                return
            if key == pygame.K_SPACE:
                overview.status = "" if overview.status else "Paused"
            elif key in _HEADINGS and not game.ending:
                steering.press(_HEADINGS[key])
                overview.status = ""
        if overview.status:
            due = time.perf_counter()  # or the time spent waiting would be made up with a double move
        elif time.perf_counter() >= due and not display.stop.requested:
            due = max(due + 1 / speed, time.perf_counter())
            game.step(steering.next_action())
            if game.ending:
                say(f"Game {number}      Score: {game.score}")
                overview.scores.append(game.score)
                overview.status = "Space: again"

"""The window: its keys, and the pace of moves and frames."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from numpy.typing import ArrayLike

from snakekit.display.base_window import BaseWindow
from snakekit.display.drawing import SIZE, Scene, draw_scene, write
from snakekit.display.quiet_pygame import pygame
from snakekit.game_view import GameView
from snakekit.stopping import StopRequest

FRAME_SECONDS = 1 / 60
_MOST_TIME_DRAWING = 0.1  # of all time, when the moves cannot keep up with the speed
_SLOWEST, _FASTEST = 1, 51_200
_KEYS = (
    ("Space", "pause"),
    ("N", "single step"),
    ("Up", "faster"),
    ("Down", "slower"),
    ("F", "flat out"),
    ("Q", "quit"),
)


class Display:
    """A resizable window that shows a canvas of fixed size."""

    def __init__(self, size: tuple[int, int]) -> None:
        pygame.display.init()
        desktop_width, desktop_height = pygame.display.get_desktop_sizes()[0]
        scale = min(1, desktop_width / size[0], 0.92 * desktop_height / size[1])
        pygame.display.set_caption("Snake Q-learning")
        pygame.display.set_mode((round(size[0] * scale), round(size[1] * scale)), pygame.RESIZABLE)
        self.canvas = pygame.Surface(size)

    def close(self) -> None:
        pygame.display.quit()

    def flip(self) -> None:
        screen = pygame.display.get_surface()
        if screen.get_size() == self.canvas.get_size():
            screen.blit(self.canvas, (0, 0))
        else:
            place = self.canvas.get_rect().fit(screen.get_rect())
            screen.fill(self.canvas.get_at((0, 0)))
            screen.blit(pygame.transform.smoothscale(self.canvas, place.size), place)
        pygame.display.flip()


def pressed_keys(stop: StopRequest) -> list[int]:
    """The keys pressed since the last call. Q, Escape and the close button request a stop."""
    keys = []
    for event in pygame.event.get():
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key in (pygame.K_q, pygame.K_ESCAPE)):
            stop.requested = True
        elif event.type == pygame.KEYDOWN:
            keys.append(event.key)
    return keys


class Window(BaseWindow):
    """Shows an agent at play. Once a stop is requested, it no longer holds the game back."""

    def __init__(self, speed: float, stop: StopRequest, scores: Sequence[int]) -> None:
        self._display = Display(SIZE)
        self._stop = stop
        self._helper = ThreadPoolExecutor(1)
        self._scene: Scene | None = None
        self._scores = list(scores)
        self._highest = max(scores, default=0)
        self._number = 1
        self._epsilon: float | None = None
        self._speed = speed or 100
        self._flat_out = speed == 0
        self._paused = False
        self._steps_allowed = 0
        self._last_move_at = time.perf_counter()
        self._last_frame_at = -math.inf
        self._drawing_seconds = 0.0

    def close(self) -> None:
        self._helper.shutdown()
        self._display.close()

    def start_game(self, number: int, epsilon: float | None = None) -> None:
        self._number, self._epsilon = number, epsilon

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        self._scene = Scene(
            game, self._number, self._epsilon, state, outputs, action, self._scores, highest=self._highest
        )
        self._hold(moves=1)

    def end_game(self, game: GameView) -> None:
        self._scores.append(game.score)
        self._highest = max(self._highest, game.score)
        if self._scene:
            self._scene.highest = self._highest
        self._hold(moves=8)  # long enough, at a slow speed, to see how it ended

    def wait_for(self, work: Callable[[], None]) -> None:
        future = self._helper.submit(work)
        while not wait([future], timeout=FRAME_SECONDS).done:
            self._refresh(busy=True)
        future.result()

    def show_picture(self, path: Path) -> None:
        if self._stop.requested:
            return
        picture = pygame.image.load(path)
        canvas = self._display.canvas = pygame.Surface((picture.get_width(), picture.get_height() + 34))
        canvas.fill("white")
        canvas.blit(picture, (0, 0))
        middle = canvas.get_width() / 2, canvas.get_height() - 17
        write(canvas, f"Saved as {path.name}. Press Q to close.", 22, (90, 90, 90), center=middle)
        pygame.display.set_mode(canvas.get_rect().fit(pygame.display.get_surface().get_rect()).size, pygame.RESIZABLE)
        while not self._stop.requested:
            self._display.flip()
            time.sleep(0.05)
            pressed_keys(self._stop)

    def _due_after(self, moves: int) -> float:
        """When the time of so many moves is up. Several moves' time is cut to one second."""
        if self._flat_out:
            return -math.inf
        return self._last_move_at + max(1 / self._speed, min(moves / self._speed, 1))

    def _hold(self, moves: int) -> None:
        """Keep the scene on screen for the time of so many moves, or while paused."""
        self._refresh(busy=time.perf_counter() > self._due_after(moves))
        while not self._stop.requested:
            now, due = time.perf_counter(), self._due_after(moves)
            if self._paused and self._steps_allowed:
                self._steps_allowed -= 1
                self._last_move_at = now
                return
            if not self._paused and now >= due:
                self._last_move_at = max(due, now - 2 * FRAME_SECONDS)  # make up for a frame, not for a pause
                return
            time.sleep(FRAME_SECONDS / 2 if self._paused else min(due - now, FRAME_SECONDS / 2))
            self._refresh(busy=False)

    def _refresh(self, busy: bool) -> None:
        """If a frame is due, read the keys and draw it."""
        start = time.perf_counter()
        gap = min(0.25, self._drawing_seconds / _MOST_TIME_DRAWING) if busy else 0
        if start - self._last_frame_at < max(FRAME_SECONDS, gap):
            return
        for key in pressed_keys(self._stop):
            self._on_key(key)
        if self._scene:
            self._scene.status, self._scene.keys = self._status(), _KEYS
            draw_scene(self._display.canvas, self._scene)
            self._display.flip()
        self._last_frame_at, self._drawing_seconds = start, time.perf_counter() - start

    def _on_key(self, key: int) -> None:
        if key == pygame.K_SPACE:
            self._paused, self._steps_allowed = not self._paused, 0
        elif key in (pygame.K_n, pygame.K_RIGHT):
            if self._paused:
                self._steps_allowed += 1
            self._paused = True
        elif key in (pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS):
            self._speed = min(self._speed * 2, _FASTEST)
        elif key in (pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS):
            if not self._flat_out:
                self._speed = max(self._speed / 2, _SLOWEST)
            self._flat_out = False
        elif key == pygame.K_f:
            self._flat_out = self._paused or not self._flat_out  # from a pause, F always means go
            self._paused = False

    def _status(self) -> str:
        if self._stop.requested:
            return "Finishing this game..."
        if self._paused:
            return "Paused"
        return "Flat out" if self._flat_out else f"{round(self._speed, 1):g} moves a second"

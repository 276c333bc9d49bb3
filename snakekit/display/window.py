"""The window: its keys, and the pace of moves and frames."""

import atexit
import contextlib
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from pathlib import Path
from typing import TypeVar

from numpy.typing import ArrayLike

from snakekit.agent.base import BaseAgent
from snakekit.agent.game_copies import snapshot
from snakekit.agent.game_view import GameView
from snakekit.display.base_window import BaseWindow
from snakekit.display.board import Draw
from snakekit.display.layout import SIZE, draw_scene
from snakekit.display.legend import Legend
from snakekit.display.paint import pygame, write
from snakekit.display.scene import Overview, Scene, Update
from snakekit.display.walls import walls_of
from snakekit.system.stopping import StopRequest

T = TypeVar("T")

FRAME_SECONDS = 1 / 60
_MOST_TIME_DRAWING = 0.1  # of all time, when the moves cannot keep up with the speed
_SLOWEST = 1  # moves a second
_USUAL_SPEED = 100  # to slow down to, in a run that began at full speed
_FASTEST = 51_200
_GAMES_TIMED = 10  # the time left follows the pace of the last so many games, or of the last so many seconds
_SECONDS_TIMED = 30
_MOVES_AT_THE_END = 8  # a game's last scene stays for the time of so many, long enough to see how it ended
_MOVES_KEPT = 500  # to step back through
_REPEAT_AFTER = 0.35  # seconds for which an arrow key is held
_SPEED_KEYS = (("Up", "faster"), ("Down", "slower"), ("F", "full speed"), ("Q", "quit"))


class Display:
    """A resizable window that shows a canvas of fixed size. Q, Escape and the close button request the stop."""

    def __init__(self, size: tuple[int, int], stop: StopRequest) -> None:
        pygame.display.init()
        desktop_width, desktop_height = pygame.display.get_desktop_sizes()[0]
        scale = min(1, desktop_width / size[0], 0.92 * desktop_height / size[1])
        pygame.display.set_caption("Snake Q-learning")
        pygame.display.set_mode((round(size[0] * scale), round(size[1] * scale)), pygame.RESIZABLE)
        self.canvas = pygame.Surface(size)
        self.stop = stop

    def close(self) -> None:
        pygame.display.quit()

    def flip(self) -> None:
        """Put the canvas on the screen, as large as fits in the window."""
        screen = pygame.display.get_surface()
        if screen.get_size() == self.canvas.get_size():
            screen.blit(self.canvas, (0, 0))
        else:
            place = self.canvas.get_rect().fit(screen.get_rect())
            screen.fill(self.canvas.get_at((0, 0)))
            screen.blit(pygame.transform.smoothscale(self.canvas, place.size), place)
        pygame.display.flip()

    def pressed_keys(self) -> list[int]:
        """Those pressed since the last call. A window that is not asked often is taken to hang."""
        events = pygame.event.get()
        keys = [event.key for event in events if event.type == pygame.KEYDOWN]
        if pygame.K_q in keys or pygame.K_ESCAPE in keys or any(event.type == pygame.QUIT for event in events):
            self.stop.requested = True
        return keys


def _leave_unless_done(work: futures.Future) -> None:
    """After a second Ctrl-C. TensorFlow would abort if Python closed down around a thread that is still at work."""
    if not work.done():
        sys.stdout.flush()
        os._exit(130)


class Window(Display, BaseWindow):
    """Shows an agent at play. Once a stop is requested, it no longer holds the game back."""

    _KEYS: Sequence[tuple[str, str]] = (("Space", "pause"), ("N", "single step"), *_SPEED_KEYS)

    def __init__(
        self, draw: Draw | None, speed: float, stop: StopRequest, scores: Sequence[int], games: int | None = None
    ) -> None:
        """`speed` is in moves a second, and 0 is full speed. `scores` are those so far, of `games` in all."""
        super().__init__(SIZE, stop)
        self._draw = draw
        self._scene: Scene | None = None
        self._overview = Overview(games, list(scores), keys=self._KEYS)
        self._number = 1
        self._game_ends: deque[float] = deque()  # when the last games ended
        self._speed = speed or _USUAL_SPEED
        self._full_speed = speed == 0
        self._steps_allowed: int | None = None  # in a pause; None while the game runs
        self._last_move_at = time.perf_counter()
        self._last_frame_at = -math.inf
        self._drawing_seconds = 0.0

    @property
    def _paused(self) -> bool:
        return self._steps_allowed is not None

    def start_game(self, number: int, epsilon: float | None = None) -> None:
        self._number = number
        self._overview.epsilon = epsilon
        self._overview.q_scale = 1
        self._overview.update = None

    def show_exploration(self, name: str, value: float) -> None:
        self._overview.exploration = name, value

    def show_legend(self, legend: Legend) -> None:
        self._overview.legend = legend

    @contextlib.contextmanager
    def showing_update(
        self, agent: BaseAgent, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> Iterator[None]:
        """Only in a pause, since it asks the network three more times."""
        if not self._paused or self._overview.legend.are_probabilities:
            yield
            return
        gamma = float(getattr(agent, "gamma", agent.settings.gamma))
        before = float(agent.q_values(state)[action])
        best_next = None if done else float(max(agent.q_values(next_state)))
        yield
        after = float(agent.q_values(state)[action])
        self._overview.update = Update(action, float(reward), gamma, best_next, before, after)

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        self._scene = Scene(game, self._number, state, outputs, action)
        self._hold(moves=1)

    def end_game(self, game: GameView) -> None:
        self._overview.scores.append(game.score)
        ends = self._game_ends
        ends.append(time.perf_counter())
        while len(ends) > _GAMES_TIMED and ends[-1] - ends[0] > _SECONDS_TIMED:
            ends.popleft()
        self._hold(moves=_MOVES_AT_THE_END)

    def wait_for(self, work: Callable[[], T]) -> T:
        """The work gets a thread of its own, because a window must be served by the main one."""
        outcome: futures.Future[T] = futures.Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        if self._scene:
            walls_of(self._scene.game)  # now, as it puts back random numbers that the work may be drawing
        threading.Thread(target=run, daemon=True).start()
        try:
            while not futures.wait([outcome], FRAME_SECONDS).done:
                self._refresh(busy=True)
        except KeyboardInterrupt:
            atexit.register(_leave_unless_done, outcome)
            raise
        return outcome.result()  # or raises what the work has raised

    def show_picture(self, path: Path) -> None:
        """In place of the game, until the user quits. After a stop, nobody is waiting to see it."""
        if self.stop.requested:
            return
        picture = pygame.image.load(path)
        canvas = pygame.Surface((picture.get_width(), picture.get_height() + 34))
        canvas.fill("white")
        canvas.blit(picture, (0, 0))
        middle = canvas.get_width() / 2, canvas.get_height() - 17
        write(canvas, f"Saved as {path.name}. Press Q to close.", 22, (90, 90, 90), center=middle)
        self.canvas = canvas
        pygame.display.set_mode(canvas.get_rect().fit(pygame.display.get_surface().get_rect()).size, pygame.RESIZABLE)
        while not self.stop.requested:
            self.flip()
            time.sleep(0.05)
            self.pressed_keys()

    def _due_after(self, moves: int) -> float:
        """When the time of so many moves is up. Several moves' time is cut to one second."""
        seconds = max(1 / self._speed, min(moves / self._speed, 1))
        return -math.inf if self._full_speed else self._last_move_at + seconds

    def _hold(self, moves: int) -> None:
        """Keep the scene on screen for the time of so many moves, or while paused."""
        self._refresh(busy=time.perf_counter() > self._due_after(moves))
        while not self.stop.requested:
            now = time.perf_counter()
            due = self._due_after(moves)
            if self._steps_allowed:
                self._steps_allowed -= 1
                self._last_move_at = now
                return
            if not self._paused and now >= due:
                self._last_move_at = max(due, now - 2 * FRAME_SECONDS)  # make up for a frame, not for a pause
                return
            time.sleep(FRAME_SECONDS / 2 if self._paused else min(due - now, FRAME_SECONDS / 2))
            self._refresh(busy=False)

    def _refresh(self, busy: bool) -> None:
        """If a frame is due, read the keys and draw it. While the training is `busy`, frames come less often."""
        start = time.perf_counter()
        gap = min(0.25, self._drawing_seconds / _MOST_TIME_DRAWING) if busy else 0
        if start - self._last_frame_at < max(FRAME_SECONDS, gap):
            return
        for key in self.pressed_keys():
            self._on_key(key)
        self._update_overview()
        if self._scene:
            self._overview.widen_q_scale(self._scene.outputs)
            draw_scene(self.canvas, self._scene, self._overview, self._draw)
            self.flip()
        self._last_frame_at = start
        self._drawing_seconds = time.perf_counter() - start

    def _update_overview(self) -> None:
        """The status and the time left. An update is shown only in a pause."""
        ends = self._game_ends
        if self._paused or self._status() != self._overview.status:  # the last games no longer tell the pace
            ends.clear()
        self._overview.status = self._status()
        self._overview.seconds_left = None
        if self._overview.games and len(ends) >= 3:
            pace = (ends[-1] - ends[0]) / (len(ends) - 1)
            self._overview.seconds_left = pace * (self._overview.games - len(self._overview.scores))
        if not self._paused:
            self._overview.update = None

    def _on_key(self, key: int) -> None:
        """Pause, step, or change the speed."""
        if key == pygame.K_SPACE:
            self._steps_allowed = None if self._paused else 0
        elif key in (pygame.K_n, pygame.K_RIGHT):
            self._steps_allowed = 0 if self._steps_allowed is None else self._steps_allowed + 1
        elif key in (pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS):
            self._speed = min(self._speed * 2, _FASTEST)
        elif key in (pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS):
            if not self._full_speed:
                self._speed = max(self._speed / 2, _SLOWEST)
            self._full_speed = False
        elif key == pygame.K_f:
            self._full_speed = self._paused or not self._full_speed  # from a pause, F always means go
            self._steps_allowed = None

    def _status(self) -> str:
        if self.stop.requested:
            return "Finishing this game..."
        speed = "Full speed" if self._full_speed else f"{round(self._speed, 1):,g} moves a second"
        return "Paused" if self._paused else speed


class WatchWindow(Window):
    """A window that can also step back through the last moves, and pause at each death."""

    _KEYS = (("Space", "pause"), ("Left", "back"), ("Right", "forward"), ("D", "pause at deaths"), *_SPEED_KEYS)

    def __init__(self, draw: Draw | None, speed: float, stop: StopRequest, games: int | None = None) -> None:
        super().__init__(draw, speed, stop, [], games)
        self._past: deque[Scene] = deque(maxlen=_MOVES_KEPT + 1)
        self._back = 0  # moves from the present to the scene on screen
        self._pauses_at_deaths = False
        self._pressed_at = 0.0

    def _hold(self, moves: int) -> None:
        if self._scene:
            self._past.append(self._scene._replace(game=snapshot(self._scene.game)))
            self._back = 0
            if self._pauses_at_deaths and self._scene.game.ending not in (None, "won"):
                self._steps_allowed = 0
        super()._hold(moves)

    def pressed_keys(self) -> list[int]:
        """Left and Right repeat while they are held."""
        keys = super().pressed_keys()
        if keys:
            self._pressed_at = time.perf_counter()
        if time.perf_counter() - self._pressed_at > _REPEAT_AFTER:
            keys += [key for key in (pygame.K_LEFT, pygame.K_RIGHT) if pygame.key.get_pressed()[key]]
        return keys

    def _on_key(self, key: int) -> None:
        """Forward first goes through the kept moves, and only then makes new ones."""
        if key == pygame.K_d:
            self._pauses_at_deaths = not self._pauses_at_deaths
        elif key == pygame.K_LEFT:
            self._steps_allowed = 0
            self._back = min(self._back + 1, len(self._past) - 1)
        elif key in (pygame.K_n, pygame.K_RIGHT) and self._back:
            self._back -= 1
        else:
            super()._on_key(key)
        if not self._paused:
            self._back = 0
        self._scene = self._past[-1 - self._back]

    def _status(self) -> str:
        if self._back:
            return f"Paused, {self._back} {'move' if self._back == 1 else 'moves'} back"
        return super()._status() + (" (pauses at deaths)" if self._pauses_at_deaths else "")

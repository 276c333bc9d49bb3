"""What a run learns by standing between the loop and its window: the Q-values that go by, and whether it is slow."""

import statistics
import time
from collections import deque
from collections.abc import Sequence

from numpy.typing import ArrayLike

from snakekit.agent.base import BaseAgent
from snakekit.agent.game_view import GameView
from snakekit.display.base_window import BaseWindow
from snakekit.display.legend import legend_of
from snakekit.speed.quick_calls import quick_calls_of
from snakekit.system.console import say
from snakekit.user_code.variants import WithVariant

_MOVES_TIMED = 9  # their median leaves out the few that wait for compiling
_USUAL_MOVES = 250  # in a game, over a default run
_SLOW_GAME = 5  # seconds; the default's take 0.1
_USUAL_CAUSE = "direct calls, as with a GradientTape, or a model not kept on the agent. Use `predict` and `fit`"


class Onlooker:
    def __init__(self, window: BaseWindow, agent: BaseAgent, settings: WithVariant) -> None:
        self.own_exploration: tuple[str, float] | None = None  # what the agent shows in place of epsilon
        self.highest_q: list[float] = []  # at each move of this game
        self.is_slow = False
        self._window = window
        self._agent = agent
        self._settings = settings
        self._game = 0
        self._shown_at: float | None = None  # when the present move began
        self._moves: list[float] = []  # the seconds of each
        self._replays = deque([0.0], maxlen=2)  # the shorter of two, to leave out compiling
        self._ended_at: float | None = None  # when the last game did, and its replay began

    def __getattr__(self, name: str) -> object:
        return getattr(self._window, name)

    def start_game(self, number: int, epsilon: float | None = None) -> None:
        self._game = number
        if self._ended_at:
            self._replays.append(time.perf_counter() - self._ended_at)
            self._judge_pace()
        self._window.start_game(number, epsilon)
        self._window.show_legend(legend_of(self._agent))
        if hasattr(self._agent, "exploration_to_show"):
            name, value = self._agent.exploration_to_show(epsilon)
            self.own_exploration = str(name), float(value)
            self._window.show_exploration(*self.own_exploration)

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        if self._shown_at:
            self._moves.append(time.perf_counter() - self._shown_at)
            if self._moves[-1] * _USUAL_MOVES > _SLOW_GAME:
                self._judge_pace()
        self.highest_q.append(max(outputs))
        self._window.show(game, state, outputs, action)
        self._shown_at = time.perf_counter()

    def end_game(self, game: GameView) -> None:
        self._shown_at = None
        del self._moves[: -max(self._settings.replay_samples, _MOVES_TIMED)]
        self._window.end_game(game)
        self._ended_at = time.perf_counter()

    def _judge_pace(self) -> None:
        if self.is_slow or len(self._moves) < _MOVES_TIMED:
            return
        playing = _USUAL_MOVES * statistics.median(self._moves[-_MOVES_TIMED:])
        if max(playing, min(self._replays)) > _SLOW_GAME:
            self.is_slow = True
            full_replay = min(self._replays) * max(1, self._settings.replay_samples / len(self._moves))
            minutes = (playing + full_replay) * (self._settings.games - self._game + 1) / 60
            span = f"{minutes / 60:.0f} hours" if minutes > 100 else f"{max(2, minutes):.0f} minutes"
            causes = [quick.slow_call for quick in map(quick_calls_of, vars(self._agent).values()) if quick]
            cause = next(filter(None, causes), _USUAL_CAUSE)
            say(f"This run is very slow, and may take {span} or more. The likely cause: {cause}.")

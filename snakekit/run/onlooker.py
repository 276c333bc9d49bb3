"""What a run learns by standing between the loop and its window."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from numpy.typing import ArrayLike

from snakekit.agent.base import BaseAgent
from snakekit.agent.game_view import GameView
from snakekit.display.base_window import BaseWindow
from snakekit.display.legend import Legend, legend_of
from snakekit.run.pace import Pace

T = TypeVar("T")


class Onlooker(BaseWindow):
    """Passes each call on to the real window, if there is one, and notes the Q-values and the time as they go by."""

    def __init__(self, agent: BaseAgent, pace: Pace) -> None:
        self.window = BaseWindow()
        self.own_exploration: tuple[str, float] | None = None  # what the agent shows in place of epsilon
        self._agent = agent
        self._pace = pace
        self._highest_q: list[float] = []  # at each move of this game

    def take_mean_q(self) -> float | None:
        """The mean of the highest Q-value, over the moves since the last call. None if the loop showed no move."""
        highest_q = self._highest_q
        self._highest_q = []
        return float(sum(highest_q)) / len(highest_q) if highest_q else None

    def start_game(self, number: int, epsilon: float | None = None) -> None:
        self._pace.start_game(number)
        self.window.start_game(number, epsilon)
        self.show_legend(legend_of(self._agent))
        if hasattr(self._agent, "exploration_to_show"):
            name, value = self._agent.exploration_to_show(epsilon)
            self.own_exploration = str(name), float(value)
            self.show_exploration(*self.own_exploration)

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        self._pace.end_move()
        self._highest_q.append(max(outputs))
        self.window.show(game, state, outputs, action)
        self._pace.start_move()

    def end_game(self, game: GameView) -> None:
        self.window.end_game(game)
        self._pace.end_game()

    def showing_update(
        self, agent: BaseAgent, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> contextlib.AbstractContextManager[None]:
        return self.window.showing_update(agent, state, action, reward, next_state, done)

    def show_exploration(self, name: str, value: float) -> None:
        self.window.show_exploration(name, value)

    def show_legend(self, legend: Legend) -> None:
        self.window.show_legend(legend)

    def wait_for(self, work: Callable[[], T]) -> T:
        return self.window.wait_for(work)

    def show_picture(self, path: Path) -> None:
        self.window.show_picture(path)

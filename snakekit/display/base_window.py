"""What a loop may ask of a window, and the wrapper through which a window follows an agent."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from numpy.typing import ArrayLike

from snakekit.agent.base import BaseAgent, noting_q_values
from snakekit.agent.game_view import GameView
from snakekit.display.legend import Legend

T = TypeVar("T")
A = TypeVar("A", bound=BaseAgent)


class BaseWindow:
    """A window that shows nothing, for a training without one. The real window has the same methods.

    To follow a training from your own program, override `show` in a subclass, and give one to `train`.
    """

    def watch(self, agent: A) -> A:
        """The agent in a wrapper that passes everything on to it, and lets this window look on. It learns the same."""
        return cast(A, WatchedAgent(agent, self))

    def start_game(self, number: int, epsilon: float | None = None) -> None:
        """A game begins. `epsilon` is None outside training."""

    def show(self, game: GameView, state: ArrayLike, outputs: Sequence[float], action: int) -> None:
        """Show the move about to be made, and return when it is time to make it."""

    def showing_update(
        self, agent: BaseAgent, state: ArrayLike, action: int, reward: float, next_state: ArrayLike, done: bool
    ) -> contextlib.AbstractContextManager[None]:
        """Around the agent's learning from this move. While paused, the panel then shows its numbers."""
        return contextlib.nullcontext()

    def show_exploration(self, name: str, value: float) -> None:
        """For this game, show the agent's own number in place of epsilon."""

    def show_legend(self, legend: Legend) -> None:
        """From now on, show the agent's numbers so."""

    def end_game(self, game: GameView) -> None:
        """The game has ended."""

    def wait_for(self, work: Callable[[], T]) -> T:
        """Do long work while the window keeps answering, and return what it returns."""
        return work()

    def show_picture(self, path: Path) -> None:
        """Show a picture until the user closes it."""


class WatchedAgent:
    """Stands for the agent in the training loop, as a wrapper does for an environment in Gymnasium.

    An edited loop may give each method other arguments, and may read or set any attribute.
    """

    _agent: Any
    _window: BaseWindow
    _state: object  # the last that `get_state` gave
    _noted: list[float] | None  # its Q-values, as `choose_action` has just seen them

    def __init__(self, agent: BaseAgent, window: BaseWindow) -> None:
        vars(self).update(_agent=agent, _window=window, _state=None, _noted=None)

    def __getattr__(self, name: str) -> Any:
        if "_agent" not in vars(self):  # a copy that is still being made
            raise AttributeError(name)
        self._forget_q_values()  # whatever is done next may change them
        return getattr(self._agent, name)

    def __setattr__(self, name: str, value: object) -> None:
        self._forget_q_values()
        setattr(self._agent, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` answers for the agent."""
        return self._agent.__class__

    def get_state(self, *arguments: Any, **named: Any) -> Any:
        state = self._agent.get_state(*arguments, **named)
        vars(self).update(_state=state, _noted=None)
        return state

    def choose_action(self, *arguments: Any, **named: Any) -> Any:
        """Note the Q-values that the agent looks at meanwhile."""
        self._forget_q_values()
        if not arguments or arguments[0] is not self._state:
            return self._agent.choose_action(*arguments, **named)
        with noting_q_values(self._agent, self._state) as noted:
            action = self._agent.choose_action(*arguments, **named)
        vars(self)["_noted"] = noted
        return action

    def q_values(self, *arguments: Any, **named: Any) -> Any:
        """Right after `choose_action`, the noted ones. That spares the network a second pass at each move."""
        noted = self._noted
        self._forget_q_values()
        if noted is not None and len(arguments) == 1 and arguments[0] is self._state and not named:
            return noted
        return self._agent.q_values(*arguments, **named)

    def train_short_memory(self, *move: Any, **named: Any) -> Any:
        """In a pause, the panel shows the numbers of this update."""
        self._forget_q_values()
        if len(move) < 5:  # not the usual state, action, reward, next state and done
            return self._agent.train_short_memory(*move, **named)
        with self._window.showing_update(self._agent, *move[:5]):
            return self._agent.train_short_memory(*move, **named)

    def replay_new(self, *arguments: Any, **named: Any) -> Any:
        """The window keeps answering meanwhile."""
        self._forget_q_values()
        return self._window.wait_for(lambda: self._agent.replay_new(*arguments, **named))

    def _forget_q_values(self) -> None:
        vars(self)["_noted"] = None

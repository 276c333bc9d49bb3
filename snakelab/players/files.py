"""A player that is a .py file with `act(game)`, and perhaps `q_values(game)`."""

import contextlib
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from snakeClass import Game
from snakekit import ACTIONS, BaseAgent
from snakekit.agent.game_copies import private_copy
from snakekit.display.screen import has_screen
from snakekit.settings.checked import flag_of
from snakekit.system.console import UserError, python_command
from snakekit.user_code.loading import OwnModules, classes_defined_in, run_file
from snakekit.user_code.places import place_of, where
from snakekit.user_code.source import own_files
from snakelab.players.base import BOARD, Agent
from snakelab.players.measure import NUMBER


class FilePlayer(Agent):
    estimates_return = False  # we do not know its rewards
    seconds_used = 0.0  # by its own code
    games_at_once = 1  # it may remember its last move

    def __init__(self, name: str | Path) -> None:
        self._name = name
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise UserError(f"There is no file {name}. Check the name and the working directory.")
        self._folder = path.parent
        self._helpers = OwnModules(own_files(path, {path.parent: ""}), [path.parent])
        self._notes: dict[str, object] = {}  # what it has stored on its game
        with self._at_home():
            self._module = run_file(path)
        if not callable(getattr(self._module, "act", None)):
            if any(issubclass(kind, BaseAgent) for kind in classes_defined_in(self._module)):
                training = python_command("snakeClass.py", "--variant", name)
                raise UserError(f"{name} is a variant. Train it first, and then name the run's folder: {training}")
            raise UserError(f"{name} has no function act(game). Add one that returns 0, 1 or 2: see docs/project.md.")

    def act(self, game: Game) -> int:
        if not game.steps:
            self._notes = {}
            if number := vars(game).get(NUMBER):  # so that one game can be played again
                random.seed(number)
                np.random.seed(number)
        rule = "a move: 0 (straight), 1 (right) or 2 (left)"
        return self._ask("act", game, rule, lambda found: found in [[0], [1], [2]] and type(found[0]) is int)[0]

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        state, none = super().view(game)
        if not hasattr(self._module, "q_values") or game.ending:
            return state, none
        return state, self._ask("q_values", game, "three numbers", lambda found: np.isreal(found).sum() == len(ACTIONS))

    def _ask(self, name: str, game: Game, rule: str, is_right: Callable[[list], bool]) -> list[Any]:
        """The numbers in the function's answer, which may be an array or a tensor."""
        own = private_copy(game)
        vars(own).update(self._notes)
        try:
            with self._at_home():
                start = time.process_time()
                answer = getattr(self._module, name)(own)
                self.seconds_used += time.process_time() - start
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise self._failure(f"failed in play{where(error)}: {cause:.300}", game) from None
        self._notes = {key: value for key, value in vars(own).items() if key not in vars(game)}
        with contextlib.suppress(TypeError, ValueError):
            numbers = np.ravel(answer.tolist() if hasattr(answer, "tolist") else answer)
            if numbers.dtype.kind in "iuf" and is_right(numbers.tolist()):
                return numbers.tolist()
        raise self._failure(f"gave {answer!r:.80}, but must give {rule}. See {place_of(self._module, name)}", game)

    def _failure(self, what: str, game: Game) -> UserError:
        number = vars(game).get(NUMBER)
        text = f"{self._name} {what}. That was move {game.steps + 1} of {f'game {number}' if number else 'a game'}."
        if number and (settings := vars(self).get("game_settings")):
            names = dict.fromkeys(["seed", *(name for name in settings.unlike_constants() if name in BOARD)])
            flags = [word for name in names for word in (flag_of(name), getattr(settings, name))]
            flags += ["--variant", settings.variant] if settings.own_game else []
            command, flag = ("watch", "--from-game") if has_screen() else ("evaluate", "--games")
            text += f" To replay it: {python_command('-m', 'snakelab', command, self._name, flag, number, *flags)}"
        return UserError(text)

    @contextlib.contextmanager
    def _at_home(self) -> Iterator[None]:
        with self._helpers.in_place(), contextlib.chdir(self._folder), contextlib.redirect_stdout(sys.stderr):
            yield

"""A player that is a .py file with `act(game)`, and perhaps `q_values(game)`."""

import contextlib
import random
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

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

_LONGEST_CAUSE = 300  # characters of the player's own error that a message shows
_LONGEST_ANSWER = 80  # and of a wrong answer


class FilePlayer(Agent):
    """Runs the file once, and then asks it for each move. It sees only copies of the game, so it cannot change one."""

    estimates_return = False  # we do not know its rewards
    seconds_used = 0.0  # of processor time, by its own code
    games_at_once = 1  # it may remember its last move

    def __init__(self, name: str | Path) -> None:
        self._name = name
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise UserError(f"There is no file {name}. Check the name and the working directory.")
        self._folder = path.parent
        self._helpers = OwnModules(own_files(path, {path.parent: ""}), [path.parent])
        self._stored: dict[str, object] = {}  # what it has stored on its game
        with self._at_home():
            self._module = run_file(path)
        self._check_has_act()

    def _check_has_act(self) -> None:
        if callable(getattr(self._module, "act", None)):
            return
        name = self._name
        if any(issubclass(kind, BaseAgent) for kind in classes_defined_in(self._module)):
            training = python_command("snakeClass.py", "--variant", name)
            raise UserError(f"{name} is a variant. Train it first, and then name the run's folder: {training}")
        raise UserError(f"{name} has no function act(game). Add one that returns 0, 1 or 2: see docs/project.md.")

    def act(self, game: Game) -> int:
        """The file's move. If its `act` fails or gives no move, a UserError says where, and how to see it again."""
        if not game.steps:
            self._start(game)
        answer = self._ask("act", game)
        numbers = _numbers_in(answer)
        if len(numbers) == 1 and isinstance(numbers[0], int) and numbers[0] in ACTIONS:
            return numbers[0]
        raise self._wrong_answer("act", answer, "a move: 0 (straight), 1 (right) or 2 (left)", game)

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        """The usual state, and the file's Q-values if it has a `q_values` and the game is not over."""
        state, _ = super().view(game)
        if not hasattr(self._module, "q_values") or game.ending:
            return state, ()
        answer = self._ask("q_values", game)
        numbers = _numbers_in(answer)
        if len(numbers) != len(ACTIONS):
            raise self._wrong_answer("q_values", answer, "three numbers", game)
        return state, numbers

    def _start(self, game: Game) -> None:
        """Forget the last game. A numbered game seeds the player's chance, so that it can be played again alone."""
        self._stored = {}
        number = vars(game).get(NUMBER)
        if number:
            random.seed(number)
            np.random.seed(number)

    def _ask(self, function: str, game: Game) -> object:
        """Call one of the file's functions on a copy of the game. What it adds to the copy is there next time."""
        copy = private_copy(game)
        vars(copy).update(self._stored)
        try:
            with self._at_home():
                start = time.process_time()
                answer = getattr(self._module, function)(copy)
                self.seconds_used += time.process_time() - start
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise self._failure(f"failed in play{where(error)}: {cause[:_LONGEST_CAUSE]}", game) from None
        self._stored = {key: value for key, value in vars(copy).items() if key not in vars(game)}
        return answer

    def _wrong_answer(self, function: str, answer: object, wanted: str, game: Game) -> UserError:
        shown = repr(answer)[:_LONGEST_ANSWER]
        return self._failure(f"gave {shown}, but must give {wanted}. See {place_of(self._module, function)}", game)

    def _failure(self, what: str, game: Game) -> UserError:
        """The error to raise: what the file did, at which move, and if possible how to replay that game."""
        number = vars(game).get(NUMBER)
        which_game = f"game {number}" if number else "a game"
        text = f"{self._name} {what}. That was move {game.steps + 1} of {which_game}."
        if number and "game_settings" in vars(self):  # only if a command has set them is the seed known
            text += f" To replay it: {self._replay_command(number)}"
        return UserError(text)

    def _replay_command(self, number: int) -> str:
        """The command that plays the game of this number again: in the window, if there is a screen."""
        settings = self.game_settings
        flags: list[object] = ["--seed", settings.seed]
        for name in settings.unlike_constants():
            if name in BOARD:
                flags += [flag_of(name), getattr(settings, name)]
        if settings.own_game:
            flags += ["--variant", settings.variant]
        if has_screen():
            return python_command("-m", "snakelab", "watch", self._name, "--from-game", number, *flags)
        return python_command("-m", "snakelab", "evaluate", self._name, "--games", number, *flags)

    @contextlib.contextmanager
    def _at_home(self) -> Iterator[None]:
        """While its code runs, it finds the files and modules beside it, and what it prints stays out of --json."""
        with self._helpers.in_place(), contextlib.chdir(self._folder), contextlib.redirect_stdout(sys.stderr):
            yield


def _numbers_in(answer: object) -> list[float]:
    """A number, or those in a list, an array or a tensor, as a flat list. It is empty for all else, True included."""
    try:
        numbers = np.ravel(answer.tolist() if hasattr(answer, "tolist") else np.asarray(answer))
    except (TypeError, ValueError):
        return []
    is_int_or_float = numbers.dtype.kind in "iuf"
    return numbers.tolist() if is_int_or_float else []

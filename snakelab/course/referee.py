"""A player file's games, for both `grade` and `evaluate`. The real games stay here, and the player is in a child.

One process plays all of a player's games in order, since a player may remember the earlier ones.
"""

import dataclasses
import io
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from snakeClass import Game, Settings
from snakekit.agent.game_copies import generators_in, private_copy, states_of
from snakekit.system import child
from snakekit.system.console import Unbreakable, UserError
from snakekit.user_code.source import PROJECT
from snakelab.checks.findings import Finding
from snakelab.checks.process import count_only, error_for, progress, started
from snakelab.players.budget import MOST_MOVES, Budget
from snakelab.players.files import FilePlayer, how_to_replay
from snakelab.players.measure import Outcome, numbered_game, outcome_of

# Real time for all of a player's games, and more in proportion beyond MOST_MOVES. A slower player is not marked.
MINUTES_FOR_A_PLAYER = 20
SECONDS_TO_LOAD = 120  # of processor time; a player that needs more is not marked either
SECONDS_OF_A_HANG = 60  # of processor time for one move
# A player that has hung once often does so in every game, such as whenever it is trapped. So only the first wait is
# long. Later ones go by its own slowest move, which grows with the slowness of the computer.
_TIMES_ITS_SLOWEST_MOVE = 10
_SECONDS_OF_SHORTEST_WAIT = 1
_MOST_MOVES_AT_ONCE = 25  # a message for every move would take longer than most players do

RAISED = "error"  # the endings of games that were broken off
OUT_OF_TIME = "out of time"


class Played(NamedTuple):
    """How a player's games went."""

    games: list[Outcome]
    trouble: str = ""  # what broke off the first game that was broken off


class _Moves(NamedTuple):
    """The child's answer to a position."""

    actions: list[int]
    seconds: list[float]  # of real time, for each move that counts as play


class _Link(NamedTuple):
    """The two directions between the referee and one child."""

    answers: Iterator[Any]
    send: Callable[[object], None]

    def next_answer(self) -> _Moves | Finding:
        """Whatever the player prints meanwhile is shown."""
        while isinstance(answer := next(self.answers), str):
            Unbreakable(sys.stderr).write(answer)
        return answer


@dataclasses.dataclass
class Referee:
    """Plays one player's games, once.

    An exception or a hang ends a game with its score so far. So does the use of more than `seconds` of processor time
    in a game, if those are given. In practice the player's prints are shown, and its games may take any time, but an
    exception or a hang is a UserError that says how to see it again.
    """

    file: str | Path
    settings: Settings
    budget: Budget
    seconds: int | None = None
    is_practice: bool = False

    def __post_init__(self) -> None:
        self.seconds_in_play = 0.0  # of real time, without loading and each process's first move
        self._games: list[Outcome] = []
        self._trouble = ""
        self._has_hung = False
        self._slowest_move = 0.0
        self._start = time.monotonic()

    def play(self) -> Played:
        """A UserError says why a player cannot be judged: it is too slow, or this computer lacks what it needs."""
        while self.budget.allows_another(self._games):  # again after a game that has ended the process
            work = _choose_moves, self.file, self.seconds, self.is_practice
            with started(*work, seconds=SECONDS_TO_LOAD) as (answers, send):
                self._play_in_one_process(_Link(answers, send))
        return Played(self._games, self._trouble)

    def _play_in_one_process(self, link: _Link) -> None:
        loading = link.next_answer()
        if isinstance(loading, Finding):
            if self.is_practice:
                raise UserError(loading.message)
            if loading.kind == OUT_OF_TIME:
                raise UserError(f"It was still loading. {loading.message}")
            self._break_off_the_rest(loading)
            return
        is_first_game = True
        while self.budget.allows_another(self._games):
            game = self._next_game()
            trouble = self._play_game(game, link)
            if not trouble:
                self._games.append(outcome_of(game))
            elif trouble.status == "fault":  # the process lives on
                self._break_off(game, trouble)
            elif is_first_game and not game.steps:
                self._break_off_the_rest(trouble)
            else:
                self._break_off(game, trouble)
                return
            is_first_game = False

    def _next_game(self) -> Game:
        return numbered_game(self.settings, len(self._games) + 1)

    def _play_game(self, game: Game, link: _Link) -> Finding | None:
        """Play it to its end, or return what has kept the player from that."""
        while not game.ending:
            self._check_time(game)
            link.send((private_copy(game), self._seconds_for_a_move()))
            answer = link.next_answer()
            if isinstance(answer, Finding):
                return answer
            self._slowest_move = max([self._slowest_move, *answer.seconds])
            self.seconds_in_play += sum(answer.seconds)
            for action in answer.actions:
                if not game.ending:
                    game.step(action)
        return None

    def _seconds_for_a_move(self) -> float:
        if not self._has_hung:
            return SECONDS_OF_A_HANG
        wait = max(_SECONDS_OF_SHORTEST_WAIT, _TIMES_ITS_SLOWEST_MOVE * self._slowest_move)
        return min(wait, SECONDS_OF_A_HANG)

    def _check_time(self, game: Game) -> None:
        if self.is_practice or self.seconds:
            return
        minutes = (time.monotonic() - self._start) / 60
        if minutes <= MINUTES_FOR_A_PLAYER:
            return
        moves = game.steps + sum(each.steps for each in self._games)
        if minutes > minutes_allowed(moves):
            raise UserError(
                f"It is too slow: after {minutes:.0f} minutes, it had finished {len(self._games)} game(s). "
                "Mark it alone, with the same --seed and fewer --games."
            )

    def _break_off(self, game: Game, trouble: Finding) -> None:
        """The game counts with its score so far."""
        number = len(self._games) + 1
        if trouble.kind == "cut short":
            raise UserError(trouble.message)
        if self.is_practice:
            cause = trouble.message
            if trouble.status != "fault":
                cause = f"{self.file} did not finish game {number}. {cause}"
            raise UserError(f"{cause} {how_to_replay(self.file, self.settings, number)}")
        is_out_of_time = trouble.kind == OUT_OF_TIME
        self._has_hung |= is_out_of_time
        self._trouble = self._trouble or f"Game {number}: {trouble.message}"
        self._games.append(outcome_of(game)._replace(ending=OUT_OF_TIME if is_out_of_time else RAISED))

    def _break_off_the_rest(self, trouble: Finding) -> None:
        """A new process has ended before its first move. All games begin alike, so the next one would too."""
        while self.budget.allows_another(self._games):
            self._break_off(self._next_game(), trouble)


def minutes_allowed(moves: float) -> float:
    """The real time in which a player must make so many moves, if it is to be marked."""
    return MINUTES_FOR_A_PLAYER * max(1, moves / MOST_MOVES)


def _choose_moves(file: str | Path, seconds_for_a_game: int | None, shows_prints: bool) -> Iterator[_Moves | Finding]:
    """The child's work. It answers with no moves once it has loaded, and then with moves for each position."""
    if shows_prints:
        sys.stderr = _ToParent()
    if Path.cwd() != PROJECT:  # what lies in the working folder is not handed in
        sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != Path.cwd()]
    random.seed(0)  # for a player that draws numbers as it loads
    np.random.seed(0)
    player = FilePlayer(file)
    yield _Moves([], [])
    is_first_move = True
    while True:
        game, seconds_for_a_move = child.received()
        try:
            if is_first_move:
                is_first_move = False
                yield _first_move(player, game)
            else:
                yield _moves_until_news(player, game, seconds_for_a_move, seconds_for_a_game)
        except UserError as failure:
            yield error_for(failure)._replace(status="fault")


def _first_move(player: FilePlayer, game: Game) -> _Moves:
    """It may load a model, so it always gets the long wait, and its time counts for nothing else."""
    progress(seconds=SECONDS_OF_A_HANG)
    action = player.act(game)
    player.seconds_used = 0
    return _Moves([action], [])


def _moves_until_news(
    player: FilePlayer, game: Game, seconds_for_a_move: float, seconds_for_a_game: int | None
) -> _Moves:
    """The player's moves on our copy, for as long as that goes as the real game does: until a meal, or chance."""
    if not game.steps:
        player.seconds_used = 0
    generators = generators_in(game)
    before = game.score, states_of(generators)
    actions: list[int] = []
    seconds = []
    while len(actions) < _MOST_MOVES_AT_ONCE:
        progress(seconds=seconds_for_a_game or seconds_for_a_move)
        if seconds_for_a_game:
            count_only(player.seconds_used)
        start = time.perf_counter()
        actions.append(player.act(game))
        seconds.append(time.perf_counter() - start)
        game.step(actions[-1])
        if game.ending or (game.score, states_of(generators)) != before:
            break
    return _Moves(actions, seconds)


class _ToParent(io.TextIOBase):
    """A stream whose text the referee shows."""

    encoding = "utf-8"

    def write(self, text: str) -> int:
        child.tell(str(text))
        return len(text)

    def reconfigure(self, **_: object) -> None:
        """As Python's own streams have. Scripts for Windows call it to print any letter, which this one can."""

"""The final project: each player.py plays the same games. The games stay here; the player has its own process."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from statistics import fmean
from typing import Any

from snakeClass import Game, Settings
from snakekit.agent.game_copies import private_copy
from snakekit.system.console import UserError, say_aside
from snakelab.checks.findings import Finding
from snakelab.checks.process import count_only, error_for, progress, received, started
from snakelab.course.answers import answer_in
from snakelab.course.catalogue import PLAYER
from snakelab.course.entries import beside
from snakelab.course.hand_ins import HandIn
from snakelab.course.marking import SECONDS, Journal, Mark, Row, copied
from snakelab.players.choosing import load_agent
from snakelab.players.files import FilePlayer
from snakelab.players.intervals import mean_of, paired_lead
from snakelab.players.measure import numbered_game, play_games
from snakelab.reports.tables import console_table

SECONDS_FOR_A_GAME = 2  # of processor time
BASELINES = ("greedy", "best-11-bits", "features", "champion")

Played = tuple[int, str, str]  # a game's score; and the kind and the message of what cut it off, if anything did


class Contest:
    def __init__(self, settings: Settings, seconds: int, pass_mean: float | None, journal: Journal, cores: int) -> None:
        self._settings = settings
        self._seconds = seconds
        self._journal = journal
        self._cores = cores
        self._played: dict[str, list[Played]] = {}  # by name
        self.add_baseline("greedy")
        self._pass_mean = fmean(self._scores("(greedy)")) if pass_mean is None else pass_mean

    def add_baseline(self, name: str) -> None:
        try:
            self._played[f"({name})"] = self._play(partial(_play_baseline, name), name + Settings.fingerprint())
        except UserError as trouble:  # the champion needs Numba
            say_aside(f"{name} is left out. {trouble}")

    def row_of(self, hand_in: HandIn) -> Row:
        try:
            if not (answer := answer_in(hand_in.files, PLAYER)):
                return Row(hand_in, {"project": Mark("missing", f"There is no {PLAYER.name}.")})
            file, remark = answer
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
                key = copied(beside(file, hand_in.files), folder := Path(temporary).resolve())
                played = self._play(partial(_play_file, folder / file.path.name, self._seconds), key)
        except (UserError, OSError) as trouble:
            return Row(hand_in, {"project": Mark("not marked", str(trouble))})
        self._played[hand_in.name] = played
        mean = fmean(self._scores(hand_in.name))
        troubles = [f"Game {number}: {message}" for number, (_, _, message) in enumerate(played, 1) if message]
        remark = " ".join([*troubles[:1], remark]).strip()
        status = "solved" if mean >= self._pass_mean else "not solved"
        reason = f"Its mean score is {mean:.2f}, and {self._pass_mean:.2f} passes."
        return Row(hand_in, {"project": Mark(status, reason, remark)})

    def figures(self, name: str) -> dict[str, Any]:
        """Its places run from the best to the worst that chance leaves open. All is 0 for one that did not play."""
        if name not in self._played:
            return dict.fromkeys(self.figures("(greedy)"), 0)
        scores = self._scores(name)
        leads = [paired_lead(scores, self._scores(other), len(self._played)) for other in self._played]
        mean, margin = mean_of(scores)
        kinds = [kind for _, kind, _ in self._played[name] if kind]
        return {
            "first_place": 1 + sum(lead.is_clear and lead.value < 0 for lead in leads),
            "last_place": len(leads) - sum(lead.is_clear and lead.value > 0 for lead in leads),
            "mean": round(mean, 2),
            "margin": round(margin, 2),
            "raised": len(kinds) - kinds.count("out of time"),
            "overran": kinds.count("out of time"),
        }

    def table(self, rows: list[Row]) -> str:
        marks = {row.hand_in.name: row.cells()[0] for row in rows}
        table = [["player", "place", "mean", "95% interval", "raised", "overran", "mark"]]
        for name in sorted(self._played, key=lambda name: -sum(self._scores(name))):
            first, last, mean, margin, raised, overran = self.figures(name).values()
            place = f"tied {first}-{last}" if first < last else str(first)
            interval = f"{mean - margin:.1f} to {mean + margin:.1f}"
            table.append([name, place, f"{mean:.1f}", interval, str(raised), str(overran), marks.pop(name, "")])
        table += [[name, *[""] * 5, mark] for name, mark in marks.items()]
        games = f"{self._settings.games} games, seed {self._settings.seed}, {self._seconds} processor seconds a game"
        return f"{games}. A mean of {self._pass_mean:.2f} passes. Chance could swap ties.\n{console_table(table)}"

    def _play(self, play: Callable[[list[Game]], Iterator[Played]], key: str) -> list[Played]:
        """The games are shared among the cores, so that one slow player does not hold up the class."""
        settings, cores = self._settings, self._cores
        key += f" {settings.seed} {settings.games} {self._seconds}"
        if key not in self._journal:
            games = [numbered_game(settings, number + 1) for number in range(settings.games)]
            with ThreadPool(cores) as pool:
                shares = pool.map(lambda first: list(play(games[first::cores])), range(cores))
            self._journal.add(key, [shares[place % cores][place // cores] for place in range(len(games))])
        return self._journal[key]

    def _scores(self, name: str) -> list[int]:
        return [score for score, _, _ in self._played[name]]


def _play_baseline(name: str, games: list[Game]) -> Iterator[Played]:
    with started(_scores_of, name, games, seconds=1e6) as (answers, _):  # a baseline has no limit
        for answer in answers:
            if isinstance(answer, Finding):
                raise UserError(answer.message)
            yield answer, "", ""


def _scores_of(name: str, games: list[Game]) -> list[int]:
    return [outcome.score for outcome in play_games(load_agent(name), games)]


def _play_file(file: Path, seconds: int, waiting: list[Game]) -> Iterator[Played]:
    while waiting:  # again after a game that has ended the process
        first = waiting[0]
        with started(_choose_moves, file, seconds, seconds=SECONDS) as (answers, send):
            while waiting:
                game = waiting.pop(0)
                status, kind, message = _play_game(game, answers, send) or ("", "", "")
                if kind == "cut short":
                    raise UserError(message)
                yield game.score, kind, message.replace(f"{file.parent}{os.sep}", "")
                if status == "error":
                    break
        if status == "error" and game is first and not game.steps:  # it does not even load
            yield from [(0, kind, "")] * len(waiting)
            return


def _play_game(game: Game, answers: Iterator[str | Finding], send: Callable) -> Finding | None:
    while not game.ending:
        send(private_copy(game))
        if isinstance(answer := next(answers), Finding):
            return answer
        for move in answer:
            if not game.ending:
                game.step(int(move))
    return None


def _choose_moves(file: Path, seconds: int) -> Iterator[str | Finding]:
    """For each position that it is sent: the moves up to the next meal, since only then is there any news."""
    os.environ["OMP_NUM_THREADS"] = "1"  # threads that wait for work would use up the time
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != Path.cwd()]  # that is not handed in
    agent = FilePlayer(file)
    while True:
        game = received()
        if game.steps < 2:  # the very first move comes alone and has the time for loading, since it may load a model
            progress(seconds=seconds if game.steps else 0)
            agent.seconds_used = 0
        count_only(agent.seconds_used)
        score = game.score
        moves = ""
        try:
            while not moves or (game.steps > 1 and game.score == score and not game.ending):
                moves += str(agent.act(game))
                game.step(int(moves[-1]))
            yield moves
        except UserError as failure:
            yield error_for(failure)._replace(status="fault")

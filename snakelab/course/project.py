"""The final project: each player.py plays the same games, and passes if it reaches a mean score in them."""

import os
from pathlib import Path
from typing import NamedTuple

from snakeClass import Settings
from snakekit.system.console import UserError, say_aside
from snakekit.system.scratch import scratch_folder
from snakelab.course.answers import answer_in
from snakelab.course.baselines import games_of_baseline
from snakelab.course.catalogue import PLAYER
from snakelab.course.entries import File, beside
from snakelab.course.hand_ins import HandIn
from snakelab.course.marking import Journal, Mark, Row, copied
from snakelab.course.referee import Played, Referee
from snakelab.course.standings import figures_of, table_of
from snakelab.players.budget import Budget
from snakelab.players.measure import Outcome
from snakelab.players.ranking import Games, in_common, mean_score

BASELINES = ("greedy", "best-11-bits", "features", "champion")
_BASELINES_GAMES = Path(".baseline-games")  # which stays, for the next command


class Rules(NamedTuple):
    """What a teacher decides about the project."""

    seed: int
    budget: Budget
    seconds: int | None  # of processor time for one game, in a contest against the clock
    pass_mean: float | str  # a score, or the agent whose mean is to be reached


class Contest:
    """A class's games, and the baselines'. Several threads may add players at once.

    Making it plays the agent that sets the pass mark. If that one cannot play, it is a UserError.
    """

    def __init__(self, rules: Rules, journal: Journal) -> None:
        self._rules = rules
        self._settings = Settings(variant=None, seed=rules.seed)
        self._journal = journal
        self._kept = Journal(_BASELINES_GAMES)
        self._players: dict[str, Games] = {}  # by name; a baseline's is in brackets
        if isinstance(rules.pass_mean, str):
            self._play_baseline(rules.pass_mean)

    def add_baseline(self, name: str) -> None:
        """One that cannot play, as the champion without Numba, is left out with a note."""
        try:
            self._play_baseline(name)
        except UserError as trouble:
            say_aside(f"{name} is left out. {trouble}")

    def row_of(self, hand_in: HandIn) -> Row:
        """Play a student's player.py, in a copy of its folder, and mark it."""
        try:
            answer = answer_in(hand_in.files, PLAYER)
            if answer is None:
                return Row(hand_in, {"project": Mark("missing", f"There is no {PLAYER.name}.")})
            file, remark = answer
            played = self._play_file(file, hand_in.files)
        except (UserError, OSError) as trouble:
            return Row(hand_in, {"project": Mark("not marked", str(trouble))})
        self._players[hand_in.name] = played.games
        mark = self._mark_of(played.games)._replace(remark=f"{played.trouble} {remark}".strip())
        return Row(hand_in, {"project": mark})

    def figures(self, name: str) -> dict[str, float]:
        """A student's places and mean, once all have played."""
        return figures_of(name, self._players, self._settings)._asdict()

    def table(self, rows: list[Row]) -> str:
        """The rules, and below them the class ranked among the baselines."""
        seed, budget, seconds, pass_mean = self._rules
        games = f"{budget}; seed {seed}"
        if seconds:
            games += f"; {seconds} second(s) of processor time for each"
        if isinstance(pass_mean, str):
            passes = f"The mean of {pass_mean} in the same games passes."
        else:
            passes = f"A mean of {pass_mean:.2f} passes."
        marks = {row.hand_in.name: row.cells()[0] for row in rows}
        return f"{games}.\n{passes} Chance could swap ties.\n{table_of(self._players, marks, self._settings)}"

    def _play_baseline(self, name: str) -> None:
        self._players[f"({name})"] = games_of_baseline(name, self._settings, self._rules.budget, self._kept)

    def _play_file(self, file: File, files: list[File]) -> Played:
        """Its games, from the journal if a stopped command has played them."""
        seed, budget, seconds, _ = self._rules
        with scratch_folder() as folder:
            key = f"{copied(beside(file, files), folder)} {seed} {budget} {seconds}"
            if key not in self._journal:
                referee = Referee(folder / file.path.name, self._settings, budget, seconds)
                try:
                    games, trouble = referee.play()
                except UserError as refusal:
                    raise UserError(_without(folder, str(refusal))) from None
                self._journal.add(key, [games, _without(folder, trouble)])
        games, trouble = self._journal[key]
        return Played([Outcome(*game) for game in games], trouble)

    def _mark_of(self, games: Games) -> Mark:
        """Against an agent, only the games that both have played count."""
        pass_mean = self._rules.pass_mean
        if isinstance(pass_mean, str):
            games, agents_games = in_common(games, self._players[f"({pass_mean})"])
            pass_mean = mean_score(agents_games)
        mean = mean_score(games)
        reason = f"Its mean score in {len(games)} games is {mean:.2f}, and {pass_mean:.2f} passes."
        return Mark("solved" if mean >= pass_mean else "not solved", reason)


def _without(folder: Path, message: str) -> str:
    """The message with the student's own paths, and not those of our copy."""
    return message.replace(f"{folder}{os.sep}", "")

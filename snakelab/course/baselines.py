"""The games of our own agents, beside which a class is ranked. A game that one has played is not played again."""

import hashlib
import math
from collections.abc import Iterator
from statistics import fmean

from snakeClass import Settings
from snakekit.storage.agent_files import find_agent_file
from snakekit.system.console import UserError
from snakekit.user_code.source import PROJECT
from snakelab.checks.findings import Finding
from snakelab.checks.process import started
from snakelab.course.marking import Journal
from snakelab.players.budget import FEWEST_GAMES, MOST_MOVES, Budget
from snakelab.players.choosing import load_agent
from snakelab.players.measure import Outcome, numbered_game, play_games
from snakelab.players.names import RULES

_NO_LIMIT = 1e6  # seconds
_OUR_PACKAGES = ("snakekit", "snakelab", "variants")


def games_of_baseline(name: str, settings: Settings, budget: Budget, kept: Journal) -> list[Outcome]:
    """Its games under the same budget as a student's. Those that are not in `kept` are played, and added to it.

    A UserError says if it cannot play on this computer.
    """
    key = _key_of(name, settings)
    known = [Outcome(*game) for game in kept.get(key, [])]
    if budget.allows_another(known):
        with started(_more_games, name, settings, budget, known, seconds=_NO_LIMIT) as (answers, _):
            for answer in answers:
                if isinstance(answer, Finding):
                    raise UserError(answer.message)
                known.append(answer)
        kept.add(key, known)
    games: list[Outcome] = []
    while budget.allows_another(games):
        games.append(known[len(games)])
    return games


def _key_of(name: str, settings: Settings) -> str:
    """A digest of all that decides its games: the settings, the scripts, our code and its weights."""
    digest = hashlib.sha256(f"{name} {settings.values()} {Settings.fingerprint()}".encode())
    for package in _OUR_PACKAGES:
        for file in sorted((PROJECT / package).rglob("*.py")):
            digest.update(file.read_bytes())
    if name not in RULES:
        digest.update(find_agent_file(name).read_bytes())
    return digest.hexdigest()


def _more_games(name: str, settings: Settings, budget: Budget, games: list[Outcome]) -> Iterator[Outcome]:
    """The child's work: the games after these. A network plays many at once far sooner, so a few may be spare."""
    agent = load_agent(name, settings.seed, settings.new_game(0))
    while budget.allows_another(games):
        numbers = range(len(games) + 1, _games_expected(budget, games) + 1)
        more = play_games(agent, (numbered_game(settings, number) for number in numbers))
        games += more
        yield from more


def _games_expected(budget: Budget, games: list[Outcome]) -> int:
    """How many the budget will allow in all, if they go on like these. That is at least one more."""
    if budget.asked_for:
        return budget.asked_for
    if len(games) < FEWEST_GAMES:
        return FEWEST_GAMES
    fitting = math.floor(MOST_MOVES / fmean(game.steps for game in games)) + 1
    return min(fitting, budget.most_games)

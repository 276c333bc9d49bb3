"""How good an agent is: games without exploring, in `Game`, side by side so that network calls are batched."""

import itertools
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from snakeClass import Game, Settings
from snakelab.players.base import Agent

NUMBER = "number_in_evaluation"  # the attribute under which a numbered game keeps its number


class Outcome(NamedTuple):
    """How one game went."""

    score: int
    steps: int
    ending: str
    cells: int  # of the board at the end
    declared: Sequence[str] = ()  # the endings that its Game lists


def outcome_of(game: Game) -> Outcome:
    """How it has gone. The ending is empty while it has none."""
    return Outcome(game.score, game.steps, game.ending or "", game.width * game.height, game.endings)


def numbered_game(settings: Settings, number: int) -> Game:
    """The same game for `watch`, `record` and `evaluate`, and never one that training played."""
    game = settings.new_game(f"evaluate {settings.seed} {number}")
    setattr(game, NUMBER, number)
    return game


def moves(game: Game, choose: Callable[[Game], int]) -> Iterator[int]:
    """Play a game to its end, yielding each move just before it is made."""
    while not game.ending:
        action = choose(game)
        yield action
        game.step(action)


def play_games(agent: Agent, games: Iterable[Game]) -> list[Outcome]:
    """Play every game to its end, as many at a time as the agent allows. The outcomes are in the order of the games."""
    waiting = enumerate(games)
    playing = dict(itertools.islice(waiting, agent.games_at_once))  # by their places in `games`
    outcomes = {}
    while playing:
        actions = agent.act_in_each(list(playing.values()))
        for (place, game), action in zip(playing.items(), actions, strict=True):
            game.step(action)
            if game.ending:
                outcomes[place] = outcome_of(game)
        playing = {place: game for place, game in playing.items() if not game.ending}
        playing.update(itertools.islice(waiting, agent.games_at_once - len(playing)))
    return [outcomes[place] for place in sorted(outcomes)]


def count_endings(declared: Sequence[str], endings: Iterable[str]) -> dict[str, int]:
    """How often each ending came: first those that the game declares, even if they never came, and then any others.

    Where none are declared, the usual ones are listed.
    """
    counts = dict.fromkeys(declared or Game.endings, 0)
    counts.update(sorted(Counter(endings).items()))
    return counts


def summarise(outcomes: list[Outcome]) -> dict[str, Any]:
    """The figures of one or more games, as the JSON that `evaluate --json` prints and a study keeps.

    "filled" is the mean share of the board that the snake covered at the end. "steps_per_win" is None without a win.
    """
    scores = [outcome.score for outcome in outcomes]
    steps_of_wins = [outcome.steps for outcome in outcomes if outcome.ending == "won"]
    return {
        "games": len(scores),
        "mean": statistics.fmean(scores),
        "median": statistics.median(scores),
        "best": max(scores),
        "filled": statistics.fmean((outcome.score + 1) / outcome.cells for outcome in outcomes),
        "win_rate": len(steps_of_wins) / len(scores),
        "steps_per_win": statistics.fmean(steps_of_wins) if steps_of_wins else None,
        "endings": count_endings(outcomes[0].declared, (outcome.ending for outcome in outcomes)),
    }

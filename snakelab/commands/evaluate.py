"""The `evaluate` command: several agents on the same games, as a table or as JSON."""

import argparse
import json
from typing import Any, NamedTuple

from snakeClass import Settings
from snakekit.system.console import UserError, say, say_aside
from snakekit.user_code.places import where
from snakelab.course.referee import Referee, minutes_allowed
from snakelab.players.base import BOARD, Agent
from snakelab.players.budget import FEWEST_GAMES, MOST_MOVES, USUAL_GAMES, Budget
from snakelab.players.choosing import player, settings_for
from snakelab.players.files import is_player_file
from snakelab.players.intervals import Estimate
from snakelab.players.measure import Outcome, numbered_game, play_games, summarise
from snakelab.players.ranking import best_first, interval_of, lead_in_score, moves_saved
from snakelab.reports.paths import expand_wildcards
from snakelab.reports.tables import console_table

_TIMES_SLOWER = 5  # that a teacher's computer may be


class _Played(NamedTuple):
    """How one agent did."""

    name: str
    games: list[Outcome]  # in their order, which is the same for all agents
    figures: dict[str, Any]  # its object in the JSON


def run(flags: argparse.Namespace) -> None:
    """Print how well each agent plays. One that cannot play is left out of the table, and reported after it."""
    names = expand_wildcards(flags.agents)
    is_counted = "games" in flags
    flags.games = flags.games if is_counted else USUAL_GAMES
    settings = settings_for(flags, names)
    budget = Budget(settings.games if is_counted else None)
    agents = []
    refusals = []
    for name in names:
        try:
            agents.append((name, None if _plays_apart(name, settings) else player(name, flags, settings)))
        except UserError as refusal:
            refusals.append(str(refusal))
    if agents and not flags.json:
        say(f"{settings.games} games on {_board_words(settings)}, seed {settings.seed}, without learning or exploring")
    played = []
    for name, agent in agents:
        try:
            played.append(_play_here(name, agent, budget) if agent else _play_apart(name, settings, budget))
        except Exception as error:  # an agent may be anyone's code
            if len(names) == 1:
                raise
            refusals.append(_failure_words(name, error))
    if played and flags.json:
        _say_json(played, as_list=len(names) > 1)
    elif played:
        _say_table(played, budget)
    if refusals:
        raise UserError("\nError: ".join(refusals))


def _plays_apart(name: str, settings: Settings) -> bool:
    """A player file plays as in `grade`, in a process of its own. But a variant's game cannot be sent there."""
    return is_player_file(name) and not settings.game_class


def _board_words(settings: Settings) -> str:
    """The board's size, with the variant if that changes the game, and how the board grows if it does."""
    words = f"{settings.board_width}x{settings.board_height}"
    if settings.game_class:
        words += f" ({settings.variant})"
    if settings.grow_share:
        words += f", growing at {100 * settings.grow_share:g}% up to {settings.grow_limit} a side"
    return words


def _failure_words(name: str, error: Exception) -> str:
    """A message that always names the agent, since there are several."""
    if isinstance(error, UserError) and name in str(error):
        return str(error)
    return f"{name} failed in play{where(error)}: {error!r}"


def _play_here(name: str, agent: Agent, budget: Budget) -> _Played:
    """Only a player file stops when its moves are used up. Other agents play all the games, side by side."""
    settings = agent.game_settings
    games: list[Outcome] = []
    if is_player_file(name):
        while budget.allows_another(games):
            games += play_games(agent, [numbered_game(settings, len(games) + 1)])
    else:
        games = play_games(agent, (numbered_game(settings, number + 1) for number in range(budget.most_games)))
    return _with_figures(name, games, settings)


def _play_apart(name: str, settings: Settings, budget: Budget) -> _Played:
    referee = Referee(name, settings, budget, is_practice=True)
    games = referee.play().games
    _warn_if_slow(name, games, referee.seconds_in_play)
    return _with_figures(name, games, settings)


def _warn_if_slow(name: str, games: list[Outcome], seconds: float) -> None:
    """Say so if, at the pace of these games, marking would come near its limit."""
    moves = sum(game.steps for game in games)
    moves_in_a_game = moves / len(games)
    moves_in_marking = min(USUAL_GAMES * moves_in_a_game, max(MOST_MOVES, FEWEST_GAMES * moves_in_a_game))
    minutes = seconds / 60 * moves_in_marking / moves
    allowed = minutes_allowed(moves_in_marking)
    if minutes * _TIMES_SLOWER > allowed:
        say_aside(
            f"Note: marking {name} would take about {minutes:.0f} minutes on this computer. A player that needs more "
            f"than {allowed:.0f} is not marked, and your teacher's computer may be slower. Make it quicker."
        )


def _with_figures(name: str, games: list[Outcome], settings: Settings) -> _Played:
    """The mean's 95% interval is None for a single game."""
    figures = {
        "agent": name,
        **{key: getattr(settings, key) for key in ("seed", *BOARD)},
        **summarise(games),
        "interval": interval_of(games, settings) if len(games) > 1 else None,
    }
    return _Played(name, games, figures)


def _best_and_leads(played: list[_Played]) -> tuple[_Played, list[Estimate]]:
    """The best agent, and its lead over each one, itself included, in the games that both played."""
    best = played[best_first([each.games for each in played])[0]]
    return best, [lead_in_score(best.games, each.games, len(played)) for each in played]


def _say_json(played: list[_Played], as_list: bool) -> None:
    """Where several have played, each one's object also tells how far it is behind the best."""
    objects = [dict(each.figures) for each in played]
    if len(played) > 1:
        _, leads = _best_and_leads(played)
        for figures, lead in zip(objects, leads, strict=True):
            figures["behind_best"] = lead.value
            figures["differs_from_best"] = lead.is_clear
    say(json.dumps(objects if as_list else objects[0], indent=2))


def _say_table(played: list[_Played], budget: Budget) -> None:
    """A row for each agent, and then whether chance could explain how far it is behind the best."""
    endings = list(dict.fromkeys(ending for each in played for ending in each.figures["endings"]))
    header = ["agent", "mean", "95% interval", "median", "best", "wins", "steps/win", *endings]
    say(console_table([header, *(_row(each.figures, endings) for each in played)]))
    for each in played:
        if len(each.games) < budget.most_games:
            say(f"{each.name} played {len(each.games)} games: as in marking, none starts after {MOST_MOVES:,} moves.")
    if len(played) == 1:
        return
    best, leads = _best_and_leads(played)
    say(f"\nBehind {best.name}, over the same games (95% intervals, which allow for {len(played)} agents):")
    for each, lead in zip(played, leads, strict=True):
        if each is not best:
            say(f"  {each.name}: {lead}, {_verdict(best, each, lead)}".replace("±", "+/-"))


def _verdict(best: _Played, other: _Played, lead: Estimate) -> str:
    if moves_saved(best.games, other.games) > 0:
        return "but needs more moves to fill the board"
    return "clearly behind" if lead.is_clear else "chance could explain that"


def _row(figures: dict[str, Any], endings: list[str]) -> list[str]:
    """One agent's cells, under the header of `_say_table`."""
    return [
        figures["agent"],
        f"{figures['mean']:.1f}",
        "{:.1f} to {:.1f}".format(*figures["interval"]) if figures["interval"] else "-",
        f"{figures['median']:g}",
        str(figures["best"]),
        f"{figures['win_rate']:.1%}",
        f"{figures['steps_per_win']:,.0f}" if figures["steps_per_win"] else "-",
        *(str(figures["endings"].get(ending, 0)) for ending in endings),
    ]

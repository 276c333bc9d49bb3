"""The `evaluate` command: several agents on the same games, as a table or as JSON."""

import argparse
import json
import math
from typing import Any, NamedTuple

from snakeClass import Settings
from snakekit.system.console import UserError, say
from snakekit.user_code.places import where
from snakelab.players.base import BOARD, Agent
from snakelab.players.choosing import player, settings_for
from snakelab.players.intervals import Estimate, mean_of, paired_lead
from snakelab.players.measure import numbered_game, play_games, summarise
from snakelab.reports.paths import expand_wildcards
from snakelab.reports.tables import console_table


class _Played(NamedTuple):
    """How one agent did."""

    name: str
    scores: list[int]  # in the order of the games, which are the same for all agents
    figures: dict[str, Any]  # its object in the JSON


def run(flags: argparse.Namespace) -> None:
    """Print how well each agent plays. One that cannot play is left out of the table, and reported after it."""
    names = expand_wildcards(flags.agents)
    settings = settings_for(flags, names)
    agents = []
    refusals = []
    for name in names:
        try:
            agents.append((name, player(name, flags, settings)))
        except UserError as refusal:
            refusals.append(str(refusal))
    if agents and not flags.json:
        say(f"{settings.games} games on {_board_words(settings)}, seed {settings.seed}, without learning or exploring")
    played = []
    for name, agent in agents:
        try:
            played.append(_play(name, agent, settings.games))
        except Exception as error:  # an agent may be anyone's code
            if len(names) == 1:
                raise
            refusals.append(_failure_words(name, error))
    if played and flags.json:
        _say_json(played, as_list=len(names) > 1)
    elif played:
        _say_table(played)
    if refusals:
        raise UserError("\nError: ".join(refusals))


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


def _play(name: str, agent: Agent, games: int) -> _Played:
    """Play the first so many numbered games. The mean's 95% interval is None for a single game."""
    settings = agent.game_settings
    outcomes = play_games(agent, (numbered_game(settings, number) for number in range(1, games + 1)))
    scores = [outcome.score for outcome in outcomes]
    mean, margin = mean_of(scores)
    figures = {
        "agent": name,
        **{key: getattr(settings, key) for key in ("seed", *BOARD)},
        **summarise(outcomes),
        "interval": None if math.isnan(margin) else [mean - margin, mean + margin],
    }
    return _Played(name, scores, figures)


def _best_and_leads(played: list[_Played]) -> tuple[_Played, list[Estimate]]:
    """The agent with the highest mean, and its lead over each one, itself included, game by game."""
    best = max(played, key=lambda each: sum(each.scores))
    return best, [paired_lead(best.scores, each.scores, len(played)) for each in played]


def _say_json(played: list[_Played], as_list: bool) -> None:
    """Where several have played, each one's object also tells how far it is behind the best."""
    objects = [dict(each.figures) for each in played]
    if len(played) > 1:
        _, leads = _best_and_leads(played)
        for figures, lead in zip(objects, leads, strict=True):
            figures["behind_best"] = lead.value
            figures["differs_from_best"] = lead.is_clear
    say(json.dumps(objects if as_list else objects[0], indent=2))


def _say_table(played: list[_Played]) -> None:
    """A row for each agent, and then whether chance could explain how far it is behind the best."""
    endings = list(dict.fromkeys(ending for each in played for ending in each.figures["endings"]))
    header = ["agent", "mean", "95% interval", "median", "best", "wins", "steps/win", *endings]
    say(console_table([header, *(_row(each.figures, endings) for each in played)]))
    if len(played) == 1:
        return
    best, leads = _best_and_leads(played)
    say(f"\nBehind {best.name}, over the same games (95% intervals, which allow for {len(played)} agents):")
    for each, lead in zip(played, leads, strict=True):
        if each is not best:
            verdict = "clearly behind" if lead.is_clear else "chance could explain that"
            say(f"  {each.name}: {lead}, {verdict}".replace("±", "+/-"))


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

"""The `evaluate` command: several agents on the same games, as a table or as JSON."""

import argparse
import json
import math
from typing import Any

from snakeClass import Settings
from snakekit.storage.files import expand_wildcards
from snakekit.system.console import UserError, say
from snakekit.user_code.places import where
from snakelab.players.base import BOARD
from snakelab.players.choosing import player, settings_for
from snakelab.players.intervals import mean_of, paired_lead
from snakelab.players.measure import Outcome, numbered_game, play_games, summarise
from snakelab.reports.tables import console_table


def run(flags: argparse.Namespace) -> None:
    """An agent that cannot play is left out of the table, and reported after it."""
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
        board = f"{settings.board_width}x{settings.board_height}"
        if settings.game_class:
            board += f" ({settings.variant})"
        if settings.grow_share:
            board += f", growing at {100 * settings.grow_share:g}% up to {settings.grow_limit} a side"
        say(f"{settings.games} games on {board}, seed {settings.seed}, without learning or exploring")
    results = []
    scores = []
    for name, agent in agents:
        try:
            games = (numbered_game(agent.game_settings, number + 1) for number in range(settings.games))
            outcomes = play_games(agent, games)
            results.append(_result(name, agent.game_settings, outcomes))
            scores.append([outcome.score for outcome in outcomes])
        except Exception as error:
            if len(names) == 1:
                raise
            is_told = isinstance(error, UserError) and name in str(error)
            refusals.append(str(error) if is_told else f"{name} failed in play{where(error)}: {error!r}")
    comparison = _compare(results, scores) if len(results) > 1 else []
    if results and flags.json:
        say(json.dumps(results[0] if len(names) == 1 else results, indent=2))
    elif results:
        endings = list(dict.fromkeys(ending for result in results for ending in result["endings"]))
        header = ["agent", "mean", "95% interval", "median", "best", "wins", "steps/win", *endings]
        say(console_table([header, *(_row(result, endings) for result in results)]))
        for line in comparison:
            say(line)
    if refusals:
        raise UserError("\nError: ".join(refusals))


def _compare(results: list[dict[str, Any]], scores: list[list[int]]) -> list[str]:
    best, highest = max(zip(results, scores, strict=True), key=lambda pair: sum(pair[1]))
    lines = [f"\nBehind {best['agent']}, over the same games (95% intervals, which allow for {len(results)} agents):"]
    for result, own in zip(results, scores, strict=True):
        lead = paired_lead(highest, own, len(results))
        result |= {"behind_best": lead.value, "differs_from_best": lead.is_clear}
        verdict = "clearly behind" if lead.is_clear else "chance could explain that"
        if result is not best:
            lines.append(f"  {result['agent']}: {lead}, {verdict}".replace("±", "+/-"))
    return lines


def _result(name: str, settings: Settings, outcomes: list[Outcome]) -> dict[str, Any]:
    mean, margin = mean_of(outcome.score for outcome in outcomes)
    interval = None if math.isnan(margin) else [mean - margin, mean + margin]
    played = {key: getattr(settings, key) for key in ("seed", *BOARD)}
    return {"agent": name, **played, **summarise(outcomes), "interval": interval}


def _row(result: dict[str, Any], endings: list[str]) -> list[str]:
    interval = "{:.1f} to {:.1f}".format(*result["interval"]) if result["interval"] else "-"
    scores = [f"{result['mean']:.1f}", interval, f"{result['median']:g}", str(result["best"])]
    wins = [f"{result['win_rate']:.1%}", f"{result['steps_per_win']:,.0f}" if result["steps_per_win"] else "-"]
    return [result["agent"], *scores, *wins, *(str(result["endings"].get(ending, 0)) for ending in endings)]

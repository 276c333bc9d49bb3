"""The `explain` command: what an agent has learned, and why it dies, as a short illustrated report."""

import argparse
import contextlib
import json
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from snakeClass import Settings
from snakekit.display.scene import MOVES
from snakekit.storage.files import claim_empty_folder, timestamped_folder, write_atomically
from snakekit.system.console import say
from snakelab.commands.explain.facts import AVOIDABLE, Facts, play_and_count, policy_of, returns_of, typical_endings
from snakelab.players.base import Agent
from snakelab.players.choosing import player, player_and_settings, settings_for
from snakelab.players.measure import count_endings
from snakelab.reports.tables import markdown_table, plain

GAMES = 100
ENOUGH_MOVES = 200_000  # unless a number of games is asked for: a champion's game has 10,000 moves or more
_ROWS = 8  # of a table of states
_TABLES = {"most_visited": "The states that it visits most", "deadliest": "The states in which it dies"}
_RULE = ("gamma", "food_reward", "crash_reward")


def explain(agent: object, out: str | Path | None = None, games: int | None = None, **settings: object) -> Path:
    """Write the report on an agent, or on the one that a name or path gives, and return its folder.

    `out` is a new or empty folder. `settings` are such as `seed=1` or `board_width=10`.
    """
    name = str(agent) if isinstance(agent, str | Path) else type(agent).__name__
    loaded, chosen = player_and_settings(agent, {"games": GAMES if games is None else games, **settings})
    folder = Path(out) if out else timestamped_folder(Path("reports"))
    examine(loaded, name, chosen, games is not None, folder)
    return folder


def run(flags: argparse.Namespace) -> None:
    all_games = "games" in flags
    flags.games = flags.games if all_games else GAMES
    settings = settings_for(flags, [flags.agent])
    agent = player(flags.agent, flags, settings)
    if flags.json:
        say(json.dumps(examine(agent, flags.agent, settings, all_games, flags.out), indent=2))
        return
    folder = flags.out or timestamped_folder(Path("reports"))
    say(f"{flags.agent} is playing...")
    say("\n".join(_headlines(examine(agent, flags.agent, settings, all_games, folder))))
    say(f"The report, with pictures: {folder / 'report.md'}")


def examine(agent: Agent, name: str, settings: Settings, all_games: bool, folder: Path | None) -> dict[str, Any]:
    with claim_empty_folder(folder, "Give --out a new folder.") if folder else contextlib.nullcontext():
        facts = play_and_count(agent, settings, math.inf if all_games else ENOUGH_MOVES)
        episodes = facts.episodes
        summary = {
            "agent": name,
            **{key: getattr(settings, key) for key in ("seed", "board_width", "board_height")},
            "games": len(episodes),
            "moves": facts.visits.total(),
            "actions": {move: facts.actions[action] for action, move in enumerate(MOVES)},
            "mean": fmean(episode.score for episode in episodes),
            "endings": count_endings(settings.new_game(0).endings, (episode.ending for episode in episodes)),
            "avoidable_crashes": fmean(episode.crash == AVOIDABLE for episode in episodes),
            "most_visited": _states(facts, facts.visits),
            "deadliest": _states(facts, facts.crashes),
            "weights": dict(agent.legend.weights),
            "outputs": "probabilities" if agent.legend.are_probabilities else "Q-values",
            "q_against_return": _q_against_return(agent, facts, settings),
        }
        if folder:
            write_atomically(folder / "report.md", "\n\n".join(_report(agent, facts, summary, folder)) + "\n")
    return summary


def _states(facts: Facts, counts: Counter[Any]) -> list[dict[str, object]] | None:
    if not facts.follows_bits:
        return None
    states: list[dict[str, object]] = []
    for bits, _ in counts.most_common(_ROWS):
        move = facts.first_visit[bits]
        q_values = [value if math.isfinite(value) else None for value in move.q_values]
        seen = {"visits": facts.visits[bits], "crashes": facts.crashes[bits]}
        states.append({"state": list(bits), **seen, "q_values": q_values, "action": move.action})
    return states


def _q_against_return(agent: Agent, facts: Facts, settings: Settings) -> dict[str, object] | None:
    """None where the outputs are no estimates of the return."""
    predicted = [value for episode in facts.episodes for value in episode.chosen_q]
    if facts.is_softmax or not agent.estimates_return or not np.isfinite(predicted).all():
        return None
    rule = {key: agent.trained_with.get(key, getattr(settings, key)) for key in _RULE}
    assumed = [key for key in _RULE if key not in agent.trained_with]
    mean_return = fmean(value for episode in facts.episodes for value in returns_of(episode, **rule))
    return {**rule, "assumed": assumed, "mean_q": fmean(predicted), "mean_return": mean_return}


def _headlines(summary: dict[str, Any]) -> list[str]:
    games = summary["games"]
    endings = [f"{count} {ending}" for ending, count in Counter(summary["endings"]).most_common() if count]
    shares = [f"{count / summary['moves']:.0%} {move}" for move, count in summary["actions"].items()]
    return [
        "Games: {games} on {board_width}x{board_height}, seed {seed}, without learning or exploring.".format(**summary),
        f"Mean score: {summary['mean']:.1f}. Endings: {', '.join(endings)}.",
        f"Moves: {', '.join(shares)}.",
        f"It crashed {AVOIDABLE} in {round(summary['avoidable_crashes'] * games)} of {games} games.",
    ]


def _report(agent: Agent, facts: Facts, summary: dict[str, Any], folder: Path) -> Iterator[str]:
    from snakelab.commands.explain import pictures  # late, so that --json needs no Matplotlib

    yield f"# What `` {summary['agent']} `` has learned"
    yield "\n".join(f"- {line}" for line in _headlines(summary))
    yield from (f"Note: `` {note} ``" for note in agent.notes)
    if weights := [[plain(name), f"{weight:+.2f}"] for name, weight in agent.legend.weights]:
        yield "## Its weights\n\nA move's Q-value is the sum of its features, each times its weight."
        yield markdown_table([["Feature", "Weight"], *weights])
    yield "## Its policy"
    if policy := policy_of(agent, facts):
        pictures.draw_policy(policy, f"The policy of {Path(summary['agent']).name}", folder / "policy.png")
        fatal = [arrow for arrow in policy.values() if arrow.is_fatal]
        yield "![The policy](policy.png)"
        yield "The policy is the agent's move in each state. A danger is ahead, left or right as the snake sees it."
        crashes = f"{len(fatal)}, and {sum(arrow.was_seen for arrow in fatal)} among those that these games met"
        yield f"Each of these {len(policy)} states has a safe move. States in which the policy crashes: {crashes}."
    else:
        yield "There is no picture of the policy, because the 11 bits alone do not decide this agent's moves."
    for key, title in _TABLES.items():
        if summary[key]:
            yield f"## {title}\n\n{_table(summary[key], 'P' if agent.legend.are_probabilities else 'Q')}"

    yield "## How its games end"
    pictures.draw_endings(typical_endings(facts), folder / "deaths.png")
    yield "![The last moves of typical games](deaths.png)"
    yield "Each strip is the game with the middle score of its kind. With no safe move left, the mistake came earlier."
    yield f"Under each board are the three moves, with the agent's {summary['outputs']} if any. The chosen one is bold."

    if compared := summary["q_against_return"]:
        rule = {key: compared[key] for key in _RULE}
        returns = [returns_of(episode, **rule) for episode in facts.episodes]
        pictures.draw_returns(facts.episodes, returns, folder / "returns.png")
        yield "## Are its Q-values right?"
        yield "![Q against the return that followed](returns.png)"
        yield (
            "A Q-value estimates the return: the sum of the discounted rewards that follow a move. The mean Q-value "
            "of the chosen moves was {mean_q:.2f}, and the mean return was {mean_return:.2f}. The return counts "
            "{food_reward:+g} for food and {crash_reward:+g} for a crash, with a discount of {gamma:g}. It leaves "
            "out any other reward that `set_reward` gave in training."
        ).format(**compared)
        if compared["assumed"]:
            names = ", ".join(f"`{key.upper()}`" for key in compared["assumed"])
            doubt = "If it was trained with other values, this comparison does not hold."
            yield f"**Assumed:** the agent does not record {names}, so the constants in `DQN.py` stand in. {doubt}"
    elif facts.is_softmax and facts.episodes[0].chosen_q and agent.estimates_return:
        yield "## Are its Q-values right?"
        yield "Its three outputs come from a softmax, so they add up to 1. They rank moves, but estimate no return."
        yield 'Train with `OUTPUT_ACTIVATION = "linear"` to compare Q-values with returns.'


def _table(states: list[dict[str, Any]], letter: str) -> str:
    q_titles = [f"{letter} {move}" for move in MOVES] if states[0]["q_values"] else []
    rows = [["Inputs that are 1", "Move", "Visits", "Crashes", *q_titles]]
    for state in states:
        inputs = ", ".join(state["state"]).replace("_", " ") or "none"
        q_values = ["-" if value is None else f"{value:.3f}" for value in state["q_values"]]
        rows.append([inputs, MOVES[state["action"]], f"{state['visits']:,}", str(state["crashes"]), *q_values])
    return markdown_table(rows)

"""From the flags of watch, evaluate, explain and record to their agents, and the game that those play."""

import argparse
import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakeClass import Settings
from snakekit import BaseAgent
from snakekit.console import Unbreakable, UserError
from snakekit.run.code_copy import changes_in_game
from snakekit.run.flow import with_seed
from snakekit.storage.agent_files import find_agent_file, read_about
from snakekit.variants import shipped_names
from snakelab.agents import load_agent
from snakelab.base_agent import Agent
from snakelab.trained_agents import player_of


def settings_for(flags: argparse.Namespace, agents: Sequence[str]) -> Settings:
    """The variant is that of --variant, or else the shipped one that all these agents were trained with."""
    trained = [values for name in agents if (values := _trained_with(name)) is not None]
    variants = {values.get("variant") for values in trained}
    kind = flags.kind
    if "variant" not in flags and len(variants) == 1 and variants <= set(shipped_names()):
        kind = Settings.with_variant(*variants)
    own = {name for name in kind.names() if name not in Settings.names()}
    saved = {name: value for values in trained[:1] for name, value in values.items() if name in own}
    return with_seed(kind(**saved | kind.given_in(flags) | {"variant": kind.variant_name()}))


def player(name: str, flags: argparse.Namespace, settings: Settings) -> Agent:
    game = settings.new_game(0)
    agent = load_agent(name, settings.seed, game, variant=flags.kind.variant_name(), saved_code=flags.saved_code)
    notes = list(agent.notes)
    variant = agent.trained_with.get("variant")
    if variant != settings.variant and variant in shipped_names() and Settings.with_variant(variant).has_game():
        notes.append(f"{name} was trained in another game than this one. To play that, add --variant {variant}.")
    if agent.trained_with and (changes := changes_in_game(find_agent_file(name).parent, settings)):
        notes.append(f"{name} plays the present game, which differs from its own in {changes[0]}.")
    for note in notes:
        Unbreakable(sys.stderr).write(f"Note: {note}\n")  # not on stdout, which --json needs for itself
    return agent


def player_and_settings(agent: Any, given: dict[str, Any]) -> tuple[Any, Settings]:
    """The same for a notebook, whose agent may be an object too. One in training plays the game that it trains in."""
    given = {"seed": 0, **given}
    if isinstance(agent, str | Path):
        kind = Settings.with_variant(given.get("variant", Settings.default_of("variant")))
        flags = argparse.Namespace(kind=kind, saved_code=False, **given)
        settings = settings_for(flags, [str(agent)]).but(**given)
        return player(str(agent), flags, settings), settings
    own = getattr(agent, "settings", None)
    settings = own.but(**given) if isinstance(own, Settings) else Settings(**given)
    return player_of(agent) if isinstance(agent, BaseAgent) else agent, settings


def _trained_with(name: str) -> dict[str, Any] | None:
    """None for a baseline, and for a file that `player` will refuse."""
    with contextlib.suppress(UserError):
        return read_about(find_agent_file(name))[0].get("settings", {})
    return None

"""From a name, or the flags of watch, evaluate, explain and record, to a player and the game that it plays."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakeClass import Game, Settings
from snakekit import BaseAgent
from snakekit.run.folder import with_seed
from snakekit.storage.agent_files import read_network
from snakekit.system.console import UserError, say_aside
from snakekit.user_code.probes import trial_of_game
from snakekit.user_code.saved_agent import SavedAgent
from snakekit.user_code.variants import shipped_names
from snakelab.players.base import BOARD, Agent, GreedyAgent, RandomAgent
from snakelab.players.files import FilePlayer, is_player_file
from snakelab.players.trained import CodeAgent, load_trained, player_of

# With --saved-code, a run's other settings are kept, but these start from their constants.
_NOT_FROM_TRAINING = (*BOARD, "games", "seed", "weights")


def load_agent(
    agent: str | Path | BaseAgent,
    seed: int | None = None,
    game: Game | None = None,
    *,
    variant: str | None = None,
    saved_code: bool = False,
) -> Agent:
    """An agent from a file, a run folder, a shipped agent's or a baseline's name, or a DQNAgent. A .py file is run.

    Only "random" uses the seed. `game` is a sample of those to be played, which the agent must fit. `variant` and
    `saved_code` are as the flags: they run code. An agent that cannot be loaded raises a ValueError that says why.
    """
    if isinstance(agent, BaseAgent):
        return CodeAgent(agent)
    if agent == "random":
        return RandomAgent(seed)
    if agent == "greedy":
        return GreedyAgent()
    if agent == "lanes":
        from snakelab.players.champions import LanesRule  # here, because it needs Numba

        return LanesRule(game or Game())
    if is_player_file(agent):
        return FilePlayer(agent)
    saved = SavedAgent(agent)
    if saved.about.get("kind") == "champion":
        from snakelab.players.champions import Champion  # here, because it needs Numba

        return Champion(read_network(saved.path), saved.path, game or Game())
    return load_trained(saved, game, variant or Settings.default_of("variant"), saved_code)


def settings_for(flags: argparse.Namespace, agents: Sequence[str]) -> Settings:
    """The settings of the game that these agents are to play, with a seed drawn if none was given.

    The game is that of --variant; or with --saved-code, the first run's own; or that of the shipped variant that
    trained them all; or else the scripts'.
    """
    for name in agents:
        with contextlib.suppress(UserError):  # `player` will refuse it
            own = _own_settings(name, flags)
            if own:
                return with_seed(own)
    trained = [saved.trained_with for saved in map(_saved_agent, agents) if saved]
    variants = {values.get("variant") for values in trained}
    kind = flags.kind
    if "variant" not in flags and len(variants) == 1 and variants <= set(shipped_names()):
        kind = Settings.with_variant(variants.pop())
    first_trained = trained[0] if trained else {}  # of these, only a variant's own constants are kept
    return with_seed(_flags_over(first_trained, kind, flags, anew=Settings.names()))


def player(name: str, flags: argparse.Namespace, shared: Settings) -> Agent:
    """The agent of this name, with the `game_settings` that it is to play under. What may surprise the user is noted.

    Those are the `shared` ones, from `settings_for`. With --saved-code they are the run's own, with the shared seed.
    """
    own = _own_settings(name, flags)
    settings = own.but(seed=shared.seed) if own else shared
    game = settings.new_game(0)
    agent = load_agent(name, settings.seed, game, variant=flags.kind.variant_name(), saved_code=flags.saved_code)
    agent.game_settings = settings
    notes = list(agent.notes)
    if own and not _is_same_game(own, shared):
        notes.append(f"{name} plays its own game, which differs from the first run's. Do not compare their scores.")
    elif not own and agent.trained_with:
        notes += _notes_on_the_game(name, settings)
    for note in notes:
        say_aside(f"Note: {note}")
    return agent


def player_and_settings(agent: Any, given: dict[str, Any]) -> tuple[Agent, Settings]:
    """`player` and `settings_for` for a notebook, with `given` in place of flags. The default seed is 0.

    `agent` is a name, a path, a DQNAgent or any player. A DQNAgent plays the game that it trains in.
    """
    given = {"seed": 0, **given}
    if isinstance(agent, str | Path):
        kind = Settings.with_variant(given.get("variant", Settings.default_of("variant")))
        flags = argparse.Namespace(kind=kind, saved_code=False, **given)
        settings = settings_for(flags, [str(agent)]).but(**given)
        return player(str(agent), flags, settings), settings
    own = getattr(agent, "settings", None)
    settings = own.but(**given) if isinstance(own, Settings) else Settings(**given)
    if isinstance(agent, BaseAgent):
        return player_of(agent), settings
    return agent, settings


def _notes_on_the_game(name: str, settings: Settings) -> list[str]:
    """A note if a saved agent is to play another game than it was trained in, with the flag that gives it its own."""
    saved = SavedAgent(name)
    variant = saved.variant
    differs = f"The game differs from the one that {name} was trained in."
    if variant != settings.variant and variant in shipped_names() and Settings.with_variant(variant).own_game:
        return [f"{differs} To play that, add --variant {variant}."]
    if not saved.is_another_game(settings):
        return []
    if saved.has_code:
        return [f"{differs} To play that, give --saved-code and no --variant."]
    return [differs]


def _is_same_game(settings: Settings, others: Settings) -> bool:
    """Whether scores under the two can be compared: the boards are alike, and a trial of each game goes alike."""
    if settings == others.but(seed=settings.seed):
        return True
    if any(getattr(settings, name) != getattr(others, name) for name in BOARD):
        return False
    return trial_of_game(settings) == trial_of_game(others)


def _own_settings(name: str, flags: argparse.Namespace) -> Settings | None:
    """With --saved-code, the settings of a run's own game. None if it has no code, or --variant chooses for all."""
    if not flags.saved_code or "variant" in flags:
        return None
    saved = _saved_agent(name)
    if not (saved and saved.about and saved.has_code):
        return None
    return _flags_over(saved.trained_with, saved.saved_code(Settings), flags, anew=_NOT_FROM_TRAINING)


def _flags_over(
    trained_with: dict[str, Any], kind: type[Settings], flags: argparse.Namespace, anew: Sequence[str]
) -> Settings:
    """Settings of this kind: the flags over a training's values. The names in `anew` start from their constants."""
    values = {name: value for name, value in trained_with.items() if name in kind.names() and name not in anew}
    values.update(kind.given_in(flags))
    values["variant"] = kind.variant_name()
    return kind(**values)


def _saved_agent(name: str) -> SavedAgent | None:
    """None for a baseline, a player's code, and a file that `player` will refuse."""
    if is_player_file(name):
        return None
    try:
        return SavedAgent(name)
    except UserError:
        return None

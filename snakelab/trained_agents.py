"""Agents that snakeClass.py trained, and finding the code that each needs in order to play as it learned to."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from snakeClass import Game, Settings, new_agent
from snakekit.console import UserError, command_line
from snakekit.game_view import names_of
from snakekit.run.about import check_same_state, restore_attributes
from snakekit.source import CHOOSING, digest_of_methods, is_as_shipped
from snakekit.storage.agent_files import (
    NeedsCodeError,
    check_fits_get_state,
    load_starting_weights,
    read_about,
    read_network,
)
from snakekit.storage.network import Network
from snakekit.variants import CODE_FOLDER, shipped_names
from snakelab.base_agent import Agent

_MOST_BYTES_KEPT = 1_000_000


class _OncePerMove:
    """A get_state may remember what it saw, as in frame stacking. So `view` reuses the state that `act` was given."""

    def __init__(self, get_state: Callable[[Game], Any]) -> None:
        self._get_state = get_state
        self._last: tuple[Any, Any] = None, None

    def to_act(self, game: Game) -> Any:
        self._last = self._position(game), self._get_state(game)
        return self._last[1]

    def to_view(self, game: Game) -> Any:
        (position, state), self._last = self._last, (None, None)
        return state if position == self._position(game) else self._get_state(game)

    @staticmethod
    def _position(game: Game) -> Any:
        return game, game.steps, game.player.body[:], game.player.heading, game.food.position


class NetworkAgent(Agent):
    """Makes the move with the highest output."""

    def __init__(self, network: Callable[[np.ndarray], np.ndarray], get_state: Callable[[Game], Any]) -> None:
        self._network, self._get_state, self._once = network, get_state, _OncePerMove(get_state)
        self._moves: dict[bytes, int] = {}  # by state: the same few hundred come up again and again
        self._outputs = functools.lru_cache(1024)(lambda state: network(np.frombuffer(state, np.float32)[None])[0])

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        get_state = self._once.to_act if len(games) == 1 else self._get_state
        states = [np.asarray(get_state(game), np.float32).tobytes() for game in games]
        if len(self._moves) * len(states[0]) > _MOST_BYTES_KEPT:
            self._moves.clear()
        if new := [state for state in dict.fromkeys(states) if state not in self._moves]:
            outputs = self._network(np.frombuffer(b"".join(new), np.float32).reshape(len(new), -1))
            self._moves.update(zip(new, outputs.argmax(axis=1).tolist(), strict=True))
        return [self._moves[state] for state in states]

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        state = self._once.to_view(game)
        return state, self._outputs(np.asarray(state, np.float32).tobytes()).tolist()


class CodeAgent(Agent):
    """Asks a DQNAgent itself, whose way of choosing may be its own."""

    games_at_once = 1  # it may remember its last move

    def __init__(self, agent: Any) -> None:
        self._agent, self.trained_with = agent, agent.settings.values()
        self._once = _OncePerMove(agent.get_state)

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        self._agent.get_state = self._once.to_act
        try:
            return [self._agent.act(game) for game in games]
        finally:
            del self._agent.get_state

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        state = self._once.to_view(game)
        return state, [float(value) for value in self._agent.q_values(state)]


def player_of(agent: Any) -> Agent:
    """A DQNAgent for one evaluation: it remembers its moves, so it doesn't follow further training."""
    if not is_as_shipped(agent, CHOOSING):
        return CodeAgent(agent)
    player = NetworkAgent(lambda states: np.array([agent.q_values(state) for state in states]), agent.get_state)
    player.trained_with = agent.settings.values()
    return player


def _shipped_variant_in(about: dict[str, Any]) -> str | None:
    name = about.get("settings", {}).get("variant")
    return name if name in shipped_names() else None


def load_trained(path: Path, game: Game | None, variant: str | None, saved_code: bool) -> Agent:
    """With the first code that fits: the saved copy or the variant, if asked for, a shipped one, or the scripts."""
    about, attributes = read_about(path)
    network: Network | NeedsCodeError | None = None
    if not about.get("chooses"):
        try:
            network = read_network(path)
        except NeedsCodeError as refusal:
            if not (variant or saved_code):
                raise UserError(f"{refusal}{_advice(path, about)}") from None
            network = refusal
    refusals = []
    for find_code in _codes(path, about, variant, saved_code):
        try:
            agent = _with_code(find_code(), path, about, attributes, network, game)
        except UserError as refusal:
            refusals.append(refusal)
        else:
            agent.trained_with = about.get("settings", {})
            return agent
    raise UserError(f"{refusals[0]}{'' if saved_code else _advice(path, about)}")


def _codes(path: Path, about: dict[str, Any], variant: str | None, saved_code: bool) -> Iterator[Callable[[], Any]]:
    if saved_code and (path.parent / CODE_FOLDER).is_dir():
        yield lambda: Settings.with_saved_code(path.parent, None, about.get("main_file", ""), with_game=False)
    for name in dict.fromkeys([*filter(None, (variant, _shipped_variant_in(about))), None]):
        yield lambda name=name: Settings.with_variant(name)  # type: ignore[misc]


def _with_code(
    kind: Any, path: Path, about: dict[str, Any], attributes: bytes, network: Any, game: Game | None
) -> Agent:
    trained = {name: value for name, value in about.get("settings", {}).items() if name in kind.names()}
    board = {"board_width": game.width, "board_height": game.height} if game else {}
    settings = kind(**trained | board | {"variant": kind.variant_name(), "weights": None})
    try:
        settings.check_get_state()
        state = settings.get_state(game or settings.new_game(0))
    except (AttributeError, TypeError) as error:
        if not kind.main_file():
            raise
        raise UserError(f"The get_state for {path} does not work with the present Game: {error}.") from None
    if isinstance(network, Network):
        check_fits_get_state(network, path, state)
    elif about.get("senses", list(names_of(state))) != list(names_of(state)):
        raise UserError(f"{path} was trained on other inputs than get_state now gives.")
    check_same_state(about, path, settings.get_state, settings)
    if isinstance(network, Network):
        player = NetworkAgent(network, settings.get_state)
        player.notes = network.notes
        player.estimates_return = getattr(network, "activations", ()) is not None  # else a softmax may be missing
        return player
    agent = new_agent(settings)
    is_shipped = settings.variant and settings.variant == _shipped_variant_in(about)  # which a release may reword
    if about.get("chooses") and not is_shipped and about["chooses"] != digest_of_methods(type(agent), CHOOSING):
        raise UserError(f"{path} chooses its moves with code of its own, which this agent class does not have.")
    if attributes:
        restore_attributes(agent, attributes, path)
    else:
        load_starting_weights(agent.model, path)
    return CodeAgent(agent)


def _advice(path: Path, about: dict[str, Any]) -> str:
    variant = about.get("settings", {}).get("variant")
    ways = [command_line("--variant", variant)] if variant and variant not in shipped_names() else []
    ways += ["--saved-code"] if (path.parent / CODE_FOLDER).is_dir() else []
    return f" To run the code that it was trained with, add {' or '.join(ways)}." if ways else ""

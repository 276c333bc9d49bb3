"""Agents that snakeClass.py trained, and finding the code that each needs in order to play as it learned to."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snakeClass import Game, Settings, new_agent
from snakekit.agent.base import BaseAgent, standing_in
from snakekit.display.legend import Legend, legend_of
from snakekit.storage.agent_files import check_fits_get_state, read_network
from snakekit.storage.hdf5_weights import NeedsCodeError
from snakekit.storage.network import Network
from snakekit.system.console import UserError
from snakekit.user_code.saved_agent import SavedAgent
from snakekit.user_code.variants import shipped_names
from snakelab.players.base import Agent

_MOST_BYTES_KEPT = 1_000_000


class _OncePerMove:
    """A get_state may remember what it saw, as in frame stacking. So `view` reuses the state that `act` was given."""

    def __init__(self, get_state: Callable) -> None:
        self._get_state = get_state
        self._position: object = None
        self._state: Any = None

    def to_act(self, game: Game) -> Any:
        self._position = self._position_of(game)
        self._state = self._get_state(game)
        return self._state

    def to_view(self, game: Game) -> Any:
        is_known = self._position == self._position_of(game)
        self._position = None
        return self._state if is_known else self._get_state(game)

    def _position_of(self, game: Game) -> object:
        return game, game.steps, game.player.body[:], game.player.heading, game.food.position


class NetworkAgent(Agent):
    def __init__(self, network: Callable[[np.ndarray], np.ndarray], get_state: Callable) -> None:
        self._network = network
        self._get_state = get_state
        self._once = _OncePerMove(get_state)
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
    games_at_once = 1  # it may remember its last move

    def __init__(self, agent: BaseAgent) -> None:
        self.trained_with = agent.settings.values() if hasattr(agent, "settings") else {}
        self.legend = legend_of(agent)
        self.estimates_return = not self.legend.are_probabilities
        self._agent = agent
        self._once = _OncePerMove(agent.get_state)

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        with standing_in(self._agent, "get_state", self._once.to_act):
            return [self._agent.act(game) for game in games]

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        state = self._once.to_view(game)
        return state, [float(value) for value in self._agent.q_values(state)]


def player_of(agent: BaseAgent, shape: tuple[int, ...] | None = None) -> Agent:
    """A DQNAgent for one evaluation. Give its states' shape if it plays as its model, which is then asked less."""
    if shape is None or type(agent).saved_model is not BaseAgent.saved_model:
        return CodeAgent(agent)

    def network(states: np.ndarray) -> np.ndarray:
        return np.concatenate([agent.model.predict_on_batch(state.reshape(1, *shape)) for state in states])

    return NetworkAgent(network, agent.get_state)


def load_trained(saved: SavedAgent, game: Game | None, variant: str | None, saved_code: bool) -> Agent:
    """With the first code that fits: the saved copy or the variant, if asked for, a shipped one, or the scripts."""
    network = None
    try:
        network = None if saved.about.get("chooses") else read_network(saved.path)
    except NeedsCodeError as refusal:
        if not (variant or saved_code):
            raise UserError(f"{refusal}{saved.advice()}") from None
    names = [name for name in (variant, saved.variant if saved.variant in shipped_names() else None) if name]
    codes = [functools.partial(Settings.with_variant, name) for name in dict.fromkeys([*names, None])]
    if saved_code and saved.has_code:
        codes.insert(0, functools.partial(saved.saved_code, Settings))
    refusals = []
    for load_code in codes:
        try:
            return _with_code(load_code(), saved, network, game)
        except UserError as refusal:
            refusals.append(refusal)
    raise UserError(f"{refusals[0]}{'' if saved_code else saved.advice()}")


def _with_code(kind: Any, saved: SavedAgent, network: Network | None, game: Game | None) -> Agent:
    trained = {name: value for name, value in saved.trained_with.items() if name in kind.names()}
    board = {"board_width": game.width, "board_height": game.height} if game else {}
    settings = kind(**trained | board | {"variant": kind.variant_name(), "weights": None})
    try:
        settings.check_get_state()
        state = np.asanyarray(settings.get_state(game or settings.new_game(0)))
    except (AttributeError, TypeError) as error:
        if not kind.main_file():
            raise
        raise UserError(f"The get_state for {saved.path} does not work with the present Game: {error}.") from None
    check_fits_get_state(network, saved.about, saved.path, state)
    saved.check_same_state(settings)
    if network:
        player: Agent = NetworkAgent(network, settings.get_state)
        player.notes = network.notes
        player.legend = Legend(*saved.about.get("legend", ()))
        player.estimates_return = getattr(network, "activations", ()) is not None  # else a softmax may be missing
    else:
        agent = new_agent(settings)
        saved.bring_back(agent, settings)
        player = CodeAgent(agent)
    player.trained_with = saved.trained_with
    return player

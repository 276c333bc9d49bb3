"""What an agent's file says about the code that made it, and the check that other code sees the same."""

import math
import random
from pathlib import Path
from typing import Any

import numpy as np

from snakekit.console import UserError
from snakekit.game_view import ACTIONS, Cell, names_of
from snakekit.learning.agent import BaseAgent
from snakekit.run.agent_state import AgentState
from snakekit.source import CHOOSING, digest_of_methods, is_as_shipped
from snakekit.storage.agent_files import agent_file_content
from snakekit.storage.checkpoint import checkpoint_content, read_checkpoint, restore_state

_POSITIONS = 48
_MOST_VALUES = 64  # of one state; a larger one is folded into so many sums


def about_agent(agent: Any, settings: Any) -> dict[str, Any]:
    """`chooses` stands for the code that picks the move, if that is not simply the saved model's highest output."""
    is_the_model = is_as_shipped(agent, CHOOSING) or type(agent).saved_model is not BaseAgent.saved_model
    probes = _probes(agent.get_state, settings)
    values = {name: value for name, value in settings.values().items() if name not in ("display", "speed")}
    return {
        "kind": "dqn",
        "senses": list(names_of(agent.get_state(settings.new_game(0)))),
        # An agent's file is handed on, and a path would show its owner's folders.
        "settings": values | {"weights": values["weights"] and Path(values["weights"]).name},
        "main_file": settings.main_file(),
        "chooses": None if is_the_model else digest_of_methods(type(agent), CHOOSING),
        "probes": probes if probes == _probes(agent.get_state, settings) else [],  # noise in a state proves nothing
    }


def attributes_to_keep(agent: Any, state: AgentState) -> bytes:
    """What the agent's moves depend on besides its model, such as a table."""
    return b"" if is_as_shipped(agent, CHOOSING) else checkpoint_content({}, state.for_play())[0]


def whole_agent_file(agent: Any, settings: Any, state: AgentState) -> bytes:
    return agent_file_content(agent.saved_model(), about_agent(agent, settings), attributes_to_keep(agent, state))


def restore_attributes(agent: Any, attributes: bytes, path: Path) -> None:
    state = AgentState(agent)
    facts, arrays = read_checkpoint(path, attributes)
    try:
        state.take(restore_state(state.to_fill(), facts["state"], arrays, path, state.classes()))
    except UserError:
        raise UserError(f"{path} holds other parts than this agent class builds.") from None


def check_same_state(about: dict[str, Any], path: Path, get_state: Any, settings: Any) -> None:
    """Refuse a get_state that gives other numbers than the agent was trained on, even under the same names."""
    if not about.get("probes"):
        return
    board = {name: about["settings"][name] for name in ("board_width", "board_height")}
    probes = _probes(get_state, settings.but(**board))
    if not probes:
        raise UserError(f"{path} cannot use this get_state, which fails on the positions that it was tested on.")
    for (dangers, trained), (dangers_now, given) in zip(about["probes"], probes, strict=True):
        # Another Game may have other walls. Then the same get_state rightly gives another answer.
        if dangers == dangers_now and len(trained) == len(given):
            differing = np.flatnonzero(~np.isclose(trained, given, rtol=1e-4, atol=1e-5, equal_nan=True))
            if len(differing):
                name = f" for {about['senses'][differing[0]]}" if len(about["senses"]) <= _MOST_VALUES else ""
                raise UserError(
                    f"The state differs from the one that {path} was trained on: get_state now gives another value"
                    f"{name} in the same position. Undo that edit, or use another agent."
                )


def q_values_in_positions(agent: Any, settings: Any) -> np.ndarray:
    return np.array([agent.q_values(agent.get_state(_position(settings, number))) for number in range(_POSITIONS)])


def _probes(get_state: Any, settings: Any) -> list[Any]:
    """The dangers and the state in each of a few fixed positions."""
    probes, generators = [], (random.getstate(), np.random.get_state())
    random.seed()  # so that noise shows, and the run's own random numbers stay as they were
    np.random.seed()
    try:
        for number in range(_POSITIONS):
            game = _position(settings, number)
            values = np.asarray(get_state(game), np.float32).ravel().astype(float)
            if len(values) > _MOST_VALUES:
                places = np.arange(len(values))
                values = np.bincount(places % _MOST_VALUES, values * (1 + places // _MOST_VALUES))
            probes.append([[game.danger(action) for action in ACTIONS], values.round(6).tolist()])
    except Exception:  # an edited Game may keep more than a position can be given
        return []
    finally:
        random.setstate(generators[0])
        np.random.set_state(generators[1])
    return probes


def _position(settings: Any, number: int) -> Any:
    """Saved agents depend on these positions: never change them."""
    game, draw = settings.new_game(0), random.Random(number).random

    def pick(options: list[Any]) -> Any:
        return options[math.floor(draw() * len(options))]

    def free_around(x: int, y: int) -> list[Cell]:
        return [cell for cell in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)) if cell in free]

    free = dict.fromkeys((x, y) for x in range(game.width) for y in range(game.height))
    body = [tuple(pick([0, 1, side // 2, side // 2, side - 1, side - 1]) for side in (game.width, game.height))]
    del free[body[0]]
    while len(body) < min(2 + number, game.width * game.height // 2) and (cells := free_around(*body[-1])):
        del free[cell := pick(cells)]
        body.append(cell)
    (x, y), (behind_x, behind_y) = body[:2]
    game.player.body, game.player.cells, game.player.heading = body, set(body), (x - behind_x, y - behind_y)
    in_line = [cell for cell in free if cell[0] == x or cell[1] == y]
    game.food.position, game.score = pick(in_line if in_line and number % 3 == 0 else list(free)), len(body) - 1
    return game

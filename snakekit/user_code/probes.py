"""Knowing an agent's code by what it does in a few fixed positions. Asking changes nothing in the agent."""

import contextlib
import copy
import hashlib
import math
import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snakekit.agent.base import BaseAgent
from snakekit.agent.game_view import ACTIONS, RIGHT, Cell, GameView
from snakekit.agent.memory import Memory
from snakekit.agent.seeding import keeping_random_numbers, seed_generators
from snakekit.agent.state import names_of
from snakekit.speed.backend import is_keras
from snakekit.storage.shared_values import short_name
from snakekit.system.console import UserError
from snakekit.user_code.fresh_code import shared_values_of
from snakekit.user_code.variants import WithVariant

_POSITIONS = 48
MOST_VALUES = 64  # of one state; a larger one is folded into so many sums
_MOST_TRIAL_MOVES = 1200  # for each way of playing; enough to starve on the usual board


def states_in_positions(get_state: Callable, settings: WithVariant) -> list[list]:
    """The dangers and the state in each position. An empty list if get_state fails there."""
    probes = []
    try:
        with _own_random_numbers(seed=None):  # so that noise shows
            for game in _positions(settings):
                values = _in_few_numbers(get_state(game))
                probes.append([[game.danger(action) for action in ACTIONS], values])
    except Exception:  # an edited Game may keep more than a position can be given
        return []
    return probes


def _in_few_numbers(state: ArrayLike) -> list[float]:
    """The state's values or, if they are many, weighted sums that change with any of them."""
    values = np.asarray(state, np.float32).ravel().astype(float)
    if len(values) > MOST_VALUES:
        places = np.arange(len(values))
        values = np.bincount(places % MOST_VALUES, values * (1 + places // MOST_VALUES))
    return values.round(6).tolist()


def q_values_in_positions(agent: BaseAgent, settings: WithVariant) -> np.ndarray:
    """A row for each position."""
    with _spare_copy(agent, settings) as spare:
        return np.array([spare.q_values(spare.get_state(game)) for game in _positions(settings)], float)


def check_three_actions(agent: BaseAgent, settings: WithVariant) -> None:
    """Refuse an agent with another number of actions, which the window, the files and the reports cannot show."""
    with _spare_copy(agent, settings) as spare:
        check_three_outputs(spare, settings)


def check_three_outputs(agent: BaseAgent, settings: WithVariant) -> None:
    """The same for an agent that asking may change, which saves copying it."""
    count = len(agent.q_values(agent.get_state(settings.new_game(0))))
    if count != len(ACTIONS) or len(ACTIONS) != 3:
        advice = "Go back to three, or write a loop of your own around `Game`."
        raise UserError(f"The agent gives {count} Q-values, but the project knows just three actions. {advice}")


def moves_in_positions(agent: BaseAgent, settings: WithVariant) -> list[int]:
    """What the agent plays in each position. An empty list if it fails there."""
    with _spare_copy(agent, settings) as spare, contextlib.suppress(Exception):
        return [spare.act(game) for game in _positions(settings)]
    return []


def states_of_agent(agent: BaseAgent, settings: WithVariant) -> tuple[list[list], list[list]]:
    """`states_in_positions` twice over. They differ if get_state is noisy, or keeps something in a global."""
    with _spare_copy(agent, settings) as spare:
        return states_in_positions(spare.get_state, settings), states_in_positions(spare.get_state, settings)


def senses_of(agent: BaseAgent, settings: WithVariant) -> list[str]:
    """The names of its inputs."""
    with shared_values_of(type(agent), settings).replaced_by({}):
        return list(names_of(agent.get_state(settings.new_game(0))))


def play_with(stand_ins: Mapping[int, object], agent: BaseAgent, settings: WithVariant) -> str:
    """Its moves and Q-values as text, with stand-ins for the objects with those ids. Empty if it then fails."""
    with _spare_copy(agent, settings, stand_ins) as spare, contextlib.suppress(Exception):
        moves = [spare.act(game) for game in _positions(settings)]
        q_values = [list(map(float, spare.q_values(spare.get_state(game)))) for game in _positions(settings)]
        return repr((moves, q_values))
    return ""


def plays_as_its_model(agent: BaseAgent, settings: WithVariant) -> bool:
    """Whether its Q-values are the model's outputs, and its move is the highest of them. In any doubt, no."""
    if type(agent).saved_model is not BaseAgent.saved_model:
        return True  # that method promises it
    if type(agent).act is not BaseAgent.act:
        return False
    try:
        with _spare_copy(agent, settings) as spare:
            moves = [spare.act(game) for game in _positions(settings)]
            states = np.array([spare.get_state(game) for game in _positions(settings)], np.float32)
        outputs = np.concatenate([agent.model.predict_on_batch(state[None]) for state in states])
        is_the_same = np.allclose(q_values_in_positions(agent, settings), outputs, rtol=1e-4, atol=1e-5)
    except Exception:
        return False
    # A number that playing has changed, such as a count of moves, may decide later moves.
    remembers = any(isinstance(new, int | float) and vars(agent).get(name) != new for name, new in vars(spare).items())
    return is_the_same and not remembers and moves == outputs.argmax(axis=1).tolist()


def trial_of_game(settings: WithVariant) -> str:
    """A digest of how some scripted games go, on a board that does not grow. Saved agents depend on it."""
    digest = hashlib.sha256()
    draw = random.Random(0).random

    def circle(_: GameView) -> int:
        return RIGHT

    def wander(_: GameView) -> int:
        return math.floor(3 * draw() ** 2)  # mostly straight on

    with _own_random_numbers(seed=0), contextlib.suppress(Exception):  # a game that fails has gone another way
        settings = settings.but(grow_share=None)
        for choose in (toward_food, circle, wander):
            game = settings.new_game(0)
            for move in range(min(3 * game.width * game.height, _MOST_TRIAL_MOVES)):
                if game.ending:
                    game = settings.new_game(move)
                game.step(choose(game))
                facts = [*game.player.body[0], *game.food.position, len(game.player.body), game.score, game.ending]
                digest.update(" ".join(map(str, facts)).encode())
    return digest.hexdigest()[:16]


def toward_food(game: Any) -> int:
    """The safe move that ends nearest the food. Saved agents depend on it."""

    def risk_and_distance(action: int) -> tuple[bool, float]:
        return bool(game.danger(action)), math.dist(game.player.next_head(action), game.food.position)

    return min(ACTIONS, key=risk_and_distance)


def lay_out(game: Any, body: list[Cell], heading: Cell, food: Cell) -> None:
    """Put the snake and the food of a game, which may be of the user's own class, where a test wants them."""
    game.player.body = list(body)
    game.player.cells = set(body)
    game.player.heading = heading
    game.food.position = food


@contextlib.contextmanager
def _spare_copy(
    agent: BaseAgent, settings: WithVariant, stand_ins: Mapping[int, object] | None = None
) -> Iterator[BaseAgent]:
    """A copy to ask in the agent's place. Meanwhile the user's globals are copies too.

    `stand_ins` take the place of the objects with those ids, at any depth.
    """
    spare = object.__new__(type(agent))
    copies = {id(agent): spare, **(stand_ins or {})}
    for name, value in vars(agent).items():
        vars(spare)[name] = _copy_of(name, value, copies)
    vars(spare).pop("_random_in_play", None)
    shared = shared_values_of(type(agent), settings)
    shared_copies = {key: _copy_of(short_name(key), value, copies) for key, value in shared.values().items()}
    with shared.replaced_by(shared_copies), _own_random_numbers(seed=0):
        yield spare


def _copy_of(name: str, value: object, copies: dict[int, Any]) -> object:
    """The value itself if it is slow or impossible to copy, as Keras' networks and the replay buffer are."""
    is_of_keras = is_keras(value, "Layer") or is_keras(value, "Optimizer")
    if is_of_keras or name in ("memory", "_settings") or isinstance(value, Memory):
        return value
    try:
        return copy.deepcopy(value, copies)
    except Exception:
        return value


@contextlib.contextmanager
def _own_random_numbers(seed: int | None) -> Iterator[None]:
    """Meanwhile, the global generators start from this seed. The training's own numbers then go on as before."""
    with keeping_random_numbers():
        seed_generators(seed)
        yield


def _positions(settings: WithVariant) -> Iterator[GameView]:
    return (_position(settings, number) for number in range(_POSITIONS))


def _position(settings: WithVariant, number: int) -> GameView:
    """A snake of 2 + `number` cells, laid at random, often along a wall and often in line with the food.

    Saved agents depend on these positions: never change them.
    """
    game = settings.new_game(0)
    draw = random.Random(number).random

    def pick(options: list[Any]) -> Any:
        return options[math.floor(draw() * len(options))]

    def free_around(x: int, y: int) -> list[Cell]:
        return [cell for cell in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)) if cell in free]

    free = dict.fromkeys((x, y) for x in range(game.width) for y in range(game.height))
    head = tuple(pick([0, 1, side // 2, side // 2, side - 1, side - 1]) for side in (game.width, game.height))
    body: list[Cell] = [head]
    del free[head]
    while len(body) < min(2 + number, game.width * game.height // 2) and free_around(*body[-1]):
        body.append(pick(free_around(*body[-1])))
        del free[body[-1]]
    (x, y), (behind_x, behind_y) = body[:2]
    in_line = [cell for cell in free if cell[0] == x or cell[1] == y]
    food = pick(in_line if in_line and number % 3 == 0 else list(free))
    lay_out(game, body, (x - behind_x, y - behind_y), food)
    game.score = len(body) - 1
    return game

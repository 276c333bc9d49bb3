"""The exercises that look at a game: the state and the reward."""

import itertools
from collections.abc import Iterator

import numpy as np

from snakeClass import Game, Settings
from snakekit import ACTIONS, STRAIGHT
from snakekit.user_code.probes import toward_food
from snakelab.course.exercise_checks import cases
from snakelab.course.exercise_checks.cases import WrongAnswerError, has_shape_of, is_close, wrong

_TURNS = ("straight", "right", "left")
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_BITS = [*itertools.product(["danger"], _TURNS), *itertools.product(["moving", "food"], _WAYS)]  # in the state's order
_REWARDS = ("food_reward", "crash_reward", "step_reward")
_SHARE_OF_RANDOM_MOVES = 0.1  # enough for crashes, and few enough for the snake to grow
_MOVES_BEFORE_STARVING = 20


def check_state(settings: Settings, random: np.random.Generator) -> None:
    """`get_state` gives the 11 bits, and changes neither the game nor the state that it gave before."""
    earlier = None
    for game in _positions(random, games=20):
        given = _described(game)
        right = [int(_is_so(what, way, game)) for what, way in _BITS]
        yours = settings.get_state(game)
        if _described(game) != given:
            raise WrongAnswerError("Your code changed the game. It may only look at it.")
        if earlier and not is_close(*earlier):
            raise WrongAnswerError("Your code changed the state that it returned before. Make a new one in each call.")
        if not has_shape_of(right, yours):
            raise wrong("The state must be one list of 11 numbers.", given, right, repr(yours))
        if not is_close(right, yours):
            bits = np.asarray(yours, float)
            names = [" ".join(_BITS[place]) for place in np.flatnonzero(bits != right)]
            raise wrong(f"These bits are wrong: {', '.join(names)}.", given, right, bits)
        earlier = right, yours


def _described(game: Game) -> dict[str, object]:
    return {
        "board": f"{game.width}x{game.height}",
        "body, head first": game.player.body[:],
        "heading": game.player.heading,
        "food": game.food.position,
    }


def _is_so(what: str, way: str, game: Game) -> bool:
    """The right value of one bit, such as "food", "left"."""
    if what == "danger":
        return game.danger(_TURNS.index(way)) is not None
    arrow = game.player.heading if what == "moving" else np.subtract(game.food.position, game.player.body[0])
    return bool(np.dot(arrow, _WAYS[way]) > 0)


def check_reward(settings: Settings, random: np.random.Generator) -> None:
    """`set_reward` pays the right one of the three rewards, whatever their sizes are."""
    cases.require_constant(settings, "step_reward")
    for _ in range(3):
        food, crash, step = (random.choice(90, 3, replace=False) + 1).tolist()
        sizes = {"food_reward": food / 2, "crash_reward": -crash / 2, "step_reward": -step / 100}
        agent = cases.agent_without_network(settings, **sizes)
        rewards = {name: getattr(agent.settings, name) for name in _REWARDS}
        for game in _positions(random, games=8):
            name = _reward_earned(game)
            given = {"crashed": game.crashed, "just_ate": game.player.just_ate, "ending": game.ending, **rewards}
            yours = agent.set_reward(game)
            if not is_close(rewards[name], yours):
                raise wrong(f"This move earns the {name}.", given, rewards[name], yours)


def _reward_earned(game: Game) -> str:
    if game.crashed:
        return "crash_reward"
    return "food_reward" if game.player.just_ate else "step_reward"


def _positions(random: np.random.Generator, games: int) -> Iterator[Game]:
    """Games on boards of many shapes, after each move. They show every ending."""
    for number in range(games):
        may_be_large = number % 5 == 0
        is_to_starve = number % 4 == 3
        width, height = random.integers(4, 26 if may_be_large else 10, 2).tolist()
        game = Game(width, height, int(random.integers(2**31)))
        while not game.ending:
            if is_to_starve and game.steps == _MOVES_BEFORE_STARVING:
                game.hunger = 2 * width * height
            is_random = random.random() < _SHARE_OF_RANDOM_MOVES
            game.step(int(random.integers(len(ACTIONS))) if is_random else toward_food(game))
            yield game
    yield _won_game()


def _won_game() -> Game:
    """The snake winds through a small board, and has just eaten in the last free cell."""
    rows = [[(x, y) for x in range(4)] for y in range(4)]
    food, *body = [*rows[0], *reversed(rows[1]), *rows[2], *reversed(rows[3])]
    game = Game.from_position(4, 4, body, heading=(-1, 0), food=food)
    game.step(STRAIGHT)
    return game

"""Which settings each study compares."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from snakeClass import Settings
from snakekit.system.console import UserError


class RunOf2019(NamedTuple):
    """What the 2019 study tells of its one run of a setting."""

    best: int
    late_mean: float | None  # of the games whose scores it prints, if any


NEVER_VARIED = ("seed", "display", "speed")
MOST_SEEDS = 300  # that --seeds takes
SEARCHED = (  # by `tune`
    *("learning_rate", "gamma", "food_reward", "crash_reward", "hidden_layers", "dropout"),
    *("output_activation", "replay_samples", "batch_size", "memory_size", "epsilon_start", "epsilon_games"),
)

RATES_OF_2019 = {
    0.01: RunOf2019(best=2, late_mean=None),
    0.001: RunOf2019(best=49, late_mean=5.6),
    0.0005: RunOf2019(best=54, late_mean=25.7),
    0.0001: RunOf2019(best=52, late_mean=24.7),
}
# The 2019 study's best score with each reward for food and for a crash.
REWARDS_OF_2019 = {(30, 0): 8, (20, 0): 10, (10, -10): 56, (0, -20): 2, (0, -30): 0, (30, -20): 3}

BOARD_SIDES = (10, 15, 20, 30, 40)
HOME_SIDE = 20  # the agents trained here also play on every other board
GROW_SHARES = (0.02, 0.05, 0.1, 0.2)

FACTORS: dict[str, tuple[object, object]] = {  # low level, high level
    "learning_rate": (0.0001, 0.001),
    "gamma": (0.5, 0.9),
    "food_reward": (10, 30),
    "crash_reward": (-30, -10),
    "dropout": (0, 0.15),
    "output_activation": ("softmax", "linear"),
}


class Arm(NamedTuple):
    """One of the settings that a study compares. It is trained once on each of its seeds."""

    label: str
    settings: Settings
    seeds: Sequence[int]
    also_play_on: tuple[int, ...] = ()  # sides of other boards to try each trained agent on


def learning_rate_arms(base: Settings, seeds: range) -> list[Arm]:
    """The 2019 study's four learning rates, with all else as in `base`."""
    return [Arm(f"rate {rate}", base.but(learning_rate=rate), seeds) for rate in RATES_OF_2019]


def reward_arms(base: Settings, seeds: range) -> list[Arm]:
    """The 2019 study's six pairs of rewards for food and for a crash, with all else as in `base`."""
    arms = []
    for food, crash in REWARDS_OF_2019:
        arms.append(Arm(f"food {food}, crash {crash}", base.but(food_reward=food, crash_reward=crash), seeds))
    return arms


def board_size_arms(base: Settings, seeds: range) -> list[Arm]:
    """Square boards that do not grow. The home board's agents also play on the others, to show what carries over."""
    other_sides = tuple(side for side in BOARD_SIDES if side != HOME_SIDE)
    arms = []
    for side in BOARD_SIDES:
        also_play_on = other_sides if side == HOME_SIDE else ()
        arms.append(Arm(f"{side}x{side}", _fixed_board(base, side, side), seeds, also_play_on))
    return arms


def growing_board_arms(base: Settings, seeds: range) -> list[Arm]:
    """Boards that grow ever sooner, between two fixed ones: the size at which they start, and the most they reach."""
    width, height = base.board_width, base.board_height
    limit = base.grow_limit
    if limit <= min(width, height):
        raise UserError(f"GROW_LIMIT is {limit}, so a {width}x{height} board cannot grow. Raise --grow-limit.")
    full_width, full_height = max(width, limit), max(height, limit)
    smallest = Arm(f"fixed {width}x{height}", _fixed_board(base, width, height), seeds)
    largest = Arm(f"fixed {full_width}x{full_height}", _fixed_board(base, full_width, full_height), seeds)
    growing = [Arm(f"grows at {share:.0%}", base.but(grow_share=share), seeds) for share in reversed(GROW_SHARES)]
    return [smallest, *growing, largest]


def _fixed_board(base: Settings, width: int, height: int) -> Settings:
    return base.but(board_width=width, board_height=height, grow_share=None)


def half_fraction() -> list[tuple[int, ...]]:
    """32 of the 64 combinations of -1 (low) and +1 (high): those whose signs multiply to +1.

    This has resolution VI: no main effect or two-factor interaction is confounded with another.
    """
    return [signs for signs in itertools.product((-1, 1), repeat=len(FACTORS)) if signs.count(-1) % 2 == 0]


def levels_of(signs: Sequence[int]) -> dict[str, object]:
    """The settings that a combination stands for. It has -1 (low) or +1 (high) for each of `FACTORS`, in order."""
    levels = {}
    for (name, (low, high)), sign in zip(FACTORS.items(), signs, strict=True):
        levels[name] = high if sign > 0 else low
    return levels


def factorial_arms(base: Settings, replicates: range) -> list[Arm]:
    """An arm for each combination of the half fraction, with a run for each replicate.

    No two runs share a seed, so that their errors are independent, as the analysis of variance assumes.
    """
    design = half_fraction()
    arms = []
    for place, signs in enumerate(design):
        seeds = [len(design) * replicate + place for replicate in replicates]
        arms.append(Arm(f"combination {place + 1}", base.but(**levels_of(signs)), seeds))
    return arms


DESIGNS: dict[str, Callable[[Settings, range], list[Arm]]] = {
    "learning-rate": learning_rate_arms,
    "rewards": reward_arms,
    "board-size": board_size_arms,
    "growing-board": growing_board_arms,
    "factorial": factorial_arms,
}
STUDIES = (*DESIGNS, "sweep")


def in_common(values: Sequence[dict[str, object]]) -> dict[str, object]:
    """The settings that all of these have, with the same value."""
    return {name: value for name, value in values[0].items() if all((name, value) in each.items() for each in values)}

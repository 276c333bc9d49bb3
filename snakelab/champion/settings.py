"""The champion's flags, its sets of senses, and the recipe by which each kind learns. This loads without Numba."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from snakekit.agent.state import ELEVEN_BITS
from snakekit.settings.checked import Checked, setting

MINUTES = 10  # minutes to train for
STEPS = None  # moves to train for, in place of minutes
SEED = None  # a whole number repeats a training by steps; None draws one and prints it
SENSES = "lanes"  # "bits" (the 11 of DQN.py), "space" (and searches), "lanes" (and lanes), or "view" (no search)

CHAMPION_FILE = "champion.json"  # where a training's folder keeps them

_BITS = (*ELEVEN_BITS, "turns_right", "turns_left")
_SPACE = (
    *("eats", "filled", "nearly_full", "hunger", "small_board", "odd_sides", "open_ahead", "open_right", "open_left"),
    *("room", "less_room", "cramped", "sees_tail", "slack", "sees_food", "distance", "detour"),
)
_LANES = (
    *("in_lane", "orderly", "strays", "stray_time", "lane_exits", "squeeze", "has_route", "route", "longer_route"),
    *("next_cramped", "next_squeeze", "next_reach", "next_route", "longer_next"),
)
FIRST_LANES = _BITS + _SPACE + _LANES  # of older files, whose lanes don't zigzag along an odd side

VIEW_SIDE = 3  # cells; an odd number, with the head in the middle
PLANES = ("blocked", "clears", "age", "runs_up", "runs_right")
VIEW_NUMBERS = ("eats", "filled", "nearly_full", "short", "hunger", "small_board", "turns_right", "turns_left")
_WAYS = ("ahead", "right", "behind", "left")
_VIEW = (
    *(f"{plane}_r{row}c{column}" for plane in PLANES for row in range(VIEW_SIDE) for column in range(VIEW_SIDE)),
    *(f"{to}_{way}{form}" for to in ("food", "tail") for way in _WAYS[:2] for form in ("_sign", "", "_size", "_inv")),
    *(f"wall_{way}" for way in _WAYS),
    *VIEW_NUMBERS,
    *(f"even_{way}" for way in _WAYS),  # whether that wall is an even number of cells away
)

SENSE_NAMES = {"bits": _BITS, "space": _BITS + _SPACE, "lanes": (*FIRST_LANES, "on_rim"), "view": _VIEW}
Boards = dict[tuple[int, int], int]  # for each width and height, the games played side by side
GAIN, RISK = 0, 1  # the two estimates for a move


@dataclass(frozen=True, kw_only=True)
class ChampionSettings(Checked):
    minutes: float = setting(MINUTES, gt=0, le=10_000)
    steps: int | None = setting(STEPS, ge=1, le=10**11)
    seed: int | None = setting(SEED, ge=0, le=2**32 - 1)
    senses: Literal["bits", "space", "lanes", "view"] = setting(SENSES)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    boards: Boards  # small ones reach the endgame often; large ones are the goal
    openings: Boards  # more games, cut short: whole games hold too few openings to rule out circling there
    round: int  # choices in each game between two spells of learning
    batches: int  # Adam steps in each spell
    traces: tuple[float, float]  # λ of the gain and of the risk: how far a target leans on what happened later
    first_penalty: float  # it grows as the estimates of risk get good enough to deserve that
    penalty: float  # of a loss, in paces: on 20x20, 1,000 make it as bad as 89,000 wasted moves
    exploration: tuple[float, ...]  # a schedule: the chance of a random choice is this, divided by the board's cells
    jitter: tuple[float, ...]  # a schedule: up to this is added to each Q-value, so close rivals get their turn
    veto: float | None = None  # in evaluation, a move that is this many times as risky as the safest counts as a loss
    spares_a_cell: bool = False  # where both sides are odd, a game that ends one cell short counts as no loss


_EVEN_BOARDS = {(6, 6): 16, (8, 8): 24, (10, 10): 40, (12, 12): 24, (10, 16): 16, (16, 16): 32, (20, 20): 56}
SEARCHES = Recipe(
    boards={**_EVEN_BOARDS, (30, 30): 8, (7, 7): 4, (9, 9): 6, (11, 8): 4, (8, 11): 4, (15, 15): 6},
    openings={(10, 10): 2, (15, 15): 2, (20, 20): 10, (30, 30): 2},
    round=32,
    batches=16,
    traces=(0.9, 0.9),
    first_penalty=25,
    penalty=1000,
    exploration=(1.0, 0.05),
    jitter=(0,),
)
LANES = replace(SEARCHES, spares_a_cell=True)
# A bad move leaves the view at once and kills hundreds of moves later, so the risk needs a long round and trace.
# A tidy body pays off a lap later, so the gain needs a long trace too, and jitter to try other ways that are safe.
VIEW = Recipe(
    boards={(6, 6): 8, (8, 8): 16, (10, 10): 24, (12, 12): 40, (14, 14): 56, (16, 16): 48, (20, 20): 48},
    openings={(20, 20): 16},
    round=256,
    batches=128,
    traces=(0.99, 0.998),
    first_penalty=50,
    penalty=500,
    exploration=(0.3, 0.1, 0.03, 0.01, 0),
    jitter=(1.5, 1, 0.6, 0.1),
    veto=3,
)


def recipe_for(senses: tuple[str, ...]) -> Recipe:
    return {SENSE_NAMES["view"]: VIEW, SENSE_NAMES["lanes"]: LANES}.get(senses, SEARCHES)


def estimates_of(outputs: np.ndarray) -> np.ndarray:
    """From the network's two outputs: the gain to come, and the risk of losing, which it gives as log-odds."""
    estimates = outputs.astype(np.float64)
    estimates[..., RISK] = 1 / (1 + np.exp(-np.maximum(estimates[..., RISK], -700)))
    return estimates


def q_values_of(estimates: np.ndarray, safe: np.ndarray, penalty: float) -> np.ndarray:
    """Q = gain - penalty · risk. A move that is fatal at once has minus infinity."""
    return np.where(safe, estimates[..., GAIN] - penalty * estimates[..., RISK], -np.inf)


def q_values_in_evaluation(outputs: np.ndarray, safe: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Training corrects a small gamble that it overrates. Evaluation would repeat it until it loses: hence the veto."""
    estimates = estimates_of(outputs.reshape(-1, 3, 2))
    if recipe.veto:
        risks = estimates[..., RISK]
        risks[risks > recipe.veto * risks.min(axis=1, where=safe, initial=1, keepdims=True)] = 1
    return q_values_of(estimates, safe, recipe.penalty)

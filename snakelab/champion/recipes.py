"""How each kind of champion is trained.

A schedule is a few values, spread evenly from the start of a training to its end, and joined by straight lines.
"""

from dataclasses import dataclass, replace

from snakelab.champion.sense_names import SENSE_NAMES

Boards = dict[tuple[int, int], int]  # for each width and height, the games played side by side


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What differs between the kinds of champion. What they all share is at the top of trainer.py."""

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
    """The recipe of the champion with these inputs. It is needed in play too, for its penalty and its veto."""
    if senses == SENSE_NAMES["view"]:
        return VIEW
    if senses == SENSE_NAMES["lanes"]:
        return LANES
    return SEARCHES

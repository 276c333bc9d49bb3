"""A trained champion, and the rule `lanes`, as players of `Game`."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from snakeClass import Game
from snakekit import UserError, named_state
from snakekit.storage.network import Network
from snakelab.champion.arena import check_side, positions_of
from snakelab.champion.q_values import q_values_in_evaluation
from snakelab.champion.recipes import recipe_for
from snakelab.champion.sense_names import FIRST_LANES, SENSE_NAMES
from snakelab.champion.senses import sense
from snakelab.players.base import Agent


class Champion(Agent):
    """Makes the move with the highest Q-value, among those that aren't fatal at once."""

    estimates_return = False  # its Q-values do not count the rewards of DQN.py, so `explain` cannot check them

    def __init__(self, network: Network, path: Path, game: Game) -> None:
        """`path` names the network's file in a refusal. `game` is a sample of those to be played."""
        self._names = tuple(network.senses or ())
        is_known = self._names in (*SENSE_NAMES.values(), FIRST_LANES)
        fits_them = network.sizes[0] == len(self._names) and network.sizes[-1] == 2  # the gain and the risk
        if not (is_known and fits_them):
            raise UserError(f"{path} was trained with other features than the champion has now. Undo that edit.")
        self._network = network
        self._recipe = recipe_for(self._names)
        _check_fits(game)

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        _, q_values = self._senses_and_q_values(games)
        return q_values.argmax(axis=1).tolist()

    def view(self, game: Game) -> tuple[np.ndarray, Sequence[float]]:
        """Each move has senses of its own. The state that is shown is that of the move that it will make."""
        (senses,), (q_values,) = self._senses_and_q_values([game])
        of_best_move = dict(zip(self._names, senses[q_values.argmax()], strict=True))
        return named_state(**of_best_move), q_values.tolist()

    def _senses_and_q_values(self, games: Sequence[Game]) -> tuple[np.ndarray, np.ndarray]:
        senses, safe = sense(positions_of(games), self._names)
        outputs = self._network(senses.reshape(-1, len(self._names)))
        return senses, q_values_in_evaluation(outputs, safe, self._recipe)


class LanesRule(Agent):
    """The baseline `lanes`: three of the champion's features, weighed by hand, with no network."""

    def __init__(self, game: Game) -> None:
        _check_fits(game)

    def act_in_each(self, games: Sequence[Game]) -> list[int]:
        names = SENSE_NAMES["lanes"]
        senses, safe = sense(positions_of(games), names)
        in_lane = senses[..., names.index("in_lane")]
        squeeze = senses[..., names.index("squeeze")]
        route = senses[..., names.index("route")]
        worth = 100 * in_lane - 10 * squeeze - route  # staying in lane comes first, then safety, then a short way
        return np.where(safe, worth, -np.inf).argmax(axis=1).tolist()


def _check_fits(game: Game) -> None:
    """Refuse a game that the arena cannot copy: one that is or may grow too large, or has other walls."""
    check_side(max(game.width, game.height, game.grow_limit if game.grow_share else 0))
    for x, y in itertools.product(range(-1, game.width + 1), range(-1, game.height + 1)):
        is_inside = 0 <= x < game.width and 0 <= y < game.height
        if game.is_wall((x, y)) == is_inside:
            raise UserError(
                "The champions and `lanes` know only a board with four plain walls. Use another agent or game."
            )

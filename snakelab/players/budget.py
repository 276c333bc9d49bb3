"""How many games a player plays. It is a count, so a slow computer takes longer and gives the same scores."""

from collections.abc import Sequence
from typing import NamedTuple

from snakelab.players.measure import Outcome

USUAL_GAMES = 100
FEWEST_GAMES = 5  # a player that fills the board needs up to 40,000 moves for each
MOST_MOVES = 100_000  # `greedy` plays its 100 games in about 65,000


class Budget(NamedTuple):
    """All of the games that were asked for. If none were, the usual ones, or fewer if they are long."""

    asked_for: int | None = None

    @property
    def most_games(self) -> int:
        """What a player with short games plays."""
        return self.asked_for or USUAL_GAMES

    def allows_another(self, played: Sequence[Outcome]) -> bool:
        """Whether a player starts a new game after these."""
        if len(played) >= self.most_games:
            return False
        if self.asked_for or len(played) < FEWEST_GAMES:
            return True
        return sum(game.steps for game in played) < MOST_MOVES

    def __str__(self) -> str:
        if self.asked_for:
            return f"{self.asked_for} games"
        return f"{USUAL_GAMES} games, or fewer after {MOST_MOVES:,} moves"

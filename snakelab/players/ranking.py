"""Which of some players is better? Two are compared on the games that both played, which are the first so many."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from snakeClass import Settings
from snakelab.players.intervals import Estimate, mean_of, paired_lead
from snakelab.players.measure import Outcome

Games = Sequence[Outcome]  # of one player, from game 1 on


def mean_score(games: Games) -> float:
    """Of one or more games."""
    return fmean(game.score for game in games)


def in_common(games: Games, others: Games) -> tuple[Games, Games]:
    """Of each player's games, those that the other has played too."""
    count = min(len(games), len(others))
    return games[:count], others[:count]


def lead_in_score(games: Games, others: Games, players: int) -> Estimate:
    """The first player's mean lead in the games of both. Its interval allows for all pairs among so many players."""
    games, others = in_common(games, others)
    return paired_lead([game.score for game in games], [game.score for game in others], players)


def moves_saved(games: Games, others: Games) -> int:
    """What parts two players with the same score: the moves that the first saved where both filled the board."""
    games, others = in_common(games, others)
    if mean_score(games) != mean_score(others):
        return 0
    pairs = zip(games, others, strict=True)
    return sum(other.steps - game.steps for game, other in pairs if game.ending == other.ending == "won")


def best_first(players: Sequence[Games]) -> list[int]:
    """The players' indexes, by the number of others that each is ahead of, however narrowly."""

    def is_ahead(games: Games, others: Games) -> bool:
        games, others = in_common(games, others)
        return mean_score(games) > mean_score(others) or moves_saved(games, others) > 0

    def merit(index: int) -> tuple[int, float]:
        games = players[index]
        return sum(is_ahead(games, others) for others in players), mean_score(games)

    return sorted(range(len(players)), key=merit, reverse=True)


def places(games: Games, players: Mapping[str, Games]) -> tuple[int, int]:
    """The best and the worst place that chance leaves open to one of these players."""

    def is_clearly_ahead(one: Games, other: Games) -> bool:
        lead = lead_in_score(one, other, len(players))
        return (lead.is_clear and lead.value > 0) or moves_saved(one, other) > 0

    better = sum(is_clearly_ahead(others, games) for others in players.values())
    worse = sum(is_clearly_ahead(games, others) for others in players.values())
    return 1 + better, len(players) - worse


def interval_of(games: Games, settings: Settings) -> tuple[float, float]:
    """The 95% interval of the mean of two or more games. It stays between 0 and the score of a full board."""
    scores = [game.score for game in games]
    mean, margin = mean_of(scores)
    low, high = mean - margin, mean + margin
    limit = settings.grow_limit if settings.grow_share else 0
    full_board = max(settings.board_width, limit) * max(settings.board_height, limit) - 1
    # Only a game of one's own scores outside these bounds, and then they do not hold for it.
    if min(scores) >= 0:
        low = max(low, 0.0)
    if max(scores) <= full_board:
        high = min(high, float(full_board))
    return low, high

"""From the games and scores that a file spells out to whole numbers."""

import re
from typing import NamedTuple

from snakekit.system.console import UserError

GAME_WORDS = ("game", "episode", "games", "episodes", "epoch")  # what other projects call a game
# A pattern for the words that mark a figure of many games, as in "high score" and "avg. score".
OF_MANY_GAMES = r"\b(?:high|best|record|top|max|min|low|mean|median|av|total|sum|running|rolling|moving)\w*"


class Entry(NamedTuple):
    """One game's number and score, still as the file spells them."""

    place: str  # for messages, such as "line 7"
    game: str
    score: str


def scores_of(entries: list[Entry], source: str) -> dict[int, int]:
    """One run's scores by game number, in order. `source` names the file in messages.

    A game may come twice, as in a resumed run's log, but only with the same score.
    """
    has_thousands_of_games = len(entries) >= 1000
    scores: dict[int, int] = {}
    for entry in entries:
        where = f"{source}, {entry.place}"
        game = _whole_number(entry.game, f"{where}: the game", may_be_large=has_thousands_of_games)
        score = _whole_number(entry.score, f"{where}: the score", may_be_large=False)
        if game < 0:
            raise UserError(f"{where}: the game is {game}, but cannot be negative. Fix or delete that line.")
        if game in scores and scores[game] != score:
            raise UserError(f"{where}: game {game} has a second score. Keep one run to a file.")
        scores[game] = score
    return dict(sorted(scores.items()))


def _whole_number(text: str, what: str, may_be_large: bool) -> int:
    """3, 3.0 and 3,00 are three. 3.000 is three thousand only where thousands are to be expected."""
    with_thousands = re.fullmatch(r"(\d{1,3}(?:[ ,.'\u2019]\d{3}){1,2})(?:[.,]00?)?", text)
    if may_be_large and with_thousands:
        return int(re.sub(r"\D", "", with_thousands[1]))
    if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        raise UserError(f"{what} {text!r} can be read in two ways. Format the column as plain whole numbers.")
    if found := re.fullmatch(r"([-+]?\d{1,9})(?:[.,]0+|\.)?", text):
        return int(found[1])
    if re.fullmatch(r"-?\d\.\d*e\+0\d", text) and float(text).is_integer():  # as numpy.savetxt writes
        return int(float(text))
    raise UserError(f"{what} is {text[:40]!r}, but must be a whole number. Fix or delete that line.")

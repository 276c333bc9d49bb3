"""Scores in a table, with a column for the game and one for the score."""

import re
from pathlib import Path

from snakekit.system.console import UserError
from snakelab.reports.csv_files import find_table
from snakelab.reports.score_files.entries import GAME_WORDS, Entry

_SUMMING_UP = re.compile(r"total|sum|mean|average|max|min")  # how a row starts that someone has added below the games


def runs_in_table(lines: list[str], path: Path) -> list[list[Entry]]:
    """The one run in a table, or none if these lines hold no table with scores.

    Empty rows, notes, totals and a repeated header are passed over.
    """
    table = find_table(lines, _names_game_and_score, path, strict=True)
    if table is None or not _names_game_and_score(table.header):  # the names may have stood inside one quoted title
        return []
    game_word = next(word for word in GAME_WORDS if word in table.header)
    if table.header.count(game_word) > 1 or table.header.count("score") > 1:
        raise UserError(f"{path} has two game or score columns. Keep one run to a file.")
    entries = []
    for number, row in enumerate(table.rows, table.first_line):
        cells = [cell.strip(" \t'") for cell in row]
        if any(cells[len(table.header) :]):
            raise UserError(f"{path}, line {number} has more cells than the header. Fix that line.")
        game = cells[table.header.index(game_word)]
        score = cells[table.header.index("score")]
        is_header = game == game_word and score == "score"
        is_note = not score and not game[:1].isdigit()
        if not (is_header or is_note or _SUMMING_UP.match("".join(cells))):
            entries.append(Entry(f"line {number}", game, score))
    return [entries] if entries else []


def _names_game_and_score(columns: list[str]) -> bool:
    return "score" in columns and any(word in columns for word in GAME_WORDS)

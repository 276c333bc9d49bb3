"""Reading scores from a scores.csv, however a spreadsheet saved it, or from a saved console log."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import pandas as pd

from snakekit.console import UserError
from snakekit.storage.files import read_bytes

_MOST_BYTES = 50_000_000
_MOST_TITLE_LINES = 100
_LOG_LINE = re.compile(r"\bgame\s+(\d{1,9})\s+score\s*:\s*(\S*)", re.IGNORECASE)
_UNSEEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\0\x1a\ufeff\u200b]")  # colour codes and the like

_Entry = tuple[int, str, str]  # line number, game, score


def read_scores(path: Path) -> dict[int, int]:
    """Each game's score, by game number, in order."""
    lines = _lines(path)
    logged = ((n, hit[1], hit[2].strip('",;')) for n, hit in enumerate(map(_LOG_LINE.search, lines), 1) if hit)
    entries = list(_table_entries(lines, path)) or list(logged)
    if not entries:
        raise UserError(
            f"{path} has no scores. Give a run folder, a CSV file with the columns game and score, "
            "or a log with lines like 'Game 12      Score: 3'."
        )
    scores: dict[int, int] = {}
    for line, game_text, score_text in entries:
        game = _whole_number(game_text, f"{path}, line {line}: the game", may_be_large=len(entries) >= 1000)
        score = _whole_number(score_text, f"{path}, line {line}: the score", may_be_large=False)
        if scores.setdefault(game, score) != score:  # a resumed run's log repeats games, but alike
            raise UserError(f"{path}, line {line}: game {game} has a second score. Keep one run to a file.")
    return dict(sorted(scores.items()))


def _lines(path: Path) -> list[str]:
    content = read_bytes(path, _MOST_BYTES)
    if content.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive, not text. Save the scores as CSV.")
    # Keras' progress bars look like noise to it, or like UTF-16, which in truth has a mark or zeros to drop.
    text = charset_normalizer.from_bytes(content, threshold=99, cp_exclusion=["utf_16_be", "utf_16_le"]).best()
    return re.split(r"\r+\n?|\n", _UNSEEN.sub("", unicodedata.normalize("NFKC", str(text))).lower())


def _table_entries(lines: list[str], path: Path) -> Iterator[_Entry]:
    for (start, line), separator in itertools.product(enumerate(lines[:_MOST_TITLE_LINES]), ",;\t|"):
        if {"game", "score"} <= {cell.strip(" \t'\"") for cell in line.split(separator)}:
            header, *rows = _cells(lines[start:], separator, path)
            if header.count("game") > 1 or header.count("score") > 1:
                raise UserError(f"{path} has two game or score columns. Keep one run to a file.")
            for number, row in enumerate(rows, start + 2):
                game, score = row[header.index("game")], row[header.index("score")]
                if any(row[line.count(separator) + 1 :]):
                    raise UserError(f"{path}, line {number} has more cells than the header. Fix that line.")
                is_note = row == header or not (score or game[:1].isdigit())
                if not is_note and not re.match(r"total|sum|mean|average|max|min", "".join(row)):
                    yield number, game, score
            return


def _cells(lines: list[str], separator: str, path: Path) -> list[list[str]]:
    columns = range(1 + max(line.count(separator) for line in lines))
    how = {"dtype": str, "engine": "python", "na_filter": False, "skipinitialspace": True, "skip_blank_lines": False}
    try:
        table = pd.read_csv(io.StringIO("\n".join(lines)), sep=separator, names=columns, **how)
    except (ValueError, csv.Error) as error:
        raise UserError(f"{path} is not a table that can be read ({error}). Save it again as CSV.") from None
    return [[cell.strip(" \t'") for cell in row] for row in table.fillna("").to_numpy()]


def _whole_number(text: str, what: str, may_be_large: bool) -> int:
    """3, 3.0 and 3,00 are three. 3.000 is three thousand only where thousands are to be expected."""
    if may_be_large and (found := re.fullmatch(r"(\d{1,3}(?:[ ,.'\u2019]\d{3}){1,2})(?:[.,]00?)?", text)):
        return int(re.sub(r"\D", "", found[1]))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise UserError(f"{what} {text!r} can be read in two ways. Format the column as plain whole numbers.")
    if found := re.fullmatch(r"\+?(\d{1,9})(?:[.,]0+)?", text):
        return int(found[1])
    raise UserError(f"{what} is {text[:40]!r}, but must be a whole number. Fix or delete that line.")

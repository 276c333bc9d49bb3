"""Reading scores from a scores.csv, however a spreadsheet saved it, or from a saved console log."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from snakekit.console import UserError
from snakekit.files import read_bytes

_MOST_BYTES = 50_000_000
_MOST_TITLE_LINES = 100
_LOG_LINE = re.compile(r"\bgame\s+(\d{1,9})\s+score\s*:\s*(\S*)", re.IGNORECASE)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

_Entry = tuple[int, str, str]  # line number, game, score


def read_scores(path: Path) -> dict[int, int]:
    """Each game's score, by game number, in order."""
    text = _COLOUR_CODE.sub("", _decode(read_bytes(path, _MOST_BYTES), path))
    try:
        entries = list(_table_entries(text, path)) or list(_log_entries(text))
    except csv.Error as error:
        raise UserError(f"{path} is not a table that can be read ({error}). Save it again as CSV.") from None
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


def _decode(content: bytes, path: Path) -> str:
    if content.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive, not text. Save the scores as CSV.")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"  # other code pages differ only in letters that we don't read
    text = unicodedata.normalize("NFKC", content.decode(encoding, errors="replace"))
    return re.sub(r"\r+\n?", "\n", text).rstrip("\x1a")


def _log_entries(text: str) -> Iterator[_Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        if found := _LOG_LINE.search(line):
            yield number, found[1], found[2].strip('",;')


def _table_entries(text: str, path: Path) -> Iterator[_Entry]:
    lines = text.split("\n")
    for start, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|":
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if "game" in header and "score" in header:
                if header.count("game") > 1 or header.count("score") > 1:
                    raise UserError(f"{path} has two game or score columns. Keep one run to a file.")
                yield from _rows_below(header, lines, start + 1, delimiter, path)
                return


def _rows_below(header: list[str], lines: list[str], start: int, delimiter: str, path: Path) -> Iterator[_Entry]:
    body = io.StringIO("\n".join(lines[start:]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    for row in reader:
        cells = _names(row)
        if not any(cells) or cells == header:
            continue
        line = start + reader.line_num
        if any(cells[len(header) :]):
            raise UserError(f"{path}, line {line} has more cells than the header. Mend that line.")
        game, score = ([*cells, *[""] * len(header)][header.index(name)] for name in ("game", "score"))
        is_note = not score and not game[:1].isdigit()
        if not is_note and not re.match(r"total|sum|mean|average|max|min", next(filter(None, cells))):
            yield line, game, score


def _names(row: list[str]) -> list[str]:
    return [cell.strip().strip("'\ufeff\u200b").lower() for cell in row]


def _whole_number(text: str, what: str, may_be_large: bool) -> int:
    """3, 3.0 and 3,00 are three. 3.000 is three thousand only where thousands are to be expected."""
    if may_be_large and (found := re.fullmatch(r"(\d{1,3}(?:[ ,.'\u2019]\d{3}){1,2})(?:[.,]00?)?", text)):
        return int(re.sub(r"\D", "", found[1]))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise UserError(f"{what} {text!r} can be read in two ways. Format the column as plain whole numbers.")
    if found := re.fullmatch(r"\+?(\d{1,9})(?:[.,]0+)?", text):
        return int(found[1])
    raise UserError(f"{what} is {text[:40]!r}, but must be a whole number. Mend or delete that line.")

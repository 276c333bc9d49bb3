"""Reading scores: from a table as any spreadsheet saves it, a log of any project's, or a list."""

import contextlib
import csv
import io
import itertools
import json
import re
import tokenize
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from snakekit.storage.files import read_bytes, read_text, refuse_zip
from snakekit.system.console import UserError

_MOST_BYTES = 50_000_000
_MOST_TITLE_LINES = 100
_COUNTERS = ("game", "episode", "games", "episodes", "epoch")  # what other projects call a game
# "Game 1 Score 0", "Game: 1, Score: 0", "Episode 1/6 | Moves: 9 | score=0". A "high score" and its like are no game's.
_GAME = re.compile(rf"\b(?:{'|'.join(_COUNTERS)})[\s:=#\[\"']*(\d{{1,3}}(?:,\d{{3}})+\b|\d+)")
_OF_MANY = r"\b(?:high|best|record|top|max|min|low|mean|median|av|total|sum|running|rolling|moving)\w*"
_SCORE = re.compile(
    rf"({_OF_MANY}(?: ?\(\w+\))?[ .-]{{0,2}})?"
    r"\bscore(?:[\"']?\s*[:=]\s*|\s+(?=-?\d))(-?\d[\d.,]*\d\b|[^\s,;|)\]}]*)"
)
# "[0, 3]", "scores = [0, 3]", and NumPy's "[0. 3.]" or "array([0, 3])", which may go on over lines.
_LIST = re.compile(rf"(?m)^(?!.*{_OF_MANY})(?:.{{0,30}}score.{{0,20}}?|array\()?(?<!\[)\[([-+\d\s.,e]+)\](?! *[\w\[])")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]\d+)?")
_UNSEEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x1a\ufeff\u200b]")  # colour codes and the like

_Entry = tuple[str, str, str]  # its place in the file, game, score


class NoScoresError(UserError):
    """The file names no game."""


def read_runs(path: Path) -> list[dict[int, int]]:
    refuse_zip(path)
    content = read_bytes(path, _MOST_BYTES)
    if content.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive, not text. Save the scores as CSV.")
    text = _array_as_text(content, path) if content.startswith(b"\x93NUMPY") else read_text(path)
    source = str(path)
    if '"nbformat"' in text:
        text = _printed_in_notebook(text, path)
        source += ", in what its cells printed"
    text = _UNSEEN.sub("", unicodedata.normalize("NFKC", text)).lower().replace("−", "-")
    lines = re.split(r"\r+\n?|\n", text)
    table = list(_table_entries(lines, path))
    runs = [table] if table else _log_runs(lines) or _unnumbered_runs(lines)
    if not runs[0]:
        raise NoScoresError(
            f"{path} has no scores. Give a run folder, a CSV file with the columns game (or episode) and score, "
            "a log with lines like 'Game 12 Score: 3', or a file with the scores alone."
        )
    return [_scores_of(entries, source) for entries in runs]


def _scores_of(entries: list[_Entry], source: str) -> dict[int, int]:
    scores: dict[int, int] = {}
    for place, game_text, score_text in entries:
        game = _whole_number(game_text, f"{source}, {place}: the game", may_be_large=len(entries) >= 1000)
        score = _whole_number(score_text, f"{source}, {place}: the score", may_be_large=False)
        if game < 0:
            raise UserError(f"{source}, {place}: the game is {game}, but cannot be negative. Fix or delete that line.")
        if scores.setdefault(game, score) != score:  # a resumed run's log repeats games, but alike
            raise UserError(f"{source}, {place}: game {game} has a second score. Keep one run to a file.")
    return dict(sorted(scores.items()))


def _array_as_text(content: bytes, path: Path) -> str:
    with contextlib.suppress(ValueError, SyntaxError, MemoryError, tokenize.TokenError):
        scores = np.load(io.BytesIO(content), allow_pickle=False).squeeze()
        if scores.ndim <= 1 and scores.dtype.kind in "iuf" and np.isfinite(scores).all():
            return str(scores.reshape(-1).tolist())
    raise UserError(f"{path} is not one row of numbers. Save one run's scores: np.save(name, np.array(scores, int))")


def _printed_in_notebook(text: str, path: Path) -> str:
    try:
        outputs = (output for cell in json.loads(text)["cells"] for output in cell.get("outputs", []))
        return "".join("".join(output.get("text", "")) for output in outputs)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is not a notebook that can be read. Save the cell's output as text.") from None


def _log_runs(lines: list[str]) -> list[list[_Entry]]:
    """A new run starts where the count of games goes back to its first number."""
    runs: list[list[_Entry]] = []
    for number, line in enumerate(lines, 1):
        game = _GAME.search(line)
        scores = [score.strip("\"'.") for kind, score in _SCORE.findall(line) if not kind] if game else []
        if game and scores:
            if not runs or game[1] == runs[-1][0][1] != runs[-1][-1][1]:
                runs.append([])
            runs[-1] += [(f"line {number}", game[1], score) for score in scores]
    return runs


def _unnumbered_runs(lines: list[str]) -> list[list[_Entry]]:
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", "\n".join(lines))  # NumPy 2 prints np.int64(3)
    runs = [re.findall(r"[^\s,]+", cells) for cells in _LIST.findall(text)] or [_bare_scores(lines)]
    return [[(f"game {game}", str(game), score) for game, score in enumerate(run, 1)] for run in runs]


def _bare_scores(lines: list[str]) -> list[str]:
    cells = [cell for line in lines if (cell := line.strip(" \t\"',;"))]
    if len(cells) == 1:
        separator = r"[\s\"';:=]+" if re.search(r"[;\t]", cells[0]) else r"[\s\"',:=]+"  # there, 3,0 is one number
        cells = re.split(separator, cells[0])
    cells = cells[1:] if cells and cells[0] in ("score", "scores") else cells
    return cells if all(map(_NUMBER.fullmatch, cells)) else []


def _table_entries(lines: list[str], path: Path) -> Iterator[_Entry]:
    for (start, line), separator in itertools.product(enumerate(lines[:_MOST_TITLE_LINES]), ",;\t|"):
        names = {cell.strip(" \t'\"") for cell in line.split(separator)}
        if "score" in names and (counter := next((name for name in _COUNTERS if name in names), None)):
            table = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
            try:
                header, *rows = [[cell.strip(" \t'") for cell in row] for row in table]
            except csv.Error as error:
                raise UserError(f"{path} is not a table that can be read ({error}). Save it again as CSV.") from None
            if header.count(counter) > 1 or header.count("score") > 1:
                raise UserError(f"{path} has two game or score columns. Keep one run to a file.")
            for number, row in enumerate(rows, start + 2):
                if any(row[line.count(separator) + 1 :]):
                    raise UserError(f"{path}, line {number} has more cells than the header. Fix that line.")
                cells = dict(zip(header, row, strict=False))
                game = cells.get(counter, "")
                score = cells.get("score", "")
                is_note = (game, score) == (counter, "score") or not (score or game[:1].isdigit())
                if not is_note and not re.match(r"total|sum|mean|average|max|min", "".join(row)):
                    yield f"line {number}", game, score
            return


def _whole_number(text: str, what: str, may_be_large: bool) -> int:
    """3, 3.0 and 3,00 are three. 3.000 is three thousand only where thousands are to be expected."""
    if may_be_large and (found := re.fullmatch(r"(\d{1,3}(?:[ ,.'\u2019]\d{3}){1,2})(?:[.,]00?)?", text)):
        return int(re.sub(r"\D", "", found[1]))
    if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        raise UserError(f"{what} {text!r} can be read in two ways. Format the column as plain whole numbers.")
    if found := re.fullmatch(r"([-+]?\d{1,9})(?:[.,]0+|\.)?", text):
        return int(found[1])
    if re.fullmatch(r"-?\d\.\d*e\+0\d", text) and float(text).is_integer():  # as numpy.savetxt writes
        return int(float(text))
    raise UserError(f"{what} is {text[:40]!r}, but must be a whole number. Fix or delete that line.")

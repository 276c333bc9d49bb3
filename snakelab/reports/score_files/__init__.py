"""Reading scores: from a table as any spreadsheet saves it, a log of any project's, or a list."""

import contextlib
import io
import json
import re
import tokenize
import unicodedata
from pathlib import Path

import numpy as np

from snakekit.storage.files import read_bytes, read_text, refuse_zip
from snakekit.system.console import UserError
from snakelab.reports.score_files.entries import scores_of
from snakelab.reports.score_files.lists import runs_in_lists
from snakelab.reports.score_files.logs import runs_in_log
from snakelab.reports.score_files.tables import runs_in_table

_MOST_BYTES = 50_000_000
_WORKBOOK_STARTS = (b"PK", b"\xd0\xcf\x11\xe0")  # the first bytes of an .xlsx or .ods file, and of an .xls file
_NPY_START = b"\x93NUMPY"
_UNSEEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x1a\ufeff\u200b]")  # colour codes and the like


class NoScoresError(UserError):
    """The file names no game."""


def read_runs(path: Path) -> list[dict[int, int]]:
    """For each run in the file, each game's score, by game number, in order. No run is empty.

    The file may also be a notebook or a .npy array. What could be read in two ways raises a UserError with its line.
    """
    refuse_zip(path)
    content = read_bytes(path, _MOST_BYTES)
    if content.startswith(_WORKBOOK_STARTS):
        raise UserError(f"{path} is a workbook or an archive, not text. Save the scores as CSV.")
    text = _array_as_text(content, path) if content.startswith(_NPY_START) else read_text(path)
    source = str(path)
    if '"nbformat"' in text:
        text = _printed_in_notebook(text, path)
        source += ", in what its cells printed"
    lines = _plain_lines(text)
    runs = runs_in_table(lines, path) or runs_in_log(lines) or runs_in_lists(lines)
    if not runs[0]:
        raise NoScoresError(
            f"{path} has no scores. Give a run folder, a CSV file with the columns game (or episode) and score, "
            "a log with lines like 'Game 12 Score: 3', or a file with the scores alone."
        )
    return [scores_of(entries, source) for entries in runs]


def _plain_lines(text: str) -> list[str]:
    """The lines as the three readers expect them: in lower case, with plain digits and signs, and nothing unseen."""
    text = unicodedata.normalize("NFKC", text)
    text = _UNSEEN.sub("", text).lower().replace("−", "-")
    return re.split(r"\r+\n?|\n", text)


def _array_as_text(content: bytes, path: Path) -> str:
    """The numbers in a .npy file, as Python prints a list. Pickled objects are refused, since they can run code."""
    with contextlib.suppress(ValueError, SyntaxError, MemoryError, tokenize.TokenError):
        scores = np.load(io.BytesIO(content), allow_pickle=False).squeeze()
        if scores.ndim <= 1 and scores.dtype.kind in "iuf" and np.isfinite(scores).all():
            return str(scores.reshape(-1).tolist())
    raise UserError(f"{path} is not one row of numbers. Save one run's scores: np.save(name, np.array(scores, int))")


def _printed_in_notebook(text: str, path: Path) -> str:
    """All that a notebook's cells printed, in order. Their code is left out."""
    try:
        outputs = (output for cell in json.loads(text)["cells"] for output in cell.get("outputs", []))
        return "".join("".join(output.get("text", "")) for output in outputs)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is not a notebook that can be read. Save the cell's output as text.") from None

"""Scores with no game numbers: a list as Python or NumPy prints it, or the scores alone."""

import re

from snakelab.reports.score_files.entries import OF_MANY_GAMES, Entry

# "[0, 3]", "scores = [0, 3]", and NumPy's "[0. 3.]" or "array([0, 3])", which may go on over lines.
_LIST = re.compile(
    rf"^(?!.*{OF_MANY_GAMES})"  # not "best scores: [0, 5]"
    r"(?:.{0,30}score.{0,20}?|array\()?"
    r"(?<!\[)\[([-+\d\s.,e]+)\]"
    r"(?! *[\w\[])",  # not "[1] loading"
    re.MULTILINE,
)
_NUMPY_NUMBER = re.compile(r"np\.\w+\(([^()]*)\)")  # NumPy 2 prints np.int64(3)
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]\d+)?")


def runs_in_lists(lines: list[str]) -> list[list[Entry]]:
    """A run for each printed list, with its games numbered from 1. With no list there is one run, perhaps empty."""
    text = _NUMPY_NUMBER.sub(r"\1", "\n".join(lines))
    lists = [re.findall(r"[^\s,]+", inside) for inside in _LIST.findall(text)]
    return [_numbered(scores) for scores in lists or [_bare_scores(lines)]]


def _numbered(scores: list[str]) -> list[Entry]:
    return [Entry(f"game {game}", str(game), score) for game, score in enumerate(scores, 1)]


def _bare_scores(lines: list[str]) -> list[str]:
    """Scores alone: one on each line, or all on one. Any text but a heading "score" means that there are none."""
    stripped = (line.strip(" \t\"',;") for line in lines)
    cells = [cell for cell in stripped if cell]
    if len(cells) == 1:
        comma_is_decimal = ";" in cells[0] or "\t" in cells[0]
        cells = re.split(r"[\s\"';:=]+" if comma_is_decimal else r"[\s\"',:=]+", cells[0])
    if cells and cells[0] in ("score", "scores"):
        cells = cells[1:]
    return cells if all(_NUMBER.fullmatch(cell) for cell in cells) else []

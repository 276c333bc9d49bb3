"""Pointing at the user's own line, in an error or a finding."""

import inspect
import re
import traceback
from pathlib import Path
from typing import Any, NamedTuple

# Where it really loads from. With Homebrew's Python, `sysconfig` names another path.
_STANDARD_LIBRARY = Path(traceback.__file__).parent


class Line(NamedTuple):
    """One step of a traceback."""

    file: Path
    number: str
    function: str


def users_lines(trace: BaseException | str) -> list[Line]:
    """The user's own lines in a traceback, outermost first. That of another process comes as text."""
    text = trace if isinstance(trace, str) else "".join(traceback.format_exception(trace))
    steps = re.findall(r'File "(.+)", line (\d+),? in (.*\S)', text)
    return [Line(Path(file), number, function) for file, number, function in steps if _is_users(Path(file))]


def _is_users(file: Path) -> bool:
    is_library = {"site-packages", "dist-packages", "snakekit", "snakelab"} & set(file.parts)
    is_python = file.suffix.lower() != ".py" or file.is_relative_to(_STANDARD_LIBRARY)
    return file.name in ("DQN.py", "snakeClass.py") or not (is_library or is_python)


def where(error: BaseException) -> str:
    """As in ", in mine.py, line 14", or nothing if the error is not in the user's code."""
    lines = users_lines(error)
    return f", in {lines[-1].file.name}, line {lines[-1].number}" if lines else ""


def place_of(owner: Any, name: str = "") -> str:
    """As in "`update`, mine.py line 14": for a method of a class or an object, or without a name for a function."""
    function = inspect.unwrap(getattr(owner, name) if name else owner)
    code = getattr(function, "__code__", None)
    if not code:
        return f"`{name}`"
    return f"`{name or code.co_name}`, {Path(code.co_filename).name} line {code.co_firstlineno}"

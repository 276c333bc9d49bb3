"""The mark of a place in an exercise where the student's code goes."""

import traceback
from pathlib import Path

from snakekit.system.console import UserError


class GapError(UserError):
    """The code has reached a gap."""


def gap() -> GapError:
    """`raise gap()` stands where your code goes. If it is reached, the program ends and names that file and line."""
    caller = traceback.extract_stack(limit=2)[0]
    return GapError(
        f"The gap in `{caller.name}`, {Path(caller.filename).name} line {caller.lineno}, is not filled yet. "
        "Put your code in place of `raise gap()`. The task is at the top of the file."
    )

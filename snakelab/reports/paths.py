"""The files that a command line names: those to read, and a new one to write."""

import glob
from collections.abc import Iterable
from pathlib import Path

from snakekit.system.console import UserError


def expand_wildcards(names: Iterable[str]) -> list[str]:
    """The names, with each pattern replaced by its matches, if any. Windows' shells leave `runs/*` to the program."""
    expanded = []
    for name in names:
        matches = [] if Path(name).exists() else sorted(glob.glob(name))  # noqa: PTH207  (it may be absolute)
        expanded += matches or [name]
    return expanded


def check_new_file(path: Path) -> None:
    """Refuse, before any long work, a file that exists or cannot be written. This makes its folder."""
    if path.exists():
        raise UserError(f"{path} exists already. Give --out a new name, or delete that file first.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)
    path.unlink()

"""An autograder for Gradescope: this copy of the project in a zip, with the two scripts that Gradescope runs."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import requires
from pathlib import Path

from snakekit.storage.files import write_atomically
from snakekit.system.console import command_line
from snakekit.user_code.source import PROJECT
from snakelab.reports.paths import check_new_file

_MAY_BE_RUN = 0o100755 << 16  # a plain file with these rights, as a zip keeps that
_MADE_ON_UNIX = 3  # or the rights are ignored
_PARTS = ("snakeClass.py", "DQN.py", "snakekit", "snakelab", "variants", "exercises", "weights")
_START = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -d source ] || cd ..
"""
# The image's own Python is too old for us, and Gradescope needs it as it is. uv brings another.
_SETUP = """python3 -m pip install --quiet --target uv uv
uv/bin/uv venv --python ">=3.11,<3.14" venv
uv/bin/uv pip install --quiet --no-cache --compile-bytecode --python venv -r source/requirements.txt
"""
_RUN = """mkdir -p results
export PYTHONPATH="$PWD/source"
venv/bin/python -m snakelab grade submission --one-student --json {} > results/results.json
"""


def write_autograder(out: Path, flags: Sequence[object], with_numba: bool = False) -> None:
    """Write a new zip that runs `grade` with these flags. Numba is only for a pass mark that needs it to play."""
    check_new_file(out)
    scripts = {"setup.sh": _START + _SETUP, "run_autograder": _START + _RUN.format(command_line(*flags))}
    requirements = _requirements()
    if with_numba:
        requirements += "\nnumba\n"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("requirements.txt", requirements)
        for name, text in scripts.items():
            archive.writestr(name, text)
            archive.getinfo(name).external_attr = _MAY_BE_RUN
            archive.getinfo(name).create_system = _MADE_ON_UNIX
        for file in _our_files():
            archive.write(file, file.relative_to(PROJECT))
    write_atomically(out, content.getvalue())


def leaderboard_of(figures: Mapping[str, float]) -> list[dict[str, object]]:
    """A player's columns on Gradescope's leaderboard. The second parts those that fill the board."""
    columns: list[dict[str, object]] = [{"name": "Mean score", "value": figures["mean"]}]
    if figures["steps_per_win"]:
        columns.append({"name": "Moves to fill the board", "value": figures["steps_per_win"], "order": "asc"})
    return columns


def _requirements() -> str:
    """The teacher's requirements.txt, to which they may have added. An installed package has only its own list."""
    listed = PROJECT / "requirements.txt"
    return listed.read_text() if listed.exists() else "\n".join(requires("snake-q-learning") or ())


def _our_files() -> Iterator[Path]:
    for part in _PARTS:
        for file in (PROJECT / part, *(PROJECT / part).rglob("*")):
            if file.suffix in (".py", ".keras"):
                yield file

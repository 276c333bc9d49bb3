"""An autograder for Gradescope: this copy of the project in a zip, with the two scripts that Gradescope runs."""

import io
import zipfile
from importlib.metadata import requires
from pathlib import Path

from snakekit.storage.files import write_atomically
from snakekit.system.console import command_line
from snakelab.reports.paths import check_new_file

_PROJECT = Path(__file__).resolve().parents[2]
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


def write_autograder(out: Path, flags: list[object]) -> None:
    check_new_file(out)
    listed = _PROJECT / "requirements.txt"
    needs = listed.read_text() if listed.exists() else "\n".join(requires("snake-q-learning") or ())
    scripts = {"setup.sh": _START + _SETUP, "run_autograder": _START + _RUN.format(command_line(*flags))}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("requirements.txt", needs)
        for name, text in scripts.items():
            archive.writestr(name, text)
            archive.getinfo(name).external_attr = 0o100755 << 16  # a file that may be run
            archive.getinfo(name).create_system = 3  # as on Unix
        for file in (file for part in _PARTS for file in (_PROJECT / part, *(_PROJECT / part).rglob("*"))):
            if file.suffix in (".py", ".keras"):
                archive.write(file, file.relative_to(_PROJECT))
    write_atomically(out, content.getvalue())

"""Plumbing for snakeClass.py and DQN.py. All of it is private, and it imports neither script."""

import sys
from importlib.util import find_spec

# The two commonest set-up mistakes, caught before an import can fail on them.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"Error: This needs Python 3.11 or newer, not {sys.version.split()[0]}. Run it with a newer Python.")
if not find_spec("numpy"):
    sys.exit("Error: This needs the package numpy. In the project's folder, run: pip install -r requirements.txt")

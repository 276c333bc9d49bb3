"""The commonest set-up mistakes, caught before an import can fail on them."""

import sys
from importlib.util import find_spec

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"Error: This needs Python 3.11 or newer, not {sys.version.split()[0]}. Run it with a newer Python.")
for _package in ("numpy", "pydantic"):
    if not find_spec(_package):
        sys.exit(
            f"Error: This needs the package {_package}. In the project's folder, run: pip install -r requirements.txt"
        )

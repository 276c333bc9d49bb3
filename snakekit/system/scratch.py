"""A folder for other people's code to work in."""

import atexit
import contextlib
import functools
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new, empty folder by its real path, removed after the block. What is in use or protected is left behind.

    Up to Python 3.11.7, `TemporaryDirectory` ends in a RecursionError on such a folder, even if told to ignore errors.
    """
    folder = Path(tempfile.mkdtemp()).resolve()
    remove = functools.partial(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(remove)  # after Ctrl-C, a thread other than the main one never leaves its block
    try:
        yield folder
    finally:
        remove()
        atexit.unregister(remove)

"""Talking to the user: lines that any console survives, and mistakes without a traceback."""

import argparse
import errno
import functools
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TextIO

from snakekit.system.installation import advice_for_import

P = ParamSpec("P")

_EXIT_AFTER_MISTAKE = 2  # as argparse gives
_EXIT_AFTER_CTRL_C = 130  # as a shell gives
_NOBODY_READS = (errno.EPIPE, errno.EINVAL, errno.EIO)  # a closed pipe, the same on Windows, and a closed terminal
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # on the disk, in the user's quota, or in one file


class UserError(ValueError):
    """Something the user can fix. Its text names the cause and the fix.

    Under `command`, it ends the program with that text alone, and no traceback.
    """


class Parser(argparse.ArgumentParser):
    """A command line parser that complains in one line, as a UserError, and takes no shortened flags."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # or -1e2 is taken for a flag

    def print_help(self, file: TextIO | None = None) -> None:  # type: ignore[override]
        Unbreakable(file or sys.stdout).write(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Add --help to see what {self.prog} takes.")


class Unbreakable:
    """An output stream that lets the work go on when nobody reads any more, as after `| head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        """Write at once. If the reader has gone, this text and all that follows are thrown away."""
        try:
            print(text, end="", file=self._stream, flush=True)
        except OSError as error:
            if error.errno not in _NOBODY_READS:
                raise
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())


def say(text: str = "") -> None:
    """Print a line at once. Unlike `print`, it does not end the program when the terminal or pipe is closed."""
    Unbreakable(sys.stdout).write(text + "\n")


def say_aside(text: str) -> None:
    """Like `say`, but on stderr, since --json needs stdout for itself."""
    Unbreakable(sys.stderr).write(text + "\n")


def command_line(*words: object) -> str:
    """The words as a command to paste, quoted for this system's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def python_command(*words: object) -> str:
    """A command to paste that starts this same Python: as `python` if that finds it, or else by its path."""
    is_on_path = Path(shutil.which("python") or "").parent == Path(sys.executable).parent
    return command_line("python" if is_on_path else sys.executable, *words)


def command(main: Callable[P, int]) -> Callable[P, int]:
    """Write `@kit.command` above a `main` function, so that a simple mistake ends it with one line of advice.

    A wrong setting, a file that cannot be used, a full disk or a missing package then prints "Error: " with the cause
    and the fix, and `main` returns 2. So does your own `raise kit.UserError("...")`. After Ctrl-C, it returns 130.
    Any other error, such as a bug in your code, keeps Python's traceback, which shows you the file and the line.
    """

    @functools.wraps(main)
    def run(*arguments: P.args, **named: P.kwargs) -> int:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for characters that this console lacks
        try:
            return main(*arguments, **named)
        except UserError as error:
            message = str(error)
        except OSError as error:
            message = _advice_for_file(error)
        except ImportError as error:
            advice = advice_for_import(error)
            if not advice:
                raise  # such as a mistake in the user's own code, which keeps its file and line
            message = advice
        except KeyboardInterrupt:
            return _EXIT_AFTER_CTRL_C
        say_aside(f"Error: {message}")
        return _EXIT_AFTER_MISTAKE

    return run


def _advice_for_file(error: OSError) -> str:
    place = error.filename or "a file"
    if error.errno in _NO_ROOM:
        return f"No room on the disk to write {place}. What was saved is intact: free some space and go on."
    return (
        f"Cannot use {place}: {error.strerror or error}. "
        "Check the path and its permissions, and close any program that has it open."
    )


def require_packages(*packages: str) -> None:
    """Find out now, and not after the long work, that a package which loads late is missing."""
    for package in packages:
        if not find_spec(package):
            raise ModuleNotFoundError(name=package)

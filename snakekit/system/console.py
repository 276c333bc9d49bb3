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


class UserError(ValueError):
    """Something the user can fix. Its text names the cause and the fix."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # or -1e2 is taken for a flag

    def print_help(self, file: Any = None) -> None:
        Unbreakable(file or sys.stdout).write(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. Add --help to see what {self.prog} takes.")


class Unbreakable:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            print(text, end="", file=self._stream, flush=True)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL, errno.EIO):  # a closed pipe, on Windows too, or terminal
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def say(text: str = "") -> None:
    Unbreakable(sys.stdout).write(text + "\n")


def say_aside(text: str) -> None:
    """Not on stdout, which --json needs for itself."""
    Unbreakable(sys.stderr).write(text + "\n")


def command_line(*words: object) -> str:
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def python_command(*words: object) -> str:
    is_on_path = Path(shutil.which("python") or "").parent == Path(sys.executable).parent
    return command_line("python" if is_on_path else sys.executable, *words)


def command(main: Callable[P, int]) -> Callable[P, int]:
    @functools.wraps(main)
    def run(*arguments: P.args, **named: P.kwargs) -> int:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return main(*arguments, **named)
        except UserError as error:
            message = str(error)
        except OSError as error:
            place = error.filename or "a file"
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                message = f"No room on the disk to write {place}. What was saved is intact: free some space and go on."
            else:
                advice = "Check the path and its permissions, and close any program that has it open."
                message = f"Cannot use {place}: {error.strerror or error}. {advice}"
        except ImportError as error:
            if not (message := advice_for_import(error) or ""):
                raise  # such as a mistake in the user's own code, which keeps its file and line
        except KeyboardInterrupt:
            return 130
        say_aside(f"Error: {message}")
        return 2

    return run


def require_packages(*packages: str) -> None:
    """Find out now, and not after the long work, that a package which loads late is missing."""
    for package in packages:
        if not find_spec(package):
            raise ModuleNotFoundError(name=package)

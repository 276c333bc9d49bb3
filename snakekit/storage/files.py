"""Using files and folders safely: through a crash, a full disk, a second process, or a wrong name."""

import contextlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakekit.system.console import UserError

FORMAT_VERSION = 3  # of run folders, study folders and agent files
_LOCK_FILE = ".lock"
_PARTIAL = ".partial"
# What systems and tools leave in a folder. It still counts as empty.
_LITTER = (".ds_store", "thumbs.db", "desktop.ini", ".ipynb_checkpoints", ".directory", ".gitkeep")
_MOST_TEXT_BYTES = 100_000_000
_TRIES_TO_REPLACE = 10
_SECONDS_BETWEEN_TRIES = 0.05


class NewerFormatError(UserError):
    """A later release wrote the file, so it must be left alone."""


def write_atomically(path: Path, content: bytes | str) -> None:
    """Afterwards `path` holds either all that it held before, or all of `content`. Text is written as UTF-8."""
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    partial = path.with_name(f".{path.name}{_PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace_patiently(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # the name that the user knows
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _replace_patiently(source: Path, target: Path) -> None:
    """On Windows, a reader, a virus scanner or a sync tool may hold the target for a moment."""
    for _ in range(_TRIES_TO_REPLACE):
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)
    source.replace(target)


def to_json(values: dict[str, Any], indent: int | None = 2) -> str:
    """The values as JSON, marked with the format version, by which a later release knows how to read them."""
    return json.dumps({"format_version": FORMAT_VERSION, **values}, indent=indent) + "\n"


def from_json(content: bytes | str, source: Path) -> dict[str, Any]:
    """What `to_json` was given. Damage, or the format of a later release, is a UserError that names `source`."""
    try:
        values = json.loads(content)
        version = values.pop("format_version")
        if type(version) is not int or version < 1:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UserError(f"{source} is damaged, or was not written by this project. Restore it from a copy.") from None
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{source} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Update the project to open it."
        )
    return values


def write_json(path: Path, values: dict[str, Any]) -> None:
    """Write the values atomically, with the format version."""
    write_atomically(path, to_json(values))


def read_json(path: Path) -> dict[str, Any]:
    """What `write_json` was given. A file that is missing, damaged or of a later release is a UserError."""
    return from_json(read_bytes(path, _MOST_TEXT_BYTES), path)


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """The file's content. A missing one is a UserError, and so is one too large to be what the user meant."""
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the name and the working directory.")
    if path.stat().st_size > most_bytes:
        raise UserError(f"{path} is larger than the limit of {most_bytes // 10**6} MB. Is it the right file?")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """A text file, in whatever encoding it was saved. It is empty if no encoding fits."""
    import charset_normalizer

    # Keras' progress bars look like noise to it, so any amount of noise is allowed. They also look like UTF-16. True
    # UTF-16 is still read: it begins with a mark, or else it is plain text with zeros between the letters.
    content = read_bytes(path, _MOST_TEXT_BYTES)
    guesses = charset_normalizer.from_bytes(content, threshold=99, cp_exclusion=["utf_16_be", "utf_16_le"])
    return str(guesses.best() or "").replace("\0", "")


def timestamped_folder(parent: Path) -> Path:
    """Create `parent/<time>`. Of two callers in one second, the later gets `<time>-2`."""
    parent.mkdir(parents=True, exist_ok=True)
    now = time.strftime("%Y-%m-%d_%H-%M-%S")
    for number in itertools.count(1):
        folder = parent / (now if number == 1 else f"{now}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of the folder meanwhile. If one is in it already, that is a UserError at once.

    The lock dies with its process, even one that is killed. So a lock file that is left behind keeps nobody out.
    """
    import filelock

    try:
        with filelock.FileLock(folder / _LOCK_FILE, timeout=0):
            yield
    except filelock.Timeout:
        raise UserError(f"Another process is working in {folder}. Let it end, or stop it.") from None


@contextlib.contextmanager
def claim_empty_folder(folder: Path, advice: str) -> Iterator[None]:
    """Create and lock a folder that holds nobody's work. If it holds some, the UserError ends with `advice`."""

    def refuse_if_used() -> None:
        if not all(_is_litter(entry) for entry in folder.iterdir()):
            raise UserError(f"{folder} is not empty. {advice}")

    if folder.is_file():
        raise UserError(f"{folder} is a file. Give --out the name of a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    refuse_if_used()  # before the lock, to leave no lock file among somebody's files
    with locked(folder):
        refuse_if_used()  # another process may have used it in between
        yield


def _is_litter(entry: Path) -> bool:
    """Whether it was left by a start of ours that failed, or by the system, as macOS leaves `._name`."""
    name = entry.name.lower()
    return name in (_LOCK_FILE, *_LITTER) or name.endswith(_PARTIAL) or name.startswith("._")


def refuse_zip(path: Path) -> None:
    """Call this where a folder is expected. Windows shows a zip as a folder, so the path may also lead into one."""
    for file in (path, *path.parents):
        if file.suffix.lower() == ".zip" and file.is_file():
            raise UserError(f"{file} is a zip. Unpack it, and name the folder that it holds.")

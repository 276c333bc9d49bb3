"""The files in folders and in zips, seen alike. Nothing is unpacked, and no file stays open."""

import functools
import io
import itertools
import os
import re
import time
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple

from snakekit.system.console import UserError

_MOST_BYTES = 200_000_000  # of one file
_DEEPEST_ZIP = 4  # a download, a student's zip in it and a model in that make three
_HAS_UTF_8_NAME = 0x800  # a flag of a zip's member
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".zipx")
# What systems and tools leave behind. ". Ada" is no hidden file, but Moodle's name for somebody with one name.
_LITTER = re.compile(r"\.[^ ].*|__macosx|__pycache__|site-packages|thumbs\.db|desktop\.ini", re.IGNORECASE)


class File(NamedTuple):
    """A file on the disk or in a zip."""

    path: PurePosixPath  # a zip counts as a folder
    open: Callable[[], IO[bytes]]
    saved_at: float
    attempt: str = ""  # Blackboard's date and time, so later ones sort later
    upload: int = 0  # Canvas' number for the file, which grows with time
    trouble: str = ""  # why this archive cannot be opened

    def read(self) -> bytes:
        """Its content, or a UserError."""
        try:
            with self.open() as stream:
                content = stream.read(_MOST_BYTES + 1)
        except Exception:  # zipfile and its decompressors raise a dozen kinds
            raise UserError(f"{self.path} cannot be read: it is damaged, or has a password.") from None
        if len(content) > _MOST_BYTES:
            raise UserError(f"{self.path} is larger than the limit of {_MOST_BYTES // 10**6} MB.")
        return content


class Entry(NamedTuple):
    """A file, a folder or an archive, with all that is in it. An archive is among its own files."""

    path: PurePosixPath  # with which the paths of its files and folders begin
    where: Path  # by which the teacher can find it
    files: list[File]
    folders: list[PurePosixPath]  # so that an empty one is seen too

    @property
    def is_folder(self) -> bool:
        """An archive counts as one, whether or not it opens."""
        return _archive_suffix(self.path.name) != "" or all(file.path != self.path for file in self.files)

    @property
    def title(self) -> str:
        """Its name, which is the same for an archive and for the folder unpacked from it."""
        return without_archive_suffix(self.path.name)

    def children(self) -> list["Entry"]:
        """The entries directly in it."""
        depth = len(self.path.parts)
        files = defaultdict(list)
        for file in self.files:
            if file.path != self.path:
                files[file.path.parts[depth]].append(file)
        folders = defaultdict(list)
        for folder in self.folders:
            if folder != self.path:
                folders[folder.parts[depth]].append(folder)
        names = dict.fromkeys([*files, *folders])
        return [Entry(self.path / name, self.where / name, files[name], folders[name]) for name in names]


def entry_at(path: Path) -> Entry:
    """That file or folder. The paths in it begin with its own name."""
    name = PurePosixPath(_disk_name(path.resolve()) or "hand-in")
    found = list(_on_disk(path, name))
    files = [item for item in found if isinstance(item, File)]
    folders = [item for item in found if isinstance(item, PurePosixPath)]
    return Entry(files[0].path if path.is_file() else name, path, files, folders)


def files_in(path: Path) -> list[File]:
    """All files of `entry_at(path)`."""
    return entry_at(path).files


def beside(file: File, files: list[File]) -> dict[PurePosixPath, File]:
    """It, and what lies beside and below it, by their paths from there. A zip among them stays one."""
    folder = file.path.parent
    near = [other for other in files if folder in other.path.parents]
    near.sort(key=lambda other: (other == file, other.attempt, other.upload))  # of equal paths, the last one stays
    by_path = {other.path.relative_to(folder): other for other in near}
    return {path: other for path, other in by_path.items() if by_path.keys().isdisjoint(path.parents)}


def without_archive_suffix(name: str) -> str:
    """Such as "Ada" for "Ada.zip"."""
    return name.removesuffix(_archive_suffix(name)) or name


def composed(name: str) -> str:
    """With each accent joined to its letter, as people type it. A Mac stores the two apart."""
    return unicodedata.normalize("NFC", name)


def inner_parts(name: str) -> list[str]:
    """The parts of a path, without any that could lead out of a folder: the root, a drive, or `..`."""
    parts = [part.removeprefix(PureWindowsPath(part).drive) for part in re.split(r"[/\\]", name)]
    return [part for part in parts if part.strip(". ")]


def _archive_suffix(name: str) -> str:
    return next((name[-len(suffix) :] for suffix in (".zip", *_OTHER_ARCHIVES) if name.lower().endswith(suffix)), "")


def _on_disk(path: Path, name: PurePosixPath) -> Iterator[File | PurePosixPath]:
    """Each file, and the path of each folder."""
    if path.is_file():
        yield from _with_members(File(name, functools.partial(io.FileIO, path), path.stat().st_mtime), _DEEPEST_ZIP)
    elif path.is_dir():
        yield name
        for child in sorted(path.iterdir()):
            leads_back = child.is_symlink() and path.resolve().is_relative_to(os.path.realpath(child))
            if not (leads_back or _LITTER.fullmatch(child.name)):
                yield from _on_disk(child, name / _disk_name(child))


def _with_members(file: File, depth: int) -> Iterator[File | PurePosixPath]:
    """The file, and if it is a zip, what is in it."""
    name = file.path.name
    suffix = _archive_suffix(name).lower()
    if name.lower().endswith(".py.txt"):  # as Notepad saves it
        yield file._replace(path=file.path.with_suffix(""))
    elif not suffix:
        yield file
    elif suffix != ".zip":
        yield file._replace(trouble=f"{name} is an archive, but not a zip. Unpack it, or ask for a zip.")
    elif depth == 0:
        yield file._replace(trouble=f"{name} lies within {_DEEPEST_ZIP} other zips. Unpack it.")
    else:
        yield from _in_zip(file, depth)


def _in_zip(archive: File, depth: int) -> Iterator[File | PurePosixPath]:
    try:
        with archive.open() as stream:
            members = zipfile.ZipFile(stream).infolist()
    except Exception:  # as in File.read
        yield archive._replace(trouble=f"{archive.path.name} is not a zip, or is damaged.")
        return
    yield archive  # a player may need it whole
    for member in members:
        name = _member_name(member)
        parts = inner_parts(name)
        kept = list(itertools.takewhile(lambda part: not _LITTER.fullmatch(part), parts))
        path = archive.path.joinpath(*kept)
        if not kept or kept != parts or name.endswith(("/", "\\")):
            yield path
        else:
            saved_at = time.mktime((*member.date_time, 0, 0, -1))
            yield from _with_members(File(path, functools.partial(_open_member, archive, member), saved_at), depth - 1)


def _open_member(archive: File, member: zipfile.ZipInfo) -> IO[bytes]:
    return zipfile.ZipFile(archive.open()).open(member)


def _member_name(member: zipfile.ZipInfo) -> str:
    """A Mac writes UTF-8 and does not set the flag that says so. Without the flag, zipfile reads code page 437."""
    if member.flag_bits & _HAS_UTF_8_NAME:
        return composed(member.orig_filename)
    name = _as_text(member.orig_filename.encode("cp437"))
    if "/" in name and not name.isascii():
        return name.replace("\\", "_")  # in Chinese and Japanese code pages, that byte may be half of a letter
    return name


def _disk_name(path: Path) -> str:
    return _as_text(os.fsencode(path.name))


def _as_text(name: bytes) -> str:
    try:
        return composed(name.decode("utf-8"))
    except UnicodeDecodeError:
        return name.decode("cp850")  # what Windows writes in western Europe; it has a character for every byte

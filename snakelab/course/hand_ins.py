"""Whose files are these, and which one is to be marked? Folders, zips, and the downloads of learning platforms."""

import functools
import io
import re
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from snakekit.system.console import UserError

_MOST_BYTES = 200_000_000  # of one file
_DEEPEST_ZIP = 4
_NOT_WORK = ("/.", "/__macosx/", "/site-packages/", "/__pycache__/")
_LAYOUTS = (
    r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<attempt>)(?P<rest>.*)",  # Moodle
    r"(?P<name>.+)_(?P<id>[^_]+)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})_?(?P<rest>.*)",  # Blackboard
    r"(?:LATE_)?(?P<name>[^_]+)(?:_LATE)?_(?P<id>\d+)_(?:(?P<attempt>\d{3,})_|(?=\w+\.html))(?P<rest>.+)",  # Canvas
)


class File(NamedTuple):
    path: PurePosixPath  # a zip counts as a folder
    open: Callable[[], IO[bytes]]
    saved_at: float
    attempt: str = ""  # later ones sort later
    trouble: str = ""  # why this zip cannot be opened

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                content = stream.read(_MOST_BYTES + 1)
        except Exception:  # zipfile and its decompressors raise a dozen kinds
            raise UserError(f"{self.path} cannot be read: it is damaged, or has a password.") from None
        if len(content) > _MOST_BYTES:
            raise UserError(f"{self.path} is larger than the limit of {_MOST_BYTES // 10**6} MB.")
        return content


class HandIn(NamedTuple):
    name: str
    files: list[File]
    id: str = ""  # on the platform
    group: str = ""  # the name of the Moodle group that handed it in; then there is no id


def files_in(path: Path) -> list[File]:
    """With paths that begin with its own name. Nothing is unpacked, and no file stays open."""
    found: list[File] = []
    for file in [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*"))):
        name = PurePosixPath(path.resolve().name.lstrip("."), *file.relative_to(path).parts)
        found += _unpacked(File(name, functools.partial(io.FileIO, file), file.stat().st_mtime), _DEEPEST_ZIP)
    return found


def _unpacked(file: File, depth: int) -> Iterator[File]:
    if any(part in f"/{file.path}".lower() for part in _NOT_WORK):
        return
    if file.path.suffix.lower() != ".zip" or not depth:
        yield file._replace(path=PurePosixPath(re.sub(r"(?i)\.py\.txt$", ".py", str(file.path))))
        return
    try:
        with file.open() as stream:
            members = zipfile.ZipFile(stream).infolist()
    except Exception:
        yield file._replace(trouble=f"{file.path.name} is not a zip, or is damaged.")
        return
    yield file  # a player may need it whole
    for member in members:
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if not (member.is_dir() or name.is_absolute() or ":" in name.parts[0]):
            saved_at = time.mktime((*member.date_time, 0, 0, -1))
            yield from _unpacked(File(file.path / name, functools.partial(_member, file, member), saved_at), depth - 1)


def _member(archive: File, member: zipfile.ZipInfo) -> IO[bytes]:
    return zipfile.ZipFile(archive.open()).open(member.filename)


def hand_ins_in(paths: list[Path], is_answer: Callable[[File], object]) -> list[HandIn]:
    """One for each student. A path is a student's own, a platform's download, a part of one, or a class's folder."""
    students: dict[str, HandIn] = {}
    for path in paths:
        files = files_in(path)
        owned = [(file, _owned(file)) for file in files]
        authors = {owner and owner.id for file, owner in owned if is_answer(file)}  # None for a file of nobody's
        if any(owner for _, owner in owned) and (None not in authors or len(authors) > 2):
            for owner in filter(None, (owner for _, owner in owned)):
                students.setdefault(f"{owner.name} {owner.id}", owner._replace(files=[])).files.extend(owner.files)
        else:
            folders = _folders_of_a_class(files, is_answer) if len(paths) == 1 else {}
            for name, own in (folders or {path.resolve().name: files}).items():
                students[str(path / name) if folders else str(path)] = HandIn(re.sub(r"(?i)\.zip$", "", name), own)
    named = {key: _with_receipt(hand_in) for key, hand_in in students.items()}
    counts = Counter(hand_in.name for hand_in in named.values())
    labels = [f"{one.name} ({one.id or key})" if counts[one.name] > 1 else one.name for key, one in named.items()]
    return [one._replace(name=label) for one, label in zip(named.values(), labels, strict=True)]


def _owned(file: File) -> HandIn | None:
    for place, part in enumerate(file.path.parts):
        if found := next(filter(None, (re.fullmatch(layout, part) for layout in _LAYOUTS)), None):
            names = {re.sub(r"-\d+(?=\.\w+$)", "", found["rest"]), found["rest"]}  # Canvas may have added that number
            paths = sorted(PurePosixPath(name, *file.path.parts[place + 1 :]) for name in names)[::-1]
            files = [file._replace(path=path, attempt=found["attempt"] or "") for path in paths]
            return HandIn(found["name"], files, found["id"])
    return None


def _with_receipt(hand_in: HandIn) -> HandIn:
    """Blackboard names the student only there."""
    for receipt in (file for file in hand_in.files if str(file.path) == ".txt"):
        if found := re.search(r"^.{1,20}?: (.+) \((.+)\)", receipt.read().decode(errors="replace")):
            return HandIn(found[1], hand_in.files, found[2])
    return hand_in


def _folders_of_a_class(files: list[File], is_answer: Callable[[File], object]) -> dict[str, list[File]]:
    """Three or more folders or zips side by side that answer the same exercise are no drafts of one student's."""
    answers = [file for file in files if is_answer(file)]
    level = next((n for n in range(20) if len({file.path.parts[: n + 1] for file in answers}) != 1), 0)
    groups = defaultdict(list)
    for file in files:
        if len(file.path.parts) > level + 1 or (file.trouble and len(file.path.parts) > level):
            groups[file.path.parts[level]].append(file)
    solved = Counter(task for own in groups.values() for task in set(filter(None, map(is_answer, own))))
    is_loose = any(len(file.path.parts) == level + 1 for file in answers)
    return groups if max(solved.values(), default=0) >= 3 and not is_loose else {}


def version_to_mark(versions: list[File], blank: Path) -> tuple[File, str]:
    """The latest of a student's versions of one file, and a remark if there were others. A UserError if unclear."""
    texts = {file: lines_of(file.read()) for file in versions}
    edited = [file for file in versions if texts[file] != lines_of(blank.read_bytes())]
    rivals = latest = [file for file in edited if file.path.parent.name != "exercises"] or edited or versions
    last_attempt = max(file.attempt.zfill(20) for file in latest)
    latest = [file for file in latest if file.attempt.zfill(20) == last_attempt]
    copies = {file: int("0" + "".join(re.findall(r"\((\d+)\)", str(file.path)))) for file in latest}
    # Copying and unpacking leave times that differ a little, and tell nothing.
    for rank, slack in ((attrgetter("saved_at"), 60), (copies.__getitem__, 0), (lambda file: -len(file.path.parts), 0)):
        highest = max(map(rank, latest))
        latest = [file for file in latest if rank(file) >= highest - slack]
    file = latest[0]
    if any(texts[other] != texts[file] for other in latest):
        raise UserError(f"It is unclear which answer counts: {', '.join(str(other.path) for other in latest)}.")
    if file.path.suffix.lower() != ".py":
        raise UserError(f"{file.path} is a notebook. Ask for the .py file.")
    if b"\0" in b"".join(texts[file]):
        raise UserError(f"{file.path} is saved as UTF-16, which Python cannot run. Save it as UTF-8.")
    count = len({texts[other] for other in rivals})
    shown = f"{file.path} of the attempt {file.attempt}" if file.attempt else file.path
    return file, f"Of {count} versions, the latest was marked: {shown}." if count > 1 else ""


def lines_of(content: bytes) -> tuple[bytes, ...]:
    return tuple(content.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines())


def beside(file: File, files: list[File]) -> dict[PurePosixPath, File]:
    """It, and what lies beside and below it. A zip among them stays one."""
    near = [other for other in files if other.path.is_relative_to(file.path.parent) and other.path != file.path.parent]
    near.sort(key=lambda other: (other == file, other.attempt.zfill(20)))
    paths = {other.path.relative_to(file.path.parent): other for other in near}
    return {path: other for path, other in paths.items() if paths.keys().isdisjoint(path.parents)}

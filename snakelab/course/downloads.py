"""How Moodle, Blackboard and Canvas name the entries of a download, and so whose each entry is."""

import os
import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from snakekit.system.console import UserError
from snakelab.course.answers import added_to_name, has_work, task_of
from snakelab.course.entries import Entry, File, composed, inner_parts, without_archive_suffix

# Ada Byron_4711_assignsubmission_file_01_state.py, or a folder with no rest. The default group has no number.
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_+assignsubmission_[a-z]+_?(?P<rest>.*)")
# Lab 1_abyron_attempt_2026-10-05-14-03-22_course.zip. The title and the username may both hold underscores.
_BLACKBOARD = re.compile(r"(?P<title_and_user>.+?_.+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})_?(?P<rest>.*)")
_RECEIPT = re.compile(r"[^:\uff1a\n]*[:\uff1a] *(?P<name>.+) \((?P<user>.+)\)")  # Name: Ada Byron (abyron)
# byronada_LATE_4711_90210_course.zip. A file's number has three digits or more, and an exercise's has two.
_CANVAS_REST = r"(?:(?P<upload>\d{3,})_|(?=(?:text|link)\.html$))(?P<rest>.+)"
_CANVAS = re.compile(rf"(?:LATE_)?(?P<name>.+?)(?:_LATE)?_(?P<id>\d+)_{_CANVAS_REST}")
_CANVAS_ANONYMOUS = re.compile(rf"(?:LATE_)?(?P<name>anon)(?:_LATE)?_(?P<id>[0-9A-Za-z]+)_{_CANVAS_REST}")
_CANVAS_COPY = re.compile(r"-\d+(?=\.\w+$)")  # by which it parts equal names


class Author(NamedTuple):
    """Entries with equal authors are one hand-in."""

    source: str  # the platform, or the folder in which a plain hand-in lies
    name: str
    id: str
    is_group: bool = False


class Submission(NamedTuple):
    """An entry of a download. Its files have the paths that their author gave them."""

    entry: Entry
    author: Author
    files: list[File]


def submissions_in(entries: list[Entry], may_be_one_name: bool = False) -> list[Submission]:
    """Those of these entries that a platform named, all by one layout. None if they are no download.

    Anybody may name a file as Canvas does. So that takes two students' names, unless `may_be_one_name`.
    """
    found = unmistakable_in(entries)
    canvas = _from_canvas(others_than(found, entries))
    if len(canvas) > len(found):
        canvas = _from_canvas(entries)
        if _shows_canvas(canvas) or (may_be_one_name and _may_be_canvas(canvas, entries)):
            found = canvas
    authors = {one.author for one in found if one.author.source != "Canvas" or has_work(one.files)}
    is_a_students_folder = len(authors) < 2 and any(map(is_own_answer, others_than(found, entries)))
    return [] if is_a_students_folder else found


def others_than(submissions: list[Submission], entries: list[Entry]) -> list[Entry]:
    """The entries that are none of these submissions."""
    taken = {submission.entry.where for submission in submissions}
    return [entry for entry in entries if entry.where not in taken]


def unmistakable_in(entries: list[Entry]) -> list[Submission]:
    """Those of Moodle or of Blackboard, whose names nobody gives a file by chance."""
    return max(_from_moodle(entries), _from_blackboard(entries), key=len)


def is_own_answer(entry: Entry) -> bool:
    """Whether it is a loose file with just a task's name, as one student's folder holds them."""
    return not entry.is_folder and bool(task_of(entry.files[0])) and not added_to_name(entry.files[0])


def _renamed(entry: Entry, name: str) -> list[File]:
    """Its files, as if it had that name. A folder with no name of its own gives way to what is in it."""
    parts = inner_parts(name)
    if not parts and any(file.path == entry.path for file in entry.files):
        parts = [entry.path.name]
    return [file._replace(path=PurePosixPath(*parts) / file.path.relative_to(entry.path)) for file in entry.files]


def _from_moodle(entries: list[Entry]) -> list[Submission]:
    """A group with a number is named just as a student is. Only the roster's column of groups tells them apart."""
    submissions = []
    for entry in entries:
        if found := _MOODLE.fullmatch(entry.path.name):
            author = Author("Moodle", found["name"], found["id"] or "", is_group=found["id"] is None)
            submissions.append(Submission(entry, author, _renamed(entry, found["rest"])))
    return submissions


def _from_blackboard(entries: list[Entry]) -> list[Submission]:
    named = [(entry, found) for entry in entries if (found := _BLACKBOARD.fullmatch(entry.path.name))]
    receipts = {}
    for entry, found in named:
        if found["rest"] == ".txt" and (author := _author_on_receipt(entry)):
            receipts[found["title_and_user"]] = author
    title = _blackboard_title([found["title_and_user"] for _, found in named], receipts)

    submissions = []
    for entry, found in named:
        user = found["title_and_user"].removeprefix(title)
        author = receipts.get(found["title_and_user"], Author("Blackboard", user, user))
        name = "attempt.receipt" if found["rest"] == ".txt" else found["rest"]
        files = [file._replace(attempt=found["attempt"]) for file in _renamed(entry, name)]
        submissions.append(Submission(entry, author, files))
    return submissions


def _author_on_receipt(receipt: Entry) -> Author | None:
    """Blackboard gives the student's full name only there."""
    try:
        content = b"".join(file.read() for file in receipt.files)
    except UserError:
        return None
    found = _RECEIPT.match(content.decode("utf-8-sig", "replace"))
    return Author("Blackboard", composed(found["name"]), found["user"]) if found else None


def _blackboard_title(titles_and_users: list[str], receipts: dict[str, Author]) -> str:
    """With its last underscore. A receipt shows where it ends; else it is all that the entries have in common."""
    for title_and_user, author in receipts.items():
        if title_and_user.endswith(f"_{author.id}"):
            return title_and_user.removesuffix(author.id)
    common = os.path.commonprefix(titles_and_users)  # noqa: RUF071  (these are no paths)
    return common[: common.rfind("_") + 1]


def _from_canvas(entries: list[Entry]) -> list[Submission]:
    """Without those that share an id and differ in name. Such a number is a date, or a course's."""
    submissions = []
    names = defaultdict(set)
    for entry in entries:
        if found := _CANVAS_ANONYMOUS.fullmatch(entry.path.name) or _CANVAS.fullmatch(entry.path.name):
            files = _canvas_files(entry, found["rest"], int(found["upload"] or 0))
            submissions.append(Submission(entry, Author("Canvas", found["name"], found["id"]), files))
            names[found["id"]].add(found["name"])
    return [submission for submission in submissions if len(names[submission.author.id]) == 1]


def _canvas_files(entry: Entry, name: str, upload: int) -> list[File]:
    """Nothing tells whether Canvas or the student wrote the number in rule-1.txt, so it goes by both names."""
    files = [file._replace(upload=upload) for file in _renamed(entry, name)]
    if _CANVAS_COPY.search(name):
        for file in _renamed(entry, _CANVAS_COPY.sub("", name)):
            if len(file.path.parts) == 1:  # and not all that is in a zip
                files.append(file._replace(upload=upload if task_of(file) else 0))  # data gives way to a real rule.txt
    return files


def _shows_canvas(found: list[Submission]) -> bool:
    names = {submission.author.name.casefold() for submission in found}
    is_a_class = len(names) > 1 or names == {"anon"}
    return is_a_class and any(has_work(submission.files) for submission in found)


def _may_be_canvas(found: list[Submission], entries: list[Entry]) -> bool:
    """A student hands in one zip, or loose files. So CS_101_10001_Ada.zip and CS_101_10002_Bob.zip are not one's."""
    if any(has_work(entry.files) for entry in others_than(found, entries)):
        return False
    loose = [submission.files[-1] for submission in found if not submission.entry.is_folder]
    if answers := [file for file in loose if task_of(file)]:
        return not any(map(added_to_name, answers))
    zips = defaultdict(set)
    for submission in found:
        if submission.entry.is_folder and submission.files:
            zips[submission.author].add(without_archive_suffix(submission.files[-1].path.parts[0]))
    return bool(zips) and all(len(names) == 1 for names in zips.values())

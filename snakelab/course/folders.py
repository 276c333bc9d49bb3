"""Does a folder hold one student's work or a class's? A level is a list of entries that lie side by side."""

from collections import Counter, defaultdict

from snakelab.course.answers import added_to_name, has_work, task_of
from snakelab.course.downloads import Submission, is_own_answer, submissions_in, unmistakable_in
from snakelab.course.entries import Entry, File

_FEWEST_IN_A_PLAIN_CLASS = 3  # two folders with the same exercise may be a draft and its final form
_NO_STUDENTS = ("exercises", "runs", "tests")  # folders of the project, which a student may hand in whole


def levels_in(entry: Entry) -> list[list[Entry]]:
    """The entries in it; then those in the one folder that holds all the work, if there is one; and so on."""
    levels = [entry.children()]
    while wrapper := way_down(levels[-1]):
        levels.append(wrapper.children())
    return levels


def way_down(level: list[Entry]) -> Entry | None:
    """The one folder that holds all the work. With no work anywhere, the only folder."""
    entries = [entry for entry in level if entry.title not in _NO_STUDENTS]
    holders = [entry for entry in entries if has_work(entry.files)] or [entry for entry in entries if entry.is_folder]
    return holders[0] if len(holders) == 1 and holders[0].is_folder else None


def evident_depth(levels: list[list[Entry]]) -> int | None:
    """The first level that is a download, a plain class, or several downloads side by side."""
    for depth, level in enumerate(levels):
        if submissions_among(level, may_be_one_name=True) or _is_plain_class(level):
            return depth
    return len(levels) - 1 if any(map(holds_download, levels[-1])) else None


def doubtful_depth(levels: list[list[Entry]]) -> int | None:
    """The level that could be a class, if any. One with the work of two comes before one with two folders."""
    depths = [depth for depth, level in enumerate(levels) if _may_be_class(level)]
    with_work = [depth for depth in depths if _count_with_work(levels[depth]) > 1]
    return next(iter(with_work or depths), None)


def submissions_among(level: list[Entry], may_be_one_name: bool) -> list[Submission]:
    """As `submissions_in`. But a whole class, such as gradebook_202610_12345_Lab1.zip, is no entry of Canvas'."""
    found = submissions_in(level, may_be_one_name)
    if unmistakable_in(level):
        return found
    if len(found) == 1 and _count_with_work(levels_in(found[0].entry)[-1]) > 1:
        return []  # one name is too little to settle that doubt
    return [] if all(_holds_class(submission.entry) for submission in found) else found


def holds_download(entry: Entry) -> bool:
    """Whether a platform's entries are in it, perhaps some folders down."""
    return any(submissions_among(level, may_be_one_name=False) for level in levels_in(entry))


def classes_among(students: list[Entry]) -> list[Entry]:
    """Those that look like a class. If each holds the same exercise twice, they may all be small classes."""
    if len(students) > 1 and all(_most_rivals(levels_in(entry)[-1]) > 1 for entry in students):
        return students
    return [entry for entry in students if _is_plain_class(levels_in(entry)[-1])]


def name_on(entry: Entry) -> str:
    """Such as "Ada" for a loose Ada_01_state.py. Empty for any other entry."""
    return added_to_name(entry.files[0]) if not entry.is_folder and task_of(entry.files[0]) else ""


def possible_students(level: list[Entry]) -> dict[str, list[File]]:
    """The files by name, if these entries were a class."""
    students: dict[str, list[File]] = defaultdict(list)
    for entry in level:
        name = entry.title if entry.is_folder else name_on(entry)
        if name and name not in _NO_STUDENTS:
            students[name] += entry.files
    return students


def _holds_class(entry: Entry) -> bool:
    return holds_download(entry) or _is_plain_class(levels_in(entry)[-1])


def _is_plain_class(level: list[Entry]) -> bool:
    return _most_rivals(level) >= _FEWEST_IN_A_PLAIN_CLASS and not any(map(is_own_answer, level))


def _may_be_class(level: list[Entry]) -> bool:
    """Beside a student's own answers, longer names are drafts, and so is one folder with more answers."""
    if any(map(is_own_answer, level)):
        return _count_with_work(_folders_in(level)) > 1 or bool(unmistakable_in(level))
    return len(possible_students(level)) > 1


def _count_with_work(level: list[Entry]) -> int:
    return sum(map(has_work, possible_students(level).values()))


def _most_rivals(level: list[Entry]) -> int:
    """How many of the folders answer one and the same task."""
    folders = possible_students(_folders_in(level))
    counts = Counter(task for files in folders.values() for task in set(map(task_of, files)) if task)
    return max(counts.values(), default=0)


def _folders_in(level: list[Entry]) -> list[Entry]:
    return [entry for entry in level if entry.is_folder]

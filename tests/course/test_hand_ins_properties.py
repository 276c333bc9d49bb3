"""Seeded downloads of every layout. No student vanishes, and none gets another's file."""

import io
import random
import unicodedata
import zipfile
from pathlib import Path
from typing import NamedTuple

import pytest

from snakekit.system.console import UserError
from snakelab.course.answers import answer_in
from snakelab.course.catalogue import EXERCISES, PLAYER
from snakelab.course.hand_ins import class_in

NAMES = [
    "Ada Byron", "Bo Li", "Bo Li", "José Müller", "Zoë O'Neil", "許功蓋", "Søren Å", "a_turing", "van_der_Berg",
    "Student 2", "R2D2", "Late Larry", "Ann (Annie) Lee", "Cy Jr.", "Ирина", "Anon Ymous", ". Sukarno",
]  # fmt: skip
OUTER_NAMES = ["download", "gradebook_202610_12345_Lab1_2026-10-06-09-00-00", "CS_101_10001_Lab 1", "Übung 1"]
ZIP_NAMES = ["course.zip", "Lab 1.ZIP", "20261005_course.zip", "lab_1_2026_mine.zip"]
BLANKS = [EXERCISES[0].blank, EXERCISES[9].blank, PLAYER]
SEEDS = range(12)


class Student(NamedTuple):
    name: str
    id: str

    def text(self, blank, attempt="last"):
        return f"WORK = {self.id!r}, {blank.name!r}, {attempt!r}\n".encode()


class Unflagged(zipfile.ZipInfo):
    """As a Mac writes a name: UTF-8, without the flag that says so."""

    def _encodeFilenameFlags(self):
        return self.filename.encode(), self.flag_bits


def zip_of(files, rng):
    """As one of several systems writes it."""
    kind = rng.choice([zipfile.ZipInfo, Unflagged])
    form = rng.choice(["NFC", "NFD"])
    separator = rng.choice("//\\")
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in [*files.items(), ("__MACOSX/._01_state.py", b"\0")]:
            archive.writestr(kind(unicodedata.normalize(form, name).replace("/", separator)), text)
    return content.getvalue()


def upload(student, rng, attempt="last"):
    """Loose files, or one zip. That may hold a file that is named as another student's entry."""
    files = {blank.name: student.text(blank, attempt) for blank in BLANKS}
    if rng.random() < 0.5:
        return files
    files[rng.choice(["notes.txt", "libo_1001_90210_notes.txt", "Bo Li_1001_assignsubmission_file_notes.txt"])] = b""
    folder = rng.choice(["", "course/", "Übung/course/"])
    return {rng.choice(ZIP_NAMES): zip_of({folder + name: text for name, text in files.items()}, rng)}


def moodle(students, rng, between=None):
    between = between or rng.choice(["/", "_/"])
    for student in students:
        start = f"{student.name}_{student.id}_assignsubmission_"
        for name, content in upload(student, rng).items():
            yield f"{start}file{between}{name}", content
        if rng.random() < 0.3:
            yield f"{start}onlinetext{between}onlinetext.html", b""


def moodle_flat(students, rng):
    return moodle(students, rng, between="_")


def moodle_groups(students, rng):
    for name, content in moodle(students, rng):
        yield name.replace(f"{students[0].name}_{students[0].id}_", "Default group_"), content


def canvas(students, rng, is_anonymous=False):
    numbers = iter(rng.sample(range(100, 10**7), 100))
    for student in students:
        late = rng.choice(["", "LATE_"])
        sortable = "".join(letter for letter in student.name.lower() if letter.isalnum() or letter == "_")
        start = f"{late}anon_{student.id}" if is_anonymous else f"{sortable}_{late}{student.id}"
        for name, content in upload(student, rng).items():
            copy = rng.choice(["", "-1"])
            yield f"{start}_{next(numbers)}_{Path(name).stem}{copy}{Path(name).suffix}", content
        if rng.random() < 0.3:
            yield f"{start}_text.html", b""


def canvas_anonymous(students, rng):
    return canvas(students, rng, is_anonymous=True)


def blackboard(students, rng):
    title = rng.choice(["Lab 1", "Lab_1 a", "CS_101_2026_Übung"])
    for student in students:
        for day, attempt in rng.choice([[(9, "last")], [(9, "last"), (5, "first")]]):
            start = f"{title}_{student.id}_attempt_2026-10-0{day}-14-03-22"
            yield f"{start}.txt", f"Name: {student.name} ({student.id})\r\n".encode()
            for name, content in upload(student, rng, attempt).items():
                yield f"{start}_{name}", content


def plain(students, rng):
    pattern = rng.choice(["{0} {1}", "{1}", "{0}_{1}", "CS_101_{1}_{0}", "{0}_{1}_2026_12_01"])
    for student in students:
        title = pattern.format(*student)
        if rng.random() < 0.5:
            yield f"{title}.zip", zip_of(upload(student, rng), rng)
        else:
            yield from ((f"{title}/{name}", content) for name, content in upload(student, rng).items())


ID_FORMS = {canvas_anonymous: ["{}", "aZ{}", "{}x"], blackboard: ["s{}", "a_b{}", "{}", "j.doe_{}"]}


def given(files, rng):
    """The paths that a teacher may give for these entries."""
    outer = rng.choice(OUTER_NAMES)
    form = rng.choice(["zip", "zip of the folder", "folder", "each entry"])
    if form.startswith("zip"):
        inside = "" if form == "zip" else f"{outer}/"
        Path(f"{outer}.zip").write_bytes(zip_of({inside + name: text for name, text in files.items()}, rng))
        return [Path(f"{outer}.zip")]
    for name, content in files.items():
        path = Path(outer, unicodedata.normalize("NFD", name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return [Path(outer)] if form == "folder" else sorted(Path(outer).iterdir())


@pytest.mark.parametrize(
    "layout",
    [moodle, moodle_flat, moodle_groups, canvas, canvas_anonymous, blackboard, plain],
    ids=lambda f: f.__name__,
)
def test_each_student_gets_their_own_latest_files_and_the_rest_is_left_over(layout, tmp_path, monkeypatch):
    for seed in SEEDS:
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        check_download(layout, seed)


def check_download(layout, seed):
    rng = random.Random(seed)
    names = rng.sample(NAMES, rng.randint(2, 6))
    id_forms = ID_FORMS.get(layout, ["{}"])
    students = [Student(name, rng.choice(id_forms).format(1001 + place)) for place, name in enumerate(names)]
    entries = list(layout(students, rng))
    left_over = rng.sample(["grades.csv", "Read me.pdf"], rng.randint(0, 2))
    entries += [(name, b"") for name in left_over]
    added = [Student("Added by hand", "")] if len(set(names)) > 1 and rng.random() < 0.5 else []
    entries += [(f"{student.name}/{blank.name}", student.text(blank)) for student in added for blank in BLANKS]
    rng.shuffle(entries)
    paths = given(dict(entries), rng)

    try:
        found = class_in(paths)
    except UserError:
        assert (layout, len(students + added)) == (plain, 2), seed  # only that may be one student with a draft
        found = class_in(paths, "class")

    by_work = {answer_in(hand_in.files, PLAYER).file.read(): hand_in for hand_in in found.hand_ins}
    assert len(found.hand_ins) == len({hand_in.name for hand_in in found.hand_ins}) == len(students + added), seed
    assert sorted(path.name for path in found.left_over) == sorted(left_over), seed
    for student in students + added:
        hand_in = by_work[student.text(PLAYER)]
        assert [answer_in(hand_in.files, blank).file.read() for blank in BLANKS] == list(map(student.text, BLANKS)), (
            seed
        )
        work = [file.read() for file in hand_in.files if file.path.suffix == ".py"]
        assert all(text.startswith(f"WORK = {student.id!r}".encode()) for text in work), seed
        assert unicodedata.is_normalized("NFC", hand_in.name), seed
        if layout is moodle_groups and student is students[0]:
            assert (hand_in.id, hand_in.group) == ("", "Default group"), seed
        elif layout is not plain:
            assert hand_in.id == student.id, seed
        if layout in (moodle, moodle_flat, blackboard):
            assert hand_in.name in (student.name, f"{student.name} ({student.id})"), seed

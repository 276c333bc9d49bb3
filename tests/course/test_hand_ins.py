"""Who is found, and which file is marked. Most of this goes through --list, which starts no process."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from solutions import blank, solved
from support import PROJECT

from snakelab import cli
from snakelab.course.blanks import HANDED_OUT, code_digest
from snakelab.course.catalogue import EXERCISES, PLAYER

DATA = PROJECT / "tests" / "data" / "downloads"
ROSTERS = PROJECT / "tests" / "data" / "rosters"
STATE = solved("01_state")
OTHER = f"{STATE}\nANOTHER = 1\n"


def zip_of(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def saved(files, name="all.zip"):
    Path(name).write_bytes(zip_of(files))
    return name


@pytest.fixture
def listed(capsys):
    """The first task of each student that --list finds, by name."""

    def run(*arguments):
        assert cli.main(["grade", "--list", "--json", *map(str, arguments)]) == 0
        return {entry["student"]: entry["tasks"][0] for entry in json.loads(capsys.readouterr().out)}

    return run


@pytest.fixture
def scores(capsys):
    """Each student's score from a real grading, or None if it is not marked."""

    def run(*arguments):
        assert cli.main(["grade", "--json", *map(str, arguments)]) == 0
        entries = json.loads(capsys.readouterr().out)
        return {entry["student"]: entry["score"] if entry["marked"] else None for entry in entries}

    return run


@pytest.mark.parametrize(
    ("path", "names"),
    [
        (DATA / "late", ["Ada", "Bob", "Larry Late"]),
        (DATA / "canvas_us.zip", ["byronada", "hopperg", "a_turing"]),
        (DATA / "named" / "*", ["CS_101_10001_Ada", "CS_101_10002_Bob", "CS_101_10003_Cy"]),
        (DATA / "named", ["CS_101_10001_Ada", "CS_101_10002_Bob", "CS_101_10003_Cy"]),
        (DATA / "gradebook_202610_12345_Lab1_2026-10-06-09-00-00.zip", ["Ada X", "Bob X", "Cy X"]),
        (ROSTERS / "mac-flag.zip", ["José Müller", "Zoë Ng", "許功蓋"]),
        (ROSTERS / "mac-noflag.zip", ["José Müller", "Zoë Ng", "許功蓋"]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_each_student_of_a_sample_is_found_with_an_answer(path, names, listed):
    found = listed(path)
    assert list(found) == names
    assert all(task["file"].count("01_state.py") == 1 for task in found.values())


@pytest.mark.slow
def test_no_older_attempt_stands_in_and_the_own_name_wins(scores, listed):
    assert scores(DATA / "attempts.zip", "--exercises", "1") == {"ada": None, "bob": None, "cy": 1, "di": 1}
    found = listed(DATA / "attempts.zip")
    assert "2026-10-06-09-00-00_course.zip is not a zip, or is damaged" in found["ada"]["note"]
    assert "course.7z is an archive, but not a zip" in found["bob"]["note"]


@pytest.mark.slow
def test_a_player_keeps_its_data_and_beats_the_blank_above_it(scores):
    wanted = ("Backslash", "Subfolder", "MacData")
    with zipfile.ZipFile(DATA / "project-class.zip") as whole:
        part = saved({name: whole.read(name) for name in whole.namelist() if name.startswith(wanted)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("snakelab.commands.grade.marking.BASELINES", ["greedy"])
        assert scores(part, "--project", "--games", "4", "--seed", "1") == dict.fromkeys(wanted, 1)


@pytest.mark.parametrize(
    ("later", "file", "note"),
    [
        ({".txt": "A comment"}, "01_state.py of the attempt 2026-10-05-14-03-22", "no later one has an answer"),
        ({"_report.pdf": ""}, "01_state.py of the attempt 2026-10-05-14-03-22", "no later one has an answer"),
        ({"_02_reward.py": ""}, "01_state.py of the attempt 2026-10-05-14-03-22", "no later one has an answer"),
        ({"_01_state_fixed.py": OTHER}, "01_state_fixed.py of the attempt 2026-10-06-09-00-00", "Of 2 versions"),
        ({"_first.py": OTHER}, None, "no file is named as an answer: first.py"),
        ({"_course.rar": "", "_02_reward.py": ""}, None, "course.rar is an archive"),
        ({"_course.zip": zip_of({})}, None, "no file is named as an answer"),
    ],
)
def test_an_older_attempt_counts_only_if_the_later_one_plainly_lacks_the_answer(later, file, note, listed):
    files = {f"Lab_ada_attempt_2026-10-06-09-00-00{name}": text for name, text in later.items()}
    task = listed(saved({"Lab_ada_attempt_2026-10-05-14-03-22_01_state.py": STATE, **files}))["ada"]
    assert task["file"] == file
    assert note in task["note"]


def test_a_damaged_attempt_that_was_replaced_costs_nothing(listed):
    files = {
        "Lab_ada_attempt_2026-10-05-14-03-22_course.zip": "damaged",
        "Lab_ada_attempt_2026-10-06-09-00-00_02_reward.py": "",
    }
    assert listed(saved(files))["ada"]["note"] == "missing"


@pytest.mark.parametrize("name", [*(exercise.blank.name for exercise in EXERCISES), PLAYER.name])
def test_every_blank_is_on_record_for_later_releases(name):
    assert code_digest(PLAYER.with_name(name).read_bytes()) in HANDED_OUT[name], "Add the digest to HANDED_OUT."


@pytest.mark.parametrize(
    ("name", "flags", "untouched"),
    [
        ("05_sarsa.py", ["--exercises", "5"], (DATA / "earlier-blanks" / "05_sarsa.py").read_bytes()),
        ("player.py", ["--project"], (DATA / "earlier-blanks" / "player.py").read_bytes()),
        ("01_state.py", [], blank("01_state").replace("The agent", "It").replace("\n", "\r\n") + "# I gave up"),
    ],
    ids=["earlier exercise", "earlier player", "reworded"],
)
def test_a_blank_in_other_words_does_not_beat_an_edited_file(name, flags, untouched, listed):
    both = saved({name: untouched, f"mine/{name}": "x = 1"})
    assert listed(both, *flags)["all"]["file"] == f"all.zip/mine/{name}"
    note = "plays as it was handed out" if name == "player.py" else "not begun"
    assert listed(saved({name: untouched}), *flags)["all"]["note"] == note


def test_one_line_more_than_the_blank_is_an_edit(listed):
    player = PLAYER.read_text("utf-8") + "act = lambda game: 0\n"
    assert listed(saved({"player.py": player}), "--project")["all"]["note"] == ""


@pytest.mark.parametrize(
    "files",
    [
        {"Ada/01_state.py": STATE, "Bob/01_state.py": OTHER},
        {"class/Ada.zip": zip_of({"01_state.py": STATE}), "class/Bob.zip": "damaged"},
        {"Ada/01_state.py": STATE, "Bob/02_reward.py": ""},
        {"Ada/course/01_state.py": STATE, "Ada/notes/a.txt": "", "Bob/first.py": OTHER},
        {"Ada_01_state.py": STATE, "01_state-Bob.py": OTHER},
    ],
)
def test_what_may_be_a_student_or_a_class_is_asked(files, listed, refused):
    question = refused(cli.main, "grade", saved(files))
    assert "the students Ada, Bob. Add --as student or --as class." in question
    assert list(listed("all.zip", "--as", "class")) == ["Ada", "Bob"]
    assert list(listed("all.zip", "--as", "student")) == ["all"]


@pytest.mark.parametrize(
    "files",
    [
        {"course/01_state.py": STATE, "course/old/01_state.py": OTHER, "course/01_state_v2.py": OTHER},
        {"course/01_state.py": STATE, "course.zip": zip_of({"01_state.py": STATE})},
        {"course/01_state.py": STATE, "exercises/01_state.py": blank("01_state"), "runs/a/scores.csv": ""},
        {"01_state.py": STATE, "plot_1_100_a.py": "", "backup_2026_1005_old.zip": zip_of({"01_state.py": OTHER})},
    ],
)
def test_one_students_folder_is_not_asked_about(files, listed):
    assert list(listed(saved(files))) == ["all"]


def test_sections_are_not_taken_for_students(listed, refused):
    paths = [saved({f"{name}/01_state.py": STATE for name in names}, f"{names}.zip") for names in ("abc", "de")]
    assert "abc.zip may be one student's work, or a class" in refused(cli.main, "grade", *paths)
    assert list(listed(*paths, "--as", "class")) == list("abcde")
    assert list(listed(*paths, "--as", "student")) == ["abc", "de"]


def test_several_downloads_are_read_whatever_they_are_called(listed):
    first = saved({"Ada_1_assignsubmission_file/01_state.py": STATE}, "cs_101_2026_lab.zip")
    second = saved({"Bob_2_assignsubmission_file/01_state.py": STATE}, "ee_102_2026_lab.zip")
    assert list(listed(first, second)) == ["Ada", "Bob"]
    Path("both").mkdir()
    for name in (first, second):
        shutil.move(name, "both")
    assert list(listed("both")) == ["Ada", "Bob"]


def test_what_is_left_over_is_named_with_the_marks_and_beside_json(capsys):
    saved({"Ada_1_assignsubmission_file/01_state.py": blank("01_state"), "grades.csv": "", "photos/a.png": ""})
    lines = [f"Left over, in nobody's row: {Path('all.zip', name)}" for name in ("grades.csv", "photos")]
    assert cli.main(["grade", "all.zip"]) == 0
    assert capsys.readouterr().out.splitlines()[-2:] == lines
    assert cli.main(["grade", "all.zip", "--json"]) == 0
    out, err = capsys.readouterr()
    assert (len(json.loads(out)), err.splitlines()[-2:]) == (1, lines)


def test_the_list_shows_files_and_matches_and_runs_and_writes_nothing(capsys, refused):
    code = f"open({str(Path('ran').resolve())!r}, 'w')"
    saved({"Ada Byron_4711_assignsubmission_file/01_state.py": code, "Zed_9_assignsubmission_file/a.zip": ""})
    assert cli.main(["grade", "all.zip", "--list", "--exercises", "1-3", "--roster", str(ROSTERS / "german.csv")]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Ada Byron, id 4711",
        "  On the roster: Ada Byron (line 2)",
        "  01_state: 01_state.py",
        "  02_reward, 03_exploration: missing",
        "Zed, id 9",
        "  On the roster: nobody",
        "  01_state, 02_reward, 03_exploration: not marked. a.zip is not a zip, or is damaged.",
        "Found 2 hand-in(s). No code was run.",
        "On the roster, with no hand-in: Bob Stone",
        "Handed in, but not on the roster: Zed",
    ]
    assert [path.name for path in Path().iterdir()] == ["all.zip"]
    assert "--list marks nothing" in refused(cli.main, "grade", "all.zip", "--list", "--out", "marks.csv")


@pytest.mark.parametrize("default_group", [False, True])
def test_each_member_gets_the_groups_mark(default_group, capsys):
    rows = ["1,Ada,Team B", "2,Bob,Team A", "3,Cy,Team A", "4,Di,Default group"]
    roster = ["Identifier,Full name,Group,Grade,Maximum Grade", *(f"Participant {row},,10" for row in rows)]
    Path("roster.csv").write_text("\n".join(roster))
    groups = ["Team A_1", "Team B_2", "Default group"] if default_group else ["Team A_1", "Team B_2"]
    saved({f"{group}_assignsubmission_file/01_state.py": STATE for group in groups})
    assert cli.main(["grade", "all.zip", "--list", "--json", "--roster", "roster.csv"]) == 0
    members = [entry["roster"] for entry in json.loads(capsys.readouterr().out)]
    assert members == [["Bob (line 3)", "Cy (line 4)"], ["Ada (line 2)"], ["Di (line 5)"]][: len(groups)]


def test_no_name_in_a_zip_leads_out_of_the_students_folder(listed):
    files = {
        "Ada_1_assignsubmission_file_../01_state.py": STATE,
        "/Bob_2_assignsubmission_file/../C:01_state.py": STATE,
    }
    assert [task["file"] for task in listed(saved(files)).values()] == ["01_state.py", "01_state.py"]


def test_paths_with_no_hand_in_are_refused(refused):
    for name in ("a.csv", "b.csv"):
        Path(name).touch()
    assert "a.csv is no hand-in" in refused(cli.main, "grade", "a.csv", "b.csv")

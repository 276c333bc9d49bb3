import csv
import io
import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from solutions import blank, edited, solved
from support import running, wait_until

from snakelab import cli
from snakelab.course import marking

pytestmark = pytest.mark.slow

REWARD = solved("02_reward")
TABLE = solved("04_q_table")
WRONG = edited(REWARD, {"if game.crashed:": "if True:"})


def folder(name, files):
    for inner, text in files.items():
        Path(name, inner).parent.mkdir(parents=True, exist_ok=True)
        Path(name, inner).write_text(text, "utf-8")
    return name


def zipped(name, files):
    with zipfile.ZipFile(name, "w") as archive:
        for inner, text in files.items():
            archive.writestr(inner, text)
    return name


def graded(capsys, *arguments):
    assert cli.main(["grade", *arguments, "--json"]) == 0
    return {entry["student"]: entry for entry in json.loads(capsys.readouterr().out)}


def test_hand_ins_as_people_make_them(capsys):
    Path("broken.zip").write_text("no zip")
    marks = graded(
        capsys,
        folder("plain", {"02_reward.py": REWARD, "04_q_table.py": TABLE, "05_sarsa.py": blank("05_sarsa")}),
        zipped("mac.zip", {"work/course/02_Reward.PY": REWARD, "__MACOSX/work/course/._02_Reward.PY": "\0"}),
        folder("=1+1", {"é/04_q_table (1).py": edited(TABLE, {"0 if done else ": ""})}),
        folder("empty", {"notes.txt": ""}),
        "broken.zip",
        *("--out", "marks.csv"),
    )
    scores = {name: entry["score"] for name, entry in marks.items()}
    assert scores == {"plain": 2, "mac": 1, "=1+1": 0, "empty": 0, "broken": 0}
    test = marks["=1+1"]["tests"][3]
    assert (test["name"], test["score"], test["max_score"], test["status"]) == ("04_q_table", 0, 1, "failed")
    assert "ignores `done`" in test["output"]
    assert "not a zip" in marks["broken"]["tests"][0]["output"]
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["student"], row["score"]) for row in rows[:3]] == [("plain", "2"), ("mac", "1"), ("'=1+1", "0")]
    assert [marks[name]["marked"] for name in ("=1+1", "empty", "broken")] == [True, False, False]
    assert {rows[4][column] for column in ("score", "02_reward")} == {""}


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("while True: pass", "was stopped after 1 seconds of processor time in `set_reward`, 02_reward.py line"),
        ("raise SystemExit(0)", "ended the program"),
        ("import os; os._exit(0)", "ended its process"),
        ("input()", "waits for input"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_code_that_hangs_exits_or_crashes_loses_only_its_exercise(line, why, capsys):
    bad = edited(REWARD, {"if game.crashed:": f"{line}\n        if game.crashed:"})
    seconds = "1" if "while" in line else "60"
    (entry,) = graded(capsys, folder("one", {"02_reward.py": bad}), "--seconds", seconds).values()
    assert entry["score"] == 0
    assert why in entry["tests"][1]["output"]


def test_a_zip_writes_nothing_outside_and_brings_no_checker_of_its_own(capsys, tmp_path):
    outside = tmp_path / "outside.py"
    files = {"02_reward.py": REWARD, str(outside): "", f"../../../../../..{outside}": "", "DQN.py": "raise SystemExit"}
    assert graded(capsys, zipped("one.zip", files))["one"]["score"] == 1
    assert not outside.exists()


def test_the_table_and_the_mistakes(capsys, refused):
    assert cli.main(["grade", folder("ann", {"02_reward.py": REWARD})]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[-1].split() == ["ann", "0", "1", *"0" * 8, "1/10"]
    assert "no sandbox" in err
    Path("marks.csv").write_text("mine")
    assert "marks.csv" in refused(cli.main, "grade", "ann", "--out", "marks.csv")
    assert Path("marks.csv").read_text() == "mine"
    assert "There is no bob" in refused(cli.main, "grade", "ann", "bob")


def inner_zip(files):
    return zipped(io.BytesIO(), files).getvalue()


BOTH = inner_zip({"course/02_reward.py": REWARD, "course/04_q_table.py": TABLE})
ATTEMPT = "Lab_1 a_{}_attempt_2026-10-0{}-14-03-22"
DOWNLOADS = {
    "moodle": {
        "Ada Byron_4711_assignsubmission_file_/course.zip": BOTH,
        "Bo Li_4712_assignsubmission_file/02_reward.py": REWARD,
        "Bo Li_4713_assignsubmission_file_02_reward.py": WRONG,
        "Cy_4714_assignsubmission_onlinetext_onlinetext.html": "I was ill",
    },
    "canvas": {
        "byronada_4711_90210_course.zip": BOTH,
        "libo_LATE_4712_90388_02_reward-1.py": REWARD,
        "libo_4713_90390_02_reward.py": WRONG,
        "cy_4714_text.html": "I was ill",
    },
    "blackboard": {
        ATTEMPT.format("a_byron", 5) + ".txt": "Name: Ada Byron (a_byron)\n",
        ATTEMPT.format("a_byron", 5) + "_course.zip": BOTH,
        ATTEMPT.format("bli", 6) + "_02_reward.py": REWARD,
        ATTEMPT.format("bli", 5) + "_02_reward.py": WRONG,
        ATTEMPT.format("bli2", 5) + "_02_reward.py": WRONG,
        ATTEMPT.format("cy", 5) + ".txt": "Name: Cy (cy)\n",
    },
}


@pytest.mark.parametrize("layout", DOWNLOADS)
@pytest.mark.parametrize("given", ["download.zip", "download", "download/*"])
def test_a_platforms_download_gives_one_row_for_each_student(layout, given, capsys, monkeypatch):
    monkeypatch.setattr(marking, "examined", as_written)
    zipfile.ZipFile(zipped("download.zip", DOWNLOADS[layout])).extractall("download")
    marks = graded(capsys, given)
    assert sorted((entry["score"], entry["marked"]) for entry in marks.values()) == [
        (0, False), (0, True), (1, True), (2, True)
    ]  # fmt: skip
    assert marks["byronada" if layout == "canvas" else "Ada Byron"]["score"] == 2


def as_written(waiting, seconds, journal):
    """Spares a process for each student, where only the choice of the file is tested."""
    texts = {exercise: file.read_text("utf-8-sig") for exercise, (file, _) in waiting.items()}
    return {one: ("solved" if text in (REWARD, TABLE) else "not solved", "") for one, text in texts.items()}


MOODLE = """ID-Nr.;Vollständiger Name;Status;Bewertung;Bestwertung;Änderbar;Kommentar
Teilnehmer/in4711;Ada Byron;"abgegeben; spät";;50,00;Ja;gut
Teilnehmer/in4712;Bo Li;abgegeben;;50,00;Ja;
Teilnehmer/in4714;Cy;abgegeben;;50,00;Ja;
Teilnehmer/in4799;Di;nichts;;50,00;Ja;
"""
CANVAS = """Student,ID,Section,Essay (11),Snake course (12)
    Points Possible,,,5,25
"Byron, Ada",4711,A,3,
"Li, Bo",4712,A,4,
Cy,4714,A,,
Di,4799,A,1,
"""


@pytest.mark.parametrize(
    ("layout", "roster", "flags", "place", "marks"),
    [
        ("moodle", MOODLE, [], 3, ["10", "5", "", ""]),
        ("canvas", CANVAS, ["--column", "snake course (12)"], 4, ["25", "5", "2.5", "", ""]),
        ("canvas", CANVAS, ["--column", "Lab"], 5, ["", "2", "1", "", ""]),
    ],
)
def test_a_roster_comes_back_with_only_the_marks_filled_in(layout, roster, flags, place, marks, capsys, monkeypatch):
    monkeypatch.setattr(marking, "examined", as_written)
    Path("roster.csv").write_bytes(roster.replace("\n", "\r\n").encode("utf-8-sig"))
    zipped("all.zip", DOWNLOADS[layout])
    assert cli.main(["grade", "all.zip", "--roster", "roster.csv", "--out", "back.csv", *flags]) == 0
    separator = ";" if layout == "moodle" else ","
    texts = roster, Path("back.csv").read_text("utf-8-sig")
    before, after = (list(csv.reader(text.splitlines(), delimiter=separator)) for text in texts)
    assert [row[place] for row in after[1:]] == marks
    assert [row[:place] + row[place + 1 :] for row in after] == [row[:place] + row[place + 1 :] for row in before]
    *_, absent, strangers, _, last = capsys.readouterr().out.splitlines()
    assert (absent.endswith("no hand-in: Di"), "(4713)" in strangers) == (True, True)
    assert last.startswith("Not marked: 10 task(s) of 1 student")


def test_an_unclear_column_is_asked_for_before_any_work(refused):
    Path("roster.csv").write_text(CANVAS)
    question = refused(cli.main, "grade", folder("Cy", {"x": ""}), "--roster", "roster.csv")
    assert "--column: Essay (11); Snake" in question


@pytest.mark.parametrize(
    ("files", "newer", "score", "words"),
    [
        ({"02_reward.py": WRONG, "02_reward (1).py": REWARD}, None, 1, "latest was marked: one/02_reward (1).py"),
        ({"02_reward.py": REWARD, "02_reward (1).py": WRONG}, "02_reward.py", 1, "marked: one/02_reward.py"),
        ({"02_reward.py": REWARD, "old/02_reward.py": WRONG}, None, 1, "marked: one/02_reward.py"),
        ({"a/02_reward.py": REWARD, "b/02_reward.py": REWARD.replace("\n", "\r\n")}, None, 1, ""),
        ({"a/02_reward.py": REWARD, "b/02_reward.py": WRONG}, None, None, "unclear"),
        ({"02_reward.py.txt": REWARD}, None, 1, ""),
        ({"a.zip": inner_zip({"b.zip": inner_zip({"02_reward.py": REWARD})})}, None, 1, ""),
        ({"02_reward.ipynb": "{}"}, None, None, "notebook"),
        ({"02_reward.py": REWARD.encode("utf-16")}, None, None, "UTF-16"),
    ],
)
def test_which_version_is_marked_is_said(files, newer, score, words, capsys, monkeypatch):
    monkeypatch.setattr(marking, "examined", as_written)
    zipfile.ZipFile(zipped("one.zip", files)).extractall("one")
    if newer:
        os.utime(Path("one", newer), (2e9, 2e9))
    test = graded(capsys, "one", "--as", "student")["one"]["tests"][1]
    assert (test["score"], test["marked"], words in test["output"]) == (score or 0, score is not None, True)


def test_zip64_opens_and_a_folder_of_students_is_a_class(capsys, monkeypatch):
    monkeypatch.setattr(marking, "examined", as_written)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    zipped("class.zip", {f"class/{name}/02_reward.py": REWARD for name in "abc"})
    assert {name: entry["score"] for name, entry in graded(capsys, "class.zip").items()} == dict.fromkeys("abc", 1)


def test_a_kill_loses_no_finished_mark(capsys):
    count = f"open({str(Path('count').resolve())!r}, 'a').write('x')\n"
    wait = f"import os, time\nwhile not os.path.exists({str(Path('go').resolve())!r}): time.sleep(0.1)\n"
    folder("one", {"02_reward.py": count + REWARD, "04_q_table.py": wait + TABLE})
    with running("-m", "snakelab", "grade", "one") as grader:
        wait_until(Path(".marks-so-far").exists)
        grader.send_signal(signal.SIGTERM)
    Path("go").touch()
    assert (graded(capsys, "one")["one"]["score"], Path("count").read_text()) == (2, "x")
    assert not Path(".marks-so-far").exists()


@pytest.mark.skipif(os.name == "nt", reason="Gradescope runs it on Linux")
def test_the_autograder_runs_from_its_zip(monkeypatch):
    assert cli.main(["grade", "--gradescope", "autograder.zip"]) == 0
    archive = zipfile.ZipFile("autograder.zip")
    assert {"setup.sh", "run_autograder"} <= set(archive.namelist())
    archive.extractall("autograder/source")
    folder("autograder/submission", {"02_reward.py": REWARD})
    folder("autograder/venv/bin", {"python": f'#!/bin/sh\nexec "{sys.executable}" "$@"'})  # in place of setup.sh
    Path("autograder/venv/bin/python").chmod(0o755)
    subprocess.run(["bash", "autograder/source/run_autograder"], check=True)
    results = json.loads(Path("autograder/results/results.json").read_text())
    assert (results["score"], len(results["tests"])) == (1, 10)


def test_exercises_chooses_what_is_marked(capsys, monkeypatch, refused):
    monkeypatch.setattr(marking, "examined", as_written)
    folder("one", {"02_reward.py": REWARD, "04_q_table.py": TABLE})
    entries = [graded(capsys, "one", "--exercises", span)["one"] for span in ("1-3", "1-12", "4,7-8")]
    assert [(entry["score"], entry["max_score"]) for entry in entries] == [(1, 3), (2, 12), (1, 3)]
    for span in ("0-3", "1-13", "6-1", "all"):
        assert "within 1-12" in refused(cli.main, "grade", "one", "--exercises", span)


@pytest.mark.parametrize("date", ["2026_12_01", "20261201_1430_lab"])
def test_a_date_in_a_name_merges_no_students(date, capsys, monkeypatch):
    monkeypatch.setattr(marking, "examined", as_written)
    zips = [zipped(f"{name}_{date}.zip", {"02_reward.py": code}) for name, code in (("ann", REWARD), ("bob", WRONG))]
    assert [entry["score"] for entry in graded(capsys, *zips).values()] == [1, 0]


def test_a_loose_answer_in_a_download_does_not_make_it_one_student(capsys, monkeypatch):
    monkeypatch.setattr(marking, "examined", as_written)
    assert len(graded(capsys, zipped("all.zip", {**DOWNLOADS["moodle"], "02_reward.py": REWARD}))) == 4


def test_a_missing_package_is_not_marked_and_a_stray_file_is_named(capsys):
    tests = graded(capsys, folder("one", {"02_reward.py": f"import absent\n{REWARD}", "ex4.py": TABLE}))["one"]["tests"]
    assert (tests[1]["marked"], "another name: ex4.py" in tests[3]["output"]) == (False, True)


@pytest.mark.parametrize("flag", ["--roster", "--out"])
def test_an_autograder_takes_no_table(flag, refused):
    assert "marks nobody" in refused(cli.main, "grade", "--gradescope", "a.zip", flag, "a.csv")
    assert not Path("a.zip").exists()

import unicodedata
import zipfile
from pathlib import Path

import pytest
from solutions import solved

from snakekit.system.console import UserError
from snakelab import cli
from snakelab.course.hand_ins import HandIn, class_in
from snakelab.course.roster import Roster

DATA = Path(__file__).parents[1] / "data" / "rosters"
ADA = HandIn("Ada Byron", [], "4711")
BOB = HandIn("Bob Stone", [], "4712")
MOODLE = """Identifier,Full name,Status,Grade,Maximum Grade
Participant 4711,Ada Byron,S,,10.00
Participant 4712,Bob Stone,S,,10.00
"""
CANVAS = """Student,ID,Section,Quiz (11),Snake course (12345)
,,,Manual Posting,
    Points Possible,,,5.00,20.00
"Byron, Ada",4711,CS 1,3.00,
"Stone, Bob",4712,CS 1,4.00,
"""
BLACKBOARD = """Last Name,First Name,Username,Total [Total Pts: up to 8 Score] |7,Lab [Total Pts: 8 Score] |9
Byron,Ada,abyron,,Needs Grading
Stone,Bob,0042,,
"""
GROUPS = """Identifier,Full name,Status,Group,Grade,Maximum Grade
Participant 1,Ada Byron,S,Team B,,10.00
Participant 2,Bob Stone,S,Team A,,10.00
Participant 3,Cy Young,S,Team A,,10.00
Participant 4,Di Ng,S,Team C,,10.00
"""
TEAMS = [HandIn("Team A", [], "1"), HandIn("Team B", [], "2")]


def roster_of(content, hand_ins, column=None):
    Path("roster.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Roster(Path("roster.csv"), column, hand_ins)


def filled(content, hand_ins, column=None):
    """The roster after the first hand-in has earned 4 of 4, and the second 1."""
    roster = roster_of(content, hand_ins, column)
    roster.fill([4, 1][: len(hand_ins)], out_of=4)
    return roster.as_bytes() if isinstance(content, bytes) else roster.as_bytes().decode()


def cells(text, column):
    return [line.split(",")[column] for line in text.splitlines()[1:]]


@pytest.mark.parametrize(
    ("name", "empty", "first", "second"),
    [
        ("german.csv", b";;10,00", b";10;10,00", b";2,5;10,00"),
        ("username.csv", b",,10.00", b",10,10.00", b",2.5,10.00"),
        ("cp1252-soren.csv", b",,12.50", b",12.5,12.50", b",3.12,12.50"),
        ("utf8-chinese.csv", b",,12.50", b",12.5,12.50", b",3.12,12.50"),
    ],
)
def test_only_the_marks_change(name, empty, first, second):
    before = (DATA / name).read_bytes()
    assert filled(before, [ADA, BOB]) == before.replace(empty, first, 1).replace(empty, second, 1)


@pytest.mark.slow
@pytest.mark.parametrize("download", ["mac-flag.zip", "mac-noflag.zip"])
def test_names_as_a_mac_writes_them_match(download, capsys):
    roster = DATA / "mac-roster.csv"
    flags = ["--roster", str(roster), "--exercises", "1", "--out", "back.csv"]
    assert cli.main(["grade", str(DATA / download), *flags]) == 0
    assert Path("back.csv").read_bytes() == roster.read_bytes().replace(b",,10.00", b",10,10.00")
    assert "Filled the column 'Grade' with 3 mark(s), out of 10." in capsys.readouterr().out


@pytest.mark.slow
def test_each_member_gets_the_groups_mark_in_a_file_named_like_the_roster():
    with zipfile.ZipFile("all.zip", "w") as download:
        download.writestr("Team A_1_assignsubmission_file/01_state.py", solved("01_state"))
        download.writestr("Team B_2_assignsubmission_file/01_state.py", "1 / 0")
    Path("roster.txt").write_text(GROUPS, "utf-16")
    assert cli.main(["grade", "all.zip", "--roster", "roster.txt", "--exercises", "1", "--out", "back.txt"]) == 0
    assert cells(Path("back.txt").read_text("utf-16"), 4) == ["0", "10", "10", ""]


@pytest.mark.parametrize(
    ("download", "roster", "words"),
    [("canvas.zip", "older.csv", '--column "Quiz 1 (111)"'), ("moodle.zip", "mac-roster.csv", "Nobody in")],
)
def test_the_command_stops_before_any_code_runs(download, roster, words, refused):
    assert words in refused(cli.main, "grade", DATA / download, "--roster", DATA / roster, "--out", "back.csv")
    assert list(Path().iterdir()) == []


def test_a_column_needs_a_roster(refused):
    assert "Add --roster" in refused(cli.main, "grade", DATA / "moodle.zip", "--column", "Lab")


@pytest.mark.parametrize("title", ["Snake course", " snake COURSE (12345)"])
def test_a_title_needs_no_number(title):
    assert cells(filled(CANVAS, [ADA, BOB], title), -1) == ["", "20.00", "20", "5"]


def test_a_named_column_is_replaced_but_for_those_who_are_not_marked():
    roster = roster_of(CANVAS, [ADA, BOB, HandIn("Zed", [], "9")], "Quiz")
    assert roster.fill([1, None, 1], out_of=1) == [
        "Filled the column 'Quiz (11)' with 1 mark(s), out of 5.",
        "Not marked, so the roster's earlier mark stays: Stone, Bob",
        "Handed in, but not on the roster: Zed",
    ]
    assert roster.as_bytes().decode() == CANVAS.replace("3.00", "5")


def test_a_new_title_is_text_and_rows_that_are_short_grow():
    after = filled("ID,Name,Note\n4711,Ada Byron\n\n4712,Bob Stone,ill", [ADA], "=a,b")
    assert after == 'ID,Name,Note,"\'=a,b"\n4711,Ada Byron,,4\n\n4712,Bob Stone,ill,'


def test_usernames_match_in_another_letter_case_and_without_their_zeros():
    hand_ins = [HandIn("Ada Byron", [], "AByron"), HandIn("Bob Stone", [], "42")]
    assert cells(filled(BLACKBOARD, hand_ins), -1) == ["8", "2"]


def test_an_id_that_was_saved_as_a_decimal_matches():
    assert cells(filled(CANVAS.replace("4711", "4711.0"), [ADA], "Snake course"), -1)[2:] == ["20", ""]


@pytest.mark.parametrize("title", ["Identifier", "Tunniste"])
def test_a_note_below_the_header_makes_no_student_the_header(title):
    text = MOODLE.replace("Identifier", title).replace("Maximum Grade\n", "Maximum Grade\n,,,(points),\n")
    assert cells(filled(text, [ADA, BOB]), 3) == ["(points)", "10", "2.5"]


def test_a_folder_is_matched_by_name_or_by_id():
    assert cells(filled(BLACKBOARD, [HandIn("bob_stone", []), HandIn("abyron", [])]), -1) == ["2", "8"]


@pytest.mark.parametrize(
    ("encoding", "first", "second"),
    [("utf-8", "José Müller", "Jose Muller"), ("cp1252", "Søren", "Sören"), ("cp932", "アイ", "ヂイ")],
)
def test_names_that_are_nearly_the_same_are_kept_apart(encoding, first, second):
    text = MOODLE.replace("Ada Byron", first).replace("Bob Stone", second)
    folder = HandIn(unicodedata.normalize("NFD", first), [])
    assert cells(filled(text.encode(encoding), [folder]).decode(encoding), 3) == ["10", ""]


@pytest.mark.parametrize("title", ["Group", "Ryhmä"])
@pytest.mark.parametrize("teams", [TEAMS, [HandIn(team.name, [], group=team.name) for team in TEAMS]])
def test_a_groups_number_is_no_participants(title, teams):
    assert cells(filled(GROUPS.replace("Group", title), teams), 4) == ["2.5", "10", "10", ""]


@pytest.mark.parametrize(
    ("roster", "entry", "added"),
    [(MOODLE, "Ada Byron_4711", "Ada Byron"), (GROUPS, "Team A_1", "Team A"), (GROUPS, "Team A", "Team A")],
    ids=["student", "group", "default group"],
)
def test_work_that_the_teacher_added_does_not_lose_to_the_download_unasked(roster, entry, added):
    for folder in (f"{entry}_assignsubmission_file", added):
        Path("all", folder).mkdir(parents=True)
        Path("all", folder, "01_state.py").touch()
    with pytest.raises(UserError, match="Two hand-ins"):
        roster_of(roster, class_in([Path("all")]).hand_ins)


def test_a_group_that_the_worksheet_lacks_gets_no_row():
    assert cells(filled(GROUPS, [TEAMS[0], HandIn("Team Z", [], "4")]), 4) == ["", "10", "10", ""]


def test_a_group_may_be_called_after_a_member():
    text = GROUPS.replace("Group", "Ryhmä").replace("Team B", "Ada Byron")
    assert cells(filled(text, [HandIn("Team A", [], "2"), HandIn("Ada Byron", [], "9")]), 4) == ["2.5", "10", "10", ""]


def test_a_column_of_partners_holds_no_groups():
    text = GROUPS.replace("Group", "Partner").replace("Team B", "Zed Zo")
    assert cells(filled(text, [HandIn("Bob Stone", [], "2"), HandIn("Zed Zo", [], "9")]), 4) == ["", "10", "", ""]


def test_anonymous_hand_ins_match_by_ids_that_the_roster_has():
    assert cells(filled(CANVAS, [HandIn("anon", [], "4712")], "Snake course"), -1)[2:] == ["", "20"]
    assert cells(filled(MOODLE, [HandIn("Participant", [], "4712")]), 3) == ["", "10"]


@pytest.mark.parametrize(("maximum", "mark"), [('"1,000.00"', "1000"), ("0.00", "4"), ('"7,5"', '"7,5"')])
def test_a_full_mark_as_it_may_be_written(maximum, mark):
    assert f"3.00,{mark}\n" in filled(CANVAS.replace("20.00", maximum), [ADA], "Snake course")


@pytest.mark.parametrize(
    ("content", "hand_ins", "column", "words"),
    [
        (MOODLE.replace("S,,", "S,B+,", 1), [BOB], None, "already holds 1 mark"),
        (CANVAS, [ADA], None, "--column: Quiz (11); Snake course (12345)"),
        (CANVAS.replace("Quiz", "Snake course"), [ADA], "Snake course", "fits 2 columns"),
        (CANVAS, [ADA], "ID", "who the students are"),
        (CANVAS.replace("20.00", "1.000"), [ADA], "Snake course", "thousands or decimals"),
        (MOODLE.replace("Maximum Grade", "Scale").replace("10.00", '"no\nyes"'), [ADA], None, "words of a scale"),
        (MOODLE.replace("10.00", "5", 1), [ADA], None, "what a full mark"),
        ("Tunniste,Nimi,A,B,C,D\nOsallistuja 4711,Ada Byron,,10,,2026\n", [ADA], None, "--column: A; C"),
        (MOODLE.replace("S,", "é,").encode("cp1252"), [ADA], "Übung", "CSV UTF-8"),
        (MOODLE, [HandIn("Zed", [], "9")], None, "ids such as 9 (Zed), and its rows such as 4711"),
        (MOODLE, [HandIn("Team A", [], group="Team A")], None, "those of groups"),
        (MOODLE, [HandIn("Team A", [], "4711")], None, "no name does"),
        (MOODLE, [HandIn("Bob Stone", [], "4711")], None, "id of Ada Byron (line 2) and the name of Bob Stone"),
        (MOODLE, [HandIn("Ada Byron", []), HandIn("byron_ada", [])], None, "Two hand-ins"),
        (MOODLE.replace("Bob Stone", "Ada Byron"), [HandIn("Ada Byron", [])], None, "such as Participant 4711"),
        (MOODLE.replace("4712", "4711"), [ADA], None, "fits several rows"),
        (GROUPS, [HandIn("Team A (1)", [], "1"), HandIn("Team A (2)", [], "2")], None, "Two hand-ins"),
        ("ID,Name,Group\n1,Ada,2\n2,Bob,1\n3,Cy,1\n", [HandIn("1", []), HandIn("3", [])], "Mark", "both an id and"),
        (GROUPS.replace("Team", "Lab Team"), [HandIn("Team A", [], "2"), HandIn("Team B", [], "4")], None, "no name"),
        (GROUPS.replace("Team C", "Team_A"), TEAMS, None, "several groups"),
        (GROUPS.replace("Group", "Ryhmä"), [HandIn("Team A", [], "2")], None, "groups or students"),
        (CANVAS, [HandIn("anon", [], "4711"), HandIn("anon", [], "x7Kq2")], "Quiz", "anonymous"),
        (MOODLE.replace("Bob Stone", "Stone, Bob"), [ADA], None, "Line 3 of roster.csv has more cells"),
        (MOODLE.replace("Bob", '"Bob'), [ADA], None, "Line 3 of roster.csv has a quote"),
        (b"", [ADA], None, "no roster"),
        (b"PK\3\4\0\0", [ADA], None, "not a CSV file"),
        (MOODLE.encode("utf-16")[:-1], [ADA], None, "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str | bytes) else "",
)
def test_a_doubt_is_a_question(content, hand_ins, column, words):
    with pytest.raises(UserError) as raised:
        roster_of(content, hand_ins, column)
    assert words in str(raised.value)

"""Seeded rosters of every platform, language and way of saving. Each is written as given, and as it must return."""

import random
import unicodedata
from pathlib import Path
from typing import NamedTuple

import pytest

from snakelab.course.hand_ins import HandIn
from snakelab.course.roster import Roster


class Language(NamedTuple):
    code_page: str
    titles: str  # identifier, name, group, grade, maximum, username
    participant: str
    team: str
    names: str


# The Japanese and Chinese names have letters whose second byte is \, |, _ or an ASCII letter.
LANGUAGES = [
    Language(
        "cp1252", "Identifier|Full name|Group|Grade|Maximum Grade|Username", "Participant ", "Team", "Søren Sören Bo"
    ),
    Language(
        "cp1252",
        "ID|Vollständiger Name|Gruppe|Bewertung|Bestwertung|Benutzername",
        "Teilnehmer/in",
        "Grün",
        "Jörg Jürg Uwe",
    ),
    Language(
        "mac-roman",
        "Identifiant|Nom complet|Groupe|Note|Note maximale|Nom d'utilisateur",
        "Participant ",
        "Équipe",
        "Zoé Zoë Luc",
    ),
    Language(
        "cp1250",
        "Identifikátor|Celý název|Skupina|Známka|Nejvyšší známka|Uživatel",
        "Účastník ",
        "Tým",
        "Jiří Šárka Čeněk",
    ),
    Language(
        "cp1251",
        "Идентификатор|Полное имя|Группа|Оценка|Максимальная оценка|Логин",
        "Участник ",
        "Звено",
        "Иван Юлия Яна",
    ),
    Language("cp932", "ID|フルネーム|グループ|評点|最大評点|ユーザ名", "参加者", "班", "表 ポ ソ"),
    Language("gbk", "标识符|全名|小组|成绩|最高成绩|用户名", "参与者", "队", "許 功 蓋"),
    Language("cp950", "識別碼|全名|群組|成績|最高成績|帳號", "參與者", "隊", "許 功 蓋"),
]
NOTES = ["", "", "-", "a, b; c\td", 'said "hi"', "two\nlines", "=1+1", "Participant 3"]
SCORES = {0: "0", 1: "3.75", 2: "7.5", 3: "11.25", 4: "15", None: ""}  # of 4 tasks, where a full mark is 15


class Mark(NamedTuple):
    """A cell that is empty in the teacher's file."""

    text: str


class Person(NamedTuple):
    first: str
    last: str
    number: str
    team: str

    @property
    def name(self):
        return f"{self.first} {self.last}"


def people_of(language, draw):
    """The numbers are small, so that they are also those of groups. Two students may share a name."""
    parts = language.names.split()
    numbers = draw.sample(range(1, 10), draw.randint(2, 8))
    teams = [f"{language.team} {number}" for number in (1, 2, 11)]
    return [Person(draw.choice(parts), draw.choice(parts) * 2, str(number), draw.choice(teams)) for number in numbers]


def hand_ins_of(kind, people, draw):
    """Each hand-in, with the people whose mark it is."""
    if kind == "groups":
        teams = sorted({person.team for person in people})
        found = []
        for team in teams:
            members = [person for person in people if person.team == team]
            number = draw.choice([str(number) for number in range(1, 10) if str(number) != members[0].number])
            found.append((HandIn(team, [], f"1{number}" if team == teams[0] else number), members))
        return found
    authors = draw.sample(people, draw.randint(1, len(people)))
    if kind == "folders":
        return [(HandIn(unicodedata.normalize("NFD", person.name), []), [person]) for person in authors]
    prefix = draw.choice(["user", "USER"]) if kind == "blackboard" else ""
    stranger = (HandIn("Zed", [], f"{prefix}99"), [])
    return [stranger, *((HandIn(person.name, [], prefix + person.number), [person]) for person in authors)]


def table_of(kind, language, marks, full_mark):
    """The rows, and the places where a site or a teacher may add a column."""
    identifier, name, group, grade, maximum, username = language.titles.split("|")
    if kind == "canvas":
        rows = [[name, "ID", "Section", "Snake (12)", "Current Score"], ["  Points", "", "", full_mark, "(read only)"]]
        rows += [[f"{one.last}, {one.first}", one.number, "CS 1", mark, ""] for one, mark in marks.items()]
        return rows, [2, 3, 4, 5]
    if kind == "blackboard":
        rows = [[name, f"{name} 2", username, f"Snake [{maximum}: {full_mark} x] |12"]]
        rows += [[one.last, one.first, f"user{one.number}", mark] for one, mark in marks.items()]
        return rows, [3, 4]
    rows = [[identifier, name, group, grade, maximum]]
    rows += [[language.participant + one.number, one.name, one.team, mark, full_mark] for one, mark in marks.items()]
    return rows, [2, 3, 5]


def saved(rows, language, draw):
    """The file before and after, as one program might save both."""
    separator = draw.choice(",;\t")
    end = draw.choice(["\n", "\r\n", "\r"])
    encoding, bom = draw.choice(
        [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"), (language.code_page, "")]
    )
    quoted_share = draw.choice([0, 0.5, 1])

    def written(text, is_quoted):
        needs_quotes = any(letter in text for letter in f'"\n{separator}')
        return '"' + text.replace('"', '""') + '"' if is_quoted or needs_quotes else text

    top = draw.choice(
        ["", f"sep={separator}{end}", f"Autumn 2026{separator * 3}{end}{end}", f"Course{separator}A{end}"]
    )
    before, after = [], []
    for row in rows:
        pairs = []
        for cell in row:
            is_quoted = draw.random() < quoted_share
            if isinstance(cell, Mark):
                pairs.append((written("", is_quoted), written(cell.text, is_quoted)))
            else:
                pairs.append((written(cell, is_quoted) + draw.choice(["", "", " "]),) * 2)
        gap = draw.choice(["", "", "", end, end + separator * 2])
        before.append(separator.join(old for old, _ in pairs) + gap)
        after.append(separator.join(new for _, new in pairs) + gap)
    last = draw.choice(["", end, end * 2])
    return [(bom + top + end.join(lines) + last).encode(encoding) for lines in (before, after)]


@pytest.mark.parametrize("kind", ["moodle", "groups", "folders", "canvas", "blackboard"])
@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.code_page)
def test_everyone_gets_their_own_mark_and_no_other_byte_changes(kind, language):
    for seed in range(15):
        draw = random.Random(f"{kind} {language} {seed}")
        people = people_of(language, draw)
        if kind == "folders":
            people = list({person.name: person for person in people}.values())
        hand_ins = hand_ins_of(kind, people, draw)
        scores = [draw.choice(list(SCORES)) for _ in hand_ins]
        point = draw.choice(".,")
        marks = dict.fromkeys(people, Mark(""))
        for (_, owners), score in zip(hand_ins, scores, strict=True):
            marks.update(dict.fromkeys(owners, Mark(SCORES[score].replace(".", point))))
        rows, free_places = table_of(kind, language, marks, f"15{point}00")
        for place in sorted(draw.sample(free_places, draw.randint(0, 2)), reverse=True):
            for row in rows:
                row.insert(place, f"Extra {place}" if row is rows[0] else draw.choice(NOTES))
        before, after = saved(rows, language, draw)
        Path("roster.csv").write_bytes(before)

        roster = Roster(Path("roster.csv"), None, [hand_in for hand_in, _ in hand_ins])
        roster.fill(scores, out_of=4)
        assert roster.as_bytes() == after, seed

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from support import DATA, damage

from snakekit.console import UserError
from snakelab.commands.score_files import read_scores

CSV = "game,score,steps,ending,epsilon\n1,0,12,wall,0.4\n2,3,1500,self,0.395\n3,14,80,self,0.39\n"
LOG = "Using TensorFlow backend.\nGame 1      Score: 0\nGame 2      Score: 3\nGame 3      Score: 14\n"


def read(content):
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_scores(Path("file"))


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CSV.replace(",", ";").replace(".", ","),
        ("Résultats: game, then score,,\n,,\n\n" + CSV.upper()).encode("cp1252"),
        CSV.replace("\n2", "\n,,,,\n\n2") + "Total,17,,,\n",
        'Score , Game\n"14.0",3\n 3 ,2\n"0,00",1\n',
        LOG,
        LOG.replace("\n", "\r\n").encode("utf-16"),
        LOG.encode("utf-16-le"),
        "Episode 1 High score: 9 Score: 0\nepisode=2,avg. score=1.5,score=3,eps=0.1\nScore 14 in game #3.\n",
        '{"episode": 1, "score": 0}\n{"episode": 2, "score": 3}\n{"episode": 3, "mean_score": 5, "score": 14.0}\n',
        "score\n0.000000000000000000e+00\n3.0\n1.400000000000000000e+01\n",
        LOG.replace("Game", "1/1 \x1b[32m━━━━━━━━\x1b[0m" + "\b" * 60 + "\nGame").encode("gbk"),
        LOG.replace("Game", "1/1 [====]" + "\b" * 60 + "\nGame").encode("utf-16-be"),
        LOG.replace("Game", "\x1b[0mGame") + "Game 3      Score: 14\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert list(read(content).items()) == [(1, 0), (2, 3), (3, 14)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no scores"),
        ("game,score\n", "has no scores"),
        ("Episode 100, Average Score: 3\n", "has no scores"),
        ("Game 1 Score 2.5\n", "line 1: the score is '2.5'"),
        ("1,5\n2,7\n", "has no scores"),
        (b"PK\x03\x04", "workbook"),
        (LOG + "Game 1      Score: 5\n", "line 5: game 1 has a second score"),
        ("Game 1 Previous score: 9 Score: 3\n", "line 1: game 1 has a second score"),
        ("game,score\n1,\n", "line 2: the score is ''"),
        ("game;score\n1;3.000\n", "can be read in two ways"),
        ("game,score\n1,3,5\n", "more cells than the header"),
        ("game,score,score\n1,2,3\n", "two game or score columns"),
        ('game,score,ending\n1,2,"wall\n2,3,wall\n', "not a table"),
    ],
)
def test_an_unclear_file_is_refused_by_cause(content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "name",
    ["no-colon.log", "game-colon.log", "comma.log", "episode.log", "episode.csv", "one-per-line.txt", "notebook.ipynb"],
)
def test_other_projects_logs_and_tables_are_read(name):
    assert read_scores(DATA / "user-files" / name) == {1: 0, 2: 2, 3: 1, 4: 4, 5: 3, 6: 7}


def test_thousands_separators_in_a_long_runs_game_numbers():
    assert list(read("game,score\n" + "".join(f'"{n:,}",1\n' for n in range(1, 1201)))) == list(range(1, 1201))


@pytest.mark.parametrize(("original", "encoding"), [(CSV, "utf-8"), (LOG, "utf-8"), (LOG, "utf-16")])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damage=damage())
def test_a_damaged_file_gives_a_message_or_the_right_score_of_each_whole_line(original, encoding, damage):
    content = damage(original.encode(encoding))
    try:
        scores = read(content)
    except UserError as refusal:
        assert str(refusal).startswith("file")
    else:
        lines = dict(zip([(1, 0), (2, 3), (3, 14)], original.splitlines()[1:], strict=True))
        whole = {pair for pair, line in lines.items() if f"\n{line}\n" in content.decode(encoding, "replace")}
        assert whole <= scores.items()
        assert len(scores) <= 3

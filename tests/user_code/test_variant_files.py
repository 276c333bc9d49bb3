"""Loading a variant of one's own. None of this needs TensorFlow."""

import pickle
from pathlib import Path

import pytest

from snakeClass import Settings, main
from snakekit.user_code import settings_classes

AGENT = "from DQN import DQNAgent\n\nclass Mine(DQNAgent):\n    pass\n"


def saved(text, name="mine.py", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_its_constants_are_defaults_and_flags(capsys):
    saved("import snakekit as kit\nGAMMA = 0.5\nBONUS = 1  # for luck\nEVERY: kit.Count = 9\nEPSILON = 0.1\n" + AGENT)
    settings = Settings(variant="mine.py")
    assert (settings.gamma, settings.bonus, settings.every, settings.games) == (0.5, 1, 9, Settings().games)
    assert Settings(variant="mine.py", gamma=0.9, bonus="0.5").values() == (settings.but(gamma=0.9, bonus=0.5).values())
    assert type(settings.but(bonus="3").bonus) is int
    assert Settings(games=7).but(variant="mine.py") == settings.but(games=7)
    assert settings.but(variant=None) == Settings()
    with pytest.raises(ValueError, match="EVERY"):
        settings.but(every=0)
    with pytest.raises(SystemExit):
        main(["--variant", "mine.py", "--help"])
    assert "for luck [1]" in capsys.readouterr().out


def test_its_game_is_played_and_can_read_the_settings():
    walls = "class Walled(Game):\n    def is_wall(self, cell):\n        return cell[0] >= self.settings.edge\n"
    saved(f"from snakeClass import Game\nEDGE = 15\n{AGENT}{walls}")
    game = Settings(variant="mine.py", edge=9).new_game(0)
    assert (game.danger(0), game.food.position[0] < 9) == ("wall", True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("X = 1\n", "defines no agent class"),
        (AGENT + "class Other(DQNAgent):\n    pass\n", "Mine (line 3) and Other (line 5)"),
        (AGENT + "def f(:\n", "mine.py, line 5"),
        (AGENT + "1 / 0\n", "mine.py, line 5: ZeroDivisionError"),
        (AGENT + "import nothing_of_this_name\n", "mine.py, line 5: ModuleNotFoundError"),
        ("GAMMA = 0,9\n" + AGENT, "GAMMA"),
    ],
)
def test_a_faulty_file_gets_its_line(text, cause, refused):
    assert cause in refused(main, "--variant", saved(text))
    assert not Path("runs").exists()


def test_a_class_that_another_builds_on_is_a_helper():
    games = "from snakeClass import Game\nclass Rough(Game): ...\nclass Fine(Rough): ...\n"
    settings = Settings(variant=saved(f"{AGENT}class Better(Mine): ...\n{games}"))
    assert (settings.agent_class.__name__, settings.game_class.__name__) == ("Better", "Fine")


def test_a_wrong_name_is_refused(refused):
    assert "There is no variant tabluar" in refused(main, "--variant", "tabluar")


def test_a_file_as_windows_saves_it():
    assert Settings(variant=saved(("GAMES = 3\n" + AGENT).replace("\n", "\r\n"), "my 蛇.py", "utf-8-sig")).games == 3


def test_two_students_files_and_helpers_of_one_name_stay_apart_and_edits_are_seen():
    def answer(folder):
        return Settings(variant=f"{folder}/mine.py").agent_class.answer

    for folder in "ab":
        saved(f"ANSWER = '{folder}'", f"{folder}/helper.py")
        saved(f"import helper\n{AGENT}    answer = helper.ANSWER\n", f"{folder}/mine.py")
    assert (answer("a"), answer("b")) == ("a", "b")
    saved("ANSWER = 'c'", "a/helper.py")
    assert answer("a") == "c"


def test_settings_carry_their_code_to_a_worker(monkeypatch):
    saved("ANSWER = 42", "helper.py")
    content = pickle.dumps(Settings(variant=saved(f"import helper\nX = 1\n{AGENT}    answer = helper.ANSWER\n"), x=2))
    Path("mine.py").unlink()
    Path("helper.py").unlink()
    monkeypatch.setattr(settings_classes, "_classes", {})
    settings = pickle.loads(content)
    assert (settings.agent_class.answer, settings.x, settings.variant) == (42, 2, "mine.py")


def test_a_settings_file_runs_no_code():
    Settings(variant=saved(AGENT)).save(path := Path("settings.json"))
    saved("open('ran', 'w')\n" + AGENT)
    for read in (Settings.load, Settings.read_file):
        with pytest.raises(ValueError, match=r"--variant mine\.py"):
            read(path)
    assert not Path("ran").exists()

"""The two scripts show the whole program, and the edits that a student tries first are one edit each."""

import ast
import copy
import inspect
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BOARD, DATA, PROJECT, TINY, edited_copy, python

import snakeClass
import snakekit as kit
from DQN import AgentSettings, DQNAgent
from snakeClass import Game, Settings, train
from snakekit.display.paint import pygame
from snakekit.display.window import Window
from snakekit.run.summary import subtitle_of
from snakekit.settings.shipped import ShippedSettings
from snakekit.speed.quick_calls import quick_calls_of
from snakekit.user_code.loading import run_file
from snakekit.user_code.meaning import fingerprint
from snakelab import cli

SCRIPTS = {name: (PROJECT / name).read_text("utf-8") for name in ("snakeClass.py", "DQN.py")}
EARLIER_RUN = DATA / "format-3" / "edited"  # its code/ has the scripts from before `draw`, with one more state bit

BLUE_SNAKE = ("SNAKE_COLOUR = (134, 239, 152)", 'SNAKE_COLOUR = "blue"')
SQUARE_FOOD = (
    "pygame.draw.circle(surface, FOOD_COLOUR, food.center, radius)",
    "pygame.draw.rect(surface, FOOD_COLOUR, food)",
)
BEST_SO_FAR = ("    if len(scores) > 1:", '    axes.plot(score.cummax(), label="best so far")\n    if len(scores) > 1:')


def text_with(*edits):
    text = SCRIPTS["snakeClass.py"]
    for old, new in edits:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def script_with(*edits):
    Path("snakeClass.py").write_text(text_with(*edits), "utf-8")
    return run_file(Path("snakeClass.py").resolve())


def pixels_of(script):
    surface = pygame.Surface((240, 240))
    script.draw(Game.from_position(6, 6, [(2, 0), (1, 0), (0, 0)], (1, 0), (4, 4)), surface, 40)
    return pygame.surfarray.array3d(surface).astype(int)


def test_the_scripts_take_few_names_from_the_kit_and_the_manual_lists_just_those():
    used = {name for text in SCRIPTS.values() for name in re.findall(r"\bkit\.(\w+)", text)}
    things = {name: getattr(kit, name) for name in used - {"Cell"}}
    taken = {name: thing for name, thing in things.items() if inspect.isclass(thing) or inspect.isfunction(thing)}
    assert len(taken) <= 14
    assert [name for name, thing in taken.items() if not thing.__doc__] == []
    manual = (PROJECT / "docs" / "learning.md").read_text("utf-8")
    assert set(re.findall(r"(?m)^\| `kit\.(\w+)", manual)) >= taken.keys()


def test_the_loop_is_plain():
    loop = ast.parse(inspect.getsource(train))
    assert not [node for node in ast.walk(loop) if isinstance(node, ast.With | ast.Lambda)]


def test_a_blue_snake_is_one_edit():
    for x in (20, 60):
        red, green, blue = pixels_of(script_with(BLUE_SNAKE))[x, 20]
        assert blue > 3 * max(red, green)


def test_square_food_is_one_edit():
    near_a_corner = 4 * 40 + 6, 5 * 40 - 6
    assert tuple(pixels_of(snakeClass)[near_a_corner]) != snakeClass.FOOD_COLOUR
    assert tuple(pixels_of(script_with(SQUARE_FOOD))[near_a_corner]) == snakeClass.FOOD_COLOUR


@pytest.mark.slow
def test_edits_to_the_looks_show_and_are_no_change_to_the_agents_code(finished_run, figures, capsys):
    shutil.copytree(finished_run, "run")
    script = script_with(BLUE_SNAKE, SQUARE_FOOD, BEST_SO_FAR)
    assert script.main(["--resume", "run", "--games", "13"]) == 0
    assert "changed" not in capsys.readouterr().out
    assert not Path("run/earlier").exists()
    scores = np.loadtxt("run/scores.csv", delimiter=",", skiprows=1, usecols=1)
    lines = {line.get_label(): line.get_ydata() for line in figures[0].axes[0].lines}
    assert list(lines["best so far"]) == list(np.maximum.accumulate(scores))
    assert lines["mean of the last 10 games"][-1] == pytest.approx(scores[-10:].mean())
    assert cli.main(["evaluate", "run", "--games", "2", *BOARD]) == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("edits", "is_a_change"),
    [
        ([("        pygame.draw.circle(surface, LEAF_COLOUR,", "        print(")], False),
        ([("import math\n", "import colorsys\nimport math\n"), ("0.8 * place", "colorsys.ONE_THIRD * place")], False),
        ([("def draw(", "def half(x):\n    return x / 2\n\n\ndef draw("), ("0.38 * cell", "half(cell)")], False),
        ([("VARIANT = None", "EYE = 0.2\nVARIANT = None"), ("0.1 * cell)", "EYE * cell)")], False),
        ([("        return {}", "        return {(0, 0): 'red'}")], False),
        ([("self.score += 1", "self.score += 2")], True),
        ([("        agent.replay_new()\n", "")], True),
        ([("import random\n", "import random\n\nrandom.seed(1)\n")], True),
        ([("            run.add(record)", "            run.agent.gamma = 0\n            run.add(record)")], True),
    ],
)
def test_only_what_can_change_a_training_counts_as_a_change(edits, is_a_change):
    before, after = (fingerprint({"snakeClass.py": text.encode()}, []) for text in (text_with(), text_with(*edits)))
    assert (before != after) == is_a_change


@pytest.mark.parametrize(
    ("variant", "edits", "change"),
    [
        ("from snakeClass import draw", [], BLUE_SNAKE),
        ("import snakeClass as script\nscript.draw", [], BLUE_SNAKE),
        ("", [("return not (0", "return cell in self.things_to_draw() or not (0")], ("return {}", "return {1: 2}")),
    ],
)
def test_looks_that_the_training_uses_do_count(variant, edits, change):
    texts = text_with(*edits), text_with(*edits, change)
    assert len({fingerprint({"snakeClass.py": text.encode(), "mine.py": variant.encode()}, []) for text in texts}) == 2


@pytest.mark.parametrize("flag", ["--snake-colour", "--lives", "--epsilon"])
def test_a_constant_without_a_flag_is_told_why(flag, refused):
    script = script_with(("DISPLAY = ", "LIVES = None\nEPSILON = 0.1\nDISPLAY = "))
    assert "has no flag. A constant gets one if" in refused(script.main, flag, "1")


@pytest.mark.parametrize("line", ["VARIANT = None", "SEED = None", "BOARD_WIDTH = 20"])
def test_a_shipped_constant_that_is_gone_is_named(line, refused):
    assert refused(script_with((line, f"MY_{line}")).main).endswith(line)


def test_a_run_whose_constant_is_gone_says_how_to_go_on(refused):
    Path("run").mkdir()
    script_with(("DISPLAY = ", "LIVES = 3\nDISPLAY = ")).Settings().save(Path("run/settings.json"))
    line = refused(snakeClass.main, "--resume", "run")
    assert "no setting 'lives'. Put that constant back, or add --saved-code" in line


@pytest.mark.slow
def test_a_slip_in_the_plot_keeps_its_line_and_says_that_the_run_is_saved(figures, capsys):
    with pytest.raises(ValueError, match="blak") as caught:
        script_with(('"black"', '"blak"')).main([*TINY, "--games", "2", "--out", "run"])
    assert "plot_scores" in [step.name for step in caught.traceback]
    assert "--resume run draws it" in capsys.readouterr().out
    assert snakeClass.main(["--resume", "run"]) == 0
    assert Path("run/scores.png").is_file()


def test_a_colour_or_a_helper_that_the_training_uses_too_does_count():
    def after(colour, helper):
        uses = ("self.score += 1", "self.score += bonus()")
        defines = ("def draw(", f"def bonus():\n    return {helper}\n\n\ndef draw(")
        text = text_with(uses, defines, ("EYE_COLOUR = (15,", f"EYE_COLOUR = ({colour},"))
        return fingerprint({"snakeClass.py": text.encode()}, [])

    assert len({after(1, "EYE_COLOUR[0]"), after(2, "EYE_COLOUR[0]"), after(1, "EYE_COLOUR[1]")}) == 3


@pytest.mark.slow
def test_a_new_constant_in_either_script_is_a_flag_and_a_saved_setting(tmp_path):
    project = edited_copy(tmp_path / "copy")
    new = "STEP_COST = 0.1  # paid for each move\nEPSILON = 1\nTITLE = 'mine'\nGAMMA = "
    agent = SCRIPTS["DQN.py"].replace("GAMMA = ", new).replace("return 0\n", "return -self.settings.step_cost\n")
    (project / "DQN.py").write_text(agent, "utf-8")
    script = text_with(("DISPLAY = ", "LIVES: kit.Count = 3  # of the snake\nDISPLAY = "), BLUE_SNAKE)
    (project / "snakeClass.py").write_text(script, "utf-8")

    text = " ".join(python(project / "snakeClass.py", "--help").stdout.split())
    assert "--step-cost X paid for each move [0.1]" in text
    assert "--lives X of the snake [3]" in text
    assert "colour" not in text
    assert "LIVES (--lives) is '0', but must be" in python(project / "snakeClass.py", "--lives", "0").stderr
    done = python(project / "snakeClass.py", *TINY, "--games", "1", "--step-cost", "2", "--out", "run")
    assert (done.returncode, done.stderr) == (0, "")
    saved = json.loads(Path("run/settings.json").read_text())
    assert (saved["step_cost"], saved["lives"], "epsilon" in saved) == (2, 3, False)

    drawn = python("-m", "snakelab", "record", "run", "--seconds", "2", "--out", "a.gif", *BOARD, path=project)
    assert (drawn.returncode, drawn.stderr) == (0, "")


def test_a_field_in_the_settings_class_gives_a_constant_other_limits():
    field = "    board_width: int = kit.setting(BOARD_WIDTH, ge=4, le=500)\n\n    def new_game("
    assert script_with(("    def new_game(", field)).Settings(board_width=300).board_width == 300


def test_the_agents_settings_serve_alone():
    assert AgentSettings(gamma=0.5).but(dropout=0).values().items() <= Settings(gamma=0.5, dropout=0).values().items()


def test_the_subtitle_names_the_studys_settings_and_those_that_were_changed():
    of_the_study = "LEARNING_RATE=0.0005  FOOD_REWARD=10  CRASH_REWARD=-10"
    assert ShippedSettings().values() == Settings().values()
    assert subtitle_of(Settings(display=False, speed=0)) == of_the_study
    assert subtitle_of(Settings(seed=3, weights="home/ada/a.keras")) == f"{of_the_study}  SEED=3  WEIGHTS=a.keras"
    edited = script_with(("GAMES = 150", "LIVES = 3\nGAMES = 40"))
    assert subtitle_of(edited.Settings()) == f"{of_the_study}  LIVES=3  GAMES=40"


@pytest.mark.slow
def test_the_windows_wrapper_asks_the_network_once_a_move_and_passes_all_else_on():
    class Counting(DQNAgent):
        asked = 0

        def q_values(self, state):
            self.asked += 1
            return super().q_values(state)

    settings = Settings(hidden_layers=8, replay_samples=5, games=3, seed=0, board_width=6, board_height=6)
    agent = Counting(Game(), settings, 0)
    assert sum(record.steps for record in train(agent, settings)) == agent.asked

    watched = kit.BaseWindow().watch(agent)
    watched.gamma = 0.25
    assert (agent.gamma, isinstance(watched, Counting)) == (0.25, True)
    assert vars(watched) is vars(agent)
    for copied in (copy.copy(watched), copy.deepcopy(watched)):
        copied.gamma = 0.5
        assert (type(copied), agent.gamma) == (Counting, 0.25)
    kit.update_in_batches(watched, agent.memory.draw(3, agent.random), 1)
    assert quick_calls_of(agent.model).trainings == 0  # the compiled update did them all
    state = watched.get_state(Game())
    watched.choose_action(state, 0)
    watched.model.set_weights([0 * weights for weights in agent.model.get_weights()])
    assert watched.q_values(state) == pytest.approx([1 / 3] * 3)


@pytest.mark.slow
def test_a_run_from_before_draw_plays_and_resumes_with_its_edited_state(capsys, refused):
    shutil.copytree(EARLIER_RUN, "run")
    assert "--saved-code" in refused(cli.main, "evaluate", "run")
    assert cli.main(["record", "run", "--saved-code", "--seconds", "2", "--out", "a.gif", *BOARD]) == 0
    assert snakeClass.main(["--resume", "run", "--saved-code", "--games", "5"]) == 0
    assert "changed" not in capsys.readouterr().out
    assert Path("run/scores.csv").read_text().startswith((EARLIER_RUN / "scores.csv").read_text())
    assert len(Path("run/scores.csv").read_text().splitlines()) == 6


@pytest.mark.slow
def test_a_copy_of_the_script_from_before_draw_trains_in_the_window_as_ours_does(screen, monkeypatch, finished_run):
    def look(window, path):
        canvases.append(pygame.surfarray.array3d(window.canvas))

    canvases = []
    monkeypatch.setattr(Window, "show_picture", look)
    earlier = run_file(Path(shutil.copy(EARLIER_RUN / "code" / "snakeClass.py", ".")).resolve())
    assert earlier.main([*TINY, "--display", "--speed", "0", "--games", "12", "--out", "run"]) == 0
    assert Path("run/scores.csv").read_text() == (finished_run / "scores.csv").read_text()
    assert (canvases[0] == snakeClass.TILE_COLOUR).all(axis=2)[:584].any()


@pytest.mark.slow
def test_both_scripts_from_before_draw_train_resume_and_play_in_place_of_ours(tmp_path):
    project = edited_copy(tmp_path / "copy")
    shutil.copytree(EARLIER_RUN / "code", project, dirs_exist_ok=True)
    program = f"""if True:
        import snakeClass, snakelab.cli
        assert snakeClass.main([*{TINY}, "--games", "2", "--out", "run"]) == 0
        assert snakeClass.main(["--resume", "run", "--games", "3"]) == 0
        assert snakelab.cli.main(["evaluate", "run", "--games", "2"]) == 0
        assert snakelab.cli.main(["record", "run", "--seconds", "2", "--out", "a.gif"]) == 0
    """
    done = python("-c", program, path=project)
    assert (done.returncode, done.stderr) == (0, "")
    with Image.open("run/scores.png") as curve:
        assert len(curve.getcolors(100_000)) > 10

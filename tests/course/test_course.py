import json
from pathlib import Path

import pytest
from apart import apart
from solutions import blank, edited, solved
from solutions.wrong import WRONG
from support import python

import snakeClass
from snakelab import cli
from snakelab.checks.process import error_for
from snakelab.course import examining
from snakelab.course.catalogue import EXERCISES, exercise_in

pytestmark = pytest.mark.slow

NAMES = [exercise.name for exercise in EXERCISES]
WITH_KERAS = ("07_dqn", "08_double_dqn", "09_find_the_bug", "12_reinforce")


def examined(name, text):
    """Whether it is solved, and what the student is told."""
    return examined_here(name, text) if name in WITH_KERAS else apart(examined_here, name, text)


def examined_here(name, text):
    file = Path(f"{name}.py")
    file.write_text(text, "utf-8")
    try:
        findings = list(examining.examine(exercise_in(name), file))
    except Exception as exception:
        findings = [error_for(exception)]
    return findings[0].kind == examining.SOLVED, "\n".join(finding.message for finding in findings)


@pytest.mark.parametrize("name", NAMES)
def test_the_blank_fails(name):
    is_solved, told = examined_here(name, blank(name))  # a gap that stops the build is tried again with Keras
    assert not is_solved
    assert "is not filled yet" in told or "yours:" in told


@pytest.mark.parametrize("style", [0, 1])
@pytest.mark.parametrize("name", NAMES)
def test_a_right_answer_passes(name, style):
    assert examined(name, solved(name, style)) == (True, f"{name} is solved.")


@pytest.mark.parametrize(("name", "old", "new", "words"), [(name, *slip) for name in NAMES for slip in WRONG[name]])
def test_a_wrong_answer_fails_and_is_told_why(name, old, new, words):
    is_solved, told = examined(name, edited(solved(name), {old: new}))
    assert not is_solved
    assert words in told


def test_an_answer_fitted_to_the_failures_that_were_shown_fails():
    text = edited(solved("02_reward"), {"return self.settings.food_reward": "return SHOWN[self.settings.crash_reward]"})
    shown = {}
    for _ in range(8):
        is_solved, told = examined(
            "02_reward", f"{text}\nfrom collections import defaultdict as D\nSHOWN = D(int, {shown})"
        )
        assert not is_solved
        values = dict(line.replace(" ", "").split(":") for line in told.splitlines()[1:])
        shown[float(values["crash_reward"])] = float(values["right"])
    assert len(shown) > 3


def test_the_table_exercises_load_no_tensorflow():
    for name in NAMES[:6]:
        Path(f"{name}.py").write_text(solved(name), "utf-8")
    code = """
import sys, pathlib
from snakelab.course.examining import SOLVED, examine
from snakelab.course.catalogue import EXERCISES
marks = [next(examine(one, pathlib.Path(one.blank.name))).kind == SOLVED for one in EXERCISES[:6]]
print(marks, "tensorflow" in sys.modules)
"""
    assert python("-c", code).stdout == f"{[True] * 6} False\n"


def test_a_students_way_through_the_first_exercise(capsys):
    assert cli.main(["course", "--start", "mine"]) == 0
    assert sorted(file.stem for file in Path("mine").iterdir()) == [*NAMES, "player"]
    assert cli.main(["check", "mine/01_state.py", "--hint"]) == 1
    assert "Up is a smaller y" in " ".join(capsys.readouterr().out.split())

    Path("mine/01_state.py").write_bytes(solved("01_state").replace("\n", "\r\n").encode("utf-8-sig"))
    Path("mine/05_sarsa.py").unlink()
    assert cli.main(["course", "--start", "mine"]) == 0
    assert "Copied 1 of the 13" in capsys.readouterr().out
    assert cli.main(["check", "mine/01_state.py", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["faults"] == []
    assert cli.main(["course", "mine"]) == 0
    assert f"Solved: 1 of 12.\nNext: edit {Path('mine/02_reward.py')}" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["01_state", "05_sarsa", "06_replay", "10_value_iteration", "11_features"])
def test_a_solved_exercise_runs_as_a_variant(name):
    Path(f"{name}.py").write_text(solved(name), "utf-8")
    assert (
        snakeClass.main(["--variant", f"{name}.py", "--games", "2", "--no-display", "--seed", "1", "--out", "r"]) == 0
    )
    last_game = Path("r/scores.csv").read_text().splitlines()[2]
    assert last_game.startswith("2,15," if name == "10_value_iteration" else "2,")


def test_a_gap_stops_a_run_with_its_line(refused):
    Path("01_state.py").write_text(blank("01_state"), "utf-8")
    assert "01_state.py line 48" in refused(snakeClass.main, "--variant", "01_state.py", "--no-display")


def test_a_helper_may_be_imported_inside_a_method():
    Path("helper.py").write_text("def pay(settings):\n    return settings.food_reward\n")
    late = "from helper import pay\n            return pay(self.settings)"
    assert examined("02_reward", edited(solved("02_reward"), {"return self.settings.food_reward": late}))[0]
    assert snakeClass.main(["--variant", "02_reward.py", "--games", "30", "--no-display", "--replay-samples", "0"]) == 0


def test_the_hint_to_read_the_settings_comes_only_when_that_is_the_fault():
    told = examined("04_q_table", edited(solved("04_q_table"), {" - self.q_values(state)[action]": ""}))[1]
    assert "is wrong" in told
    assert "self.settings" not in told


def test_a_deque_will_do_for_a_list():
    wrapped = "\nplain = ReplayBuffer.sample\nReplayBuffer.sample = lambda *given: collections.deque(plain(*given))"
    assert examined("06_replay", f"import collections\n{solved('06_replay')}{wrapped}")[0]


@pytest.mark.parametrize(
    ("stop", "is_right"), [("np.allclose(old, values)", True), ("abs(old - values).max() < 0.1", False)]
)
def test_value_iteration_may_stop_a_little_early_and_a_failure_is_short(stop, is_right):
    body = f"""values, old = np.zeros(len(world.rewards)), np.inf
        while not {stop}:
            q = world.rewards + gamma * world.expected_next(values)
            old, values = values, q.max(axis=1)
        return q"""
    is_solved, told = examined("10_value_iteration", blank("10_value_iteration").replace("raise gap()", body))
    assert is_solved == is_right
    assert len(told) < 400

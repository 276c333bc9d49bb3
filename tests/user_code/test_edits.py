"""What is saved is what learned, whatever a student has changed."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import edits
import gymnasium
import numpy as np
import pytest
from edits import STACKED, TABLE
from support import DATA, PROJECT, TINY, edited_copy, python

import DQN
import snakeClass
from snakeClass import Settings, main, new_agent, train
from snakekit.storage.checkpoint import read_checkpoint
from snakelab import cli
from snakelab.agents import load_agent
from snakelab.players.measure import moves, numbered_game, play_games

pytestmark = pytest.mark.slow

HEAD = (
    "import collections, itertools, random\nimport numpy as np\nfrom DQN import DQNAgent\nfrom snakekit import keras\n"
)
BOARD = ["--board-width", "6", "--board-height", "6"]


def variant(code, name="mine.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(HEAD + textwrap.dedent(code), "utf-8")
    return name


def dqn_with(*replacements, name="copy.py"):
    """An edited copy of DQN.py."""
    text = (PROJECT / "DQN.py").read_text("utf-8")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text, "utf-8")
    return name


def trained(folder, *flags, games=3):
    assert main([*TINY, "--games", str(games), "--out", folder, *flags]) == 0
    return folder


def evaluated(capsys, *arguments, code=0):
    capsys.readouterr()
    assert cli.main(["evaluate", *arguments, *BOARD, "--games", "20", "--json"]) == code
    out, err = capsys.readouterr()
    return json.loads(out or "[]"), err


@pytest.mark.parametrize("name", ["TABLE", "TARGET", "ANNEALED", "GRID", "OWN_OPTIMISERS"])
def test_an_edit_resumes_to_the_same_run_and_plays_as_it_learned(name, capsys):
    flags = ["--variant", variant(getattr(edits, name))]
    trained("straight", *flags, games=6)
    trained("run", *flags, games=3)
    assert main(["--resume", "run", "--games", "6", *flags]) == 0
    assert "cannot hold" not in capsys.readouterr().out
    for name in ("scores.csv", "learning.csv"):
        assert Path("run", name).read_text() == Path("straight", name).read_text()

    settings = Settings.with_variant("mine.py").load(Path("run/settings.json"))
    list(train(agent := new_agent(settings), settings))
    loaded = load_agent("run", game=settings.new_game(), variant="mine.py")
    games = [numbered_game(settings.but(seed=0), number) for number in range(1, 21)]
    assert loaded.q_values(games[0]) == pytest.approx(agent.q_values(agent.get_state(games[0])), abs=1e-5)
    scores = [outcome.score for outcome in play_games(load_agent(agent), games)]
    assert evaluated(capsys, "run", "--saved-code")[0]["mean"] == pytest.approx(np.mean(scores))


def test_an_agent_needs_its_code_only_if_it_sees_or_chooses_otherwise(capsys):
    trained("table", "--variant", variant(TABLE, "a/mine.py"))
    trained(
        "bit", "--variant", dqn_with(("food_down=food_y > head_y,", "food_down=food_y > head_y, long=game.score > 1,"))
    )
    trained("flipped", "--variant", dqn_with(("food_left=food_x < head_x", "food_left=food_x >= head_x")))
    trained("tanh", "--variant", dqn_with(('"relu"', '"tanh"')))
    Path("copy.py").write_text("open('ran', 'w')")
    shutil.rmtree("a")

    results, err = evaluated(capsys, "table", "bit", "flipped", "t*h", code=2)
    assert [result["agent"] for result in results] == ["tanh"]
    causes = ["chooses its moves with code of its own", "takes 12 inputs", "another value for food_left"]
    for line, cause in zip(err.splitlines(), causes, strict=True):
        assert cause in line
        assert "--saved-code" in line
    assert main(["--resume", "bit"]) == 2
    assert "--variant copy.py" in capsys.readouterr().err
    assert not Path("ran").exists()

    everyone, _ = evaluated(capsys, "table", "bit", "flipped", "tanh", "reference", "--saved-code")
    assert len(everyone) == 5
    assert results[0].items() <= everyone[3].items()
    assert main(["--resume", "bit", "--games", "4", "--saved-code"]) == 0
    assert "changed" not in capsys.readouterr().out


def test_edits_to_the_scripts_themselves(tmp_path, finished_run):
    copy = edited_copy(tmp_path / "copy")
    text = (copy / "DQN.py").read_text("utf-8")

    def after_edit(old, new, *arguments):
        assert old in text
        (copy / "DQN.py").write_text(text.replace(old, new), "utf-8")
        return python("-B", *arguments, path=copy)

    flipped = after_edit("food_x < head_x", "food_x >= head_x", "-m", "snakelab", "evaluate", "reference", "tuned")
    assert flipped.stderr.count("state differs") == 2

    shutil.copytree(finished_run, "run")
    (copy / "bonus.py").write_text("BONUS = 2")
    text = text.replace("__all__", "from bonus import BONUS\n__all__")
    field = "\n\nclass DQNAgent"
    out = after_edit(
        field, f"    bonus: int = kit.setting(BONUS)\n{field}", copy / "snakeClass.py", "--resume", "run"
    ).stdout
    assert "has no BONUS, so it takes its default, 2" in out
    assert Path("run/code/bonus.py").read_text() == "BONUS = 2"

    fingerprint = ["-c", "from snakelab.studies.job import code_fingerprint as f; print(f())"]
    before = after_edit("GAMMA = 0.9", "GAMMA = 0.9", *fingerprint).stdout
    assert after_edit("GAMMA = 0.9", "# a comment\nGAMMA = 0.5", *fingerprint).stdout == before
    (copy / "bonus.py").write_text("BONUS = 3")
    assert after_edit("GAMMA = 0.9", "GAMMA = 0.9", *fingerprint).stdout not in ("", before)


def test_resuming_under_changed_code_says_what_changed_and_keeps_the_earlier_agent(capsys):
    trained("run", "--variant", dqn_with())
    resume = ["--resume", "run", "--variant", "copy.py", "--games"]
    dqn_with(("GAMMA = 0.9", "GAMMA = 0.5"), ("# for eating", "# for food"), ("All that the agent", "What it"))
    assert main([*resume, "4"]) == 0
    assert not Path("run/earlier").exists()
    first = {name: Path("run", name).read_bytes() for name in ("agent.keras", "checkpoint.npz")}

    dqn_with(("keras.layers.Dense(units,", "keras.layers.Dense(units + 1,"))
    assert main([*resume, "5"]) == 2
    assert "another network" in capsys.readouterr().err
    dqn_with(('"relu"', '"tanh"'))
    assert main([*resume, "5"]) == 0
    assert "saved: DQNAgent.network in variant/copy.py." in capsys.readouterr().out
    (earlier,) = Path("run/earlier").iterdir()
    assert {name: (earlier / name).read_bytes() for name in first} == first
    assert '"relu"' in (earlier / "code/variant/copy.py").read_text("utf-8")


def test_what_a_checkpoint_cannot_hold_is_named_before_the_first_game(capsys):
    code = TABLE.replace("        self.table =", "        self.ticks = [itertools.count()]\n        self.table =")
    trained("run", "--variant", variant(code))
    out = capsys.readouterr().out
    assert out.count("cannot hold") == 1
    assert out.index("the count in self.ticks") < out.index("Game 1")
    assert "table" in read_checkpoint(Path("run/checkpoint.npz"))[0]["state"]


def test_a_layer_that_carries_code_is_warned_of_and_plays_only_with_that_code(capsys):
    last = "        return model\n"
    trained("run", "--variant", dqn_with((last, f"        model.add(keras.layers.Lambda(lambda q: -q))\n{last}")))
    assert re.search(r"Lambda.*keras\.ops.*\nGame 1 ", capsys.readouterr().out)
    assert "Lambda" in evaluated(capsys, "run", code=2)[1]
    assert evaluated(capsys, "run", "--saved-code")[0]["games"] == 20


@pytest.mark.parametrize("own_choice", [True, False])
def test_get_state_sees_each_move_once_also_with_the_panel(own_choice, capsys):
    trained("run", "--variant", variant(STACKED if own_choice else STACKED.partition("    def choose")[0]), games=1)
    assert ("define act(self, game)" in capsys.readouterr().out) == own_choice
    agent, game = load_agent("run", variant="mine.py"), snakeClass.Game(6, 6)
    for _ in moves(game, agent.act):
        agent.view(game)
    assert game.seen == list(range(game.steps))


def test_an_agent_that_fails_sinks_no_other(capsys):
    failing = TABLE.replace("    def replay_new", "    def act(self, game):\n        return 3\n\n    def replay_new")
    trained("run", "--variant", variant(failing), games=1)
    results, err = evaluated(capsys, "run", "greedy", "--saved-code", code=2)
    assert [result["agent"] for result in results] == ["greedy"]
    assert re.search(r"Error: run failed in play.*not 3", err)


def test_editing_the_file_during_a_run_changes_nothing_in_it():
    edit = "        open(__file__, 'w').write('(')\n        return super().set_reward(game)\n\n    def choose_action"
    code = (
        "class Mine(DQNAgent):\n    def set_reward(self, game):\n" + edit + "(self, state, epsilon):\n        return 1"
    )
    trained("run", "--variant", variant(code), games=1)
    assert load_agent("run", saved_code=True).act(snakeClass.Game()) == 1


def test_a_table_can_be_trained_on_only_by_a_table(refused):
    trained("first", "--variant", variant(TABLE), games=20)
    assert "--variant mine.py" in refused(main, *TINY, "--weights", "first", "--out", "plain")
    agent = new_agent(Settings(variant="mine.py", weights="first", hidden_layers=(8,)))
    assert any(values.any() for values in agent.table.values())


def test_a_constant_that_is_read_directly_is_warned_of(capsys):
    trained("run", "--variant", variant("STEP = 0.2\n" + TABLE.replace("0.2", "STEP")), "--step", "0.5")
    assert "reads the constant STEP itself" in capsys.readouterr().out


def test_a_reward_that_remembers_works_in_gymnasium(monkeypatch):
    def counting_reward(self, game):
        self.moves = getattr(self, "moves", 0) + 1
        return self.moves * self.gamma

    monkeypatch.setattr(DQN.DQNAgent, "set_reward", counting_reward)
    env = gymnasium.make("snakelab:Snake-v0")
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(2)] == [0.9, 1.8]


def test_a_constant_set_from_outside_counts(monkeypatch):
    monkeypatch.setattr(DQN, "LEARNING_RATE", 0.01)
    monkeypatch.setattr(snakeClass, "GAMES", 7)
    assert (Settings().learning_rate, Settings().games) == (0.01, 7)


def test_a_run_of_format_1_goes_on_without_a_word_about_code(capsys):
    shutil.copytree(DATA / "format-1" / "run", "run")
    assert main(["--resume", "run", "--games", "4"]) == 0
    assert "changed" not in capsys.readouterr().out
    assert Path("run/code/DQN.py").exists()


@pytest.mark.parametrize(
    "edit",
    [
        ("return q_values.index(max(q_values))", "return int(np.argmax(q_values))"),
        (
            "self.model.predict_on_batch(np.array([state], np.float32))[0]",
            "self.model(state[None], training=False)[0].numpy()",
        ),
    ],
)
def test_an_edit_that_changes_nothing_refuses_no_agent(edit, capsys):
    trained("run", "--variant", dqn_with(edit), games=1)
    assert evaluated(capsys, "run")[0]["games"] == 20
    assert len(evaluated(capsys, "reference", "best-11-bits", "--variant", "copy.py")[0]) == 2


def test_an_agent_shows_its_own_exploration_in_place_of_epsilon(capsys):
    code = """
    class Boltzmann(DQNAgent):
        def exploration_to_show(self, epsilon):
            return "temperature", 2.5
    """
    trained("run", "--variant", variant(code), games=1)
    assert "holds this agent's temperature" in capsys.readouterr().out
    assert Path("run/scores.csv").read_text().endswith(",2.5\n")


def test_a_fourth_action_is_refused_at_the_start(refused):
    file = dqn_with(("Dense(len(kit.ACTIONS),", "Dense(4,"))
    assert "gives 4 Q-values" in refused(main, *TINY, "--variant", file, "--out", "run")
    assert not Path("run/scores.csv").exists()


def test_a_slow_run_says_so_early_and_stops_in_mid_game(capsys, monkeypatch):
    monkeypatch.setattr("snakekit.run.pace._SLOW_GAME", 0)
    code = """
    import signal

    class Slow(DQNAgent):
        moves = 0

        def train_short_memory(self, *move):
            self.moves += 1
            if self.moves == 2:
                self.model.predict(np.ones((1, 11)), verbose=0, steps=1)
            if self.moves == 30:
                signal.raise_signal(signal.SIGINT)
                open("went on", "w")
    """
    assert main([*TINY, "--variant", variant(code), "--out", "run"]) == 130
    assert re.search(r"very slow, and may take \d+ minutes.*model.predict is given steps", capsys.readouterr().out)
    assert not Path("went on").exists()

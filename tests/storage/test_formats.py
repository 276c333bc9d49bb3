"""What earlier releases wrote must open in this one. Never write the files in tests/data/format-* again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import DATA, POSITIONS

import snakeClass
import snakekit as kit
from snakeClass import Game
from snakekit.speed.backend import keras
from snakelab import cli
from snakelab.agents import load_agent

pytestmark = pytest.mark.slow


@pytest.fixture(params=["format-1", "format-2", "format-3"], autouse=True)
def saved(request, _in_own_folder):
    shutil.copytree(DATA / request.param, ".", dirs_exist_ok=True)


def test_a_saved_run_resumes_and_plots():
    before = Path("run/scores.csv").read_text()
    assert snakeClass.main(["--resume", "run", "--games", "5"]) == 0
    after = Path("run/scores.csv").read_text()
    assert after.startswith(before)
    assert (len(before.splitlines()), len(after.splitlines())) == (4, 6)
    assert cli.main(["plot", "run"]) == 0


def stored_variables(run):
    """The model's and then the optimiser's, read from the checkpoint without any code of the project."""
    with np.load(f"{run}/checkpoint.npz") as file:
        facts = json.loads(file["facts"].tobytes())
        if facts["format_version"] == 1:
            count = sum(name.startswith("variable_") for name in file.files)
            return [file[f"variable_{number}"] for number in range(count - 1)]  # the last is gamma
    model = facts["state"]["model"]
    optimizer = model.get("optimizer") or facts["state"]["optimizer"]
    nodes = model["keras"] + optimizer["keras"]
    return [np.frombuffer(bytes.fromhex(node["array"]), node["dtype"]).reshape(node["shape"]) for node in nodes]


def assert_resumes_from_what_is_stored(run, *flags):
    stored = stored_variables(run)
    with kit.open_run(snakeClass.Settings, snakeClass.new_agent, ["--resume", run, "--games", "5", *flags]) as resumed:
        model = resumed.agent.model
        for variable, array in zip([*model.variables, *model.optimizer.variables], stored, strict=True):
            np.testing.assert_array_equal(variable.numpy(), array)
        steps = int(model.optimizer.iterations.numpy())
        next(snakeClass.train(resumed.agent, resumed.settings, None, resumed.games_finished))
        assert int(model.optimizer.iterations.numpy()) > steps > 0


def test_a_saved_run_resumes_from_its_stored_weights_and_optimiser():
    assert_resumes_from_what_is_stored("run")


@pytest.mark.parametrize("saved", ["format-3"], indirect=True)
def test_a_saved_run_resumes_so_with_its_own_code_too():
    assert_resumes_from_what_is_stored("run", "--saved-code")


@pytest.mark.parametrize("saved", ["format-2"], indirect=True)
def test_a_saved_run_of_a_variant_resumes_so_too():
    assert_resumes_from_what_is_stored("target", "--variant", "target/code/variant/mine.py")


@pytest.mark.parametrize("saved", ["format-2"], indirect=True)
@pytest.mark.parametrize("run", ["table", "target"])
def test_a_saved_run_of_a_variant_plays_and_resumes_over_the_present_scripts(run):
    variant = f"{run}/code/variant/mine.py"
    assert len(load_agent(run, game=Game(6, 6), variant=variant).q_values(Game(6, 6))) == 3
    before = Path(run, "learning.csv").read_text()
    assert snakeClass.main(["--resume", run, "--games", "4", "--variant", variant]) == 0
    assert Path(run, "learning.csv").read_text().partition("\n4,")[:2] == (before.rstrip(), "\n4,")


def test_a_saved_agent_plays_as_keras_says():
    agent = load_agent("run/agent.keras")
    model = snakeClass.new_agent(snakeClass.Settings.load(Path("run/settings.json"))).model
    model.load_weights("run/agent.keras")  # load_model needs a Keras as new as the one that wrote the file
    moves = [agent.act(Game.from_position(20, 20, p["body"], p["heading"], p["food"])) for p in POSITIONS]
    assert moves == model(keras.ops.array([p["state"] for p in POSITIONS], "float32")).numpy().argmax(1).tolist()


def test_a_saved_champion_plays_and_its_training_resumes():
    assert load_agent("champion").act(Game.from_position(4, 4, [(3, 0)], (1, 0), (0, 0))) == 1
    before = pd.read_csv("champion/progress.csv")
    assert cli.main(["champion", "--resume", "champion"]) == 0
    after = pd.read_csv("champion/progress.csv")
    assert after[: len(before)].equals(before)
    assert before["steps"].max() < 100_000 <= after["steps"].max()

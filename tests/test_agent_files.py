import json
import pickle
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from support import POSITIONS, PROJECT, damage, random_weights, rewrite_about, write_keras_2

from snakeClass import Game
from snakekit.console import UserError
from snakekit.learning.backend import keras
from snakekit.storage import network as network_module
from snakekit.storage.agent_files import read_network
from snakelab.agents import load_agent
from snakelab.cli import main

OLD_WEIGHTS = PROJECT.parent / "shared" / "old-weights"
STATES = np.array([position["state"] for position in POSITIONS], np.float32)
WEIGHTS = random_weights([11, 6, 5, 4, 3])


def dense(activation):
    return {"class_name": "Dense", "config": {"activation": activation}}


def assert_weights(path, expected):
    for found, wanted in zip(read_network(Path(path)).weights, expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


def test_keras_2_layers_come_in_the_files_order_whatever_its_name():
    assert_weights(write_keras_2("renamed.keras", WEIGHTS, first_number=9), WEIGHTS)


@pytest.mark.parametrize("as_list", [True, False])
def test_a_keras_2_whole_model_gives_its_activations(as_list):
    layers = [dense("tanh"), dense("relu"), dense("relu"), dense("linear")]
    layers.append({"class_name": "Activation", "config": {"activation": "softmax"}})
    path = write_keras_2("whole.h5", WEIGHTS, config={"config": layers if as_list else {"layers": layers}})
    assert_weights(path, WEIGHTS)
    assert read_network(path).activations == ["tanh", "relu", "relu", "softmax"]


@pytest.mark.parametrize("name", ["a.keras", "a.weights.h5", "a.h5"])
def test_what_keras_3_saves_gives_the_outputs_that_keras_gives(name):
    activations = ["relu"] * 11 if name == "a.weights.h5" else [*network_module._ACTIVATIONS, "relu", "relu"]
    layers = [keras.layers.Dense(4 + place, activation) for place, activation in enumerate(activations)]
    model = keras.Sequential([keras.Input((11,)), *layers, keras.layers.Dropout(0.5), keras.layers.Dense(3)])
    model.set_weights(random_weights([11, *range(4, 15), 3]))
    model.save_weights(name) if name == "a.weights.h5" else model.save(name)
    outputs = read_network(Path(name).rename("anything.bin"))(STATES)
    np.testing.assert_allclose(outputs, model(STATES), rtol=1e-3, atol=1e-3)


def changed_file(path, change):
    with h5py.File(write_keras_2(path, WEIGHTS), "a") as file:
        del file["dense_1/dense_1/kernel:0"]
        change(file["dense_1/dense_1"], "kernel:0")


def zip_of(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(201_000_000)


def virtual(group, name):
    layout = h5py.VirtualLayout((11, 6), "f")
    layout[:] = h5py.VirtualSource("other.h5", "x", (11, 6))
    group.create_virtual_dataset(name, layout)


def damaged_heap(path):
    content = write_keras_2(path, WEIGHTS, config={"config": []}).read_bytes()
    first_record = content.index(b"GCOL") + 16
    path.write_bytes(content[:first_record] + bytes(16) + content[first_record + 16 :])


LAMBDA = json.dumps({"config": {"layers": [{"class_name": "Lambda", "config": {}}]}})
UNFIT = [
    ("no agent", lambda path: None),
    ("has no agent.keras", lambda path: path.mkdir()),
    ("is empty", lambda path: path.touch()),
    ("truncated", lambda path: path.write_bytes(write_keras_2(path, WEIGHTS).read_bytes()[:3000])),
    ("truncated", lambda path: path.write_bytes((PROJECT / "weights/reference.keras").read_bytes()[:3000])),
    ("damaged", damaged_heap),
    ("NaN or infinite", lambda path: write_keras_2(path, [*WEIGHTS[:-1], np.full(3, np.nan)])),
    ("larger than the limit", sparse_file),
    ("unpacks to more", lambda path: zip_of(path, {"config.json": bytes(201_000_000)})),
    (
        "limit of 10,000,000 weights",
        lambda path: changed_file(path, lambda g, n: g.create_dataset(n, (11, 10**9), "f")),
    ),
    ("takes 12 inputs", lambda path: write_keras_2(path, random_weights([12, 4, 3]))),
    ("has 4 outputs", lambda path: write_keras_2(path, random_weights([11, 4, 4]))),
    ("do not follow on", lambda path: write_keras_2(path, WEIGHTS[:2] + WEIGHTS[4:])),
    ("PyTorch", lambda path: zip_of(path, {"archive/data.pkl": b""})),
    ("PyTorch", lambda path: path.write_bytes(pickle.dumps({}))),
    ("git lfs pull", lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n")),
    ("not a Keras file", lambda path: path.write_text("<html>")),
    ("without Keras layers", lambda path: h5py.File(path, "w").close()),
    ("Lambda layer", lambda path: zip_of(path, {"config.json": LAMBDA, "model.weights.h5": b""})),
    (
        "format version 9",
        lambda path: zip_of(path, {"config.json": "", "model.weights.h5": "", "snake.json": '{"format_version": 9}'}),
    ),
    ("links to data", lambda path: changed_file(path, lambda g, n: g.update({n: h5py.ExternalLink("other.h5", "x")}))),
    (
        "links to data",
        lambda path: changed_file(path, lambda g, n: g.create_dataset(n, (11, 6), "f", external="other")),
    ),
    ("links to data", lambda path: changed_file(path, virtual)),
]


@pytest.mark.parametrize(("cause", "write"), UNFIT, ids=[cause for cause, _ in UNFIT])
def test_an_unfit_file_is_refused_by_cause(refused, cause, write):
    write(Path("agent.h5"))
    assert cause in refused(main, "evaluate", "agent.h5")


def test_an_agent_trained_on_other_senses_is_refused(finished_run, refused):
    senses = [name.replace("food_up", "tail_up") for name in read_network(finished_run / "agent.keras").senses]
    rewrite_about(finished_run / "agent.keras", "a.keras", senses=senses)
    assert "trained with tail_up where get_state now gives food_up" in refused(main, "evaluate", "a.keras")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damage=damage())
def test_a_damaged_keras_file_is_refused_or_reads_the_same(finished_run, damage):
    Path("a").write_bytes(damage((finished_run / "agent.keras").read_bytes()))
    try:
        assert_weights("a", read_network(finished_run / "agent.keras").weights)
    except UserError as refusal:
        assert str(refusal).startswith("a ")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damage=damage())
def test_a_damaged_hdf5_file_is_refused_or_still_plays(damage):
    """HDF5 has no checksums, so a changed weight cannot be told from a trained one."""
    Path("a").write_bytes(damage(write_keras_2("whole", WEIGHTS).read_bytes()))
    try:
        assert load_agent("a").act(Game()) in range(3)
    except UserError as refusal:
        assert str(refusal).startswith("a ")


def test_an_agent_is_a_file_a_run_folder_or_a_shipped_name(finished_run):
    shutil.copytree(finished_run, "run")
    games = [Game.from_position(20, 20, p["body"], p["heading"], p["food"]) for p in POSITIONS]
    for names, file in (
        (["run", "run/agent.keras"], "run/agent.keras"),
        (["reference", "weights/reference.keras"], PROJECT / "weights/reference.keras"),
    ):
        expected = np.argmax(keras.models.load_model(file)(STATES), axis=1).tolist()
        for agent in map(load_agent, names):
            assert [agent.act(game) for game in games] == expected


@pytest.mark.skipif(not OLD_WEIGHTS.is_dir(), reason="these public files are not part of the project")
def test_real_old_files_pick_the_moves_that_keras_2_picked(refused):
    moves = json.loads((OLD_WEIGHTS / "moves.json").read_text())
    assert len(moves) == 5
    for name, expected in moves.items():
        agent = load_agent(OLD_WEIGHTS / name)
        for p, move in zip(POSITIONS, expected, strict=True):
            assert move in (".", str(agent.act(Game.from_position(20, 20, p["body"], p["heading"], p["food"]))))
    assert "12 inputs" in refused(main, "evaluate", OLD_WEIGHTS / "unfit-12-inputs.h5")
    assert "PyTorch" in refused(main, "evaluate", OLD_WEIGHTS / "unfit-pytorch.h5")

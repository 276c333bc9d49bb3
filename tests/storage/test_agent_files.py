import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from packaging.version import Version
from support import DATA, POSITIONS, PROJECT, damage, python, random_weights, rewrite_about, write_keras_2

import snakeClass
from DQN import DQNAgent
from snakeClass import Game
from snakekit.speed.backend import keras
from snakekit.storage.agent_files import agent_file_content, check_fits_get_state, read_network, why_unloadable
from snakekit.storage.hdf5_weights import NeedsCodeError
from snakekit.storage.network import ACTIVATIONS, DenseStack
from snakekit.storage.starting_weights import load_starting_weights, settings_from_agent
from snakekit.system.console import UserError
from snakelab.agents import load_agent
from snakelab.cli import main

OLD_WEIGHTS = PROJECT.parent / "shared" / "old-weights"
USER_FILES = DATA / "user-files"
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
    activations = ["relu"] * 11 if name == "a.weights.h5" else [*ACTIVATIONS, "relu", "relu"]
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
def test_a_damaged_hdf5_file_is_refused_or_plays_with_the_numbers_that_it_holds(damage):
    """HDF5 has no checksums, so a changed weight cannot be told from a trained one. Nothing else may change."""
    whole = write_keras_2("whole", WEIGHTS).read_bytes()
    Path("a").write_bytes(damaged := damage(whole))
    try:
        network = read_network(Path("a"))
    except UserError as refusal:
        assert str(refusal).startswith("a ")
    else:
        assert network.sizes == [11, 6, 5, 4, 3]
        for found, saved in zip(network.weights, WEIGHTS, strict=True):
            at = whole.index(saved.tobytes())
            assert found.tobytes() == damaged[at : at + saved.nbytes]


@pytest.mark.parametrize("name", ["model", "model/saved_model.pb"])
def test_a_saved_model_is_named_with_a_way_to_convert_it(name, refused):
    Path("model/variables").mkdir(parents=True)
    Path("model/saved_model.pb").write_bytes(b"\x08\x01\x12")
    line = refused(main, "evaluate", name)
    assert "SavedModel" in line
    assert 'save("agent.h5")' in line


@pytest.mark.parametrize("name", ["run.zip", "run.zip/run"])
def test_a_zipped_run_must_be_unpacked(name, finished_run, refused):
    shutil.make_archive("run", "zip", finished_run.parent, "run")
    for command in (["watch"], ["evaluate"], ["explain"], ["record", "--out", "a.gif"], ["evaluate", "--saved-code"]):
        assert "Unpack it" in refused(main, *command, name)
    for flag in ("--weights", "--resume"):
        assert "Unpack it" in refused(snakeClass.main, flag, name)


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


def saved(model, name="agent.keras"):
    Path(name).write_bytes(agent_file_content(model, {"kind": "dqn", "senses": None}))
    return Path(name)


def scrambled(model, seed=0):
    """Biases start at zero and scales at one, which would hide their loss."""
    random = np.random.default_rng(seed)
    for weight in model.weights:
        weight.assign(weight + random.uniform(0, 0.2, weight.shape))
    return model


def functional(body, shape=(11,)):
    state = keras.Input(shape)
    return keras.Model(state, body(state))


def stack(*layers, shape=(11,)):
    return keras.Sequential([keras.Input(shape), *layers, keras.layers.Dense(3)])


def dueling(state, combine=None):
    hidden = keras.layers.Dense(8, "relu")(state)
    value, advantage = keras.layers.Dense(1)(hidden), keras.layers.Dense(3)(hidden)
    return value + advantage - (combine or keras.ops.mean)(advantage, axis=1, keepdims=True)


def twice(layer):
    return [keras.layers.Dense(11), layer, keras.layers.Dense(11), layer]


def one_after_another(layers, values):
    for layer in [*layers, keras.layers.Dense(3)]:
        values = layer(values)
    return values


def table(state):
    row = keras.ops.cast(keras.ops.matmul(keras.ops.round(state), 2 ** np.arange(11, dtype=np.float32)), "int32")
    return keras.layers.Embedding(2048, 3, weights=[random_weights([2048, 3])[0]], trainable=False)(row)


def residual(state):
    hidden = keras.layers.Add()([state, keras.layers.Dense(11, keras.ops.tanh)(state)])
    return keras.layers.Dense(3)(keras.ops.concatenate([hidden[:, :4] + state[:, 4:8], hidden * 0.5], axis=1))


def convolutions():
    layers = keras.layers
    return stack(layers.Conv2D(4, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten(), shape=(6, 8, 3))


MODELS = {
    "dueling": lambda: functional(dueling),
    "residual": lambda: functional(residual),
    "table": lambda: functional(table),
    "convolutions": convolutions,
    "any board": lambda: stack(keras.layers.Conv2D(4, 3), keras.layers.GlobalMaxPooling2D(), shape=(None, None, 3)),
    "normalised": lambda: stack(keras.layers.LayerNormalization(), keras.layers.BatchNormalization()),
    "leaky": lambda: stack(keras.layers.Dense(8), keras.layers.LeakyReLU(0.1), keras.layers.Dense(8, "gelu")),
    "nested": lambda: stack(stack(keras.layers.Dense(5, "tanh")), functional(dueling, (3,))),
    "activation twice": lambda: stack(*twice(keras.layers.Activation("tanh"))),
    "dense twice": lambda: stack(*twice(keras.layers.Dense(11, "tanh"))),
    "twice, nested": lambda: functional(stack(*twice(keras.layers.Activation("tanh")))),
    "twice, functional": lambda: functional(lambda x: one_after_another(twice(keras.layers.Dense(11, "tanh")), x)),
}


def states_for(model, count=250):
    shape = [side or 7 for side in model.input_shape[1:]]
    return np.random.default_rng(1).integers(2, size=(count, *shape)).astype(np.float32)


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_of_keras_own_parts_plays_as_it_learned_and_can_be_trained_on(kind):
    model, other = scrambled(MODELS[kind]()), MODELS[kind]()
    states = states_for(model)
    network = read_network(saved(model))
    assert (network.input_shape, network.outputs, network.notes) == (model.input_shape[1:], 3, [])
    for count in (1, 7, 250):
        np.testing.assert_allclose(network(states[:count]), model(states[:count]), atol=1e-4)
    np.testing.assert_allclose(keras.models.load_model("agent.keras")(states), model(states), atol=1e-4)
    check_fits_get_state(network, {}, Path("agent.keras"), states[0])
    assert settings_from_agent(Path("agent.keras"), states[0]) == {}
    load_starting_weights(other, Path("agent.keras"))
    np.testing.assert_array_equal(other(states), model(states))
    assert why_unloadable(model) is None


@pytest.mark.parametrize("kind", ["dueling", "residual", "convolutions", "normalised", "nested"])
def test_a_whole_model_in_the_older_format_plays_as_it_learned(kind):
    model = scrambled(MODELS[kind]())
    model.save("a.h5")
    np.testing.assert_allclose(read_network(Path("a.h5"))(states_for(model)), model(states_for(model)), atol=1e-4)


def test_a_model_of_keras_2_with_other_layers_plays():
    layers = [
        {"class_name": "Dense", "config": {"name": "dense_1", "units": 6, "batch_input_shape": [None, 11]}},
        {"class_name": "LeakyReLU", "config": {"name": "leaky_re_lu_1", "alpha": 0.1}},
        {"class_name": "Dense", "config": {"name": "dense_2", "units": 3}},
    ]
    kernel, bias, last_kernel, last_bias = weights = random_weights([11, 6, 3])
    network = read_network(write_keras_2("a.h5", weights, config={"class_name": "Sequential", "config": layers}))
    hidden = STATES @ kernel + bias
    np.testing.assert_allclose(network(STATES), np.maximum(hidden, 0.1 * hidden) @ last_kernel + last_bias, atol=1e-4)


@st.composite
def plain_layers(draw):
    """Functions that make the layers, so that nothing is built while Hypothesis draws."""
    layers = []
    for _ in range(draw(st.integers(1, 4))):
        units, activation = draw(st.integers(1, 9)), draw(st.sampled_from(list(ACTIVATIONS)))
        is_apart = draw(st.booleans())
        layers.append(("Dense", (units, None if is_apart else activation, draw(st.booleans()))))
        layers += draw(
            st.lists(st.sampled_from([("Dropout", (0.5,)), ("GaussianNoise", (1,)), ("Flatten", ())]), max_size=1)
        )
        layers += [("Activation", (activation,))] * is_apart
    return layers


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:You are using a softmax")
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(plain_layers(), st.booleans(), st.sampled_from(["ours", "a.keras", "a.h5"]), st.integers(0, 99))
def test_the_numpy_player_gives_what_keras_gives(recipe, is_functional, name, seed):
    keras.utils.set_random_seed(seed)
    layers = [getattr(keras.layers, kind)(*arguments) for kind, arguments in recipe]
    model = scrambled(functional(lambda x: one_after_another(layers, x)) if is_functional else stack(*layers), seed)
    saved(model, name) if name == "ours" else model.save(name)
    network = read_network(Path(name))
    assert isinstance(network, DenseStack)
    assert_weights(name, model.get_weights())
    np.testing.assert_allclose(network(STATES), model(STATES), atol=1e-5)


@pytest.mark.parametrize(
    "build",
    [
        lambda: stack(keras.layers.Dense(4, dtype="mixed_float16")),
        lambda: stack(keras.layers.Dense(4, "relu"), keras.layers.Activation("tanh")),
        lambda: stack(keras.layers.Dense(4), keras.layers.Flatten(), shape=(2, 4)),
        lambda: functional(lambda x: keras.layers.Dense(3)(keras.layers.Dropout(0.5)(x, training=True))),
    ],
)
def test_what_only_looks_like_a_plain_stack_is_left_to_keras(build):
    assert not isinstance(read_network(saved(build())), DenseStack)


def own_layer(argument=None):
    class Scale(keras.layers.Layer):
        def __init__(self, argument):
            super().__init__()

        def call(self, values):
            return values * 2

    return Scale(argument)


def subclassed():
    class Mine(keras.Model):
        def __init__(self):
            super().__init__()
            self.hidden, self.out = keras.layers.Dense(4, "relu"), keras.layers.Dense(3)

        def call(self, state):
            return self.out(self.hidden(state))

    model = Mine()
    model(STATES[:1])
    return model


def cube(values):
    return values**3


@pytest.mark.parametrize(
    ("cause", "build"),
    [
        ("Lambda layer", lambda: stack(keras.layers.Lambda(lambda x: x * 2))),
        ("Lambda layer", lambda: stack(stack(keras.layers.Lambda(cube)))),
        ("class Scale", lambda: stack(own_layer())),
        ("class Scale", lambda: stack(own_layer(object()))),
        ("class Mine", subclassed),
        ("function cube", lambda: stack(keras.layers.Dense(4, cube))),
        ("lambda function", lambda: stack(keras.layers.Dense(4, lambda x: x * 2))),
    ],
)
def test_a_model_with_code_is_saved_refused_by_name_and_loads_into_the_same_code(cause, build):
    model, other = scrambled(build()), build()
    with pytest.raises(NeedsCodeError, match=rf"{cause}.*keras\.ops"):
        read_network(saved(model))
    assert cause in why_unloadable(model)
    assert "\n" not in why_unloadable(model)
    load_starting_weights(other, Path("agent.keras"))
    np.testing.assert_array_equal(other(STATES), model(STATES))
    with pytest.raises(UserError, match="other layers"):
        load_starting_weights(stack(keras.layers.Dense(4), keras.layers.ELU()), Path("agent.keras"))


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("TFSMLayer", {"module": "keras.layers", "class_name": "TFSMLayer", "config": {"filepath": "other"}}),
        ("TorchModuleWrapper", {"module": "keras.layers", "class_name": "TorchModuleWrapper", "config": {}}),
        ("StringLookup", {"module": "keras.layers", "class_name": "StringLookup", "config": {"vocabulary": "other"}}),
        ("class Dense", {"module": "my_layers", "class_name": "Dense", "config": {"activation": "relu"}}),
        ("class Mystery", {"module": "keras.layers", "class_name": "Mystery", "config": {}}),
        ("function set_random_seed", {"module": "keras.utils", "class_name": "function", "config": "set_random_seed"}),
    ],
)
def test_a_name_that_is_not_a_layer_of_keras_is_refused_before_anything_is_built(name, entry, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("my_layers.py").write_text("raise SystemExit('imported')")
    with zipfile.ZipFile(saved(stack(keras.layers.Dense(4)))) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    config = json.loads(members["config.json"])
    config["config"]["layers"][1] = entry
    zip_of("other.keras", members | {"config.json": json.dumps(config)})
    with pytest.raises(NeedsCodeError, match=name):
        read_network(Path("other.keras"))


def test_a_users_function_does_not_pass_for_keras_own_of_that_name():
    def relu(values):
        return keras.ops.relu(values) + 1

    warning = why_unloadable(stack(keras.layers.Dense(4, relu)))
    assert "function relu" in warning or "other outputs" in warning  # older Keras saves only the name


def test_a_model_with_two_outputs_is_refused():
    assert "2 output" in why_unloadable(functional(lambda x: [keras.layers.Dense(3)(x), keras.layers.Dense(1)(x)]))


def test_a_grid_of_another_shape_is_refused():
    with pytest.raises(UserError, match="takes 6x8x3 inputs, but get_state gives 8x6x3"):
        check_fits_get_state(read_network(saved(convolutions())), {}, Path("agent.keras"), np.zeros((8, 6, 3)))


def test_weights_are_not_loaded_into_a_model_that_computes_something_else():
    saved(functional(dueling))
    model = functional(lambda state: dueling(state, keras.ops.max))
    before = model(STATES)
    with pytest.raises(UserError, match="computes something else"):
        load_starting_weights(model, Path("agent.keras"))
    np.testing.assert_array_equal(model(STATES), before)
    with pytest.raises(UserError, match="11x8, 8, 8x1, 1, 8x3, 3, but network"):
        load_starting_weights(stack(), Path("agent.keras"))


def test_a_dense_layer_whose_second_use_plain_keras_left_out_is_not_dropped():
    model = stack(*twice(keras.layers.Dense(11)))
    model.save("a.keras")
    model.save_weights("a.weights.h5")
    for name in ("a.keras", "a.weights.h5"):
        with pytest.raises(UserError, match="Dense layer twice"):
            read_network(Path(name))


@pytest.mark.parametrize("name", ["a.keras", "a.weights.h5", "a.h5"])
@pytest.mark.filterwarnings("ignore:The object being serialized")
def test_the_optimiser_and_the_loss_in_a_file_are_ignored(name):
    model = stack(keras.layers.Dense(4, "relu"))
    model.compile("adam", lambda wanted, given: keras.ops.square(wanted - given), metrics=["mae"])
    model.train_on_batch(STATES[:2], np.ones((2, 3)))
    model.save_weights(name) if name == "a.weights.h5" else model.save(name)
    assert_weights(name, model.get_weights())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("subclassed-middle-layer.weights.h5", "subclassed model, in hidden"),
        ("subclassed-named.weights.h5", "subclassed model, in block_a, block_b"),
        ("subclassed.keras", "class Two, a subclass"),
        ("leaky-layer.weights.h5", "leaky_re_lu does. Save the whole model"),
        ("dueling.weights.h5", "add does. Save the whole model"),
    ],
)
def test_a_users_file_that_lacks_part_of_its_model_is_refused_with_advice(refused, name, cause):
    assert cause in refused(main, "evaluate", USER_FILES / name)


def test_a_users_dueling_model_plays_and_its_bare_weights_load_into_the_same_model():
    if Version(keras.version()) < Version("3.16"):
        pytest.skip("plain Keras cannot open a newer Keras' file, so there is nothing to compare with")
    model = keras.models.load_model(USER_FILES / "dueling.h5")
    expected = np.asarray(model(STATES))
    agent = load_agent(USER_FILES / "dueling.h5")
    games = [Game.from_position(20, 20, p["body"], p["heading"], p["food"]) for p in POSITIONS]
    assert agent.act_in_each(games) == expected.argmax(axis=1).tolist()
    load_starting_weights(scrambled(model), USER_FILES / Path("dueling.weights.h5"))
    np.testing.assert_array_equal(model(STATES), expected)


def test_what_is_assumed_of_a_file_is_said(capsys):
    (order,) = read_network(USER_FILES / "other-bit-order.h5").notes
    assert "order is assumed" in order
    relu, order = read_network(write_keras_2("old.h5", WEIGHTS)).notes
    assert "11-6-5-4-3, with ReLU" in relu
    assert "order is assumed" in order
    assert settings_from_agent(Path("old.h5"), DQNAgent.get_state(Game()))["hidden_layers"] == (6, 5, 4)
    assert "order is assumed" in capsys.readouterr().out
    assert read_network(PROJECT / "weights/reference.keras").notes == []


def test_our_files_have_none_of_the_keys_that_older_keras_rejects():
    shipped = [PROJECT / "weights" / f"{name}.keras" for name in ("reference", "tuned")]
    for file in [saved(functional(dueling)), *shipped]:
        with zipfile.ZipFile(file) as archive:
            config = archive.read("config.json").decode()
        assert not [key for key in ("quantization_config", "input_axes", "optional", "ragged") if key in config]


@pytest.mark.slow
@pytest.mark.skipif("OLD_KERAS" not in os.environ, reason="see docs/code.md")
def test_our_files_open_in_an_older_keras():
    kinds = sorted(MODELS.keys() - {"twice, functional"})  # Keras 3.5 cannot even open its own file of that
    files = [saved(scrambled(MODELS[kind]()), f"{kind}.keras") for kind in kinds]
    files += (PROJECT / "weights").glob("*.keras")
    for place, file in enumerate(files):
        model = keras.models.load_model(file)
        np.savez(f"{place}.npz", states=states_for(model), outputs=model(states_for(model)))
    script = f"""import keras, numpy, sys
assert keras.version() != {keras.version()!r}
for place, file in enumerate(sys.argv[1:]):
    trial = numpy.load(f"{{place}}.npz")
    outputs = keras.models.load_model(file)(trial["states"])
    numpy.testing.assert_allclose(outputs, trial["outputs"], 1e-4, 1e-4, err_msg=file)
"""
    result = python("-c", script, *files, path=os.environ["OLD_KERAS"])
    assert result.returncode == 0, result.stderr

"""Agent files: finding, writing and reading them. The content tells the format, never the name."""

import contextlib
import io
import itertools
import json
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import ArrayLike

from snakekit.agent.game_view import ACTIONS
from snakekit.agent.state import names_of
from snakekit.speed.backend import keras
from snakekit.speed.internals import layers_in, seed_source
from snakekit.storage.files import TooLargeError, from_json, read_bytes, read_members, refuse_zip, to_json
from snakekit.storage.hdf5_weights import Config, KerasFile, NeedsCodeError, UnfitError
from snakekit.storage.migrations import upgraded_settings
from snakekit.storage.model_config import checked_for_play, entries_in, make_portable, restore_repeated_layers
from snakekit.storage.network import IDLE_IN_PLAY, DenseStack, KerasNetwork, Network, computes_the_same, plain_stack
from snakekit.system.console import UserError, say

AGENT_FILE = "agent.keras"
UNDO_THE_EDIT = "Undo that edit, or use another agent."
_CONFIG = "config.json"  # this and the next three are the members of a .keras file
_WEIGHTS = "model.weights.h5"
_ABOUT = "snake.json"
_ATTRIBUTES = "attributes.npz"
_MOST_BYTES = 200_000_000
_PROJECT = Path(__file__).resolve().parents[2]
# A wheel carries weights/ inside this package.
_SHIPPED = next(filter(Path.is_dir, [_PROJECT / "snakekit" / "weights"]), _PROJECT / "weights")
_ORDER_ASSUMED = "does not name its inputs, so their order is assumed to be that of get_state."
_SAVED_MODEL = "saved_model.pb"  # found only to be refused by its cause
_IS_SAVED_MODEL = (
    'is a TensorFlow SavedModel, which Keras 3 cannot load. In the program that made it, call model.save("agent.h5"). '
    'Or, if Keras 2 saved it, install tf-keras and run: tf_keras.models.load_model(FOLDER).save("agent.h5")'
)


def find_agent_file(name: str | Path) -> Path:
    path = Path(name).expanduser()
    for candidate in (path, path / AGENT_FILE, _SHIPPED / f"{name}.keras", _PROJECT / path, path / _SAVED_MODEL):
        if candidate.is_file():
            return candidate
    refuse_zip(path)
    if path.is_dir():
        raise UserError(f"The folder {path} has no {AGENT_FILE}. Name a run folder, an agent file or a .py file.")
    shipped = ", ".join(sorted(file.stem for file in _SHIPPED.glob("*.keras")))
    raise UserError(f"There is no agent {name}. Name a whole file name, a run folder, or a shipped agent: {shipped}.")


def agent_file_content(model: "keras.Model", about: dict[str, Any], attributes: bytes = b"") -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in _members_of(model).items():
            archive.writestr(name, member)
        archive.writestr(_ABOUT, to_json(about, indent=None))
        if attributes:
            archive.writestr(_ATTRIBUTES, attributes)
    return content.getvalue()


def _members_of(model: "keras.Model") -> dict[str, bytes]:
    # The optimiser would triple the file, and a loss of the user's own would keep plain Keras from opening it.
    with _scratch_folder() as folder, mock.patch.dict(vars(model), compiled=False, optimizer=None):
        try:
            model.save(folder / "model.keras")
        except (NotImplementedError, TypeError, ValueError, OSError):  # a user's layer that cannot describe itself
            model.save_weights(folder / _WEIGHTS)
            kinds = [type(layer) for layer in layers_in(model)]
            own = [kind for kind in kinds if kind is keras.layers.Lambda or not kind.__module__.startswith("keras.")]
            config: Config = {"module": None, "class_name": (own or kinds)[0].__name__, "config": {}}
            return {_CONFIG: json.dumps(config).encode(), _WEIGHTS: (folder / _WEIGHTS).read_bytes()}
        with zipfile.ZipFile(folder / "model.keras") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(members[_CONFIG])
    if str(config["module"]).split(".")[0] == "keras":
        restore_repeated_layers(config, model)
    make_portable(config)
    return members | {_CONFIG: json.dumps(config).encode()}


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Keras reads and writes only named files. Its warnings about them are of no use to our user."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, warnings.catch_warnings(action="ignore"):
        yield Path(folder)


def why_unloadable(model: "keras.Model") -> str | None:
    name = Path(AGENT_FILE)
    try:
        if not computes_the_same(model, _network_in(_read(name, agent_file_content(model, {})), name)):
            raise UserError(f"{name} gives other outputs than the model. Is a function of yours named like Keras' own?")
    except UserError as refusal:
        return f"Training works, but watch, evaluate and record cannot use the file by itself: {refusal}"
    return None


def read_about(path: Path) -> tuple[dict[str, Any], bytes]:
    """The `about` and the `attributes` that the file was written with. Both are empty for another program's file."""
    try:
        members = read_members(read_bytes(path, _MOST_BYTES), _MOST_BYTES)
    except ValueError:  # read_network says what is wrong
        members = {}
    about = from_json(members[_ABOUT], path) if _ABOUT in members else {}
    if "settings" in about:
        about["settings"] = upgraded_settings(about["settings"])
    return about, members.get(_ATTRIBUTES, b"")


def read_network(path: Path) -> Network:
    """The network in a file. Show the user its `notes`: they say what had to be assumed."""
    return _network_in(_read(path), path)


def read_arrays(path: Path) -> list[np.ndarray]:
    return _read(path).arrays


def _read(path: Path, content: bytes = b"") -> KerasFile:
    content = content or read_bytes(path, _MOST_BYTES)
    if not content:
        raise UserError(f"{path} is empty. Copy or download it again.")
    if content.startswith(b"version https://git-lfs"):
        raise UserError(f"{path} is a Git LFS pointer, not the weights themselves. Fetch them with: git lfs pull")
    try:
        if content.startswith(b"\x89HDF"):
            return KerasFile(content)
        members = read_members(content, _MOST_BYTES) if content.startswith(b"PK") else {}
        if content.startswith(b"\x80") or any(name.endswith(("data.pkl", ".pth")) for name in members):
            advice = "Load it in a .py file with act(game), as docs/project.md shows, and name that file."
            raise UnfitError(f"is a PyTorch file or a pickle, which is never opened. {advice}")
        if not {_CONFIG, _WEIGHTS} <= members.keys():
            refuse_zip(path)
            if path.name == _SAVED_MODEL:
                raise UnfitError(_IS_SAVED_MODEL)
            raise UnfitError("is not a Keras file. Give a .keras, .weights.h5 or Keras 2 HDF5 file.")
        about = from_json(members[_ABOUT], path) if _ABOUT in members else {}
        return KerasFile(members[_WEIGHTS], members[_CONFIG], about)
    except TooLargeError:
        raise UserError(f"{path} unpacks to more than the limit of 200 MB. Is it the right file?") from None
    except UnfitError as reason:
        raise UserError(f"{path} {reason}") from None
    except (UserError, ImportError):
        raise
    except Exception:  # damage makes h5py raise almost any kind
        raise UserError(f"{path} is truncated or damaged. Copy or download it again.") from None


def _network_in(saved: KerasFile, path: Path) -> Network:
    try:
        network = plain_stack(saved) or _load_with_keras(saved)
    except UnfitError as reason:
        raise type(reason)(f"{path} {reason}") from None
    if not saved.config:
        sizes = "-".join(map(str, network.sizes))
        network.notes.append(f"{path} holds only weights, so it is assumed to be a plain stack, {sizes}, with ReLU.")
    network.senses = saved.about.get("senses")
    if not saved.about:
        network.notes.append(f"{path} {_ORDER_ASSUMED}")
    return network


def _load_with_keras(saved: KerasFile) -> KerasNetwork:
    """Keras sees only the checked weights and the checked configuration."""
    text = json.dumps(checked_for_play(saved.config))
    seeds = seed_source().getstate()
    with _scratch_folder() as folder:
        if saved.by_path:
            with zipfile.ZipFile(file := folder / "model.keras", "w") as archive:
                archive.writestr(_CONFIG, text)
                archive.writestr(_WEIGHTS, saved.hdf5)
        else:
            import h5py

            (file := folder / "model.h5").write_bytes(saved.hdf5)
            with h5py.File(file, "a") as whole:
                whole.attrs["model_config"] = text
        try:
            return KerasNetwork(keras.models.load_model(file, compile=False, safe_mode=True))
        except UnfitError:
            raise
        except Exception as error:  # Keras raises many kinds, over many lines
            cause = " ".join(str(error).rpartition("Exception encountered:")[2].split())
            advice = "Save it with this release, by model.save('agent.keras')."
            raise UnfitError(f"cannot be rebuilt and run by Keras {keras.version()} ({cause:.150}). {advice}") from None
        finally:  # building layers draws seeds, which must not change those of the layers that a run builds later
            seed_source().setstate(seeds)


def check_fits_get_state(network: Network | None, about: dict[str, Any], path: Path, state: ArrayLike) -> None:
    """`state` is anything that get_state gave. There is no network if it takes the user's code to build it."""
    if about.get("kind", "dqn") != "dqn":
        raise UserError(f"{path} is an agent of the kind {about['kind']!r}. Give one that snakeClass.py trained.")
    if network and not _shapes_fit(network.input_shape, np.shape(state)):
        sizes = f"takes {_shown(network.input_shape)} inputs, but get_state gives {_shown(np.shape(state))}"
        raise UserError(f"{path} {sizes}. Use the get_state that it was trained with, or another agent.")
    if network and network.outputs != len(ACTIONS):
        raise UserError(f"{path} has {network.outputs} outputs, not 3 (straight, right, left). Use another agent.")
    names = names_of(state)
    for trained, given in itertools.zip_longest(about.get("senses") or names, names, fillvalue="nothing"):
        if trained != given:
            raise UserError(f"{path} was trained with {trained} where get_state now gives {given}. {UNDO_THE_EDIT}")


def _shapes_fit(taken: tuple[int | None, ...], given: tuple[int, ...]) -> bool:
    if None in taken:
        return len(taken) == len(given) and all(side in (None, other) for side, other in zip(taken, given, strict=True))
    return [side for side in taken if side != 1] == [side for side in given if side != 1]


def _shown(shape: tuple[int | None, ...]) -> str:
    return "x".join(str(side or "any") for side in shape) or "1"


def settings_from_agent(path: Path, state: ArrayLike) -> dict[str, object]:
    """The settings that a saved agent fixes for a run that starts from it. Says what had to be assumed."""
    fixed: dict[str, object] = {}
    saved, network = _file_and_network(path)
    check_fits_get_state(network, saved.about, path, state)
    if isinstance(network, DenseStack) and len(network.layers) > 1:
        fixed["hidden_layers"] = tuple(network.sizes[1:-1])
        if network.activations and network.activations[-1] in ("softmax", "linear"):
            fixed["output_activation"] = network.activations[-1]
    if not (network and saved.config):
        say(f"{path} does not hold all that its model computes, so network() is assumed to build the same.")
    if not saved.about:
        say(f"{path} {_ORDER_ASSUMED}")
    return fixed


def load_starting_weights(model: "keras.Model", path: Path) -> None:
    saved, network = _file_and_network(path)
    before = model.get_weights()
    try:
        if network:
            _copy_weights(network, model)
        else:
            _load_layer_by_layer(saved, model)
        if network and saved.config and not computes_the_same(model, network):
            activations = ", ".join(getattr(network, "activations", None) or ())
            found = f"the activations {activations}" if activations else "weights of the right shapes"
            raise UnfitError(f"has {found}, but network() computes something else.")
    except UnfitError as reason:
        model.set_weights(before)
        raise UserError(f"{path} {reason} Make HIDDEN_LAYERS and network() match it, or set WEIGHTS to None.") from None


def _file_and_network(path: Path) -> tuple[KerasFile, Network | None]:
    """There is no network if it takes the user's code to build it."""
    saved = _read(path)
    try:
        return saved, _network_in(saved, path)
    except NeedsCodeError:
        return saved, None


def _copy_weights(network: Network, model: "keras.Model") -> None:
    choices = [network.weights]
    if isinstance(network, DenseStack):
        choices.append(list(itertools.chain(*network.layers)))  # with zeros for the biases that it lacks
    for weights in choices:
        if [array.shape for array in weights] == [tuple(weight.shape) for weight in model.weights]:
            model.set_weights(weights)
            return
    found = f"the layer sizes {network.sizes}" if isinstance(network, DenseStack) else _shapes(network.weights)
    raise UnfitError(f"has {found}, but network() builds {_shapes(model.weights)}.")


def _load_layer_by_layer(saved: KerasFile, model: "keras.Model") -> None:
    """For a file that cannot be run for comparison: all that it does tell of the layers must match."""
    ours = _read(Path(AGENT_FILE), agent_file_content(model, {}))
    mismatch = UnfitError(f"has other layers than network() builds, with {_shapes(saved.arrays)}.")
    if saved.by_path and _layout(saved) != _layout(ours):
        raise mismatch
    if saved.by_path and saved.config and _activations(saved.config) != _activations(ours.config):
        raise UnfitError("has other activations than network() builds.")
    try:
        with _scratch_folder() as folder:
            (file := folder / (_WEIGHTS if saved.by_path else "model.h5")).write_bytes(saved.hdf5)
            model.load_weights(file)
    except ValueError:
        raise mismatch from None


def _layout(saved: KerasFile) -> dict[str, list[tuple[int, ...]]]:
    idle = [kind.lower() for kind in IDLE_IN_PLAY]
    is_idle = {path: path.rpartition("/")[2].replace("_", "").rstrip("0123456789") in idle for path in saved.layers}
    return {path: [*map(np.shape, arrays)] for path, arrays in saved.layers.items() if arrays or not is_idle[path]}


def _activations(config: Config) -> set[str]:
    """A set, since Keras lists a repeated layer once, and we list each use."""
    values = [entry["config"] for entry in entries_in(config) if isinstance(entry.get("config"), dict)]
    return {value["activation"] for value in values if isinstance(value.get("activation"), str)}


def _shapes(weights: list[np.ndarray]) -> str:
    return "weights of the shapes " + ", ".join(_shown(tuple(weight.shape)) for weight in weights)

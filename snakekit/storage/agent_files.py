"""Agent files: finding, writing and reading them. The content tells the format, never the name."""

import contextlib
import io
import itertools
import json
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snakekit.agent.game_view import ACTIONS
from snakekit.agent.state import names_of
from snakekit.speed.backend import keras
from snakekit.speed.internals import layers_in, seed_source
from snakekit.storage.files import from_json, read_bytes, refuse_zip, to_json
from snakekit.storage.hdf5_weights import Config, KerasFile, UnfitError
from snakekit.storage.migrations import upgraded_settings
from snakekit.storage.model_config import checked_for_play
from snakekit.storage.network import KerasNetwork, Network, computes_the_same
from snakekit.storage.plain_stack import plain_stack
from snakekit.storage.portable_config import make_portable
from snakekit.storage.zips import TooLargeError, read_members
from snakekit.system.console import UserError
from snakekit.system.scratch import scratch_folder

AGENT_FILE = "agent.keras"
UNDO_THE_EDIT = "Undo that edit, or use another agent."
ORDER_ASSUMED = "does not name its inputs, so their order is assumed to be that of get_state."

# The members of a .keras file. The last two are our own.
_CONFIG = "config.json"
_WEIGHTS = "model.weights.h5"
_ABOUT = "snake.json"
_ATTRIBUTES = "attributes.npz"

# How each kind of file begins.
_HDF5_START = b"\x89HDF"
_ZIP_START = b"PK"
_PICKLE_START = b"\x80"
_GIT_LFS_START = b"version https://git-lfs"

_MOST_MEGABYTES = 200
_MOST_BYTES = _MOST_MEGABYTES * 10**6
_PROJECT = Path(__file__).resolve().parents[2]
_IN_A_WHEEL = _PROJECT / "snakekit" / "weights"  # a wheel carries weights/ inside this package
_SHIPPED = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _PROJECT / "weights"
_SAVED_MODEL = "saved_model.pb"  # found only to be refused by its cause
_IS_SAVED_MODEL = (
    'is a TensorFlow SavedModel, which Keras 3 cannot load. In the program that made it, call model.save("agent.h5"). '
    'Or, if Keras 2 saved it, install tf-keras and run: tf_keras.models.load_model(FOLDER).save("agent.h5")'
)


def find_agent_file(name: str | Path) -> Path:
    """The file meant by a path, a run folder, or the name of a shipped agent. If there is none, a UserError."""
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
    """A .keras file that plain Keras opens, with one more member, `about`, that says what the agent is.

    `attributes` is a checkpoint of what else the agent needs for play, such as a table.
    """
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in _members_of(model).items():
            archive.writestr(name, member)
        archive.writestr(_ABOUT, to_json(about, indent=None))
        if attributes:
            archive.writestr(_ATTRIBUTES, attributes)
    return content.getvalue()


def _members_of(model: "keras.Model") -> dict[str, bytes]:
    """What a .keras file of the model holds, in a form that Keras 3.5 and later open."""
    from unittest import mock  # late, since it loads asyncio, which every command would wait for

    # The optimiser would triple the file, and a loss of the user's own would keep plain Keras from opening it.
    with _folder_for_keras() as folder, mock.patch.dict(vars(model), compiled=False, optimizer=None):
        try:
            model.save(folder / "model.keras")
        except (NotImplementedError, TypeError, ValueError, OSError):  # a user's layer that cannot describe itself
            model.save_weights(folder / _WEIGHTS)
            weights = (folder / _WEIGHTS).read_bytes()
            return {_CONFIG: json.dumps(_config_that_needs_code(model)).encode(), _WEIGHTS: weights}
        with zipfile.ZipFile(folder / "model.keras") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(members[_CONFIG])
    make_portable(config, model)
    return members | {_CONFIG: json.dumps(config).encode()}


def _config_that_needs_code(model: "keras.Model") -> Config:
    """A configuration that only names the class that is likely at fault, so that a reader can say what it lacks."""
    kinds = [type(layer) for layer in layers_in(model)]
    with_code = [kind for kind in kinds if kind is keras.layers.Lambda or not kind.__module__.startswith("keras.")]
    at_fault = with_code[0] if with_code else kinds[0]
    return {"module": None, "class_name": at_fault.__name__, "config": {}}


@contextlib.contextmanager
def _folder_for_keras() -> Iterator[Path]:
    """Keras reads and writes only named files. Its warnings about them are of no use to our user."""
    with scratch_folder() as folder, warnings.catch_warnings(action="ignore"):
        yield folder


def as_read_back(model: "keras.Model") -> KerasFile:
    """What a reader would find in the model's agent file."""
    return _parse(agent_file_content(model, {}), Path(AGENT_FILE))


def why_unloadable(model: "keras.Model") -> str | None:
    """A warning of one line, if the model's file would be refused or would play differently."""
    try:
        network = network_in(as_read_back(model), Path(AGENT_FILE))
        if computes_the_same(model, network):
            return None
        cause = f"{AGENT_FILE} gives other outputs than the model. Is a function of yours named like Keras' own?"
    except UserError as refusal:
        cause = str(refusal)
    return f"Training works, but watch, evaluate and record cannot use the file by itself: {cause}"


def is_too_large(attributes: bytes) -> bool:
    """Whether a file with these attributes would be refused for its size."""
    return len(attributes) > _MOST_BYTES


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
    return network_in(read_keras_file(path), path)


def read_arrays(path: Path) -> list[np.ndarray]:
    """The weights in a file, also of a network that cannot be built without its code."""
    return read_keras_file(path).arrays


def read_keras_file(path: Path) -> KerasFile:
    """What a file of Keras 2 or 3 holds. Any other file is a UserError that says what it is, and what to do."""
    return _parse(read_bytes(path, _MOST_BYTES), path)


def _parse(content: bytes, path: Path) -> KerasFile:
    """Whatever is wrong with the content becomes a UserError that names `path`."""
    if not content:
        raise UserError(f"{path} is empty. Copy or download it again.")
    if content.startswith(_GIT_LFS_START):
        raise UserError(f"{path} is a Git LFS pointer, not the weights themselves. Fetch them with: git lfs pull")
    try:
        return KerasFile(content) if content.startswith(_HDF5_START) else _parse_zip(content, path)
    except TooLargeError:
        raise UserError(
            f"{path} unpacks to more than the limit of {_MOST_MEGABYTES} MB. Is it the right file?"
        ) from None
    except UnfitError as reason:
        raise UserError(f"{path} {reason}") from None
    except (UserError, ImportError):
        raise
    except Exception:  # damage makes h5py raise almost any kind
        raise UserError(f"{path} is truncated or damaged. Copy or download it again.") from None


def _parse_zip(content: bytes, path: Path) -> KerasFile:
    """A .keras file. Anything else is refused, by its kind if that is one that people often give."""
    members = read_members(content, _MOST_BYTES) if content.startswith(_ZIP_START) else {}
    if content.startswith(_PICKLE_START) or any(name.endswith(("data.pkl", ".pth")) for name in members):
        raise UnfitError(
            "is a PyTorch file or a pickle, which is never opened. "
            "Load it in a .py file with act(game), as docs/project.md shows, and name that file."
        )
    if _CONFIG not in members or _WEIGHTS not in members:
        refuse_zip(path)
        if path.name == _SAVED_MODEL:
            raise UnfitError(_IS_SAVED_MODEL)
        raise UnfitError("is not a Keras file. Give a .keras, .weights.h5 or Keras 2 HDF5 file.")
    about = from_json(members[_ABOUT], path) if _ABOUT in members else {}
    return KerasFile(members[_WEIGHTS], members[_CONFIG], about)


def network_in(saved: KerasFile, path: Path) -> Network:
    """The file's network, ready to play. If only the user's code can build it, that is a NeedsCodeError."""
    try:
        network = plain_stack(saved) or _load_with_keras(saved)
    except UnfitError as reason:
        raise type(reason)(f"{path} {reason}") from None
    if not saved.config:
        sizes = "-".join(map(str, network.sizes))
        network.notes.append(f"{path} holds only weights, so it is assumed to be a plain stack, {sizes}, with ReLU.")
    network.senses = saved.about.get("senses")
    if not saved.about:
        network.notes.append(f"{path} {ORDER_ASSUMED}")
    return network


def _load_with_keras(saved: KerasFile) -> KerasNetwork:
    """Keras sees only the checked weights and the checked configuration."""
    config_text = json.dumps(checked_for_play(saved.config))
    seeds = seed_source().getstate()
    with _folder_for_keras() as folder:
        file = _write_for_keras(saved, config_text, folder)
        try:
            return KerasNetwork(keras.models.load_model(file, compile=False, safe_mode=True))
        except UnfitError:
            raise
        except Exception as error:  # Keras raises many kinds, over many lines
            _, _, innermost = str(error).rpartition("Exception encountered:")
            cause = " ".join(innermost.split())
            raise UnfitError(
                f"cannot be rebuilt and run by Keras {keras.version()} ({cause:.150}). "
                "Save it with this release, by model.save('agent.keras')."
            ) from None
        finally:  # building layers draws seeds, which must not change those of the layers that a run builds later
            seed_source().setstate(seeds)


def _write_for_keras(saved: KerasFile, config_text: str, folder: Path) -> Path:
    """A new file of these weights and this configuration, under the name by which Keras picks the right parser."""
    if saved.by_path:
        file = folder / "model.keras"
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_CONFIG, config_text)
            archive.writestr(_WEIGHTS, saved.hdf5)
    else:
        import h5py

        file = folder / "model.h5"
        file.write_bytes(saved.hdf5)
        with h5py.File(file, "a") as whole:
            whole.attrs["model_config"] = config_text
    return file


def load_weights_with_keras(saved: KerasFile, model: "keras.Model") -> None:
    """Keras' own `load_weights`, which sees only the checked weights. A misfit is its ValueError."""
    with _folder_for_keras() as folder:
        file = folder / (_WEIGHTS if saved.by_path else "model.h5")
        file.write_bytes(saved.hdf5)
        model.load_weights(file)


def check_fits_get_state(network: Network | None, about: dict[str, Any], path: Path, state: ArrayLike) -> None:
    """Refuse a saved agent that takes other inputs than get_state gives, by shape or by name, or has other actions.

    `state` is anything that get_state gave. There is no network if it takes the user's code to build it.
    """
    if about.get("kind", "dqn") != "dqn":
        raise UserError(f"{path} is an agent of the kind {about['kind']!r}. Give one that snakeClass.py trained.")
    if network and not _shapes_fit(network.input_shape, np.shape(state)):
        raise UserError(
            f"{path} takes {shape_text(network.input_shape)} inputs, "
            f"but get_state gives {shape_text(np.shape(state))}. "
            "Use the get_state that it was trained with, or another agent."
        )
    if network and network.outputs != len(ACTIONS):
        raise UserError(f"{path} has {network.outputs} outputs, not 3 (straight, right, left). Use another agent.")
    names = names_of(state)
    for trained, given in itertools.zip_longest(about.get("senses") or names, names, fillvalue="nothing"):
        if trained != given:
            raise UserError(f"{path} was trained with {trained} where get_state now gives {given}. {UNDO_THE_EDIT}")


def _shapes_fit(taken: tuple[int | None, ...], given: tuple[int, ...]) -> bool:
    """A side of None takes any length. Where there is none, a state is reshaped, so sides of 1 do not count."""
    if None in taken:
        return len(taken) == len(given) and all(side in (None, other) for side, other in zip(taken, given, strict=True))
    return [side for side in taken if side != 1] == [side for side in given if side != 1]


def shape_text(shape: tuple[int | None, ...]) -> str:
    """A shape for a message, such as 11, 20x20x3 or anyx3."""
    return "x".join(str(side or "any") for side in shape) or "1"

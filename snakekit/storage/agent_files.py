"""Agent files: finding, writing and reading them. The content tells the format, never the name."""

import io
import tempfile
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakekit.console import UserError
from snakekit.game_view import ACTIONS
from snakekit.storage.files import from_json, read_bytes, to_json
from snakekit.storage.hdf5_weights import UnfitError, read_dense_weights
from snakekit.storage.network import Network, activations_in
from snakekit.storage.zips import TooLargeError, read_members

AGENT_FILE = "agent.keras"
_ABOUT_MEMBER = "snake.json"
_ATTRIBUTES_MEMBER = "attributes.npz"
_MOST_BYTES = 200_000_000
_PROJECT = Path(__file__).resolve().parents[2]
# A wheel carries weights/ inside this package.
_SHIPPED = next(filter(Path.is_dir, [_PROJECT / "snakekit" / "weights"]), _PROJECT / "weights")


def find_agent_file(name: str | Path) -> Path:
    """The file meant by a path, a run folder, or the name of a shipped agent."""
    path = Path(name).expanduser()
    for candidate in (path, path / AGENT_FILE, _SHIPPED / f"{name}.keras", _PROJECT / path):
        if candidate.is_file():
            return candidate
    if path.is_dir():
        raise UserError(f"The folder {path} has no {AGENT_FILE}. Name a run folder or an agent file.")
    shipped = ", ".join(sorted(file.stem for file in _SHIPPED.glob("*.keras")))
    raise UserError(f"There is no agent {name}. Name a file, a run folder, or a shipped agent: {shipped}.")


def agent_file_content(model: Any, about: dict[str, Any], attributes: bytes = b"") -> bytes:
    """A .keras file that plain Keras opens, with one more member that says what the agent is."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        model.save(Path(folder, AGENT_FILE))
        content = io.BytesIO(Path(folder, AGENT_FILE).read_bytes())
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_ABOUT_MEMBER, to_json(about))
        if attributes:
            archive.writestr(_ATTRIBUTES_MEMBER, attributes)
    return content.getvalue()


def read_about(path: Path) -> tuple[dict[str, Any], bytes]:
    """The `about` and the `attributes` that the file was written with. Both are empty for another program's file."""
    try:
        members = read_members(read_bytes(path, _MOST_BYTES), _MOST_BYTES)
    except ValueError:  # read_network says what is wrong
        members = {}
    about = from_json(members[_ABOUT_MEMBER], path) if _ABOUT_MEMBER in members else {}
    return about, members.get(_ATTRIBUTES_MEMBER, b"")


def read_network(path: Path) -> Network:
    content = read_bytes(path, _MOST_BYTES)
    try:
        return _network_in(content, path)
    except UnfitError as reason:
        raise UserError(f"{path} {reason}") from None
    except TooLargeError:
        raise UserError(f"{path} unpacks to more than the limit of 200 MB. Is it the right file?") from None
    except (UserError, ImportError):
        raise
    except Exception:  # damage makes h5py raise almost any kind
        raise UserError(f"{path} is truncated or damaged. Copy or download it again.") from None


def _network_in(content: bytes, path: Path) -> Network:
    if not content:
        raise UnfitError("is empty. Copy or download it again.")
    if content.startswith(b"version https://git-lfs"):
        raise UnfitError("is a Git LFS pointer, not the weights themselves. Fetch them with: git lfs pull")
    if content.startswith(b"\x89HDF"):
        weights, config = read_dense_weights(content)
        return Network(weights, activations_in(config) if config else None)
    members = read_members(content, _MOST_BYTES) if content.startswith(b"PK") else {}
    if content.startswith(b"\x80") or any(name.endswith("data.pkl") for name in members):
        raise UnfitError("is a PyTorch file or a pickle, which is never opened. Give a file that Keras saved.")
    if not {"config.json", "model.weights.h5"} <= members.keys():
        raise UnfitError("is not a Keras file. Give a .keras, .weights.h5 or Keras 2 HDF5 file.")
    about = from_json(members[_ABOUT_MEMBER], path) if _ABOUT_MEMBER in members else {}
    activations = activations_in(members["config.json"])
    weights, _ = read_dense_weights(members["model.weights.h5"])
    return Network(weights, activations, about.get("kind", "dqn"), about.get("senses"))


def check_fits_get_state(network: Network, path: Path, senses: Sequence[str]) -> None:
    inputs, outputs = network.sizes[0], network.sizes[-1]
    if network.kind != "dqn":
        raise UserError(f"{path} is an agent of the kind {network.kind!r}. Give one that snakeClass.py trained.")
    if inputs != len(senses):
        raise UserError(
            f"{path} takes {inputs} inputs, but get_state gives {len(senses)}. "
            "Use the get_state that it was trained with, or another agent."
        )
    if outputs != len(ACTIONS):
        raise UserError(f"{path} has {outputs} outputs, not 3 (straight, right, left). Use another agent.")
    for trained, given in zip(network.senses or senses, senses, strict=True):
        if trained != given:
            raise UserError(
                f"{path} was trained with {trained} where get_state now gives {given}. "
                "Undo that edit, or use another agent."
            )


def settings_from_agent(name: str, senses: Sequence[str]) -> dict[str, Any]:
    """The settings that a saved agent fixes for a run that starts from it."""
    path = find_agent_file(name)
    network = read_network(path)
    check_fits_get_state(network, path, senses)
    fixed = {"weights": str(path.resolve()), "hidden_layers": tuple(network.sizes[1:-1])}
    if network.activations:
        if network.activations[-1] not in ("softmax", "linear"):
            raise UserError(f"{path} ends in {network.activations[-1]}, not softmax or linear. Use another agent.")
        fixed["output_activation"] = network.activations[-1]
    return fixed


def load_starting_weights(model: Any, name: str) -> None:
    path = find_agent_file(name)
    network = read_network(path)
    if [array.shape for array in network.weights] != [tuple(weight.shape) for weight in model.weights]:
        raise UserError(
            f"{path} has the layer sizes {network.sizes}, but network() builds something else. "
            "Make HIDDEN_LAYERS and network() match it, or set WEIGHTS to None."
        )
    ours = [layer.activation.__name__ for layer in model.layers if layer.weights]
    if network.activations and network.activations != ours:
        raise UserError(
            f"{path} has the activations {', '.join(network.activations)}, but network() builds {', '.join(ours)}. "
            "Make network() match it, or set WEIGHTS to None."
        )
    model.set_weights(network.weights)

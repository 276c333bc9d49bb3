"""A checkpoint: named arrays and a few facts, in one zip whose checksums reveal damage."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from snakekit.console import UserError
from snakekit.files import from_json, read_bytes, to_json, write_atomically
from snakekit.zips import read_members

CHECKPOINT_FILE = "checkpoint.npz"
SECONDS_BETWEEN_CHECKPOINTS = 10
_MOST_BYTES = 2_000_000_000


def write_checkpoint(path: Path, facts: dict[str, Any], arrays: dict[str, Any]) -> None:
    content = io.BytesIO()
    np.savez(content, facts=np.frombuffer(to_json(facts, indent=None).encode(), np.uint8), **arrays)
    write_atomically(path, content.getvalue())


def read_checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    content = read_bytes(path, _MOST_BYTES)
    try:
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(member), allow_pickle=False)
            for name, member in read_members(content, _MOST_BYTES).items()
        }
        facts = arrays.pop("facts").tobytes()
    except (ValueError, KeyError, EOFError):
        raise UserError(
            f"{path} is damaged. Restore it from a copy, or delete it and resume: "
            "the run then starts over from its saved settings and seed."
        ) from None
    return from_json(facts, path), arrays


def variable_arrays(variables: list[Any]) -> dict[str, np.ndarray]:
    return {f"variable_{place}": variable.numpy() for place, variable in enumerate(variables)}


def restore_variables(variables: list[Any], arrays: dict[str, np.ndarray], path: Path) -> None:
    saved = {name: array.shape for name, array in arrays.items() if name.startswith("variable_")}
    if saved != {f"variable_{place}": tuple(variable.shape) for place, variable in enumerate(variables)}:
        raise UserError(
            f"{path} holds another network than the code builds now. Undo the edit to the network, or start a new run."
        )
    for place, variable in enumerate(variables):
        variable.assign(arrays[f"variable_{place}"])

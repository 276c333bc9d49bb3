"""A checkpoint: a few facts, and a learner's state by name, in one zip whose checksums reveal damage."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from snakekit.console import UserError
from snakekit.storage.files import from_json, read_bytes, to_json, write_atomically
from snakekit.storage.zips import read_members

CHECKPOINT_FILE = "checkpoint.npz"
_MOST_BYTES = 2_000_000_000


def write_checkpoint(path: Path, facts: dict[str, Any], state: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def encoded(name: str, thing: Any) -> Any:
        if isinstance(thing, np.random.Generator):
            return {"generator": thing.bit_generator.state}
        if isinstance(thing, list):
            return {"list": [encoded(f"{name}/{place}", item) for place, item in enumerate(thing)]}
        if hasattr(thing, "rows"):
            return {"memory": encoded(f"{name}/rows", thing.rows), "added": thing.added}
        arrays[name] = thing if isinstance(thing, np.ndarray) else thing.numpy()
        return {"array": name}

    facts = facts | {"state": {name: encoded(name, thing) for name, thing in state.items()}}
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
        text = arrays.pop("facts").tobytes()
    except (ValueError, KeyError, EOFError):
        raise UserError(
            f"{path} is damaged. Restore it from a copy, or delete it and resume: "
            "the run then starts over from its saved settings and seed."
        ) from None
    facts = from_json(text, path)
    return facts if "state" in facts else _from_format_1(facts, arrays), arrays


def restore_state(state: dict[str, Any], saved: dict[str, Any], arrays: dict[str, Any], path: Path) -> dict[str, Any]:
    for name, node in saved.items():
        if "generator" in node:
            state[name].bit_generator.state = node["generator"]
        elif "memory" in node:
            state[name].added = node["added"]
            state[name].rows[:] = arrays[node["memory"]["array"]]
        elif "array" in node:
            state[name] = arrays[node["array"]]
        else:
            values = [arrays[item["array"]] for item in node["list"]]
            if [value.shape for value in values] != [tuple(variable.shape) for variable in state[name]]:
                raise UserError(f"{path} holds another network than the code builds now. Undo that edit.")
            for variable, value in zip(state[name], values, strict=True):
                variable.assign(value)
    return state


def _from_format_1(facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Format 1 numbered the variables, and kept all else among the facts."""
    state: dict[str, Any] = {name: {"array": name} for name in ("numbers", "bodies") if name in arrays}
    state["variables"] = {"list": [{"array": name} for name in arrays if name.startswith("variable_")]}
    state["random"] = {"generator": facts.pop("random")}
    if "memory" in arrays:
        state["memory"] = {"memory": {"array": "memory"}, "added": facts.pop("moves")}
    return {"settings": facts.pop("settings"), "senses": facts.pop("senses"), "state": state, "history": facts}

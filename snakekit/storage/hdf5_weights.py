"""The weights in an HDF5 file of Keras 2 or 3, read without Keras."""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

MOST_WEIGHTS = 10_000_000
_TRAINING_STATE = re.compile(r"(.*/)?(optimizer|_?(compiled?_)?metrics|_loss_tracker|_compile_loss)(/.*)?")


class UnfitError(Exception):
    """Why a file cannot serve as an agent: the end of a sentence that starts with its name."""


class IncompleteError(UnfitError):
    """The file is intact, but what its network computes depends on code that cannot be taken from it."""


@dataclass(frozen=True)
class SavedWeights:
    """The arrays of each layer, also of those that have none.

    Keras 2's layout lists the layers in order, by their names. Keras 3's gives them paths that tell their class and
    their number within that class, such as layers/dense_1, and records no order between classes.
    """

    layers: dict[str, list[np.ndarray]]
    by_path: bool
    config: str | None  # only a whole model in Keras 2's layout has it here

    @property
    def arrays(self) -> list[np.ndarray]:
        return [array for arrays in self.layers.values() for array in arrays]


def read_weights(content: bytes) -> SavedWeights:
    """Once this has succeeded, the content is known to be whole and to point into no other file."""
    import h5py  # slow to import, and most runs load no file

    _check_text_heaps(content)
    with h5py.File(io.BytesIO(content), "r") as file:
        _refuse_outside_data(file)
        root = file.get("model_weights", file)
        by_path = "layer_names" not in root.attrs
        layers = _keras_3_layers(root) if by_path else _keras_2_layers(root)
        if not layers:
            raise UnfitError("is an HDF5 file without Keras layers. Give a file that Keras saved.")
        if sum(dataset.size for datasets in layers.values() for dataset in datasets) > MOST_WEIGHTS:
            raise UnfitError(f"holds more than the limit of {MOST_WEIGHTS:,} weights. Give a smaller network.")
        config = file.attrs.get("model_config")
        arrays = {name: [_array(dataset) for dataset in datasets] for name, datasets in layers.items()}
        return SavedWeights(arrays, by_path, config and _text(config))


def _keras_2_layers(root: Any) -> dict[str, list[Any]]:
    # The attribute has the order; sorted by name, dense_10 would come before dense_9.
    groups = {_text(name): root[_text(name)] for name in root.attrs["layer_names"]}
    if len(root.get("top_level_model_weights", ())):
        groups[""] = root["top_level_model_weights"]
    return {name: [group[_text(part)] for part in group.attrs["weight_names"]] for name, group in groups.items()}


def _keras_3_layers(root: Any) -> dict[str, list[Any]]:
    layers: dict[str, list[Any]] = {}

    def collect(name: str, group: Any) -> None:
        path, _, last = name.replace("\\", "/").rpartition("/")  # some releases wrote Windows' separator
        if last == "vars" and not _TRAINING_STATE.fullmatch(path):
            layers[path] = [group[key] for key in sorted(group, key=_natural_order)]

    root.visititems(collect)
    if any(path.startswith("_layer_checkpoint_dependencies") for path in layers):
        raise UnfitError("has a layout that only Keras 2.12 and 2.13 read. Save it from there as model.h5.")
    return {path: layers[path] for path in sorted(layers, key=_natural_order)}


def _natural_order(name: str) -> list[Any]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))]


def _array(dataset: Any) -> np.ndarray:
    if dataset.dtype.kind != "f":
        return np.asarray(dataset[()])
    with np.errstate(all="ignore"):  # what overflows becomes infinite, and is refused as such
        array = np.asarray(dataset[()]).astype(np.float32)
    if not np.isfinite(array).all():
        raise UnfitError("has weights that are NaN or infinite: it is damaged, or diverged. Use another.")
    return array


def _check_text_heaps(content: bytes) -> None:
    """HDF5 keeps text in heaps of records, and loops forever if a record's size is damaged."""

    def number(at: int, length: int) -> int:
        return int.from_bytes(content[at : at + length], "little")

    for heap in re.finditer(b"GCOL\x01", content):
        at, end = heap.start() + 16, heap.start() + number(heap.start() + 8, 8)
        while at + 16 <= end:
            is_free_space, size = number(at, 2) == 0, number(at + 8, 8)
            step = size if is_free_space else 16 + -(-size // 8) * 8
            at += step
            if step < 16 or at > end:
                raise ValueError("damaged heap")


def _refuse_outside_data(file: Any) -> None:
    """HDF5 can point into other files on the disk, and h5py would follow."""
    import h5py

    def points_elsewhere(name: str, link: Any) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        item = file[name]
        return True if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else None

    if file.visititems_links(points_elsewhere):
        raise UnfitError("links to data elsewhere, which is never followed. Give a self-contained file.")


def _text(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)

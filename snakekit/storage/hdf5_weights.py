"""The Dense layers in an HDF5 file of Keras 2 or 3, read without Keras."""

import io
import re
from typing import Any

import numpy as np

MOST_WEIGHTS = 10_000_000


class UnfitError(Exception):
    """Why a file cannot serve as an agent: the end of a sentence that starts with its name."""


def read_dense_weights(content: bytes) -> tuple[list[np.ndarray], str | None]:
    """Kernel, bias, kernel, bias... in the network's order, and a whole-model file's configuration."""
    import h5py  # slow to import, and most runs load no file

    _check_text_heaps(content)
    with h5py.File(io.BytesIO(content), "r") as file:
        _refuse_outside_data(file)
        root = file.get("model_weights", file)
        if "layer_names" in root.attrs:
            layers = _keras_2_layers(root)
        elif "layers" in root:
            layers = _keras_3_layers(root["layers"])
        else:
            raise UnfitError("is an HDF5 file without Keras layers. Give a file that Keras saved.")
        layers = [layer for layer in layers if layer]
        if sum(dataset.size for layer in layers for dataset in layer) > MOST_WEIGHTS:
            raise UnfitError(f"holds more than the limit of {MOST_WEIGHTS:,} weights. Give a smaller network.")
        config = file.attrs.get("model_config")
        return [array for layer in layers for array in _kernel_and_bias(layer)], config and _text(config)


def _keras_2_layers(root: Any) -> list[list[Any]]:
    # The attribute has the order; sorted by name, dense_10 would come before dense_9.
    groups = [root[_text(name)] for name in root.attrs["layer_names"]]
    return [[group[_text(name)] for name in group.attrs["weight_names"]] for group in groups]


def _keras_3_layers(layers: Any) -> list[list[Any]]:
    # Keras 3 names layers by kind and place: dense, dense_1, dense_2...
    names = sorted(layers, key=lambda name: int(re.sub(r"\D", "", name) or 0))
    groups = [layers[name]["vars"] for name in names]
    return [[group[str(place)] for place in range(len(group))] for group in groups]


def _kernel_and_bias(datasets: list[Any]) -> list[np.ndarray]:
    if [dataset.ndim for dataset in datasets] not in ([2], [2, 1]):
        raise UnfitError("has weights in a layer that is not Dense. Only stacks of Dense layers can be loaded.")
    if any(dataset.dtype.kind != "f" for dataset in datasets):
        raise UnfitError("has weights that are not floating-point numbers. Save it again without quantising.")
    with np.errstate(all="ignore"):  # what overflows becomes infinite, and is refused as such
        arrays = [dataset[()].astype(np.float32) for dataset in datasets]
    return arrays if len(arrays) == 2 else [arrays[0], np.zeros(arrays[0].shape[1], np.float32)]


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

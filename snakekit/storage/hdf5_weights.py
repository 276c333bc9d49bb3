"""The weights and the configuration in a file of Keras 2 or 3, read without Keras."""

import io
import json
import os
import re
import struct
from typing import TYPE_CHECKING, Any

import numpy as np

from snakekit.system.console import UserError

if TYPE_CHECKING:
    import h5py

Config = dict[str, Any]  # a model's configuration, or a part of it, as raw JSON

_MOST_WEIGHTS = 10_000_000
_TRAINING_STATE = re.compile(r"(.*/)?(optimizer|_?(compiled?_)?metrics|_loss_tracker|_compile_loss)(/.*)?")
_HEAP_MARK = b"GCOL\x01"
_HEAP_HEADER = struct.Struct("<8xQ")  # the heap's size
_RECORD_HEADER = struct.Struct("<H6xQ")  # the record's number and size
_RECORD_PADDING = 8  # its data fills a multiple of so many bytes


class UnfitError(UserError):
    """Why a file cannot serve as an agent: the end of a sentence that starts with its name."""


class NeedsCodeError(UnfitError):
    """The file is intact, but cannot play by itself. `load_starting_weights` takes it, given the same model."""


class KerasFile:
    """What a file of any format holds. Once it is made, `hdf5` is known to be whole and to point into no other file.

    `layers` has the arrays of each layer, also of those that have none. Keras 2's layout lists them in order, by name.
    Keras 3's goes `by_path`, such as layers/dense_1: a class and a number within it, and no order between classes.
    """

    def __init__(self, hdf5: bytes, config: bytes | None = None, about: dict[str, Any] | None = None) -> None:
        """`config` and `about` are the other members of a .keras file, of which `hdf5` is the weights."""
        import h5py  # slow to import, and most runs load no file

        _check_text_heaps(hdf5)
        with h5py.File(io.BytesIO(hdf5), "r") as file:
            _refuse_links(file)
            root = file.get("model_weights", file)
            self.by_path = "layer_names" not in root.attrs
            layers = _keras_3_layers(root) if self.by_path else _keras_2_layers(root)
            _check_size(layers)
            self.layers = {name: [_array(dataset) for dataset in datasets] for name, datasets in layers.items()}
            if config is None:  # a whole model in Keras 2's layout has it here
                config = file.attrs.get("model_config") or None
        self.arrays = [array for arrays in self.layers.values() for array in arrays]
        self.hdf5 = hdf5
        self.about = about or {}  # empty in another program's file
        self.config = {} if config is None else _parsed_config(config)  # empty in a weights-only file

    def layers_with_weights(self) -> dict[str, list[np.ndarray]]:
        """`layers` without such as Dropout and Flatten."""
        return {name: arrays for name, arrays in self.layers.items() if arrays}


def _parsed_config(text: bytes | str) -> Config:
    config: Config = {"class_name": "Sequential", **json.loads(text)}
    if isinstance(config["config"], list):  # until Keras 2.2.2
        config["config"] = {"layers": config["config"]}
    return config


def _check_size(layers: dict[str, list["h5py.Dataset"]]) -> None:
    """Before the weights are read, since a small file can declare more than the memory holds."""
    if not layers:
        raise UnfitError("is an HDF5 file without Keras layers. Give a file that Keras saved.")
    if sum(dataset.size for datasets in layers.values() for dataset in datasets) > _MOST_WEIGHTS:
        raise UnfitError(f"holds more than the limit of {_MOST_WEIGHTS:,} weights. Give a smaller network.")


def _keras_2_layers(root: "h5py.Group") -> dict[str, list["h5py.Dataset"]]:
    """Each layer's weights by its name, in the model's order. The model's own weights have an empty name."""
    # The attribute has the order; sorted by name, dense_10 would come before dense_9.
    groups = {os.fsdecode(name): root[name] for name in root.attrs["layer_names"]}
    if len(root.get("top_level_model_weights", ())):
        groups[""] = root["top_level_model_weights"]
    return {name: [group[part] for part in group.attrs["weight_names"]] for name, group in groups.items()}


def _keras_3_layers(root: "h5py.Group") -> dict[str, list["h5py.Dataset"]]:
    """Each layer's weights by its path. What only training needs, such as the optimiser, is left out."""
    names: list[str] = []
    root.visit(names.append)
    layers = {}
    for name in names:
        path, _, last = name.replace("\\", "/").rpartition("/")  # some releases wrote Windows' separator
        if last == "vars" and not _TRAINING_STATE.fullmatch(path):
            layers[path] = [root[name][key] for key in sorted(root[name], key=_natural_order)]
    if any(path.startswith("_layer_checkpoint_dependencies") for path in layers):
        raise UnfitError("has a layout that only Keras 2.12 and 2.13 read. Save it from there as model.h5.")
    return {path: layers[path] for path in sorted(layers, key=_natural_order)}


def _natural_order(name: str) -> list[int | str]:
    """A key for sorting that puts dense_9 before dense_10."""
    parts = re.split(r"(\d+)", name)
    return [int(part) if part.isdecimal() else part for part in parts]


def _array(dataset: "h5py.Dataset") -> np.ndarray:
    """Its values. Floats of any kind become float32, and must be finite."""
    if dataset.dtype.kind != "f":
        return np.asarray(dataset[()])
    with np.errstate(all="ignore"):  # what overflows becomes infinite, and is refused as such
        array = np.asarray(dataset[()]).astype(np.float32)
    if not np.isfinite(array).all():
        raise UnfitError("has weights that are NaN or infinite: it is damaged, or diverged. Use another.")
    return array


def _check_text_heaps(content: bytes) -> None:
    """HDF5 keeps text in heaps of records, and loops forever if a record's size is damaged. This raises instead."""
    for heap in re.finditer(_HEAP_MARK, content):
        (heap_size,) = _HEAP_HEADER.unpack_from(content, heap.start())
        end = heap.start() + heap_size
        at = heap.start() + _HEAP_HEADER.size
        while at + _RECORD_HEADER.size <= end:
            number, size = _RECORD_HEADER.unpack_from(content, at)
            is_free_space = number == 0  # whose size includes its header
            padding = -size % _RECORD_PADDING
            step = size if is_free_space else _RECORD_HEADER.size + size + padding
            at += step
            if step < _RECORD_HEADER.size or at > end:
                raise ValueError("damaged heap")


def _refuse_links(file: "h5py.File") -> None:
    """HDF5 can point into other files on the disk, and h5py would follow."""
    import h5py

    def find_link(name: str, link: object) -> str | None:
        """The name if it leads elsewhere. h5py goes on for as long as it gets None."""
        if not isinstance(link, h5py.HardLink):
            return name
        member = file[name]
        if isinstance(member, h5py.Dataset) and (member.external or member.is_virtual):
            return name
        return None

    if file.visititems_links(find_link) is not None:
        raise UnfitError("links to data elsewhere, which is never followed. Give a self-contained file.")

"""Mending the configuration that Keras has written, so that any Keras from 3.5 on builds the same model from it."""

from snakekit.speed.backend import keras
from snakekit.storage.hdf5_weights import Config
from snakekit.storage.model_config import entries_in, is_operation

# Keras 3.5 rejects these keys. Left out, they take these values in the releases that know them.
_NEWER_KEYS = {
    "antialias": False,
    "flash_attention": None,
    "input_axes": None,
    "lora_alpha": None,
    "optional": False,
    "output_axes": None,
    "output_padding": None,
    "quantization_config": None,
    "ragged": False,
    "renorm": False,
    "renorm_clipping": None,
    "renorm_momentum": 0.99,
    "sliding_window": None,
    "use_gate": False,
}


def make_portable(config: Config, model: "keras.Model") -> None:
    """Mend the model's configuration in place: list each use of a layer, and leave out what Keras 3.5 rejects."""
    if _is_of_keras(config):
        _restore_repeated_layers(config, model)
    entries = [entry for entry in entries_in(config) if _is_of_keras(entry)]
    layer_stems = {_stem(entry["name"]) for entry in entries if "name" in entry and not is_operation(entry)}
    for entry in entries:
        values = entry["config"]
        if not isinstance(values, dict):  # a function's is only its name
            continue
        if not is_operation(entry):
            _drop_newer_keys(values)
        elif _stem(values.get("name", "")) not in layer_stems:  # else the name that Keras makes up could be taken
            values.pop("name", None)


def _is_of_keras(entry: Config) -> bool:
    return str(entry.get("module")).split(".")[0] == "keras"


def _drop_newer_keys(values: Config) -> None:
    """Only where that changes nothing."""
    for key, default in _NEWER_KEYS.items():
        if key in values and values[key] == default:
            del values[key]


def _stem(name: str) -> str:
    """The name without the number that Keras adds: dense for dense_12."""
    return name.rstrip("_0123456789")


def _restore_repeated_layers(config: Config, model: "keras.Model") -> None:
    """Keras lists a layer that a Sequential model uses twice only once, and so would load another network."""
    entries = {entry["config"].get("name"): entry for entry in config["config"].get("layers", ())}
    layers = [layer for layer in model.layers if layer.name in entries]
    for layer in layers:
        if isinstance(layer, keras.Model):
            _restore_repeated_layers(entries[layer.name], layer)
    if isinstance(model, keras.Sequential) and len(set(layers)) < len(layers):
        for layer in layers:
            entries[layer.name].setdefault("shared_object_id", id(layer))
        inputs = [entry for entry in entries.values() if entry["class_name"] == "InputLayer"]
        config["config"]["layers"] = inputs + [entries[layer.name] for layer in layers]

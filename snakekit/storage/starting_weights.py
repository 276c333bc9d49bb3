"""Giving a new agent the weights of a saved one, and only if its network then computes what the saved one did."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from snakekit.speed.backend import keras
from snakekit.storage import agent_files
from snakekit.storage.hdf5_weights import Config, KerasFile, NeedsCodeError, UnfitError
from snakekit.storage.model_config import entries_in
from snakekit.storage.network import DenseStack, Network, computes_the_same
from snakekit.storage.plain_stack import IDLE_IN_PLAY
from snakekit.system.console import UserError, say


def settings_from_agent(path: Path, state: ArrayLike) -> dict[str, object]:
    """The settings that a saved agent fixes for a run that starts from it. Says what had to be assumed.

    `state` is anything that get_state gave. An agent that takes another kind of state is a UserError.
    """
    fixed: dict[str, object] = {}
    saved, network = _file_and_network(path)
    agent_files.check_fits_get_state(network, saved.about, path, state)
    if isinstance(network, DenseStack) and len(network.layers) > 1:
        fixed["hidden_layers"] = tuple(network.sizes[1:-1])
        if network.activations and network.activations[-1] in ("softmax", "linear"):
            fixed["output_activation"] = network.activations[-1]
    if not (network and saved.config):
        say(f"{path} does not hold all that its model computes, so network() is assumed to build the same.")
    if not saved.about:
        say(f"{path} {agent_files.ORDER_ASSUMED}")
    return fixed


def load_starting_weights(model: "keras.Model", path: Path) -> None:
    """Give a built model the weights of a saved one.

    If they don't fit, or it would compute something else with them, that is a UserError, and it keeps its own.
    """
    saved, network = _file_and_network(path)
    before = model.get_weights()
    try:
        if network:
            _copy_weights(network, model)
            if saved.config:  # or what the saved one computes is only assumed
                _check_same_outputs(network, model)
        else:
            _load_layer_by_layer(saved, model)
    except UnfitError as reason:
        model.set_weights(before)
        raise UserError(f"{path} {reason} Make HIDDEN_LAYERS and network() match it, or set WEIGHTS to None.") from None


def _file_and_network(path: Path) -> tuple[KerasFile, Network | None]:
    """There is no network if it takes the user's code to build it."""
    saved = agent_files.read_keras_file(path)
    try:
        return saved, agent_files.network_in(saved, path)
    except NeedsCodeError:
        return saved, None


def _copy_weights(network: Network, model: "keras.Model") -> None:
    """It is an UnfitError unless all shapes are equal. A stack without biases also fits a model that has them."""
    choices = [network.weights]
    if isinstance(network, DenseStack):
        choices.append(list(itertools.chain(*network.layers)))  # with zeros for the biases that it lacks
    for weights in choices:
        if [array.shape for array in weights] == [tuple(weight.shape) for weight in model.weights]:
            model.set_weights(weights)
            return
    found = f"the layer sizes {network.sizes}" if isinstance(network, DenseStack) else _shapes(network.weights)
    raise UnfitError(f"has {found}, but network() builds {_shapes(model.weights)}.")


def _check_same_outputs(network: Network, model: "keras.Model") -> None:
    if computes_the_same(model, network):
        return
    if isinstance(network, DenseStack) and network.activations:
        found = f"the activations {', '.join(network.activations)}"
    else:
        found = "weights of the right shapes"
    raise UnfitError(f"has {found}, but network() computes something else.")


def _load_layer_by_layer(saved: KerasFile, model: "keras.Model") -> None:
    """For a file that cannot be run for comparison: all that it does tell of the layers must match."""
    ours = agent_files.as_read_back(model)
    mismatch = UnfitError(f"has other layers than network() builds, with {_shapes(saved.arrays)}.")
    if saved.by_path and _layout(saved) != _layout(ours):
        raise mismatch
    if saved.by_path and saved.config and _activations(saved.config) != _activations(ours.config):
        raise UnfitError("has other activations than network() builds.")
    try:
        agent_files.load_weights_with_keras(saved, model)
    except ValueError:
        raise mismatch from None


def _layout(saved: KerasFile) -> dict[str, list[tuple[int, ...]]]:
    """The shapes of each layer's weights, by its path. A layer that does nothing in play is left out."""
    layout = {}
    for path, arrays in saved.layers.items():
        if arrays or not _is_idle_in_play(path):
            layout[path] = [array.shape for array in arrays]
    return layout


def _is_idle_in_play(path: str) -> bool:
    """A path ends in the layer's class and a number, as layers/gaussian_noise_1 does."""
    _, _, name = path.rpartition("/")
    kind = name.replace("_", "").rstrip("0123456789")
    return any(kind == idle.lower() for idle in IDLE_IN_PLAY)


def _activations(config: Config) -> set[str]:
    """The names of all activations in a model. A set, since Keras lists a repeated layer once, and we list each use."""
    values = [entry["config"] for entry in entries_in(config) if isinstance(entry.get("config"), dict)]
    return {value["activation"] for value in values if isinstance(value.get("activation"), str)}


def _shapes(weights: Sequence["np.ndarray | keras.Variable"]) -> str:
    return "weights of the shapes " + ", ".join(agent_files.shape_text(tuple(weight.shape)) for weight in weights)

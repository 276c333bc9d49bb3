"""From what earlier releases saved to what this one saves. Readers call these, and then know only today's format."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Facts = dict[str, Any]  # the JSON part of a checkpoint

# Settings that came after format 1, each with the value that repeats a run made before it existed.
_BEFORE_THEY_EXISTED = {"variant": None, "batch_size": 1, "compile": True, "warm_up_games": 0}
_USUAL_WARM_UP = 100  # games


def upgraded_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """The saved settings of a run or an agent, as today's would say the same. A champion's stay as they are."""
    if "epsilon_start" not in values:
        return dict(values)
    upgraded = _BEFORE_THEY_EXISTED | dict(values)
    if upgraded["warm_up_games"] is None:
        # A run from a saved agent then had no warm-up. In any other run, the number decides nothing.
        upgraded["warm_up_games"] = 0 if upgraded.get("weights") else _USUAL_WARM_UP
    return upgraded


def upgraded_checkpoint(facts: Facts, arrays: Mapping[str, np.ndarray]) -> Facts:
    """The facts of a checkpoint of any format, in today's. The arrays keep their names."""
    if "state" not in facts:
        facts = _from_format_1(facts, arrays)
    if "settings" in facts:  # the attributes in an agent file have none
        facts["settings"] = upgraded_settings(facts["settings"])
    state = facts["state"]
    if "_gamma_variable" in state:
        _from_format_2(state)
    if "(numbers)" in state:  # early in format 3, only one model could have them
        state["(numbers by model)"] = {"dict": [["model", state.pop("(numbers)")]], "class": "dict"}
    return facts


def _from_format_1(facts: Facts, arrays: Mapping[str, np.ndarray]) -> Facts:
    """Format 1 numbered the variables, and kept all else among the facts."""
    variables = [name for name in arrays if name.startswith("variable_")]
    state: Facts = {"random": {"generator": facts.pop("random")}}
    if "memory" in arrays:
        state["memory"] = {"memory": {"array": "memory"}, "added": facts.pop("moves")}
        state["model"] = _model_of_format_1(variables, arrays)
    else:  # a champion
        state["variables"] = {"list": _references_to(variables), "class": "list"}
        state["numbers"] = {"array": "numbers"}
        state["bodies"] = {"array": "bodies"}
    settings = facts.pop("settings")
    senses = facts.pop("senses")
    return {"settings": settings, "senses": senses, "state": state, "history": facts}


def _model_of_format_1(variables: list[str], arrays: Mapping[str, np.ndarray]) -> Facts:
    """The variables were the model's, then the optimiser's, and last gamma, which the settings hold too."""
    # The optimiser's begin with its count of steps, the only variable that is one whole number.
    is_step_count = [arrays[name].ndim == 0 and arrays[name].dtype.kind == "i" for name in variables]
    first_of_optimizer = is_step_count.index(True)
    of_model = variables[:first_of_optimizer]
    of_optimizer = variables[first_of_optimizer:-1]
    weights = [name for name in of_model if arrays[name].dtype.kind == "f"]  # the others are dropout's seeds
    optimizer = {"keras": _references_to(of_optimizer), "trains": [f"model/{place}" for place in range(len(weights))]}
    return {"keras": _references_to(of_model), "optimizer": optimizer}


def _from_format_2(state: Facts) -> None:
    """Format 2 kept gamma under private names, and the optimiser on the agent, where today's is on the model."""
    del state["_gamma_variable"]
    if "_gamma" in state:
        state["gamma"] = state.pop("_gamma")
    if "optimizer" in state and "optimizer" not in state["model"]:
        optimizer = state["model"]["optimizer"] = state["optimizer"]
        state["optimizer"] = {"same": optimizer["id"]}  # for a variant that still takes its steps through that name


def _references_to(array_names: list[str]) -> list[Facts]:
    return [{"array": name} for name in array_names]

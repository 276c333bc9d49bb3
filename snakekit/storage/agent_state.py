"""All that an agent keeps from game to game, by name, without the agent having to list it."""

import inspect
import json
import random
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from snakekit.agent.base import BaseAgent
from snakekit.speed.attributes import numbers_in
from snakekit.speed.backend import is_keras, keras
from snakekit.speed.quick_calls import quick_calls_of
from snakekit.storage.checkpoint import restore_state
from snakekit.storage.model_config import entries_in

_NOT_STATE = {"_settings", "_loss_counts"}  # made again from the rest
_COMPILE_MODULES = ("keras.optimizers", "keras.optimizers.schedules", "keras.losses", "keras.metrics")


class AgentState:
    """Make it right after the agent. What has not changed since is left to the agent's constructor.

    Entries in brackets, such as "(settings)", are no attributes of the agent.
    """

    def __init__(self, agent: BaseAgent) -> None:
        self._agent = agent
        self._constants = {(name, value) for name, value in vars(agent).items() if _is_constant(value)}
        self._settings = self._present_settings()
        self._compiled_with = self._compiled_now()
        self._numbers = {name: numbers_in(model) for name, model in _models_of(agent).items()}

    def to_save(self) -> dict[str, object]:
        is_compiled_anew = self._compiled_now() is not self._compiled_with
        graphs = {name: quick.graphs for name, model in vars(self._agent).items() if (quick := quick_calls_of(model))}
        return self.attributes() | {
            "(settings)": _changed(self._present_settings(), self._settings),
            "(generators)": (random.getstate(), np.random.get_state()),
            "(compiled)": is_compiled_anew and json.dumps(self._agent.model.get_compile_config(), default=repr),
            "(numbers by model)": self.changed_numbers(),
            "(unrest)": {name: each.follow_model() for name, each in graphs.items()},
        }

    def changed_numbers(self) -> dict[str, list[dict[str, object]]]:
        """For each part of each model: such as a regulariser's strength, or a number that a user's layer keeps."""
        return {
            name: [_changed(now, first) for (_, now), (_, first) in zip(numbers_in(model), at_first, strict=False)]
            for name, model in _models_of(self._agent).items()
            if (at_first := self._numbers.get(name))
        }

    def restore(self, saved: dict[str, Any], arrays: dict[str, np.ndarray], path: Path) -> None:
        agent = self._agent
        if saved.get("(compiled)"):
            config = json.loads(saved["(compiled)"])
            names = [(entry.get("module"), entry["class_name"]) for entry in entries_in(config)]
            if all(module in _COMPILE_MODULES and name[0].isupper() for module, name in names):  # run no other code
                agent.model.compile(**keras.saving.deserialize_keras_object(config))
        live = vars(agent) | {name: getattr(agent, name, None) for name in saved}
        state = restore_state(dict(live), saved, arrays, path, self._classes())
        for name in [name for name in saved if name[0] != "("]:
            if state[name] is not live[name] or state[name] is None:
                vars(agent)[name] = state[name]
        agent.__setstate__(vars(agent))  # a model that was made in mid-run needs its quick calls
        if state.get("(settings)"):  # their effect on gamma and the rate is in the checkpoint already
            vars(agent)["_settings"] = agent.settings.but(**state["(settings)"])
        put_numbers(agent, state.get("(numbers by model)", {}))
        for name, unrest in state.get("(unrest)", {}).items():
            if quick := quick_calls_of(vars(agent).get(name)):
                quick.graphs.follow_model()
                quick.graphs.unrest = unrest
        if "(generators)" in state:
            random.setstate(state["(generators)"][0])
            np.random.set_state(state["(generators)"][1])

    def attributes(self, but: Collection[str] = ()) -> dict[str, object]:
        now = vars(self._agent)
        unchanged = {name for name, value in now.items() if _is_constant(value) and (name, value) in self._constants}
        return {name: value for name, value in now.items() if name not in {*_NOT_STATE, *unchanged, *but}}

    def _present_settings(self) -> dict[str, object]:
        return self._agent.settings.values() if "_settings" in vars(self._agent) else {}

    def _compiled_now(self) -> object:
        model = _models_of(self._agent).get("model")
        return model.metrics[0] if model and model.compiled else None  # each compile makes a new one

    def _classes(self) -> Iterator[type]:
        methods = (method for kind in type(self._agent).__mro__ for method in vars(kind).values())
        spaces = {id(method.__globals__): method.__globals__ for method in methods if inspect.isfunction(method)}
        for value in (value for space in spaces.values() for value in list(space.values())):
            members = vars(value).values() if inspect.ismodule(value) else [value]
            yield from (member for member in members if isinstance(member, type))


def put_numbers(agent: BaseAgent, numbers: dict[str, list[dict[str, object]]]) -> None:
    for name, model in _models_of(agent).items():
        for (attributes, _), changed in zip(numbers_in(model), numbers.get(name, ()), strict=False):
            attributes.update(changed)


def _models_of(agent: BaseAgent) -> dict[str, "keras.Model"]:
    return {name: value for name, value in vars(agent).items() if is_keras(value, "Model")}


def _changed(now: dict[str, object], at_first: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in now.items() if at_first.get(name) != value}


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or type(value) in (bool, int, float, str)

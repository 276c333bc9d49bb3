"""All that an agent keeps from game to game, by name, without the agent having to list it."""

import inspect
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

# Made by the constructor from the rest. `variables` only lists what the model and the optimiser hold.
_NOT_STATE = ("learner", "variables", "_settings")
_ONLY_FOR_TRAINING = ("memory", "optimizer", "random")


class AgentState:
    """Make it right after the agent. Numbers that have not changed since are left to the agent's constructor."""

    def __init__(self, agent: Any) -> None:
        self._agent, self._settings = agent, agent.settings.values()
        self._at_first = {name: value for name, value in vars(agent).items() if _is_constant(value)}

    def to_save(self) -> dict[str, Any]:
        state = {
            name: value
            for name, value in vars(self._agent).items()
            if name not in _NOT_STATE and not (_is_constant(value) and self._at_first.get(name, [...]) == value)
        }
        changed = {
            name: value for name, value in self._agent.settings.values().items() if value != self._settings[name]
        }
        generators = random.getstate(), np.random.get_state()
        return state | {"(settings)": changed, "(generators)": generators, "(plain)": self._agent.learner.gone_plain()}

    def for_play(self) -> dict[str, Any]:
        names = (name for name in self.to_save() if name[0] != "(" and not name.startswith("_gamma"))
        return {name: getattr(self._agent, name) for name in names if name not in _ONLY_FOR_TRAINING}

    def to_fill(self) -> dict[str, Any]:
        return {"variables": list(self._agent.variables), **vars(self._agent)}  # format 1 has only the former

    def take(self, state: dict[str, Any], is_code_the_same: bool = True) -> None:
        """Give the agent what was read into `to_fill`."""
        vars(self._agent).update(
            {name: value for name, value in state.items() if name[0] != "(" and name != "variables"}
        )
        if changed := state.get("(settings)"):  # their effect on gamma and the rate is in the checkpoint already
            vars(self._agent)["_settings"] = self._agent.settings.but(**changed)
        if generators := state.get("(generators)"):
            random.setstate(generators[0])
            np.random.set_state(generators[1])
        for name, reason in state.get("(plain)", {}).items() if is_code_the_same else ():
            self._agent.learner.go_plain(name, reason)  # the two ways round differently

    def classes(self) -> Iterator[type]:
        """Those that the agent's code can name."""
        methods = (method for kind in type(self._agent).__mro__ for method in vars(kind).values())
        spaces = {id(method.__globals__): method.__globals__ for method in methods if inspect.isfunction(method)}
        for value in (value for space in spaces.values() for value in list(space.values())):
            members = vars(value).values() if inspect.ismodule(value) else [value]
            yield from (member for member in members if isinstance(member, type))


def _is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or type(value) in (bool, int, float, str)

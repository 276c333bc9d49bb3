"""An agent without a network, so that `get_state` and `set_reward` can be asked without loading TensorFlow."""

import functools
from typing import Any, NoReturn

from snakekit.system.console import UserError


def with_only_settings(agent_class: type, settings: object) -> Any:
    """An object of this class that was never built. Using any attribute but `settings` raises a UserError."""
    agent: object = object.__new__(_hiding(agent_class))
    object.__setattr__(agent, "_settings", settings)
    return agent


@functools.cache
def _hiding(agent_class: type) -> type:
    return type(agent_class.__name__, (_OnlySettings, agent_class), {})


class _OnlySettings:
    """Stands before an agent class, and hides all but its methods and its settings."""

    def __init_subclass__(cls) -> None:
        """The result is no new kind of agent, so the agent class is not told of it."""

    def __getattribute__(self, name: str) -> Any:
        is_method = callable(getattr(type(self), name, None))
        if name not in ("settings", "_settings") and not is_method:
            _refuse_use_of(name)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        _refuse_use_of(name)


def _refuse_use_of(name: str) -> NoReturn:
    raise UserError(
        f"get_state uses self.{name}, but may only read self.settings, since a saved agent plays many games at once. "
        f"Make it a setting, or keep it on the game, as game.{name}."
    )

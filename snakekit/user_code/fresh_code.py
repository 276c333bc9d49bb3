"""Building an agent as a new process would, so that it inherits no global or class attribute from an earlier one."""

import contextlib
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from snakekit.agent.seeding import seed_generators, seed_keras
from snakekit.settings.shipped import ShippedSettings
from snakekit.storage.shared_values import SharedValues, short_name
from snakekit.storage.state_survey import Changes, Survey
from snakekit.user_code.loading import OwnModules, run_file
from snakekit.user_code.settings_classes import VARIANT_PREFIX
from snakekit.user_code.source import script_among
from snakekit.user_code.variants import WithVariant

_MAY_BE_RANDOM = {"array", "keras", "torch", "state_dict", "generator", "random"}  # kinds of node
_SEEDS = 2**32  # NumPy's global generator takes no more

_since_first_agent: weakref.WeakKeyDictionary[type, Changes] = weakref.WeakKeyDictionary()


def shared_values_of(agent_class: type, settings: WithVariant) -> SharedValues:
    """Those of DQN.py, the variant and the user's modules."""
    files = settings.code()
    return SharedValues(agent_class, {_module_of(file) for file in files.keys() - {script_among(files)}})


def _module_of(file: str) -> str:
    """The name by which a file in a copy of the code is imported."""
    path = PurePosixPath(file.removeprefix(VARIANT_PREFIX)).with_suffix("")
    return ".".join(path.parts).removesuffix(".__init__")


def build_agent(plain_class: type, settings: WithVariant) -> Any:
    """A new agent of the variant's class, or else of `plain_class`. All that it draws follows from the seed."""
    had_torch = "torch" in sys.modules
    _seed(settings.seed)
    agent_class = class_as_new(plain_class, settings)
    agent = agent_class(settings.new_game(), settings, settings.seed)
    if "torch" in sys.modules and not had_torch:  # its __init__ has imported it, too late to be seeded
        return build_agent(plain_class, settings)
    return agent


@contextlib.contextmanager
def keeping_classes() -> Iterator[None]:
    """Meanwhile no file is run again. This is for a caller that has patched the user's classes."""
    from unittest import mock  # late, since it loads asyncio, which every command would wait for

    with mock.patch(f"{__name__}._reasons_to_run_again", return_value=[]):
        yield


def _seed(seed: int | None) -> None:
    if seed is None:
        return
    if "keras" in sys.modules:
        seed_keras(seed % _SEEDS)
    else:  # then no file has built a Keras model as it was loaded
        seed_generators(seed % _SEEDS)


def class_as_new(plain_class: type, settings: WithVariant) -> type:
    """The agent's class, from a new run of its files if need be. An earlier agent keeps its class and its globals."""
    agent_class = settings.agent_class or plain_class
    keys = _reasons_to_run_again(agent_class, settings)
    if not keys:
        return agent_class
    if not settings.agent_class:
        return _from_script_again(plain_class, settings)
    settings.run_code_again(with_dqn=any(key.startswith("DQN:") for key in keys))
    _note_first_values(settings.agent_class, shared_values_of(settings.agent_class, settings).values())
    return settings.agent_class


def _reasons_to_run_again(agent_class: type, settings: WithVariant) -> list[str]:
    """The keys of the values that an earlier agent has changed, or that were perhaps drawn without this seed."""
    values = shared_values_of(agent_class, settings).values()
    changed = _note_first_values(agent_class, values).among(values)
    keys = [key for key, value in changed.items() if not _is_the_setting(key, value, settings)]
    return keys + [key for key, value in values.items() if Survey({key: value}).kinds & _MAY_BE_RANDOM]


def _note_first_values(agent_class: type, values: dict[str, object]) -> Changes:
    if agent_class not in _since_first_agent:
        _since_first_agent[agent_class] = Changes(values)
    return _since_first_agent[agent_class]


def _is_the_setting(key: str, value: object, settings: WithVariant) -> bool:
    """Whether it is one of the scripts' constants that the user has set, as `DQN.GAMMA = 0.5` in a notebook does."""
    name = short_name(key)
    is_of_dqn = key.startswith("DQN:") or not settings.agent_class
    if not (is_of_dqn and name.isupper() and name.lower() in settings.names()):
        return False
    is_shipped = name.lower() in ShippedSettings.names()
    return is_shipped or repr(value) == repr(getattr(settings, name.lower()))


def _from_script_again(plain_class: type, settings: WithVariant) -> type:
    """The class from a new run of DQN.py, as Python first loaded it, and of the user's modules."""
    path = Path(str(sys.modules[plain_class.__module__].__file__)).resolve()
    files = settings.code()
    helpers = OwnModules(files.keys() - {script_among(files)}, [path.parent])
    with helpers.in_place():
        module = run_file(path, files.get(path.name))
    helpers.serve(module)
    return getattr(module, plain_class.__name__)

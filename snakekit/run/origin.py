"""All that decides a run's result besides its settings, so that `verify` can tell whether it must repeat here."""

import os
import platform
from importlib import import_module
from pathlib import Path

from snakekit.run.folder import digest
from snakekit.speed.internals import processor_features
from snakekit.storage.agent_files import find_agent_file
from snakekit.user_code.variants import WithVariant

_KIT = Path(__file__).parents[1]
_SWITCHES = ("XLA_FLAGS", "TF_ENABLE_ONEDNN_OPTS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")


def origin_of(settings: WithVariant, is_first_game: bool) -> dict[str, str]:
    """Each entry is under words that fit "trained with another …"."""
    machine = [platform.uname(), processor_features(), *(os.environ.get(name) for name in _SWITCHES)]
    kit_text = b"".join(file.read_bytes().replace(b"\r", b"") for file in sorted(_KIT.rglob("*.py")))
    origin = {
        "machine": digest(repr(machine).encode()),  # a digest keeps the machine's name private
        "version of Python": platform.python_version(),
        **{f"version of {name}": import_module(name).__version__ for name in ("tensorflow", "keras", "numpy")},
        "release of this project": digest(kit_text),
        "code": settings.fingerprint()[:16],
        "value of GAMES": str(settings.games),
        "value of COMPILE": str(settings.compile),
    }
    if is_first_game and settings.weights:
        origin["starting agent"] = digest(find_agent_file(settings.weights).read_bytes())
    return origin

"""Numba, set up the same way for every compiled function of the champion."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

from snakekit.system.console import say_aside

# Every file of this package with compiled functions, or with constants that are compiled into them.
_SOURCES = ("arena.py", "searches.py", "sense_names.py", "senses.py", "view.py")
_FINGERPRINT = hashlib.sha256(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SOURCES)).hexdigest()

F = TypeVar("F", bound=Callable)


def jit(function: F) -> F:
    """Compile at the first call, and keep the result on disk if there is a place for it."""
    dispatcher: Any = numba.njit(function, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # neither the installation nor the home folder is writable
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(FunctionCache):
    """Numba's own cache misses an edit to a function in another file, and fails on damage or a full disk."""

    def _index_key(self, sig: object, codegen: object) -> object:
        """With the fingerprint in the key, an edit to any of the sources makes all kept code stale."""
        return super()._index_key(sig, codegen), _FINGERPRINT

    def load_overload(self, sig: object, target_context: object) -> object:
        """The kept machine code, or None to have it compiled. A damaged cache is emptied."""
        try:
            machine_code = super().load_overload(sig, target_context)
            if machine_code:
                return machine_code
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
        _announce()
        return None

    def save_overload(self, sig: object, data: object) -> None:
        """Keep the machine code if that can be done. If not, it is only compiled again next time."""
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


@functools.cache
def _announce() -> None:
    """Explain the wait, once in a process."""
    say_aside("Compiling the champion's code, which is kept for the next time...")

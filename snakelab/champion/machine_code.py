"""Numba, set up the same way for every compiled function of the champion."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Compile at the first call, and keep the result on disk if there is a place for it."""
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # neither the installation nor the home folder is writable
        return numba.njit(function, nogil=True, error_model="numpy")

"""Building an agent without its network, so that a learner with a table is checked without waiting for TensorFlow."""

import contextlib
import sys
from collections.abc import Callable
from typing import TypeVar
from unittest import mock

from snakekit.speed.backend import LazyModule

T = TypeVar("T")


class NeedsTensorFlow(BaseException):  # not an Exception, which the user's code might catch
    """The network was used after all. Call `load_tensorflow`, and build the agent again."""


def build_without_tensorflow(make: Callable[[], T]) -> T:
    """What `make` gives, with a stand-in for all of Keras. Any later use of the stand-in raises NeedsTensorFlow.

    Where that fails or saves no time, the result is built with the real Keras. So `make` may be called twice.
    """
    if "tensorflow" in sys.modules:
        return make()
    is_building = True

    class StandIn:
        """During the build, each attribute of it and each call of it gives the stand-in again."""

        def __getattr__(self, name: str) -> "StandIn":
            if name.startswith("__"):
                raise AttributeError(name)
            return self()

        def __call__(self, *arguments: object, **named: object) -> "StandIn":
            if not is_building:
                raise NeedsTensorFlow
            return self

    try:
        # It fails if it does more with the network than to build it. A fault of its own comes again below.
        with contextlib.suppress(Exception), mock.patch.object(LazyModule, "__getattr__", StandIn().__getattr__):
            made = make()
            if "tensorflow" not in sys.modules:  # or the user's code has imported the real one
                return made
    finally:
        is_building = False
    return make()

"""`tf` and `keras`, loaded at first use: the import takes seconds, which `--help` shouldn't pay."""

import contextlib
import functools
import gc
import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar
from unittest import mock

from snakekit.speed.internals import CPU
from snakekit.system.console import UserError, require_packages
from snakekit.system.installation import advice_for_broken_tensorflow

# Set at once, so that a user's own `import keras` is quiet too.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

# One thread: the networks are so small that handing work to a second thread costs more than the work.
_ENVIRONMENT = {
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    # XLA then makes the whole update loop one piece of machine code, not a hundred small ones.
    "XLA_FLAGS": "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000",
}
T = TypeVar("T")


@functools.cache
def load_tensorflow() -> None:
    """Call this before pandas or seaborn is imported: the other order is reported to hang on Apple silicon."""
    require_packages("tensorflow", "keras")
    os.environ["KERAS_BACKEND"] = "tensorflow"  # the user's keras.json may name another
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    advice = None
    try:
        import tensorflow  # noqa: I001  (first, because Keras imports pandas)
        import keras
    except Exception as error:  # a broken installation fails in many ways, over many lines
        advice = advice_for_broken_tensorflow(error)
    if advice:
        raise UserError(advice)  # not chained to the error, which a study's worker could not send back

    if keras.backend.backend() != "tensorflow":
        advice = 'Restart Python or the kernel, and first set os.environ["KERAS_BACKEND"] = "tensorflow".'
        raise UserError(f"Keras was imported with the {keras.backend.backend()} backend, not TensorFlow. {advice}")
    keras.config.set_floatx("float32")
    keras.config.set_dtype_policy("float32")
    try:
        tensorflow.config.set_visible_devices([], "GPU")  # one sample at a time is slower on a GPU
    except RuntimeError:  # too late, since the caller has used TensorFlow already
        tensorflow.device(CPU).__enter__()


@functools.cache
def load_tensorflow_for_good() -> None:
    """For a process of our own. Python then spares itself a second of searching TensorFlow's objects for garbage."""
    # Keras imports these if it can, for sound files and galleries, which takes another second.
    unused: Any = dict.fromkeys({"scipy.signal", "matplotlib.pyplot"} - sys.modules.keys())
    sys.modules.update(unused)
    gc.disable()
    try:
        load_tensorflow()
        gc.freeze()
    finally:
        for name in unused:
            del sys.modules[name]
        gc.enable()


def is_keras(thing: object, kind: str) -> bool:
    """Whether it is of the class `keras.<kind>`. Asking does not load Keras."""
    return isinstance(thing, getattr(sys.modules.get("keras"), kind, ()))


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # tools that inspect a module must not set off the import
            raise AttributeError(attribute)
        load_tensorflow()
        value = vars(self)[attribute] = getattr(importlib.import_module(self._name), attribute)
        return value


class NeedsTensorFlow(BaseException):  # not an Exception, which the user's code might catch
    """The network was used after all. Build the agent again, in the usual way."""


def build_without_tensorflow(make: Callable[[], T]) -> T:
    """What `make` gives, with a stand-in for all of Keras. Where that fails or saves no time, the real thing."""
    if "tensorflow" in sys.modules:
        return make()
    is_building = True

    class StandIn:
        def __getattr__(self, name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return self()

        def __call__(self, *arguments: Any, **named: Any) -> Any:
            if not is_building:
                raise NeedsTensorFlow
            return self

    try:
        # It fails if it does more with the network than to build it. A fault of its own comes again below.
        with contextlib.suppress(Exception), mock.patch.object(_LazyModule, "__getattr__", StandIn().__getattr__):
            made = make()
            if "tensorflow" not in sys.modules:
                return made
    finally:
        is_building = False
    return make()


if TYPE_CHECKING:
    import keras
    import tensorflow as tf
else:
    tf = _LazyModule("tensorflow")
    keras = _LazyModule("keras")

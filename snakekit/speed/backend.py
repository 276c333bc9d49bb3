"""`tf` and `keras`, loaded at first use: the import takes seconds, which `--help` shouldn't pay."""

import contextlib
import functools
import gc
import importlib
import operator
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeGuard

from snakekit.speed.internals import CPU
from snakekit.system.child import is_child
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
# Keras imports these if it can, for sound files and galleries, which takes a second.
_UNUSED_BY_US = {"scipy.signal", "matplotlib.pyplot"}

_is_our_process = False


def claim_process() -> None:
    """Say that this process runs one of our programs, and not a notebook or a user's. TensorFlow then loads sooner."""
    global _is_our_process
    _is_our_process = True


@functools.cache
def load_tensorflow() -> None:
    """Import TensorFlow and Keras, to compute in float32 on the CPU. If they are broken, a UserError has the fix."""
    require_packages("tensorflow", "keras")
    os.environ["KERAS_BACKEND"] = "tensorflow"  # the user's keras.json may name another
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    advice = None
    try:
        with _quick_imports() if _is_our_process or is_child() else contextlib.nullcontext():
            import tensorflow  # noqa: I001  (first, so that its own error is the one that is seen)
            import keras
    except Exception as error:  # a broken installation fails in many ways, over many lines
        advice = advice_for_broken_tensorflow(error)
    if advice:
        raise UserError(advice)  # not chained to the error, which a study's worker could not send back

    if keras.backend.backend() != "tensorflow":
        raise UserError(
            f"Keras was imported with the {keras.backend.backend()} backend, not TensorFlow. "
            'Restart Python or the kernel, and first set os.environ["KERAS_BACKEND"] = "tensorflow".'
        )
    keras.config.set_floatx("float32")
    keras.config.set_dtype_policy("float32")
    try:
        tensorflow.config.set_visible_devices([], "GPU")  # one sample at a time is slower on a GPU
    except RuntimeError:  # too late, since the caller has used TensorFlow already
        tensorflow.device(CPU).__enter__()


@contextlib.contextmanager
def _quick_imports() -> Iterator[None]:
    """It saves about two seconds, and changes the whole process.

    Python never again searches what is loaded by the end for garbage, which saves one of those seconds.
    """
    blocked = _UNUSED_BY_US - sys.modules.keys()
    for name in blocked:
        sys.modules[name] = None  # type: ignore[assignment]  # importing it now fails
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        for name in blocked:
            del sys.modules[name]
        gc.enable()


def is_keras(thing: object, kind: str) -> bool:
    """Whether it is of the class `keras.<kind>`. Asking does not load Keras."""
    keras_class = getattr(sys.modules.get("keras"), kind, None)
    return keras_class is not None and isinstance(thing, keras_class)


def is_torch(thing: object, kind: str) -> TypeGuard[Any]:
    """Whether it is of the class `torch.<kind>`. Asking does not load PyTorch, and the kit never does."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, operator.attrgetter(kind)(torch))


class LazyModule:
    """Stands for TensorFlow or Keras, and loads both when one of its names is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # tools that inspect a module must not set off the import
            raise AttributeError(attribute)
        load_tensorflow()
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)  # the next use then finds it without this method
        return value


if TYPE_CHECKING:
    import keras
    import tensorflow as tf
else:
    tf = LazyModule("tensorflow")
    keras = LazyModule("keras")

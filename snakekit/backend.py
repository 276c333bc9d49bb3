"""`tf` and `keras`, loaded at first use: the import takes seconds, which `--help` shouldn't pay."""

import contextlib
import functools
import gc
import importlib
import os
import random
import sys
from collections.abc import Iterator
from typing import Any

# One thread: the networks are so small that handing work to a second thread costs more than the work.
_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    # XLA then makes the whole update loop one piece of machine code, not a hundred small ones.
    "XLA_FLAGS": "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000",
}


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """Import without hunting for garbage among objects that stay for good, now or at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@functools.cache
def _load() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"  # the user's keras.json may name another
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with quick_imports(), _hidden("scipy.signal", "matplotlib.pyplot"):
        import keras
        import tensorflow
    keras.config.set_floatx("float32")
    keras.config.set_dtype_policy("float32")
    with contextlib.suppress(RuntimeError):  # too late if the caller has used TensorFlow already
        tensorflow.config.set_visible_devices([], "GPU")  # one sample at a time is slower on a GPU


@contextlib.contextmanager
def _hidden(*modules: str) -> Iterator[None]:
    """Keras imports these where it can, for sound files and galleries: a quarter of its import time."""
    absent = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def seed_keras(seed: int) -> None:
    """Fix the first weights and the dropout of the layers that are built next."""
    keras.utils.set_random_seed(seed)
    # Keras draws each layer's seed from Python's global generator, and so do Dask's threads. Give it its own.
    drawer = sys.modules.get("keras.src.random.seed_generator")
    if hasattr(drawer, "python_random"):
        vars(drawer)["python_random"] = random.Random(seed)


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # tools that inspect a module must not set off the import
            raise AttributeError(attribute)
        _load()
        return getattr(importlib.import_module(self._name), attribute)


tf: Any = _LazyModule("tensorflow")
keras: Any = _LazyModule("keras")

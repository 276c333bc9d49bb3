"""Making a training repeatable."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np

from snakekit.speed.backend import keras
from snakekit.speed.internals import set_seed_source


def seed_keras(seed: int) -> None:
    """Fix the first weights and the dropout of the networks made from now on, and Python's and NumPy's generators."""
    random.seed(seed)
    np.random.seed(seed)
    keras.utils.set_random_seed(seed)
    set_seed_source(random.Random(seed))  # or it is Python's global generator, from which Dask's threads draw too


@contextlib.contextmanager
def keeping_random_numbers() -> Iterator[None]:
    """Afterwards, Python's and NumPy's global generators are as they were, whatever was drawn meanwhile."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)

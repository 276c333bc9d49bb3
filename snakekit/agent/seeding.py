"""Making a training repeatable."""

import random

import numpy as np

from snakekit.speed.backend import keras
from snakekit.speed.internals import set_seed_source


def seed_keras(seed: int) -> None:
    """Fix the first weights and the dropout of the networks made from now on, and Python's and NumPy's generators."""
    random.seed(seed)
    np.random.seed(seed)
    keras.utils.set_random_seed(seed)
    set_seed_source(random.Random(seed))  # or it is Python's global generator, from which Dask's threads draw too

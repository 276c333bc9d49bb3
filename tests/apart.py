"""One process without TensorFlow. There a table is built as users' is: with a stand-in for Keras, and far sooner."""

import functools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from snakelab.checks.findings import in_order
from snakelab.checks.learner import check_learner


def apart(function, *arguments):
    """What it gives in that process, and in our folder. Keep Keras out of there, or all later calls are slow."""
    return _process().submit(_call_in, Path.cwd(), function, arguments).result()


def findings_about(file, moves=None, seed=0):
    return in_order(check_learner(str(file), seed, moves))


@functools.cache
def _process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _call_in(folder, function, arguments):
    os.chdir(folder)
    return function(*arguments)

"""Waiting for several children at once, in a way that Ctrl-C can end."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_OF_ONE_WAIT = 0.2  # before Python 3.14, Windows notices Ctrl-C only between two waits


def side_by_side(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`, with so many calls at a time. Calls that are under way do not hold up the end after Ctrl-C."""
    with ThreadPool(threads) as pool:
        results = pool.imap(function, items)
        while True:
            try:
                yield results.next(SECONDS_OF_ONE_WAIT)
            except multiprocessing.TimeoutError:
                continue
            except StopIteration:
                return

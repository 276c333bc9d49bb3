"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import contextlib
import logging
import os
import queue
import re
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import NamedTuple

import psutil

from snakekit.system.child import Ending, received
from snakekit.system.children import Child
from snakekit.system.console import UserError
from snakelab.studies.job import code_fingerprint

_BYTES_PER_WORKER = 800_000_000


class Workers(NamedTuple):
    """What a study needs of the place where its jobs run, be that this machine or a cluster."""

    submit: Callable[..., Future]  # as an Executor's
    slots: int  # jobs that it can run at once
    are_reachable: Callable[[], bool] = lambda: True


def open_workers(jobs: int | None, cluster: str | None) -> contextlib.AbstractContextManager[Workers]:
    """Workers for a `with` block: the Dask cluster at that address, or else `jobs` processes on this machine.

    Without `jobs` there is a process for each core, as far as the memory goes. They all end with the block.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = jobs or max(1, min(cores, psutil.virtual_memory().available // _BYTES_PER_WORKER))
    return _cluster(cluster) if cluster else _processes(jobs)


@contextlib.contextmanager
def _processes(jobs: int) -> Iterator[Workers]:
    """A thread waits for each call. Its worker is a process of its own, so a killed one costs only that call."""
    workers = [_Worker() for _ in range(jobs)]
    idle: queue.LifoQueue[_Worker] = queue.LifoQueue()  # the one that was used last has TensorFlow loaded
    for worker in workers:
        idle.put(worker)

    def call(function: Callable[..., object], *arguments: object) -> object:
        worker = idle.get()
        try:
            return worker.call(function, arguments)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(jobs) as threads:
        try:
            yield Workers(lambda *work: threads.submit(call, *work), jobs)
        finally:
            for worker in workers:
                worker.close()


class _Worker:
    """A child process that does one call after another. It starts with the first, and again after it has died."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._is_closed = False
        self._starting = threading.Lock()  # or a child could start just after `close`, and hold up the end

    def call(self, function: Callable[..., object], arguments: tuple) -> object:
        """Returns or raises as the function does. If the process dies, it raises BrokenExecutor."""
        with self._starting:
            if self._is_closed:
                raise BrokenExecutor("The study has ended")
            if not self._child:
                self._child = Child(_do_calls, shows_output=True)
            child = self._child
        child.send((function, arguments))
        answer = next(child.answers())
        if isinstance(answer, Ending):
            child.stop()
            self._child = None
            last_line = answer.trace.strip().rpartition("\n")[2]
            raise BrokenExecutor(last_line or f"The worker's process ended with exit code {answer.exit_code}")
        result, error = answer
        if error:
            raise error
        return result

    def close(self) -> None:
        """Stop the process, even in the middle of a call."""
        with self._starting:
            self._is_closed = True
            child = self._child
        if child:
            child.stop()


def _do_calls() -> Iterator[tuple[object, BaseException | None]]:
    """What a worker's process does: for each call that it is sent, it yields the result and the error."""
    while True:
        function, arguments = received()
        try:
            yield function(*arguments), None
        except Exception as error:
            error.add_note(traceback.format_exc())  # pickling drops the traceback, which has the user's line
            yield None, error


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    """The workers of a running Dask cluster. One with other code is refused, since its scores would not be ours."""
    if not re.fullmatch(r"(tcp|tls)://\S+:\d{1,5}", address):
        raise UserError(f"--cluster is {address!r}, but must look like tcp://HOST:PORT, as `dask scheduler` prints.")
    from distributed import Client

    for name in ("distributed", "distributed.client"):  # we say what went wrong, in one line
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, OverflowError):
        raise UserError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    with client:
        try:
            fingerprints = client.run(code_fingerprint, on_error="return")
        except (ImportError, AttributeError):
            fingerprints = {"a worker": None}
        if not fingerprints:
            raise UserError(f"The cluster has no workers. Start some with: dask worker {address} --nthreads 1")
        if odd := ", ".join(worker for worker, code in fingerprints.items() if code != code_fingerprint()):
            raise UserError(f"The code on {odd} is missing or differs from the code here. Copy it; restart the worker.")
        yield Workers(client.get_executor(pure=False).submit, len(fingerprints), lambda: client.status == "running")

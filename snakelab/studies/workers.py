"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import contextlib
import logging
import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing.connection import Connection
from typing import NamedTuple

import psutil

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
    """A pool for each worker, because a killed worker breaks its whole pool. Each job gets an idle one."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    latest: dict[ProcessPoolExecutor, Future] = {}

    def submit(function: Callable[..., object], *arguments: object) -> Future:
        """Start a call in an idle worker, or in a new one. A worker that has died is replaced."""
        idle = next((pool for pool, future in latest.items() if future.done()), None)
        pool = idle or ProcessPoolExecutor(1, context, _start_worker, (lifeline,))
        # On Linux and macOS, a process started now ignores Ctrl-C even before its initialiser has run.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            latest[pool] = pool.submit(function, *arguments)
            return latest[pool]
        except BrokenExecutor:
            latest.pop(pool, None)
            pool.shutdown()
            return submit(function, *arguments)
        finally:
            signal.signal(signal.SIGINT, handler)

    try:
        yield Workers(submit, jobs)
    finally:
        our_end.close()
        for pool in latest:
            pool.shutdown()


def _start_worker(lifeline: Connection) -> None:
    """End this worker when the parent lets go of the pipe, which even kill -9 makes it do."""

    def end_with_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the parent deals with it
    threading.Thread(target=end_with_parent, daemon=True).start()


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

"""The one supervisor of child processes, on the parent's side. child.py has the other side.

A child ends with its parent, and takes the processes that it started with it. Ctrl-C reaches only the parent. Threads
do all reading and writing, and the caller waits in short turns, since Ctrl-C cannot end a long wait on Windows.
"""

import atexit
import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, cast

import psutil

from snakekit.system.child import Ending, Heartbeat, ending_from
from snakekit.system.threads import SECONDS_OF_ONE_WAIT

# Libraries read these once, as they load. PyTorch follows the first and the third.
_THREAD_COUNTS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "BLIS_NUM_THREADS",
    "NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS",
)  # fmt: skip
_START = "import sys; sys.path[:] = sys.argv[1:]; from snakekit.system.child import serve; serve()"
_PROJECT = Path(__file__).resolve().parents[2]
_CREATE_NEW_PROCESS_GROUP = 0x200  # `subprocess` has this name only on Windows

_SECONDS_BETWEEN_LOOKS = 0.05  # at the memory: in that time a process can fill about 100 MB
_SECONDS_BETWEEN_SEARCHES = 0.5  # for the child's own children, which takes a look at every process
_SECONDS_TO_DIE = 5  # a killed process first gives back its memory, and only then its folder


class Child:
    """`function(*arguments)` in a new process. Use it in a `with` block, at whose end the process is stopped.

    The function, its arguments and what it yields are pickled. The child is stopped if it holds more than
    `memory_limit` bytes, together with its own children. With `one_thread`, its libraries compute in one thread.
    With `shows_output`, what it prints goes to our stderr, and so does the trace of a crash.
    """

    def __init__(
        self,
        function: Callable[..., Iterable],
        *arguments: object,
        memory_limit: int | None = None,
        one_thread: bool = True,
        shows_output: bool = False,
    ) -> None:
        self._memory_limit = memory_limit
        self._has_passed_memory_limit = False
        self._to_send: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._is_to_stop = threading.Event()
        self._is_gone = threading.Event()
        self.send((function, arguments))

        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115  (the reading thread closes it)
        self._process = _new_process(one_thread, None if shows_output else self._last_words)
        self._family: set[psutil.Process] = set()
        atexit.register(self.stop)  # after Ctrl-C, a thread other than the main one never leaves its block
        for job in (self._write, self._read, self._guard):
            threading.Thread(target=job, daemon=True).start()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def send(self, message: object) -> None:
        """Give the child something for `child.received()`. It never waits, and an ended child is no error."""
        self._to_send.put(pickle.dumps(message))

    def answers(self) -> Iterator[Any]:
        """What the function yields or tells, as it comes. The last is always an `Ending`."""
        answer = None
        while not isinstance(answer, Ending):
            try:
                answer = self._answers.get(timeout=SECONDS_OF_ONE_WAIT)
            except queue.Empty:
                continue
            yield answer

    def stop(self) -> None:
        """End the child and all that it has started, and wait until they are gone."""
        self._is_to_stop.set()
        while not self._is_gone.wait(SECONDS_OF_ONE_WAIT):
            pass
        atexit.unregister(self.stop)

    def _write(self) -> None:
        with contextlib.suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:  # the answers tell of its end
            while message := self._to_send.get():
                pipe.write(message)
                pipe.flush()

    def _read(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe, self._last_words:
            try:
                while not isinstance(answer := pickle.load(pipe), Ending):
                    if not isinstance(answer, Heartbeat):
                        self._answers.put(answer)
            except (EOFError, pickle.UnpicklingError):  # it has ended, perhaps in the middle of an answer
                answer = self._sudden_ending()
            except Exception as error:  # such as for an object of a class that only the child has
                answer = Ending("raised", f"{type(error).__name__}: {error}")
            self._answers.put(answer)

    def _sudden_ending(self) -> Ending:
        """How a child ended that did not say so itself."""
        self._is_gone.wait(_SECONDS_TO_DIE)  # its pipe closes a moment before it has an exit code
        self.stop()
        if self._has_passed_memory_limit:
            return Ending("memory")
        self._last_words.seek(0)
        return ending_from(self._last_words.read().decode(errors="replace"), self._process.returncode)

    def _guard(self) -> None:
        """Watch the child until it ends, is to stop or takes too much memory. Then leave none of its family alive."""
        try:
            next_search = 0.0
            while self._process.poll() is None and not self._is_to_stop.wait(_SECONDS_BETWEEN_LOOKS):
                if time.monotonic() >= next_search:
                    self._find_family()
                    next_search = time.monotonic() + _SECONDS_BETWEEN_SEARCHES
                if self._memory_limit and sum(map(_memory_of, self._family)) > self._memory_limit:
                    self._has_passed_memory_limit = True
                    break
            self._kill_family()
        finally:
            self._to_send.put(None)
            self._is_gone.set()

    def _find_family(self) -> None:
        """Add the child and its descendants. In a virtual environment on Windows, the real Python is one of them.

        They are remembered, since nothing leads to them any more once their parent has ended.
        """
        self._family = {member for member in self._family if member.is_running()}
        if self._process.poll() is None:  # or its number may be another's by now
            with contextlib.suppress(psutil.Error):
                child = psutil.Process(self._process.pid)
                self._family |= {child, *child.children(recursive=True)}

    def _kill_family(self) -> None:
        self._find_family()
        if sys.platform != "win32":  # there, the child's job object does this
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        self._process.kill()
        self._process.wait()
        deadline = time.monotonic() + _SECONDS_TO_DIE
        while any(map(_memory_of, self._family)) and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _new_process(one_thread: bool, stderr: IO[bytes] | None) -> subprocess.Popen[bytes]:
    """A Python that finds the modules that we find, in a group of its own, which Ctrl-C does not reach."""
    thread_counts = dict.fromkeys(_THREAD_COUNTS, "1") if one_thread else {}
    return subprocess.Popen(
        [sys.executable, "-B", "-P", "-c", _START, *map(str, sys.path), str(_PROJECT)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | thread_counts | {"PYTHONHASHSEED": "0"},  # a set of strings then has the same order each time
        start_new_session=True,  # which Windows ignores
        creationflags=_CREATE_NEW_PROCESS_GROUP if sys.platform == "win32" else 0,
    )


def _memory_of(process: psutil.Process) -> int:
    """The bytes that it really holds, or 0 once it has ended. TensorFlow and PyTorch reserve far more than they use."""
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0

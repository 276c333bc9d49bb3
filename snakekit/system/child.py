"""The child's side of children.py: it runs the function, talks to the parent, and ends when the parent has gone."""

import faulthandler
import os
import pickle
import re
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

from snakekit.system.windows_jobs import end_descendants_with_this_process

_SECONDS_BETWEEN_HEARTBEATS = 0.2
_EXIT_NOTE = "The code called os._exit."
_exit_at_once = os._exit

Cause = Literal[
    "returned",  # the function came to its end
    "raised",  # it raised an exception
    "overran",  # one step used up its processor time
    "waited",  # one step slept for as long
    "stuck",  # one call into machine code did not return
    "exited",  # the code ended the process
    "crashed",  # machine code failed, as with a segmentation fault
    "memory",  # it passed the limit, and the parent stopped it
    "killed",  # from outside
]


class Ending(NamedTuple):
    """How a child's work ended."""

    cause: Cause
    trace: str = ""  # where it was, as Python writes a traceback; innermost first if stuck, exited or crashed
    seconds: float = 0  # the limit that a step passed
    exit_code: int = 0


class Heartbeat:
    """A message that says nothing. Sending it fails once the parent has gone, however that came about."""


class _Parent:
    """The pipes to the parent. They are moved away from stdin and stdout, which the function may use."""

    def __init__(self) -> None:
        self.inbox = os.fdopen(os.dup(0), "rb")
        self.outbox = os.fdopen(os.dup(1), "wb")
        self.last_words = os.dup(2)
        self.one_at_a_time = threading.Lock()
        self.child_id = os.getpid()
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)  # input() meets the end of a file
        os.dup2(2, 1)
        sys.stdout = sys.stderr  # which holds nothing back that a kill would lose


_parent: _Parent  # only a child has one


def serve() -> NoReturn:
    """The whole life of a child: run the function that the parent sends, and send back what it yields."""
    global _parent
    _parent = _Parent()
    if sys.platform == "win32":
        end_descendants_with_this_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an editor's stop button may send it to every process
    faulthandler.enable(_parent.last_words)
    setattr(os, "_exit", _exit_with_a_note)  # noqa: B010  (the name is Python's, and no private one of ours)
    threading.Thread(target=_beat, daemon=True).start()
    try:
        function, arguments = received()
        for answer in function(*arguments):
            tell(answer)
    except BaseException:
        end(Ending("raised", traceback.format_exc()))
    end(Ending("returned"))


def is_child() -> bool:
    """Whether this process was started by children.py."""
    return "_parent" in globals()


def received() -> Any:
    """The next thing that the parent sends. It waits for that."""
    try:
        return pickle.load(_parent.inbox)
    except EOFError:
        _end_with_descendants()


def tell(answer: object) -> None:
    """Send the parent an answer, as yielding it does. Any thread may."""
    message = pickle.dumps(answer)
    try:
        with _parent.one_at_a_time:
            _parent.outbox.write(message)
            _parent.outbox.flush()
    except OSError:
        _end_with_descendants()


def end(ending: Ending) -> NoReturn:
    """Tell the parent how the work ended, and end at once, whatever other threads are doing."""
    tell(ending)
    _end_with_descendants()


def drop_output() -> None:
    """From now on prints go nowhere, and `breakpoint()` does nothing."""
    sys.breakpointhook = lambda *_, **__: None
    nowhere = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    sys.stdout = sys.stderr = nowhere
    for stream in (1, 2):
        os.dup2(nowhere.fileno(), stream)


def end_if_stuck_for(seconds: float) -> None:
    """End the process unless this is called again in time. It works even while machine code holds up every thread."""
    seconds = min(seconds, threading.TIMEOUT_MAX - 1)  # which is 49 days on Windows
    faulthandler.dump_traceback_later(seconds, file=_parent.last_words, exit=True)


def ending_from(last_words: str, exit_code: int) -> Ending:
    """For the parent: how a child ended that could not tell it, from what it wrote to its stderr."""
    escape = r"\\(x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8})"  # as faulthandler writes a letter that is not ASCII
    trace = re.sub(escape, lambda found: chr(int(found[1][1:], 16)), last_words)
    cause: Cause
    if "Timeout (" in trace:
        cause = "stuck"
    elif _EXIT_NOTE in trace:
        cause = "exited"
    elif "Fatal Python error" in trace or "Windows fatal exception" in trace:
        cause = "crashed"
    elif exit_code < 0 or sys.platform == "win32":
        cause = "killed"
    else:
        cause = "exited"
    return Ending(cause, trace, exit_code=exit_code)


def _exit_with_a_note(status: int) -> NoReturn:
    """Stands in for `os._exit`. On Windows, the exit code alone does not tell that from being killed."""
    if os.getpid() == _parent.child_id:  # and not a fork of it
        os.write(_parent.last_words, f"{_EXIT_NOTE}\n".encode())
        faulthandler.dump_traceback(_parent.last_words, all_threads=False)
    _exit_at_once(status)


def _beat() -> NoReturn:
    while True:
        time.sleep(_SECONDS_BETWEEN_HEARTBEATS)
        tell(Heartbeat())


def _end_with_descendants() -> NoReturn:
    if sys.platform != "win32":  # there, the job object does this
        os.killpg(0, signal.SIGKILL)  # our own group, which the parent made for us
    _exit_at_once(0)

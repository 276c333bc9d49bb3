"""Running a student's code in a process of its own, so that whatever it does ends as a finding."""

import contextlib
import faulthandler
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NoReturn, cast

from snakekit.system.console import UserError, say_aside
from snakekit.system.installation import advice_for_import
from snakekit.user_code.places import Line, users_lines
from snakelab.checks.findings import Finding, cut_short, error, out_of_time

_START = "import sys; sys.path[:] = sys.argv[1:]; from snakelab.checks.process import serve; serve()"
_PROJECT = Path(__file__).resolve().parents[2]
_TICK = 0.2  # seconds between two looks at the clocks


@contextlib.contextmanager
def started(function: Callable[..., Iterable], *arguments: object, seconds: float) -> Iterator[tuple[Iterator, Any]]:
    """Run `function(*arguments)` in a new process, and give the findings and texts that it yields, and a way to send.

    If it raises, hangs or ends the process, the last is an error. It has `seconds` of processor time from its start,
    and again from each call of `progress`; loading libraries does not count. It may sleep for as long again.
    """
    command = [sys.executable, "-B", "-P", "-c", _START, *map(str, sys.path), str(_PROJECT)]

    def answers() -> Iterator:
        for message in map(json.loads, filter(bytes.strip, child.stdout or ())):
            if message is None:
                return
            yield Finding(*message) if isinstance(message, list) else message
        code = child.wait()
        last_words.seek(0)
        yield _sudden_end(last_words.read().decode(errors="replace"), code)

    def send(message: object) -> None:
        with contextlib.suppress(OSError):  # it has ended, which the answers tell
            os.write(cast(IO, child.stdin).fileno(), pickle.dumps(message))

    streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with tempfile.TemporaryFile() as last_words, subprocess.Popen(command, stderr=last_words, **streams) as child:
        try:
            send((function, arguments, seconds))
            yield answers(), send
        finally:
            _kill(child.pid)


def run_apart(function: Callable[..., Iterable], *arguments: object, seconds: float, is_quiet: bool) -> list[Finding]:
    findings = []
    with started(function, *arguments, seconds=seconds) as (answers, _):
        for answer in answers:
            if isinstance(answer, Finding):
                findings.append(answer)
            elif not is_quiet:
                say_aside(f"{answer} ...")
    return findings


def _kill(process: int) -> None:
    """With those that it has started, where the system allows."""
    with contextlib.suppress(OSError):
        os.killpg(process, signal.SIGKILL) if os.name == "posix" else os.kill(process, signal.SIGTERM)


class _Child:
    def __init__(self) -> None:
        self.seconds = self.worked = self.waited = 0.0
        self.inbox = os.fdopen(os.dup(0), "rb")
        self._messages = os.fdopen(os.dup(1), "wb")
        self._last_words = os.dup(2)
        faulthandler.enable(self._last_words)

    def send(self, message: object) -> None:
        self._messages.write(b"\n" if message == "" else json.dumps(message).encode() + b"\n")
        self._messages.flush()

    def end(self, *findings: Finding) -> NoReturn:
        for message in (*findings, None):
            self.send(message)
        os._exit(0)

    def watch(self) -> None:
        while max(self.worked, self.waited) < self.seconds:
            # For one long call of C, during which this thread cannot run.
            faulthandler.dump_traceback_later(5 * self.seconds + 60, file=self._last_words, exit=True)
            before = time.process_time() - time.thread_time()
            time.sleep(_TICK)
            used = time.process_time() - time.thread_time() - before
            stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident or 0])
            trace = "".join(stack.format())
            own = users_lines(trace)
            if "<frozen importlib" not in trace.rpartition(str(own[-1].file) if own else "serve")[2]:
                self.worked += used
                self.waited += _TICK if own and used < _TICK / 100 else 0
            try:
                self.send("")
            except OSError:  # the parent has gone
                _kill(os.getpid())
        if self.worked < self.seconds:
            self.end(out_of_time(f"The code waited for {self.waited:.0f} seconds{_where(own)}. Take out that wait."))
        used_up = f"The code was stopped after {self.seconds:g} seconds of processor time{_where(own)}."
        self.end(out_of_time(f"{used_up} It is too slow, or a loop never ends."))


_child: _Child | None = None


def progress(text: str = "", seconds: float = 0) -> None:
    """In a function that runs apart: start the time limit anew, or another one, and say what it does now."""
    if _child:
        _child.worked = _child.waited = 0
        _child.seconds = seconds or _child.seconds
        if text:
            _child.send(text)


def count_only(seconds: float) -> None:
    """Only so much of the time until now was the student's own."""
    cast(_Child, _child).worked = seconds


def received() -> Any:
    """In a function that runs apart: the next thing that the parent sends."""
    return pickle.load(cast(_Child, _child).inbox)


def serve() -> None:
    global _child
    _child = _Child()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with, and no fault of the student's
    sys.breakpointhook = lambda *_, **__: None
    sys.stdout = sys.stderr = Path(os.devnull).open("w+", encoding="utf-8")  # noqa: SIM115
    for stream in (0, 1, 2):  # input() meets the end of a file, and prints are dropped
        os.dup2(sys.stdout.fileno(), stream)
    try:
        function, arguments, _child.seconds = received()
        threading.Thread(target=_child.watch, daemon=True).start()
        for answer in function(*arguments):
            _child.send(answer)
    except BaseException as exception:
        _child.end(error_for(exception))
    _child.end()


def error_for(exception: BaseException) -> Finding:
    if isinstance(exception, ImportError) and (advice := advice_for_import(exception)):
        return cut_short(advice)
    if isinstance(exception, UserError) and "No module named" in str(exception):
        return cut_short(str(exception).replace("Fix that line.", "Install that package, or add that file."))
    if isinstance(exception, UserError):
        return error(str(exception))
    where = _where(users_lines(exception))
    if isinstance(exception, MemoryError):
        return cut_short(f"The computer ran out of memory{where}.")
    if isinstance(exception, SystemExit):
        return error(f"The code ended the program{where}. Take out that exit.")
    if isinstance(exception, EOFError):
        return error(f"The code waits for input{where}, and a check has no keyboard. Take out that input.")
    text = re.sub(r"\x1b\[\d+m", "", " ".join(str(exception).split()))  # Keras writes in bold
    finding = cut_short if isinstance(exception, ModuleNotFoundError) else error
    return finding(f"The code raised an exception{where}. {type(exception).__name__}: {text[:500]}")


def _sudden_end(last_words: str, code: int) -> Finding:
    escape = r"\\(x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8})"  # as Python writes a letter that is not ASCII here
    where = _where(users_lines(re.sub(escape, lambda found: chr(int(found[1][1:], 16)), last_words))[::-1])
    if "Timeout (" in last_words:
        return out_of_time(f"The code was stopped in a call that did not return{where}.")
    if code < 0 and not where:
        return cut_short(f"The process was killed (signal {-code}), perhaps for lack of memory.")
    return error(f"The code ended its process{where}, with exit code {code}, before the check was finished.")


def _where(own: list[Line]) -> str:
    callers = [line for line in own if line.file != own[-1].file]
    places = [f"`{name}`, {file.name} line {number}" for file, number, name in [*own[-1:], *callers[-1:]]]
    return " in " + ", called from ".join(places) if own else ""

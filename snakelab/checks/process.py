"""Running a student's code in a child process, so that whatever it does ends as a finding."""

import contextlib
import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from snakekit.system import child
from snakekit.system.child import Ending, received
from snakekit.system.console import UserError, say_aside
from snakekit.system.installation import advice_for_import
from snakekit.system.step_clock import Activity, StepClock
from snakekit.user_code.places import Line, users_lines
from snakelab.checks.findings import Finding, cut_short, error, out_of_time, process_ended

if TYPE_CHECKING:
    from snakekit.system.children import Child

__all__ = [
    "MEMORY_LIMIT", "count_move", "count_only", "error_for", "findings_apart", "progress", "received", "run_apart",
    "started",
]  # fmt: skip

_GIGABYTE = 10**9
MEMORY_LIMIT = 2 * _GIGABYTE  # TensorFlow and PyTorch together take about half of that
_LONGEST_ERROR = 500  # characters; Keras' errors can fill a screen

_SECONDS_BETWEEN_COUNTS = 5  # on the screen; it changes no finding

_clock: StepClock | None = None  # only a child has one
_moves = 0  # since the last words of progress
_count_due_at = 0.0


@contextlib.contextmanager
def started(
    function: Callable[..., Iterable], *arguments: object, seconds: float, one_thread: bool = True
) -> Iterator[tuple[Iterator[Any], Callable[[object], None]]]:
    """Run `function(*arguments)` in a new process. Gives what it yields, and a way to send to its `received()`.

    One step may use `seconds` of processor time, and may sleep for as long; loading libraries does not count. Each
    call of `progress` begins a new step. Unless the function returns, the last answer is a Finding with the status
    "error", and one of these kinds:

        "error"          it raised an exception
        "out of time"    one step passed its limit
        "process ended"  it ended its own process
        "cut short"      it passed MEMORY_LIMIT, was killed, crashed Python or lacks a package: no mark may be lost
    """
    from snakekit.system.children import Child  # late, since a child loads this file too, and needs no psutil

    work = function, arguments, seconds
    with Child(_run_watched, *work, memory_limit=MEMORY_LIMIT, one_thread=one_thread) as process:
        yield _answers_of(process), process.send


def run_apart(
    function: Callable[..., Iterable], *arguments: object, seconds: float, is_quiet: bool, one_thread: bool = True
) -> list[Finding]:
    """All of `findings_apart`."""
    return list(findings_apart(function, *arguments, seconds=seconds, is_quiet=is_quiet, one_thread=one_thread))


def findings_apart(
    function: Callable[..., Iterable], *arguments: object, seconds: float, is_quiet: bool, one_thread: bool = True
) -> Iterator[Finding]:
    """Those of a function that is run as by `started`, as they come. Unless `is_quiet`, its progress is shown."""
    with started(function, *arguments, seconds=seconds, one_thread=one_thread) as (answers, _):
        for answer in answers:
            if isinstance(answer, Finding):
                yield answer
            elif not is_quiet:
                say_aside(f"{answer} ...")


def progress(text: str = "", seconds: float = 0) -> None:
    """In a function that runs apart: begin a new step, with a new limit if one is given, and say what it does."""
    global _moves, _count_due_at
    if _clock:
        _clock.begin_step()
        _clock.seconds = seconds or _clock.seconds
        if text:
            child.tell(text)
            _moves = 0
            _count_due_at = time.monotonic() + _SECONDS_BETWEEN_COUNTS


def count_move() -> None:
    """Begin a new step, since slow code has not hung. Now and then, show how many moves it has made."""
    global _moves, _count_due_at
    progress()
    _moves += 1
    if _clock and time.monotonic() > _count_due_at:
        child.tell(f"  {_moves:,} moves")
        _count_due_at = time.monotonic() + _SECONDS_BETWEEN_COUNTS


def count_only(seconds: float) -> None:
    """Only so much of the time until now was the student's own."""
    if _clock:
        _clock.worked = seconds


def _run_watched(function: Callable[..., Iterable], arguments: tuple, seconds: float) -> Iterator:
    """What the child does. An exception is put into words here, where its class and its traceback are known."""
    global _clock
    child.drop_output()
    _clock = StepClock(seconds, _activity_in)
    try:
        yield from function(*arguments)
    except BaseException as exception:
        yield error_for(exception)


def _activity_in(trace: str) -> Activity:
    """Loading a library is free. The user's own module is not, even while it is being imported."""
    own = users_lines(trace)
    below_own_code = trace.rpartition(str(own[-1].file))[2] if own else trace
    if "<frozen importlib" in below_own_code:
        return "free"
    return "watched" if own else "other"


def _answers_of(process: "Child") -> Iterator[Any]:
    for answer in process.answers():
        if not isinstance(answer, Ending):
            yield answer
        elif answer.cause != "returned":
            yield _finding_for(answer)


def _finding_for(ending: Ending) -> Finding:
    """Words for a child that did not come to its end."""
    own = users_lines(ending.trace)
    is_innermost_first = ending.cause in ("stuck", "exited", "crashed")
    where = _where(own[::-1] if is_innermost_first else own)
    match ending.cause:
        case "overran":
            stopped = f"The code was stopped after {ending.seconds:g} seconds of processor time{where}."
            return out_of_time(f"{stopped} It is too slow, or a loop never ends.")
        case "waited":
            return out_of_time(f"The code waited for {ending.seconds:g} seconds{where}. Take out that wait.")
        case "stuck":
            return out_of_time(f"The code was stopped in a call that did not return{where}.")
        case "memory":
            limit = f"{MEMORY_LIMIT / _GIGABYTE:g} GB of memory"
            return cut_short(f"The code was stopped because it took more than {limit}. Make it keep less.")
        case "raised":  # outside the function, so in our own code
            return cut_short(f"The code could not be run. {ending.trace.splitlines()[-1]}")
        case "crashed":
            return cut_short(f"Python itself crashed{where}. That is seldom the fault of such code, so try again.")
        case "exited":
            how = f"with exit code {ending.exit_code}, before the check was finished"
            return process_ended(f"The code ended its process{where}, {how}.")
    how = f"signal {-ending.exit_code}" if ending.exit_code < 0 else f"exit code {ending.exit_code}"
    return cut_short(f"The process was killed ({how}), perhaps for lack of memory.")


def error_for(exception: BaseException) -> Finding:
    """Words for an exception, with the user's line. What this computer lacks is "cut short", and no fault."""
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
    one_line = " ".join(str(exception).split())
    text = re.sub(r"\x1b\[\d+m", "", one_line)  # Keras writes in bold
    message = f"The code raised an exception{where}. {type(exception).__name__}: {text[:_LONGEST_ERROR]}"
    return cut_short(message) if isinstance(exception, ModuleNotFoundError) else error(message)


def _where(own: list[Line]) -> str:
    """The innermost of the user's lines, and the last line in another of their files that led to it."""
    if not own:
        return ""
    callers = [line for line in own if line.file != own[-1].file]
    places = [f"`{name}`, {file.name} line {number}" for file, number, name in [own[-1], *callers[-1:]]]
    return " in " + ", called from ".join(places)

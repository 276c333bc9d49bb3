"""In a child process: the clock that catches a hang. It counts processor time, so a busy computer changes nothing."""

import contextlib
import gc
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Literal

from snakekit.system import child

# What the main thread is doing. Work counts unless it is "free", and sleep counts only in "watched" code.
Activity = Literal["watched", "other", "free"]

_TICK = 0.2  # seconds between two looks at the main thread
_ASLEEP_BELOW = _TICK / 100  # seconds of processor time in one tick
# Machine code can keep this clock's thread from running. Then only real time can be counted, so it is generous.
_STUCK_FACTOR = 5
_STUCK_EXTRA_SECONDS = 60


class StepClock:
    """Ends the child when one step has worked for `seconds`, or has slept for as long.

    `activity_in` is given the main thread's traceback, as text, several times a second.
    """

    def __init__(self, seconds: float, activity_in: Callable[[str], Activity]) -> None:
        self.seconds = seconds
        self.worked = 0.0
        self._waited = 0.0
        self._activity_in = activity_in
        threading.Thread(target=self._watch, daemon=True).start()

    def begin_step(self) -> None:
        """Count from 0 again."""
        self.worked = 0.0
        self._waited = 0.0

    def _watch(self) -> None:
        while True:
            child.end_if_stuck_for(_STUCK_FACTOR * self.seconds + _STUCK_EXTRA_SECONDS)
            before = _time_of_other_threads()
            time.sleep(_TICK)
            used = _time_of_other_threads() - before
            trace = _trace_of_main_thread()
            activity = self._activity_in(trace)
            if activity != "free":
                self.worked += used
            if activity == "watched" and used < _ASLEEP_BELOW:
                self._waited += _TICK
            if self.worked >= self.seconds:
                child.end(child.Ending("overran", trace, self.seconds))
            if self._waited >= self.seconds:
                child.end(child.Ending("waited", trace, self.seconds))


def _time_of_other_threads() -> float:
    return time.process_time() - time.thread_time()


def _trace_of_main_thread() -> str:
    with _no_garbage_collection():
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        return "".join(traceback.format_stack(frame))


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Python 3.11 may collect just as it hands over another thread's frame, and crashes if that thread then returns."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()

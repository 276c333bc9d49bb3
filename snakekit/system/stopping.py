"""Ctrl-C, SIGTERM and a closed terminal or window become a request that loops honour where it is safe."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Self

_Handler = Callable[[int, FrameType | None], object] | int | None

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # the last two: a closed terminal, on Unix and on Windows
_EXIT_BY_SIGNAL = 128  # a shell adds the signal's number to this


class StopRequest:
    """While entered, the first signal only sets `requested`, so that a loop can save its work and end where it is safe.

    A second signal raises KeyboardInterrupt at once. Outside the main thread, which alone gets signals, none is caught.
    """

    def __init__(self) -> None:
        self.requested = False
        self.exit_code = 0  # for the program to end with; 0 until a signal has come
        self.on_signal: Callable[[], None] = lambda: None  # called for the first
        self._old_handlers: dict[int, _Handler] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _signals_to_catch():
                self._old_handlers[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._old_handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, _: object) -> None:
        is_first = not self.exit_code
        if is_first:
            self.requested = True
            self.exit_code = _EXIT_BY_SIGNAL + number
            self.on_signal()
        elif signal.Signals(number).name != "SIGHUP":  # the terminal and the shell each send one of those
            raise KeyboardInterrupt


def _signals_to_catch() -> list[int]:
    """Those that this system has. A SIGHUP that is ignored, as under nohup, stays ignored."""
    numbers = {name: getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)}
    if "SIGHUP" in numbers and signal.getsignal(numbers["SIGHUP"]) == signal.SIG_IGN:
        del numbers["SIGHUP"]
    return list(numbers.values())

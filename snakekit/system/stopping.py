"""Ctrl-C, SIGTERM and a closed terminal or window become a request that loops honour where it is safe."""

import signal
import threading
from collections.abc import Callable
from typing import Any, Self


class StopRequest:
    """While entered, the first signal sets `requested`, which loops honour where it is safe. A second interrupts."""

    def __init__(self) -> None:
        self.requested = False
        self.exit_code = 0
        self.on_signal: Callable[[], None] = lambda: None  # called for the first
        self._old_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):  # the last two: a closed terminal
                number = getattr(signal, name, None)
                if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # as under nohup
                    self._old_handlers[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._old_handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, _: object) -> None:
        if self.exit_code:
            if signal.Signals(number).name == "SIGHUP":  # the terminal and the shell each send one
                return
            raise KeyboardInterrupt
        self.requested = True
        self.exit_code = 128 + number
        self.on_signal()

"""A thread that calls a function every 50 ms. It is no threading.Thread, which the script would find among its own."""

from __future__ import annotations

import _thread
import contextlib
import threading
from typing import Callable, Iterator

PERIOD_SECONDS = 0.05


class Watcher:
    def __init__(self, look: Callable[[], bool]) -> None:
        """`look` must not block, and returns whether to go on."""
        self._look = look
        self._leave, self._left = threading.Event(), threading.Event()
        self._left.set()

    def start(self) -> None:
        self._leave, self._left = threading.Event(), threading.Event()
        _thread.start_new_thread(self._run, (self._leave, self._left))

    def _run(self, leave: threading.Event, left: threading.Event) -> None:
        try:
            while not leave.wait(PERIOD_SECONDS) and self._look():
                pass
        finally:
            left.set()

    @contextlib.contextmanager
    def absent(self) -> Iterator[None]:
        """A profiler traces the Python threads that exist as it starts, and this one would pollute the profile."""
        self._leave.set()
        self._left.wait(1)
        try:
            yield
        finally:
            self.start()

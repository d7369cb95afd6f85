"""Ends the capture while Python is still whole, also in multiprocessing's children, which skip atexit."""

from __future__ import annotations

import atexit
import os
import sys
from typing import Callable

from ._library import c

first: list[Callable[[], None]] = []
_armed_in = 0


def _finish() -> None:
    for function in first:
        function()
    c.npucollect_finish()


def come_first() -> None:
    """Handlers run newest first, and torch_npu's, which shuts the device down, must find our work done."""
    atexit.unregister(_finish)
    atexit.register(_finish)


def arm() -> None:
    """Call in each process that may have something to save."""
    global _armed_in
    if _armed_in == os.getpid():
        return
    _armed_in = os.getpid()
    atexit.register(_finish)
    util = sys.modules.get("multiprocessing.util")
    if util is not None:
        util.Finalize(None, _finish, exitpriority=0)
        # A child clears its finalizers as it starts, and then runs these.
        util.register_after_fork(_finish, lambda finish: util.Finalize(None, finish, exitpriority=0))

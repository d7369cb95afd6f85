"""Mark up a Python program for npucollect, and start and stop its capture.

    with npucollect.span("prefill", domain="Request", tokens=512):
        ...
    npucollect.metric("queue", len(waiting))
    npucollect.step()

While no capture is open, these do nothing. npucollect.h has the full contract.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
from typing import Any, Callable

from . import _exit, _library
from ._analysis import analyse, tensorboard_trace_handler
from ._library import c

__all__ = ["ERROR", "INFO", "DETAILED", "VERBOSE", "start", "stop", "capturing", "step", "enabled", "span", "event",
           "metric", "metric_add", "metadata", "set_rank", "on_capture_start", "on_capture_stop", "on_metrics_start",
           "on_metrics_stop", "analyse", "tensorboard_trace_handler"]

ERROR, INFO, DETAILED, VERBOSE = 10, 20, 30, 40

_INTEGER, _REAL, _TEXT = range(3)
_callbacks: list[Any] = []  # kept for good: the library's thread may be inside one that was replaced


class _Observer:
    """The PyTorch hook replaces this, to follow what the program asks for."""

    def step(self) -> None:
        c.npucollect_step()

    def started(self) -> None:
        pass

    def stopping(self) -> None:
        pass


_observer = _Observer()


def _bytes(text: object) -> bytes:
    return str(text).encode("utf-8", "backslashreplace")


def _attributes(values: dict[str, object]) -> tuple[Any, int]:
    _exit.arm()
    array = (_library.Attribute * len(values))()
    for attribute, (key, value) in zip(array, values.items()):
        attribute.key = _bytes(key)
        if isinstance(value, int) and -2**63 <= value < 2**63:
            attribute.type, attribute.integer = _INTEGER, value
        elif isinstance(value, float):
            attribute.type, attribute.real = _REAL, value
        else:
            attribute.type, attribute.text = _TEXT, _bytes(value)
    return array, len(values)


def start(directory: str | os.PathLike[str] | None = None) -> bool:
    """Open a capture. False when one was open already; OSError when it cannot be written."""
    _exit.arm()
    result = c.npucollect_start(None if directory is None else os.fsencode(directory))
    if result < 0:
        raise OSError(f"npucollect cannot start a capture in {directory or 'its output folder'}")
    _observer.started()
    return bool(result != _library.UNCHANGED)


def stop() -> bool:
    """Close the capture. False when none was open."""
    _observer.stopping()
    return c.npucollect_stop() in (_library.OK, _library.PENDING)


def capturing() -> bool:
    return bool(c.npucollect_capturing())


def step() -> None:
    """End one step and begin the next. Once this is called, the PyTorch hook stops counting optimizer steps."""
    _exit.arm()
    _observer.step()


def enabled(level: int = INFO, domain: str = "default") -> bool:
    return bool(c.npucollect_enabled(level, _bytes(domain)))


class span(contextlib.ContextDecorator):
    """A stretch of time, as a context manager or a decorator. `attributes` may be added to until it ends."""

    def __init__(self, name: str, domain: str = "default", level: int = INFO, **attributes: object) -> None:
        self.attributes = attributes
        self._given = (name, domain, level)
        self._point = (level, _bytes(domain), _bytes(name))
        self._span = _library.Span()

    def _recreate_cm(self) -> span:
        fresh = span(*self._given)
        fresh.attributes.update(self.attributes)
        return fresh

    def __enter__(self) -> span:
        c.npucollect_span_begin(ctypes.byref(self._span), *self._point)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._span.start_ns:
            c.npucollect_span_record(ctypes.byref(self._span), *_attributes(self.attributes))


def event(name: str, domain: str = "default", level: int = INFO, **attributes: object) -> None:
    if enabled(level, domain):
        c.npucollect_event(level, _bytes(domain), _bytes(name), *_attributes(attributes))


def metric(name: str, value: float, domain: str = "default", level: int = INFO, **attributes: object) -> None:
    """Record a metric's present value."""
    if enabled(level, domain):
        c.npucollect_metric(level, _bytes(domain), _bytes(name), float(value), *_attributes(attributes))


def metric_add(name: str, amount: float = 1, domain: str = "default", level: int = INFO, **attributes: object) -> None:
    """Add to a metric's total."""
    if enabled(level, domain):
        c.npucollect_metric_add(level, _bytes(domain), _bytes(name), float(amount), *_attributes(attributes))


def metadata(key: str, value: object) -> None:
    """Keep any JSON value in profiler_metadata.json."""
    if c.npucollect_metadata_json(_bytes(key), _bytes(json.dumps(value))) != _library.OK:
        raise ValueError(f"npucollect cannot store the metadata {key!r} as JSON")


def set_rank(rank: int, world_size: int) -> None:
    if c.npucollect_set_rank(rank, world_size) != _library.OK:
        raise ValueError(f"rank {rank} is not within a world of {world_size}")


def _on(moment: int, function: Callable[[], object] | None) -> None:
    def call(_context: object) -> None:
        assert function is not None
        function()

    _exit.arm()
    _callbacks.append(_library.Callback(call) if function else ctypes.cast(0, _library.Callback))
    c.npucollect_on(moment, _callbacks[-1], None)


def on_capture_start(function: Callable[[], object] | None) -> None:
    """Call `function`, on the library's thread, when recording has begun. None removes it."""
    _on(0, function)


def on_capture_stop(function: Callable[[], object] | None) -> None:
    _on(1, function)


def on_metrics_start(function: Callable[[], object] | None) -> None:
    """Call `function` when the settings file's metric_enable is switched on."""
    _on(2, function)


def on_metrics_stop(function: Callable[[], object] | None) -> None:
    _on(3, function)


_exit.arm()

"""The lines that were running. torch.profiler knows them, but its trace has only each function's first line."""

from __future__ import annotations

import os
from typing import Any, Iterator


def _calls(profiler: Any) -> Iterator[tuple[int, int]]:
    """When each Python or built-in function was called, and from which line of its caller."""
    events = list(profiler.profiler.kineto_results.experimental_event_tree())
    while events:
        event = events.pop()
        events += event.children
        caller = getattr(event.extra_fields, "caller", None)
        if caller is not None:
            yield event.start_time_ns, caller.line_number


def add_to_trace(profiler: Any, path: str) -> None:
    """Gives the trace a last member, callerLines. PyTorch promises no event tree, and without one it stays as it is."""
    try:
        numbers = ",".join(f"{start},{line}" for start, line in _calls(profiler))
    except (AttributeError, RuntimeError, TypeError):
        return
    with open(path, "r+b") as trace:
        start = trace.seek(max(os.path.getsize(path) - 64, 0))
        tail = trace.read().rstrip()
        if tail.endswith(b"}"):
            trace.seek(start + len(tail) - 1)
            trace.write(f', "callerLines": [{numbers}]}}\n'.encode())

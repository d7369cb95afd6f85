"""Loads libnpucollect and declares its functions."""

from __future__ import annotations

import ctypes
import json
import os
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_void_p
from typing import Any

PREFIX = os.path.normpath(os.path.join(os.path.realpath(__file__), *[os.pardir] * 5))
_SONAME = "libnpucollect.so.0"
OK, UNCHANGED, PENDING, FAILED, INVALID = 0, 1, 2, -1, -2


class Attribute(ctypes.Structure):
    _fields_ = [("key", c_char_p), ("type", c_int), ("integer", c_int64), ("real", c_double), ("text", c_char_p)]


class Span(ctypes.Structure):
    _fields_ = [("start_ns", c_int64), ("domain", c_char_p), ("name", c_char_p), ("level", c_int)]


Callback = ctypes.CFUNCTYPE(None, c_void_p)

_POINT = [c_int, c_char_p, c_char_p]
_ATTRIBUTES = [POINTER(Attribute), c_size_t]
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "start": (c_int, [c_char_p]),
    "stop": (c_int, []),
    "capturing": (c_uint, []),
    "step": (None, []),
    "enabled": (c_int, [c_int, c_char_p]),
    "span_begin": (None, [POINTER(Span), *_POINT]),
    "span_record": (None, [POINTER(Span), *_ATTRIBUTES]),
    "event": (None, [*_POINT, *_ATTRIBUTES]),
    "metric": (None, [*_POINT, c_double, *_ATTRIBUTES]),
    "metric_add": (None, [*_POINT, c_double, *_ATTRIBUTES]),
    "metadata_json": (c_int, [c_char_p, c_char_p]),
    "set_rank": (c_int, [c_int, c_int]),
    "on": (c_int, [c_int, Callback, c_void_p]),
    "folder": (c_int, [c_char_p, c_size_t]),
    "settings": (c_int, [c_char_p, c_size_t]),
    "next_folder": (c_int, []),
    "yield_device": (None, []),
    "finish": (None, []),
}


def _load() -> ctypes.CDLL:
    places = [os.environ.get("NPUCOLLECT_LIBRARY", "")] + [os.path.join(PREFIX, d, _SONAME) for d in ("lib", "lib64")]
    library = ctypes.CDLL(next((place for place in places if os.path.isfile(place)), _SONAME))
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, "npucollect_" + name)
        function.restype, function.argtypes = result, arguments
    return library


c = _load()


def folder() -> str | None:
    """The open capture's folder."""
    reply = ctypes.create_string_buffer(4096)
    return os.fsdecode(reply.value) if c.npucollect_folder(reply, len(reply)) == OK else None


def settings() -> dict[str, Any] | None:
    reply = ctypes.create_string_buffer(65536)
    return dict(json.loads(reply.value)) if c.npucollect_settings(reply, len(reply)) == OK else None


def warn(text: str) -> None:
    try:
        sys.stderr.write(f"npucollect: warning: {text}\n")
    except (OSError, ValueError, AttributeError):
        pass

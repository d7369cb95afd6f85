"""Says in a capture's folder what a source gave, as collect/common/outcome.c does for the library's sources."""

from __future__ import annotations

import contextlib
import json
import os

CAPTURED, EMPTY, FAILED = "captured", "empty", "failed"


def _path(folder: str, source: str) -> str:
    return os.path.join(folder, f"outcome_{source}.json")


def write(folder: str, source: str, state: str, text: str) -> None:
    temporary = f"{_path(folder, source)}.{os.getpid()}.tmp"
    with contextlib.suppress(OSError):
        with open(temporary, "w", encoding="utf-8", errors="replace",
                  opener=lambda path, flags: os.open(path, flags, 0o664)) as file:
            json.dump({"state": state, "text": text[:1000]}, file, ensure_ascii=False)
        os.replace(temporary, _path(folder, source))


def remove(folder: str, source: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(_path(folder, source))

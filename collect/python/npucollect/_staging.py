"""torch_npu writes only below a real path of plain characters, and says nothing that we could catch when it refuses."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile

_PLAIN = re.compile("[-./_~ 0-9A-Za-z\u4e00-\u9fa5]*")


def accepts(path: str) -> bool:
    return _PLAIN.fullmatch(os.path.realpath(path)) is not None


def make(near: str) -> str:
    """A new folder that it accepts: in `near`, else above that on the same file system, else a temporary one."""
    parents = [os.path.realpath(near)]
    while not os.path.ismount(parents[-1]) and os.path.dirname(parents[-1]) != os.sep:
        parents.append(os.path.dirname(parents[-1]))
    for parent in filter(accepts, [*parents, tempfile.gettempdir(), "/tmp"]):
        with contextlib.suppress(OSError):
            return tempfile.mkdtemp(prefix=".npucollect-", dir=parent)
    raise OSError(f"torch_npu refuses the characters of {near}, and no other folder can be written")

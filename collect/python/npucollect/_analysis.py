"""Stand-ins for torch_npu's analyse() and tensorboard_trace_handler() that run npuanalyse."""

from __future__ import annotations

import atexit
import contextlib
import glob
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from typing import Any, Callable, Sequence

from . import _staging
from ._library import PREFIX, warn

_PARTIAL = 3
# Every rank of a host starts its analysis at the same moment, beside the training.
_BESIDE_TRAINING = ["-j", "2", "--memory", "2G"]
_LOG = os.path.join("logs", "npuanalyse.log")
# The shell ends at once, which leaves the job no child to wait for or to kill.
_DETACH = ["/bin/sh", "-c", 'command -v nice >/dev/null && set -- nice "$@"; "$@" &', "sh"]


def _program() -> str:
    program = shutil.which(os.environ.get("NPUANALYSE") or os.path.join(PREFIX, "bin", "npuanalyse"))
    if not program and not os.environ.get("NPUANALYSE"):
        program = shutil.which("npuanalyse")
    if not program:
        raise FileNotFoundError(f"cannot find {os.environ.get('NPUANALYSE') or 'npuanalyse'}: "
                                "set NPUANALYSE to the program's path")
    return program


def _environment() -> dict[str, str]:
    """Without the job's preloaded libraries, which would capture the analysis too."""
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def _export_of(types: object) -> str | None:
    """Our text export holds the databases too. None for what torch_npu does not accept."""
    listed = [types] if isinstance(types, str) else types
    if not isinstance(listed, (list, tuple)) or not listed or any(each not in ("text", "db") for each in listed):
        return None
    return "text" if "text" in listed else "db"


def _recorded_export(folder: str) -> str:
    """What the captures' own export_type asks for: db only if they all do."""
    exports = set()
    for depth in ("", "*"):
        for path in glob.glob(os.path.join(glob.escape(folder), depth, "profiler_info*.json")):
            try:
                with open(path, encoding="utf-8-sig") as file:
                    exports.add(_export_of(json.load(file)["config"]["experimental_config"]["_export_type"]))
            except (OSError, ValueError, LookupError, TypeError):
                return "text"  # npuanalyse reports a damaged file
    return "db" if exports == {"db"} else "text"


def analyse(profiler_path: str | os.PathLike[str], max_process_number: int | None = None,
            export_type: str | list[str] | None = None, *, options: Sequence[str] = ()) -> bool:
    """Analyse every capture at or below `profiler_path`, and wait for it. Works in a daemon process.

    `max_process_number` limits threads and processes together; by default they follow the job's cores.
    `export_type` is "text", "db" or a list of them; by default it is what the capture was made with.
    `options` are further words for npuanalyse. Returns False for a partial result, and raises RuntimeError for none.
    """
    folder = os.path.abspath(os.path.expanduser(profiler_path))
    export = _export_of(export_type)
    if export is None and export_type is not None:
        warn(f"export_type must be 'text', 'db' or a list of them, not {export_type!r}; using the capture's")
    command = [_program(), folder, "--export", export or _recorded_export(folder)]
    if isinstance(max_process_number, int) and max_process_number > 0:
        command += ["-j", str(min(max_process_number, os.cpu_count() or 1))]
    elif max_process_number is not None:
        warn(f"max_process_number must be a positive integer, not {max_process_number!r}; using the default")

    # Through sys.stdout and sys.stderr, which a notebook shows.
    said = []
    with tempfile.TemporaryFile() as summary:
        with subprocess.Popen([*command, *options], stdin=subprocess.DEVNULL, stdout=summary, stderr=subprocess.PIPE,
                              env=_environment(), errors="replace") as process:
            for line in process.stderr or ():
                said.append(line)
                print(line, end="", file=sys.stderr)
        summary.seek(0)
        print(summary.read().decode(errors="replace"), end="")
    if process.returncode not in (0, _PARTIAL):
        raise RuntimeError(f"cannot analyse {folder} (status {process.returncode}): {''.join(said[-3:]).strip()}")
    return process.returncode == 0


def _analyse_detached(folder: str, options: Sequence[str]) -> None:
    command = [_program(), folder, "--export", _recorded_export(folder), *options]
    log_path = os.path.join(folder, _LOG)
    os.makedirs(os.path.dirname(log_path), exist_ok=True)
    with open(log_path, "ab") as log:
        subprocess.run([*_DETACH, *command], stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=_environment(),
                       start_new_session=True, check=True)
    print(f"npucollect: analysing in the background; see {log_path}", file=sys.stderr)


def _remove_if_empty(folder: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(folder)


def tensorboard_trace_handler(dir_name: str | os.PathLike[str] | None = None, worker_name: str | None = None,
                              analyse_flag: bool = True, async_mode: bool = True, *,
                              options: Sequence[str] = ()) -> Callable[[Any], None]:
    """An `on_trace_ready` for torch_npu.profiler.profile, which analyses each capture in a detached process.

    That process outlives the job, and writes its messages to logs/npuanalyse.log in the capture. With `async_mode`
    off the handler waits instead. It never raises.
    """
    # torch_npu learns where to write from a call of its own function.
    vendor: Any = __import__("torch_npu.profiler").profiler
    place = os.fspath(dir_name) if dir_name else None
    destination = os.path.abspath(os.path.expanduser(place)) if place else ""
    staged = bool(place) and (os.path.islink(destination) or not _staging.accepts(destination))
    if staged:
        os.makedirs(destination, exist_ok=True)
        place = _staging.make(destination)
        atexit.register(_remove_if_empty, place)
    vendor.tensorboard_trace_handler(place, worker_name, analyse_flag=False)

    def handle(profile: Any) -> None:
        folder = "DIR"
        try:
            folder = os.path.abspath(profile.prof_if.prof_path)
            if staged:
                folder = shutil.move(folder, destination)
            if analyse_flag and async_mode:
                _analyse_detached(folder, [*_BESIDE_TRAINING, *options])
            elif analyse_flag:
                analyse(folder, options=[*_BESIDE_TRAINING, *options])
        except Exception as cause:
            warn(f"{cause}. The raw data is kept; run: npuanalyse {shlex.quote(folder)}")

    return handle

"""Runs a command and measures it; and the floor that any writer of as many bytes has."""

import os
import re
import resource
import shutil
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

BLOCK = 1 << 20
SHORTEST_PAUSE = 0.05
# Of one core. Reading the memory map of a large process is slow.
SAMPLING_SHARE = 0.02


@dataclass
class Run:
    wall: float
    cpu: float
    user: float
    peak: int
    stdout: str
    stderr: str


def resident_bytes(pid):
    """Of a process and all its descendants. A page that several share counts once."""
    try:
        total = 1024 * sum(map(int, re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)))
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        return 0
    return total + sum(resident_bytes(child) for child in children.split())


def measure(words, data_limit=None, statuses=(0,)):
    """The peak is the larger of the kernel's figure for one process and the sampled sum over all."""
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (data_limit, data_limit))

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, words)), stdout=out, stderr=errors, preexec_fn=data_limit and limit)
        ended, samples = threading.Event(), [0]

        def sample():
            pause = SHORTEST_PAUSE
            while not ended.wait(pause):
                before = time.thread_time()
                samples.append(resident_bytes(process.pid))
                pause = max(SHORTEST_PAUSE, (time.thread_time() - before) / SAMPLING_SHARE)

        sampler = threading.Thread(target=sample)
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        ended.set()
        sampler.join()
        process.returncode = os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
        out.seek(0)
        errors.seek(0)
        run = Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_utime, max(usage.ru_maxrss * 1024, *samples),
                  out.read(), errors.read())
    if process.returncode not in statuses:
        raise SystemExit(f"{words[0]} ended with status {process.returncode}:\n{run.stderr[-2000:]}")
    return run


def median_run(runs):
    return sorted(runs, key=lambda run: run.wall)[len(runs) // 2]


def bytes_below(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def remove(folder):
    shutil.rmtree(folder, ignore_errors=True)


def floor_seconds(path, size):
    block = os.urandom(BLOCK)
    started = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        for offset in range(0, size, BLOCK):
            file.write(block if size - offset >= BLOCK else block[:size - offset])
    seconds = time.perf_counter() - started
    path.unlink()
    return seconds

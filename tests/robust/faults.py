#!/usr/bin/env python3
"""Fails, and kills npuanalyse at, the Nth write, fsync, rename and large allocation, for every N."""

import argparse
import itertools
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import samples

CAUSES = {"write": rb"No space left on device|disk is full", "fsync": rb"Input/output error",
          "rename": rb"Input/output error", "allocate": rb"out of memory|Cannot allocate memory"}
EFFECTS = ("once", "always", "kill")
# The sample, and the command. Each runs over the outputs of an earlier, different capture in the same place.
SCENARIOS = {"pytorch": (["small"], ["job", "--sync"]), "bare": (["graph"], ["job", "--export", "db"]),
             "merge": (["small", "--ranks", "2"], ["job", "--only", "summary"])}


def npuanalyse(folder, words, fault=""):
    """Returns the finished process, and how many calls of the fault's kind it made."""
    counter = folder / "counter"
    counter.write_bytes(bytes(8))
    shim = {"LD_PRELOAD": str(samples.BUILD / "tests/fault_shim.so"), "FAULT": fault, "FAULT_COUNTER": str(counter)}
    run = subprocess.run([samples.BUILD / "bin/npuanalyse", *words, "-j", "1", "--quiet"], cwd=folder, timeout=120,
                         env={**os.environ, **(shim if fault else {})}, capture_output=True, start_new_session=True)
    return run, struct.unpack("L", counter.read_bytes())[0]


def outputs(folder, raw):
    files = samples.read_folder(folder / "job")
    assert all(files.pop(path) == data for path, data in raw.items()), "raw data was changed"
    return {path: data for path, data in files.items() if "npuanalyse_kept/" not in path}


def check_nothing_lost(folder, old, new):
    """Of the old outputs, only those that equal new ones can be remade. A manifest only describes the other files."""
    left = {*samples.read_folder(folder / "job").values(), *new.values()}
    lost = [path for path, data in old.items() if data and data not in left and "manifest" not in path]
    assert not lost, f"lost: {lost}"


def prepare(folder, raw, words):
    """Leaves outdated outputs in folder/before/job. Returns those, and what a clean run makes of them."""
    names = next(path for path in raw if "hash_dic" in path)
    samples.write_folder(folder / "job", {**raw, names: raw[names].replace(b"aclnn", b"earlier")})
    assert npuanalyse(folder, words)[0].returncode == 0
    samples.write_folder(folder / "job", {names: raw[names]})
    old = outputs(folder, raw)
    shutil.copytree(folder / "job", folder / "before")
    assert npuanalyse(folder, words)[0].returncode == 0
    new = outputs(folder, raw)
    assert old != new
    return old, new


def check_aftermath(run, kind, effect, files, old, new):
    visible = {path: data for path, data in files.items() if "/." not in "/" + path}
    # A job that has lost a rank gets a report on the others.
    lacks_rank = run.returncode == 3 and b"_ascend_pt" in run.stderr and any("cluster_" in path for path in new)
    for path, data in visible.items():
        assert data in (old.get(path), new.get(path)) or (lacks_rank and "npuanalyse_report" in path), \
            f"{path} is neither old nor new"
    changed = [path for path in visible if old.get(path) != new.get(path) and "npuanalyse_report" not in path]
    stale = [path for path in changed if visible[path] == old.get(path)]
    if len(stale) < len(changed):
        assert not any(path.endswith(".db") for path in stale), "an old database hides newer files"
    if any(path.endswith("analyse.done") for path in visible):
        wanted = old if stale else new
        assert all(visible.get(path) == data for path, data in wanted.items() if "ASCEND_PROFILER_OUTPUT" in path), \
            "analyse.done stands beside incomplete outputs"
    if effect == "kill":
        assert run.returncode == -signal.SIGKILL, f"status {run.returncode}"
    elif run.returncode:
        assert run.returncode in (1, 3) and re.search(CAUSES[kind], run.stderr), (run.returncode, run.stderr)
        assert visible == files, "unfinished files were left"
    else:
        assert files == new, "status 0 with other outputs"


def sweep(scenario, kind, effect):
    """Returns the number of faults that were tried, and the failures."""
    sample, words = SCENARIOS[scenario]
    raw = {path: data for path, data in samples.simulated(*sample).items() if not path.endswith(".done")}
    failures = []
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as scratch:
        folder = Path(scratch)
        old, new = prepare(folder, raw, words)
        for nth in itertools.count(1):
            shutil.rmtree(folder / "job")
            shutil.copytree(folder / "before", folder / "job")
            run, calls = npuanalyse(folder, words, f"{kind} {nth} {effect}")
            if calls < nth:
                assert nth > 1 or (kind == "fsync" and "--sync" not in words), f"no {kind} call was seen"
                return nth - 1, failures
            try:
                check_aftermath(run, kind, effect, outputs(folder, raw), old, new)
                check_nothing_lost(folder, old, new)
                rerun, _ = npuanalyse(folder, words)
                assert rerun.returncode == 0 and outputs(folder, raw) == new, "a rerun differs from a clean run"
                check_nothing_lost(folder, old, new)
            except AssertionError as error:
                failures.append(f"{scenario}, {kind} {nth}, {effect}: {error}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for sample, _ in SCENARIOS.values():
        samples.simulated(*sample)
    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(sweep, *zip(*itertools.product(SCENARIOS, CAUSES, EFFECTS))))
    failures = [failure for _, found in results for failure in found]
    print(*failures, f"{sum(count for count, _ in results)} faults: {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

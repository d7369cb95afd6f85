"""Runs the test_*.py beside this file, one module on each core at a time."""

import io
import os
import sys
import time
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def run_module(name):
    report = io.StringIO()
    result = unittest.TextTestRunner(report).run(unittest.defaultTestLoader.loadTestsFromName(name))
    return result.testsRun, len(result.skipped), "" if result.wasSuccessful() else report.getvalue()


def main():
    started = time.monotonic()
    # The largest first, as they tend to take longest.
    modules = sorted(Path(__file__).parent.glob("test_*.py"), key=lambda path: -path.stat().st_size)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts, skips, failures = zip(*pool.map(run_module, [path.stem for path in modules]))
    print("".join(failures), end="")
    print(f"e2e: {sum(counts)} tests, {sum(skips)} skipped, {sum(map(bool, failures))} modules failed, "
          f"{time.monotonic() - started:.1f} s")
    return any(failures)


if __name__ == "__main__":
    sys.exit(main())

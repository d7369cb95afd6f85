"""Runs the collector's tests several at a time, since most of their time is spent waiting.

Usage: run.py [MODULE or MODULE.Class.test ...]; by default every test_*.py beside this file.
"""

import os
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

HERE = os.path.dirname(os.path.abspath(__file__))


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def main():
    loader = unittest.defaultTestLoader
    tests = list(flatten(loader.loadTestsFromNames(sys.argv[1:]) if sys.argv[1:] else loader.discover(HERE)))
    started = time.monotonic()
    with ThreadPoolExecutor(int(os.environ.get("TESTS_AT_ONCE", 8))) as pool:
        results = list(pool.map(lambda test: test.run(unittest.TestResult()), tests))
    problems = [problem for result in results for problem in result.errors + result.failures]
    skipped = [skip for result in results for skip in result.skipped]
    for test, trace in problems:
        print(f"FAIL: {test}\n{trace}")
    for test, reason in skipped:
        print(f"skipped: {test.id()}: {reason}")
    print(f"collect: {len(tests)} tests, {len(problems)} failed, {len(skipped)} skipped, "
          f"{time.monotonic() - started:.1f} s")
    return bool(problems) or not tests


if __name__ == "__main__":
    sys.exit(main())

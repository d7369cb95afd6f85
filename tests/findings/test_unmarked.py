"""The steps of seeded jobs without marks. SEEDS=100-199 tries others."""

import os
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from unmarked import check, serving_switches, training_switches  # noqa: E402


class UnmarkedJobs(unittest.TestCase):
    def expect_no_fault(self, switches_of, seeds):
        first, last = map(int, os.environ.get("SEEDS", seeds).split("-"))
        jobs = [switches_of(seed) for seed in range(first, last + 1)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for switches, faults in zip(jobs, pool.map(check, jobs)):
                with self.subTest(str(switches)):
                    self.assertEqual(faults, [])

    def test_every_batch_of_a_server_is_found(self):
        self.expect_no_fault(serving_switches, "1-30")

    def test_training_has_the_same_steps_as_with_marks(self):
        self.expect_no_fault(training_switches, "1-20")

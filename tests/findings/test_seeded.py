"""Seeded jobs. SEEDS=100-199 tries others."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from planted import check, switches_of


class SeededJobs(unittest.TestCase):
    def test_planted_faults_are_found_and_none_is_invented(self):
        first, last = map(int, os.environ.get("SEEDS", "1-56").split("-"))
        jobs = [switches_of(seed) for seed in range(first, last + 1)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for switches, found in zip(jobs, pool.map(check, jobs)):
                with self.subTest(" ".join(switches)):
                    self.assertEqual(found, [])

"""Predictions on seeded jobs, against the same jobs without their faults. SEEDS=1-100 tries others."""

import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

from predicted import errors_of, simulate, switches_of

MEAN_ERROR, WORST_ERROR = 0.02, 0.05


def errors_of_seed(seed):
    with tempfile.TemporaryDirectory() as folder:
        simulate(switches_of(seed), Path(folder, "job"))
        errors = errors_of(Path(folder, "job"), Path(folder, "out"))
    return [(abs(error), what, fault, seed) for what, fault, error in errors]


class SeededJobs(unittest.TestCase):
    def test_steps_and_gains_are_predicted(self):
        first, last = map(int, os.environ.get("SEEDS", "1-40").split("-"))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            found = [error for errors in pool.map(errors_of_seed, range(first, last + 1)) for error in errors]
        for what in "step", "gain":
            errors = [error for error in found if error[1] == what]
            average = mean(error[0] for error in errors)
            print(f"{len(errors)} {what}s: off by {average:.2%} on average, and by {max(errors)[0]:.2%} at worst")
            self.assertLess(average, MEAN_ERROR)
            self.assertEqual([error for error in errors if error[0] > WORST_ERROR], [])

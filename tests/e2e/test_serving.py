"""Captures as serving leaves them: no step marks, windows of unequal length, and replicas on dummy batches."""

import shutil

from support import CaptureTest, only

CULPRITS = {"late_rank", "slow_link", "slow_kernels"}
JOB = ("--ranks", 4, "--tp", 1, "--layers", 1)


def without_steps(job):
    for path in job.rglob("torch.op_range"):
        path.unlink()
    return job


def of_kinds(summary, kinds):
    return [finding for finding in summary["findings"] if finding["kind"] in kinds]


def replace_rank(job, rank, other_job):
    shutil.rmtree(only(job.glob(f"*/profiler_info_{rank}.json")).parent)
    shutil.move(only(other_job.glob(f"*/profiler_info_{rank}.json")).parent, job)


class Load(CaptureTest):
    def findings(self, job):
        return self.summary(job, "--export", "db")

    def test_loaded_ranks_are_not_blamed_beside_dummy_ones(self):
        for level in 0, 1:
            job = self.simulate(*JOB, "--dummy-replicas", 2, "--level", level, name=f"level{level}")
            for summary in self.findings(job), self.findings(without_steps(job)):
                self.assertEqual(of_kinds(summary, CULPRITS), [])
                self.assertIn("Ranks 2,3 have little work", only(of_kinds(summary, {"uneven_load"}))["text"])
                self.assertEqual([each for each in summary["findings"]
                                  if each["kind"] != "uneven_load" and each["rank"] in (2, 3)], [])

    def test_a_slow_rank_is_still_found_among_the_loaded(self):
        for level in 0, 1:
            job = self.simulate("--ranks", 6, "--tp", 1, "--layers", 1, "--dummy-replicas", 3, "--level", level,
                                "--slow-kernel", "MatMulV2:2:1", name=f"level{level}")
            slow = only(of_kinds(self.findings(job), CULPRITS))
            self.assertEqual((slow["kind"], slow["rank"]), ("slow_kernels", 1))
            self.assertEqual("more work" in slow["next"], level == 0)

    def test_slow_kernels_on_two_ranks_are_no_uneven_load(self):
        job = self.simulate(*JOB, "--slow-kernel", "MatMulV2:20:0")
        replace_rank(job, 1, self.simulate(*JOB, "--slow-kernel", "MatMulV2:20:1", name="other"))
        summary = self.findings(job)
        self.assertEqual(of_kinds(summary, {"uneven_load"}), [])
        self.assertEqual({each["rank"] for each in of_kinds(summary, {"slow_kernels"})}, {0, 1})

    def test_a_longer_window_is_neither_lateness_nor_load(self):
        for fault, late in (["--gc"], []), (["--late-rank", 3], [3]):
            job = self.simulate(*JOB, *fault, "--steps", 2, name=fault[0])
            longer = self.simulate(*JOB, *fault, "--steps", 8, name=fault[0] + "-longer")
            for rank in 0, 1:
                replace_rank(job, rank, longer)
            summary = self.findings(without_steps(job))
            self.assertEqual([each["rank"] for each in of_kinds(summary, CULPRITS | {"uneven_load"})], late)
            self.assertIn("windows differ", " ".join(only(summary["answers"])["limits"]))

"""Captures as serving leaves them: no step marks, windows of unequal length, and replicas on dummy batches."""

import shutil
from decimal import Decimal

from support import CaptureTest, capture_of, only, output_of, query, read_csv, read_json

CULPRITS = {"late_rank", "slow_link", "slow_kernels"}
JOB = ("--ranks", 4, "--tp", 1, "--layers", 1)


def without_steps(job):
    for path in job.glob("*/profiler_info*.json"):
        path.write_text(path.read_text().replace("ProfilerActivity.CPU", ""))
    for path in job.rglob("torch.op_range"):
        path.unlink()
    return job


def of_kinds(summary, kinds):
    return [finding for finding in summary["findings"] if finding["kind"] in kinds]


def replace_rank(job, rank, other_job):
    shutil.rmtree(capture_of(job, rank))
    shutil.move(capture_of(other_job, rank), job)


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
            self.assertIn("repetition", " ".join(only(summary["answers"])["limits"]))


class TimeFilter(CaptureTest):
    def start_of(self, job):
        """In µs."""
        return Decimal(read_json(only(job.rglob("host/start_info")))["collectionTimeBegin"])

    def test_it_keeps_the_vendors_rows_of_that_time_and_sums_only_those(self):
        job = self.unpack("synth-npu-only")
        kernels = read_csv(output_of(job.parent / "expected") / "kernel_details.csv")
        starts = [Decimal(row["Start Time(us)"]) for row in kernels]
        first, end = len(kernels) // 3, 2 * len(kernels) // 3
        low, high = ((starts[row] - Decimal("0.01") - self.start_of(job)) / 10**6 for row in (first, end))
        for time, wanted in ((f"-{high}", kernels[:end]), (f"{low}-", kernels[first:]),
                             (f"{low}-{high}", kernels[first:end])):
            summary = self.summary(job, "--time", time)
            self.assertEqual([row["Name"] for row in read_csv(output_of(job) / "kernel_details.csv")],
                             [row["Name"] for row in wanted])
        self.assertEqual(only(summary["steps"])["step"], 1)  # the one that begins then
        computing = sum(float(row["Duration(us)"]) for row in wanted if row["Accelerator Core"] != "COMMUNICATION")
        in_text = only(read_csv(output_of(job) / "step_trace_time.csv"))["Computing"]
        in_db = only(query(output_of(job) / "analysis.db", "SELECT computing FROM StepTraceTime"))[0]
        for found in float(in_text), in_db:
            self.assertAlmostEqual(found, computing, delta=0.03 * computing)  # some kernels overlap
        within_a_step = self.summary(job, "--time", f"{low}-{low + Decimal('0.001')}")
        self.assertEqual([(step["step"], step["total_ms"]) for step in within_a_step["steps"]], [(None, 1)])

        self.analyse("trace", job, "--time", f"{low}-{high}", "-o", self.folder / "part.json")
        names = {row["Name"] for row in kernels if row["Accelerator Core"] == "AI_CORE"}
        self.assertEqual(sum(event["name"] in names for event in read_json(self.folder / "part.json")["traceEvents"]),
                         sum(row["Name"] in names for row in wanted))

    def test_steps_that_start_within_it_are_whole(self):
        for switches in [], ["--cpu-only"]:
            job = self.simulate("--steps", 3, "--layers", 1, *switches, name=f"job{len(switches)}")
            lengths = only(read_json(job / "truth.json")["ranks"])["step_ms"]
            self.analyse(job)
            marks = sorted(Decimal(event["ts"]) for event in read_json(output_of(job) / "trace_view.json")
                           if event["name"].startswith("ProfilerStep"))
            moment = (marks[1] - (marks[0] if switches else self.start_of(job))) / 10**6
            step = only(self.summary(job, "--time", f"{moment - Decimal('1e-4')}-{moment + Decimal('1e-4')}")["steps"])
            self.assertEqual(step["step"], 11)
            self.assertAlmostEqual(step["total_ms"], lengths["11"], delta=0.05)

    def test_a_time_that_is_wrong_or_beyond_the_end_is_named(self):
        job = self.simulate("--steps", 1, "--layers", 1)
        for time in "2", "2-1", "1-1", "a-b", "1--2", "1-1e30", "0,5-2":
            self.assertIn("--time takes", self.analyse(job, "--time", time, status=2).stderr)
        self.assertIn("not both", self.analyse(job, "--time", "1-2", "--steps", 1, status=2).stderr)
        self.assertIn("time that --time names", self.analyse(job, "--time", "100-", status=1).stderr)
        run = self.analyse("trace", job, "--time", "100-", "-o", "-", status=1)
        self.assertIn("time that --time names", run.stderr)

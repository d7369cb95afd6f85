"""npuanalyse path, and the gains of findings. The figures are worked out by hand, or are the simulator's truth."""

import shutil
from statistics import mean

from gpu_traces import Trace
from support import CaptureTest, contents, only, output_of, read_json
from timelines import Timeline

NOTE = {"Collective name": "allreduce", "In msg nelems": 64, "Out msg nelems": 64, "Group size": 2, "dtype": "Float",
        "Process Group Name": "3"}


def trace_of(rank=0, gemm=600, reduces=False):
    """Three steps of 1000 µs. The host launches until 50, waits for the device until 725, and then runs aten::add.

    On stream 7 a GEMM begins at 20. Behind it a ReLU runs at 620-720 or, on stream 20, an all-reduce ends at 720.
    """
    trace = Trace(rank=rank, steps=0)
    for step in range(3):
        at = 5_000_000 + 1000 * step
        trace.range("user_annotation", f"ProfilerStep#{step}", at, 1000)
        trace.range("cpu_op", "aten::mm", at + 5, 10)
        trace.launch(at + 10, ("kernel", "gemm", 7, at + 20, gemm, {}))
        trace.range("cpu_op", "c10d::allreduce_" if reduces else "aten::relu", at + 25, 10)
        trace.launch(at + 30, ("kernel", "ncclDevKernel_Generic(ncclDevComm*)", 20, at + 20 + gemm, 700 - gemm, NOTE)
                     if reduces else ("kernel", "relu", 7, at + 620, 100, {}))
        trace.launch(at + 50, call="cudaDeviceSynchronize")
        trace.gpu[-2]["dur"] = 675
        trace.range("cpu_op", "aten::add", at + 725, 275)
    return trace


class PathTest(CaptureTest):
    def path(self, source, *changes):
        return self.summary("path", source, *(word for change in changes for word in ("--what-if", change)))

    def assert_us(self, ms, expected):
        self.assertAlmostEqual(1000 * ms, expected, places=2)


class WorkedByHand(PathTest):
    def test_the_path_leads_through_the_device_and_back(self):
        answer = self.path(trace_of().save(self.folder / "t.json"))
        self.assertEqual({row["kind"]: round(1000 * row["ms"]) for row in answer["by_kind"]},
                         {"kernel": 700, "host": 292, "launch": 8})
        self.assertEqual([(row["name"], row["ms"]) for row in answer["by_kernel"]], [("gemm", 0.6), ("relu", 0.1)])
        self.assertEqual((answer["measured_ms"], answer["replayed_ms"], answer["predicted_ms"]), (1, 1, None))

    def test_a_wait_has_no_duration_of_its_own(self):
        file = trace_of().save(self.folder / "t.json")
        for changes, us in ((["kernel:gemm=0.5"], 700), (["kernel:gemm=2"], 1600), (["host=0"], 708),
                            (["function:aten::add=0"], 725), (["function:aten::relu=0"], 1000),
                            (["kernel:relu=0", "function:add=0.2@0"], 680), (["communication=0"], 1000)):
            with self.subTest(changes):
                self.assert_us(self.path(file, *changes)["predicted_ms"], us)

    def test_another_thread_that_launches_meanwhile_leaves_a_wait_a_wait(self):
        trace = trace_of()
        for step in range(3):
            at = 5_000_000 + 1000 * step
            trace.launch(at + 600, ("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 9, at + 610, 5, {"bytes": 8}),
                         call="cudaMemcpyAsync")
            trace.gpu[-4]["tid"] = trace.gpu[-3]["tid"] = 91
        answer = self.path(trace.save(self.folder / "t.json"), "kernel:gemm=0.5")
        self.assertAlmostEqual(answer["predicted_ms"], 0.7, delta=0.01)

    def test_without_its_kernels_the_host_limits_the_step(self):
        answer = self.path(trace_of().save(self.folder / "t.json"), "kernel:gemm=0", "kernel:relu=0")
        self.assert_us(answer["predicted_ms"], 330)
        self.assertEqual(answer["next"]["by_kind"], [{"kind": "host", "ms": 0.33}])

    def test_a_collective_waits_for_the_last_rank_and_then_for_the_next(self):
        for rank, gemm in enumerate((400, 600)):
            trace_of(rank, gemm, reduces=True).save(self.folder / "job" / f"{rank}.json")
        job = self.folder / "job"
        path = self.path(job)["path"]
        self.assertEqual([(row["rank"], row["ms"]) for row in path if row["name"] == "gemm"], [(1, 0.6)])
        for change, us in ("kernel:gemm=0.5@0", 1000), ("kernel:gemm=0.5@1", 800), ("communication=0", 900):
            answer = self.path(job, change)
            self.assert_us(answer["predicted_ms"], us)
            self.assertEqual(answer["gain_basis"], "replay")
        self.assertEqual(self.path(job / "0.json", "communication=0")["gain_basis"], "upper_bound")

    def test_each_collective_on_the_cpu_ends_its_own_wait(self):
        """Rank 1 loads for 150 ms. Both then hand over two buckets 60 ms apart, and each takes 10 ms. The record of the
        second outlasts the wait for it."""
        for rank, lead in enumerate((0, 150)):
            trace = Trace(rank=rank, steps=0)
            spans = [("ProfilerStep#1", 0, 240, 90), ("load", 0, lead, 90), ("aten::mm", lead, 10, 90),
                     ("c10d::allreduce_", lead + 10, 0, 90), ("gloo:all_reduce", lead + 10, 160 - lead, 91),
                     ("aten::mm", lead + 10.1, 59.9, 90), ("c10d::allreduce_", lead + 70, 0, 90),
                     ("gloo:all_reduce", lead + 70, 163 - lead, 92),
                     ("aten::copy_", max(170, lead + 70) + 0.1, 0.1, 90),
                     ("aten::add_", 230, 10, 90)]
            for name, start, ms, thread in spans:
                trace.range("cpu_op", name, 5_000_000 + round(1000 * start) + 2 * (thread > 90), max(1000 * ms, 1))
                trace.host[-1]["tid"] = thread
            trace.save(self.folder / "job" / f"{rank}.json")
        answer = self.path(self.folder / "job", "function:load=0@1")
        self.assertEqual(answer["gain_basis"], "replay")
        self.assertAlmostEqual(answer["predicted_ms"], 90, delta=0.5)

    def test_the_terminal_says_the_same(self):
        file = trace_of().save(self.folder / "t.json")
        text = " ".join(self.analyse("path", file, "--what_if=kernel:gemm=0.5").stdout.split())
        self.assertIn("A step takes 1.000 ms, in the mean of 3 steps (0-2). Replayed unchanged it takes 1.000 ms, "
                      "which is off by 0.0%. With kernel:gemm=0.5 it would take 0.700 ms: 0.300 ms (30.0%) less.", text)
        self.assertIn("what would limit it next, by kind 0.400 57% kernel 0.292 42% host", text)

    def test_a_wrong_change_is_refused_with_its_cause(self):
        file = trace_of().save(self.folder / "t.json")
        for change, status, words in (
                ("gemm=0.5", 2, "a change is kernel:TYPE"), ("host", 2, "a change is"), ("hosts=1", 2, "a change is"),
                ("kernel:=1", 2, "a change is"), ("host=-1", 2, "the factor"), ("host=nan", 2, "the factor"),
                ("host=1x", 2, "the factor"), ("host=1@", 2, "one rank"), ("link:1=0", 2, "between two ranks"),
                ("link:0-1=0@1", 2, "takes no @RANK"), ("host=0@7", 1, "no steps of rank 7"),
                ("kernel:gem=0", 1, "no kernel of the type gem"), ("function:sleep=0", 1, "whose name holds sleep"),
                ("link:0-1=0", 1, "no recorded transfer")):
            with self.subTest(change):
                self.assertIn(words, self.summary("path", file, "--what-if", change, status=status)["error"])


class Simulated(PathTest):
    def assert_repair(self, job, fault, change):
        truth = read_json(job / "truth.json")
        cost = mean(only(each for each in truth["faults"] if each["kind"] == fault)["step_cost_ms"].values())
        answer = self.path(job, change)
        self.assertAlmostEqual(answer["predicted_ms"] / (mean(truth["step_ms"].values()) - cost), 1, delta=0.02)
        self.assertAlmostEqual(sum(row["ms"] for row in answer["path"]), answer["measured_ms"], places=3)
        self.assertAlmostEqual(sum(row["ms"] for row in answer["next"]["path"]), answer["predicted_ms"], places=3)
        return cost

    def test_a_slow_kernel_behind_a_late_rank_gains_nothing(self):
        job = self.simulate("--ranks", 2, "--tp", 1, "--layers", 1, "--stacks", "--late-rank", 0, "--slow-kernel",
                            "FlashAttentionScore:4:1")
        before = contents(job)
        cost = self.assert_repair(job, "late_rank", "function:tokenize_batch=0@0")
        fresh = self.path(job, "host=0.5")
        self.assertEqual(contents(job), before)
        largest = fresh["path"][0]
        self.assertEqual((largest["rank"], largest["function"]), (0, "tokenize_batch (dataset.py:88)"))
        summary = self.summary(job)
        findings = {finding["kind"]: finding for finding in summary["findings"]}
        self.assertGreater(findings["slow_kernels"]["ms"], 1)
        self.assertEqual((findings["slow_kernels"]["gain_ms"], findings["slow_kernels"]["gain_basis"]), (0, "replay"))
        self.assertAlmostEqual(findings["late_rank"]["gain_ms"], cost, delta=0.2)
        self.assertLess(summary["answers"][0]["remaining_ms"], fresh["measured_ms"] - cost)
        self.assertEqual(self.path(job, "host=0.5"), fresh)

    def test_a_slow_link_makes_the_ranks_of_a_group_end_apart(self):
        for name, switches in ("one host", ["--ranks", 4, "--tp", 4, "--no-queue"]), (
                "two", ["--ranks", 3, "--tp", 1, "--ranks-per-host", 2, "--clock-skew", 7, "--layers", 6]):
            with self.subTest(name):
                job = self.simulate("--layers", 1, *switches, "--slow-link", "0-1:4", name=name)
                self.assert_repair(job, "slow_link", "link:0-1=0.25")
                self.assertFalse(self.path(job)["lacks_peers"])

    def test_a_marker_waits_for_the_host_although_its_launch_has_no_record(self):
        for name, switches in ("queue", []), ("none", ["--no-queue"]):
            job = self.simulate("--layers", 1, "--mstx", "--gc", "--slow-host", 8, *switches, name=name)
            self.assert_repair(job, "slow_host", "host=0.125")

    def test_a_servers_pauses_stay_as_they_are(self):
        job = self.simulate("--seed", 10, "--serve", 3, "--layers", 1, "--graph", "--slow-host", 2)
        self.assert_repair(job, "slow_host", "host=0.5")
        self.assertGreater(self.path(job)["pause_ms"], 0)

    def test_a_lone_table_of_kernels_gives_bounds(self):
        job = self.simulate("--layers", 1, "--slow-host", 20)
        self.analyse(job)
        table = shutil.copy(output_of(job) / "kernel_details.csv", self.folder)
        answer = self.path(table, "kernel:MatMulV2=0.5")
        self.assertEqual((answer["gain_basis"], answer["by_kind"][1]["kind"]), ("upper_bound", "unknown"))
        findings = self.summary(table, "-o", self.folder / "out")["findings"]
        self.assertEqual({finding["gain_basis"] for finding in findings}, {"upper_bound"})

    def test_the_trace_has_the_path_as_one_track(self):
        job = self.simulate("--ranks", 2, "--ranks-per-host", 1, "--tp", 1, "--layers", 1, "--clock-skew", 3,
                            "--late-rank", 1)
        self.analyse("trace", job, "-o", self.folder / "t.json")
        timeline = Timeline(self.folder / "t.json")
        slices = timeline.slices_of("Critical Path")
        self.assertEqual(len({event["tid"] for event in slices}), 1)
        self.assertAlmostEqual(sum(event["end"] - event["start"] for event in slices) / 1e6,
                               sum(read_json(job / "truth.json")["step_ms"].values()), delta=0.3)
        longest = max(slices, key=lambda event: event["dur"])
        self.assertRegex(longest["name"], "^rank 1: .*DataLoader")
        self.assertTrue(any(abs(event["start"] - longest["start"]) < 500_000 and event["name"] in longest["name"]
                            for event in timeline.slices_of("Rank 1")))

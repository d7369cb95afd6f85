"""Traces of torch.profiler on a GPU. gpu_traces.py has the timeline from which the expected figures follow."""

import json

from gpu_traces import FLASH, GEMM, Trace
from support import CaptureTest, only, read_csv

PARTS = ("total_ms", "compute_ms", "communication_ms", "copy_ms", "idle_ms")


class GpuTraces(CaptureTest):
    def read(self, trace, status=0):
        self.job = self.folder / str(len(list(self.folder.iterdir())))
        return self.summary(trace.save(self.job / "t.json"), status=status)

    def events(self):
        return json.loads(only(self.job.rglob("trace_view.json")).read_text())

    def test_every_format_gives_the_same_steps_and_operators(self):
        for style in ("today", "old", "rocm"):
            result = self.read(Trace(style, rank=1))
            capture, = result["captures"]
            self.assertEqual((capture["status"], capture["rank"], capture["devices"]), ("complete", 1, [1]), style)
            self.assertEqual([[step[part] for part in PARTS] for step in result["steps"]],
                             [[1, 0.45, 0.25, 0, 0.3]] * 3, style)
            on_device = {row["Name"]: float(row["Device Total Duration(us)"])
                         for row in read_csv(only(self.job.rglob("operator_details.csv")))}
            self.assertEqual([on_device[name] for name in ("aten::linear", "aten::copy_", "c10d::allreduce_")],
                             [300, 50, 300], style)

    def test_a_collective_has_its_size_and_group_from_its_kernel_or_its_operator(self):
        for style, recorded in (("today", True), ("rocm", True), ("old", False)):
            self.read(Trace(style, steps=1))
            run, = (event["args"] for event in self.events() if event["name"].startswith("nccl_allReduce"))
            self.assertEqual((run["count"], run["data_type"], run["rank_size"]) == (4096, "BFP16", 2), recorded, style)

    def test_the_trace_shows_a_gpu(self):
        self.read(Trace(steps=1))
        events = self.events()
        processes = {event["args"]["name"] for event in events if event["name"] == "process_name"}
        self.assertLessEqual({"GPU Hardware", "GPU Runtime"}, processes)
        self.assertFalse({"Ascend Hardware", "CANN"} & processes)
        gemm, = (event for event in events if event["name"] == GEMM)
        copy, = (event["args"] for event in events if event["name"].startswith("Memcpy"))
        self.assertEqual((gemm["ts"], gemm["tid"], gemm["args"]["Grid Dim"]), ("1700000005000100.000", 7, "8,2,1"))
        self.assertEqual((copy["size(B)"], copy["bandwidth(GB/s)"], copy["operation"]), (80000, 2, "host to device"))

    def test_kernels_get_short_names(self):
        shown = self.analyse(Trace().save(self.folder / "t.json")).stdout
        for name in (GEMM, " flash_fwd_kernel\n", " vectorized_elementwise_kernel<launch_clamp_scalar>\n"):
            self.assertIn(name, shown)

    def test_the_answer_gives_no_advice_for_an_ascend_chip(self):
        summary = self.read(Trace(late=200))
        self.assertNotRegex(json.dumps([summary["answers"], summary["findings"]]), "level 1|CANN|NPU")

    def test_copies_count_where_nothing_else_runs(self):
        step = self.read(Trace(late=200))["steps"][0]
        self.assertEqual([step[part] for part in PARTS], [1, 0.45, 0.1, 0.05, 0.4])

    def test_the_collectives_of_two_ranks_are_matched(self):
        for rank in (0, 1):
            Trace(rank=rank, late=200 * rank).save(self.folder / f"rank{rank}.json")
        job, = self.summary(self.folder)["jobs"]
        self.assertEqual((job["world_size"], job["ranks"], job["matched_collectives"]), (2, [0, 1], 3))

    def test_kernels_that_a_cut_trace_has_lost_are_not_idle_time(self):
        text = Trace().text()
        (self.folder / "t.json").write_text(text[:text.rindex(FLASH)])
        result = self.summary(self.folder, status=3)
        self.assertEqual([problem["code"] for problem in result["captures"][0]["problems"]], ["cut_gpu_trace"])
        self.assertEqual([(step["step"], step["idle_ms"]) for step in result["steps"]], [(1, 0.3), (2, 0.3)])

    def test_a_kernel_without_a_time_is_left_out(self):
        trace = Trace()
        trace.launch(5_000_900, ("kernel", GEMM, 7, 0, 0, {}))
        result = self.read(trace)
        self.assertEqual([step["compute_ms"] for step in result["steps"]], [0.45] * 3)
        self.assertEqual(sum(event["name"] == GEMM for event in self.events()), 3)

    def test_all_kernels_of_a_graph_belong_to_the_step_and_the_operator_that_launched_it(self):
        trace = Trace(steps=1)
        trace.range("user_annotation", "replay", 5_000_900, 20)
        trace.launch(5_000_905, *(("kernel", GEMM, 7, 5_000_950 + 100 * i, 100, {}) for i in range(3)),
                     call="cudaGraphLaunch")
        step, = self.read(trace)["steps"]
        self.assertEqual((step["total_ms"], step["compute_ms"]), (1.25, 0.75))
        replay = only(row for row in read_csv(only(self.job.rglob("operator_details.csv"))) if row["Name"] == "replay")
        self.assertEqual(float(replay["Device Self Duration(us)"]), 300)

    def test_the_vendors_tables_of_ascend_kernels_are_not_written(self):
        self.read(Trace())
        self.assertEqual([path.name for path in self.job.rglob("*.csv")], ["operator_details.csv"])
        self.assertEqual(list(self.job.rglob("communication*")), [])

    def test_trace_names_the_device(self):
        self.analyse("trace", Trace(rank=1).save(self.folder / "t.json"), "-o", self.folder / "out.json")
        self.assertIn("GPU Hardware (GPU 1)", (self.folder / "out.json").read_text())

"""The vendor's text exports. The judges are the raw data of the same simulated case, and the files read by Python."""

import csv
import gzip
import json
import shutil
from collections import Counter

from support import CaptureTest, contents, only, read_csv, without_advice

PARTS = ("total_ms", "compute_ms", "peer_wait_ms", "communication_ms", "copy_ms", "idle_ms")
CULPRITS = ("late_rank", "slow_link", "slow_kernels")


def culprits(summary):
    return sorted((finding["kind"], finding.get("rank", finding.get("from")), finding.get("to"),
                   round(finding["ms"], 1))
                  for finding in summary["findings"] if finding["kind"] in CULPRITS)


def codes(summary):
    return {problem["code"] for capture in summary["captures"]
            for problem in capture["problems"] + capture.get("notes", [])}


def write_table(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


class ExportTest(CaptureTest):
    def export(self, case):
        """The raw folder, and that of the vendor's text with the side files that tell the ranks."""
        raw = self.unpack(case)
        text = raw.with_name("expected")
        for database in text.rglob("*.db"):
            database.unlink()
        for side_file in raw.glob("*/profiler_*.json"):
            shutil.copy(side_file, text / side_file.relative_to(raw))
        return raw, text

    def files(self, case="synth-level2"):
        return min(self.export(case)[1].glob("*/ASCEND_PROFILER_OUTPUT"))

    def alone(self, files, *names):
        folder = self.folder / "-".join(names)
        folder.mkdir()
        for name in names:
            shutil.copy(files / name, folder)
        return folder

    def answer(self, path, status=0):
        return self.summary(path, "-o", self.folder / "out", "--force", status=status)

    def assert_same_steps(self, found, expected):
        def steps(summary):
            return sorted(summary["steps"], key=lambda step: (step["step"] or 0, step["device"]))
        self.assertEqual(len(found["steps"]), len(expected["steps"]))
        self.assertTrue(found["steps"])
        for step, other in zip(steps(found), steps(expected)):
            self.assertEqual(step["step"], other["step"])
            for part in PARTS:
                self.assertAlmostEqual(step[part], other[part], delta=0.005, msg=part)


class WholeExports(ExportTest):
    def test_the_text_gives_the_steps_and_culprits_of_the_raw_data(self):
        for case in ("cluster-8", "pipeline", "level0", "mc2", "graph", "bare-full", "second-device", "no-queue"):
            with self.subTest(case):
                raw, text = self.export(f"synth-{case}")
                expected, found = self.answer(raw), self.answer(text)
                self.assert_same_steps(found, expected)
                self.assertEqual(culprits(found), culprits(expected))
                self.assertEqual(len(found["captures"]), len(expected["captures"]))

    def test_the_input_is_not_changed_and_our_outputs_are_no_input(self):
        _, text = self.export("synth-pipeline")
        before, first = contents(text), self.summary(text)
        self.assertEqual(self.summary(text, "--force")["steps"], first["steps"])
        after = contents(text)
        self.assertEqual({name: after[name] for name in before}, before)

    def test_a_renamed_and_gzipped_trace_needs_no_other_file(self):
        files = self.files()
        path = self.folder / "slow run.bin"
        path.write_bytes(gzip.compress((files / "trace_view.json").read_bytes()))
        self.assert_same_steps(self.answer(path), self.answer(files))

    def test_the_kernel_table_comes_back_with_its_counters(self):
        files = self.files("synth-train-full")
        self.answer(files)
        ours = read_csv(only((self.folder / "out").rglob("kernel_details.csv")))
        theirs = read_csv(files / "kernel_details.csv")
        for column in ("Name", "Type", "Start Time(us)", "Input Shapes", "aic_total_cycles"):
            self.assertEqual(Counter(row[column] for row in ours), Counter(row[column] for row in theirs), column)

    def test_a_cut_trace_is_damage(self):
        path = self.folder / "trace_view.json"
        path.write_bytes((self.files() / path.name).read_bytes()[:-5000])
        self.assertIn("cut_trace", codes(self.answer(path, status=3)))

    def test_trace_and_diff_take_an_export(self):
        raw, text = self.export("synth-level2")
        self.analyse("trace", text, "-o", self.folder / "timeline.json")
        names = {event.get("name") for event in json.loads((self.folder / "timeline.json").read_text())["traceEvents"]}
        self.assertLessEqual({row["Name"] for row in read_csv(min(text.rglob("kernel_details.csv")))}, names)
        self.assertIn("no capture found", self.analyse(self.folder / "timeline.json", status=1).stderr)
        self.analyse("diff", raw, text, "--fail-above", "1%")


class PartialExports(ExportTest):
    def test_a_kernel_table_gives_steps_and_says_what_it_lacks(self):
        files = self.files()
        summary = self.answer(self.alone(files, "kernel_details.csv"))
        stated = read_csv(files / "step_trace_time.csv")
        self.assertEqual([step["step"] for step in summary["steps"]], [int(row["Step"]) for row in stated])
        for step, row in zip(summary["steps"], stated):
            self.assertAlmostEqual(step["compute_ms"], float(row["Computing"]) / 1000, delta=0.002)
        self.assertIn("no launches, copies or peers", " ".join(summary["answers"][0]["limits"]))

    def test_totals_give_kernels_and_claim_no_step(self):
        files = self.files()
        summary = self.answer(files / "op_statistic.csv")
        rows, rank = read_csv(files / "op_statistic.csv"), summary["answers"][0]["ranks"][0]
        self.assertEqual((summary["steps"], without_advice(summary), rank["total_ms"], rank["idle_ms"]),
                         ([], [], None, None))
        self.assertEqual(rank["all_kernels"]["calls"], sum(int(row["Count"]) for row in rows))
        self.assertAlmostEqual(rank["all_kernels"]["ms"], sum(float(row["Total Time(us)"]) for row in rows) / 1000, 4)

    def test_an_excerpt_of_the_kernels_is_not_taken_for_idle_time(self):
        files = self.files()
        folder = self.alone(files, "step_trace_time.csv")
        (folder / "kernel_details.csv").write_text(
            "".join((files / "kernel_details.csv").read_text().splitlines(keepends=True)[:9]))
        summary = self.answer(folder)
        for step, row in zip(summary["steps"], read_csv(folder / "step_trace_time.csv"), strict=True):
            self.assertAlmostEqual(step["compute_ms"], float(row["Computing"]) / 1000, 4)
            self.assertAlmostEqual(step["idle_ms"], float(row["Free"]) / 1000, 4)
        self.assertIn("excerpt", " ".join(summary["answers"][0]["limits"]))

    def test_diff_compares_totals_by_type(self):
        paths = [write_table(self.folder / f"{time}.csv", [["OP Type", "Core Type", "Count", "Total Time(us)"],
                                                           ["Add", "AI_CORE", 2, 3000], ["Tile", "AI_CORE", 2, time]])
                 for time in (5000, 1000)]
        self.assertRegex(self.analyse("diff", *paths).stdout, r"-4\.000 +Tile")
        with_steps = self.simulate("--layers", 1)
        self.assertIn("only totals", self.analyse("diff", with_steps, paths[0], status=1).stderr)

    def test_a_sum_below_the_totals_is_not_counted(self):
        path = write_table(self.folder / "a.csv", [["OP Type", "Core Type", "Count", "Total Time（μs）", "Min Time(us)"],
                                                   ["Add", "AI_CORE", 2, 3000, 1], ["Total", "", 2, 3000, 1]])
        self.assertEqual(self.answer(path)["answers"][0]["ranks"][0]["all_kernels"]["ms"], 3)
        write_table(path, [["OP Type", "Core Type", "Count", "Total Time(us)"]])
        self.assertIn("a header, but no rows", self.analyse(path, status=1).stderr)

    def test_a_kernel_table_that_lacks_a_column_is_told_which_it_needs(self):
        for name, header in (("kernel_details.csv", ["Name", "Duration(us)", "Accelerator Core"]),
                             ("op_summary_1.csv", ["Op Name", "Task Duration(us)", "Task Type"])):
            path = write_table(self.folder / name, [header[:2], ["Add", 5]])
            self.assertIn("with the columns Name, Duration and", self.analyse(path, status=1).stderr)
            write_table(path, [header, ["Add", 5, "AI_CORE"]])
            self.assertIn("Add", self.analyse(path, "-o", self.folder / "out" / name).stdout)

    def test_a_trace_that_is_not_json_is_told_so(self):
        for name, text in (("trace_view.json", "// rank 0\n[]"), ("msprof_1.json", "")):
            (self.folder / name).write_text(text)
            self.assertIn("must be JSON from its first", self.analyse(self.folder / name, status=1).stderr)

    def test_a_memory_table_alone_gives_its_peak(self):
        path = write_table(self.folder / "a.csv", [["Component", "Timestamp(us)", "Total Allocated(MB)"],
                                                   ["PTA", 10, 100], ["PTA", 20, 300], ["PTA+GE", 20, 900],
                                                   ["PTA", 30, 200]])
        self.assertIn("At most 300 MiB were allocated", self.analyse(path).stdout)

    def test_iterations_are_steps_without_parts(self):
        path = write_table(self.folder / "a.csv", [["Iteration ID", "Iteration End(us)", "Iteration Time(us)"],
                                                   [1, 5000, 2000], [2, 9000, 3000]])
        self.assertEqual([(step["step"], step["total_ms"], step["idle_ms"]) for step in self.answer(path)["steps"]],
                         [(1, 2, None), (2, 3, None)])

    def test_the_clusters_table_alone_gives_its_ranks(self):
        write_table(self.folder / "cluster_step_trace_time.csv",
                    [["Step", "Type", "Index", "Computing", "Communication(Not Overlapped)", "Free"],
                     [2, "rank", 0, 1000, 2000, 3000], [2, "rank", 1, 1000, 2100, 2900],
                     [2, "stage", "(0, 1)", 1000, 2100, 3000]])
        self.assertEqual([(step["rank"], step["idle_ms"]) for step in self.answer(self.folder)["steps"]],
                         [(0, 3), (1, 2.9)])

    def test_a_file_without_device_time_is_refused_with_what_would_do(self):
        run = self.analyse(self.files() / "operator_details.csv", status=1)
        self.assertRegex(run.stderr, "holds only the host's time .* add kernel_details.csv")


class KernelTables(ExportTest):
    HEADER = ["Op Name", "OP Type", "Task Type", "Task Start Time(us)", "Task Duration(us)", "cube_utilization(%)"]
    START = 1780295077844000

    def table(self, name, first=0, count=10, start=lambda us: f"{us}.125", duration="2.500", last="50"):
        rows = [["mm", "MatMul", "AI_CORE", start(self.START + 4 * i), duration, last] for i in range(first, count)]
        return write_table(self.folder / name, [self.HEADER, *rows])

    def assert_whole(self, summary):
        """Ten kernels of 2.5 us, 4 us apart."""
        self.assertEqual([(step["compute_ms"], step["total_ms"]) for step in summary["steps"]], [(0.025, 0.0385)])

    def test_a_spreadsheets_copy_gives_the_same(self):
        rows = [["mm", "MatMul", "AI_CORE", f"{self.START + 4 * i},125", "2,500", "50,5"] for i in range(10)]
        for separator in ";\t":
            head = [["\ufeffMy kernels"], [], [name.upper() for name in self.HEADER]]
            path = write_table(self.folder / "saved.txt", [*head, *rows[:5], [""] * 6, *rows[5:]], delimiter=separator)
            self.assert_whole(self.answer(path))

    def test_old_starts_without_a_unit_count_ns(self):
        path = self.table("old.csv", start=lambda us: (us - self.START + 56635864) * 1000)
        path.write_text(path.read_text().replace("Task Start Time(us)", "Task Start Time"))
        self.assert_whole(self.answer(path))

    def test_rounded_times_leave_only_the_totals(self):
        for start in (lambda us: "1.7803E+15", lambda us: us // 10 * 10):
            summary = self.answer(self.table("saved.csv", start=start), status=3)
            self.assertEqual((codes(summary), summary["steps"]), ({"rounded_times"}, []))
            self.assertEqual(summary["answers"][0]["ranks"][0]["all_kernels"]["ms"], 0.025)

    def test_impossible_cells_are_left_out_and_counted(self):
        summary = self.answer(self.table("a.csv", last="29467"))
        self.assertEqual([(note["code"], note["count"]) for note in summary["captures"][0]["notes"]],
                         [("impossible_cell", 10)])
        self.assertNotIn("29467", only((self.folder / "out").rglob("kernel_details.csv")).read_text())

    def test_slices_are_joined_and_a_repeated_export_counts_once(self):
        (self.folder / "mindstudio_profiler_output").mkdir()
        for stamp in ("20260101120000", "20260102120000"):
            self.table(f"mindstudio_profiler_output/op_summary_slice_0_{stamp}.csv", count=6)
            self.table(f"mindstudio_profiler_output/op_summary_slice_1_{stamp}.csv", first=6)
        self.assert_whole(self.answer(self.folder))

    def test_runs_side_by_side_are_kept_apart(self):
        self.table("before.csv")
        self.table("after.csv", duration="1.500")
        self.assertEqual(sorted(step["compute_ms"] for step in self.answer(self.folder)["steps"]), [0.015, 0.025])


class TracesOf2023(ExportTest):
    def test_collectives_without_arguments_and_kernels_of_the_type_other(self):
        def span(name, pid, tid, start, duration, **more):
            return {"name": name, "ph": "X", "pid": pid, "tid": tid, "ts": 56635860000 + start, "dur": duration, **more}
        wait = {"stream id": 12, "task id": 2, "src rank": 0, "dst rank": 1, "transport type": "LOCAL", "notify_id": 1}
        events = [
            span("Iteration 1", 3, 100, 0, 5000, cat="Iteration Time", args={"Iteration ID": 1}),
            span("Default/net/Cast-op2", 3, 2, 0, 1000, args={"Task Type": "Other", "Stream Id": 2, "Task Id": 4}),
            span("NOTIFY_WAIT", 3, 12, 1000, 2000, args={"Task Type": "NOTIFY_WAIT", "Stream Id": 12, "Task Id": 2}),
            span("Notify_Wait", 11, 0, 1000, 2000, args=wait), span("Default/AllReduce-op5_0", 11, 70000, 1000, 3000),
            {"name": "process_name", "ph": "M", "pid": 11, "args": {"name": "HCCL"}}]
        (self.folder / "old.json").write_text(json.dumps(events))
        summary = self.answer(self.folder / "old.json")
        self.assertEqual([summary["steps"][0][part] for part in PARTS], [5, 1, 2, 1, 0, 1])
        self.assertEqual(summary["answers"][0]["ranks"][0]["kernels"][0]["type"], "Cast")

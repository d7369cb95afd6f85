"""The marks of compiled graphs, on records written here so that every figure can be worked out by hand."""

import csv
import struct
import unittest

from support import CaptureTest, only, query, read_csv, read_json

START, END, FORWARD, BACKWARD, LOOP_END = range(5)
REDUCE, GET_NEXT, RANGE = 10000, 20000, 60000
STEPS = "SELECT step, total_ms FROM StepAccount ORDER BY start_ns"
FIGURES = ("Iteration ID", "Iteration Time(us)", "FP to BP Time(us)", "Iteration Refresh(us)", "Data Aug Bound(us)")


class Marks(CaptureTest):
    def setUp(self):
        super().setUp()
        self.prof = only(self.simulate("--bare", "--steps", 1, "--layers", 1, "--platform", 15).glob("PROF_*"))
        self.counter = int((self.prof / "device_0" / "dev_start.log.0").read_text().split()[3])

    def mark(self, *marks, status=0, tail=b""):
        """Each is µs, mark and optionally model, stream and index. This chip's counter counts ns."""
        def record(time, mark, model=7, stream=2, index=0):
            return struct.pack("<BBH4xQQQHHI", 1, 10, 40, self.counter + (3000 + time) * 1000, index, model, mark,
                               stream, 0)
        data = b"".join(record(*mark) for mark in marks) + tail
        (self.prof / "device_0" / "data" / "ts_track.data.0.slice_0").write_bytes(data)
        return self.analyse(self.prof, status=status)

    def file(self):
        return only(self.prof.rglob("step_trace_2*.csv"))

    def figures(self):
        return [[float(row[name]) for name in FIGURES] for row in read_csv(self.file())]

    def slices(self, category):
        events = read_json(only(self.prof.rglob("step_trace_2*.json")))
        return [(event["name"], event["dur"]) for event in events if event.get("cat") == category]

    def test_each_all_reduce_has_its_own_duration_and_rows_are_padded(self):
        self.mark((0, START), (5, FORWARD), (40, REDUCE, 7, 3), (45, REDUCE + 2, 7, 4), (50, REDUCE + 1, 7, 3),
                  (60, BACKWARD), (70, REDUCE + 3, 7, 4), (100, LOOP_END),
                  (108, FORWARD), (150, BACKWARD), (160, REDUCE), (190, LOOP_END), (191, END))
        self.assertEqual(self.figures(), [[1, 100, 55, 40, 0], [2, 90, 42, 40, 8]])
        _, first, second = csv.reader(self.file().read_text().splitlines())
        self.assertEqual(first[11::2], ["10.000", "25.000"])
        self.assertEqual(second[10:], ["N/A"] * 4)
        self.assertEqual(self.slices("Reduce"), [("Reduce_1_0", 10), ("Reduce_1_1", 25)])

    def test_a_loop_may_begin_before_the_one_before_has_ended(self):
        self.mark((0, START), (10, FORWARD), (50, BACKWARD), (60, FORWARD), (70, LOOP_END), (110, BACKWARD),
                  (130, LOOP_END), (131, END))
        self.assertEqual(self.figures(), [[1, 70, 40, 20, 0], [2, 60, 50, 20, 0]])

    def test_inference_has_iterations_without_a_forward_mark_and_an_open_one_is_dropped(self):
        self.mark((0, START), (30, END), (100, START), (140, END), (200, START))
        self.assertEqual(self.figures(), [[1, 30, 0, 0, 0], [2, 40, 0, 0, 0]])

    def test_marks_behind_the_end_of_a_run_are_not_its_own(self):
        self.mark((0, START), (30, END), (110, FORWARD), (120, BACKWARD), (140, END))
        self.assertEqual(self.figures(), [[1, 30, 0, 0, 0]])

    def test_each_model_counts_its_own_iterations(self):
        self.mark((0, START, 1), (1, FORWARD, 1), (20, END, 1), (30, START, 2), (35, FORWARD, 2), (50, END, 2),
                  (60, START, 1), (61, GET_NEXT, 1), (64, GET_NEXT + 1, 1), (66, FORWARD, 1), (90, END, 1))
        self.assertEqual(self.figures(), [[1, 20, 0, 0, 0], [1, 20, 0, 0, 15], [2, 30, 0, 0, 16]])
        self.assertEqual(self.slices("GetNext Time"), [("GetNext", 3)])

    def test_a_step_range_needs_its_start_and_its_end(self):
        self.mark((0, RANGE, 0, 2, 41), (25, RANGE + 1, 0, 2, 41), (30, RANGE, 0, 2, 42))
        self.assertEqual(self.figures(), [[41, 25, 0, 0, 0]])

    def test_a_cut_mark_is_damage_and_the_others_are_read(self):
        run = self.mark((0, START), (30, END), status=3, tail=struct.pack("<BBH4xQ", 1, 10, 40, self.counter))
        self.assertIn("ts_track.data", run.stderr + run.stdout)
        self.assertEqual(self.figures(), [[1, 30, 0, 0, 0]])


class Steps(CaptureTest):
    def steps(self, job, *options):
        """The numbers and lengths in ms of the steps that our own analyses use."""
        self.analyse(job, *options)
        return dict(query(only(job.glob("*/ASCEND_PROFILER_OUTPUT/analysis.db")), STEPS))

    def test_iterations_are_steps_and_each_gets_the_wait_before_it(self):
        job = self.simulate("--compiled-graph", "--steps", 5, "--layers", 1)
        truth, steps = read_json(job / "truth.json")["step_ms"], self.steps(job)
        self.assertEqual(list(steps), [1, 2, 3, 4, 5])
        for number, length in steps.items():
            # The first step begins with the run of the model, a moment before its first iteration asks for input.
            self.assertAlmostEqual(length, truth[str(number)], delta=0.02 if number == 1 else 0.001)
        self.assertEqual(list(self.steps(job, "--steps", "2-3")), [2, 3])

    def test_the_programs_own_ranges_come_first(self):
        job = self.simulate("--compiled-graph", "--step-ranges", "--steps", 4, "--layers", 1)
        self.assertEqual(list(self.steps(job)), [100, 101])

    def test_a_graph_that_ran_in_a_corner_of_the_capture_gives_no_steps(self):
        job = self.simulate("--compiled-graph", "--steps", 6, "--layers", 1)
        marks = only(job.rglob("ts_track.data.0.slice_0"))
        marks.write_bytes(marks.read_bytes()[:6 * 40])  # those of the first iteration
        marks.with_name(f"{marks.name}.done").unlink()
        self.assertEqual([step["source"] for step in self.summary("steps", job)["steps"]], ["repetition"] * 6)
        self.analyse(job)
        self.assertEqual(len(read_csv(only(job.rglob("step_trace.csv")))), 1)


class CompilerRecords(CaptureTest):
    def setUp(self):
        super().setUp()
        self.prof = only(self.simulate("--bare", "--compiled-graph", "--layers", 1).glob("PROF_*"))

    def test_fusions_are_listed_without_the_names_of_models(self):
        for file in self.prof.rglob("*graph_id_map*"):
            file.unlink()
        self.analyse(self.prof)
        rows = read_csv(only(self.prof.rglob("fusion_op_2*.csv")))
        self.assertEqual({(row["Model Name"], row["Model ID"]) for row in rows}, {("", "3")})

    def test_a_cut_record_costs_only_itself(self):
        for kind, name in ("fusion_op_info", "fusion_op"), ("static_op_mem", "static_op_mem"):
            with self.subTest(kind):
                file = only(self.prof.rglob(f"*.{kind}.slice_0"))
                data = file.read_bytes()
                file.write_bytes(data[:-100])
                run = self.analyse(self.prof, status=3)
                self.assertIn(kind, run.stderr + run.stdout)
                self.assertEqual(len(read_csv(only(self.prof.glob(f"*_output/{name}_2*.csv")))), len(data) // 256 - 1)
                file.write_bytes(data)


if __name__ == "__main__":
    unittest.main()

"""Too little disk, and joins in which one side is short: each is said, and what is there is still given."""

import os
import shutil
import struct
import sys
from decimal import Decimal

from support import BUILD, ROOT, CaptureTest, contents, only, output_of, query, read_csv, read_json

sys.path.append(str(ROOT / "tests/bench"))
import shapes  # noqa: E402


class Disk(CaptureTest):
    def with_free_bytes(self, free, *words, status=0):
        return self.analyse(*words, status=status, env={
            **os.environ, "LD_PRELOAD": str(BUILD / "tests/fake_disk.so"), "FAKE_FREE_BYTES": str(free),
            "ASAN_OPTIONS": "verify_asan_link_order=0"}).stderr

    def test_room_is_checked_before_anything_is_written(self):
        job = self.simulate("--ranks", 2, "--layers", 1)
        before = contents(job)
        raw = sum(len(data) for name, data in before.items() if "/data/" in name or "FRAMEWORK" in name)
        self.assertIn("not enough disk space", self.with_free_bytes(raw // 10, job, status=1))
        self.assertEqual(contents(job), before)
        self.assertNotIn("disk", self.with_free_bytes(raw, job, "--export", "db"))
        self.assertIn("the disk may fill up", self.with_free_bytes(raw, job))
        self.assertNotIn("disk", self.with_free_bytes(0, job))  # all is up to date

    def test_the_summary_gives_the_bytes_of_each_source_and_a_stack_is_stored_once(self):
        job = self.simulate(*shapes.BASE_SWITCHES)
        shapes.repeated_stacks(job, 50 * 500)
        inputs = only(self.summary(job, "--export", "db")["captures"])["inputs"]
        sizes = {path.name: path.stat().st_size for path in job.glob("*/FRAMEWORK/*")}
        self.assertEqual({each["kind"]: each["bytes"] for each in inputs if each["kind"] in sizes}, sizes)
        self.assertEqual(query(only(job.rglob("ascend*.db")), "SELECT count(DISTINCT id) FROM PYTORCH_CALLCHAINS"),
                         [(100,)])


class Joins(CaptureTest):
    def notes(self, job):
        return {note["code"]: note["count"] for note in only(self.summary(job)["captures"])["notes"]}

    def test_launches_without_a_device_record_are_counted(self):
        job = self.simulate(*shapes.BASE_SWITCHES)
        now = shapes.first_stamp(job)
        shapes.launch_kernels(job, range(now, now + 10000, 1000), lambda launch: launch >= 2)
        self.assertEqual(self.notes(job)["launch_without_task"], 2)

    def test_each_call_has_the_device_time_of_its_own_kernels(self):
        job = self.simulate(*shapes.BASE_SWITCHES)
        now = shapes.first_stamp(job)
        calls = [(now + 10000 * call, count) for call, count in enumerate((0, 1, 3))]
        shapes.write(shapes.raw_file(job, "torch.op_range"),
                     [shapes.op(start, start + 9000, b"call") for start, _ in calls])
        shapes.launch_kernels(job, [start + 1000 * (1 + i) for start, count in calls for i in range(count)],
                              lambda launch: True)
        self.analyse(job)
        one = only({Decimal(row["task_time(us)"]) for row in read_csv(output_of(job) / "task_time.csv")})
        self.assertEqual([Decimal(row["Device Total Duration(us)"])
                          for row in read_csv(output_of(job) / "operator_details.csv")], [0, one, 3 * one])

    def test_memory_tables_need_no_link_from_host_to_device(self):
        job = self.simulate("--memory", "--layers", 1)
        whole = shutil.copytree(job, self.folder / "whole")
        self.analyse(whole)
        for path in list(job.rglob("*api_event*")):
            path.unlink()
        self.assertIn("task_without_launch", self.notes(job))
        self.assertNotIn("HostToDevice", {event.get("cat") for event in read_json(output_of(job) / "trace_view.json")})
        for name in "memory_record.csv", "operator_memory.csv":
            self.assertEqual(read_csv(output_of(job) / name), read_csv(output_of(whole) / name))

    def test_a_receive_that_compute_hides_gives_no_negative_time(self):
        job = self.simulate("--world", 2, "--tp", 1, "--pp", 2, "--steps", 1, "--layers", 1)
        self.analyse(job)
        first = next(row for row in read_csv(output_of(job) / "kernel_details.csv")
                     if row["Accelerator Core"] == "AI_CORE")
        path = shapes.raw_file(job, "stars_soc.data.*.slice_0")
        log = bytearray(path.read_bytes())
        heads = {at: struct.unpack_from("<HHHHQ", log, at) for at in range(0, len(log), 64)}
        end = only(at for at, (kind, _, stream, task, _) in heads.items()
                   if (kind & 0x3F, stream, task) == (1, int(first["Stream ID"]), int(first["Task ID"])))
        struct.pack_into("<Q", log, end + 8, max(head[4] for head in heads.values()))
        path.write_bytes(log)
        self.analyse(job)
        step = only(read_csv(output_of(job) / "step_trace_time.csv"))
        self.assertGreater(float(step["Bubble"]), float(step["Communication(Not Overlapped)"]))
        self.assertEqual(float(step["Communication(Not Overlapped and Exclude Receive)"]), 0)
        self.assertEqual(query(output_of(job) / "analysis.db",
                               "SELECT communication_not_overlapped_and_exclude_receive FROM StepTraceTime"), [(0,)])

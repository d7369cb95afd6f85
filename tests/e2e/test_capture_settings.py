"""What each setting of the PyTorch profiler must give."""

import json
import resource
import shutil
from collections import Counter
from struct import unpack_from

from support import CaptureTest, contents, only, output_of, query, read_csv, read_json

SMALL = ("--layers", 1, "--steps", 2)


def without_steps(job):
    """What the profiler records when it was given no schedule."""
    path = only(job.rglob("torch.op_range"))
    data, kept, offset = path.read_bytes(), [], 0
    while offset < len(data):
        record = data[offset:offset + 6 + unpack_from("<I", data, offset + 2)[0]]
        kept += [] if b"ProfilerStep#" in record else [record]
        offset += len(record)
    path.write_bytes(b"".join(kept))
    return job


def without_cpu_activity(job):
    shutil.rmtree(only(job.rglob("FRAMEWORK")))
    path = only(job.rglob("profiler_info*.json"))
    info = read_json(path)
    info["config"]["common_config"]["activities"] = ["ProfilerActivity.NPU"]
    path.write_text(json.dumps(info))
    return job


class CaptureSettings(CaptureTest):
    def output(self, job, *options):
        self.analyse(job, *options)
        return output_of(job)

    def assert_default_files(self, output):
        for name in ("trace_view.json", "kernel_details.csv", "operator_details.csv", "task_time.csv", "analysis.db"):
            self.assertTrue((output / name).is_file(), name)
        self.assertEqual(len(list(output.glob("*_pytorch_profiler*.db"))), 1)

    def test_default_with_a_schedule(self):
        output = self.output(self.simulate(*SMALL, "--level", 0))
        self.assert_default_files(output)
        self.assertEqual({row["Step Id"] for row in read_csv(output / "kernel_details.csv")}, {"10", "11"})

    def test_default_without_a_schedule(self):
        output = self.output(without_steps(self.simulate(*SMALL, "--level", 0)))
        self.assert_default_files(output)
        self.assertNotIn("Step Id", read_csv(output / "kernel_details.csv")[0])
        self.assertEqual([row["Step"] for row in read_csv(output / "step_trace_time.csv")], [""])

    def test_cpu_activity_only(self):
        output = self.output(self.simulate(*SMALL, "--cpu-only"))
        self.assertIn("cpu_op", {event.get("cat") for event in read_json(output / "trace_view.json")})
        self.assertTrue(read_csv(output / "operator_details.csv"))
        self.assertFalse((output / "kernel_details.csv").exists())
        self.assertFalse([name for name, data in contents(output).items() if b"async_npu" in data])

    def test_npu_activity_only_with_mstx_and_l2_cache(self):
        job = without_cpu_activity(self.simulate(*SMALL, "--mstx", "--l2"))
        marks = only(job.rglob("*msproftx.slice_0"))
        marks.write_bytes(marks.read_bytes().replace(b"forward".ljust(14, b"\0"), b"ProfilerStep#0", 1))
        output = self.output(job)
        self.assertTrue(read_csv(output / "kernel_details.csv"))
        self.assertTrue(read_csv(output / "soc_pmu.csv"))
        self.assertFalse((output / "operator_details.csv").exists())
        ranges = [event for event in read_json(output / "trace_view.json") if event["name"] == "ProfilerStep#0"]
        self.assertEqual([event["dur"] > 0 for event in ranges], [True, True], "one on the host, one on the device")

    def test_shapes_and_stacks(self):
        job = self.simulate(*SMALL, "--shapes", "--stacks")
        names = only(job.rglob("torch.python_tracer_hash"))
        start = names.read_bytes().index(b"<built-in ")
        old = names.read_bytes()[start:start + unpack_from("<I", names.read_bytes(), start - 4)[0]]
        names.write_bytes(names.read_bytes().replace(old, b"<built-in function print>".ljust(len(old)), 1))
        events = read_json(self.output(job) / "trace_view.json")
        self.assertTrue([event for event in events if {"Input Dims", "Input type"} <= event.get("args", {}).keys()])
        frames = {event["name"].strip() for event in events if event.get("cat") == "python_function"}
        self.assertIn("<built-in function print>", frames)

    def test_memory_with_the_workspace_allocator(self):
        output = self.output(self.simulate(*SMALL, "--memory"))
        self.assertIn("aten::to", {row["Name"] for row in read_csv(output / "operator_memory.csv")})
        self.assertLessEqual({"PTA", "PTA+GE", "WORKSPACE"},
                             {row["Component"] for row in read_csv(output / "memory_record.csv")})

    def test_a_child_thread_on_a_second_device(self):
        output = self.output(self.simulate(*SMALL, "--second-device"))
        events = read_json(output / "trace_view.json")
        devices = {event["pid"]: event["args"]["labels"] for event in events if event["name"] == "process_labels"}
        ends = [event for event in events if event.get("cat") == "async_npu"]
        links = Counter((devices[finish["pid"]], start["tid"]) for start, finish in zip(ends[::2], ends[1::2]))
        threads = [{thread for device, thread in links if device == label} for label in ("NPU 0", "NPU 1")]
        self.assertEqual(len(threads[1]), 1)
        self.assertTrue(threads[0] and threads[0].isdisjoint(threads[1]))
        kernels = Counter(row["Device_id"] for row in read_csv(output / "kernel_details.csv"))
        self.assertGreater(kernels["1"], 0)
        self.assertGreaterEqual(links["NPU 1", only(threads[1])], kernels["1"])

    def test_user_metadata_keeps_its_type(self):
        job = self.simulate(*SMALL)
        mine = {"note": 'a "text" 中', "number as text": "7", "settings": {"layers": [1, 2.5, None], "fused": True}}
        path = only(job.glob("*/profiler_metadata.json"))
        path.write_text(json.dumps({**read_json(path), **mine}))
        output = self.output(job)
        stored = dict(query(only(output.glob("*_pytorch_profiler*.db")), "SELECT name, value FROM META_DATA"))
        written = read_json(output / "profiler_metadata.json")
        for key, value in mine.items():
            self.assertEqual(written[key], value)
            self.assertEqual(json.loads(stored[key]), value)

    def test_stack_export(self):
        output = self.output(self.simulate(*SMALL, "--stacks"))
        for name in ("profiler_stacks.log", "profiler_stacks_npu.log"):
            lines = (output / name).read_text().splitlines()
            self.assertTrue([line for line in lines if line.startswith("pretrain.py(1): <module>;")])
            for line in lines:
                self.assertRegex(line, r"^\S.* [1-9]\d*$")

    def test_export_db(self):
        output = self.output(self.simulate(*SMALL, "--memory"), "--export", "db")
        database = only(output.glob("*_pytorch_profiler*.db"))
        for table in ("CANN_API", "STRING_IDS", "CONNECTION_IDS", "ENUM_API_TYPE", "PYTORCH_API", "MEMORY_RECORD",
                      "OP_MEMORY"):
            self.assertGreater(query(database, f"SELECT count(*) FROM {table}")[0][0], 0, table)
        self.assertFalse([*output.glob("*.csv"), *output.glob("trace_view.json")])

    def test_a_database_that_cannot_be_written(self):
        job = self.simulate(*SMALL)
        run = self.analyse(job, "--export", "db", status=1,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536)))
        self.assertRegex(run.stderr, r"cannot write .*ascend_pytorch_profiler\.db: File too large")
        self.assertEqual(contents(output_of(job)), {})

    def test_a_database_that_cannot_be_opened(self):
        job = self.simulate(*SMALL)
        (only(job.glob("*_ascend_pt")) / "ASCEND_PROFILER_OUTPUT" / "ascend_pytorch_profiler.db").mkdir(parents=True)
        run = self.analyse(job, "--export", "db", status=1)
        self.assertRegex(run.stderr, r"cannot write .*ascend_pytorch_profiler\.db: Is a directory")
        self.assertEqual(contents(output_of(job)), {})

    def test_an_empty_table_is_no_error(self):
        job = self.simulate(*SMALL, "--memory")
        only(job.rglob("torch.memory_usage")).write_bytes(b"")
        for path in list(job.rglob("*task_memory_info.slice_0*")):
            path.unlink()
        database = only(self.output(job, "--export", "db").glob("*_pytorch_profiler*.db"))
        tables = {name for (name,) in query(database, "SELECT name FROM sqlite_master")}
        self.assertIn("PYTORCH_API", tables)
        self.assertNotIn("OP_MEMORY", tables)

"""From npucollect, or from torch.profiler, to npuanalyse's outputs."""

import gzip
import json
import random
import shutil
import unittest
from collections import Counter
from decimal import Decimal

import streams
from analysis import NPUANALYSE, OUTPUT, AnalysisTest, column, counted, lane, query, rows
from harness import HCCN_TOOL, JOB, ROOT, manifest
from test_host import perf_works

TRACES = ROOT / "testdata/torch"


class Spans(AnalysisTest):
    def test_they_become_lanes_files_and_tables(self):
        text = '=a "quoted" \\ 名字\n</script>'
        self.collect("--device none --metadata job=7 --", JOB, [f"annotate={text}"], env={"RANK": "3"})
        capture, = self.analyse()
        folder = self.folder()
        self.assertEqual((capture["rank"], capture["status"]), (3, "complete"))
        span, event = lane(folder, "Spans", "X")
        self.assertEqual((span["name"], event["name"], json.loads(span["args"]["attributes"])),
                         ("prefill", text, {"rid": -7, "share": 0.25, "note": text}))
        self.assertEqual(Decimal(span["ts"]) * 1000, streams.read(folder / "events.bin", "span")[0].start)
        self.assertEqual([(each["name"], each["args"]["value"]) for each in lane(folder, "Spans", "C")],
                         [("KVCache/free", 12.5), ("KVCache/evicted", 2), ("KVCache/evicted", 5)])
        self.assertEqual(column(folder, "spans.csv", "Name", "Kind"), [("prefill", "span"), ("'" + text, "event")])
        self.assertEqual(column(folder, "metrics.csv", "Value"), ["12.5", "2.0", "5.0"])
        self.assertEqual(query(folder, "SELECT name, kind FROM NPUPROF_SPAN"), [("prefill", "span"), (text, "event")])
        self.assertEqual(json.loads((folder / OUTPUT / "profiler_metadata.json").read_text())["job"], "7")

    def test_three_cycles_give_three_captures_with_their_host(self):
        self.collect("--host-usage --", JOB, "steps=2 stop start steps=1 stop start steps=2")
        self.assertEqual([capture["status"] for capture in self.analyse()], ["complete"] * 3)
        self.assertEqual([[step for step, in query(folder, "SELECT id FROM STEP_TIME")] for folder in self.folders()],
                         [[0, 1], [2], [3, 4]])
        self.assertTrue(all(rows(folder, "host_usage.csv") for folder in self.folders()))
        self.assertFalse((self.folder("_host") / OUTPUT).exists())

    def test_a_killed_job_is_partial_and_keeps_its_records(self):
        self.collect("--device mspti --", JOB, "span=kept launch=Add sleep=1000 raise=9", status=-9)
        capture, = self.analyse(status=3)
        self.assertEqual(counted(capture)["unfinished_capture"], 3)
        self.assertEqual(column(self.folder(), "spans.csv", "Name") + column(self.folder(), "kernel_details.csv",
                                                                             "Name"), ["kept", "Add"])
        self.assertFalse((self.folder() / OUTPUT / "analyse.done").exists())

    def test_losses_and_other_versions_are_named(self):
        self.collect("--device mspti --", JOB, "span=a oversized", faults="mspti_taken")
        self.assertEqual(counted(self.analyse(status=3)[0]), {"dropped_record": 1, "failed_source": 1})
        events = self.folder() / "events.bin"
        events.write_bytes(events.read_bytes().replace(b"\n\x01", b"\n\x02", 1))
        self.assertIn("unknown_stream_version", counted(self.analyse(status=3)[0]))
        (self.folder() / "npucollect.json").write_text(json.dumps({**manifest(self.folder()), "version": 2}))
        self.assertIn("version 2 of npucollect's format", self.analyse(status=1)[0]["error"])

    def test_damage_never_ends_the_analysis(self):
        self.collect("--device mspti --npu-memory --host-usage -n 1 --hccn-tool", HCCN_TOOL, JOB,
                     "annotate=x launch=A everything steps=2 launch=B")
        originals = {path: path.read_bytes() for path in self.out.glob("*/*.bin")}
        for seed in range(25):
            chance = random.Random(seed)
            for path, whole in originals.items():
                data = bytearray(whole[:-1 if seed % 2 else chance.randrange(len(whole))])
                for _ in range(len(data) // 40):
                    data[chance.randrange(len(data))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
                path.write_bytes(data)
            self.analyse("--force", status=3)
            if (self.folder() / OUTPUT / "trace_view.json").exists():
                lane(self.folder(), "Spans", "X")


class Mspti(AnalysisTest):
    def test_its_records_give_the_usual_outputs(self):
        self.collect("--device mspti --", JOB,
                     "launch=MatMul everything steps=1 launch=Add launch=Add everything steps=1")
        self.assertEqual(counted(self.analyse()[0]), {})
        folder = self.folder()
        kernels = column(folder, "kernel_details.csv", "Step Id", "Device_id", "Type", "Accelerator Core",
                         "Duration(us)")
        add = ("1", "3", "Add", "AI_VECTOR_CORE", "20.000")
        collective = ("3", "hcom_allReduce_", "COMMUNICATION", "300.000")
        self.assertEqual(kernels,
                         [("0", "3", "MatMul", "AI_VECTOR_CORE", "20.000"), ("0", *collective), add, add,
                          ("1", *collective)])
        self.assertEqual(column(folder, "op_statistic.csv", "OP Type", "Count"), [("Add", "2"), ("MatMul", "1")])
        self.assertEqual(sorted(column(folder, "api_statistic.csv", "API Name", "Level", "Count")), [
            ("Add", "node", "2"), ("MatMul", "node", "1"), ("StreamSynchronize", "runtime", "2"),
            ("aclrtSynchronizeStream", "acl", "2"), ("hcom_allReduce_", "node", "2")])
        self.assertEqual(column(folder, "step_trace_time.csv", "Step", "Computing", "Communication"),
                         [("0", "20.0", "300.0"), ("1", "40.0", "300.0")])
        self.assertEqual(query(folder, "SELECT t.startNs - a.startNs FROM TASK t JOIN CANN_API a USING (connectionId)"),
                         [(5000,)] * 3)
        self.assertEqual(query(folder, "SELECT count, name FROM COMMUNICATION_OP JOIN ENUM_HCCL_DATA_TYPE "
                                       "ON id = dataType"), [(1024, "FP32")] * 2)
        on_device = lane(folder, "Ascend Hardware", "X")
        self.assertEqual([each["dur"] for each in on_device if each["name"] == "forward"], [900] * 2)
        self.assertEqual(query(folder, "SELECT endNs - startNs FROM MSTX_EVENTS"), [(900000,), (0,)] * 2)
        self.assertEqual(query(folder, "SELECT name, bytes FROM NPUPROF_MEMORY_CALL LIMIT 4"),
                         [("Malloc", 4096), ("Memset", 4096), ("Memcpy H2D", 2048), ("Free", 4096)])
        self.assertEqual(column(folder, "operator_memory.csv", "Size(KB)", "Duration(us)"), [("4.0", "70.0")] * 2)
        self.assertEqual(query(folder, "SELECT id FROM NPUPROF_EXTERNAL_ID JOIN CANN_API USING (connectionId)"),
                         [(77,)] * 2)

    def test_a_buffer_that_the_real_library_laid_out(self):
        self.collect("--device mspti --", JOB, "launch=A")
        raw = (ROOT / "testdata/mspti/host_records.bin").read_bytes()
        texts = {0: ["step 1", "default"], 56: ["checkpoint", "default"], 112: ["aclrtSynchronizeStream"],
                 160: ["aclnnMatmul"], 208: ["aclnnMatmul"], 256: ["", ""]}
        unanchored = streams.record("mspti", raw[112:116] + bytes([9] + [0] * 7) * 2 + raw[132:160] + streams.text("x"))
        streams.write(self.folder() / "mspti.bin", [unanchored] + [
            streams.record("mspti",
                           raw[at:at + streams.MSPTI_SIZES[raw[at]]] + b"".join(map(streams.text,
                                                                                    texts[at]))) for at in texts])
        self.assertEqual(counted(self.analyse(status=3)[0])["unanchored_record"], 1)
        self.assertEqual(query(self.folder(),
                               "SELECT startNs, endNs, value FROM MSTX_EVENTS JOIN STRING_IDS ON id = message"),
                         [(1798168171054688937, 1798168171055181421, "step 1"),
                          (1798168171054727569, 1798168171054727569, "checkpoint")])
        self.assertEqual(column(self.folder(), "api_statistic.csv", "API Name", "Time(us)"),
                         [("aclnnMatmul", "164.628"), ("aclrtSynchronizeStream", "270.316")])


class Acl(AnalysisTest):
    def test_what_cann_writes_is_read_with_the_rest(self):
        """The fake leaves a PROF folder with no records; a simulated one takes its place."""
        self.collect("--device acl --host-usage --", JOB, "device=0 span=s", env={"RANK": "2"})
        self.execute(ROOT / "tests/tools/mkcapture", "simulated --level 1")
        simulated, = self.scratch.glob("simulated/**/PROF_*")
        self.analyse(folder=simulated.parent)
        shutil.rmtree(next(self.folder().glob("PROF_*")))
        shutil.copytree(simulated, self.folder() / simulated.name)
        capture, = self.analyse()
        self.assertEqual((capture["rank"], column(self.folder(), "spans.csv", "Name")), (2, ["s"]))
        self.assertEqual(rows(self.folder(), "op_statistic.csv"), rows(simulated.parent, "op_statistic.csv"))


class TorchTraces(AnalysisTest):
    def setUp(self):
        super().setUp()
        self.out.mkdir()
        self.text = gzip.decompress((TRACES / "convnet_ddp_rank1.json.gz").read_bytes()).decode()
        self.trace = json.loads(self.text, parse_float=Decimal)
        self.ops = [event for event in self.trace["traceEvents"] if event.get("cat") in ("cpu_op", "user_annotation")]

    def test_ranks_in_one_folder(self):
        shutil.copy(TRACES / "convnet_ddp_rank0.json.gz", self.out)
        (self.out / "one.pt.trace.json").write_text(self.text)
        (self.out / "settings.json").write_text('{"traceEvents": []}')
        self.assertEqual([(capture["rank"], counted(capture)) for capture in self.analyse()], [(0, {}), (1, {})])
        self.assertEqual([capture["reused"] for capture in self.analyse()], [True, True])
        folder = self.out / "one.pt.trace_analysis"
        expected = sorted((op["name"], self.trace["baseTimeNanoseconds"] + op["ts"] * 1000,
                           op["dur"] * 1000) for op in self.ops)
        self.assertEqual(sorted(query(folder, "SELECT value, 0 + startNs, endNs - startNs FROM PYTORCH_API "
                                              "JOIN STRING_IDS ON id = name WHERE type = 50001")), expected)
        convolution = next(row for row in rows(folder, "operator_details.csv") if row["Name"] == "aten::conv2d")
        self.assertEqual(convolution["Input Shapes"].replace("\r\n", ""), "16,3,32,32;8,3,3,3;8;;;;")
        self.assertRegex(convolution["Call Stack"], r"(?s)^<built-in method conv2d.*nn.Module: Conv2d_0;.*<module>$")
        self.assertIn("nn.Module: Conv2d_0;", (folder / OUTPUT / "profiler_stacks.log").read_text())
        allocations = [event for event in self.trace["traceEvents"]
                       if event["name"] == "[memory]" and event["args"]["Bytes"] > 0]
        self.assertEqual(Counter(column(folder, "operator_memory.csv", "Device Type")), {"CPU": len(allocations)})
        self.assertEqual(len(query(folder, "SELECT * FROM STEP_TIME")), 3)

    def test_a_trace_that_is_cut_keeps_its_whole_events(self):
        cut = self.text.index('"name": "aten::conv2d"')
        (self.out / "cut.json").write_text(self.text[:cut])
        self.assertEqual(counted(self.analyse(folder=self.out / "cut.json", status=3)[0]), {"cut_record": 1})
        whole = sum(self.text.count(f'"cat": "{category}"', 0, cut) for category in ("cpu_op", "user_annotation")) - 1
        self.assertEqual(query(self.out / "cut_analysis", "SELECT count(*) FROM PYTORCH_API"), [(whole,)])

    def test_other_spellings_of_the_same(self):
        op = {"ph": "X", "cat": "cpu_op", "name": 'a"\\名😀', "pid": "7", "tid": 8, "ts": 1.5e3, "dur": 2,
              "args": {"External id": 1}}
        events = [op, {**op, "cat": "tpu_op"}, {**op, "ts": None}, 5]
        document = {"traceEvents": events, "baseTimeNanoseconds": 10**18, "distributedInfo": {"rank": 4}}
        (self.out / "t.json").write_text(json.dumps(document), "utf-16")
        capture, = self.analyse(status=3)
        self.assertEqual((capture["rank"], counted(capture)), (4, {"invalid_record": 2, "foreign_event": 1}))
        event, = lane(self.out / "t_analysis", "Python", "X")
        self.assertEqual((event["name"], event["pid"], event["ts"]), (op["name"], 7, "1000000000001500.000"))


@unittest.skipUnless(perf_works(), "needs perf")
class Perf(AnalysisTest):
    def test_the_samples_of_another_job_stay_a_capture_of_their_own(self):
        other = self.start("--device none", JOB, "span=s touch=ready await=go")
        self.wait_for("ready")
        self.collect("--perf", JOB, "burn=100")
        self.touch("go")
        self.finish(other)
        self.assertEqual(len(self.analyse()), 2)
        self.assertIn("burn_cpu", (self.folder("_host") / OUTPUT / "call_stacks.txt").read_text())

    def test_each_process_gets_its_own_samples(self):
        self.collect("--perf -- sh -c", ['RANK=0 "$0" burn=300 span=s; RANK=1 "$0" span=s sleep=100'], JOB)
        self.analyse()
        busy, idle = self.folders()
        self.assertRegex(column(busy, "hot_functions.csv", "Function")[0], "^burn_cpu")
        self.assertIn("func_name: burn_cpu", (busy / OUTPUT / "call_stacks.txt").read_text())
        self.assertIn("burn_cpu", (busy / OUTPUT / "flamegraph_perf.svg").read_text())
        samples, span = lane(busy, "perf", "X"), lane(busy, "Spans", "X")[0]
        self.assertTrue(all(0 < Decimal(span["ts"]) - Decimal(each["ts"]) < 60e6
                            for each in samples if each["name"].startswith("burn")))
        self.assertEqual([each for each in lane(idle, "perf", "X") if each["name"].startswith("burn")], [])

        expected = column(busy, "hot_functions.csv", "Function", "Samples")[0]
        (self.folder("_host") / "perf.txt").unlink()
        self.analyse()
        self.assertEqual(column(busy, "hot_functions.csv", "Function", "Samples")[0], expected)
        self.assertIn("burn_cpu", self.execute(NPUANALYSE, "flame", self.folder("_host")).stdout)
        self.assertIn("needs perf",
                      self.execute(NPUANALYSE, "flame", self.folder("_host"), "--perf_bin nothing", status=1).stderr)

"""npuanalyse trace, against the vendor's trace of the same captures and against what was simulated."""

import json
import sqlite3
import zlib
from collections import Counter, defaultdict
from contextlib import closing

from support import CaptureTest, contents, only, read_json
from timelines import Timeline, ns, protobuf_slices


class Trace(CaptureTest):
    def trace(self, folder, *options, name="trace.json", status=0):
        self.analyse("trace", folder, "-o", self.folder / name, *options, status=status)
        return Timeline(self.folder / name)

    def test_it_has_the_slices_and_arrows_of_the_vendors_trace(self):
        folder = self.unpack("synth-train-full")
        before = contents(folder)
        timeline = self.trace(folder)
        self.assertEqual(contents(folder), before)
        vendor = read_json(only((folder.parent / "expected").rglob("trace_view.json")))
        theirs = sorted((event["name"], ns(event["ts"])) for event in vendor if event["ph"] == "X")
        ours = sorted((event["name"], timeline.origin + event["start"]) for event in timeline.slices
                      if event.get("cat") != "critical path")
        self.assertEqual([name for name, _ in ours], [name for name, _ in theirs])
        self.assertLess(max(abs(a - b) for (_, a), (_, b) in zip(ours, theirs)), 1000)
        self.assertEqual(min(ns(event["ts"]) for event in timeline.events if "ts" in event), 0)
        self.assertEqual(timeline.misnested(), [])

        arrows = timeline.arrows()
        self.assertEqual(Counter(category for category, _, _ in arrows),
                         Counter(event["cat"] for event in vendor if event["ph"] == "f"))
        self.assertEqual(max(event["id"] for event in timeline.phase("s")), len(arrows))
        for category, start, end in arrows:
            if category == "async_task_queue":
                self.assertEqual(start["args"]["correlation_id"], end["args"]["correlation_id"])
            elif category == "HostToDevice":
                self.assertEqual(start["args"]["connection_id"], end["args"]["connection_id"])

    def test_overlapping_kernels_and_their_arrows_get_a_track_of_their_own(self):
        folder = self.unpack("synth-level0").parent / "expected"
        database = only(folder.rglob("ascend_pytorch_profiler*.db"))
        database.chmod(0o644)
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("UPDATE TASK SET endNs = endNs + 300000")
            # Operators that begin together are stored with the inner one first.
            db.execute("UPDATE PYTORCH_API SET startNs = startNs / 20000 * 20000 WHERE type = 50001")
        timeline = self.trace(folder)
        self.assertEqual(timeline.misnested(), [])
        launches = [(start, end) for category, start, end in timeline.arrows() if category == "HostToDevice"]
        self.assertTrue(any("overlap" in timeline.threads[end["tid"]] for _, end in launches))
        self.assertTrue(all(start["args"]["connection_id"] == end["args"]["connection_id"] for start, end in launches))

    def test_ranks_of_skewed_hosts_share_one_clock(self):
        folder = self.simulate("--ranks", 4, "--ranks-per-host", 2, "--tp", 1, "--layers", 1, "--clock-skew", 3.5)
        for options in [], ["--ranks", "1,3"]:
            timeline = self.trace(folder, *options)
            ends = defaultdict(list)
            for event in timeline.slices_of("Communication"):
                if event["name"].startswith("hcom_"):
                    ends[event["name"]].append(event["end"])
            self.assertEqual({len(times) for times in ends.values()}, {2 if options else 4})
            self.assertLess(max(max(times) - min(times) for times in ends.values()), 500_000)
            self.assertAlmostEqual(timeline.metadata["captures"][-1]["clock_offset_ns"], 3.5e9, delta=2e5)
        self.assertEqual({name.split(":")[0] for name in timeline.processes.values()},
                         {"Rank 1", "Rank 3", "Critical Path"})

    def test_one_step_has_no_loose_arrows(self):
        timeline = self.trace(self.unpack("synth-train-full"), "--steps", 11)
        self.assertEqual([event["name"] for event in timeline.slices if "ProfilerStep" in event["name"]],
                         ["ProfilerStep#11"])
        self.assertTrue(timeline.arrows() and all(start and end for _, start, end in timeline.arrows()))

    def test_gzip_is_one_member_of_the_same_text_whatever_the_limits(self):
        folder = self.unpack("synth-train-full")
        self.analyse("trace", folder, "-o", self.folder / "a.json.gz", "-j", 4)
        self.analyse("trace", folder, "-o", self.folder / "b.json.gz", "-j", 1, "--memory", "32M")
        packed = (self.folder / "a.json.gz").read_bytes()
        self.assertEqual(packed, (self.folder / "b.json.gz").read_bytes())
        member = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self.assertEqual(member.decompress(packed).decode(), self.analyse("trace", folder, "-o", "-").stdout)
        self.assertTrue(member.eof and not member.unused_data)

    def test_protobuf_is_small_has_each_slice_and_is_the_same_whatever_the_limits(self):
        folder = self.unpack("synth-train-full")
        timeline = self.trace(folder)
        self.analyse("trace", folder, "-o", self.folder / "a.pftrace", "-j", 4)
        self.analyse("trace", folder, "-o", self.folder / "b.PFTRACE.gz", "-j", 1, "--memory", "32M")
        data = (self.folder / "a.pftrace").read_bytes()
        self.assertEqual(zlib.decompress((self.folder / "b.PFTRACE.gz").read_bytes(), 16 + zlib.MAX_WBITS), data)
        self.assertLess(3 * len(data), (self.folder / "trace.json").stat().st_size)
        self.assertEqual(sorted(protobuf_slices(data)),
                         sorted((event["tid"], event["start"], event["end"], event["name"])
                                for event in timeline.slices))

    def test_a_trace_in_the_folder_is_no_capture(self):
        folder = self.unpack("synth-level0")
        for _ in range(2):
            result = json.loads(self.analyse("trace", folder, "-o", folder / "trace.json", "--json").stdout)
        self.assertEqual(len(result["captures"]), 1)
        self.assertEqual(result["slices"], len(Timeline(folder / "trace.json").slices))

    def test_a_trace_among_the_outputs_does_not_wait_for_itself(self):
        folder = self.simulate("--ranks", 2, "--ranks-per-host", 1, "--tp", 1, "--layers", 1, "--clock-skew", 3.5)
        self.analyse(folder)
        apart = self.trace(folder).slices
        among = next(folder.glob("*/ASCEND_PROFILER_OUTPUT")) / "job.json"
        self.assertEqual(self.trace(folder, name=among).slices, apart)

    def test_a_capture_that_cannot_be_read_costs_only_its_rank(self):
        folder = self.unpack("synth-pipeline").parent / "expected"
        database = only(folder.rglob("ascend_pytorch_profiler_1.db"))
        database.unlink()
        database.write_text("cut")
        self.assertEqual([capture["rank"] for capture in self.trace(folder, status=3).metadata["captures"]], [0, 2, 3])

    def test_a_failure_leaves_the_earlier_file(self):
        folder, target = self.unpack("synth-level0"), self.folder / "out" / "trace.json"
        target.parent.mkdir()
        target.write_text("earlier")
        for options, status, message in ((["--steps", "999"], 1, "--steps"), (["--ranks", "7"], 1, "--ranks"),
                                         (["--steps", "x"], 2, "--steps takes")):
            self.assertIn(message, self.analyse("trace", folder, "-o", target, *options, status=status).stderr)
        self.assertEqual(contents(target.parent), {"trace.json": b"earlier"})
        self.assertIn("-o", self.analyse("trace", folder, status=2).stderr)
        self.assertIn("not a file", self.analyse("trace", folder, "-o", target.parent, status=1).stderr)

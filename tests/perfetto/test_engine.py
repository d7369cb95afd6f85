"""Perfetto's own engine loads what npuanalyse trace writes. PERFETTO_UI names the folder of its engine_bundle.js."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support import CaptureTest  # noqa: E402
from timelines import Timeline  # noqa: E402

PLACED = ("slice JOIN thread_track ON slice.track_id = thread_track.id JOIN thread USING (utid) "
          "JOIN process USING (upid)")
QUERIES = {
    "slices": f"SELECT json_array(process.name, thread.name, slice.name, ts) FROM {PLACED}",
    "durations": f"SELECT json_array(tid, ts, dur) FROM {PLACED} ORDER BY tid, ts, dur",
    "arrows": "SELECT json_array(a.name, a.ts, b.name, b.ts) FROM flow JOIN slice a ON a.id = slice_out "
              "JOIN slice b ON b.id = slice_in",
    "nested": f"SELECT json_array(slice.name, ts) FROM {PLACED} WHERE depth AND dur AND process.name LIKE '%(NPU %' "
              "AND thread.name NOT LIKE '% marks' AND thread.name NOT LIKE '% turns'",
    "counters": "SELECT json_array(process.name, track.name, ts, round(value, 6)) FROM counter "
                "JOIN process_counter_track track ON track.id = track_id JOIN process USING (upid)",
    "depths": f"SELECT json_array(tid, ts, slice.name, depth, category) FROM {PLACED} WHERE dur",
    "arguments": "SELECT json_array(name, ts, replace(substr(key, instr(key, '.') + 1), '_', ' '), "
                 "coalesce(string_value, int_value, real_value)) FROM slice JOIN args USING (arg_set_id) "
                 "WHERE key GLOB 'args.*' OR key GLOB 'debug.*'",
    "about": "SELECT json_array(str_value) FROM metadata WHERE name = 'cr-npuprof'",
    "errors": "SELECT json_array(name, value) FROM stats WHERE value AND severity != 'info' "
              "OR value AND name LIKE 'flow%'",
}


def load(trace):
    run = subprocess.run(["node", Path(__file__).with_name("query.js"), os.environ["PERFETTO_UI"], trace,
                          *QUERIES.values()], check=True, stdout=subprocess.PIPE, timeout=300)
    return {name: [tuple(json.loads(row)) for row in rows] for name, rows in zip(QUERIES, json.loads(run.stdout))}


def as_numbers(argument):
    """JSON quotes long integers, and the engine's are signed."""
    *place, value = argument
    if isinstance(value, int) or isinstance(value, str) and value.lstrip("-").isdigit():
        return (*place, int(value) % 2 ** 64)
    return (*place, value if isinstance(value, str) else f"{float(value):.10g}")


class Engine(CaptureTest):
    def assert_same(self, loaded, written):
        loaded, written = Counter(loaded), Counter(written)
        self.assertTrue(written)
        self.assertEqual((list(loaded - written)[:3], list(written - loaded)[:3]), ([], []))

    def check(self, folder, *options, name="trace.json.gz"):
        self.analyse("trace", folder, "-o", self.folder / name, *options)
        timeline, loaded = Timeline(self.folder / name), load(self.folder / name)
        self.assertEqual(timeline.misnested(), [])
        self.assertEqual(loaded["errors"], [])
        self.assertEqual(loaded["nested"], [])
        self.assert_same(loaded["slices"], [
            (timeline.processes[event["pid"]], timeline.threads[event["tid"]], event["name"], event["start"])
            for event in timeline.slices])
        # The engine reads a duration through a double, and rounds it down.
        written = sorted((event["tid"], event["start"], event["end"] - event["start"]) for event in timeline.slices)
        self.assertLessEqual({ours[2] - its[2] for ours, its in zip(written, loaded["durations"])}, {0, 1})
        self.assert_same(loaded["arrows"], [(start["name"], start["start"], end["name"], end["start"])
                                            for _, start, end in timeline.arrows()])
        self.assertEqual(len(loaded["counters"]), sum(len(event["args"]) for event in timeline.phase("C")))
        self.check_protobuf(folder, options, self.folder / name, timeline, loaded)

    def check_protobuf(self, folder, options, json_file, timeline, from_json):
        file = json_file.with_name(json_file.name.replace(".json", ".pftrace"))
        self.analyse("trace", folder, "-o", file, *options)
        loaded = load(file)
        self.assertEqual(loaded["errors"], [])
        for table in "slices", "arrows", "depths":
            self.assert_same(loaded[table], from_json[table])
        self.assertEqual(Counter(loaded["counters"]), Counter(from_json["counters"]))
        self.assert_same(loaded["durations"],
                         [(event["tid"], event["start"], event["end"] - event["start"]) for event in timeline.slices])
        self.assert_same(map(as_numbers, loaded["arguments"]), map(as_numbers, (
            (event["name"], event["start"], key.replace("_", " "), value)
            for event in timeline.slices for key, value in event["args"].items())))
        self.assertEqual(json.loads(loaded["about"][0][0]), timeline.metadata)

    def test_everything_recorded(self):
        self.check(self.unpack("synth-train-full"), name="trace.json")

    def test_eight_ranks_on_two_skewed_hosts(self):
        self.check(self.unpack("synth-cluster-8"))

    def test_graph_replays_and_one_step(self):
        self.check(self.unpack("synth-graph"), "--steps", "11")

    def test_streams_that_share_a_lane_with_fused_collectives_and_samplers(self):
        self.check(self.simulate("--logical-streams", "--mc2", "--world", 4, "--level", 2, "--mstx", "--bandwidth"))

    def test_the_vendors_database(self):
        self.check(self.unpack("synth-train-full").parent / "expected")

    def test_many_compressed_pieces(self):
        self.check(self.simulate("--world", 8, "--steps", 3, "--layers", 12, "--micro-batches", 2, "--stacks"))

"""Traces as PyTorch writes them, which is often not JSON."""

import gzip
import json

from support import ROOT, CaptureTest, output_of, read_csv

NAMES = ['a "b" c', 'odd " one', 'q", "pid": 3, "x', '{"k": "v", "l": [1]}', '"', "br}ace{ ]", 'say "a", "b": c']
RAW = ["tab\tand\x01", "C:\\data\\x", "end\\", "two\nlines"]
TODAY = ('  {\n    "ph": "X",\n    "cat": "cpu_op",\n    "name": "%s",\n    "pid": 7,\n    "tid": 7,\n    "ts": %d,\n'
         '    "dur": 5\n    ,\n    "args": {\n      "External id": 1,%s "Input Dims": [[2, 3]]\n    }\n  }')
EARLIER = ('  {\n    "ph": "X", "cat": "cpu_op", "name": "%s", "pid": 7, "tid": 7,\n    "ts": %d, "dur": 5,\n'
           '    "args": {\n      "External id": 1,%s "Input Dims": [[2, 3]]\n    }\n  }')


def document(events, metadata=""):
    return ('{\n  "schemaVersion": 1,\n' + metadata + '  "distributedInfo": {"rank": 3},\n  "traceEvents": [\n' +
            ",\n".join(events) + '\n  ],"traceName": "a"b.json" }')


class TorchText(CaptureTest):
    def read(self, text, status=0):
        folder = self.folder / str(len(list(self.folder.iterdir())))
        folder.mkdir()
        (folder / "t.json").write_bytes(text.encode())
        self.result = self.summary(folder, status=status)
        self.capture, = self.result["captures"]
        self.problems = {problem["code"]: problem["count"] for problem in self.capture["problems"]}
        return read_csv(output_of(folder) / "operator_details.csv")

    def test_a_real_trace_with_quotes_everywhere(self):
        rows = self.read(gzip.decompress((ROOT / "testdata/torch_quotes/trace.json.gz").read_bytes()).decode())
        self.assertEqual([row["Name"] for row in rows if "::" not in row["Name"]], [*NAMES, "keywords"])
        self.assertEqual((rows[-1]["Input Shapes"], self.problems), ("2,2", {}))
        self.assertIn('we"ird.py(1): f', "".join(row["Call Stack"] for row in rows))

    def test_names_in_both_layouts_and_across_the_readers_window(self):
        for layout, names in ((TODAY, NAMES + RAW), (EARLIER, [name for name in NAMES + RAW if "pid" not in name])):
            rows = self.read(document(layout % (name, 10 + 10 * i, "") for i, name in enumerate(names * 200)))
            self.assertEqual([row["Name"] for row in rows], names * 200)

    def test_arguments_and_metadata(self):
        for text in NAMES + RAW[:3]:
            metadata = f'  "key": "{text}",\n  "{text}": 1,\n  "json": {text},\n'
            for layout in (TODAY, TODAY.replace("\n", "\r\n")):
                rows = self.read(document([layout % ("a", 10, f'"{text}": "{text}",')] * 2, metadata))
                self.assertEqual(([row["Input Shapes"] for row in rows], self.capture["rank"]), (["2,3"] * 2, 3), text)

    def test_shapes_that_were_saved_as_reals(self):
        row, = self.read(document([TODAY % ("a", 10, "")]).replace("[[2, 3]]", "[[20.0, 3.0]]"))
        self.assertEqual(row["Input Shapes"], "20,3")

    def test_much_metadata(self):
        self.assertEqual(len(self.read(document([TODAY % ("a", 10, "")], '  "key": 1,\n' * 1000))), 1)

    def test_what_has_two_readings_or_none_is_damage(self):
        good = TODAY % ("good", 10, "")
        for bad in (EARLIER % (NAMES[2], 20, ""), TODAY % ("a", 20, '"k": "", "Input Dims": [[9]], "l": "",'),
                    good.replace('"tid"', "tid")):
            rows = self.read(document([good, bad, good]), status=3)
            self.assertEqual(([row["Name"] for row in rows], self.problems), (["good"] * 2, {"unclear_event": 1}))

    def test_time_0_is_no_time_unless_the_trace_begins_there(self):
        for start, names in ((1700000000000000, ["b", "c"]), (90000000, ["b", "c"]), (10, ["a", "b", "c"])):
            rows = self.read(document([TODAY % ("a", 0, ""), TODAY % ("b", start, ""), TODAY % ("c", start + 995, "")]))
            self.assertEqual([row["Name"] for row in rows], names)
            self.assertAlmostEqual(self.result["steps"][0]["total_ms"], 1.01 if "a" in names else 1)

    def test_the_trace_of_an_unknown_device_is_partial(self):
        kernel = json.dumps({"ph": "X", "cat": "tpu_op", "name": "gemm", "pid": 0, "tid": 7, "ts": 12, "dur": 900})
        self.read(document([TODAY % ("a", 10, ""), kernel]), status=3)
        self.assertEqual((self.capture["status"], self.problems), ("partial", {"foreign_event": 1}))
        run = self.analyse(self.folder, status=3)
        self.assertIn("a device or a profiler", run.stdout + run.stderr)

    def test_a_trace_on_one_line(self):
        for text in ('a "b" c', 'odd " one', '{/"lr/": 0.1, /"model/": /"tiny/"}', "end/"):
            events = [EARLIER % (text, 10, f'"note": "{text}",')] * 2
            rows = self.read(document(events, f'  "key": "{text}",\n').replace("\n", ""))
            self.assertEqual([(row["Name"], row["Input Shapes"]) for row in rows], [(text, "2,3")] * 2)

"""The flame graphs of a capture's host time and kernel time."""

import json
from xml.etree import ElementTree

from support import CaptureTest, output_of, read_csv


def paths_of(svg):
    """The width of each frame in microseconds, by the names from the root to it."""
    widths, path = {}, []
    for frame in ElementTree.parse(svg).iterfind(".//{*}svg[@data-at]"):
        depth, _, width = map(int, frame.get("data-at").split())
        path[depth:] = [frame.find("{*}title").text.rpartition(" (")[0]]
        widths[tuple(path[1:])] = width
    return widths


def width_of(paths, name):
    return sum(width for path, width in paths.items() if path and path[-1].endswith(name))


class FlameGraphs(CaptureTest):
    def test_the_device_has_all_kernel_time_and_no_more(self):
        for number, (switches, one_step) in enumerate([([], False), (["--stacks"], False), (["--stacks"], True)]):
            job = self.simulate("--world", 2, "--ranks", 1, "--steps", 2, "--level", 1, *switches, name=str(number))
            step = str(self.summary(job, "-o", self.folder / f"all{number}")["steps"][-1]["step"])
            self.analyse(job, *(["--steps", step] if one_step else []))
            output = output_of(job)
            kernels = [row for row in read_csv(output / "kernel_details.csv")
                       if row["Accelerator Core"] != "COMMUNICATION"]
            paths = paths_of(output / "flamegraph_npu.svg")
            self.assertAlmostEqual(paths[()], sum(float(row["Duration(us)"]) for row in kernels), delta=1)
            self.assertGreater(width_of(paths, "the backward pass"), paths[()] / 3)
            self.assertEqual(width_of(paths, "train_step") > 0, bool(switches))

    def test_the_host_has_functions_ranges_and_operators(self):
        spans = [("python_function", "train.py(1): train", 1000, 2000),
                 ("user_annotation", "ProfilerStep#1", 1000, 2000),
                 ("python_function", "data.py(5): load", 1100, 1700),
                 ("python_function", "r.py(1): __enter__", 1700, 1720),
                 ("user_annotation", "a;b", 1710, 1910), ("cpu_op", "aten::mm", 1750, 1850),
                 ("python_function", "r.py(9): __exit__", 1900, 1930)]
        events = [{"ph": "X", "cat": category, "name": name, "pid": 7, "tid": 7, "ts": start, "dur": end - start}
                  for category, name, start, end in spans]
        (self.folder / "t.json").write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
        self.analyse(self.folder)
        paths = paths_of(output_of(self.folder) / "flamegraph_host.svg")
        self.assertEqual({tuple(name.split()[-1] for name in path): width for path, width in paths.items()}, {
            (): 1000, ("train",): 1000, ("train", "load"): 600, ("train", "__enter__"): 20,
            ("train", "__enter__", "a;b"): 10, ("train", "a;b"): 190, ("train", "a;b", "aten::mm"): 100,
            ("train", "a;b", "__exit__"): 10, ("train", "__exit__"): 20})

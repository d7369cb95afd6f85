"""npuanalyse diff, on simulated jobs with a planted change, and on databases whose times the tests set."""

import json
import shutil
import sqlite3
import statistics
from collections import defaultdict
from contextlib import closing

from support import CaptureTest, contents, only, read_csv

JOB = "--steps", 5, "--layers", 1, "--shapes"


def named(rows, name):
    return only(row for row in rows if row["name"] == name)


class Diff(CaptureTest):
    def diff(self, base, new, *options, status=0):
        result = json.loads(self.analyse("diff", base, new, "--json", *options, status=status).stdout)
        compute = result["parts"] and named(result["parts"], "compute")
        for name, whole in ("parts", result["step"]), ("kernels", compute), ("operators", compute), ("shapes", compute):
            if result[name]:
                self.assertAlmostEqual(sum(row["delta_ms"] for row in result[name]), whole["delta_ms"], places=6)
        return result

    def test_a_slower_kernel_leads_every_list(self):
        base = self.simulate(*JOB, "--seed", 1, name="base")
        new = self.simulate(*JOB, "--seed", 2, "--slow-kernel", "MatMulV2:3", name="new")
        before = contents(self.folder)
        result = self.diff(base, new)
        self.assertEqual(contents(self.folder), before)
        self.assertEqual((result["step"]["verdict"], result["warnings"]), ("slower", []))
        self.assertEqual(result["parts"][0]["name"], "compute")
        kernel = result["kernels"][0]
        self.assertIn("MatMulV2", kernel["name"])
        self.assertAlmostEqual(kernel["new_ms"] / kernel["base_ms"], 3, delta=0.2)
        self.assertRegex(result["operators"][0]["name"], "aten::.*(mm|matmul|linear)")
        self.assertIn("MatMulV2", result["shapes"][0]["name"])
        self.assertRegex(result["shapes"][0]["shapes"], r"^\d+,\d+;")

        self.analyse(base, "--only", "kernel_details")
        by_step = defaultdict(float)
        for row in read_csv(only(base.rglob("kernel_details.csv"))):
            if row["Name"] == kernel["name"]:
                by_step[row["Step Id"]] += float(row["Duration(us)"]) / 1000
        self.assertAlmostEqual(kernel["base_ms"], statistics.median(by_step.values()), places=4)

        percent = result["step"]["percent"]
        self.assertTrue(self.diff(base, new, "--fail-above", f"{percent - 1}%", status=4)["failed"])
        self.assertFalse(self.diff(base, new, "--fail-above", f"{percent + 1}%")["failed"])
        self.diff(base, new, "--fail-above=0.001ms", status=4)
        self.assertEqual(self.diff(new, base, "--fail-above", "0%")["step"]["verdict"], "faster")
        text = self.analyse("diff", base, new).stdout
        self.assertRegex(text, r"^The median step went from .* slower\.\n")
        self.assertRegex(text, r"Compute by kernel\n.*MatMulV2")

    def test_another_seed_is_noise(self):
        result = self.diff(*(self.simulate(*JOB, "--seed", seed, name=str(seed)) for seed in (1, 2)))
        self.assertIs(result["step"]["within_noise"], True)
        self.assertIs(named(result["parts"], "compute")["within_noise"], True)

    def with_steps(self, source, name, lengths):
        """The vendor's database of a job without a device, cut down to steps of these ms."""
        (self.folder / name).mkdir()
        database = shutil.copyfile(source, self.folder / name / source.name)
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("DELETE FROM PYTORCH_API")
            for step, length in enumerate(lengths):
                db.execute("INSERT INTO STRING_IDS VALUES (?, ?)", (2 ** 40 + step, f"ProfilerStep#{step}"))
                start = (step + 1) * 10 ** 9
                db.execute("INSERT INTO PYTORCH_API (startNs, endNs, globalTid, name, type) VALUES (?, ?, 1, ?, 50001)",
                           (start, start + length * 10 ** 6, 2 ** 40 + step))
        return self.folder / name

    def test_medians_spread_and_noise(self):
        source = only((self.unpack("synth-cpu-only").parent / "expected").rglob("ascend_pytorch_profiler.db"))
        base = self.with_steps(source, "base", range(100, 111))
        for name, lengths, expected in (("outlier", [*range(100, 110), 900], (105, 0, 4, True)),
                                        ("near", range(103, 114), (108, 3, 4, True)),
                                        ("far", range(120, 131), (125, 20, 4, False)),
                                        ("single", [125], (125, 20, 0, None))):
            step = self.diff(base, self.with_steps(source, name, lengths))["step"]
            self.assertEqual((step["base_ms"], step["base_spread_ms"]), (105, 4))
            self.assertEqual((step["new_ms"], step["delta_ms"], step["new_spread_ms"], step["within_noise"]), expected)
        self.assertEqual(self.diff(base, self.folder / "far", "--steps", "0-2")["step"]["base_ms"], 101)

    def test_raw_data_and_the_vendors_database_of_it_are_the_same(self):
        raw = self.unpack("synth-train-full")
        result = self.diff(raw, raw.parent / "expected")
        for name in "parts", "kernels", "operators", "shapes", "host":
            self.assertGreater(len(result[name]), 3)
            self.assertLess(max(abs(row["delta_ms"]) for row in result[name]), 0.002, name)
            self.assertFalse({row["verdict"] for row in result[name]} & {"added", "removed"})

    def test_different_settings_and_ranks_are_warned_of(self):
        run = self.analyse("diff", self.unpack("synth-level0"), self.unpack("synth-train-full"))
        self.assertRegex(run.stderr, "settings differ.*level Level0 -> Level1")
        self.assertNotIn("input shapes", run.stdout)
        self.assertIn("different ranks", self.analyse("diff", self.folder / "synth-level0" / "input",
                                                      self.unpack("synth-pipeline")).stderr)

    def test_wrong_usage_and_missing_runs(self):
        folder = self.unpack("synth-level0")
        for words, status, message in (([folder], 2, "two folders"), ([folder, self.folder / "none"], 1, "none"),
                                       ([folder, folder, "--steps", "999"], 1, "--steps"),
                                       *(([folder, folder, "--fail-above", text], 2, "--fail-above takes")
                                         for text in ("", "-5%", "nan", "5 apples", "."))):
            self.assertIn(message, self.analyse("diff", *words, status=status).stderr)

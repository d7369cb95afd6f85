"""What release 0.1 stored opens whole: its captures, and its outputs with or without their raw data."""

import shutil
import sqlite3
import subprocess
import sys
import tarfile
from collections import Counter
from contextlib import closing

from support import ADVICE, ROOT, TOOLS, CaptureTest, contents, only, query, read_csv, read_json

STORED = ROOT / "testdata" / "released" / "0.1"
# The exit status of each. npucollect dropped one oversized record, and says so in its stream.
STATUSES = {"training": 0, "bare": 0, "collected": 3}
RAW_FOLDERS = {"training": ("*/FRAMEWORK", "*/PROF_*"), "bare": ("*/host", "*/device_0")}
OUTPUT_FOLDERS = {"ASCEND_PROFILER_OUTPUT", "mindstudio_profiler_output", "cluster_analysis_output"}


def is_output(name):
    return bool(OUTPUT_FOLDERS & set(name.split("/"))) or name.endswith((".db", ".html"))


def tallies(folder):
    """For each capture and raw kind, how many bytes and records were read, and how many of those were used."""
    return {(str(path.relative_to(folder)), each["kind"]): (each["bytes"], each["records"], each["used"])
            for path in folder.rglob("profiler_metadata.json") if is_output(str(path.relative_to(folder)))
            for each in read_json(path)["npuprof"]["inputs"]}


def events_of(path):
    return Counter((event["ph"], event["name"]) for event in read_json(path)["traceEvents"])


def drop_advice(folder):
    """Those kinds of finding are new."""
    for path in folder.rglob("*analysis.db"):
        if query(path, "SELECT 1 FROM sqlite_master WHERE name = 'Finding'"):
            with closing(sqlite3.connect(path)) as database, database:
                database.executemany("DELETE FROM Finding WHERE kind = ?", [(kind,) for kind in ADVICE])


class ReleasedTest(CaptureTest):
    maxDiff = None

    def stored(self, name, place="stored"):
        with tarfile.open(STORED / f"{name}.tar.xz") as archive:
            archive.extractall(self.folder / place)
        return self.folder / place / name

    def without_raw_data(self, name):
        folder = self.stored(name, "pruned")
        for pattern in RAW_FOLDERS[name]:
            for path in list(folder.glob(pattern)):
                shutil.rmtree(path)
        return folder

    def assert_no_byte_is_lost(self, before, folder):
        """A job's manifest only lists the files beside it, and is renewed with them."""
        now = set(contents(folder).values())
        lost = {name for name, data in before.items() if data and data not in now}
        self.assertLessEqual(lost, {"cluster_analysis_output/npuanalyse_manifest.json"})


class CapturesTest(ReleasedTest):
    def test_every_record_is_read(self):
        for name, status in STATUSES.items():
            with self.subTest(name):
                old, new = self.stored(name), self.folder / "new" / name
                captures = self.summary(old, "-o", new, status=status)["captures"]
                self.assertEqual({problem["code"] for capture in captures for problem in capture["problems"]},
                                 {"dropped_record"} if status else set())
                then, now = tallies(old), tallies(new)
                self.assertGreaterEqual(len(then), 7)
                for key, (size, records, used) in then.items():
                    self.assertEqual(now[key][:2], (size, records), key)
                    self.assertGreaterEqual(now[key][2], used, key)
                self.assertEqual([each for capture in captures for each in capture["inputs"] if each["rejected"]], [])

    def test_the_values_are_the_same_but_for_the_listed_changes(self):
        for name, status in STATUSES.items():
            with self.subTest(name):
                old, new = self.stored(name), self.folder / "new" / name
                self.analyse(old, "-o", new, status=status)
                drop_advice(new)
                for file in contents(old):
                    if not is_output(file):
                        (old / file).unlink()
                run = subprocess.run([sys.executable, "-B", TOOLS / "conform", "--folders", old, new, "--waivers",
                                      STORED / "changes.json"], capture_output=True, text=True)
                self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
                self.assertRegex(run.stdout, r"\b[1-9]\d+ passed, 0 failed")

    def test_analysing_in_place_loses_no_byte(self):
        for name, status in STATUSES.items():
            with self.subTest(name):
                folder = self.stored(name)
                before = contents(folder)
                self.analyse(folder, status=status)
                self.assert_no_byte_is_lost(before, folder)


class OutputsTest(ReleasedTest):
    def test_the_answer_comes_from_the_outputs_alone(self):
        folder = self.without_raw_data("training")
        before = contents(folder)
        stored_findings = query(only(folder.glob("cluster_analysis_output/*.db")), "SELECT kind, rank FROM Finding")
        self.assertEqual(stored_findings[0], ("late_rank", 1))
        self.assertEqual([capture["status"] for capture in self.summary(folder)["captures"]], ["complete"] * 2)
        self.assertEqual(query(only(folder.glob("npuanalyse_output/*/cluster_analysis.db")),
                               "SELECT kind, rank FROM Finding")[0], ("late_rank", 1))
        self.assert_steps_are_as_stored(folder, 2)
        self.assert_no_byte_is_lost(before, folder)
        after = contents(folder)
        self.assertEqual([name for name in before if name.count("/") and after[name] != before[name]], [])

    def assert_steps_are_as_stored(self, folder, count):
        captures = [path.parents[1] for path in folder.glob("*/ASCEND_PROFILER_OUTPUT/analysis.db")]
        self.assertEqual(len(captures), count)
        for capture in captures:
            then, now = (query(capture / place / "analysis.db",
                               "SELECT step, round(total_ms, 4), round(compute_ms, 4), round(peer_wait_ms, 4),"
                               " round(communication_ms, 4), round(idle_ms, 4) FROM StepAccount")
                         for place in ("ASCEND_PROFILER_OUTPUT", "npuanalyse_output"))
            self.assertTrue(then)
            self.assertEqual(now, then)

    def test_msprofs_layout_alone(self):
        folder = self.without_raw_data("bare")
        before = contents(folder)
        longest = read_csv(only(folder.rglob("op_statistic_*.csv")))[0]
        self.assertRegex(self.analyse(folder).stdout,
                         rf"{float(longest['Total Time(us)']) / 1000:.3f} .* {longest['Count']} +{longest['OP Type']}")
        self.assert_no_byte_is_lost(before, folder)

    def test_a_trace_of_the_outputs_has_every_stored_kernel(self):
        for name, pattern, heading in (("training", "kernel_details.csv", "Name"), ("bare", "op_summary_*", "Op Name")):
            with self.subTest(name):
                folder = self.without_raw_data(name)
                before = contents(folder)
                self.analyse("trace", folder, "-o", self.folder / f"{name}.json")
                kernels = Counter(("X", row[heading]) for path in folder.rglob(pattern) for row in read_csv(path))
                self.assertTrue(kernels)
                self.assertEqual(kernels - events_of(self.folder / f"{name}.json"), Counter())
                self.assertEqual(contents(folder), before)

    def test_diff_sees_no_change_between_a_capture_and_its_outputs(self):
        for name in RAW_FOLDERS:
            with self.subTest(name):
                folder = self.without_raw_data(name)
                before = contents(folder)
                verdict = self.analyse("diff", self.stored(name), folder).stdout.split("\n")[0]
                self.assertIn("+0.000 ms (+0.0%)", verdict)
                self.assertEqual(contents(folder), before)

    def test_a_merge_of_old_shards_is_refused_and_works_once_they_ran_again(self):
        for folder in (self.stored("training"), self.without_raw_data("training")):
            with self.subTest(folder.parent.name):
                before = contents(folder)
                self.assertRegex(self.analyse(folder, "--merge", status=1).stderr, "rank 1: .*run its shard")
                self.assertEqual(contents(folder), before)
                for shard in ("0/2", "1/2"):
                    self.analyse(folder, "--shard", shard)
                self.assertIn("Rank 1 is late", self.analyse(folder, "--merge").stdout)
                self.assert_no_byte_is_lost(before, folder)

    def test_npucollects_outputs_are_read_when_the_streams_have_gone(self):
        folder = self.stored("collected")
        for pattern in ("*/*.bin", "*/*.csv", "*/perf.txt"):
            for path in list(folder.glob(pattern)):
                path.unlink()
        before = contents(folder)
        self.assertRegex(self.analyse(folder).stdout, r"75% .* MatMul")
        self.analyse("trace", folder, "-o", self.folder / "trace.json")
        self.assertEqual(events_of(self.folder / "trace.json")["X", "MatMul"], 3)
        self.assertEqual(contents(folder).items() & before.items(),
                         {each for each in before.items() if each[0] != "npuanalyse_report.html"})
        self.assert_no_byte_is_lost(before, folder)

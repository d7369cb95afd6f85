"""No run deletes or overwrites what it cannot remake."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing

from support import ROOT, CaptureTest, capture_of, contents, only, output_of, read_csv, read_json

sys.path.insert(0, str(ROOT / "tests" / "robust"))
import losses  # noqa: E402

KEPT = "npuanalyse_kept"
OWN = "npuanalyse_output"
CLUSTER = "cluster_analysis_output"
SMALL = ("--layers", 1, "--steps", 3)


def dates(folder):
    return {path: (path.stat().st_ino, path.stat().st_ctime_ns) for path in folder.rglob("*")}


def run_sql(database, script):
    database.chmod(0o644)
    with closing(sqlite3.connect(database)) as db:
        db.executescript(script)


class LossTest(CaptureTest):
    def with_vendor_results(self, case):
        job = self.unpack(case)
        return shutil.copytree(job.parent / "expected", job, dirs_exist_ok=True)

    def assert_survives(self, files, folder):
        left = set(contents(folder).values())
        self.assertTrue(files)
        self.assertEqual([name for name, data in files.items() if data and data not in left], [])

    def assert_says_once(self, run, folder):
        self.assertIn(str(folder), only(line for line in run.stderr.splitlines() if "moved" in line))


class Replacing(LossTest):
    def test_the_vendors_results_move_aside_once(self):
        job = self.with_vendor_results("synth-train-full")
        before = contents(output_of(job))
        self.assert_says_once(self.analyse(job), output_of(job).parent / KEPT / "1")
        self.assert_survives(before, job)
        state = dates(job)
        self.assertNotIn("moved", self.analyse(job).stderr)
        self.assertEqual(dates(job), state)
        self.assertEqual(self.summary(job, "--force")["kept"], [])

    def test_a_change_that_keeps_size_and_date_is_noticed(self):
        job = self.simulate(*SMALL)
        self.analyse(job)
        changed = {}
        for path in output_of(job) / "kernel_details.csv", job / "npuanalyse_report.html":
            status, data = path.stat(), path.read_bytes()
            changed[path.name] = data[:700] + bytes([data[700] ^ 1]) + data[701:]
            path.write_bytes(changed[path.name])
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.analyse(job, "--force")
        self.assertEqual({path.name: path.read_bytes() for path in job.rglob(f"{KEPT}/1/*")}, changed)

    def test_another_tools_tables_in_the_cluster_database(self):
        job = self.simulate(*SMALL, "--ranks", 2)
        self.analyse(job)
        run_sql(job / CLUSTER / "cluster_analysis.db", "CREATE TABLE RecipeResult(x)")
        changed = (job / CLUSTER / "cluster_analysis.db").read_bytes()
        self.assert_says_once(self.analyse(job), job / KEPT / "1")
        self.assertEqual(contents(job / KEPT), {"1/cluster_analysis.db": changed})

    def test_a_database_takes_its_log_along(self):
        job = self.simulate(*SMALL)
        self.analyse(job)
        (output_of(job) / "analysis.db-wal").write_bytes(b"changes")
        self.analyse(job, "--force")
        self.assertEqual(sorted(path.name for path in job.rglob(f"{KEPT}/1/*")), ["analysis.db", "analysis.db-wal"])

    def test_outputs_with_a_manifest_of_format_1(self):
        job = self.simulate(*SMALL, "--ranks", 2)
        self.analyse(job)
        for path in job.rglob("npuanalyse_manifest.json"):
            manifest = {key: value for key, value in read_json(path).items() if key not in ("digests", "provenance")}
            path.write_text(json.dumps({**manifest, "format": 1}))
        for path in job.rglob("*step_trace_time.csv"):
            path.write_bytes(path.read_bytes().replace(b"1", b"2"))
        before = contents(job)
        self.assertFalse(any(capture["reused"] for capture in self.summary(job)["captures"]))
        self.assert_survives(before, job)

    def test_a_bare_folder_keeps_what_it_replaces_and_is_still_one_capture(self):
        job = self.unpack("synth-bare")
        self.analyse(job)
        run_sql(only(job.rglob("msprof_*.db")), "CREATE TABLE Mine(x)")
        before = contents(job)
        self.analyse(job)
        self.assert_survives(before, job)
        self.assertEqual(len(self.summary(job)["captures"]), 1)

    def test_an_edited_manifest_reaches_no_raw_data(self):
        job = self.unpack("synth-bare")
        self.analyse(job)
        path = only(job.rglob("npuanalyse_manifest.json"))
        manifest = read_json(path)
        manifest["files"].update({"host/info.json": 1, "../outside": 1})
        path.write_text(json.dumps(manifest))
        (job / "outside").write_text("mine")
        self.analyse(job)
        self.assertTrue((job / "outside").exists() and only(job.glob("*/host/info.json")))

    def test_where_nothing_can_be_kept_nothing_is_replaced(self):
        job = self.with_vendor_results("synth-npu-only")
        (output_of(job).parent / KEPT).write_text("a file")
        before = contents(job)
        self.assertIn("cannot move", self.analyse(job, status=1).stderr)
        self.assert_survives(before, job)

    def test_more_ranks_replace_fewer_and_not_the_other_way(self):
        job = self.simulate(*SMALL, "--ranks", 4, "--tp", 2)
        late = shutil.move(capture_of(job, 3), self.folder)
        self.analyse(job)
        late = shutil.move(late, job)
        self.assertEqual(self.summary(job)["kept"], [])
        whole = {**contents(job / CLUSTER), "report": (job / "npuanalyse_report.html").read_bytes()}
        shutil.rmtree(late)
        self.analyse(job)
        self.assert_survives(whole, job)


class RawDataHasGone(LossTest):
    def assert_left_in_place(self, job, status):
        before = contents(output_of(job))
        for _ in range(2):
            self.assertIn(OWN, self.analyse(job, status=status).stderr)
            self.assertEqual(contents(output_of(job)), before)
        self.assertTrue((output_of(job).parent / OWN / "trace_view.json").exists())

    def test_the_vendors_text_files_without_framework(self):
        job = self.with_vendor_results("synth-train-full")
        shutil.rmtree(only(job.glob("*/FRAMEWORK")))
        for database in list(job.rglob("*.db")):
            database.unlink()
        self.assert_left_in_place(job, 0)

    def test_our_own_results(self):
        for number, (part, status) in enumerate((("FRAMEWORK", 0), ("host/data", 3), ("device_0/data", 3),
                                                 ("PROF_*", 3))):
            with self.subTest(part):
                job = self.simulate(*SMALL, name=f"job{number}")
                self.analyse(job)
                shutil.rmtree(only(job.rglob(part)))
                self.assert_left_in_place(job, status)

    def test_a_capture_that_was_always_damaged_keeps_its_usual_place(self):
        job = self.simulate(*SMALL)
        shutil.rmtree(only(job.rglob("host/data")))
        for _ in range(2):
            self.assertEqual(only(self.summary(job, status=3)["captures"])["output"], str(output_of(job)))

    def test_mindspore(self):
        job = self.unpack("synth-npu-only")
        capture = only(job.iterdir())
        capture = capture.rename(job / capture.name.replace("_ascend_pt", "_ascend_ms"))
        for name in "FRAMEWORK/mindspore.op_range", "ASCEND_PROFILER_OUTPUT/trace_view.json":
            (capture / name).parent.mkdir(exist_ok=True)
            (capture / name).write_text("MindSpore's")
        self.assert_left_in_place(job, 0)

    def test_bare_folders_in_both_layouts_of_msprof(self):
        for result in "mindstudio_profiler_output/op_summary_1.csv", "device_0/timeline/msprof_0_1.json":
            capture = shutil.move(only(self.unpack("synth-bare").iterdir()), self.folder / f"PROF_1_{len(result)}")
            shutil.rmtree(capture / "device_0" / "data")
            (capture / result).parent.mkdir()
            (capture / result).write_text("the vendor's")
            before = contents(capture)
            self.analyse(capture, status=3)
            self.assertEqual({name: data for name, data in contents(capture).items() if "npuanalyse_" not in name},
                             before)

    def test_the_cluster_results_stay_too(self):
        job = self.simulate(*SMALL, "--ranks", 2)
        self.analyse(job)
        before = contents(job / CLUSTER)
        shutil.rmtree(capture_of(job, 1) / "FRAMEWORK")
        self.analyse(job)
        self.assertEqual(contents(job / CLUSTER), before)
        self.assertTrue((job / OWN / CLUSTER / "cluster_analysis.db").exists())

    def test_any_command_after_any_loss(self):
        trials = losses.Trials(self.folder)
        self.assertEqual([failure for failure in map(trials.run, range(40)) if failure], [])


class Selections(LossTest):
    def test_one_that_matches_nothing_writes_nothing(self):
        job = self.with_vendor_results("synth-train-full")
        state = dates(self.folder)
        for selection in ("--steps", 99), ("--time", "100-"), ("--ranks", 9):
            for words in ((job,), (job, "-o", self.folder / "out"), (job, "--merge"), (job, "--shard", "0/1"),
                          ("trace", job, "-o", self.folder / "new" / "trace.json"), ("diff", job, job)):
                if "--shard" in words and "--ranks" in selection:
                    continue
                with self.subTest(words=words, selection=selection):
                    self.assertIn(selection[0], self.analyse(*words, *selection, status=1).stderr)
                    self.assertEqual(dates(self.folder), state)

    def test_a_time_behind_a_capture_that_does_not_say_when_it_ended(self):
        trace = shutil.copy(ROOT / "testdata/torch/convnet_ddp_rank0.json.gz", self.folder)
        self.analyse(trace, "--time", "1000-", status=1)
        self.assertEqual(len(list(self.folder.iterdir())), 1)

    def test_captures_without_the_steps_are_left_alone(self):
        short = self.simulate("--layers", 1, "--steps", 1, name="all/short")
        self.simulate(*SMALL, name="all/long")
        self.analyse(short.parent)
        state = dates(short)
        for words in (), ("--shard", "0/2"), ("--shard", "1/2"), ("--merge",):
            self.analyse(short.parent, "--steps", 12, *words)
            self.assertEqual(dates(short), state)

    def test_a_part_never_takes_the_place_of_the_whole_in_silence(self):
        for selection in ("--steps", 11), ("--time", "0-0.05"), ("--ranks", "0-1"), ("--ranks", 2):
            with self.subTest(selection):
                job = self.simulate(*SMALL, "--ranks", 4, "--tp", 2, name=f"job{selection[1]}")
                self.analyse(job)
                whole = contents(job)
                self.assert_says_once(self.analyse(job, *selection), job)
                self.assert_survives({name: data for name, data in whole.items() if "manifest" not in name}, job)

    def test_going_back_and_forth_keeps_one_copy(self):
        job = self.simulate(*SMALL)
        for words in (), ("--steps", 11), ("--steps", 12), (), ("--steps", 10):
            self.analyse(job, *words)
        kept = only(job.rglob(f"{KEPT}/*/step_trace_time.csv"))
        self.assertEqual([row["Step"] for row in read_csv(kept)], ["10", "11", "12"])


class NamedPlaces(LossTest):
    def test_trace_never_writes_over_an_input(self):
        trace = shutil.copy(ROOT / "testdata/torch/convnet_ddp_rank0.json.gz", self.folder)
        (self.folder / "link.json").symlink_to(trace)
        job = self.simulate(*SMALL, "--ranks", 2)
        before = contents(self.folder)
        for source, target, *options in ((trace, trace), (trace, self.folder / "link.json"),
                                         (job, capture_of(job, 1) / "profiler_info_1.json", "--ranks", 0)):
            self.assertIn("is an input", self.analyse("trace", source, "-o", target, *options, status=1).stderr)
        self.assertEqual(contents(self.folder), before)

    def test_trace_replaces_only_its_own_file_of_the_same_data(self):
        job, target = self.simulate(*SMALL), self.folder / "out" / "trace.json"
        for words in (), ("--steps", 11), ():
            self.analyse("trace", job, "-o", target, *words)
        self.assertEqual(list(target.parent.iterdir()), [target])
        whole = target.read_bytes()
        shutil.rmtree(only(job.glob("*/FRAMEWORK")))
        self.assert_says_once(self.analyse("trace", job, "-o", target), target.parent / KEPT / "1")
        target.write_text("mine")
        self.analyse("trace", job, "-o", target)
        self.assertEqual(contents(target.parent / KEPT), {"1/trace.json": whole, "2/trace.json": b"mine"})

    def test_the_side_files_go_along_to_the_output_folder(self):
        job, out = self.simulate(*SMALL, "--ranks", 2), self.folder / "out"
        self.analyse(job, "-o", out)
        for rank in range(2):
            for name in f"profiler_info_{rank}.json", "profiler_metadata.json":
                self.assertEqual((capture_of(out, rank) / name).read_bytes(),
                                 (capture_of(job, rank) / name).read_bytes())
        state = dates(out)
        self.analyse(job, "-o", out)
        self.assertEqual(dates(out), state)
        self.assertEqual(len(self.summary(self.folder, "-o", self.folder / "other")["captures"]), 2)

"""Inputs are known by their content, and what is not one is told so, also as JSON."""

import gzip
import json
import lzma
import shutil
import sqlite3
from contextlib import closing

from support import CaptureTest, contents, only, output_of, read_csv, read_json


class AnyNameTest(CaptureTest):
    def database(self):
        job = self.unpack("synth-train-full")
        self.analyse(job, "--export", "db")
        return only(output_of(job).glob("ascend_pytorch_profiler*.db"))

    def records(self, path):
        capture = only(self.summary(path)["captures"])
        return {entry["kind"]: entry["records"] for entry in capture["inputs"]}

    def test_renamed_folders(self):
        job = self.unpack("synth-npu-only")
        self.analyse(job, "-o", self.folder / "expected")
        capture = only(job.iterdir()).rename(job / "monday")
        only(capture.glob("PROF_*")).rename(capture / "device side")
        self.analyse(job)
        self.assertEqual(read_csv(output_of(job) / "kernel_details.csv"),
                         read_csv(output_of(self.folder / "expected") / "kernel_details.csv"))

    def test_a_database_renamed_or_compressed(self):
        database = self.database()
        expected = self.records(database)
        self.assertGreater(expected["TASK"], 0)
        for name, pack in ("a", bytes), ("b.sqlite", bytes), ("c.db.gz", gzip.compress), ("d.xz", lzma.compress):
            path = self.folder / name
            path.write_bytes(pack(database.read_bytes()))
            self.assertEqual(self.records(path), expected, name)
            self.assertTrue((self.folder / f"{name[0]}_analysis/npuanalyse_output/npuanalyse_summary.bin").exists())

    def test_a_database_with_its_log(self):
        database, inbox = self.database(), self.folder / "inbox"
        tasks = self.records(database)["TASK"]
        inbox.mkdir()
        with closing(sqlite3.connect(database, isolation_level=None)) as db:
            db.execute("PRAGMA journal_mode=WAL")
            db.execute("DELETE FROM TASK WHERE rowid = 1")
            for ending in "", "-wal":
                shutil.copy(f"{database}{ending}", inbox / f"sent.db{ending}")
        before = contents(inbox)
        self.assertEqual(self.records(inbox / "sent.db")["TASK"], tasks - 1)
        self.assertEqual({path.name: path.read_bytes() for path in inbox.glob("sent.db*")}, before)
        self.assertIn("Name the database", self.analyse(inbox / "sent.db-wal", status=1).stderr)

    def test_files_of_one_stem_get_a_folder_each(self):
        database, inbox = self.database(), self.folder / "inbox"
        inbox.mkdir()
        for name in "rank.0", "rank.1", "x.new", "x.old":
            shutil.copy(database, inbox / name)
        self.assertEqual([capture["path"] for capture in self.summary(inbox)["captures"]],
                         [f"{inbox}/{stem}_analysis" for stem in ("rank.0", "rank.1", "x", "x.old")])

    def test_mindspore_is_read_at_its_level(self):
        job = self.unpack("synth-npu-only")
        self.analyse(job, "-o", self.folder / "expected")
        expected = read_csv(output_of(self.folder / "expected") / "kernel_details.csv")
        self.assertIn("Input Shapes", expected[0])
        capture = only(job.iterdir()).rename(job / "any name")
        only(capture.glob("profiler_info*.json")).unlink()
        (capture / "FRAMEWORK").mkdir(exist_ok=True)
        (capture / "FRAMEWORK/mindspore.op_range").write_bytes(bytes(60))
        (capture / "profiler_info_3.json").write_text(json.dumps({
            "profiler_parameters": {"activities": ["CPU", "NPU"], "profiler_level": "Level1"},
            "ms_profiler_info": {"rank_id": "3", "device_id": "0"}, "ms_version": "2.6.0"}))
        summary = only(self.summary(job)["captures"])
        self.assertEqual((summary["rank"], summary["level"]), (3, "Level1"))
        self.assertIn("unread_mindspore", [note["code"] for note in summary["notes"]])
        self.assertEqual(read_csv(output_of(job) / "kernel_details.csv"), expected)
        self.assertIn("npuprof", read_json(output_of(job) / "profiler_metadata.json"))


class RefusalTest(CaptureTest):
    def refusal(self, path):
        message = only(self.analyse(path, status=1).stderr.splitlines())
        self.assertIn("What can be read: a raw PROF_* folder of msprof; ", message)
        return message

    def test_cluster_results_alone(self):
        (self.folder / "cluster_analysis_output").mkdir()
        (self.folder / "cluster_analysis_output/cluster_communication.json").write_text("{}")
        (self.folder / "notes").write_text("")
        message = self.refusal(self.folder)
        self.assertIn("it holds cluster_communication.json and notes. ", message)
        self.assertIn("cluster_analysis_output/cluster_communication.json is a result of cluster analysis", message)

    def test_packed_files_in_a_folder(self):
        for data in gzip.compress(b"SQLite format 3\0"), lzma.compress(b"Name,Type"), b"PK\3\4":
            (self.folder / "sent").write_bytes(data)
            self.assertIn("sent is packed, and opened only where you name it", self.refusal(self.folder))

    def test_single_files(self):
        for data, seen in ((b"", "it is empty"), (b"a\0b", "a binary file"), (b"PERFILE2\0", "npuanalyse flame"),
                           (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
                           (gzip.compress(b"loss 1.5\nloss 1.4"), 'begins with "loss 1.5"'), (b"Rar!\x1a\7", "RAR")):
            (self.folder / "sent").write_bytes(data)
            self.assertIn(seen, self.refusal(self.folder / "sent"))

    def test_every_failure_is_json_too(self):
        gone, out = self.folder / "gone", self.folder / "t.json"
        for words, status in (((gone,), 1), ((self.folder,), 1), (("trace", gone, "-o", out), 1),
                              (("diff", gone, gone), 1), ((), 2), (("--nonsense",), 2), ((gone, "-j", "x"), 2),
                              (("trace", gone), 2), (("diff", gone), 2), (("flame", "--nonsense"), 2)):
            run = self.analyse(*words, "--json", status=status)
            answer = json.loads(run.stdout)
            self.assertEqual((answer["status"], answer.get("wrong_usage", False)), ("failed", status == 2))
            self.assertIn(f"npuanalyse: {answer['error']}\n", run.stderr)

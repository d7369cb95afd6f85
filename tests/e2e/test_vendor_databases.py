"""Folders that hold only what the vendor's parser wrote. The cases' expected/ folders are such folders."""

import shutil
import sqlite3
from contextlib import closing

from support import CaptureTest, contents, only, query

STEPS = "SELECT step, round(computing), round(communication), round(free), round(preparing) FROM StepTraceTime"
WAITS = "SELECT hccl_op_name, group_name, step, round(wait_time, 4), round(transit_time, 4) FROM CommAnalyzerTime"
LINKS = ("SELECT hccl_op_name, group_name, step, src_rank, dst_rank, transport_type, round(transit_size, 3) "
         "FROM CommAnalyzerMatrix WHERE hccl_op_name LIKE '%total'")


class VendorDatabases(CaptureTest):
    def parsed(self, case):
        return self.unpack(case).parent / "expected"

    def database(self, folder):
        return only(folder.rglob("ascend_pytorch_profiler*.db"))

    def change(self, database, script):
        database.chmod(0o644)
        with closing(sqlite3.connect(database)) as db:
            db.executescript(script)

    def assert_agrees_with_vendor(self, folder, queries=(STEPS, WAITS, LINKS)):
        ours = sorted(folder.rglob("npuanalyse_output/analysis.db"))
        self.assertTrue(ours)
        for path in ours:
            for sql in queries:
                expected = query(path.parents[1] / "ASCEND_PROFILER_OUTPUT" / "analysis.db", sql)
                self.assertTrue(expected)
                self.assertCountEqual(query(path, sql), expected)

    def test_steps_waits_and_links_are_those_that_the_vendor_found(self):
        # The vendor's waits and links of the last two are wrong: see testdata/waivers.json.
        for case, queries in (("synth-train-full", (STEPS, WAITS, LINKS)), ("synth-graph", (STEPS,)),
                              ("synth-pipeline", (STEPS,))):
            with self.subTest(case):
                folder = self.parsed(case)
                self.analyse(folder)
                self.assert_agrees_with_vendor(folder, queries)

    def test_the_vendors_files_stay_as_they_are(self):
        folder = self.parsed("synth-cluster-8")
        before = contents(folder)
        for options in [], ["--force"], ["--export", "db"], ["--steps", "11"]:
            summary = self.summary(folder, *options)
            self.assertEqual([capture["rank"] for capture in summary["captures"]], list(range(8)))
            after = {name: data for name, data in contents(folder).items() if "npuanalyse_" not in name}
            self.assertEqual(after, before)

    def test_stacks_are_those_of_the_raw_data(self):
        raw = self.unpack("synth-train-full")
        self.analyse(raw)
        self.analyse(raw.parent / "expected")
        for name in "profiler_stacks.log", "profiler_stacks_npu.log":
            stacks = [sorted(line.rsplit(" ", 1)[0] for line in only(folder.rglob(name)).read_text().splitlines())
                      for folder in (raw, only(raw.parent.rglob("npuanalyse_output")))]
            self.assertEqual(*stacks)

    def test_the_columns_of_older_releases(self):
        folder = self.parsed("synth-train-full")
        self.change(self.database(folder), """
            ALTER TABLE COMMUNICATION_OP DROP COLUMN deviceId; ALTER TABLE COMMUNICATION_OP DROP COLUMN rankSize;
            ALTER TABLE COMMUNICATION_TASK_INFO DROP COLUMN isMaster; ALTER TABLE TASK ADD COLUMN depth;
            DROP TABLE GC_RECORD; PRAGMA journal_mode=WAL""")
        self.analyse(folder)
        self.assert_agrees_with_vendor(folder)
        self.assertEqual(list(folder.rglob("*.db-*")), [])

    def test_changes_that_are_still_in_a_write_ahead_log_are_read(self):
        folder = self.parsed("synth-level0")
        database = self.database(folder)
        self.change(database, "PRAGMA journal_mode=WAL")
        self.analyse(folder)
        with closing(sqlite3.connect(database)) as db:
            db.executescript("UPDATE HOST_INFO SET hostName = 'from the log'")
            left = {path: path.read_bytes() for path in (database, database.with_name(database.name + "-wal"))}
        for path, data in left.items():
            path.write_bytes(data)
        before = contents(database.parent)
        self.assertEqual(only(self.summary(folder)["captures"])["host"], "from the log")
        self.assertEqual(contents(database.parent), before)

    def test_loose_databases_in_a_folder_with_an_odd_name(self):
        loose = self.folder / "50% of ?#"
        loose.mkdir()
        for path in self.parsed("synth-pipeline").rglob("ascend_pytorch_profiler_*.db"):
            shutil.copy(path, loose)
        captures = self.summary(loose)["captures"]
        self.assertEqual([capture["rank"] for capture in captures], [0, 1, 2, 3])
        self.assertEqual(len({capture["output"] for capture in captures}), 4)

    def test_the_database_of_msprof(self):
        folder = self.parsed("synth-bare")
        capture = only(self.summary(folder)["captures"])
        self.assertEqual((capture["status"], capture["chip"]), ("complete", "Ascend910B"))

    def test_operators_survive_where_framework_was_deleted(self):
        raw = self.unpack("synth-train-full")
        capture = only(raw.glob("*_ascend_pt"))
        shutil.rmtree(capture / "FRAMEWORK")
        shutil.copytree(self.database(raw.parent / "expected").parent, capture / "ASCEND_PROFILER_OUTPUT")
        before = contents(capture / "ASCEND_PROFILER_OUTPUT")
        self.analyse(raw)
        self.assertEqual(contents(capture / "ASCEND_PROFILER_OUTPUT"), before)

    def test_an_earlier_output_folder_is_no_second_capture(self):
        raw = self.unpack("synth-level0")
        self.analyse(raw, "-o", raw / "out")
        self.assertEqual(len(self.summary(raw, "-o", raw / "out")["captures"]), 1)

    def test_impossible_rows_make_the_result_partial(self):
        folder = self.parsed("synth-level0")
        self.change(self.database(folder), "UPDATE TASK SET endNs = 'soon' WHERE rowid <= 3")
        problem = only(only(self.summary(folder, status=3)["captures"])["problems"])
        self.assertEqual((problem["code"], problem["count"]), ("invalid_record", 3))

    def test_a_file_that_is_no_database_is_named(self):
        folder = self.parsed("synth-level0")
        database = self.database(folder)
        database.chmod(0o644)
        for data in database.read_bytes()[:100000], b"text" * 100, b"":
            database.write_bytes(data)
            self.assertIn(database.name, self.analyse(folder, status=1).stderr)

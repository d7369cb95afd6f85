"""PMU metrics and allocations are the same in the model, whether the raw data or the vendor's database gave them."""

import csv
import math
import os
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from support import BUILD, CaptureTest, only

NO_ROW = str(2**32 - 1)
CLOCK_SLACK_NS = 2
TABLES = "task metric metric_value task_metrics op memory_event allocation ge_memory_event ge_allocation module_memory"
SNAKE_CASE = {"OP_MEMORY": "allocation_time release_time active_release_time active_duration stream_ptr device_id "
                           "allocation_total_allocated allocation_total_reserved allocation_total_active "
                           "release_total_allocated release_total_reserved release_total_active",
              "MEMORY_RECORD": "time_stamp total_allocated total_reserved total_active stream_ptr device_id"}


class Model:
    def __init__(self, folder):
        self.folder = folder
        self.tables = {}

    def __getitem__(self, table):
        if table not in self.tables:
            with (self.folder / f"{table}.tsv").open(newline="") as file:
                self.tables[table] = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return self.tables[table]

    def cells(self, table, row, *columns):
        return None if row == NO_ROW else tuple(self[table][int(row)][column] for column in columns)

    def stored_metrics(self):
        """The database does not hold the two that only the CSV has."""
        return [metric for metric in self["metric"] if metric["name"]]

    def measurements(self):
        """For each measured task, in order on its stream: who it is, and its values."""
        rows = []
        for task, link in zip(self["task"], self["task_metrics"]):
            if link["first"] != NO_ROW:
                values = self["metric_value"][int(link["first"]):][:len(self.stored_metrics())]
                rows.append(([task[column] for column in ("device", "stream", "task", "context")],
                             [float(value["value"]) for value in values]))
        return sorted(rows, key=lambda row: row[0])

    def allocations(self):
        def event(row):
            cells = self.cells("memory_event", row, "time", "event", "size", "allocated", "reserved", "device",
                               "is_workspace")
            return cells and tuple(map(int, cells))
        return [(block["name"], self.cells("op", block["op"], "name", "thread"), block["stack"] != NO_ROW,
                 *(event(block[column]) for column in ("allocated", "freed", "returned", "released")))
                for block in self["allocation"]]

    def module_levels(self):
        return [(row["device"], row["module_name"], row["reserved"]) for row in self["module_memory"]]

    def cann_allocations(self):
        return [(block["label"], *(self.cells("ge_memory_event", block[column], "size", "address", "allocated")
                                   for column in ("allocated", "released"))) for block in self["ge_allocation"]]


class DatabaseModel(CaptureTest):
    def model(self, source, status=0):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        run = subprocess.run([BUILD / "tests" / "table_dump", source, "-o", folder / "out"], capture_output=True,
                             text=True, timeout=120,
                             env={**os.environ, "DUMP_FOLDER": str(folder), "DUMP_TABLES": TABLES})
        self.assertEqual(run.returncode, status, run.stderr)
        return Model(folder)

    def pairs(self, case):
        """Each raw capture of a case, with a folder that holds nothing but the vendor's database of it."""
        inputs = self.unpack(f"synth-{case}")
        expected = inputs.with_name("expected")
        for database in sorted((*expected.rglob("ascend_*.db"), *expected.rglob("msprof_*.db"))):
            place = database.relative_to(expected)
            capture = place.parents[place.parent.name == "ASCEND_PROFILER_OUTPUT"]
            copy = self.folder / "alone" / case / place
            copy.parent.mkdir(parents=True)
            shutil.copyfile(database, copy)
            yield inputs / capture, self.folder / "alone" / case / capture

    def models(self, *cases):
        for case in cases:
            pairs = list(self.pairs(case))
            self.assertTrue(pairs)
            for raw, stored in pairs:
                yield f"{case} {raw.parent.name}", self.model(raw), self.model(stored)

    def changed(self, script, status=0):
        raw, stored = only(self.pairs("train-full"))
        with closing(sqlite3.connect(only(stored.rglob("*.db")))) as db:
            db.executescript(script)
        return self.model(raw), self.model(stored, status)

    def assert_same_allocations(self, ours, theirs):
        self.assertTrue(ours)
        self.assertEqual(len(ours), len(theirs))
        for raw, stored in zip(ours, theirs):
            self.assertEqual(raw[:3], stored[:3])
            self.assertEqual(*([event and event[1:] for event in block[3:]] for block in (raw, stored)))
            for a, b in zip(raw[3:], stored[3:]):
                self.assertLessEqual(abs(a[0] - b[0]) if a else 0, CLOCK_SLACK_NS)

    def test_metrics(self):
        for case, raw, stored in self.models("train-full", "bare-full", "graph", "wrap", "second-device", "platform-15",
                                             "metrics-5", "metrics-7", "metrics-15"):
            with self.subTest(case):
                self.assertEqual(raw.stored_metrics(), stored["metric"])
                ours, theirs = raw.measurements(), stored.measurements()
                self.assertTrue(ours)
                self.assertEqual([task for task, _ in ours], [task for task, _ in theirs])
                for (task, values), (_, others) in zip(ours, theirs):
                    for metric, a, b in zip(stored["metric"], values, others):
                        self.assertTrue(math.isclose(a, b, rel_tol=1e-3, abs_tol=2e-3), (task, metric["name"], a, b))

    def test_allocations(self):
        for case, raw, stored in self.models("train-full", "second-device", "no-queue", "level2", "platform-15",
                                             "generation-g2", "generation-g3", "generation-g5"):
            with self.subTest(case):
                self.assert_same_allocations(raw.allocations(), stored.allocations())
                self.assertEqual(raw.cann_allocations(), stored.cann_allocations())
                self.assertEqual(raw.module_levels(), stored.module_levels())

    def test_allocations_under_the_older_names_of_columns(self):
        raw, stored = self.changed("".join(
            f"ALTER TABLE {table} RENAME COLUMN {name.replace('_', '')} TO {name};"
            for table, names in SNAKE_CASE.items() for name in names.split()))
        self.assert_same_allocations(raw.allocations(), stored.allocations())

    def test_blocks_are_listed_without_the_table_of_totals(self):
        raw, stored = self.changed("DROP TABLE MEMORY_RECORD")
        self.assertEqual(*([(block[0], block[3][2:5], block[6] and block[6][2:5]) for block in model.allocations()]
                           for model in (raw, stored)))

    def test_impossible_rows_are_damage_and_cost_only_themselves(self):
        raw, stored = self.changed("UPDATE OP_MEMORY SET releaseTime = 5 WHERE rowid = 1;"
                                   "UPDATE TASK_PMU_INFO SET value = 'x' WHERE rowid = 1", status=3)
        self.assert_same_allocations(raw.allocations()[1:], stored.allocations())
        self.assertEqual(sum(math.isnan(value) for _, values in stored.measurements() for value in values), 1)


if __name__ == "__main__":
    unittest.main()

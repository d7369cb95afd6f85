"""Runs npuanalyse for the collector's tests, and reads what it wrote."""

import csv
import json
import sqlite3
from contextlib import closing

from harness import BUILD, CollectorTest

NPUANALYSE = BUILD / "bin/npuanalyse"
OUTPUT = "ASCEND_PROFILER_OUTPUT"


class AnalysisTest(CollectorTest):
    def analyse(self, *options, folder=None, status=0):
        """The captures of the JSON summary."""
        result = self.execute(NPUANALYSE, folder or self.out, "--json", *options, status=status)
        return json.loads(result.stdout)["captures"]


def counted(capture):
    """Every problem and note of a capture, summed by code, but for the note of what was captured."""
    counts = {}
    for entry in capture["problems"] + capture.get("notes", []):
        counts[entry["code"]] = counts.get(entry["code"], 0) + entry["count"]
    counts.pop("captured_source", None)
    return counts


def rows(folder, name):
    with open(folder / OUTPUT / name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(folder, name, *headings):
    found = [tuple(row[heading].strip() for heading in headings) for row in rows(folder, name)]
    return [values[0] if len(headings) == 1 else values for values in found]


def query(folder, sql):
    with closing(sqlite3.connect(next((folder / OUTPUT).glob("ascend_pytorch_profiler*.db")))) as database:
        return database.execute(sql).fetchall()


def lane(folder, process, phase):
    """The events of the trace's processes with this name."""
    events = json.loads((folder / OUTPUT / "trace_view.json").read_text())
    pids = {event["pid"] for event in events if event["name"] == "process_name" and event["args"]["name"] == process}
    return [event for event in events if event["pid"] in pids and event["ph"] == phase]

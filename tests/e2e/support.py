"""What the end-to-end tests share: the binary, simulated captures, and readers for the outputs."""

import csv
import json
import os
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
NPUANALYSE = BUILD / "bin" / "npuanalyse"
TOOLS = ROOT / "tests" / "tools"
CASES = ROOT / "testdata" / "cases"
# The kinds of finding that are about how the program is written. A healthy job may have them.
RULES = re.findall(r"^RULE\((\w+)", (ROOT / "schemas" / "advice.def").read_text(encoding="utf-8"), re.MULTILINE)
ADVICE = (*RULES, "kernel_bound")


class CaptureTest(unittest.TestCase):
    """Each test gets an empty folder, self.folder."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def simulate(self, *switches, name="job"):
        """Generates a simulated job, and returns the folder that holds its captures."""
        subprocess.run([sys.executable, "-B", TOOLS / "mkcapture", self.folder / name, *map(str, switches)],
                       check=True, stdout=subprocess.DEVNULL)
        return self.folder / name

    def unpack(self, case):
        """Unpacks a case of testdata, and returns its input folder; `expected` lies beside it."""
        with tarfile.open(CASES / f"{case}.tar.xz") as archive:
            archive.extractall(self.folder)
        return self.folder / case / "input"

    def analyse(self, *words, status=0, **options):
        run = subprocess.run([NPUANALYSE, *map(str, words)], capture_output=True, text=True, errors="replace",
                             timeout=120, **options)
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def summary(self, *words, status=0):
        return json.loads(self.analyse(*words, "--json", status=status).stdout)


def only(paths):
    (path,) = paths
    return path


def without_advice(summary):
    return [finding for finding in summary["findings"] if finding["kind"] not in ADVICE]


def capture_of(job, rank):
    # Not recursive: running workers add and remove folders further down.
    return only(job.glob(f"*/profiler_info_{rank}.json")).parent


def output_of(folder):
    """The output folder of the one PyTorch capture at or below the folder."""
    return only(folder.rglob("ASCEND_PROFILER_OUTPUT"))


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def query(path, sql, *parameters):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return db.execute(sql, parameters).fetchall()


def contents(folder):
    """Every file below the folder, by its relative name."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

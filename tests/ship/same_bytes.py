"""same_bytes.py CASES NPUANALYSE OTHER...: fails unless the command OTHER writes what NPUANALYSE does.

CASES are names or patterns of testdata/cases, with commas between them. Databases are compared by their dump.
"""

import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

CASES = Path(__file__).resolve().parents[2] / "testdata" / "cases"


def content(path):
    if path.suffix != ".db":
        return path.read_bytes()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return list(db.iterdump())


def outputs(command, raw, out):
    out.mkdir()
    summary = subprocess.check_output([*command, raw, "-o", out, "--json", "--quiet"])
    subprocess.run([*command, "trace", raw, "-o", out / "perfetto.json"], check=True, capture_output=True)
    # A manifest holds the sizes of the databases, which depend on the release of SQLite.
    files = {str(path.relative_to(out)): content(path) for path in out.rglob("*")
             if path.is_file() and path.name != "npuanalyse_manifest.json"}
    shutil.rmtree(out)
    return {**files, "the summary": summary}


def main(patterns, reference, *other):
    archives = [path for pattern in patterns.split(",") for path in sorted(CASES.glob(pattern + ".tar.xz")) or [None]]
    if None in archives:
        sys.exit(f"one of {patterns} names no case")
    compared = differing = 0
    for path in archives:
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(path) as archive:
            archive.extractall(scratch, [entry for entry in archive if entry.name.split("/")[1:2] == ["input"]])
            (raw,) = Path(scratch).glob("*/input")
            expected, actual = (outputs(command, raw, Path(scratch, "out")) for command in ([reference], other))
        for name in sorted(expected.keys() | actual.keys()):
            compared += 1
            if expected.get(name) != actual.get(name):
                differing += 1
                print(f"{path.name}: {name} differs")
    print(f"{len(archives)} cases, {compared} outputs compared, {differing} differ")
    return differing > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

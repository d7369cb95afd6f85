"""Checks that whatever npuanalyse wrote is well formed, with readers that share no code with it."""

import csv
import gzip
import io
import json
import re
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Numbers, and lists of dimensions such as -1,3;-1, hold nothing that could run.
FORMULA = re.compile(r"[=+@\t\r]|-(?![\d.,;\s-]*(e[+-]?\d+)?\s*$)")


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def parse_json(data):
    return json.loads(data.decode(), parse_constant=refuse_constant)


def check_csv(data):
    header, *rows = csv.reader(io.StringIO(data.decode(), newline=""), strict=True)
    for row in rows:
        if len(row) != len(header):
            raise ValueError(f"{len(row)} cells under {len(header)} headings: {row}")
        for cell in filter(FORMULA.match, row):
            raise ValueError(f"a spreadsheet would run {cell!r}")


def check_database(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        (verdict,), *_ = database.execute("PRAGMA quick_check")
        if verdict != "ok":
            raise ValueError(verdict)
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'STRING_IDS'").fetchall():
            database.execute("SELECT value FROM STRING_IDS").fetchall()


def check_stacks(data):
    for line in data.decode().split("\n")[:-1]:
        if not re.fullmatch(r".* [1-9]\d*", line):
            raise ValueError(f"not a folded stack: {line!r}")


CHECKS = {".json": parse_json, ".gz": lambda data: parse_json(gzip.decompress(data)), ".csv": check_csv,
          ".svg": ElementTree.fromstring, ".log": check_stacks, ".html": bytes.decode, ".txt": bytes.decode}


def check_outputs(folder):
    csv.field_size_limit(1 << 30)
    for path in sorted(folder.rglob("*")):
        try:
            if path.suffix == ".part":
                raise ValueError("an unfinished file was left")
            if path.name.endswith("_start.log"):
                continue
            if path.suffix == ".db":
                check_database(path)
            elif path.suffix in CHECKS and path.is_file():
                CHECKS[path.suffix](path.read_bytes())
        except (ValueError, csv.Error, sqlite3.Error, ElementTree.ParseError) as error:
            raise AssertionError(f"{path.name}: {error}") from error


def check_terminal(data):
    if CONTROL.search(data.decode()):
        raise AssertionError(f"control characters reach the terminal: {data!r}")

"""Includes point only where the table of folders in docs/architecture.md lets them."""

import re
import unittest

from support import ROOT

ROW = re.compile(r"^\| `([a-z/]+)/` \|[^|]*\|([^|]*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
PRODUCT = ("analyse", "collect", "export", "schemas")


def allowed_folders():
    """For each folder, those that it may include, itself among them."""
    allowed, previous = {}, set()
    for folder, text in ROW.findall((ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")):
        words = re.findall(r"\w+", text)
        others = {other for other in allowed if "everything" in words or other.split("/")[-1] in words}
        previous = others | (previous if words[:1] == ["and"] else set())
        allowed[folder] = previous | {folder}
    return allowed


def violations(name, source, allowed):
    def folder_of(path):
        return next((folder for folder in allowed if path.startswith(folder + "/")), None)

    if folder_of(name) is None:
        return [f"{name} is in no folder of the table"]
    ours = (path for path in INCLUDE.findall(source) if path.split("/")[0] in (*PRODUCT, "tests", "docs", ".."))
    return [f"{name} includes {path}" for path in ours
            if ".." in path or folder_of(path) not in allowed[folder_of(name)]]


class IncludeTest(unittest.TestCase):
    def test_the_sources_keep_the_direction(self):
        allowed = allowed_folders()
        files = [path for top in PRODUCT for path in (ROOT / top).rglob("*") if path.suffix in (".c", ".h", ".def")]
        self.assertTrue(files)
        found = [line for path in files
                 for line in violations(path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8"), allowed)]
        self.assertEqual(found, [])

    def test_an_include_against_the_direction_is_found(self):
        for name, path in (("export/csv/csv.c", "analyse/capture/chips.h"), ("analyse/link/a.c", "analyse/report/b.h"),
                           ("analyse/base/a.c", "analyse/model/table.h"), ("analyse/capture/a.c", "../decode/b.h"),
                           ("collect/library/a.c", "analyse/base/files.h"), ("analyse/cli/a.c", "collect/b.h")):
            self.assertEqual(violations(name, f'#include "{path}"', allowed_folders()), [f"{name} includes {path}"])

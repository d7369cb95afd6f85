"""Our analyses rest on the model, and on no table that exists only for the vendor's files."""

import re
import unittest

from support import ROOT

OURS = ("analyse/link", "analyse/rank", "analyse/job", "analyse/findings", "analyse/diff")


def vendor_tables():
    return {name for path in (ROOT / "schemas/tables/vendor").glob("*.def")
            for name in re.findall(r"^TABLE\((\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)}


class OwnTables(unittest.TestCase):
    def test_our_passes_declare_no_table_of_the_vendor(self):
        for name in ("link.def", "rank.def"):
            lists = re.findall(r'"([^"]*)"', (ROOT / "schemas/passes" / name).read_text(encoding="utf-8"))
            declared = set(" ".join(lists).split())
            self.assertIn("task", declared)
            self.assertEqual(declared & vendor_tables(), set(), name)

    def test_our_analyses_take_none_from_a_digest(self):
        tables = vendor_tables()
        self.assertIn("step_range", tables)
        found = [f"{path.name} reads {name}" for folder in OURS for path in (ROOT / folder).rglob("*.[ch]")
                 for name in re.findall(r"profile(?:->|\.)(\w+)", path.read_text(encoding="utf-8")) if name in tables]
        self.assertEqual(found, [])

"""The tools that the other tests trust: the generator repeats itself, and the comparer notices differences."""

import shutil
import subprocess
import sys
import unittest

from support import TOOLS, CaptureTest, contents, only


class ToolTest(CaptureTest):
    def test_the_generator_still_writes_the_input_of_stored_cases(self):
        for case in "synth-level2", "synth-samplers", "synth-mc2":
            with self.subTest(case):
                stored = self.unpack(case)
                command = only(line for line in (stored.parent / "ABOUT").read_text().splitlines()
                               if line.startswith("mkcapture OUT "))
                job = self.simulate(*command.split()[2:], name=f"{case}-again")
                (job / "truth.json").unlink()
                self.assertTrue(contents(job) == contents(stored))

    def test_the_comparer_notices_one_changed_number(self):
        expected = self.unpack("synth-samplers-15").parent / "expected"
        actual = shutil.copytree(expected, self.folder / "actual")

        def compare():
            return subprocess.run([sys.executable, "-B", TOOLS / "conform", "--folders", expected, actual],
                                  capture_output=True, text=True)

        self.assertEqual(compare().returncode, 0)
        table = only(actual.rglob("hbm_*.csv"))
        table.write_text(table.read_text().replace("Average,", "Average,1"))
        run = compare()
        self.assertEqual(run.returncode, 1)
        self.assertIn("Read(MB/s)", run.stdout)


if __name__ == "__main__":
    unittest.main()

"""What the checks on the real data in $THIRD_PARTY_DATA share."""

import json
import os
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path
from typing import Any

NPUANALYSE = Path(__file__).resolve().parents[2] / os.environ.get("BUILD", "build") / "bin" / "npuanalyse"
DATA = Path(os.environ["THIRD_PARTY_DATA"])

Row = dict[str, Any]


class RealDataTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def case(self, name: str) -> Path:
        if not (self.folder / name).exists():
            with tarfile.open(next(DATA.glob(f"*/{name}.tar.xz"))) as archive:
                archive.extractall(self.folder)
        return self.folder / name

    def ask(self, *words: object) -> Row:
        run = subprocess.run([NPUANALYSE, *map(str, words), "--json"], capture_output=True, text=True)
        self.assertIn(run.returncode, (0, 3), run.stderr)
        return json.loads(run.stdout)

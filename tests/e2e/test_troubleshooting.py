import sys
import unittest

from support import ROOT

sys.path.append(str(ROOT / "tests/robust"))
import troubleshooting  # noqa: E402


class Guide(unittest.TestCase):
    def test_it_explains_every_diagnostic_and_limit(self):
        self.assertEqual(troubleshooting.GUIDE.read_text(encoding="utf-8"), troubleshooting.current_guide(),
                         "run `make troubleshooting`")

"""Every way to spell an option of npuanalyse means the same, and nothing else is taken for it."""

import os

from support import CaptureTest, contents


class OptionSpellings(CaptureTest):
    def assert_refused(self, message, *words):
        self.assertEqual(self.analyse(*words, status=2).stderr.splitlines()[0], f"npuanalyse: {message}")

    def test_a_value_may_be_attached_or_follow(self):
        for words in (["--jobs", "x"], ["--jobs=x"], ["-j", "x"], ["-jx"], ["-j=x"], ["-qjx"]):
            self.assert_refused('-j takes a number from 1 to 4096, not "x"', self.folder, *words)
        self.assert_refused('-j takes a number from 1 to 4096, not "=x"', self.folder, "-j", "=x")

    def test_words_are_parted_by_a_dash_or_an_underscore(self):
        for mark in "-_":
            self.assertIn("--fail-above takes", self.analyse("diff", "a", "b", f"--fail{mark}above=x", status=2).stderr)
            self.assert_refused("two inputs: a and b", "flame", "a", f"--perf{mark}data", "b", f"--perf{mark}bin=c",
                                f"--output{mark}svg=d", f"--flamegraph{mark}path=e")

    def test_an_abbreviation_is_an_unknown_option(self):
        job = self.unpack("synth-npu-only")
        before = contents(job)
        for word in ("--forc", "--f", "--me", "--out=x", "--step", "--syn=1", "--=x", "-x", "-\u00e9"):
            self.assert_refused(f"unknown option {word}", job, word)
        self.assertEqual(contents(job), before)

    def test_a_missing_or_a_needless_value(self):
        self.assert_refused("-o needs a value", self.folder, "-o")
        self.assert_refused("--force takes no value", self.folder, "--force=no")

    def test_options_may_follow_the_folder_whatever_the_environment(self):
        run = self.analyse(self.folder, "--version", env={**os.environ, "POSIXLY_CORRECT": "1"})
        self.assertRegex(run.stdout, r"^npuanalyse \d")

    def test_two_dashes_end_the_options(self):
        self.assertIn("--force: No such file", self.analyse("--", "--force", status=1, cwd=self.folder).stderr)

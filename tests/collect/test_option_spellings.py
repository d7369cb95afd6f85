"""Every way to spell an option of npucollect means the same, and nothing else is taken for it."""

import itertools
import re

from harness import NPUCOLLECT, CollectorTest


class OptionSpellings(CollectorTest):
    def refusal(self, arguments):
        return self.collect(arguments, status=2).stderr

    def test_words_are_parted_by_a_dash_or_an_underscore(self):
        options = re.findall(r"^  (?:-\w+, )?--([\w-]+)( \S)?", self.execute(NPUCOLLECT, "--help").stdout, re.MULTILINE)
        self.assertGreater(len(options), 40)
        for name, has_value in (*options, ("output-path", True)):
            first, *others = name.split("-")
            for marks in itertools.product("-_", repeat=len(others)):
                word = "--" + first + "".join(map(str.__add__, marks, others))
                self.assertIn(f"{word} needs" if has_value else f"{word} takes no value",
                              self.refusal(word if has_value else f"{word}=1"))

    def test_short_spellings(self):
        for arguments in ("-it 0", "-it=0"):
            self.assertIn("-it 0: expected", self.refusal(arguments))
        for arguments in ("-n 0", "-q -n=0"):
            self.assertIn("-n 0: expected", self.refusal(arguments))

    def test_an_abbreviation_is_an_unknown_option(self):
        for word in ("--tor", "--imc-m", "--dur", "-i", "-torch", "--it", "--o", "-qh", "-"):
            self.assertIn(f"unknown option {word} ", self.refusal(f"{word} true"))
        self.assertFalse(self.out.exists())

    def test_what_follows_the_command_is_the_commands(self):
        for dashes in ("", "--"):
            self.assertEqual(self.collect(f"--host-usage {dashes} echo x --help -- -it").stdout, "x --help -- -it\n")

"""The bash completion offers every option, verb and choice that --help names."""

import re
import subprocess
import unittest

from support import BUILD, ROOT

SCRIPT = '''source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _npuprof "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''


def help_of(program, *verb):
    return subprocess.check_output([BUILD / "bin" / program, *verb, "--help"], text=True)


def commands():
    verbs = re.findall(r"^  npuanalyse ([a-z-]+) ", help_of("npuanalyse"), re.MULTILINE)
    return [["npucollect"], ["npuanalyse"], *(["npuanalyse", verb] for verb in verbs)]


def options_of(command):
    forms = (re.split("  ", line.strip())[0] for line in help_of(*command).splitlines() if re.match(" {2,6}-", line))
    return {word for form in forms for word in re.split("[ ,=]+", form) if word.startswith("-")}


def offered(program, *words):
    return set(subprocess.check_output(["bash", "-c", SCRIPT, ROOT / ".packaging" / "completion.bash",
                                        BUILD / "bin" / program, *words], text=True).split())


class CompletionTest(unittest.TestCase):
    def test_every_option_of_every_command(self):
        self.assertLessEqual({"--export", "-j", "--version"}, options_of(["npuanalyse"]))
        for command in commands():
            self.assertEqual(offered(*command, "-"), options_of(command), command)

    def test_verbs_and_values(self):
        self.assertEqual(offered("npuanalyse", "fl"), {"flame"})
        self.assertEqual(offered("npuanalyse", "prof", "--export", ""), {"text", "db"})
        self.assertEqual(offered("npuanalyse", "prof", "--only", "trace,kernel_d"), {"trace,kernel_details"})
        self.assertEqual(offered("npuanalyse", "kernels", "prof", "--by", ""),
                         {"type", "name", "shape", "module", "phase", "layer"})
        self.assertEqual(offered("npucollect", "--device", "=", "a"), {"auto", "acl"})
        self.assertEqual(offered("npucollect", "--", "python", "-"), set())

"""npuanalyse flame."""

import gzip
import os
import re
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from analysis import NPUANALYSE
from harness import ROOT, CollectorTest

SAMPLES = ROOT / "testdata/perf"
FOLDED = "app;main;hot 70\napp;other;hot 10\napp;main;idle 16\napp;main;" + "long" * 30 + " 4\n"
SCRIPT = """# a comment
java 2 worker 100/101 [003] 5.000001: 10 cycles:
\t ffff1 native_write+0x1f ([kernel.kallsyms])
\t 7f002 Lorg/x/Y;.run(I)V->Lorg/x/Z;.inner (/tmp/perf-100.map)
\t 7f003 (anonymous namespace)::g (/lib/a.so)
\t 7f004 ns::(anonymous namespace)::f(int, "x") (/lib/a.so)
\t 7f005 net/http.(*Client).Do (/bin/go)
\t 7f006 [unknown] (/usr/lib/libz.so.1)
\t 7f007 [unknown] ([unknown])

java 2 worker 100/101 [003] 5.000002: 99 instructions:
\t 1 other (/a)

w 7 6.0: 5 cycles:
2 last (/a)"""


class Flame(CollectorTest):
    def flame(self, content, *options, status=0):
        (self.scratch / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        return self.execute(NPUANALYSE, "flame input", *options, status=status)

    def fold(self, content, *options):
        return self.flame(content, "--folded -", *options).stdout

    def table(self, *options):
        return re.findall(r"^ +([\d.]+)% +(\d+) +(.*)$", self.flame(FOLDED, *options).stdout, re.M)

    def test_real_text_folds_as_the_reference_script_folded_it(self):
        results = sorted(SAMPLES.glob("*-collapsed.txt"))
        self.assertEqual(len(results), 3)
        for result in results:
            self.assertEqual(self.fold(Path(str(result).replace("-collapsed", "")).read_bytes()), result.read_text())

    @unittest.skipUnless(os.environ.get("FLAMEGRAPH_TESTS"), "set FLAMEGRAPH_TESTS to FlameGraph's test folder")
    def test_flamegraphs_own_results(self):
        folder = Path(os.environ["FLAMEGRAPH_TESTS"])
        for result in folder.glob("results/*.txt"):
            name, option = result.stem.split("-collapsed-")
            text = (folder / f"{name}.txt").read_bytes()
            without_what_the_script_loses = text[:text.rindex(b"\n\n")] if not text.endswith(b"\n\n") else text
            self.assertEqual(self.fold(without_what_the_script_loses, "--" + option), result.read_text(), result)

    def test_naming(self):
        self.assertEqual(self.fold(SCRIPT), "java_2_worker;[unknown];[libz.so.1];net/http.(*Client).Do;"
                         "ns::(anonymous namespace)::f;(anonymous namespace)::g;"
                         "org/x/Y:.run;org/x/Z:.inner_[i];native_write 10\nw;last 5\n")
        self.assertRegex(self.fold(SCRIPT, "--all --addrs --tid"),
                         r"^java_2_worker-100/101;\[unknown <7f007>\];.*run_\[j\];"
                         r".*native_write_\[k\] 10\nw-\?/7;last 5\n$")
        self.assertIn("worker-100;", self.fold(SCRIPT, "--pid"))
        self.assertIn("shows cycles; for the 1 samples of other kinds, use --event", self.flame(SCRIPT).stderr)

    def test_samples_without_a_call_chain_or_a_time(self):
        line = "     hot loop 32429  1119.317940:   100 cpu-clock:ppp:      55b14d8371fa hot+0x21 (/p/hotloop)\n"
        self.assertEqual(self.fold(line * 3), "hot_loop;hot 300\n")
        self.assertEqual(self.fold("java 19983 cycles:\n\t 1a f (/a)\n\n" * 2), "java;f 2\n")

    def test_text_as_people_save_it(self):
        for text in (SCRIPT, FOLDED):
            for form in (gzip.compress(text.encode()), "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"),
                         text.encode("utf-16"), text.replace("\t", "    "), "My samples\n\n" + text):
                self.assertEqual(self.fold(form), self.fold(text))
        piped = self.spawn(NPUANALYSE, "flame - --folded /dev/stdout", stdin=subprocess.PIPE)
        self.assertEqual(self.finish(piped, given="a;b 1\na;b 2\n").stdout, "a;b 3\n")

    def test_the_table_the_stacks_and_the_graph(self):
        self.assertEqual(self.table("-o graphs/g.svg"), [("80.00", "80", "hot"), ("16.00", "16", "idle")])
        self.assertEqual((self.scratch / "graphs/call_stacks.txt").read_text(),
                         "func_name: hot\npercentage: 80.0%\ncall_stacks:\n    app;main;hot 70\n    app;other;hot 10\n"
                         "\nfunc_name: idle\npercentage: 16.0%\ncall_stacks:\n    app;main;idle 16\n")
        titles = [title.text for title in ElementTree.parse(self.scratch / "graphs/g.svg").iterfind(".//{*}title")]
        self.assertTrue(any(title.startswith("main (90 samples") for title in titles), titles)

    def test_the_config_file(self):
        (self.scratch / "config.toml").write_text(
            'title = """\nx\\\n  y""" # comment\nwhen = 1979-05-27T07:32:00Z\n'
            '[[runs]]\na.b = {c = [1_000, true], \'d\' = -inf}\n'
            '[perf]\r\nthreshold = +4e-2\r\n"ignores" = [\n  \'idle\', # why\n  "\\u0068ot\\t",\n]\n')
        self.assertEqual([name for *_, name in self.table()], ["hot", "long" * 30])
        self.assertIn("at least 4% of", self.flame(FOLDED).stdout)
        (self.scratch / "other.toml").write_text("perf.threshold = 1")
        self.assertEqual(self.table("--config other.toml"), [])

    def test_only_the_top_level_perf_table_counts_however_it_is_written(self):
        others = ('threshold = 0.9\nnote = """\n[perf]\nthreshold = 0.9 "said""""\nmask = "\\U0001F600"\n'
                  'at = 07:32:00\ntool = {perf = {threshold = 0.9}}\nruns = [{perf.threshold = 0.9}]\n')
        later = '\n[tools.perf]\nthreshold = 0.9\n[perf.more]\nthreshold = 0.9\n[[jobs]]\nperf.threshold = 0.9\n'
        for text in ("[perf]\nthreshold = 0.04", "[ 'perf' ] # c\nthreshold=4e-2", 'perf . "threshold" = 0.04',
                     "perf = {ignores = [], threshold = 0.04}"):
            (self.scratch / "config.toml").write_text(others + text + (later if "{" not in text else ""))
            self.assertIn("at least 4% of", self.flame(FOLDED).stdout)

    def test_mistakes_are_named(self):
        for text, message in {"[perf]\nthreshold = 5": "fraction from 0 to 1", "[perf]\nignores = 'a'": "list of names",
                              "[perf]\nthreshold = 0,05": "line 2: expected the end",
                              "[perf": "line 1: expected a heading",
                              "a = 'b": "not closed", "a = [,]": "expected a value",
                              "perf.a = 1\n[perf]\na = 2": "given twice", "= 1": "expected a key", "a": "expected =",
                              'perf.a = "\\q"': "unknown escape", "a = " + "[" * 99: "too deeply",
                              "a = ['b' 'c']": "a comma"}.items():
            (self.scratch / "c.toml").write_text(text)
            self.assertRegex(self.flame(FOLDED, "--config c.toml", status=1).stderr, f"c.toml: .*{message}")
        self.assertIn("missing.toml", self.flame(FOLDED, "--config missing.toml", status=1).stderr)
        self.assertIn("holds no perf samples", self.flame("words\n", status=1).stderr)
        self.assertIn("it is the input", self.flame(FOLDED, "--folded input", status=1).stderr)
        self.assertIn("to its end",
                      self.flame(gzip.compress(os.urandom(9).hex().encode() + b" 1\n" + FOLDED.encode())[:-9],
                                 status=3).stderr)
        self.assertIn("two inputs", self.flame(FOLDED, "--perf_data x", status=2).stderr)
        self.assertIn("needs an input", self.execute(NPUANALYSE, "flame", status=2).stderr)

    def test_the_vendor_scripts_options(self):
        self.flame(FOLDED, "--quiet")
        self.execute(NPUANALYSE, "flame --perf_data input --flamegraph_path /none --output_svg=v.svg --perf_bin perf")
        self.assertEqual((self.scratch / "v.svg").read_bytes(), (self.scratch / "flamegraph.svg").read_bytes())

"""What npuanalyse flame makes of each form of perf's text, and which files it writes."""

import os
import subprocess

from analysis import NPUANALYSE
from harness import CollectorTest

CHAIN = "\t            11cf work+0x15 (/opt/p)\n\t            1398 main+0x13 (/opt/p)\n"
HEADER = "p 21356 [001]   395.267857:    3333333 cpu-clock:ppp: \n"
OWN = "     559a8e37f1db work+0x21 (/opt/p)"


class PerfText(CollectorTest):
    def flame(self, text, *options, status=0):
        (self.scratch / "input").write_text(text)
        return self.execute(NPUANALYSE, "flame input", *options, status=status)

    def assert_folds(self, text, folded, *options):
        run = self.flame(text, "-o /dev/null --folded -", *options)
        self.assertEqual((run.stdout, run.stderr), (folded, ""), text)

    def test_names_lose_their_final_arguments_and_nothing_else(self):
        whole = ["(anonymous namespace)::pack", "K<(Kind)0>::f", "S::operator()", "S::operator<", "S::operator->",
                 "S::operator>>", "S::operator int", "call<&(host(int))>", "ty<void (*)(int)>", "f<void(int) const>",
                 "host(int)::{lambda(char)#2}::operator()", "<fn(A) -> B as core::ops::Fn<(A,)>>::call",
                 "core::ptr::drop_in_place<(u8,u16)>", "main.(*T).Run.func1", "py::f:/a(1)/b.py"]
        names = {name + arguments: name for name in whole for arguments in ("", "(int (*)(char), S const&) const")}
        names.update({"f(int) [clone .cold]": "f", "RegExp:a(b)c": "RegExp:a(b)c"})
        for symbol, name in names.items():
            for module in ("+0x1f (/opt/a (copy)/p)", "+0x1f (/opt/p (deleted))", " (inlined)", ""):
                self.assert_folds(f"{HEADER}\t 11cf {symbol}{module}\n", f"p;{name} 3333333\n")

    def test_a_deleted_library_keeps_its_name(self):
        self.assert_folds(HEADER + "\t 11cf [unknown] (/opt/libgemm.so (deleted))\n", "p;[libgemm.so] 3333333\n")

    def test_any_choice_of_fields(self):
        for header, root, weight in [
                ("p 21356 [001] U       395.267857:    3333333 cpu-clock:ppp: ", "p", 3333333),
                ("p 21356/21356 2024-05-06 07:08:09.123456   395.267857:         70 cycles: ", "p", 70),
                ("p [001]   395.267857:    3333333 ", "p", 3333333), ("p 21356 [001]         70 cycles: ", "p", 70),
                ("p    3333333 ", "p", 3333333), ("p 21356 ", "p", 1), ("p ", "p", 1), ("p cycles: ", "p", 1),
                ("worker 2  1234 cycles: ", "worker_2", 1),
                ("tmux: server  1234   5.000001: cycles: ", "tmux:_server", 1),
                ("12 34 21358   395.327839:         70 cycles: ", "12_34", 70), ("#x 21358 cycles: ", "#x", 1),
                (" 21358   395.327839:         70 cycles: ", "[unnamed]", 70), ("", "[unnamed]", 1)]:
            self.assert_folds(f"{header}\n{CHAIN}\n" * 2, f"{root};main;work {2 * weight}\n")
            if header:
                self.assert_folds(f"  {header}{OWN}\n" * 2, f"{root};work {2 * weight}\n")

    def test_lines_that_are_no_frames(self):
        records = ("perf-exec     0     0.000000: PERF_RECORD_NAMESPACES 21356/21356 - nr_namespaces: 7\n"
                   "\t\t[0/net: 7/0xeffffff9, 1/uts: 7/0xeffffffe, \n\t\t 4/user: 7/0xeffffffd]\n"
                   "p 21356   395.325143: PERF_RECORD_SWITCH OUT        \nPERF_RECORD_FINISHED_ROUND\n")
        sample = (HEADER + "\t 11cf work+0x15\n  p.cc:7 (inlined)\n\t 1398 main+0x13 (/opt/p)\n  p[1398]\n"
                  " ilen: 6 insn: 48 3d 7f\n|7        for (;;) x = a ? 1.5: 2;\n")
        self.assert_folds((records + sample) * 2, "p;main;work 6666666\n")
        self.assert_folds(f"    {HEADER[:-1]}{OWN} ilen: 1 insn: c3\n  p.cc:7\n" * 2, "p;work 6666666\n")
        self.assert_folds(f"{HEADER}{CHAIN}".replace("\t", "    "), "p;main;work 3333333\n")

    def test_a_title_is_no_stack_and_a_lost_line_is_damage(self):
        self.assertEqual(self.flame(f"Run 12\n\n{HEADER}{CHAIN}", "--folded -").stdout, "p;main;work 3333333\n")
        self.assertIn("line 2", self.flame("a;b 1\na;c 0,5\n", status=3).stderr)
        self.assertIn("lost 12 samples", self.flame(f"{HEADER}\np 1 5.1: PERF_RECORD_LOST lost 12\n", status=3).stderr)

    def test_events(self):
        text = "".join(f"p 1 5.1: {period} {event}:\n{CHAIN}\n" for period, event in [
            (1, "cpu_atom/cycles/Pu"), (20, "cpu_core/cycles:u/"), (300, "cpu_core/instructions/u")])
        self.assertEqual(self.flame(text, "--folded -").stdout, "p;main;work 21\n")
        self.assert_folds(text, "p;main;work 300\n", "--event instructions")
        self.assertIn("no samples of cyc;", self.flame(text, "--event cyc", status=1).stderr)

    def test_weights_may_be_fractions(self):
        self.assert_folds("a;b 0.1\na;c 12\na;b 0.2\na;d 2.5e-7\n", "a;b 0.3\na;c 12\na;d 0.00000025\n")
        self.assert_folds("a 0.30000000000000004\nb 100000.5\n", "a 0.3\nb 100000.5\n")
        self.assertRegex(self.flame("a;b 0.3\na;c 0.1\n").stdout, r"75.00% +0.3  b")
        self.assertIn("b (0.3 units, 75.000%)", (self.scratch / "flamegraph.svg").read_text())

    def test_no_file_is_written_unasked(self):
        so_far = {"-o -": [], "-o /dev/null": [], "-o g/g.svg": ["g"], "": ["flamegraph.svg", "g"]}
        for options, files in so_far.items():
            self.flame("a;b 1\n", options)
            self.assertEqual(sorted(os.listdir(self.scratch)), [*files, "input"])
        self.assertEqual(sorted(os.listdir(self.scratch / "g")), ["call_stacks.txt", "g.svg"])

    def test_no_input_is_written_over(self):
        host = self.scratch / "x_host"
        host.mkdir()
        inputs = [host / "perf.txt", host / "perf.data", host / "call_stacks.txt", self.scratch / "config.toml"]
        for path in inputs:
            path.write_text("# mine\n" if path.suffix == ".toml" else "a;b 1\n")
        (self.scratch / "soft").symlink_to(inputs[0])
        os.link(inputs[0], self.scratch / "hard")
        before = {path: path.read_bytes() for path in self.scratch.rglob("*") if path.is_file()}
        for words in ("soft -o x_host/../x_host/perf.txt", "x_host --folded hard", "hard -o soft", "- --folded soft",
                      "x_host -o x_host/perf.data", "x_host/call_stacks.txt -o x_host/g.svg", "hard -o config.toml",
                      "hard -o same --folded ./same", "hard -o g.svg --folded call_stacks.txt"):
            with inputs[0].open() as text:
                run = subprocess.run([NPUANALYSE, "flame", *words.split()], cwd=self.scratch, stdin=text,
                                     capture_output=True, text=True)
            self.assertEqual((run.returncode, "cannot write" in run.stderr), (1, True), words)
        self.assertEqual({path: path.read_bytes() for path in self.scratch.rglob("*") if path.is_file()}, before)

    def test_what_this_input_cannot_remake_is_kept(self):
        def kept():
            return sorted(path.read_text() for path in self.scratch.glob("npuanalyse_kept/*/call_stacks.txt"))

        stacks = self.scratch / "call_stacks.txt"
        stacks.write_text("my notes\n")
        self.assertIn("moved the earlier", self.flame(HEADER + CHAIN, "-o g.svg").stderr)
        self.execute(NPUANALYSE, "flame input -o g.svg --tid")
        self.assertEqual(kept(), ["my notes\n"])
        earlier = []
        for text in ("a;b 1\n", "a;c 1\n"):
            earlier.append(stacks.read_text())
            self.finish(self.spawn(NPUANALYSE, "flame - -o g.svg", stdin=subprocess.PIPE), given=text)
        self.assertEqual(kept(), sorted(["my notes\n", *earlier]))

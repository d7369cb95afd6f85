"""What users of the vendor's tools already type: torch_npu's Python calls, and msprof's command line."""

import os
import shlex
import subprocess
import sys
import textwrap

from support import BUILD, NPUANALYSE, ROOT, CaptureTest, contents, only, output_of, read_csv

HANDLER_JOB = """
    import multiprocessing, types
    def work():
        handler = npucollect.tensorboard_trace_handler("prof", **eval(sys.argv[2]))
        handler(types.SimpleNamespace(prof_if=types.SimpleNamespace(prof_path=sys.argv[1])))
        print(sys.modules["torch_npu.profiler"]._place["parent"], flush=True)
    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""


class PythonTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.input = self.unpack("synth-level0").rename(self.folder / "it's a [job]")
        self.capture = only(self.input.iterdir())

    def python(self, program, *words, status=0, **variables):
        # The sanitizers' build of the library loads only into a program that was started with their runtime.
        if b"libasan" in (BUILD / "lib" / "libnpucollect.so").read_bytes():
            self.skipTest("libnpucollect needs the sanitizer's runtime")
        path = os.pathsep.join([str(BUILD / "share/npuprof/python"), str(ROOT / "tests/fakes/python")])
        run = subprocess.run([os.environ.get("GLUE_PYTHON", sys.executable), "-B", "-c",
                              "import npucollect, sys\n" + textwrap.dedent(program), *words],
                             env={**os.environ, "PYTHONPATH": path, **variables}, cwd=self.folder,
                             capture_output=True, text=True, timeout=120)
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def written(self):
        return {path.name for path in output_of(self.input).iterdir()}

    def test_analyse_takes_the_vendors_arguments(self):
        run = self.python("assert npucollect.analyse(profiler_path=sys.argv[1], max_process_number=9999, "
                          "export_type=['db', 'text'])", self.input)
        self.assertLessEqual({"kernel_details.csv", "analyse.done"}, self.written())
        self.assertIn("ASCEND_PROFILER_OUTPUT", run.stdout)

    def test_the_default_export_is_the_captures_and_wrong_arguments_fall_back(self):
        info = only(self.capture.glob("profiler_info*.json"))
        info.write_text(info.read_text().replace('"text"', '"db"'))
        run = self.python("npucollect.analyse(sys.argv[1], -1, 'csv')", self.input)
        self.assertRegex(run.stderr, "(?s)export_type must be.*max_process_number must be")
        self.assertIn("analyse.done", self.written())
        self.assertNotIn("kernel_details.csv", self.written())

    def test_a_failure_raises_and_damage_returns_false(self):
        self.assertRegex(self.python("npucollect.analyse('nowhere')", status=1).stderr, "RuntimeError: .*nowhere")
        with (self.capture / "FRAMEWORK" / "torch.op_range").open("ab") as file:
            file.write(b"\1\0\77")
        self.python("assert npucollect.analyse(sys.argv[1]) is False", self.input)

    def test_the_handler_lets_a_daemon_worker_end_before_the_analysis_starts(self):
        gate, done, held = (self.folder / name for name in ("gate", "done", "held"))
        os.mkfifo(gate)
        os.mkfifo(done)
        program = shlex.quote(str(NPUANALYSE))
        held.write_text(f'#!/bin/sh\ntimeout 120 cat gate || exit\n{program} "$@"\necho $? >done\n')
        held.chmod(0o755)
        run = self.python(HANDLER_JOB, self.capture, "{}", NPUANALYSE=str(held))
        self.assertEqual(run.stdout, "prof\n")
        self.assertEqual(list(self.capture.glob("ASCEND_PROFILER_OUTPUT")), [])
        status = subprocess.check_output("echo >gate; cat done", shell=True, cwd=self.folder, timeout=120)
        self.assertEqual(status, b"0\n")
        self.assertTrue(read_csv(output_of(self.input) / "kernel_details.csv"))
        self.assertIn("ASCEND_PROFILER_OUTPUT", (self.capture / "logs" / "npuanalyse.log").read_text())

    def test_the_handler_can_wait_or_do_nothing(self):
        before = contents(self.input)
        self.python(HANDLER_JOB, self.capture, "dict(analyse_flag=False)")
        self.assertEqual(contents(self.input), before)
        self.python(HANDLER_JOB, self.capture, "dict(async_mode=False)")
        self.assertIn("analyse.done", self.written())

    def test_the_handler_never_fails_the_job(self):
        run = self.python(HANDLER_JOB, self.capture, "{}", NPUANALYSE="/no/such/program")
        self.assertEqual(shlex.split(run.stderr.partition("run: ")[2]), ["npuanalyse", str(self.capture)])


class MsprofTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.input = self.unpack("synth-bare").rename(self.folder / "it's here")

    def test_export_writes_msprofs_files_into_the_named_folder(self):
        run = self.analyse("--export=on", f"--output={self.input}", "--summary-format=csv", "--clear=off")
        self.assertEqual(shlex.split(run.stderr.splitlines()[0].partition("as: ")[2]), ["npuanalyse", str(self.input)])
        self.assertTrue(read_csv(only(self.input.glob("PROF_*/mindstudio_profiler_output/op_summary_*.csv"))))

    def test_type_db_mixes_with_our_options(self):
        run = self.analyse("--output", self.input, "--type", "db", "--export", "on", "-j", 1, "--quiet")
        self.assertEqual(run.stderr, "")
        self.assertEqual(len(list(self.input.glob("PROF_*/msprof_*.db"))), 1)
        self.assertEqual(list(self.input.rglob("op_summary_*.csv")), [])

    def test_an_option_without_an_equivalent_writes_nothing_and_gives_the_command(self):
        before = contents(self.input)
        for option in ("--iteration-id=3", "--summary-format=json", "--query=on"):
            run = self.analyse("--export=on", f"--output={self.input}", "--type=db", option, status=2)
            self.assertIn(option.partition("=")[0], run.stderr)
            self.assertEqual(shlex.split(run.stderr.splitlines()[0].partition("run: ")[2]),
                             ["npuanalyse", str(self.input), "--export=db"])
        self.assertEqual(contents(self.input), before)

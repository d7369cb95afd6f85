"""The main command as a user meets it: finding captures, options, messages and exit statuses."""

import json
import os
import pty
import resource
import shutil
import subprocess

from support import NPUANALYSE, CaptureTest, contents, only, output_of, query, read_csv, read_json


class CommandLine(CaptureTest):
    def assert_one_message(self, run, pattern):
        messages = [line for line in run.stderr.splitlines() if line.startswith("npuanalyse:")]
        self.assertRegex(only(messages), pattern)

    def test_help_and_version(self):
        self.assertIn("--export text|db", self.analyse("--help").stdout)
        self.assertRegex(self.analyse("--version").stdout, r"^npuanalyse \d+\.\d+\.\d+\n$")

    def test_timings_add_up(self):
        run = self.analyse(self.simulate(), "--timings", "--quiet", "-j2")
        lines = [line.split() for line in run.stderr.splitlines() if line.startswith("timing ")]
        seconds = {name: float(value) for _, name, value in lines}
        chain = [(name[len("chain."):], float(value)) for _, name, value in lines if name.startswith("chain.")]
        self.assertRegex(chain[0][0], "^decode_")
        self.assertLessEqual({name for name, _ in chain}, seconds.keys())
        self.assertLess(sum(value for _, value in chain), seconds["longest_chain"])
        self.assertLess(seconds["longest_chain"], seconds["total_work"])

    def test_wrong_usage(self):
        for words, message in ((("--colour",), "unknown option --colour"), (("--export", "xml"), "text or db"),
                               (("--only", "traces"), 'no output named "traces"'), (("-j", "0"), "-j takes"),
                               (("--memory", "lots"), "--memory takes"), (("--ranks", "3-1"), "--ranks takes"),
                               (("--steps",), "needs a value"), (("second",), "unexpected argument")):
            self.assert_one_message(self.analyse(self.folder, *words, status=2), message)
        self.assert_one_message(self.analyse(status=2), "name the folder, archive or file")

    def test_a_missing_folder(self):
        self.assert_one_message(self.analyse(self.folder / "gone", status=1), "gone: No such file or directory")

    def test_a_file_that_is_no_trace(self):
        (self.folder / "notes.json").write_text("// a comment")
        self.assert_one_message(self.analyse(self.folder / "notes.json", status=1),
                                'it is text that begins with "// a comment"')

    def test_an_empty_folder(self):
        self.assert_one_message(self.analyse(self.folder, status=1), "no capture found in")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_unknown_chip_leaves_earlier_outputs(self):
        job = self.unpack("synth-npu-only")
        self.analyse(job)
        for path in (*job.rglob("info.json"), *job.rglob("info.json.0")):
            path.write_text(json.dumps({**read_json(path), "platform_version": "21"}))
        before = contents(job)
        self.assert_one_message(self.analyse(job, status=1), r'info\.json.*unknown chip: platform_version is "21"')
        self.assertEqual(contents(job), before)

    def test_an_unwritable_destination(self):
        job = self.unpack("synth-npu-only")
        (self.folder / "file").touch()
        self.assert_one_message(self.analyse(job, "-o", self.folder / "file" / "out", status=1), "Not a directory")

    def test_a_failed_write_leaves_earlier_outputs(self):
        job = self.unpack("synth-npu-only")
        self.analyse(job)
        before = contents(job)
        run = self.analyse(job, "--force", status=1,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)))
        self.assert_one_message(run, "cannot write .*: File too large")
        self.assertEqual(contents(job), before)

    def test_captures_are_found_at_any_depth_and_written_below_the_output_folder(self):
        torch, bare = only(self.unpack("synth-npu-only").iterdir()), only(self.unpack("synth-bare").iterdir())
        tree = self.folder / "tree"
        for capture, parent in ((torch, tree / "step 1" / "actor"), (bare, tree / "算子")):
            shutil.copytree(capture, parent / capture.name)
        before = contents(tree)
        self.analyse(tree, f"--output={self.folder / 'out'}")
        self.assertEqual(contents(tree), before)
        self.assertTrue((output_of(self.folder / "out/step 1/actor" / torch.name) / "analyse.done").exists())
        written, stamp = self.folder / "out/算子" / bare.name, bare.name.split("_")[2][:14]
        self.assertTrue((written / f"msprof_{stamp}.db").exists())
        self.assertTrue((written / f"mindstudio_profiler_output/op_summary_{stamp}.csv").exists())

    def test_a_capture_can_be_named_itself(self):
        for case, result in (("synth-npu-only", "*/trace_view.json"), ("synth-bare", "msprof_*.db")):
            capture = only(self.unpack(case).iterdir())
            self.analyse(".", cwd=capture)
            self.assertEqual(len(list(capture.glob(result))), 1)

    def test_the_summary_names_the_top_kernel_and_the_outputs(self):
        job = self.unpack("synth-npu-only")
        run = self.analyse(job)
        self.assertIn("MatMulV2", run.stdout)
        self.assertIn(str(output_of(job)), run.stdout)
        self.assertNotIn("\r", run.stderr)
        quiet = self.analyse(job, "--quiet", "--force")
        self.assertEqual(quiet.stdout + quiet.stderr, "")

    def test_a_terminal_gets_a_progress_bar(self):
        job = self.unpack("synth-npu-only")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([NPUANALYSE, job], stdout=subprocess.DEVNULL, stderr=theirs, check=True,
                       env={**os.environ, "TERM": "xterm"})
        self.assertRegex(os.read(ours, 4096).decode(), r"\r\[[#.]+\] +\d+%")

    def test_only_writes_and_decodes_what_is_named(self):
        job = self.unpack("synth-train-full")
        capture = only(self.summary(job, "--only", "api-statistic")["captures"])
        self.assertEqual([path.name for path in output_of(job).glob("*.csv")], ["api_statistic.csv"])
        self.assertFalse([*output_of(job).glob("*.db"), *output_of(job).glob("analyse.done")])
        self.assertEqual({kind["kind"] for kind in capture["inputs"]},
                         {"api_event.data", "additional.hash_dic", "additional.type_info_dic"})

    def test_steps_keeps_only_those_steps(self):
        job = self.unpack("synth-train-full")
        expected = output_of(job.parent / "expected")
        self.analyse(job, "--steps", "11")
        output = output_of(job)
        wanted = [row["Name"] for row in read_csv(expected / "kernel_details.csv") if row["Step Id"] == "11"]
        self.assertEqual([row["Name"] for row in read_csv(output / "kernel_details.csv")], wanted)
        self.assertEqual([row["Step"] for row in read_csv(output / "step_trace_time.csv")], ["11"])
        self.assertEqual(list(read_json(output / "communication.json")), ["step11"])
        self.assertEqual(query(output / "ascend_pytorch_profiler_0.db", "SELECT id FROM STEP_TIME"), [(11,)])
        steps = [event["name"] for event in read_json(output / "trace_view.json") if "ProfilerStep#" in event["name"]]
        self.assertEqual(steps, ["ProfilerStep#11"])

    def test_outputs_are_reused_until_the_input_or_an_output_changes(self):
        job = self.unpack("synth-npu-only")

        def reused(*options):
            return only(self.summary(job, *options)["captures"])["reused"]

        self.assertEqual([reused(), reused(), reused("--export", "db"), reused("--force")], [False, True, True, False])
        (output_of(job) / "task_time.csv").write_text("cut")
        self.assertEqual([reused(), reused()], [False, True])
        only(job.rglob("l2_cache.data.0.slice_0")).unlink()
        only(job.rglob("l2_cache.data.0.slice_0.done")).unlink()
        self.assertFalse(reused())
        self.assertFalse((output_of(job) / "l2_cache.csv").exists())

    def test_a_raw_kind_that_is_not_read_is_named(self):
        job = self.unpack("synth-npu-only")
        (only(job.rglob("device_0")) / "data" / "dvpp.data.0.slice_0").write_bytes(b"samples")
        run = self.analyse(job)
        self.assertRegex(run.stdout + run.stderr, r"does not read.*dvpp\.data")

"""Each source's outcome: at the end of a run, in npuanalyse, and in --check."""

import json
import re
import socket
import sys

from analysis import NPUANALYSE, AnalysisTest, counted
from harness import FIXTURES, HCCN_TOOL, JOB, NPUCOLLECT, manifest, outcomes
from test_host import perf_works


class Outcomes(AnalysisTest):
    def test_what_was_captured_and_what_was_not_is_repeated(self):
        said = self.collect("--device acl --torch --host-usage --", JOB, "span=s").stderr
        readings = len(self.records("host_usage.bin", "counters"))
        analysed = self.execute(NPUANALYSE, self.out).stdout
        for text in (said, analysed):
            self.assertRegex(text, f"host-usage: {readings} readings?")
            self.assertRegex(text, "gave nothing.*no process had set an NPU device")
            self.assertRegex(text, "gave nothing.*no PyTorch operators were recorded")
        self.assertIn("In MindStudio Insight, import trace_view.json itself", analysed)

    def test_a_job_that_leaves_no_folder_of_its_own(self):
        self.collect("--device mspti --", JOB)
        self.assertEqual(outcomes(self.folder("_host")),
                         {"mspti": ("empty", "no process ran a kernel while capture was on")})
        self.assertEqual(counted(self.analyse()[0]), {"empty_source": 1})

    def test_failures_make_the_analysis_partial(self):
        said = self.collect("-q --device acl --npu-memory -n 1 --hccn-tool", HCCN_TOOL, JOB, "device=0 span=s",
                            faults="acl_no_data dcmi_unreadable hccn_busy0").stderr
        analysed = self.execute(NPUANALYSE, self.out, status=3).stderr
        for source, reason in {"acl": "ACL profiling ran, but CANN wrote no PROF folder", "hccn": "hccn_tool is busy",
                               "npu-memory": "DCMI gave no memory figures for device 4"}.items():
            self.assertIn(f"warning: {source} failed: {reason}", said)
            self.assertIn(f"{source}: {reason}", analysed)

    def test_a_capture_without_outcome_files_keeps_its_warning(self):
        self.collect("--device acl --", JOB, "device=0 span=s", faults="acl_busy")
        for path in self.folder().glob("outcome_*"):
            path.unlink()
        self.assertIn(manifest(self.folder())["warnings"][0], self.execute(NPUANALYSE, self.out, status=3).stderr)

    def test_a_capture_that_never_began(self):
        self.assertIn("ended before capture began", self.collect("-q --host-usage --delay 99 --", JOB).stderr)


class CheckTest(AnalysisTest):
    def check(self, *options, **keywords):
        (self.scratch / "my tmp").mkdir(exist_ok=True)
        self.env["TMPDIR"] = str(self.scratch / "my tmp")
        report = self.execute(NPUCOLLECT, "--check --sysroot", self.scratch, *options, **keywords).stdout
        self.assertNotRegex(report, rf"/|\b{re.escape(socket.gethostname())}\b")
        self.assertEqual(list((self.scratch / "my tmp").glob("npucollect-check-*")), [])
        return dict(line.split(None, 1) for line in report.splitlines() if line)


class Check(CheckTest):
    def without_torch(self):
        python = self.scratch / "python"
        python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
        python.chmod(0o755)
        return ["--", python]

    def test_with_the_fakes(self):
        (self.scratch / "usr/local/Ascend/driver").mkdir(parents=True)
        (self.scratch / "usr/local/Ascend/driver/version.info").write_text("Version=25.2.0\npackage_version=x\n")
        self.env["ASCEND_HOME_PATH"] = str(FIXTURES / "cann-8.5")
        perf = ["--perf-bin", "perf" if perf_works() else "none"]
        lines = self.check("--hccn-tool", HCCN_TOOL, perf, self.without_torch())
        self.assertEqual([lines[name] for name in ("driver", "CANN", "torch_npu")], ["25.2.0", "8.5.0", "not found"])
        verdicts = {name: lines[name].split()[0] for name in "acl mspti torch hccn imc npu-memory host-usage".split()}
        self.assertEqual(verdicts, {"acl": "ok", "mspti": "ok", "torch": "absent", "hccn": "ok", "imc": "absent",
                                    "npu-memory": "ok", "host-usage": "ok"})
        self.assertIn("no kernel was tried", lines["acl"])

    def test_with_broken_fakes(self):
        lines = self.check("--perf-bin none --hccn-tool", HCCN_TOOL, self.without_torch(), status=1,
                           faults="acl_start_fails mspti_abort hccn_denied dcmi_unreadable")
        for source, reason in {"acl": "aclprofStart failed with error 500005", "mspti": "Aborted",
                               "hccn": "permission denied", "npu-memory": "no memory figures"}.items():
            self.assertRegex(lines[source], f"^FAILED .*{reason}")

    def test_on_a_host_with_no_npu(self):
        lines = self.check("-o kept", env={"ASCEND_HOME_PATH": "/no where", "LD_LIBRARY_PATH": "", "PATH": "/nowhere"})
        self.assertEqual([name for name in lines if lines[name].startswith("ok")], ["host-usage"])
        self.assertIn("No CANN was found", lines["1"])
        summary, = self.scratch.glob("kept/*/host-usage/summary.json")
        self.assertEqual(json.loads(summary.read_text())["captures"][0]["status"], "complete")

"""The hook over a real PyTorch and the fakes of torch_npu and of both generations of CANN. .ci/collect runs this."""

import json
import shutil

from harness import ROOT, metadata, outcomes
from test_outcomes import CheckTest
from torch_suite import PYTHON, TorchTest

FAKES = {"PYTHONPATH": str(ROOT / "tests/fakes/python")}
SET_DEVICE = """
import torch_npu
optimizer = sgd()
torch_npu.npu.set_device(1)
"""


class Cann90(TorchTest):
    def test_a_recording_that_is_open_at_exit_under_a_path_that_torch_npu_refuses(self):
        """It must be stopped before torch_npu shuts the device down."""
        self.out = self.scratch / "runs/lr=3e-4"
        self.collect("--device acl --torch --worker-name me@corp", self.script(SET_DEVICE + "train(3, optimizer)"),
                     env=FAKES)
        self.assertEqual(json.loads((self.folder() / "profiler_info.json").read_text())["steps"], [2, 3])
        self.assertEqual(outcomes(self.folder())["torch"], ("captured", "the operators of steps 2 to 3"))
        self.assertEqual([len(list(self.folder().glob(name))) for name in ("PROF_*", "FRAMEWORK")], [1, 1])
        self.assertEqual((metadata(self.folder()), list(self.scratch.rglob(".npucollect-*"))), ({"trace_id": "T"}, []))

    def test_errors_that_it_swallows_are_failures(self):
        said = self.collect("--device acl --torch", self.script(SET_DEVICE + "train(6, optimizer)"), env=FAKES,
                            faults={"9.0": "torch_npu_stop acl_busy", "8.5": "torch_npu_start"}[self.cann]).stderr
        self.assertRegex(said, "warning: torch failed: .*torch_npu's profiler did not")
        self.assertEqual(outcomes(self.folder())["acl"][0], {"9.0": "failed", "8.5": "empty"}[self.cann])
        self.analyse(status=3)


class Cann85(Cann90):
    cann = "8.5"


class Check(CheckTest):
    def test_kernels_go_through_torch_npu(self):
        self.execute(ROOT / "tests/tools/mkcapture", "simulated --level 1")
        for name in ("for acl", "for torch"):
            shutil.copytree(next(self.scratch.glob("simulated/**/PROF_*")), self.scratch / "profiles" / name)
        self.env["FAKE_PROFILES"] = str(self.scratch / "profiles")
        lines = self.check("--perf-bin none --", PYTHON, env=FAKES)
        self.assertEqual(lines["torch_npu"], "2.7.1+fake")
        for source in ("acl", "mspti", "torch"):
            self.assertRegex(lines[source], "^ok .*with kernels$")

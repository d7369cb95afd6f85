"""npuanalyse diff by class of work and by module, and between a GPU and an NPU."""

import json
import statistics
from collections import defaultdict

from gpu_traces import GEMM, Trace
from support import CaptureTest, only, read_csv

JOB = "--steps", 3, "--layers", 1, "--stacks"


def figures(rows, side="base"):
    return {row["name"]: row[side + "_ms"] for row in rows if row.get(side + "_ms")}


class DiffPlatforms(CaptureTest):
    def diff(self, base, new):
        result = json.loads(self.analyse("diff", base, new, "--json").stdout)
        compute = only(row for row in result["parts"] if row["name"] == "compute")
        for name in "operators", "modules":
            if result[name]:
                self.assertAlmostEqual(sum(row["delta_ms"] for row in result[name]), compute["delta_ms"], places=6)
        return result

    def median_of_types(self, job, *types):
        self.analyse(job, "--only", "kernel_details")
        by_step = defaultdict(float)
        for row in read_csv(only(job.rglob("kernel_details.csv"))):
            if row["Type"] in types:
                by_step[row["Step Id"]] += float(row["Duration(us)"]) / 1000
        return statistics.median(by_step.values())

    def test_a_gpu_against_an_npu(self):
        gpu, npu = Trace().save(self.folder / "gpu.json"), self.simulate(*JOB, "--shapes")
        result = self.diff(gpu, npu)
        self.assertEqual((result["across_platforms"], result["kernels"], result["shapes"]), (True, [], []))
        self.assertEqual(figures(result["classes"]),
                         {"matrix products": 0.3, "attention": 0.1, "other vector work": 0.05, "communication": 0.25})
        self.assertEqual(figures(result["operators"]), {"linear": 0.3, "attention": 0.1, "relu": 0.05})
        self.assertEqual(figures(result["modules"]), {"Block/Linear": 0.3, "Block": 0.15})
        self.assertEqual(figures(result["host"])["linear"], 0.015)
        self.assertEqual({row["name"] for row in result["parts"]},
                         {"compute", "communication", "copy", "idle", "(remainder)"})

        classes, operators = figures(result["classes"], "new"), figures(result["operators"], "new")
        for measured, types in ((classes["matrix products"], ["MatMulV2"]),
                                (classes["attention"], ["FlashAttentionScore", "FlashAttentionScoreGrad"]),
                                (operators["attention"], ["FlashAttentionScore"]),
                                (operators["rms_norm (backward)"], ["RmsNormGrad"])):
            self.assertAlmostEqual(measured, self.median_of_types(npu, *types), places=4, msg=types)

        warning = only(text for text in result["warnings"] if "settings" in text)
        self.assertIn("record_shapes false -> true", warning)
        self.assertNotIn("chip", warning)
        shown = self.analyse("diff", gpu, npu).stdout
        self.assertRegex(shown, r"Base: .* on Simulated GPU\nNew: .* on Ascend910B\n")
        self.assertNotRegex(shown, r"\(added\)|\(removed\)|by kernel")

    def test_backward_work_belongs_to_the_forward_operator_and_its_module(self):
        trace = Trace(steps=1)
        at = 5_000_000
        trace.range("python_function", "nn.Module: DistributedDataParallel_0", at + 100, 30)
        trace.range("python_function", "nn.Module: Head_0", at + 101, 28)
        trace.range("cpu_op", "aten::conv2d", at + 102, 20)
        trace.range("cpu_op", "aten::convolution", at + 103, 10, {"Sequence number": 8, "Fwd thread id": 0})
        trace.range("cpu_op", "ConvolutionBackward0", at + 140, 20, {"Sequence number": 8, "Fwd thread id": 1})
        trace.range("cpu_op", "aten::mm", at + 141, 10)
        trace.launch(at + 142, ("kernel", GEMM, 7, at + 800, 70, {}),
                     ("kernel", "void cudnn::ops::nchwToNhwcKernel<float>(int)", 7, at + 870, 20, {}))
        result = self.diff(trace.save(self.folder / "gpu.json"), self.simulate(*JOB))
        self.assertEqual(figures(result["operators"])["convolution (backward)"], 0.09)
        self.assertEqual(figures(result["modules"])["Head"], 0.09)
        classes = figures(result["classes"])
        self.assertEqual((classes["convolutions"], classes["casts and layout changes"]), (0.07, 0.02))

    def test_two_gpus_are_compared_by_kernel_too(self):
        result = self.diff(Trace(gemm=200).save(self.folder / "a.json"), Trace().save(self.folder / "b.json"))
        self.assertEqual((result["across_platforms"], result["warnings"]), (False, []))
        self.assertEqual([(result[name][0]["name"], result[name][0]["delta_ms"])
                          for name in ("kernels", "operators", "classes", "modules")],
                         [(GEMM, 0.1), ("aten::addmm", 0.1), ("matrix products", 0.1), ("Block/Linear", 0.1)])

    def test_two_npus_are_compared_by_class_and_module_too(self):
        base = self.simulate(*JOB, name="base")
        new = self.simulate(*JOB, "--slow-kernel", "FlashAttentionScore:3", name="new")
        result = self.diff(base, new)
        growth = self.median_of_types(new, "FlashAttentionScore") - self.median_of_types(base, "FlashAttentionScore")
        for name, leader in ("classes", "attention"), ("modules", "GPTModel/DecoderLayer/Attention"):
            self.assertEqual(result[name][0]["name"], leader)
            self.assertAlmostEqual(result[name][0]["delta_ms"] / growth, 1, delta=0.05)

    def test_without_modules_in_a_run_there_is_no_list_of_them(self):
        result = self.diff(Trace().save(self.folder / "gpu.json"), self.simulate("--steps", 3, "--layers", 1))
        self.assertEqual(result["modules"], [])

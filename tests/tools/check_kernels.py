"""Checks npuanalyse kernels, and what the main answer says of kernels, on the real data in $THIRD_PARTY_DATA.

The FLOPs are counted twice over without the product's formulas: from the sizes of each product's tensors, and from the
published architectures of the two models.
"""

import csv
import math
import unittest
from collections import Counter

from real_data import RealDataTest, Row

GROUPINGS = ("type", "name", "shape", "module", "phase", "layer")
QWEN, DDP = "train-pp2dp2-qwen3", "rebuilt-ddp-level1"


def elements(shapes: str) -> list[int]:
    return [math.prod(map(int, shape.split(","))) for shape in shapes.strip('"').split(";") if shape]


def total(rows: list[Row], key: str, prefix: str = "") -> float:
    return sum(row[key] or 0 for row in rows if row["name"].startswith(prefix))


class RealKernels(RealDataTest):
    def rows(self, name: str, by: str, rank: int | None = None) -> list[Row]:
        rows = self.ask("kernels", self.case(name) / "input", "--by", by)["rows"]
        return [row for row in rows if rank in (None, row["rank"])]

    def findings(self, name: str) -> list[Row]:
        return self.ask(self.case(name) / "input", "-o", self.folder / "out" / name)["findings"]

    def vendor_kernels(self, name: str, rank: int) -> list[dict[str, str]]:
        capture = next(self.case(name).glob(f"input/*/profiler_info_{rank}.json")).parent.name
        (path,) = self.case(name).glob(f"*/{capture}/*/kernel_details.csv")
        return list(csv.DictReader(path.read_text().splitlines()))

    def test_every_matrix_product(self) -> None:
        """The tensors have MK, KN and MN elements, however they are turned or laid out."""
        for name, rank, count in (QWEN, 0, 336), (QWEN, 2, 342), (DDP, 0, 9), (DDP, 1, 9):
            products = [row for row in self.vendor_kernels(name, rank) if row["Type"].startswith("MatMul")]
            expected: Counter[tuple[str, str]] = Counter()
            for row in products:
                sizes = elements(row["Input Shapes"])[:2] + elements(row["Output Shapes"])
                expected[row["Type"], row["Input Shapes"].strip('"')] += 2 * math.isqrt(math.prod(sizes))
            ours = {(row["name"], row["shapes"]): row["flops"] for row in self.rows(name, "shape", rank)
                    if row["name"].startswith("MatMul")}
            self.assertEqual((ours, len(products)), (expected, count))

    def test_qwen3_by_its_architecture(self) -> None:
        tokens, width, heads, shared_heads, head, inner, vocabulary, layers = 4096, 1024, 16, 8, 128, 3072, 151936, 14
        batches = 2
        weights = layers * width * (2 * head * (heads + shared_heads) + 3 * inner)
        causal_attention = batches * layers * 2 * tokens**2 * heads * head
        for rank, own_weights in (0, weights), (2, weights + width * vocabulary):
            rows = self.rows(QWEN, "type", rank)
            self.assertEqual(total(rows, "flops", "MatMul"), 6 * batches * tokens * own_weights)
            self.assertEqual(total(rows, "flops", "FlashAttention"), 3.5 * causal_attention)
            passes = {row["name"]: row["flops"] for row in self.rows(QWEN, "phase", rank)}
            self.assertEqual(passes["forward"], 2 * batches * tokens * own_weights + causal_attention)
            each = {row["flops"] for row in self.rows(QWEN, "layer", rank) if row["name"].startswith("layer")}
            self.assertEqual(each, {(6 * batches * tokens * weights + 3.5 * causal_attention) / layers})

    def test_alexnet_by_its_architecture(self) -> None:
        """The first convolution needs no gradient of its input."""
        batch = 32
        convolutions = ((3, 64, 11, 55), (64, 192, 5, 27), (192, 384, 3, 13), (384, 256, 3, 13), (256, 256, 3, 13))
        expected = {f"Conv2d_{i}": 2 * batch * inputs * outputs * (window * side)**2 * (3 if i else 2)
                    for i, (inputs, outputs, window, side) in enumerate(convolutions)}
        expected |= {f"Linear_{i}": 6 * batch * weights
                     for i, weights in enumerate((9216 * 4096, 4096 * 4096, 4096 * 1000))}
        ours = {row["name"].split("/")[-1]: row["flops"] for row in self.rows(DDP, "module", 0) if row["flops"]}
        self.assertEqual(ours, expected)

    def test_no_call_exceeds_its_roof(self) -> None:
        checked = 0
        for name in QWEN, DDP, "rebuilt-ddp-level2", "torch-mlp-steps", "triton-autotune":
            folder = self.case(name) / "input"
            answer = self.ask("kernels", folder, "--by", "shape")
            # An estimate beyond the roof would be dropped, and lower this share.
            self.assertEqual({device["utilisation"]["formula_share"] for device in answer["devices"]}, {1})
            shortest = {(rank, kind, shapes): ns for rank, kind, shapes, ns in self.ask(
                "query", folder, "SELECT rank, type, input_shapes, min(duration_ns) FROM kernels GROUP BY 1, 2, 3"
            )["rows"]}
            for row in answer["rows"]:
                if row["flops"]:
                    speedup = 1e3 * row["us_a_call"] / shortest[row["rank"], row["name"], row["shapes"]]
                    self.assertLess(row["compute_roof_share"] * speedup, 1, row)
                    checked += row["calls"]
        self.assertGreater(checked, 3000)

    def test_every_grouping_has_the_vendors_total(self) -> None:
        for name, rank in (QWEN, 2), (DDP, 0):
            durations = [float(row["Duration(us)"]) for row in self.vendor_kernels(name, rank)
                         if row["Accelerator Core"] not in ("COMMUNICATION", "HCCL")]
            for by in GROUPINGS:
                rows = self.rows(name, by, rank)
                self.assertEqual(total(rows, "calls"), len(durations))
                self.assertAlmostEqual(total(rows, "total_ms"), sum(durations) / 1000, places=3)

    def test_the_phases_of_alexnet(self) -> None:
        """The model's forward pass is 2.3 ms. The phase also holds the loss."""
        phases = {row["name"]: row["total_ms"] for row in self.rows(DDP, "phase", 0)}
        modules = self.rows(DDP, "module", 0)
        model, loss = total(modules, "forward_ms", "AlexNet"), total(modules, "forward_ms", "CrossEntropyLoss")
        self.assertEqual([round(ms, 1) for ms in (model, phases["backward"], phases["optimizer"])], [2.3, 4.2, 2.3])
        self.assertAlmostEqual(phases["forward"], model + loss)

    def test_a_host_bound_job_blames_no_kernel(self) -> None:
        kinds = [finding["kind"] for finding in self.findings("torch-mlp-steps")]
        self.assertEqual(kinds[0], "host_bound")
        self.assertNotIn("kernel_bound", kinds)

    def test_what_bounds_a_kernel(self) -> None:
        for name, pipe, cores, words in (("msprof-matmul", "mte2", 2, "mmad_custom .* data movement, on 2 of 20 cores"),
                                         ("real-910b-level1", "scalar", 20, "scalar pipe, on 20 of 40 cores.* 97.7%")):
            (row,) = self.rows(name, "type")
            self.assertEqual((row["busiest_pipe"], row["cores"]), (pipe, cores))
            finding = self.findings(name)[0]
            self.assertEqual((finding["kind"], finding["kernel"]), ("kernel_bound", row["name"]))
            self.assertRegex(finding["text"], words)

    def test_no_advice_takes_a_kernel_beyond_the_limit_of_the_chip(self) -> None:
        summary = self.ask(self.case("real-910b-level1") / "input", "-o", self.folder / "out" / "limit")
        bound, blocks = summary["findings"]
        self.assertEqual((bound["kind"], blocks["kind"]), ("kernel_bound", "block_counts"))
        self.assertAlmostEqual(summary["answers"][0]["remaining_ms"], summary["steps"][0]["total_ms"] - bound["ms"],
                               delta=1)

    def test_the_chip_follows_from_the_counters(self) -> None:
        """The first two are stated to be a 910B3. The last runs vector kernels in up to 56 blocks."""
        for name, chip in (("msprof-matmul", (20, 1800)), ("torch-mlp-steps", (20, 1800)),
                           ("triton-autotune", (28, 1650))):
            roofs = self.ask("kernels", self.case(name) / "input")["devices"][0]["roofs"]
            self.assertEqual((roofs["cube_cores"], roofs["mhz"]), chip)


if __name__ == "__main__":
    unittest.main()

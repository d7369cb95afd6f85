"""Checks the advice on the real data in $THIRD_PARTY_DATA, against sums over the vendor's own tables and traces."""

import csv
import fnmatch
import json
import re
import unittest
from pathlib import Path

from real_data import RealDataTest, Row

CULPRITS = {"late_rank", "slow_link", "slow_kernels"}


def table(folder: Path, name: str) -> list[Row]:
    (path,) = folder.rglob(name)
    return list(csv.DictReader(path.read_text().splitlines()))


def kernels_ms(rows: list[Row]) -> float:
    return sum(float(row["Duration(us)"]) for row in rows if not row["Name"].startswith("hcom")) / 1000


class RealAdvice(RealDataTest):
    def answer(self, name: str) -> tuple[Row, Row]:
        summary = self.ask(self.case(name) / "input", "-o", self.folder / "out" / name)
        return summary["answers"][0], {finding["kind"]: finding for finding in summary["findings"]}

    def test_a_last_stage_with_the_head_and_an_unfused_loss(self) -> None:
        answer, findings = self.answer("train-pp2dp2-qwen3")
        first, last = (table(self.case("train-pp2dp2-qwen3") / "input" / f"rank_{rank}_ascend_pt", "kernel_details.csv")
                       for rank in (0, 2))
        # The vocabulary has 151936 words, which are 9496 tiles of 16.
        head = [row for row in last if "MatMul" in row["Type"] and re.search("151936|9496", row["Input Shapes"])]
        loss = [row for row in last if "4096,1,151936" in row["Input Shapes"]]
        finding = findings["unbalanced_stages"]
        said = re.search(r"last stage \(ranks 2,3\) computes (\S+) ms a step against (\S+) ms on the first stage .* "
                         r"(\S+) ms in the matrix products of the head, and (\S+) ms in an unfused loss\. "
                         r"No rank is at fault", finding["text"])
        assert said, finding["text"]
        for figure, rows in zip(said.groups(), (last, first, head, loss)):
            self.assertAlmostEqual(float(figure), kernels_ms(rows), delta=0.2)
        self.assertAlmostEqual(finding["gain_ms"], (kernels_ms(last) - kernels_ms(first)) / 2, delta=1)
        self.assertIn("a pipeline stage that has more work", answer["verdict"])
        self.assertIn("unfused_loss", findings)
        self.assertFalse(CULPRITS & set(findings))

    def test_conversions_are_a_third_of_an_eager_decode(self) -> None:
        _, findings = self.answer("real-torch-qwen")
        rows = table(self.case("real-torch-qwen") / "expected", "kernel_details.csv")
        moving = [row for row in rows if re.search(r"_(Transpose|Cast|Slice|ConcatD|BroadcastTo)$", row["Name"])]
        self.assertAlmostEqual(findings["conversions"]["ms"], kernels_ms(moving) / 3, delta=0.01)
        self.assertEqual(round(100 * kernels_ms(moving) / kernels_ms(rows)), 31)
        self.assertIn("(31% of compute)", findings["conversions"]["text"])

    def test_what_the_vendors_advisor_finds_has_a_cost(self) -> None:
        """docs/advice.md lists what it finds."""
        case = self.case("rebuilt-ddp-level1")
        all_checks = self.ask("advice", case / "input")["checks"]
        for rank, expected in enumerate(sorted((case / "expected").iterdir())):
            checks = {check["rule"]: check for check in all_checks if check["rank"] == rank}
            calls = [row for row in table(expected, "api_statistic.csv") if row["Level"] == "acl"]
            kernels = table(expected, "kernel_details.csv")
            events = json.loads(next(expected.rglob("trace_view.json")).read_text())

            def calls_ms(*patterns: str) -> float:
                return sum(float(row["Time(us)"]) for row in calls
                           if any(fnmatch.fnmatch(row["API Name"], pattern) for pattern in patterns)) / 1000

            unaligned = [event for event in events if event.get("args", {}).get("transport type") == "SDMA"
                         and event["args"]["link type"] != "ON_CHIP" and event["args"]["size(Byte)"] > 512
                         and event["args"]["size(Byte)"] % 512]
            for rule, own_ms in (
                    ("run_time_compilation", calls_ms("aclopCompileAndExecute")),
                    ("operator_cache", calls_ms("aclnn*GetWorkspaceSize")),
                    ("tiling_cache", calls_ms("*_Tiling", "*InferShape*")),
                    ("fixed_segments", calls_ms("*Malloc*", "aclrtFree*")),
                    ("unaligned_transfers", sum(event["dur"] for event in unaligned) / 1000),
                    ("unfused_optimizer", kernels_ms([row for row in kernels if row["Type"].startswith("Foreach")])),
                    ("conversions", kernels_ms([row for row in kernels if row["Type"] in (
                        "TransData", "TensorMove", "Cast", "Transpose", "BroadcastTo")]))):
                with self.subTest(rule, rank=rank):
                    self.assertEqual(checks[rule]["outcome"], "measured")
                    self.assertAlmostEqual(checks[rule]["own_ms"], own_ms, delta=0.01)
                    self.assertLessEqual(checks[rule]["ms"], own_ms + 0.01)
                    self.assertEqual(checks[rule]["ms"] > 0, own_ms > 0)
            self.assertEqual(checks["unfused_optimizer"]["places"][0]["line"], "main.py:366")
        rows = self.ask("kernels", case / "input", "--ranks", 0)["rows"]
        self.assertEqual([(row["bound"], row["busiest_pipe"]) for row in rows if row["name"] == "ForeachAddList"],
                         [("memory", "mte2")])


if __name__ == "__main__":
    unittest.main()

"""The findings as users meet them: on the terminal, as JSON, in the databases and in the report."""

import shutil
from statistics import mean

from support import CaptureTest, only, output_of, query, read_json

REPORT = "npuanalyse_report.html"
PARTS = ("total_ms", "compute_ms", "peer_wait_ms", "communication_ms", "copy_ms", "idle_ms")
SMALL = ("--layers", 1, "--steps", 2)


def of_kind(summary, kind):
    return [finding for finding in summary["findings"] if finding["kind"] == kind]


class Findings(CaptureTest):
    def test_a_late_rank_is_named_with_its_line_in_every_output(self):
        job = self.simulate("--ranks", 4, "--late-rank", 3, "--stacks", *SMALL)
        copy = shutil.copytree(job, self.folder / "elsewhere" / "copy")
        summary = self.summary(job, "-j", 1)
        late = only(of_kind(summary, "late_rank"))
        planted = mean(read_json(job / "truth.json")["faults"][0]["ms_per_step"]["3"].values())
        self.assertEqual(late["rank"], 3)
        self.assertAlmostEqual(late["ms"], planted, delta=0.1 * planted)
        self.assertIn("tokenize_batch (dataset.py:88)", late["text"])
        self.assertEqual(query(job / "cluster_analysis_output" / "cluster_analysis.db", "SELECT ms, text FROM Finding"),
                         [(finding["ms"], finding["text"]) for finding in summary["findings"]])

        database = only(job.glob("*_41003_*/*/analysis.db"))
        steps = [step for step in summary["steps"] if step["rank"] == 3]
        self.assertEqual(query(database, f"SELECT step, {', '.join(PARTS)} FROM StepAccount"),
                         [(step["step"], *(step[part] for part in PARTS)) for step in steps])
        self.assertAlmostEqual(query(database, "SELECT sum(ms) FROM IdleCause")[0][0],
                               mean(step["idle_ms"] for step in steps), places=3)

        lines = self.analyse(copy, "-j", 3).stdout.splitlines()
        self.assertIn("spent waiting for rank 3", lines[0])
        self.assertLessEqual(len(lines), 34)
        self.assertEqual((job / REPORT).read_bytes(), (copy / REPORT).read_bytes())

    def test_a_late_rank_is_named_without_its_data(self):
        job = self.simulate("--ranks", 4, "--tp", 1, "--late-rank", 2, *SMALL)
        for capture in job.glob("*_4100[23]_*"):
            shutil.rmtree(capture)
        summary = self.summary(job)
        self.assertEqual(only(of_kind(summary, "late_rank"))["rank"], 2)
        self.assertIn("Ranks 2,3 are missing.", summary["answers"][0]["limits"])

    def test_the_only_link_between_two_hosts_is_held_against_its_estimate(self):
        pipeline = ("--ranks", 4, "--ranks-per-host", 2, "--tp", 1, "--pp", 4, *SMALL)
        self.assertEqual(of_kind(self.summary(self.simulate(*pipeline, name="healthy")), "slow_link"), [])
        slow = only(of_kind(self.summary(self.simulate(*pipeline, "--slow-link", "1-2:3")), "slow_link"))
        self.assertEqual({slow["from"], slow["to"]}, {1, 2})

    def test_level_0_says_that_it_cannot_tell(self):
        summary = self.summary(self.simulate("--ranks", 2, "--world", 4, "--level", 0, *SMALL))
        self.assertEqual(of_kind(summary, "late_rank"), [])
        self.assertIn("cannot tell", " ".join(summary["answers"][0]["limits"]))

    def test_one_rank_has_the_same_findings_in_its_database_and_obeys_steps(self):
        job = self.simulate("--gc", *SMALL)
        summary = self.summary(job, "--steps", 11)
        self.assertEqual([step["step"] for step in summary["steps"]], [11])
        self.assertEqual(len(of_kind(summary, "gc_pause")), 1)
        self.assertEqual(query(only(job.rglob("analysis.db")), "SELECT kind, ms FROM Finding"),
                         [(finding["kind"], finding["ms"]) for finding in summary["findings"]])

    def test_without_steps_the_window_is_one_step(self):
        step = only(self.summary(self.simulate("--bare", *SMALL, "--steps", 1))["steps"])
        self.assertIsNone(step["step"])
        self.assertAlmostEqual(sum(step[part] for part in PARTS[1:]), step["total_ms"], places=6)

    def test_a_kernel_without_shapes_has_its_operators_and_says_so(self):
        job = self.simulate("--shapes", *SMALL)
        expected = {"RmsNorm": "4096,2048;2048", "SwiGlu": "4096,11264"}  # the simulated model's

        def shapes():
            self.analyse(job)
            groups = dict(query(output_of(job) / "analysis.db", "SELECT type, shapes FROM KernelGroup"))
            return {kind: groups[kind].strip('"') for kind in expected}

        self.assertEqual(shapes(), expected)
        for path in list(job.rglob("*tensor_info*")):
            path.unlink()
        self.assertEqual(shapes(), {kind: "of the operator: " + text for kind, text in expected.items()})
        self.assertIn("of the operator: 4096,", (job / REPORT).read_text())

    def test_without_a_device_nothing_is_blamed(self):
        summary = self.summary(self.simulate("--cpu-only", "--gc", *SMALL))
        self.assertEqual((len(summary["steps"]), summary["findings"]), (2, []))

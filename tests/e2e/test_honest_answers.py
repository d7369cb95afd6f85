"""Answers claim only what the capture shows. truth.json and the vendor's CSV files are the reference."""

import html
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

from support import CaptureTest, capture_of, only, output_of, query, read_csv, read_json, without_advice

CULPRITS = {"late_rank", "slow_link", "slow_kernels"}
PARTS = ("compute_ms", "peer_wait_ms", "communication_ms", "copy_ms", "idle_ms")


def verdict_of(summary):
    return only(summary["answers"])["verdict"]


def times_in(text):
    return [float(number) for number in re.findall(r"([0-9.]+) ms", text)]


def kinds_of(summary):
    return [finding["kind"] for finding in summary["findings"]]


def culprits_of(summary):
    return [(finding["kind"], finding["rank"]) for finding in summary["findings"] if finding["kind"] in CULPRITS]


def true_steps(job, rank=0):
    return {int(step): ms for step, ms in read_json(job / "truth.json")["ranks"][rank]["step_ms"].items()}


def cut(path, share):
    os.truncate(path, int(path.stat().st_size * share))


class AnswerTest(CaptureTest):
    def enact(self, scenario, *switches, name="job"):
        subprocess.run([sys.executable, "-B", Path(__file__).with_name("scenarios.py"), scenario, self.folder / name,
                        "--layers", "1", *map(str, switches)], check=True, stdout=subprocess.DEVNULL)
        return self.folder / name

    def page(self, summary):
        """The report's text."""
        text = Path(summary["report"]).read_text(encoding="utf-8")
        return html.unescape(re.sub(r"(?s)<style.*?</style>|<script.*?</script>|<[^>]+>", "|", text))


class DamageAndFilters(AnswerTest):
    def test_a_cut_task_log_is_not_idle_time(self):
        job = self.simulate("--steps", 6, "--layers", 1)
        cut(only(job.rglob("stars_soc*slice_0")), 0.45)
        summary = self.summary(job, status=3)
        self.assertEqual(([step["step"] for step in summary["steps"]], without_advice(summary)), ([10, 11], []))
        self.assertRegex(verdict_of(summary), r"^The data is damaged\..* 9\d% is compute")
        self.assertRegex(self.page(summary), r"(?s)The data is damaged.*stars_soc.*Steps 12-15 are left out.*Timeline")
        self.assertRegex(self.analyse(job, status=3).stdout, r"^The data is damaged")

    def test_a_log_that_ends_early_without_a_sign_of_damage_is_not_idle_time(self):
        job = self.simulate("--steps", 6, "--layers", 1)
        log = only(job.rglob("stars_soc*slice_0"))
        os.truncate(log, log.stat().st_size // 128 * 64)
        log.with_name(log.name + ".done").unlink()
        summary = self.summary(job)
        self.assertEqual(without_advice(summary), [])
        self.assertRegex(verdict_of(summary), r"^Part of the device's work was not recorded\..* 9\d% is compute")

    def test_a_window_without_steps_is_narrowed_to_what_is_intact(self):
        job = self.simulate("--bare", "--steps", 1, "--layers", 12)
        whole = only(self.summary(job, "-o", self.folder / "whole")["steps"])
        cut(only(job.rglob("stars_soc*slice_0")), 0.5)
        summary = self.summary(job, status=3)
        self.assertAlmostEqual(only(summary["steps"])["total_ms"] / whole["total_ms"], 0.5, delta=0.1)
        self.assertEqual(without_advice(summary), [])

    def test_no_damage_makes_a_rank_late_or_hides_another(self):
        clean = self.simulate("--ranks", 4, "--steps", 3, "--layers", 1, "--late-rank", 1, "--stacks")
        for pattern in ("stars_soc*", "*task_track*", "*api_event*", "*hccl_info*", "*node_basic_info*", "*hash_dic*",
                        "torch.op_mark", "torch.python_tracer_hash"):
            with self.subTest(pattern):
                job = shutil.copytree(clean, self.folder / pattern.strip("*"))
                path = only(path for path in capture_of(job, 2).rglob(pattern) if path.suffix != ".done")
                os.truncate(path, path.stat().st_size // 2 | 1)
                summary = self.summary(job, "--export", "db", status=3)
                self.assertEqual(culprits_of(summary), [("late_rank", 1)])
                self.assertNotIn("host_bound", kinds_of(summary))
                self.assertRegex(verdict_of(summary), r"^The data is damaged on rank 2\.")

    def test_without_a_whole_step_there_are_no_figures(self):
        job = self.simulate("--steps", 2, "--layers", 1)
        cut(only(job.rglob("stars_soc*slice_0")), 0.2)
        summary = self.summary(job, status=3)
        self.assertEqual((summary["steps"], summary["findings"]), ([], []))
        self.assertIn("No step was recorded whole", self.analyse(job, status=3).stdout)

    def test_a_rank_that_passes_a_delay_on_is_not_blamed_when_the_culprit_is_hidden(self):
        job = self.simulate("--ranks", 8, "--tp", 2, "--layers", 1, "--late-rank", 5)
        summary = self.summary(job, "--ranks", "2,6", "--steps", 11)
        self.assertEqual((culprits_of(summary), summary["missing_ranks"]), ([], []))
        self.assertRegex(verdict_of(summary), r"^Filtered by --ranks 2,6 --steps 11\.")
        self.assertIn("Filtered by --ranks 2,6 --steps 11.", self.page(summary))
        wait = summary["findings"][0]
        self.assertEqual((wait["kind"], wait["next"]), ("untraced_wait", "Run again without --ranks."))
        for rank in 0, 1, 3, 4, 5, 7:
            shutil.rmtree(capture_of(job, rank))
        self.assertEqual(culprits_of(self.summary(job, "-o", self.folder / "out")), [])


class Steps(AnswerTest):
    def test_an_empty_or_cut_last_step_is_left_out(self):
        for scenario, reason, steps in ("empty_step", "empty", 3), ("cut_step", "cut", 4):
            for switches in [], ["--cpu-only"]:
                with self.subTest(scenario, switches=switches):
                    job = self.enact(scenario, "--steps", steps, *switches, name=f"{scenario}{len(switches)}")
                    summary = self.summary(job)
                    whole = mean(true_steps(job)[step] for step in (10, 11, 12))
                    self.assertAlmostEqual(times_in(verdict_of(summary))[0], whole, delta=0.1)
                    reason = "cut" if switches else reason  # on the host, loading is work
                    self.assertEqual(summary["answers"][0]["left_out_steps"],
                                     [{"rank": None, "step": 13, "reason": reason}])
                    self.assertEqual(query(output_of(job) / "analysis.db", "SELECT step, reason FROM LeftOutStep"),
                                     [(13, reason)])

    def test_steps_inside_a_range_count_and_can_be_selected(self):
        job = self.enact("steps_in_range", "--steps", 4)
        summary = self.summary(job)
        self.assertEqual({step["step"]: round(step["total_ms"], 1) for step in summary["steps"]},
                         {step: round(ms, 1) for step, ms in true_steps(job).items()})
        self.assertNotIn("Trainer::fit", str(only(summary["answers"])["ranks"]))
        self.assertEqual([step["step"] for step in self.summary(job, "--steps", 12)["steps"]], [12])

    def test_a_late_start_is_not_averaged_into_every_step(self):
        for level in 0, 1:
            job = self.enact("late_start", "--ranks", 4, "--steps", 4, "--level", level, name=f"level{level}")
            summary = self.summary(job)
            self.assertAlmostEqual(times_in(verdict_of(summary))[0], true_steps(job)[12], delta=1)
            self.assertEqual(culprits_of(summary), [])
            self.assertRegex(" ".join(summary["answers"][0]["limits"]), "Step 10 is left out on ranks 0,1,3.* rank 2 ")
            self.assertEqual([step["rank"] for step in summary["steps"] if step["total_ms"] > 2000], [0, 1, 3])
            self.assertIn("|Timeline of step 12|", self.page(summary))

    def test_a_late_start_of_the_only_step_is_put_down_to_its_rank(self):
        for level in 0, 1:
            job = self.enact("late_start", "--ranks", 4, "--steps", 1, "--level", level, name=f"level{level}")
            finding = only(finding for finding in self.summary(job)["findings"] if finding["ms"] > 100)
            self.assertEqual((finding["kind"], finding["rank"]), ("late_start", 2))
            self.assertAlmostEqual(finding["ms"], 2000, delta=20)

    def test_a_strip_of_another_step_says_so(self):
        job = self.simulate("--ranks", 2, "--steps", 6, "--layers", 1)
        cut(only(capture_of(job, 1).rglob("stars_soc*slice_0")), 0.45)
        self.assertRegex(self.page(self.summary(job, status=3)),
                         r"Timeline of one step of each rank\|+rank 0\|+step 13\|+[\d.]+ ms\|+rank 1\|+step 11\|")


class Devices(AnswerTest):
    def test_each_device_of_a_process_is_accounted_for(self):
        job = self.unpack("synth-second-device")
        kernels = read_csv(output_of(job.parent / "expected") / "kernel_details.csv")
        steps = self.summary(job)["steps"]
        for device in 0, 1:
            expected = sum(float(row["Duration(us)"]) for row in kernels if int(row["Device_id"]) == device) / 1000
            found = sum(step["compute_ms"] for step in steps if step["device"] == device)
            self.assertAlmostEqual(found, expected, delta=0.02 * expected)  # some kernels overlap
        self.assertEqual(query(output_of(job) / "analysis.db", "SELECT device, count(*) FROM StepAccount GROUP BY 1"),
                         [(0, 2), (1, 2)])

    def test_without_a_device_nothing_is_idle(self):
        job = self.simulate("--cpu-only", "--layers", 1)
        summary = self.summary(job)
        self.assertEqual({step[part] for step in summary["steps"] for part in PARTS}, {None})
        self.assertNotIn("idle", self.analyse(job).stdout + self.page(summary))

    def test_a_device_whose_clock_is_behind_is_shifted_in_our_outputs_only(self):
        job = self.simulate("--layers", 1, "--slow-host", 20)
        self.analyse("trace", job, "-o", self.folder / "right.json")
        before = self.summary(job)
        starts = [float(row["Start Time(us)"]) for row in read_csv(output_of(job) / "kernel_details.csv")]
        anchor = only(job.rglob("dev_start.log.0"))
        # 300 µs of the device's 50 MHz.
        anchor.write_text(re.sub(r"(?<=cntvct: )\d+", lambda ticks: str(int(ticks[0]) + 15000), anchor.read_text()))
        after = self.summary(job)
        self.assertAlmostEqual(float(read_csv(output_of(job) / "kernel_details.csv")[0]["Start Time(us)"]),
                               starts[0] - 300, delta=1)
        self.assertIn("shifted by up to", self.analyse("trace", job, "-o", self.folder / "shifted.json").stderr)

        def lags(name):
            events = read_json(self.folder / name)["traceEvents"]
            calls = {each["args"]["connection_id"]: each["ts"] for each in events if "level" in each.get("args", {})}
            return [event["ts"] - calls[event["args"]["connection_id"]] for event in events
                    if "Task Id" in event.get("args", {}) and event["args"]["connection_id"] in calls]

        least = min(lags("right.json"))
        self.assertAlmostEqual(min(lags("shifted.json")), 0, delta=0.002)
        shift = float(re.search(r"moved ([0-9.]+) µs later", " ".join(after["answers"][0]["limits"]))[1])
        self.assertAlmostEqual(shift, 300 - least, delta=0.1)
        for stage in "host", "queue":
            self.assertAlmostEqual(*(each["answers"][0]["ranks"][0]["idle_stages"][stage] for each in (before, after)),
                                   delta=0.02 * before["steps"][0]["total_ms"])


class CausesAndSums(AnswerTest):
    def test_without_operators_host_code_is_not_placed_among_them(self):
        job = self.simulate("--bare", "--layers", 1, "--slow-host", 40)
        summary = self.summary(job)
        finding = only(finding for finding in summary["findings"] if finding["kind"] == "host_bound")
        self.assertIn("No operators were recorded", finding["text"])
        self.assertNotIn("outside operators", self.page(summary))

    def test_the_wait_for_the_launch_of_a_graph_is_the_hosts(self):
        def stages(*switches):
            job = self.simulate("--steps", 4, "--slow-host", 40, *switches, name=f"job{len(switches)}")
            return self.summary(job, "--steps", "11-13")["answers"][0]["ranks"][0]["idle_stages"]
        self.assertLess(stages("--graph")["device"], 2 * stages()["device"])

    def test_findings_count_a_wait_once_and_the_verdict_is_of_one_rank(self):
        for level in 0, 1:
            job = self.simulate("--ranks", 4, "--late-rank", 2, "--level", level, name=f"level{level}")
            summary = self.summary(job)
            self.assertEqual((summary["findings"][0]["kind"], summary["findings"][0]["rank"]), ("late_rank", 2))
            total, rank, ms, percent = re.match(r"A step takes (.+?) ms\. On rank (\d), (.+?) ms \((\d+)%\)",
                                                verdict_of(summary)).groups()
            self.assertAlmostEqual(float(total), mean(true_steps(job, int(rank)).values()), delta=0.1)
            self.assertAlmostEqual(int(percent), 100 * float(ms) / float(total), delta=1)
            not_computing = max(step["total_ms"] - step["compute_ms"] for step in summary["steps"])
            delays = [each["ms"] for each in without_advice(summary) if each["kind"] != "ai_cpu_kernels"]
            self.assertLessEqual(sum(delays), not_computing)

    def test_detail_tables_are_about_the_ranks_that_findings_name(self):
        job = self.simulate("--ranks", 8, "--layers", 1, "--late-rank", 5, "--slow-kernel", "MatMulV2:1.5:6")
        page = self.page(self.summary(job))
        self.assertIn("Why the device idles, rank 5", page)
        self.assertIn("Compute by type of kernel, rank 6", page)
        self.assertIn("kernels of rank 5, by type", self.analyse(job).stdout)

    def test_top_kernels_are_by_type_and_sum_to_compute(self):
        for case in "synth-l2", "synth-level0":
            job = self.unpack(case)
            by_type = Counter()
            for row in read_csv(output_of(job.parent / "expected") / "kernel_details.csv"):
                if row["Name"].startswith("aclnn"):
                    by_type[row["Name"].rsplit("_", 1)[1]] += float(row["Duration(us)"]) / 1000 / 2
            rank = self.summary(job)["answers"][0]["ranks"][0]
            top = rank["kernels"][0]
            self.assertEqual(top["type"], by_type.most_common(1)[0][0])
            self.assertAlmostEqual(top["ms"], by_type[top["type"]], delta=0.01)
            self.assertAlmostEqual(top["percent"], 100 * top["ms"] / rank["total_ms"], places=3)
            self.assertAlmostEqual(sum(row["ms"] for row in [*rank["kernels"], rank["other_kernels"]]),
                                   rank["compute_ms"], places=3)

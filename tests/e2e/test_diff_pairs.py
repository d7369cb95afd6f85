"""npuanalyse diff on folders with several jobs, with pipeline stages, and with missing or damaged captures."""

import json
import re
import shutil
import subprocess
import sys

from support import TOOLS, CaptureTest, capture_of, only, read_csv, read_json

SMALL = "--steps", 3, "--layers", 1
SLOW = "--slow-kernel", "MatMulV2:3"
# The loop ends inside the active steps, so the last profiler.step() opens a step that holds nothing.
WITH_EMPTY_LAST_STEP = """
from capturegen import job
from capturegen.framework import Scope
from capturegen.rank import Rank

def stop(rank, stop=Rank.stop_profiling):
    with rank.torch_op(f"ProfilerStep#{rank.step + 1}", scope=Scope.USER):
        rank.main.spend(60_000)
    stop(rank)

Rank.stop_profiling = stop
job.main()
"""


class Pairs(CaptureTest):
    def diff(self, *options, status=0):
        return self.summary("diff", self.folder / "base", self.folder / "new", *options, status=status)

    def text(self, *options, status=0):
        return self.analyse("diff", self.folder / "base", self.folder / "new", *options, status=status)

    def job(self, name, *switches):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.simulate(*SMALL, *switches, name=name)

    def move(self, job, folder, prefix):
        """Puts a job's captures among others, under another worker name."""
        (self.folder / folder).mkdir(exist_ok=True)
        for capture in job.glob("*_ascend_pt"):
            capture.rename(self.folder / folder / f"{prefix}{capture.name}")

    def step_of(self, job):
        return sorted(read_json(job / "truth.json")["step_ms"].values())[1]

    def test_each_role_is_compared_with_itself_and_any_slower_one_fails(self):
        jobs = {name: self.job(name, *switches) for name, *switches in (
            ("base/monday/actor", "--layers", 6), ("base/monday/critic",), ("base/monday/reward",),
            ("new/friday/actor", "--layers", 5), ("new/friday/critic", *SLOW), ("new/friday/reference",))}
        result = self.diff("--fail-above", "10%", status=4)
        self.assertEqual([(pair["base"]["job"], pair["new"]["job"], pair["step"]["verdict"], pair["failed"])
                          for pair in result["pairs"]],
                         [("monday/actor", "friday/actor", "faster", False),
                          ("monday/critic", "friday/critic", "slower", True)])
        for pair in result["pairs"]:
            for run in "base", "new":
                expected = self.step_of(jobs[f"{run}/{pair[run]['job']}"])
                self.assertAlmostEqual(pair["step"][f"{run}_ms"], expected, delta=0.03 * expected)
        self.assertEqual(result["step"], result["pairs"][1]["step"])
        self.assertEqual([(each["run"], each["job"]) for each in result["unpaired"]],
                         [("base", "monday/reward"), ("new", "friday/reference")])
        run = self.text()
        self.assertRegex(run.stdout,
                         r"^Some ranks are not.*\nJob monday/actor: .*faster\.\nJob monday/critic: .*slower")
        self.assertIn("job monday/reward in the base run", run.stderr)

    def test_roles_in_one_folder_are_told_apart_by_their_workers_names(self):
        for run, roles in ("base", ("decode", "prefill")), ("new", ("prefill", "decode")):
            for role in roles:
                self.move(self.job(f"made/{run}/{role}", "--layers", 4 if role == "prefill" else 1), run, role)
        self.assertEqual([pair["step"]["verdict"] for pair in self.diff()["pairs"]], ["same", "same"])

    def test_jobs_that_nothing_tells_apart_are_refused(self):
        for name, *switches in ("base/run_0101",), ("base/run_0102", *SLOW), ("new/run_0201",):
            self.job(name, *switches)
        self.assertRegex(self.diff(status=1)["error"], "cannot tell which job.*run_0101.*run_0102.*run_0201")
        self.assertEqual(self.text(status=1).stdout, "")
        (self.folder / "new/run_0201").rename(self.folder / "new/run_0102")
        self.assertEqual(only(self.diff()["pairs"])["step"]["verdict"], "faster")

    def test_runs_without_a_common_role_are_refused(self):
        for name in "base/prefill", "base/decode", "new/actor", "new/critic":
            self.job(name)
        self.assertIn("no job has a partner", self.text(status=1).stderr)

    def test_stages_are_compared_apart_and_only_on_the_ranks_that_both_runs_have(self):
        layout = "--ranks", 4, "--pp", 2, "--tp", 1
        self.job("base", *layout)
        new = self.job("new", *layout, "--slow-kernel", "MatMulV2:3:3")
        result = self.diff()
        self.assertEqual((result["base"]["ranks"], result["step"]["verdict"]), ([0, 1, 2, 3], "slower"))
        self.assertEqual([(pair["stage"], pair["new"]["ranks"]) for pair in result["pairs"]],
                         [(0, [0, 1]), (1, [2, 3])])
        first, last = (only(row for row in pair["parts"] if row["name"] == "compute") for pair in result["pairs"])
        self.assertEqual((first["within_noise"], last["verdict"]), (True, "slower"))
        self.assertRegex(self.text().stdout, r"^The median step .*\nStage 0: .*\nStage 1: ")

        for rank in 1, 2, 3:
            shutil.rmtree(capture_of(new, rank))
        result = self.diff()
        self.assertEqual((result["base"]["ranks"], only(result["pairs"])["base"]["ranks"]), ([0], [0]))
        self.assertEqual([each["ranks"] for each in result["unpaired"]], [[1], [2, 3]])
        for rank in 0, 1:
            shutil.rmtree(capture_of(self.folder / "base", rank))
        self.assertIn("no pipeline stage in common", self.text(status=1).stderr)

    def test_a_rank_that_one_run_lacks_changes_nothing(self):
        base = self.job("base", "--ranks", 2, "--tp", 1, "--slow-kernel", "MatMulV2:3:1")
        shutil.rmtree(capture_of(shutil.copytree(base, self.folder / "new"), 1))
        result = self.diff()
        self.assertEqual({row["delta_ms"] for row in result["parts"] + result["kernels"]}, {0})
        self.assertEqual(only(result["unpaired"])["ranks"], [1])
        self.assertRegex(self.text("--steps", "10-11").stdout, "^Only --steps 10-11 is compared")

    def test_damage_stands_first_and_is_status_3(self):
        self.job("base", "--ranks", 2)
        capture = capture_of(self.job("new", "--ranks", 2), 1)
        log = only(capture.rglob("stars_soc.data.*.slice_0"))
        log.write_bytes(log.read_bytes()[:-7])
        result = self.diff(status=3)
        self.assertEqual(result["status"], "partial")
        self.assertIn("stars_soc", json.dumps(result["new"]["captures"][1]["problems"]))
        self.assertRegex(self.text(status=3).stdout, r"^The new run is incomplete: .*stars_soc")

        for file in capture.rglob("info.json*"):
            file.write_text(re.sub(r'"platform_version": ?"5"', '"platform_version":"99"', file.read_text()))
        result = self.diff(status=3)
        self.assertIn("unknown chip", result["new"]["captures"][1]["error"])
        self.assertEqual(result["base"]["ranks"], [0])
        self.assertRegex(self.text(status=3).stdout, r"^The new run is incomplete: .*unknown chip")

    def test_an_empty_last_step_does_not_make_a_slower_run_look_faster(self):
        switches = "--steps", "1", "--layers", "1"
        base, new = self.simulate(*switches, name="base"), self.folder / "new"
        subprocess.run([sys.executable, "-B", "-c", WITH_EMPTY_LAST_STEP, new, *switches, "--slow-kernel",
                        "MatMulV2:1.6"], cwd=TOOLS, check=True, stdout=subprocess.DEVNULL)
        before, after = (read_json(job / "truth.json")["step_ms"]["10"] for job in (base, new))
        self.assertAlmostEqual(after / before, 1.34, delta=0.01)
        result = self.diff("--fail-above", "30%", status=4)
        self.assertEqual((result["step"]["verdict"], result["new"]["steps"]), ("slower", 1))
        self.assertAlmostEqual(result["step"]["percent"], 34, delta=1)
        self.assertRegex(self.analyse("diff", new, new, "--steps", 11, status=1).stderr, "no capture in .* whole step")

    def test_a_change_on_a_processs_second_device_is_seen(self):
        self.job("base", "--second-device")
        self.job("new", "--second-device", *SLOW)
        result, totals = self.diff(), []
        for run in "base", "new":
            self.analyse(self.folder / run, "--only", "kernel_details")
            rows = read_csv(only((self.folder / run).rglob("kernel_details.csv")))
            self.assertEqual(len({row["Device_id"] for row in rows}), 2)
            totals.append(sum(float(row["Duration(us)"]) for row in rows if row["Type"] == "MatMulV2"))
        kernel = result["kernels"][0]
        for ms, total in zip((kernel["base_ms"], kernel["new_ms"]), totals):
            self.assertAlmostEqual(ms / (total / 1000 / 3 / 2), 1, delta=0.02)  # of 3 steps, on 2 devices
        self.assertAlmostEqual(result["kernels"][-1]["delta_ms"], 0, delta=0.2)

"""Many ranks: workers, shards and the merge; then which captures make a job, and how their collectives pair up."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support import NPUANALYSE, TOOLS, CaptureTest, capture_of, contents, only, query, read_csv, read_json

CLUSTER = "cluster_analysis_output"
OUTPUT = "ASCEND_PROFILER_OUTPUT"
HOUR_US = 3600_000_000
EIGHT_RANKS = ("--ranks", 8, "--ranks-per-host", 4, "--tp", 2, "--pp", 2, "--layers", 1, "--late-rank", 5)
FOUR_RANKS = ("--ranks", 4, "--ranks-per-host", 2, "--tp", 2, "--layers", 1)


def done_ranks(job):
    return [rank for rank in range(8) if (capture_of(job, rank) / OUTPUT / "analyse.done").exists()]


def edit_json(path, change):
    value = read_json(path)
    change(value)
    path.write_text(json.dumps(value))
    path.with_name(path.name + ".done").unlink(missing_ok=True)


@contextmanager
def stalled(capture):
    """Holds the capture's output folder as a reader, so that its worker waits."""
    (capture / OUTPUT).mkdir()
    folder = os.open(capture / OUTPUT, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_SH)
        yield
    finally:
        os.close(folder)


class Workers(CaptureTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.raw = Path(scratch.name) / "raw"
        subprocess.run([TOOLS / "mkcapture", cls.raw, *map(str, EIGHT_RANKS)], check=True, stdout=subprocess.DEVNULL)
        job = shutil.copytree(cls.raw, Path(scratch.name) / "job")
        subprocess.run([NPUANALYSE, job, "-j1", "--quiet"], check=True)
        cls.reference = contents(job)

    def setUp(self):
        super().setUp()
        self.job = shutil.copytree(self.raw, self.folder / "job")

    def start(self, *words):
        run = subprocess.Popen([NPUANALYSE, self.job, *map(str, words)], stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, text=True)
        self.addCleanup(run.communicate)
        self.addCleanup(run.kill)
        return run

    def await_last_worker(self, run, others_done):
        """The id of the one worker that is left when the other ranks are done."""
        for _ in range(6000):
            workers = [stat.parent.name for stat in Path("/proc").glob("[0-9]*/stat") if parent_in(stat) == run.pid]
            if len(done_ranks(self.job)) == others_done and len(workers) == 1:
                return int(workers[0])
            time.sleep(0.01)
        self.fail("the other ranks did not finish")

    def assert_same_as_one_run(self):
        actual = contents(self.job)
        different = [name for name in {*actual, *self.reference} if actual.get(name) != self.reference.get(name)]
        self.assertEqual(different, [])

    def test_the_number_of_workers_changes_no_byte(self):
        for options in (("-j3",), ("-j8",), ("-j8", "--memory", "64M")):
            self.analyse(self.job, "--force", *options)
            self.assert_same_as_one_run()
        for rank in range(8):
            database = capture_of(self.job, rank) / OUTPUT / f"ascend_pytorch_profiler_{rank}.db"
            self.assertEqual(query(database, "SELECT rankId, deviceId FROM RANK_DEVICE_MAP"), [(rank, rank % 4)])

    def test_a_destroyed_rank_and_a_killed_worker_cost_only_themselves(self):
        for path in capture_of(self.job, 2).rglob("*"):
            if path.is_file():
                path.write_bytes(b"\xa5" * path.stat().st_size)
        with stalled(capture_of(self.job, 6)):
            run = self.start("-j2", "--json")
            victim = self.await_last_worker(run, others_done=6)
            os.kill(victim, signal.SIGKILL)
            out, errors = run.communicate(timeout=120)
        self.assertEqual(run.returncode, 3)
        self.assertIn(capture_of(self.job, 2).name, errors)
        self.assertRegex(errors, r"rank 6: .*ended by signal 9")
        self.assertEqual({each["rank"] for each in json.loads(out)["captures"] if each["status"] != "complete"}, {2, 6})
        self.assertEqual(done_ranks(self.job), [0, 1, 3, 4, 5, 7])
        steps = read_csv(self.job / CLUSTER / "cluster_step_trace_time.csv")
        self.assertEqual({row["Index"] for row in steps if row["Type"] == "rank"}, set("013457"))

    def test_an_unknown_chip_on_one_rank_is_named(self):
        for path in capture_of(self.job, 3).rglob("info.json*"):
            if path.suffix != ".done":
                edit_json(path, lambda info: info.update(platform_version="99"))
        self.assertRegex(self.analyse(self.job, status=3).stderr, r"rank 3: .*99")
        self.assertEqual(done_ranks(self.job), [0, 1, 2, 4, 5, 6, 7])

    def test_a_stopped_run_resumes(self):
        for stop in (signal.SIGTERM, signal.SIGINT):
            shutil.rmtree(self.job)
            shutil.copytree(self.raw, self.job)
            # A shell starts its background jobs with SIGINT ignored, and children inherit that.
            self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
            with stalled(capture_of(self.job, 4)):
                run = self.start("-j2")
                self.await_last_worker(run, others_done=7)
                run.send_signal(stop)
                self.assertIn("stopped with 7 of 8 captures done", run.communicate(timeout=120)[1])
            self.assertEqual(run.returncode, -stop)
            self.assertEqual([each["rank"] for each in self.summary(self.job)["captures"] if not each["reused"]], [4])
            self.assert_same_as_one_run()

    def test_runs_at_the_same_time_do_not_corrupt_the_folder(self):
        for run in [self.start("--force", "--quiet") for _ in range(3)]:
            self.assertEqual((run.communicate(timeout=120)[1], run.returncode), ("", 0))
        self.assert_same_as_one_run()

    def test_shards_and_a_merge_give_what_one_run_gives(self):
        self.analyse(self.job, "--shard", "0/3")
        self.analyse(self.job, "--shard", "auto", env={"PMI_RANK": "1", "PMI_SIZE": "3"})
        self.assertFalse((self.job / CLUSTER).exists())
        early = self.analyse(self.job, "--merge", "--json", status=3)
        self.assertEqual(json.loads(early.stdout)["missing_ranks"], [2, 5])
        self.assertRegex(early.stderr, r"rank 2: .*missing")
        self.analyse(self.job, "--shard", "auto", env={"SLURM_ARRAY_TASK_ID": "3", "SLURM_ARRAY_TASK_MIN": "1",
                                                       "SLURM_ARRAY_TASK_MAX": "3"})
        self.analyse(self.job, "--merge")
        self.assert_same_as_one_run()

    def test_a_merge_names_stale_ranks_and_needs_only_summaries(self):
        self.analyse(self.job)
        for data in self.job.rglob("torch.op_range"):
            if data.parents[1] == capture_of(self.job, 1):
                data.write_bytes(data.read_bytes() * 2)
        (capture_of(self.job, 7) / OUTPUT / "npuanalyse_summary.bin").write_bytes(b"NPUPSUM\n")
        for path in [*self.job.rglob("trace_view.json"), *self.job.glob(f"*/{OUTPUT}/*.db")]:
            path.unlink()
        captures = self.summary(self.job, "--merge", status=3)["captures"]
        self.assertEqual([(each["rank"], each["stale"]) for each in captures if each["status"] != "complete"],
                         [(1, True), (7, True)])

    def test_wrong_shards(self):
        for shard, env, message in (("3/3", {}, "i from 0 to N-1"), ("auto", {}, "found no variables"),
                                    ("auto", {"PMI_RANK": "4", "PMI_SIZE": "4"}, "PMI_RANK is not below PMI_SIZE")):
            self.assertIn(message, self.analyse(self.job, "--shard", shard, env=env, status=2).stderr)


def parent_in(stat):
    try:
        return int(stat.read_bytes().rpartition(b")")[2].split()[1])
    except OSError:
        return None


class Identity(CaptureTest):
    def test_roles_are_separate_jobs_and_an_unfinished_one_holds_up_none(self):
        self.simulate(*FOUR_RANKS, name="all/step_1/actor")
        critic = self.simulate(*FOUR_RANKS, "--seed", 2, name="all/step_1/critic")
        for path in list(capture_of(critic, 0).rglob("end_info*")):
            path.unlink()
        jobs = self.summary(self.folder / "all", status=3)["jobs"]
        self.assertEqual([(job["name"], job["ranks"]) for job in jobs],
                         [("step_1/actor", [0, 1, 2, 3]), ("step_1/critic", [0, 1, 2, 3])])
        self.assertTrue((critic / CLUSTER / "cluster_analysis.db").exists())

    def test_cycles_in_one_folder_are_separate_jobs(self):
        job = self.simulate(*FOUR_RANKS)
        for capture in self.simulate(*FOUR_RANKS, "--seed", 2, name="later").glob("*_ascend_pt"):
            for path in [*capture.rglob("start_info*"), *capture.rglob("end_info*")]:
                if path.suffix != ".done":
                    edit_json(path, lambda info: info.update(
                        {key: str(int(us) + HOUR_US) for key, us in info.items() if "collectionTime" in key and us}))
            capture.rename(job / capture.name.replace("_2026030209", "_2026030210"))
        jobs = self.summary(job)["jobs"]
        self.assertEqual([(each["ranks"], Path(each["output"]).name) for each in jobs],
                         [([0, 1, 2, 3], CLUSTER + "_1"), ([0, 1, 2, 3], CLUSTER)])

    def test_a_folder_for_each_host_is_one_job(self):
        job = self.simulate(*FOUR_RANKS)
        for capture in list(job.glob("*_ascend_pt")):
            host = job / capture.name.split("_")[0]
            host.mkdir(exist_ok=True)
            capture.rename(host / capture.name)
        self.assertEqual(only(self.summary(job)["jobs"])["ranks"], [0, 1, 2, 3])

    def test_rank_host_device_and_index_stay_apart(self):
        job = self.simulate(*FOUR_RANKS, "--memory")
        device = only(capture_of(job, 3).rglob("device_1"))
        for path in sorted(device.rglob("*"), reverse=True):
            path.rename(path.with_name(".".join("5" if part == "1" else part for part in path.name.split("."))))
        device.rename(device.with_name("device_5"))
        capture = self.summary(job, "--ranks", 3, status=0)["captures"][0]
        self.assertEqual([capture[key] for key in ("rank", "host", "devices", "device_index")], [3, "node-1", [5], 1])

    def test_links_are_given_in_global_ranks_even_without_one_ranks_collectives(self):
        job = self.simulate(*FOUR_RANKS)
        shutil.rmtree(only(capture_of(job, 1).glob("PROF_*")))
        self.analyse(job, status=3)
        matrix = read_json(job / CLUSTER / "cluster_communication_matrix.json")
        self.assertEqual(list(matrix["(2, 3)"]), ["step10", "step11"])
        links = {link for pick in matrix["(2, 3)"]["step10"].values() for link in pick}
        self.assertEqual(links - {"2-2", "3-3"}, {"2-3", "3-2"})

    def test_clocks_far_apart_are_corrected_and_change_no_verdict(self):
        late = (*FOUR_RANKS, "--steps", 4, "--late-rank", 2)
        plain = self.summary(self.simulate(*late, name="plain"))
        skewed = self.summary(self.simulate(*late, "--clock-skew", 90, name="skewed"))
        self.assertEqual(skewed["findings"], plain["findings"])
        host = only(skewed["jobs"])["hosts"][1]
        self.assertAlmostEqual(host["clock_offset_ms"], 90_000, delta=0.5)
        self.assertLess(host["residual_ms"], 0.1)
        self.assertEqual(only(skewed["jobs"])["unmatched_collectives"], [])

    def test_a_drifting_clock_is_measured(self):
        job = self.simulate(*FOUR_RANKS, "--steps", 10, "--late-rank", 2, "--clock-skew", 90)
        for path in job.glob("node-1*/PROF_*/device_*/info.json.?"):
            edit_json(path, lambda info: [device.update(hwts_frequency=str(float(device["hwts_frequency"]) / 1.0005))
                                          for device in info["DeviceInfo"]])
        summary = self.summary(job)
        self.assertAlmostEqual(only(summary["jobs"])["hosts"][1]["drift_ppm"], 500, delta=100)
        self.assertEqual((summary["findings"][0]["kind"], summary["findings"][0]["rank"]), ("late_rank", 2))

    def with_late_capture(self, rank):
        """A job in which that rank misses two collectives, and the spans of all that it ran."""
        job = self.simulate("--ranks", 2, "--tp", 2, "--layers", 2)
        self.analyse(job, "-o", self.folder / "whole")
        database = only((self.folder / "whole").rglob(f"ascend_pytorch_profiler_{rank}.db"))
        spans = query(database, "SELECT startNs, endNs FROM COMMUNICATION_OP ORDER BY startNs")
        opening_us = (spans[1][1] + spans[2][0]) // 2000

        def open_later(info):
            delay_us = opening_us - int(info["collectionTimeBegin"])
            info.update(collectionTimeBegin=str(opening_us),
                        clockMonotonicRaw=str(int(info["clockMonotonicRaw"]) + delay_us * 1000))

        for path in capture_of(job, rank).rglob("start_info*"):
            if path.suffix != ".done":
                edit_json(path, open_later)
        return job, spans

    def test_the_cluster_results_pair_by_name_what_ran_together(self):
        for late in 0, 1:
            with self.subTest(late):
                self.setUp()
                job, spans = self.with_late_capture(late)
                self.analyse(job)
                ends = {}
                for steps in read_json(job / CLUSTER / "cluster_communication.json").values():
                    for name, ranks in (pair for ops in steps.values() for pair in ops.items() if "hcom" in pair[0]):
                        times = [each["Communication Time Info"] for each in ranks.values()]
                        ends.setdefault(name, []).extend(
                            float(time["Start Timestamp(us)"]) + 1000 * time["Elapse Time(ms)"] for time in times)
                self.assertEqual(sorted(map(len, ends.values())), [1, 1] + [2] * (len(spans) - 2))
                self.assertLess(max(max(pair) - min(pair) for pair in ends.values()), 50)
                sizes = query(job / CLUSTER / "cluster_analysis.db", "SELECT hccl_op_name, count(*) FROM "
                              "ClusterCommunicationTime WHERE hccl_op_name LIKE 'hcom%' GROUP BY 1")
                self.assertEqual(dict(sizes), {name.split("@")[0]: len(pair) for name, pair in ends.items()})

    def test_extra_leading_collectives_are_named_and_shift_no_other(self):
        job, spans = self.with_late_capture(1)
        result = only(self.summary(job)["jobs"])
        self.assertEqual([(each["rank"], each["count"]) for each in result["unmatched_collectives"]], [(0, 2)])
        self.assertEqual(result["matched_collectives"], len(spans) - 2)
        names = query(job / CLUSTER / "cluster_analysis.db", "SELECT name, firstName FROM NpuprofRenumberedCollective")
        self.assertEqual([(int(own.split("_")[-2]), int(first.split("_")[-2])) for own, first in names],
                         [(number, number + 2) for number in range(len(spans) - 2)])

"""Results belong to their input: freshness, and captures that are not as the profiler usually leaves them."""

import json
import os
import shutil
import subprocess
import time

from support import NPUANALYSE, CaptureTest, capture_of, only, output_of, query, read_csv, read_json

SMALL = ("--layers", 1, "--steps", 3)
NOBODY = 65534


def rewrite(path, change):
    """As a copy that keeps dates would."""
    status = path.stat()
    path.write_bytes(change(path.read_bytes()))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def rename_kernels(job):
    rewrite(only(job.rglob("*hash_dic.slice_0")), lambda data: data.replace(b"MatMulV2", b"MatMulV9"))


def kernel_types(folder):
    return {row["Type"] for row in read_csv(output_of(folder) / "kernel_details.csv")}


def codes(capture):
    return [problem["code"] for problem in capture["problems"]]


class Freshness(CaptureTest):
    def reused(self, *words, status=0):
        return only(self.summary(*words, status=status)["captures"])["reused"]

    def test_a_recopied_file_of_the_same_size_and_date(self):
        job = self.simulate(*SMALL)
        self.analyse(job)
        rename_kernels(job)
        self.assertIn("stale", self.analyse(job, "--merge", status=1).stderr)
        self.assertFalse(self.reused(job))
        self.assertIn("MatMulV9", kernel_types(job))

    def test_another_capture_with_the_same_names_sizes_and_dates(self):
        first, out = self.simulate(*SMALL), self.folder / "out"
        second = shutil.copytree(first, self.folder / "second")
        rename_kernels(second)
        self.analyse(first, "-o", out)
        self.assertFalse(self.reused(second, "-o", out))
        self.assertIn("MatMulV9", kernel_types(out))

    def test_a_copy_with_its_results_is_up_to_date(self):
        job = self.simulate(*SMALL)
        self.analyse(job)
        self.assertTrue(self.reused(shutil.copytree(job, self.folder / "copy", copy_function=shutil.copy)))

    def test_a_partial_result_is_never_up_to_date(self):
        job = self.simulate(*SMALL)
        only(job.rglob("host/end_info")).unlink()
        self.assertEqual([self.reused(job, status=3) for _ in range(2)], [False, False])
        self.assertEqual(list(job.rglob("npuanalyse_kept")), [])

    def test_dates_in_the_future(self):
        job = self.simulate(*SMALL, "--ranks", 2)
        for path in job.rglob("*"):
            os.utime(path, (time.time() + 8 * 3600,) * 2)
        for shard in "0/2", "1/2":
            self.analyse(job, "--shard", shard)
        self.analyse(job, "--merge")
        self.assertEqual([capture["reused"] for capture in self.summary(job)["captures"]], [True, True])

    def test_runs_at_once_with_other_steps_each_give_their_own(self):
        job = self.simulate("--layers", 1, "--steps", 4, "--ranks", 4)
        for attempt in range(3):
            runs = {step: subprocess.Popen([NPUANALYSE, job, "-o", self.folder / f"out{attempt}", "--steps", str(step),
                                            "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
                    for step in (10, 11, 12)}
            for step, run in runs.items():
                steps = json.loads(run.communicate(timeout=120)[0])["steps"]
                self.assertEqual((run.returncode, [each["step"] for each in steps]), (0, [step] * 4))


class Permissions(CaptureTest):
    def as_user(self, *words, status):
        """Root reads everything, so it runs them as another user."""
        program, user = NPUANALYSE, {}
        if os.geteuid() == 0:
            program, user = shutil.copy(NPUANALYSE, self.folder), dict(user=NOBODY, group=NOBODY, extra_groups=[])
            for path in self.folder, *self.folder.rglob("*"):
                os.lchown(path, NOBODY, NOBODY)
            if subprocess.run(["test", "-x", program], **user).returncode:
                self.skipTest("the temporary folder is closed to other users")
        run = subprocess.run([program, *words, "--json"], capture_output=True, text=True, timeout=120, **user)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stdout

    def test_a_file_is_read_once_its_permissions_are_mended(self):
        job = self.simulate(*SMALL)
        for mode, status in (0, 3), (0o644, 0):
            only(job.rglob("torch.op_range")).chmod(mode)
            self.as_user(job, status=status)

    def test_a_rank_that_cannot_be_read(self):
        job = self.simulate(*SMALL, "--ranks", 2)
        rank = capture_of(job, 1)
        self.addCleanup(rank.chmod, 0o755)
        for mode in 0, 0o644:
            rank.chmod(mode)
            for words in (job,), (job, "--merge"), ("trace", job, "-o", self.folder / "t.json"), ("diff", job, job):
                self.assertIn(f"{rank.name}: Permission denied", self.as_user(*words, status=3))


class OddFolders(CaptureTest):
    def assert_damage(self, job, code, file):
        """Of every command that reads captures."""
        results = [self.summary(job, status=3), self.summary("trace", job, "-o", self.folder / "t.json", status=3)]
        compared = self.analyse("diff", job, job, "--json", status=3)
        for result in *results, json.loads(compared.stdout)["new"]:
            files = [problem["file"] for capture in result["captures"] for problem in capture["problems"]
                     if problem["code"] == code]
            self.assertIn(file, files)
        return results[0]

    def test_the_finders_tree_holds_no_captures(self):
        job = self.simulate(*SMALL)
        for path in list(job.rglob("*")):
            twin = job / "__MACOSX" / path.parent.relative_to(job) / f"._{path.name}"
            twin.parent.mkdir(parents=True, exist_ok=True)
            twin.write_bytes(b"\0\5\26\7".ljust(176, b"\0"))
        self.assertEqual(len(self.summary(job)["captures"]), 1)

    def test_long_paths_are_written_read_and_named_in_errors(self):
        deep = self.folder.joinpath(*["d" * 199] * 17)
        shutil.copytree(self.simulate(*SMALL, "--ranks", 2), deep)
        self.analyse(deep)
        database = shutil.copy(deep / "cluster_analysis_output/cluster_analysis.db", self.folder)
        self.assertEqual(query(self.folder / database, "SELECT count(*) FROM NpuprofDevice"), [(2,)])
        for folder in [*deep.glob("*/FRAMEWORK"), *deep.glob("*/PROF_*")]:
            shutil.rmtree(folder)
        self.assertEqual(len(self.summary(deep)["steps"]), 6)
        self.assertIn("gone: No such file or directory", self.analyse(deep / "gone", status=1).stderr)

    def test_a_link_to_a_rank_that_has_gone(self):
        job = self.simulate(*SMALL)
        (job / "other_ascend_pt").symlink_to(self.folder / "unmounted")
        self.assertIn("other_ascend_pt: No such file", self.summary(job, status=3)["captures"][-1]["error"])

    def test_missing_framework_files(self):
        whole = self.simulate(*SMALL, "--memory", "--stacks")
        for kind in "op_range", "op_mark", "memory_usage", "python_tracer_func", "python_tracer_hash":
            with self.subTest(kind):
                job = shutil.copytree(whole, self.folder / kind)
                only(job.rglob(f"torch.{kind}")).unlink()
                self.assert_damage(job, "missing_framework_file", f"FRAMEWORK/torch.{kind}")

    def test_a_second_prof_folder(self):
        job = self.simulate(*SMALL)
        first = only(job.glob("*/PROF_*"))
        first.with_name("PROF_000000_20260302085959000_EMPTY").mkdir()
        self.assertEqual(codes(only(self.summary(job)["captures"])), [])
        second = shutil.copytree(first, first.with_name("PROF_000002_20260302095959000_SECOND"))
        self.assert_damage(job, "unread_prof_folder", second.name)

    def test_two_ranks_in_one_folder(self):
        job = self.simulate(*SMALL, "--ranks", 2, "--ranks-per-host", 1)
        first, second = capture_of(job, 0), capture_of(job, 1)
        for path in [*second.glob("PROF_*"), second / "profiler_info_1.json"]:
            path.rename(first / path.name)
        for path in (second / "FRAMEWORK").iterdir():
            with (first / "FRAMEWORK" / path.name).open("ab") as file:
                file.write(path.read_bytes())
        shutil.rmtree(second)
        summary = self.assert_damage(job, "mixed_ranks", "profiler_info_1.json")
        self.assertEqual((only(summary["captures"])["rank"], summary["missing_ranks"]), (None, []))

    def test_two_hosts_of_one_name_are_one_job(self):
        whole = self.simulate(*SMALL, "--ranks", 4, "--ranks-per-host", 2, "--clock-skew", 90)
        for lacking in (), ("hostUid",), ("hostUid", "mac"):
            with self.subTest(lacking):
                job = shutil.copytree(whole, self.folder / f"without{len(lacking)}")
                for path in job.glob("*/PROF_*/*/info.json*"):
                    if path.suffix != ".done":
                        info = {key: value for key, value in read_json(path).items() if key not in lacking}
                        path.write_text(json.dumps({**info, "hostname": "worker"}))
                self.assertIn("worker (of rank 2) is 90.000 s ahead of worker (of rank 0)", self.analyse(job).stdout)
                self.assertEqual(only(self.summary(job)["jobs"])["ranks"], [0, 1, 2, 3])
                self.analyse("trace", job, "-o", job / "t.json")
                self.assertRegex((job / "t.json").read_text(), r'"clock_offset_ns": ?(89999|90000)\d{6}\b')

"""Text stays text, planted links and FIFOs do no harm, and ordinary surroundings change nothing."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest

from support import NPUANALYSE, ROOT, CaptureTest, contents, only, output_of, query, read_csv, read_json

sys.path.append(str(ROOT / "tests/robust"))
import samples  # noqa: E402
import validity  # noqa: E402

HOSTILE = ("=cmd|'/c x'!A1 \" \\ , </script><script>alert(1)</script><!-- ]]> &amp; <b '); DROP TABLE TASK;-- "
           "\x1b[2J\x07\x9b %s%n $(touch made) `touch made` 名 \ufffe").encode() + b"\xff\xc0\xed\xa0\x80"
READABLE = HOSTILE.decode(errors="replace")


def overwrite_names(data):
    """Puts pieces of the hostile text into a binary file, in place of names of the same length."""
    pieces = iter(range(0, 1 << 30, 7))
    return re.sub(rb"aten::\w+|aclnn\w+|\w+\.py\(\d+\): \w+|forward\w*",
                  lambda name: ((HOSTILE + b"\n\r\0") * 3)[next(pieces) % len(HOSTILE):][:len(name[0])], data)


class Text(CaptureTest):
    def hostile_capture(self, sample):
        files = {}
        for path, data in samples.simulated(sample).items():
            if "hash_dic" in path and not path.endswith(".done"):
                data = re.sub(rb"(?m):(?!Memcpy|Notify|Reduce|RDMA).+$", lambda _: b":" + HOSTILE, data)
            elif "type_info_dic" in path:
                data = data.replace(b":acl", b":" + HOSTILE)
            elif "FRAMEWORK" in path or "msproftx" in path:
                data = overwrite_names(data)
            elif path.endswith(("profiler_metadata.json", "host/info.json")):
                data = json.dumps({**json.loads(data), READABLE: [READABLE + "\n\0"], "hostname": READABLE,
                                   "pid_name": READABLE}).encode()
            files[path] = data
        name = os.fsdecode(HOSTILE.replace(b"/", b"") + b"\n")
        return samples.write_folder(self.folder / name, files)

    def run_checked(self, *words):
        run = subprocess.run([NPUANALYSE, *words], capture_output=True, cwd=self.folder, timeout=120)
        self.assertEqual(run.returncode, 0, run.stderr)
        validity.check_terminal(run.stderr + (b"" if "--json" in words else run.stdout))
        validity.check_outputs(self.folder)
        for page in [*self.folder.rglob("*.html"), *self.folder.rglob("*.svg")]:
            self.assertNotIn("<script>alert", page.read_text(encoding="utf-8"))
        self.assertEqual(list(self.folder.rglob("made")), [])
        return run.stdout

    def test_in_every_output_of_a_pytorch_capture(self):
        job = self.hostile_capture("full")
        self.run_checked(job)
        validity.parse_json(self.run_checked(job, "--json"))
        output = output_of(job)
        self.assertIn("'" + READABLE, [row["Name"] for row in read_csv(output / "kernel_details.csv")])
        self.assertIn(READABLE, [event["name"] for event in read_json(output / "trace_view.json")])
        self.assertEqual(query(only(output.glob("ascend*.db")), "SELECT count(*) FROM STRING_IDS WHERE value = ?",
                               READABLE), [(1,)])
        self.assertEqual(read_json(output / "profiler_metadata.json")[READABLE], [READABLE + "\n\0"])

    def test_in_every_output_of_a_bare_capture(self):
        self.run_checked(self.hostile_capture("graph"))

    def test_in_a_flame_graph(self):
        (self.folder / "stacks").write_bytes(b"main;" + HOSTILE + b" 7\n")
        self.run_checked("flame", "stacks", "--folded", "folded.log")


class PlacesTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.raw = samples.simulated("small")
        self.job = samples.write_folder(self.folder / "job", self.raw)
        self.capture = only(self.job.iterdir())

    def path(self, pattern):
        return self.job / next(path for path in self.raw if re.search(pattern, path))


class Planted(PlacesTest):
    def test_links_never_lead_a_write_elsewhere(self):
        self.analyse(self.job)
        victim = samples.write_folder(self.folder / "victim", {"file": b"precious"})
        written = [self.job / path for path in contents(self.job) if path not in self.raw]
        staging = samples.write_folder(output_of(self.job) / ".npuanalyse-staging", {})
        for path in written:
            path.unlink()
            path.symlink_to(victim / "file")
            (staging / f"{path.name}.part").symlink_to(victim / "new")
        self.analyse(self.job, "--force")
        self.assertFalse(any(path.is_symlink() for path in written))
        for folder in staging, staging.parent:
            shutil.rmtree(folder, ignore_errors=True)
            folder.symlink_to(victim)
            self.assertIn("it is a link", self.analyse(self.job, "--force", status=1).stderr)
        self.assertEqual(contents(victim), {"file": b"precious"})

    def test_nor_do_links_below_the_output_folder(self):
        victim = samples.write_folder(self.folder / "victim", {})
        samples.write_folder(self.folder / "out", {})
        (self.folder / "out" / self.capture.name).symlink_to(victim)
        self.assertIn("it is a link", self.analyse(self.job, "-o", self.folder / "out", status=1).stderr)
        self.assertEqual(list(victim.iterdir()), [])

    def test_fifos_and_loops_are_named_and_never_waited_for(self):
        for pattern in r"op_mark", r"task_track.*_0$", r"profiler_info", r"dev_start.log.\d+$", r"stars_soc.*done":
            self.path(pattern).unlink()
            os.mkfifo(self.path(pattern))
        self.path("tensor_info.*_0$").unlink()
        self.path("tensor_info.*_0$").symlink_to(self.path("tensor_info.*_0$"))
        (self.job / "loop").symlink_to(self.job)
        samples.write_folder(self.capture / "ASCEND_PROFILER_OUTPUT", {})
        for name in "npuanalyse_manifest.json", "trace_view.json":
            os.mkfifo(self.capture / "ASCEND_PROFILER_OUTPUT" / name)
        for name in "x.pt.trace.json", "npuanalyse_report.html", "msprof_1.db":
            os.mkfifo(self.job / name)
        captures = self.summary(self.job, status=3)["captures"]
        self.assertEqual(sorted(problem["code"] for capture in captures for problem in capture["problems"]),
                         ["missing_side_file"] * 2 + ["unreadable_file"] * 3)

    def test_no_outdated_database_is_left_to_hide_newer_text(self):
        self.analyse(self.job, "--export", "db")
        self.path("hash_dic.*_0$").write_bytes(self.path("hash_dic.*_0$").read_bytes() + b"1:more\n")
        self.analyse(self.job, "--only", "trace")
        self.assertEqual(list(output_of(self.job).glob("*.db")), [])


class Surroundings(PlacesTest):
    def outputs(self, name, source=None, **options):
        self.analyse(source or self.job, "-o", self.folder / name, **options)
        (output_of(self.folder / name) / "npuanalyse_manifest.json").unlink()
        return contents(output_of(self.folder / name))

    def test_locale_time_zone_and_path_change_nothing(self):
        plain = self.outputs("plain")
        (self.folder / "性能 数据").symlink_to(self.job)
        foreign = {**os.environ, "LC_ALL": "de_DE.UTF-8", "TZ": "CST-8"}
        self.assertEqual(self.outputs("输出 a", self.folder / "性能 数据", env=foreign), plain)

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_another_owners_files_from_a_read_only_folder(self):
        self.folder.chmod(0o755)
        program = shutil.copy(NPUANALYSE, self.folder)
        samples.write_folder(self.folder / "out", {}).chmod(0o777)
        stranger = dict(user=65534, group=65534, umask=0o027, cwd=self.job, capture_output=True, text=True)
        if subprocess.run(["test", "-x", program], **{**stranger, "cwd": "/"}).returncode:
            self.skipTest("the temporary folder is closed to other users")
        self.assertEqual(subprocess.run([program, ".", "-o", "../out"], **stranger).returncode, 0)
        self.assertEqual((output_of(self.folder / "out") / "trace_view.json").stat().st_mode & 0o777, 0o640)
        self.assertIn("Permission denied", subprocess.run([program, "."], **stranger).stderr)
        self.path("task_track.*_0$").chmod(0o600)
        run = subprocess.run([program, ".", "-o", "../out", "--force"], **stranger)
        self.assertEqual((run.returncode, "cannot be read" in run.stderr), (3, True))

    def test_side_files_as_editors_save_them(self):
        plain = self.outputs("plain")
        for encoding in "utf-8-sig", "utf-16":
            for path, data in self.raw.items():
                if not samples.is_raw(path) and not path.endswith(".done"):
                    text = json.dumps(json.loads(data), indent=1) + "\n" if data[:1] == b"{" else data.decode()
                    (self.job / path).write_bytes(text.replace("\n", "\r\n").encode(encoding))
            self.assertEqual(self.outputs(encoding), plain)

    def test_numbers_that_only_python_writes_are_kept_as_text(self):
        self.path("profiler_metadata").write_text(json.dumps({'a " NaN': [float("nan"), float("-inf"), "Infinity"]}))
        self.analyse(self.job)
        metadata = json.loads(only(self.job.rglob("ASCEND_PROFILER_OUTPUT/profiler_metadata.json")).read_text())
        self.assertEqual(metadata['a " NaN'], ["NaN", "-Infinity", "Infinity"])

    def test_json_nested_beyond_the_limit_is_refused(self):
        self.path("profiler_metadata").write_text('{"a":' + "[" * 100000 + "]" * 100000 + "}")
        self.assertEqual(only(only(self.summary(self.job, status=3)["captures"])["problems"])["code"],
                         "invalid_side_file")


class Findings(CaptureTest):
    def test_what_the_fuzzers_found_stays_fixed(self):
        for archive in sorted((ROOT / "testdata/damaged").glob("*.tar.xz")):
            with self.subTest(archive.name):
                folder = samples.write_folder(self.folder / archive.name / "in", samples.unpacked(archive))
                run = subprocess.run([NPUANALYSE, folder, "-o", folder.parent / "out"], capture_output=True, timeout=60)
                self.assertIn(run.returncode, (0, 3), run.stderr)
                self.assertNotIn(b"runtime error", run.stderr)
                validity.check_outputs(folder.parent / "out")

"""An archive gives what its unpacked folder gives, stays as it is, and leaves nothing in the scratch folder."""

import fcntl
import gzip
import io
import json
import lzma
import os
import signal
import struct
import subprocess
import tarfile
import time
import zipfile

from support import NPUANALYSE, ROOT, CaptureTest, contents, only


def tar_member(archive, name, data=b"", **members):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for key, value in members.items():
        setattr(info, key, value)
    archive.addfile(info, io.BytesIO(data))


class ArchiveTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.job = self.unpack("synth-npu-only")
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.inbox = self.folder / "inbox"
        self.inbox.mkdir()

    def run_on(self, *words, status=0):
        run = self.analyse(*words, status=status, env={**os.environ, "TMPDIR": str(self.scratch), "SLURM_TMPDIR": ""})
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.assertNotIn(str(self.scratch), run.stdout + run.stderr)
        return run

    def zip(self, name="run.zip", prefix="", method=zipfile.ZIP_DEFLATED, separator="/"):
        with zipfile.ZipFile(self.inbox / name, "w", method) as archive:
            for member, data in contents(self.job).items():
                archive.writestr((prefix + member).replace("/", separator), data)
        return self.inbox / name

    def tar(self, name, compression="", add=lambda archive: None):
        with tarfile.open(self.inbox / name, f"w:{compression}") as archive:
            add(archive)
            archive.add(self.job, ".")
        return self.inbox / name

    def expected(self):
        self.analyse(self.job, "-o", self.folder / "expected")
        return self.results(self.folder / "expected")

    def results(self, folder):
        files = contents(folder)
        self.assertTrue(any(name.endswith("kernel_details.csv") for name in files))
        return {name: data for name, data in files.items() if "_ascend_pt/" in name}

    def assert_refused(self, path, *phrases):
        before = sorted(self.inbox.iterdir())
        message = only(self.run_on(path, status=1).stderr.splitlines())
        for phrase in (path.name, *phrases):
            self.assertIn(phrase, message)
        self.assertEqual(sorted(self.inbox.iterdir()), before)

    def test_each_kind_gives_the_results_of_the_folder_beside_it(self):
        expected = self.expected()
        for path in (self.zip("a.zip"), self.tar("b.tar"), self.tar("c.tar.gz", "gz"), self.tar("d.txz", "xz"),
                     self.tar("e.TAR.BZ2", "bz2"), self.zip("f"), self.tar("g.zip", "gz"),
                     self.zip("h.zip", separator="\\")):
            before = path.read_bytes()
            self.run_on(path)
            self.assertEqual(self.results(self.inbox / f"{path.name[0]}_analysis"), expected, path.name)
            self.assertEqual(path.read_bytes(), before)

    def test_a_second_run_reuses_and_other_content_loses_nothing(self):
        path, out = self.zip(), self.folder / "out"
        self.run_on(path, "-o", out)
        first = contents(out)
        self.assertTrue(only(json.loads(self.run_on(path, "-o", out, "--json").stdout)["captures"])["reused"])
        self.assertEqual(contents(out), first)
        self.assertEqual(list(self.inbox.iterdir()), [path])
        log = only(self.job.rglob("stars_soc.data.0.slice_0"))
        log.write_bytes(log.read_bytes()[:640])
        self.run_on(self.zip(), "-o", out, status=3)
        table = only(data for name, data in first.items() if name.endswith("kernel_details.csv"))
        self.assertIn(table, contents(out).values())

    def test_top_folders_the_finder_and_names_in_any_encoding(self):
        expected = self.expected()
        path = self.zip(prefix="性能/第一次/")
        with zipfile.ZipFile(path, "a") as archive:
            for member in contents(self.job):
                archive.writestr(f"__MACOSX/性能/第一次/{member}", b"\0\5\26\7")
        capture = only(json.loads(self.run_on(path, "--json").stdout)["captures"])
        self.assertEqual(capture["path"], f"{path}/性能/第一次/{only(self.job.iterdir()).name}")
        self.assertEqual(self.results(self.inbox / "run_analysis/性能/第一次"), expected)

        gbk = "性能".encode("gbk")
        path = self.zip("gbk.zip", prefix="QQQQ/")
        path.write_bytes(path.read_bytes().replace(b"QQQQ/", gbk + b"/"))
        self.run_on(path)
        self.assertEqual(self.results(self.inbox / "gbk_analysis" / os.fsdecode(gbk)), expected)

    def test_members_stay_inside_and_links_are_left_out(self):
        outside = self.folder / "outside"
        outside.mkdir()
        (outside / "mine").write_text("mine")

        def add(archive):
            tar_member(archive, "../../../../outside/up", b"x")
            tar_member(archive, f"{outside}/absolute", b"x")
            tar_member(archive, "door", type=tarfile.SYMTYPE, linkname=str(outside))
            tar_member(archive, "door/through", b"x")
            tar_member(archive, "twin", type=tarfile.LNKTYPE, linkname=str(outside / "mine"))
            tar_member(archive, "twin", b"x")
            tar_member(archive, "pipe", type=tarfile.FIFOTYPE)

        self.assertIn("are left out: 3 (the first is door)", self.run_on(self.tar("run.tar", add=add)).stderr)
        self.assertEqual(contents(outside), {"mine": b"mine"})

    def test_a_file_that_tar_stored_as_a_second_name_is_read(self):
        expected = self.expected()
        os.link(only(self.job.rglob("stars_soc.data.0.slice_0")), self.job / "a_first_name")
        self.assertEqual(self.run_on(self.tar("run.tar"), "-q").stderr, "")
        self.assertEqual(self.results(self.inbox / "run_analysis"), expected)

    def test_cut_archives(self):
        for path in self.zip(), self.tar("a.tar"), self.tar("b.tgz", "gz"), self.tar("c.txz", "xz"):
            path.write_bytes(path.read_bytes()[:path.stat().st_size * 2 // 3])
            self.assert_refused(path, "cut short or damaged")
        path = self.tar("between.tar")
        with tarfile.open(path) as archive:
            end = archive.getmembers()[-1].offset
        path.write_bytes(path.read_bytes()[:end])
        self.assert_refused(path, "end mark is missing")

    def test_a_changed_byte(self):
        plain = self.tar("plain.tar").read_bytes()
        (self.inbox / "run.tgz").write_bytes(gzip.compress(plain, compresslevel=0))
        for path in self.inbox / "run.tgz", self.zip(method=zipfile.ZIP_STORED):
            path.write_bytes(path.read_bytes().replace(b"platform_version", b"platform_versioN", 1))
            self.assert_refused(path, "damaged")

    def test_an_encrypted_zip(self):
        data = bytearray(self.zip().read_bytes())
        data[6] |= 1
        data[data.index(b"PK\1\2") + 8] |= 1
        (self.inbox / "run.zip").write_bytes(data)
        self.assert_refused(self.inbox / "run.zip", "is encrypted")

    def test_a_method_that_libarchive_lacks(self):
        data = bytearray(self.zip().read_bytes())
        data[8] = data[data.index(b"PK\1\2") + 10] = 9  # Deflate64
        (self.inbox / "run.zip").write_bytes(data)
        self.assert_refused(self.inbox / "run.zip", "unpack it yourself")

    def test_too_many_bytes_or_members(self):
        info = tarfile.TarInfo("zeros")
        info.size = 3 << 30
        (self.inbox / "large.txz").write_bytes(lzma.compress(info.tobuf() + bytes(1 << 20)))
        self.assert_refused(self.inbox / "large.txz", "more than 1.0 GiB")

        data = bytearray(self.zip().read_bytes())
        for place in 22, data.index(b"PK\1\2") + 24:
            struct.pack_into("<I", data, place, 3 << 30)
        (self.inbox / "run.zip").write_bytes(data)
        self.assert_refused(self.inbox / "run.zip", "more than 1.0 GiB")

        folder = tarfile.TarInfo(".")
        folder.type = tarfile.DIRTYPE
        (self.inbox / "many.tgz").write_bytes(gzip.compress(folder.tobuf() * 200001 + bytes(1024), compresslevel=1))
        self.assert_refused(self.inbox / "many.tgz", "more than 200000 files and folders")

    def test_messages_name_members(self):
        for path in (*self.job.rglob("info.json"), *self.job.rglob("info.json.0")):
            path.write_text('{"platform_version": "21"}')
        path = self.zip()
        for words in (path,), ("trace", path, "-o", self.folder / "t.json"), ("diff", path, path):
            run = self.run_on(*words, "--json", status=1)
            self.assertIn(f"{path}/{only(self.job.iterdir()).name}/PROF_", run.stderr)
            self.assertEqual(json.loads(run.stdout)["status"], "failed")

    def test_a_signal_leaves_no_scratch(self):
        path, out = self.zip(), self.folder / "held" / "trace.json"
        out.parent.mkdir()
        held = os.open(out.parent, os.O_RDONLY)
        self.addCleanup(os.close, held)
        fcntl.flock(held, fcntl.LOCK_EX)  # trace waits for this, with the archive unpacked
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            with subprocess.Popen([NPUANALYSE, "trace", path, "-o", out, "--scratch", self.scratch],
                                  stderr=subprocess.PIPE,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                while not list(self.scratch.glob("*/0/run/*")) and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(number)
                process.communicate(timeout=60)
            self.assertEqual((process.returncode, list(self.scratch.iterdir())), (-number, []))

    def test_trace_and_diff(self):
        self.job = self.unpack("synth-train-full")
        path, trace = self.zip(), self.folder / "t.json"
        self.analyse("trace", self.job, "-o", self.folder / "expected.json")
        self.run_on("trace", path, "-o", trace)
        self.assertEqual(trace.read_bytes(), (self.folder / "expected.json").read_bytes())
        self.assertIn("it is an input", self.run_on("trace", path, "-o", path, status=1).stderr)
        other = self.tar("other.tgz", "gz")
        self.run_on("diff", path, other, "--fail-above", "0%")
        self.assertEqual(sorted(self.inbox.iterdir()), [other, path])

    def test_flame(self):
        samples, path = ROOT / "testdata/perf/c_fp.txt", self.inbox / "run.zip"
        self.analyse("flame", samples, "-o", self.folder / "a.svg")
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(samples, "top/samples")
        self.run_on("flame", path, "-o", self.folder / "b.svg")
        self.assertEqual((self.folder / "b.svg").read_bytes(), (self.folder / "a.svg").read_bytes())
        self.assertIn("it is the input", self.run_on("flame", path, "-o", path, status=1).stderr)

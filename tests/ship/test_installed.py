"""The product as users get it: installed from a clone, from the packages, and as one static program.

Run by .ci/ship, as root, after `make deb rpm static dist`.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import BUILD, ROOT, CaptureTest, only, output_of, read_csv  # noqa: E402
from test_completion import commands, options_of  # noqa: E402

DIST = BUILD / "dist"
NOBODY = 65534
MARKED_UP = """
import npucollect
with npucollect.span("from Python"):
    pass
"""
MARKED_UP_C = """
#include <npucollect.h>
int main(void) { npucollect_event(NPUCOLLECT_INFO, "default", "from C", 0, 0); return 0; }
"""


class InstalledTest(CaptureTest):
    def run_as_user(self, *command, **variables):
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.folder], check=True)
        run = subprocess.run(command, cwd=self.folder, user=NOBODY, group=NOBODY, extra_groups=[], text=True,
                             env={"PATH": "/usr/bin:/bin", "HOME": str(self.folder), **variables}, capture_output=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        return run.stdout

    def check_analysis(self, *command, **variables):
        raw = self.unpack("synth-level0")
        self.run_as_user(*command, raw, **variables)
        expected = read_csv(only((raw.parent / "expected").rglob("kernel_details.csv")))
        self.assertEqual([row["Name"] for row in read_csv(output_of(raw) / "kernel_details.csv")],
                         [row["Name"] for row in expected])
        shutil.rmtree(raw.parent)

    def check_capture(self, prefix, name, *job, **variables):
        self.run_as_user(prefix / "bin/npucollect", "-o", "prof", "--device", "none", "--", *job, **variables)
        self.run_as_user(prefix / "bin/npuanalyse", "prof")
        self.assertIn(name, only((self.folder / "prof").rglob("spans.csv")).read_text())
        shutil.rmtree(self.folder / "prof")

    def check_installation(self, prefix, lib="lib", python_path="share/npuprof/python"):
        self.check_analysis(prefix / "bin/npuanalyse")
        self.check_analysis("python3", "-c", "import npucollect, sys; npucollect.analyse(sys.argv[1])",
                            PYTHONPATH=str(prefix / python_path))
        self.check_capture(prefix, "from Python", "python3", "-c", MARKED_UP)
        (self.folder / "job.c").write_text(MARKED_UP_C)
        self.run_as_user("sh", "-c", "cc job.c $(pkg-config --cflags --libs npucollect) -o job",
                         PKG_CONFIG_PATH=str(prefix / lib / "pkgconfig"))
        self.check_capture(prefix, "from C", "./job", LD_LIBRARY_PATH=str(prefix / lib))
        for program in ("npuanalyse", "npucollect"):
            self.assertTrue(list(prefix.glob(f"share/man/man1/{program}.1*")))
            self.assertTrue((prefix / "share/bash-completion/completions" / program).is_file())
        self.assertTrue((prefix / "share/npuprof/npuanalyse.sbatch").is_file())

    def test_a_user_installs_from_a_clone_deletes_it_and_moves_the_installation(self):
        subprocess.run(["git", "clone", "-q", ROOT.as_uri(), self.folder / "clone"], check=True)
        make = ["make", "-C", "clone", f"-j{len(os.sched_getaffinity(0))}", "WERROR=1", "CFLAGS=-O2"]
        self.run_as_user(*make, "install", "PREFIX=~/first place")

        staged = self.folder / "staged"
        (staged / "usr/bin").mkdir(parents=True)
        (staged / "usr/bin/other").touch()
        self.run_as_user(*make, "install", f"DESTDIR={staged}", "PREFIX=/usr")
        self.run_as_user("python3", "-c", "import npucollect", PYTHONPATH=str(staged / "usr/share/npuprof/python"))
        self.run_as_user(*make, "uninstall", f"DESTDIR={staged}", "PREFIX=/usr")
        self.assertEqual([path.name for path in staged.rglob("*") if not path.is_dir() or "npu" in path.name],
                         ["other"])

        shutil.rmtree(self.folder / "clone")
        self.check_installation((self.folder / "first place").rename(self.folder / "moved"))

    def test_the_deb(self):
        package = only(DIST.glob("*.deb"))
        self.assertIn("libsqlite3-0", subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True))
        subprocess.run(["dpkg-deb", "-x", package, self.folder], check=True)
        self.check_installation(self.folder / "usr", python_path="lib/python3/dist-packages")

    def test_the_rpm(self):
        package = only(DIST.glob("*.rpm"))
        self.assertIn("libsqlite3.so", subprocess.check_output(["rpm", "-qp", "--requires", package], text=True))
        subprocess.run(["rpm", "-i", "--root", self.folder, "--nodeps", "--noscripts", package], check=True,
                       capture_output=True)
        self.check_installation(self.folder / "usr", lib="lib64")

    def test_the_static_program_needs_no_library(self):
        program = shutil.copy(DIST / "npuanalyse", self.folder)
        self.assertNotIn("NEEDED", subprocess.check_output(["readelf", "-d", program], text=True))
        self.check_analysis(program)
        raw = self.unpack("synth-bare").rename(self.folder / "性能")
        for kind in "zip", "xztar":
            self.run_as_user(program, shutil.make_archive(self.folder / kind, kind, self.folder, raw.name))
            self.assertTrue(list((self.folder / f"{kind}_analysis/性能").rglob("op_summary_*.csv")))

    def test_the_source_archive_holds_every_tracked_file(self):
        tracked = subprocess.check_output(["git", "ls-tree", "-rz", "--name-only", "HEAD"], cwd=ROOT, text=True)
        with tarfile.open(only(DIST.glob("*.tar.gz"))) as archive:
            self.assertEqual({entry.name.partition("/")[2] for entry in archive if not entry.isdir()},
                             set(tracked.split("\0")[:-1]))

    def test_the_library_exports_only_its_api(self):
        symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", BUILD / "lib/libnpucollect.so"], text=True)
        header = (ROOT / "collect/npucollect.h").read_text()
        self.assertIn("npucollect_start", symbols.split())
        self.assertEqual([name for name in symbols.split() if not re.search(rf"\b{name}\b", header)],
                         ["MsprofNotifySetDevice"])  # CANN's, which the library interposes

    def test_the_man_pages_name_every_option(self):
        for command in commands():
            page = ROOT / "docs/man" / f"{command[0]}.1"
            text = re.sub(".\b", "", subprocess.check_output(["mandoc", "-Tascii", "-Wwarning,stop", page], text=True))
            self.assertEqual(options_of(command) - set(re.findall(r"-[\w-]+", text)), set(), command)

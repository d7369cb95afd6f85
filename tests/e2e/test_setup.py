"""make and make setup on a machine that lacks packages, played by a PATH of stand-ins that install nothing."""

import shutil
import subprocess

from support import ROOT, CaptureTest

# Fails for the headers that are listed in `absent`.
COMPILER = 'grep -q -F -f "$HERE/absent" && exit 1; exit 0'
MANAGER = 'echo "${0##*/} $*" >>"$HERE/log"; case "$*" in *install*) echo "$UNOBTAINABLE" >"$HERE/absent" ;; esac'


class SetupTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.programs = self.folder / "bin"
        self.programs.mkdir()
        for name in "make sh env sed grep sort paste find mkdir touch echo true".split():
            (self.programs / name).symlink_to(shutil.which(name))
        for name in "tar xz python3 pkg-config".split():
            self.stand_in(name, "true")
        self.stand_in("cc", COMPILER)
        self.stand_in("id", "echo 0")
        (self.folder / "absent").write_text("jansson.h\nCUnit\n")
        (self.folder / "log").touch()

    def stand_in(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)

    def make(self, *words, status=0, unobtainable="nothing"):
        run = subprocess.run(["make", f"BUILD={self.folder}/build", *words], cwd=ROOT, capture_output=True, text=True,
                             env={"PATH": str(self.programs), "HERE": str(self.folder), "UNOBTAINABLE": unobtainable})
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def log(self):
        return (self.folder / "log").read_text().splitlines()

    def test_plain_make_names_what_it_lacks_and_installs_nothing(self):
        self.stand_in("apt-get", MANAGER)
        self.assertEqual(self.make("-j8", status=2).stderr.count("Missing packages: libjansson-dev\n"), 1)
        self.assertEqual(self.log(), [])

    def test_setup_installs_only_what_is_missing_and_only_once(self):
        self.stand_in("apt-get", MANAGER)
        self.make("setup")
        self.make("setup")
        self.assertEqual(self.log(), ["apt-get -q update",
                                      "apt-get -q install -y --no-install-recommends libcunit1-dev libjansson-dev"])

    def test_later_goals_see_the_flags_of_what_setup_installed(self):
        self.stand_in("apt-get", MANAGER)
        self.stand_in("pkg-config", '[ -s "$HERE/log" ] && echo -I/installed/libxml2')
        self.assertIn("/installed/libxml2", self.make("-j8", "compile-flags", "setup").stdout)

    def test_a_user_on_openeuler_goes_through_sudo(self):
        self.stand_in("dnf", MANAGER)
        self.stand_in("id", "echo 1000")
        self.assertIn("Have root run: dnf install CUnit-devel jansson-devel", self.make("setup", status=2).stderr)
        self.stand_in("sudo", 'echo sudo >>"$HERE/log"; "$@"')
        self.make("setup")
        self.assertEqual(self.log(), ["sudo", "dnf install -y --setopt=strict=0 CUnit-devel jansson-devel"])

    def test_a_package_that_cannot_be_had_stops_the_later_goals(self):
        self.stand_in("dnf", MANAGER)
        run = self.make("setup", "compile-flags", status=2, unobtainable="jansson.h")
        self.assertIn("Still missing: jansson-devel\n", run.stderr)
        self.assertNotIn("-std=", run.stdout)

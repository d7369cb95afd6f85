"""Whole answers as expected text, so that a change of wording is reviewed. ACCEPT=1 rewrites the files in answers/.

The figures in them are checked elsewhere, against the simulator's truth.
"""

import os
import shutil
from pathlib import Path

from support import CaptureTest, capture_of, only

ANSWERS = Path(__file__).with_name("answers")
SMALL = ("--layers", 1)


class Wording(CaptureTest):
    maxDiff = None

    def expect(self, name, *words, status=0, verb=()):
        """Compares what is said of the folder `job`, up to the lines about files."""
        said = self.analyse(*verb, "job", *words, status=status, cwd=self.folder).stdout.split("\nRead ")[0]
        if os.environ.get("ACCEPT"):
            (ANSWERS / f"{name}.txt").write_text(said, encoding="utf-8")
        self.assertEqual(said, (ANSWERS / f"{name}.txt").read_text(encoding="utf-8"))

    def test_a_healthy_rank(self):
        self.simulate(*SMALL, "--memory")
        self.expect("healthy")

    def test_a_late_rank_and_a_slow_link(self):
        self.simulate(*SMALL, "--ranks", 8, "--late-rank", 5, "--slow-link", "1-3", "--stacks")
        self.expect("late_rank")
        self.expect("filtered", "--ranks", "2,6", "-o", "part")

    def test_a_late_rank_without_data(self):
        job = self.simulate(*SMALL, "--ranks", 4, "--tp", 1, "--late-rank", 2)
        shutil.rmtree(capture_of(job, 2))
        self.expect("late_rank_without_data")

    def test_a_late_rank_at_level_0(self):
        self.simulate(*SMALL, "--ranks", 4, "--late-rank", 2, "--level", 0)
        self.expect("level_0")

    def test_a_pipeline_with_slow_kernels(self):
        self.simulate(*SMALL, "--ranks", 4, "--tp", 1, "--pp", 4, "--slow-kernel", "MatMulV2:1.5:2")
        self.expect("pipeline")

    def test_a_leak(self):
        self.simulate(*SMALL, "--memory", "--stacks", "--steps", 4, "--leak-mib", 8)
        self.expect("leak")
        self.expect("memory", verb=("memory",))

    def test_a_slow_host(self):
        self.simulate(*SMALL, "--slow-host", 20, "--stacks")
        self.expect("slow_host")

    def test_a_server_without_step_marks(self):
        shutil.rmtree(self.simulate("--serve", 3, "--seed", 2) / "Trace_Service")
        self.expect("unmarked_server")
        self.expect("steps", "--steps", "0-5", verb=("steps",))

    def test_garbage_collection(self):
        self.simulate(*SMALL, "--gc")
        self.expect("garbage_collection")

    def test_a_slow_host_without_operators(self):
        self.simulate(*SMALL, "--slow-host", 20, "--bare")
        self.expect("no_operators")

    def test_replicas_on_dummy_batches(self):
        self.simulate(*SMALL, "--ranks", 4, "--tp", 1, "--dummy-replicas", 2)
        self.expect("uneven_load")

    def test_two_devices(self):
        self.simulate(*SMALL, "--second-device")
        self.expect("two_devices")

    def test_no_device(self):
        self.simulate(*SMALL, "--cpu-only", "--stacks")
        self.expect("no_device")

    def test_a_cut_task_log(self):
        log = only(self.simulate(*SMALL, "--steps", 6).rglob("stars_soc*slice_0"))
        os.truncate(log, log.stat().st_size // 2 + 1)
        self.expect("damaged", status=3)

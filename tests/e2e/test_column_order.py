"""A column that is flagged as sorted is sorted, whichever input filled it."""

import re
import subprocess
import tarfile

from support import BUILD, ROOT, CaptureTest

ORDER = re.compile(r"^order: (\S+) (\w+) (\w+)$", re.MULTILINE)
# Between them they have every kind of record, two devices in one capture, and ids that wrap.
CHOSEN_CASES = ("train-full", "bare-full", "second-device", "graph", "wrap", "mc2", "ai-cpu-collectives", "ai-cpu-15",
                "samplers", "samplers-15", "mstx-gc", "pipeline", "level0", "no-queue", "device-blocks", "l2",
                "platform-1", "generation-g1")


class ColumnOrderTest(CaptureTest):
    def orders(self, *inputs):
        """The set of (column, flag, order) over all passes of all inputs."""
        seen = set()
        for number, path in enumerate(inputs):
            run = subprocess.run([BUILD / "tests" / "order_check", path, "-o", self.folder / f"out{number}"],
                                 capture_output=True, text=True, errors="replace", timeout=120)
            self.assertIn(run.returncode, (0, 3), ORDER.sub("", run.stderr).strip())
            seen.update(ORDER.findall(run.stderr))
        return seen

    def assert_flags_hold(self, seen, *among):
        self.assertEqual(sorted(column for column, *state in seen if state == ["flagged", "falls"]), [])
        for column in among:
            self.assertIn((column, "flagged", "ascends"), seen)

    def test_raw_captures(self):
        seen = self.orders(*(self.unpack(f"synth-{case}") for case in CHOSEN_CASES))
        self.assert_flags_hold(seen, "task_issue.time", "issued_task.time", "memory_level.time")
        # The check can tell: kernels are by device first, so with two devices their starts fall.
        self.assertIn(("kernel_detail.start", "unflagged", "falls"), seen)

    def test_the_vendors_results(self):
        inputs = [self.unpack(f"synth-{case}").with_name("expected") for case in ("train-full", "second-device")]
        self.assert_flags_hold(self.orders(*inputs), "op_time.op")

    def test_npucollects_streams_and_pytorchs_traces(self):
        for archive in ("collected/job.tar.xz", "released/0.1/collected.tar.xz"):
            with tarfile.open(ROOT / "testdata" / archive) as packed:
                packed.extractall(self.folder / "collected")
        seen = self.orders(self.folder / "collected", ROOT / "testdata" / "torch")
        self.assert_flags_hold(seen, "activity.start", "network_rate.device", "memory_bandwidth.end")

"""The outputs for simulated captures against what the vendor's parser made of them. CI runs every case."""

import subprocess
import sys

from support import NPUANALYSE, ROOT, TOOLS, CaptureTest, contents, output_of, query


class VendorCases(CaptureTest):
    def conform(self, case):
        run = subprocess.run([sys.executable, "-B", TOOLS / "conform", NPUANALYSE, case,
                              "--waivers", ROOT / "testdata" / "waivers.json"], capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def test_npu_activity_only(self):
        self.conform("synth-npu-only")

    def test_a_bare_prof_folder(self):
        self.conform("synth-bare")

    def test_training_with_everything_recorded(self):
        self.conform("synth-train-full")

    def test_samplers_but_for_the_waived_columns(self):
        self.conform("synth-samplers-bare")

    def test_a_compiled_graph(self):
        self.conform("synth-compiled-graph")

    def test_the_hosts_samplers(self):
        self.conform("synth-host-system")

    def test_the_oldest_generation(self):
        self.conform("synth-generation-g1")


class SameBytes(CaptureTest):
    def outputs(self, job, name, *options):
        self.analyse(job, "-o", self.folder / name, *options)
        return contents(self.folder / name)

    def test_threads_memory_and_place_change_nothing(self):
        job = self.simulate("--world", 4, "--layers", 6, "--micro-batches", 4, "--stacks", "--shapes", "--memory",
                            "--pmu", "--mstx")
        alone = self.outputs(job, "alone", "-j1")
        self.assertGreater(len(alone), 15)
        self.assertEqual(self.outputs(job, "threads", "-j8"), alone)
        self.assertEqual(self.outputs(job, "spilled", "-j3", "--memory", "32M"), alone)
        self.assertEqual(self.outputs(job.rename(self.folder / "moved"), "elsewhere"), alone)

    def test_the_db_export_has_the_same_databases_as_the_text_export(self):
        job = self.unpack("synth-train-full")
        text, db = self.outputs(job, "text"), self.outputs(job, "db", "--export", "db")
        databases = [name for name in db if name.endswith(".db")]
        self.assertEqual(len(databases), 2)
        for name in databases:
            self.assertEqual(db[name], text[name])
        self.assertEqual(query(output_of(self.folder / "db") / "analysis.db", "PRAGMA integrity_check"), [("ok",)])

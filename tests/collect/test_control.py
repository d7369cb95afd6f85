"""Limits, and the settings file that switches capture while the job runs."""

import json
import signal
import time

import streams
from harness import JOB, NPUCOLLECT, CollectorTest, manifest, span_names


class Limits(CollectorTest):
    def test_delay_and_duration(self):
        self.collect("--host-usage --delay 1.5 --duration 1.5 --", JOB, "span=early until=1 span=in until=0 span=late")
        self.assertEqual(span_names(self.folder()), ["in"])
        self.assertEqual(self.finished("_ascend_pt"), ["time limit"])

    def test_steps(self):
        self.collect("--device none --steps 3 --", JOB, "steps=10")
        self.assertEqual(span_names(self.folder()), ["work"] * 3)
        self.assertEqual([step.number for step in streams.read(self.folder() / "events.bin", "step")], [1, 2, 3])

    def test_a_worker_that_never_steps_stops_with_the_others(self):
        script = '"$0" span=idle touch=ready until=0 span=late & "$0" await=ready steps=5 await=go; wait'
        job = self.start("--host-usage --steps 2 -- sh -c", [script], JOB)
        self.wait_until(lambda: self.finished() and len(self.finished("_ascend_pt")) == 2)
        self.touch("go")
        self.finish(job)
        self.assertEqual(sorted(map(span_names, self.folders())), [["idle"], ["work", "work"]])
        self.assertEqual(self.finished() + self.finished("_ascend_pt"), ["step limit"] * 3)
        self.assertEqual(list(self.out.glob(".*.steps")), [])

    def test_size_counts_every_process(self):
        script = '"$0" spans=300 until=0 & "$0" spans=300 until=0; wait'
        self.collect("--device none --max-size 100K -- sh -c", [script], JOB)
        self.assertEqual(self.finished("_ascend_pt"), ["size limit"] * 2)

    def test_with_no_job_it_ends_by_itself_or_when_interrupted(self):
        self.collect("--host-usage --duration 0.3")
        self.collect("--host-usage-rate 50 --max-size 3K")
        sampler = self.start("--host-usage")
        self.wait_until(lambda: len(self.folders("_host")) == 3)
        sampler.send_signal(signal.SIGINT)
        self.finish(sampler)
        self.assertEqual(self.finished(), ["time limit", "size limit", "interrupted"])


class SettingsFile(CollectorTest):
    def test_three_switchings_give_three_captures(self):
        verbs = " ".join(f"until=1 levels=s touch=on{cycle} until=0 touch=off{cycle}" for cycle in range(3))
        job = self.start("--host-usage --config", self.config, "--", JOB, "span=early touch=ready", verbs, "await=go")
        self.wait_for("ready")
        self.assertEqual(json.loads(self.config.read_text()), {"enable": 0})
        for cycle, extra in enumerate([{}, {"profiler_level": "ERROR"}, {"domain": "Request", "profiler_level": 40}]):
            self.configure(enable=1, **extra)
            self.wait_for(f"on{cycle}")
            self.wait_until(lambda: len(self.folders("_host")) == cycle + 1)
            self.configure(enable=0)
            self.wait_for(f"off{cycle}")
            self.wait_until(lambda: len(self.finished()) == cycle + 1)
        self.touch("go")
        self.finish(job)
        self.assertEqual([len(span_names(folder)) for folder in self.folders()], [4, 2, 4])
        self.assertEqual(self.finished() + self.finished("_ascend_pt"), ["switched off"] * 6)

    def test_a_half_written_or_missing_file_changes_nothing(self):
        self.configure(enable=1)
        with open(self.scratch / "said", "w") as said:
            job = self.start("--device none --config", self.config, JOB, "span=a touch=ready await=go span=b",
                             stderr=said)
        self.wait_for("ready")
        self.config.unlink()
        time.sleep(0.3)
        self.config.write_text('{"enable": 0, "doma')
        self.wait_until(lambda: "the settings stay as they were" in (self.scratch / "said").read_text())
        self.touch("go")
        self.finish(job)
        self.assertEqual(span_names(self.folder()), ["a", "b"])
        self.assertEqual((self.scratch / "said").read_text().count(f"{self.config}: line 1"), 1)

    def test_a_limit_leaves_the_file_alone_and_saving_it_again_starts_anew(self):
        self.configure(enable=1, profiler_step_num=2, prof_dir=self.out.name)
        saved = self.config.read_text()
        job = self.spawn(JOB, "steps=5 touch=ready until=1 steps=5", env={"SERVICE_PROF_CONFIG_PATH": str(self.config)})
        self.wait_until(lambda: self.finished("_ascend_pt"))
        self.wait_for("ready")
        self.assertEqual(self.config.read_text(), saved)
        self.config.write_text(saved)
        self.finish(job)
        steps = [[step.number for step in streams.read(folder / "events.bin", "step")] for folder in self.folders()]
        self.assertEqual(steps, [[1, 2], [6, 7, 8]])  # two whole steps, after the one that was under way

    def test_time_limit_rates_and_folder(self):
        self.configure(enable=0)
        sampler = self.spawn(NPUCOLLECT, "--host-usage", env={"SERVICE_PROF_CONFIG_PATH": str(self.config)})
        self.wait_for("profiling_data")
        self.configure(enable=1, timelimit=1, host_system_usage_freq=-1, npu_memory_usage_freq=20,
                       prof_dir=str(self.out))
        self.wait_until(self.finished)
        sampler.terminate()
        self.finish(sampler)
        self.assertEqual((self.finished(), manifest(self.folder("_host"))["sources"]), (["time limit"], ["npu-memory"]))

    def test_level_changes_at_once_and_callbacks_follow(self):
        self.configure(enable=1, profiler_level="ERROR")
        job = self.start("--device none --config", self.config, JOB, "callbacks levels=a touch=ready await=go levels=b")
        self.wait_for("ready")
        self.configure(enable=1, profiler_level="INFO", domain="Request", metric_enable=1)
        self.assertEqual([job.stdout.readline(), job.stdout.readline()],
                         ["callback capture start\n", "callback metrics start\n"])
        self.touch("go")
        self.assertEqual(self.finish(job).stdout, "callback metrics stop\ncallback capture stop\n")
        spans = streams.read(self.folder() / "events.bin", "span")
        self.assertEqual([(span.name, span.domain, span.level) for span in spans],
                         [("a", "Request", 10), ("a", "KVCache", 10), ("b", "Request", 10), ("b", "Request", 20)])

    def test_a_file_that_is_wrong_from_the_start_is_warned_of_at_once(self):
        self.configure(enable=1, profiler_level="loud")
        self.assertIn('"profiler_level": expected one of',
                      self.collect("--device none --config", self.config, JOB).stderr)

    def test_a_file_that_cannot_be_made_is_an_error(self):
        self.assertIn("settings file", self.collect("--host-usage --config no/such/file", status=1).stderr)

"""ACL profiling and mspti, over fakes that check the call order."""

import signal
import struct
import time

import streams
from harness import JOB, CollectorTest, manifest, needs_plain_build, span_names

ACL_END = ["Stop", "DestroyConfig", "Finalize"]


class Acl(CollectorTest):
    def run_until_started(self, *options, faults=""):
        job = self.start(*options, "--", JOB, "device=3 await=go", faults=faults)
        self.wait_until(lambda: "Start" in self.calls())
        self.touch("go")
        return self.finish(job)

    def test_it_starts_once_a_device_is_set(self):
        self.run_until_started("--device acl")
        self.assertEqual(self.calls(),
                         ["Init", "CreateConfig devices=3 metrics=255 flags=0x801", "Start"] + ACL_END)
        self.assertEqual(len(list(self.folder().glob("PROF_*"))), 1)
        self.assertEqual((manifest(self.folder())["devices"], manifest(self.folder())["sources"]), ([3], ["acl"]))

    def test_an_exit_while_it_starts_stops_it_in_time(self):
        self.run_until_started("--device acl", faults="acl_slow_start")
        self.assertEqual(self.calls()[-4:], ["Start"] + ACL_END)

    def test_a_process_with_no_device_leaves_nothing(self):
        self.collect("--device acl --", JOB, "sleep=200")
        self.assertEqual((self.calls(), self.folders()), ([], []))

    def test_level_and_metrics(self):
        self.run_until_started("--device auto --aic-metrics memory --l2-cache --mstx")
        self.assertIn("CreateConfig devices=3 metrics=2 flags=0xb7", self.calls())

    def test_level_two(self):
        self.run_until_started("--device acl --level 2")
        self.assertIn("CreateConfig devices=3 metrics=1 flags=0x12f", self.calls())

    def test_a_device_that_was_set_before_the_capture_began(self):
        self.env["ASCEND_HOME_PATH"] = self.env["ASCEND_HOME_PATH"].replace("cann-9.0", "cann-8.5")
        self.assertIn("acl: CANN's profile of device 3", self.run_until_started("--device acl --delay 0.3").stderr)

    def test_a_change_of_devices_restarts_it(self):
        job = self.start("--device acl --", JOB, "device=0 await=a device=2 await=b reset=0 await=c reset=2 await=d")
        for file, call, count in (("a", "Start", 1), ("b", "Start", 2), ("c", "Start", 3), ("d", "Finalize", 3)):
            self.wait_until(lambda: self.calls().count(call) >= count)
            self.touch(file)
        self.finish(job)
        self.assertIn("CreateConfig devices=0,2 metrics=255 flags=0x801", self.calls())
        self.assertEqual([len(list(folder.glob("PROF_*"))) for folder in self.folders()], [1, 1, 1])

    def test_the_settings_file_picks_flags_and_a_time_limit(self):
        self.configure(enable=1, acl_task_time=1, acl_prof_task_time_level="L1;0.2")
        job = self.start("--host-usage --config", self.config, "--", JOB, "device=1 await=go span=later",
                         faults="acl_no_host")
        self.wait_until(lambda: "Finalize" in self.calls())
        self.touch("go")
        self.assertIn("cannot sample the host", self.finish(job).stderr)
        self.assertIn("CreateConfig devices=1 metrics=255 flags=0x83", self.calls())
        self.assertEqual(span_names(self.folder()), ["later"])

    @needs_plain_build
    def test_ranks_under_a_launcher_and_one_samples_the_host(self):
        launcher = 'for r in 0 1 2; do RANK=$r "$0" device=$r await=go & done; wait'
        job = self.start("--device acl --host-usage-rate 5 -- sh -c", [launcher], JOB)
        self.wait_until(lambda: self.calls().count("Start") == 3)
        self.touch("go")
        self.finish(job)
        self.assertEqual(sorted((each["rank"], each["devices"]) for each in map(manifest, self.folders())),
                         [(0, [0]), (1, [1]), (2, [2])])
        self.assertEqual([call for call in self.calls() if call.startswith("SetConfig")],
                         ["SetConfig 9 cpu,mem", "SetConfig 10 5"])

    def test_failures_are_warnings(self):
        for fault, message in {"acl_busy": "100042: another profiler", "acl_no_config": "refused flags 0x801",
                               "acl_start_fails": "aclprofStart failed",
                               "acl_stop_fails": "aclprofStop failed"}.items():
            result = self.collect("--device acl --", JOB, "device=0 span=s exit=5", faults=fault, status=5)
            self.assertIn(message, result.stderr)
            self.assertIn(message, manifest(self.folders()[-1])["warnings"][0])

    def test_a_hanging_library_does_not_hold_up_the_job(self):
        job = self.start("--device acl --", JOB, "span=s device=0 await=go stop raise=9", faults="acl_hang")
        self.wait_until(lambda: "Start" in self.calls())
        self.touch("go")
        self.assertEqual(self.finish(job, -signal.SIGKILL).stdout, "stop 2\n")


class BrokenLibraries(CollectorTest):
    def test_a_named_library_that_cannot_work_stops_us_before_the_job(self):
        for mode in ("acl", "mspti"):
            result = self.collect(f"--device {mode} touch ran", env={"ASCEND_HOME_PATH": "/nowhere"}, status=1)
            self.assertIn("ASCEND_HOME_PATH", result.stderr)
            result = self.collect(f"--device {mode} touch ran", faults=f"{mode}_abort", status=1)
            self.assertIn("fails in a process that loads it (Aborted", result.stderr)
        self.assertFalse((self.scratch / "ran").exists())

    def test_auto_takes_what_works(self):
        self.assertIn("capturing mspti", self.collect("--device auto", JOB, faults="acl_abort").stderr)
        result = self.collect("--device auto", JOB, "span=s exit=4", faults="acl_abort mspti_abort", status=4)
        self.assertIn("not on this host: acl, mspti", result.stderr)

    def test_the_settings_file_cannot_make_the_job_load_one(self):
        for mode in (1, 2):
            self.configure(enable=1, acl_task_time=mode)
            result = self.collect("--host-usage --config", self.config, JOB, "span=s", faults="acl_abort mspti_abort")
            self.assertIn("cannot be loaded on this host", result.stderr)

    @needs_plain_build
    def test_nor_without_a_supervisor(self):
        self.configure(enable=1, acl_task_time=2, prof_dir=str(self.out))
        env = {"SERVICE_PROF_CONFIG_PATH": str(self.config)}
        self.assertIn("ends a process that loads it", self.execute(JOB, "span=s", env=env, faults="mspti_abort").stderr)
        self.execute(JOB, "span=s everything", env=env)
        kinds = {record.kind for record in streams.read(self.folders()[1] / "mspti.bin", "mspti")}
        self.assertEqual(kinds, {1, 3, 8, 9, 10, 12})  # the others need mspti to be preloaded


class Mspti(CollectorTest):
    def activities(self):
        return streams.read(self.folder() / "mspti.bin", "mspti")

    def test_every_kind_arrives_with_its_strings(self):
        before = time.time_ns()
        self.collect("--device mspti --", JOB, "launch=MatMul everything")
        by_kind = {}
        for record in self.activities():
            by_kind.setdefault(record.kind, record)
        self.assertEqual({kind: record.texts for kind, record in by_kind.items()}, {
            1: ["forward", "model"], 2: ["KERNEL_AIVEC", "MatMul"], 3: ["MatMul"], 4: ["HcclAllReduce", "group_0"],
            5: [], 6: [], 7: [], 8: [], 9: ["MESH-RING", "hcom_allReduce_", "group_0"],
            10: ["aclrtSynchronizeStream"], 11: ["MatMul"], 12: ["StreamSynchronize"]})
        start, end, *rest = struct.unpack_from("<QQIIQQQ", by_kind[2].raw, 4)
        self.assertEqual((start > before, end - start, rest), (True, 20000, [3, 7, 1, 0, 0]))
        self.assertEqual(self.calls(), ["Subscribe", "Register", "Unsubscribe"])
        self.assertEqual(manifest(self.folder())["devices"], [3])

    def test_an_old_release_gives_what_it_has(self):
        self.collect("--device mspti --", JOB, "launch=Add everything", faults="mspti_old")
        self.assertEqual({record.kind for record in self.activities()}, {1, 2, 3})

    def test_filters(self):
        self.collect("--device mspti --kernel-filter Mul;Conv --api-filter Add", JOB,
                     "launch=MatMul launch=Add launch=mul")
        self.assertEqual([(record.kind, record.texts[-1]) for record in self.activities()],
                         [(2, "MatMul"), (11, "Add"), (3, "Add")])

    def test_full_buffers_come_on_other_threads(self):
        self.collect("--device mspti --", JOB, "launches=10000")
        activities = self.activities()
        self.assertEqual((len(activities), {record.texts[-1] for record in activities}), (120000, {"Add"}))

    def test_refused_records_are_counted(self):
        self.collect("--device mspti --", JOB, "launches=10", faults="mspti_hoards")
        lost = sum(record.count for record in streams.read(self.folder() / "mspti.bin", "dropped"))
        self.assertEqual((lost > 0, len(self.activities()) + lost), (True, 120))

    def test_a_forked_child_exits(self):
        result = self.collect("--device mspti --", JOB, "launch=A fork span=child exit=7 launch=B")
        self.assertEqual(result.stdout, "child 1792\n")
        traced = [path for folder in self.folders() for path in folder.glob("mspti.bin")]
        self.assertEqual([[record.texts[1] for record in streams.read(path, "mspti") if record.kind == 2]
                          for path in traced], [["A", "B"]])

    @needs_plain_build
    def test_shells_and_exec_are_safe(self):
        result = self.collect("--device mspti -- bash -c", ['(exit 3); echo $? $(echo sub); exec "$0" launch=A'], JOB)
        self.assertEqual((result.stdout, len(self.activities())), ("3 sub\n", 3))

    def test_three_cycles(self):
        self.collect("--device mspti --", JOB, "launch=A stop launch=X start launch=B stop start launch=C")
        self.assertEqual([streams.read(folder / "mspti.bin")[0].texts[1] for folder in self.folders()], list("ABC"))
        self.assertEqual(self.calls().count("Register"), 1)

    def test_failures_are_warnings(self):
        for fault, message in {"mspti_taken": "another tool", "mspti_no_kinds": "enabled no activity"}.items():
            self.assertIn(message, self.collect("--device mspti --", JOB, "launch=A", faults=fault).stderr)

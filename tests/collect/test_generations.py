"""The habits of CANN's source that a collector can get wrong, over the fakes of CANN 9.0 and of 8.5."""

import stat

import streams
from harness import JOB, NPUCOLLECT, CollectorTest, manifest, needs_plain_build, outcomes

CONFIG = "CreateConfig devices={} metrics=255 flags=0x801"


class Cann90(CollectorTest):
    def profile(self, *verbs, env=None):
        """The span returns once the library has acted on the device."""
        return self.collect("--device acl --", JOB, *verbs, "span=s", env=env)

    def test_acl_starts_and_its_absence_is_told(self):
        self.assertIn("acl: CANN's profile of device 3", self.profile("device=3").stderr)
        self.assertEqual(len(list(self.folder().glob("PROF_*"))), 1)
        self.assertIn("warning: acl gave nothing: no process had set an NPU device", self.profile().stderr)

    def test_the_visible_card_is_the_one_that_is_profiled(self):
        self.profile("device=0", env={"ASCEND_RT_VISIBLE_DEVICES": "4,5"})
        self.profile("load setenv=ASCEND_RT_VISIBLE_DEVICES=1,2,3 device=0")
        self.assertEqual([call for call in self.calls() if call.startswith("Create")], [CONFIG.format(n) for n in "41"])
        self.assertEqual([(each["devices"], each["visible_devices"]) for each in map(manifest, self.folders())],
                         [([4], "4,5"), ([1], "1,2,3")])

    def test_acl_starts_without_a_supervisor_and_leaves_the_choice_of_cards_to_the_program(self):
        self.configure(enable=1, acl_task_time=1, prof_dir=str(self.out))
        job = self.spawn(JOB, "load span=s sleep=250 setenv=ASCEND_RT_VISIBLE_DEVICES=6 device=0 await=go",
                         env={"SERVICE_PROF_CONFIG_PATH": str(self.config)})
        self.wait_until(lambda: "Start" in self.calls())
        self.touch("go")
        self.finish(job)
        self.assertIn(CONFIG.format(6), self.calls())

    def test_acl_stops_before_the_program_finalises_cann(self):
        self.collect("--device acl --", JOB, "device=2 span=s reset=2 finalize sleep=150")
        self.assertEqual(self.calls()[-4:], ["Start", "Stop", "DestroyConfig", "Finalize"])

    def test_a_path_that_cann_refuses(self):
        self.out = self.scratch / "bob's 100%" / "a&b"
        self.profile("device=0")
        self.collect("--device acl --", JOB, "device=0 span=s raise=9", status=-9)
        self.assertEqual([len(list(folder.glob("PROF_*"))) for folder in self.folders()], [1, 1])
        self.assertEqual(list(self.scratch.rglob(".npucollect-*")), [])

    @needs_plain_build
    def test_workers_do_not_share_their_tasks_rank(self):
        slurm = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "1"}
        script = ('for n in 0 1; do "$0" device=$n span=s touch=up$n await=up$((1 - n)) & done; wait; '
                  '"$0" setenv=RANK=5 device=2 span=s; "$0" device=3 span=s fork span=helper exit=0')
        self.assertIn("inherited the same one", self.collect("--device acl -- sh -c", [script], JOB, env=slurm).stderr)
        found = {each.get("devices", [-1])[0]: (each.get("rank"), each.get("world_size"))
                 for each in map(manifest, self.folders())}
        self.assertEqual(found, {0: (None, None), 1: (None, None), 2: (5, None), 3: (0, 1), -1: (None, None)})

    def test_a_flush_reads_nothing_under_the_lock_of_launches(self):
        """The fake logs a violation if it does."""
        self.collect("--device mspti --", JOB, "launch=A stop")
        self.assertEqual(streams.read(self.folder() / "mspti.bin")[0].texts, ["KERNEL_AIVEC", "A"])

    def test_a_forked_child_that_gets_no_mspti_says_so(self):
        said = self.collect("--device mspti --", JOB, "launch=A fork device=4 sleep=50 exit=0").stderr
        self.assertIn("mspti failed in 1 of 2 captures: mspti does not work in a forked child", said)
        self.assertIn("forked child", manifest(self.folders()[1])["warnings"][0])

    def test_mspti_without_a_kernel_is_told(self):
        said = self.collect("--device mspti --", JOB, "launch=A", faults="mspti_deaf").stderr
        self.assertIn("warning: mspti gave nothing: a device was set, but mspti reported no kernel", said)

    def test_mspti_that_the_settings_file_picks_later(self):
        job = self.start("--device none --config", self.config, JOB, "touch=ready until=1 launch=A")
        self.wait_for("ready")
        self.configure(enable=1, acl_task_time=2)
        self.finish(job)
        state, text = outcomes(self.folder())["mspti"]
        self.assertRegex(f"{state} {text}", {"9.0": "^captured 1 kernel", "8.5": "^failed .* preloaded"}[self.cann])

    def test_others_may_never_write(self):
        self.execute(["sh", "-c", 'umask 0; exec "$@"', "sh"], NPUCOLLECT, "-o", self.out,
                     "--device mspti --host-usage --", JOB, "launch=A span=s")
        made = [self.out, *self.out.rglob("*")]
        self.assertGreater(len(made), 9)
        self.assertEqual([path.name for path in made if path.stat().st_mode & stat.S_IWOTH], [])


class Cann85(Cann90):
    cann = "8.5"

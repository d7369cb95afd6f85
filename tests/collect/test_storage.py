"""Storage that is slow or hangs, as a shared file system can, never holds up the job."""

import streams
from harness import BUILD, JOB, CollectorTest, manifest, needs_plain_build, span_names


@needs_plain_build
class SlowStorage(CollectorTest):
    def on_disk(self, verbs, **settings):
        return self.spawn(JOB, verbs, env={
            "NPUCOLLECT_OUTPUT": str(self.out), "LD_PRELOAD": str(BUILD / "tests/fake_disk.so"), **settings})

    def test_slow_writes_are_few_and_lose_nothing(self):
        self.finish(self.on_disk("start spans=5000 stop", FAKE_WRITE_MS="50", FAKE_WRITE_COUNT="writes"))
        self.assertEqual(len(streams.read(self.folder() / "events.bin", "span")), 20000)
        self.assertEqual(manifest(self.folder())["stop_reason"], "stopped")
        self.assertLess((self.scratch / "writes").stat().st_size, 100)

    def test_spans_stop_and_exit_all_return_while_the_disk_hangs(self):
        result = self.finish(self.on_disk("start touch=hang spans=200000 stop exit=7", FAKE_HANG="hang"), status=7)
        self.assertRegex(result.stdout, r"start 0\nstop -?\d\n")

    def test_a_disk_that_comes_back_after_the_stop_gets_the_records(self):
        job = self.on_disk("start touch=hang span=kept stop touch=stopped await=go", FAKE_HANG="hang")
        self.wait_for("stopped")
        (self.scratch / "hang").unlink()
        self.touch("go")
        self.finish(job)
        self.assertEqual((span_names(self.folder()), self.finished("_ascend_pt")), (["kept"], ["stopped"]))

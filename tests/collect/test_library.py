"""libnpucollect's API, from C and from Python."""

import re
import signal
import socket
import subprocess
import sys
import time

import streams
from harness import BUILD, JOB, NPUCOLLECT, ROOT, CollectorTest, manifest, metadata, needs_plain_build, span_names


def dropped(records):
    return sum(record.count for record in records if record.type == "dropped")


class Api(CollectorTest):
    def alone(self, *verbs, **options):
        return self.execute(JOB, *verbs, env={"NPUCOLLECT_OUTPUT": str(self.out)}, **options)

    def test_nothing_happens_without_a_capture(self):
        self.assertEqual(self.alone("annotate=x steps=2 stop").stdout, "stop 1\n")
        self.assertFalse(self.out.exists())

    def test_points_keep_their_fields(self):
        text = 'a "quoted" \\ 名字\n'
        before = time.time_ns()
        self.collect("--device none --", JOB, [f"annotate={text}"], env={"RANK": "5", "SLURM_PROCID": "1"})
        event, span, gauge, first, second, end = streams.read(self.folder() / "events.bin")
        self.assertEqual((span.type, span.domain, span.name, span.level), ("span", "Request", "prefill", 20))
        self.assertEqual(span.attributes, {"rid": -7, "share": 0.25, "note": text})
        self.assertTrue(before < span.start < event.start < span.end < end.time < time.time_ns())
        self.assertEqual((event.type, event.name, event.attributes), ("event", text, {"rid": -7}))
        self.assertEqual([(each.type, each.value) for each in (gauge, first, second)],
                         [("gauge", 12.5), ("increment", 2), ("increment", 3)])
        self.assertEqual(metadata(self.folder()), {"text": text, "shape": [1, 2]})
        facts = manifest(self.folder())
        self.assertEqual((facts["version"], facts["rank"], facts["host"], facts["pid"], facts["stop_reason"]),
                         (1, 5, socket.gethostname(), span.tid, "exit"))

    def test_levels_and_domains(self):
        self.collect("--device none --span-level detailed --domains", ["Other; KVCache ;kvcache"], JOB, "levels=s")
        spans = streams.read(self.folder() / "events.bin", "span")
        self.assertEqual([(span.domain, span.level) for span in spans], [("KVCache", level) for level in (10, 20, 30)])

    def test_three_cycles_give_three_captures(self):
        result = self.alone("start span=a stop stop span=x start start rank=9 span=b stop start span=c stop")
        self.assertEqual(re.findall(r"-?\d", result.stdout), list("001" "010" "00"))
        self.assertEqual([span_names(folder) for folder in self.folders()], [["a"], ["b"], ["c"]])
        self.assertEqual([(each["cycle"], each.get("rank")) for each in map(manifest, self.folders())],
                         [(0, None), (1, 9), (2, 9)])

    def test_a_bad_destination_fails_at_the_start(self):
        self.touch("file")
        result = self.alone("start=file/below span=x start=good span=y misuse")
        self.assertEqual(result.stdout, "start -1\nstart 0\nmisuse -2 -2 -2 -2 -2 -2 -2\n")
        self.assertIn("file/below: Not a directory", result.stderr)
        self.assertEqual([span_names(folder) for folder in self.scratch.glob("good/*")], [["y"]])

    def test_every_record_is_stored_or_counted(self):
        self.alone("start spans=20000 oversized")
        records = streams.read(self.folder() / "events.bin")
        self.assertEqual(len({record.tid for record in records if record.type == "span"}), 4)
        self.assertEqual((sum(record.type == "span" for record in records), dropped(records)), (80000, 1))

    def test_threads_may_race_to_start_and_stop(self):
        self.alone("race=10")
        self.assertGreater(len(self.folders()), 0)
        self.assertEqual(self.finished("_ascend_pt"), ["stopped"] * len(self.folders()))

    def test_a_forked_child_has_its_own_capture(self):
        result = self.collect("--device none --", JOB, "span=parent fork span=child exit=3 span=later",
                              env={"LSAN_OPTIONS": "detect_leaks=0"})  # the child abandons its parent's capture
        self.assertEqual(result.stdout, "child 768\n")
        self.assertEqual(sorted(span_names(folder) for folder in self.folders()), [["child"], ["parent", "later"]])

    def test_a_signal_that_ends_the_process_loses_nothing(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self.collect("--device mspti --", JOB, f"span=kept launch=Add raise={number:d}", status=-number,
                         preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        self.assertEqual([(span_names(folder), len(streams.read(folder / "mspti.bin", "mspti")))
                          for folder in self.folders()], [(["kept"], 3)] * 3)

    def test_a_process_that_is_killed_at_once_leaves_an_unfinished_capture(self):
        self.collect("--device none --", JOB, "span=lost raise=9", status=-signal.SIGKILL)
        self.assertNotIn("end_ns", manifest(self.folder()))

    def test_a_kill_loses_less_than_a_second(self):
        self.collect("--device mspti --", JOB, "span=kept launch=Add sleep=1000 raise=9", status=-signal.SIGKILL)
        self.assertEqual([record.type for record in streams.read(self.folder() / "events.bin")], ["span"])
        self.assertEqual(len(streams.read(self.folder() / "mspti.bin")), 3)
        self.assertNotIn("end_ns", manifest(self.folder()))

    @needs_plain_build
    def test_our_thread_does_not_keep_a_process_alive(self):
        self.alone("start span=s pthread_exit")
        self.assertEqual(self.finished("_ascend_pt"), ["exit"])

    def test_a_full_disk_drops_records_and_nothing_else(self):
        limited = ["sh", "-c", 'ulimit -f 16; exec "$@"', "sh"]
        result = self.execute(limited, NPUCOLLECT, "-o", self.out, "--device none --", JOB,
                              "span=first sleep=600 spans=1000 sleep=600 span=last stop raise=9", status=-9)
        self.assertEqual(result.stderr.count("events.bin: File too large"), 1)
        records = streams.read(self.folder() / "events.bin")
        self.assertEqual((span_names(self.folder())[0], span_names(self.folder())[-1]), ("first", "last"))
        self.assertEqual(len(span_names(self.folder())) + dropped(records), 4002)

    @needs_plain_build
    def test_a_disk_with_no_room_at_all(self):
        limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh"]
        result = self.execute(limited, NPUCOLLECT, "-o", self.out, "--device mspti --host-usage --", JOB,
                              "span=s launch=Add stop raise=9", status=-9)
        self.assertIn("the job goes on without this capture", result.stderr)
        self.assertEqual(list(self.out.iterdir()), [])

    def test_a_session_of_another_release_is_refused(self):
        result = self.execute(JOB, "span=s start", env={"NPUCOLLECT_SESSION": '{"version": 2}'})
        self.assertEqual(result.stdout, "start -1\n")
        self.assertIn("another release", result.stderr)

    @needs_plain_build
    def test_only_the_api_is_exported(self):
        listing = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lib/libnpucollect.so"], text=True)
        exported = {line.split()[2] for line in listing.splitlines() if line.split()[1] == "T"} - {"_init", "_fini"}
        declared = re.findall(r"NPUCOLLECT_API \w+ (\w+)\(", (ROOT / "collect/npucollect.h").read_text())
        self.assertEqual(exported, {*declared, "MsprofNotifySetDevice"})


@needs_plain_build
class PythonApi(CollectorTest):
    def python(self, script):
        return self.execute([sys.executable, "-c", script], env={
            "PYTHONPATH": str(BUILD / "share/npuprof/python"), "NPUCOLLECT_OUTPUT": str(self.out)})

    def test_it_offers_the_same(self):
        result = self.python("""if True:
            import npucollect as n
            n.on_capture_start(lambda: print("started"))
            n.on_capture_stop(lambda: print("stopped"))
            @n.span("decorated", "D")
            def recurse(depth):
                return depth and recurse(depth - 1)
            recurse(5)
            print(n.capturing(), n.start(), n.start(), n.capturing(), n.enabled(n.VERBOSE))
            recurse(1)
            with n.span("outer", tokens=3) as span:
                span.attributes.update(share=0.5, big=2**70)
            n.event("e", level=n.ERROR, why="名")
            n.event("unseen", level=n.DETAILED)
            n.metric("m", 4)
            n.metric_add("c")
            n.step()
            n.metadata("k", {"a": [1]})
            n.set_rank(1, 2)
            for wrong in (lambda: n.set_rank(2, 2), lambda: n.metadata("k", float("nan"))):
                try:
                    wrong()
                except ValueError:
                    print("refused")
            """)
        self.assertEqual(result.stdout, "started\nFalse True False True False\nrefused\nrefused\nstopped\n")
        records = streams.read(self.folder() / "events.bin")
        self.assertEqual([getattr(record, "name", record.type) for record in records],
                         ["decorated", "decorated", "outer", "e", "m", "c", "step", "end"])
        self.assertEqual(records[2].attributes, {"tokens": 3, "share": 0.5, "big": str(2**70)})
        self.assertEqual((metadata(self.folder()), manifest(self.folder())["rank"]), ({"k": {"a": [1]}}, 1))

    def test_multiprocessing_children_finish_their_captures(self):
        script = ("import multiprocessing as m, npucollect as n\n"
                  "p = m.get_context('fork').Process(target=n.event, args=('in child',))\np.start()\np.join()")
        self.collect("--device none --", [sys.executable, "-c", script])
        self.assertEqual([record.type for record in streams.read(self.folder() / "events.bin")], ["event", "end"])

    def test_the_workers_of_a_pool_keep_their_spans_when_it_terminates_them(self):
        script = ("import multiprocessing as m, npucollect as n\n"
                  "def work(number):\n    with n.span(str(number)): pass\n"
                  "with m.get_context('fork').Pool(2) as pool:\n    pool.map(work, range(6))")
        self.collect("--device none --", [sys.executable, "-c", script])
        self.assertEqual(sorted(name for folder in self.folders() for name in span_names(folder)), list("012345"))
        self.assertEqual(len(self.finished("_ascend_pt")), len(self.folders()))

    def test_a_handler_of_the_programs_is_left_alone(self):
        result = self.python("""if True:
            import os, signal, npucollect as n
            signal.signal(signal.SIGTERM, lambda *_: print("handled"))
            n.start()
            n.event("e")
            os.kill(os.getpid(), signal.SIGTERM)
            print(n.capturing())
            """)
        self.assertEqual(result.stdout, "handled\nTrue\n")

    def test_the_trace_handler_fills_a_folder_whose_name_torch_npu_refuses(self):
        script = """if True:
            import npucollect, torch_npu
            api = torch_npu.profiler
            torch_npu.npu.set_device(0)
            profile = api.profile(activities=[api.ProfilerActivity.NPU], experimental_config=api._ExperimentalConfig(),
                                  schedule=lambda step: api.ProfilerAction["NONE" if step else "RECORD_AND_SAVE"],
                                  on_trace_ready=npucollect.tensorboard_trace_handler("lr=3e-4", analyse_flag=False))
            profile.start()
            profile.step()
            """
        path = f"{BUILD / 'share/npuprof/python'}:{ROOT / 'tests/fakes/python'}"
        self.execute([sys.executable, "-S", "-c", script], env={"PYTHONPATH": path})
        self.assertEqual(len(list(self.scratch.glob("lr=3e-4/*_ascend_pt/PROF_*"))), 1)
        self.assertEqual(list(self.scratch.glob(".npucollect-*")), [])

    def test_the_hook_leaves_other_programs_alone(self):
        (self.scratch / "site").mkdir()
        (self.scratch / "site/sitecustomize.py").write_text("MINE = 'mine'")
        script = "import sitecustomize, sys; print(sitecustomize.MINE, 'ctypes' in sys.modules)"
        result = self.collect("--torch --", [sys.executable, "-c", script], env={"PYTHONPATH": "site"})
        self.assertEqual(result.stdout, "mine False\n")
        self.assertIn("no PyTorch operators were recorded", result.stderr)

"""Damaged captures: each test checks the status, the named loss, and that the rest is what the intact capture gives."""

import json
import re
import shutil
import struct
import sys
from decimal import Decimal

from support import ROOT, CaptureTest, only, output_of, read_csv, read_json

sys.path.append(str(ROOT / "tests/robust"))
import mutilate  # noqa: E402
import samples  # noqa: E402

GARBAGE = bytes(range(150, 250))
LOG = "stars_soc.data"


class DamageTest(CaptureTest):
    def load(self, *sample, notes=False):
        """Without `notes`, as if the .done files had not been copied."""
        self.files = {path: data for path, data in samples.simulated(*sample).items()
                      if notes or not path.endswith(".done")}
        self.intact = dict(self.files)

    def find(self, pattern):
        return sorted((path for path in self.intact if re.search(pattern, path) and not path.endswith(".done")),
                      key=lambda path: (len(path), path))

    def change(self, pattern, edit):
        path = self.find(pattern)[0]
        self.files = {**self.intact, path: edit(self.intact[path])}

    def delete(self, pattern):
        self.files = {path: data for path, data in self.intact.items() if not re.search(pattern, path)}

    def run_on(self, *codes, outputs="kernel_details,task_time"):
        """Expects exactly these problems. Returns the capture's summary."""
        shutil.rmtree(self.folder)
        samples.write_folder(self.folder, self.files)
        capture = only(self.summary(self.folder, *(["--only", outputs] if outputs else []),
                                    status=3 if codes else 0)["captures"])
        self.assertEqual({problem["code"] for problem in capture["problems"]}, set(codes))
        return capture

    def records_used(self, kind, *codes):
        inputs = self.run_on(*codes, outputs="task_time,l2_cache")["inputs"]
        return only(each["used"] + each["skipped"] for each in inputs if kind in each["kind"])

    def rows(self, name):
        return read_csv(only(self.folder.rglob(name + "*.csv")))

    def tasks(self):
        return {(row["stream_id"], row["task_id"], row["task_start(us)"], row["task_time(us)"])
                for row in self.rows("task_time")}

    def kernels(self, *headings):
        return [tuple(row[heading] for heading in headings) for row in self.rows("kernel_details")]


class Framing(DamageTest):
    KINDS = {"full": ["api_event", "task_track", "tensor_info", LOG, "ffts_profile", "ts_track", "op_range", "op_mark",
                      "memory_usage", "python_tracer_func", "python_tracer_hash"],
             "hwts": ["hwts.data", "python_func_call"]}

    def test_tasks_of_an_unknown_type_are_lost_work(self):
        self.load("full")
        # The type is in the top six bits of each record's first 16.
        self.change(LOG, lambda data: bytes(byte | 0xFC if at % 64 == 1 else byte for at, byte in enumerate(data)))
        self.run_on("unknown_task_type")

    def each_kind(self):
        for sample, kinds in self.KINDS.items():
            self.load(sample)
            for kind in kinds:
                path = self.find(kind)[0]
                starts = mutilate.record_starts(path, self.intact[path])[::2 if kind == LOG else 1]
                yield path, kind, starts

    def check_all_at_once(self, edit, lost, *codes):
        """`edit` gets a file's bytes, and where its fifth record starts and ends."""
        damaged, expected = {}, {}
        for path, kind, starts in self.each_kind():
            sample = only(name for name, kinds in self.KINDS.items() if kind in kinds)
            damaged.setdefault(sample, dict(self.intact))[path] = edit(self.intact[path], starts[4], starts[5])
            expected.setdefault(sample, {})[kind] = len(starts) - 1 - lost
        for sample, self.files in damaged.items():
            inputs = self.run_on(*codes, outputs=None)["inputs"]
            self.assertEqual({kind: only(each["used"] + each["skipped"] for each in inputs if kind in each["kind"])
                              for kind in expected[sample]}, expected[sample])

    def test_garbage_between_records_costs_none(self):
        for garbage in GARBAGE, bytes(4099), b"\x07":
            self.check_all_at_once(lambda data, start, end: data[:start] + garbage + data[start:], 0,
                                   "unreadable_bytes")

    def test_garbage_before_the_first_record_costs_none(self):
        self.check_all_at_once(lambda data, start, end: GARBAGE * 3 + data, 0, "unreadable_bytes")

    def test_a_record_that_lost_its_tail_costs_only_itself(self):
        self.check_all_at_once(lambda data, start, end: data[:end - 10] + data[end:], 1, "cut_record")

    def test_a_cut_file_keeps_every_whole_record(self):
        self.check_all_at_once(lambda data, start, end: data[:-10], 1, "cut_record")

    def test_a_damaged_length_costs_only_its_record(self):
        self.load("full")
        starts = mutilate.record_starts("op_range", self.intact[self.find("op_range")[0]])
        for length in 0xFFFFFFFF, 1 << 20, starts[9] - starts[4] - 6:
            self.change("op_range", lambda data: mutilate.patched(data, starts[4] + 2, struct.pack("<I", length)))
            shutil.rmtree(self.folder)
            capture = only(self.summary(samples.write_folder(self.folder, self.files), status=3)["captures"])
            self.assertEqual(only(each["used"] for each in capture["inputs"] if each["kind"] == "torch.op_range"),
                             len(starts) - 2)

    def test_a_loss_is_told_everywhere_and_nothing_is_called_done(self):
        self.load("small")
        self.change(LOG, lambda data: data[:-10])
        problem = only(self.run_on("cut_record", outputs=None)["problems"])
        self.assertEqual((problem["count"], self.find(LOG)[0].endswith(problem["file"])), (1, True))
        self.assertEqual(read_json(output_of(self.folder) / "profiler_metadata.json")["npuprof"]["problems"], [problem])
        self.assertIn(problem["advice"], self.analyse(self.folder, status=3).stderr)
        self.assertFalse((output_of(self.folder) / "analyse.done").exists())


class Slices(DamageTest):
    def split(self, kind, *cuts, notes=False):
        """Makes slices of a device's file, with records that straddle them."""
        self.load("full")
        path = self.find(kind)[0]
        data = self.intact[path]
        for number, (start, end) in enumerate(zip((0, *cuts), (*cuts, len(data)))):
            self.intact[f"{path[:-1]}{number}"] = data[start:end]
            if notes:
                self.intact[f"{path[:-1]}{number}.done"] = b"filesize:%d\n" % (end - start)
        self.files = dict(self.intact)
        return len(data)

    def test_records_may_straddle_slices(self):
        for kind, size in (LOG, 64), ("l2_cache", 72):
            records = self.split(kind, 100, 101, 1000) // size
            self.assertEqual(self.records_used(kind), records)

    def test_no_record_is_spliced_from_a_cut_slice_and_the_next(self):
        for kind, size in (LOG, 64), ("l2_cache", 72):
            records = self.split(kind, 10 * size) // size
            self.change(kind, lambda data: data[:-30])
            self.assertEqual(self.records_used(kind, "cut_record"), records - 1)

    def test_done_files_show_a_cut_between_records_and_where_the_next_record_starts(self):
        records = self.split("l2_cache", 1000, 2000, notes=True) // 72
        self.change("l2_cache", lambda data: data[:720])
        self.assertEqual(self.records_used("l2_cache", "missing_bytes", "unreadable_bytes"), records - 4)

    def test_an_aged_head_and_a_missing_slice(self):
        for kind, size in (LOG, 64), ("l2_cache", 72):
            records = self.split(kind, 10 * size + 8, 20 * size + 8) // size
            self.delete(kind + r".*_0$")
            self.assertEqual(self.records_used(kind, "missing_slice", "unreadable_bytes"), records - 11)
            self.delete(kind + r".*_1$")
            self.assertEqual(self.records_used(kind, "missing_slice", "cut_record", "unreadable_bytes"), records - 11)

    def test_a_last_slice_is_missed_by_its_done_file(self):
        self.split(LOG, 640, notes=True)
        self.delete(LOG + r".*_1$")
        self.assertEqual(self.records_used(LOG, "missing_slice"), 10)


class LostRecords(DamageTest):
    def test_no_duration_is_made_up_for_replayed_tasks(self):
        self.load("graph")
        self.run_on()
        whole = self.tasks()
        log = self.intact[self.find(LOG)[0]]
        places = {}
        for at in range(0, len(log), 64):
            places.setdefault((log[at] & 0x3F, log[at + 4:at + 8]), []).append(at)
        task = next(words for (function, words), found in places.items() if function == 0 and len(found) > 1)
        first_end, second_start = places[1, task][0], places[0, task][1]
        for lost in [first_end], [first_end, second_start], [places[0, task][0], places[1, task][1]]:
            self.change(LOG, lambda data: b"".join(data[at:at + 64] for at in range(0, len(data), 64)
                                                   if at not in lost))
            self.assertEqual(only(self.run_on("lost_task_record")["problems"])["count"], len(lost))
            self.assertEqual((self.tasks() - whole, len(whole - self.tasks())), (set(), len(lost)))

    def test_a_count_that_never_rolls_is_no_damage(self):
        self.load("small")
        self.change(LOG, lambda data: b"".join(bytes([data[at] & 0x3F, data[at + 1] & 0xFC]) + data[at + 2:at + 64]
                                               for at in range(0, len(data), 64)))
        self.run_on()

    def test_launches_before_the_device_began_to_log_are_a_note(self):
        self.load("small")
        self.change(LOG, lambda data: data[64 * 20:])
        self.assertIn("launch_without_task", [note["code"] for note in self.run_on()["notes"]])

    def test_impossible_times_never_reach_the_timeline(self):
        self.load("small")
        for stamp, codes in (bytes(8), []), (b"garbage!", ["invalid_record"]):
            for kind, offset in (LOG, 64 * 2 + 8), ("op_range", 6), ("op_mark", 6), ("api_event", 40 + 24):
                self.change(kind, lambda data: mutilate.patched(data, offset, stamp))
                self.run_on(*codes, outputs="trace")
                times = [Decimal(event["ts"]) + Decimal(event.get("dur", 0)) * end for end in (0, 1)
                         for event in read_json(output_of(self.folder) / "trace_view.json") if "ts" in event]
                self.assertLess(max(times) - min(times), 10**7, kind)

    def test_ranges_of_contexts_cannot_amplify(self):
        self.load("small")
        ranges = [self.intact[path][at:at + 256] for path in self.find("context_id_info")
                  for at in range(0, len(self.intact[path]), 256)]
        wide = next(mutilate.patched(record, 40, b"\xff\xff\0\0") for record in ranges
                    if struct.unpack_from("<H", record, 2) == (5500,))
        self.change("context_id_info", lambda data: data + wide * 2000)
        self.assertGreater(only(self.run_on("invalid_record")["problems"])["count"], 1990)

    def test_a_call_that_swallows_the_capture_cannot_amplify(self):
        self.load("small")
        infos, tracks = (self.find(kind)[0] for kind in ("hccl_info", "task_track"))
        stamp = struct.unpack_from("<Q", self.intact[infos], 16)[0]
        records = [self.intact[tracks][at:at + 64] for at in range(0, len(self.intact[tracks]), 64)]
        track = min(records, key=lambda record: abs(struct.unpack_from("<Q", record, 16)[0] - stamp))
        self.files[tracks] += track * 5000
        self.files[infos] += self.intact[infos][:256] * 5000
        self.run_on("overfull_call")


class MissingFiles(DamageTest):
    def setUp(self):
        super().setUp()
        self.load("small", notes=True)
        self.run_on()
        self.names, self.spans = self.kernels("Name"), self.kernels("Start Time(us)", "Duration(us)")

    def assert_spans_within(self, microseconds):
        found = self.kernels("Start Time(us)", "Duration(us)")
        self.assertEqual(len(found), len(self.spans))
        for (start, duration), (true_start, true_duration) in zip(found, self.spans):
            self.assertLessEqual(abs(Decimal(start) - Decimal(true_start)), microseconds)
            self.assertLessEqual(abs(Decimal(duration) - Decimal(true_duration)), Decimal("0.1"))

    def test_a_killed_job_has_no_end_files(self):
        self.delete("end_info|profiler_info")
        self.run_on("missing_side_file")
        self.assertEqual(self.kernels("Name"), self.names)
        self.assert_spans_within(0)

    def test_any_one_side_file_can_be_done_without(self):
        for path in self.find(r"(host|device_\d+)/[^/]*$"):
            with self.subTest(path):
                self.delete(re.escape(path))
                self.run_on("missing_side_file")
                self.assertEqual(self.kernels("Name"), self.names)
                self.assert_spans_within(1000)

    def test_a_cut_anchor_is_not_believed(self):
        self.change("dev_start", lambda data: data[:re.search(rb"cntvct:\s*\d{4}", data).end()])
        self.assertTrue(self.run_on("invalid_side_file")["clocks"]["device_0"]["estimated"])
        self.assert_spans_within(1000)

    def test_without_dictionaries_kernels_keep_their_times(self):
        for pattern in "hash_dic", "type_info_dic", "_dic":
            self.delete(pattern)
            self.run_on("missing_name")
            self.assert_spans_within(0)

    def test_a_cut_dictionary_gives_no_half_name(self):
        self.change("hash_dic", lambda data: data[:data.index(b":aclnn") + 4])
        self.run_on("cut_record", "missing_name")
        self.assertNotIn(("acl",), self.kernels("Name"))
        self.change("hash_dic", lambda data: data[:data.index(b"\n") + 1])
        self.run_on("missing_name")

    def test_a_cut_dictionary_of_types_costs_no_kernel(self):
        self.load("full")
        self.run_on()
        whole = self.kernels("Name", "Start Time(us)")
        self.change("type_info_dic", lambda data: data[:12])
        self.run_on("cut_record")
        self.assertEqual(self.kernels("Name", "Start Time(us)"), whole)

    def test_a_dictionary_may_be_rewritten(self):
        self.change("hash_dic", lambda data: data.replace(b"aclnn", b"x"))
        self.run_on()

    def test_without_the_device_the_host_side_is_exported(self):
        for pattern, *more in ([r"device_\d+/data"], [LOG], [r"device_\d+/"], ["PROF_"],
                               [r"info\.json|/data/", "missing_side_file"]):
            with self.subTest(pattern):
                self.delete(pattern)
                if pattern == LOG:
                    self.files[self.find(LOG)[0].replace(LOG, "ts_track.data")] = bytes(40)
                self.run_on("missing_device_data", *more, outputs="operator_details")
                self.assertTrue(self.rows("operator_details"))

    def test_without_the_host_tasks_keep_their_times(self):
        whole = {task[2:] for task in self.tasks()}
        self.delete("host/data")
        self.assertIn("task_without_launch", [note["code"] for note in self.run_on("missing_host_data")["notes"]])
        self.assertEqual({task[2:] for task in self.tasks()}, whole)

    def test_an_unknown_chip_costs_only_its_rank(self):
        other = {"other/" + path: re.sub(rb'("platform_version": ?")5', rb"\g<1>99", data)
                 for path, data in self.intact.items()}
        run = self.analyse(samples.write_folder(self.folder, other), "--json", status=3)
        self.assertEqual(sorted(capture["status"] for capture in json.loads(run.stdout)["captures"]),
                         ["complete", "failed"])
        self.assertIn('platform_version is "99"', run.stderr)

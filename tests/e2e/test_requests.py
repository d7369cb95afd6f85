"""npuanalyse requests, and what the main command and trace make of a server's databases.

The expected times come from the simulator's truth, or are worked out by hand from service_records.py.
"""

import os
import shutil
import sqlite3
import statistics
import tarfile
from contextlib import closing
from pathlib import Path

import service_records as records
from service_records import Process, write
from support import CaptureTest, contents, only, query, read_csv, read_json

TIMES = ("queue_ms", "ttft_ms", "tpot_ms", "total_ms")
FIGURES = ("prompt_tokens", "output_tokens", *TIMES)
PARTS = ("queue_ms", "own_prefill_ms", "other_prefill_ms", "decode_ms", "host_ms")
VLLM = {"A": (3000, 4, 2.5, 31, 9.333333, 59), "B": (500, 3, 9.5, 20, 12, 44)}
MINDIE = {"A": (100, 3, 8, 54, 50, 156)}


def figures(answer, keys=FIGURES):
    return {request["id"]: tuple(request[key] for key in keys) for request in answer["requests"]}


class ServerTest(CaptureTest):
    def ask(self, *words, status=0):
        return self.summary("requests", *words, status=status)

    def of(self, processes, *words, **options):
        return self.ask(write(self.folder / "server", processes, **options), *words)


class Engines(ServerTest):
    def test_vllm_with_a_chunked_prompt_and_a_preemption(self):
        answer = self.of(records.vllm())
        self.assertEqual(figures(answer), VLLM)
        self.assertEqual([request["preemptions"] for request in answer["requests"]], [0, 1])
        self.assertEqual([(batch["class"], batch["tokens"], batch["total_ms"]) for batch in answer["batches"]],
                         [("prefill", 2000, 16), ("prefill", 1000, 8), ("decode", 1, 4), ("mixed", 501, 14),
                          ("decode", 1, 4), ("prefill", 501, 10), ("decode", 1, 4)])
        # Of the mixed batch's 14 ms, 4 are a decode's and 10 are B's prefill.
        self.assertEqual(figures(answer, PARTS), {"A": (2.5, 24, 10, 12, 10.5), "B": (9.5, 20, 0, 8, 6.5)})
        server = only(answer["servers"])
        self.assertEqual((server["prompt_tokens"], server["output_tokens"], server["duration_ms"]), (3500, 7, 77))
        self.assertEqual((server["ttft_ms"]["p50"], server["ttft_ms"]["p90"]), (25.5, 29.9))
        self.assertEqual((server["peak_kv_cache_usage"], server["preemptions"]), (0.99, 1))

    def test_vllm_without_statistics_counts_the_outputs(self):
        processes = records.vllm()
        for row in processes[0].rows:
            if row[2] == "httpRes":
                row[4]["replyTokenSize="] = None
        self.assertEqual(figures(self.of(processes)), VLLM)

    def test_mindie(self):
        answer = self.of(records.mindie())
        self.assertEqual(figures(answer), MINDIE)
        self.assertEqual([(batch["total_ms"], batch["kv_cache_usage"]) for batch in answer["batches"]],
                         [(30, 0.25)] * 3)

    def test_mindie_of_2025_with_linked_numbers(self):
        self.assertEqual(figures(self.of(records.mindie(inner=7), fill=Process.fill_as_in_2025)), MINDIE)

    def test_vllm_of_2025(self):
        self.assertEqual(figures(self.of(records.vllm(), fill=Process.fill_as_in_2025)), VLLM)

    def test_sglang_streaming(self):
        answer = self.of(records.sglang(stream=True))
        self.assertEqual(figures(answer), dict.fromkeys("ab", (7, 3, 2.05, 23, 10, 43)))
        self.assertEqual([batch["total_ms"] for batch in answer["batches"]], [18, 10, 10, 10])
        self.assertEqual(figures(answer, PARTS)["a"], (2.05, 9, 9, 20, 2.95))

    def test_sglang_without_streaming_has_its_first_token_when_the_prefill_ends(self):
        self.assertEqual(figures(self.of(records.sglang(stream=False)), ("ttft_ms", "total_ms")),
                         dict.fromkeys("ab", (22, 43)))

    def test_sglangs_ranks_count_once(self):
        answer = self.of(records.sglang(stream=True, ranks=3))
        self.assertEqual(figures(answer), dict.fromkeys("ab", (7, 3, 2.05, 23, 10, 43)))
        self.assertEqual((len(answer["batches"]), only(answer["servers"])["preemptions"]), (4, 0))

    def test_an_id_that_looks_like_anothers_inner_one(self):
        server = records.Vllm()
        for start, name in (0, "A"), (100, "A-ffffffff"):
            server.arrive(start, name, 10)
            server.step(start + 4, start + 8, {name: (0, 10)}, {name: 1})
        self.assertEqual(figures(self.of(server.processes), ["total_ms"]), {"A": (9,), "A-ffffffff": (9,)})

    def test_batches_that_are_scheduled_ahead_keep_their_own_passes(self):
        engine, worker = Process(101), Process(102)
        for step, (scheduled, start, end) in enumerate(((0, 2, 30), (1, 30, 35), (30.1, 35, 41), (35.1, 41, 48))):
            engine.add(scheduled, scheduled + 0.1, "batchFrameworkProcessing", [{"rid": "A", "iter": step}])
            worker.add(start, end, "forward", ["A"])
        self.assertEqual([(batch["class"], batch["total_ms"]) for batch in self.of([engine, worker])["batches"]],
                         [("prefill", 28), ("decode", 5), ("decode", 6), ("decode", 7)])

    def test_an_id_that_is_used_again(self):
        server = records.Vllm()
        for start in 0, 100:
            server.arrive(start, "A", 10)
            server.step(start + 4, start + 8 + start / 50, {"A": (0, 10)}, {"A": 1})
        requests = self.of(server.processes)["requests"]
        self.assertEqual([(request["ttft_ms"], request["tpot_ms"]) for request in requests], [(9, None), (11, None)])


class Files(ServerTest):
    def test_rows_in_a_log_are_read_and_nothing_changes(self):
        for process in records.vllm():
            with closing(sqlite3.connect(process.path(self.folder / "live"))) as db:
                db.execute("PRAGMA journal_mode=WAL")
                process.fill(db)
                for suffix in "", "-wal":
                    shutil.copy(f"{process.path(self.folder / 'live')}{suffix}",
                                f"{process.path(self.folder / 'killed')}{suffix}")
        before = contents(self.folder / "killed")
        self.assertEqual(figures(self.ask(self.folder / "killed")), VLLM)
        self.assertEqual(contents(self.folder / "killed"), before)

    def test_a_worker_on_a_host_with_another_clock(self):
        for clock_ms in -3000, 3000:
            root = self.folder / str(clock_ms)
            *local, remote = records.vllm(Process(102, "node-2", clock_ms))
            write(root / "a" / "Trace_Service", local)
            write(root / "b", [remote])
            answer = self.ask(root)
            self.assertEqual((figures(answer), len(answer["servers"]), answer["batches"][0]["total_ms"]), (VLLM, 1, 16))
            self.analyse(root)
            self.assertEqual([row["step"] for row in read_csv(only(root.rglob("forward.csv")))], list("0123456"))

    def test_a_time_between_two_hosts_is_unknown(self):
        processes, remote = records.vllm(), Process(103, "node-2")
        remote.rows = [row for row in processes[0].rows if row[2] == "httpRes"]
        processes[0].rows = [row for row in processes[0].rows if row[2] != "httpRes"]
        found = figures(self.of([*processes, remote]), ("ttft_ms", "total_ms", "host_ms"))
        self.assertEqual(found, {name: (expected[FIGURES.index("ttft_ms")], None, None)
                                 for name, expected in VLLM.items()})

    def test_two_runs_are_two_servers(self):
        write(self.folder / "runs" / "1229-1400", records.vllm())
        write(self.folder / "runs" / "1229-1500", records.vllm())
        answer = self.ask(self.folder / "runs")
        self.assertEqual([(request["server"], request["id"]) for request in answer["requests"]],
                         [(0, "A"), (0, "B"), (1, "A"), (1, "B")])

    def test_an_archive_and_single_files(self):
        folder = write(self.folder / "server", records.vllm())
        with tarfile.open(self.folder / "server.tar.gz", "w:gz") as archive:
            archive.add(folder, "server")
        self.assertEqual(figures(self.ask(self.folder / "server.tar.gz")), VLLM)
        self.assertEqual(figures(self.ask(folder / "ms_service_node-1-100.db"), TIMES),
                         {name: (None, *values[3:]) for name, values in VLLM.items()})
        self.assertEqual(list(figures(self.ask(folder / "ms_service_node-1-101.db"), TIMES).values()),
                         [(2.5, None, None, None), (9.5, None, None, None)])

    def test_a_damaged_database_is_named(self):
        folder = write(self.folder / "server", records.vllm())
        (folder / "ms_service_node-1-102.db").write_text("not a database" * 99)
        answer = self.ask(folder, status=3)
        self.assertEqual(figures(answer), VLLM)
        self.assertEqual(only(only(answer["captures"])["problems"])["file"], "ms_service_node-1-102.db")

    def test_ids_stay_text_and_broken_rows_are_counted(self):
        server, name = records.Vllm(), 'a"b,\'\\ é\n'
        server.arrive(0, name, 10)
        server.step(4, 8, {name: (0, 10)}, {name: 1})
        folder = write(self.folder / "server", server.processes)
        with closing(sqlite3.connect(server.front.path(folder))) as db, db:
            db.execute("""INSERT INTO slice SELECT NULL, timestamp, end_time, name, cat, '{"rid":"x"y"}' FROM slice""")
        answer = self.ask(folder)
        self.assertEqual(figures(answer, ["total_ms"]), {name: (9,)})
        self.assertEqual([(note["code"], note["count"]) for note in only(answer["servers"])["notes"]],
                         [("unclear_service_row", 3)])
        self.analyse(folder)
        self.assertEqual(only(read_csv(only(folder.rglob("request.csv"))))["http_rid"], name)

    def test_input_without_a_server_fails_with_the_cause(self):
        self.assertIn("no database of msServiceProfiler", self.ask(self.simulate("--layers", 1), status=1)["error"])

    def test_a_lone_word_that_names_a_folder_is_that_folder(self):
        for verb in "requests", "trace":
            self.analyse(verb, status=2, cwd=self.folder)
            write(self.folder / verb, records.vllm())
            self.analyse(verb, cwd=self.folder)
            self.assertEqual(len(read_csv(only((self.folder / verb).rglob("request.csv")))), 2)


class Windows(ServerTest):
    def test_a_cut_request_has_no_wrong_figure(self):
        for engine, truth in (records.vllm, VLLM), (records.mindie, MINDIE):
            times = sorted({row[1] for process in engine() for row in process.rows
                            if engine is records.mindie or row[2] != "httpRes"})
            windows = [(time, times[-1]) for time in times] + [(times[0], time) for time in times]
            for number, (first, last) in enumerate(windows):
                processes = engine()
                for process in processes:
                    process.rows = [row for row in process.rows if first <= row[0] and row[1] <= last]
                if not any(row[2] in ("httpReq", "batchFrameworkProcessing", "BatchSchedule")
                           for process in processes for row in process.rows):
                    continue
                answer = self.ask(write(self.folder / f"{engine.__name__}{number}", processes))
                for request in answer["requests"]:
                    expected = dict(zip(FIGURES, truth[request["id"][0]]))
                    if request["total_ms"] is None and not request["preemptions"] and request["id"] == "B":
                        expected["queue_ms"] = 3.5  # its preemption lies behind the window
                    if engine is records.mindie and last < times[-1]:
                        expected["total_ms"] = 154  # the last token is sent, and the reply is closed 2 ms later
                    for key in FIGURES:
                        self.assertIn(request[key], (None, expected[key]), (key, request, first, last))

    def test_steps_and_time_choose_requests_whose_figures_stay_whole(self):
        folder = write(self.folder / "server", records.vllm())
        late = self.ask(folder, "--steps", "5-6")
        self.assertEqual((figures(late), [batch["step"] for batch in late["batches"]]), ({"B": VLLM["B"]}, [5, 6]))
        self.assertEqual(figures(self.ask(folder, "--time", "-0.03")), {"A": VLLM["A"]})
        self.assertIn("--steps", self.ask(folder, "--steps", "99", status=1)["error"])
        self.analyse(folder, "--steps", "5-6")
        self.assertEqual([row["http_rid"] for row in read_csv(only(folder.rglob("request.csv")))], ["B"])


class Outputs(ServerTest):
    def test_the_four_files(self):
        folder = write(self.folder / "server", records.vllm())
        self.analyse(folder)
        output = folder / "npuanalyse_output"
        self.assertEqual((output / "request.csv").read_text().splitlines()[1:], [
            "A,2025-12-29 17:20:00:000000,3000,4,59.0,2.5,31.0,N/A,1767000000000.0,9.333,0",
            "B,2025-12-29 17:20:00:033000,500,3,44.0,9.5,20.0,N/A,1767000000033.0,12.0,1"])
        mixed = [row for row in read_csv(output / "batch.csv") if row["step"] == "3"]
        self.assertEqual([(row["name"], row["during_time(ms)"], row["batch_type"], row["used_blocks"],
                           row["prefill_scheduled_tokens"], row["decode_batch_size"]) for row in mixed],
                         [("batchFrameworkProcessing", "1.0", "Prefill,Decode", "99", "500", "1"),
                          ("modelExec", "14.0", "Prefill,Decode", "", "500", "1")])
        passes, full = read_csv(output / "forward.csv"), read_csv(output / "kvcache.csv")[3]
        self.assertEqual([(row["during_time(ms)"], row["bubble_time(ms)"]) for row in passes[-2:]],
                         [("9.0", "3.0"), ("3.0", "")])
        self.assertEqual((full["kvcache_usage_rate"], full["blocks_freed"]), ("0.99", "2"))

    def test_mindies_cache_without_its_size(self):
        processes = records.mindie()
        processes[0].meta = {}
        processes[0].at(155, "Free", "A", {"deviceBlock=": 160}, domain="KVCache")
        self.analyse(write(self.folder / "server", processes))
        self.assertEqual([(row["rid"], row["device_kvcache_left"], row["kvcache_usage_rate"])
                          for row in read_csv(only(self.folder.rglob("kvcache.csv")))],
                         [("A", "150", "0.0625"), ("A", "160", "0.0")])

    def test_an_edited_file_is_kept(self):
        folder = write(self.folder / "server", records.vllm())
        self.analyse(folder)
        (folder / "npuanalyse_output" / "request.csv").write_text("my notes")
        self.analyse(folder, "--force")
        self.assertIn(b"my notes", contents(folder).values())
        self.assertEqual(len(read_csv(folder / "npuanalyse_output" / "request.csv")), 2)

    def test_requests_are_tracks_of_the_trace(self):
        self.analyse("trace", write(self.folder / "server", records.vllm()), "-o", self.folder / "trace.json")
        slices = [event for event in read_json(self.folder / "trace.json")["traceEvents"] if event["ph"] == "X"]
        first, second = (event for event in slices if event["cat"] == "request")
        self.assertEqual([(event["name"], event["dur"]) for event in (first, second)], [("A", 59000), ("B", 44000)])
        self.assertEqual([(event["name"], event["dur"]) for event in slices if event["tid"] == first["tid"]][1:],
                         [("queue", 2500), ("prefill", 27500), ("decode", 28000)])
        self.assertEqual(sum(event["cat"] == "batch" for event in slices), 7)


class Simulated(ServerTest):
    def test_the_times_are_the_truth_and_the_parts_add_up(self):
        for number, switches in enumerate((("--level", 0), ("--ranks", 2, "--graph"))):
            job = self.simulate("--serve", 8, "--layers", 1, "--seed", number, *switches, name=str(number))
            truth, before = read_json(job / "truth.json"), contents(job)
            answer = self.ask(job)
            self.assertEqual(contents(job), before)
            self.assertEqual(len(answer["requests"]), 8)
            for found, true in zip(answer["requests"], truth["requests"]):
                self.assertEqual(found["id"], true["id"])
                for key in FIGURES:
                    self.assertAlmostEqual(found[key], true[key], 5)
                self.assertAlmostEqual(sum(found[key] for key in PARTS), true["total_ms"], 5)
                self.assertGreater(min(found["own_prefill_ms"], found["decode_ms"], found["host_ms"]), 0)
            self.assertEqual([(batch["class"], batch["tokens"]) for batch in answer["batches"]],
                             [(batch["class"], batch["tokens"]) for batch in truth["iterations"]])
            self.assertAlmostEqual(only(answer["servers"])["ttft_ms"]["p50"],
                                   statistics.median(request["ttft_ms"] for request in truth["requests"]), 5)
            self.assertEqual(answer, self.ask(job, "-j", 1, "--memory", "32M"))

    def test_a_batchs_device_time_is_that_of_its_tasks(self):
        job = self.simulate("--serve", 4, "--layers", 1)
        batches = self.ask(job)["batches"]
        self.analyse(job)
        spans = self.spans_of_first_worker(job)
        kernels = [(float(row["Start Time(us)"]) * 1e3, float(row["Duration(us)"]) / 1e3)
                   for row in read_csv(only(job.rglob("kernel_details.csv")))]
        for batch, (start, end) in zip(batches, spans, strict=True):
            computed = sum(ms for time, ms in kernels if start <= time < end)
            # The rest is two small copies.
            self.assertTrue(computed <= batch["device_ms"] < computed + 0.05, (batch, computed))

    @staticmethod
    def spans_of_first_worker(job):
        sql = "SELECT timestamp, end_time FROM slice WHERE name = 'modelRunnerExec'"
        return next(filter(None, (query(path, sql) for path in sorted((job / "Trace_Service").glob("*.db")))))

    def test_a_workers_steps_are_the_servers_batches(self):
        job = self.simulate("--serve", 6, "--layers", 1, "--ranks", 2, "--level", 0)
        truth = read_json(job / "truth.json")["iterations"]
        steps = self.summary(job)["steps"]
        for rank in 0, 1:
            self.assertEqual([step["step"] for step in steps if step["rank"] == rank], list(range(len(truth))))
        spans = self.spans_of_first_worker(job)
        for step, (start, end), (next_start, _), following in zip(steps, spans, spans[1:], truth[1:]):
            if following["after_pause"] or following["class"] != "prefill":
                true_end = end if following["after_pause"] else next_start
                self.assertAlmostEqual(step["total_ms"], (true_end - start) / 1e6, 3)

    def test_the_server_belongs_to_its_workers_job(self):
        job = self.simulate("--serve", 4, "--layers", 1, "--ranks", 2)
        summary = self.summary(job)
        self.assertEqual([capture["rank"] for capture in summary["captures"]], [0, 1, None])
        self.assertEqual(len(summary["jobs"]), 1)
        self.assertIn(f"requests and batches: {job}/Trace_Service/npuanalyse_output", self.analyse(job).stdout)
        self.assertNotIn("not compared", self.analyse("diff", job, job).stderr)


class Findings(ServerTest):
    def test_a_stall_and_a_full_cache(self):
        summary = self.summary(write(self.folder / "server", records.vllm()))
        # There are four decode steps. One waits 10 ms for a prefill; B waits 6 ms again, and is redone in 10.
        self.assertEqual([(finding["kind"], finding["ms"]) for finding in summary["findings"]],
                         [("kv_cache_full", 4), ("prefill_stall", 2.5)])
        self.assertIn("Time to first token: median 25.5 ms",
                      (self.folder / "server" / "npuanalyse_report.html").read_text())

    def test_a_wait_while_the_cache_is_full(self):
        server = records.Vllm()
        server.arrive(0, "A", 10)
        server.step(4, 8, {"A": (0, 10)}, usage=0.5)
        server.arrive(3, "B", 10)
        server.step(11, 15, {"A": (10, 1)}, usage=0.97)
        server.step(21, 25, {"A": (11, 1)}, {"A": 3}, usage=0.97)
        server.step(31, 35, {"B": (0, 10)}, {"B": 1})
        findings = self.summary(write(self.folder / "server", server.processes))["findings"]
        self.assertEqual([(finding["kind"], finding["ms"]) for finding in findings], [("kv_cache_full", 20 / 2)])

    def test_a_server_without_trouble_has_no_finding(self):
        self.assertEqual(self.summary(write(self.folder / "server", records.mindie()))["findings"], [])


class Wording(ServerTest):
    """ACCEPT=1 rewrites the files in answers/, as in test_wording.py."""

    maxDiff = None

    def expect(self, name, *words):
        said = self.analyse(*words).stdout.split("\nRead ")[0]
        path = Path(__file__).with_name("answers") / f"{name}.txt"
        if os.environ.get("ACCEPT"):
            path.write_text(said, encoding="utf-8")
        self.assertEqual(said, path.read_text(encoding="utf-8"))

    def test_a_server_alone(self):
        folder = write(self.folder / "server", records.vllm())
        self.expect("server_alone", folder)
        self.expect("requests_without_device", "requests", folder)

    def test_requests_with_device_captures(self):
        self.expect("requests", "requests", self.simulate("--serve", 12, "--layers", 1))

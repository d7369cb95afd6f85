"""npuanalyse query, against the vendor's files, the simulated truth, and SQLite's own tables."""

import csv
import io
import json
import os
import pty
import random
import re
import sqlite3
import statistics
import subprocess
from collections import Counter
from contextlib import closing

from support import NPUANALYSE, ROOT, CaptureTest, contents, only, read_csv, read_json
from timelines import ns

# Users' queries depend on these. Add to them, and never take away.
PROMISED = {
    "ranks": "capture rank world_size path host pid device chip level cann_version torch_npu_version start_ns end_ns "
             "device_shift_ns",
    "steps": "capture rank step class tokens start_ns end_ns duration_ns compute_ns peer_wait_ns communication_ns "
             "copy_ns idle_ns",
    "kernels": "capture rank step name type start_ns end_ns duration_ns device stream launch_ns operator_id operator "
               "line core blocks input_shapes input_types input_formats output_shapes module phase layer flops bytes "
               "bound busiest_pipe pipe_ratio",
    "copies": "capture rank step start_ns end_ns duration_ns device stream launch_ns operator_id operator line bytes "
              "direction",
    "collectives": "capture rank step name type start_ns end_ns duration_ns device launch_ns operator_id operator line "
                   "group_name group_size elements data_type algorithm",
    "operators": "capture rank step id parent_id name start_ns end_ns duration_ns self_ns kernel_ns thread "
                 "input_shapes input_types line module phase stack",
    "calls": "capture rank step name level start_ns end_ns duration_ns thread",
    "allocations": "capture rank step start_ns end_ns duration_ns bytes device operator_id operator line module phase "
                   "category",
    "requests": "capture id start_ns end_ns duration_ns queue_ns ttft_ns tpot_ns prompt_tokens output_tokens "
                "preemptions",
    "batches": "capture scheduler step class start_ns end_ns duration_ns requests prefill_tokens decode_tokens "
               "cache_usage",
    "findings": "job kind rank from_rank to_rank kernel place cost_ns gain_ns text advice",
}


def random_condition(choose):
    """For a join of a and b: what lookups answer, and what they must leave to SQLite."""
    def time(table):
        return f"{table}.{choose(['start_ns', 'end_ns'])}{choose(['', '', ' + 700', ' - 40000.5'])}"

    return choose([
        lambda: "a.rank = b.rank", lambda: "a.step IS b.step", lambda: "a.step = b.step + 0.5 - 0.5",
        lambda: "a.name = b.name", lambda: "a.name = upper(b.name) COLLATE NOCASE", lambda: "a.rank = '1'",
        lambda: "a.step = b.name", lambda: "a.name = 'none such'", lambda: "a.name > b.name", lambda: "a.name = 7",
        lambda: "a.step IN (10, 12, NULL)", lambda: "a.step IS NULL", lambda: "a.duration_ns < 'text'",
        lambda: "a.duration_ns BETWEEN b.duration_ns - 0.5 AND 1e30", lambda: "a.end_ns >= -9223372036854775808",
        lambda: "a.start_ns < b.end_ns AND a.end_ns > b.start_ns", lambda: "a.start_ns = b.start_ns",
        lambda: "a.start_ns >= b.start_ns AND a.end_ns <= b.end_ns",
        *[lambda: f"{time('a')} {choose(['<', '<=', '>', '>='])} {time('b')}"] * 4])()


class Query(CaptureTest):
    def rows(self, folder, sql, *options, status=0):
        return [tuple(row) for row in self.summary("query", folder, sql, *options, status=status)["rows"]]

    def test_the_promised_names_are_listed_and_can_be_read(self):
        listed = {(table, column) for table, column, _, meaning in self.summary("query")["rows"] if meaning}
        self.assertEqual(listed, {(table, column) for table in PROMISED for column in PROMISED[table].split()})
        folder = self.unpack("synth-train-full")
        self.assertIn("duration_ns", self.analyse("query", folder).stdout)
        before = contents(folder)
        for table in PROMISED:
            self.assertEqual(bool(self.rows(folder, f"SELECT * FROM {table}")), table not in ("requests", "batches"))
        self.assertEqual(contents(folder), before)

    def test_kernels_operators_and_allocations_are_those_of_the_vendors_files(self):
        folder = self.unpack("synth-train-full")
        expected = only((folder.parent / "expected").rglob("kernel_details.csv")).parent
        details = read_csv(expected / "kernel_details.csv")
        kernels = [row for row in details if row["Accelerator Core"] != "COMMUNICATION"]
        ours = self.rows(folder, "SELECT step, name, type, input_shapes, start_ns, duration_ns FROM kernels")
        self.assertEqual([row[:4] for row in ours],
                         [(int(row["Step Id"]), row["Name"], row["Type"], row["Input Shapes"].strip('"'))
                          for row in kernels])
        for row, theirs in zip(ours, kernels):
            self.assertLess(abs(row[4] - ns(theirs["Start Time(us)"].strip())), 1000)
            self.assertLess(abs(row[5] - ns(theirs["Duration(us)"])), 3)
        self.assertEqual(self.rows(folder, "SELECT count(*) FROM collectives"), [(len(details) - len(kernels),)])
        self.assertEqual(self.rows(folder, "SELECT count(*) FROM kernels", "--steps", 11),
                         [(sum(row["Step Id"] == "11" for row in kernels),)])

        matmuls = [row for row in read_csv(expected / "operator_details.csv") if row["Name"] == "aten::matmul"]
        [sums] = self.rows(folder, "SELECT count(*), sum(self_ns), sum(kernel_ns) FROM operators "
                                   "WHERE name = 'aten::matmul'")
        self.assertEqual(sums[0], len(matmuls))
        for total, column in zip(sums[1:], ("Host Self Duration(us)", "Device Total Duration(us)")):
            self.assertAlmostEqual(total, sum(ns(row[column]) for row in matmuls), delta=2 * len(matmuls))
        blocks = [row for row in read_csv(expected / "operator_memory.csv") if not row["Name"].startswith("cann::")]
        self.assertEqual(Counter(size for size, in self.rows(folder, "SELECT bytes FROM allocations")),
                         Counter(int(float(row["Size(KB)"]) * 1024) for row in blocks))

    def test_steps_and_findings_are_those_of_the_main_command(self):
        folder = self.unpack("synth-cluster-8")
        steps = self.rows(folder, "SELECT rank, step, duration_ns, "
                                  "compute_ns + peer_wait_ns + communication_ns + copy_ns + idle_ns FROM steps")
        findings = self.rows(folder, "SELECT kind, text FROM findings")
        summary = self.summary(folder)
        self.assertEqual(steps, [(step["rank"], step["step"], *[round(step["total_ms"] * 1e6)] * 2)
                                 for step in summary["steps"]])
        self.assertEqual(findings, [(finding["kind"], finding["text"]) for finding in summary["findings"]])
        self.assertEqual(self.rows(folder, "SELECT count(*), sum(k.rank = o.rank) FROM kernels k "
                                           "JOIN operators o ON o.id = k.operator_id"),
                         self.rows(folder, "SELECT count(*), count(*) FROM kernels"))

    def test_kernels_and_allocations_are_described_as_their_verbs_describe_them(self):
        folder = self.simulate("--layers", 2, "--level", 1, "--stacks", "--shapes", "--memory", "--pmu",
                               "--leak-mib", 3, "--steps", 5)
        for column in "module", "phase":
            ours = self.rows(folder, f"SELECT {column}, count(*), total(flops) FROM kernels "
                                     f"WHERE {column} IS NOT NULL GROUP BY 1")
            rows = self.summary("kernels", folder, "--by", column)["rows"]
            self.assertGreater(len(ours), 2)
            self.assertLessEqual(set(ours), {(row["name"], row["calls"], row["flops"] or 0) for row in rows})
        self.assertEqual(self.rows(folder, "SELECT DISTINCT layer FROM kernels ORDER BY 1"), [(None,), (0,), (1,)])
        [leak] = self.summary("memory", folder)["ranks"][0]["leaks"]
        self.assertEqual(self.rows(folder, "SELECT DISTINCT line FROM allocations WHERE bytes = 3 << 20 "
                                           "AND end_ns IS NULL"), [(leak["line"],)])

    def test_an_excerpt_of_the_kernels_is_called_one(self):
        files = only((self.unpack("synth-train-full").parent / "expected").rglob("kernel_details.csv")).parent
        folder = self.folder / "sent"
        folder.mkdir()
        (folder / "op_statistic.csv").write_text((files / "op_statistic.csv").read_text())
        lines = (files / "kernel_details.csv").read_text().splitlines(keepends=True)
        for count, is_excerpt in (9, True), (len(lines), False):
            (folder / "kernel_details.csv").write_text("".join(lines[:count]))
            limits = self.summary("query", folder, "SELECT count(*) FROM kernels")["limits"]
            self.assertEqual(["excerpt" in limit for limit in limits], [True] * is_excerpt)

    def test_what_is_not_known_is_null(self):
        self.assertEqual(self.rows(self.unpack("synth-level0"),
                                   "SELECT DISTINCT busiest_pipe, pipe_ratio, flops, module FROM kernels"),
                         [(None,) * 4])

    def test_backward_kernels_have_the_lines_of_their_forward_operators(self):
        folder = self.simulate("--layers", 1, "--level", 1, "--stacks")
        sql = "SELECT DISTINCT line FROM kernels WHERE type LIKE 'MatMul%' AND phase = '{}' ORDER BY 1"
        forward, backward = (self.rows(folder, sql.format(phase)) for phase in ("forward", "backward"))
        self.assertEqual(backward, forward)
        self.assertNotIn((None,), forward)

    def test_requests_are_the_simulated_ones(self):
        folder = self.simulate("--serve", 6, "--layers", 1, "--ranks", 2)
        truth = read_json(folder / "truth.json")["requests"]
        ours = self.rows(folder, "SELECT prompt_tokens, output_tokens, ttft_ns / 1e6 FROM requests ORDER BY start_ns")
        self.assertEqual([row[:2] for row in ours], [(row["prompt_tokens"], row["output_tokens"]) for row in truth])
        for row, true in zip(ours, truth):
            self.assertAlmostEqual(row[2], true["ttft_ms"], delta=0.3)
        self.assertEqual(self.rows(folder, "SELECT rank FROM ranks"), [(0,), (1,)])
        self.assertEqual(self.rows(folder, "SELECT step FROM batches", "--steps", 1), [(1,)])
        self.assertIn("--steps", self.summary("query", folder, "SELECT 1", "--steps", 9999, status=1)["error"])
        self.assertEqual(self.rows(folder, "SELECT sum(prefill_tokens) FROM batches"),
                         [(sum(row["prompt_tokens"] for row in truth),)])

    def test_the_manuals_queries_answer_at_level_0(self):
        folder = self.simulate("--level", 0, "--ranks", 2, "--tp", 1, "--layers", 1, "--memory", "--leak-mib", 1,
                               "--late-rank", 1)
        queries = re.findall(r"^-- \d+\..*?\n(.*?;)$", (ROOT / "docs" / "query.md").read_text(), re.S | re.M)
        answers = [self.rows(folder, sql) for sql in queries]
        self.assertEqual([bool(rows) for rows in answers], [True] * 10)
        self.assertEqual(answers[7][0][0], 1)

    def test_joins_and_groups_give_what_sqlites_own_tables_give(self):
        folder = self.simulate("--ranks", 2, "--tp", 1, "--layers", 1, "--steps", 3)
        columns = "rank INTEGER, step INTEGER, name TEXT, start_ns INTEGER, end_ns INTEGER, duration_ns INTEGER"
        names = re.sub(" [A-Z]+", "", columns)
        choose = random.Random(1).choice
        queries = [f"SELECT count(*), total(a.duration_ns), total(b.duration_ns) "
                   f"FROM {choose(['kernels', 'collectives'])} b {choose(['', 'LEFT', 'CROSS'])} JOIN kernels a "
                   f"ON {' AND '.join(random_condition(choose) for _ in range(choose([1, 2, 3])))}" for _ in range(150)]
        queries += [f"SELECT count(*), total(n * n), 0 FROM (SELECT count(*) AS n FROM kernels GROUP BY {key})"
                    for key in ("name", "step, rank", "name, name", "substr(name, 1, 7)")]
        with closing(sqlite3.connect(":memory:")) as db:
            for table in "kernels", "collectives":
                db.execute(f"CREATE TABLE {table}({columns})")
                db.executemany(f"INSERT INTO {table} VALUES(?, ?, ?, ?, ?, ?)",
                               self.rows(folder, f"SELECT {names} FROM {table}"))
            for sql, row in zip(queries, self.rows(folder, " UNION ALL ".join(queries))):
                self.assertEqual(row, db.execute(sql).fetchone(), sql)
            sql = "SELECT name, step, start_ns FROM kernels ORDER BY name, step, start_ns"
            self.assertEqual(self.rows(folder, sql), db.execute(sql).fetchall())
            durations = [-duration for duration, in db.execute("SELECT duration_ns FROM kernels")]
        [(median, p90)] = self.rows(folder, "SELECT median(-duration_ns), percentile(-duration_ns, 90) FROM kernels")
        self.assertEqual(median, statistics.median(durations))
        self.assertAlmostEqual(p90, statistics.quantiles(durations, n=10, method="inclusive")[8])

    def test_it_only_reads(self):
        folder, made = self.unpack("synth-level0"), self.folder / "made"
        for sql in (f"ATTACH '{made}' AS other", f"VACUUM INTO '{made}'", "DELETE FROM kernels", "CREATE TABLE t(a)",
                    f"SELECT load_extension('{made}')", f"PRAGMA temp_store_directory = '{self.folder}'", "BEGIN",
                    "SELECT 1; SELECT 2", "SELECT 1; nonsense", " "):
            self.assertTrue(self.summary("query", folder, sql, status=2)["error"], sql)
        self.assertFalse(made.exists())
        self.assertEqual(self.rows(folder, "SELECT value FROM json_each('[5]');; -- a comment"), [(5,)])

    def test_mistakes_are_named(self):
        folder = self.unpack("synth-bare")
        for words, status, message in (([folder, "SELECT nmae FROM kernels"], 2, "no such column: nmae"),
                                       ([folder, 'SELECT sum("durtion_ns") FROM kernels'], 2, "single quotes"),
                                       (["SELECT 1"], 2, "the input comes before the SQL"),
                                       ([folder, "SELECT 1", "--steps", 99], 1, "--steps"),
                                       ([folder, "SELECT percentile(start_ns, 101) FROM kernels"], 1, "0 to 100"),
                                       ([folder, "SELECT abs(-9223372036854775807 - 1) FROM kernels"], 1, "overflow")):
            self.assertIn(message, self.summary("query", *words, status=status)["error"])
        joined = self.analyse("query", folder, "SELECT 1 FROM ranks JOIN kernels USING (rank)")
        self.assertIn("has no rank", joined.stderr)

    def test_text_stays_text_in_each_form(self):
        folder = self.unpack("synth-level0")
        sql = ("SELECT 'a,\"b' || char(10, 27) AS \"x,y\", NULL AS n, 1.5 AS r, '=1' AS f "
               "UNION ALL SELECT '名', 12, 1e999, x'ff'")
        self.assertEqual(json.loads(self.analyse("query", folder, sql, "--json").stdout)["rows"],
                         [['a,"b\n\x1b', None, 1.5, "=1"], ["名", 12, None, "\ufffd"]])
        self.assertEqual(list(csv.reader(io.StringIO(self.analyse("query", folder, sql).stdout))),
                         [["x,y", "n", "r", "f"], ['a,"b\n\x1b', "", "1.5", "'=1"], ["名", "12", "", "\ufffd"]])
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([NPUANALYSE, "query", folder, sql], stdout=terminal, check=True)
        shown = b""
        while b"rows)" not in shown:
            shown += os.read(screen, 1000)
        self.assertEqual(shown.decode().splitlines(), ["x,y            n    r  f",
                                                       'a,"b\\x0a\\x1b      1.5  =1',
                                                       "名            12       \ufffd",
                                                       "(2 rows)"])

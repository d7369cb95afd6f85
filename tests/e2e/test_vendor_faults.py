"""The right values where testdata/waivers.json says that the vendor's are wrong. test_samplers.py has the samplers."""

import unittest

from support import CaptureTest, capture_of, only, output_of, query, read_csv, read_json

TIMES = "Elapse Time(ms)", "Transit Time(ms)", "Wait Time(ms)", "Synchronization Time(ms)", "Idle Time(ms)"
COLUMNS = "elapse_time, transit_time, wait_time, synchronization_time, idle_time"


def entries(path):
    """Each entry of a communication file but the totals, by step, name and group."""
    return {(step, *name.split("@")): entry for step, kinds in read_json(path).items() for kind in kinds.values()
            for name, entry in kind.items() if not name.startswith("Total")}


class Communication(CaptureTest):
    def check_against_the_vendors_json(self, ours, theirs):
        """The vendor's JSON files have every collective in its step, where its databases do not."""
        database, expected = ours / "analysis.db", entries(theirs / "communication.json")
        key = "step, hccl_op_name, group_name"
        times = {row[:3]: row[3] for row in query(database, f"SELECT {key}, transit_time FROM CommAnalyzerTime")}
        self.assertEqual(times.keys(), expected.keys())
        sizes = {row[:3]: row[3] for row in query(
            database, f"SELECT {key}, transit_size FROM CommAnalyzerBandwidth WHERE transport_type = 'HCCS'")}
        for name, entry in expected.items():
            self.assertAlmostEqual(times[name], entry["Communication Time Info"]["Transit Time(ms)"], places=4)
            self.assertAlmostEqual(sizes.get(name, 0),
                                   entry["Communication Bandwidth Info"]["HCCS"]["Transit Size(MB)"])
        links = {row[:4]: row[4] for row in query(
            database, f"SELECT {key}, src_rank || '-' || dst_rank, transit_time FROM CommAnalyzerMatrix")}
        picks = {(*name, link): use["Transit Time(ms)"]
                 for name, pick in entries(theirs / "communication_matrix.json").items() for link, use in pick.items()}
        self.assertEqual(links.keys(), picks.keys())
        for name, time in picks.items():
            self.assertAlmostEqual(links[name], time, places=4)
        return expected

    def test_a_receive_that_opens_its_step_is_in_the_databases(self):
        job = self.unpack("synth-pipeline")
        self.analyse(job)
        cluster = job / "cluster_analysis_output" / "cluster_analysis.db"
        for rank in range(4):
            capture = capture_of(job, rank)
            expected = self.check_against_the_vendors_json(output_of(capture),
                                                           output_of(job.parent / "expected" / capture.name))
            moved = {name for name, entry in expected.items()
                     if any(use["Transit Time(ms)"] for use in entry["Communication Bandwidth Info"].values())}
            for table in "ClusterCommunicationTime", "ClusterCommunicationBandwidth":
                self.assertEqual(set(query(cluster, f"SELECT step, hccl_op_name, group_name FROM {table} "
                                           "WHERE rank_id = ? AND hccl_op_name != 'Total Op Info'", rank)),
                                 set(expected) if table.endswith("Time") else moved)
        megabytes = query(cluster, "SELECT sum(transit_size) FROM ClusterCommunicationMatrix "
                          "WHERE hccl_op_name LIKE '%-total'")[0][0]
        ranks = read_json(job.parent / "truth.json")["ranks"]
        self.assertAlmostEqual(megabytes, sum(sum(rank["link_bytes"].values()) for rank in ranks) / 1e6, places=3)

    def test_replayed_collectives_count_towards_the_step_that_ran_them(self):
        job = self.unpack("synth-graph")
        self.analyse(job)
        expected = self.check_against_the_vendors_json(output_of(job), output_of(job.parent / "expected"))
        self.assertEqual({step for step, _, _ in expected}, {"step10", "step11", "step12"})

    def test_collectives_on_the_ai_cpu_are_in_transit_for_as_long_as_their_links_need(self):
        for platform in 5, 15:
            job = self.simulate("--world", 2, "--layers", 1, "--ai-cpu-collectives", "--platform", platform,
                                name=str(platform))
            self.analyse(job)
            output = output_of(job)
            listed = entries(output / "communication.json")
            rows = query(output / "analysis.db",
                         f"SELECT step, hccl_op_name, group_name, {COLUMNS} FROM CommAnalyzerTime")
            truth = only(read_json(job / "truth.json")["ranks"])
            self.assertEqual(len(rows), sum(truth["collectives"].values()))
            for row in rows:
                elapse, transit, wait, synchronization, idle = row[3:]
                self.assertEqual([listed[row[:3]]["Communication Time Info"][key] for key in TIMES], list(row[3:]))
                self.assertAlmostEqual(transit + wait + idle, elapse)
                self.assertTrue(0 < synchronization <= wait < transit and idle >= 0, row)
            over_the_link = sum(size for link, size in truth["link_bytes"].items() if len(set(link.split("-"))) == 2)
            self.assertAlmostEqual(over_the_link / sum(row[4] for row in rows) / 1e6, 18.5, delta=1.5)  # its GB/s

    def test_where_the_main_stream_moves_nothing_the_wait_on_any_plane_counts(self):
        job = self.simulate("--ranks", 4, "--tp", 1, "--layers", 1, "--steps", 1, "--ai-cpu-collectives",
                            "--late-rank", 3, "--late-ms", 30)
        self.analyse(job)
        sums = [query(output_of(capture_of(job, rank)) / "analysis.db",
                      "SELECT sum(wait_time), sum(transit_time), min(idle_time) FROM CommAnalyzerTime")[0]
                for rank in (0, 3)]
        (wait, transit, idle), (late_wait, _, _) = sums
        self.assertAlmostEqual(wait - late_wait, 30, delta=6)
        self.assertTrue(0 < transit < 15, transit)
        self.assertGreaterEqual(idle, 0)


class StepTimes(CaptureTest):
    def test_a_collectives_vector_kernel_is_not_computing(self):
        job = self.simulate("--layers", 1, "--steps", 1)
        old = only({name for name in only(read_json(job / "truth.json")["ranks"])["kernels"] if "SwiGlu_" in name})
        for path in job.rglob("*hash_dic.slice_0"):
            path.write_bytes(path.read_bytes().replace(old.encode(), b"allreduceAivKernel".rjust(len(old), b"x")))
        self.analyse(job)
        kernels = read_csv(output_of(job) / "kernel_details.csv")
        others = [float(row["Duration(us)"]) for row in kernels if not row["Name"].endswith("AivKernel")]
        self.assertLess(len(others), len(kernels))
        self.assertAlmostEqual(query(output_of(job) / "analysis.db", "SELECT computing FROM StepTraceTime")[0][0],
                               sum(others), delta=10)  # a few overlap; the renamed ones take 133 µs


class Links(CaptureTest):
    def test_without_a_task_queue_every_launch_is_linked_to_the_innermost_operator_around_it(self):
        job = self.unpack("synth-no-queue")
        self.analyse(job)
        database = only(output_of(job).glob("ascend_pytorch_profiler*.db"))
        launches = query(database, """
            SELECT c.connectionId, (SELECT p.rowid FROM PYTORCH_API p WHERE p.type = 50001 AND p.globalTid = c.globalTid
                                    AND p.startNs + 0 < c.startNs AND p.endNs + 0 > c.endNs ORDER BY p.startNs DESC)
            FROM CANN_API c JOIN STRING_IDS s ON s.id = c.name WHERE s.value = 'launch'""")
        self.assertGreater(len(launches), 100)
        self.assertCountEqual(launches, query(database, """
            SELECT l.connectionId, p.rowid FROM PYTORCH_API p JOIN CONNECTION_IDS l ON l.id = p.connectionId
            JOIN CANN_API c ON c.connectionId = l.connectionId"""))


if __name__ == "__main__":
    unittest.main()

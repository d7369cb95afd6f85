"""Collectives that the AI CPU expands, against what the simulation says it sent."""

import struct
import unittest

from support import CaptureTest, only, output_of, query, read_json


class ExpansionTest(CaptureTest):
    def check(self, *switches, alter=lambda job: None):
        job = self.simulate("--world", 8, "--ranks-per-host", 4, "--layers", 1, *switches)
        alter(job)
        truth = only(read_json(job / "truth.json")["ranks"])
        self.analyse(job)
        database = only(output_of(job).glob("ascend_pytorch_profiler*.db"))
        self.assertEqual(query(database, "SELECT count(*) FROM COMMUNICATION_OP"),
                         [(sum(truth["collectives"].values()),)])
        payloads = "FROM COMMUNICATION_TASK_INFO WHERE size > 4"
        self.assertEqual(query(database, f"SELECT sum(size) {payloads}"), [(sum(truth["link_bytes"].values()),)])
        return query(database, f"SELECT min(bandwidth), max(bandwidth) {payloads} AND rdmaType = 1")[0]

    def test_every_byte_is_found_when_task_ids_wrap_and_rdma_runs_at_the_speed_of_its_link(self):
        slowest, fastest = self.check("--ai-cpu-collectives", "--wrap", "--steps", 3)
        self.assertGreater(slowest, 15e9)
        self.assertLess(fastest, 23e9)  # the simulated link has 22 GB/s

    def test_every_byte_is_found_with_mc2_beside_expanded_collectives(self):
        self.check("--ai-cpu-collectives", "--mc2", "--classic-ids")

    def test_mc2_kernels_on_a_stream_of_no_group_as_in_a_replayed_graph(self):
        def name_another_stream(job):
            path = only(job.rglob("*mc2_comm_info.slice_0"))
            records = bytearray(path.read_bytes())
            for offset in range(44, len(records), 256):
                struct.pack_into("<I", records, offset, 1999)
            path.write_bytes(records)

        self.check("--mc2", alter=name_another_stream)


if __name__ == "__main__":
    unittest.main()

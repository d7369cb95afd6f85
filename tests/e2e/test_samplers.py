"""The device's samplers, on files written here so that every rate can be worked out by hand."""

import struct
import unittest

from support import CaptureTest, only, query, read_csv, read_json

MS = 1_000_000


class SamplerTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.prof = only(self.simulate("--bare", "--steps", 1, "--layers", 1).glob("PROF_*"))
        anchor = (self.prof / "device_0" / "dev_start.log.0").read_text()
        self.uptime = int(anchor.split()[1])

    def write(self, kind, content, number=0):
        data = content.encode() if isinstance(content, str) else content
        (self.prof / "device_0" / "data" / f"{kind}.data.0.slice_{number}").write_bytes(data)

    def stamp(self, ms):
        return "{}:{:09d}".format(*divmod(self.uptime + ms * MS, 10**9))

    def rows(self, sql):
        return query(only(self.prof.glob("msprof_*.db")), sql)

    def hccs_lines(self):
        return ["time tx rx", f"{self.stamp(10)} 0 500", f"{self.stamp(20)} 1048576 500",
                f"{self.stamp(30)} 7 900", f"{self.stamp(40)} 2097159 1000"]

    def test_hccs_leaves_out_the_interval_in_which_a_count_restarts(self):
        self.write("hccs", "\n".join(self.hccs_lines()) + "\n")
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT txThroughput, rxThroughput FROM HCCS"),
                         [(100 << 20, 0), (200 << 20, 10_000)])
        sent = read_csv(only(self.prof.rglob("hccs_*.csv")))[0]
        self.assertEqual([float(sent[key]) for key in ("Min", "Max", "Average")], [100, 200, 150])

    def test_a_text_sampler_may_have_a_bom_and_crlf_and_no_heading(self):
        self.write("hccs", "\ufeff" + "\r\n".join(self.hccs_lines()[1:]) + "\r\n\r\n")
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT txThroughput FROM HCCS"), [(100 << 20,), (200 << 20,)])

    def test_a_damaged_line_is_named_and_the_others_are_read(self):
        lines = self.hccs_lines()
        self.write("hccs", "\n".join([*lines[:2], f"{self.stamp(15)} 12#4", *lines[2:]]) + "\n")
        problem = only(only(self.summary(self.prof, status=3)["captures"])["problems"])
        self.assertEqual((problem["code"], problem["count"]), ("invalid_record", 1))
        self.assertIn("hccs.data", problem["file"])
        self.assertEqual(len(self.rows("SELECT * FROM HCCS")), 2)

    def test_every_slice_of_roce_is_read_and_totals_keep_their_upper_bits(self):
        for number in 0, 1:
            self.write("roce", f"time bandwidth rxPacket/s\n{self.stamp(10 + number)} 100000 "
                               f"2.5 0 8 {(5 + number) << 32} 2 4 0 0 0 0 0 0 1\n", number)
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT funcId, rxPacketRate, rxBytes FROM ROCE"),
                         [(1, 2.5, 5 << 32), (1, 2.5, 6 << 32)])
        events = read_json(only(self.prof.rglob("msprof_*.json")))
        counter = next(event["args"] for event in events if event["name"] == "Port 1/Rx")
        self.assertEqual((counter["Rx Error Rate"], counter["Rx Dropped Rate"]), (0.25, 0.5))

    def test_hbm_rates_use_the_time_since_the_same_stack_and_direction(self):
        samples = (10_000, 9, 0, 0), (12_000, 9, 1, 0), (20_000, 1000, 0, 0), (32_000, 1000, 1, 0)
        self.write("hbm", b"".join(struct.pack("<QQII", *sample) for sample in samples))
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT bandwidth FROM HBM ORDER BY timestampNs"),
                         [(0,), (0,), (3_200_000,), (1_600_000,)])

    def test_llc_counts_the_write_events_when_the_capture_asked_for_them(self):
        settings = self.prof / "device_0" / "sample.json"
        settings.write_text(settings.read_text().replace('"llc_profiling":"read"', '"llc_profiling":"write"'))
        counts = {0x03: 10, 0x14: 20, 0x23: 5, 0x37: 5, 0x21: 60, 0x35: 40, 0x02: 999}
        self.write("llc", b"".join(struct.pack("<QQII", 10_000, count, event, 1) for event, count in counts.items()))
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT llcId, hitRate, value FROM LLC JOIN STRING_IDS ON id = mode"),
                         [(1, 40, "write")])

    def test_records_of_an_unread_type_are_noted(self):
        low_power = 29
        self.write("stars_soc_profile", struct.pack("<HH60x", low_power, 0x6BD3) * 3)
        notes = only(self.summary(self.prof)["captures"])["notes"]
        self.assertIn(("unread_record", 3), [(note["code"], note["count"]) for note in notes])


if __name__ == "__main__":
    unittest.main()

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

    def table(self, name):
        return read_csv(only(self.prof.rglob(f"{name}_*.csv")))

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
                         [(3_200_000,), (1_600_000,)])
        for row in self.table("hbm"):
            self.assertEqual((row["Read(MB/s)"], row["Write(MB/s)"]), ("3.052", "1.526"))

    def test_llc_means_leave_out_what_was_not_measured(self):
        accesses, hits, lookups = 0x00, 0x02, 0x20
        self.write("llc", b"".join(struct.pack("<QQII", *sample, 0) for sample in (
            (10_000, 999, accesses), (10_000, 30, hits), (10_000, 100, lookups),
            (20_000, 256, accesses),
            (30_000, 768, accesses), (30_000, 50, hits), (30_000, 100, lookups))))
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT hitRate, throughput FROM LLC ORDER BY timestampNs"),
                         [(30, None), (None, 100 << 20), (50, 300 << 20)])
        for row in self.table("llc_read_write"):
            self.assertEqual((float(row["Hit Rate(%)"]), float(row["Throughput(MB/s)"])), (40, 200))

    def port_line(self, ms, packets, errors=0, dropped=0):
        """A link of 1000 Mbit/s that receives packets of 1000 bytes, and sends nothing."""
        return f"{self.stamp(ms)} 1000 25000 25000000 {packets} {packets * 1000} {errors} {dropped} 0 0 0 0 0 0 0\n"

    def received(self, kind):
        row = only(self.table(kind))
        return [float(row[key]) for key in ("Rx Bandwidth efficiency(%)", "rxPacket/s", "rxError rate(%)",
                                            "rxDropped rate(%)", "txPacket/s")]

    def test_a_ports_rates_are_what_its_totals_gained_between_restarts(self):
        samples = (10, 9000, 70, 70), (20, 9200, 72, 80), (25, 5), (35, 805, 8, 10)
        lines = [self.port_line(*sample) for sample in samples]
        for kind in "nic", "roce":
            self.write(kind, "".join(lines))
        self.analyse(self.prof)
        for kind in "nic", "roce":
            self.assertEqual(self.received(kind), [40, 50_000, 1, 2, 0])  # 1000 packets in 20 ms
            stamp = only(self.table(kind))["Timestamp(us)"].strip().replace(".", "")
            self.assertEqual([(int(stamp),)], self.rows(f"SELECT max(timestampNs) FROM {kind}"))
        events = read_json(only(self.prof.rglob("msprof_*.json")))
        self.assertEqual({event["args"]["Rx Bandwidth Efficiency"] for event in events if event["name"] == "Port 0/Rx"},
                         {0.2})

        self.analyse(self.prof, "--time", "0-0.022", "-o", self.folder / "cut")
        self.assertEqual(float(only(read_csv(only((self.folder / "cut").rglob("nic_*.csv"))))["rxPacket/s"]), 20_000)

    def test_a_port_with_one_sample_has_the_rates_that_it_states(self):
        self.write("nic", self.port_line(10, 200, 2, 6))
        self.analyse(self.prof)
        self.assertEqual(self.received("nic"), [20, 25_000, 1, 3, 0])

    def test_pcie_covers_every_sample_in_which_a_measure_had_traffic(self):
        none = 0xFFFFF, 0, 0
        samples = (10, (100, 900, 400), (1000, 3000, 2000)), (20, none, (500, 9000, 4000)), (30, (300, 500, 400), none)
        self.write("pcie", b"".join(
            struct.pack("<Q22I", self.uptime + ms * MS, 0, *posted, *none * 2, *latency, *none * 3)
            for ms, posted, latency in samples))
        self.analyse(self.prof)
        rows = self.table("pcie")
        self.assertEqual({row["Mode"]: [float(row[key]) for key in ("Min", "Max", "Avg")] for row in rows},
                         {"Tx_p_avg(MB/s)": [round(each * 1e6 / 2**20, 3) for each in (100, 900, 400)],
                          "Tx_latency_avg(us)": [0.5, 9, 3]})
        self.assertEqual(len(self.rows("SELECT * FROM PCIE")), 3)

    def test_each_change_of_frequency_is_listed_once(self):
        counter = int((self.prof / "device_0" / "dev_start.log.0").read_text().split()[3])
        changes = b"".join(struct.pack("<QI4x", counter + ms * 50_000, mhz) for ms, mhz in ((3, 801), (5, 1601)))
        self.write("lpmFreqConv", struct.pack("<II880s", 2, 0, changes))
        self.analyse(self.prof)
        self.assertEqual(self.rows("SELECT freq FROM AICORE_FREQ ORDER BY timestampNs"),
                         [(1800,), (801,), (1601,), (1601,)])  # the session's two ends have a point too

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

"""Rates from the host's cumulative counters. The counters here are made up, so that the rates are known."""

import json

import streams
from analysis import OUTPUT, AnalysisTest, column, counted, lane, query, rows
from harness import HCCN_TOOL

T0 = 1_700_000_000
SECOND = 10**9
NAMES = ["mac_tx_total_oct_num", "mac_rx_total_oct_num", "mac_tx_total_pkt_num", "roce_tx_all_pkt_num",
         "mac_rx_pfc_pkt_num", "roce_new_pkt_rty_num"]
READINGS = [(0, 80_000_000_000, 1_000, 5_000_000_000, 2**32 - 1_500_000, 0, 7),
            (2, 84_000_000_000, 2_001_000, 5_001_000_000, 2**32 - 500_000, 100, 7),
            (7, 89_000_000_000, 2_001_000, 5_003_000_000, 1_500_000, 100_100, 12),
            (8, 3_000_000, 1_000_000, 2_000, 2_000, 0, 0)]
EXPECTED = [("2000.0", "1.0", "2001.0", "1000000", "0", "0", ""),
            ("1000.0", "0.0", "1000.0", "2000000", "1", "5", "wrapped"),
            ("3.0", "1.0", "4.0", "2000", "0", "0", "reset")]
SHOWN = ("Tx(MB/s)", "Rx(MB/s)", "Total(MB/s)", "RoCE Tx Packets", "Congested", "Retransmissions", "Note")


class HostFolderTest(AnalysisTest):
    def host_folder(self, name, records):
        self.out.mkdir(exist_ok=True)
        (self.out / "npucollect.json").write_text(json.dumps({"version": 1, "kind": "host", "start_ns": 1,
                                                              "end_ns": 2}))
        streams.write(self.out / name, records)


class Network(HostFolderTest):
    def sheet(self, separator=",", number=str, before="", after="", encoding="utf-8"):
        lines = [["timestamp", "npu_index", "host_ip"] + NAMES]
        lines += [[str(T0 + at), "5", "host"] + [number(value) for value in values] for at, *values in READINGS]
        self.out.mkdir(exist_ok=True)
        text = before + "".join(separator.join(line) + "\r\n" for line in lines) + after
        (self.out / "npu_5_details.csv").write_bytes(text.encode(encoding))

    def test_wraps_resets_and_trouble_in_the_vendor_samplers_file(self):
        self.sheet(after=f"{T0 + 9},5\r\n")
        capture, = self.analyse()
        self.assertEqual(column(self.out, "network.csv", *SHOWN), EXPECTED)
        self.assertEqual(counted(capture),
                         {"network_congestion": 1, "network_retransmission": 5, "counter_reset": 1, "failed_query": 1})
        self.assertEqual([(each["ts"], each["args"]["tx"]) for each in lane(self.out, "Network",
                                                                            "C") if "tx" in each["args"]][1],
                         (f"{T0 + 2}000000.000", 1000))
        self.assertEqual(query(self.out, "SELECT deviceId, max(congestionIndex) FROM NPUPROF_NETWORK"), [(5, 0.05)])

    def test_as_spreadsheets_save_it(self):
        for form in (dict(separator=";", number=lambda value: f"{value:,}".replace(",", "."),
                          before="\ufeffsep=;\r\nNPU 5;;\r\n"),
                     dict(number=lambda value: f'"{value:,}"', after=",,,\r\nTotal\r\n"),
                     dict(separator="\t", number=lambda value: f"{value},00", encoding="utf-16")):
            self.sheet(**form)
            self.analyse("--force")
            self.assertEqual(column(self.out, "network.csv", *SHOWN), EXPECTED)

    def test_milliseconds_and_a_cell_of_two_lines(self):
        self.sheet()
        path = self.out / "npu_5_details.csv"
        path.write_text(path.read_text().replace(",5,host,", '000,5,"two\nlines",'))
        self.analyse()
        self.assertEqual(column(self.out, "network.csv", *SHOWN), EXPECTED)

    def test_rounded_counters_are_marked(self):
        self.sheet(";", lambda value: f"{value:.5E}".replace(".", ",") if value > 10**10 else str(value))
        self.assertEqual(counted(self.analyse()[0])["rounded_counter"], 3)
        self.assertEqual(column(self.out, "network.csv", "Tx(MB/s)", "Note")[0], ("2000.0", "rounded"))

    def test_what_cannot_be_read_is_named(self):
        self.sheet(after=f"2022/11/9 3:17,5,host,1,2,3,4,5,6\n{T0 + 9},5,host,4000000,#N/A,3000,3000,0,0\n"
                         f"{T0 + 10},5,host,50")
        found = counted(self.analyse(status=3)[0])
        self.assertEqual((found["unreadable_network_row"], found["unreadable_cell"]), (2, 1))
        self.assertEqual(column(self.out, "network.csv", "Tx(MB/s)", "Rx(MB/s)")[3:], [("1.0", "")])
        (self.out / "npu_5_details.csv").write_text("1,2,3\n")
        self.assertEqual(counted(self.analyse(status=3)[0]), {"no_network_header": 1})

    def test_link_flaps(self):
        records = []
        for at, (is_up, ups) in enumerate([(1, 2), (1, 4), (0, 4), (1, 5)]):
            records += [streams.counters((T0 + at) * SECOND, 0, "", {NAMES[0]: at}),
                        streams.counters((T0 + at) * SECOND + 1000, 0, "", {"link_up": is_up, "link_up_count": ups})]
        self.host_folder("hccn_0.bin", records)
        self.assertEqual(counted(self.analyse()[0]), {"link_flap": 3})
        self.assertEqual(column(self.out, "network.csv", "Link", "Link Flaps"),
                         [("UP", "2"), ("DOWN", "1"), ("UP", "0")])

    def test_from_the_tool_to_the_rate(self):
        self.collect("--npu-memory --duration 1.5 -it 1.4 --hccn-tool", HCCN_TOOL, faults="hccn_950")
        self.assertEqual(len(self.analyse()), 1)
        folder = self.folder("_host")
        rates = rows(folder, "network.csv")
        self.assertEqual({(row["Device_id"], row["Port"]) for row in rates},
                         {(device, port) for device in "01" for port in ("0:4", "1:9")})
        for row in rates:
            self.assertAlmostEqual(int(row["Tx Bytes"]) / int(row["Tx Packets"]), 1000 * (int(row["Device_id"]) + 1))
            self.assertAlmostEqual(float(row["Tx(MB/s)"]), int(row["Tx Bytes"]) / float(row["Duration(us)"]),
                                   delta=0.001)
        self.assertEqual(column(folder, "npu_memory.csv", "Device_id", "Kind", "Used(MB)")[:2],
                         [("4", "HBM", "1004"), ("6", "HBM", "1006")])


class MemoryBandwidth(HostFolderTest):
    @staticmethod
    def count(at, part, role, value, size=64, bits=64, enabled=0, running=0):
        return streams.counters(int((T0 + at) * 10) * SECOND // 10, -1, part, {
            role: value, "bytes_per_count": size, "bits": bits, "enabled_ns": enabled, "running_ns": running})

    def test_controllers_add_up_over_the_real_time(self):
        rounds = {0: (0, 0), 2.5: (10**7, SECOND), 3.5: (3 * 10**7, 2 * SECOND)}
        self.host_folder("imc.bin", [
            record for at, (value, enabled) in rounds.items() for record in (
                self.count(at, "a@0", "read", value, 32), self.count(at, "b@24", "read", 2 * value, 32),
                self.count(at, "a@0", "write", value, 32, enabled=enabled, running=enabled // 2))
        ] + [self.count(4, "a@0", "read", 10**9, 32)])
        self.analyse()
        self.assertEqual(column(self.out, "memory_bandwidth.csv", "Read(MB/s)", "Write(MB/s)", "Total(MB/s)",
                                "Read Count", "Write Count"),
                         [("384.0", "256.0", "640.0", "30000000", "10000000"),
                          ("1920.0", "1280.0", "3200.0", "60000000", "20000000")])
        self.assertNotIn("GT", (self.out / OUTPUT / "memory_bandwidth.csv").read_text())
        self.assertEqual(lane(self.out, "Host", "C")[0]["args"], {"read": 384, "write": 256, "total": 640})

    def test_registers_wrap_and_requests_are_no_part_of_the_total(self):
        steps = {"read": 10**6, "write": 10**5, "gt": 1000, "ia": 10**6, "io": 0}
        self.host_folder("imc.bin", [self.count(at, "mmio", role, (2**32 - 5 + at * step) % 2**32, bits=32)
                                     for at in (0, 2) for role, step in steps.items()])
        self.analyse()
        self.assertEqual(query(self.out, "SELECT readMBps, writeMBps, round(totalMBps, 3), gtMBps, ioMBps "
                                         "FROM NPUPROF_MEMORY_BANDWIDTH"),
                         [(64, 6.4, 70.4, 0.064, 0)])

    def test_a_host_that_counts_both_together(self):
        self.host_folder("imc.bin", [self.count(at, "amd_df.0@0", "both", at * 10**6) for at in (0, 1)])
        self.analyse()
        self.assertEqual(column(self.out, "memory_bandwidth.csv", "Read(MB/s)", "Total(MB/s)"), [("", "64.0")])

"""The host's sources: hccn_tool, memory controllers, DCMI, /proc and perf."""

import csv
import os
import shutil
import statistics
import struct
import subprocess
import time
import unittest
from pathlib import Path

from harness import BUILD, HCCN_TOOL, JOB, CollectorTest, is_alive, manifest

FAULTDIAG_COLUMNS = [f"{layer}_{way}_{what}_pkt_num" for way in ("tx", "rx")
                     for layer, what in (("mac", "pfc"), ("mac", "total"), ("roce", "rc"), ("roce", "all"))]
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
MAY_COUNT_CPUS = PARANOID.exists() and (os.geteuid() == 0 or int(PARANOID.read_text()) <= 0)


def perf_works():
    trial = "perf record -e cpu-clock:u --no-bpf-event -o - -- true".split()
    return shutil.which("perf") and not subprocess.call(trial, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class SamplerTest(CollectorTest):
    def sample_until(self, condition, *options, **keywords):
        sampler = self.start(*options, **keywords)
        self.wait_until(condition)
        sampler.terminate()
        return self.finish(sampler)


class Hccn(SamplerTest):
    TOOL = ("--hccn-tool", HCCN_TOOL)

    def rows(self, device):
        paths = list(self.out.glob(f"*_host/npu_{device}_details.csv"))
        return list(csv.DictReader(paths[0].read_text().splitlines())) if paths else []

    def stored(self, device, name):
        return [(record.part, record.values[name]) for record in self.records(f"hccn_{device}.bin", "counters")
                if name in record.values]

    def test_defaults_find_every_device_and_write_what_faultdiag_reads(self):
        before = int(time.time())
        self.sample_until(lambda: all(self.rows(device) for device in range(3)), *self.TOOL, env={"FAKE_DEVICES": "3"})
        folder = self.folder("_host")
        self.assertEqual(sorted(path.name for path in folder.glob("*.csv")), [f"npu_{n}_details.csv" for n in range(3)])
        self.assertEqual(manifest(folder)["settings"]["hccn_interval"], 15)
        self.assertRegex((folder / "npu_2_details.csv").read_bytes().decode(),
                         r"^timestamp,npu_index,[a-z_,]+\n([\d,]+\n){2}$")
        for row in self.rows(2):
            self.assertTrue(before <= int(row["timestamp"]) <= time.time() and row["npu_index"] == "2")
            self.assertTrue(all(row[name].isdigit() for name in FAULTDIAG_COLUMNS))

    def test_devices_come_from_dev(self):
        (self.scratch / "dev").mkdir()
        self.touch("dev/davinci20")
        self.sample_until(lambda: self.rows(20), *self.TOOL, "--sysroot", self.scratch, env={"FAKE_DEVICES": "32"})
        self.assertEqual(len(list(self.folder("_host").glob("*.csv"))), 1)

    def test_slow_queries_do_not_shift_the_grid(self):
        self.sample_until(lambda: len(self.rows(0)) > 7, *self.TOOL, "-n 1 -it 0.25", faults="hccn_slow")
        times = [float(row["timestamp"]) for row in self.rows(0)][:8]
        off_grid = [abs((time - times[0] + 0.125) % 0.25 - 0.125) for time in times]
        self.assertLess(statistics.median(off_grid), 0.04)  # pacing by sleeping would make it 0.07

    def test_columns_go_by_name_and_links_are_watched(self):
        sampler = self.start(*self.TOOL, "-n 1 -it 0.05")
        self.wait_until(lambda: self.stored(0, "link_up"))
        self.touch("switch")
        self.wait_until(lambda: self.stored(0, "roce_ecn_db_num") and ("", 2) in self.stored(0, "link_down_count"))
        sampler.terminate()
        self.finish(sampler)
        self.assertEqual({(row["mac_tx_pfc_pkt_num"], row["roce_new_pkt_rty_num"], len(row)) for row in self.rows(0)},
                         {("11", "33", 13)})
        self.assertEqual((self.stored(0, "link_up")[0], self.stored(0, "link_up")[-1]), (("", 1), ("", 0)))

    def test_bad_devices_do_not_disturb_the_others_or_the_job(self):
        job = self.start(*self.TOOL, "-n 4 -it 0.1 --hccn-timeout 1 --", JOB, "await=go exit=6",
                         faults="hccn_hang0 hccn_busy1 hccn_silent2 hccn_no_link", env={"FAKE_DEVICES": "4"})
        self.wait_until(lambda: len(self.rows(3)) > 4 and self.records("hccn_0.bin", "failure"))
        self.touch("go")
        said = self.finish(job, 6).stderr
        for message in ("0: no answer in time", "1: hccn_tool is busy", "2: Command execute failed!"):
            self.assertEqual(said.count("failed for device " + message), 1)
        self.assertEqual([self.rows(device) for device in range(3)], [[], [], []])
        self.assertEqual(self.calls().count("hccn -i 3 -link -g"), 1)
        log = (self.scratch / "fake.log").read_text().splitlines()
        self.assertEqual([line for line in log if " -i 0 " in line + " " and is_alive(int(line.split()[0]))], [])

    def test_the_950_sums_its_ports(self):
        self.sample_until(lambda: len(self.stored(1, "link_up")) > 1, *self.TOOL, "-it 0.1", faults="hccn_950")
        self.assertEqual(self.rows(1)[0]["mac_rx_pfc_pkt_num"], "44")
        self.assertNotIn("port_id", self.rows(1)[0])
        self.assertEqual(self.stored(1, "mac_rx_pfc_pkt_num")[:2], [("0:4", 22), ("1:9", 22)])
        self.assertEqual(self.stored(1, "link_up")[:2], [("0:4", 1), ("1:9", 1)])

    def test_the_950_with_ports_that_are_named_or_not_listed(self):
        self.sample_until(lambda: self.rows(0), *self.TOOL, "--hccn-ports 1:9", faults="hccn_950")
        self.assertEqual(self.stored(0, "mac_rx_pfc_pkt_num")[0], ("1:9", 22))
        shutil.rmtree(self.out)
        self.sample_until(lambda: self.rows(0), *self.TOOL, faults="hccn_950 hccn_no_port_list")
        self.assertEqual(self.stored(0, "mac_rx_pfc_pkt_num")[0], ("0:0", 22))

    def test_a_950_that_is_busy_at_first(self):
        sampler = self.start(*self.TOOL, "-n 1 -it 0.05", faults="hccn_950 hccn_busy0")
        self.wait_until(lambda: self.records("hccn_0.bin", "failure"))
        self.touch("switch")
        self.wait_until(lambda: ("0:4", 0) in self.stored(0, "link_up"))
        sampler.terminate()
        self.finish(sampler)

    def test_a_tool_that_cannot_work_is_an_error(self):
        self.assertIn("permission denied", self.collect(*self.TOOL, "true", faults="hccn_denied", status=1).stderr)
        self.assertIn("is not a program", self.collect("--hccn-tool /nowhere true", status=1).stderr)
        self.assertIn("0:4,1:9", self.collect(*self.TOOL, "--hccn-ports 4 true", status=1).stderr)

    def test_one_supervisor_samples_a_host_and_another_takes_over(self):
        first = self.start(*self.TOOL, "-n 1")
        self.wait_until(lambda: self.rows(0))
        self.assertIn("another npucollect samples this host", self.collect(*self.TOOL, "-n 1 true").stderr)
        second = self.start(*self.TOOL, "-n 1")
        self.wait_until(lambda: len(self.folders("_host")) == 2)
        self.assertEqual(len(list(self.out.glob("*/*.csv"))), 1)
        first.kill()
        self.wait_until(lambda: len(list(self.out.glob("*/*.csv"))) == 2)
        second.terminate()
        self.finish(second)
        self.finish(first, -9)


class Imc(SamplerTest):
    def put(self, path, content):
        (self.scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (self.scratch / path).write_bytes(content)

    def add_pmu(self, pmu_type):
        for name, text in {"type": pmu_type, "cpumask": "0", "format/event": "config:0-63",
                           "events/data_reads": "event=0x00", "events/data_writes": "event=0x09"}.items():
            self.put(f"sys/bus/event_source/devices/uncore_imc/{name}", f"{text}\n".encode())

    @unittest.skipUnless(MAY_COUNT_CPUS, "needs root or kernel.perf_event_paranoid=0")
    def test_the_kernel_counts(self):
        """The software PMU stands in for the controller: its event 0 counts nanoseconds, and its event 9 nothing."""
        self.add_pmu(1)
        self.sample_until(lambda: len(self.records("imc.bin")) >= 6, "--imc-interval 0.3 --sysroot", self.scratch)
        reads, writes = ([record for record in self.records("imc.bin", "counters") if role in record.values]
                         for role in ("read", "write"))
        counted = reads[-1].values["read"] - reads[0].values["read"]
        self.assertAlmostEqual(counted / (reads[-1].values["running_ns"] - reads[0].values["running_ns"]), 1, delta=0.1)
        self.assertEqual((writes[-1].part, writes[-1].values["write"], writes[-1].values["bytes_per_count"]),
                         ("uncore_imc@0", 0, 64))

    def test_a_host_without_the_pmu(self):
        self.assertIn("no memory controller PMU", self.collect("--imc --sysroot", self.scratch, status=1).stderr)
        self.add_pmu(54321)
        self.assertIn("cannot open uncore_imc@0", self.collect("--imc --sysroot", self.scratch, status=1).stderr)

    def bridge(self, vendor, device, size=256):
        self.put("proc/bus/pci/00/00.0", (struct.pack("<HH68xQ", vendor, device, 0x11001) + bytes(256))[:size])

    def test_registers_of_a_client_chip(self):
        self.bridge(0x8086, 0x1904)
        self.put("dev/mem", bytes(0x11000 + 0x5040) + struct.pack("<6I", 1, 2, 3, 99, 4, 0xFFFFFFFF) + bytes(0x1000))
        said = self.sample_until(lambda: self.records("imc.bin"), "--imc-mmio --imc-interval 9 --sysroot", self.scratch)
        self.assertIn("sampling every 4 s", said.stderr)
        records = self.records("imc.bin", "counters")[:5]
        self.assertEqual(dict(next(iter(record.values.items())) for record in records),
                         {"gt": 1, "ia": 2, "io": 3, "read": 4, "write": 0xFFFFFFFF})
        self.assertEqual(records[0].values["bits"], 32)

    def test_no_other_chip_is_touched(self):
        def refusal():
            return self.collect("--imc-mmio --sysroot", self.scratch, status=1).stderr
        self.assertIn("cannot read", refusal())
        cases = {(0x8086, 0x2020, 256): "8086:2020 is not", (0x19e5, 0x1904, 256): "is not",
                 (0x8086, 0x1904, 64): "only root", (0x8086, 0x1904, 256): "cannot map"}
        for (vendor, device, size), message in cases.items():
            self.bridge(vendor, device, size)
            self.assertIn(message, refusal())


class NpuMemory(SamplerTest):
    def first_samples(self, count, faults=""):
        self.sample_until(lambda: len(self.records("npu_memory.bin")) >= count, "--npu-memory", faults=faults)
        return [(record.device, record.part, record.values) for record in self.records("npu_memory.bin")[:count]]

    def test_hbm_by_physical_id(self):
        self.assertEqual(self.first_samples(2), [
            (device, "hbm", {"total_mb": 65536, "used_mb": 1000 + device, "bandwidth_percent": 37}) for device in (4,
                                                                                                                   6)])

    def test_ddr(self):
        self.assertEqual(self.first_samples(1, "dcmi_ddr"), [(4, "ddr", {"total_mb": 24000, "used_mb": 4000})])

    def test_the_950(self):
        self.assertEqual(self.first_samples(1, "dcmi_950")[0][:2], (7, "hbm"))

    def test_a_library_that_cannot_work_is_an_error(self):
        self.assertIn("in this container", self.collect("--npu-memory", faults="dcmi_container", status=1).stderr)
        self.assertIn("Aborted", self.collect("--npu-memory", faults="dcmi_abort", status=1).stderr)

    def test_later_faults_are_warnings(self):
        for fault, message in {"dcmi_crash": "has stopped: Aborted", "dcmi_hang": "did not stop in time",
                               "dcmi_unreadable": "no memory figures for device 4"}.items():
            self.assertIn(message, self.collect("--npu-memory", JOB, "exit=8", faults=fault, status=8).stderr)


class HostUsage(SamplerTest):
    def test_it_agrees_with_the_kernel(self):
        self.collect("--host-usage", JOB, "burn=100")
        first, *_, last = (record.values for record in self.records("host_usage.bin", "counters"))
        self.assertGreater(last["busy_ticks"], first["busy_ticks"])
        self.assertEqual(last["memory_total_kb"] * 1024, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))


@unittest.skipUnless(perf_works(), "needs perf")
class Perf(CollectorTest):
    def check_samples(self, before):
        text = (self.folder("_host") / "perf.txt").read_text()
        self.assertGreater(text.count("burn_cpu"), 5)
        self.assertTrue(before < float(text.split(":")[0].split()[-1]) < time.time())

    def test_children_of_the_job_are_sampled(self):
        before = time.time()
        result = self.collect("--perf -- sh -c", ['"$0" burn=300; exit 3'], JOB, status=3)
        self.assertNotIn("warning", result.stderr)
        self.check_samples(before)

    def test_the_size_limit_covers_the_text(self):
        before = time.time()
        self.collect("--perf --perf-frequency 5000 --max-size 200K --", JOB, "burn=700")
        self.assertLess(sum(path.stat().st_size for path in self.out.rglob("*") if path.is_file()), 202 * 1024)
        self.assertTrue((self.folder("_host") / "perf.txt").read_text().endswith("\n\n"))
        self.check_samples(before)

    def test_it_attaches_to_a_running_job(self):
        before = time.time()
        self.collect("--perf --delay 0.5 -- sh -c", ['"$0" until=1 burn=1000; true'], JOB)
        self.check_samples(before)

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "needs root, to become another user")
    def test_an_ordinary_user(self):
        before = time.time()
        for part in ("bin/npucollect", "lib/libnpucollect.so.0", "tests/collect/job"):
            (self.scratch / part).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUILD / part, self.scratch / part)
        (self.scratch / "share/npuprof/python").mkdir(parents=True)
        self.scratch.chmod(0o777)
        self.execute("setpriv --reuid 65534 --regid 65534 --clear-groups bin/npucollect -o", self.out,
                     "--perf -- tests/collect/job burn=300", env={"HOME": str(self.scratch), "LD_LIBRARY_PATH": "lib"})
        self.check_samples(before)

    def test_a_perf_that_cannot_work_is_an_error(self):
        self.assertIn("install linux-perf", self.collect("--perf-bin no-such-perf true", status=1).stderr)
        self.assertIn("exit status 1", self.collect("--perf-bin false true", status=1).stderr)

"""The host's samplers, on files written here so that every figure can be worked out by hand."""

import json
import unittest

from support import CaptureTest, only, query, read_csv, read_json

MS = 1_000_000


def stat(thread, ticks, cpu, name="python"):
    return " ".join(map(str, (thread, f"({name})", "S", *[0] * 10, ticks - 1, 1, *[0] * 23, cpu, 0, 0)))


def card(name, received, sent):
    return f"{name:>6}:{received} 0 0 0 0 0 0 0 {sent} 0 0 0 0 0 0 0"


class HostSystem(CaptureTest):
    def setUp(self):
        super().setUp()
        self.prof = only(self.simulate("--bare", "--steps", 1, "--layers", 1).glob("PROF_*"))
        began = read_json(self.prof / "host" / "start_info")
        self.monotonic, self.wall = int(began["clockMonotonicRaw"]), int(began["collectionTimeBegin"]) * 1000
        self.describe(cpuNums=4, memoryTotal=1_000_000, netCard=[
            {"netCardName": name, "speed": speed} for name, speed in (("lo", -1), ("fast", 9000), ("slow", 1000))])

    def describe(self, **facts):
        file = self.prof / "host" / "info.json"
        file.write_text(json.dumps({**read_json(file), **facts}))

    def read(self, kind, *lines, status=0, end="\n", head=""):
        file = self.prof / "host" / "data" / f"host_{kind}.data.slice_0"
        file.write_bytes((head + "".join(line + end for line in lines)).encode())
        run = self.analyse(self.prof, "--force", status=status)
        if status:
            self.assertRegex(run.stderr + run.stdout, f"host_{kind}.data|info.json")

    def rows(self, sql):
        return query(only(self.prof.glob("msprof_*.db")), sql.replace("BEGAN", str(self.wall)))

    def time(self, ms):
        return f"time {self.monotonic + ms * MS}"

    def cpu_sample(self, ms, *threads):
        return self.time(ms), f"{500 + ms / 1000:.2f} 9.00", *threads

    def cpus(self):
        return self.rows("SELECT (timestampNs - BEGAN) / 1000000, cpuId, usage FROM CPU_USAGE")

    def calls(self):
        return self.rows("SELECT value, globalTid % 4294967296, (startNs - BEGAN) / 1000, (endNs - startNs) / 1000 "
                         "FROM OSRT_API JOIN STRING_IDS ON id = name")

    def test_a_threads_name_may_hold_blanks_and_brackets(self):
        for end, head in ("\n", ""), ("\r\n", "\ufeff"):
            self.read("cpu", *self.cpu_sample(0, stat(1, 100, 0, "a) b c"), stat(2, 50, 3)),
                      *self.cpu_sample(100, stat(1, 105, 2, "a) b c"), stat(2, 52, 3), stat(3, 9, 1)),
                      end=end, head=head)
            self.assertEqual(self.cpus(), [(0, 2, 50), (0, 3, 20)])
        events = read_json(only(self.prof.rglob("msprof_2*.json")))
        self.assertEqual([event["args"] for event in events if event["name"] == "CPU Avg"], [{"Usage(%)": 17.5}])

    def test_a_sample_with_a_damaged_line_is_bridged(self):
        first, last = self.cpu_sample(0, stat(1, 100, 2)), self.cpu_sample(200, stat(1, 105, 2))
        self.read("cpu", *first, *self.cpu_sample(100, stat(1, 101, 2)[:20]), *last, status=3)
        self.assertEqual(self.cpus(), [(0, 2, 25)])

    def test_a_lost_time_line_does_not_join_two_samples(self):
        self.read("cpu", *self.cpu_sample(0, stat(1, 100, 2)), *self.cpu_sample(100, stat(1, 101, 2)),
                  *self.cpu_sample(200, stat(1, 109, 2))[1:], *self.cpu_sample(400, stat(1, 110, 2)), status=3)
        self.assertEqual(self.cpus(), [(0, 2, 25)])

    def test_samples_without_the_size_of_the_host_are_named(self):
        self.describe(memoryTotal=None)
        self.read("mem", f"{self.monotonic} 9 5 1", f"{self.monotonic + MS} 9 5 1", status=3)

    def test_resident_memory(self):
        lines = [f"{self.monotonic + n * MS} 999999 {pages} 1 0 0 0 0" for n, pages in enumerate((1, 25000, 50000))]
        self.read("mem", *lines[:2], "12x 3 4", lines[2], status=3)
        self.assertEqual(self.rows("SELECT timestampNs - BEGAN, usage FROM HOST_MEM_USAGE"), [(0, 10), (MS, 20)])
        advice = only(read_csv(only(self.prof.rglob("host_mem_usage_*.csv"))))
        self.assertEqual((advice["Peak Used Memory(KB)"], advice["Recommend Memory(KB)"]), ("200000.0", "250000.0"))

    def test_network_usage_is_of_all_cards_together(self):
        self.read("network", self.time(0), card("lo", 0, 0), card("fast", 0, 0), card("slow", 0, 0),
                  self.time(100), card("lo", 10**9, 0), card("fast", 20 * MS, 4 * MS), card("slow", MS, 0),
                  self.time(200), card("lo", 10**9, 0), card("fast", 5, 5), card("slow", 6 * MS, 0))
        self.assertEqual(self.rows("SELECT usage, speed FROM HOST_NETWORK_USAGE"), [(20, 250 * MS), (40, 50 * MS)])

    def test_disk_rates_in_every_unit_and_without_waits(self):
        self.read("disk", f"start_time {self.monotonic}", "10:00:00 Total DISK READ: 1.00 K/s | Total DISK WRITE: 0",
                  "10:00:00 41000 be/4 me 512.00 B/s 1.50 K/s 0.00 % 12.50 % python",
                  "10:00:00 41000 be/4 me 1.00 X/s 1.50 K/s 0.00 % 12.50 % python",
                  "10:00:00 41000 be/4 me 2.00 M/s 1.00 G/s ?unavailable? python train.py --fast", status=3)
        self.assertEqual(self.rows("SELECT timestampNs - BEGAN, readRate, writeRate, usage FROM HOST_DISK_USAGE"),
                         [(0, 512, 1536, 12.5), (40 * MS, 2 << 20, 1 << 30, 0)])

    def test_interrupted_system_calls_and_odd_thread_names_are_kept(self):
        self.read("syscall", "         ? (         ): python/7  ... [continued]: futex()) = 0",
                  "9000.000 ( 0.010 ms): python/7 getpid() = 7",
                  "9001.000 (         ): pt main/7 futex(uaddr: 0x10) ...",
                  "9002.000 ( 0.020 ms): :8/8 read(fd: 3</proc/9 x>, count: 1) = 1",
                  "9001.000 ( 5.000 ms): pt main/7  ... [continued]: futex()) = 0",
                  "9007.500 ( 0.003 ms): ioctl(fd: 4) = 0")
        self.assertEqual(self.calls(), [("read", 8, 2000, 20), ("futex", 7, 1000, 5000), ("ioctl", 41000, 7500, 3)])

    def thread_calls(self, began):
        def stamp(us):
            return "{}.{:06d}".format(*divmod(began // 1000 + us, 10**6))
        self.read("pthreadcall", f"[pid 7] {stamp(4000)} a.so->pthread_create(1, 0) = 0 <0.000050>",
                  f"[pid 7] {stamp(5000)} a.so->pthread_join(1, 0 <unfinished ...>",
                  f"[pid 8] {stamp(6000)} +++ exited (status 0) +++",
                  f"[pid 7] {stamp(8000)} <... pthread_join resumed> ) = 0 <0.003000>")
        return self.calls()

    def test_thread_calls_keep_their_own_times_and_a_resumed_one_ends_at_its_line(self):
        self.assertEqual(self.thread_calls(self.wall),
                         [("pthread_create", 7, 4000, 50), ("pthread_join", 7, 5000, 3000)])

    def test_thread_calls_of_another_clock_begin_with_the_profile(self):
        self.assertEqual(self.thread_calls(10**12), [("pthread_create", 7, 0, 50), ("pthread_join", 7, 1000, 3000)])

    def test_garbage_among_calls_is_damage(self):
        self.read("syscall", "9000.000 ( 0.010 ms): a/7 read() = 7", "\0\0\0", "9000.5 ( 0.0", status=3)
        self.assertEqual(self.calls(), [("read", 7, 0, 10)])


if __name__ == "__main__":
    unittest.main()

"""The text files of the host's samplers: copies from /proc, and what iotop, perf trace and ltrace print."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from random import Random

from .hardware import MS, US
from .rank import Rank
from .storage import write_closed

PERIOD = 20 * MS  # two ticks of the kernel's clock
TICK = 10 * MS
DISK_HZ = 50
CARDS = {"lo": -1, "eth0": 25_000, "eth1": 25_000}  # Mbit/s
SYSTEM_CALLS = ("futex", "ioctl", "getpid", "read", "mmap", "close", "sched_yield", "clock_nanosleep")
THREAD_CALLS = ("pthread_mutex_init", "pthread_create", "pthread_attr_init", "pthread_join")


class HostSystem:
    def __init__(self, rank: Rank) -> None:
        self.rank = rank
        self.clocks = rank.clocks
        self.rng = rng = Random(f"{rank.options.seed} host system {rank.number}")
        self.threads = (rank.main.tid, rank.worker.tid, rank.autograd.tid)
        # The first sample is taken before the collection starts.
        self.times = [time + rng.randrange(100) * US for time in range(self.clocks.anchor, rank.main.time, PERIOD)]

    def write(self, folder: Path) -> int:
        """Return the number of lines."""
        count = 0
        for kind, lines in (("cpu", self._cpu()), ("mem", self._memory()), ("disk", self._disk()),
                            ("network", self._network()), ("syscall", self._system_calls()),
                            ("pthreadcall", self._thread_calls())):
            text = "".join(f"{line}\n" for line in lines)
            write_closed(folder / f"host_{kind}.data.slice_0", text.encode(), is_slice=True)
            count += text.count("\n")
        return count

    def _cpu(self) -> Iterator[str]:
        ticks = {tid: [self.rng.randrange(10**4), self.rng.randrange(10**3)] for tid in self.threads}
        for time in self.times:
            yield f"time {self.clocks.monotonic + time}"
            yield "{}.{:02d} 0.00".format(*divmod((self.clocks.monotonic + time) // TICK, 100))
            for tid, used in ticks.items():
                used[self.rng.random() < 0.2] += self.rng.randrange(3) * (tid != self.rank.autograd.tid)
                cpu = 20 if tid == self.rank.autograd.tid else self.rng.randrange(8, 12)
                yield " ".join(map(str, (tid, "(python)", "S", 1, *[0] * 9, *used, *[0] * 23, cpu, *[0] * 13)))

    def _memory(self) -> Iterator[str]:
        for time in self.times:
            yield f"{self.clocks.monotonic + time} 9000000 {self.rng.randrange(10**6, 2 * 10**6)} 50000 700 0 800000 0"

    def _disk(self) -> Iterator[str]:
        yield f"start_time {self.clocks.monotonic + self.times[0]}"
        for _ in self.times:
            read, written = (f"{self.rng.uniform(0, 900):7.2f} {self.rng.choice('BKM')}/s" for _ in "rw")
            yield f"09:00:00 Total DISK READ : {read} | Total DISK WRITE : {written}"
            yield "    TIME  PID  PRIO  USER     DISK READ  DISK WRITE  SWAPIN      IO    COMMAND"
            yield f"09:00:00 {self.rank.pid} be/4 user {read} {written}  0.00 % {self.rng.uniform(0, 60):5.2f} % python"

    def _network(self) -> Iterator[str]:
        totals = {card: [self.rng.randrange(10**12), self.rng.randrange(10**12)] for card in CARDS}
        for time in self.times:
            yield f"time {self.clocks.monotonic + time}"
            yield "Inter-|   Receive                                                |  Transmit"
            yield " face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo"
            for card, total in totals.items():
                total[:] = (count + self.rng.randrange(10**7) for count in total)
                yield f"{card:>6}: " + " ".join(f"{count} {count // 1400} 0 0 0 0 0 0" for count in total)

    def _calls(self, names: tuple[str, ...], typical_gap: int) -> Iterator[tuple[int, int, int, str]]:
        """Start and duration in µs, thread and name."""
        time = self.clocks.collection_start // US
        while time * US < self.rank.main.time:
            duration = self.rng.randrange(1, 300)
            yield time, duration, self.rng.choice(self.threads), self.rng.choice(names)
            time += duration + self.rng.randrange(2 * typical_gap // US)

    def _system_calls(self) -> Iterator[str]:
        for start, duration, tid, name in self._calls(SYSTEM_CALLS, MS):
            stamp = "{}.{:03d}".format(*divmod(self.clocks.monotonic // US + start, 1000))
            yield f"{stamp} ({duration / 1000:6.3f} ms): python/{tid} {name}(fd: 3</dev/davinci0>, arg: 0x1) = 0"

    def _thread_calls(self) -> Iterator[str]:
        for index, (start, duration, tid, name) in enumerate(self._calls(THREAD_CALLS, 5 * MS)):
            stamp = "{}.{:06d}".format(*divmod(self.clocks.wall // US + start, 10**6))
            call = name if index else "pthread_once"
            yield f"[pid {tid}] {stamp} libtorch.so->{call}(0xfffd10, 0, 0, 0) = 0 <{duration / 1e6:.6f}>"

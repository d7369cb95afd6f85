"""The files of the device's periodic samplers: memory bandwidth, SoC levels, network ports and host links."""

from __future__ import annotations

from random import Random
from struct import pack

from .device import MAGIC, DeviceFiles
from .hardware import MS, NONE, US
from .options import Options

PERIOD = 4 * MS
HBM_STACKS = 4
LLC_SLICES = {5: 2, 7: 1}  # the others have four
LLC_READ_EVENTS = (0x00, 0x01, 0x02, 0x13, 0x20, 0x22, 0x34, 0x36)
QOS_EVENTS = "0:OTHERS,1:AIC_DAT,2:AIV_DAT,3:SDMA"
QOS, SIO, ACCELERATOR_PMU, SOC_LEVELS = 24, 25, 26, 28  # functions in stars_soc_profile
SIO_DIES = {5: (0, 1), 15: (0, 2, 3)}
PORT_MBPS = 200_000
PORT_HEADER = ("time bandwidth rxPacket/s rxByte/s rxPackets rxBytes rxErrors rxDropped "
               "txPacket/s txByte/s txPackets txBytes txErrors txDropped funcId\n")
PCIE_NO_MINIMUM = 0xFFFFF


class Samplers:
    def __init__(self, options: Options, device: DeviceFiles, end: int) -> None:
        self.options = options
        self.device = device
        self.clocks = device.clocks
        self.rng = rng = Random(f"{options.seed} samplers {device.device}")
        # The first sample is taken before the collection starts.
        self.times = [time + rng.randrange(100) * US for time in range(self.clocks.anchor + 500 * US, end, PERIOD)]

    def record(self) -> None:
        o = self.options
        for wanted, platforms, sampler in (
            (o.bandwidth, (1, 5, 15), self._hbm), (o.bandwidth, (1, 4, 5, 7, 15), self._llc),
            (o.bandwidth, (1, 4, 7), self._ddr), (o.bandwidth, (5, 15), self._qos),
            (o.bandwidth, (5, 7, 15), self._levels),
            (o.sys_io, (1, 5, 7), lambda: self._ports("nic.data", 1)),
            (o.sys_io, (1, 5), lambda: self._ports("roce.data", 2)), (o.sys_io, (5,), self._port_counters),
            (o.interconnect, (1, 4, 5, 15), self._pcie), (o.interconnect, (1, 5), self._hccs),
            (o.interconnect, SIO_DIES, self._sio),
        ):
            if wanted and o.platform in platforms:
                sampler()

    def _add(self, kind: str, time: int, record: bytes) -> None:
        self.device.files[kind].append((time, record))

    def _micros(self, time: int) -> int:
        return (time - self.clocks.anchor) // US

    def _uptime(self, time: int) -> int:
        return self.clocks.device_uptime + time - self.clocks.anchor

    def _stamp(self, time: int) -> str:
        return "{}:{:09d}".format(*divmod(self._uptime(time), 10**9))

    def _hbm(self) -> None:
        for time in self.times:
            for direction in 0, 1:
                for stack in range(HBM_STACKS):
                    count = self.rng.randrange(10**5, 3 * 10**7)
                    self._add("hbm.data", time, pack("<QQII", self._micros(time), count, direction, stack)
                              if self.options.sampler_layout == 1
                              else pack("<8xIIQQ", direction, stack, count, self.clocks.wall + time))

    def _llc(self) -> None:
        for time in self.times:
            for part in range(LLC_SLICES.get(self.options.platform, 4)):
                lookups = [self.rng.randrange(10**4, 10**5) for _ in range(2)]
                hits = [int(sum(lookups) * self.rng.uniform(0.1, 0.24)) for _ in range(4)]
                counts = (self.rng.randrange(10**5), self.rng.randrange(10**5),
                          hits[0], hits[1], lookups[0], hits[2], lookups[1], hits[3])
                for event, count in zip(LLC_READ_EVENTS, counts):
                    self._add("llc.data", time, pack("<QQII", self._micros(time), count, event, part)
                              if self.options.sampler_layout == 1
                              else pack("<4xIIIQ", count, event, part, self.clocks.wall + time))

    def _ddr(self) -> None:
        for time in self.times:
            for direction in 0, 1:
                for controller in range(2):
                    self._add("ddr.data", time, pack("<5I", self._micros(time), self.rng.randrange(10**4, 10**6),
                                                     direction, controller, NONE))

    def _numbers(self, count: int, limit: int) -> list[int]:
        return [self.rng.randrange(limit) for _ in range(count)]

    def _profile(self, word: int, time: int, payload: bytes) -> None:
        self._add("stars_soc_profile.data", time, pack("<HH4xQ48s", word, MAGIC, self.clocks.device(time), payload))

    def _qos(self) -> None:
        for time in self.times:
            if self.options.platform == 5:
                self._add("qos.data", time, pack("<16xQ10I", self.clocks.device(time), *self._numbers(10, 4000)))
            else:
                for die in 0, 1:
                    self._profile(die << 10 | QOS, time, pack("<8x10I", *self._numbers(10, 4000)))

    def _levels(self) -> None:
        for time in self.times:
            for accelerator in range(3):
                self._profile(ACCELERATOR_PMU, time, pack("<2xH12x4Q", accelerator, *self._numbers(4, 8)))
            self._profile(SOC_LEVELS, time, pack("<16xH", self.rng.randrange(1 << 11)))

    def _sio(self) -> None:
        for time in self.times:
            for die in SIO_DIES[self.options.platform]:
                sizes = self._numbers(8, 10**7)
                if self.options.platform == 5:
                    self._profile(SIO, time, pack("<2xH12x8I", die, *sizes))
                else:
                    self._profile(die << 10 | SIO, time, pack("<12x4I4x4I", *sizes))

    def _ports(self, kind: str, ports: int) -> None:
        lines = [PORT_HEADER]
        totals = [[[0] * 4 for _ in "rt"] for _ in range(ports)]  # packets, bytes, errors, dropped
        for time in self.times:
            for port, directions in enumerate(totals):
                cells = [self._stamp(time), PORT_MBPS]
                for total in directions:
                    packets = self.rng.randrange(100, 15_000)
                    added = (packets, packets * 4096, *self._numbers(2, packets // 20))
                    total[:] = map(sum, zip(total, added))
                    cells += [count * 10**9 // PERIOD for count in added[:2]] + total
                lines.append(" ".join(map(str, (*cells, port))) + "\n")
        self.device.texts[kind] = "".join(lines)

    def _port_counters(self) -> None:
        totals, lines = self._numbers(15, 10**9), []
        for time in self.times:
            totals = [total + added for total, added in zip(totals, self._numbers(15, 10**6))]
            lines.append(" ".join(map(str, (self.clocks.monotonic + time, *totals))) + "\n")
        self.device.texts["netdev_stats.data"] = "".join(lines)

    def _pcie(self) -> None:
        """Seven triples of minimum, maximum and mean. The second sample saw no traffic."""
        for index, time in enumerate(self.times):
            values: list[int] = []
            for _ in range(7):
                low, mean, high = sorted(self._numbers(3, 4000))
                values += (PCIE_NO_MINIMUM, 0, 0) if index == 1 else (low, high, mean)
            self._add("pcie.data", time, pack("<Q22I", self._uptime(time), self.device.device, *values))

    def _hccs(self) -> None:
        """Running byte counts, which start again from zero once."""
        totals, lines = self._numbers(2, 10**10), ["time txAmount rxAmount\n"]
        for index, time in enumerate(self.times):
            totals = [total * (index != 3) + added for total, added in zip(totals, self._numbers(2, 8 * 10**7))]
            lines.append(f"{self._stamp(time)} {totals[0]} {totals[1]}\n")
        self.device.texts["hccs.data"] = "".join(lines)

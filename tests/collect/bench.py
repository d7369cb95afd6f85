"""Measures what the collector costs: a span to the job's thread, and host sampling to the host."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import FIXTURES, HCCN_TOOL, NPUCOLLECT

SECONDS = int(os.environ.get("BENCH_SECONDS", 30))
SPAN_TARGETS = {"off": ("span, no capture open", 5), "above_level": ("span above the level", 5),
                "on": ("span, recorded", 150)}


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sampling_percent(scratch):
    """Every process's CPU time, probes included, with eight fake NPUs and the software PMU as a memory controller."""
    pmu = scratch / "sys/bus/event_source/devices/uncore_imc"
    (pmu / "events").mkdir(parents=True)
    for name, text in {"type": "1", "events/data_reads": "config=0", "events/data_writes": "config=9"}.items():
        (pmu / name).write_text(text)
    command = [NPUCOLLECT, "-q", "-o", scratch / "host", "--duration", str(SECONDS), "--sysroot", scratch,
               "--hccn-tool",
               HCCN_TOOL, "--npu-memory", "--host-usage", *(["--imc"] if os.geteuid() == 0 else [])]
    cpu, started = cpu_of_children(), time.monotonic()
    subprocess.run(command, check=True, env={"FAKE_DEVICES": "8", "LD_LIBRARY_PATH": str(FIXTURES / "driver")})
    return 100 * (cpu_of_children() - cpu) / (time.monotonic() - started)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        costs = dict(line.split() for line in subprocess.check_output([FIXTURES / "bench_spans", scratch],
                                                                      text=True).splitlines())
        results = [(name, float(costs[key]), target, "ns") for key, (name, target) in SPAN_TARGETS.items()]
        results.append(("host sampling at default rates", sampling_percent(Path(scratch)), 1, "% of one core"))
    for name, value, target, unit in results:
        print(f"{name:32} {value:7.2f} {unit} (target: under {target}){'' if value < target else '  MISSED'}")
    return any(value >= target for _, value, target, _ in results)


if __name__ == "__main__":
    sys.exit(main())

"""Runs fuzz targets under AddressSanitizer and UBSan. `make fuzz` builds the fuzzer and calls this."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "robust"))
from targets import TARGETS  # noqa: E402

LARGEST_INPUT = 2 << 20
# Traced comparisons hold addresses, which differ from run to run.
REPEATABLE = ["-use_cmp=0", "-use_memmem=0", "-reload=0"]


def pack(files, mutated):
    return b"".join(b"%s%d %s\n%s" % (b"*" if re.search(mutated, path) else b"", len(data), path.encode(), data)
                    for path, data in sorted(files.items()))


def write_seeds(folder, target):
    folder.mkdir(parents=True, exist_ok=True)
    for number, files in enumerate(target.seeds()):
        (folder / f"seed-{number}").write_bytes(pack(files, target.mutated))


def fuzz(options, name):
    """Returns whether the target ran clean."""
    home = options.fuzzer.parent
    corpus = home / "corpus" / name
    limit = [f"-runs={options.runs}", *REPEATABLE] if options.runs else [f"-max_total_time={options.seconds}"]
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as scratch:
        found = Path(scratch) / "found" if options.runs else corpus
        found.mkdir(exist_ok=True)
        inputs = [options.replay] if options.replay else [*limit, found, *{corpus} - {found}]
        started = time.monotonic()
        with open(home / f"{name}.log", "w+", errors="replace") as log:
            process = subprocess.Popen(
                [options.fuzzer, f"-seed={options.seed}", f"-max_len={LARGEST_INPUT}", "-timeout=120",
                 "-close_fd_mask=3", "-print_final_stats=1", f"-artifact_prefix={home}/{name}-", *inputs],
                env={"UBSAN_OPTIONS": "halt_on_error=1 print_stacktrace=1", **os.environ,
                     "FUZZ_RUNNER": TARGETS[name].runner, "FUZZ_FOLDER": scratch}, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status
            log.seek(0)
            text = log.read()
    runs = "".join(re.findall(r"number_of_executed_units: (\d+)", text))
    print(f"{name}: {'FAILED' if status else 'clean'} after {runs or 'no'} runs in {time.monotonic() - started:.0f} s, "
          f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU", flush=True)
    if status:
        print("\n".join([line for line in text.splitlines() if not re.match(r"#\d+\t|INFO|stat::", line)][:40]))
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", type=Path)
    parser.add_argument("targets", nargs="*", help="default: all of " + ", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=300, help="for each target (default 300)")
    parser.add_argument("--runs", type=int, help="stop after this many inputs instead, and keep no corpus")
    parser.add_argument("--seed", type=int, default=0, help="default: a new one each time")
    parser.add_argument("--jobs", type=int, default=1, help="targets at a time")
    parser.add_argument("--replay", metavar="FILE", help="run one saved input")
    options = parser.parse_intermixed_args()
    names = options.targets or list(TARGETS)
    for name in names:
        if name not in TARGETS:
            parser.error(f"no target is called {name}")
        write_seeds(options.fuzzer.parent / "corpus" / name, TARGETS[name])
    with ThreadPoolExecutor(options.jobs) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(options, name), names))) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Damages captures in seeded ways, and checks each result. The same number always does the same damage."""

import argparse
import collections
import functools
import random
import re
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import samples
import validity

NPUANALYSE = samples.BUILD / "bin/npuanalyse"
# From the vendor's layouts. Files of other kinds are damaged too, but never expected to show a cut.
RECORD_SIZES = {r"api_event": 40, r"compact\.(?!.*_v2)": 64, r"additional\.(?!.*_dic)": 256, r"ffts_profile": 128,
                r"stars_soc\.": 32, r"hwts\.": 64, r"ts_track": 40, r"l2_cache": 72, r"npu_module_mem": 24,
                r"python_tracer_func": 33, r"gc_record": 24}
TLV_KINDS = r"op_range|op_mark|memory_usage|tracer_hash|func_call|module_call"
EXTREMES = [bytes(8), b"\xff" * 8, b"\xff" * 7 + b"\x7f", bytes(7) + b"\x80", b"\xff\xff\0\0", b"\xff\xff\xff\x7f"]
HOSTILE = [b'"', b"\\", b"\n", b"\x1b[2J", b"\xff", b"</script>", b"]]>", b"=1+1", b"';--", b"\0", b",", b";"]


def record_starts(path, data):
    """None for a kind whose framing is not listed above."""
    if re.search(TLV_KINDS, path):
        starts = [0]
        while starts[-1] < len(data):
            starts.append(starts[-1] + 6 + struct.unpack_from("<I", data, starts[-1] + 2)[0])
        return starts
    if "_dic" in path:
        return [0] + [line.end() for line in re.finditer(b"\n", data)]
    for kind, size in RECORD_SIZES.items():
        if re.search(kind, Path(path).name):
            return range(0, len(data) + 1, size)
    return None


def noise(chance):
    length = chance.choice([1, 3, 10, 64, 100, 4096])
    return chance.choice([chance.randbytes(length), bytes(length), b"Z" * length, b"\xff" * length])


def patched(data, at, patch):
    return (data[:at] + patch + data[at + len(patch):])[:len(data)]


def scatter(data, chance, patch):
    for _ in range(chance.choice([1, 4, 32])):
        data = patched(data, *patch(chance.randrange(len(data))))
    return data


def replace_number(data, chance):
    number = chance.choice(list(re.finditer(rb"\d+|$", data)))
    value = chance.choice([b"0", b"-1", b"1e308", b"4294967296", b"9223372036854775807", b"9" * 30, b"0.0011"])
    return data[:number.start()] + value + data[number.end():]


# Each takes a file's bytes, a place in them and a source of chance. None deletes the file.
INJURIES = {
    "cut": lambda data, at, chance: data[:at],
    "behead": lambda data, at, chance: data[at:],
    "delete": lambda data, at, chance: None,
    "insert": lambda data, at, chance: data[:at] + noise(chance) + data[at:],
    "overwrite": lambda data, at, chance: patched(data, at, noise(chance)),
    "excise": lambda data, at, chance: data[:at] + data[at + len(noise(chance)):],
    "repeat": lambda data, at, chance: data[:at] + data[chance.randint(0, at):],
    "flip": lambda data, at, chance: scatter(data, chance, lambda i: (i, bytes([data[i] ^ 1 << chance.randrange(8)]))),
    "extreme": lambda data, at, chance: scatter(data, chance, lambda i: (i & ~3, chance.choice(EXTREMES))),
    "hostile": lambda data, at, chance: scatter(data, chance, lambda i: (i, chance.choice(HOSTILE))),
    "number": lambda data, at, chance: replace_number(data, chance),
}


@functools.lru_cache(maxsize=None)
def load(source):
    """The first capture of a case; or a sample, by its name."""
    if source in samples.SIMULATIONS:
        return samples.simulated(source)
    if source == "collected":
        return samples.collected()
    files = samples.unpacked(source, "input/")
    first = min(path.split("/")[0] for path in files if "/" in path)
    return {path: data for path, data in files.items() if path.startswith(first + "/")}


def analyse(files, folder):
    """Returns the exit status and the problems' codes, and leaves checked outputs in folder/out."""
    samples.write_folder(folder / "in", files)
    run = subprocess.run([NPUANALYSE, folder / "in", "-o", folder / "out", "--json"], capture_output=True, timeout=120)
    validity.check_terminal(run.stderr)
    assert run.returncode in (0, 1, 3), f"status {run.returncode}: {run.stderr.decode()}"
    assert not re.search(rb"by signal|ended with status|Sanitizer|runtime error|memory:", run.stderr), run.stderr
    assert bool(run.stderr) or not run.returncode, "nothing was said of the trouble"
    captures = validity.parse_json(run.stdout)["captures"] if run.stdout else []
    validity.check_outputs(folder / "out")
    codes = {problem["code"] for capture in captures for problem in capture["problems"]}
    assert not (codes and run.returncode == 0), f"status 0 with {codes}"
    assert not (len(captures) == 1 and run.returncode and list(folder.rglob("analyse.done"))), "analyse.done is there"
    return run.returncode, codes


def vendor_rows(path):
    """Our own tables in analysis.db rightly differ where damage is known."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return [line for line in db.iterdump() if re.match(r'INSERT INTO "(CommAnalyzer|StepTraceTime)', line)]


def data_outputs(folder):
    return {name: vendor_rows(folder / "out" / name) if name.endswith("/analysis.db") else data
            for name, data in samples.read_folder(folder / "out").items()
            if name.endswith((".csv", ".db", ".log", "trace_view.json")) or "/msprof_" in name}


def cut_within_record(files, chance, folder):
    """Must be reported, and give what a clean cut before that record gives."""
    choices = [path for path, data in files.items() if samples.is_raw(path) and path.endswith(".slice_0") ==
               ("/data/" in path) and path[:-1] + "1" not in files and data and record_starts(path, data)]
    path = chance.choice(choices)
    starts = record_starts(path, files[path])
    record = chance.randrange(len(starts) - 1)
    at = chance.randrange(starts[record] + 1, starts[record + 1])
    yield f"cut {path} at {at}, within a record"
    if chance.random() < 0.5:
        files = {name: data for name, data in files.items() if not name.endswith(".done")}
    status, codes = analyse({**files, path: files[path][:at]}, folder / "within")
    assert status == 3 and "cut_record" in codes, f"status {status} with {codes}"
    analyse({**files, path: files[path][:starts[record]]}, folder / "before")
    within, before = data_outputs(folder / "within"), data_outputs(folder / "before")
    different = [name for name in within.keys() | before.keys() if within.get(name) != before.get(name)]
    assert not different, f"more than the cut record was lost from {different}"


def injure(files, chance, folder):
    files = {path: data for path, data in files.items() if not path.endswith(".done") or chance.random() < 0.5}
    for _ in range(chance.choice([1, 1, 2, 6])):
        wants_raw = chance.random() < 0.8
        whole = [path for path, data in files.items() if data]
        path = chance.choice([path for path in whole if samples.is_raw(path) == wants_raw] or whole)
        name, at = chance.choice(list(INJURIES)), chance.randrange(len(files[path]))
        yield f"{name} {path} at {at}"
        files[path] = INJURIES[name](files[path], at, chance)
        files = {path: data for path, data in files.items() if data is not None}
    analyse(files, folder)


def mutilate(sources, keep, number):
    """Returns the kind of trial, and what went wrong if anything did."""
    chance = random.Random(number)
    source = sources[number % len(sources)]
    trial = cut_within_record if chance.random() < 0.15 and source != "collected" else injure
    story = []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for step in trial(load(source), chance, Path(scratch)):
                story.append(step)
        except (AssertionError, ValueError, subprocess.TimeoutExpired) as error:
            if keep:
                shutil.copytree(scratch, keep / str(number), dirs_exist_ok=True)
            return trial.__name__, f"mutilation {number} of {Path(source).name}: {'; '.join(story)}\n    {error}"
    return trial.__name__, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="archives like those of testdata/cases, or names of small samples "
                        "(default: all of those)", default=[*samples.SIMULATIONS, "collected"])
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the number to start from")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the files of each failure")
    options = parser.parse_args()
    for source in options.cases:
        load(source)
    trials, failures = collections.Counter(), 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for trial, failure in pool.map(functools.partial(mutilate, options.cases, options.keep),
                                       range(options.first, options.first + options.count), chunksize=8):
            trials[trial] += 1
            if failure:
                failures += 1
                print(failure[:2000], flush=True)
    print(f"{options.count} mutilations, {trials['cut_within_record']} of them cuts within a record: {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

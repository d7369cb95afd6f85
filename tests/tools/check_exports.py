"""Checks npuanalyse against real text exports: check_exports.py NPUANALYSE ARCHIVE...

Each archive holds NAME/input and NAME/facts.json, whose figures were computed from single files of the input. So each
of those files is analysed on its own, and then the folder as a whole, which must give an answer too.
"""

import csv
import json
import math
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Iterator

Figure = tuple[str, float, float]  # its name, ours, and the fact


def analyse(program: str, path: Path, out: Path) -> dict[str, Any]:
    run = subprocess.run([program, path, "-o", out, "--json", "--force"], capture_output=True, text=True)
    if run.returncode not in (0, 3):
        sys.exit(f"{path}: {run.stderr}")
    return json.loads(run.stdout)


def table(out: Path, name: str) -> list[dict[str, str]]:
    return [row for path in out.rglob(name) for row in csv.DictReader(path.read_text().splitlines())]


def untyped_copies(path: Path) -> list[float]:
    """The durations of a trace's copies of the type Other. The facts count them as kernels, and we do not."""
    events = json.loads(path.read_text()) if path.suffix == ".json" else []
    return [event["dur"] for event in events
            if event["name"] == "MEMCPY_ASYNC" and event.get("args", {}).get("Task Type") == "Other"]


def kernel_figures(facts: dict[str, Any], summary: dict[str, Any], path: Path, out: Path) -> Iterator[Figure]:
    calls: Counter[str] = Counter()
    times: Counter[str] = Counter()
    rows = [row for row in table(out, "kernel_details.csv") if row["Accelerator Core"] != "COMMUNICATION"]
    for row in rows:
        name = row["Name" if "top_names" in facts else "Type"]
        calls[name] += 1
        times[name] += float(row["Duration(us)"])
    for row in [] if rows else table(out, "op_statistic.csv"):
        calls[row["OP Type"]] += int(row["Count"])
        times[row["OP Type"]] += float(row["Total Time(us)"])
    copies = untyped_copies(path)
    yield "kernels", sum(calls.values()), facts["kernel_count"] - len(copies)
    yield "kernel time", sum(times.values()), facts["total_device_us"] - sum(copies)
    for top in facts.get("top_types", facts.get("top_names")):
        yield f"calls of {top['type']}", calls[top["type"]], top["count"]
        yield f"time of {top['type']}", times[top["type"]], top["us"]
    steps = summary["steps"]
    if "span_us" in facts:
        yield "span", 1000 * sum(step["total_ms"] for step in steps), facts["span_us"]
        yield "compute", 1000 * sum(step["compute_ms"] for step in steps), facts["compute_busy_us"]
        yield "collectives", len(table(out, "kernel_details.csv")) - len(rows), facts["communication_rows"]
    if facts.get("steps"):
        numbers = [int(label.split("#")[-1]) for label in facts["steps"]]
        yield "steps", [step["step"] for step in steps] == numbers, True


def figures(program: str, facts: Any, path: Path, out: Path) -> Iterator[Figure]:
    summary = analyse(program, path, out)
    steps = summary["steps"]
    if isinstance(facts, list):
        for step, fact in zip(steps, facts, strict=True):
            for ours, theirs in (("compute_ms", "Computing"), ("idle_ms", "Free"), ("total_ms", "Stage"),
                                 ("communication_ms", "Communication(Not Overlapped)")):
                yield f"{theirs} of step {fact['Step']}", 1000 * step[ours], fact[theirs]
    elif "kernel_count" in facts:
        yield from kernel_figures(facts, summary, path, out)
    elif "iterations" in facts:
        yield "iterations", len(steps), facts["iterations"]
        yield "median", 1000 * statistics.median(step["total_ms"] for step in steps), facts["median_iteration_us"]
    else:
        yield "ranks", len(steps), facts["rank_rows"]
        yield "largest Free", 1000 * max(step["idle_ms"] for step in steps), facts["largest_free_us"]


def check(program: str, archive: str, scratch: Path) -> bool:
    with tarfile.open(archive) as tar:
        tar.extractall(scratch, filter="data")
    (facts_file,) = scratch.glob("*/facts.json")
    folder = facts_file.with_name("input")
    found = []
    for number, (name, facts) in enumerate(json.loads(facts_file.read_text()).items()):
        if (folder / name).is_file():
            out = scratch / f"out-{number}"
            found += [(name, *figure) for figure in figures(program, facts, folder / name, out)]
    analyse(program, folder, scratch / "whole")
    # The vendor's Stage is a difference of doubles, which is off by up to 0.25 us.
    wrong = [(file, what, ours, fact) for file, what, ours, fact in found
             if not math.isclose(ours, fact, rel_tol=1e-5, abs_tol=0.3)]
    print(f"{facts_file.parent.name}: {len(found) - len(wrong)} of {len(found)} figures agree")
    for file, what, ours, fact in wrong:
        print(f"  {file}: {what} is {ours}, not {fact}")
    return not wrong


def main() -> int:
    results = []
    for archive in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(check(sys.argv[1], archive, Path(scratch)))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

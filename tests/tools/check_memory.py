"""Checks npuanalyse memory on cases and real exports: check_memory.py NPUANALYSE ARCHIVE...

None of them leaks. Where the vendor's tables are at hand, the peak is the largest total of memory_record.csv, and what
is older than the capture is that less the blocks of operator_memory.csv that are alive then.
"""

import csv
import json
import subprocess
import sys
import tarfile
import tempfile
from decimal import Decimal
from pathlib import Path

MIB = 1 << 20


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def stated_peak(levels: Path) -> tuple[int, int] | None:
    """The peak and its older part. None for a table without PyTorch's totals, or one that a spreadsheet has rounded."""
    totals = [row for row in rows(levels) if row["Component"] == "PTA"]
    if not totals or not totals[0]["Timestamp(us)"].endswith("\t"):
        return None
    peak = max(totals, key=lambda row: float(row["Total Allocated(MB)"]))
    time, total = Decimal(peak["Timestamp(us)"]), round(float(peak["Total Allocated(MB)"]) * MIB)
    alive = [block for block in rows(levels.with_name("operator_memory.csv"))
             if block["Active Release Time(us)"].strip() or not block["Release Time(us)"].strip()
             if not block["Name"].startswith("cann::")
             and Decimal(block["Allocation Time(us)"]) <= time < Decimal(block["Release Time(us)"].strip() or "inf")]
    return total, total - sum(round(float(block["Size(KB)"]) * 1024) for block in alive)


def faults_of(program: str, case: Path) -> tuple[list[str], int]:
    """Also returns how many peaks the tables state."""
    run = subprocess.run([program, "memory", case / "input", "--json"], capture_output=True, text=True)
    if run.returncode not in (0, 3):
        return [run.stderr], 0
    ranks = json.loads(run.stdout)["ranks"]
    ours = [(rank["peak_bytes"], rank["older_bytes"]) for rank in ranks]
    stated = [peak for peak in map(stated_peak, case.rglob("memory_record.csv")) if peak]
    return ([f"a leak: {rank['leaks']}" for rank in ranks if rank["leaks"]] +
            [f"the tables have {peak}, and we {ours}" for peak in stated if peak not in ours]), len(stated)


def main() -> int:
    program, *archives = sys.argv[1:]
    failed = peaks = 0
    for path in archives:
        with tempfile.TemporaryDirectory() as folder, tarfile.open(path) as archive:
            archive.extractall(folder)
            faults, stated = faults_of(program, next(Path(folder).iterdir()))
        failed += bool(faults)
        peaks += stated
        for fault in faults:
            print(f"{Path(path).name}: {fault}")
    print(f"Memory: {len(archives) - failed} of {len(archives)} agree, with {peaks} peaks in the vendor's tables.")
    return 1 if failed or not peaks else 0


if __name__ == "__main__":
    sys.exit(main())

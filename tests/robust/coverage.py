"""Sums gcov's line counts below a build folder. `make coverage` calls this."""

import collections
import json
import subprocess
import sys
from pathlib import Path

PARTS = ("collect", "analyse", "export")
LEAST_PERCENT = 90
LISTED_FILES = 15


def lines_by_file(build):
    """Whether each line ran. A header's line has run if it did so in any file that includes it."""
    files = collections.defaultdict(lambda: collections.defaultdict(bool))
    notes = [path for part in PARTS for path in (build / "obj" / part).rglob("*.gcno")]
    reports = subprocess.run(["gcov", "--json-format", "--stdout", *notes], check=True, capture_output=True).stdout
    for report in reports.splitlines():
        for file in json.loads(report)["files"]:
            for line in file["lines"]:
                files[Path(file["file"])][line["line_number"]] |= line["count"] > 0
    return {path: lines for path, lines in files.items() if path.parts[0] in PARTS}


def main():
    files = lines_by_file(Path(sys.argv[1]))
    missed = collections.Counter({path: list(lines.values()).count(False) for path, lines in files.items()})
    print("Most lines that never ran:")
    for path, count in missed.most_common(LISTED_FILES):
        print(f"{count:6} of {len(files[path]):4}  {path}")
    shares = []
    for part in PARTS:
        lines = [ran for path in files if path.parts[0] == part for ran in files[path].values()]
        shares.append(100 * sum(lines) / len(lines))
        print(f"{part}/: {shares[-1]:.1f}% of {len(lines)} lines")
    return 0 if min(shares) >= LEAST_PERCENT else f"coverage is below {LEAST_PERCENT}%"


if __name__ == "__main__":
    sys.exit(main())

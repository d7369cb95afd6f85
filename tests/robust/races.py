"""Runs the parallel paths in a build with ThreadSanitizer: passes, chunked writers, spilling, and damaged input."""

import subprocess
import sys
import tempfile
from pathlib import Path

import samples

SWITCHES = ("--layers", "6", "--steps", "2")


def main():
    files = samples.simulated("full", *SWITCHES)
    cut = {path: data[:-10] if samples.is_raw(path) else data for path, data in files.items()}
    with tempfile.TemporaryDirectory() as scratch:
        for name, capture, status, *words in (("whole", files, 0), ("spilled", files, 0, "--memory", "32M"),
                                              ("cut", cut, 3)):
            run = subprocess.run([samples.BUILD / "bin/npuanalyse", samples.write_folder(Path(scratch, name), capture),
                                  "-j", "4", "--quiet", *words], capture_output=True, text=True, timeout=600)
            if run.returncode != status or "Sanitizer" in run.stderr:
                return f"{name}: status {run.returncode}\n{run.stderr}"
    print("ThreadSanitizer: 3 runs are clean")
    return 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Takes a folder with results in it, removes some of its raw files, runs commands, and looks for every earlier byte.

Results may go only where they can be remade: we wrote them, nobody has changed them, and their raw data is whole.
The same number always gives the same trial.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))
from support import CASES, NPUANALYSE, TOOLS, contents  # noqa: E402

VENDORS = ("synth-train-full", "synth-bare")
FILTERS = ([], [], [], ["--steps", "11"], ["--steps", "99"], ["--time", "0-0.05"], ["--ranks", "0"], ["--ranks", "1-2"])
FORMS = ([], [], ["--export", "db"], ["--only", "trace"], ["--only", "db,summary"])
PLACES = ([], [], [], ["-o", "out"], ["-o", "job"])


def choose_command(chance, results):
    """Paths are relative to the trial's folder. `results` are the files there that are no raw data."""
    target = chance.choice(["made.json", chance.choice(results)])
    selection, place = chance.choice(FILTERS), chance.choice(PLACES)
    analysis = ["job", *selection, *place, *chance.choice(FORMS), *chance.choice([[], ["--force"]])]
    return chance.choice([analysis] * 4 + [
        [*analysis, "--shard", f"{chance.randrange(2)}/2"], ["job", "--merge", *selection, *place],
        ["trace", "job", "-o", target, *selection], ["diff", "job", "job", *selection],
        ["flame", str(ROOT / "testdata/perf/c_fp.txt"), "-o", chance.choice(results)]])


def choose_losses(chance, raw):
    folder = str(chance.choice(Path(chance.choice(raw)).parents[:-2] or [Path("job")]))
    return chance.choice([[], [chance.choice(raw)], [name for name in raw if chance.random() < 0.3],
                          [name for name in raw if name.startswith(folder + "/")],
                          [name for name in raw if "/FRAMEWORK/" in name], [name for name in raw if "/data/" in name]])


def npuanalyse(folder, words):
    run = subprocess.run([NPUANALYSE, *words], cwd=folder, capture_output=True, timeout=120)
    assert run.returncode in (0, 1, 2, 3) and b"by signal" not in run.stderr, f"status {run.returncode}: {run.stderr}"


def matters(name):
    """Other files only describe those beside them, or close the raw ones."""
    return not name.endswith(("npuanalyse_manifest.json", ".done"))


class Trials:
    def __init__(self, scratch):
        self.scratch = scratch
        for case in VENDORS:
            with tarfile.open(CASES / f"{case}.tar.xz") as archive:
                archive.extractall(scratch)
        subprocess.run([sys.executable, "-B", TOOLS / "mkcapture", scratch / "cluster/input",
                        *"--ranks 3 --tp 1 --layers 1 --memory".split()], check=True, stdout=subprocess.DEVNULL)
        (scratch / "cluster/input/truth.json").unlink()

    def prepare(self, chance, folder, story):
        """Returns the names of the raw files, and the bytes that we did not write."""
        source = self.scratch / chance.choice([*VENDORS, "cluster", "cluster"])
        shutil.copytree(source / "input", folder / "job", copy_function=shutil.copyfile)
        raw = sorted(contents(folder))
        has_vendors = (source / "expected").exists() and chance.random() < 0.5
        if has_vendors:
            shutil.copytree(source / "expected", folder / "job", dirs_exist_ok=True, copy_function=shutil.copyfile)
        foreign = set(contents(folder).values())
        story.append(source.name + " with the vendor's results" * has_vendors)
        for words in [] if has_vendors and chance.random() < 0.7 else chance.choice(
                [[["job"]], [["job"], ["job", "-o", "out"]], [["job"], ["trace", "job", "-o", "made.json"]]]):
            story.append(" ".join(words))
            npuanalyse(folder, words)
        for name, data in sorted(contents(folder).items()):
            if name not in raw and data and matters(name) and chance.random() < 0.1:
                at = chance.randrange(len(data))
                data = chance.choice([data + b"\n", data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]])
                story.append(f"edit {name}")
                (folder / name).write_bytes(data)
                foreign.add(data)
        return raw, foreign

    def play(self, chance, folder, story):
        raw, precious = self.prepare(chance, folder, story)
        precious &= {data for name, data in contents(folder).items() if name not in raw and matters(name)}
        results = sorted(name for name in contents(folder) if name not in raw)
        losses = choose_losses(chance, raw)
        story.append(f"remove {len(losses)} raw files, such as {losses[:2]}")
        for name in losses:
            (folder / name).unlink()
        before = contents(folder)
        # A rank's results are safe to remake while its own raw data is whole; a job's, while every rank's is.
        hurt = {name.split("/")[1] for name in losses if matters(name) and "incompatible_features" not in name}
        captures = {name.split("/")[1] for name in raw}
        precious |= {data for name, data in before.items() if name not in raw and matters(name) and hurt and
                     not set(name.split("/")) & captures - hurt}
        for _ in range(chance.choice([1, 2, 3])):
            words = choose_command(chance, results)
            story.append(" ".join(words))
            npuanalyse(folder, words)
            after = contents(folder)
            changed = [name for name in raw if before.get(name) != after.get(name) and name in before]
            assert not changed, f"raw data was changed: {changed}"
            left = set(after.values())
            lost = [name for name, data in before.items() if data and data in precious and data not in left]
            assert not lost, f"lost: {lost}"

    def run(self, number):
        """Returns what went wrong, if anything did."""
        folder, story = self.scratch / "trial", []
        try:
            self.play(random.Random(number), folder, story)
        except AssertionError as error:
            return f"trial {number}: {'; '.join(story)}\n    {error}"
        finally:
            shutil.rmtree(folder)
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the number to start from")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(Path(scratch))
        failures = [failure for failure in map(trials.run, range(options.first, options.first + options.count))
                    if failure]
    print(*failures, f"{options.count} trials: {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

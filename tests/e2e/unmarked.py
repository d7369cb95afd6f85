"""Seeded jobs whose steps nothing marks, and what `npuanalyse steps` gets wrong about them."""

import json
import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from support import NPUANALYSE, TOOLS


def steps_of(folder, *words):
    done = subprocess.run([NPUANALYSE, "steps", folder, "--json", *words], capture_output=True, check=True)
    return json.loads(done.stdout)["steps"]


def remove_marks(job):
    for path in job.glob("*/FRAMEWORK/*"):
        path.write_bytes(path.read_bytes().replace(b"ProfilerStep#", b"SomeUserRange"))
    shutil.rmtree(job / "Trace_Service", ignore_errors=True)


def serving_switches(seed):
    rng = random.Random(seed)
    ranks = (1, 2, 1, 4, 1, 2, 1, 8, 2, 1)[seed % 10]
    return {"--seed": seed, "--serve": rng.randint(3, 14), "--ranks": ranks,
            "--layers": rng.choice((2, 2, 3, 4, 6, 8) if ranks < 4 else (2, 3)), "--level": seed // 2 % 2,
            **({"--graph": None} if seed % 2 else {})}


def training_switches(seed):
    rng = random.Random(seed)
    ranks, stages = ((1, 1), (2, 2), (2, 1), (3, 3), (4, 2))[seed % 5]
    return {"--seed": seed, "--steps": rng.randint(2, 5), "--ranks": ranks, "--pp": stages,
            "--layers": rng.randint(1, 4), "--micro-batches": rng.randint(1, 4), "--level": seed % 2,
            **({"--graph": None} if seed % 3 == 0 else {})}


def differences(what, found, expected):
    return [] if found == expected else [f"{what}: {found}, and not {expected}"]


def check_serving(job, switches):
    truth = json.loads((job / "truth.json").read_text())
    remove_marks(job)
    batches, found, faults = truth["iterations"], steps_of(job), []
    for rank in truth["ranks"]:
        steps = [step for step in found if (step["rank"] or 0) == rank["rank"]]
        faults += differences("steps", [(step["step"], step["source"], step["layers"]) for step in steps],
                              [(number, "repetition", switches["--layers"]) for number in range(len(batches))])
        faults += differences("kernels", sum(step["kernels"] for step in steps), sum(rank["kernels"].values()))
        if switches["--level"]:
            faults += differences("classes", [(step["class"], step["tokens"]) for step in steps],
                                  [(batch["class"].replace("mixed", "prefill"), batch["tokens"]) for batch in batches])
        # A step also holds the 1 to 3 ms in which the engine schedules it, and none of a pause of 40 ms.
        faults += [f"step {step['step']} takes {step['total_ms']} ms, against {ms} of its batch"
                   for step, ms in zip(steps, rank["step_ms"].values()) if not 0 < step["total_ms"] - ms < 4]
    return faults


def check_training(job, switches):
    marked = steps_of(job)
    remove_marks(job)
    found = steps_of(job)
    faults = differences("marked steps", len(marked), switches["--steps"] * switches["--ranks"])
    faults += differences("steps", [(step["rank"], step["kernels"], step["class"], step["layers"]) for step in found],
                          [(step["rank"], step["kernels"], "train", switches["--layers"]) for step in marked])
    errors = [abs(step["total_ms"] / mark["total_ms"] - 1) for step, mark in zip(found, marked)]
    if errors and (max(errors) > 0.1 or statistics.median(errors) > 0.02):
        faults.append(f"the times are off by {errors}")
    return faults


def check(switches):
    """Simulates the job, and returns a sentence for each fault."""
    words = [str(word) for pair in switches.items() for word in pair if word is not None]
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job"
        subprocess.run([TOOLS / "mkcapture", job, *words], capture_output=True, check=True)
        return (check_serving if "--serve" in switches else check_training)(job, switches)

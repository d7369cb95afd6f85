"""Simulated jobs with planted faults, and how far each prediction is from the same job simulated without the fault."""

import json
import subprocess
import sys
from pathlib import Path
from random import Random
from statistics import mean

from planted import CULPRIT_KINDS, KERNELS, NPUANALYSE, TOOLS

# Tensor, data and pipeline sizes.
TRAINING = ((1, 1, 1), (2, 1, 1), (1, 2, 1), (2, 2, 1), (1, 4, 1), (2, 1, 2), (1, 2, 2), (1, 1, 3), (4, 1, 1),
            (2, 2, 2), (1, 3, 1))
FAULTS = ("late", "link", "kernel", "host", "late link", "late kernel", "link kernel", "host kernel", "host link",
          "late host", "host", "kernel", "late")
SERVING_KERNELS = ("MatMulV2", "FusedInferAttentionScore", "SwiGlu", "AddRmsNorm")
EXTRAS = ("--graph", "--no-queue", "--gc", "--hccl-streams", "--mstx", "--stacks")
STALL = "DataLoader"


def switches_of(seed):
    rng = Random(seed)
    serves, faults = seed % 5 == 0, FAULTS[seed % len(FAULTS)].split()
    tp, dp, pp = (rng.choice((1, 2, 2, 4)), 1, 1) if serves else TRAINING[seed % len(TRAINING)]
    world = tp * dp * pp
    faults = [fault for fault in faults if not (fault == "late" and serves or fault in ("late", "link") and world == 1)]
    per_host = rng.choice([size for size in (2, 4, 8) if size >= tp])
    words = ["--seed", seed, "--ranks", world, "--tp", tp, "--pp", pp, "--ranks-per-host", per_host,
             "--layers", rng.randint(1, 2), *rng.sample(EXTRAS, rng.randint(0, 2))]
    words += ["--serve", rng.randint(2, 4)] if serves else ["--steps", rng.randint(2, 4)]
    if pp > 1:
        words += ["--micro-batches", rng.randint(1, 2)]
    if world > per_host:
        words += ["--clock-skew", rng.choice((-40, -0.003, 0.25, 7))]
    late = rng.randrange(world)
    if "late" in faults:
        words += ["--late-rank", late, "--late-ms", rng.choice((4, 8, 15, 40))]
    if "link" in faults:
        size, stride = rng.choice([axis for axis in ((tp, 1), (dp, tp), (pp, tp * dp)) if axis[0] > 1])
        rank = rng.choice([rank for rank in range(world) if rank // stride % size < size - 1])
        words += ["--slow-link", f"{rank}-{rank + stride}:{rng.choice((2, 3, 4, 8))}"]
    if "kernel" in faults or not faults:
        where = rng.choice(("", f":{rng.randrange(world)}", f":{rng.randrange(world)}"))
        kernel = rng.choice(SERVING_KERNELS if serves else KERNELS)
        words += ["--slow-kernel", f"{kernel}:{rng.choice((1.5, 2, 4))}{where}"]
    if "host" in faults:
        # A replay cannot tell a planted stall from the slow code around it, so the two are on different ranks.
        where = f":{(late + 1) % world}" if "late" in faults else rng.choice(("", f":{rng.randrange(world)}"))
        words += ["--slow-host", f"{rng.choice((2, 4, 8, 16))}{where}"]
    return [str(word) for word in words]


def repair_of(fault):
    where = "" if fault.get("rank") is None else f"@{fault['rank']}"
    if fault["kind"] == "late_rank":
        return f"function:{STALL}=0{where}"
    target = {"slow_link": "link:{}-{}".format(*fault.get("ranks", (0, 0))), "slow_host": "host",
              "slow_kernel": f"kernel:{fault.get('op_type')}"}[fault["kind"]]
    return f"{target}={1 / fault['factor']}{where}"


def answer(*words):
    return json.loads(subprocess.run([NPUANALYSE, *words, "--json", "-j1"], check=True, capture_output=True).stdout)


def names(finding, fault):
    """A rank whose host is slow is a late rank."""
    if finding["kind"] != CULPRIT_KINDS.get(fault["kind"], "late_rank"):
        return False
    if "from" in finding:
        return {finding["from"], finding["to"]} == set(fault["ranks"])
    return finding["rank"] == fault["rank"]


def errors_of(job, output):
    """(what, fault, error) for each prediction of a step, as a share of it, and for each gain, of the measured step."""
    truth = json.loads((job / "truth.json").read_text())
    summary = answer(job, "-o", output, "--only", "summary")
    counted = {str(step["step"]) for step in summary["steps"] if "left_out" not in step}
    errors = []
    for fault in (fault for fault in truth["faults"] if "step_cost_ms" in fault):
        healthy = mean(truth["step_ms"].values()) - mean(fault["step_cost_ms"].values())
        predicted = answer("path", job, "--what-if", repair_of(fault))["predicted_ms"]
        errors.append(("step", fault["kind"], predicted / healthy - 1))
        cost, step = (mean(times[number] for number in counted) for times in (fault["step_cost_ms"], truth["step_ms"]))
        errors += [("gain", fault["kind"], (finding["gain_ms"] - cost) / step)
                   for finding in summary["findings"] if names(finding, fault)]
    return errors


def simulate(switches, job: Path, simulator=TOOLS / "mkcapture"):
    if not (job / "truth.json").exists():
        subprocess.run([sys.executable, simulator, job, *switches], check=True, stdout=subprocess.DEVNULL)

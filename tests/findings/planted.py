"""Simulated jobs with planted faults, and what the findings must say about each. truth.json is the reference."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support import NPUANALYSE, TOOLS  # noqa: E402

CULPRIT_KINDS = {"late_rank": "late_rank", "slow_link": "slow_link", "slow_kernel": "slow_kernels"}
PARTS = ("compute_ms", "peer_wait_ms", "communication_ms", "copy_ms", "idle_ms")
# Tensor, data and pipeline sizes.
LAYOUTS = ((2, 2, 1), (2, 2, 2), (1, 4, 1), (2, 1, 2), (4, 2, 1), (1, 2, 2), (1, 1, 4), (2, 1, 1), (2, 3, 1), (1, 2, 3))
FAULTS = ("", "late", "link", "kernel", "late", "late link kernel", "")
KERNELS = ("MatMulV2", "FlashAttentionScore", "SwiGlu", "RmsNorm", "Add", "ApplyAdamW", "RmsNormGrad")
EXTRAS = ("--stacks", "--gc", "--no-queue", "--hccl-streams", "--graph", "--mstx", "--shapes")


def switches_of(seed):
    rng = Random(seed)
    tp, dp, pp = LAYOUTS[seed % len(LAYOUTS)]
    faults, world = FAULTS[seed % len(FAULTS)], tp * dp * pp
    per_host = rng.choice([size for size in (2, 4, 8) if size >= tp])
    words = ["--seed", seed, "--ranks", world, "--tp", tp, "--pp", pp, "--ranks-per-host", per_host,
             "--steps", rng.randint(2, 3), "--layers", rng.randint(1, 2), *rng.sample(EXTRAS, rng.randint(0, 2))]
    if world > per_host:
        words += ["--clock-skew", rng.choice((-40, -0.003, 0.25, 7))]
    if "late" in faults:
        words += ["--late-rank", rng.randrange(world), "--late-ms", rng.choice((4, 8, 15, 40))]
    if "link" in faults:
        size, stride = rng.choice([axis for axis in ((tp, 1), (dp, tp), (pp, tp * dp)) if axis[0] > 1])
        rank = rng.choice([rank for rank in range(world) if rank // stride % size < size - 1])
        words += ["--slow-link", f"{rank}-{rank + stride}:{rng.choice((2, 3, 4, 8))}"]
    if "kernel" in faults:
        words += ["--slow-kernel", f"{rng.choice(KERNELS)}:{rng.choice((1.5, 2, 4))}:{rng.randrange(world)}"]
    return [str(word) for word in words]


def judge_fault(fault, top):
    if fault["kind"] == "slow_link":
        return {top["from"], top["to"]} == set(fault["ranks"])
    if fault["kind"] == "slow_kernel":
        return (top["rank"], top["kernel"]) == (fault["rank"], fault["op_type"])
    planted, cost = mean(fault["ms_per_step"][str(fault["rank"])].values()), mean(fault["step_cost_ms"].values())
    return top["rank"] == fault["rank"] and 0.9 * min(planted, cost) <= top["ms"] <= 1.1 * max(planted, cost)


def complaints(truth, summary):
    """Each planted fault is the only finding of its kind, and no other kind names a culprit."""
    found = []
    faults = {fault["kind"]: fault for fault in truth["faults"]}
    for planted, kind in CULPRIT_KINDS.items():
        findings = [finding for finding in summary["findings"] if finding["kind"] == kind]
        if len(findings) != (planted in faults) or (findings and not judge_fault(faults[planted], findings[0])):
            found.append(f"planted {faults.get(planted)}, but found {findings}")
    costs = [finding["ms"] for finding in summary["findings"]]
    if costs != sorted(costs, reverse=True):
        found.append("the findings are out of order")
    expected = {(rank["rank"], int(step)): ms for rank in truth["ranks"] for step, ms in rank["step_ms"].items()}
    if len(summary["steps"]) != len(expected):
        found.append("steps are missing")
    for step in summary["steps"]:
        if abs(sum(step[part] for part in PARTS) - step["total_ms"]) > 1e-6 or \
                abs(step["total_ms"] - expected[step["rank"], step["step"]]) > 0.05:
            found.append(f"the step {step} does not add up")
    return found


def check(switches):
    folder = Path(tempfile.mkdtemp())
    try:
        subprocess.run([sys.executable, TOOLS / "mkcapture", folder, *switches], check=True, stdout=subprocess.DEVNULL)
        run = subprocess.run([NPUANALYSE, folder, "--json", "--export", "db", "-j1"], check=True, capture_output=True)
        return complaints(json.loads((folder / "truth.json").read_text()), json.loads(run.stdout))
    finally:
        shutil.rmtree(folder)

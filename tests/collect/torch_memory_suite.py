"""npuanalyse memory on what a real PyTorch records on the CPU. .ci/collect runs this."""

import json

from analysis import NPUANALYSE
from torch_suite import PROLOGUE, TorchTest

TRAINING = """
def remember(history):
    history.append(torch.ones(250_001))
model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10))
optimizer, history, losses = torch.optim.Adam(model.parameters()), [], []
for step in range(6):
    optimizer.zero_grad()
    loss = model(torch.randn(16 + 8 * step, 256)).sum()
    loss.backward()
    losses.append(loss.detach())
    if LEAKS:
        remember(history)
    optimizer.step()
"""
HABITS = """
import collections, torch.utils.checkpoint
model = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.GELU(), torch.nn.Linear(128, 64))
optimizer, kept, recent = torch.optim.AdamW(model.parameters()), [], collections.deque(maxlen=2)
def learn(step, forward=model, every=1):
    output = forward(torch.randn(32, 64))
    output.sum().backward()
    if step % every == 0:
        optimizer.step()
        optimizer.zero_grad()
    return output.detach()
@torch.no_grad()
def average(step):
    kept[:] = [0.9 * old + 0.1 * new for old, new in zip(kept or model.parameters(), model.parameters())]
@torch.no_grad()
def decode(step):
    kept[:] = [torch.cat([*kept, model(torch.randn(32, 64))])]
habits = {
    "accumulation": lambda step: learn(step, every=4),
    "checkpoints": lambda step: learn(step, lambda x: torch.utils.checkpoint.checkpoint(model, x, use_reentrant=False)),
    "moving_average": lambda step: (learn(step), average(step)),
    "recent_outputs": lambda step: recent.append(learn(step)),
    "decoding": decode,
    "all_outputs": lambda step: kept.append(learn(step)),
    "graphs": lambda step: kept.append(model(torch.randn(32, 64)).sum()),
}
for name, habit in habits.items():
    kept.clear()
    with torch.profiler.profile(profile_memory=True, with_stack=True, schedule=torch.profiler.schedule(
            wait=0, warmup=1, active=6, repeat=1)) as profiler:
        for step in range(7):
            habit(step)
            profiler.step()
    profiler.export_chrome_trace(name + ".json")
"""
PARAMETER_BYTES = 4 * (256 * 512 + 512 + 512 * 10 + 10)


class Memory(TorchTest):
    def answers(self, path):
        """The one rank, and the lines of the findings about leaks."""
        (rank,) = json.loads(self.execute(NPUANALYSE, "memory", path, "--json").stdout)["ranks"]
        findings = json.loads(self.execute(NPUANALYSE, path, "--json").stdout)["findings"]
        return rank, [finding["line"] for finding in findings if finding["kind"] == "memory_leak"]

    def test_a_leak_to_the_byte_and_the_line(self):
        self.collect("--torch --with-stack --profile-memory", self.script(TRAINING.replace("LEAKS", "True")))
        rank, found = self.answers(self.out)
        line = f"script.py:{(PROLOGUE + TRAINING).splitlines().index('def remember(history):') + 2} in remember"
        self.assertEqual([(leak["bytes_per_step"], leak["operator"], leak["line"]) for leak in rank["leaks"]],
                         [(4 * 250_001, "aten::ones", line)])
        self.assertEqual(found, [line])

    def test_a_healthy_job_from_its_start_and_without_step_marks(self):
        self.execute(*self.script("\n".join([
            "profiler = torch.profiler.profile(profile_memory=True, with_stack=True)", "profiler.start()",
            TRAINING.replace("LEAKS", "False"), "profiler.stop()", "profiler.export_chrome_trace('trace.json')"]))[1:])
        rank, found = self.answers(self.scratch / "trace.json")
        self.assertEqual((rank["leaks"], rank["leak_search"], rank["steps"], found), ([], "done", 6, []))
        held = {share["name"]: share["bytes"] for share in rank["by"]["category"]}
        self.assertEqual(rank["peak"]["phase"], "optimizer")
        self.assertEqual((held["parameters"], held["gradients"]), (PARAMETER_BYTES, PARAMETER_BYTES))
        # Adam keeps two moments of each of the four parameters, and a count.
        self.assertEqual(held["optimizer state"], 2 * PARAMETER_BYTES + 4 * 4)

    def test_habits_that_leak_and_those_that_only_seem_to(self):
        self.execute(*self.script(HABITS)[1:])
        # A graph holds the inputs of its three modules.
        expected = {"accumulation": 0, "checkpoints": 0, "moving_average": 0, "recent_outputs": 0, "decoding": 0,
                    "all_outputs": 4 * 32 * 64, "graphs": 4 * 32 * (64 + 128 + 128)}
        ranks = {name: self.answers(self.scratch / f"{name}.json")[0] for name in expected}
        self.assertEqual({rank["leak_search"] for rank in ranks.values()}, {"done"})
        self.assertEqual({name: sum(leak["bytes_per_step"] for leak in rank["leaks"]) for name, rank in ranks.items()},
                         expected)

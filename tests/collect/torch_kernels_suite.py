"""Phases, modules and FLOPs by the operators of a real PyTorch. Each matrix product gets a simulated GPU kernel."""

import json

from analysis import NPUANALYSE
from torch_suite import TorchTest

TRAINING = """
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode
class Block(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.up, self.down = torch.nn.Linear(16, width), torch.nn.Linear(width, 16)
    def forward(self, x):
        return (x + self.down(self.up(x).relu())).tanh()
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.blocks = torch.nn.Linear(4, 16), torch.nn.ModuleList(map(Block, (32, 48, 80)))
    def forward(self, x):
        x = checkpoint(self.blocks[1], self.blocks[0](self.first(x)), use_reentrant=True)
        return checkpoint(self.blocks[2], x, use_reentrant=False)
model = Net()
with FlopCounterMode(display=False) as counter:
    model(torch.ones(8, 4)).sum().backward()
print(counter.get_total_flops())
with torch.profiler.profile(record_shapes=True, with_stack=True) as profiler:
    model(torch.ones(8, 4)).sum().backward()
profiler.export_chrome_trace("trace.json")
"""
FIRST, BLOCKS = 2 * 8 * 4 * 16, [2 * 2 * 8 * 16 * width for width in (32, 48, 80)]


def add_kernels(path):
    trace = json.loads(path.read_text())
    products = [event for event in trace["traceEvents"] if event.get("name") in ("aten::mm", "aten::addmm")]
    for number, event in enumerate(products, 1):
        at = event["ts"] + event["dur"] - 0.01
        trace["traceEvents"] += [
            {**event, "cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": at, "dur": 0.001,
             "args": {"correlation": number}},
            {"ph": "X", "cat": "kernel", "name": "sgemm", "pid": 0, "tid": 7, "ts": at + 0.1, "dur": 0.1,
             "args": {"correlation": number, "device": 0, "stream": 7}}]
    path.write_text(json.dumps({**trace, "deviceProperties": [{"id": 0, "name": "Simulated GPU"}]}))


class Kernels(TorchTest):
    def flops(self, by):
        answer = self.execute(NPUANALYSE, "kernels", self.scratch / "trace.json", "--by", by, "--json")
        return {row["name"]: row["flops"] for row in json.loads(answer.stdout)["rows"]}

    def test_both_kinds_of_checkpoint(self):
        counted = int(self.execute(*self.script(TRAINING)[1:]).stdout)
        add_kernels(self.scratch / "trace.json")
        self.assertEqual(self.flops("type"), {"sgemm": counted})
        self.assertEqual(self.flops("phase"), {"forward": FIRST + sum(BLOCKS), "backward": FIRST + 2 * sum(BLOCKS),
                                               "recomputation": sum(BLOCKS[1:])})
        self.assertEqual(self.flops("layer"), {"(no layer)": 2 * FIRST, "layer 0": 3 * BLOCKS[0],
                                               "layer 1": 4 * BLOCKS[1], "layer 2": 4 * BLOCKS[2]})
        half = (3 * BLOCKS[0] + 4 * sum(BLOCKS[1:])) / 2
        self.assertEqual(self.flops("module"),
                         {"Net_0/Linear_0": 2 * FIRST, "Net_0/Block/Linear#0": half, "Net_0/Block/Linear#1": half})

"""npuanalyse path on two ranks of a real PyTorch, against a run without the fault. .ci/collect runs this."""

import json
import os

from analysis import NPUANALYSE
from torch_suite import TorchTest, ranks

# The common work is mostly a wait, so that a loaded machine changes it little. WIDTH=1024 REST=0 makes it real work.
TRAINING = f"""
import torch.distributed as dist
WIDTH, REST = {int(os.environ.get("WIDTH", 64))}, {float(os.environ.get("REST", 0.2))}
dist.init_process_group("gloo")
def slow_disk():
    time.sleep(0.15)
class Samples(torch.utils.data.Dataset):
    stalls = False
    def __len__(self):
        return 8
    def __getitem__(self, index):
        if self.stalls and dist.get_rank() == 1:
            slow_disk()
        return torch.randn(256, WIDTH)
layers = [layer for _ in range(4) for layer in (torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU())]
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers))
optimizer = sgd()
for name in "stalled", "healthy":
    Samples.stalls = name == "stalled"
    os.makedirs(name, exist_ok=True)
    file = f"{{name}}/{{dist.get_rank()}}.json"
    with torch.profiler.profile(with_stack=True, schedule=torch.profiler.schedule(wait=0, warmup=2, active=6, repeat=1),
                                on_trace_ready=lambda p: p.export_chrome_trace(file)) as p:
        for batch in torch.utils.data.DataLoader(Samples()):
            loss = model(batch).sum()
            time.sleep(REST)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            p.step()
dist.destroy_process_group()
"""


class TwoRanks(TorchTest):
    def path(self, *words):
        return json.loads(self.execute(NPUANALYSE, "path --json", *words).stdout)

    def test_the_step_without_a_sleep_in_one_loader_is_predicted(self):
        _, python, script = self.script(TRAINING)
        self.execute(python, ranks(2), script)
        stalled, healthy = self.path("stalled --what-if function:slow_disk=0@1"), self.path("healthy")
        print(f"With the sleep {stalled['measured_ms']:.1f} ms, predicted without it {stalled['predicted_ms']:.1f} ms, "
              f"measured without it {healthy['measured_ms']:.1f} ms")
        self.assertEqual((stalled["ranks"], stalled["steps"], stalled["gain_basis"]), (2, 6, "replay"))
        stall = [entry for entry in stalled["path"] if "slow_disk" in (entry["function"] or "")]
        self.assertEqual({entry["rank"] for entry in stall}, {1})
        self.assertAlmostEqual(stalled["predicted_ms"] / healthy["measured_ms"], 1, delta=0.1)

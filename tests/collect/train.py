"""An ordinary training script that knows nothing of npucollect. With --by-hand DIR it uses torch.profiler itself."""

import argparse
import contextlib
import os

import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=8)
parser.add_argument("--by-hand")
arguments = parser.parse_args()

torch.manual_seed(0)
torch.set_num_threads(1)
rank = int(os.environ.get("RANK", 0))
model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Conv2d(16, 16, 3), nn.Flatten(), nn.Linear(16 * 28 * 28, 10))
if "WORLD_SIZE" in os.environ:
    torch.distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
data = torch.utils.data.TensorDataset(torch.randn(32 * arguments.steps, 3, 32, 32),
                                      torch.randint(10, (32 * arguments.steps,)))


def save_trace(profiler):
    profiler.export_chrome_trace(os.path.join(arguments.by_hand, f"rank{rank}.json"))


by_hand = arguments.by_hand and torch.profiler.profile(
    schedule=torch.profiler.schedule(wait=1, warmup=1, active=3, repeat=1), on_trace_ready=save_trace)
with by_hand or contextlib.nullcontext():
    for images, labels in torch.utils.data.DataLoader(data, batch_size=32):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        scheduler.step()
        if by_hand:
            by_hand.step()
if rank == 0:
    print(f"loss {loss.item():.6f}")
if "WORLD_SIZE" in os.environ:
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()

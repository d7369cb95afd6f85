"""Usage: scenarios.py SCENARIO OUT [mkcapture's options]. Simulates what mkcapture has no option for."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
from capturegen import job  # noqa: E402
from capturegen.framework import Scope  # noqa: E402
from capturegen.hardware import MS, US  # noqa: E402
from capturegen.rank import Rank  # noqa: E402
from capturegen.training import Trainer  # noqa: E402

LATE_START_MS = 2000


def before(method):
    def install(action):
        original = getattr(Rank, method)
        setattr(Rank, method, lambda rank: (action(rank), original(rank)))
    return install


def late_start():
    """Rank 2 starts its profiler late."""
    @before("start_profiling")
    def _(rank):
        for thread in (rank.main, rank.autograd, rank.worker) if rank.number == 2 else ():
            thread.time += LATE_START_MS * MS


def empty_step():
    """The loop ends within the active steps, in the data loader."""
    @before("stop_profiling")
    def _(rank):
        with rank.torch_op(f"ProfilerStep#{rank.step + 1}", scope=Scope.USER), rank.torch_op("enumerate(DataLoader)"):
            rank.main.spend(60 * US)


def cut_step():
    """The last step ends after its forward pass."""
    whole = Trainer._step

    def step(trainer):
        if len(trainer.rank.tally.steps) + 1 < trainer.options.steps:
            yield from whole(trainer)
        else:
            yield from trainer._forward()
    Trainer._step = step


def steps_in_range():
    """A range of the user's opens within the first step, and closes behind the last."""
    @before("stop_profiling")
    def _(rank):
        start = min(rank.tally.steps.values())[0] + 5 * US
        rank.framework.op("Trainer::fit", start, rank.main.spend(10 * US), rank.main.tid, (), "", -1, Scope.USER)


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
    job.main()

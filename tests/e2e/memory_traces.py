"""Traces of torch.profiler with the records of a caching allocator, written by a script of what each step does."""

import json
from contextlib import contextmanager

KIB, MIB = 1 << 10, 1 << 20


class Job:
    """Nothing is recorded before `start`, so a script can make blocks that are older than the capture."""

    def __init__(self):
        self.events, self.time, self.total, self.top, self.pool, self.sequence = [], 1000, 0, 0, {}, 0

    def start(self):
        self.events = []

    def tick(self):
        self.time += 10
        return self.time

    @contextmanager
    def range(self, category, name, **arguments):
        start = self.tick()
        yield
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": 9, "tid": 9, "ts": start,
                            "dur": self.tick() - start, "args": arguments})

    def frame(self, name):
        return self.range("python_function", name)

    def record(self, address, size):
        self.total += size
        self.events.append({"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 9, "tid": 9,
                            "ts": self.tick(), "args": {"Addr": address, "Bytes": size, "Total Allocated": self.total,
                                                        "Total Reserved": self.top, "Device Type": 1, "Device Id": 0}})

    def make(self, operator, size, scratch=0, **arguments):
        """Runs an operator, and returns its result."""
        with self.range("cpu_op", operator, **arguments):
            with self.range("cpu_op", "aten::empty"):
                if not self.pool.get(size):
                    self.pool[size] = [4096 + self.top]
                    self.top += size
                block = self.pool[size].pop(), size
                self.record(*block)
            if scratch:
                self.free(self.make("aten::empty_like", scratch))
        return block

    def free(self, *blocks):
        for address, size in blocks:
            self.record(address, -size)
            self.pool[size].append(address)

    def train(self, state):
        """A layer with 4 MiB of activations, 2 of gradients and 6 of state. Its backward pass takes 1 and 8 besides."""
        self.free(*state.pop("gradients", ()))
        self.sequence += 1
        numbered = {"Sequence number": self.sequence}
        with self.frame("nn.Module: Linear_0"), self.frame("net/model.py(12): forward"):
            activation = self.make("aten::linear", 4 * MIB, **numbered, **{"Fwd thread id": 0})
        numbered["Fwd thread id"] = 1
        with self.range("cpu_op", "autograd::engine::evaluate_function: LinearBackward0", **numbered), \
                self.range("cpu_op", "LinearBackward0", **numbered):
            passed_on = self.make("aten::mul", MIB)
            state["gradients"] = [self.make("aten::mm", 2 * MIB, scratch=8 * MIB)]
            self.free(activation, passed_on)
        with self.range("user_annotation", "Optimizer.step#Adam.step"), self.frame("net/optim.py(40): step"):
            if "moments" not in state:
                state["moments"] = self.make("aten::zeros_like", 6 * MIB)
            self.free(self.make("aten::sqrt", MIB))

    def run(self, steps, extra=lambda job, step: None, unseen=0, marked=True, trains=True):
        """`extra` runs at the end of each step, in a function of its own. The first `unseen` steps are not recorded."""
        state = {}
        self.make("aten::randn", 100 * MIB)
        for step in range(unseen + steps):
            if step == unseen:
                self.start()
            with self.range("user_annotation", f"ProfilerStep#{step}" if marked else "iteration"):
                if trains:
                    self.train(state)
                with self.frame("net/log.py(7): note"):
                    extra(self, step)
        return self

    def write(self, path):
        path.write_text(json.dumps({"schemaVersion": 1, "traceEvents": self.events, "traceName": path.name}))
        return path

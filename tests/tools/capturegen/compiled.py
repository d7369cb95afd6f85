"""What a rank does when its whole step is a compiled graph, which marks its own iterations on the device."""

from __future__ import annotations

from enum import IntEnum

from .collectives import ALL_REDUCE
from .communicator import Communicator
from .hardware import NONE, US, Task
from .model import SEQUENCE, Model, Op
from .rank import Program, Rank

MODEL_ID, GRAPH_ID, MODEL_NAME = 3, 1, "ge_default_train"
ITERATIONS_A_RUN = 2  # the graph loops on the device
FIRST_RANGE = 100


class Mark(IntEnum):
    MODEL_START = 0
    MODEL_END = 1
    FORWARD_START = 2
    BACKWARD_END = 3
    ITERATION_END = 4
    REDUCE = 10000  # this and those below start with an even number, and end with the next
    GET_NEXT = 20000
    RANGE = 60000


class CompiledTrainer:
    def __init__(self, rank: Rank) -> None:
        self.rank = rank
        self.options = o = rank.options
        self.communicator = Communicator(rank)
        self.model = Model(rank.chip, o.tp, SEQUENCE)
        self.forward = (*self.model.attention, *self.model.mlp) * o.layers

    def run(self) -> Program:
        rank, o = self.rank, self.options
        rank.start_profiling()
        self._load()
        for number, first in enumerate(range(1, o.steps + 1, ITERATIONS_A_RUN), FIRST_RANGE):
            if o.step_ranges:
                self._mark(Mark.RANGE, NONE, number)
            with rank.torch_op("Torch-Compiled Region"):
                yield from self._execute(range(first, min(first + ITERATIONS_A_RUN, o.steps + 1)))
            if o.step_ranges:
                self._mark(Mark.RANGE + 1, NONE, number)
            rank.synchronize()
            rank.main.spend(400 * US)
        rank.stop_profiling()

    def _execute(self, steps: range) -> Program:
        rank = self.rank
        began = rank.main.spend(US)
        self._mark(Mark.MODEL_START)
        for rank.step in steps:
            yield from self._iteration()
        self._mark(Mark.MODEL_END)
        rank.host.model_call("ModelExecute", MODEL_ID, rank.main.tid, began, rank.main.spend(US))

    def _load(self) -> None:
        host, main = self.rank.host, self.rank.main
        began = main.spend(US)
        host.graph_name(MODEL_NAME, GRAPH_ID, MODEL_ID, main.tid, main.spend(US))
        kernels = [kernel for op in self.model.mlp for kernel in op.kernels]
        for node, kernel in enumerate(kernels):
            inputs, outputs = (sum(tensor.nbytes for tensor in side) for side in (kernel.inputs, kernel.outputs))
            originals = [f"mlp/{kernel.op_type}_{part}" for part in range(1 + node % 3)]
            host.fusion(kernel.name, originals, (inputs, outputs, 100 * node, 2048), main.tid, main.spend(US))
            last = NONE - 1 if kernel is kernels[-1] else node + 1
            host.static_memory(kernel.name, outputs + 100, node, last, MODEL_NAME * (node % 2), GRAPH_ID,
                               main.tid, main.spend(US))
        host.static_memory("", 1 << 30, 0, NONE - 1, "", GRAPH_ID, main.tid, main.spend(US))
        host.model_call("ModelLoad", MODEL_ID, main.tid, began, main.spend(US))

    def _mark(self, mark: int, model: int = MODEL_ID, index: int = 0) -> int:
        """Stamp the compute stream, and return the time."""
        rank = self.rank
        task = rank.run_task(rank.main, rank.compute, Task.PROFILER_TRACE_EX, 200)
        rank.device.mark(mark, model, index or rank.step, rank.compute.id, task, rank.compute.free - 100)
        return rank.compute.free - 100

    def _launch(self, *ops: Op) -> None:
        for op in ops:
            for kernel in op.kernels:
                self.rank.launch(self.rank.main, kernel, self.rank.compute)

    def _iteration(self) -> Program:
        rank = self.rank
        start = self._mark(Mark.GET_NEXT)
        self._launch(self.model.positions)
        self._mark(Mark.GET_NEXT + 1)
        self._mark(Mark.FORWARD_START)
        self._launch(*self.forward, *(grad for op in reversed(self.forward) for grad in op.grad_ops))
        self._mark(Mark.BACKWARD_END)
        for bucket in range(2 if "dp" in rank.groups else 0):
            self._mark(Mark.REDUCE + 2 * bucket)
            event = yield from self.communicator.collective(ALL_REDUCE, rank.groups["dp"], self.model.weights)
            rank.wait_event(rank.compute, event)
            self._mark(Mark.REDUCE + 2 * bucket + 1)
        self._launch(self.model.adam)
        rank.tally.steps[rank.step] = start, self._mark(Mark.ITERATION_END)

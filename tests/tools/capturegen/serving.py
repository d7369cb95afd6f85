"""What a worker of an inference server does: one forward pass for each batch, with no step marks."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from .batching import MOST_SEQUENCES, Batch, plan
from .collectives import ALL_REDUCE
from .communicator import Communicator
from .hardware import BF16, FP16, FP32, INT64, MS, US, Chip, Core, Tensor
from .model import FEED_FORWARD, HEADS, HIDDEN, VOCABULARY, Model, Op
from .rank import DEVICE_TO_HOST, HOST_TO_DEVICE, Graph, Program, Rank

BLOCK = 128  # tokens in a block of the KV cache
CACHE_BLOCKS = 400


class Iteration(NamedTuple):
    batch: Batch
    start: int
    forward: tuple[int, int]
    end: int


class Pass(Model):
    """The operators for one size of batch."""

    def __init__(self, chip: Chip, tp: int, tokens: int, sequences: int) -> None:
        self.chip = chip
        half = BF16 if chip.vectors else FP16
        width, inner, op = HIDDEN // tp, FEED_FORWARD // tp, self._op

        def rows(columns: int) -> Tensor:
            return Tensor(half, (tokens, columns))

        self.hidden = hidden = rows(HIDDEN)
        self.tokens, self.sampled = Tensor(INT64, (tokens,)), Tensor(INT64, (sequences,))
        heads = Tensor(half, (tokens, HEADS // tp, HIDDEN // HEADS))
        paged = Tensor(half, (CACHE_BLOCKS // 16, BLOCK, width))
        last, logits = Tensor(half, (sequences, HIDDEN)), Tensor(half, (sequences, VOCABULARY // tp))
        norm = op("npu::npu_add_rms_norm", "AddRmsNorm", [hidden, hidden, Tensor(half, (HIDDEN,))], [hidden, hidden])
        self.slots = op("aten::add", "Add", [self.tokens, self.tokens], [self.tokens])
        self.lookup = op("aten::embedding", "GatherV2", [Tensor(half, (VOCABULARY // tp, HIDDEN)), self.tokens],
                         [hidden], api="Embedding")
        self.before_attention = (
            norm, self._linear(hidden, 3 * width),
            op("npu::npu_apply_rotary_pos_emb", "ApplyRotaryPosEmb", [heads, heads], [heads, heads]))
        self.attend = (
            op("npu::npu_scatter_pa_kv_cache", "ScatterPaKvCache", [heads, heads, self.tokens], [heads]),
            op("npu::npu_fused_infer_attention_score", "FusedInferAttentionScore", [heads, paged, paged], [heads],
               Core.MIX_AIC, 2 * tokens * tokens * width))
        self.project = (self._linear(rows(width), HIDDEN),)
        self.mlp = (norm, self._linear(hidden, 2 * inner),
                    op("npu::npu_swiglu", "SwiGlu", [rows(2 * inner)], [rows(inner)]),
                    self._linear(rows(inner), HIDDEN))
        self.head = (norm, op("aten::index", "Index", [hidden, self.sampled], [last]),
                     self._linear(last, VOCABULARY // tp),
                     op("aten::_to_copy", "Cast", [logits], [logits._replace(dtype=FP32)], api="InplaceCopy"),
                     op("aten::argmax", "ArgMaxV2", [logits._replace(dtype=FP32)], [self.sampled], api="ArgMax"))


operators = cache(Pass)


class Worker:
    """With --graph, a decode is padded to the largest batch, and replays three graphs in each layer."""

    def __init__(self, rank: Rank) -> None:
        self.rank, self.options = rank, rank.options
        self.communicator = Communicator(rank)
        self.iterations: list[Iteration] = []
        self.graphs: dict[tuple[str, int], Graph] = {}

    def run(self) -> Program:
        rank, o = self.rank, self.options
        rank.start_profiling()
        padded = operators(rank.chip, o.tp, MOST_SEQUENCES, MOST_SEQUENCES)
        for layer in range(o.layers if o.graph else 0):
            for part in "before_attention", "project", "mlp":
                self.graphs[part, layer] = rank.announce_graph(getattr(padded, part))
        for number, batch in enumerate(plan(o)):
            rank.step = number
            rank.main.spend(900 * US)  # the engine schedules
            rank.main.time += 40 * MS * batch.after_pause
            start = rank.main.time
            with rank.frame("worker/runner.py(310): execute_model"):
                forward = yield from self._execute(batch)
            rank.tally.steps[number] = start, rank.main.time
            self.iterations.append(Iteration(batch, start, forward, rank.main.time))
        rank.stop_profiling()

    def _run(self, *ops: Op) -> None:
        for op in ops:
            self.rank.release(self.rank.run(op))

    def _reduce(self, tensor: Tensor) -> Program:
        rank = self.rank
        if "tp" in rank.groups:
            event = yield from self.communicator.collective(ALL_REDUCE, rank.groups["tp"], tensor)
            rank.wait_event(rank.compute, event)

    def _execute(self, batch: Batch):  # a Program that returns the forward pass's span
        rank, o = self.rank, self.options
        replays = o.graph and batch.kind == "decode"
        ops = operators(rank.chip, o.tp, MOST_SEQUENCES if replays else batch.tokens, len(batch.entries))

        def part(name: str, layer: int) -> None:
            if replays:
                rank.replay(self.graphs[name, layer])
            else:
                self._run(*getattr(ops, name))

        with rank.frame("worker/runner.py(142): prepare_inputs"):
            rank.main.spend(400 * US)
            rank.copy(ops.tokens, HOST_TO_DEVICE, rank.compute)
            self._run(*[ops.slots] * (1 + sum(entry.iteration == 0 for entry in batch.entries)))
        began = rank.main.spend(US)
        with rank.frame("models/decoder.py(88): forward"):
            self._run(ops.lookup)
            for layer in range(o.layers):
                part("before_attention", layer)
                self._run(*ops.attend)
                part("project", layer)
                yield from self._reduce(ops.hidden)
                part("mlp", layer)
                yield from self._reduce(ops.hidden)
        forward = began, rank.main.spend(US)
        with rank.frame("worker/runner.py(402): sample"):
            self._run(*ops.head)
            with rank.torch_op("aten::to", (ops.sampled,)):
                rank.copy(ops.sampled, DEVICE_TO_HOST, rank.compute)
                rank.synchronize()
        return forward

"""Collective tasks that the AI CPU issues itself. The host knows only their streams; aicpu.data describes them."""

from __future__ import annotations

from struct import Struct, pack

from .collectives import HOST_TASKS, LOCAL, Collective, Group, HcclTask
from .hardware import NONE, US, Log, Task
from .rank import LAST_TASK_ID, Rank, Stream, Thread

COMMUNICATION_TURN, COMPUTE_TURN, COLLECTIVE, FLIP, MAIN_STREAM_BOUND, TWO_TASKS = 4, 5, 10, 11, 12, 13
TASK_ENTRY = Struct("<3Q4IQQd3QIIHH7B9x")
C_CORE_SQE = 20  # waits for the fused kernel's request
RESERVED = 255


class Expander:
    """The AI CPU stream of one group, and a stream for each of its planes."""

    def __init__(self, rank: Rank, group: Group, thread: Thread) -> None:
        self.rank = rank
        self.device = rank.device
        self.stream = rank.stream(f"{group.role} AI CPU")
        self.planes = [rank.stream(f"{group.role} AI CPU plane {n}") for n in range(len(group.ranks) - 1)]
        rank.host.group_streams(group, rank.number, self.stream.id, [plane.id for plane in self.planes],
                                thread.tid, thread.spend(US))

    def _words(self, stream: Stream, task: int) -> bytes:
        return pack("<I", task) if self.rank.chip.log is Log.STARS_32 else pack("<HH", stream.id, task)

    def _next_id(self, stream: Stream, issued: int, start: int) -> int:
        if self.rank.chip.log is Log.STARS_32:
            return self.rank.next_device_task_id()
        if stream.next_task > LAST_TASK_ID:
            stream.flips += 1
            stream.next_task = 1
            self.device.ai_cpu_record(FLIP, issued - 60, pack("<HHI", stream.id, 0, stream.flips))
            self.device.flip(stream.id, 0, stream.flips, start - 100)
        stream.next_task += 1
        return stream.next_task - 1

    def _entry(self, op: Collective, task: HcclTask, task_id: int, issued: int) -> bytes:
        text, members = self.rank.host.hash, op.group.ranks
        reduces = task.name == "Reduce_Inline"
        notify = task.plane * 8 + 4 if task.name.startswith("Notify") else 2**64 - 1
        return TASK_ENTRY.pack(
            text(task.name), text(op.kind.node + op.group.name), text(op.group.name),
            members.index(self.rank.number), members.index(task.remote), len(members), 0, notify,
            self.device.tick(issued), 0.6 + task.size / 19_300, 0, 0, task.size, task_id, 0,
            self.planes[task.plane].id, task.plane, 0 if reduces else RESERVED,
            op.tensor.dtype.hccl if reduces else RESERVED, task.link & 0xFF, task.transport, task.rdma & 0xFF, 0, 1)

    def _expand(self, op: Collective, tasks: list[HcclTask], start: int, opening_sqe: int | None) -> list[int]:
        """Run the tasks behind a wait that opens the main stream. Return the ids of them all."""
        opening = HcclTask("Notify_Wait", 0, start + 20 * US, tasks[0].start - 200, self.rank.number, 0, NONE, LOCAL,
                           NONE)
        ids, entries = [], []
        for position, task in enumerate([opening, *tasks]):
            stream, issued = self.planes[task.plane], start + 4 * US + position * 120
            ids.append(self._next_id(stream, issued, task.start))
            entries.append(self._entry(op, task, ids[-1], issued))
            self.device.task(HOST_TASKS[task.name], stream.id, ids[-1], task.start, task.end,
                             None if position else opening_sqe)
        if self.rank.options.level:
            for first in range(0, len(entries), 2):
                self.device.ai_cpu_record(TWO_TASKS, start + 4 * US + first * 120, b"".join(entries[first:first + 2]))
        return ids

    def run_collective(self, op: Collective, tasks: list[HcclTask], kernel: int, start: int, end: int) -> None:
        text, ids = self.rank.host.hash, self._expand(op, tasks, start, None)
        self.device.ai_cpu_record(COLLECTIVE, start + 2 * US, pack(
            "<BBQQQIHI", 2 * (kernel % 2), op.tensor.dtype.hccl, text(op.algorithm), op.count, text(op.group.name),
            len(op.group.ranks), self.stream.id, kernel))
        for is_last, position in enumerate((0, len(ids) - 1)):
            self.device.ai_cpu_record(MAIN_STREAM_BOUND, start + 4 * US + position * 120,
                                      self._words(self.stream, kernel) + self._words(self.planes[0], ids[position])
                                      + pack("<H", is_last))
        self.rank.finish(Task.KERNEL_AICPU, self.stream, kernel, start, end)

    def serve_fused_kernel(self, op: Collective, tasks: list[HcclTask], kernel: int, start: int, end: int) -> None:
        self._expand(op, tasks, start, C_CORE_SQE)
        tail = pack("<QI", op.tensor.nbytes, self.rank.number) + self._words(self.stream, kernel) + bytes((0, 1, 0))
        serving = (start + US, start + 2 * US, start + 3 * US, start + 4 * US, start + 19 * US, end - 4 * US, end - US)
        computing = (start + 5 * US, start + 6 * US, start + 18 * US)
        for kind, stamps in (COMMUNICATION_TURN, serving), (COMPUTE_TURN, computing):
            self.device.ai_cpu_record(kind, stamps[-1],
                                      pack(f"<{len(stamps)}Q", *map(self.device.tick, stamps)) + tail)
        self.rank.finish(Task.KERNEL_AICPU, self.stream, kernel, start, end)

"""How a rank starts a collective: as one FFTS+ task, as plain stream tasks, or by way of the AI CPU."""

from __future__ import annotations

from collections.abc import Generator

from .collectives import HOST_TASKS, RDMA_NOTIFY, Arrival, Collective, Group, HcclTask, Kind, Schedule
from .expansion import Expander
from .hardware import NONE, US, Core, Kernel, Task, Tensor
from .host import Level
from .rank import Rank, Stream, Thread

AI_CPU_LEAD = 40 * US  # from the start of the AI CPU kernel to the first task that it issues


class Communicator:
    def __init__(self, rank: Rank) -> None:
        self.rank = rank
        self.host = rank.host
        self.options = rank.options
        self._expanders: dict[str, Expander] = {}

    def collective(self, kind: Kind, group: Group, tensor: Tensor, peer: int | None = None,
                   ) -> Generator[Arrival, Schedule, int]:
        """Start a collective behind the work on the compute stream. Return the event that fires at its end."""
        rank, o = self.rank, self.options
        members = group.ranks if peer is None else tuple(sorted((rank.number, peer)))
        op = Collective(kind, group, members, tensor, o.host_of(members[0]) != o.host_of(members[-1]))
        if o.mc2 and group.role == "tp":
            return (yield from self._fused(op))
        stream = rank.stream(group.role)
        with rank.torch_op(kind.torch_op, (tensor,)):
            rank.wait_event(stream, rank.record_event(rank.compute))
            with rank.queued(kind.queue_name) as thread:
                began = thread.spend(3 * US)
                if o.ai_cpu_collectives:
                    tasks, delay = yield from self._issue_to_ai_cpu(op, stream, thread)
                else:
                    issuing = thread.spend(10 * US), thread.spend(25 * US * len(members))
                    start = rank.next_start(thread, stream)
                    tasks, delay = yield Arrival(op, start)
                    if o.platform == 5 and not o.hccl_streams:
                        self._issue_as_contexts(op, tasks, stream, thread.tid, issuing, start)
                    else:
                        self._issue_on_streams(op, tasks, thread.tid, issuing)
                ended = thread.spend(3 * US)
                self.host.api(kind.node, thread.tid, began, ended, item=kind.node)
                self.host.launch(kind.node, thread.tid, began, ended)
                self.host.describe_collective(op, o.level > 0, thread.tid, ended)
            self._count(op, tasks, delay)
            return rank.record_event(stream)

    def _issue_as_contexts(self, op: Collective, tasks: list[HcclTask], stream: Stream, tid: int,
                           issuing: tuple[int, int], start: int) -> None:
        rank, (first, last) = self.rank, issuing
        self.host.hccl_call(op.kind.node, True, tid, first, last)
        outer = rank.issue(Task.FFTS_PLUS, stream, tid, last - US, start)
        self.host.contexts(Level.HCCL, op.kind.node, (0, len(tasks) - 1), tid, last)
        for context, task in enumerate(tasks):
            if self.options.level:
                self.host.describe_hccl_task(op, task, rank.number, context, tid, last)
            rank.device.context(HOST_TASKS[task.name], stream.id, outer, context, task.start, task.end)
        rank.finish(Task.FFTS_PLUS, stream, outer, start, tasks[-1].end + 500)

    def _issue_on_streams(self, op: Collective, tasks: list[HcclTask], tid: int, issuing: tuple[int, int]) -> None:
        rank, share = self.rank, (issuing[1] - issuing[0]) // len(tasks)
        for position, task in enumerate(tasks):
            kind, first = HOST_TASKS[task.name], issuing[0] + position * share
            stream = rank.stream(f"{op.group.role} plane {task.plane}" if task.plane else op.group.role)
            self.host.hccl_call(task.name, task.plane == 0, tid, first, first + share * 3 // 4)
            task_id = rank.issue(kind, stream, tid, first + share // 2, task.start)
            if self.options.level:
                self.host.describe_hccl_task(op, task, rank.number, NONE, tid, first + share // 2)
            rank.finish(kind, stream, task_id, task.start, task.end)

    def _expander(self, group: Group, thread: Thread) -> Expander:
        if group.role not in self._expanders:
            self._expanders[group.role] = Expander(self.rank, group, thread)
        return self._expanders[group.role]

    def _launch_ai_cpu_kernel(self, name: str, expander: Expander, thread: Thread, start: int) -> int:
        kernel = Kernel(name, name, Core.AI_CPU, 1, 0, 0, (), ())
        began = thread.spend(US)
        task = self.rank.issue(Task.KERNEL_AICPU, expander.stream, thread.tid, thread.spend(2 * US), start, kernel)
        ended = thread.spend(2 * US)
        self.host.launch(name, thread.tid, began, ended)
        if self.options.level:
            self.host.describe_kernel(kernel, thread.tid, ended)
        self.rank.tally.kernels[name] += 1
        return task

    def _issue_to_ai_cpu(self, op: Collective, stream: Stream, thread: Thread,
                         ) -> Generator[Arrival, Schedule, Schedule]:
        """The group's stream only signals the AI CPU kernel, whose launch lies inside the collective's, and waits."""
        rank, expander = self.rank, self._expander(op.group, thread)
        start = max(rank.next_start(thread, stream), expander.stream.free) + 40 * US
        schedule = yield Arrival(op, start + 2 * US + AI_CPU_LEAD)
        end = schedule.tasks[-1].end + 6 * US

        def control(name: str, began: int, ended: int) -> None:
            task = HcclTask(name, 0, began, ended, rank.number, 0, NONE, 2, NONE)
            self._issue_on_streams(op, [task], thread.tid, (thread.spend(US), thread.spend(4 * US)))

        control("Notify_Record", start, start + 700)
        name = op.kind.queue_name.removeprefix("Hccl").lower() + "AicpuKernel"
        kernel = self._launch_ai_cpu_kernel(name, expander, thread, start + 2 * US)
        control("Notify_Wait", start + US, end + US)
        expander.run_collective(op, schedule.tasks, kernel, start + 2 * US, end)
        return schedule

    def _fused(self, op: Collective) -> Generator[Arrival, Schedule, int]:
        """MC2: an AI CPU kernel serves the all-reduce that a matrix product on the compute stream asks for."""
        rank, tensors = self.rank, (op.tensor,)
        with rank.torch_op("npu::npu_mm_all_reduce_base", tensors), rank.queued("aclnnMatmulAllReduce") as thread:
            expander = self._expander(op.group, thread)
            start = max(rank.next_start(thread, rank.compute), expander.stream.free) + 20 * US
            tasks, delay = yield Arrival(op, start + AI_CPU_LEAD)
            end = tasks[-1].end + 6 * US
            server = self._launch_ai_cpu_kernel("MatmulAllReduceMc2AicpuKernel", expander, thread, start)
            expander.serve_fused_kernel(op, tasks, server, start, end)
            rank.compute.free = start
            rank.launch(thread, Kernel("aclnnMatmulAllReduce_MatmulAllReduce", "MatmulAllReduce", Core.MIX_AIC,
                                       rank.chip.cubes, 2, (end - start) * 2 // 3, tensors, tensors), rank.compute)
        self._count(op, tasks, delay)
        return end

    def _count(self, op: Collective, tasks: list[HcclTask], slow_link_delay: int) -> None:
        rank, tally = self.rank, self.rank.tally
        tally.collectives[op.kind.node] += 1
        tally.counts["collective_tasks"] += len(tasks)
        if slow_link_delay:
            tally.fault_time["slow_link"][rank.step] += slow_link_delay
        for task in tasks:
            if task.size and task.rdma != RDMA_NOTIFY:
                tally.link_bytes[f"{rank.number}-{task.remote}"] += task.size

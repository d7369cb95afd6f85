"""The text export of a tiny program whose every time is known: one thread, one stream, one step. Times are µs."""

import csv
import json
from contextlib import contextmanager

ORIGIN = 1_772_442_000_000_000
PYTHON, CANN, HARDWARE, COMMUNICATION = 7, 7 << 10 | 7 << 5 | 31, 7 << 10 | 14 << 5, 7 << 10 | 16 << 5
THREAD, STREAM = 7, 2
LAUNCH = 10  # a kernel can start when its launch has returned


class Program:
    def __init__(self, **environment):
        self.environment = environment
        self.host = self.device = 0  # when each is free
        self.line = 1
        self.rows = []
        self.events = [{"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}}
                       for pid, name in ((PYTHON, "Python"), (CANN, "CANN"), (HARDWARE, "Ascend Hardware"),
                                         (COMMUNICATION, "Communication"))]
        self.events += [{"ph": "M", "name": "thread_name", "pid": COMMUNICATION, "tid": tid, "args": {"name": name}}
                        for tid, name in enumerate(("Group 586 Communication", "Plane 0"))]

    def _span(self, name, pid, tid, start, end, arguments, **more):
        self.events.append({"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": f"{ORIGIN + start}.000",
                            "dur": end - start, "args": arguments, **more})

    @contextmanager
    def operator(self, name, line=None):
        start, self.line = self.host, line or self.line
        stack = f"/app/train.py({self.line}): main"
        yield
        self._span(name, PYTHON, THREAD, start, self.host, {"Call stack": stack}, cat="cpu_op")

    def spend(self, time):
        self.host += time

    def call(self, name, time, level="acl", thread=THREAD):
        """Returns its connection."""
        connection = len(self.events)
        self._span(f"{'Node' if level == 'node' else 'AscendCL'}@{name}", CANN, thread, self.host, self.host + time,
                   {"Thread Id": thread, "Mode": name, "level": level, "id": name, "item_id": "0",
                    "connection_id": connection})
        self.host += time if thread == THREAD else 0
        return connection

    def synchronise(self):
        self.call("aclrtSynchronizeStream", max(self.device - self.host, 1))

    def kernel(self, kind, time, shapes="8", output="8", blocks=40, core="AI_VECTOR_CORE", state="dynamic",
               operator="aten::op", line=None, pipes=(0, 0)):
        """`pipes` are the busy shares of the vector unit and of the loads."""
        with self.operator(operator, line):
            connection = self.call("launch", LAUNCH, "node")
        start, name, task = max(self.device, self.host), f"aclnnOp_{kind}AiCore_{kind}", len(self.rows)
        self.device = start + time
        self._span(name, HARDWARE, STREAM, start, self.device, {"Task Type": core, "Physic Stream Id": STREAM,
                                                                "Task Id": task, "connection_id": connection})
        inputs = shapes.count(";") + 1
        self.rows.append({"Device_id": 0, "Task ID": task, "Stream ID": STREAM, "Name": name, "Type": kind,
                          "OP State": state, "Accelerator Core": core, "Start Time(us)": f"{ORIGIN + start}.000",
                          "Duration(us)": time, "Block Num": blocks, "Input Shapes": f'"{shapes}"',
                          "Input Data Types": ";".join(["FLOAT16"] * inputs),
                          "Input Formats": ";".join(["ND"] * inputs),
                          "Output Shapes": f'"{output}"', "Output Data Types": "FLOAT16", "Output Formats": "ND",
                          "aiv_vec_ratio": pipes[0], "aiv_mte2_ratio": pipes[1]})

    def product(self, m, k, n, time, **more):
        self.kernel("MatMulV2", time, f"{m},{k};{k},{n}", f"{m},{n}", core="AI_CORE", **{"blocks": 20, **more})

    def collective(self, *transfers, overhead=0, rdma=False, start=None, line=None):
        """An all-reduce whose `transfers`, pairs of bytes and time, follow its overhead."""
        with self.operator("c10d::allreduce_", line):
            connection = self.call("launch", LAUNCH, "node")
        begin = max(self.device, self.host) if start is None else start
        tasks = [("Notify_Record", 0, overhead, "LOCAL")]
        for size, time in transfers:
            tasks += [("RDMASend", size, 1, "RDMA"), ("RDMASend", 4, 1, "RDMA"), ("Notify_Wait", 0, time - 4, "LOCAL"),
                      ("RDMASend", 4, 1, "RDMA"), ("Notify_Wait", 0, 1, "LOCAL")] if rdma else [
                ("Memcpy", size, time, "SDMA")]
        now = begin
        for name, size, time, transport in tasks:
            task = len(self.events)
            self._span(name, HARDWARE, 4, now, now + time, {"Task Type": "SDMA_SQE", "Physic Stream Id": 4,
                                                            "Task Id": task, "connection_id": connection})
            self._span(name, COMMUNICATION, 1, now, now + time, {
                "notify_id": "1", "stream id": 4, "task id": task, "task type": name, "src rank": 0,
                "dst rank": 1, "transport type": transport, "size(Byte)": size,
                "link type": "ROCE" if rdma else "HCCS"})
            now += time
        self._span(f"hcom_allReduce__586_{connection}_1", COMMUNICATION, 0, begin, now,
                   {"rank_size": 2, "connection_id": connection, "data_type": "FP32", "alg_type": "RING"})
        self.device = max(self.device, now)

    def write(self, folder):
        self._span("ProfilerStep#1", PYTHON, THREAD, 0, self.host, {}, cat="cpu_op")
        output = folder / "ASCEND_PROFILER_OUTPUT"
        output.mkdir(parents=True)
        (folder / "profiler_metadata.json").write_text(json.dumps({"ENV_VARIABLES": self.environment}))
        (output / "trace_view.json").write_text(json.dumps(self.events))
        with (output / "kernel_details.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(self.rows[0]))
            writer.writeheader()
            writer.writerows(self.rows)
        return folder

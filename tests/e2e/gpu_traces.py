"""Simulated traces of torch.profiler on a GPU. A step takes 1000 µs; the times below are µs within it.

    host                                       stream 7                stream 20
      0  aten::linear > aten::addmm            100-400  a GEMM
     20  aten::relu                            400-450  a vector kernel
     40  aten::scaled_dot_product_attention    450-550  attention
     60  aten::copy_                           560-600  a copy, 600-610 a fill
     80  c10d::allreduce_                                              500-800  NCCL

So a step has 450 µs of compute, 250 of communication beside it, no copy that is not hidden, and 300 of idle time.
"""

import json

GEMM = "ampere_fp16_s16816gemm_fp16_128x128_ldg8_f2f_tn"
RELU = ("void at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::launch_clamp_scalar("
        "at::TensorIteratorBase&)::{lambda()#1}, at::detail::Array<char*, 2> >(int, at::detail::Array<char*, 2>)")
FLASH = "void pytorch_flash::flash_fwd_kernel<Flash_fwd_kernel_traits<64, 128>, true>(pytorch_flash::Flash_fwd_params)"
NOTE = {"Collective name": "allreduce", "In msg nelems": 4096, "Out msg nelems": 4096, "Group size": 2,
        "dtype": "BFloat16", "Process Group Name": "3"}
OLD_CATEGORIES = {"cpu_op": "Operator", "user_annotation": "Operator", "cuda_runtime": "Runtime", "kernel": "Kernel",
                  "gpu_memcpy": "Memcpy", "gpu_memset": "Memset", "ac2g": "async_gpu"}


class Trace:
    """`style` is today, old (PyTorch 1.9), or rocm, where only arrows lead from a call to its work."""

    def __init__(self, style="today", rank=0, steps=3, gemm=300, late=0):
        self.style, self.rank, self.host, self.gpu, self.launches = style, rank, [], [], 0
        for step in range(steps):
            self.add_step(step + 1, 5_000_000 + 1000 * step, gemm, late)

    def range(self, category, name, start, duration, arguments=None):
        self.host.append({"ph": "X", "cat": category, "name": name, "pid": 90 + self.rank, "tid": 90, "ts": start,
                          "dur": duration, "args": {"External id": len(self.host), **(arguments or {})}})

    def launch(self, time, *work, call="cudaLaunchKernel"):
        """Each piece of work is a category, a name, a stream, a start, a duration and arguments."""
        self.launches += 1
        link = {} if self.style == "rocm" else {"correlation": self.launches}
        arrow = {"cat": "ac2g", "name": "ac2g", "id": self.launches}
        caller = {"pid": 90 + self.rank, "tid": 90, "ts": time}
        self.gpu += [{"ph": "X", "cat": "cuda_runtime", "name": call, **caller, "dur": 2, "args": link},
                     {"ph": "s", **arrow, **caller}]
        for category, name, stream, start, duration, arguments in work:
            place = {"pid": self.rank, "tid": f"stream {stream}" if self.style == "old" else stream, "ts": start}
            named = {} if self.style == "rocm" else {"device": self.rank, "stream": stream}
            self.gpu += [{"ph": "X", "cat": category, "name": name, **place, "dur": duration,
                          "args": {**named, **link, **arguments}}, {"ph": "f", **arrow, **place, "bp": "e"}]

    def add_step(self, number, at, gemm, late):
        self.range("user_annotation", f"ProfilerStep#{number}", at, 1000)
        self.range("python_function", "nn.Module: Block_0", at, 59)
        self.range("python_function", "nn.Module: Linear_0", at, 19)
        self.range("cpu_op", "aten::linear", at + 1, 15)
        self.range("cpu_op", "aten::addmm", at + 2, 10)
        self.launch(at + 5, ("kernel", GEMM, 7, at + 400 - gemm, gemm, {"grid": [8, 2, 1], "block": [128, 1, 1]}))
        self.range("cpu_op", "aten::relu", at + 20, 15)
        self.range("cpu_op", "aten::clamp_min", at + 21, 10)
        self.launch(at + 25, ("kernel", RELU, 7, at + 400, 50, {}))
        self.range("cpu_op", "aten::scaled_dot_product_attention", at + 40, 15)
        self.range("cpu_op", "aten::_flash_attention_forward", at + 41, 10)
        self.launch(at + 45, ("kernel", FLASH, 7, at + 450, 100, {}))
        self.range("cpu_op", "aten::copy_", at + 60, 15)
        self.launch(at + 62, ("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 7, at + 560, 40, {"bytes": 80000}),
                    call="cudaMemcpyAsync")
        self.launch(at + 66, ("gpu_memset", "Memset (Device)", 7, at + 600, 10, {"bytes": 16}), call="cudaMemsetAsync")
        self.range("cpu_op", "c10d::allreduce_", at + 80, 15)
        self.range("cpu_op", "record_param_comms", at + 81, 13, NOTE if self.style == "rocm" else {})
        self.range("user_annotation", "nccl:all_reduce", at + 82, 10)
        self.launch(at + 85, ("kernel", "ncclDevKernel_Generic(ncclDevComm*)", 20, at + 500 + late, 300 - late,
                              NOTE if self.style == "today" else {}))
        if self.style == "today":
            self.gpu += [{"ph": "X", "cat": category, "name": "beside", "pid": self.rank, "tid": 7, "ts": at,
                          "dur": 990} for category in ("gpu_user_annotation", "cuda_sync")]

    def text(self):
        events = self.host + self.gpu
        if self.style == "old":
            events = [{**event, "cat": OLD_CATEGORIES.get(event["cat"], event["cat"])} for event in events]
        group = {"pg_name": "3", "pg_desc": "mesh_dp", "pg_size": 2, "ranks": [0, 1]}
        return json.dumps({"schemaVersion": 1, "deviceProperties": [{"id": self.rank, "name": "Simulated GPU"}],
                           "distributedInfo": {"rank": self.rank, "world_size": 2, "pg_config": [group]},
                           "traceEvents": events, "baseTimeNanoseconds": 1_700_000_000 * 10**9}, indent=1)

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text())
        return path

"""npuanalyse kernels, and the main answer on kernels. The judges are counts by hand, and the vendor's tables."""

import csv
import json
from collections import Counter

from gpu_traces import Trace
from support import CaptureTest, only, read_csv

GROUPINGS = ("type", "name", "shape", "module", "phase", "layer")
PIPES = ("aic_mac", "aic_scalar", "aic_mte2", "aiv_vec", "aiv_scalar", "aiv_mte2")
MHZ, CUBE_CORES = 1800, 20
TFLOPS = CUBE_CORES * MHZ * 8192 / 1e6


def kernel(kind, inputs="", outputs="", us=1000, dtype="FLOAT16", formats="ND", blocks=CUBE_CORES, hf32="NO", **pipes):
    """A row of kernel_details.csv on a 910B3. It is a vector kernel if it has such a pipe."""
    def each(words, shapes):
        return words if ";" in words else ";".join([words] * len(shapes.split(";")))

    is_vector = any(pipe.startswith("aiv") for pipe in pipes)
    cycles = us * MHZ * blocks
    return {"Name": f"{kind}_0", "Type": kind, "Accelerator Core": "AI_VECTOR_CORE" if is_vector else "AI_CORE",
            "Duration(us)": us, "Block Dim": blocks, "HF32 Eligible": hf32,
            "Input Shapes": f'"{inputs}"', "Input Data Types": each(dtype, inputs),
            "Input Formats": each(formats, inputs), "Output Shapes": f'"{outputs}"',
            "Output Data Types": each(dtype.split(";")[0], outputs),
            "Output Formats": each(formats.split(";")[0], outputs),
            "aicore_time(us)": us * (not is_vector), "aic_total_cycles": cycles * (not is_vector),
            "aiv_time(us)": us * is_vector, "aiv_total_cycles": cycles * is_vector,
            **{f"{pipe}_ratio": pipes.get(pipe, 0) for pipe in PIPES},
            "cube_utilization(%)": 100 * blocks / CUBE_CORES * (not is_vector)}


def by_name(answer):
    return {row["name"]: row for row in answer["rows"]}


class KernelTest(CaptureTest):
    def table(self, *kernels, name="table"):
        """A folder with a table of these kernels, one behind the other."""
        (self.folder / name).mkdir()
        start = 1_700_000_000_000_000
        with (self.folder / name / "kernel_details.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list({"Start Time(us)": 0, **kernels[0]}))
            writer.writeheader()
            for row in kernels:
                writer.writerow({"Start Time(us)": f"{start}.000", **row})
                start += row["Duration(us)"]
        return self.folder / name

    def kernels(self, folder, *options):
        return self.summary("kernels", folder, *options)


class Formulas(KernelTest):
    def expect(self, key, cases):
        """Each case is a figure and a kernel. Returns their rows."""
        named = by_name(self.kernels(self.table(*({**row, "Name": str(i)} for i, (_, row) in enumerate(cases))),
                                     "--by", "name"))
        rows = [named[str(i)] for i in range(len(cases))]
        self.assertEqual([row[key] for row in rows], [figure for figure, _ in cases])
        return rows

    def test_flops_from_shapes(self):
        m, k, n = 64, 160, 48
        product, attention = 2 * m * k * n, 4 * 2 * 8 * 512 * 512 * 64
        heads, statistics = "2,8,512,64", "2,8,512,8"
        convolution = 2 * (4 * 6 * 6) * (32 * 16 * 3 * 3)
        cases = [
            (product, kernel("MatMulV2", "64,160;160,48;48", "64,48")),
            (product, kernel("MatMulV2", "64,160;48,160", "64,48")),
            (product, kernel("MatMulV3", "160,64;160,48", "64,48")),
            (product, kernel("MatMul", "10,4,16,16;3,10,16,16", "3,4,16,16", formats="FRACTAL_NZ")),
            (2 * m * 150 * 40, kernel("MatMulV2", "64,150;3,10,16,16", "64,40", formats="ND;FRACTAL_NZ")),
            (6 * product, kernel("BatchMatMulV2", "2,3,64,160;160,48", "2,3,64,48")),
            (product, kernel("QuantBatchMatmulV3", "64,160;160,48;48", "64,48", dtype="INT8")),
            (product, kernel("GroupedMatmul", "64,160;8,160,48;8", "64,48")),
            (product, kernel("GroupedMatmul", "160,64;160,48;8", "8,64,48")),
            (convolution, kernel("Conv2D", "4,16,8,8;32,16,3,3", "4,32,6,6", formats="NCHW")),
            (convolution, kernel("Conv2DBackpropInput", "4;32,16,3,3;4,32,6,6", "4,16,8,8", formats="NCHW")),
            (convolution, kernel("Conv2DBackpropFilter", "4,16,8,8;4;4,32,6,6", "32,16,3,3", formats="NCHW")),
            (attention, kernel("FlashAttentionScore", f"{heads};{heads};{heads}",
                               f"{statistics};{statistics};{heads}")),
            (attention / 2, kernel("FlashAttentionScore", "512,2,512;512,2,128;512,2,128;2048,2048",
                                   f"{statistics};{statistics};512,2,512")),
            (2.5 * attention, kernel("FlashAttentionScoreGrad", f"{heads};{heads};{heads};{heads};{statistics}",
                                     f"{heads};{heads};{heads}")),
            (None, kernel("IncreFlashAttention", "8,1,1024;900,128,1024;900,128,1024", "8,1,1024")),
            (None, kernel("MatMulV2", "64,160;100,48", "64,48")),
            (None, kernel("MatMulV2", "-1,160;160,48", "-1,48")),
            (None, kernel("MatMulV2")),
        ]
        self.expect("flops", cases)

    def test_grouped_products_and_atbs_blocks(self):
        nz = "FRACTAL_NZ"
        self.expect("flops", [
            (2 * 8 * 6144 * 512, kernel("GroupedMatmulSwigluQuantV2", "8,6144;8;256;256,8,384,16,64;256,512", "8,256;8",
                                        dtype="INT8;FLOAT;INT64;DT_INT4;UINT64", formats=f"ND;ND;ND;{nz};ND")),
            (2 * 64 * 160 * 48, kernel("GroupedMatmulFinalizeRouting", "64,160;8,160,48", "16,48")),
            (2 * (300 + 500) * 160 * 48, kernel("GroupedMatmul", "300,160;500,160;160,48;160,48", "300,48;500,48")),
            (2 * 160 * 64 * 64, kernel("GroupedMatmulAdd", "160,64;160,64;8;512,64", "512,64")),
            (2 * 32 * 160 * 48, kernel("PpMatMulNzKernel", "1,10,32,16;1,10,48,16", "1,3,32,16", formats=nz)),
            (2 * 4 * 16 * 128 * 512, kernel("TransposeBatchMatMul", "4,16,128;16,128,512", "4,16,512")),
            (2 * 64 * 160 * 48, kernel("WeightQuantBatchMatmulV2", "64,160;160,6", "64,48", dtype="FLOAT16;INT32")),
        ])

    def test_attention_in_each_layout(self):
        def training(query, statistics, mask=""):
            return kernel("FlashAttentionScore", f"{query};{query};{query};{mask}",
                          f"{statistics};{statistics};{query}")

        def prompt(query, mask="", key=None):
            return kernel("PromptFlashAttention", f"{query};{key or query};{key or query};{mask}", query)

        whole, statistics = 4 * 2 * 8 * 512 * 512 * 64, "2,8,512,8"
        exact = [(whole, training(query, statistics))
                 for query in ("2,512,512", "512,2,512", "2,512,8,64", "512,2,8,64")]
        exact += [(whole, prompt("2,512,8,64")),
                  (4 * 1024 * 4 * 196 * 196 * 32, prompt("1024,4,196,32")),
                  (4 * 32 * 16 * 16 * 128, prompt("1,32,16,128", key="1,8,16,128")),
                  (None, prompt("1,32,16,128")),
                  (None, prompt("4,32,1,128", key="4,32,16,128")),
                  (None, training("1024,8,64", "1024,8,8"))]
        masked = [(whole, training("512,2,512", statistics, "1,1,512,512")),
                  (4 * 16 * 2048 * 2048 * 80, prompt("1,16,2048,80", "1,1,2048,2048")),
                  (2 * 16 * 2048 * 2048 * 80, prompt("1,16,2048,80", "2048,2048"))]
        rows = self.expect("flops", exact + masked)
        self.assertEqual([row["flops_estimated"] for row in rows], [False] * len(exact) + [True] * len(masked))

    def test_caches_and_idle_experts_are_not_read(self):
        self.expect("bytes", [
            (None, kernel("PagedAttentionMaskNdKernel", "8,32,128;900,128,8,128;900,128,8,128;8,16", "8,32,128")),
            (None, kernel("DispatchFFNCombine", "120,512;16,512,256;16,128,512", "120,512")),
            (2 * (8 * 256 + 8 * 256 * 512 + 64 + 8 * 512), kernel("GroupedMatmul", "8,256;64,256,512;64", "8,512")),
        ])

    def test_the_buffer_of_a_dispatch_is_no_count_of_rows(self):
        self.expect("flops", [(None, kernel("GroupedMatmul", "768,256;16,256,64;16", "768,64")),
                              (None, kernel("MoeDistributeDispatchV2", "12,256;12,8", "768,256;768")),
                              (2 * 700 * 256 * 64, kernel("GroupedMatmul", "700,256;16,256,64;16", "700,64"))])

    def test_cube_time_includes_kernels_of_any_name(self):
        table = self.table(kernel("MatMulV2", "1024,1024;1024,1024", "1024,1024", aic_mac=0.5),
                           kernel("my_fused_layer", us=2000, aic_mac=0.6), kernel("PagedAttentionMaskNdKernel"),
                           kernel("Add", aiv_vec=0.9))
        self.assertEqual(self.kernels(table)["devices"][0]["utilisation"]["formula_share"], 1 / 4)

    def test_fp32_above_its_roof_is_hf32(self):
        row = kernel("MatMulV2", "4096,4096;4096,4096", "4096,4096", dtype="FLOAT")
        del row["HF32 Eligible"]
        self.assertAlmostEqual(only(self.kernels(self.table(row))["rows"])["compute_roof_share"],
                               2 * 4096**3 / 1e9 / (TFLOPS / 2), places=4)

    def test_bytes_are_those_that_a_kernel_touches(self):
        rows = by_name(self.kernels(self.table(kernel("Add", "1000,100;100", "1000,100", dtype="FLOAT"),
                                               kernel("GatherV2", "50000,64;8", "8,64"),
                                               kernel("ZerosLike", "4096", "4096"),
                                               kernel("ScatterUpdate", "50000,64;8;8,64", "50000,64"))))
        self.assertEqual({name: row["bytes"] for name, row in rows.items()},
                         {"Add": 4 * 200100, "GatherV2": 2 * 2 * 512, "ZerosLike": 2 * 4096, "ScatterUpdate": None})

    def test_each_precision_has_its_own_roof(self):
        shapes = "2048,2048;2048,2048", "2048,2048"
        speeds = {("DT_BF16", "NO"): 1, ("INT8", "NO"): 2, ("FLOAT", "YES"): 0.5, ("FLOAT", "NO"): 0.25}
        table = self.table(*({**kernel("MatMulV2", *shapes, dtype=dtype, hf32=hf32), "Name": dtype + hf32}
                             for dtype, hf32 in speeds))
        answer = self.kernels(table, "--by", "name")
        shares = [2 * 2048**3 / 1e9 / (TFLOPS * speed) for speed in speeds.values()]
        for (dtype, hf32), share in zip(speeds, shares):
            self.assertAlmostEqual(by_name(answer)[dtype + hf32]["compute_roof_share"], share, places=4)
        use = answer["devices"][0]["utilisation"]
        self.assertAlmostEqual(use["hardware"], sum(shares) / 4, places=5)
        self.assertIsNone(use["mfu"])
        self.assertIn(f"of {TFLOPS * 4 / sum(1 / speed for speed in speeds.values()):.0f} TFLOP/s, the roof for its",
                      use["text"])

    def test_a_gpus_product_is_counted_by_its_operator(self):
        trace = Trace()
        for event in trace.host:
            if event["name"] == "aten::addmm":
                event["args"].update({"Input Dims": [[48], [64, 160], [160, 48], [], []],
                                      "Input type": ["c10::Half"] * 3 + ["Scalar"] * 2})
        answer = self.kernels(trace.save(self.folder / "gpu.json"), "--by", "module", "--peak-tflops", 1)
        self.assertEqual(by_name(answer)["Block_0/Linear_0"]["flops"], 3 * 2 * 64 * 160 * 48)
        use = answer["devices"][0]["utilisation"]
        self.assertEqual(use["formula_share"], 300 / 400)
        self.assertRegex(use["text"], r"^MFU is at least 0\.09\d% of 1 TFLOP/s \(FLOPs are known for 75% of cube")

    def test_a_range_of_mfu_flops_counts_once(self):
        path = only(self.unpack("synth-mstx-gc").with_name("expected").glob("*/*/trace_view.json"))
        events = json.loads(path.read_text())
        ranges = [event for event in events if event["name"] == "forward" and event["args"].get("domain") == "model"]
        for event in ranges:
            event["name"], event["args"]["domain"] = "1234567-npu_fusion_attention", "mfu_flops"
        marked = self.folder / "trace_view.json"
        marked.write_text(json.dumps(events))
        self.assertEqual(by_name(self.kernels(marked, "--by", "phase"))["forward"]["flops"], 1234567 * len(ranges))
        self.assertIsNone(by_name(self.kernels(marked))["RmsNorm"]["flops"])


class Bounds(KernelTest):
    def test_what_bounds_a_kernel(self):
        rows = by_name(self.kernels(self.table(
            kernel("Cube", aic_mac=0.85, aic_mte2=0.95), kernel("Loads", aic_mac=0.1, aic_mte2=0.9),
            kernel("Vector", blocks=40, aiv_vec=0.9), kernel("Scalar", blocks=10, aiv_scalar=0.97),
            kernel("Rounds", blocks=400, aiv_mte2=0.4))))
        self.assertEqual({name: (row["bound"], row["busiest_pipe"], row["cores"], row["device_cores"])
                          for name, row in rows.items()},
                         {"Cube": ("compute", "mte2", 20, 20), "Loads": ("memory", "mte2", 20, 20),
                          "Vector": ("compute", "vec", 40, 40), "Scalar": ("latency", "scalar", 10, 40),
                          "Rounds": ("latency", "mte2", 40, 40)})

    def test_a_wasteful_kernel_is_a_finding(self):
        table = self.table(kernel("Good", us=5000, aic_mac=0.9),
                           kernel("_Z6divideILi8EEvPh", us=4000, blocks=20, aiv_scalar=0.97, aiv_vec=0.4))
        summary = self.summary(table)
        finding = summary["findings"][0]
        self.assertEqual((finding["kind"], finding["kernel"]), ("kernel_bound", "_Z6divideILi8EEvPh"))
        self.assertAlmostEqual(finding["ms"], (4 - 0.0015) * (1 - 0.4 * 20 / 40))
        self.assertIn("is lost in divide, which is bound by the scalar pipe, on 20 of 40 cores.",
                      summary["answers"][0]["verdict"])
        self.assertIn("as many blocks as there are cores", finding["next"])

    def test_without_counters_only_a_far_roof_is_a_finding(self):
        for us, kinds in (1400, []), (4000, ["kernel_bound"]):
            table = self.table(kernel("MatMulV2", "4096,4096;4096,4096", "4096,4096", us=us), name=str(us))
            self.assertEqual([finding["kind"] for finding in self.summary(table)["findings"]], kinds)

    def test_an_efficient_kernel_is_none(self):
        summary = self.summary(self.table(kernel("MatMulV2", "4096,4096;4096,8192", "4096,8192", aic_mac=0.95)))
        self.assertEqual(summary["findings"], [])
        self.assertRegex(summary["answers"][0]["verdict"],
                         r"Most is spent in MatMulV2, which is bound by compute, on all 20 cores\. Hardware "
                         rf"utilisation is {100 * 2**38 / 1e9 / TFLOPS:.0f}% of 295 TFLOP/s \(FLOPs are known "
                         r"for all cube time\)\.")

    def test_a_kernel_that_waits_for_peers_is_none(self):
        table = self.table(kernel("DispatchFFNCombine", aic_mac=0.05, aic_scalar=0.9))
        self.assertNotIn("kernel_bound", [finding["kind"] for finding in self.summary(table)["findings"]])
        self.assertIn("includes any wait for other ranks", self.kernels(table)["devices"][0]["longest_row"])

    def test_a_shapes_bound_is_not_said_of_its_type(self):
        table = self.table(kernel("Add", "8;8", "8", blocks=40, aiv_vec=0.9))
        self.assertIn("Add of the first row's shapes is bound by compute",
                      self.analyse("kernels", table, "--by", "shape").stdout)

    def test_the_time_to_start_a_kernel_is_no_loss(self):
        table = self.table(*[kernel("Tiny", us=2, blocks=1, aiv_scalar=0.4, aiv_vec=0.01)] * 50)
        self.assertNotIn("kernel_bound", [finding["kind"] for finding in self.summary(table)["findings"]])

    def test_options_override_the_roofs_and_outdate_results(self):
        table = self.table(kernel("MatMulV2", "1000,1000;1000,1000", "1000,1000"))
        self.assertIn("1750 GB/s, assumed", self.kernels(table)["devices"][0]["roofs"]["text"])
        row = only(self.kernels(table, "--peak-tflops", 8, "--peak_bandwidth=60")["rows"])
        self.assertEqual((row["compute_roof_share"], row["memory_roof_share"]), (0.25, 0.1))
        for options, tflops in ((), TFLOPS), (("--peak-tflops", 8), 8), (("--peak-tflops", 4), 4), ((), TFLOPS):
            rank = self.summary(table, *options)["answers"][0]["ranks"][0]
            self.assertAlmostEqual(rank["utilisation"]["hardware"], 2 / tflops, places=5)

    def test_a_merge_needs_the_roofs_of_its_shards(self):
        job = self.simulate("--ranks", 2, "--layers", 1)
        self.analyse(job, "--shard", "0/1", "--peak-tflops", 500)
        self.assertIn("another --peak-tflops", self.analyse(job, "--merge", status=1).stderr)
        self.assertIn("of 500 TFLOP/s", self.summary(job, "--merge", "--peak-tflops", 500)["answers"][0]["verdict"])

    def test_wrong_usage(self):
        for option, value in (("--by", "colour"), ("--top", "0"), ("--peak-tflops", "354e12"), ("--peak-tflops", "nan"),
                              ("--peak-tflops", ""), ("--peak-bandwidth", "1.6T"), ("--peak-bandwidth", "-1")):
            self.assertIn(f"{option} takes", self.analyse("kernels", self.folder, option, value, status=2).stderr)


class Groupings(KernelTest):
    def test_every_grouping_has_the_vendors_total(self):
        job = self.unpack("synth-train-full")
        path = min(job.with_name("expected").glob("*/*/kernel_details.csv"))
        kernels = [row for row in read_csv(path) if row["Accelerator Core"] != "COMMUNICATION"]
        answers = {by: self.kernels(job / path.parts[-3], "--by", by) for by in GROUPINGS}
        for answer in answers.values():
            times = [row["total_ms"] for row in answer["rows"]]
            self.assertEqual(times, sorted(times, reverse=True))
            self.assertAlmostEqual(sum(times), sum(float(row["Duration(us)"]) for row in kernels) / 1000, places=3)
            self.assertEqual(sum(row["calls"] for row in answer["rows"]), len(kernels))
        self.assertEqual({name: row["calls"] for name, row in by_name(answers["type"]).items()},
                         Counter(row["Type"] for row in kernels))
        mlp = by_name(answers["module"])["GPTModel_0/DecoderLayer/MLP"]
        self.assertAlmostEqual(mlp["backward_ms"] / mlp["forward_ms"], 2, delta=0.3)

    def test_the_order_of_the_kernels_gives_the_phases_and_layers_that_operators_do(self):
        job = self.simulate("--layers", 3, "--modules")
        self.analyse(job, "--only", "kernel_details")
        table = only(job.rglob("kernel_details.csv")).rename(self.folder / "kernel_details.csv")
        for by, count in ("phase", 2), ("layer", 3):
            flops = [{name: row["flops"] for name, row in by_name(self.kernels(source, "--by", by)).items()
                      if row["flops"]} for source in (job, table)]
            self.assertEqual(flops[0], flops[1])
            self.assertGreaterEqual(len(flops[0]), count)

    def test_a_phase_says_what_its_rate_is_of(self):
        table = self.table(kernel("MatMulV2", "1000,1000;1000,1000", "1000,1000"), kernel("Add"))
        self.assertEqual(only(self.kernels(table, "--by", "phase")["rows"])["tflops"], 2)
        self.assertIn("A rate is over the time of those", self.analyse("kernels", table, "--by", "phase").stdout)

    def test_the_backward_pass_begins_behind_the_loss(self):
        forward, backward = "Conv2D MatMul SoftmaxCrossEntropyWithLogits", "BiasAddGrad MatMul Conv2DBackpropFilter"
        rows = [kernel(kind) for kind in f"{forward} {backward}".split()]
        for row, start in zip(rows, (0, 1500, 2500, 3500, 4500, 5500)):
            row["Start Time(us)"] = f"{1_700_000_000_000_000 + start}.000"
        phases = by_name(self.kernels(self.table(*rows), "--by", "phase"))
        self.assertEqual({name: row["calls"] for name, row in phases.items()}, {"forward": 3, "backward": 3})

    def test_totals_are_of_the_time_that_is_selected(self):
        job = self.simulate("--layers", 1, "--steps", 3)
        starts = self.summary("query", job, "SELECT min(start_ns) FROM kernels GROUP BY step")["rows"]
        window = "--time", f"0-{(starts[2][0] - starts[0][0]) / 1e9 * 0.9:.6f}"
        rows = self.kernels(job, *window)["rows"]
        listed = self.summary("query", job, "SELECT type, count(*) FROM kernels GROUP BY type", *window)["rows"]
        self.assertEqual({row["name"]: row["calls"] for row in rows}, dict(listed))

    def test_a_rank_that_a_server_lacks_is_an_error(self):
        job = self.simulate("--serve", 2, "--layers", 1, "--level", 0)
        for verb in "kernels", "memory":
            self.assertIn("--ranks", self.summary(verb, job, "--ranks", 7, status=1)["error"])

    def test_captures_without_kernels_are_counted(self):
        folder = self.simulate("--layers", 1)
        self.assertIsNone(self.kernels(folder)["note"])
        self.unpack("synth-cpu-only").rename(folder / "host")
        self.assertIn("show no kernels, and are left out: 1.", self.analyse("kernels", folder).stdout)

    def test_a_graph_without_operators_has_the_phase_around_it(self):
        forward = [by_name(self.kernels(self.simulate(*switches, name=name), "--by", "phase"))["forward"]["flops"]
                   for name, switches in (("eager", ()), ("graph", ("--graph",)))]
        self.assertEqual(forward[0], forward[1])

    def training_trace(self, numbers_ranges):
        """Each kernel takes another power of two, in µs. The second layer is computed again in its node."""
        trace = Trace(steps=0)
        clock = iter(range(5_000_010, 5_001_000, 20))
        queued = 5_000_100

        def run(name, us, sequence=None, module=None, at=None):
            nonlocal queued
            at = at or next(clock)
            if module:
                trace.range("python_function", f"nn.Module: {module}", at, 6)
            trace.range("cpu_op", name, at + 1, 4, sequence and {"Sequence number": sequence, "Fwd thread id": 0})
            queued = max(queued, at + 5)
            trace.launch(at + 2, ("kernel", f"kernel{us}", 7, queued, us, {}))
            queued += us

        def node(name, sequence):
            at, number = next(clock), {"Sequence number": sequence, "Fwd thread id": 1}
            trace.range("cpu_op", f"autograd::engine::evaluate_function: {name}", at, 19, numbers_ranges and number)
            trace.range("cpu_op", name, at + 1, 17, number)
            return at + 2

        trace.range("user_annotation", "ProfilerStep#1", 5_000_000, 1000)
        run("aten::mm", 1, 10, "First_0")
        run("aten::mm", 2, 11, "Second_0")
        run("aten::mse_loss", 4, 12)
        run("aten::topk", 8)
        run("aten::mse_loss_backward", 16, at=node("MseLossBackward0", 12))
        at = node("MmBackward0", 11)
        run("aten::mm", 32, 10, "Second_0", at)
        run("aten::mm", 64, at=at + 8)
        run("aten::mm", 128, at=node("MmBackward0", 10))
        at = next(clock)
        trace.range("user_annotation", "Optimizer.step#SGD.step", at, 15)
        run("aten::add_", 256, at=at + 1)
        return trace.save(self.folder / "trace.json")

    def test_backward_work_goes_to_its_forward_module(self):
        for numbers_ranges in True, False:
            trace = self.training_trace(numbers_ranges)
            phases, modules = ({name: round(1000 * row["total_ms"])
                                for name, row in by_name(self.kernels(trace, "--by", by)).items()}
                               for by in ("phase", "module"))
            self.assertEqual(phases, {"forward": 1 + 2 + 4, "other": 8, "backward": 16 + 64 + 128, "recomputation": 32,
                                      "optimizer": 256})
            self.assertEqual(modules, {"First_0": 1 + 128, "Second_0": 2 + 32 + 64, "(no module)": 4 + 8 + 16 + 256})


class Diffs(KernelTest):
    def test_time_a_call_and_pipes(self):
        base = self.table(*[kernel("Add", us=100, aiv_vec=0.3, aiv_scalar=0.9)] * 4, kernel("AddNorm"), name="base")
        new = self.table(*[kernel("Add", us=120, aiv_vec=0.8, aiv_scalar=0.2)] * 2, kernel("AddNorm"), name="new")
        row = self.summary("diff", base, new)["kernels"][0]
        self.assertEqual([row[key] for key in ("base_us_a_call", "new_us_a_call", "base_pipes", "new_pipes")],
                         [100, 120, {"vec": 0.3, "scalar": 0.9}, {"vec": 0.8, "scalar": 0.2}])
        self.assertIn("a call: 100.0 -> 120.0 us, vec 30% -> 80%, scalar 90% -> 20%\n",
                      self.analyse("diff", base, new).stdout)
        for limit, status in (("Add_0=19%", 4), ("Add_0=21%", 0), ("Add_0=19us", 4), ("Add_0=0.021ms", 0),
                              ("Norm=0", 0), ("Sub=5%", 1), ("Add_0", 2), ("=5%", 2), ("Add_0=5M", 2)):
            self.analyse("diff", base, new, "--fail-kernel", limit, status=status)
        result = self.summary("diff", base, new, "--fail-kernel=Add_0=5%", "--fail-kernel=Norm=5%", status=4)
        self.assertEqual(result["failures"],
                         ["a call of Add_0 grew from 100.000 us to 120.000 us, by more than --fail-kernel Add_0=5%"])
        self.assertIsNone(result["memory"])
        self.assertIn("profile_memory", self.analyse("diff", base, new, "--fail-memory", "5%", status=1).stderr)

    def test_peak_memory(self):
        base, new = (self.simulate("--layers", 1, "--memory", *leak, name=name)
                     for name, leak in (("base", ()), ("new", ("--leak-mib", 64))))
        peaks = []
        for job in base, new:
            self.analyse(job, "--only", "memory_record")
            peaks.append(max(float(row["Total Allocated(MB)"] or 0)
                             for row in read_csv(only(job.rglob("memory_record.csv"))) if row["Component"] == "PTA"))
        result = self.summary("diff", base, new, "--fail-memory", "10M", status=4)
        self.assertAlmostEqual(result["memory"]["base_bytes"] / 2**20, peaks[0], places=2)
        self.assertAlmostEqual(result["memory"]["new_bytes"] / 2**20, peaks[1], places=2)
        self.assertRegex(only(result["failures"]), "^peak memory grew")
        self.assertIn(f"Peak memory went from {peaks[0]:.1f} MiB to {peaks[1]:.1f} MiB",
                      self.analyse("diff", base, new, "--fail-memory", f"{100 * peaks[1] / peaks[0] - 99}%").stdout)
        self.analyse("diff", new, base, "--fail-memory", "0")

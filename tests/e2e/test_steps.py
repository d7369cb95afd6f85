"""Steps that nothing marks, in every command. tests/findings/test_unmarked.py has many more seeds."""

import csv
import shutil

from support import CaptureTest, only, output_of, read_csv, read_json
from unmarked import check, remove_marks, serving_switches, steps_of, training_switches

START = 1_700_000_000_000_000
HEADER = ["Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)", "Input Shapes", "Input Data Types",
          "Input Formats"]


def decode(tokens, matmul_us=100, dispatch_us=(), samples=True):
    """One pass of two layers: each kernel's type, µs and first input."""
    layers = [kernel for layer in range(2) for kernel in
              [("FusedInferAttentionScore", 20, f"{tokens},8,128"), ("MatMulV2", matmul_us, f"{tokens},1024"),
               *[("MoeDistributeDispatchV2", us, f"{tokens},1024") for us in dispatch_us[layer:layer + 1]]]]
    return [("GatherV2", 10, "999,1024"), *layers, ("Cast", 10, "1"),
            *[("ArgMaxV2", 10, f"{min(tokens, 8)},999")] * samples]


class Steps(CaptureTest):
    def server(self, name, *switches):
        job = self.simulate("--seed", 6, *switches, name=name)
        remove_marks(job)
        return job

    def table(self, name, passes):
        """A kernel table in which the passes follow each other with 50 µs between them."""
        path, time = self.folder / name / "kernel_details.csv", START
        path.parent.mkdir()
        with path.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(HEADER)
            for kernels in passes:
                for kind, us, shape in kernels:
                    rows.writerow([kind, kind, "AI_CORE", f"{time}.000", us, f'"{shape}"', "FLOAT16", "ND"])
                    time += us
                time += 50
        return path.parent

    def test_seeded_jobs(self):
        for switches in serving_switches(2), serving_switches(21), training_switches(6):
            with self.subTest(str(switches)):
                self.assertEqual(check(switches), [])

    def test_a_lone_training_step_has_none(self):
        job = self.simulate("--steps", 1, "--layers", 3, "--micro-batches", 3)
        remove_marks(job)
        self.assertEqual(steps_of(job), [])
        self.assertIn("There are no steps", self.analyse("steps", job).stdout)
        self.assertIn("The profiled window took", self.analyse(job).stdout)

    def test_every_command_has_them_but_the_vendors_files_do_not(self):
        job = self.server("job", "--serve", 3)
        batches = read_json(job / "truth.json")["iterations"]
        listed = self.summary(job)["steps"]
        self.assertEqual([(step["step"], "left_out" not in step) for step in listed],
                         [(number, batch["class"] == "decode") for number, batch in enumerate(batches)])
        self.assertEqual([step["total_ms"] for step in listed], [step["total_ms"] for step in steps_of(job)])
        output = output_of(job)
        self.assertNotIn("Step Id", read_csv(output / "kernel_details.csv")[0])
        self.assertEqual(only(read_csv(output / "step_trace_time.csv"))["Step"], "")
        self.assertNotIn("ProfilerStep", (output / "trace_view.json").read_text())
        self.assertEqual([step["step"] for step in self.summary(job, "--steps", "4-5", "-o", job / "part")["steps"]],
                         [4, 5])
        shutil.copy(output / "kernel_details.csv", self.folder)
        self.assertEqual([(step["tokens"], step["layers"]) for step in steps_of(self.folder / "kernel_details.csv")],
                         [(batch["tokens"], 2) for batch in batches])

    def test_the_layers_and_what_lies_around_them_make_the_step(self):
        step = steps_of(self.table("job", [decode(4), decode(4), decode(4, samples=False), decode(300), decode(4)]))
        self.assertEqual([(one["class"], one["tokens"]) for one in step],
                         [("decode", 4), ("decode", 4), ("dummy", 4), ("prefill", 300), ("decode", 4)])
        self.assertEqual([step[1][key] for key in ("before_layers_ms", "layer_ms", "after_layers_ms", "total_ms")],
                         [0.06, [0.12, 0.12], 0.02, 0.32])

    def test_a_pause_is_in_no_step_and_is_named(self):
        job = self.server("job", "--serve", 12)
        pauses = sum(batch["after_pause"] for batch in read_json(job / "truth.json")["iterations"])
        self.assertTrue(pauses)
        self.assertIn(f"No step includes {pauses} pause", " ".join(only(self.summary(job)["answers"])["limits"]))

    def test_a_collective_behind_the_last_kernel_is_of_the_step_unless_it_comes_much_later(self):
        table = self.table("job", [decode(4)] * 3)
        with (table / "kernel_details.csv").open("a") as file:
            for start in 910, 90000:
                file.write(f"hcom_allGather__1_{start}_1,hcom_allGather_,COMMUNICATION,{START + start}.000,30,,,\n")
        self.assertEqual([step["total_ms"] for step in steps_of(table)], [0.27, 0.32, 0.35])

    def test_diff_passes_a_longer_window_and_fails_slower_decodes(self):
        base = self.server("base", "--serve", 6)
        self.analyse("diff", base, self.server("longer", "--serve", 12), "--fail-above", "5%")
        slower = self.server("slower", "--serve", 6, "--slow-host", 1.15)
        result = self.summary("diff", base, slower, "--fail-above", "5%", status=4)
        self.assertEqual(result["class"], "decode")

    def test_diff_keeps_classes_and_sizes_apart(self):
        small, large, prefill = decode(2), decode(8, 150), decode(500, 900)
        base = self.table("base", [small] * 9 + [large] * 4 + [prefill] * 3)
        busier = self.table("busier", [small] * 5 + [large] * 9 + [prefill] * 20)
        result = self.summary("diff", base, busier, "--fail-above", "5%")
        self.assertEqual((result["most_tokens"], result["step"]["delta_ms"]), (2, 0))
        slower = self.table("slower", [small] * 9 + [decode(500, 1000)] * 3)
        result = self.summary("diff", base, slower, "--fail-above", "5%", status=4)
        self.assertEqual((result["step"]["delta_ms"], only(result["other_steps"])["step"]["delta_ms"]), (0, 0.2))

    def test_a_wait_inside_an_moe_kernel_is_no_compute(self):
        summary = self.summary(self.table("job", [decode(4, dispatch_us=(40, 45)), decode(4, dispatch_us=(900, 41))]))
        self.assertEqual([step["peer_wait_ms"] for step in summary["steps"]], [0, 0.86])
        self.assertEqual((summary["findings"][0]["kind"], summary["findings"][0]["ms"]), ("fused_wait", 0.43))

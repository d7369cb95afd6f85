"""npuanalyse memory, and the finding that memory leaks."""

import json
import shutil
import struct

from memory_traces import KIB, MIB, Job
from support import CaptureTest, capture_of, only, output_of, read_csv

SMALL = ("--layers", 1, "--memory")
LOG_LINE = "net/log.py:7 in note"


def shares(rank, grouping):
    return {share["name"]: share["bytes"] for share in rank["by"][grouping]}


def leaks(rank):
    return [(leak["bytes_per_step"], leak["operator"], leak["line"]) for leak in rank["leaks"]]


class MemoryTest(CaptureTest):
    def memory(self, path, *words):
        """The one rank, whose figures must add up."""
        rank = only(self.summary("memory", path, *words)["ranks"])
        self.assertEqual(sum(holder["bytes"] for holder in rank["at_peak"]), rank["peak_bytes"])
        for grouping in "category", "operator", "line", "module":
            self.assertEqual(sum(shares(rank, grouping).values()), rank["peak_bytes"])
        curves = rank["over_time"]
        categories = "older", "parameters", "optimizer_state", "gradients", "activations", "temporaries", "other"
        self.assertEqual(list(map(sum, zip(*(curves[name] for name in categories)))), curves["allocated"])
        self.assertEqual(max(curves["allocated"]), rank["peak_bytes"])
        return rank

    def alone(self, output, *names):
        folder = self.folder / "+".join(names)
        folder.mkdir()
        for name in names:
            shutil.copy(only(output.glob(name)), folder)
        return folder


class Simulated(MemoryTest):
    def test_every_form_of_a_capture_gives_the_peak_and_the_leak(self):
        job = self.simulate(*SMALL, "--stacks", "--steps", 4, "--leak-mib", 8)
        line = "metrics/history.py:27 in remember"
        raw = self.memory(job)
        self.assertEqual(leaks(raw), [(8 * MIB, "aten::clone", line)])
        self.assertEqual(raw["older_bytes"], 6 << 30)

        summary = self.summary(job)
        finding = only(each for each in summary["findings"] if each["kind"] == "memory_leak")
        self.assertEqual((finding["bytes_per_step"], finding["line"]), (8 * MIB, line))
        said = " ".join(self.analyse(job).stdout.split())
        self.assertIn("leaks 8 MiB of memory a step, from aten::clone at history.py:27 in remember", said)
        self.assertNotIn("Fine", said)

        output = output_of(job)
        totals = [row for row in read_csv(output / "memory_record.csv") if row["Component"] == "PTA"]
        self.assertEqual(raw["peak_bytes"], max(float(row["Total Allocated(MB)"]) for row in totals) * MIB)
        self.assertEqual(raw["reserved_bytes"], max(float(row["Total Reserved(MB)"]) for row in totals) * MIB)
        for names, known_line in ((("ascend_pytorch_profiler*.db",), line),
                                  (("operator_memory.csv", "memory_record.csv"), None),
                                  (("operator_memory.csv", "memory_record.csv", "kernel_details.csv"), None),
                                  (("operator_memory.csv",), None)):
            with self.subTest(names):
                folder = self.alone(output, *names)
                rank = self.memory(folder)
                self.assertEqual((rank["peak_bytes"], rank["older_bytes"]), (raw["peak_bytes"], 6 << 30))
                self.assertEqual(leaks(rank), [(8 * MIB, "aten::clone", known_line)])
                self.assertIn("leaks 8 MiB", self.analyse(folder, "-o", folder / "out").stdout)
        rank = self.memory(self.alone(output, "memory_record.csv"))
        self.assertEqual((rank["peak_bytes"], rank["older_bytes"], rank["leak_search"]),
                         (raw["peak_bytes"], None, "no_allocations"))

    def test_an_amount_that_is_no_number_is_damage(self):
        path = self.folder / "operator_memory.csv"
        path.write_text("Name,Size(KB),Allocation Time(us),Release Time(us),Allocation Total Allocated(MB),"
                        "Device Type\naten::mm,1024,1000,,5,NPU:0\naten::add,1024 KB,2000,,6,NPU:0\n")
        answer = self.summary("memory", path, status=3)
        self.assertEqual(only(answer["ranks"])["peak_bytes"], 5 * MIB)
        self.assertEqual([problem["count"] for problem in only(answer["captures"])["problems"]], [1])

    def test_healthy_jobs_do_not_leak(self):
        for name, switches in {"plain": ("--steps", 4, "--micro-batches", 3), "graph": ("--steps", 3, "--graph"),
                               "server": ("--serve", 2)}.items():
            with self.subTest(name):
                job = self.simulate(*SMALL, *switches, name=name)
                rank = self.memory(job)
                self.assertEqual((rank["leaks"], rank["leak_search"]), ([], "done"))
                self.assertNotIn("memory_leak", [finding["kind"] for finding in self.summary(job)["findings"]])
                tables = self.folder / f"{name}-tables"
                tables.mkdir()
                shutil.copy(output_of(job) / "operator_memory.csv", tables)
                self.assertEqual(self.memory(tables)["leaks"], [])

    def test_the_tensors_of_the_model_divide_what_is_older(self):
        def tensor(number, elements, device="20;0"):
            return f"{0xA000 + number:#x};{0x5000000000 + (number << 32):#x};float;4;{elements},1024;1024,1;{device}"

        def record(tag, text):
            body = struct.pack("<QHI", tag, tag, len(text)) + text.encode()
            return struct.pack("<HI", 5, len(body)) + body

        job = self.simulate(*SMALL)
        weight, bias = tensor(1, 256 * 100), tensor(2, 256)
        (only(job.rglob("FRAMEWORK")) / "torch.param_tensor_info").write_bytes(
            record(1, f"weight){weight}){tensor(3, 256 * 100)}}}bias){bias})") +
            record(2, f"{weight}))step>{tensor(4, 256, '0;-1')}]exp_avg>{tensor(5, 256 * 200)}]}}{bias}))"))
        self.assertEqual(shares(self.memory(job), "older"), {"parameters": 101 * MIB, "gradients": 100 * MIB,
                                                             "optimizer state": 200 * MIB, "other": (6144 - 401) * MIB})
        without_size = weight.replace("float;4", "float")
        only(job.rglob("torch.param_tensor_info")).write_bytes(record(1, f"weight){without_size})"))
        problem = only(only(self.summary("memory", job, status=3)["captures"])["problems"])
        self.assertIn("torch.param_tensor_info", problem["file"])

    def test_the_finding_names_the_rank_that_leaks(self):
        healthy, leaking = (self.simulate(*SMALL, "--ranks", 2, "--tp", 1, "--steps", 3, *switches, name=name)
                            for name, switches in (("job", ()), ("other", ("--leak-mib", 2))))
        self.assertIn("and no leak", only(self.summary(healthy, "-o", self.folder / "out")["answers"])["fine"][-1])
        shutil.rmtree(capture_of(healthy, 1))
        shutil.move(str(capture_of(leaking, 1)), healthy)
        finding = only(each for each in self.summary(healthy)["findings"] if each["kind"] == "memory_leak")
        self.assertEqual((finding["rank"], finding["bytes_per_step"]), (1, 2 * MIB))
        self.assertIn("On rank 1 ", self.analyse("memory", healthy).stdout)

    def test_a_time_without_allocations_has_what_was_allocated_before(self):
        job = self.simulate(*SMALL, "--steps", 2, "--late-rank", 0, "--late-ms", 200)
        rank = self.memory(job, "--time", "0.26-0.38")
        self.assertEqual(set(rank["over_time"]["allocated"]), {6 << 30})
        self.assertIn("no memory record", self.summary("memory", job, "--time", "0-0.15", status=1)["error"])

    def test_a_capture_without_memory_says_how_to_get_it(self):
        job = self.simulate("--layers", 1)
        self.assertEqual(self.summary("memory", job)["ranks"], [])
        self.assertIn("profile_memory=True", self.analyse("memory", job).stdout)


class Scripted(MemoryTest):
    def of(self, job, *words):
        return self.memory(job.write(self.folder / "trace.json"), *words)

    def test_what_holds_the_peak(self):
        rank = self.of(Job().run(3))
        self.assertEqual(shares(rank, "category"), {
            "older than the capture": 100 * MIB, "temporaries": 9 * MIB, "optimizer state": 6 * MIB,
            "activations": 4 * MIB, "gradients": 2 * MIB})
        self.assertEqual(shares(rank, "operator"), {"older than the capture": 100 * MIB, "aten::mm": 10 * MIB,
                                                    "aten::zeros_like": 6 * MIB, "aten::linear": 4 * MIB,
                                                    "aten::mul": MIB})
        self.assertEqual(shares(rank, "line")["net/model.py:12 in forward"], 15 * MIB)
        self.assertEqual(shares(rank, "module")["Linear"], 15 * MIB)
        self.assertEqual((rank["peak"]["step"], rank["peak"]["phase"]), (1, "backward"))
        self.assertEqual(rank["leaks"], [])

    def test_a_selection_has_its_own_peak(self):
        rank = self.of(Job().run(3), "--steps", 0)
        self.assertEqual((rank["peak_bytes"], rank["leak_search"]), (115 * MIB, "too_few_steps"))

    def test_leaks(self):
        def grow(job, step, held=[]):
            held.append(job.make("aten::cat", (step + 1) * 64 * KIB))
            job.free(*held[:-1])
            del held[:-1]

        def beside_a_queue(job, step, held=[]):
            job.make("aten::clone", 3 * MIB)
            held.append(job.make("aten::to", 2 * MIB))
            if len(held) > 6:
                job.free(held.pop(0))

        scripts = {
            "three steps": (Job().run(3, lambda job, _: job.make("aten::clone", 1_000_003)), 1_000_003, "aten::clone"),
            "unmarked": (Job().run(5, lambda job, _: job.make("aten::clone", MIB), marked=False), MIB, "aten::clone"),
            "every other step": (Job().run(8, lambda job, step: step % 2 or job.make("aten::clone", 2 * MIB)), MIB,
                                 "aten::clone"),
            "from a later step": (Job().run(8, lambda job, step: step < 4 or job.make("aten::clone", MIB)), MIB,
                                  "aten::clone"),
            "a growing tensor": (Job().run(4, grow), 64 * KIB, "aten::cat"),
            "beside a queue": (Job().run(4, beside_a_queue, unseen=8), 3 * MIB, "aten::clone"),
        }
        for name, (job, size, operator) in scripts.items():
            with self.subTest(name):
                self.assertEqual(leaks(self.of(job)), [(size, operator, LOG_LINE)])

    def test_a_leak_names_the_module_around_what_is_kept(self):
        def layers(leaking):
            def run(job, _):
                with job.frame("nn.Module: Net_0"):
                    for layer in range(3):
                        with job.frame(f"nn.Module: Block_{layer}"):
                            result = job.make("aten::gelu", MIB // 2)
                        if layer not in leaking:
                            job.free(result)
            return run

        for leaking, module in ((1,), "Net_0/Block_1"), ((0, 2), "Net_0"):
            leak = only(self.of(Job().run(4, layers(leaking)))["leaks"])
            self.assertEqual((leak["bytes_per_step"], leak["module"]), (len(leaking) * MIB // 2, module))

    def test_what_the_engine_allocates_behind_a_node_has_the_forward_line(self):
        job = Job()
        with job.frame("net/model.py(12): forward"):
            job.make("aten::linear", MIB, **{"Sequence number": 1, "Fwd thread id": 0})
        with job.range("cpu_op", "autograd::engine::evaluate_function: LinearBackward0"):
            with job.range("cpu_op", "LinearBackward0", **{"Sequence number": 1, "Fwd thread id": 1}):
                pass
            job.make("aten::sum", MIB)
        self.assertEqual(shares(self.of(job), "line"), {"net/model.py:12 in forward": 2 * MIB})

    def test_what_only_looks_like_a_leak(self):
        def queue(length):
            held = []

            def push(job, _):
                held.append(job.make("aten::clone", MIB))
                if len(held) > length:
                    job.free(held.pop(0))
            return push

        def flushed(job, step, held=[]):
            if step % 4 == 0:
                job.free(*held)
                held.clear()
            held.append(job.make("aten::clone", MIB))

        def replaced(operator):
            held = []

            def replace(job, step):
                held.append(job.make(operator, (step + 1) * MIB))
                if len(held) > 1:
                    job.free(held.pop(0))
            return replace

        scripts = {
            "warm-up": Job().run(6, lambda job, step: step > 3 or job.make("aten::clone", MIB)),
            "a rare new shape": Job().run(10, lambda job, step: step in (0, 1, 9) and job.make("aten::clone", MIB)),
            "a queue that fills": Job().run(8, queue(4)),
            "a queue longer than the capture": Job().run(4, queue(6), unseen=8),
            "results that are flushed": Job().run(7, flushed),
            "longer and longer batches": Job().run(6, replaced("aten::linear")),
            "a KV cache": Job().run(6, replaced("aten::cat"), trains=False),
            "a list of losses": Job().run(6, lambda job, _: job.make("aten::clone", 512)),
        }
        for name, job in scripts.items():
            with self.subTest(name):
                rank = self.of(job)
                self.assertEqual((rank["leaks"], rank["leak_search"]), ([], "done"))

    def test_the_layers_of_one_forward_pass_are_no_steps(self):
        job = Job().run(12, lambda job, _: job.make("aten::linear", MIB, scratch=MIB), marked=False, trains=False)
        rank = self.of(job)
        self.assertEqual((rank["leaks"], rank["leak_search"]), ([], "too_few_steps"))

    def test_lost_releases_are_no_leak(self):
        job = Job().run(6)
        job.events = [event for event in job.events if event["args"].get("Bytes") != -4 * MIB]
        rank = self.of(job)
        self.assertEqual((rank["peak_bytes"], rank["leaks"]), (121 * MIB, []))

    def test_names_stay_text_on_the_terminal(self):
        job = Job().run(3, lambda job, _: job.make("my::\x1b[2Jop", 64 * MIB))
        path = job.write(self.folder / "trace.json")
        self.assertNotIn("\x1b", self.analyse("memory", path).stdout)
        self.assertIn(json.dumps("my::\x1b[2Jop").upper(), self.analyse("memory", path, "--json").stdout.upper())

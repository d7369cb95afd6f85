"""The PyTorch hook against a real PyTorch, whose interpreter $TORCH_PYTHON names. .ci/collect runs this."""

import json
import os
import socket
import textwrap
from collections import Counter
from pathlib import Path

from analysis import OUTPUT, AnalysisTest, column, lane
from harness import ROOT, manifest, metadata, span_names

PYTHON = Path(os.environ["TORCH_PYTHON"])
TRAIN = ROOT / "tests/collect/train.py"
PROLOGUE = """
import os, threading, time, torch
torch.set_num_threads(1)
model = torch.nn.Linear(4, 4)
def train(steps, *optimizers):
    for _ in range(steps):
        model(torch.ones(4)).sum().backward()
        for optimizer in optimizers:
            optimizer.step()
def sgd():
    return torch.optim.SGD(model.parameters(), lr=0.1)
"""


def events(path, category):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event.get("cat") == category]


def operator_counts(path):
    return Counter(event["name"] for event in events(path, "cpu_op"))


def step_numbers(folder):
    names = [event["name"] for event in events(folder / "torch_trace.json", "user_annotation")]
    return sorted(int(name.split("#")[1]) for name in names if name.startswith("ProfilerStep#"))


def ranks(count):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    return f"-m torch.distributed.run --nproc-per-node {count} --master-addr 127.0.0.1 --master-port {port}"


class TorchTest(AnalysisTest):
    def setUp(self):
        super().setUp()
        del self.env["PYTHONDONTWRITEBYTECODE"]
        self.env["GLOO_SOCKET_IFNAME"] = "lo"

    def script(self, body):
        (self.scratch / "script.py").write_text(PROLOGUE + textwrap.dedent(body))
        return ["--", PYTHON, "script.py"]


class UnchangedScript(TorchTest):
    def compare(self, launcher, *options):
        by_hand = self.execute(PYTHON, launcher, TRAIN, "--by-hand .")
        result = self.collect("--torch --perf", *options, "--", PYTHON, launcher, TRAIN)
        self.assertEqual(result.stdout, by_hand.stdout)
        self.assertNotIn("npucollect: warning", result.stderr)
        self.assertEqual([capture["status"] for capture in self.analyse()], ["complete"] * len(self.folders()))
        for folder in self.folders():
            expected = operator_counts(self.scratch / f"rank{manifest(folder).get('rank', 0)}.json")
            self.assertEqual(expected["aten::conv2d"], 6)
            self.assertEqual(operator_counts(folder / "torch_trace.json"), expected)
            self.assertEqual(step_numbers(folder), [2, 3, 4])
            listed = Counter(column(folder, "operator_details.csv", "Name"))
            self.assertEqual({name: listed[name] for name in expected}, expected)
            self.assertEqual({name for name in listed if "::" in name}, {name for name in expected if "::" in name})
            self.assertTrue((folder / OUTPUT / "flamegraph_perf.svg").exists())
            self.assertIn(manifest(folder)["pid"], {sample["args"]["pid"] for sample in lane(folder, "perf", "X")})

    def test_one_process(self):
        self.compare("", "--record-shapes --with-modules --profile-memory")
        trace = self.folder() / "torch_trace.json"
        self.assertIn([[32, 16, 30, 30]], [op["args"].get("Input Dims") for op in events(trace, "cpu_op")])
        self.assertEqual(len({event["tid"] for event in events(trace, "python_function")}), 1)
        self.assertIn("nn.Module: Conv2d_0", [event["name"] for event in events(trace, "python_function")])
        self.assertTrue(events(trace, "cpu_instant_event"))

    def test_two_ranks(self):
        self.compare(ranks(2))
        self.assertEqual(sorted((each["rank"], each["world_size"]) for each in map(manifest, self.folders())),
                         [(0, 2), (1, 2)])


class Moments(TorchTest):
    def test_cycles_with_two_optimizers_and_child_threads(self):
        self.collect("--schedule wait=1,warmup=0,active=2,repeat=3,skip_first=1 --child-threads", self.script("""
            first, second = sgd(), sgd()
            for _ in range(12):
                thread = threading.Thread(target=torch.eye, args=(2,))
                thread.start()
                thread.join()
                train(1, first, second)
            """))
        self.assertEqual([step_numbers(folder) for folder in self.folders()], [[2, 3], [5, 6], [8, 9]])
        counts = operator_counts(self.folders()[1] / "torch_trace.json")
        self.assertEqual((counts["aten::linear"], counts["aten::eye"] > 0), (2, True))

    def test_a_time_limit_under_a_launcher_with_loader_workers_and_compilation(self):
        script = self.script("""
            optimizer, model = sgd(), torch.compile(model, backend="eager", fullgraph=True)
            for _ in torch.utils.data.DataLoader(range(3), num_workers=1):
                train(1, optimizer)
            """)[-1]
        result = self.collect("--torch --duration 1000 --", PYTHON, ranks(1), script)
        self.assertNotIn("npucollect: warning", result.stderr)
        self.assertEqual(step_numbers(self.folder()), [0, 1, 2, 3])

    def test_a_step_limit(self):
        self.collect("--torch --steps 2", self.script("train(5, sgd())"))
        self.assertEqual(step_numbers(self.folder()), [0, 1])

    def test_inference_needs_no_steps(self):
        self.collect("--torch", self.script("for _ in range(3): model(torch.ones(4))"))
        self.assertEqual(operator_counts(self.folder() / "torch_trace.json")["aten::linear"], 3)

    def test_the_settings_file_reaches_a_worker_that_never_steps(self):
        job = self.start("--device none --config", self.config, self.script("""
            open("ready", "w").close()
            while not os.path.exists("go"):
                torch.mm(torch.ones(2, 2), torch.ones(2, 2))
                time.sleep(0.01)
            """))
        self.wait_for("ready")
        for cycle in (1, 2):
            self.configure(enable=1, acl_task_time=3, timelimit=2)
            self.wait_until(lambda: len(list(self.out.glob("*/torch_trace.json"))) == cycle)
        self.touch("go")
        self.finish(job)
        self.assertTrue(all(operator_counts(folder / "torch_trace.json")["aten::mm"] for folder in self.folders()))

    def test_the_script_may_start_stop_and_step(self):
        self.configure(enable=0)
        self.collect("--torch --config", self.config, self.script("""
            import npucollect
            optimizer = sgd()
            for cycle in range(2):
                npucollect.start()
                npucollect.step()
                with npucollect.span("both"):
                    train(2, optimizer)
                npucollect.stop()
                train(1, optimizer)
            """))
        self.assertEqual([(span_names(folder), operator_counts(folder / "torch_trace.json")["aten::linear"])
                          for folder in self.folders()], [(["both"], 2)] * 2)

    def test_a_script_with_its_own_profiler_keeps_it(self):
        result = self.collect("--torch", self.script("""
            optimizer = sgd()
            train(3, optimizer)
            with torch.profiler.profile() as profiler:
                train(4, optimizer)
            print(sum(event.name == "aten::linear" for event in profiler.events()))
            """))
        self.assertEqual(result.stdout, "4\n")
        self.assertIn("a profiler of its own", result.stderr)

    def test_a_folder_that_vanishes_does_not_end_the_job(self):
        result = self.collect("--torch", self.script(f"""
            import shutil
            optimizer = sgd()
            train(3, optimizer)
            shutil.rmtree({str(self.out)!r})
            train(4, optimizer)
            print("done")
            """))
        self.assertEqual(result.stdout, "done\n")
        self.assertIn("the job goes on without it", result.stderr)


class TorchNpu(TorchTest):
    def test_its_profiler_is_driven_for_raw_data(self):
        self.collect("--device acl --schedule repeat=2 --aic-metrics Memory --l2-cache --mstx --with-stack",
                     "--child-threads --metadata job=a --worker-name w", self.script("""
            import torch_npu
            optimizer = sgd()
            torch_npu.npu.set_device(1)
            train(3, optimizer)
            thread = threading.Thread(target=int)
            thread.start()
            thread.join()
            train(9, optimizer)
            """), env={"PYTHONPATH": str(ROOT / "tests/fakes/python")})
        asked = [json.loads((folder / "profiler_info.json").read_text()) for folder in self.folders()]
        self.assertEqual([each.pop("steps") for each in asked], [[2, 3, 4], [7, 8, 9]])
        self.assertEqual(asked[0], {"level": "Level1", "metrics": "ACL_AICORE_MEMORY_BANDWIDTH", "l2_cache": True,
                                    "mstx": True, "activities": ["CPU", "NPU"], "shapes": False, "memory": False,
                                    "stack": True, "modules": False})
        self.assertEqual(metadata(self.folders()[1]), {"trace_id": "T", "job": "a"})
        self.assertEqual([call for call in self.calls() if call.startswith("child")],
                         ["child thread on", "child thread off"])
        self.assertEqual((self.calls().count("Init"), len(list(self.out.iterdir()))), (2, 2))

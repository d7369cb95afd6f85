"""Each rule of advice on a small program, with the cost worked out by hand from the program's times."""

import json
import re
import shutil

from programs import LAUNCH, Program
from support import ROOT, CaptureTest, only, output_of, query, read_csv

MIB = 1 << 20


class AdviceTest(CaptureTest):
    def checks(self, source):
        if isinstance(source, Program):
            self.export = source = source.write(self.folder / f"{len(list(self.folder.iterdir()))}_ascend_pt")
        return {check["rule"]: check for check in self.summary("advice", source)["checks"]}

    def expect(self, program, rule, microseconds, line=None):
        """The rule costs this much, and is a finding if that is 2% of the step."""
        checks = self.checks(program)
        check = checks[rule]
        self.assertEqual(check["outcome"], "measured", check)
        self.assertAlmostEqual(check["ms"], microseconds / 1000, places=5)
        self.findings = {finding["kind"]: finding for finding in self.summary(self.export)["findings"]}
        self.assertEqual(rule in self.findings, microseconds >= 0.02 * max(program.host, program.device))
        if rule in self.findings:
            self.assertEqual(self.findings[rule]["ms"], check["ms"])
        if line:
            self.assertEqual(check["places"][0]["line"], f"train.py:{line}")
            self.assertEqual(self.findings[rule]["place"], f"train.py:{line}")
            self.assertIn(f"train.py:{line}", self.findings[rule]["text"])
        return checks


def stalled(stall, lead=300, **environment):
    """The host stalls while the device has work for `lead` µs more."""
    program = Program(**environment)
    program.call("aclrtGetCurrentContext", 0)
    program.kernel("Relu", lead)
    stall(program)
    program.kernel("Relu", 500, line=99)
    return program


def in_call(name):
    def stall(program):
        with program.operator("aten::conv2d", line=12):
            program.call(name, 1000)
    return stall


def in_range(name, time=1000):
    def stall(program):
        with program.operator(name, line=12):
            program.spend(time)
    return stall


class Host(AdviceTest):
    def test_the_data_loader_costs_what_the_device_waits(self):
        loader = in_range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__")
        check = self.expect(stalled(loader), "data_loader", 700, line=12)["data_loader"]
        self.assertEqual((check["own_ms"], check["occurrences"]), (1, 1))
        self.assertIn("The loader has no workers. That is part of the device's wait for the host.",
                      self.findings["data_loader"]["text"])
        self.assertEqual(self.findings["data_loader"]["shared_ms"], 0.7)
        self.expect(stalled(loader, lead=2000), "data_loader", 0)

    def test_calls_cost_what_the_device_waits(self):
        for rule, call, environment in (
                ("run_time_compilation", "aclopCompileAndExecute", {}),
                ("allocator_calls", "aclrtFree", {"PYTORCH_NPU_ALLOC_CONF": "expandable_segments:True"}),
                ("allocator_calls", "aclrtMallocAlign32", {}),
                ("fixed_segments", "aclMallocMemInner", {"PYTORCH_NPU_ALLOC_CONF": "max_split_size_mb:32"}),
                ("operator_cache", "aclnnAddGetWorkspaceSize", {"ACLNN_CACHE_LIMIT": "500"}),
                ("tiling_cache", "TransData_Tiling", {"HOST_CACHE_CAPACITY": ""})):
            with self.subTest(rule):
                checks = self.expect(stalled(in_call(call), **environment), rule, 700, line=12)
                self.assertEqual([name for name, check in checks.items() if check["ms"]], [rule])
                self.expect(stalled(in_call(call), lead=2000, **environment), rule, 0)

    def test_logging_is_at_stake_in_every_call(self):
        self.expect(stalled(in_call("aclnnAdd"), ASCEND_GLOBAL_LOG_LEVEL="1"), "verbose_logging", 700 + 2 * LAUNCH)
        self.assertIn("ASCEND_GLOBAL_LOG_LEVEL is 1.", self.findings["verbose_logging"]["text"])

    def test_good_settings_are_absent_and_unrecorded_ones_unchecked(self):
        good = {"ASCEND_LAUNCH_BLOCKING": "0", "ASCEND_GLOBAL_LOG_LEVEL": "3", "ACLNN_CACHE_LIMIT": "10000",
                "HOST_CACHE_CAPACITY": "20", "PYTORCH_NPU_ALLOC_CONF": "expandable_segments:True", "HCCL_ALGO": ""}
        for environment, outcome in (good, "absent"), ({}, "unchecked"), (dict.fromkeys(good, 1), "unchecked"):
            checks = self.checks(stalled(in_call("aclnnAddGetWorkspaceSize"), **environment))
            self.assertEqual({checks[rule]["outcome"] for rule in (
                "blocking_launches", "verbose_logging", "operator_cache", "tiling_cache", "fixed_segments",
                "hccl_settings")}, {outcome})

    def test_a_setting_of_hccl_is_listed_without_a_cost(self):
        check = self.checks(stalled(in_call("aclnnAdd"), HCCL_ALGO="", HCCL_RDMA_TC="100"))["hccl_settings"]
        self.assertEqual((check["outcome"], check["ms"]), ("unmeasured", None))
        self.assertIn("HCCL_RDMA_TC is 100.", check["note"])

    @staticmethod
    def item_and_then(work):
        def stall(program):
            with program.operator("aten::item", line=12):
                program.synchronise()
            with program.operator("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", line=20):
                program.spend(work)
        return stall

    def test_a_synchronisation_costs_the_wait_that_the_lead_would_have_hidden(self):
        self.expect(stalled(self.item_and_then(200), lead=3000), "synchronisations", 200 + LAUNCH, line=12)
        self.expect(stalled(self.item_and_then(2000), lead=300), "synchronisations", 300, line=12)

    def test_time_that_two_rules_count_is_said_to_be_shared(self):
        checks = self.expect(stalled(self.item_and_then(200), lead=3000), "data_loader", 200, line=20)
        self.assertEqual((checks["data_loader"]["shared_ms"], checks["data_loader"]["shared_with"]),
                         (0.2, "synchronisations"))
        self.assertEqual(checks["synchronisations"]["shared_ms"], 0)
        self.assertIn("That is part of what synchronisations cost.", self.findings["data_loader"]["text"])

    def test_the_wait_behind_a_kernel_of_unknown_size(self):
        program = running("")
        program.kernel("NonZero", 20, line=12)
        program.synchronise()
        program.spend(300)
        program.kernel("Index", 50)
        self.expect(program, "data_dependent_shapes", 300 + LAUNCH, line=12)

    def test_without_the_calls_of_the_runtime_none_is_ruled_out(self):
        program = running("")
        program.call("aclnnAdd", 5)
        self.assertEqual(self.checks(program)["synchronisations"]["outcome"], "unchecked")

    def test_a_thread_that_launches_nothing_may_synchronise(self):
        def stall(program):
            program.call("aclrtSynchronizeEvent", 300, thread=99)
            program.spend(1000)
        self.assertEqual(self.checks(stalled(stall))["synchronisations"]["outcome"], "absent")

    def test_blocking_launches(self):
        program = Program(ASCEND_LAUNCH_BLOCKING="1")
        for _ in range(5):
            program.kernel("Relu", 100)
            program.synchronise()
        checks = self.expect(program, "blocking_launches", 4 * LAUNCH)
        self.assertEqual(checks["synchronisations"]["outcome"], "absent")

    def test_sync_batch_norm_with_its_collective(self):
        def stall(program):
            with program.operator("SyncBatchNorm", line=12):
                program.spend(400)
                program.collective((4096, 50))
        self.expect(stalled(stall), "sync_batch_norm", 100 + LAUNCH + 50, line=12)

    def test_a_long_pause_outside_operators(self):
        self.expect(stalled(lambda program: program.spend(250_000)), "host_pauses", 250_000 - 300 + LAUNCH, line=99)
        for stall in in_range("aten::sort", 250_000), lambda program: program.spend(150_000):
            self.assertEqual(self.checks(stalled(stall))["host_pauses"]["outcome"], "absent")


def running(kernels):
    """Kernels as "Type:µs", which were launched in time. The second is of line 12."""
    program = Program()
    program.kernel("Relu", 1000)
    for kind, time in (kernel.split(":") for kernel in kernels.split()):
        program.kernel(kind, int(time), line=12)
    program.kernel("Relu", 100, line=99)
    return program


class Fusion(AdviceTest):
    def test_each_sequence_stakes_all_but_its_longest_kernel(self):
        for rule, kernels, time in (
                ("unfused_rms_norm", "Cast:70 Pows:130 ReduceMean:140 Add:10 Rsqrt:10 Mul:90 Cast:70 Mul:90", 470),
                ("unfused_rotary", "Mul:90 Slice:30 Neg:50 ConcatD:40 Mul:80 Add:60 Transpose:500", 260),
                ("unfused_attention",
                 "BatchMatMulV2:900 Muls:50 MaskedFill:60 Cast:20 SoftmaxV2:200 BatchMatMulV2:900", 130),
                ("unfused_swiglu", "Swish:80 MatMulV2:700 Mul:90", 80),
                ("unfused_swiglu", "Slice:20 Sigmoid:80 Mul:90 Mul:70", 170),
                ("unfused_geglu", "Gelu:80 Mul:90", 80),
                ("unfused_group_norm", "GroupNorm:200 Swish:80", 80),
                ("unfused_layer_norm", "Add:60 LayerNormV3:90", 60),
                ("unfused_clipping", "Add:2 Reciprocal:2 Mul:2 ClipByValueV2:2 Mul:50 Mul:50 Mul:40", 98),
                ("unfused_loss", "Cast:500 LogSoftmaxV2:900 NLLLoss:10", 510),
                ("unfused_loss", "Cast:600 ArgMaxWithValue:300 Sub:2 Less:2 Sub:700 Index:5 Exp:800 "
                                 "ReduceSum:300 Log:2 RealDiv:750 MatMulV2:900", 2650)):
            with self.subTest(kernels):
                checks = self.expect(running(kernels), rule, time, line=12)
                self.assertEqual({name: check["occurrences"] for name, check in checks.items()
                                  if name.startswith("unfused") and check["occurrences"]}, {rule: 1})

    def test_a_scale_behind_the_next_layer_is_no_gate(self):
        for columns, factor, outcome in (256, "256", "absent"), (1024, "64,1024", "measured"):
            program = running("")
            program.kernel("Gelu", 80, "64,1024", "64,1024")
            program.product(64, 1024, columns, 700)
            program.kernel("Mul", 90, f"64,{columns};{factor}", f"64,{columns}")
            self.assertEqual(self.checks(program)["unfused_geglu"]["outcome"], outcome)
        self.assertIn("unfused_geglu (a ceiling)\n", self.analyse("advice", self.export).stdout)

    def test_a_broken_or_fused_sequence_is_none(self):
        checks = self.checks(running("Pows:50 ReduceMean:50 Relu:50 Rsqrt:50 Mul:50 RmsNorm:50 Neg:50 Mul:50 Add:50 "
                                     "BatchMatMulV2:50 SoftmaxV2:50 TopKV2:50 BatchMatMulV2:50 Swish:50"))
        self.assertEqual([name for name, check in checks.items() if check["occurrences"]], [])

    def test_the_waits_for_the_launches_of_a_sequence_count(self):
        program = Program()
        for kind in "GroupNorm", "Swish":
            program.spend(200)
            program.kernel(kind, 50)
        check = self.expect(program, "unfused_group_norm", 50 + 200 + LAUNCH - 50)["unfused_group_norm"]
        self.assertEqual((check["compute_ms"], check["idle_ms"]), (0.05, 0.16))

    def test_an_exact_gelu_is_listed_without_a_cost(self):
        check = self.checks(running("Gelu:500"))["exact_gelu"]
        self.assertEqual((check["outcome"], check["ms"], check["own_ms"]), ("unmeasured", None, 0.5))

    def test_an_optimizer(self):
        def updating(name, *kinds):
            program = running("")
            with program.operator(f"Optimizer.step#{name}.step", line=12):
                for kind in kinds:
                    program.kernel(kind, 100)
            return program
        self.expect(updating("AdamW", "Mul", "Lerp", "Sqrt", "Addcdiv"), "unfused_optimizer", 300, line=12)
        for program in updating("NpuFusedAdamW", "Mul", "Lerp"), updating("AdamW", "Add", "ApplyAdamWV2"):
            self.assertEqual(self.checks(program)["unfused_optimizer"]["outcome"], "absent")


class Kernels(AdviceTest):
    def test_conversions(self):
        self.expect(running("Transpose:300 Relu:300 Cast:200 TransData:100"), "conversions", 600, line=12)
        self.assertIn("0.60 ms a step (30% of compute), in 3 kernels: 0.30 ms for Transpose in aten::op at train.py:12",
                      self.findings["conversions"]["text"])
        self.expect(running("Cast:10"), "conversions", 10)

    def test_conversions_from_totals_alone(self):
        (self.folder / "op_statistic.csv").write_text(
            "Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)\n"
            "0,MatMulV2,AI_CORE,10,7000,700,700,700,70\n0,TransData,AI_VECTOR_CORE,30,3000,100,100,100,30\n")
        checks = self.checks(self.folder)
        self.assertEqual((checks["conversions"]["ms"], checks["conversions"]["occurrences"]), (3, 30))
        self.assertEqual({check["outcome"] for name, check in checks.items() if name != "conversions"}, {"unchecked"})

    def test_an_awkward_product_is_held_against_a_good_one(self):
        def multiplying(time, good=True):
            program = running("")
            if good:
                program.product(1024, 1024, 1024, 100)
            program.product(2048, 1000, 1024, time, line=12)
            return program
        self.expect(multiplying(500), "awkward_shapes", 500 - 100 * 2000 / 1024, line=12)
        self.expect(multiplying(150), "awkward_shapes", 0)
        self.assertEqual(self.checks(multiplying(500, good=False))["awkward_shapes"]["outcome"], "unmeasured")

    def test_attention_of_an_awkward_head_size(self):
        program = running("")
        for size, time in (128, 400), (80, 700):
            query = f"1,16,1024,{size}"
            program.kernel("FlashAttentionScore", time, ";".join([query] * 3), query, 20, "MIX_AIC", line=12)
        self.expect(program, "awkward_shapes", 300, line=12)

    def test_blocks_that_leave_cores_idle(self):
        program = running("")
        program.product(256, 256, 256, 100)
        program.kernel("Relu", 800, blocks=50, state="static", line=12)
        program.kernel("Relu", 800, blocks=80, state="static")
        program.kernel("Relu", 15, blocks=1, state="static")
        program.kernel("Relu", 800, blocks=30)
        self.expect(program, "block_counts", 800 * 30 / 80, line=12)

    def test_a_kernel_that_keeps_no_pipe_busy(self):
        program = running("")
        program.kernel("Relu", 800, state="static", pipes=(0.2, 0.6), line=12)
        program.kernel("Relu", 800, state="static", pipes=(0.2, 0.9))
        program.kernel("Relu", 800, pipes=(0.1, 0.1))
        self.expect(program, "idle_pipes", 800 * (1 - 0.6 / 0.8), line=12)

    def test_conversions_that_a_fused_kernel_removes_are_no_second_finding(self):
        self.expect(running("Cast:500 LogSoftmaxV2:900 NLLLoss:10"), "unfused_loss", 510)
        self.assertEqual(self.checks(self.export)["conversions"]["shared_ms"], 0.5)
        self.assertNotIn("conversions", self.findings)


class Transfers(AdviceTest):
    def test_small_collectives_cost_their_overhead(self):
        program = running("")
        for _ in range(3):
            program.collective((MIB, 50), overhead=40, line=12)
        program.collective((32 * MIB, 1600), overhead=40)
        self.expect(program, "small_transfers", 3 * 40, line=12)

    def test_unaligned_transfers_cost_what_they_take_longer(self):
        def sending(time):
            program = running("")
            program.collective((16 * MIB, 800), (16 * MIB, 800))
            program.collective((16 * MIB, 800), (16 * MIB + 4, time), line=12)
            return program
        self.expect(sending(1200), "unaligned_transfers", 400, line=12)
        self.expect(sending(790), "unaligned_transfers", 0)

    def test_transfers_beside_a_product(self):
        def overlapping(time):
            program = running("")
            program.collective((16 * MIB, 800))
            begin = program.device
            program.product(256, 256, 256, time)
            program.collective((16 * MIB, 1400), start=begin, line=12)
            return program
        self.expect(overlapping(750), "transfer_contention", 600, line=12)
        self.expect(overlapping(2000), "transfer_contention", 0)

    def test_a_retransmission(self):
        program = running("")
        program.collective((4 * MIB, 200), rdma=True)
        program.collective((4 * MIB, 4_300_000), rdma=True, line=12)
        self.expect(program, "retransmissions", 4_300_000, line=12)


class Gains(AdviceTest):
    """The replay's gain is held against the same program with the remedy applied."""

    def assert_gain(self, rule, before, after, basis="replay"):
        self.checks(before)
        finding = only(each for each in self.summary(self.export)["findings"] if each["kind"] == rule)
        gained = max(before.host, before.device) - max(after.host, after.device)
        self.assertAlmostEqual(1000 * finding["gain_ms"], gained, delta=2 * LAUNCH)
        self.assertEqual(finding["gain_basis"], basis)
        return finding

    def test_of_a_loader(self):
        self.assert_gain("data_loader", stalled(in_range("enumerate(DataLoader)")), stalled(lambda program: None))

    def test_of_a_synchronisation(self):
        self.assert_gain("synchronisations", stalled(Host.item_and_then(200), lead=3000),
                         stalled(lambda program: program.spend(200), lead=3000))

    @staticmethod
    def paced(kinds, pace):
        program = Program()
        for kind in kinds * 20:
            program.spend(pace)
            program.kernel(kind, 50)
        return program

    def test_of_conversions_includes_their_launches(self):
        for pace in 0, 200:
            finding = self.assert_gain("conversions", self.paced(["Relu", "Cast", "Relu"], pace),
                                       self.paced(["Relu", "Relu"], pace))
            self.assertEqual(finding["ms"], 1)

    def test_of_a_fusion_is_a_bound(self):
        self.assert_gain("unfused_group_norm", self.paced(["GroupNorm", "Swish"], 0), self.paced(["GroupNorm"], 0),
                         "upper_bound")

    def test_the_answer_leads_with_the_cause_of_a_wait(self):
        self.checks(stalled(in_range("enumerate(DataLoader)")))
        said = " ".join(self.analyse(self.export).stdout.split())
        self.assertIn("while the host prepares work. Of that, 0.70 ms is lost to waits for the data loader.", said)
        self.assertIn("Next: Give the DataLoader more workers", said)


class Jobs(AdviceTest):
    def test_raw_data_database_and_text_give_the_same_costs(self):
        job = self.simulate("--layers", 1, "--slow-host", 10, "--stacks", "--world", 4)
        raw = self.checks(job)
        self.analyse(job)
        output = output_of(job)
        kernels = read_csv(output / "kernel_details.csv")
        casts = sum(float(row["Duration(us)"]) for row in kernels if row["Type"] == "Cast")
        self.assertAlmostEqual(raw["conversions"]["ms"], casts / 2 / 1000, places=4)
        self.assertEqual(raw["synchronisations"]["places"][0]["place"], "aten::item at pretrain.py:131")
        self.assertEqual(query(output / "analysis.db", "SELECT ms FROM Advice WHERE rule = 'data_loader'"),
                         [(raw["data_loader"]["ms"],)])
        for name, files in (("database", [only(output.glob("ascend_pytorch_profiler*.db"))]),
                            ("text", [output / "trace_view.json", output / "kernel_details.csv"])):
            (self.folder / name).mkdir()
            for file in files:
                shutil.copy(file, self.folder / name)
            checks = self.checks(self.folder / name)
            for rule in "data_loader", "synchronisations", "conversions", "unfused_loss", "small_transfers":
                self.assertAlmostEqual(checks[rule]["ms"], raw[rule]["ms"], places=3, msg=(name, rule))
                self.assertEqual([place["place"] for place in checks[rule]["places"]],
                                 [place["place"] for place in raw[rule]["places"]])

    def test_a_pipeline_whose_last_stage_has_the_head(self):
        job = self.simulate("--layers", 1, "--ranks", 4, "--tp", 1, "--pp", 2)
        findings = {finding["kind"]: finding for finding in self.summary(job)["findings"]}
        rows = [read_csv(path) for path in sorted(job.rglob("kernel_details.csv"))]
        first, last = (sum(float(row["Duration(us)"]) for row in rows[rank] if "hcom" not in row["Type"]) / 2000
                       for rank in (0, 2))
        finding = findings["unbalanced_stages"]
        self.assertAlmostEqual(finding["ms"], last - first, delta=0.03 * last)
        self.assertRegex(finding["text"],
                         r"the last stage \(ranks 2,3\) .* first stage \(ranks 0,1\).* of the head, and "
                         r".* unfused loss\. No rank is at fault.* part of its wait for other stages")
        self.assertFalse({"late_rank", "slow_kernels", "slow_link"} & set(findings))

    def test_stages_with_equal_work_are_balanced_though_one_is_slow(self):
        job = self.simulate("--layers", 1, "--ranks", 4, "--tp", 1, "--pp", 4, "--slow-kernel", "MatMulV2:2:2")
        kinds = [finding["kind"] for finding in self.summary(job, "--ranks", "0-2")["findings"]]
        self.assertIn("slow_kernels", kinds)
        self.assertNotIn("unbalanced_stages", kinds)


class Command(AdviceTest):
    def test_the_terminal_and_the_manual_name_every_rule(self):
        checks = self.checks(stalled(in_call("aclrtFree")))
        said = self.analyse("advice", self.export).stdout
        manual = (ROOT / "docs" / "advice.md").read_text(encoding="utf-8")
        self.assertEqual([rule for rule in checks if len(re.findall(rf"\b{rule}\b", said)) != 1], [])
        self.assertEqual([rule for rule in checks if f"`{rule}`" not in manual], [])
        self.assertRegex(said,
                         r"0\.700 +46\.1 +1\.000 +1  allocator_calls\n +0\.700 ms: aten::conv2d at train\.py:12\n")

    def test_of_several_captures_the_terminal_shows_the_largest_share(self):
        running("Cast:500").write(self.folder / "a_ascend_pt")
        running("Cast:900 Relu:7000").write(self.folder / "b_ascend_pt")
        said = self.analyse("advice", self.folder).stdout
        self.assertRegex(said, r"0\.500 +31\.1 .* conversions")
        self.assertIn("the worst of 2 devices", said)

    def test_a_capture_without_a_device_is_refused(self):
        run = self.analyse("advice", self.simulate("--layers", 1, "--cpu-only"), "--json", status=1)
        self.assertIn("no whole step with work on an NPU", json.loads(run.stdout)["error"])

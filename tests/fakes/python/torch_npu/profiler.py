import enum
import json
import os
import sys
import time
import types

ProfilerAction = enum.Enum("ProfilerAction", "NONE WARMUP RECORD RECORD_AND_SAVE")
ProfilerActivity = enum.Enum("ProfilerActivity", "CPU NPU")
ProfilerLevel = types.SimpleNamespace(Level0="Level0", Level1="Level1", Level2="Level2")
AiCMetrics = types.SimpleNamespace(AiCoreNone="ACL_AICORE_NONE", PipeUtilization="ACL_AICORE_PIPE_UTILIZATION",
                                   Memory="ACL_AICORE_MEMORY_BANDWIDTH")
_place = {}


def _log(text):
    with open(os.environ["FAKE_LOG"], "a") as log:
        log.write(f"{os.getpid()} {text}\n")


class _ExperimentalConfig:
    def __init__(self, profiler_level="Level0", aic_metrics="ACL_AICORE_PIPE_UTILIZATION", l2_cache=False, mstx=False,
                 data_simplification=True):
        self.given = {"level": profiler_level, "metrics": aic_metrics, "l2_cache": l2_cache, "mstx": mstx}


def tensorboard_trace_handler(dir_name=None, worker_name=None, analyse_flag=True, async_mode=False):
    _place.update(parent=dir_name, worker=worker_name or "host")
    return lambda _profile: analyse_flag and _log("VIOLATION: parsing in the job")


class profile:
    def __init__(self, *, activities, schedule, on_trace_ready, experimental_config, record_shapes=False,
                 profile_memory=False, with_stack=False, with_modules=False):
        if not sys.modules["torch_npu"].npu.is_initialized():
            _log("VIOLATION: the profiler takes device 0 before the script has set one")
        self.info = dict(experimental_config.given, activities=sorted(each.name for each in activities), steps=[],
                         shapes=record_shapes, memory=profile_memory, stack=with_stack, modules=with_modules)
        self.schedule, self.on_trace_ready = schedule, on_trace_ready
        self.step_num = 0
        self.current_action = schedule(0)
        self.folder = None

    def start(self):
        if self.folder:
            _log("VIOLATION: a profiler object is started twice")
        self.folder = os.path.join(_place["parent"], f"{_place['worker']}_{os.getpid()}_{time.time_ns()}_ascend_pt")
        os.makedirs(self.folder)

    def step(self):
        previous = self.current_action
        if previous in (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE):
            self.info["steps"].append(self.step_num)
        self.step_num += 1
        self.current_action = self.schedule(self.step_num)
        if previous is ProfilerAction.RECORD_AND_SAVE:
            os.mkdir(os.path.join(self.folder, "FRAMEWORK"))
            for name, content in (("profiler_info.json", self.info), ("profiler_metadata.json", {"trace_id": "T"})):
                with open(os.path.join(self.folder, name), "w") as file:
                    json.dump(content, file)
            self.on_trace_ready(self)
        elif previous is ProfilerAction.RECORD and self.current_action is not ProfilerAction.RECORD:
            _log("VIOLATION: an incorrect schedule")

    def stop(self):
        if self.current_action in (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE):
            _log("VIOLATION: stopped in the middle of a cycle")

    @classmethod
    def enable_profiler_in_child_thread(cls, **options):
        _log("child thread on")

    @classmethod
    def disable_profiler_in_child_thread(cls):
        _log("child thread off")

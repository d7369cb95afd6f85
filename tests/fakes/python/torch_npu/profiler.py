"""From Ascend/pytorch 90441fa55 and 89d88d456, below torch_npu/.

profiler/profiler.py: no entry point raises; it prints, and returns None. Without a handler the data goes to a folder
that is deleted. utils/_path_manager.py: a real path may hold only a few kinds of character.
csrc/profiler/profiler_mgr.cpp: errors of ACL profiling go only to CANN's log.
Faults: torch_npu_start and torch_npu_stop, which raise inside.
"""

import ctypes
import enum
import functools
import json
import os
import string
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


def _never_raises(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        try:
            return function(*args, **kwargs)
        except Exception as error:
            print(f"[ERROR] {function.__name__}: {error}")
    return call


def _fail_if(fault):
    if fault in os.environ.get("FAKE_FAULTS", "").split():
        raise RuntimeError(fault)


def _check_path(path):
    for letter in os.path.realpath(path):
        if letter not in string.ascii_letters + string.digits + string.whitespace + "./_-~":
            if not 0x4e00 <= ord(letter) <= 0x9fa5:
                raise RuntimeError(f"a path that is not valid: {path}")


class _ExperimentalConfig:
    def __init__(self, profiler_level="Level0", aic_metrics="ACL_AICORE_PIPE_UTILIZATION", l2_cache=False, mstx=False,
                 data_simplification=True):
        self.given = {"level": profiler_level, "metrics": aic_metrics, "l2_cache": l2_cache, "mstx": mstx}


@_never_raises
def tensorboard_trace_handler(dir_name=None, worker_name=None, analyse_flag=True, async_mode=False):
    _check_path(dir_name or ".")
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
        self.prof_if = types.SimpleNamespace(prof_path="")
        self.npu = sys.modules["torch_npu"].npu
        self.acl = self.config = None

    @_never_raises
    def start(self):
        if self.prof_if.prof_path:
            _log("VIOLATION: a profiler object is started twice")
        _fail_if("torch_npu_start")
        if not self.on_trace_ready:
            return
        folder = os.path.join(_place["parent"], f"{_place['worker']}_{os.getpid()}_{time.time_ns()}_ascend_pt")
        _check_path(folder)
        os.makedirs(folder, 0o750)
        self.prof_if.prof_path = folder
        if "NPU" in self.info["activities"]:
            self._start_acl(os.fsencode(folder))

    def _start_acl(self, folder):
        acl = ctypes.CDLL(os.environ["ASCEND_HOME_PATH"] + "/lib64/libascendcl.so")
        acl.aclprofCreateConfig.restype = ctypes.c_void_p
        if acl.aclprofInit(folder, ctypes.c_size_t(len(folder))) == 0:
            device = ctypes.byref(ctypes.c_uint32(self.npu.device))
            self.config = ctypes.c_void_p(acl.aclprofCreateConfig(device, 1, 0xFF, None, ctypes.c_uint64(0x801)))
            acl.aclprofStart(self.config)
            self.acl = acl

    def _stop_acl(self):
        acl, self.acl = self.acl, None
        if acl:
            acl.aclprofStop(self.config)
            acl.aclprofDestroyConfig(self.config)
            acl.aclprofFinalize()

    @_never_raises
    def step(self):
        previous, folder = self.current_action, self.prof_if.prof_path
        if previous in (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE):
            self.info["steps"].append(self.step_num)
        self.step_num += 1
        self.current_action = self.schedule(self.step_num)
        if previous is ProfilerAction.RECORD_AND_SAVE and folder:
            os.mkdir(os.path.join(folder, "FRAMEWORK"))
            self.npu.synchronize()
            self._stop_acl()
            _fail_if("torch_npu_stop")
            for name, content in (("profiler_info.json", self.info), ("profiler_metadata.json", {"trace_id": "T"})):
                with open(os.path.join(folder, name), "w") as file:
                    json.dump(content, file)
            self.on_trace_ready(self)
        elif previous is ProfilerAction.RECORD and self.current_action is not ProfilerAction.RECORD:
            _log("VIOLATION: an incorrect schedule")

    @_never_raises
    def stop(self):
        if self.current_action in (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE):
            _log("VIOLATION: stopped in the middle of a cycle")
        self._stop_acl()

    @classmethod
    def enable_profiler_in_child_thread(cls, **options):
        _log("child thread on")

    @classmethod
    def disable_profiler_in_child_thread(cls):
        _log("child thread off")

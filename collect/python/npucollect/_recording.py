"""One run of a framework's profiler, from warm-up to the raw files in the capture's folder.

Each run has a new profiler object, because one that was stopped cannot be trusted to start again. All calls must come
from the thread that made it.
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import json
import mmap
import os
import shutil
import sys
import threading
from typing import Any

from . import _caller_lines, _outcome, _staging
from ._library import warn

Settings = Any  # the JSON object of npucollect_settings()


class Recording:
    def __init__(self, api: Any, folder: str, step: int, warming_up: bool, **options: Any) -> None:
        self.folder = folder
        self.thread = threading.get_ident()
        self.warming_up = warming_up
        self._first_step = self._last_step = step
        self._actions = api.ProfilerAction
        self._action = self._actions.WARMUP if warming_up else self._actions.RECORD
        self._profiler = api.profile(schedule=lambda _step: self._action, **options)
        self._profiler.step_num = step
        self._profiler.start()

    def step(self, warming_up: bool) -> None:
        self._last_step += 1
        if self.warming_up:
            self._first_step = self._last_step
        self.warming_up = warming_up
        self._action = self._actions.WARMUP if warming_up else self._actions.RECORD
        self._profiler.step()

    def finish(self, keep: bool) -> bool:
        """Stop. True when something was saved."""
        if not self.warming_up:
            # Ending the way a schedule does spares the user the profiler's complaint about an unfinished cycle.
            self._profiler.current_action = self._actions.RECORD_AND_SAVE
            self._action = self._actions.NONE
            self._profiler.step()
        self._profiler.stop()
        return self._save(keep and not self.warming_up)

    def describe(self) -> str:
        steps = f"steps {self._first_step} to " if self._first_step < self._last_step else "step "
        return f"the operators of {steps}{self._last_step}"

    def _save(self, keep: bool) -> bool:
        raise NotImplementedError


def _common_options(settings: Settings) -> dict[str, bool]:
    return {"record_shapes": settings["record_shapes"], "profile_memory": settings["profile_memory"],
            "with_stack": settings["torch_prof_stack"], "with_modules": settings["torch_prof_modules"]}


class TorchRecording(Recording):
    """torch.profiler, whose raw form is its own trace."""

    def __init__(self, settings: Settings, folder: str, step: int, warming_up: bool) -> None:
        api = importlib.import_module("torch.profiler")
        options: dict[str, Any] = _common_options(settings)
        options["with_stack"] |= options["with_modules"]  # outside TorchScript, modules come with the Python frames
        if settings["child_threads"]:
            try:
                options["experimental_config"] = api._ExperimentalConfig(profile_all_threads=True)
            except (TypeError, AttributeError):
                warn("this release of PyTorch cannot record child threads")
        super().__init__(api, folder, step, warming_up, activities=[api.ProfilerActivity.CPU], **options)

    def _save(self, keep: bool) -> bool:
        if not keep:
            return False
        temporary = os.path.join(self.folder, "unfinished_trace.json")
        try:
            self._profiler.export_chrome_trace(temporary)
            with open(temporary, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as trace:
                if trace.find(b'"cpu_op"') < 0:  # a launcher imports torch too
                    return False
            if self._profiler.with_stack:
                _caller_lines.add_to_trace(self._profiler, temporary)
            os.chmod(temporary, os.stat(temporary).st_mode & 0o775)
            os.replace(temporary, os.path.join(self.folder, "torch_trace.json"))
            return True
        finally:
            for leftover in (temporary, temporary + ".tmp"):
                with contextlib.suppress(OSError):
                    os.remove(leftover)


def _experimental_config(api: Any, settings: Settings) -> Any:
    options = {"profiler_level": getattr(api.ProfilerLevel, f"Level{settings['level']}"),
               "l2_cache": settings["l2_cache"], "data_simplification": False}
    metrics = settings["aclprofAicoreMetrics"] or ("PipeUtilization" if settings["level"] else "AiCoreNone")
    if hasattr(api.AiCMetrics, metrics):
        options["aic_metrics"] = getattr(api.AiCMetrics, metrics)
    elif metrics != "AiCoreNone":
        warn(f"this release of torch_npu has no AI Core metrics named {metrics}")
    if settings["mstx"]:
        options["mstx" if "mstx" in inspect.signature(api._ExperimentalConfig).parameters else "msprof_tx"] = True
    return api._ExperimentalConfig(**options)


class NpuRecording(Recording):
    """torch_npu.profiler, with its parsing switched off. It names its own folder, whose content is then moved.

    None of its calls raises, so each stage is judged by what it left behind.
    """

    def __init__(self, settings: Settings, folder: str, step: int, warming_up: bool) -> None:
        self._api = importlib.import_module("torch_npu.profiler")
        self._options = _common_options(settings)
        self._staging = _staging.make(os.path.dirname(folder))
        self._child_threads = settings["child_threads"]
        wanted = {"CPU": settings["activity_cpu"], "NPU": settings["activity_npu"] and not settings["no_device"]}
        self._with_npu = wanted["NPU"]
        try:
            handler = self._api.tensorboard_trace_handler(self._staging, "npucollect", analyse_flag=False)
            if handler is None:
                raise RuntimeError(f"torch_npu refused to write in {self._staging}, or is older than 6.0.rc2")
            super().__init__(self._api, folder, step, warming_up, on_trace_ready=handler,
                             activities=[getattr(self._api.ProfilerActivity, name) for name in wanted if wanted[name]],
                             experimental_config=_experimental_config(self._api, settings), **self._options)
            if not os.listdir(self._staging):
                raise RuntimeError("torch_npu's profiler did not start; the job's output has its error")
        except BaseException:
            shutil.rmtree(self._staging, ignore_errors=True)
            raise
        self._original_thread_start = threading.Thread.start
        if self._child_threads:
            self._follow_new_threads()

    def _follow_new_threads(self) -> None:
        profile = self._api.profile
        if not hasattr(profile, "enable_profiler_in_child_thread"):
            warn("this release of torch_npu cannot record child threads")
            return

        def start(thread: threading.Thread) -> None:
            run = thread.run

            def recorded_run() -> None:
                profile.enable_profiler_in_child_thread(**self._options)
                try:
                    run()
                finally:
                    profile.disable_profiler_in_child_thread()

            if not self.warming_up:
                setattr(thread, "run", recorded_run)
            self._original_thread_start(thread)

        setattr(threading.Thread, "start", start)

    def _save(self, keep: bool) -> bool:
        if self._child_threads:
            setattr(threading.Thread, "start", self._original_thread_start)
        made = sorted(os.listdir(self._staging)) if os.path.isdir(self._staging) else []
        names = os.listdir(os.path.join(self._staging, made[-1])) if made else []
        if keep and made:
            self._move_in(os.path.join(self._staging, made[-1]))
        shutil.rmtree(self._staging, ignore_errors=True)
        if keep and self._with_npu and any(name.startswith("PROF_") for name in names):
            _outcome.write(self.folder, "acl", _outcome.CAPTURED, "CANN's profile, through torch_npu")
        elif keep and self._with_npu:
            _outcome.write(self.folder, "acl", _outcome.FAILED, "torch_npu left no PROF folder; see CANN's log")
        if keep and not any(name.startswith("profiler_info") for name in names):
            raise RuntimeError("torch_npu's profiler did not stop in order; the job's output has its error")
        return keep

    def _move_in(self, source: str) -> None:
        for name in os.listdir(source):
            theirs, ours = os.path.join(source, name), os.path.join(self.folder, name)
            if name == "profiler_metadata.json":
                with open(theirs, encoding="utf-8") as their_file, open(ours, encoding="utf-8") as our_file:
                    merged = {**json.load(their_file), **json.load(our_file)}
                with open(theirs, "w", encoding="utf-8") as their_file:
                    json.dump(merged, their_file, indent=2)
            shutil.move(theirs, ours)


def uses_torch_npu(settings: Settings) -> bool:
    """torch_npu's profiler runs ACL profiling, which cannot run beside mspti."""
    return "torch_npu" in sys.modules and not settings["uses_mspti"]


def may_begin(settings: Settings) -> bool:
    """torch_npu's profiler would otherwise take device 0 before the script has chosen its own."""
    return not uses_torch_npu(settings) or bool(sys.modules["torch_npu"].npu.is_initialized())


def begin(settings: Settings, folder: str, step: int, warming_up: bool) -> Recording:
    return (NpuRecording if uses_torch_npu(settings) else TorchRecording)(settings, folder, step, warming_up)

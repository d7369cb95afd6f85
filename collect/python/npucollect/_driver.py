"""Decides when the framework's profiler runs: within the library's capture, and there as the schedule says."""

from __future__ import annotations

import contextlib
import enum
import os
import sys
import threading
import time
from typing import Iterator, NamedTuple

from . import _exit, _library, _outcome, _recording
from ._library import c
from ._watcher import Watcher

STEPLESS_SECONDS = 30.0


class Phase(enum.Enum):
    IDLE = enum.auto()
    WARMUP = enum.auto()
    ACTIVE = enum.auto()


class Schedule(NamedTuple):
    wait: int
    warmup: int
    active: int
    repeat: int
    skip_first: int

    def at(self, step: int) -> tuple[Phase, int]:
        """The phase of a step, and the cycle that it is in."""
        cycle, place = divmod(step - self.skip_first, self.wait + self.warmup + self.active)
        if cycle < 0 or 0 < self.repeat <= cycle or place < self.wait:
            return Phase.IDLE, 0
        return (Phase.WARMUP if place < self.wait + self.warmup else Phase.ACTIVE), cycle


def _schedule_of(settings: _recording.Settings) -> Schedule | None:
    """None when the capture's own limits say how long to record."""
    if settings["has_schedule"]:
        return Schedule(**settings["schedule"])
    if settings["torch_prof_step_num"]:
        return Schedule(0, 0, settings["torch_prof_step_num"], 1, 0)
    limited = settings["profiler_step_num"] > 0 or settings["duration"] or settings["has_config"]
    return None if limited or settings["by_request"] else Schedule(**settings["schedule"])


class Driver:
    """Not thread-safe: the hook calls it under its lock."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self.step_number = 0
        self.has_optimizer = False
        self.first_forward_at: float | None = None
        self.recording: _recording.Recording | None = None
        self._capture = 0
        self._settings: _recording.Settings = None
        self._schedule: Schedule | None = None
        self._first_step = 0
        self._cycle = 0
        self._folder_is_taken = False

    def _follow_capture(self) -> None:
        capture = c.npucollect_capturing()
        if capture == self._capture:
            return
        self.finish()
        self._capture, self._folder_is_taken, self._first_step = capture, False, self.step_number
        self._settings = _library.settings() if capture else None
        if self._settings and self._settings["torch"] == "off":
            self._settings = None
        if self._settings and not any(self._settings[key] for key in ("has_config", "by_request", "delay")):
            self._first_step = 0  # it has been open from the start, however late we look
        self._schedule = _schedule_of(self._settings) if self._settings else None

    def _wanted(self) -> tuple[Phase, int]:
        if not self._settings:
            return Phase.IDLE, 0
        stepless = not self.has_optimizer and self.step_number == 0
        if stepless and self.first_forward_at is None and (self._schedule or self._settings["profiler_step_num"] > 0):
            return Phase.IDLE, 0  # step 0 has not begun
        if self._schedule is None:
            return Phase.ACTIVE, 0
        if stepless and self.first_forward_at is not None and not self._settings["has_schedule"]:
            recent = time.monotonic() - self.first_forward_at < STEPLESS_SECONDS
            return (Phase.ACTIVE if recent else Phase.IDLE), -1
        return self._schedule.at(self.step_number - self._first_step)

    def is_behind(self) -> bool:
        """Whether catch_up() has something to do."""
        if c.npucollect_capturing() != self._capture:
            return True
        if self._wanted()[0] is Phase.IDLE:
            return self.recording is not None
        return self.recording is None and _recording.may_begin(self._settings)

    def catch_up(self, stepped: bool = False) -> None:
        if self.recording and self.recording.thread != threading.get_ident():
            return
        self._follow_capture()
        phase, cycle = self._wanted()
        if self.recording and (phase is Phase.IDLE or cycle != self._cycle):
            # What was recorded for want of steps is not wanted once there are steps.
            self.finish(keep=self._cycle >= 0 or cycle < 0)
        if phase is Phase.IDLE:
            return
        if not self.recording:
            self._begin(phase, cycle)
        elif stepped and self.recording.warming_up:
            with self._watcher.absent():
                self.recording.step(phase is Phase.WARMUP)
        elif stepped:
            self.recording.step(phase is Phase.WARMUP)

    def _begin(self, phase: Phase, cycle: int) -> None:
        if not _recording.may_begin(self._settings):
            return
        if _is_helper_process():
            self._settings = None
            return
        _exit.arm()
        _tell_rank()
        if self._folder_is_taken:
            c.npucollect_next_folder()
        folder = _library.folder()
        self._cycle, self._folder_is_taken = cycle, False
        if folder is None:
            self._settings = None
            return
        with self._watcher.absent(), _failure_recorded(folder):
            self.recording = _recording.begin(self._settings, folder, self.step_number, phase is Phase.WARMUP)
        _outcome.write(folder, "torch", _outcome.FAILED, "the process ended while the profiler still held its data")

    def finish(self, keep: bool = True) -> None:
        if self.recording and self.recording.thread == threading.get_ident():
            recording, self.recording = self.recording, None
            _tell_rank()
            keep = keep and not _is_helper_process()
            with _failure_recorded(recording.folder):
                self._folder_is_taken = recording.finish(keep)
            if self._folder_is_taken:
                _outcome.write(recording.folder, "torch", _outcome.CAPTURED, recording.describe())
            elif keep and recording.warming_up:
                _outcome.write(recording.folder, "torch", _outcome.EMPTY,
                               f"no PyTorch operators were recorded: it ended in step {self.step_number}, in warm-up")
            else:
                _outcome.remove(recording.folder, "torch")


@contextlib.contextmanager
def _failure_recorded(folder: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _outcome.write(folder, "torch", _outcome.FAILED, f"PyTorch's profiler failed: {error!r}")
        raise


def _is_helper_process() -> bool:
    """torchrun and the workers of a DataLoader import torch too."""
    data = sys.modules.get("torch.utils.data")
    main = getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None) or os.path.basename(sys.argv[0])
    return (main in ("torchrun", "torch.distributed.run", "torch.distributed.launch") or
            (data is not None and data.get_worker_info() is not None))


def _tell_rank() -> None:
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        c.npucollect_set_rank(distributed.get_rank(), distributed.get_world_size())

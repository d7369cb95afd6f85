"""Finds the moments in an unchanged PyTorch script at which its profiler can be started, stepped and stopped.

A profiler belongs to the thread that started it, so everything happens on the script's own threads: after an
optimizer's step, or, in a script that makes none, between two bytecodes of the main thread. No error of ours reaches
the script: after the first one the hook stands down.
"""

from __future__ import annotations

import _thread
import ctypes
import functools
import importlib
import os
import sys
import threading
import time
import weakref
from types import FrameType
from typing import Any, Callable

import npucollect

from . import _exit, _library, _recording
from ._driver import Driver
from ._library import c, warn
from ._watcher import Watcher

STEP_PATIENCE_SECONDS = 2.0

# Inside these, PyTorch restores the thread's state on return, or is half imported.
UNSAFE_CODE = ("<frozen importlib", *(os.path.join("torch", part) for part in
                                      ("autograd", "profiler", "_dynamo", "_inductor", "_ops.py", "jit", "fx")))


class Hook(npucollect._Observer):
    def __init__(self) -> None:
        self._pending_call = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(self._between_bytecodes)
        self._inherited: list[object] = []
        self._forward_hook: Any = None
        self._depth = threading.local()
        self._leader: Callable[[], object] = lambda: None
        self._leader_has_stepped = False
        self._others_stepped: set[int] = set()
        self._script_steps = False
        self._reset()

    def _reset(self) -> None:
        self._watcher = Watcher(self._look)
        self._driver = Driver(self._watcher)
        self._lock = threading.Lock()
        self._owner = 0
        self._stood_down = False
        self._call_is_pending = False
        self._stepped_at = 0.0
        self._step_seconds = 0.0

    def _guarded(self, action: Callable[[], None], wait: bool = True) -> None:
        lock = self._lock
        if self._stood_down or self._owner == threading.get_ident() or not lock.acquire(wait):
            return
        self._owner = threading.get_ident()
        try:
            action()
        except Exception as error:
            self._stood_down = True
            warn(f"PyTorch's profiler failed: {error!r}; the job goes on without it")
        finally:
            self._owner = 0
            lock.release()

    def install(self) -> None:
        optimizer = importlib.import_module("torch.optim").Optimizer
        _wrap(optimizer, "__init__", after=self._optimizer_made)
        modules = importlib.import_module("torch.nn.modules.module")
        self._forward_hook = modules.register_module_forward_pre_hook(self._first_forward)
        profile = importlib.import_module("torch.autograd.profiler").profile
        for name in ("__enter__", "_prepare_trace"):
            _wrap(profile, name, before=self.script_profiles)
        npucollect._observer = self
        _exit.first.append(self._at_exit)
        os.register_at_fork(after_in_child=self._forked)
        self._watcher.start()

    def _forked(self) -> None:
        was_recording = self._driver.recording is not None or self._stood_down
        self._inherited.append(self._driver)  # its destructor would stop the parent's profiler
        self._reset()
        self._stood_down = was_recording
        if not was_recording:
            self._watcher.start()

    def _at_exit(self) -> None:
        self._guarded(self._driver.finish)
        self._stood_down = True

    def script_profiles(self, _profiler: object) -> None:
        def give_way() -> None:
            self._stood_down = True
            self._driver.finish()
            warn("the script starts a profiler of its own, so no more PyTorch operators are recorded")

        self._guarded(give_way)

    def started(self) -> None:
        self._guarded(self._driver.catch_up)

    def stopping(self) -> None:
        self._guarded(self._driver.finish)

    def step(self) -> None:
        self._script_steps = True
        self._step()

    def _step(self) -> None:
        def advance() -> None:
            self._remove_forward_hook()
            self._driver.step_number += 1
            self._driver.catch_up(stepped=True)

        now = time.monotonic()
        self._step_seconds = now - self._stepped_at if self._stepped_at else 0.0
        self._stepped_at = now
        _exit.arm()
        c.npucollect_step()
        self._guarded(advance)

    def _remove_forward_hook(self) -> None:
        hook, self._forward_hook = self._forward_hook, None
        if hook is not None:
            hook.remove()

    def _first_forward(self, _module: object, _inputs: object) -> None:
        def note() -> None:
            self._driver.first_forward_at = time.monotonic()
            self._driver.catch_up()

        if not _is_compiling():
            self._remove_forward_hook()
            self._guarded(note)

    def _optimizer_made(self, optimizer: Any) -> None:
        def note() -> None:
            self._remove_forward_hook()
            self._count_steps_of(type(optimizer))
            self._leader, self._leader_has_stepped = weakref.ref(optimizer), False
            self._driver.has_optimizer = True
            self._driver.catch_up()

        self._guarded(note)

    def _count_steps_of(self, kind: Any) -> None:
        """Wraps step() from outside, so that PyTorch's own range around it ends within the step."""
        inner = kind.step
        if getattr(inner, "_npucollect_counts", None) is inner:
            return

        @functools.wraps(inner)
        def step(optimizer: Any, *args: Any, **kwargs: Any) -> Any:
            if _is_compiling():
                return inner(optimizer, *args, **kwargs)
            depth = getattr(self._depth, "value", 0)
            self._depth.value = depth + 1
            try:
                result = inner(optimizer, *args, **kwargs)
            finally:
                self._depth.value = depth
            if depth == 0 and not self._script_steps and self._ends_a_step(optimizer):
                self._step()
            return result

        setattr(step, "_npucollect_counts", step)
        kind.step = step

    def _ends_a_step(self, optimizer: object) -> bool:
        """Of several optimizers the newest counts, unless another steps twice before it has stepped at all."""
        leader = self._leader()
        if optimizer is not leader:
            if leader is not None and (self._leader_has_stepped or id(optimizer) not in self._others_stepped):
                self._others_stepped.add(id(optimizer))
                return False
            self._leader = weakref.ref(optimizer)
        self._leader_has_stepped = True
        self._others_stepped.clear()
        return True

    def _look(self) -> bool:
        patience = max(STEP_PATIENCE_SECONDS, 2 * self._step_seconds)
        step_is_near = self._stepped_at and time.monotonic() - self._stepped_at < patience
        if not step_is_near and not self._call_is_pending:
            self._guarded(self._interrupt_if_behind, wait=False)
        return not self._stood_down

    def _interrupt_if_behind(self) -> None:
        if self._driver.is_behind():
            self._call_is_pending = True
            if ctypes.pythonapi.Py_AddPendingCall(self._pending_call, None) != 0:
                self._call_is_pending = False

    def _between_bytecodes(self, _argument: object) -> int:
        try:
            if _is_safe(sys._getframe()):
                self._guarded(self._driver.catch_up)
        except KeyboardInterrupt:
            _thread.start_new_thread(_thread.interrupt_main, ())
        finally:
            self._call_is_pending = False
        return 0


def _is_safe(frame: FrameType | None) -> bool:
    while frame is not None:
        if any(part in frame.f_code.co_filename for part in UNSAFE_CODE):
            return False
        frame = frame.f_back
    return True


def _is_compiling() -> bool:
    compiler = sys.modules.get("torch.compiler")
    return compiler is not None and hasattr(compiler, "is_compiling") and bool(compiler.is_compiling())


def _wrap(kind: Any, name: str, before: Callable[[Any], None] | None = None,
          after: Callable[[Any], None] | None = None) -> None:
    if not hasattr(kind, name):
        return
    inner = getattr(kind, name)

    @functools.wraps(inner)
    def method(instance: Any, *args: Any, **kwargs: Any) -> Any:
        if before and getattr(instance, "enabled", True):
            before(instance)
        result = inner(instance, *args, **kwargs)
        if after:
            after(instance)
        return result

    setattr(kind, name, method)


_hook = Hook()


def imported(name: str) -> None:
    """torch_npu may come first, since torch imports it by itself."""
    if name == "torch":
        _hook.install()
        return
    _exit.come_first()
    _wrap(importlib.import_module("torch_npu.profiler").profile, "start", before=_hook.script_profiles)
    settings = _library.settings()
    if settings and settings["torch"] != "off" and _recording.uses_torch_npu(settings):
        c.npucollect_yield_device()

"""torch_npu over the fake CANN. It logs what it is asked for, and what must never be asked.

From Ascend/pytorch 90441fa55 (7.3.0, for CANN 8.5) and 89d88d456 (26.0.0, for 9.0), torch_npu/__init__.py: it imports
torch first, and last registers an exit handler that resets the device and calls aclFinalize.
"""

import atexit
import contextlib
import ctypes
import os

with contextlib.suppress(ImportError):
    import torch
    torch.Tensor.npu = lambda tensor: npu.launch() or tensor

from . import profiler  # noqa: F401

__version__ = "2.7.1+fake"


def _cann(function, library="libascendcl.so"):
    """A preloaded library's function comes first, as it does for linked code."""
    return (getattr(ctypes.CDLL(None), function, None) or
            getattr(ctypes.CDLL(f"{os.environ['ASCEND_HOME_PATH']}/lib64/{library}"), function))


class npu:
    device = None
    is_shut_down = False

    @classmethod
    def is_initialized(cls):
        return cls.device is not None

    @classmethod
    def set_device(cls, device):
        cls.device = device
        _cann("aclrtSetDevice")(device)

    @classmethod
    def synchronize(cls):
        if cls.is_shut_down:
            raise RuntimeError("the runtime is finalised")

    @classmethod
    def launch(cls):
        if "libmspti.so" in os.environ.get("LD_PRELOAD", ""):
            _cann("fake_launch")(b"MatMul")


@atexit.register
def _shut_down():
    if npu.is_initialized():
        _cann("aclrtResetDevice")(npu.device)
        _cann("aclFinalize")()
        npu.is_shut_down = True

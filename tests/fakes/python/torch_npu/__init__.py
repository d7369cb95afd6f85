"""torch_npu's profiler interface over no device. It logs what it is asked for, and what must never be asked."""

import os

from . import profiler  # noqa: F401


class npu:
    _initialised = False

    @classmethod
    def is_initialized(cls):
        return cls._initialised

    @classmethod
    def set_device(cls, device):
        import ctypes
        cls._initialised = True
        if "ASCEND_HOME_PATH" in os.environ:
            ctypes.CDLL(os.environ["ASCEND_HOME_PATH"] + "/lib64/libascendcl.so").aclrtSetDevice(device)

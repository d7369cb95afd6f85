"""For npucollect --check: prints a module's version, or with --cpu or --npu makes a few steps."""

import importlib
import importlib.util
import sys

NOT_INSTALLED = 3
STEPS = 6


def print_version(name: str) -> None:
    if importlib.util.find_spec(name) is None:
        sys.exit(NOT_INSTALLED)
    print("version=" + importlib.import_module(name).__version__)


def make_steps(on_npu: bool) -> None:
    import npucollect
    torch = importlib.import_module("torch")
    npu = importlib.import_module("torch_npu").npu if on_npu else None
    if npu:
        npu.set_device(0)
        while npucollect._library.folder() is None and npucollect.capturing():
            pass  # the library answers once it has started profiling the device
    for _ in range(STEPS):
        matrix = torch.ones(64, 64).npu() if npu else torch.ones(64, 64)
        torch.mm(matrix, matrix).sum().item()
        npucollect.step()


if __name__ == "__main__":
    if sys.argv[1] in ("--cpu", "--npu"):
        make_steps(sys.argv[1] == "--npu")
    else:
        print_version(sys.argv[1])

"""npucollect puts this folder first on PYTHONPATH, so that Python runs this file before the script.

It waits for `import torch` and costs nothing until then. It must run under any Python 3 that the job starts.
"""

import os
import sys


def _run_hidden_sitecustomize() -> None:
    """Run the sitecustomize that this one hides, and let it have the name."""
    from importlib import machinery, util

    here = os.path.dirname(os.path.abspath(__file__))
    elsewhere = [folder for folder in sys.path if not os.path.abspath(folder).endswith(_OWN_FOLDER)]
    spec = machinery.PathFinder.find_spec("sitecustomize", [folder for folder in elsewhere if folder != here])
    if spec is not None and spec.loader is not None:
        module = util.module_from_spec(spec)
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


_OWN_FOLDER = os.path.join("npuprof", "python", "hook")

if sys.version_info >= (3, 7):
    import _npucollect_imports

    _npucollect_imports.watch()
_run_hidden_sitecustomize()

"""What the collector's tests share: a scratch folder, the fakes' environment, and ways to run and look."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import streams

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("BUILD", "build")).resolve()
FIXTURES = BUILD / "tests/collect"
NPUCOLLECT = BUILD / "bin/npucollect"
JOB = FIXTURES / "job"
HCCN_TOOL = FIXTURES / "hccn_tool"
TIMEOUT = 120

# A sanitized library cannot be loaded into a program that was built without the sanitizer.
needs_plain_build = unittest.skipIf(os.environ.get("SANITIZED"), "loads the library into other programs")


def words(*parts):
    """Strings are split at spaces; anything else is one word, and a list is its words."""
    result = []
    for part in parts:
        result += part.split() if isinstance(part, str) else part if isinstance(part, list) else [part]
    return [word if isinstance(word, bytes) else str(word) for word in result]


class CollectorTest(unittest.TestCase):
    maxDiff = None
    cann = "9.0"

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="npucollect-")).resolve()
        self.addCleanup(shutil.rmtree, self.scratch)
        self.out = self.scratch / "prof 数据"
        self.config = self.scratch / "settings.json"
        kept = ("PATH", "HOME", "TMPDIR", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")
        self.env = {name: os.environ[name] for name in kept if name in os.environ}
        self.env.update(FAKE_LOG=str(self.scratch / "fake.log"), FAKE_SWITCH=str(self.scratch / "switch"),
                        ASCEND_HOME_PATH=str(FIXTURES / f"cann-{self.cann}"), LD_LIBRARY_PATH=str(FIXTURES / "driver"),
                        PYTHONDONTWRITEBYTECODE="1")

    def tearDown(self):
        self.assertEqual([line for line in self.calls() if line.startswith("VIOLATION")], [])

    def spawn(self, *command, faults="", env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(words(*command), cwd=self.scratch, start_new_session=True, errors="replace",
                                   env={**self.env, "FAKE_FAULTS": faults, **(env or {})}, **options)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def finish(self, process, status=0, given=None):
        stdout, stderr = process.communicate(given, timeout=TIMEOUT)
        self.assertNotIn("Sanitizer", stderr or "")
        self.assertEqual(process.returncode, status, stderr)
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def execute(self, *command, status=0, **options):
        return self.finish(self.spawn(*command, **options), status)

    def start(self, *arguments, **options):
        return self.spawn(NPUCOLLECT, "-o", self.out, *arguments, **options)

    def collect(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT / 2
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.02)

    def touch(self, name):
        (self.scratch / name).touch()

    def wait_for(self, name):
        self.wait_until((self.scratch / name).exists)

    def configure(self, **settings):
        self.config.write_text(json.dumps(settings))

    def calls(self):
        log = self.scratch / "fake.log"
        return [line.split(" ", 1)[1].strip() for line in log.read_text().splitlines()] if log.exists() else []

    def folders(self, suffix="_ascend_pt"):
        found = [path.parent for path in self.out.glob(f"*{suffix}/npucollect.json")]
        return sorted(found, key=lambda folder: folder.name.rsplit(suffix)[0][-17:])

    def folder(self, suffix="_ascend_pt"):
        self.assertEqual(len(self.folders(suffix)), 1)
        return self.folders(suffix)[0]

    def records(self, name, only=None, suffix="_host"):
        """Of the first capture, and none while it is not there."""
        paths = [folder / name for folder in self.folders(suffix)[:1]]
        return streams.read(paths[0], only) if paths and paths[0].exists() else []

    def finished(self, suffix="_host"):
        return [manifest(folder)["stop_reason"] for folder in self.folders(suffix) if "end_ns" in manifest(folder)]


def manifest(folder):
    return json.loads((folder / "npucollect.json").read_text())


def metadata(folder):
    return json.loads((folder / "profiler_metadata.json").read_text())


def outcomes(folder):
    """The state and the text of each source."""
    found = {path.stem[len("outcome_"):]: json.loads(path.read_text()) for path in folder.glob("outcome_*.json")}
    return {source: (outcome["state"], outcome["text"]) for source, outcome in found.items()}


def span_names(folder):
    return [span.name for span in streams.read(folder / "events.bin", "span")]


def _state_and_parent(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rsplit(") ", 1)[1].split()[:2]
    except OSError:
        return "Z", 0


def is_alive(pid):
    return _state_and_parent(pid)[0] != "Z"


def parent_of(pid):
    return int(_state_and_parent(pid)[1])

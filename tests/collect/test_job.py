"""npucollect's command line, and that the job runs as it would without it."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness import (BUILD, JOB, NPUCOLLECT, CollectorTest, is_alive, manifest, metadata, needs_plain_build, parent_of,
                     span_names)


class PassThrough(CollectorTest):
    def test_status_stdin_and_stdout(self):
        job = self.start("--host-usage -- sh -c", ["cat; echo more; echo noise >&2; exit 42"], stdin=subprocess.PIPE)
        result = self.finish(job, 42, "given\n")
        self.assertEqual(result.stdout, "given\nmore\n")
        self.assertIn("noise\n", result.stderr)
        self.assertIn(f"Next: npuanalyse '{self.out}'", result.stderr)

    def test_death_by_a_signal_is_ours_too(self):
        self.collect("--host-usage --", JOB, "raise=15", status=-signal.SIGTERM)
        self.assertEqual(self.finished(), ["exit"])

    def test_signals_reach_the_job(self):
        script = "trap 'echo usr1; touch got' USR1; trap 'exit 9' TERM; touch ready; while :; do sleep 0.05; done"
        job = self.start("--device none -- sh -c", [script])
        self.wait_for("ready")
        job.send_signal(signal.SIGUSR1)
        self.wait_for("got")
        job.terminate()
        self.assertEqual(self.finish(job, 9).stdout, "usr1\n")

    def test_a_signal_arrives_once_whether_it_is_sent_to_us_or_to_the_group(self):
        """Real-time signals are queued, so none hides behind another. They come in the order of their numbers."""
        script = ("import signal as s\nboth = {s.SIGRTMIN, s.SIGRTMIN + 1}\ns.pthread_sigmask(s.SIG_BLOCK, both)\n"
                  "open('ready', 'w')\nprint(len(list(iter(lambda: s.sigwait(both), s.SIGRTMIN + 1))))")
        job = self.start("--device none --", [sys.executable, "-c", script])
        self.wait_for("ready")
        for send in (os.killpg, os.kill, os.killpg):
            send(job.pid, signal.SIGRTMIN)
        job.send_signal(signal.SIGRTMIN + 1)
        self.assertEqual(self.finish(job).stdout, "3\n")

    def test_control_c_arrives_once_and_the_terminal_is_readable(self):
        script = ("import signal, time\nseen = []\nsignal.signal(signal.SIGINT, lambda *_: seen.append(1))\n"
                  "line = input()\nopen('ready', 'w')\nwhile not seen: time.sleep(0.01)\n"
                  "time.sleep(0.4)\nprint(line, len(seen))")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        take_terminal = ["sh", "-c", f'exec "$@" <{os.ttyname(theirs)}', "sh"]
        job = self.spawn(take_terminal, NPUCOLLECT, "-o", self.out, "--host-usage --", [sys.executable, "-c", script])
        os.write(ours, b"typed\n")
        self.wait_for("ready")
        os.write(ours, b"\x03")
        self.assertEqual(self.finish(job).stdout, "typed 1\n")

    def test_the_signal_mask_and_descriptors_are_those_that_we_were_given(self):
        look = ["sh", "-c", "ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"]
        under_nohup = ["sh", "-c", "trap '' HUP; exec \"$@\" <&-", "sh"]
        collected = self.execute(under_nohup, NPUCOLLECT, "-o", self.out, "--host-usage --", look)
        self.assertEqual(collected.stdout, self.execute(under_nohup, look).stdout)

    def test_a_command_that_cannot_run(self):
        self.assertIn("cannot run no-such-job", self.collect("--device none no-such-job", status=127).stderr)
        self.collect("--device none --", self.scratch, status=126)

    def test_the_job_and_its_limits_outlive_the_supervisor(self):
        job = self.start("--host-usage --duration 3 --", JOB, "span=before touch=ready await=go until=0 span=after")
        self.wait_for("ready")
        self.wait_until(lambda: self.records("host_usage.bin"))
        job.kill()
        self.touch("go")
        self.finish(job, -signal.SIGKILL)  # returns when the job and the samplers have let go of stderr
        self.assertEqual(span_names(self.folder()), ["before"])
        self.assertEqual(manifest(self.folder())["stop_reason"], "time limit")
        self.assertEqual(self.records("host_usage.bin")[-1].type, "end")

    def test_no_sampler_is_left_behind(self):
        job = self.start("--host-usage --npu-memory --", JOB, "touch=ready await=go")
        self.wait_for("ready")
        children = [path.name for path in Path("/proc").glob("[0-9]*") if parent_of(path.name) == job.pid]
        self.touch("go")
        self.finish(job)
        self.assertEqual(len(children), 4)  # with the job and the witness of signals
        self.assertEqual([pid for pid in children if is_alive(int(pid))], [])


class CommandLine(CollectorTest):
    def test_wrong_usage_is_named(self):
        cases = {"--what": "unknown option --what", "--level 3 true": "from 0 to 2", "--steps": "needs N",
                 "--torch=1 true": "takes no value", "--schedule active=0 true": "active at least 1",
                 "--schedule naps=1 true": "wait=N", "--metadata x true": "KEY=VALUE", "--torch": "after --",
                 "--metadata-json x={ true": "expected JSON", "--max-size lots": "500M", "--device gpu true": "mspti",
                 "--worker-name a/b": "no '/'", "-n 0": "from 1 to 64", "--npu-memory-rate 99": "from 1 to 50",
                 "--activities gpu true": "cpu,npu", "--perf-call-graph lbr": "fp or dwarf",
                 "--steps 0 true": "least 1",
                 "--aic-metrics x true": "PipeUtilization", "--": "a command", "--config=": "expected FILE"}
        for arguments, message in cases.items():
            self.assertIn(message, self.collect(arguments, status=2).stderr)
        self.assertIn("UTF-8", self.collect("--domains", [b"\xff"], status=2).stderr)
        self.assertFalse(self.out.exists())

    def test_help_and_version(self):
        self.assertIn("-it, --interval-time SECONDS", self.execute(NPUCOLLECT, "--help").stdout)
        self.assertRegex(self.execute(NPUCOLLECT, "--version").stdout, r"^npucollect \d+\.\d+\.\d+\n$")

    def test_names_and_metadata(self):
        hostile = 'a "b" \\ $(touch x)\n'
        self.execute(NPUCOLLECT, [f"--output_path={self.out}", "--metadata", "note=" + hostile],
                     '--worker_name w1 --metadata-json=sizes=[1,2] --device=none --', JOB, "span=s")
        self.assertRegex(self.folder().name, r"^w1_\d+_\d{17}_ascend_pt$")
        self.assertEqual(metadata(self.folder()), {"note": hostile, "sizes": [1, 2]})
        self.assertEqual(self.folders("_host"), [])

    def test_a_shell_reads_the_suggested_command_as_it_was_meant(self):
        self.out = self.scratch / "bob's \"run\" $HOME\n\t`x`!"
        command = self.collect("--device none true").stderr.partition("Next: ")[2]
        read = self.execute(["bash", "-c", "npuanalyse() { printf '<%s>' \"$@\"; }; " + command]).stdout
        self.assertEqual(read, f"<{self.out}>")

    def test_default_folders(self):
        self.assertEqual(self.execute(NPUCOLLECT, "-q --device none true").stderr, "")
        self.execute(NPUCOLLECT, "--device none true", env={"ASCEND_WORK_PATH": "work"})
        for parent in ("profiling_data", "work/profiling_data"):
            self.assertEqual(len(list((self.scratch / parent).glob("*_host/profiler_metadata.json"))), 1)

    def test_a_bad_destination_fails_before_the_job(self):
        self.out.touch()
        self.assertIn(f"cannot write to {self.out}", self.collect("--host-usage touch ran", status=1).stderr)
        self.assertFalse((self.scratch / "ran").exists())

    def test_with_no_source_named_it_says_what_it_takes(self):
        said = self.collect("--sysroot", self.scratch, "--", JOB, env={"PATH": "/nowhere"}).stderr
        self.assertIn("capturing acl, torch, npu-memory, host-usage into", said)
        self.assertIn("not on this host: hccn, imc, perf", said)

    @needs_plain_build
    def test_an_installation_can_be_moved_anywhere(self):
        prefix = self.scratch / "my prefix"
        for part in ("bin", "lib", "share"):
            shutil.copytree(BUILD / part, prefix / part, symlinks=True, ignore=shutil.ignore_patterns("npuanalyse"))
        script = "import npucollect; npucollect.event('e'); print(npucollect.__file__, open('/proc/self/maps').read())"
        result = self.execute(prefix / "bin/npucollect", "-o", self.out, "--device acl", [sys.executable, "-c", script])
        self.assertIn(str(prefix / "share/npuprof/python/npucollect"), result.stdout)
        self.assertNotIn(str(BUILD / "lib"), result.stdout)
        self.assertNotIn("ld.so", result.stderr)
        self.folder()
        shutil.rmtree(prefix / "lib")
        self.assertIn("libnpucollect.so.0 is missing", self.execute(prefix / "bin/npucollect", "true", status=1).stderr)

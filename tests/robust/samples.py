"""Small intact inputs, as dicts of paths and bytes, for the fuzzers and for the tests that do damage."""

import functools
import gzip
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")

SIMULATIONS = {
    "small": "--world 2 --tp 1",
    "full": "--world 4 --ranks-per-host 2 --level 2 --stacks --shapes --memory --pmu --l2 --mstx --gc --op-attr "
            "--bandwidth --sys-io --interconnect",
    "graph": "--world 2 --tp 1 --steps 2 --graph --classic-ids --track-blocks --device-blocks --logical-streams --bare",
    "expanded": "--world 2 --ai-cpu-collectives --mc2 --wrap --level 2 --no-queue",
    "hwts": "--world 2 --tp 1 --platform 1 --generation G3 --level 2 --stacks --memory --pmu --bandwidth",
    "wide": "--world 2 --tp 1 --platform 15 --generation G4 --pmu --mstx --memory --bandwidth --sampler-layout 2",
    "compiled": "--world 2 --tp 1 --steps 3 --compiled-graph --step-ranges --host-sys --bare",
}

CONFIG_TOML = b"""title = "a \\u540d \\"b\\"" # comment
[perf]
threshold = 2.5e-2
ignores = ["cpu_idle_poll", '''two
lines''', 'c']
[other."x y".z]
when = 2026-01-02T03:04:05Z
table = {a = 0x1F, b.c = [true, -1_000, inf]}
[[list]]
text = \"\"\"a\\
  b\"\"\"
"""

SETTINGS_JSON = b"""{"enable": 1, "prof_dir": "~/prof", "profiler_level": "DETAILED", "domain": "Request; KVCache",
 "timelimit": 10, "profiler_step_num": "3", "acl_task_time": 2, "acl_prof_task_time_level": "L1;30",
 "host_system_usage_freq": -1, "npu_memory_usage_freq": 5, "aclDataTypeConfig": "ACL_PROF_ACL_API, ACL_PROF_L2CACHE",
 "aclprofAicoreMetrics": "ACL_AICORE_PIPE_UTILIZATION", "api_filter": "aclrt", "torch_prof_stack": true}"""

HCCN_ANSWERS = (
    b"packet statistics:\nmac_tx_total_oct_num:80000000000\nmac_rx_pfc_pkt_num : 0\nroce_new_pkt_rty_num:33\n",
    b"link status: UP\n[devid 0]link up count       : 2\n[devid 0]link down count     : 1\n",
    b"+---+\n| UdieID | PortID | Speed | PortType | Link Status |\n+---+\n| 0 | 4 | 200 | ETH | UP |\n+---+\n",
    b"0:4,1:9")

HCCN_CSV = (b"timestamp,npu_index,host_ip,mac_tx_total_oct_num,mac_rx_total_oct_num,mac_tx_total_pkt_num,"
            b"roce_tx_all_pkt_num,mac_rx_pfc_pkt_num,roce_new_pkt_rty_num\r\n"
            b"1700000000,0,host,80000000000,1000,5000000000,4294000000,0,7\r\n"
            b"1700000002.5,0,host,84000000000,\"2,001,000\",5001000000,500000,100,7\r\n"
            b"1700000007,0,host,8.9E+10,2001000,5003000000,1500000,100100,12\r\n")


def is_raw(path):
    return ("/data/" in path or "FRAMEWORK/" in path) and not path.endswith(".done")


def read_folder(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def write_folder(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@functools.lru_cache(maxsize=None)
def simulated(name, *switches):
    """One rank of one layer. The result is shared, so copy it before changing it."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-B", ROOT / "tests/tools/mkcapture", scratch, "--layers", "1", "--steps", "1",
                        *SIMULATIONS[name].split(), *switches], check=True, stdout=subprocess.DEVNULL)
        return {path: data for path, data in read_folder(Path(scratch)).items() if path != "truth.json"}


def unpacked(archive, below=""):
    with tarfile.open(archive) as tar:
        return {member.name.partition(below)[2] if below else member.name: tar.extractfile(member).read()
                for member in tar if member.isfile() and below in member.name}


def collected():
    """What npucollect wrote for a job on the fake vendor libraries."""
    return unpacked(ROOT / "testdata/collected/job.tar.xz")


@functools.lru_cache(maxsize=None)
def gpu_trace(style):
    """One simulated step on a GPU."""
    sys.path.append(str(ROOT / "tests/e2e"))
    from gpu_traces import Trace
    return json.dumps(json.loads(Trace(style, steps=1).text())).encode()


def torch_trace():
    """A real trace, cut down to a few events of each category."""
    trace = json.loads(gzip.decompress((ROOT / "testdata/torch/convnet_ddp_rank0.json.gz").read_bytes()))
    groups = {}
    for event in trace["traceEvents"]:
        groups.setdefault((event.get("cat"), event["ph"]), []).append(event)
    events = [event for group in groups.values() for event in group[:5]]
    starts = [trace.get("baseTimeNanoseconds", 0) + round(1000 * event["ts"]) for event in events if "dur" in event]
    return json.dumps({**trace, "traceEvents": events,
                       "callerLines": [number for start in starts for number in (start, 7)]}).encode()

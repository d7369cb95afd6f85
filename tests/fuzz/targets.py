"""The fuzz targets. Each names a runner of runners.c, the seeds that it starts from, and the files to mutate."""

import gzip
import json
import re
from dataclasses import dataclass
from typing import Callable

import archives
import samples
import service_seeds

# Short files make fast runs, and their heads still belong together.
SEED_BYTES = 6144


@dataclass
class Target:
    runner: str
    seeds: Callable  # gives a list of folders, each a dict of paths and bytes
    mutated: str = ""  # a regular expression that is searched for in each path


def heads(files, kept=""):
    """The side files, and the head of each raw file that matches."""
    return {path: data[:SEED_BYTES] if samples.is_raw(path) else data for path, data in files.items()
            if not path.endswith(".done") and (not samples.is_raw(path) or re.search(kept, path))}


def simulated(mutated, *names, kept=""):
    return Target("captures", lambda: [heads(samples.simulated(name), kept) for name in names], mutated)


def collected(mutated):
    return Target("captures", lambda: [{path: data for path, data in samples.collected().items()
                                        if re.search(mutated + r"|npucollect\.json", path)}], mutated)


def texts(runner, *seeds, name="file"):
    return Target(runner, lambda: [{name: seed() if callable(seed) else seed} for seed in seeds])


def vendor_database():
    files = samples.unpacked(samples.ROOT / "testdata/cases/synth-generation-g3.tar.xz", "/expected/")
    return [{path: data for path, data in files.items() if "ascend_pytorch_profiler" in path}]


def testdata(name, size=None):
    return lambda: (samples.ROOT / "testdata" / name).read_bytes()[:size]


def first_collectives(entries):
    """The first step, or without steps the first collectives. The two files must still agree on their traffic."""
    return dict(list(entries.items())[:1 if next(iter(entries), "").startswith("step") else 3])


def shortened(name, data):
    """A few rows of a table, or a few events of each kind in a trace."""
    if not name.endswith(".json"):
        return b"".join(data.splitlines(keepends=True)[:12])
    if name.startswith("communication"):
        return json.dumps(first_collectives(json.loads(data))).encode()
    if not data.startswith(b"["):
        return data[:SEED_BYTES]
    kinds = {}
    for event in json.loads(data):
        kinds.setdefault((event["pid"], event["ph"], event.get("cat"), *event.get("args", ())), []).append(event)
    return json.dumps([event for events in kinds.values() for event in events[:2]]).encode()


def exported(mutated, *parts, cases=("synth-mc2", "synth-bare-full")):
    """A seed for each part, a regular expression, with those of the vendor's text files of two cases that match."""
    def seeds():
        for case in cases:
            files = {path.split("/")[-1]: data for path, data in
                     samples.unpacked(samples.ROOT / f"testdata/cases/{case}.tar.xz", "/expected/").items()}
            for part in parts:
                yield {name: shortened(name, data) for name, data in files.items()
                       if re.search(part, name) and name.endswith((".csv", ".json"))}
    return Target("captures", lambda: [seed for seed in seeds() if seed], mutated)


SAMPLERS = r"/data/(hbm|llc|ddr|qos|nic|roce|pcie|hccs|netdev|stars_soc_profile|npu_m|lpm)"
HOST_SYSTEM = r"/data/host_"
GRAPHS = r"/data/.*(ts_track|graph_id_map|fusion_op_info|static_op_mem)"
TARGETS = {
    "capture": simulated("", *samples.SIMULATIONS),
    "side_files": Target("captures", lambda: [{**samples.simulated("small"), **heads(samples.simulated("small"))}],
                         r"\.json|_info(\.\d+)?$|\.log|\.done$"),
    "host_records": simulated("host/data/", "full", "graph", "expanded", kept="PROF"),
    "device_records": simulated(r"device_\d+/data/(?!hbm|llc|ddr|qos|nic|roce|pcie|hccs)", "full", "graph", "expanded",
                                "hwts", "wide", kept="PROF"),
    "samplers": simulated(SAMPLERS, "full", "hwts", "wide", kept=SAMPLERS),
    "host_system": simulated(HOST_SYSTEM + r"|host/info\.json", "compiled", kept=HOST_SYSTEM),
    "compiled_graphs": simulated(GRAPHS, "compiled", kept=GRAPHS + "|api_event|_dic|stars_soc"),
    "framework": simulated("FRAMEWORK", "full", "hwts", kept="FRAMEWORK"),
    "vendor_database": Target("captures", vendor_database),
    "collected_streams": collected(r"\.bin$"),
    "torch_trace": texts("captures", samples.torch_trace, lambda: gzip.compress(samples.torch_trace(), mtime=0),
                         name="job_ascend_pt/torch_trace.json"),
    "gpu_trace": texts("captures", *map(samples.gpu_trace, ("today", "old", "rocm")), name="gpu.json"),
    "service_databases": Target("captures", service_seeds.folders),
    "text_tables": exported("", "kernel_details|op_summary|task_time", "op_statistic|step_trace", "mem", r"\.csv"),
    "text_json": exported(r"\.json", r"trace_view|msprof_\d", "communication.*json",
                          r"trace_view|msprof_\d|kernel_details|op_summary|communication.json"),
    "text_links": exported("communication", "kernel_details|op_summary|communication", "step_trace|communication",
                           cases=("synth-level2", "synth-bare-full")),
    "hccn_csv": texts("captures", samples.HCCN_CSV, name="npu_0_details.csv"),
    "perf_text": texts("perf_text", testdata("perf/c_fp.txt", 2048), testdata("perf/c_dwarf_inlined.txt", 2048),
                       testdata("perf/c_user_ns_pidtid.txt", 2048), testdata("perf/c_fp-collapsed.txt")),
    "archive": texts("archive", archives.tar, archives.zip_file, lambda: gzip.compress(archives.tar(), mtime=0)),
    "toml": texts("toml", samples.CONFIG_TOML),
    "settings": texts("settings", samples.SETTINGS_JSON, samples.SETTINGS_JSON.decode().encode("utf-16")),
    "hccn_text": texts("hccn_text", *samples.HCCN_ANSWERS),
}

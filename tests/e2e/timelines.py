"""Reads what npuanalyse trace writes, in whole ns, and checks what a viewer needs of it."""

import gzip
import json
from collections import defaultdict
from decimal import Decimal


def ns(microseconds):
    return int(Decimal(microseconds) * 1000)


class Timeline:
    def __init__(self, path):
        data = path.read_bytes()
        document = json.loads(gzip.decompress(data) if path.suffix == ".gz" else data, parse_float=Decimal)
        self.metadata = document["metadata"]["npuprof"]
        self.origin = int(self.metadata["origin_ns"])
        self.events = document["traceEvents"]
        self.processes = {event["pid"]: event["args"]["name"] for event in self.named("process_name")}
        self.threads = {event["tid"]: event["args"]["name"] for event in self.named("thread_name")}
        self.slices = self.phase("X")
        for event in self.slices:
            event["start"] = ns(event["ts"])
            event["end"] = event["start"] + ns(event["dur"])

    def phase(self, phase):
        return [event for event in self.events if event["ph"] == phase]

    def named(self, name):
        return [event for event in self.phase("M") if event["name"] == name]

    def slices_of(self, process):
        return [event for event in self.slices if process in self.processes[event["pid"]]]

    def misnested(self):
        """The slices that outlast the one they begin in, or that begin in any on a device. Ties go by the file."""
        wrong, stacks = [], defaultdict(list)
        for event in sorted(self.slices, key=lambda event: event["start"]):
            stack = stacks[event["tid"]]
            while stack and stack[-1] <= event["start"]:
                stack.pop()
            is_flat = "(NPU" in self.processes[event["pid"]] and not self.threads[event["tid"]].endswith(
                ("marks", "turns"))
            if stack and (event["end"] > stack[-1] or (is_flat and event["end"] > event["start"])):
                wrong.append(event)
            stack.append(event["end"])
        return wrong

    def arrows(self):
        """For each arrow, its category and the slices that begin at its two ends."""
        at = {(event["tid"], event["start"]): event for event in self.slices}
        starts = {event["id"]: event for event in self.phase("s")}
        ends = self.phase("f")
        assert len(starts) == len(self.phase("s")) and sorted(starts) == sorted(event["id"] for event in ends)
        return [(end["cat"], *(at.get((event["tid"], ns(event["ts"]))) for event in (starts[end["id"]], end)))
                for end in ends]

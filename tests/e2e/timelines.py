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


def protobuf_fields(data):
    """The values of each field of a message: integers, or else bytes."""
    at, fields = 0, defaultdict(list)

    def varint():
        nonlocal at
        value = shift = 0
        while True:
            value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
            if data[at - 1] < 128:
                return value

    while at < len(data):
        number, wire = divmod(varint(), 8)
        value = 8 if wire == 1 else varint()
        if wire:
            value, at = data[at:at + value], at + value
        fields[number].append(value)
    return fields


def protobuf_slices(data):
    """The thread, start, end and name of each slice of a Perfetto trace, paired as trace.proto says."""
    threads, names, events, default = {}, {}, [], None
    for packet in map(protobuf_fields, protobuf_fields(data)[1]):
        for track in map(protobuf_fields, packet[60]):
            threads.update((track[1][0], protobuf_fields(thread)[2][0]) for thread in track[4])
        if packet[13]:
            names, default = {}, protobuf_fields(protobuf_fields(packet[59][0])[11][0])[11]
        for interned in packet[12]:
            names.update((name[1][0], name[2][0]) for name in map(protobuf_fields, protobuf_fields(interned)[2]))
        for event in map(protobuf_fields, packet[11]):
            if event[9] != [4]:
                events.append((packet[8][0], threads[(event[11] or default)[0]], [names[iid] for iid in event[10]]))
    stacks = defaultdict(list)
    for time, thread, name in sorted(events, key=lambda event: event[0]):
        if name:
            stacks[thread].append((time, name[0].decode()))
        else:
            start, name = stacks[thread].pop()
            yield thread, start, time, name

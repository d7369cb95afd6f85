"""Reads and writes the collector's streams as docs/capture-format.md describes them, sharing no code with it."""

import struct
from types import SimpleNamespace

HEADER = struct.pack("<HHI8sI", 0xC5A7, 0, 12, b"NPUPROF\n", 1)
TYPES = dict(enumerate("end dropped failure step span event gauge increment mspti counters".split(), 1))
MSPTI_SIZES = [0, 56, 56, 48, 56, 64, 56, 56, 24, 72, 48, 48, 48]


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, layout):
        values = struct.unpack_from("<" + layout, self.data, self.at)
        self.at += struct.calcsize("<" + layout)
        return values if len(values) > 1 else values[0]

    def text(self):
        return self.take(f"{self.take('H')}s").decode(errors="surrogateescape")


def _fields(kind, body):
    if kind == "end":
        return dict(time=body.take("q"))
    if kind == "dropped":
        return dict(count=body.take("Q"))
    if kind == "failure":
        return dict(time=body.take("q"), text=body.text())
    if kind == "step":
        return dict(zip(("time", "number", "tid"), body.take("qqI")))
    if kind == "counters":
        return dict(time=body.take("q"), device=body.take("i"), part=body.text(),
                    values={name: body.take("Q") for _ in range(body.take("H")) for name in [body.text()]})
    if kind == "mspti":
        raw = body.take(f"{MSPTI_SIZES[body.data[0]]}s")
        texts = []
        while body.at < len(body.data):
            texts.append(body.text())
        return dict(kind=raw[0], raw=raw, texts=texts)
    fields = dict(zip(("start", "end", "value", "tid", "level", "count"), body.take("qqdIHH")))
    fields.update(domain=body.text(), name=body.text(), attributes={})
    for _ in range(fields["count"]):
        value_type, key = body.take("B"), body.text()
        fields["attributes"][key] = body.text() if value_type == 2 else body.take("qd"[value_type])
    return fields


def read(path, only=None):
    """The whole records of a stream."""
    data = path.read_bytes()
    assert HEADER.startswith(data[:20]), path
    records, at = [], 20
    while at + 8 <= len(data):
        mark, number, size = struct.unpack_from("<HHI", data, at)
        assert mark == 0xC5A7
        size += 8
        if at + size > len(data):
            break
        if only in (None, TYPES[number]):
            body = Cursor(data[at + 8:at + size])
            records.append(SimpleNamespace(type=TYPES[number], **_fields(TYPES[number], body)))
            assert body.at == len(body.data)
        at += size
    return records


def record(kind, body):
    number = next(number for number, name in TYPES.items() if name == kind)
    return struct.pack("<HHI", 0xC5A7, number, len(body)) + body


def text(string):
    return struct.pack("<H", len(string.encode())) + string.encode()


def counters(time, device, part, values):
    return record("counters", struct.pack("<qi", time, device) + text(part) + struct.pack("<H", len(values)) +
                  b"".join(text(name) + struct.pack("<Q", value) for name, value in values.items()))


def write(path, records):
    path.write_bytes(HEADER + b"".join(records) + record("end", struct.pack("<q", 0)))

"""Simulated captures of awkward shapes, each made by rewriting some raw files of a small one to a given size."""

from struct import pack, unpack_from

PID = 41000


def field(tag, text):
    return pack("<HI", tag, len(text)) + text


def record(kind, body):
    return pack("<HI", kind, len(body)) + body


def op(start, end, name, stack=b""):
    fields = field(2, name) + (field(8, stack) if stack else b"")
    return record(1, pack("<qqqQQQQBB", start, end, -1, PID, PID, PID, 0, 0, 0) + fields)


def raw_file(capture, pattern):
    return next(capture.rglob(pattern))


def first_stamp(capture):
    return unpack_from("<q", raw_file(capture, "torch.op_range").read_bytes(), 6)[0]


def write(path, records):
    with path.open("wb") as file:
        file.writelines(records)


def deep_nesting(capture, count):
    """Every operator and every Python frame inside the one before."""
    now = first_stamp(capture)
    write(raw_file(capture, "torch.op_range"),
          (op(now + i, now + 2 * count - i, b"wrapper") for i in reversed(range(count))))
    write(raw_file(capture, "torch.python_tracer_func"),
          (pack("<QQQQB", now + i, PID, PID, 1, i >= count) for i in range(2 * count)))


def repeated_stacks(capture, count):
    """One operator in fifty of the count, each with one of a hundred stacks of 200 frames."""
    now = first_stamp(capture)
    stacks = [b";".join(b"model/layer.py(%d): forward" % (depth + kind) for depth in range(200)) for kind in range(100)]
    write(raw_file(capture, "torch.op_range"),
          (op(now + 300 * i, now + 300 * i + 200, b"aten::add", stacks[i % 100]) for i in range(count // 50)))


def host_head(level, kind, length, time):
    return pack("<HHIIIQ", 0x5A5A, level, kind, PID, length, time)


def launch_kernels(capture, times, ran):
    """One node call and task for each time, on as many streams as it takes; `ran` says which reach the device."""
    tick = unpack_from("<Q", raw_file(capture, "stars_soc.data.*.slice_0").read_bytes(), 8)[0]
    ids = [(2 + i // 60000, i % 60000) for i in range(len(times))]
    for old in [*capture.rglob("aging.*"), *capture.rglob("stars_soc.data.*")]:
        if not old.name.endswith("slice_0") or not any(kind in old.name for kind in ("api_", "task_track", "stars_")):
            old.unlink()
    write(raw_file(capture, "aging.api_event.*"),
          (pack("<HHIIIQQQ", 0x5A5A, 10000, 5, PID, 0, time, time + 4, 0) for time in times))
    write(raw_file(capture, "aging.compact.task_track.*"),
          (host_head(5000, 802, 24, time + 2) + pack("<HHHHQQ16x", 0, stream, task, 0, 0, 0)
           for time, (stream, task) in zip(times, ids)))
    write(raw_file(capture, "stars_soc.data.*"),
          (pack("<HHHHQ48x", end, 0x6BD3, stream, task, tick + (time - times[0]) // 2 + 3 * end)
           for i, (time, (stream, task)) in enumerate(zip(times, ids)) if ran(i) for end in (0, 1)))
    raw_file(capture, "torch.op_mark").unlink()


def unmatched_launches(capture, count):
    """Half of the launches have no device record."""
    now = first_stamp(capture)
    times = range(now, now + 10 * count, 10)
    write(raw_file(capture, "torch.op_range"), (op(time - 1, time + 5, b"aten::add") for time in times))
    launch_kernels(capture, times, lambda i: i % 2)


def many_steps(capture, count):
    """One step for each hundred of the count, with ten launches in each."""
    now = first_stamp(capture)
    steps = range(count // 100)
    times = [now + 1000 * step + 10 + 20 * i for step in steps for i in range(10)]
    write(raw_file(capture, "torch.op_range"),
          [*(op(time - 1, time + 5, b"aten::add") for time in times),
           *(op(now + 1000 * step, now + 1000 * step + 990, b"ProfilerStep#%d" % step) for step in steps)])
    launch_kernels(capture, times, lambda i: True)


def distinct_markers(capture, count):
    now = first_stamp(capture)
    write(raw_file(capture, "aging.additional.msproftx.slice_0"),
          (host_head(20500, 0, 232, now + i) + pack("<HH8xII", 1, 0, PID, PID)
           + pack("<20xQQQQi156s", now + i, now + i, i + 1000, 0, 0, b"request %d" % i) for i in range(count)))


def one_address(capture, count):
    now = first_stamp(capture)
    write(raw_file(capture, "torch.memory_usage"),
          (record(3, pack("<7qbbBBBQQ", 4096, now + 3 * i + event, -512 if event else 512, 512, 2048, 512, 1, 20, 0, 0,
                          event, 0, PID, PID)) for i in range(count) for event in range(3)))


BASE_SWITCHES = ("--seed", "1", "--steps", "1", "--layers", "1", "--level", "0", "--stacks", "--memory", "--mstx")
SHAPES = (deep_nesting, repeated_stacks, unmatched_launches, many_steps, distinct_markers, one_address)

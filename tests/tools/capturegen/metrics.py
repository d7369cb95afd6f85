"""The PMU metric groups that each chip offers, and the events that its profiler counts for them."""

from __future__ import annotations

from dataclasses import replace

from .hardware import CHIPS, Chip

_COMMON = {
    "ArithmeticUtilization": (0x49, 0x4A, 0x4B, 0x4C, 0x4D, 0x4E, 0x4F),
    "Memory": (0x15, 0x16, 0x31, 0x32, 0xF, 0x10, 0x12, 0x13),
    "MemoryL0": (0x1B, 0x1C, 0x21, 0x22, 0x27, 0x28, 0x29, 0x2A),
    "MemoryUB": (0x10, 0x13, 0x37, 0x38, 0x3D, 0x3E, 0x43, 0x44),
    "ResourceConflictRatio": (0x64, 0x65, 0x66),
}
_L2_CACHE = {"L2Cache": (0x500, 0x502, 0x504, 0x506, 0x508, 0x50A)}

# Beside the group that the chip's entry in CHIPS names.
OTHER_GROUPS = {
    1: _COMMON,
    4: _COMMON,
    5: {**_COMMON, **_L2_CACHE, "MemoryAccess": (0x32, 0x3D, 0x3E, 0x206, 0x20C, 0x50C, 0x50D, 0x50E)},
    7: {**_COMMON, **_L2_CACHE, "MemoryUB": (0x37, 0x38, 0x1A5, 0x1A6, 0x17F, 0x180, 0x191),
        "PipeUtilization": CHIPS[1].cube_events},
    15: {
        "ArithmeticUtilization": (0x323, 0x324),
        "Memory": (0x400, 0x401, 0x56F, 0x571, 0x570, 0x572, 0x707, 0x709),
        "MemoryL0": (0x304, 0x703, 0x306, 0x705, 0x712, 0x30A, 0x308),
        "MemoryUB": (0x3, 0x5, 0x70C, 0x206, 0x204, 0x571, 0x572),
        "ResourceConflictRatio": (0x540, 0x556, 0x502, 0x528),
        "L2Cache": (0x424, 0x425, 0x426, 0x42A, 0x42B, 0x42C),
    },
}
GROUP_NAMES = sorted({name for groups in OTHER_GROUPS.values() for name in groups})


def chip_counting(platform: int, group: str | None) -> Chip:
    chip = CHIPS[platform]
    if group is None:
        return chip
    events = OTHER_GROUPS[platform][group]
    return replace(chip, cube_metrics=group, vector_metrics=group, cube_events=events,
                   vector_events=events if chip.vector_events else ())

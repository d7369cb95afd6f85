"""Rewrites the tables of docs/troubleshooting.md from schemas/. `make troubleshooting` runs this."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GUIDE = ROOT / "docs/troubleshooting.md"
TEXT = r'\s*((?:"(?:[^"\\]|\\.)*"\s*)+)'


def entries(pattern, macro, texts):
    """Each use of the macro, as its two words and its texts."""
    source = "".join(path.read_text(encoding="utf-8") for path in sorted((ROOT / "schemas").glob(pattern)))
    found = re.findall(rf"^{macro}\((\w+),\s*([^,]+)," + ",".join([TEXT] * texts) + r"\)", source, re.M)
    if len(found) != len(re.findall(rf"^{macro}\(", source, re.M)):
        raise ValueError(f"a {macro} in schemas/{pattern} has a form that is not understood")
    return [(*entry[:2], *(ast.literal_eval(f"({text})").replace("|", "\\|") for text in entry[2:])) for entry in found]


def problems(wanted):
    return ["| Code | What is counted | Cause and remedy |", "|---|---|---|"] + [
        f"| `{code}` | {meaning[0].upper()}{meaning[1:]} | {advice} |"
        for code, severity, meaning, advice in sorted(entries("problems/*.def", "PROBLEM", 2)) if severity == wanted]


def amount(expression, unit):
    base, _, shift = expression.partition("<<")
    value = int(base) << int(shift or 0)
    return f"{value >> 20} MiB" if unit == "bytes" and value >> 20 else f"{value:,} {unit}"


def limits():
    return ["| What | At most | Beyond that |", "|---|---|---|"] + [
        f"| {subject} | {amount(value, unit)} | {beyond} |"
        for _, value, unit, subject, beyond in entries("limits.def", "LIMIT", 3)]


def current_guide():
    text = GUIDE.read_text(encoding="utf-8")
    for name, table in ("damage", problems("DAMAGE")), ("notes", problems("NOTE")), ("limits", limits()):
        start, end = f"<!-- {name}: make troubleshooting -->\n", f"<!-- end of {name} -->"
        text = text[:text.index(start) + len(start)] + "\n".join(["", *table, "", ""]) + text[text.index(end):]
    return text


if __name__ == "__main__":
    GUIDE.write_text(current_guide(), encoding="utf-8")

"""The shape of the sources: which folder may include which, no circles, no crowded folders, no use of vendor tables."""

import graphlib
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path, PurePosixPath

from support import BUILD, ROOT

BASE = ("schemas", "analyse/base")
MODEL = (*BASE, "analyse/model")
CAPTURE = (*MODEL, "analyse/capture")
READING = (*CAPTURE, "analyse/input/vendor_folders.h")
WRITING = (*MODEL, "export/core")
ALL_BELOW_ENGINE = (*CAPTURE, "analyse/input", "analyse/link", "analyse/rank", "analyse/vendor", "analyse/job",
                    "analyse/kernels", "analyse/memory",
                    "analyse/replay", "analyse/findings", "analyse/diff", "analyse/query", "analyse/serving", "export")

# What each folder may include besides itself. A folder stands for its subfolders too; the longest name counts.
# FOLDER/* is each subfolder of FOLDER, on its own.
MAY_INCLUDE = {
    "schemas": (),
    "analyse/base": ("schemas",),
    "analyse/model": BASE,
    "analyse/capture": MODEL,
    "analyse/input": CAPTURE,  # the list of formats, and what several of them share
    "analyse/input/*": READING,
    # Composite captures: torch_npu's holds a PROF folder, and npucollect's what any profiler that it ran has written.
    "analyse/input/torch_npu": (*READING, "analyse/input/cann"),
    "analyse/input/collected": (*READING, "analyse/input/cann", "analyse/input/torch_npu", "analyse/input/kineto",
                                "analyse/input/perf"),
    "analyse/link": MODEL,
    "analyse/rank": MODEL,
    "analyse/memory": MODEL,
    "analyse/kernels": (*MODEL, "analyse/link/kernel_sequence.h", "analyse/link/step_class.h", "analyse/rank"),
    "analyse/advice": (*MODEL, "analyse/kernels", "analyse/rank"),
    "analyse/serving": (*MODEL, "analyse/rank/accounting.h"),
    "analyse/page": (*MODEL, "analyse/rank/accounting.h"),
    "analyse/vendor": MODEL,
    "analyse/job": MODEL,
    "analyse/path": (*MODEL, "analyse/rank"),
    "analyse/replay": MODEL,
    "analyse/findings": (*MODEL, "analyse/replay/replay.h"),
    "analyse/diff": MODEL,
    "analyse/query": (*MODEL, "analyse/rank/accounting.h", "analyse/kernels/labels.h"),
    "analyse/engine": ALL_BELOW_ENGINE,
    "analyse/cli": (*ALL_BELOW_ENGINE, "analyse/engine"),
    "export/core": MODEL,
    "export/*": WRITING,
    "export/page": (*WRITING, "export/flame"),
    "collect/npucollect.h": (),
    "collect/common": ("schemas", "collect/npucollect.h"),
    "collect/library": ("schemas", "collect/npucollect.h", "collect/common"),
    "collect/supervisor": ("schemas", "collect/npucollect.h", "collect/common"),
}
# The folders whose object files are linked together.
PROGRAMS = {
    "npuanalyse": ("analyse", "export", "schemas"),
    "npucollect": ("collect/supervisor", "collect/common"),
    "libnpucollect": ("collect/library", "collect/common"),
}
PRODUCT = ("analyse", "collect", "export", "schemas")
MOST_SOURCES_IN_A_FOLDER = 25
OUR_PASSES = ("link.def", "rank.def", "kernels.def", "advice.def", "memory.def")

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)[">]', re.MULTILINE)


def files_below(folders, *suffixes):
    return sorted(path.relative_to(ROOT).as_posix() for folder in folders for path in (ROOT / folder).rglob("*")
                  if path.suffix in suffixes)


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def lies_in(path, folder):
    return f"{path}/".startswith(f"{folder}/")


def folders_open_to(name):
    """None if no rule has the file."""
    path = PurePosixPath(name)
    for folder in (path, *path.parents):
        if str(folder) in MAY_INCLUDE:
            return (str(folder), *MAY_INCLUDE[str(folder)])
        if folder != path and f"{folder.parent}/*" in MAY_INCLUDE:
            return (str(folder), *MAY_INCLUDE[f"{folder.parent}/*"])
    return None


def wrong_includes(name, source):
    allowed = folders_open_to(name)
    if allowed is None:
        return [f"{name} is in no folder of MAY_INCLUDE"]
    ours = (path for quote, path in INCLUDE.findall(source) if quote == '"' or path.split("/")[0] in PRODUCT)
    return [f"{name} includes {path}" for path in ours
            if ".." in path or not any(lies_in(path, folder) for folder in allowed)]


def circle_among(objects):
    """One circle, as lines that each name a symbol by which an object file needs the next; none if there is none."""
    listing = subprocess.run([os.environ.get("NM", "nm"), "-gPA", *objects], check=True, capture_output=True, text=True)
    symbols = re.findall(r"^(.+): (\S+) (\w)", listing.stdout, re.MULTILINE)
    homes = {symbol: file for file, symbol, kind in symbols if kind not in "Uuvw"}
    needs = {str(file): {} for file in objects}
    for file, symbol, kind in symbols:
        if kind == "U" and symbol in homes:
            needs[file][homes[symbol]] = symbol
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        return sorted(f"{user} needs {needs[user][home]} of {home}" for home, user in zip(circle, circle[1:]))
    return []


def crowded_folders(sources):
    counts = Counter(str(PurePosixPath(name).parent) for name in sources)
    return {folder: count for folder, count in counts.items() if count > MOST_SOURCES_IN_A_FOLDER}


def tables_read(source):
    """For each pass of a file of schemas/passes/, its name and the tables that it reads."""
    shared = "".join(re.findall(r"^#define .*\n", text_of("schemas/passes.def"), re.MULTILINE))
    macros = ("#define DERIVE(name, only, reads, writes) @name reads\n"
              "#define DECODE(name, only, kinds, reads, writes) @name reads\n")
    expanded = subprocess.run([*compiler(), "-E", "-P", "-x", "c", "-"], input=macros + shared + source, cwd=ROOT,
                              check=True, capture_output=True, text=True).stdout
    return [(name, tables) for name, *tables in (re.findall(r"\w+", each) for each in expanded.split("@")[1:])]


def vendor_reads(source):
    of_vendor = {table for name in files_below(["schemas/tables/vendor"], ".def")
                 for table in re.findall(r"^TABLE\((\w+)", text_of(name), re.MULTILINE)}
    return [f"{name} reads {table}" for name, tables in tables_read(source) for table in tables if table in of_vendor]


def compiler():
    return shlex.split(os.environ.get("CC", "cc"))


class IncludeTest(unittest.TestCase):
    maxDiff = None

    def test_the_sources_keep_the_rules(self):
        names = files_below(PRODUCT, ".c", ".h", ".def")
        self.assertTrue(names)
        self.assertEqual([line for name in names for line in wrong_includes(name, text_of(name))], [])

    def test_an_include_against_the_rules_is_found(self):
        for name, path in (("schemas/a.c", "analyse/base/b.h"), ("analyse/base/a.c", "analyse/model/b.h"),
                           ("analyse/capture/a.c", "analyse/input/cann/b.h"), ("analyse/capture/a.c", "../input/b.h"),
                           ("analyse/capture/a.c", "analyse/capture/../cli/b.h"), ("analyse/rank/a.c", "b.h"),
                           ("analyse/input/kineto/a.c", "analyse/input/cann/b.h"),
                           ("analyse/input/cann/join/a.c", "analyse/input/torch_npu/b.h"),
                           ("analyse/input/new/a.c", "analyse/input/newer/b.h"),
                           ("analyse/link/a.c", "analyse/rank/b.h"), ("analyse/rank/a.c", "analyse/vendor/b.h"),
                           ("analyse/engine/a.c", "analyse/cli/b.h"), ("analyse/cli/a.c", "collect/npucollect.h"),
                           ("export/csv/a.c", "analyse/capture/b.h"), ("export/csv/a.c", "export/db/b.h"),
                           ("export/flame/a.c", "export/page/b.h"), ("export/core/a.c", "export/csv/b.h"),
                           ("collect/library/a.c", "analyse/base/b.h"),
                           ("collect/library/a.c", "collect/supervisor/b.h"), ("analyse/cli/a.c", "tests/unit/b.h")):
            self.assertEqual(wrong_includes(name, f'#include "{path}"'), [f"{name} includes {path}"])

    def test_a_folder_without_a_rule_is_found(self):
        for name in ("analyse/new/a.c", "export/a.c"):
            self.assertEqual(wrong_includes(name, ""), [f"{name} is in no folder of MAY_INCLUDE"])


class CircleTest(unittest.TestCase):
    maxDiff = None

    def test_no_object_files_need_each_other(self):
        for program, folders in PROGRAMS.items():
            with self.subTest(program):
                objects = [(BUILD / "obj" / name).with_suffix(".o") for name in files_below(folders, ".c")]
                self.assertEqual(circle_among(objects), [])

    def test_a_circle_through_functions_and_data_is_found(self):
        sources = {"a": "int b(void); int a(void) { return b(); }",
                   "b": "extern int (*c)(void); int b(void) { return c(); }",
                   "c": "int a(void); int (*c)(void) = a;"}
        with tempfile.TemporaryDirectory() as folder:
            a, b, c = objects = [Path(folder, f"{name}.o") for name in sources]
            for path, source in zip(objects, sources.values()):
                subprocess.run([*compiler(), "-c", "-x", "c", "-", "-o", path], input=source, text=True, check=True)
            self.assertEqual(circle_among(objects),
                             [f"{a} needs b of {b}", f"{b} needs c of {c}", f"{c} needs a of {a}"])
            self.assertEqual(circle_among([a, b]), [])


class FolderSizeTest(unittest.TestCase):
    def test_no_folder_is_crowded(self):
        self.assertEqual(crowded_folders(files_below((*PRODUCT, "tests", "docs"), ".c")), {})

    def test_a_crowded_folder_is_found(self):
        sources = [f"{folder}/{number}.c" for folder, count in (("a", 25), ("a/b", 26)) for number in range(count)]
        self.assertEqual(crowded_folders(sources), {"a/b": 26})


class VendorTableTest(unittest.TestCase):
    maxDiff = None

    def test_our_passes_read_none(self):
        source = "".join(text_of(f"schemas/passes/{name}") for name in OUR_PASSES)
        self.assertIn("link_op_tree", dict(tables_read(source)))
        self.assertEqual(vendor_reads(source), [])

    def test_a_pass_that_reads_one_is_found(self):
        source = """#define TIMES "op_time "
                    DERIVE(reader, WITH(TRAIT_CANN), "task " TIMES
                           "kernel_detail", "step")
                    DERIVE(writer, ALWAYS, "task", "op_time")"""
        self.assertEqual(vendor_reads(source), ["reader reads op_time", "reader reads kernel_detail"])

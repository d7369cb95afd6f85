"""The benchmarks of npuanalyse. docs/performance.md says what they measure, and holds their figures.

usage: bench.py [headline] [own] [questions] [traces] [limits] [shapes] [cluster] [page] [large] [merge]
PEER is a command in which {dir} and {export} stand for a copy of the capture and for text or db.
CAPTURE is the folder of a capture of your own, for the part `own`.
"""

import filecmp
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import shapes
from long_jobs import count_collectives, repeat_collectives
from measure import bytes_below, floor_seconds, measure, median_run, remove

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
WORK = BUILD / "bench"
OUT = WORK / "out"
REPEATS = int(os.environ.get("REPEATS", "5"))
MB = 1e6
JANSSON_BYTES, PIECE_BYTES = 100_000_000, 1_000_000

FULL = "--seed 1 --world 8 --ranks-per-host 4 --layers 32 --micro-batches 16 --level 1 --stacks --shapes --memory --pmu"
MODES = {"text": ["--export", "text"], "db": ["--export", "db"], "--only trace": ["--only", "trace"]}
STAGE_GROUPS = ("decode", "link", "vendor", "rank", "kernels", "memory", "path", "page")
QUERIES = {
    "group by": "SELECT type, count(*), sum(duration_ns) FROM kernels GROUP BY type",
    "join on ids": "SELECT o.name, sum(k.duration_ns) FROM kernels k JOIN operators o ON o.id = k.operator_id "
                   "GROUP BY 1",
    "join on times": "SELECT count(*) FROM collectives c JOIN kernels k ON k.start_ns < c.end_ns "
                     "AND k.end_ns > c.start_ns",
}


def capture(name, switches):
    """Generates it once; the folder gets its name only when it is whole."""
    folder = WORK / name
    if not folder.exists():
        print(f"Generating the simulated capture {folder}", flush=True)
        partial = WORK / "partial"
        remove(partial)
        subprocess.run([sys.executable, "-B", ROOT / "tests/tools/mkcapture", partial, *switches], check=True,
                       stdout=subprocess.DEVNULL)
        partial.rename(folder)
    return folder


def benchmark_capture():
    return capture("benchmark", [*FULL.split(), "--steps", "8"])


def analyse(folder, *options, out=OUT, **settings):
    remove(out)
    return measure([BUILD / "bin/npuanalyse", folder, "-o", out, "--json", "--quiet", *options], **settings)


def typical(folder, *options):
    return median_run([analyse(folder, *options) for _ in range(REPEATS)])


def describe(run):
    return f"{run.wall:.2f} s wall, {run.cpu:.2f} s CPU ({run.user:.2f} user), {run.peak / MB:,.0f} MB peak"


def records_of(run):
    return sum(kind["records"] for each in json.loads(run.stdout)["captures"] for kind in each["inputs"])


def timings(run):
    seconds = Counter()
    for line in run.stderr.splitlines():
        if line.startswith("timing "):
            _, name, value = line.split()
            seconds[name] += float(value)
    return seconds


def stages(run):
    groups = Counter()
    for name, seconds in timings(run).items():
        group = name.split("_")[0]
        if not name.startswith(("chain.", "total_work", "longest_chain")):
            groups[group if group in STAGE_GROUPS else name] += seconds
    return ", ".join(f"{name} {seconds:.2f}" for name, seconds in groups.most_common() if seconds >= 0.01)


def parallelism(run):
    work, chain = (timings(run)[name] for name in ("total_work", "longest_chain"))
    return f"{work:.2f} s of work over a longest chain of {chain:.2f} s: {work / chain:.1f}"


def run_peer(folder, export):
    copy = WORK / "peer"
    remove(copy)
    shutil.copytree(folder, copy)
    run = measure([word.format(dir=copy, export=export) for word in shlex.split(os.environ["PEER"])])
    # The vendor's parser exits with 0 after most failures.
    for name in ("ascend_pytorch_profiler*.db", "kernel_details.csv" if export == "text" else "analysis.db"):
        if not any(copy.rglob(name)):
            raise SystemExit(f"the peer wrote no {name}, so its time means nothing")
    remove(copy)
    return run


def headline():
    folder = benchmark_capture()
    print(f"\nOne simulated rank, {bytes_below(folder) / MB:.0f} MB; medians of {REPEATS} runs")
    for mode, options in MODES.items():
        analyse(folder, *options)  # warms the caches
        runs = [analyse(folder, *options) for _ in range(REPEATS)]
        run, walls = median_run(runs), [each.wall for each in runs]
        timed = typical(folder, *options, "--timings")
        size = bytes_below(OUT)
        floors = []
        for _ in range(REPEATS):
            remove(OUT)
            floors.append(floor_seconds(WORK / "floor", size))
        floor = sorted(floors)[REPEATS // 2]
        print(f"{mode}: {describe(run)}, {records_of(run) / run.wall / 1e6:.2f} M records/s, "
              f"{size / MB:,.0f} MB written")
        print(f"    the runs took from {min(walls):.2f} to {max(walls):.2f} s")
        print(f"    seconds by stage: {stages(timed)}\n    {parallelism(timed)}")
        print(f"    {run.wall / floor:.1f} times the floor of {floor:.2f} s", flush=True)
        if os.environ.get("PEER") and mode in ("text", "db"):
            peer = run_peer(folder, mode)
            print(f"    {peer.wall / run.wall:.0f} times as fast as the peer: {describe(peer)}", flush=True)


def own_capture():
    if not os.environ.get("CAPTURE"):
        return
    folder = Path(os.environ["CAPTURE"])
    print(f"\n{folder}, {bytes_below(folder) / MB:.1f} MB; medians of {REPEATS} runs")
    for mode in ("text", "db"):
        run = typical(folder, *MODES[mode])
        print(f"{mode}: {run.wall * 1000:.1f} ms wall, {run.cpu * 1000:.1f} ms CPU", flush=True)
        if os.environ.get("PEER"):
            peer = median_run([run_peer(folder, mode) for _ in range(REPEATS)])
            print(f"    {peer.wall / run.wall:.0f} times as fast as the peer: {describe(peer)}", flush=True)


def questions():
    folder = benchmark_capture()

    def ask(verb, *words):
        return median_run([measure([BUILD / "bin/npuanalyse", verb, folder, *words]) for _ in range(REPEATS)])

    export = typical(folder, "--export", "db")
    print(f"\nQuestions, against {export.wall:.2f} s for the db export")
    for name, sql in QUERIES.items():
        run = ask("query", sql)
        print(f"query, {name}: {describe(run)}; {export.wall / run.wall:.1f} times as fast", flush=True)
    sizes = []
    for trace in (WORK / "job.json", WORK / "job.pftrace"):
        run = ask("trace", "-o", trace)
        sizes.append(trace.stat().st_size)
        trace.unlink()
        print(f"trace -o {trace.name}: {describe(run)}, {sizes[-1] / MB:.0f} MB, {sizes[-1] / sizes[0]:.2f} of JSON")


def head_of_trace(trace, part):
    """jansson needs ten times a trace's size in memory."""
    with trace.open("rb") as file, part.open("wb") as head:
        # In pieces, as the kernel counts this process's peak into that of every later child.
        for _ in range(JANSSON_BYTES // PIECE_BYTES - 1):
            head.write(file.read(PIECE_BYTES))
        last = file.read(PIECE_BYTES)
        head.write(last[:last.rindex(b', {"ph"')] + b"]")
    return part


def traces():
    analyse(benchmark_capture(), "--only", "trace")
    folder = WORK / "trace"
    remove(folder)
    folder.mkdir()
    trace = next(OUT.rglob("trace_view.json")).rename(folder / "trace_view.json")
    part = head_of_trace(trace, WORK / "part.json")

    def scan(reader, path):
        return median_run([measure([BUILD / "tests/scan_trace", reader, path]) for _ in range(REPEATS)])

    jansson = scan("jansson", part)
    if jansson.stdout != scan("scanner", part).stdout:
        raise SystemExit("the scanner and jansson count different events")
    size, rate = trace.stat().st_size, part.stat().st_size / jansson.cpu
    print(f"\nReading the {size / MB:.0f} MB trace; rates are per CPU second\n"
          f"jansson, the first {JANSSON_BYTES / MB:.0f} MB: {describe(jansson)}, {rate / MB:.0f} MB/s")
    for name, run in (("the scanner", scan("scanner", trace)), ("npuanalyse", typical(folder)),
                      ("npuanalyse --memory 96M", typical(folder, "--memory", "96M"))):
        print(f"{name}: {describe(run)}, {size / run.cpu / MB:.0f} MB/s, {size / run.cpu / rate:.1f} times jansson's",
              flush=True)
    part.unlink()
    remove(folder)


def require_same_files(expected, actual):
    names = sorted(str(path.relative_to(expected)) for path in expected.rglob("*") if path.is_file())
    _, different, missing = filecmp.cmpfiles(expected, actual, names, shallow=False)
    if different or missing:
        raise SystemExit(f"the outputs differ: {different + missing}")


def limits():
    folder = benchmark_capture()
    pairs = [(analyse(folder, "-j1"), analyse(folder, "-j2")) for _ in range(REPEATS)]
    one, two = (median_run(runs) for runs in zip(*pairs))
    print(f"\n-j1: {describe(one)}\n-j2: {describe(two)}; {one.wall / two.wall:.2f} times as fast")
    small = typical(folder, "-j2", "--memory", "96M")
    print(f"--memory 96M: {describe(small)}; {small.wall / two.wall:.2f} times as slow")
    capped = analyse(folder, "-j2", "--memory", "96M", data_limit=160 << 20)
    analyse(folder, out=WORK / "reference")
    require_same_files(WORK / "reference", OUT)
    remove(WORK / "reference")
    print(f"    with RLIMIT_DATA at 160 MiB: {describe(capped)}; the same bytes", flush=True)


def awkward_shapes():
    base = capture("small", shapes.BASE_SWITCHES)
    print("\nCPU seconds at sizes 100,000 and 1,000,000; linear growth is 10 times")
    for shape in shapes.SHAPES:
        seconds = []
        for count in (100_000, 1_000_000):
            folder = WORK / "shape"
            remove(folder)
            shutil.copytree(base, folder)
            shape(folder, count)
            seconds.append(min(analyse(folder, statuses=(0, 3)).cpu for _ in range(2)))
            remove(folder)
        small, big = seconds
        print(f"{shape.__name__:20} {small:6.2f} {big:6.2f} {big / small:6.1f} times", flush=True)


def small_ranks(ranks):
    return capture(f"ranks-{ranks}", f"--ranks {ranks} --tp 8 --pp 16 --layers 1".split())


def cluster():
    print("\nSmall simulated ranks")
    for ranks in (256, 1024):
        folder = small_ranks(ranks)
        whole = analyse(folder)
        again = [BUILD / "bin/npuanalyse", folder, "-o", OUT, "--quiet"]
        rerun = median_run([measure(again) for _ in range(REPEATS)])
        merge = median_run([measure([*again, "--merge", "--force"]) for _ in range(REPEATS)])
        print(f"{ranks:,} ranks, {records_of(whole):,} records in {bytes_below(folder) / MB:,.0f} MB: "
              f"{describe(whole)}, {bytes_below(OUT) / MB:,.0f} MB written")
        print(f"    the merge alone: {describe(merge)}\n    with nothing to do: {describe(rerun)}", flush=True)


def long_merges():
    print("\nThe merge of 256 simulated ranks whose collectives are repeated, with --memory 96M")
    folder = capture("ranks-256", "--ranks 256 --tp 8 --pp 16 --layers 1".split())
    for times in (30, 300):
        analyse(folder)
        size = repeat_collectives(BUILD, OUT, times)
        for mode in ("db", "text"):
            run = measure([BUILD / "bin/npuanalyse", folder, "-o", OUT, "--merge", "--force", "--export", mode,
                           "--memory", "96M", "--quiet"])
            collectives = count_collectives(OUT)
            print(f"{collectives:,} collectives, {size / MB:,.0f} MB of summaries, {mode}: {describe(run)}, "
                  f"{bytes_below(OUT / 'cluster_analysis_output') / MB:,.0f} MB written", flush=True)


def page():
    if not all(map(shutil.which, ("chromium", "firefox-esr", "npm"))):
        print("\nThe report is not measured: that needs chromium, firefox-esr and npm")
        return
    subprocess.run([ROOT / ".ci/javascript/install"], check=True)
    for name, folder in (("the benchmark capture", benchmark_capture()), ("1,024 ranks", small_ranks(1024))):
        report = Path(json.loads(analyse(folder, "--only", "summary").stdout)["report"])
        print(f"\nThe report of {name}, {report.stat().st_size / MB:.1f} MB", flush=True)
        subprocess.run(["node", ROOT / "tests/browser/usable.js", report, str(REPEATS)], check=True,
                       env={**os.environ, "NODE_PATH": str(ROOT / ".ci/javascript/node_modules")})


def large():
    base = typical(benchmark_capture())
    folder = capture("ten-times", [*FULL.split(), "--steps", "80"])
    print(f"\nTen times the capture, {bytes_below(folder) / MB:,.0f} MB, against {base.cpu:.2f} s of CPU time")
    for options in ([], ["--memory", "1G"]):
        run = median_run([analyse(folder, *options) for _ in range(min(REPEATS, 3))])
        print(f"{' '.join(options) or 'the default budget'}: {describe(run)}; {run.cpu / base.cpu:.1f} times the CPU "
              f"time, {run.user / base.user:.1f} times that outside the kernel", flush=True)


def main():
    parts = {"headline": headline, "own": own_capture, "questions": questions, "traces": traces, "limits": limits,
             "shapes": awkward_shapes, "cluster": cluster, "page": page, "large": large, "merge": long_merges}
    if not set(sys.argv[1:]) <= parts.keys():
        raise SystemExit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or ("headline", "own", "questions", "traces", "limits", "shapes", "cluster", "page"):
        parts[name]()
    remove(OUT)


if __name__ == "__main__":
    main()

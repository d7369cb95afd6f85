"""Jobs with many collectives, made from the results of a short one. They are fit only for --merge."""

import json
import subprocess


def repeat_collectives(build, results, times):
    summaries = sorted(results.rglob("npuanalyse_summary.bin"))
    subprocess.run([build / "tests/repeat_collectives", str(times), *summaries], check=True)
    for summary in summaries:
        path = summary.with_name("npuanalyse_manifest.json")
        manifest = json.loads(path.read_text())
        manifest["files"][summary.name] = summary.stat().st_size
        path.write_text(json.dumps(manifest))
    return sum(summary.stat().st_size for summary in summaries)

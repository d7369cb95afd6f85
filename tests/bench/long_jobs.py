"""Jobs with many collectives, made from the results of a short one. They are fit only for --merge."""

import json
import sqlite3
import subprocess
from contextlib import closing


def repeat_collectives(build, results, times):
    summaries = sorted(results.rglob("npuanalyse_summary.bin"))
    subprocess.run([build / "tests/repeat_collectives", str(times), *summaries], check=True)
    for summary in summaries:
        path = summary.with_name("npuanalyse_manifest.json")
        manifest = json.loads(path.read_text())
        manifest["files"][summary.name] = summary.stat().st_size
        path.write_text(json.dumps(manifest))
    return sum(summary.stat().st_size for summary in summaries)


def count_collectives(results):
    with closing(sqlite3.connect(str(results / "cluster_analysis_output/cluster_analysis.db"))) as database:
        sql = "SELECT count(*) FROM ClusterCommunicationTime WHERE hccl_op_name != 'Total Op Info'"
        return database.execute(sql).fetchone()[0]

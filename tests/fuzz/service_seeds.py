"""Small databases of each engine, in both of msServiceProfiler's layouts."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
import service_records as records  # noqa: E402


def database(process, fill):
    # Small pages hold little padding, so most mutations hit a row.
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA page_size=512")
        fill(process, db)
        return db.serialize()


def folders():
    return [{f"ms_service_{process.host}-{process.pid}.db": database(process, fill) for process in processes}
            for processes in (records.vllm(), records.mindie(inner=7), records.sglang(stream=True, ranks=2))
            for fill in (records.Process.fill, records.Process.fill_as_in_2025)]

"""SQLite outputs: the same tables, columns and rows once every id is replaced by what it refers to."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any, Iterator

from .rows import Rules, compare_rows, without_run_number, without_slivers

STRING_COLUMNS = {
    "CANN_API": "name",
    "COMMUNICATION_OP": "opName groupName algType opType",
    "COMMUNICATION_SCHEDULE_TASK_INFO": "name taskType opType",
    "COMMUNICATION_TASK_INFO": "name taskType groupName",
    "COMPUTE_TASK_INFO": "name taskType opType inputFormats inputDataTypes inputShapes outputFormats "
                         "outputDataTypes outputShapes attrInfo opState hf32Eligible gridDim blockDim",
    "HBM": "type",
    "LLC": "mode",
    "MEMORY_RECORD": "component",
    "MSTX_EVENTS": "message domainId",
    "NPU_MEM": "type",
    "NPU_OP_MEM": "operatorName type component",
    "OP_MEMORY": "name",
    "OSRT_API": "name",
    "PYTORCH_API": "name inputDtypes inputShapes",
    "QOS": "eventName",
    "SIO": "name",
    "TASK": "taskType",
    "TASK_PMU_INFO": "name",
}
READ_THROUGH_REFERENCES = ("STRING_IDS", "CONNECTION_IDS", "PYTORCH_CALLCHAINS")


class Database:
    """One file's tables, with ids resolved."""

    def __init__(self, path: Path) -> None:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as db:
            self.integrity = db.execute("PRAGMA integrity_check").fetchone()[0]
            indexes = db.execute("SELECT name FROM sqlite_master WHERE type = 'index' AND sql NOT NULL")
            self.indexes = {name for (name,) in indexes}
            self.columns: dict[str, list[str]] = {}
            self.tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
            for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").fetchall():
                cursor = db.execute(f'SELECT * FROM "{table}"')
                self.columns[table] = [column[0] for column in cursor.description]
                self.tables[table] = [dict(zip(self.columns[table], row)) for row in cursor]
        self._resolve_strings()
        self._resolve_connections()
        self._resolve_tasks()
        for row in self.tables["CommAnalyzerMatrix"] + self.tables["ClusterCommunicationMatrix"]:
            row["op_name"] = without_run_number(row.get("op_name"))

    def _replace(self, table: str, column: str, meaning: dict[Any, Any]) -> None:
        if column in self.columns.get(table, ()):
            for row in self.tables[table]:
                if row[column] is not None:
                    row[column] = meaning.get(row[column], "(refers to nothing)")

    def _resolve_strings(self) -> None:
        strings = {row["id"]: (row["value"],) for row in self.tables["STRING_IDS"]}
        for table, columns in STRING_COLUMNS.items():
            for column in columns.split():
                self._replace(table, column, strings)
        chains: dict[int, tuple[Any, ...]] = defaultdict(tuple)
        for row in sorted(self.tables["PYTORCH_CALLCHAINS"], key=lambda row: row["stackDepth"]):
            chains[row["id"]] += strings.get(row["stack"], (None,))
        self._replace("PYTORCH_API", "callchainId", chains)

    def _in_time_order(self, table: str, *identity: str) -> Iterator[tuple[dict[str, Any], tuple[Any, ...]]]:
        """Names each row as 'the nth with these values'."""
        seen: Counter[tuple[Any, ...]] = Counter()
        for row in sorted(self.tables[table], key=lambda row: (int(row["startNs"]), -int(row["endNs"] or 0))):
            key = tuple(row[column] for column in identity)
            seen[key] += 1
            yield row, (*key, seen[key])

    def _resolve_connections(self) -> None:
        calls: dict[Any, Any] = {}
        for table, label in (("CANN_API", "name"), ("MSTX_EVENTS", "message")):
            for row, name in self._in_time_order(table, "globalTid", label):
                calls.setdefault(row["connectionId"], name)
        for table in ("CANN_API", "MSTX_EVENTS", "TASK", "COMMUNICATION_OP"):
            self._replace(table, "connectionId", calls)
        links: dict[int, list[int]] = defaultdict(list)
        for row in self.tables["CONNECTION_IDS"]:
            links[row["id"]].append(row["connectionId"])
        for row, name in self._in_time_order("PYTORCH_API", "globalTid", "name"):
            for link in links.get(row["connectionId"], ()):
                calls[link] = calls.get(link, name)
        self._replace("PYTORCH_API", "connectionId",
                      {key: tuple(sorted(repr(calls.get(link)) for link in ids)) for key, ids in links.items()})

    def _resolve_tasks(self) -> None:
        tasks: dict[Any, Any] = {}
        for row, name in self._in_time_order("TASK", "deviceId", "streamId", "taskId", "contextId"):
            tasks.setdefault(row["globalTaskId"], name)
        operations = {row["opId"]: row["opName"] for row in self.tables["COMMUNICATION_OP"]}
        for table in self.columns:
            self._replace(table, "globalTaskId", tasks)
            self._replace(table, "opId", operations)


def compare_database(expected: Path, actual: Path, rules: Rules) -> Iterator[str]:
    """Further tables, trailing columns and META_DATA rows are allowed."""
    want, got = Database(expected), Database(actual)
    if got.integrity != "ok":
        yield f"integrity_check: {got.integrity}"
    if want.indexes - got.indexes:
        yield f"missing indexes: {sorted(want.indexes - got.indexes)}"
    for table, columns in want.columns.items():
        if table in rules.waived:
            continue
        if got.columns.get(table, [])[:len(columns)] != columns:
            yield f"{table}: want columns {columns}, got {got.columns.get(table)}"
            continue
        if table in READ_THROUGH_REFERENCES:
            continue
        sides: list[list[Any]] = [[[row[c] for c in columns] for row in side.tables[table]] for side in (want, got)]
        if table == "META_DATA":  # the vendor's ENV_VARIABLES describes the analysing process
            names = {name for name, _ in sides[0]} - {"ENV_VARIABLES"}
            sides = [[row for row in rows if row[0] in names] for rows in sides]
        elif table == "AICORE_FREQ":  # the vendor lists each change twice
            sides[0] = [list(row) for row in dict.fromkeys(map(tuple, sides[0]))]
        elif table == "OVERLAP_ANALYSIS":
            columns = ["deviceId and type", "startNs", "endNs"]
            sides = [without_slivers([((device, kind), start, end) for _, device, start, end, kind in rows], rules)
                     for rows in sides]
        yield from compare_rows(table, columns, sides[0], sides[1], rules)

"""The databases that msServiceProfiler leaves for vLLM's V1 engine, and the true latencies of the requests."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from random import Random
from typing import Any

from .batching import Entry, Request
from .hardware import MS, US
from .options import Options
from .serving import BLOCK, CACHE_BLOCKS, Iteration, Worker

Json = dict[str, Any]
SERVER_PID, ENGINE_PID = 40100, 40200
BATCH_TYPES = {"prefill": "Prefill", "decode": "Decode", "mixed": "Prefill,Decode"}


class Process:
    def __init__(self, pid: int, parent: int) -> None:
        self.pid, self.parent = pid, parent
        self.rows: list[tuple[int, int, str, str, Json]] = []

    def span(self, start: int, end: int, domain: str, name: str, arguments: Json) -> None:
        self.rows.append((start, end, domain, name, {**arguments, "type": 2 if end > start else 0}))

    def instant(self, time: int, domain: str, name: str, arguments: Json) -> None:
        self.span(time, time, domain, name, arguments)

    def write(self, options: Options, wall: int) -> None:
        folder = options.out / "Trace_Service"
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / f"ms_service_node-0-{self.pid}.db")) as db, db:
            db.execute("CREATE TABLE Meta(name TEXT, value TEXT, slice TEXT)")
            db.executemany("INSERT INTO Meta VALUES (?, ?, '')",
                           [("hostname", "node-0"), ("ppid", self.parent), ("dpRankId", 0)])
            db.execute("CREATE TABLE slice(id INTEGER PRIMARY KEY, timestamp INTEGER, duration INTEGER, name TEXT, "
                       "depth INTEGER, track_id INTEGER, cat TEXT, args TEXT, cname TEXT, end_time INTEGER, "
                       "flag_id TEXT, pid INTEGER, tid INTEGER)")
            db.executemany("INSERT INTO slice VALUES (NULL, ?, ?, ?, 0, ?, ?, ?, '', ?, '', ?, ?)", [
                (wall + start, end - start, name, self.pid, domain, json.dumps(arguments), wall + end,
                 self.pid, self.pid)
                for start, end, domain, name, arguments in sorted(self.rows, key=lambda row: row[1])])


def _inner(request: Request) -> str:
    return f"{request.id}-{request.id[-1:-9:-1]}"


def _described(entry: Entry) -> Json:
    return {"rid": _inner(entry.request), "iter": entry.iteration, "type": int(not entry.is_prefill),
            "num_scheduled_tokens": entry.tokens, "num_prompt_tokens": entry.request.prompt,
            "num_computed_tokens": entry.computed}


class Service:
    def __init__(self, options: Options) -> None:
        self.rng = Random(f"{options.seed} arrivals")
        self.server, self.engine = Process(SERVER_PID, 1), Process(ENGINE_PID, SERVER_PID)
        self.times: dict[Request, dict[str, int]] = defaultdict(dict)
        self.waiting = self.blocks = 0

    def arrive(self, requests: list[Request], earliest: int, latest: int) -> None:
        for request, time in zip(requests, sorted(self.rng.randrange(earliest, latest) for _ in requests)):
            self.waiting += 1
            self.times[request].update(arrived=time, queued=time + 100 * US)
            self.server.instant(time, "Engine", "httpReq", {"rid": request.id})
            self.server.instant(time + 5 * US, "Engine", "tokenize", {"rid": request.id})
            self.engine.instant(time + 100 * US, "Schedule", "Enqueue",
                                {"rid": _inner(request), "QueueSize=": self.waiting, "scope#QueueName": "WAITING"})

    def run(self, iteration: Iteration) -> None:
        batch, start, _, end = iteration
        engine, ids = self.engine, [_inner(entry.request) for entry in batch.entries]
        described = {"rid": [_described(entry) for entry in batch.entries], "batch_type": BATCH_TYPES[batch.kind]}
        if admitted := [entry.request for entry in batch.entries if entry.iteration == 0]:
            self.waiting -= len(admitted)
            for time, name, size, queue in ((start - 160 * US, "Enqueue", len(ids), "RUNNING"),
                                            (start - 150 * US, "Dequeue", self.waiting, "WAITING")):
                engine.instant(time, "Schedule", name,
                               {"rid": [_inner(r) for r in admitted], "QueueSize=": size, "scope#QueueName": queue})
            for request in admitted:
                self.times[request]["admitted"] = start - 150 * US
        used = sum(-(-(entry.computed + entry.tokens) // BLOCK) for entry in batch.entries)
        engine.instant(start - 130 * US, "Schedule.KVCache", "KVCacheStatus", {
            "rid": ids, "TotalBlocks=": CACHE_BLOCKS, "UsedBlocks=": used, "FreeBlocks=": CACHE_BLOCKS - used,
            "UsagePercent=": used / CACHE_BLOCKS, "AllocatedBlocks=": used - self.blocks})
        self.blocks = used
        engine.span(start - 250 * US, start - 120 * US, "Schedule", "batchFrameworkProcessing", described)
        engine.span(start - 100 * US, end + 50 * US, "Execute", "modelExec", {**described, "batch_size": batch.tokens})
        answered = [entry for entry in batch.entries if entry.yields_token]
        for entry in answered:
            request = entry.request
            self.times[request].setdefault("first", end + 200 * US)
            if entry.finishes:
                self.times[request]["last"] = end + 200 * US
                self.server.instant(end + 195 * US, "Engine", "httpRes", {
                    "rid": _inner(request), "recvTokenSize=": request.prompt, "replyTokenSize=": request.output})
        if answered:
            self.server.instant(end + 200 * US, "Engine", "detokenize", {"rid": [_inner(e.request) for e in answered]})

    def latencies(self) -> list[Json]:
        return [{"id": request.id, "prompt_tokens": request.prompt, "output_tokens": request.output,
                 "queue_ms": (t["admitted"] - t["queued"]) / MS, "ttft_ms": (t["first"] - t["arrived"]) / MS,
                 "tpot_ms": (t["last"] - t["first"]) / (request.output - 1) / MS,
                 "total_ms": (t["last"] - t["arrived"]) / MS} for request, t in self.times.items()]


def write(workers: list[Worker]) -> Json:
    """Write the databases, and return their entries in truth.json."""
    first = workers[0]
    service, previous = Service(first.options), 0
    for iteration in first.iterations:
        latest = iteration.start - 400 * US
        service.arrive(iteration.batch.arrived, latest - 50 * US if iteration.batch.after_pause else previous, latest)
        service.run(iteration)
        previous = iteration.start
    processes = [service.server, service.engine]
    for worker in workers:
        processes.append(process := Process(worker.rank.pid, ENGINE_PID))
        for batch, start, forward, end in worker.iterations:
            ids = [_inner(entry.request) for entry in batch.entries]
            process.span(start, end, "Execute", "modelRunnerExec", {"rid": [{"rid": id_} for id_ in ids]})
            process.span(*forward, "Execute", "forward", {"rid": ids})
    for process in processes:
        process.write(first.options, first.rank.clocks.wall)
    return {"requests": service.latencies(),
            "iterations": [{"class": batch.kind, "tokens": batch.tokens, "sequences": len(batch.entries),
                            "after_pause": batch.after_pause, "ms": (end - start) / MS}
                           for batch, start, _, end in first.iterations]}

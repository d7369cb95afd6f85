"""Writes msServiceProfiler's databases by hand, as the vendor's hooks for vLLM, SGLang and MindIE do. Times are ms."""

import json
import sqlite3
from contextlib import closing

EPOCH_NS = 1_767_000_000 * 10**9
WAITING, RUNNING = ({"scope#QueueName": name} for name in ("WAITING", "RUNNING"))


class Process:
    def __init__(self, pid, host="node-1", clock_ms=0, **meta):
        self.pid, self.host, self.clock_ms, self.meta = pid, host, clock_ms, meta
        self.rows = []

    def add(self, start, end, name, rid=None, more=(), domain="Any", **attributes):
        start, end = (EPOCH_NS + round((time + self.clock_ms) * 1e6) for time in (start, end))
        ids = {} if rid is None else {"rid": rid}
        self.rows.append((start, end, name, domain, {**ids, **dict(more), **attributes}))

    def at(self, time, name, rid=None, more=(), **attributes):
        self.add(time, time, name, rid, more, **attributes)

    def path(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"ms_service_{self.host}-{self.pid}.db"

    def fill(self, db):
        db.execute("CREATE TABLE Meta(name TEXT, value TEXT, slice TEXT)")
        db.executemany("INSERT INTO Meta VALUES (?, ?, '')", {"hostname": self.host, **self.meta}.items())
        db.execute("CREATE TABLE slice(id INTEGER PRIMARY KEY, timestamp INTEGER, end_time INTEGER, name TEXT, "
                   "cat TEXT, args TEXT)")
        db.executemany("INSERT INTO slice VALUES (NULL, ?, ?, ?, ?, ?)",
                       [(*row[:4], json.dumps(row[4])) for row in sorted(self.rows, key=lambda row: row[1])])
        db.commit()

    def fill_as_in_2025(self, db):
        """As C++ callers wrote it: ^ for each quote, no braces, and a comma at the end."""
        db.execute("CREATE TABLE Meta(name TEXT, value TEXT)")
        db.executemany("INSERT INTO Meta VALUES (?, ?)", {"hostname": self.host, **self.meta}.items())
        db.execute("CREATE TABLE Mstx(message TEXT, flag INTEGER, markId INTEGER, timestamp INTEGER, "
                   "endTimestamp INTEGER, pid INTEGER, tid INTEGER)")
        for start, end, name, domain, attributes in self.rows:
            text = json.dumps({**attributes, "domain": domain, "name": name}, separators=(",", ":"))
            db.execute("INSERT INTO Mstx VALUES (?, ?, 0, ?, ?, ?, ?)",
                       (text[1:-1].replace('"', "^") + ",", 1 + (end > start), start, end, self.pid, self.pid))
        db.commit()


def write(folder, processes, fill=Process.fill):
    for process in processes:
        with closing(sqlite3.connect(process.path(folder))) as db:
            fill(process, db)
    return folder


def sizes(prompt, output):
    return {"recvTokenSize=": prompt, "replyTokenSize=": output}


class Vllm:
    def __init__(self, worker=None):
        self.front, self.engine, self.worker = Process(100), Process(101), worker or Process(102)
        self.processes = [self.front, self.engine, self.worker]
        self.prompts = {}

    @staticmethod
    def inner(name):
        return f"{name}-0123abcd"

    def arrive(self, time, name, prompt):
        self.prompts[name] = prompt
        self.front.at(time, "httpReq", name)
        self.engine.at(time + 1, "Enqueue", self.inner(name), WAITING)

    def admit(self, time, name):
        self.engine.at(time, "Dequeue", [self.inner(name)], WAITING)

    def preempt(self, time, name):
        self.engine.at(time, "Dequeue", [self.inner(name)], RUNNING)
        self.engine.at(time, "Enqueue", [self.inner(name)], WAITING)

    def step(self, start, end, work, finished=(), usage=0.5):
        """Scheduled in the ms before `start`, and answered 1 ms after `end`. `work` has (computed, tokens) by name."""
        entries = [{"rid": self.inner(name), "iter": 0, "type": int(computed >= self.prompts[name]),
                    "num_scheduled_tokens": tokens, "num_prompt_tokens": self.prompts[name],
                    "num_computed_tokens": computed} for name, (computed, tokens) in work.items()]
        self.engine.at(start - 0.2, "KVCacheStatus", None, domain="Schedule.KVCache", more={
            "TotalBlocks=": 100, "FreeBlocks=": round(100 - 100 * usage), "UsagePercent=": usage,
            "AllocatedBlocks=": -2})
        self.engine.add(start - 1, start, "batchFrameworkProcessing", entries)
        self.engine.add(start, end, "modelExec", entries)
        self.worker.add(start + 0.5, end - 0.5, "forward", [entry["rid"] for entry in entries])
        for name, output in dict(finished).items():
            self.front.at(end + 0.9, "httpRes", self.inner(name), sizes(self.prompts[name], output))
        if answered := [self.inner(name) for name, done in work.items() if sum(done) >= self.prompts[name]]:
            self.front.at(end + 1, "detokenize", answered)


def vllm(worker=None):
    """A has a chunked prompt. B's prefill stalls it, and B is then preempted and computed again."""
    server = Vllm(worker)
    server.arrive(0, "A", 3000)
    server.admit(3.5, "A")
    server.step(4, 20, {"A": (0, 2000)})
    server.step(22, 30, {"A": (2000, 1000)})
    server.step(32, 36, {"A": (3000, 1)})
    server.arrive(33, "B", 500)
    server.admit(37.5, "B")
    server.step(38, 52, {"A": (3001, 1), "B": (0, 500)}, usage=0.99)
    server.preempt(53.5, "B")
    server.step(54, 58, {"A": (3002, 1)}, {"A": 4}, usage=0.9)
    server.admit(59.5, "B")
    server.step(60, 70, {"B": (0, 501)})
    server.step(72, 76, {"B": (501, 1)}, {"B": 3})
    return server.processes


def mindie(inner="A"):
    """One request of three tokens. The first httpRes only hands it on, and Execute ends before the batch runs."""
    front, worker = Process(200, npuBlockNum=200), Process(201)
    front.add(0, 0.1, "httpReq", "A")
    front.add(0.2, 0.5, "encode", "A", {"recvTokenSize=": 100})
    if inner != "A":
        front.at(0.6, "Link", more={"from": "A", "to": inner})
    front.at(2, "Enqueue", inner, status="waiting")
    front.at(4, "httpRes", "A")
    front.at(9, "Allocate", inner, {"deviceBlock=": 150}, domain="KVCache")
    for step, start in enumerate((10, 60, 110)):
        entries = [{"rid": inner, "iter": step, "num_scheduled_tokens=": 1 if step else 100}]
        front.add(start, start + 1, "BatchSchedule", entries, batchType=min(step, 1))
        front.add(start + 1, start + 2, "Execute", entries)
        worker.add(start + 5, start + 35, "forward", [{"rid": inner}], dp_rank="3")
        front.at(start + 44, "sendResponse", inner, endFlag=int(step == 2))
    front.at(156, "DecodeEnd", "A", {"replyTokenSize=": 3})
    return [front, worker]


def sglang(stream, ranks=1):
    """Two requests of one call, with three tokens each. Every rank schedules, and results come a step late."""
    front, schedulers = Process(300), [Process(301 + rank) for rank in range(ranks)]
    for name in "ab":
        front.at(0, "httpReq", "['a', 'b']")
        for time in (23, 33, 43) if stream else (43,):
            front.add(time - 0.5, time - 0.2, "detokenize", [name])
            front.at(time, "httpRes", name, stream=stream)
    for rank, scheduler in enumerate(schedulers):
        scheduler.clock_ms = rank / 10
        for name in "ab":
            scheduler.at(1, "Enqueue", name, WAITING)
            scheduler.at(3.05, "Dequeue", name, WAITING)
            scheduler.add(41, 41.5, "DecodeEnd", name, sizes(7, 3))
        for start, done, kind in (3, 22, "prefill"), (6, 32, "decode"), (23, 42, "decode"), (33, 52, "decode"):
            scheduler.add(start, start + 0.06, "batchFrameworkProcessing", ["a", "b"], batch_type=kind)
            scheduler.add(start + 1, start + 2, "modelExec", ["a", "b"], batch_type=kind)
            scheduler.add(start + 1.1, start + 1.9, "forward")
            scheduler.add(max(done - 6, start + 2.5), done, "postprocess", ["a", "b"], batch_type=kind)
    return [front, *schedulers]

"""Writes small PyTorch profiler traces and Nsight Systems exports, and reads their events back."""

import re
import sqlite3
from contextlib import closing
from json import dumps

from support.harness import babeltrace2, cutide

PID = 4321
EPOCH_NS = 1_790_000_000_000_000_000


class Digits:
    """A JSON number that is written as given: a float would lose digits."""

    def __init__(self, text):
        self.text = text


def to_json(document, **options):
    text = dumps(document, default=lambda digits: f"<digits {digits.text}>", **options)
    return re.sub(r'"<digits ([^>]*)>"', r"\1", text)


def entry(category, name, ts, dur, pid=PID, tid=PID, **args):
    return {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur,
            "args": args}


def gpu(category, name, ts, dur, device=0, stream=7, **args):
    return entry(category, name, ts, dur, device, stream, device=device, stream=stream, **args)


def kernel(ts, dur, name="k", **args):
    return gpu("kernel", name, ts, dur, **args)


def call(ts, dur, correlation, name="cudaLaunchKernel", **args):
    return entry("cuda_runtime", name, ts, dur, correlation=correlation, **args)


def annotation(name, ts, dur, **args):
    return entry("user_annotation", name, ts, dur, **args)


def kineto(path, entries, **header):
    path.write_text(to_json({"schemaVersion": 1, **header, "traceEvents": entries}, indent=1),
                    encoding="utf-8")
    return path


def training_trace():
    """One step on a GPU that is busy for 60 of 100 us: a copy of 20, a kernel of 50, 10 shared."""
    return {
        "schemaVersion": 1,
        "deviceProperties": [{"id": 0, "name": "Test GPU", "totalGlobalMem": 1 << 30, "numSms": 4}],
        "distributedInfo": {"backend": "nccl", "rank": 3, "pg_config": [{"ranks": [0, 1, 2, 3]}]},
        "traceEvents": [
            annotation("ProfilerStep#7", 1000, 200),
            entry("cpu_op", "aten::mm", 1010, 10, **{"Input Dims": [[2, 3], []], "grid": "n/a"}),
            call(1001, 2, 11, "cudaMemcpyAsync"),
            call(1012, 3, 12),
            {"ph": "s", "id": 12, "pid": PID, "tid": PID, "ts": 1012, "cat": "ac2g",
             "name": "ac2g"},
            gpu("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", Digits("1020.001"), 20, stream=8,
                correlation=11, bytes=400_000),
            kernel(Digits("1030.001"), 50, "gemm<float, 2> \u00e9", correlation=12, grid=[4, 2, 1],
                   block=[128, 1, 1]),
            gpu("gpu_memset", "Memset (Device)", Digits("1120.001"), 0, bytes=64),
            {"ph": "M", "name": "process_name", "pid": PID, "tid": 0, "args": {"name": "python3"}},
        ],
        "baseTimeNanoseconds": EPOCH_NS + 1,
    }


def global_id(pid=PID, thread=0):
    return 1 << 48 | pid << 24 | thread


def work(start, end, pid=PID, **columns):
    return {"start": start, "end": end, "deviceId": 0, "streamId": 7, "globalPid": global_id(pid),
            **columns}


def host(start, end, pid=PID, **columns):
    return {"start": start, "end": end, "globalTid": global_id(pid, pid), **columns}


def nsys(path, strings=None, epoch_ns=EPOCH_NS, **tables):
    """Each table is a list of rows. KERNEL stands for CUPTI_ACTIVITY_KIND_KERNEL, and so on."""
    activities = {"KERNEL", "MEMCPY", "MEMSET", "RUNTIME", "SYNCHRONIZATION", "CUDA_EVENT",
                  "OVERHEAD", "GRAPH_TRACE"}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA page_size = 512")
        database.execute("CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT)")
        database.executemany("INSERT INTO StringIds VALUES (?, ?)", (strings or {}).items())
        tables["TARGET_INFO_SESSION_START_TIME"] = [{"utcEpochNs": epoch_ns}]
        for name, rows in tables.items():
            name = f"CUPTI_ACTIVITY_KIND_{name}" if name in activities else name
            columns = list(dict.fromkeys(column for row in rows for column in row))
            database.execute(f"CREATE TABLE {name} ({', '.join(map(dumps, columns))})")
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})",
                                 [[row.get(column) for column in columns] for row in rows])
    return path


FIELD = re.compile(r'(\w+) = (?:\( "(\w+)" : container = \d+ \)|"((?:[^"\\]|\\.)*)"|(-?\d+))')


def events(*arguments):
    """What stock babeltrace2 prints, as a list of fields for each kind of event, with names."""
    found = {}
    for line in babeltrace2(*arguments, "--no-delta", errors="replace").stdout.splitlines():
        kind, payload = re.match(r"\[.*?\] cutide(?:_app)?:(\w+): (.*)", line).groups()
        found.setdefault(kind, []).append({
            key: int(number) if number else label or re.sub(r"\\(.)", r"\1", text)
            for key, label, text, number in FIELD.findall(payload)})
    names = {name["name_id"]: name["name"] for name in found.get("name", [])}
    for rows in found.values():
        for row in rows:
            if "name_id" in row:
                row["name"] = names[row["name_id"]]
    return found


def refusal(path):
    """The message with which `cutide report` refuses a file. It must name the file."""
    done = cutide("report", path, status=1)
    assert path.name in done.stderr and not done.stdout, done
    return done.stderr

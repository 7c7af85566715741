"""A morning's log as programs file it: a few messages, over and over, with other numbers, addresses and paths."""

import random
from datetime import UTC, datetime, timedelta

from scenarios.records.dates import write_date

# Each is one kind. Several differ in a single word, and so must not be taken for each other.
MESSAGES = [
    "Missing null check in {path}",
    "Missing bounds check in {path}",
    "Missing error handling in {path}",
    "Wrong return value in {path}:{number}",
    "Significant refactor of {path}",
    "Type error in {path}, line {number}",
    "Unused variable in {path}",
    "Job {number} lost its slot on worker-{small}",
    "Job {number} kept its slot on worker-{small}",
    "Job {number} waited {small}.{small} s in the dispatch queue",
    "Heartbeat from {host} timed out after {number} ms",
    "Heartbeat from {host} came out of order",
    "Cannot connect to {host}:{number}",
    "Cannot open {path}: permission denied",
    "Cannot open {path}: no such file",
    "Leaked {number} bytes at {pointer}",
    "Lock {pointer} held for {number} ms",
    "Used memory on worker-{small} is -{number}",
    "Pool counter is {number}, but its jobs hold {small}",
    "Snapshot {hash} does not match its checksum",
    "GET https://{host}/v1/jobs/{number} gave 502",
    "Array task {number}[{small}] was dispatched twice",
    "Licence count fell below zero after job {number}",
    "Reservation {number} outlived its job",
    "Preempted job {number} was never requeued",
    "Log line cut off at {number} characters in {path}",
    "调度队列 {number} 已满",
    "The REPL's `info worker all` printed {small} rows for {number} workers, and the summary line for the pool that"
    " follows them gave a different total again. It was filed by the nightly check.",
]
# Two more kinds, whose titles say nothing. Only the stack tells them apart.
CRASHES = [("queue_pop", "dispatch"), ("slot_release", "finish_job")]
KINDS = len(MESSAGES) + len(CRASHES)
_FILES = [f"src/{part}/{name}.c" for part in ("controller", "worker", "repl") for name in ("queue", "pool", "info")]
_REPORT = """The nightly run stopped

=={number}==ERROR: AddressSanitizer: heap-use-after-free on address {pointer}
    #0 {pointer} in {inner} {path}:{small}
    #1 {pointer} in {outer} src/main.c:{small}
"""


def _message(kind, path, chance):
    details = {
        "path": path,
        "number": chance.randint(100, 9999),
        "small": chance.randint(1, 64),
        "host": f"10.0.{chance.randint(0, 9)}.{chance.randint(1, 254)}",
        "pointer": hex(chance.getrandbits(44)),
        "hash": f"{chance.getrandbits(44):011x}0",
    }
    if kind < len(MESSAGES):
        return MESSAGES[kind].format(**details)
    inner, outer = CRASHES[kind - len(MESSAGES)]
    return _REPORT.format(inner=inner, outer=outer, **details)


def morning(count=500):
    """(kind, entry of a buglog.json) of each report, oldest first. Every kind occurs, by Zipf's law."""
    chance = random.Random(count)
    weights = [1 / rank for rank in range(1, KINDS + 1)]
    kinds = [*range(KINDS), *chance.choices(range(KINDS), weights, k=count - KINDS)]
    chance.shuffle(kinds)
    reports = []
    for number, kind in enumerate(kinds, start=1):
        path = chance.choice(_FILES)
        entry = {
            "id": f"bug-{number}",
            "timestamp": write_date(datetime(2026, 9, 1, tzinfo=UTC) + timedelta(minutes=number)),
            "error_message": _message(kind, path, chance),
            "file": path,
            "tags": ["auto-detected"],
        }
        reports.append((kind, entry))
    return reports

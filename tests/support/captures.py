"""Captures, scenarios and shorthands for the verification tests. The figures are bug-1800's."""

import io

from PIL import Image

from scenarios.bugs.editing import get_bug
from scenarios.cluster import Check, Cluster, Definition, Document, Flag, Match, ValType, Value, Worker
from scenarios.core.actor import Actor, Via
from scenarios.library.snapshots import get_scenario
from scenarios.runs.models.runs import Decision
from scenarios.runs.pastes import record_run
from scenarios.runs.signoffs import Statement, sign_off_run

TYPE = "resource type: value=X86_64"
MAXMEM = "resource maxmem: value=33182072832.000000 (30.90 GB)"
SLOTS = "resource slots: value=16.00 used=4.00"
MEM = "resource mem: value=20684476416.000000 (19.26 GB) used=87960930222080.000000 (80.00 TB)"
BARE_MEM = "resource mem: value=20684476416.00 used=87960930222080.00"
ZERO_TYPE = "resource type: total=0.00 available=0.00"


def worker(*lines, name="pc13v"):
    values = "".join(f"    {line}\n" for line in lines)
    return f"(sim) info worker {name}\nWorker {name} [ok]\n{values}(sim)\n"


GOOD = worker(TYPE, MAXMEM, SLOTS, MEM)
UNSCALED = worker(TYPE, MAXMEM, SLOTS, BARE_MEM)
SUMMED = "(sim) info resource cpus\nresource cpus: total=24.00 available=24.00\n(sim) "
JOB = "(sim) info job 7\njob 7: state=running\n  started=10:41:07 host=pc13v\n(sim)\n"

CONSUMABLE = frozenset({Flag.CONSUMABLE})
CLUSTER = Cluster(
    [
        Definition("type", ValType.STRING),
        Definition("bigmem", ValType.BOOLEAN),
        Definition("cpus", ValType.NUMERIC),
        Definition("maxmem", ValType.NUMERIC),
        Definition("slots", ValType.NUMERIC, CONSUMABLE),
        Definition("mem", ValType.NUMERIC, CONSUMABLE),
        Definition("licenses", ValType.NUMERIC, CONSUMABLE | {Flag.SHARED}, "Solver seats", 30),
    ],
    [
        Worker(
            "pc13v",
            {
                "type": Value.of("X86_64"),
                "maxmem": Value.of(33182072832),
                "slots": Value.of(16, 4),
                "mem": Value.of(20684476416, 87960930222080),
            },
        ),
        Worker("pc14v", {"cpus": Value.of(8), "bigmem": Value.of(True)}),
    ],
    {"licenses": Value.of(10, 3)},
)


def scenario(*checks, bugs=(), cluster=CLUSTER):
    return Document("sample", "A sample", bugs=tuple(bugs), cluster=cluster, checks=checks)


def by_format(command="info worker all", **keys):
    return Check(command, Match.FORMAT, **keys)


def image(kind="PNG"):
    data = io.BytesIO()
    Image.new("RGB", (320, 120), "teal").save(data, kind)
    return data.getvalue()


def judged(text, build, slug="bug-1800", **options):
    return record_run(get_scenario(slug), text, build, Actor("ci", Via.API), **options)[0]


def sign(run, verdict="verified", bug="bug-1800", **said):
    return sign_off_run(get_bug(bug), run, Statement(Decision(verdict), **said), Actor("editor", Via.PAGE))


def verification(bug="bug-1800"):
    return get_bug(bug).verification

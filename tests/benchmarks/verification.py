"""Judging large captures: python -m tests.benchmarks.verification [WORKERS...]

Times are of whole `xceweb verify` processes, which load the scenario, judge the capture and store the run.
Then come `xceweb diagnose` on a long log, and long outputs in which every line is wrong; with 0 as WORKERS, only those.
"""

import os
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx

from scenarios.cluster import Check, Cluster, Definition, Document, Flag, Order, Step, ValType, Value, Worker
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.quirks import quirks_of, stages_for
from scenarios.readers.scenario_writer import write_scenario
from scenarios.verification.judge import judge
from tests.benchmarks.timing import median_ms, timed_command
from tests.support.pastes import echoed
from tests.support.site import Site

SECONDS, MEGABYTES, PAGE_MILLISECONDS = 15, 1024, 200
LOG_LINES, LOG_SECONDS, LOG_MEGABYTES = 2_900_000, 15, 330
WRONG_LINES, WRONG_SECONDS = 2_000, 1
CONSUMABLE = frozenset({Flag.CONSUMABLE})
DEFINITIONS = [
    *(Definition(name, ValType.STRING) for name in ("type", "model", "rack", "kernel")),
    *(Definition(f"feature{n}", ValType.BOOLEAN) for n in range(4)),
    *(Definition(name, ValType.NUMERIC) for name in ("maxmem", "maxswap", "maxtmp")),
    *(Definition(name, ValType.NUMERIC, CONSUMABLE) for name in ("mem", "swp", "tmp", "slots")),
    *(Definition(f"metric{n}", ValType.NUMERIC, frozenset({Flag.DYNAMIC})) for n in range(25)),
]


def value(definition, worker, column):
    """No two figures are the same, so that no cache flatters the result."""
    if definition.valtype is not ValType.NUMERIC:
        return Value.of(f"kind-{worker % 7}" if definition.valtype is ValType.STRING else worker % 2 == 0)
    number = worker * 40 + column
    if definition.scale:
        return Value.of(2**35 // definition.scale + number, number + 2048 if definition.consumable else None)
    return Value.of(number / 4, 1 if definition.consumable else None)


def write_inputs(folder, size):
    workers = [
        Worker(f"node{n}", {each.name: value(each, n, column) for column, each in enumerate(DEFINITIONS)})
        for n in range(size)
    ]
    cluster, command = Cluster(DEFINITIONS, workers), "info worker all"
    document = Document("large", bugs=("bug-1800",), cluster=cluster, checks=(Check(command),))
    (folder / "large.yaml").write_text(write_scenario(document))
    for revision in ("expected", "before-1800", "before-1590"):
        lines = render(cluster, parse_command(command), stages_for(quirks_of(revision)))
        (folder / f"{revision}.txt").write_text(
            "\n".join([f"(sim) {command}", *(line.text for line in lines), "(sim) "])
        )


def measure(site, revision):
    arguments = ("verify", "large", site.folder / f"{revision}.txt", "--build", revision)
    return timed_command(site, *arguments, expect=[0 if revision == "expected" else 1])


def diagnose_a_log():
    """Whether it misses its target. The one line that matters is the last, so that all must be read."""
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
        with (site.folder / "log.txt").open("w") as log:
            log.writelines(f"tick {n}: idle\n" for n in range(LOG_LINES))
            log.write("resource mem: value=20684476416.00 used=4096.00\n")
        wall, memory = timed_command(site, "diagnose", site.folder / "log.txt", expect=[1])
    print(f"diagnose, {LOG_LINES:,} log lines: {wall:.1f} s, {memory:.0f} MB")
    return wall > LOG_SECONDS or memory > LOG_MEGABYTES


def wrong_outputs(size):
    """Steps that expect `size` lines, each with an output that is as hard to align as any."""
    jobs = [f"job {n}: state=running host=n{n % 50}" for n in range(size)]
    pending = [line.replace("running", "pending") for line in jobs]
    passages = [line for n, job in enumerate(jobs) for line in (job, "...")[: 1 + (n % 10 == 0)]]
    return {
        "in any order": (Step("look", "\n".join(jobs), order=Order.ANY), pending[::-1]),
        "in order": (Step("look", "\n".join(jobs)), pending),
        "reversed": (Step("look", "\n".join(jobs)), jobs[::-1]),
        "between dots": (Step("look", "\n".join(passages)), pending),
        "all alike": (Step("look", "idle\n" * size, order=Order.ANY), ["idle now"] * size),
    }


def judge_wrong_lines():
    """Whether it misses its target, in this process's own time."""
    missed = False
    for size in (WRONG_LINES, 10 * WRONG_LINES):
        for name, (step, lines) in wrong_outputs(size).items():
            started = time.process_time()
            result = judge(Document("wrong", steps=(step,)), echoed(("look", *lines)))
            seconds = time.process_time() - started
            assert result.verdict == "failed"
            print(f"{size:>7,} wrong lines, {name:<12}  {seconds:.2f} s")
            missed |= seconds > WRONG_SECONDS * size / WRONG_LINES
    return missed


def main(sizes):
    missed = False
    sizes = [size for size in sizes if size]
    if sizes:
        print("workers  capture       wall s  peak MB  review ms")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
            # In a process of its own, since a child's peak memory starts from its parent's.
            if not (writer := os.fork()):
                write_inputs(Path(folder), size)
                os._exit(0)
            os.waitpid(writer, 0)
            site.ok("init")
            site.ok("import_scenario", "large.yaml")
            figures = {revision: measure(site, revision) for revision in ("expected", "before-1800", "before-1590")}
            pages = re.findall(r"/runs/\d+/", site.log.read_text())
            client = httpx.Client(base_url=site.serve(), trust_env=False)
            for (revision, (wall, memory)), page in zip(figures.items(), pages, strict=True):
                review = median_ms(partial(client.get, page))
                print(f"{size:>7,}  {revision:<12}  {wall:>6.1f}  {memory:>7.0f}  {review:>9.0f}")
                missed |= wall > SECONDS or memory > MEGABYTES or review > PAGE_MILLISECONDS
    return int(any([missed, diagnose_a_log(), judge_wrong_lines()]))


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [1_000, 5_000, 10_000]))

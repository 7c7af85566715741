"""The commands that xceweb can print, and the lines of each."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from scenarios.cluster import Cluster, Value, Worker
from scenarios.errors import InputError
from scenarios.formatters.lines import Line, Role
from scenarios.formatters.numbers import fixed
from scenarios.formatters.stages import Stages, word
from scenarios.text import quoted

ALL = "all"
_COMMAND = re.compile(r"(info\s+worker|info\s+resource|trace)\s+(\S.*)", re.IGNORECASE | re.ASCII)


class View(StrEnum):
    WORKER = "info worker"
    RESOURCE = "info resource"
    TRACE = "trace"


class Command(NamedTuple):
    view: View
    target: str = ALL

    def __str__(self) -> str:
        return f"{self.view} {self.target}"


def find_command(text: str) -> Command | None:
    """None for any other command, such as `info job 7`."""
    found = _COMMAND.fullmatch(text.strip())
    return Command(View(" ".join(found[1].lower().split())), found[2]) if found else None


def parse_command(text: str) -> Command:
    if command := find_command(text):
        return command
    raise InputError(
        f"{quoted(text)} cannot be shown; use 'info worker NAME', 'info resource NAME' or 'trace NAME', "
        "where NAME may be 'all'"
    )


def render(cluster: Cluster, command: Command, stages: Stages) -> Iterator[Line]:
    if command.view is View.RESOURCE:
        everything = filter(stages.listed, cluster.definitions)
        for definition in everything if command.target == ALL else [cluster.definition(command.target)]:
            yield from stages.describe(stages, cluster, definition)
        return
    lines = worker_lines if command.view is View.WORKER else trace_lines
    for worker in cluster.workers if command.target == ALL else [cluster.worker(command.target)]:
        yield from lines(cluster, worker, stages)


def worker_lines(cluster: Cluster, worker: Worker, stages: Stages) -> list[Line]:
    host = worker.name
    lines = [Line(Role.HEADING, f"worker {host}:", worker=host)]
    metrics: list[Line] = []
    for definition in cluster.definitions:
        name = definition.name
        if value := worker.values.get(name):
            section, indent = (metrics, "    ") if definition.load_metric else (lines, "  ")
            fields = stages.worker_fields(definition, value)
            section.append(Line(Role.VALUE, f"{indent}resource {name}: ", fields, host, name))
    if metrics:
        lines += [Line(Role.HEADING, "  load metrics:", worker=host), *metrics]
    return lines


def trace_lines(cluster: Cluster, worker: Worker, stages: Stages) -> list[Line]:
    return [
        trace_line(worker.name, definition.name, value)
        for definition in cluster.definitions
        if (value := worker.values.get(definition.name)) and stages.traced(value)
    ]


def trace_line(host: str, resource: str, value: Value) -> Line:
    text = word(value) if (number := value.number) is None else fixed(number, 6)
    fields = (("host", host), ("resource", resource), ("value", text))
    return Line(Role.VALUE, "resval applied ", fields, host, resource)

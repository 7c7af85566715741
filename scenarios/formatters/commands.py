"""The commands that xceweb can print, and the lines of each."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from scenarios.cluster import Cluster, Definition, Value, Worker
from scenarios.errors import InputError
from scenarios.formatters.lines import Line, Role
from scenarios.formatters.numbers import fixed
from scenarios.formatters.stages import Stages, word
from scenarios.text import quoted

ALL = "all"
# How xceweb asks for the one worker or resource that is called `all`. XCE itself has no way to.
_NAMED_ALL = f'"{ALL}"'
_COMMAND = re.compile(r"(info\s+worker|info\s+resource|trace)\s+(\S.*)", re.IGNORECASE | re.ASCII)


class View(StrEnum):
    WORKER = "info worker"
    RESOURCE = "info resource"
    TRACE = "trace"


class Command(NamedTuple):
    view: View
    target: str = ALL

    @classmethod
    def about(cls, view: View, name: str) -> "Command":
        """The command for one worker or resource, whatever it is called."""
        if name == ALL:
            return cls(view, _NAMED_ALL)
        return cls(view, name)

    @property
    def name(self) -> str:
        """Return the name of the one worker or resource that the command is about."""
        if self.target == _NAMED_ALL:
            return ALL
        return self.target

    def __str__(self) -> str:
        return f"{self.view} {self.target}"


def find_command(text: str) -> Command | None:
    """Read a command that prints one of our views. Return None for any other, such as `info job 7`."""
    found = _COMMAND.fullmatch(text.strip())
    if found is None:
        return None
    view = " ".join(found[1].lower().split())
    return Command(View(view), found[2])


def parse_command(text: str) -> Command:
    if command := find_command(text):
        return command
    raise InputError(
        f"{quoted(text)} cannot be shown; use 'info worker NAME', 'info resource NAME' or 'trace NAME', "
        "where NAME may be 'all'"
    )


def render(cluster: Cluster, command: Command, stages: Stages) -> Iterator[Line]:
    if command.view is View.RESOURCE:
        for definition in _definitions_meant(cluster, command, stages):
            yield from stages.describe(stages, cluster, definition)
    elif command.view is View.WORKER:
        for worker in _workers_meant(cluster, command):
            yield from worker_lines(cluster, worker, stages)
    else:
        for worker in _workers_meant(cluster, command):
            yield from trace_lines(cluster, worker, stages)


def _definitions_meant(cluster: Cluster, command: Command, stages: Stages) -> Sequence[Definition]:
    if command.target == ALL:
        return [definition for definition in cluster.definitions if stages.listed(definition)]
    return [cluster.definition(command.name)]


def _workers_meant(cluster: Cluster, command: Command) -> Sequence[Worker]:
    if command.target == ALL:
        return cluster.workers
    return [cluster.worker(command.name)]


def worker_lines(cluster: Cluster, worker: Worker, stages: Stages) -> list[Line]:
    host = worker.name
    lines = [Line(Role.HEADING, f"worker {host}:", worker=host)]
    metrics: list[Line] = []
    for definition in cluster.definitions:
        name = definition.name
        value = worker.values.get(name)
        if value is None:
            continue
        fields = stages.worker_fields(definition, value)
        if definition.load_metric:
            metrics.append(Line(Role.VALUE, f"    resource {name}: ", fields, host, name))
        else:
            lines.append(Line(Role.VALUE, f"  resource {name}: ", fields, host, name))
    if metrics:
        lines += [Line(Role.HEADING, "  load metrics:", worker=host), *metrics]
    return lines


def trace_lines(cluster: Cluster, worker: Worker, stages: Stages) -> list[Line]:
    lines = []
    for definition in cluster.definitions:
        value = worker.values.get(definition.name)
        if value and stages.traced(value):
            lines.append(trace_line(worker.name, definition.name, value))
    return lines


def trace_line(host: str, resource: str, value: Value) -> Line:
    number = value.number
    text = word(value) if number is None else fixed(number, 6)
    fields = (("host", host), ("resource", resource), ("value", text))
    return Line(Role.VALUE, "resval applied ", fields, host, resource)

"""Writing the scenario file, one value a line so that git's diffs are small."""

import re
from collections.abc import Iterator, Mapping

from scenarios.cluster import Check, Definition, Document, Match, Order, Spacing, Step, Units, ValType, Value
from scenarios.cluster.values import number_text
from scenarios.readers.scalars import implied_wire
from scenarios.readers.yaml_text import flow_list, many_lines, one_line, output_block, pattern_list, typed_line

_NOT_FINITE = {"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}


def _number(text: str) -> str:
    """Spell a number for YAML 1.1, which takes `inf`, and `1e+20` with no decimal point, for text."""
    return _NOT_FINITE.get(text) or re.sub(r"^(-?\d+)e", r"\1.0e", text)


def _flow(parts: Mapping[str, object]) -> str:
    return "{" + ", ".join(f"{key}: {text}" for key, text in parts.items() if text) + "}"


def _definition(definition: Definition) -> str:
    return _flow(
        {
            "name": one_line(definition.name),
            "valtype": definition.valtype,
            "flags": definition.flags and flow_list(definition.flag_names),
            "interval": definition.interval,
            "unit": definition.unit,
            "capacity": definition.capacity and one_line(definition.capacity),
            "desc": definition.desc and one_line(definition.desc),
        }
    )


def _value(definition: Definition, value: Value) -> str:
    if value.valtype is ValType.NUMERIC:
        text = _number(value.text)
    elif value.valtype is ValType.BOOLEAN:
        text = value.text
    else:
        text = one_line(value.text)
    wire = ""
    if value.wire != implied_wire(definition, value):
        wire = one_line(value.wire)
    if not wire and not value.used_text:
        return text
    return _flow({"value": text, "used": _number(value.used_text), "wire": wire})


def _block(parts: Mapping[str, object], indent: str) -> Iterator[str]:
    """Yield a line for each part that has something to say. Callers give a part as `condition and text`."""
    return (f"{indent}{key}: {text}" for key, text in parts.items() if text)


def _step(step: Step) -> Iterator[str]:
    if step == Step(step.run):
        yield f"  - {typed_line(step.run)}"
        return
    yield f"  - run: {typed_line(step.run)}"
    parts = {
        "program": step.program and one_line(step.program),
        "stdin": step.stdin and output_block(step.stdin, "      "),
        "prompt": step.prompt and one_line(step.prompt),
        "within": step.within and _number(number_text(step.within)),
        "timeout": step.timeout and _number(number_text(step.timeout)),
        "bug": step.bug and one_line(step.bug),
        "known_open": step.known_open and "true",
        "match": step.match,
        "units": step.match and step.units is not Units.BOTH and step.units,
        "spacing": step.spacing is Spacing.EXACT and step.spacing,
        "order": step.order is Order.ANY and step.order,
        "masks": step.masks and pattern_list(step.masks),
        "contains": step.contains and flow_list(step.contains),
        "lacks": step.lacks and flow_list(step.lacks),
        "logs": step.logs and flow_list(step.logs),
        "exit": step.exit_code is not None and str(step.exit_code),
        "stderr": step.stderr is not None and output_block(step.stderr, "      "),
        "expect": step.expect is not None and output_block(step.expect, "      "),
    }
    yield from _block(parts, "    ")


def _running(document: Document) -> Iterator[str]:
    parts = {
        "known_open": document.known_open and "true",
        "crashes": document.crashes and flow_list(document.crashes),
        "variants": document.variants and flow_list(document.variants),
        "repeat": document.repeat > 1 and document.repeat,
        "services": document.services and flow_list(document.services),
        "program": document.program and one_line(document.program),
        "files": document.files and flow_list([each.name for each in document.files]),
        "args": document.args and flow_list(document.args),
        "exit": document.exit_code,
        "masks": document.masks and pattern_list(document.masks),
        "ignore": document.ignore and pattern_list(document.ignore),
        "errors": document.errors is not None and pattern_list(document.errors),
    }
    return _block(parts, "")


def _check(check: Check) -> Iterator[str]:
    yield f"  - command: {one_line(check.command)}"
    parts = {
        "match": check.match is not Match.VALUES and check.match,
        "units": check.units is not Units.BOTH and check.units,
        "bug": check.bug and one_line(check.bug),
        "known_open": check.known_open and "true",
        "masks": check.masks and flow_list(check.masks),
        "baseline": check.baseline is not None and many_lines(check.baseline, "      "),
    }
    yield from _block(parts, "    ")


def _lines(document: Document) -> Iterator[str]:
    cluster = document.cluster
    keyed = [(definition, one_line(definition.name)) for definition in cluster.definitions]

    def values(values: Mapping[str, Value], indent: str) -> list[str]:
        return [f"{indent}{key}: {_value(each, values[each.name])}" for each, key in keyed if each.name in values]

    # Older releases can read whatever needs nothing new.
    yield f"format: {document.format}"
    yield f"slug: {one_line(document.slug)}"
    if document.title:
        yield f"title: {one_line(document.title)}"
    if document.description:
        yield f"description: {many_lines(document.description, '  ')}"
    if document.bugs:
        yield f"bugs: {flow_list(document.bugs)}"
    yield from _running(document)
    if cluster.definitions:
        yield "resources:"
    elif document.is_still:
        yield "resources: []"
    yield from (f"  - {_definition(definition)}" for definition in cluster.definitions)
    if cluster.workers:
        yield "workers:"
    for worker in cluster.workers:
        yield f"  - name: {one_line(worker.name)}"
        if worker.values:
            yield "\n".join(["    values:", *values(worker.values, "      ")])
    if cluster.shared:
        yield from ["shared:", *values(cluster.shared, "  ")]
    if document.steps:
        yield "steps:"
    for step in document.steps:
        yield from _step(step)
    if document.checks:
        yield "checks:"
    for check in document.checks:
        yield from _check(check)


def write_scenario(document: Document) -> str:
    return "\n".join(_lines(document)) + "\n"

"""Writing the scenario file, one value a line so that git's diffs are small."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from scenarios.cluster import Check, Definition, Document, Match, Units, ValType, Value
from scenarios.readers.scalars import implied_wire
from scenarios.readers.scenario_file import FORMAT

_PLAIN = re.compile(r"[A-Za-z_][\w./@+-]*( [\w./@+()-]+)*", re.ASCII)
# Our reader would keep these as text, but other YAML tools would not.
_TYPED_WORDS = {"true", "false", "yes", "no", "on", "off", "y", "n", "null"}


def _text(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _TYPED_WORDS:
        return text
    spelled = json.dumps(text, ensure_ascii=False)
    return spelled if spelled.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in spelled)


def _long_text(text: str, indent: str) -> str:
    """A literal block where one gives the very same text back."""
    lines = text.removesuffix("\n").split("\n")
    if "\n" in text and lines[0][:1].strip() and lines[-1].strip() and all(line.isprintable() for line in lines):
        return "\n".join(["|" if text.endswith("\n") else "|-", *(line and indent + line for line in lines)])
    return _text(text)


def _list(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_text, texts))}]"


def _flow(parts: Mapping[str, object]) -> str:
    return "{" + ", ".join(f"{key}: {text}" for key, text in parts.items() if text) + "}"


def _definition(definition: Definition) -> str:
    return _flow(
        {
            "name": _text(definition.name),
            "valtype": definition.valtype,
            "flags": definition.flags and _list(definition.flag_names),
            "interval": definition.interval,
            "unit": definition.unit,
            "capacity": definition.capacity and _text(definition.capacity),
            "desc": definition.desc and _text(definition.desc),
        }
    )


def _value(definition: Definition, value: Value) -> str:
    text = value.text if value.valtype in (ValType.NUMERIC, ValType.BOOLEAN) else _text(value.text)
    wire = "" if value.wire == implied_wire(definition, value) else _text(value.wire)
    return _flow({"value": text, "used": value.used_text, "wire": wire}) if wire or value.used_text else text


def _check(check: Check) -> Iterator[str]:
    yield f"  - command: {_text(check.command)}"
    parts = {
        "match": check.match is not Match.VALUES and check.match,
        "units": check.units is not Units.BOTH and check.units,
        "bug": check.bug and _text(check.bug),
        "known_open": check.known_open and "true",
        "masks": check.masks and _list(check.masks),
        "baseline": check.baseline is not None and _long_text(check.baseline, "      "),
    }
    yield from (f"    {key}: {text}" for key, text in parts.items() if text)


def _lines(document: Document) -> Iterator[str]:
    cluster = document.cluster
    keyed = [(definition, _text(definition.name)) for definition in cluster.definitions]

    def values(values: Mapping[str, Value], indent: str) -> list[str]:
        return [f"{indent}{key}: {_value(each, values[each.name])}" for each, key in keyed if each.name in values]

    yield f"format: {FORMAT}"
    yield f"slug: {_text(document.slug)}"
    if document.title:
        yield f"title: {_text(document.title)}"
    if document.description:
        yield f"description: {_long_text(document.description, '  ')}"
    if document.bugs:
        yield f"bugs: {_list(document.bugs)}"
    yield "resources:" if cluster.definitions else "resources: []"
    yield from (f"  - {_definition(definition)}" for definition in cluster.definitions)
    if cluster.workers:
        yield "workers:"
    for worker in cluster.workers:
        yield f"  - name: {_text(worker.name)}"
        if worker.values:
            yield "\n".join(["    values:", *values(worker.values, "      ")])
    if cluster.shared:
        yield from ["shared:", *values(cluster.shared, "  ")]
    if document.checks:
        yield "checks:"
    for check in document.checks:
        yield from _check(check)


def write_scenario(document: Document) -> str:
    return "\n".join(_lines(document)) + "\n"

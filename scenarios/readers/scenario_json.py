"""A scenario's cluster as JSON in the shape of the scenario file, for a program that wants to load it."""

import json
import math
from collections.abc import Mapping

from scenarios.cluster import Cluster, Definition, Document, Number, ValType, Value
from scenarios.readers.scalars import implied_wire


def _number(number: Number) -> Number | str:
    """Return a number for JSON, with `nan` and `inf`, which JSON lacks, as text."""
    if math.isfinite(number):
        return number
    return repr(number)


def _value(definition: Definition, value: Value) -> object:
    data: object = value.text
    if value.number is not None:
        data = _number(value.number)
    elif value.valtype is ValType.BOOLEAN:
        data = value.text == "true"
    parts = {"value": data}
    if value.used_text:
        parts["used"] = _number(value.used)
    if value.wire != implied_wire(definition, value):
        parts["wire"] = value.wire
    if len(parts) == 1:
        return data
    return parts


def _values(cluster: Cluster, values: Mapping[str, Value]) -> dict[str, object]:
    return {name: _value(cluster.definitions_by_name[name], value) for name, value in values.items()}


def _definition(definition: Definition) -> dict[str, object]:
    always = {"name": definition.name, "valtype": definition.valtype, "flags": definition.flag_names}
    given = {key: getattr(definition, key) for key in ("desc", "interval", "unit", "capacity")}
    return always | {key: value for key, value in given.items() if value}


def cluster_as_json(document: Document) -> str:
    cluster = document.cluster
    scenario = {
        "format": 1,
        "slug": document.slug,
        "title": document.title,
        "bugs": document.bugs,
        "resources": [_definition(definition) for definition in cluster.definitions],
        "workers": [{"name": worker.name, "values": _values(cluster, worker.values)} for worker in cluster.workers],
        "shared": _values(cluster, cluster.shared),
    }
    return json.dumps(scenario, ensure_ascii=False)

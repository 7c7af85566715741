"""Reading a scenario's values again under a changed definition."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from scenarios.cluster import Check, Cluster, Definition, Document, Value, Worker
from scenarios.errors import InputError
from scenarios.formatters.commands import Command, View, find_command
from scenarios.formatters.comparison import listing
from scenarios.readers.scalars import read_value
from scenarios.text import quoted

_POOL = "the pool"


class Redefined(NamedTuple):
    """`effects` are what a person should hear of before it is saved."""

    document: Document
    effects: list[str]


def _converted(value: Value, old: Definition, new: Definition) -> Value | None:
    value = value if new.consumable else value._replace(used_text="")
    if new.valtype is old.valtype or value.valtype in (new.valtype, None):
        return value
    with suppress(InputError):
        return read_value(new, value.text, value.used_text)
    return None


def _renamed(check: Check, old: str, new: str) -> Check:
    names_it = find_command(check.command) == Command(View.RESOURCE, old)
    return replace(check, command=str(Command(View.RESOURCE, new))) if names_it and old != new else check


def redefine(document: Document, old: Definition, new: Definition | None) -> Redefined:
    """`new` takes the place of `old`; None removes it."""
    cluster = document.cluster
    hit: dict[str, list[str]] = {}

    def moved(owner: str, values: Mapping[str, Value]) -> dict[str, Value]:
        kept = dict(values)
        if not (value := kept.pop(old.name, None)):
            return kept
        if new is None or (values is cluster.shared and not new.cluster_wide):
            hit.setdefault("These values are removed", []).append(owner)
        elif not (converted := _converted(value, old, new)):
            hit.setdefault(f"These values are not {new.valtype}, and are removed", []).append(
                f"{quoted(value.text)} on {owner}"
            )
        else:
            kept[new.name] = converted
            if converted.wire != value.wire:
                hit.setdefault(f"These values are read again as {new.valtype}", []).append(
                    f"{quoted(value.text)} on {owner}"
                )
            if converted.used_text != value.used_text:
                hit.setdefault("These lose their used figure", []).append(owner)
        return kept

    workers = [Worker(worker.name, moved(worker.name, worker.values)) for worker in cluster.workers]
    pool = moved(_POOL, cluster.shared)
    name = new.name if new else ""
    definitions = [
        replace(each, capacity=name) if each.capacity == old.name else each
        for each in (new if each.name == old.name else each for each in cluster.definitions)
        if each
    ]
    checks = tuple(_renamed(check, old.name, name or old.name) for check in document.checks)
    return Redefined(
        replace(document, cluster=Cluster(definitions, workers, pool), checks=checks),
        [f"{effect} ({len(owners):,}): {listing(owners)}." for effect, owners in hit.items()],
    )

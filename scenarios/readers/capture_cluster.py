"""The cluster that a capture shows: what had to be guessed, and what the build did not let through."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from scenarios.cluster import (
    Cluster,
    Definition,
    Flag,
    Number,
    Unit,
    ValType,
    Value,
    Worker,
)
from scenarios.cluster.definitions import KNOWN_UNITS
from scenarios.readers.capture import Capture, Reading
from scenarios.readers.capture_entries import Entry
from scenarios.readers.capture_figures import BUILT_IN, Amount, Shown, read_shown
from scenarios.readers.scalars import read_name
from scenarios.text import MEGABYTE, printable

UNNAMED = "worker1"
_WORKERS_ASKED = 100


class Question(NamedTuple):
    """A value that the build destroyed or summed. `worker` is empty for the shared pool."""

    worker: str
    name: str
    reason: str


class ReadCluster(NamedTuple):
    """`guesses` are by resource name. It `is_exact` if a build can be held to these very values."""

    cluster: Cluster
    guesses: dict[str, list[str]]
    questions: list[Question]
    is_exact: bool


def _number(amount: Amount, definition: Definition) -> Number:
    if amount.raw is None:
        assert amount.scaled
        return amount.scaled.number * amount.label_bytes / (definition.scale or 1)
    if definition.scale == MEGABYTE and amount.in_bytes and abs(amount.raw.number) >= MEGABYTE:
        return amount.raw.number / MEGABYTE
    return amount.raw.exact


def value_of(shown: Shown, definition: Definition) -> Value | None:
    """None where the line does not hold a value of the definition's type. A zero total may hide anything."""
    if definition.valtype is ValType.STRING:
        return None if shown.text is None else Value.of(shown.text)
    if definition.valtype is ValType.BOOLEAN:
        return Value.of(shown.text == "true") if shown.text in ("true", "false") else None
    if shown.amounts:
        value, *used = (_number(amount, definition) for amount in shown.amounts)
        return Value.of(value, used[0] if used and definition.consumable else None)
    return Value.of(shown.totals[-1].exact) if shown.totals and not shown.zero_totals else None


def _guess_type(samples: list[Shown]) -> tuple[ValType, str]:
    texts = [each for each in samples if each.text is not None and not each.text.startswith("<unknown")]
    if not texts:
        if any(each.totals and not each.zero_totals for each in samples):
            return ValType.NUMERIC, ""
        return ValType.STRING, "no line shows its type; taken as a string"
    if all(each.text in ("true", "false") for each in texts):
        return ValType.BOOLEAN, ""
    if not all(each.amounts for each in texts):
        return ValType.STRING, ""
    for first, *used in (each.amounts for each in texts):
        if used or not first.raw or first.raw.decimals == 6 or not first.finite:
            return ValType.NUMERIC, ""
    if any(re.match(r"0\d", each.text or "") for each in texts):
        return ValType.STRING, "it looks like a number with a leading zero; taken as a string"
    return ValType.NUMERIC, "it could be a string of digits; taken as numeric"


def _define(name: str, samples: list[Shown], entry: Entry | None, on_workers: bool, guesses: list[str]) -> Definition:
    valtype = (entry and entry.valtype) or (BUILT_IN[name].valtype if name in BUILT_IN else None)
    if not valtype:
        valtype, guess = _guess_type(samples)
        guesses += [guess] if guess else []
    amounts = [each.amounts for each in samples if each.amounts and valtype is ValType.NUMERIC]
    flags = entry.flags if entry else None
    if flags is None:
        flags = frozenset([Flag.CONSUMABLE] if any(len(each) == 2 for each in amounts) else [])
        if name not in BUILT_IN and not (entry and entry.points_to_workers):
            flags |= set() if on_workers else {Flag.SHARED}
            guesses.append(f"no line shows its scope; taken as {'host-based' if on_workers else 'cluster-wide'}")
    unit = None
    scaled = [amount for each in amounts for amount in each if amount.scaled]
    if scaled and name not in KNOWN_UNITS:
        telling = next((amount for amount in scaled if amount.raw and amount.raw.number), None)
        unit = Unit.BYTES if telling is None or telling.in_bytes else Unit.MEGABYTES
    if any(amount.raw is None for amount in scaled):
        guesses.append("only its scaled size was printed, so the figure is rounded")
    fields = entry.fields if entry else {}
    interval = re.match(r"[0-9]{1,9}", fields.get("interval", ""))
    return Definition(name, valtype, flags, fields.get("desc", ""), int(interval[0]) if interval else 0, unit)


def _definitions(capture: Capture, readings: list[Reading], guesses: dict[str, list[str]]) -> dict[str, Definition]:
    bodies: dict[str, dict[str, None]] = {}
    for reading in readings:
        seen = bodies.setdefault(reading.name, {})
        if len(seen) < 200:
            seen[reading.body] = None
    on_workers = set(bodies)
    entries = {
        entry.name: entry for entry in capture.entries() if entry.fields or entry.body or entry.points_to_workers
    }
    for name, entry in entries.items():
        bodies.setdefault(name, {}).update({entry.body: None} if entry.body else {})
    return {
        name: _define(
            name,
            [*map(read_shown, seen)],
            entries.get(name),
            name in on_workers,
            guesses.setdefault(name, []),
        )
        for name, seen in bodies.items()
    }


def read_cluster(capture: Capture, corrected: Mapping[str, Definition]) -> ReadCluster:
    """`corrected` definitions take the place of those that the capture suggests."""
    readings = list(capture.readings()) or ([] if any(capture.entries()) else capture.traces)
    guesses: dict[str, list[str]] = {"": []}
    definitions = _definitions(capture, readings, guesses) | dict(corrected)
    # Values and questions by worker; the pool's stand under the empty name.
    values: dict[str, dict[str, Value]] = {"": {}}
    questions: dict[tuple[str, str], str] = {}
    drifts = False
    for _, host, name, body in readings:
        own = values.setdefault(host or UNNAMED, {})
        if value := value_of(read_shown(body), definitions[name]):
            drifts |= own.get(name, value) != value and readings is not capture.traces
            own[name] = value
        else:
            questions[host or UNNAMED, name] = f"the build printed {printable(body[:60])}"
    sums: dict[str, Definition] = {}
    for entry in capture.entries():
        shown, definition = read_shown(entry.body), definitions.get(entry.name)
        if definition and (shown.totals or shown.first_of_many):
            sums[entry.name] = definition
        elif definition and definition.cluster_wide and (value := value_of(shown, definition)):
            values[""][entry.name] = value
    for name, definition in sums.items():
        for host in [""] if definition.cluster_wide else [*values][1 : _WORKERS_ASKED + 1] or [UNNAMED]:
            values.setdefault(host, {})
            questions.setdefault((host, name), "the build printed one value for all workers")

    if unnamed := UNNAMED in values and not any(reading.worker == UNNAMED for reading in readings):
        guesses[""].append(f"No heading names the worker, so it is called {UNNAMED}.")
    if drifts:
        guesses[""].append("A value was printed more than once with different figures; the last is kept.")
    for name in definitions:
        read_name(name)
    workers = [Worker(read_name(host), own) for host, own in values.items() if host]
    return ReadCluster(
        Cluster([*definitions.values()], workers, values[""]),
        {name: found for name, found in guesses.items() if found},
        [Question(host, name, reason) for (host, name), reason in questions.items() if name not in values[host]],
        is_exact=not (questions or sums or unnamed or drifts),
    )

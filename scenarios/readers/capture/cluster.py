"""The cluster that a capture shows: what had to be guessed, and what the build did not let through."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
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
from scenarios.readers.capture.entries import ResourceEntry
from scenarios.readers.capture.figures import BUILT_IN, Amount, Shown, read_shown
from scenarios.readers.capture.parts import Capture, Reading
from scenarios.readers.scalars import read_name
from scenarios.text import MEGABYTE, printable

UNNAMED = "worker1"
_WORKERS_ASKED = 100
_SAMPLES = 200  # How many different lines of one resource are enough to guess its definition from.


class Question(NamedTuple):
    """A value that the build destroyed or summed. `worker` is empty for the shared pool."""

    worker: str
    name: str
    reason: str


class ReadCluster(NamedTuple):
    """The cluster that a capture suggests.

    `guesses` are by resource name. It `is_exact` if a build can be held to these very values.
    """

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
    """Return the value that a line shows, or None if it holds none of the definition's type.

    A zero total may hide anything.
    """
    if definition.valtype is ValType.STRING:
        if shown.text is None:
            return None
        return Value.of(shown.text)
    if definition.valtype is ValType.BOOLEAN:
        if shown.text not in ("true", "false"):
            return None
        return Value.of(shown.text == "true")
    if shown.amounts:
        value, *used = (_number(amount, definition) for amount in shown.amounts)
        if used and definition.consumable:
            return Value.of(value, used[0])
        return Value.of(value)
    if shown.totals and not shown.zero_totals:
        return Value.of(shown.totals[-1].exact)
    return None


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


def _valtype(name: str, samples: list[Shown], entry: ResourceEntry | None, guesses: list[str]) -> ValType:
    if entry and entry.valtype:
        return entry.valtype
    if name in BUILT_IN:
        return BUILT_IN[name].valtype
    valtype, guess = _guess_type(samples)
    if guess:
        guesses.append(guess)
    return valtype


def _flags(
    name: str, entry: ResourceEntry | None, has_used: bool, on_workers: bool, guesses: list[str]
) -> frozenset[Flag]:
    if entry and entry.flags is not None:
        return entry.flags
    flags = set()
    if has_used:
        flags.add(Flag.CONSUMABLE)
    if name in BUILT_IN or (entry and entry.points_to_workers):
        return frozenset(flags)  # Known to be host-based.
    if on_workers:
        guesses.append("no line shows its scope; taken as host-based")
    else:
        guesses.append("no line shows its scope; taken as cluster-wide")
        flags.add(Flag.SHARED)
    return frozenset(flags)


def _unit(name: str, amounts: Iterable[Amount], guesses: list[str]) -> Unit | None:
    """Guess a resource's unit.

    It is a size if a scaled figure is printed for it, and the first raw figure but zero tells the unit.
    """
    scaled = [amount for amount in amounts if amount.scaled]
    if any(amount.raw is None for amount in scaled):
        guesses.append("only its scaled size was printed, so the figure is rounded")
    if not scaled or name in KNOWN_UNITS:
        return None
    telling = next((amount for amount in scaled if amount.raw and amount.raw.number), None)
    if telling is None or telling.in_bytes:
        return Unit.BYTES
    return Unit.MEGABYTES


def _define(
    name: str, samples: list[Shown], entry: ResourceEntry | None, on_workers: bool, guesses: list[str]
) -> Definition:
    """Work out a resource's definition from its lines, and add to `guesses` what no line told."""
    valtype = _valtype(name, samples, entry, guesses)
    amounts_by_line = []
    if valtype is ValType.NUMERIC:
        amounts_by_line = [sample.amounts for sample in samples]
    has_used = any(len(amounts) == 2 for amounts in amounts_by_line)
    flags = _flags(name, entry, has_used, on_workers, guesses)
    unit = _unit(name, chain.from_iterable(amounts_by_line), guesses)

    desc, interval = "", 0
    if entry:
        desc = entry.fields.get("desc", "")
        digits = re.match(r"[0-9]{1,9}", entry.fields.get("interval", ""))
        if digits:
            interval = int(digits[0])
    return Definition(name, valtype, flags, desc, interval, unit)


def _definitions(capture: Capture, readings: list[Reading], guesses: dict[str, list[str]]) -> dict[str, Definition]:
    # The inner dicts serve as sets that keep their order.
    bodies: dict[str, dict[str, None]] = {}
    for reading in readings:
        seen = bodies.setdefault(reading.name, {})
        if len(seen) < _SAMPLES:
            seen[reading.body] = None
    on_workers = set(bodies)

    entries = {}
    for entry in capture.entries():
        if entry.fields or entry.body or entry.points_to_workers:
            entries[entry.name] = entry
    for name, entry in entries.items():
        seen = bodies.setdefault(name, {})
        if entry.body:
            seen[entry.body] = None

    definitions = {}
    for name, seen in bodies.items():
        samples = [read_shown(body) for body in seen]
        definitions[name] = _define(name, samples, entries.get(name), name in on_workers, guesses.setdefault(name, []))
    return definitions


def _holders_to_ask(definition: Definition, values: Mapping[str, object]) -> list[str]:
    """List the owners whose values a sum may hide: the pool, or the first workers."""
    if definition.cluster_wide:
        return [""]
    workers = [host for host in values if host]
    return workers[:_WORKERS_ASKED] or [UNNAMED]


def _worker_values(
    readings: list[Reading], definitions: Mapping[str, Definition]
) -> tuple[dict[str, dict[str, Value]], dict[tuple[str, str], str], bool]:
    """Return each worker's last values, why any could not be read, and whether one was printed with two figures."""
    values: dict[str, dict[str, Value]] = {}
    questions: dict[tuple[str, str], str] = {}
    has_changes = False
    for _, host, name, body in readings:
        own = values.setdefault(host or UNNAMED, {})
        value = value_of(read_shown(body), definitions[name])
        if value:
            has_changes = has_changes or own.get(name, value) != value
            own[name] = value
        else:
            questions[host or UNNAMED, name] = f"the build printed {printable(body[:60])}"
    return values, questions, has_changes


def _pool_values(
    capture: Capture, definitions: Mapping[str, Definition]
) -> tuple[dict[str, Value], dict[str, Definition]]:
    """Return the pool's values, and the resources of which `info resource` printed one value for all workers."""
    pool: dict[str, Value] = {}
    sums: dict[str, Definition] = {}
    for entry in capture.entries():
        definition = definitions.get(entry.name)
        if definition is None:
            continue
        shown = read_shown(entry.body)
        if shown.totals or shown.first_of_many:
            sums[entry.name] = definition
        elif definition.cluster_wide and (value := value_of(shown, definition)):
            pool[entry.name] = value
    return pool, sums


def read_cluster(capture: Capture, corrected: Mapping[str, Definition]) -> ReadCluster:
    """Work out a cluster from a capture. `corrected` definitions take the place of those that the capture suggests."""
    readings = list(capture.readings())
    from_log = not readings and not any(capture.entries())
    if from_log:
        readings = capture.traces
    guesses: dict[str, list[str]] = {"": []}
    definitions = _definitions(capture, readings, guesses) | dict(corrected)
    values, questions, has_changes = _worker_values(readings, definitions)
    # A log is expected to report a value again as it changes; a view is not.
    drifts = has_changes and not from_log
    # The pool stands among the workers, under the empty name.
    values[""], sums = _pool_values(capture, definitions)
    for name, definition in sums.items():
        for host in _holders_to_ask(definition, values):
            values.setdefault(host, {})
            questions.setdefault((host, name), "the build printed one value for all workers")

    unnamed = UNNAMED in values and not any(reading.worker == UNNAMED for reading in readings)
    if unnamed:
        guesses[""].append(f"No heading names the worker, so it is called {UNNAMED}.")
    if drifts:
        guesses[""].append("A value was printed more than once with different figures; the last is kept.")
    for name in definitions:
        read_name(name)  # Refuses a name that a scenario cannot hold.
    workers = [Worker(read_name(host), own) for host, own in values.items() if host]
    return ReadCluster(
        Cluster([*definitions.values()], workers, values[""]),
        {name: found for name, found in guesses.items() if found},
        [Question(host, name, reason) for (host, name), reason in questions.items() if name not in values[host]],
        is_exact=not (questions or sums or unnamed or drifts),
    )

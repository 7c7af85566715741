"""Reading a scenario's values again under a changed definition."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from scenarios.cluster import Cluster, Definition, Document, Number, ValType, Value, Worker
from scenarios.cluster.values import number_text
from scenarios.errors import InputError
from scenarios.formatters.comparison import listing
from scenarios.formatters.numbers import size
from scenarios.readers.references import OF_RESOURCES, retarget
from scenarios.readers.scalars import read_value
from scenarios.text import quoted

_POOL = "the pool"


class Redefined(NamedTuple):
    """A scenario after a change to one definition. `effects` are what a person should hear of before it is saved."""

    document: Document
    effects: list[str]


def _converted(value: Value, old: Definition, new: Definition) -> Value | None:
    if not new.consumable:
        value = value._replace(used_text="")
    if new.valtype is old.valtype or value.valtype in (new.valtype, None):
        return value
    with suppress(InputError):
        return read_value(new, value.text, value.used_text)
    return None


def _with_what_its_name_implied(cluster: Cluster, old: Definition, new: Definition) -> tuple[Definition, list[str]]:
    """Give a renamed definition the unit and capacity that its old name implied.

    `mem` is in bytes, and is bounded by `maxmem`, only by its name. Under another name it has to say so.
    """
    effects = []
    if old.scale and new.unit is None and old.unit is None and new.effective_unit != old.effective_unit:
        new = replace(new, unit=old.effective_unit)
        effects.append(f"{old.name} was in {old.effective_unit} by its name, so {new.name} is given that unit.")
    bound = old.capacity_name
    was_bounded_by_name = not old.capacity and bound != old.name and bound in cluster.definitions_by_name
    if was_bounded_by_name and not new.capacity and new.capacity_name != bound:
        new = replace(new, capacity=bound)
    return new, effects


def _reread_figures(cluster: Cluster, old: Definition, new: Definition) -> list[str]:
    """Warn that a change of unit keeps each figure, and so changes the amount that it stands for."""
    if new.scale == old.scale or new.valtype is not ValType.NUMERIC:
        return []
    figures = []
    for owner, values in [(_POOL, cluster.shared), *((worker.name, worker.values) for worker in cluster.workers)]:
        value = values.get(old.name)
        if value and value.number:
            figures.append(f"{_amount(old, value.number)} becomes {_amount(new, value.number)} on {owner}")
    if not figures:
        return []
    return [f"These figures stay as they are, and so mean other amounts ({len(figures):,}): {listing(figures, 3)}."]


def _amount(definition: Definition, number: Number) -> str:
    if definition.scale:
        return size(number * definition.scale)
    return number_text(number)


def _with_bound_renamed(definition: Definition, old: str, new: str) -> Definition:
    """Follow the renaming of the resource that bounds a definition. `new` is empty if that resource is removed."""
    is_bounded_by_name = definition.consumable and definition.name != old and definition.capacity_name == old
    if old != new and (definition.capacity == old or is_bounded_by_name):
        return replace(definition, capacity=new)
    return definition


def redefine(document: Document, old: Definition, new: Definition | None) -> Redefined:
    """Replace the definition `old` by `new` throughout a scenario, or remove it if `new` is None."""
    cluster = document.cluster
    owners_by_effect: defaultdict[str, list[str]] = defaultdict(list)
    unit_effects: list[str] = []
    if new:
        new, unit_effects = _with_what_its_name_implied(cluster, old, new)
        unit_effects += _reread_figures(cluster, old, new)

    def moved(owner: str, values: Mapping[str, Value]) -> dict[str, Value]:
        kept = dict(values)
        value = kept.pop(old.name, None)
        if not value:
            return kept
        if new is None or (values is cluster.shared and not new.cluster_wide):
            owners_by_effect["These values are removed"].append(owner)
            return kept
        converted = _converted(value, old, new)
        if not converted:
            effect = f"These values are not {new.valtype}, and are removed"
            owners_by_effect[effect].append(f"{quoted(value.text)} on {owner}")
            return kept
        kept[new.name] = converted
        if converted.wire != value.wire:
            effect = f"These values are read again as {new.valtype}"
            owners_by_effect[effect].append(f"{quoted(value.text)} on {owner}")
        if converted.used_text != value.used_text:
            owners_by_effect["These lose their used figure"].append(owner)
        return kept

    workers = [Worker(worker.name, moved(worker.name, worker.values)) for worker in cluster.workers]
    pool = moved(_POOL, cluster.shared)
    new_name = None
    if new:
        new_name = new.name
    definitions = []
    for each in cluster.definitions:
        if each.name != old.name:
            definitions.append(_with_bound_renamed(each, old.name, new_name or ""))
        elif new:
            definitions.append(_with_bound_renamed(new, old.name, new.name))
    document = replace(document, cluster=Cluster(definitions, workers, pool))
    document, command_effects = retarget(document, OF_RESOURCES, old.name, new_name)
    value_effects = [f"{effect} ({len(owners):,}): {listing(owners)}." for effect, owners in owners_by_effect.items()]
    return Redefined(document, value_effects + unit_effects + command_effects)

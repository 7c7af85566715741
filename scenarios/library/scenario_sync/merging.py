"""Two changes to one scenario, both kept. It needs no database."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from scenarios.cluster import Attachment, Check, Cluster, Document, Step, Worker
from scenarios.errors import InputError
from scenarios.merging import diff3, merge_items, merge_text
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario
from scenarios.text import quoted

T = TypeVar("T")
StepOrCheck = TypeVar("StepOrCheck", bound=Step | Check)

_SETS = ("bugs", "crashes", "masks", "ignore", "contains", "lacks", "logs", "services", "variants")
_KEYS_IN_THE_FILE = {"exit_code": "exit"}


class Side(StrEnum):
    FILE = "file"
    XCEWEB = "xceweb"


class Merged(NamedTuple):
    """A merged scenario.

    `conflicts` names each thing that both sides changed. There, the document has what the preferred side says.
    """

    document: Document
    conflicts: list[str]


def merge_documents(base: Document, file: Document, stored: Document, prefer: Side = Side.XCEWEB) -> Merged:
    file, base = replace(file, slug=stored.slug), replace(base, slug=stored.slug)
    if file == base:
        return Merged(stored, [])
    if stored in (base, file):
        return Merged(file, [])
    merger = _Merger(prefer)
    document = merger.document(base, file, stored)
    fault = _fault_in(document)
    if fault:
        return Merged(merger.preferred(file, stored), [*merger.conflicts, f"the whole, since {fault}"])
    return Merged(document, merger.conflicts)


def _fault_in(document: Document) -> str:
    """Say what is wrong with a merged scenario, if anything.

    Each change may be sound and the two together not, as when one side uses a resource that the other removed.
    """
    cluster = document.cluster
    for values in (cluster.shared, *(worker.values for worker in cluster.workers)):
        for name in values.keys() - cluster.definitions_by_name.keys():
            return f"one side removed the resource {quoted(name)} and the other gave it a value"
    try:
        read_scenario(write_scenario(document))
    except InputError as error:
        return f"the changes do not fit together ({error.reason})"
    return ""


class _Merger:
    """Merges a scenario three ways.

    Each method takes the name of a thing, and that thing in the base, in the file and as it is stored.
    """

    def __init__(self, prefer: Side) -> None:
        self.prefer = prefer
        self.conflicts: list[str] = []

    def preferred(self, file: T, stored: T) -> T:
        if self.prefer is Side.FILE:
            return file
        return stored

    def document(self, base: Document, file: Document, stored: Document) -> Document:
        merged = self._fields("", base, file, stored, but=("cluster", "steps", "checks", "files"))
        files = self._named("the file ", _files_by_name(base), _files_by_name(file), _files_by_name(stored))
        return Document(
            **merged,
            cluster=self._cluster(base.cluster, file.cluster, stored.cluster),
            steps=self._entries(base.steps, file.steps, stored.steps),
            checks=self._entries(base.checks, file.checks, stored.checks),
            files=tuple(files.values()),
        )

    def _whole(self, name: str, base: T, file: T, stored: T) -> T:
        if file == base:
            return stored
        if stored in (base, file):
            return file
        self.conflicts.append(name)
        return self.preferred(file, stored)

    def _fields(self, owner: str, base: Any, file: Any, stored: Any, but: Sequence[str] = ()) -> dict[str, Any]:
        merged = {}
        for key in (each.name for each in fields(base) if each.name not in but):
            merged[key] = self._field(key, owner, getattr(base, key), getattr(file, key), getattr(stored, key))
        return merged

    def _field(self, key: str, owner: str, base: Any, file: Any, stored: Any) -> Any:
        both_changed = len({base, file, stored}) == 3
        if both_changed:
            if key in _SETS:
                return tuple(merge_items(base, stored, file))
            if key == "description":
                text, clashed = merge_text(base, stored, file)
                if not clashed:
                    return text
        name = f"the key {quoted(_KEYS_IN_THE_FILE.get(key, key))}"
        if owner:
            name += f" of {owner}"
        return self._whole(name, base, file, stored)

    def _record(self, name: str, base: Any, file: Any, stored: Any) -> Any:
        return replace(base, **self._fields(name, base, file, stored))

    def _named(
        self,
        kind: str,
        base: Mapping[str, T],
        file: Mapping[str, T],
        stored: Mapping[str, T],
        merge: Callable[[str, T, T, T], T] | None = None,
    ) -> dict[str, T]:
        """Merge items by name. `merge` is called for one that both sides changed and still have."""
        # The file gives the order, unless that was changed here.
        order = [*file, *stored]
        if [name for name in stored if name in base] != [name for name in base if name in stored]:
            order = [*stored, *file]
        merged = {}
        for name in dict.fromkeys(order):
            label = kind + quoted(name)
            if merge and name in base and name in file and name in stored and file[name] != stored[name]:
                merged[name] = merge(label, base[name], file[name], stored[name])
                continue
            kept = self._whole(label, base.get(name), file.get(name), stored.get(name))
            if kept is not None:
                merged[name] = kept
        return merged

    def _cluster(self, base: Cluster, file: Cluster, stored: Cluster) -> Cluster:
        definitions = self._named(
            "the resource ",
            base.definitions_by_name,
            file.definitions_by_name,
            stored.definitions_by_name,
            self._record,
        )
        workers = self._named(
            "the worker ", base.workers_by_name, file.workers_by_name, stored.workers_by_name, self._worker
        )
        shared = self._named("the shared value of ", base.shared, file.shared, stored.shared)
        return Cluster(list(definitions.values()), list(workers.values()), shared)

    def _worker(self, name: str, base: Worker, file: Worker, stored: Worker) -> Worker:
        return Worker(base.name, self._named(f"{name}'s ", base.values, file.values, stored.values))

    def _entries(
        self, base: Sequence[StepOrCheck], file: Sequence[StepOrCheck], stored: Sequence[StepOrCheck]
    ) -> tuple[StepOrCheck, ...]:
        """Merge steps or checks. Whole entries are lined up first, since one command may be typed many times."""
        if _type_the_same(base, file, stored):
            return tuple(self._by_place("", base, file, stored))
        merged: list[StepOrCheck] = []
        for hunk in diff3(base, file, stored):
            if hunk.merged is None:
                merged += self._by_command(*hunk)
            else:
                merged += hunk.merged
        return tuple(merged)

    def _by_command(
        self, base: Sequence[StepOrCheck], file: Sequence[StepOrCheck], stored: Sequence[StepOrCheck]
    ) -> Sequence[StepOrCheck]:
        """Merge by command a stretch in which both sides changed something, though perhaps only neighbours."""
        if not base and not set(map(_label, file)) & set(map(_label, stored)):
            return [*file, *stored]
        in_base, in_file, in_stored = _by_label(base), _by_label(file), _by_label(stored)
        name = _label([*base, *file][0])
        repeats_a_command = len(in_base) < len(base) or len(in_file) < len(file) or len(in_stored) < len(stored)
        if repeats_a_command:
            return self._by_place(name, base, file, stored)

        order: list[str] = []
        for labels in diff3(list(in_base), list(in_file), list(in_stored)):
            if labels.merged is not None:
                order += labels.merged
            elif labels.base:
                return self._whole(name, tuple(base), tuple(file), tuple(stored))
            else:
                order += [*labels.yours, *labels.theirs]  # Both sides only added something here.
        merged = []
        # Those that one side removed come last, and stay only if the other side's change to them is preferred.
        for label in dict.fromkeys([*order, *in_base]):
            if label in in_base and label in in_file and label in in_stored:
                merged.append(self._record(label, in_base[label], in_file[label], in_stored[label]))
                continue
            kept = self._whole(label, in_base.get(label), in_file.get(label), in_stored.get(label))
            if kept:
                merged.append(kept)
        return merged

    def _by_place(
        self, name: str, base: Sequence[StepOrCheck], file: Sequence[StepOrCheck], stored: Sequence[StepOrCheck]
    ) -> Sequence[StepOrCheck]:
        if _type_the_same(base, file, stored):
            return [self._record(_label(sides[0]), *sides) for sides in zip(base, file, stored, strict=True)]
        return self._whole(name, tuple(base), tuple(file), tuple(stored))


def _files_by_name(document: Document) -> dict[str, Attachment]:
    return {each.name: each for each in document.files}


def _by_label(entries: Sequence[StepOrCheck]) -> dict[str, StepOrCheck]:
    return {_label(entry): entry for entry in entries}


def _type_the_same(*sides: Sequence[Step | Check]) -> bool:
    return len({tuple(map(_label, side)) for side in sides}) == 1


def _label(entry: Step | Check) -> str:
    if isinstance(entry, Step):
        return f"the step '{entry.run}'"
    return f"the check '{entry.command}'"

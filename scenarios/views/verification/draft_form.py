"""The preview of a scenario read from a capture, in which everything can be corrected."""

from dataclasses import replace
from typing import Any, NamedTuple

from django import forms
from django.forms import BoundField

from scenarios.cluster import Check, Cluster, Definition, Document, Flag, Match, Unit, Units, ValType, Value, Worker
from scenarios.errors import InputError
from scenarios.readers.capture_scenario import Draft, draft_scenario
from scenarios.readers.scalars import read_name, read_slug, read_value
from scenarios.views.verification.baselines import MASKS_HELP, read_masks
from scenarios.views.verification.forms import build_field, code_field, errors_on

MAX_SHOWN = {"definitions": 200, "values": 300, "checks": 50}
_WIDE = frozenset({Flag.GLOBAL, Flag.SHARED})


class Cell(NamedTuple):
    """One value of a worker or the pool. `asked` says why the capture could not give it."""

    name: str
    value: BoundField
    used: BoundField
    asked: str


class Group(NamedTuple):
    """A worker, or with no `field` the shared pool."""

    host: str
    field: BoundField | None
    cells: list[Cell]


def _choice(options: Any, initial: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(str(each), str(each)) for each in options], initial=str(initial))


def _line(initial: str, placeholder: str = "", required: bool = False) -> forms.CharField:
    widget = forms.TextInput({"class": "mono", "placeholder": placeholder, "spellcheck": "false"})
    return forms.CharField(required=required, initial=initial, widget=widget)


class DraftForm(forms.Form):
    slug = forms.CharField(max_length=100, help_text="The scenario's name in addresses and commands.")
    title = forms.CharField(required=False, max_length=300)
    build = build_field("Where the capture came from. It is recorded only if the capture shows the bug.")
    shows_bug = forms.BooleanField(required=False, label="This build has the bug: keep the capture as the “before”")

    def __init__(self, text: str, draft: Draft, data: Any, initial: dict[str, object]) -> None:
        super().__init__(data, initial=initial)
        self.text, self.draft = text, draft
        document = draft.document
        shown = enumerate(document.cluster.definitions[: MAX_SHOWN["definitions"]])
        self.definitions = [self._definition_fields(f"d{i}", each) for i, each in shown]
        self.checks = [
            self._check_fields(f"c{i}", each) for i, each in enumerate(document.checks[: MAX_SHOWN["checks"]])
        ]
        self.groups: list[Group] = []
        asked: dict[str, dict[str, str]] = {}
        for question in draft.questions:
            asked.setdefault(question.worker, {})[question.name] = question.reason
        room = MAX_SHOWN["values"]
        for host, values in [("", document.cluster.shared), *((w.name, w.values) for w in document.cluster.workers)]:
            names = [*asked.get(host, ()), *values][:room]
            if names:
                cells = [(name, values.get(name), asked.get(host, {}).get(name, "")) for name in names]
                self.groups.append(self._group_fields(f"w{len(self.groups)}", host, cells))
            if (room := room - len(names)) <= 0:
                break
        self.cut_short = room <= 0 or len(self.definitions) < len(document.cluster.definitions)

    def _add(self, name: str, label: str, field: forms.Field, visible_label: bool = False) -> BoundField:
        field.label = label
        if not visible_label:
            field.widget.attrs["aria-label"] = label
        self.fields[name] = field
        return self[name]

    def _definition_fields(self, key: str, definition: Definition) -> dict[str, Any]:
        name = definition.name
        scope = _choice(["host-based", "cluster-wide"], "cluster-wide" if definition.cluster_wide else "host-based")
        consumable = forms.BooleanField(required=False, initial=definition.consumable)
        return {
            "definition": definition,
            "guesses": self.draft.guesses.get(name, []),
            "valtype": self._add(f"{key}-valtype", f"Type of {name}", _choice(ValType, definition.valtype)),
            "scope": self._add(f"{key}-scope", f"Scope of {name}", scope),
            "unit": self._add(f"{key}-unit", f"Unit of {name}", _choice(Unit, definition.effective_unit)),
            "consumable": self._add(f"{key}-consumable", f"{name} is consumable", consumable),
        }

    def _check_fields(self, key: str, check: Check) -> dict[str, Any]:
        keep = forms.BooleanField(required=False, initial=True)
        row = {"check": check, "keep": self._add(f"{key}-keep", check.command, keep, True)}
        if check.baseline is None:
            row["match"] = self._add(f"{key}-match", f"Match of {check.command}", _choice(Match, check.match))
            row["units"] = self._add(f"{key}-units", f"Units of {check.command}", _choice(Units, check.units))
        else:
            text = code_field(min(check.baseline.count("\n") + 1, 16), initial=check.baseline)
            row["baseline"] = self._add(f"{key}-baseline", "What it should print", text, True)
            row["masks"] = self._add(f"{key}-masks", "Masks", code_field(2, help_text=MASKS_HELP), True)
        return row

    def _group_fields(self, key: str, host: str, cells: list[tuple[str, Value | None, str]]) -> Group:
        owner = host or "the pool"
        group = Group(host, self._add(key, f"Name of {host}", _line(host, required=True)) if host else None, [])
        for i, (name, value, asked) in enumerate(cells):
            text = _line(value.text if value else "", "What should it be?" if asked else "")
            used = _line(value.used_text if value else "")
            fields = (
                self._add(f"{key}-{i}", f"{name} of {owner}", text),
                self._add(f"{key}-{i}-used", f"Used {name} of {owner}", used),
            )
            group.cells.append(Cell(name, *fields, asked))
        return group

    def _given(self, field: BoundField) -> Any:
        return self.cleaned_data[field.name]

    def _definition(self, row: dict[str, Any]) -> Definition:
        old: Definition = row["definition"]
        flags = old.flags - {Flag.CONSUMABLE} | ({Flag.CONSUMABLE} if self._given(row["consumable"]) else set())
        if (wide := self._given(row["scope"]) == "cluster-wide") != old.cluster_wide:
            flags = flags | {Flag.SHARED} if wide else flags - _WIDE
        unit = Unit(self._given(row["unit"]))
        valtype = ValType(self._given(row["valtype"]))
        return replace(old, valtype=valtype, flags=flags, unit=old.unit if unit is old.effective_unit else unit)

    def _check(self, row: dict[str, Any]) -> Check:
        check: Check = row["check"]
        if check.baseline is None:
            return replace(check, match=Match(self._given(row["match"])), units=Units(self._given(row["units"])))
        with errors_on(self, row["masks"].name):
            check = replace(check, masks=read_masks(self._given(row["masks"])))
        return replace(check, baseline=self._given(row["baseline"]).replace("\r\n", "\n"))

    def _correct(self, group: Group, values: dict[str, Value], cluster: Cluster) -> None:
        """A value that was left alone stays as the capture has it under the corrected definition."""
        for cell in group.cells:
            definition = cluster.definition(cell.name)
            text, used = self._given(cell.value), self._given(cell.used)
            untouched = (text, used) == (cell.value.initial.strip(), cell.used.initial)
            if untouched and (cell.name in values or not (group.host or definition.cluster_wide)):
                continue
            values.pop(cell.name, None)
            with errors_on(self, cell.value.name):
                if text and not (group.host or definition.cluster_wide):
                    raise InputError(f"{cell.name} is host-based, so it has no pool value")
                if text:
                    values[cell.name] = read_value(definition, text, used)

    def document(self) -> Document | None:
        """The corrected scenario; None if the form has errors."""
        if not self.is_valid():
            return None
        corrected = {row["definition"].name: self._definition(row) for row in self.definitions}
        cluster = draft_scenario(self.text, "the capture", "draft", corrected).document.cluster
        values = {"": dict(cluster.shared)} | {worker.name: dict(worker.values) for worker in cluster.workers}
        names = {host: host for host in values}
        for group in self.groups:
            self._correct(group, values.setdefault(group.host, {}), cluster)
            names[group.host] = self._given(group.field) if group.field else ""
        for group in self.groups:
            if group.field:
                with errors_on(self, group.field.name):
                    if list(names.values()).count(read_name(names[group.host])) > 1:
                        raise InputError("two workers have this name")
        kept = [self._check(row) for row in self.checks if self._given(row["keep"])]
        renamed = {f"info worker {old}": f"info worker {new}" for old, new in names.items()}
        checks = [*kept, *self.draft.document.checks[len(self.checks) :]]
        with errors_on(self, "slug"):
            read_slug(self.cleaned_data["slug"])
        if self.errors:
            return None
        workers = [Worker(names[host], own) for host, own in values.items() if host]
        return Document(
            self.cleaned_data["slug"],
            self.cleaned_data["title"],
            cluster=Cluster(cluster.definitions, workers, values[""]),
            checks=tuple(replace(check, command=renamed.get(check.command, check.command)) for check in checks),
        )

"""The preview of a scenario read from a capture, in which everything can be corrected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django import forms
from django.forms import BoundField

from scenarios.cluster import (
    Check,
    Cluster,
    Definition,
    Document,
    Flag,
    Match,
    Step,
    Unit,
    Units,
    ValType,
    Value,
    Worker,
)
from scenarios.errors import InputError
from scenarios.formatters.commands import View
from scenarios.readers.capture_scenario import UNNAMED, Draft, draft_scenario
from scenarios.readers.scalars import read_name, read_slug, read_value
from scenarios.views.verification.baselines import read_masks
from scenarios.views.verification.draft_steps import Corrected, StepRow, way_of, ways_to_judge
from scenarios.views.verification.forms import build_field, code_field, errors_on

MAX_SHOWN = {"definitions": 200, "values": 300, "checks": 200}
_MASK_EXAMPLE = r"id=\d+"
_WIDE = frozenset({Flag.GLOBAL, Flag.SHARED})


class ValueInputs(NamedTuple):
    """One value of a worker or the pool. `asked` says why the capture could not give it."""

    name: str
    value: BoundField
    used: BoundField
    asked: str


Cell = ValueInputs  # Its name in 1.0.0.


class Group(NamedTuple):
    """A worker, or with no `field` the shared pool."""

    host: str
    field: BoundField | None
    cells: list[ValueInputs]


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

    def __init__(
        self, text: str, draft: Draft, data: Any, initial: dict[str, object], commands: Sequence[str] = ()
    ) -> None:
        super().__init__(data, initial=initial)
        self.text, self.draft, self.commands = text, draft, commands
        self.steps, printed = _steps_of(draft)
        self.checks = [
            self._step_fields(f"c{i}", step, printed[i]) for i, step in enumerate(self.steps[: MAX_SHOWN["checks"]])
        ]
        self.corrected: Corrected = set()
        # A sequence is judged by its text alone, so its cluster has nothing to correct.
        document = Document("") if draft.document.steps else draft.document
        shown = enumerate(document.cluster.definitions[: MAX_SHOWN["definitions"]])
        self.definitions = [self._definition_fields(f"d{i}", each) for i, each in shown]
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

    def _step_fields(self, key: str, step: Step, printed: str | None) -> StepRow:
        keep = forms.BooleanField(required=False, initial=True)
        way = _choice(ways_to_judge(step, printed is not None), way_of(step))
        way.required = False
        row = StepRow(
            step, self._add(f"{key}-keep", step.run, keep, True), self._add(f"{key}-match", f"Match of {step.run}", way)
        )
        if step.match:
            row.units = self._add(f"{key}-units", f"Units of {step.run}", _choice(Units, step.units))
        if printed is not None:
            text = code_field(min(printed.count("\n") + 1, 16), "Nothing", initial=printed)
            row.text = self._add(f"{key}-baseline", "What it should print", text, True)
            row.masks = self._add(f"{key}-masks", "Masks", code_field(2, _MASK_EXAMPLE), True)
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
            group.cells.append(ValueInputs(name, *fields, asked))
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

    def _step(self, row: StepRow) -> Step:
        self.cleaned_data[row.way.name] = self._given(row.way) or way_of(row.step)
        masks: tuple[str, ...] = ()
        if row.masks:
            with errors_on(self, row.masks.name):
                masks = read_masks(self._given(row.masks))
        with errors_on(self, (row.text or row.way).name):
            return row.corrected_step(self.cleaned_data, self.corrected, masks)
        return row.step

    def _correct(self, group: Group, values: dict[str, Value], cluster: Cluster) -> None:
        """A value that was left alone stays as the capture has it under the corrected definition."""
        for cell in group.cells:
            definition = cluster.definition(cell.name)
            text, used = self._given(cell.value), self._given(cell.used)
            untouched = (text, used) == (cell.value.initial.strip(), cell.used.initial)
            if untouched and (cell.name in values or not (group.host or definition.cluster_wide)):
                continue
            values.pop(cell.name, None)
            if not untouched:
                self.corrected.add((group.host, cell.name))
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
        cluster = draft_scenario(self.text, "the capture", "draft", corrected, commands=self.commands).document.cluster
        values = {"": dict(cluster.shared)} | {worker.name: dict(worker.values) for worker in cluster.workers}
        names = {host: host for host in values}
        for group in self.groups:
            self._correct(group, values.setdefault(group.host, {}), cluster)
            names[group.host] = self._given(group.field) if group.field else ""
        for group in self.groups:
            if group.field:
                with errors_on(self, group.field.name):
                    self._check_name(group.host, names)
        steps = [self._step(row) for row in self.checks if self._given(row.keep)] + self.steps[len(self.checks) :]
        with errors_on(self, "slug"):
            read_slug(self.cleaned_data["slug"])
        if self.errors:
            return None
        renamed = {f"info worker {old}": f"info worker {new}" for old, new in names.items()}
        steps = [replace(step, run=renamed.get(step.run, step.run)) for step in steps]
        workers = [Worker(names[host], own) for host, own in values.items() if host]
        return replace(
            self.draft.with_steps(steps) if self.draft.steps else _as_checks(self.draft.document, steps),
            slug=self.cleaned_data["slug"],
            title=self.cleaned_data["title"],
            cluster=Cluster(cluster.definitions, workers, values[""]),
        )

    def _check_name(self, host: str, names: dict[str, str]) -> None:
        if list(names.values()).count(read_name(names[host])) > 1:
            raise InputError("two workers have this name")
        is_made_up = host == names[host] == UNNAMED and UNNAMED not in self.text
        has_values_view = any(step.run.startswith(View.WORKER) for step in self.steps)
        if is_made_up and has_values_view and any(owner == host for owner, _ in self.corrected):
            raise InputError("give the worker its real name, or the corrected value could not be judged")


def _steps_of(draft: Draft) -> tuple[list[Step], list[str | None]]:
    """Each command, and what it printed where that is known. Checks are shown as steps too."""
    if draft.steps:
        return list(draft.steps), list(draft.printed)
    steps = []
    for check in draft.document.checks:
        if check.baseline is None:
            steps.append(Step(check.command, match=check.match, units=check.units))
        else:
            steps.append(Step(check.command, check.baseline))
    return steps, [step.expect for step in steps]


def _as_checks(document: Document, steps: Sequence[Step]) -> Document:
    checks = [
        Check(step.run, step.match or Match.VALUES, step.units, baseline=step.expect, masks=step.masks)
        for step in steps
        if step.is_judged
    ]
    return replace(document, checks=tuple(checks))

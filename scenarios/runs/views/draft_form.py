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
from scenarios.readers.capture.cluster import UNNAMED
from scenarios.readers.capture.scenario import Draft, draft_scenario
from scenarios.readers.scalars import read_name, read_slug, read_value
from scenarios.runs.pastes import project_rules
from scenarios.runs.views.baselines import read_masks
from scenarios.runs.views.draft_steps import Corrected, StepRow, way_of, ways_to_judge
from scenarios.runs.views.forms import build_field, code_field, errors_on

MAX_SHOWN = {"definitions": 200, "values": 300, "checks": 200}
_MASK_EXAMPLE = r"id=\d+"
_WIDE = frozenset({Flag.GLOBAL, Flag.SHARED})


class ValueInputs(NamedTuple):
    """One value of a worker or the pool. `asked` says why the capture could not give it."""

    name: str
    value: BoundField
    used: BoundField
    asked: str


class ValueGroup(NamedTuple):
    """The inputs of a worker, or with no `field` of the shared pool."""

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
        self.corrected: Corrected = set()

        self.steps, printed = _steps_of(draft)
        shown_steps = self.steps[: MAX_SHOWN["checks"]]
        self.checks = [self._step_fields(f"c{i}", step, printed[i]) for i, step in enumerate(shown_steps)]

        cluster = draft.document.cluster
        if draft.document.steps:
            cluster = Cluster()  # A sequence is judged by its text alone, so its cluster has nothing to correct.
        shown_definitions = cluster.definitions[: MAX_SHOWN["definitions"]]
        self.definitions = [self._definition_fields(f"d{i}", each) for i, each in enumerate(shown_definitions)]
        self.groups = self._value_groups(cluster)

        values_shown = sum(len(group.cells) for group in self.groups)
        self.cut_short = values_shown >= MAX_SHOWN["values"] or len(shown_definitions) < len(cluster.definitions)

    def _value_groups(self, cluster: Cluster) -> list[ValueGroup]:
        """The pool's inputs and then each worker's, while there is room. Values that are asked for come first."""
        reasons: dict[str, dict[str, str]] = {}
        for question in self.draft.questions:
            reasons.setdefault(question.worker, {})[question.name] = question.reason

        owners = [("", cluster.shared)] + [(worker.name, worker.values) for worker in cluster.workers]
        groups: list[ValueGroup] = []
        room = MAX_SHOWN["values"]
        for host, values in owners:
            asked = reasons.get(host, {})
            names = [*asked, *values][:room]
            if names:
                cells = [(name, values.get(name), asked.get(name, "")) for name in names]
                groups.append(self._group_fields(f"w{len(groups)}", host, cells))
            room -= len(names)
            if room <= 0:
                break
        return groups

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
        keep_field = self._add(f"{key}-keep", step.run, keep, visible_label=True)
        row = StepRow(step, keep_field, self._add(f"{key}-match", f"Match of {step.run}", way))
        if step.match:
            row.units = self._add(f"{key}-units", f"Units of {step.run}", _choice(Units, step.units))
        if printed is not None:
            text = code_field(min(printed.count("\n") + 1, 16), "Nothing", initial=printed)
            row.text = self._add(f"{key}-baseline", "What it should print", text, visible_label=True)
            masks = code_field(max(len(step.masks), 2), _MASK_EXAMPLE, initial="\n".join(step.masks))
            row.masks = self._add(f"{key}-masks", "Masks", masks, visible_label=True)
        return row

    def _group_fields(self, key: str, host: str, cells: list[tuple[str, Value | None, str]]) -> ValueGroup:
        owner = host or "the pool"
        name_field = None
        if host:
            name_field = self._add(key, f"Name of {host}", _line(host, required=True))
        group = ValueGroup(host, name_field, [])
        for i, (name, value, asked) in enumerate(cells):
            text = used = placeholder = ""
            if value:
                text, used = value.text, value.used_text
            if asked:
                placeholder = "What should it be?"
            value_field = self._add(f"{key}-{i}", f"{name} of {owner}", _line(text, placeholder))
            used_field = self._add(f"{key}-{i}-used", f"Used {name} of {owner}", _line(used))
            group.cells.append(ValueInputs(name, value_field, used_field, asked))
        return group

    def _given(self, field: BoundField) -> Any:
        return self.cleaned_data[field.name]

    def _definition(self, row: dict[str, Any]) -> Definition:
        old: Definition = row["definition"]
        flags = old.flags - {Flag.CONSUMABLE}
        if self._given(row["consumable"]):
            flags |= {Flag.CONSUMABLE}

        is_wide = self._given(row["scope"]) == "cluster-wide"
        if is_wide and not old.cluster_wide:
            flags |= {Flag.SHARED}
        elif old.cluster_wide and not is_wide:
            flags -= _WIDE

        corrected = replace(old, valtype=ValType(self._given(row["valtype"])), flags=flags)
        unit = Unit(self._given(row["unit"]))
        if unit is old.effective_unit:
            return corrected  # A unit that was only implied stays so.
        return replace(corrected, unit=unit)

    def _step(self, row: StepRow) -> Step:
        self.cleaned_data[row.way.name] = self._given(row.way) or way_of(row.step)
        masks: tuple[str, ...] = ()
        if row.masks:
            with errors_on(self, row.masks.name):
                masks = read_masks(self._given(row.masks))
        with errors_on(self, (row.text or row.way).name):
            return row.corrected_step(self.cleaned_data, self.corrected, masks)
        return row.step

    def _correct(self, group: ValueGroup, values: dict[str, Value], cluster: Cluster) -> None:
        """Apply a group's corrections to its values.

        A value that was left alone stays as the capture has it under the corrected definition.
        """
        for cell in group.cells:
            definition = cluster.definition(cell.name)
            text, used = self._given(cell.value), self._given(cell.used)
            untouched = (text, used) == (cell.value.initial.strip(), cell.used.initial)
            may_stand_here = bool(group.host) or definition.cluster_wide
            if untouched and (cell.name in values or not may_stand_here):
                continue
            values.pop(cell.name, None)
            if not untouched:
                self.corrected.add((group.host, cell.name))
            with errors_on(self, cell.value.name):
                if text and not may_stand_here:
                    raise InputError(f"{cell.name} is host-based, so it has no pool value")
                if text:
                    values[cell.name] = read_value(definition, text, used)

    def document(self) -> Document | None:
        """The corrected scenario; None if the form has errors."""
        if not self.is_valid():
            return None
        corrected = {row["definition"].name: self._definition(row) for row in self.definitions}
        draft = draft_scenario(
            self.text, "the capture", "draft", corrected, commands=self.commands, rules=project_rules()
        )
        cluster = draft.document.cluster
        values = {"": dict(cluster.shared)} | {worker.name: dict(worker.values) for worker in cluster.workers}
        names = {host: host for host in values}
        for group in self.groups:
            self._correct(group, values.setdefault(group.host, {}), cluster)
            if group.field:
                names[group.host] = self._given(group.field)
        for group in self.groups:
            if group.field:
                with errors_on(self, group.field.name):
                    self._check_name(group.host, names)
        steps = [self._step(row) for row in self.checks if self._given(row.keep)]
        steps += self.steps[len(self.checks) :]  # Those for which the form had no room.
        with errors_on(self, "slug"):
            read_slug(self.cleaned_data["slug"])
        if self.errors:
            return None
        renamed = {f"info worker {old}": f"info worker {new}" for old, new in names.items()}
        steps = [replace(step, run=renamed.get(step.run, step.run)) for step in steps]
        workers = [Worker(names[host], own) for host, own in values.items() if host]
        if self.draft.steps:
            document = self.draft.with_steps(steps)
        else:
            document = _as_checks(self.draft.document, steps)
        return replace(
            document,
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
    """List each command, and what it printed where that is known. Checks are shown as steps too."""
    if draft.steps:
        return list(draft.steps), list(draft.printed)
    steps = []
    for check in draft.document.checks:
        if check.baseline is None:
            steps.append(Step(check.command, match=check.match, units=check.units))
        else:
            steps.append(Step(check.command, check.baseline, masks=check.masks))
    return steps, [step.expect for step in steps]


def _as_checks(document: Document, steps: Sequence[Step]) -> Document:
    checks = [
        Check(step.run, step.match or Match.VALUES, step.units, baseline=step.expect, masks=step.masks)
        for step in steps
        if step.is_judged
    ]
    return replace(document, checks=tuple(checks))

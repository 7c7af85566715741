"""What each part of a scenario needs in order to be edited: its form, its preview and its save."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

from django import forms
from django.http import QueryDict

from scenarios.cluster import Worker
from scenarios.cluster.findings import pool_findings, worker_findings
from scenarios.core.actor import Actor
from scenarios.errors import NotFoundError
from scenarios.formatters.commands import Command, View, find_command, render, worker_lines
from scenarios.formatters.stages import Stages
from scenarios.library import editing
from scenarios.library.following import follow_through, states_between
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_document, load_for_command, load_frame
from scenarios.library.views.forms import CheckForm, DefinitionForm, DetailsForm
from scenarios.library.views.value_forms import ValuesForm, WorkerForm, field_names

Form = TypeVar("Form", bound=forms.Form)
PREVIEWED_WORKERS = 2


def _resources_followed(seen: ScenarioVersion, newest: ScenarioVersion) -> dict[str, str | None]:
    """Map each resource to what it is called now, or to None if it was removed."""
    states = states_between(seen, newest, lambda version: list(load_frame(version).definitions_by_name))
    names: dict[str, str | None] = {}
    for index, name in enumerate(states[0]):
        place = follow_through(states, index)
        names[name] = None if place is None else states[-1][place]
    return names


class Editor(ABC, Generic[Form]):
    """Edits one part of a scenario, as it is in one version.

    `name` says which, and is empty for a part that is being added.
    """

    noun: str
    return_to: str
    # False for a script, whose form has no field for an answer to "are you sure?".
    can_ask = True

    def __init__(self, version: ScenarioVersion, query: QueryDict) -> None:
        self.version = version
        self.query = query
        self.name = query.get("name", "")
        self.source = self.name or query.get("copy", "")
        self.document = load_document(version, workers=[self.source])
        self.cluster = self.document.cluster

    @property
    def heading(self) -> str:
        if self.name:
            return f"Edit {self.noun} {self.name}"
        return f"Add a {self.noun}"

    def landing(self, form: Form | None) -> tuple[str, str]:
        """The route and item to show after a save."""
        return self.return_to, ""

    def at_its_place(self, address: str) -> str:
        """Return the address to show after a save, for a part that has to be found on a long page."""
        return address

    def name_in(self, newest: ScenarioVersion) -> str | None:
        """What this part is called in a later version, or None if it is gone. One that is known by its place moves."""
        return self.name

    def at(self, newest: ScenarioVersion) -> Self:
        """The editor of the same part in a later version."""
        query = self.query.copy()
        if self.name:
            name = self.name_in(newest)
            if name is None:
                raise NotFoundError(f"this {self.noun} has been removed")
            query["name"] = name
        return type(self)(newest, query)

    def renamed_fields(self, newest: ScenarioVersion) -> dict[str, str]:
        """Map the inputs of a renamed resource, which are named after it, to their new names."""
        renamed: dict[str, str] = {}
        for old, new in _resources_followed(self.version, newest).items():
            if new:
                renamed.update(zip(field_names(old), field_names(new), strict=True))
        return renamed

    @abstractmethod
    def form(self, data: QueryDict | None) -> Form: ...

    @abstractmethod
    def preview(self, form: Form) -> dict[str, Any]:
        """The preview's context, for a valid form."""

    @abstractmethod
    def save(self, form: Form | None, agreed: str, actor: Actor) -> None:
        """Save the part, or with no form, remove it."""


class DetailsEditor(Editor[DetailsForm]):
    heading, return_to = "Edit the details", "scenario"

    def form(self, data: QueryDict | None) -> DetailsForm:
        return DetailsForm(data, initial=DetailsForm.initial_for(self.document))

    def preview(self, form: DetailsForm) -> dict[str, Any]:
        return {"details": form.cleaned_data}

    def save(self, form: DetailsForm | None, agreed: str, actor: Actor) -> None:
        if form:
            editing.save_details(self.version, **form.cleaned_data, actor=actor)


class WorkerEditor(Editor[WorkerForm]):
    noun, return_to = "worker", "workers"

    def form(self, data: QueryDict | None) -> WorkerForm:
        worker = self.cluster.worker(self.source) if self.source else Worker("")
        return WorkerForm(self.cluster.definitions, worker.values, data, initial={"name": self.name})

    def preview(self, form: WorkerForm) -> dict[str, Any]:
        first, *others = form.workers()
        remark = ""
        if others:
            remark = f"{len(others) + 1:,} workers, from {first.name} to {others[-1].name}."
        return {
            "command": Command.about(View.WORKER, first.name),
            "lines": worker_lines(self.cluster, first, Stages()),
            "findings": worker_findings(self.cluster, first),
            "remark": remark,
        }

    def landing(self, form: WorkerForm | None) -> tuple[str, str]:
        if form and len(form.cleaned_data["name"]) == 1:
            return "worker", form.cleaned_data["name"][0]
        return super().landing(form)

    def save(self, form: WorkerForm | None, agreed: str, actor: Actor) -> None:
        workers = form.workers() if form else []
        answer = agreed if self.can_ask else None
        editing.save_workers(self.version, self.name, workers, actor, agreed=answer)


class PoolEditor(Editor[ValuesForm]):
    heading, return_to = "Edit the shared pool", "resources"

    def form(self, data: QueryDict | None) -> ValuesForm:
        return ValuesForm([each for each in self.cluster.definitions if each.cluster_wide], self.cluster.shared, data)

    def preview(self, form: ValuesForm) -> dict[str, Any]:
        cluster, command = replace(self.cluster, shared=form.values), Command(View.RESOURCE)
        return {
            "command": command,
            "lines": list(render(cluster, command, Stages())),
            "findings": pool_findings(cluster),
        }

    def save(self, form: ValuesForm | None, agreed: str, actor: Actor) -> None:
        if form:
            editing.save_pool(self.version, form.values, actor)


class DefinitionEditor(Editor[DefinitionForm]):
    noun, return_to = "resource", "resources"

    def name_in(self, newest: ScenarioVersion) -> str | None:
        return _resources_followed(self.version, newest).get(self.name)

    def form(self, data: QueryDict | None) -> DefinitionForm:
        if not self.name:
            return DefinitionForm(self.document, data)
        initial = DefinitionForm.initial_for(self.cluster.definition(self.name))
        return DefinitionForm(self.document, data, initial=initial)

    def preview(self, form: DefinitionForm) -> dict[str, Any]:
        definition = form.definition()
        document, effects = editing.plan_definition(self.version, self.name, definition)
        lines = Stages().describe(Stages(), document.cluster, definition)
        return {"command": Command.about(View.RESOURCE, definition.name), "lines": list(lines), "effects": effects}

    def save(self, form: DefinitionForm | None, agreed: str, actor: Actor) -> None:
        definition = form.definition() if form else None
        editing.save_definition(self.version, self.name, definition, agreed, actor)


class CheckEditor(Editor[CheckForm]):
    """Edits a check, whose name is its number, from 1."""

    noun, return_to = "check", "scenario"

    @property
    def index(self) -> int | None:
        if not self.name:
            return None
        numbers = [str(number) for number in range(1, len(self.document.checks) + 1)]
        if self.name not in numbers:
            raise NotFoundError("there is no such check")
        return numbers.index(self.name)

    def name_in(self, newest: ScenarioVersion) -> str | None:
        if self.index is None:
            return None
        place = editing.follow_check(self.version, newest, self.index)
        if place is None:
            return None
        return str(place + 1)

    def form(self, data: QueryDict | None) -> CheckForm:
        if self.index is None:
            return CheckForm(self.document, data)
        return CheckForm(self.document, data, initial=CheckForm.initial_for(self.document.checks[self.index]))

    def preview(self, form: CheckForm) -> dict[str, Any]:
        check = form.check()
        if check.baseline:
            return {"command": check.command, "text": check.baseline}
        command = find_command(check.command)
        if command is None or check.baseline is not None:
            remark = "It counts as not verified until it has a baseline."
            return {"command": check.command, "text": check.baseline, "remark": remark}
        cluster = load_for_command(self.version, command, limit=PREVIEWED_WORKERS)
        return {"command": command, "lines": list(render(cluster, command, Stages(check.units)))}

    def save(self, form: CheckForm | None, agreed: str, actor: Actor) -> None:
        editing.save_check(self.version, self.index, form.check() if form else None, actor)

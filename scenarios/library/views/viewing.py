"""The scenario on show, and the switches in its URL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from django.http import HttpResponse
from django.urls import reverse

from scenarios.cluster import Cluster, Units, Worker
from scenarios.core.views.base import Request, render_page
from scenarios.errors import NotFoundError
from scenarios.formatters.commands import View, find_command
from scenarios.formatters.known_bugs import Quirk
from scenarios.formatters.quirks import EXPECTED, QUIRKS, REVISIONS, quirk_for, quirks_of, stages_for
from scenarios.formatters.stages import Stages
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import get_scenario, get_version, load_checks, load_frame, load_workers, worker_rows
from scenarios.library.stored_steps import load_steps
from scenarios.readers.scalars import read_choice
from scenarios.text import quoted

# A browser would resolve the first three as parts of a path, and `-` is how we say that the name is in the query.
_UNFIT_FOR_A_PATH = frozenset({"", ".", "..", "-"})
_PLAIN_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Viewing:
    request: Request
    scenario: Scenario
    version: ScenarioVersion
    units: Units
    revision: str
    stages: Stages

    @classmethod
    def of(cls, request: Request, slug: str) -> "Viewing":
        scenario = get_scenario(slug)
        units = read_choice(request.GET.get("units") or Units.BOTH, Units, "units mode")
        revision = request.GET.get("revision", "").lower() or EXPECTED
        version = get_version(scenario, request.GET.get("version"))
        return cls(request, scenario, version, units, revision, stages_for(quirks_of(revision), units))

    @cached_property
    def frame(self) -> Cluster:
        return load_frame(self.version)

    @cached_property
    def switches(self) -> dict[str, str]:
        """Return the query parameters that links between the scenario's views carry along."""
        query = self.request.GET
        names = ("units", "revision", "form", "version", "shade", "group")
        # An empty `group` asks the map for no groups.
        return {name: query.get(name, "") for name in names if query.get(name) or (name == "group" and name in query)}

    @cached_property
    def has_revisions(self) -> bool:
        """Whether past revisions bear on this scenario: we can draw the fault of one of its bugs."""
        return self.revision != EXPECTED or any(map(quirk_for, self.version.bug_ids))

    @cached_property
    def has_trace(self) -> bool:
        """Whether one of its checks, steps or bugs is about the trace."""
        texts = [check.command for check in load_checks(self.version)]
        texts += [step.run for step in load_steps(self.version) if step.match]
        texts += [quirk.command for quirk in map(quirk_for, self.version.bug_ids) if quirk]
        return any(command and command.view is View.TRACE for command in map(find_command, texts))

    @property
    def as_terminal(self) -> bool:
        return self.request.GET.get("form") == "terminal"

    @property
    def is_past(self) -> bool:
        return self.version.number != self.scenario.version_number

    @property
    def editable(self) -> bool:
        return getattr(self.request.user, "can_edit", False) and not self.is_past

    @property
    def quirks(self) -> list[Quirk]:
        return [quirk for name, quirk in QUIRKS.items() if name in REVISIONS[self.revision]]

    def url(self, route: str, item: str = "", **extra: str) -> str:
        """Link to another view of this scenario, with the same switches. `item` is a worker's or resource's name."""
        query = self.switches | extra
        parts = [self.scenario.slug]
        if item and _UNFIT_FOR_A_PATH.isdisjoint(item.split("/")):
            parts.append(item)
        elif item:
            parts.append("-")
            query["name"] = item
        path = reverse(route, args=parts)
        if query:
            return f"{path}?{urlencode(query)}"
        return path

    def worker_url(self, name: str) -> str:
        """Return a worker's address, as `url("worker", name)` does, but quickly enough for 10,000 workers."""
        path, question_mark, query = self._workers_url
        if _PLAIN_NAME.fullmatch(name):
            return f"{path}{name}/{question_mark}{query}"
        if not _UNFIT_FOR_A_PATH.isdisjoint(name.split("/")):
            return self.url("worker", name)
        return f"{path}{quote(name)}/{question_mark}{query}"

    @cached_property
    def _workers_url(self) -> tuple[str, str, str]:
        return self.url("workers").partition("?")

    def grid_url(self, search: str) -> str:
        """Link to the workers that this page's own search finds, and `search` finds too."""
        query = {"q": f"{self.request.GET.get('q', '')} {search}".strip()}
        if "doubtful" in self.request.GET:
            query["doubtful"] = "1"
        return self.url("workers", **query)

    def item_name(self, in_path: str) -> str:
        if in_path == "-":
            return self.request.GET.get("name", in_path)
        return in_path

    def worker(self, name: str) -> Worker:
        if found := load_workers(self.version, worker_rows(self.version).filter(name=name)):
            return found[0]
        raise NotFoundError(f"{self.scenario.slug} has no worker {quoted(name)}")

    def with_workers(self, workers: list[Worker]) -> Cluster:
        return replace(self.frame, workers=workers)

    def render(
        self, template: str, context: Mapping[str, Any], *, partial: str = "view", status: int = 200
    ) -> HttpResponse:
        common = {"viewing": self, "scenario": self.scenario, "version": self.version}
        choices = {"all_units": list(Units), "revisions": list(REVISIONS)}
        return render_page(self.request, template, {**common, **choices, **context}, partial=partial, status=status)

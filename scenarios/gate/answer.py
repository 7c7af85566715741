"""A build's one answer, which the pages, the API, the commands and Gitea all give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from scenarios.errors import InputError, RefusedError
from scenarios.gate.ancestry import EarlierBuilds, tag_of
from scenarios.gate.bases import Base, base_of, can_be_a_base, official_suites, purpose_of
from scenarios.gate.facts import Facts, Purpose
from scenarios.gate.findings import KINDS, Answer, Listed, ListKind, name_of_variant
from scenarios.gate.gathering import facts_of
from scenarios.gate.models import Retirement, Waiver
from scenarios.gate.policy import answer_of, findings_of, without_consequences
from scenarios.gate.reported import Reported, reported_by
from scenarios.runs.builds import get_build
from scenarios.runs.history.graph import current_history
from scenarios.runs.models.runs import Build


@dataclass
class Gate:
    """The gate's answer for one build.

    `waivers` are all that the build has had, and `findings` all that it lists, waived or not.
    """

    build: Build
    base: Base
    ancestry: EarlierBuilds
    reported: Reported
    facts: Facts
    findings: list[Listed]
    waivers: list[Waiver]

    @cached_property
    def _waivers_by_blocker(self) -> dict[str, Waiver]:
        return {waiver.blocker: waiver for waiver in self.waivers if not waiver.withdrawn_by}

    def is_waived(self, finding: Listed) -> bool:
        """Say whether a waiver covers a blocker. None covers a crash that came after it."""
        if not (self._waivers_by_blocker and finding.kind.blocks):
            return False
        waiver = self._waivers_by_blocker.get(finding.id)
        return waiver is not None and waiver.covers(finding.crashes)

    @cached_property
    def _unwaived(self) -> list[Listed]:
        return without_consequences([finding for finding in self.findings if not self.is_waived(finding)])

    @cached_property
    def state(self) -> Answer:
        return answer_of(self._unwaived)

    @property
    def ship(self) -> bool:
        """Say whether nothing blocks it. A tracked branch's commit must also have what only a release needs."""
        return not self.blockers

    @cached_property
    def blockers(self) -> list[Listed]:
        """Return the blockers that nobody has waived, the gravest first."""
        return [finding for kind, findings in self.lists if kind.blocks for finding in findings]

    @cached_property
    def lists(self) -> list[tuple[ListKind, list[Listed]]]:
        """Return the lists that have something in them. What is waived is in none."""
        by_kind: dict[str, list[Listed]] = {kind.name: [] for kind in KINDS}
        for finding in self._unwaived:
            by_kind[finding.kind.name].append(finding)
        return [(kind, by_kind[kind.name]) for kind in KINDS if by_kind[kind.name]]

    @cached_property
    def summary(self) -> str:
        return self._summary_of(self.findings)

    def for_variant(self, variant: str) -> tuple[Answer, str]:
        """Return the state and the summary of what concerns one variant."""
        findings = [finding for finding in self.findings if finding.concerns(variant) and not finding.for_a_release]
        return answer_of(each for each in findings if not self.is_waived(each)), self._summary_of(findings)

    def _summary_of(self, findings: Sequence[Listed]) -> str:
        """Count what blocks in one line of plain text, and then what was let through."""
        unwaived = [finding for finding in findings if not self.is_waived(finding)]
        blockers = [each for each in without_consequences(unwaived) if each.kind.blocks]
        parts = [] if blockers else ["nothing blocks it"]
        if now := _counted([each for each in blockers if not each.for_a_release]):
            parts.append(now)
        if len(unwaived) < len(findings):
            parts.append(f"{len(findings) - len(unwaived):,} waived")
        if noted := _counted([each for each in unwaived if not each.kind.blocks]):
            parts.append(noted)
        if later := _counted([each for each in blockers if each.for_a_release]):
            parts.append(f"{later} would block a release")
        summary = "; ".join(parts)
        return summary[0].upper() + summary[1:]

    @property
    def verb(self) -> str:
        return "merge" if self.facts.is_pull_request else "ship"

    @property
    def is_release(self) -> bool:
        return self.facts.purpose is Purpose.RELEASE

    @cached_property
    def tag(self) -> str:
        return tag_of(self.build)

    @cached_property
    def base_tag(self) -> str:
        return tag_of(self.base.build) if self.base.build else ""

    @property
    def variant_keys(self) -> list[str]:
        """Return the variants that have reported, or that it waits for."""
        owed = [variant for variant, each in self.facts.owed.items() if self.is_release or not each.is_release_only]
        return sorted({*owed, *self.facts.results, *self.facts.build_failures})

    @property
    def variants(self) -> list[str]:
        return [name_of_variant(variant) for variant in sorted(self.facts.results)]

    @property
    def url(self) -> str:
        return reverse("gate", args=[self.build.pk])

    @cached_property
    def counts(self) -> dict[str, int]:
        return self.reported.counts()

    @cached_property
    def retirements(self) -> list[Retirement]:
        """Return the retirements since the build's base, so that no guard goes unnoticed."""
        retirements = Retirement.objects.order_by("pk")
        if self.base.build:
            retirements = retirements.filter(created__gt=self.base.build.first_seen)
        return list(retirements)


def _counted(findings: Sequence[Listed]) -> str:
    counts: Counter[str] = Counter()
    for finding in findings:
        counts[finding.kind.name] += finding.size
    return ", ".join(kind.counted(counts[kind.name]) for kind in KINDS if kind.noun and counts[kind.name])


def gate_named(name: str, against: str = "") -> Gate:
    return gate_against(get_build(name), against)


def gate_against(build: Build, against: str) -> Gate:
    """Return a build's answer. `against` is another build's name as someone typed it, or nothing."""
    return gate_of(build, get_build(against) if against.strip() else None)


def gate_of(build: Build, against: Build | None = None) -> Gate:
    """Return a build's answer. By default its base is its merge base, or the last release before it."""
    if against == build:
        raise InputError("a build cannot be compared with itself, which would excuse its own regressions")
    if against and not can_be_a_base(against):
        raise RefusedError(f"{against} has no results, so nothing can be compared with it")
    history, suites = current_history(), list(official_suites(build))
    ancestry, purpose = EarlierBuilds(build, history), purpose_of(build, suites)
    base = Base(against) if against else base_of(purpose, suites, ancestry, history)
    [reported] = reported_by([build])
    facts = facts_of(reported, suites, purpose, base, ancestry)
    return Gate(build, base, ancestry, reported, facts, findings_of(facts), list(build.waivers.order_by("pk")))

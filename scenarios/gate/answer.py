"""The gate's one answer, which page, API, command and Gitea all give."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from scenarios.errors import InputError, RefusedError
from scenarios.gate.ancestry import EarlierBuilds, tag_of
from scenarios.gate.facts import FAILING, CheckName, CheckState, Facts
from scenarios.gate.findings import KINDS, NO_RESULTS, Listed, ListKind, name_of_variant
from scenarios.gate.gathering import facts_of, has_results, is_pruned
from scenarios.gate.models import Retirement, Waiver
from scenarios.gate.policy import can_ship, findings_of
from scenarios.runs.builds import get_build
from scenarios.runs.history.graph import current_history
from scenarios.runs.models.runs import Build


@dataclass
class Gate:
    """`waivers` are all that the build has had. `release` is the build that it was compared with."""

    build: Build
    release: Build | None
    ancestry: EarlierBuilds
    facts: Facts
    findings: list[Listed]
    waivers: list[Waiver]

    @cached_property
    def waived(self) -> set[str]:
        return {waiver.blocker for waiver in self.waivers if not waiver.withdrawn_by}

    @cached_property
    def ship(self) -> bool:
        return can_ship(self.findings, self.waived)

    @cached_property
    def blockers(self) -> list[Listed]:
        """Those that nobody has waived, the gravest first."""
        return [finding for kind, findings in self.lists if kind.blocks for finding in findings]

    @cached_property
    def lists(self) -> list[tuple[ListKind, list[Listed]]]:
        """Those that have something in them. What is waived is in none."""
        by_kind: dict[str, list[Listed]] = {kind.name: [] for kind in KINDS}
        for finding in self.findings:
            if not (self.waived and finding.kind.blocks and finding.id in self.waived):
                by_kind[finding.kind.name].append(finding)
        return [(kind, by_kind[kind.name]) for kind in KINDS if by_kind[kind.name]]

    @cached_property
    def tag(self) -> str:
        return tag_of(self.build)

    @cached_property
    def release_tag(self) -> str:
        if self.release is None:
            return ""
        return tag_of(self.release)

    @property
    def variants(self) -> list[str]:
        return [name_of_variant(variant) for variant in sorted(self.facts.results)]

    @property
    def url(self) -> str:
        return reverse("gate", args=[self.build.pk])

    @cached_property
    def summary(self) -> str:
        """One line of plain text."""
        if self.ship:
            summary = "Nothing blocks it"
        else:
            summary = ", ".join(kind.counted(len(findings)) for kind, findings in self.lists if kind.blocks)
        waived = sum(finding.id in self.waived for finding in self.findings if finding.kind.blocks)
        if waived:
            summary += f"; {waived:,} waived"
        return summary[0].upper() + summary[1:]

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of scenarios and tests, each once however many variants ran it."""
        words: dict[CheckName, CheckState] = {}
        for checks in self.facts.results.values():
            for check, seen in checks.items():
                earlier = words.get(check, CheckState.SKIPPED)
                if earlier is CheckState.SKIPPED or (seen.word in FAILING and earlier is not CheckState.FAILED):
                    words[check] = seen.word
        counts = Counter(words.values())
        return {word.value: counts[word] for word in CheckState}

    @cached_property
    def retirements(self) -> list[Retirement]:
        """Since the last release, so that no guard goes unnoticed."""
        retirements = Retirement.objects.order_by("pk")
        if self.release:
            retirements = retirements.filter(created__gt=self.release.first_seen)
        return list(retirements)


def gate_named(name: str, against: str = "") -> Gate:
    return gate_against(get_build(name), against)


def gate_against(build: Build, against: str) -> Gate:
    """`against` is a build's name as someone typed it, or nothing."""
    if not against.strip():
        return gate_of(build)
    return gate_of(build, get_build(against))


def gate_of(build: Build, against: Build | None = None) -> Gate:
    """By default it is compared with the last release before it."""
    if against == build:
        raise InputError("a build cannot be compared with itself, which would excuse its own regressions")
    if against and is_pruned(against):
        raise RefusedError(f"results of {against} have been pruned, so nothing can be compared with it")
    if against and not has_results(against):
        raise RefusedError(f"{against} has no results, so nothing can be compared with it")
    ancestry = EarlierBuilds(build, current_history())
    release = against or ancestry.last_release(lambda each: has_results(each) and not is_pruned(each))
    facts = facts_of(build, release, ancestry)
    findings = [_explained(finding, build) for finding in findings_of(facts)]
    return Gate(build, release, ancestry, facts, findings, list(build.waivers.order_by("pk")))


def _explained(finding: Listed, build: Build) -> Listed:
    if finding.kind is NO_RESULTS and build.suites.filter(is_trial=True).exists():
        return finding._replace(note="what ran in a checkout with changed tracked files does not count")
    return finding

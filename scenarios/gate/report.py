"""The gate's answer as data that can leave the site."""

from django.urls import reverse

from scenarios.client.gate import GateBug, GateEntry, GateReport, GateWaiver, RetiredGuard
from scenarios.core.addresses import absolute_url
from scenarios.gate.answer import Gate
from scenarios.gate.findings import BUG, Listed


def report_of(gate: Gate) -> GateReport:
    notes = [finding for kind, findings in gate.lists if not kind.blocks for finding in findings]
    # Worked out once, since it may read a file.
    home = reverse("home")
    site = absolute_url(home).removesuffix(home)
    return GateReport(
        build=gate.build.name,
        tag=gate.tag,
        commit=gate.build.commit,
        state="success" if gate.ship else "failure",
        ship=gate.ship,
        summary=gate.summary,
        against=gate.release.name if gate.release else None,
        against_tag=gate.release_tag,
        variants=gate.variants,
        counts=gate.counts,
        blockers=[_entry(finding, site) for finding in gate.blockers],
        waivers=[GateWaiver.model_validate(each, from_attributes=True) for each in gate.waivers],
        notes=[_entry(finding, site) for finding in notes],
        retired=[RetiredGuard.model_validate(each, from_attributes=True) for each in gate.retirements],
        url=absolute_url(gate.url),
    )


def _entry(finding: Listed, site: str) -> GateEntry:
    path = finding.url
    if finding.type == BUG:
        path = reverse("bug", args=[finding.name])
    return GateEntry(
        id=finding.id,
        kind=finding.kind.name,
        heading=finding.kind.heading,
        type=finding.type,
        name=finding.name,
        bugs=[GateBug(id=bug.id, title=bug.title) for bug in finding.bugs],
        variants=finding.variant_names,
        note=finding.note,
        detail=finding.detail,
        url=path and site + path,
    )

"""The gate's answer as data that can leave the site."""

from django.urls import reverse

from scenarios.client.gate import GateBug, GateEntry, GateReport, GateWaiver, RetiredGuard
from scenarios.core.addresses import absolute_url
from scenarios.gate.answer import Gate
from scenarios.gate.findings import BUG, Listed

MOST_LISTED = 200


def report_of(gate: Gate, most: int = MOST_LISTED) -> GateReport:
    """Return the answer with the first `most` of each kind that it lists."""
    listed = [finding for _, findings in gate.lists for finding in findings[:most]]
    # Worked out once, since it may read a file.
    home = reverse("home")
    site = absolute_url(home).removesuffix(home)
    return GateReport(
        build=gate.build.name,
        tag=gate.tag,
        commit=gate.build.commit,
        state=gate.state,
        is_pull_request=gate.facts.is_pull_request,
        ship=gate.ship,
        summary=gate.summary,
        against=gate.base.build.name if gate.base.build else None,
        against_tag=gate.base_tag,
        variants=gate.variants,
        totals={kind.name: sum(finding.size for finding in findings) for kind, findings in gate.lists},
        counts=gate.counts,
        blockers=[_entry(finding, site) for finding in listed if finding.kind.blocks],
        waivers=[GateWaiver.model_validate(each, from_attributes=True) for each in gate.waivers],
        notes=[_entry(finding, site) for finding in listed if not finding.kind.blocks],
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
        for_a_release=finding.for_a_release,
        note=finding.note,
        detail=finding.detail,
        url=path and site + path,
    )

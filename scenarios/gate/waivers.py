"""Letting one blocker through on one build, and taking that back. Either stays on its report."""

from django.db import transaction

from scenarios.core.actor import Actor
from scenarios.errors import InputError, NotFoundError, RefusedError, StaleError
from scenarios.gate.answer import Gate
from scenarios.gate.events import answer_changed
from scenarios.gate.findings import PRUNED
from scenarios.gate.models import Waiver
from scenarios.runs.models.runs import Build
from scenarios.text import quoted

MAX_REASON = 2000


def checked_reason(reason: str) -> str:
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON:
        raise InputError(f"give a reason, of up to {MAX_REASON:,} characters")
    return reason


def waive(gate: Gate, blocker: str, reason: str, actor: Actor) -> Waiver:
    """Let one blocker through on this build. `blocker` is an id from the gate's answer."""
    actor.require_person("waive a blocker")
    build, reason = gate.build, checked_reason(reason)
    finding = next((each for each in gate.findings if each.kind.blocks and each.id == blocker), None)
    if finding is None:
        raise StaleError(f"build {build} has no blocker {quoted(blocker)} now; look at its gate again")
    if finding.kind is PRUNED:
        raise RefusedError("nobody can tell what the pruned results said, so this cannot be waived")
    said = {"subject": f"{finding.kind.noun}: {finding.subject}", "reason": reason, "author": actor.name}
    with transaction.atomic():
        for earlier in build.waivers.filter(blocker=blocker, withdrawn_by=""):
            if not earlier.covers(finding.crashes):
                withdraw_waiver(build, earlier.pk, actor)
        waiver, _ = Waiver.objects.get_or_create(
            build=build, blocker=blocker, withdrawn_by="", defaults={**said, "crashes": sorted(finding.crashes)}
        )
        if (waiver.author, waiver.reason) != (actor.name, reason):
            raise StaleError(f"it is waived already, by {waiver.author}: {waiver.reason}")
        answer_changed.send(build)
    return waiver


@transaction.atomic
def withdraw_waiver(build: Build, key: int, actor: Actor) -> Waiver:
    actor.require_person("withdraw a waiver")
    waiver = build.waivers.filter(pk=key).first()
    if waiver is None:
        raise NotFoundError(f"{build} has no waiver {key}")
    if not waiver.withdrawn_by:
        waiver.withdrawn_by = actor.name
        waiver.save(update_fields=["withdrawn_by"])
        answer_changed.send(build)
    return waiver

"""Keeping the answers of `xceweb prove`, and giving them back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import Prefetch, Q

from scenarios.bugs.editing import not_found, values_of
from scenarios.bugs.models import Bug, BugRecord
from scenarios.bugs.search.index import listed
from scenarios.bugs.timeline import log_event
from scenarios.client.findings import KeptFinding
from scenarios.client.proofs import KeptProofs
from scenarios.cluster import Attachment
from scenarios.core.actor import Actor
from scenarios.core.addresses import absolute_url
from scenarios.core.models.bulk import batches
from scenarios.errors import InputError, NotFoundError
from scenarios.git.provenance import SHORT_ID
from scenarios.guards.current_proofs import is_made_on
from scenarios.guards.evidence import refresh_evidence
from scenarios.guards.models import KeptGuardProof, KeptProof
from scenarios.guards.series import main_series
from scenarios.guards.sources import latest_if_sourceless
from scenarios.proving.bugs import FixedBug
from scenarios.proving.proofs import Fix, GuardProof, Proof, ProofVerdict
from scenarios.readers.scenario_file import read_scenario
from scenarios.records.ids import key_of
from scenarios.runner.suite import SuiteScenario
from scenarios.runner.variants import variant_key
from scenarios.runs.freshness import digests_of
from scenarios.runs.verification_state import bugs_where
from scenarios.text import printable, storable
from scenarios.verification.fingerprint import fingerprint

_LONGEST_REASON = 2000
_LONGEST_OUTPUT = 100_000
_GUARD_FIELDS = ("kind", "name", "verdict", "reason", "digest")
_EVENTS = {
    ProofVerdict.PROVEN: "proved that a guard fails before the fix",
    ProofVerdict.MISSED: "found that its guards pass before the fix",
}


@transaction.atomic
def keep_proof(proof: Proof, actor: Actor) -> KeptFinding:
    """Keep a proof in place of the last one of its variant. An `unknown` does not replace an answer."""
    _check(proof)
    bug = next(iter(bugs_where(Q(key=key_of(storable(proof.bug))))), None)
    if bug is None:
        raise NotFoundError(f"{not_found(proof.bug)}; import its record with `xceweb import_bugs`")
    variant, url = printable(variant_key(proof.variant)), absolute_url(bug.get_absolute_url())
    earlier = bug.proofs.filter(variant=variant).first()
    if earlier and proof.verdict is ProofVerdict.UNKNOWN and earlier.verdict != ProofVerdict.UNKNOWN:
        return KeptFinding({bug.public_id: url}, [f"{bug.public_id} keeps its earlier answer, {earlier.verdict}."])

    bug.proofs.filter(variant=variant).delete()
    kept = KeptProof(bug=bug, variant=variant, verdict=proof.verdict, reason=_reason(proof.reason), author=actor.name)
    kept.guards_from = proof.guards_from
    if fix := proof.fix:
        kept.commit, kept.parent, kept.found_by = fix.commit, fix.parent, fix.found_by
        kept.subject = printable(fix.subject)[:200]
    kept.save()
    KeptGuardProof.objects.bulk_create(_guard_row(kept, guard) for guard in proof.guards)
    if proof.verdict in _EVENTS and not (earlier and (earlier.verdict, earlier.commit) == (kept.verdict, kept.commit)):
        log_event(bug, actor, _EVENTS[proof.verdict], new=f"{kept.commit[:SHORT_ID]} {kept.subject[:120]}")
    refresh_evidence([bug.pk])
    return KeptFinding({bug.public_id: url}, [])


def _check(proof: Proof) -> None:
    verdicts = {guard.verdict for guard in proof.guards}
    if (proof.verdict is ProofVerdict.PROVEN) != (ProofVerdict.PROVEN in verdicts):
        raise InputError("a proof is `proven` exactly if one of its guards is")
    if proof.verdict is ProofVerdict.MISSED and verdicts != {ProofVerdict.MISSED}:
        raise InputError("a proof is `missed` only if each of its guards is")
    if proof.verdict is not ProofVerdict.UNKNOWN and not (proof.fix and proof.fix.parent):
        raise InputError(f"a proof that is `{proof.verdict}` needs its fix's commit and parent")


def _reason(text: str) -> str:
    return printable(text)[:_LONGEST_REASON]


def _guard_row(proof: KeptProof, guard: GuardProof) -> KeptGuardProof:
    row = KeptGuardProof(proof=proof, kind=guard.kind, name=printable(guard.name), reason=_reason(guard.reason))
    # Where nothing is known of the bug, the commit may not be its fix, and then no guard has missed anything.
    row.verdict = ProofVerdict.UNKNOWN if proof.verdict == ProofVerdict.UNKNOWN else guard.verdict
    row.before, row.after = (storable("\n".join(lines))[:_LONGEST_OUTPUT] for lines in (guard.before, guard.after))
    if guard.kind == "scenario" and row.verdict != ProofVerdict.UNKNOWN:
        document = read_scenario(guard.scenario, f"the scenario {row.name}")
        files = tuple(Attachment(each.name, guard.files.get(each.name, "")) for each in document.files)
        row.fingerprint = fingerprint(replace(document, files=files), proof.bug.key, digests_of(document.cluster))
    row.digest = printable(guard.digest)[:64]
    return row


def kept_proofs() -> KeptProofs:
    """Return every proof, without what its guards printed, and every `fixed_by`."""
    guards = Prefetch("guards", KeptGuardProof.objects.defer("before", "after").order_by("pk"))
    rows = KeptProof.objects.select_related("bug").prefetch_related(guards).order_by("bug__sort_key", "variant")
    records = BugRecord.objects.filter(fields__icontains="fixed_by").values_list("bug__public_id", "fields")
    stated = {bug: dict(fields).get("fixed_by") for bug, fields in records}
    sourceless, items = latest_if_sourceless(main_series()), list(map(as_proof, rows))
    for row, item in zip(rows, items, strict=True):
        item.has_lapsed = bool(sourceless and not is_made_on(sourceless, row.guards_from, row.created))
    return KeptProofs(items=items, fixed_by={bug: name for bug, name in stated.items() if name})


def as_proof(kept: KeptProof, *, with_outputs: bool = False) -> Proof:
    guards = []
    for row in kept.guards.all():
        guard = GuardProof.model_validate({name: getattr(row, name) for name in _GUARD_FIELDS})
        if with_outputs:
            guard.before, guard.after = row.before.split("\n"), row.after.split("\n")
        guards.append(guard)
    fix = Fix.model_validate(kept, from_attributes=True) if kept.commit else None
    verdict = ProofVerdict(kept.verdict)
    return Proof(
        bug=kept.bug.public_id,
        verdict=verdict,
        reason=kept.reason,
        variant=kept.variant,
        fix=fix,
        guards_from=kept.guards_from,
        guards=guards,
    )


def best_proof(bug: Bug, current: Collection[int] = ()) -> KeptProof | None:
    """Return the proof that tells the most of a bug, among those of its variants. Those that are `current` go first."""

    def rank(kept: KeptProof) -> tuple[bool, int]:
        return kept.pk not in current, list(ProofVerdict).index(ProofVerdict(kept.verdict))

    return min(bug.proofs.order_by("-created"), key=rank, default=None)


def fix_of(bug: Bug) -> tuple[str, str] | None:
    """Return refs of a bug's fix and of the commit before it, if a person or a proof has named the fix."""
    if stated := values_of(bug).get("fixed_by"):
        return stated, f"{stated}^"
    proof = best_proof(bug)
    return (proof.commit, proof.parent) if proof and proof.parent else None


def as_fixed_bug(bug: Bug, scenarios: Sequence[SuiteScenario] = ()) -> FixedBug:
    """Describe a stored bug as `proving` takes it."""
    values = values_of(bug)
    tests = tuple(values.get("tests", ()))
    return FixedBug(bug.public_id, values.get("fixed_by", ""), bug.gitea_issue, tuple(scenarios), tests)


def follow_records(changed: Mapping[Bug, set[str]]) -> None:
    """Follow the status of bugs with proofs, and drop a proof once a person names another commit as the fix."""
    fields_of = {bug.pk: fields for bug, fields in changed.items() if fields & {"status", "fixed_by"}}
    for batch in batches(list(fields_of)):
        bugs = set(KeptProof.objects.filter(bug__in=listed(batch)).values_list("bug", flat=True))
        for bug in bugs:
            if "fixed_by" in fields_of[bug]:
                stated = dict(BugRecord.objects.get(bug=bug).fields).get("fixed_by", "")
                KeptProof.objects.filter(bug=bug).exclude(commit__istartswith=stated).delete()
        refresh_evidence(bugs)

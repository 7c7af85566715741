"""What a pull request's comment says of the bugs that it fixes, and of unguarded bugs in the files that it touches."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from scenarios.bugs.models import TERM_LENGTH, Bug, BugTerm
from scenarios.client.proofs import PullProofs
from scenarios.core.branches import main_names
from scenarios.core.models.bulk import batches
from scenarios.guards.models import PullRequestProofs
from scenarios.proving.proofs import ProofVerdict
from scenarios.records.fields import SEVERITIES
from scenarios.records.ids import key_of
from scenarios.runner.variants import variant_key
from scenarios.runs.events import results_sent
from scenarios.runs.models.runs import Build, Outcome, Run
from scenarios.text import printable
from scenarios.verification.results import Verdict

# An open bug fails on every commit, so it can have thousands.
_RECENT_OUTCOMES = 500
_MOST_UNGUARDED = 5


class ClaimedFix(NamedTuple):
    bug: str
    verdict: ProofVerdict
    reason: str


class PullFindings(NamedTuple):
    """What the proofs of a pull request found.

    `unguarded` are fixed bugs whose files the pull request changes, the most severe first.
    """

    fixes: list[ClaimedFix]
    unguarded: list[Bug]


@transaction.atomic
def keep_pull_proofs(sent: PullProofs) -> None:
    """Keep a pull request's proofs in place of the last ones of that commit and variant, and have the comment written
    again.
    """
    proofs = [[printable(each.bug), each.verdict, printable(each.reason)[:500]] for each in sent.proofs]
    files = [printable(path)[:TERM_LENGTH] for path in sent.files]
    PullRequestProofs.objects.update_or_create(
        commit=sent.commit, variant=printable(variant_key(sent.variant)), defaults={"proofs": proofs, "files": files}
    )
    for build in Build.objects.filter(commit=sent.commit):
        results_sent.send(build)


def pull_findings(commit: str) -> PullFindings:
    """Return what is known of a commit. Of each bug's answers in several variants, the most telling counts."""
    rows = list(PullRequestProofs.objects.filter(commit=commit).order_by("variant"))
    claims = [ClaimedFix(bug, ProofVerdict(verdict), reason) for row in rows for bug, verdict, reason in row.proofs]
    fixes: dict[str, ClaimedFix] = {}
    for claim in sorted(claims, key=lambda claim: list(ProofVerdict).index(claim.verdict)):
        fixes.setdefault(key_of(claim.bug), claim)
    touched = [bug for bug in _unguarded_in(path for row in rows for path in row.files) if bug.key not in fixes]
    return PullFindings(list(fixes.values()), touched[:_MOST_UNGUARDED])


def pull_that_proves(bug: Bug) -> int | None:
    """Return the pull request whose commit was the last to pass the bug, if CI proved its fix there.

    One that came before a pass on the main line is left out, since its fix has landed.
    """
    recent = Outcome.objects.filter(bug=bug).order_by("-pk").values_list("run", "verdict")[:_RECENT_OUTCOMES]
    passed = [run for run, verdict in recent if verdict == Verdict.PASSED]
    passes = Run.objects.filter(pk__in=passed, withdrawn=False, suite__is_trial=False)
    passes = passes.filter(Q(suite__pr__gt=0) | Q(suite__branch__in=main_names()))
    latest = passes.order_by("-pk").values_list("suite__pr", "build__commit").first()
    if not (latest and latest[0]):
        return None
    number, commit = latest
    proven = {key_of(fix.bug) for fix in pull_findings(commit).fixes if fix.verdict is ProofVerdict.PROVEN}
    return int(number) if bug.key in proven else None


def _unguarded_in(paths: Iterable[str]) -> list[Bug]:
    """Find the fixed bugs that no guard would notice, by their `files`. A record may leave out a path's first parts."""
    parts = [path.casefold().split("/") for path in paths]
    names = sorted({"/".join(each[start:]) for each in parts for start in range(len(each))})
    bugs: set[Bug] = set()
    for batch in batches(names):
        terms = BugTerm.objects.filter(kind=BugTerm.Kind.FILE, value__in=batch)
        bugs.update(Bug.objects.filter(pk__in=terms.values("bug"), status="fixed", guarded=None))
    severities = {severity: place for place, severity in enumerate(SEVERITIES)}
    return sorted(bugs, key=lambda bug: (severities.get(bug.severity, len(severities)), -bug.occurrences, bug.sort_key))

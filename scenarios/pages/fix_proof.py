"""The commit that fixed a bug, and what its guards did before and after it, for pages/_fix_proof.html."""

from typing import NamedTuple

from scenarios.bugs.models import Bug
from scenarios.formatters.diff import Block, diff_rows, fold
from scenarios.git.provenance import SHORT_ID
from scenarios.gitea.config import current_config
from scenarios.guards.current_proofs import current_guard_proofs
from scenarios.guards.models import KeptGuardProof, KeptProof
from scenarios.guards.proofs import best_proof
from scenarios.guards.series import main_series
from scenarios.guards.sources import latest_if_sourceless
from scenarios.proving.proofs import FOUND_BY, FoundBy, ProofVerdict
from scenarios.records.fields import Values
from scenarios.runs.models.runs import Build


class BeforeAndAfter(NamedTuple):
    guard: KeptGuardProof
    blocks: list[Block]


class FixProof(NamedTuple):
    """A bug's fix and its proof, as the bug's page shows them.

    `commit` is a full id, or whatever a person wrote. A proof `is_outdated` once its guards have all changed,
    or may have on the build `sourceless`, whose results came without a checkout.
    """

    commit: str = ""
    url: str = ""
    found_by: str = ""
    proof: KeptProof | None = None
    is_outdated: bool = False
    sides: tuple[BeforeAndAfter, ...] = ()
    sourceless: Build | None = None

    @property
    def label(self) -> str:
        return self.commit[:SHORT_ID] if len(self.commit) in (40, 64) else self.commit


def fix_proof(bug: Bug, values: Values, has_results: bool) -> FixProof | None:
    """Return what there is to show. A bug that is not fixed, and names no fix, has nothing and costs no query."""
    stated = values.get("fixed_by", "")
    if bug.status != "fixed" and not stated:
        return None
    current = current_guard_proofs([bug.pk]).values() if has_results else ()
    proof = best_proof(bug, {mark.proof for mark in current}) if has_results else None
    commit = (proof and proof.commit) or stated
    config = current_config()
    url = config.page_url(f"commit/{commit}") if config and commit.isalnum() else ""
    if proof is None:
        return FixProof(commit, url)
    found_by = FOUND_BY[FoundBy(proof.found_by)] if proof.found_by else ""
    if proof.verdict == ProofVerdict.UNKNOWN:
        return FixProof(commit, url, found_by, proof)
    rows = [mark.row for mark in current]
    guards = list(proof.guards.filter(pk__in=rows, verdict=proof.verdict).order_by("pk"))
    sides = [
        BeforeAndAfter(guard, fold(list(diff_rows(guard.before.split("\n"), guard.after.split("\n")))))
        for guard in guards
        if guard.verdict == ProofVerdict.PROVEN
    ]
    if not guards and proof.guards.filter(kind="test").exists():
        return FixProof(commit, url, found_by, proof, True, sourceless=latest_if_sourceless(main_series()))
    return FixProof(commit, url, found_by, proof, not guards, tuple(sides))

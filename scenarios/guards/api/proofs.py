"""The answers of `xceweb prove`, and of the proofs in `xceweb ci`."""

from django.http import HttpRequest
from ninja import Router, Schema, Status

from scenarios.bugs.editing import get_bug
from scenarios.client.proofs import KeptProofs, PullProofs
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.guards.proofs import as_proof, keep_proof, kept_proofs
from scenarios.guards.pull_proofs import keep_pull_proofs
from scenarios.proving.proofs import Proof
from scenarios.runs.api.bisections import KeptFindingOut

router = Router()


class ProofList(Schema):
    items: list[Proof]


@router.get("/proofs", response={200: KeptProofs, **PROBLEMS})
def list_proofs(request: HttpRequest) -> KeptProofs:
    """List every kept proof, and the commits that people have named as fixes."""
    return kept_proofs()


@router.post("/proofs", response={200: KeptFindingOut, **PROBLEMS})
def create_proof(request: HttpRequest, proof: Proof) -> dict[str, object]:
    """Keep a proof in place of the bug's last one of that variant. An `unknown` does not replace an answer."""
    return keep_proof(proof, actor_of(request))._asdict()


@router.post("/proofs/pull-request", response={204: None, **PROBLEMS})
def create_pull_proofs(request: HttpRequest, sent: PullProofs) -> Status[None]:
    """Report a pull request's proofs in its comment. They block nothing, and change no bug."""
    keep_pull_proofs(sent)
    return Status(204, None)


@router.get("/bugs/{bug_id:id}/proofs", response={200: ProofList, **PROBLEMS})
def list_bug_proofs(request: HttpRequest, id: str) -> dict[str, object]:
    """List a bug's proofs, one for each variant, with what its guards printed before and after the fix."""
    return {"items": [as_proof(each, with_outputs=True) for each in get_bug(id).proofs.order_by("variant")]}

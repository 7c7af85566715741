"""Proving, in `xceweb ci`, the bugs that a pull request says it fixes."""

from collections.abc import Sequence
from pathlib import Path

from scenarios.client.proofs import MOST_FILES, MOST_PROOFS, PullProofs
from scenarios.client.server import Server
from scenarios.errors import InputError, UserError
from scenarios.git.checkout import top_of
from scenarios.git.origin import resolve
from scenarios.git.program import GitError
from scenarios.git.provenance import Provenance
from scenarios.git.work_trees import changed_paths
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.making import watched_hooks
from scenarios.management.plain.prove import say_proof
from scenarios.proving.bench import open_bench
from scenarios.proving.bugs import read_bugs
from scenarios.proving.fixes import claimed_between
from scenarios.proving.proofs import Fix, FoundBy, Proof
from scenarios.proving.prover import prove
from scenarios.runner.project import Project
from scenarios.runner.suite import SuiteScenario, declared_crashes
from scenarios.text import printable


def prove_pull_request(
    variants: Sequence[Project],
    entries: Sequence[SuiteScenario],
    provenance: Provenance,
    keeper: Database | Server | None,
    console: Console,
) -> None:
    """Print the proofs, and send them with the changed files. Whatever goes wrong here fails no job."""
    project = variants[0]
    top, head = top_of(project.folder), provenance.commit
    assert top
    try:
        if not resolve(top, provenance.merge_base):
            raise InputError("the checkout lacks its base; give the checkout step `fetch-depth: 0`")
        fix = Fix(commit=head, parent=provenance.merge_base, found_by=FoundBy.PULL_REQUEST)
        proofs = _proofs(top, variants, entries, fix, console)
        files = [printable(path) for path in changed_paths(top, fix.parent, head)[:MOST_FILES]]
        if keeper:
            keeper.keep_pull_proofs(PullProofs(commit=head, variant=project.variant, proofs=proofs, files=files))
    except (UserError, GitError) as error:
        console.warn(f"The pull request's fixes are not proven: {error}")


def _proofs(
    top: Path, variants: Sequence[Project], entries: Sequence[SuiteScenario], fix: Fix, console: Console
) -> list[Proof]:
    project, claimed = variants[0], claimed_between(top, fix.parent, fix.commit)
    known = read_bugs(project, entries, console.warn).values() if claimed else ()
    bugs = [bug for bug in known if {bug.key, f"#{bug.issue}"} & claimed][:MOST_PROOFS]
    if not bugs:
        return []
    console.say(("== proofs", "bold"))
    proofs: list[Proof] = []
    with (
        watched_hooks(console, lambda: f"{len(proofs) + 1} of {len(bugs)}") as hooks,
        open_bench(top, project, hooks) as bench,
    ):
        fixes = {bug.id: [fix] for bug in bugs}
        for proof in prove(bench.for_variants(variants), bugs, fixes, declared_crashes(entries)):
            say_proof(proof, console)
            proofs.append(proof.model_copy(update={"guards": []}))
    return proofs

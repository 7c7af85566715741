"""This machine's database, as a place where runs are kept and stored scenarios come from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scenarios.client.findings import KeptFinding
from scenarios.client.gate import GateReport
from scenarios.client.proofs import KeptProofs, PullProofs
from scenarios.client.suites import Kept, KeptRun, Part
from scenarios.client.unit_tests import KeptTests, SentTests
from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.git.exchange import Holdings, holdings_of
from scenarios.proving.findings import Finding
from scenarios.proving.proofs import Proof


class Database:
    """Keeps results in this machine's database, as `Server` does on a server.

    Its imports wait until Django is set up.
    """

    def __init__(self) -> None:
        import django

        with _database_errors():
            django.setup()
            from scenarios.ops.setup import ensure_database

            ensure_database()

    def scenario(self, slug: str) -> Document:
        from scenarios.library.snapshots import get_scenario, load_document
        from scenarios.library.stored_steps import with_contents

        return with_contents(load_document(get_scenario(slug).current_version()))

    def holdings(self, commits: Sequence[str]) -> Holdings:
        from scenarios.runs.history.graph import current_history

        with _database_errors():
            return holdings_of(current_history().parents, commits)

    def keep(self, part: Part) -> Kept:
        from scenarios.core.actor import Via, local_actor
        from scenarios.core.addresses import absolute_url
        from scenarios.runs.running.receiving import receive_part

        with _database_errors():
            received = receive_part(part, local_actor(Via.COMMAND))
            runs = [KeptRun(absolute_url(run.get_absolute_url()), run.result, run.flaky) for run in received.runs]
        return Kept(absolute_url(received.build.get_absolute_url()), runs, received.notes, received.is_trial)

    def guard_names(self) -> list[str]:
        from scenarios.guards.sources import guard_names

        with _database_errors():
            return guard_names()

    def keep_tests(self, sent: SentTests) -> KeptTests:
        from scenarios.core.actor import Via, local_actor
        from scenarios.guards.importing import import_cases, receipt_of

        with _database_errors():
            actor = local_actor(Via.COMMAND)
            return receipt_of(import_cases(sent.provenance, sent.cases, actor, sent.source, sent.digests))

    def gate(self, build: str, against: str = "") -> GateReport:
        from scenarios.gate.answer import gate_named
        from scenarios.gate.report import report_of

        with _database_errors():
            return report_of(gate_named(build, against))

    def keep_finding(self, finding: Finding) -> KeptFinding:
        from scenarios.core.actor import Via, local_actor
        from scenarios.runs.running.bisections import keep_finding

        with _database_errors():
            return keep_finding(finding, local_actor(Via.COMMAND))

    def proofs(self) -> KeptProofs:
        from scenarios.guards.proofs import kept_proofs

        with _database_errors():
            return kept_proofs()

    def keep_proof(self, proof: Proof) -> KeptFinding:
        from scenarios.core.actor import Via, local_actor
        from scenarios.guards.proofs import keep_proof

        with _database_errors():
            return keep_proof(proof, local_actor(Via.COMMAND))

    def keep_pull_proofs(self, sent: PullProofs) -> None:
        from scenarios.guards.pull_proofs import keep_pull_proofs

        with _database_errors():
            keep_pull_proofs(sent)

    def bring_bugs(self, ids: Sequence[str], folder: Path) -> list[str]:
        """Import the records of those bugs that are not here yet, so that their runs can be signed off."""
        from scenarios.core.actor import Via, local_actor
        from scenarios.record_sync.missing_bugs import import_missing_bugs

        with _database_errors():
            return import_missing_bugs(ids, folder, local_actor(Via.IMPORT))


@contextmanager
def _database_errors() -> Iterator[None]:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, InterfaceError

    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        raise InputError(f"the database cannot be used: {error}".strip()) from None
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from None

"""Keeping the results of a build's unit tests, the same from the command, the API and the page."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from scenarios.bugs.models import TERM_LENGTH
from scenarios.client.unit_tests import KeptTests
from scenarios.core.actor import Actor
from scenarios.core.addresses import absolute_url
from scenarios.core.branches import MAIN, can_count_on
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.errors import InputError, RefusedError
from scenarios.git.provenance import Provenance
from scenarios.guards.evidence import refresh_tested_bugs
from scenarios.guards.models import Packed, UnitRun, UnitTest, UnitTestName
from scenarios.guards.results import pack_texts
from scenarios.guards.sources import keep_sources
from scenarios.readers.unit_cases import Case, merged
from scenarios.readers.unit_names import spellings_of
from scenarios.runs.events import results_sent
from scenarios.runs.history.places import concerned_by
from scenarios.runs.history.storing import enter_build
from scenarios.runs.history.trials import admitted
from scenarios.runs.running.order_notes import order_notes
from scenarios.runs.verification_state import bugs_where, refresh_bugs
from scenarios.text import MEGABYTE, printable, storable
from scenarios.verification.unit_results import Results

# Of all the texts of one import. Past it each is shortened, so that a build in which everything fails stays small.
MAX_TEXTS = 4 * MEGABYTE


class Imported(NamedTuple):
    """What an import of test results stored.

    `counts` are by state. They leave out a program that only fails because a function of it does.
    """

    run: UnitRun
    is_new: bool
    counts: dict[str, int]
    notes: list[str]


def import_cases(
    provenance: Provenance,
    cases: Sequence[Case],
    actor: Actor,
    source: str = "",
    digests: Mapping[str, str] | None = None,
) -> Imported:
    """Store a build's test results, all or nothing.

    The same results for the same build are stored only once, unless they were withdrawn.
    """
    provenance, cases = admitted(provenance), merged(cases)
    if not cases:
        raise InputError("there are no test cases")
    with transaction.atomic():
        build, suite, moves = enter_build(provenance)
        by_key = dict(zip(_keys_of(cases), cases, strict=True))
        states, texts = _shared(_results(by_key).pack()), _shared(pack_texts(_texts(by_key)))
        same = {"build": build, "suite": suite, "states": states, "texts": texts, "withdrawn_by": ""}
        run = UnitRun.objects.filter(**same).first()
        is_new = run is None
        run = run or UnitRun(**same, source=printable(source)[:200], author=actor.name, via=actor.via)
        counts_for_main = can_count_on(MAIN, provenance.branch, provenance.pr, provenance.is_trial)
        run.sent = timezone.now()
        run.has_source |= counts_for_main and digests is not None
        run.save()
        if counts_for_main and digests:
            keep_sources(build, digests)
        if counts_for_main or moves.added or moves.is_rewritten:
            refresh_tested_bugs()
        refresh_bugs(bugs_where(concerned_by(moves)), actor)
        if not provenance.is_trial:
            results_sent.send(build)
    counts = Counter(case.state.value for case in cases if not case.is_explained)
    return Imported(run, is_new, dict(counts), order_notes(build, provenance))


def receipt_of(imported: Imported) -> KeptTests:
    build = imported.run.build
    # With every route, a command would load the whole API for this one address, which takes longer than the import.
    path = reverse("build-tests", args=[build.pk], urlconf="scenarios.guards.views.urls")
    return KeptTests(build.name, absolute_url(path), imported.is_new, imported.counts, imported.notes)


def _keys_of(cases: Sequence[Case]) -> list[int]:
    """Return the key of each case's test. Tests that are new are added, with their names."""
    digests = [_digest(case) for case in cases]
    keys = _stored_keys(digests)
    new = {digest: case for digest, case in zip(digests, cases, strict=True) if digest not in keys}
    tests = [(digest, storable(case.group), storable(case.name)) for digest, case in new.items()]
    insert_rows(UnitTest._meta.db_table, ("digest", "group", "name"), tests)
    keys |= _stored_keys(list(new))
    names = {(keys[digest], each[:TERM_LENGTH]) for digest, *test in tests for each in spellings_of(*test)}
    insert_rows(UnitTestName._meta.db_table, ("test_id", "name"), sorted(names))
    return [keys[digest] for digest in digests]


def _digest(case: Case) -> str:
    return hashlib.sha256(f"{case.group}\n{case.name}".encode(errors="surrogatepass")).hexdigest()[:32]


def _stored_keys(digests: Sequence[str]) -> dict[str, int]:
    keys: dict[str, int] = {}
    for batch in batches(digests):
        keys.update(UnitTest.objects.filter(digest__in=batch).values_list("digest", "pk"))
    return keys


def _results(by_key: dict[int, Case]) -> Results:
    explained = [key for key, case in by_key.items() if case.is_explained]
    return Results.of({key: case.state for key, case in by_key.items()}, explained)


def _texts(by_key: dict[int, Case]) -> dict[int, str]:
    texts = {key: storable(case.text) for key, case in by_key.items() if case.text}
    if sum(map(len, texts.values())) <= MAX_TEXTS:
        return texts
    share = MAX_TEXTS // len(texts)
    cut = {key: f"{text[:share]}…" for key, text in texts.items() if len(text) > share}
    return texts | cut


def _shared(data: bytes) -> Packed:
    digest = hashlib.sha256(data).hexdigest()
    return Packed.objects.defer("data").get_or_create(digest=digest, defaults={"data": data})[0]


@transaction.atomic
def withdraw_results(run: UnitRun, reason: str, actor: Actor) -> None:
    """Withdraw an import's results, which are kept, and count no more."""
    actor.require_person("withdraw results")
    if not reason.strip():
        raise InputError("say why the results are withdrawn")
    run.refresh_from_db()
    if run.withdrawn_by:
        raise RefusedError(f"{run.withdrawn_by} has withdrawn these results already")
    _set_withdrawn(run, actor.name, storable(reason.strip()))


@transaction.atomic
def reinstate_results(run: UnitRun, actor: Actor) -> None:
    actor.require_person("reinstate results")
    _set_withdrawn(run, "", "")


def _set_withdrawn(run: UnitRun, withdrawn_by: str, reason: str) -> None:
    run.withdrawn_by, run.withdrawn_for = withdrawn_by, reason
    run.save(update_fields=["withdrawn_by", "withdrawn_for"])
    refresh_tested_bugs()
    if not (run.suite and run.suite.is_trial):
        results_sent.send(run.build)

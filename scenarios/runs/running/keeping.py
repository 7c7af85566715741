"""Keeping runs that were made elsewhere. They bring their scenarios and files, and are judged again here."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db import transaction

from scenarios.cluster import Document
from scenarios.core.actor import Actor
from scenarios.core.branches import MAIN, can_count_on
from scenarios.errors import InputError
from scenarios.git.provenance import Provenance
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Transcript
from scenarios.runs.events import roster_changed
from scenarios.runs.history.storing import Judged, store_runs
from scenarios.runs.history.trials import admitted
from scenarios.runs.models.history import Shard
from scenarios.runs.models.runs import Build, Run, Suite
from scenarios.runs.running.crashes import known_crashes
from scenarios.runs.running.sent_versions import versions_for
from scenarios.text import storable
from scenarios.verification.judge import judge_transcript

MAX_SHARDS = 1000
_LONGEST_BUILD_FAILURE = 8000


class Roster(NamedTuple):
    """All the scenarios that a commit has, and which part of them this is: `shard` of `shards`."""

    slugs: Sequence[str]
    shard: int = 1
    shards: int = 1


class KeptSuite(NamedTuple):
    """A suite that was stored. `runs` are in the order given, each with whether it is new."""

    build: Build
    suite: Suite | None
    runs: list[tuple[Run, bool]]
    notes: list[str]


def keep_suite(
    provenance: Provenance,
    played: Sequence[tuple[Document, Transcript]],
    rules: Rules,
    actor: Actor,
    *,
    roster: Roster | None = None,
    expect_fail: bool = False,
    stored: Collection[str] = (),
    build_failure: str = "",
) -> KeptSuite:
    """Judge and store a suite's runs.

    It can be sent again, and in any number of parts. Give a `roster` with the part that completes a shard. `stored` has
    the slugs of the scenarios that were fetched from xceweb, and not read from files.
    """
    provenance = admitted(provenance)
    if roster and not 0 < roster.shard <= roster.shards <= MAX_SHARDS:
        raise InputError(f"there is no shard {roster.shard} of {roster.shards}; a suite has up to {MAX_SHARDS:,}")
    documents = [document for document, _ in played]
    crashes = known_crashes(documents)
    results = [judge_transcript(document, transcript, rules, crashes) for document, transcript in played]
    versions, notes = versions_for(documents, provenance, actor, expect_fail=expect_fail, stored=stored)

    judged = []
    for (document, transcript), result, version in zip(played, results, versions, strict=True):
        layout = transcript.layout | {"rules": rules.as_json()}
        whole_document = None
        if all(attachment.digest for attachment in document.files):
            whole_document = document
        judged.append(Judged(version, result, transcript.text, layout, whole_document))
    with transaction.atomic():
        build, suite, runs = store_runs(provenance, judged, actor, expect_fail=expect_fail)
        if build_failure.strip() and not expect_fail:
            suite = suite or Suite.objects.get_or_create(build=build, branch="", pr=0, variant="", is_trial=False)[0]
            suite.build_failure = storable(build_failure[-_LONGEST_BUILD_FAILURE:])
            suite.save(update_fields=["build_failure"])
        if suite and roster:
            _enrol(suite, roster)
            if can_count_on(MAIN, suite.branch, suite.pr, suite.is_trial):
                roster_changed.send()
    return KeptSuite(build, suite, runs, notes)


def _enrol(suite: Suite, roster: Roster) -> None:
    suite.refresh_from_db(fields=["scenarios"])
    suite.scenarios = sorted({*suite.scenarios, *roster.slugs})
    suite.save(update_fields=["scenarios"])
    Shard.objects.get_or_create(suite=suite, number=roster.shard, count=roster.shards)

"""Giving a bug the runs that were kept before its record came."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from django.db.models import Exists, OuterRef

from scenarios.bugs.models import Bug
from scenarios.bugs.search.index import listed_texts
from scenarios.core.models.bulk import BATCH
from scenarios.library.models.scenarios import ScenarioLink, ScenarioVersion
from scenarios.runs.models.runs import Outcome, Run
from scenarios.runs.verification_state import fingerprints, refresh_bugs
from scenarios.verification.results import Verdict


def adopt_earlier_runs(bugs: Sequence[Bug]) -> None:
    """Let new bugs count the runs of the scenarios that already named them."""
    if not bugs:
        return
    by_key = {bug.key: bug for bug in bugs}
    waiting: dict[int, list[Bug]] = defaultdict(list)
    links = ScenarioLink.objects.filter(Exists(Run.objects.filter(scenario=OuterRef("scenario"))))
    for scenario, key in links.filter(bug__in=listed_texts(by_key)).values_list("scenario", "bug"):
        waiting[scenario].append(by_key[str(key)])
    for scenario, named in waiting.items():
        Outcome.objects.bulk_create(_outcomes(scenario, named), batch_size=BATCH)
    if waiting:
        refresh_bugs(list({bug for named in waiting.values() for bug in named}), None)


def _outcomes(scenario: int, bugs: Sequence[Bug]) -> Iterator[Outcome]:
    """Yield what each of a scenario's runs made of these bugs. Runs that share a result have it read once."""

    @cache
    def judged_by(version: int) -> dict[int, str]:
        return fingerprints(ScenarioVersion.objects.get(pk=version), bugs)

    shared: dict[int, dict[str, Verdict]] = {}
    for run, version, judgement in Run.objects.filter(scenario=scenario).values_list("pk", "version", "judgement"):
        verdicts = shared.get(judgement)
        if verdicts is None:
            verdicts = {bug.casefold(): verdict for bug, verdict in Run.objects.get(pk=run).result.bugs.items()}
            if judgement:
                shared[judgement] = verdicts
        for bug in bugs:
            if bug.key in verdicts:
                yield Outcome(run_id=run, bug=bug, verdict=verdicts[bug.key], fingerprint=judged_by(version)[bug.pk])

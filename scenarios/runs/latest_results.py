"""What each scenario last said of a bug, and whether it has shown that it can tell the bug from its fix."""

from collections.abc import Collection, Iterator, Sequence

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import load_document
from scenarios.readers.unit_cases import State
from scenarios.runs.catching import catch_among
from scenarios.runs.freshness import worker_digests
from scenarios.runs.history.graph import History
from scenarios.runs.history.observations import FLAKY, Observation, by_series, on_line, on_named_builds
from scenarios.runs.history.order import in_order
from scenarios.runs.models.history import LatestResult, Place
from scenarios.runs.models.runs import Outcome, Run
from scenarios.verification.fingerprint import fingerprint
from scenarios.verification.results import Verdict

STATES: dict[str, State] = {
    Verdict.PASSED: State.PASSED,
    Verdict.FAILED: State.FAILED,
    Verdict.NOT_VERIFIED: State.SKIPPED,
    FLAKY: State.FLAKY,
}


def latest_results(
    bug: Bug, observations: Sequence[Observation], undecided: Sequence[Observation], history: History
) -> list[LatestResult]:
    # What passed or failed comes last, so that it replaces an empty paste on the same build.
    seen = [*undecided, *observations]
    on_main = on_line(seen, history, MAIN)
    ranks = {each.build: each.placement.rank for each in on_main if each.placement}
    results = []
    for (scenario, variant), unordered in by_series([*on_named_builds(seen), *on_main]).items():
        *earlier, latest = in_order(unordered, ranks)
        result = LatestResult(bug=bug, scenario_id=scenario, variant=variant, state=STATES[latest.verdict])
        if result.state == State.PASSED:
            befores = [each for each in observations if each.is_before and _is_earlier(each, latest, history)]
            failures = [each for each in [*earlier, *befores] if each.has_failed and each.scenario == scenario]
            result.proof_id = next(_proofs(bug, failures), None)
        results.append(result)
    return results


def _is_earlier(before: Observation, latest: Observation, history: History) -> bool:
    """Say whether a "before" comes from an earlier build than the latest result.

    Whoever sent it said that its build is an old one. That is believed unless git can be asked.
    """
    if not (before.commit and latest.placement):
        return before.build != latest.build
    placement = history.line(MAIN).placements.get(before.commit)
    return placement is not None and placement.rank < latest.placement.rank


def _proofs(bug: Bug, failures: Sequence[Observation]) -> Iterator[int]:
    """Yield the runs that prove a scenario, from among its failures: its "before" first, and then the latest."""
    if not failures:
        return
    today = next((each.fingerprint for each in failures if each.is_current), None)
    if today is None:
        version = Scenario.objects.get(pk=failures[0].scenario).current_version()
        today = fingerprint(load_document(version, workers=()), bug.key, worker_digests(version))
    for failure in reversed(failures):
        if failure.fingerprint == today and catch_among(Run.objects.filter(pk=failure.run), bug, today):
            yield failure.run


def keep_latest_results(bugs: Sequence[Bug], results: Sequence[LatestResult]) -> None:
    """Replace the latest results of a batch of bugs."""
    LatestResult.objects.filter(bug__in=bugs).delete()
    LatestResult.objects.bulk_create(results)


def with_new_results(place: Place, variant: str, said: Collection[tuple[int, int, str]]) -> set[int]:
    """Pick the bugs whose latest results may be others now, given (bug, scenario, verdict) on a main-line commit."""
    rows = LatestResult.objects.filter(variant=variant).values_list("bug", "scenario", "state", "proof")
    known = {(bug, scenario): (state, proof) for bug, scenario, state, proof in rows}
    news, unproven = set(), set()
    for bug, scenario, verdict in said:
        state, proof = known.get((bug, scenario), ("", None))
        if state != STATES[verdict]:
            news.add(bug)
        elif state == State.PASSED and proof is None:
            unproven.add((bug, scenario))
    return news | _past_their_before(place, unproven)


def _past_their_before(place: Place, unproven: set[tuple[int, int]]) -> set[int]:
    """Pick the bugs that this build's pass may prove.

    A "before" that is later than every pass so far becomes a proof with the next one.
    """
    if not unproven:
        return set()
    columns = ("bug", "run__scenario", "fingerprint")
    befores = Outcome.objects.filter(run__in=Run.objects.filter(expect_fail=True), verdict=Verdict.FAILED)
    earlier = befores.filter(run__build__places__line=MAIN, run__build__places__rank__lt=place.rank)
    waiting = {row for row in earlier.values_list(*columns) if row[:2] in unproven}
    if not waiting:
        return set()
    here = Outcome.objects.filter(run__build=place.build_id).values_list(*columns)
    return {bug for bug, _, _ in waiting.intersection(here)}

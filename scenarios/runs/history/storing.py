"""Storing the runs of one build, a few queries for all of them, and letting their bugs follow."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeVar

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.cluster import Document
from scenarios.core.actor import Actor
from scenarios.core.branches import MAIN, can_count_on, line_for
from scenarios.core.models.bulk import batches, create_with_keys
from scenarios.git.provenance import Provenance
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.runs.briefs import Brief, brief_of
from scenarios.runs.events import results_sent
from scenarios.runs.freshness import counted_run, digests_of
from scenarios.runs.history import graph
from scenarios.runs.history.naming import build_of, suite_of
from scenarios.runs.history.places import Moves, concerned_by, follow_moves, place_builds
from scenarios.runs.history.trials import admitted
from scenarios.runs.latest_results import with_new_results
from scenarios.runs.models.history import BranchState, Place
from scenarios.runs.models.runs import Build, CaptureText, Outcome, Run, SignOff, Suite
from scenarios.runs.models.shared_details import Judgement
from scenarios.runs.running.crashes import learn_crash
from scenarios.runs.verification_state import bugs_where, fingerprints, refresh_bugs
from scenarios.verification.difference_index import index_differences
from scenarios.verification.fingerprint import fingerprint
from scenarios.verification.results import Result, Verdict

Shared = TypeVar("Shared", CaptureText, Judgement)


@dataclass
class Judged:
    """A result that is to be kept. With the version's whole `document` at hand, none of it is loaded again."""

    version: ScenarioVersion
    result: Result
    text: str
    layout: dict[str, Any]
    document: Document | None = None

    @cached_property
    def capture(self) -> CaptureText:
        data = self.text.encode()
        digest = hashlib.sha256(data)
        if self.layout:
            # The same text with another exit code is another capture.
            digest.update(json.dumps(self.layout, sort_keys=True).encode())
        return CaptureText(digest=digest.hexdigest(), data=zlib.compress(data, 1), layout=self.layout)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {bug.casefold(): verdict for bug, verdict in self.result.bugs.items()}

    def judgement(self) -> Judgement:
        text = self.result.abridged().model_dump_json()
        digest = hashlib.sha256(text.encode()).hexdigest()
        return Judgement(digest=digest, details=json.loads(text), differences=index_differences(self.result))

    def brief(self) -> str:
        if self.result.verdict is Verdict.PASSED and not self.result.known_open:
            return ""
        return brief_of(self.result).model_dump_json()

    def fingerprints(self, bugs: Sequence[Bug]) -> dict[int, str]:
        if self.document is None:
            return fingerprints(self.version, bugs)
        workers = digests_of(self.document.cluster)
        return {bug.pk: fingerprint(self.document, bug.key, workers) for bug in bugs}


class Stored(NamedTuple):
    """The runs that were stored. `runs` are in the order given, each with whether it is new."""

    build: Build
    suite: Suite | None
    runs: list[tuple[Run, bool]]


def store_runs(provenance: Provenance, judged: Sequence[Judged], actor: Actor, *, expect_fail: bool = False) -> Stored:
    """Store a build's runs, all or nothing. A run that is here already is not stored again, unless it was withdrawn."""
    provenance = admitted(provenance)
    for each in judged:
        each.capture  # noqa: B018  # Compressed before the transaction, in which others would wait for it.
    with transaction.atomic():
        build, suite, moves = enter_build(provenance, expect_fail)
        follow_moves(moves)
        named = list(set(chain.from_iterable(each.verdicts for each in judged)))
        concerned = set(Bug.objects.filter(concerned_by(moves, build)).values_list("pk", flat=True))
        bugs = {bug.key: bug for bug in bugs_where(Q(key__in=named) | Q(pk__in=concerned))}
        sent = (provenance.branch, provenance.pr, provenance.is_trial)
        for each in judged:
            if each.result.crash and (expect_fail or can_count_on(MAIN, *sent)):
                learn_crash(each.version.scenario, each.result, _bugs_of(each, bugs), expect_fail)

        runs = _write_runs(build, suite, judged, bugs, actor, expect_fail)
        unsettled = settle_build(build, {each.version.scenario_id for each in judged})
        concerned |= set(Outcome.objects.filter(run__in=unsettled).values_list("bug", flat=True))
        concerned |= _with_news(build, provenance, judged, bugs, expect_fail)
        refresh_bugs(bugs_where(Q(pk__in=concerned)), actor)
        if not (provenance.is_trial or expect_fail):
            results_sent.send(build)
    return Stored(build, suite, runs)


def enter_build(provenance: Provenance, expect_fail: bool = False) -> tuple[Build, Suite | None, Moves]:
    """Give the build its suite and its places."""
    if not provenance.commit:
        build = build_of(provenance, is_old=expect_fail)
        return build, suite_of(build, provenance), Moves()
    concerns_others = graph.add_commits(provenance.commits, provenance.commit)
    build = build_of(provenance)
    suite = suite_of(build, provenance)
    graph.mark_history_changed()
    if concerns_others:
        return build, suite, place_builds(graph.current_history())
    # A commit that nothing has named before is no ancestor on any line, so only its own can grow.
    lines = []
    own = line_for(provenance.branch)
    if own and not provenance.pr and not provenance.is_trial:
        lines.append(own)
    return build, suite, place_builds(graph.current_history(), lines)


def _bugs_of(judged: Judged, bugs: dict[str, Bug]) -> list[Bug]:
    return [bugs[key] for key in judged.verdicts if key in bugs]


def _shared(model: type[Shared], rows: Sequence[Shared]) -> list[int]:
    """Store each row unless it is there already, and return their keys."""
    by_digest = {row.digest: row for row in rows}
    keys: dict[str, int] = {}
    for batch in batches(list(by_digest)):
        stored = model.objects.filter(digest__in=batch).values_list("digest", "pk")
        keys.update(stored)
        missing = [by_digest[digest] for digest in batch if digest not in keys]
        if missing:
            model.objects.bulk_create(missing, ignore_conflicts=True)
            keys.update(stored.all())
    return [keys[row.digest] for row in rows]


def _write_runs(
    build: Build, suite: Suite | None, judged: Sequence[Judged], bugs: dict[str, Bug], actor: Actor, expect_fail: bool
) -> list[tuple[Run, bool]]:
    captures = _shared(CaptureText, [each.capture for each in judged])
    judgements = _shared(Judgement, [each.judgement() for each in judged])
    siblings = Run.objects.filter(build=build, suite=suite, expect_fail=expect_fail, withdrawn=False)
    known = {(run.version_id, run.capture_id): run for run in siblings.defer("details", "brief")}
    signed = set()
    if known:
        signed = set(SignOff.objects.filter(build=build).values_list("run", flat=True))

    runs, new, outdated = [], [], []
    for each, capture, judgement in zip(judged, captures, judgements, strict=True):
        run = known.get((each.version.pk, capture))
        is_new = run is None
        if run is None:
            run = Run(scenario=each.version.scenario, version=each.version, build=build, suite=suite, details={})
            run.capture_id, run.expect_fail, run.author, run.via = capture, expect_fail, actor.name, actor.via
            known[each.version.pk, capture] = run
            new.append(run)
        # A run that is sent again takes the new result, unless it is a sign-off's evidence.
        if run.judgement_id != judgement and (is_new or run.pk not in signed):
            run.judgement_id, run.verdict, run.known_open = judgement, each.result.verdict, each.result.known_open
            run.brief = each.brief()
            if not is_new:
                outdated.append(run)
        if run.judgement_id == judgement:
            run.result = each.result  # So that nobody has to read and parse it again.
        run.scenario, run.version, run.build, run.suite = each.version.scenario, each.version, build, suite
        runs.append((run, is_new))

    create_with_keys(Run, new)
    for run in outdated:
        run.save(update_fields=["judgement", "details", "verdict", "known_open", "brief"])
        run.outcomes.all().delete()
    for batch in batches([run.pk for run, is_new in runs if not is_new]):
        Run.objects.filter(pk__in=batch).update(judged=timezone.now())

    outcomes = []
    for each, (run, _) in zip(judged, runs, strict=True):
        own = _bugs_of(each, bugs)
        if not own:
            continue
        judged_by = each.fingerprints(own)
        outcomes += [
            Outcome(run=run, bug=bug, verdict=each.verdicts[bug.key], fingerprint=judged_by[bug.pk]) for bug in own
        ]
    Outcome.objects.bulk_create(outcomes, ignore_conflicts=True)
    return runs


def settle_build(build: Build, scenarios: set[int]) -> list[int]:
    """Mark which of these scenarios' runs count, and which are flaky. Returns those that became or ceased to be so."""
    rows = (
        build.runs.select_related("suite")
        .defer("details", "suite__scenarios", "suite__build_failure")
        .order_by("scenario", "pk")
    )
    counting, flaky, runs = set(), set(), []
    for scenario, group in groupby(rows, lambda run: run.scenario_id):
        if scenario not in scenarios:
            continue
        own = list(group)
        runs += own
        kept = [run for run in own if not run.withdrawn]
        official = [run for run in kept if not (run.suite and run.suite.is_trial)]
        if kept:
            counting.add(counted_run(official or kept).pk)
        flaky |= {run.pk for run in kept if _passed_when_retried(run)}
        if build.commit:
            flaky |= _flaky(official)
    changed = [run.pk for run in runs if run.flaky != (run.pk in flaky)]
    _flag_only(counting, "counts", runs)
    _flag_only(flaky, "flaky", runs)
    return changed


def _flag_only(chosen: set[int], flag: str, runs: Sequence[Run]) -> None:
    """Set the flag on the chosen runs and clear it on the others, writing only where it is wrong."""
    for value in (True, False):
        wrong = [run.pk for run in runs if (run.pk in chosen) is value and getattr(run, flag) is not value]
        for batch in batches(wrong):
            Run.objects.filter(pk__in=batch).update(**{flag: value})


def _passed_when_retried(run: Run) -> bool:
    return bool(run.brief) and Brief.model_validate_json(run.brief).is_flaky


def _flaky(runs: Sequence[Run]) -> set[int]:
    """Return the keys of the runs that have both verdicts for one commit, variant and version."""
    alike: dict[tuple[int, str], list[Run]] = {}
    for run in runs:
        if run.expect_fail or run.verdict == Verdict.NOT_VERIFIED:
            continue
        variant = ""
        if run.suite:
            variant = run.suite.variant
        alike.setdefault((run.version_id, variant), []).append(run)
    flaky = set()
    for group in alike.values():
        if len({run.verdict == Verdict.FAILED or run.known_open for run in group}) > 1:
            flaky |= {run.pk for run in group}
    return flaky


def _with_news(
    build: Build, provenance: Provenance, judged: Sequence[Judged], bugs: dict[str, Bug], expect_fail: bool
) -> set[int]:
    """The bugs of which the runs say something new. On most commits there is none, and no history need be read."""
    said = []
    for each in judged:
        said += [(bug, each) for bug in _bugs_of(each, bugs)]
    if not build.commit or expect_fail:
        return {bug.pk for bug, _ in said}
    sent = (provenance.branch, provenance.pr, provenance.is_trial)
    places = [place for place in build.places.all() if can_count_on(place.line, *sent)]
    news = set()
    for place in places:
        if place.line == MAIN:
            verdicts = [(bug.pk, each.version.scenario_id, each.verdicts[bug.key]) for bug, each in said]
            news |= with_new_results(place, provenance.variant, verdicts)
        states = _states(place, provenance.variant)
        pending = set(SignOff.objects.filter(pending=True).values_list("bug", flat=True))
        for bug, each in said:
            verdict = each.verdicts[bug.key]
            known_verdict, since = states.get((bug.pk, each.version.scenario_id), ("", 0))
            goes_on = verdict == known_verdict and since < place.rank
            may_turn = place.line == MAIN and (bug.pk in pending or _could_change(bug, verdict))
            if verdict != Verdict.NOT_VERIFIED and (may_turn or not goes_on):
                news.add(bug.pk)
    return news


def _states(place: Place, variant: str) -> dict[tuple[int, int], tuple[str, int]]:
    """Load, by bug and scenario, the verdict on the place's line and the rank since which it has held."""
    states = BranchState.objects.filter(line=place.line, variant=variant)
    rows = list(states.values_list("bug", "scenario", "verdict", "since__build"))
    # Not a join: SQLite would go from the places through every run.
    ranks: dict[int, int] = {}
    for batch in batches(list({build for *_, build in rows})):
        ranks.update(Place.objects.filter(line=place.line, build__in=batch).values_list("build", "rank"))
    return {(bug, scenario): (verdict, ranks[build]) for bug, scenario, verdict, build in rows if build in ranks}


def _could_change(bug: Bug, verdict: Verdict) -> bool:
    """Whether one more of the same verdict could still move its verification, as by a sign-off taking effect."""
    if verdict == Verdict.FAILED:
        return bug.verification in (Bug.Verification.VERIFIED, Bug.Verification.STALE)
    return bug.verification == Bug.Verification.REGRESSED

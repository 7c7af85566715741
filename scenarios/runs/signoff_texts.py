"""A bug's sign-offs in words: for its record, for Gitea, and as a before and after."""

import heapq
import re
from collections.abc import Iterable
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from django.db.models import OuterRef, Subquery

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN
from scenarios.core.models.bulk import batches
from scenarios.git.lines import Placement
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.history.effects import Effect
from scenarios.runs.history.observations import Observation
from scenarios.runs.history.rules import ruling_of
from scenarios.runs.models.history import BranchState, Place, Regression
from scenarios.runs.models.runs import SHOWS_A_FAILURE, Build, Decision, Outcome, Run, SignOff
from scenarios.runs.overview.bug_branches import recent_outcomes
from scenarios.runs.overview.origins import speaks_for
from scenarios.runs.overview.regressing import regressed_on_main
from scenarios.runs.pastes import current_result
from scenarios.runs.verification_state import BugHistory, bug_history, regression_of, signoffs_of
from scenarios.text import printable
from scenarios.verification.report import diff_text
from scenarios.verification.results import CheckResult, Result, State, Verdict

# The first build that failed is sought among this many of the failures that arrived first.
_FIRST_FAILURES = 10
_FOLLOWING_BUILDS = 100
# SQLite may take only 999 parameters. For more bugs than this, every sign-off is read.
_MOST_BUGS_ASKED_FOR = 900
_MOST_DIFF_ROWS = 20


class LatestVerdict(NamedTuple):
    """What was last said of a bug. `verdict` is passed, failed or verified."""

    verdict: str
    build: str
    diff: str = ""
    signoff: SignOff | None = None


class CapturedPair(NamedTuple):
    """What a failing build printed, and what it should have. Each command stands above its lines."""

    run: Run
    before: list[str]
    after: list[str]


def _plain(text: str) -> str:
    """Write one line of Markdown that shows the text as it is."""
    return re.sub(r"([\\`*_<>\[\]&])", r"\\\1", printable(" ".join(text.split())))


def _how_it_was_judged(signoff: SignOff) -> str:
    if signoff.proof:
        return "; ".join(map(_plain, signoff.proof.split("\n")))
    scenario = ""
    if signoff.scenario:
        scenario = f"scenario {_plain(signoff.scenario.slug)}"
    if signoff.run_id:
        return f"capture judged against {scenario}"
    if scenario:
        return f"visual, no capture, {scenario}"
    return "visual, no capture"


def _signoff_line(signoff: SignOff) -> str:
    line = f"- {signoff.created:%Y-%m-%d}: **{signoff.verdict}** on build {_plain(signoff.build.name)}"
    line += f" by {_plain(signoff.author)} ({_how_it_was_judged(signoff)})."
    if signoff.old_build:
        line += " An old build, from before the fix."
    if signoff.stale:
        line += " Stale: the scenario has changed since."
    if signoff.reason:
        line += f" Reason: {_plain(signoff.reason)}"
    if signoff.note:
        line += f" Note: {_plain(signoff.note)}"
    return line


def signoff_blocks(bugs: Iterable[Bug]) -> dict[int, str]:
    """Write, for each bug that has sign-offs, the Markdown for its record's Verification section."""
    signed = {bug.pk: bug for bug in bugs}
    by_bug: dict[int, list[SignOff]] = {}
    signoffs = SignOff.objects.filter(pending=False).select_related("build", "scenario").order_by("pk")
    if len(signed) < _MOST_BUGS_ASKED_FOR:
        signoffs = signoffs.filter(bug__in=signed)
    for signoff in signoffs:
        if signoff.bug_id in signed:
            by_bug.setdefault(signoff.bug_id, []).append(signoff)
    regressing = _regressing_runs([signed[key] for key in by_bug])
    blocks = {}
    for key, own in by_bug.items():
        lines = [_signoff_line(signoff) for signoff in own]
        if run := regressing.get(key):
            lines.append(f"- {run.created:%Y-%m-%d}: **regressed** on build {_plain(run.build.name)}.")
        blocks[key] = "\n".join(lines)
    return blocks


def _regressing_runs(bugs: Iterable[Bug]) -> dict[int, Run | None]:
    """Find the run on which each regressed bug came back, in one query."""
    regressed = {bug.pk: bug for bug in bugs if bug.verification == Bug.Verification.REGRESSED}
    runs: dict[int, Run | None] = {}
    for some in batches(list(regressed)):
        kept = Regression.objects.filter(bug__in=some).select_related("run__build").defer("run__details")
        runs |= {regression.bug_id: regression.run for regression in kept}
    for key in regressed.keys() - runs.keys():  # They regressed under a release that kept no such rows.
        regression = regression_of(regressed[key])
        runs[key] = regression.run if regression else None
    return runs


def contradicted_by(run: Run, outcome: Outcome) -> SignOff | None:
    """The sign-off that has a bug as verified on this build or an earlier one, where the run fails it."""
    if outcome.verdict != Verdict.FAILED or run.expect_fail or outcome.bug.verification == "unverified":
        return None
    is_replaced = not run.build.commit and not run.counts
    if run.flaky or run.withdrawn or is_replaced or not speaks_for(MAIN, run.suite):
        return None
    signoff = _ruling(outcome.bug)
    if signoff is None or signoff.verdict != Decision.VERIFIED or signoff.run_id == run.pk:
        return None
    if signoff.build_id == run.build_id or (run.pk, outcome.bug_id) in regressed_on_main([run.pk]):
        return signoff
    return None


def _ruling(bug: Bug) -> SignOff | None:
    """Find a bug's ruling sign-off by the places that are kept, so that no history is read."""
    signoffs = [signoff for signoff in signoffs_of(bug) if not signoff.pending]
    places = Place.objects.filter(line=MAIN, build__in=[signoff.build_id for signoff in signoffs])
    placements = {place.build_id: Placement(place.rank, place.segment) for place in places}
    effect = ruling_of([Effect(signoff, placements.get(signoff.build_id)) for signoff in signoffs])
    return effect.signoff if effect else None


def _checks_for(result: Result, bug: Bug) -> list[CheckResult]:
    return [check for check in result.checks if bug.key in map(str.casefold, check.bugs)]


def _diff(run: Run | None, bug: Bug) -> str:
    if run is None:
        return ""
    checks = _checks_for(run.result, bug)
    crashes = [f"@@ {check.summary} @@" for check in checks if check.match == "health" and not check.passed]
    differences = diff_text([row for check in checks for row in check.rows if row.counts][:_MOST_DIFF_ROWS])
    return "\n".join(filter(None, [differences, *crashes]))


def latest_verdict(bug: Bug) -> LatestVerdict | None:
    """The ruling sign-off, unless a scenario has had something else to say since."""
    history = bug_history(bug)
    effect = history.state.ruling
    since = _last_observations(bug, history)
    if effect:
        since = [each for each in since if effect.is_before(each) or _follows_on_its_build(each, effect.signoff)]
    failures = [each for each in since if each.has_failed]
    if effect and not failures and (effect.signoff.verdict == Decision.VERIFIED or not since):
        signoff = effect.signoff
        return LatestVerdict(signoff.verdict, signoff.build.name, _diff(signoff.run, bug), signoff)
    if not since:
        return None
    last = (failures or since)[-1]
    run = Run.objects.select_related("build").get(pk=last.run)
    return LatestVerdict(last.verdict, run.build.name, _diff(run, bug))


def _follows_on_its_build(seen: Observation, signoff: SignOff) -> bool:
    return seen.build == signoff.build_id and seen.judged > signoff.created


def _last_observations(bug: Bug, history: BugHistory) -> list[Observation]:
    """List the last result of each scenario and variant, earliest build first."""
    seen = list(heapq.merge(history.named, history.main, key=lambda each: each.position))
    if not seen:
        return []
    linked = set(bug.scenarios.values_list("pk", flat=True))
    newest: dict[tuple[int, str], Observation] = {}
    for each in seen:
        # A scenario that only met the bug's crash never speaks of it again, so any later word overrules it.
        if each.scenario in linked or each is seen[-1]:
            newest.pop((each.scenario, each.variant), None)  # So that it moves to the end.
            newest[each.scenario, each.variant] = each
    return list(newest.values())


def _whole_run(pk: int) -> Run:
    return Run.objects.select_related("build", "version", "judgement").get(pk=pk)


def _earliest_first(runs: Iterable[tuple[int, int, datetime]]) -> list[int]:
    """Sort runs by their builds, given their keys, positions and times of judging.

    Asked to sort them so, PostgreSQL would walk through all builds.
    """
    newest_first = sorted(runs, key=itemgetter(2), reverse=True)
    return [pk for pk, _, _ in sorted(newest_first, key=itemgetter(1))]


def before_of(scenario: Scenario) -> tuple[Run, Result] | None:
    """The newest run stored as the "before", or else the first build that failed, as the scenario judges it now."""
    runs = scenario.runs.filter(flaky=False, withdrawn=False)
    stored = runs.filter(expect_fail=True).exclude(verdict=Verdict.NOT_VERIFIED).order_by("-judged")
    failures = runs.filter(SHOWS_A_FAILURE, expect_fail=False).exclude(suite__pr__gt=0).order_by("created")
    position = Subquery(Build.objects.filter(pk=OuterRef("build")).values("position"))  # A join would read them all.
    failed = _earliest_first(failures.values_list("pk", position, "judged")[:_FIRST_FAILURES])
    agreeing = None  # A "before" that no longer fails is better than none: it shows that the scenario proves nothing.
    for run in map(_whole_run, [*stored.values_list("pk", flat=True)[:2], *failed[:2]]):
        result = current_result(run, scenario)
        if result.shows_a_failure:
            return run, result
        if agreeing is None:
            agreeing = run, result
    return agreeing


def after_of(scenario: Scenario, bug: Bug, failing: Run) -> Run | None:
    """Find the pass that is nearest to the fix: on a tracked branch, or else the first after the failure, or else any.

    A pull request or another branch may simply never have had the bug, so its pass counts only if it was signed off.
    """
    states = list(BranchState.objects.filter(bug=bug, scenario=scenario))
    states.sort(key=lambda state: (state.line != MAIN, state.line, state.variant))
    for state in states:
        if state.verdict == Verdict.PASSED:
            return _whole_run(state.since_id)
        if state.before_id:
            return _whole_run(state.before_id)

    # It may have failed for thousands of builds, so a pass is only sought at the two ends.
    keys = [each.run for each in recent_outcomes(bug, scenario) if each.verdict == Verdict.PASSED]
    if not states:
        keys += _passes_after(failing, bug)
    official = Run.objects.official().filter(pk__in=keys).select_related("suite").defer("details")
    keys = [run.pk for run in official if speaks_for(MAIN, run.suite)]
    signed = bug.signoffs.filter(run__scenario=scenario, run__verdict=Verdict.PASSED, verdict=Decision.VERIFIED)
    passes = Run.objects.filter(pk__in=[*keys, *signed.values_list("run", flat=True)], flaky=False)
    rows = list(passes.order_by("-judged").values_list("pk", "build__position", "judged"))
    if not rows:
        return None
    later = [(pk, position, judged) for pk, position, judged in rows if position > failing.build.position]
    if later:
        return _whole_run(_earliest_first(later)[0])
    newest, _, _ = rows[0]
    return _whole_run(newest)


def _passes_after(failing: Run, bug: Bug) -> list[int]:
    following = Build.objects.filter(position__gt=failing.build.position).order_by("position").values("pk")
    near = Run.objects.filter(scenario=failing.scenario_id, build__in=following[:_FOLLOWING_BUILDS])
    outcomes = Outcome.objects.filter(run__in=list(near.values_list("pk", flat=True)), bug=bug, verdict=Verdict.PASSED)
    return list(outcomes.values_list("run", flat=True))


def captured_pair(scenario: Scenario, bug: Bug) -> CapturedPair | None:
    """The before and after of a bug with no quirk; None until there is a capture that shows it."""
    before = before_of(scenario)
    if before is None:
        return None
    run, result = before
    checks = _checks_for(result, bug)
    if not checks:
        return None
    pair = CapturedPair(run, [], [])
    for check in checks:
        pair.before.extend(_lines_of(check, is_mended=False))
        pair.after.extend(_lines_of(check, is_mended=True))
    return pair


def _lines_of(check: CheckResult, *, is_mended: bool) -> list[str]:
    """List the command and its output: as it was captured, or with what was expected in place of each wrong line."""
    lines = [f"(sim) {check.command}"]
    worker = ""
    for row in check.rows:
        if row.state is State.MISSING:
            continue
        if row.worker and row.worker != worker:
            lines.append(f"worker {row.worker}:")
        worker = row.worker
        text = row.observed
        if is_mended and row.state is not State.AGREES:
            text = row.expected
        indent = "  " if worker else ""
        if text:
            lines += [indent + line for line in text.split("\n")]
    return lines

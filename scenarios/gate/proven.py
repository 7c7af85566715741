"""The bugs that a build proves fixed, and signing them all off at once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Q

from scenarios.bugs import timeline
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import create_with_keys
from scenarios.errors import StaleError
from scenarios.gate.answer import Gate, gate_of
from scenarios.gate.facts import SCENARIO, TEST, BugFacts
from scenarios.gate.policy import all_pass
from scenarios.git.provenance import SHORT_ID
from scenarios.guards.evidence import Guard, guards_of
from scenarios.records import ids
from scenarios.runs.models.runs import Build, Decision, Outcome, Run, SignOff
from scenarios.runs.verification_state import fingerprints, refresh_bugs
from scenarios.text import quoted
from scenarios.verification.results import Verdict

MAX_NOTE = 2000


@dataclass
class Proven:
    """A proven bug that awaits a sign-off.

    `lines` say how each guard fared. `outcome` is that of a scenario here, which the sign-off then rests on too. With
    an `obstacle`, it cannot be signed off on this build.
    """

    bug: Bug
    lines: list[str] = field(default_factory=list)
    outcome: Outcome | None = None
    obstacle: str = ""


def awaiting_sign_off(gate: Gate) -> list[BugFacts]:
    """The proven bugs whose guards all pass on this build, and that nobody has verified."""
    bugs = Bug.objects.filter(evidence=Bug.Evidence.PROVEN, status="fixed")
    bugs = bugs.exclude(verification=Bug.Verification.VERIFIED)
    signed = SignOff.objects.filter(build=gate.build).filter(Q(stale=False) | Q(pending=True))
    keys = set(bugs.exclude(pk__in=signed.values("bug")).values_list("key", flat=True))
    return [bug for bug in gate.facts.bugs if bug.key in keys and all_pass(bug, gate.facts.results)]


def proven_bugs(gate: Gate) -> list[Proven]:
    """List the proven bugs that await a sign-off, each with its evidence.

    A pass from before the failure is no fix, so the failure must be on an earlier build.
    """
    facts = awaiting_sign_off(gate)
    if not facts:
        return []
    bugs = Bug.objects.in_bulk([bug.key for bug in facts], field_name="key")
    keys = [bug.pk for bug in bugs.values()]
    guards, outcomes = guards_of(keys), _outcomes(keys, gate.build)
    names = dict(Build.objects.values_list("pk", "name"))

    found = []
    for each in facts:
        proven = Proven(bugs[each.key], obstacle="none of its guards is known to catch it on an earlier build")
        written = {guard.name.casefold(): guard.name for guard in each.guards}
        for guard in guards[proven.bug.pk]:
            line = f"{SCENARIO if guard.scenario else TEST} {written.get(guard.name, guard.name)} "
            if failed_on := _caught_before(gate, guard, names):
                proven.obstacle = ""
                line += f"failed on {failed_on} and "
            if guard.scenario and (failed_on or not proven.outcome):
                proven.outcome = outcomes.get((proven.bug.pk, guard.scenario), proven.outcome)
            proven.lines.append(f"{line}passes on {gate.build.name}")
        if proven.outcome and _is_outdated(proven.outcome, proven.bug):
            proven.obstacle = "its scenario has expected something else since this build ran it"
        found.append(proven)
    return found


def _caught_before(gate: Gate, guard: Guard, names: Mapping[int, str]) -> str:
    """Name the build on which a guard caught its bug, if that came before the gate's.

    A run that was sent as the "before" did, wherever its build stands.
    """
    if not guard.has_caught:
        return ""
    if guard.catches and all(catch.is_before or catch.build in gate.ancestry.builds for catch in guard.catches):
        return names[guard.catches[0].build]
    if guard.proof and gate.build.commit and gate.ancestry.contains(guard.proof.fix):
        return guard.proof.parent[:SHORT_ID]
    return ""


def _outcomes(bugs: Collection[int], build: Build) -> dict[tuple[int, int], Outcome]:
    """Find, by bug and scenario, the newest pass on the build."""
    passes = Outcome.objects.filter(
        run__in=Run.objects.official().filter(build=build, flaky=False), verdict=Verdict.PASSED
    )
    passes = passes.select_related("run__scenario").defer("run__details").order_by("run__judged")
    wanted = set(bugs)
    return {(each.bug_id, each.run.scenario_id): each for each in passes if each.bug_id in wanted}


def _is_outdated(outcome: Outcome, bug: Bug) -> bool:
    current = outcome.run.scenario.current_version()
    return current.pk != outcome.run.version_id and fingerprints(current, [bug])[bug.pk] != outcome.fingerprint


@transaction.atomic
def sign_off_proven(build: Build, actor: Actor, note: str = "", *, only: Sequence[str] | None = None) -> list[SignOff]:
    """Sign off the proven bugs on a build, all or nothing. `only` has the ids of those to sign off."""
    actor.require_person("sign off")
    proven = [each for each in proven_bugs(gate_of(build)) if not each.obstacle]
    if only is not None:
        proven = _chosen(proven, only, build)

    signoffs = []
    for each in proven:
        signoff = SignOff(bug=each.bug, build=build, verdict=Decision.VERIFIED, author=actor.name)
        signoff.note, signoff.proof = note.strip(), "\n".join(each.lines)
        if each.outcome:
            signoff.run, signoff.scenario = each.outcome.run, each.outcome.run.scenario
            signoff.fingerprint = each.outcome.fingerprint
        signoffs.append(signoff)
    create_with_keys(SignOff, signoffs)
    said = f"{Decision.VERIFIED} on {build.name}"
    timeline.write([timeline.event(each.bug, actor, "signed off", new=said) for each in proven])
    refresh_bugs([each.bug for each in proven], None)
    return signoffs


def _chosen(proven: Sequence[Proven], names: Sequence[str], build: Build) -> list[Proven]:
    by_key = {each.bug.key: each for each in proven}
    for name in names:
        if ids.key_of(name) not in by_key:
            raise StaleError(f"{quoted(name)} is not among the proven bugs of {build} that await a sign-off")
    return [by_key[key] for key in dict.fromkeys(map(ids.key_of, names))]

"""What a guard did on one build, over several plays: passed each time, failed by itself each time, or neither."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from scenarios.errors import InputError
from scenarios.proving.bench import Bench
from scenarios.proving.proofs import MOST_LINES
from scenarios.readers.unit_cases import Case, State
from scenarios.readers.unit_names import spelling_of, spellings_of
from scenarios.records.fields import headline
from scenarios.records.ids import key_of
from scenarios.runner.suite import Played, SuiteScenario
from scenarios.runner.unit_results import TEST_COMMAND
from scenarios.verification.kinds import health
from scenarios.verification.kinds.health import KnownCrashes
from scenarios.verification.results import NoVerdict, Result, Verdict

# A guard that fails at random could pass for a proof, unless it does the same several times on both sides.
SCENARIO_PLAYS = 5
TEST_PLAYS = 3
_FLAKY = "is flaky; make it steady"

# How programs refuse what they cannot do yet. A guard that meets this shows a new feature, and no bug.
_UNKNOWN_COMMAND = re.compile(
    r"^.{0,200}?(?:\b(?:unknown|unrecogni[sz]ed|undefined|unsupported|invalid|illegal|bad|no such|not an?)"
    r"(?: \w+)? (?:(?:sub-?)?command|option|argument|flag|choice|topic)|command not found|not implemented|\busage:).*",
    re.I | re.M,
)
# Where nothing is compiled or linked ahead, this is how a test that needs the fix's new code fails.
_MISSING_CODE = re.compile(
    r"(?:ImportError|ModuleNotFoundError|NameError|NotImplementedError|AttributeError(?!: 'NoneType')): .*"
    r"|TypeError: .*(?:keyword|positional) argument.*|undefined symbol.*"
)


class Observation(NamedTuple):
    """What one guard did on one build.

    `state` is PASSED, FAILED, or ERROR for whatever proves nothing. `reason` goes on from the guard's name. `refusals`
    are the lines in which a program did not know a command. `failed` are the unit tests that failed.
    """

    state: State
    reason: str = ""
    lines: tuple[str, ...] = ()
    refusals: frozenset[str] = frozenset()
    failed: frozenset[tuple[str, str]] = frozenset()


def unsure(reason: str) -> Observation:
    return Observation(State.ERROR, reason)


def _steady(plays: Iterable[Observation]) -> Observation:
    """Return what all plays agree on. No more are asked for once that is nothing."""
    first = None
    for play in plays:
        first = first or play
        if play.state is State.ERROR:
            return play
        if (play.state, play.failed) != (first.state, first.failed):
            return unsure(_FLAKY)
    assert first
    return first


def observe_scenario(bench: Bench, entry: SuiteScenario, bug: str, crashes: KnownCrashes) -> Observation:
    """Play a scenario on the bench's build, and say what it shows of one bug."""
    try:
        with closing(bench.plays(entry, crashes, SCENARIO_PLAYS)) as plays:
            return _steady(_of_play(played, bug) for played in plays)
    except InputError as error:
        return unsure(f"cannot be played: {error}")


def _of_play(played: Played, bug: str) -> Observation:
    result = played.result
    verdict = _verdict_for(result.bugs, bug)
    if result.is_flaky or 0 < result.failed_plays < result.plays:
        return unsure(_FLAKY)
    if verdict is Verdict.PASSED:
        state = State.PASSED
    elif verdict is not Verdict.FAILED:
        return unsure(f"is not verified: {result.summary}")
    elif doubt := _doubt_about_crash(played, bug):
        return unsure(doubt)
    else:
        state = State.FAILED
    refusals = frozenset(line.strip() for line in _UNKNOWN_COMMAND.findall(played.transcript.text))
    return Observation(state, result.summary, tuple(_printed(result))[:MOST_LINES], refusals)


def _verdict_for(verdicts: dict[str, Verdict], bug: str) -> Verdict | None:
    return next((verdict for name, verdict in verdicts.items() if key_of(name) == key_of(bug)), None)


def _doubt_about_crash(played: Played, bug: str) -> str:
    """Say why a failure may not be this bug's. A difference that was seen before the crash is enough by itself."""
    crash, document = played.result.crash, played.document
    if crash is None:
        return ""
    if crash.kind in ("time-out", "flood"):
        return f"timed out or flooded: {crash.summary}"
    own_checks = [check for check in played.result.checks if check.match != health.KIND]
    if any(_verdict_for(check.bugs, bug) is Verdict.FAILED for check in own_checks):
        return ""
    if key_of(bug) in map(key_of, crash.bugs):
        return ""
    if crash.bugs or document.crashes:
        return f"meets another crash than its own: {crash.summary}"
    # The judge lays a crash with no known signature only to the bugs whose step it ends, or whose crash test this is.
    has_started = not any(step.status is NoVerdict.NOT_REACHED for step in played.result.steps)
    if crash.step or has_started:
        return ""
    return f"meets a crash that may not be this bug's ({crash.summary}); if it is, list its signature under `crashes`"


def _printed(result: Result) -> Iterator[str]:
    for step in result.steps:
        yield f"> {step.command}"
        yield from (text for _, text in [*step.lines, *step.stderr])
        if step.exit_code is not None:
            yield f"exit {step.exit_code}"
    if result.crash:
        yield f"✗ {result.crash.summary}"
        yield from (f"  in {frame.function}" for frame in result.crash.frames[:3])


def observe_tests(bench: Bench, names: Iterable[str]) -> dict[str, Observation]:
    """Run the unit tests of the bench's build, and say what each name of a record shows."""
    plays: dict[str, list[Observation]] = {name: [] for name in names}
    for _ in range(TEST_PLAYS):
        cases = bench.run_tests()
        by_spelling: dict[str, list[Case]] = {}
        for case in cases:
            for spelling in spellings_of(case.group, case.name):
                by_spelling.setdefault(spelling, []).append(case)
        for name, own in plays.items():
            own.append(_of_cases(by_spelling.get(spelling_of(name), []), cases))
        if all(_steady(own).state is State.ERROR for own in plays.values()):
            break
    return {name: _steady(own) for name, own in plays.items()}


def _of_cases(own: Sequence[Case], cases: Sequence[Case]) -> Observation:
    if not own:
        errors = sorted((case for case in cases if case.state is State.ERROR), key=lambda c: c.name != TEST_COMMAND)
        if errors:
            return unsure(f"did not run, and {errors[0].name} had an error: {headline(errors[0].text, 200)}")
        return unsure("is not among the tests; check its name, and `files` in [tests]")
    for case in own:
        if case.state is State.FLAKY:
            return unsure(_FLAKY)
        if case.state is State.ERROR:
            return unsure(f"timed out or had an error: {headline(case.text, 200)}")
        if case.state is State.SKIPPED:
            return unsure("was skipped")
        if missing := _MISSING_CODE.search(case.text):
            return unsure(f"uses code that is not there ({headline(missing[0])}); guard the bug through older code")
    failed = [case for case in own if case.state is State.FAILED]
    lines = tuple(line for case in own for line in (f"{case.name}: {case.state}", *case.text.splitlines()))
    if not failed:
        return Observation(State.PASSED, lines=lines[:MOST_LINES])
    names = frozenset((case.group, case.name) for case in failed)
    return Observation(State.FAILED, headline(failed[0].text, 200), lines[:MOST_LINES], failed=names)

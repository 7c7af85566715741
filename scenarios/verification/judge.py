"""Judge a paste or a transcript: a verdict for each expectation, and from them one for each bug and for the run."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from types import MappingProxyType

from scenarios.cluster import Check, Cluster, Document, Match, Step, Units
from scenarios.formatters.commands import ALL, View
from scenarios.formatters.quirks import QUIRKS, quirk_for
from scenarios.readers.capture.parts import Capture, fact_in
from scenarios.readers.capture.reading import lines_of, read_lines
from scenarios.readers.capture.scenario import other_blocks
from scenarios.readers.logs import without_long_logs
from scenarios.readers.masks import SlowPatternError
from scenarios.readers.reports import crash_line_numbers, reports_in_paste
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.session import Session, read_paste, read_transcript, with_one_prompt
from scenarios.readers.terminal import shown_paste
from scenarios.readers.transcript import CLEAN_EXIT, ONE_PLAY, Exchange, Transcript
from scenarios.readers.wrapping import unwrapped
from scenarios.text import check_size
from scenarios.verification.alignment import Alignment, align
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.claims import Claim, bugs_meant, conclude, unexercised
from scenarios.verification.completeness import END_NOT_SEEN, beyond_a_paste, missing_evidence, tool_gave_up
from scenarios.verification.diagnosis import doubts, not_checked, quirks_seen
from scenarios.verification.kinds import baseline, health, steps, view
from scenarios.verification.kinds.health import KnownCrashes
from scenarios.verification.plays import with_plays
from scenarios.verification.resources import judge_entry
from scenarios.verification.results import CheckResult, NoVerdict, Result, Verdict, worst
from scenarios.verification.scorecard import LAST_LINE_UNREAD, Scorecard
from scenarios.verification.step_results import step_results
from scenarios.verification.summary import summary_of, unverified, withhold_pass
from scenarios.verification.workers import judge_reading, judge_trace

_NO_CRASHES: KnownCrashes = MappingProxyType({})


def bugs_of(check: Check, bugs: Sequence[str]) -> list[str]:
    """The bugs that a check speaks for, spelled as the scenario's list spells them."""
    return bugs_meant(check.bug, bugs)


def judge(
    document: Document, text: str, source: str = "", rules: Rules = USUAL_RULES, crashes: KnownCrashes = _NO_CRASHES
) -> Result:
    """Judge a paste. `rules` are the project's."""
    check_size(len(text), source)
    if reason := beyond_a_paste(document):
        return _not_judged(document, reason)
    result = _judge_paste(document, shown_paste(text), source, rules.with_scenario(document), crashes)
    return with_plays(result, document, ONE_PLAY)


def _judge_paste(document: Document, text: str, source: str, rules: Rules, crashes: KnownCrashes) -> Result:
    """Judge a paste as it stands, unless it would be judged otherwise with its wrapped lines joined."""
    result = _judge_session(document, read_paste(text, source, document, rules), crashes)
    if result.crash or (result.verdict is Verdict.NOT_VERIFIED and not _lacks_a_step(result)):
        return result
    for width, joined in unwrapped(text, rules.prompt):
        other = _judge_session(document, read_paste(joined, source, document, rules), crashes)
        hid_a_pass = result.shows_a_failure and other.verdict is Verdict.PASSED and not other.shows_a_failure
        hid_a_bug = other.shows_a_failure and not result.shows_a_failure and _has_a_telling_line(other)
        hid_a_step = _lacks_a_step(result) and all(step.status is not NoVerdict.ABSENT for step in other.steps)
        if hid_a_pass or hid_a_bug or hid_a_step:
            return _undecided(result, f"the capture seems wrapped at {width} columns; copy it from a wider window")
    return result


def _lacks_a_step(result: Result) -> bool:
    return result.verdict is Verdict.NOT_VERIFIED and any(step.status is NoVerdict.ABSENT for step in result.steps)


def _has_a_telling_line(result: Result) -> bool:
    """Say whether a line shows a known bug or a forbidden text.

    Joining lines wrongly can lose such a line, but makes none.
    """
    for check in result.checks:
        if any(row.counts and row.observed and (row.bugs or row.sought) for row in check.rows):
            return True
    return False


def judge_transcript(
    document: Document, transcript: Transcript, rules: Rules = USUAL_RULES, crashes: KnownCrashes = _NO_CRASHES
) -> Result:
    """Judge what the runner saw, with the count of its plays. `rules` are the project's."""
    return with_plays(judge_play(document, transcript, rules, crashes), document, transcript.plays)


def judge_play(
    document: Document, transcript: Transcript, rules: Rules = USUAL_RULES, crashes: KnownCrashes = _NO_CRASHES
) -> Result:
    """Judge one play by itself, however many the scenario asks for."""
    named_bugs = [*document.bugs, *(step.bug for step in document.steps if step.bug)]
    reads_values = document.checks or any(step.match for step in document.steps) or any(map(quirk_for, named_bugs))
    cluster = None  # Without one, values are not read, which saves most of the time.
    if reads_values:
        cluster = document.cluster
    try:
        session = read_transcript(transcript, cluster, rules.with_scenario(document))
        return _judge_session(document, session, crashes)
    except SlowPatternError as error:  # It costs this scenario its verdict, and not the whole suite.
        return _not_judged(document, str(error))


def step_holds(document: Document, step: Step, exchanges: Sequence[Exchange], rules: Rules = USUAL_RULES) -> bool:
    """Say whether the last of a play's exchanges so far is what the step expects. The others supply log lines."""
    *earlier, attempt = exchanges
    start = Exchange("", ())
    if step.logs:
        lines = tuple(line for exchange in earlier for line in exchange.lines)
        start = Exchange("", lines, asides=tuple(aside for exchange in earlier for aside in exchange.asides))
    alone = replace(document, steps=(step,), checks=(), exit_code=0)
    result = judge_play(alone, Transcript(start, (attempt,), Exchange("", ()), CLEAN_EXIT), rules)
    return [each.status for each in result.steps] in ([Verdict.PASSED], [NoVerdict.NOT_JUDGED])


def _not_judged(document: Document, reason: str) -> Result:
    check = unverified(reason, document.bugs)
    result = _result(check.verdict, check.bugs, [check], [], CaptureContext(Capture([""]), Cluster()))
    result.summary = reason
    return result


def _judge_session(document: Document, session: Session, crashes: KnownCrashes) -> Result:
    context = CaptureContext(session.capture, document.cluster)
    alignment = align(document, session.capture)
    trouble = health.find_trouble(document, session, alignment, crashes)
    of_steps = steps.claims_of(document, session, alignment, trouble, context)

    claims = of_steps.claims
    claims += [_claim_of(check, document, alignment, of_steps.obstacle, context) for check in document.checks]
    for claim in claims:
        claim.known_open |= document.known_open
    anywhere = view.claim_anywhere(claims, document, context)
    if anywhere:
        claims.append(anywhere)

    needs = unexercised(claims)
    checks = [conclude(claim, needs, context) for claim in claims]
    missing = "" if trouble else missing_evidence(document, session, alignment)
    if trouble:
        checks.append(health.result_of(trouble, document, claims))
    elif document.is_crash_test:
        checks.append(health.crash_test_result(document, session, alignment, of_steps.obstacle or missing))

    scorecards = [claim.scorecard for claim in claims]
    verdict, bugs = _add_up(document, checks, scorecards)
    result = _result(verdict, bugs, checks, [*scorecards, _shown_with_steps(session, alignment)], context)
    result.steps = step_results(document, session, alignment, checks, trouble)
    if trouble:
        result.crash, result.other_crashes = trouble.crash, list(trouble.others)
    result.crash_test = document.is_crash_test
    if not document.steps and not session.transcript:
        result.other_commands = list(islice(other_blocks(session.capture), 20))
    _say_what_has_started_to_pass(document, result)
    result.summary = summary_of(result)
    if missing:
        withhold_pass(result, missing)
    if result.verdict is Verdict.NOT_VERIFIED:
        result.summary = tool_gave_up(session) or result.summary
    if result.verdict is Verdict.PASSED and not (session.transcript or session.has_exit_line or trouble):
        result.summary += f"; {END_NOT_SEEN}"
    return result


def _shown_with_steps(session: Session, alignment: Alignment) -> Scorecard:
    """Mark the steps' outputs, and what a program printed as it started, so that they are not listed as not checked."""
    blocks = list(alignment.blocks)
    if session.transcript:
        blocks.append(session.capture.blocks[0])
    evidence = Scorecard()
    for block in blocks:
        evidence.judged.update(range(block.start + 1, block.end + 1))
    return evidence


def _claim_of(check: Check, document: Document, alignment: Alignment, obstacle: str, context: CaptureContext) -> Claim:
    """Build a check's claim. Checks come after the steps, and so are judged by what follows the last one."""
    bugs = bugs_of(check, document.bugs)
    blocks = alignment.rest
    if obstacle:
        blocks = []
    if check.baseline is None:
        claim = view.claim_of(check, bugs, blocks, document, context)
    else:
        claim = baseline.claim_of(check, bugs, blocks, context)
    claim.scorecard.lacks = obstacle or claim.scorecard.lacks
    return claim


def _add_up(
    document: Document, checks: list[CheckResult], scorecards: list[Scorecard]
) -> tuple[Verdict, dict[str, Verdict]]:
    """Work out the verdict of the run, and that of each bug."""
    present = set()
    for scorecard in scorecards:
        present |= {QUIRKS[name].bug for name in scorecard.shown}
    checks_by_bug: dict[str, list[CheckResult]] = {bug: [] for bug in document.bugs}
    for check in checks:
        for bug in check.bugs:
            checks_by_bug.setdefault(bug, []).append(check)

    decisive = [check.verdict for check in checks if not check.excused]
    bugs: dict[str, Verdict] = {}
    for bug, own in checks_by_bug.items():
        # A known open failure holds nothing against a bug that has other checks.
        has_others = not all(check.known_open for check in own)
        bugs[bug] = worst(check.bugs[bug] for check in own if not (check.excused and has_others))
        if bug.casefold() in present:
            bugs[bug] = Verdict.FAILED
            if not any(check.excused for check in own):
                decisive.append(Verdict.FAILED)

    # After a known open scenario has failed, it is no news that its later steps cannot be judged.
    if document.known_open and any(check.excused for check in checks):
        return Verdict.PASSED, bugs
    if checks and not decisive:
        return Verdict.PASSED, bugs  # Every check is a known open failure.
    return worst(decisive), bugs


def _say_what_has_started_to_pass(document: Document, result: Result) -> None:
    if document.known_open and not all(check.passed for check in result.checks):
        return
    for check in result.checks:
        if check.known_open and check.passed:
            check.summary += "; it has started to pass, so known_open can go"


def _undecided(result: Result, reason: str) -> Result:
    result.verdict, result.summary = Verdict.NOT_VERIFIED, reason
    result.bugs = dict.fromkeys(result.bugs, Verdict.NOT_VERIFIED)
    result.quirks = quirks_seen([])
    for check in result.checks:
        check.verdict, check.passed, check.summary = Verdict.NOT_VERIFIED, False, reason
        check.bugs = dict.fromkeys(check.bugs, Verdict.NOT_VERIFIED)
        check.rows, check.differences, check.missing = [], 0, 0
    for step in result.steps:
        if isinstance(step.status, Verdict):
            step.status = Verdict.NOT_VERIFIED
    return result


def diagnose(text: str, source: str = "", crashes: KnownCrashes = _NO_CRASHES, prompts: Sequence[str] = ()) -> Result:
    """Judge every line by what holds for any cluster. Its one check fails on a known bug.

    The capture may have the usual prompt, or any of the project's `prompts`.
    """
    check_size(len(text), source)
    text = shown_paste(text)
    seen = [prompt for prompt in dict.fromkeys([USUAL_RULES.prompt, *prompts]) if prompt.strip() in text]
    rules = USUAL_RULES.with_prompts(seen) if seen else USUAL_RULES
    text, passed_over = without_long_logs(with_one_prompt(text, rules), rules.prompt)
    lines = lines_of(text, source)
    context = CaptureContext(read_lines(lines, source, Cluster(), rules=rules), Cluster())
    claim = Claim("any output", Match.FORMAT, [], units=Units.BOTH)
    for block in context.capture.blocks:
        for reading in block.readings:
            judge_reading(reading, None, None, context, claim.scorecard)
        for entry in block.entries:
            judge_entry(entry, block.view == (View.RESOURCE, ALL), False, None, context, claim.scorecard)
    judge_trace(Check(claim.command, Match.FORMAT), ALL, context, claim.scorecard)
    claim.scorecard.lacks = ""
    if not claim.scorecard.judged:
        claim.scorecard.lacks = "the capture has no 'resource' or 'resval applied' lines; paste some"
    if context.capture.cut_short and fact_in(lines[-1]):
        claim.scorecard.lacks = LAST_LINE_UNREAD

    check = conclude(claim, {}, context)
    reported, shown_as_crashes = reports_in_paste(lines, rules.prompt).crashes, Scorecard()
    if reported:
        shown_as_crashes.judged.update(crash_line_numbers(lines, rules.prompt))
    result = _result(check.verdict, {}, [check], [claim.scorecard, shown_as_crashes], context)
    result.not_checked_count += passed_over
    result.other_commands = list(islice(other_blocks(context.capture), 20))
    if reported:
        result.crash, *result.other_crashes = (health.crash_of(each, crashes) for each in reported)
        result.verdict = Verdict.FAILED
    result.summary = summary_of(result)
    return result


def _result(
    verdict: Verdict,
    bugs: dict[str, Verdict],
    checks: list[CheckResult],
    scorecards: list[Scorecard],
    context: CaptureContext,
) -> Result:
    lines, count = not_checked(context.capture, scorecards)
    return Result(
        verdict=verdict,
        bugs=bugs,
        checks=checks,
        quirks=quirks_seen(scorecards),
        findings=doubts(context),
        not_checked=lines,
        not_checked_count=count,
    )

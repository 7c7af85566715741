"""Judge a capture: a verdict for each check, and from them one for each bug and for the run."""

from collections.abc import Sequence
from itertools import islice

from scenarios.cluster import Check, Cluster, Document, Match
from scenarios.formatters.commands import ALL, Command, View, find_command
from scenarios.formatters.quirks import QUIRKS, quirk_for
from scenarios.readers.capture import Block, read_capture, same_command
from scenarios.readers.capture_figures import units_of
from scenarios.readers.capture_scenario import other_blocks
from scenarios.verification.baseline import judge_baseline
from scenarios.verification.diagnosis import doubts, not_checked, quirks_seen
from scenarios.verification.knowledge import Knowledge
from scenarios.verification.resources import judge_entry, judge_resources
from scenarios.verification.results import CheckResult, Result, State, Verdict, worst
from scenarios.verification.tally import SIGNATURES, Tally
from scenarios.verification.workers import judge_reading, judge_trace, judge_workers


def bugs_of(check: Check, bugs: Sequence[str]) -> list[str]:
    """The bugs that a check speaks for, spelled as the scenario's list spells them."""
    if not check.bug:
        return list(bugs)
    return [next((bug for bug in bugs if bug.casefold() == check.bug.casefold()), check.bug)]


def view_of(check: Check) -> Command | None:
    return find_command(check.command) if check.baseline is None else None


def repl_commands(checks: Sequence[Check]) -> list[str]:
    """What to type at the prompt. `trace` is our own name for the log, and no command."""
    typed = (check.command for check in checks if not ((view := view_of(check)) and view.view is View.TRACE))
    return list(dict.fromkeys(map(same_command, typed)))


def judge(document: Document, text: str, source: str = "") -> Result:
    checks = document.checks
    capture = read_capture(text, source, document.cluster, [check.command for check in checks])
    known = Knowledge(capture, document.cluster)
    tallies = [_gather(check, document, known) for check in checks]
    unexercised = _unexercised(document, tallies)
    results = [
        _conclude(check, bugs_of(check, document.bugs), tally, unexercised)
        for check, tally in zip(checks, tallies, strict=True)
    ]
    present = {QUIRKS[name].bug for tally in tallies for name in tally.shown}
    bugs: dict[str, Verdict] = {}
    decisive = [result.verdict for result in results if not result.excused]
    for bug in dict.fromkeys([*document.bugs, *(bug for result in results for bug in result.bugs)]):
        own = [result for result in results if bug in result.bugs]
        # A known open failure holds nothing against a bug that has other checks.
        has_others = not all(result.known_open for result in own)
        bugs[bug] = worst(result.bugs[bug] for result in own if not (result.excused and has_others))
        if bug.casefold() in present:
            bugs[bug] = Verdict.FAILED
            decisive += [] if any(result.excused for result in own) else [Verdict.FAILED]
    verdict = Verdict.PASSED if results and not decisive else worst(decisive)
    return _result(verdict, bugs, results, tallies, known)


def diagnose(text: str, source: str = "") -> Result:
    """Judge every line by what holds for any cluster. Its one check fails on a known bug."""
    known = Knowledge(read_capture(text, source), Cluster())
    tally = Tally()
    for block in known.capture.blocks:
        for reading in block.readings:
            judge_reading(reading, None, None, known, tally)
        for entry in block.entries:
            judge_entry(entry, block.view == (View.RESOURCE, ALL), False, None, known, tally)
    check = Check("any output", Match.FORMAT)
    judge_trace(check, ALL, known, tally)
    tally.lacks = "" if tally.judged else "the capture has no 'resource' or 'resval applied' lines"
    result = _conclude(check, [], tally, {})
    return _result(result.verdict, {}, [result], [tally], known)


def _result(
    verdict: Verdict,
    bugs: dict[str, Verdict],
    checks: list[CheckResult],
    tallies: list[Tally],
    known: Knowledge,
) -> Result:
    lines, count = not_checked(known.capture, tallies)
    return Result(
        verdict=verdict,
        bugs=bugs,
        checks=checks,
        quirks=quirks_seen(tallies),
        findings=doubts(known),
        not_checked=lines,
        not_checked_count=count,
        other_commands=list(islice(other_blocks(known.capture), 20)),
    )


def _gather(check: Check, document: Document, known: Knowledge) -> Tally:
    tally = Tally(tuple(quirk.name for bug in bugs_of(check, document.bugs) if (quirk := quirk_for(bug))))
    command = view_of(check)
    if check.baseline is not None:
        judge_baseline(check, known.capture, tally)
    elif command is None:
        tally.lacks = "the check has no approved baseline yet"
    elif command.view is View.TRACE:
        judge_trace(check, command.target, known, tally)
    elif command.view is View.WORKER:
        judge_workers(check, command.target, _blocks(check, document, known), known, tally)
    else:
        views = [view for each in document.checks if (view := view_of(each))]
        alone = {view.target for view in views if view.view is View.RESOURCE}
        judge_resources(check, command.target, _blocks(check, document, known), alone, known, tally)
    return tally


def _blocks(check: Check, document: Document, known: Knowledge) -> list[Block]:
    """A session may switch units mode. Output in a mode that another check asks for is left to that check."""
    others = {each.units for each in document.checks if view_of(each)} - {check.units}
    blocks = known.capture.blocks
    return [each for each in blocks if not others or units_of([*each.readings, *each.entries]) not in others]


def _unexercised(document: Document, tallies: list[Tally]) -> dict[str, str]:
    """For each bug that no line of its checks could have shown, what the capture would need."""
    cleared: dict[str, set[str]] = {}
    for check, tally in zip(document.checks, tallies, strict=True):
        for bug in bugs_of(check, document.bugs) if view_of(check) else ():
            cleared.setdefault(bug, set()).update(tally.cleared, tally.shown)
    quirks = {bug: quirk.name for bug in cleared if (quirk := quirk_for(bug))}
    return {bug: SIGNATURES[name].needs for bug, name in quirks.items() if name not in cleared[bug]}


def _conclude(check: Check, bugs: list[str], tally: Tally, unexercised: dict[str, str]) -> CheckResult:
    counts = tally.counts
    reasons = [tally.lacks] if tally.lacks else []
    if not reasons and counts[State.MISSING]:
        reasons = [row.note for row in tally.rows if row.state is State.MISSING]
    if not reasons and not counts.total():
        reasons = ["the scenario has no values for this command"]
    incomplete = bool(reasons)

    verdicts: dict[str, Verdict] = {}
    for bug in bugs:
        quirk = quirk_for(bug)
        needs = unexercised.get(bug) if check.baseline is None else None
        if counts[State.NEW] or (quirk and quirk.name in tally.shown):
            verdicts[bug] = Verdict.FAILED
        elif incomplete or needs or (not quirk and tally.shown):
            verdicts[bug] = Verdict.NOT_VERIFIED
            reasons += [f"no line exercises {bug}, which takes {needs}"] if needs and not incomplete else []
        else:
            verdicts[bug] = Verdict.PASSED

    # With no quirk of its own to look for, a check is about every line.
    strict = len(tally.own) < len(bugs) or not bugs
    own = {QUIRKS[name].bug for name in tally.own}
    for row in tally.rows:
        row.counts = row.state is State.NEW or (row.state is State.KNOWN and (strict or bool(own & set(row.bugs))))
    if failures := [row.note for row in tally.rows if row.counts]:
        verdict, summary = Verdict.FAILED, _listed(failures)
    elif reasons:
        verdict, summary = Verdict.NOT_VERIFIED, _listed(reasons)
    else:
        verdict, summary = Verdict.PASSED, _passed(tally, check.known_open)
    return CheckResult(
        command=same_command(check.command),
        match="baseline" if check.baseline is not None else check.match,
        units=check.units if check.baseline is None else "",
        known_open=check.known_open,
        verdict=verdict,
        passed=verdict is Verdict.PASSED,
        summary=summary,
        bugs=verdicts,
        checked=counts.total() - counts[State.MISSING],
        differences=counts[State.KNOWN] + counts[State.NEW],
        missing=counts[State.MISSING],
        rows=tally.rows,
    )


def _listed(notes: list[str]) -> str:
    distinct = list(dict.fromkeys(notes))
    return "; ".join(distinct[:3]) + ("; and more" if len(distinct) > 3 else "")


def _passed(tally: Tally, known_open: bool) -> str:
    agreeing = tally.counts[State.AGREES]
    summary = f"{agreeing:,} {'line agrees' if agreeing == 1 else 'lines agree'}"
    if tally.shown:
        others = ", ".join(QUIRKS[name].bug or "the older layout" for name in tally.shown)
        summary += f"; what differs is down to {others}"
    return summary + ("; it has started to pass, so known_open can go" if known_open else "")

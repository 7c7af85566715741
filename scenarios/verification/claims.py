"""One expectation with the evidence for it, and the verdicts that follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from scenarios.formatters.commands import View
from scenarios.formatters.quirks import QUIRKS, quirk_for
from scenarios.readers.capture.parts import Block
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.results import CheckResult, Row, State, Verdict
from scenarios.verification.scorecard import LOAD_THE_CLUSTER, Scorecard


@dataclass
class Claim:
    """What one check or step expects, with the scorecard that judges it.

    `view` is set where values are read, which a quirk's bug must be exercised by unless `by_text` speaks for it.
    `blocks` are the outputs that it is about.
    """

    command: str
    kind: str
    bugs: list[str]
    known_open: bool = False
    units: str = ""
    step: int | None = None
    view: View | None = None
    by_text: bool = False
    blocks: list[Block] = field(default_factory=list)
    scorecard: Scorecard = field(default_factory=Scorecard)

    def __post_init__(self) -> None:
        self.scorecard.own = tuple(quirk.name for quirk in map(quirk_for, self.bugs) if quirk)


def bugs_meant(named: str, bugs: Sequence[str]) -> list[str]:
    """Return the bug that is named, spelled as the scenario's list spells it, or else all of them."""
    if not named:
        return list(bugs)
    return [next((bug for bug in bugs if bug.casefold() == named.casefold()), named)]


def unexercised(claims: Sequence[Claim]) -> dict[str, str]:
    """Say, for each bug that no line of its claims could have shown, what the capture would need."""
    decided: dict[str, set[str]] = {}
    for claim in claims:
        if claim.view:
            for bug in claim.bugs:
                decided.setdefault(bug, set()).update(claim.scorecard.cleared, claim.scorecard.shown)
    needs = {}
    for bug, quirks in decided.items():
        quirk = quirk_for(bug)
        if quirk and quirk.name not in quirks:
            needs[bug] = quirk.signature.needs
    return needs


def bugs_named_by(claims: Iterable[Claim]) -> list[str]:
    bugs = []
    for claim in claims:
        bugs += claim.bugs
    return bugs


def conclude(claim: Claim, needs: Mapping[str, str], context: CaptureContext) -> CheckResult:
    scorecard = claim.scorecard
    gaps = _gaps(scorecard)
    unmet = {}
    if not claim.by_text:
        unmet = {bug: needs[bug] for bug in claim.bugs if bug in needs}
    bugs = {bug: _verdict_of(bug, claim, bool(gaps) or bug in unmet, context) for bug in claim.bugs}
    for row in scorecard.rows:
        row.counts = _is_held_against(claim, row)

    failures = [row.note for row in scorecard.rows if row.counts]
    if not gaps or context.capture.cut_short:
        gaps += [f"no line exercises {bug}; add {what}" for bug, what in unmet.items()]
    if failures:
        verdict, summary = Verdict.FAILED, _listed(failures)
    elif gaps:
        verdict, summary = Verdict.NOT_VERIFIED, _listed(gaps)
    else:
        verdict, summary = Verdict.PASSED, _passed(claim)
    return CheckResult(
        command=claim.command,
        match=claim.kind,
        units=claim.units,
        step=claim.step,
        known_open=claim.known_open,
        verdict=verdict,
        passed=verdict is Verdict.PASSED,
        summary=summary,
        bugs=bugs,
        checked=scorecard.counts.total() - scorecard.counts[State.MISSING],
        differences=scorecard.counts[State.KNOWN] + scorecard.counts[State.NEW],
        missing=scorecard.counts[State.MISSING],
        rows=scorecard.rows,
    )


def _gaps(scorecard: Scorecard) -> list[str]:
    """Say why the evidence is not enough, whichever bug it is for."""
    if scorecard.lacks:
        return [scorecard.lacks]
    if scorecard.counts[State.MISSING]:
        missing = _listed([row.note for row in scorecard.rows if row.state is State.MISSING])
        return [f"{missing}; {LOAD_THE_CLUSTER}"]
    if not scorecard.counts.total():
        return ["the scenario has no values for this command; add them, or use `match: format`"]
    return []


def _verdict_of(bug: str, claim: Claim, lacks_evidence: bool, context: CaptureContext) -> Verdict:
    scorecard, quirk = claim.scorecard, quirk_for(bug)
    if quirk is None:
        if scorecard.faulted:
            return Verdict.FAILED
        if lacks_evidence or scorecard.shown:  # Another bug's quirk may hide this one.
            return Verdict.NOT_VERIFIED
        return Verdict.PASSED

    # A bug whose symptom is known fails only by a line that could be its symptom. Text has no resource's name.
    concerns = quirk.signature.concerns
    is_its_fault = any(not name or concerns(claim.view, context.definitions.get(name)) for name in scorecard.faulted)
    if quirk.name in scorecard.shown or is_its_fault:
        return Verdict.FAILED
    if lacks_evidence or scorecard.faulted:
        return Verdict.NOT_VERIFIED
    return Verdict.PASSED


def _is_held_against(claim: Claim, row: Row) -> bool:
    if row.state is not State.KNOWN:
        return row.state is State.NEW
    # With no quirk of its own to look for, a claim is about every line.
    if not claim.bugs or len(claim.scorecard.own) < len(claim.bugs):
        return True
    return any(QUIRKS[name].bug in row.bugs for name in claim.scorecard.own)


def _listed(notes: list[str]) -> str:
    distinct = list(dict.fromkeys(notes))
    if len(distinct) > 3:
        distinct[3:] = ["and more"]
    return "; ".join(distinct)


def _passed(claim: Claim) -> str:
    agreeing = claim.scorecard.counts[State.AGREES]
    if claim.scorecard.outcome:
        summary = claim.scorecard.outcome
    elif agreeing == 1:
        summary = "1 line agrees"
    else:
        summary = f"{agreeing:,} lines agree"
    if claim.scorecard.shown:
        others = ", ".join(QUIRKS[name].bug or "the older layout" for name in claim.scorecard.shown)
        summary += f"; what differs is down to {others}"
    return summary

"""One expectation with the evidence for it, and the verdicts that follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from scenarios.formatters.commands import View
from scenarios.formatters.quirks import QUIRKS, quirk_for
from scenarios.readers.capture.parts import Block
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.check_findings import CheckEvidence
from scenarios.verification.results import CheckResult, Row, State, Verdict


@dataclass
class Claim:
    """`view` is set where values are read, which a quirk's bug must be exercised by unless `by_text` speaks for it.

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
    tally: CheckEvidence = field(default_factory=CheckEvidence)

    def __post_init__(self) -> None:
        self.tally.own = tuple(quirk.name for quirk in map(quirk_for, self.bugs) if quirk)


def bugs_meant(named: str, bugs: Sequence[str]) -> list[str]:
    """The one that is named, spelled as the scenario's list spells it, or else all."""
    if not named:
        return list(bugs)
    return [next((bug for bug in bugs if bug.casefold() == named.casefold()), named)]


def unexercised(claims: Sequence[Claim]) -> dict[str, str]:
    """For each bug that no line of its claims could have shown, what the capture would need."""
    decided: dict[str, set[str]] = {}
    for claim in claims:
        if claim.view:
            for bug in claim.bugs:
                decided.setdefault(bug, set()).update(claim.tally.cleared, claim.tally.shown)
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


def conclude(claim: Claim, needs: Mapping[str, str], known: CaptureContext) -> CheckResult:
    tally = claim.tally
    gaps = _gaps(tally)
    unmet = {}
    if not claim.by_text:
        unmet = {bug: needs[bug] for bug in claim.bugs if bug in needs}
    bugs = {bug: _verdict_of(bug, claim, bool(gaps) or bug in unmet, known) for bug in claim.bugs}
    for row in tally.rows:
        row.counts = _is_held_against(claim, row)

    failures = [row.note for row in tally.rows if row.counts]
    if not gaps or known.capture.cut_short:
        gaps += [f"no line exercises {bug}, which takes {what}" for bug, what in unmet.items()]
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
        checked=tally.counts.total() - tally.counts[State.MISSING],
        differences=tally.counts[State.KNOWN] + tally.counts[State.NEW],
        missing=tally.counts[State.MISSING],
        rows=tally.rows,
    )


def _gaps(tally: CheckEvidence) -> list[str]:
    """Why the evidence is not enough, whichever bug it is for."""
    if tally.lacks:
        return [tally.lacks]
    if tally.counts[State.MISSING]:
        return [row.note for row in tally.rows if row.state is State.MISSING]
    if not tally.counts.total():
        return ["the scenario has no values for this command"]
    return []


def _verdict_of(bug: str, claim: Claim, lacks_evidence: bool, known: CaptureContext) -> Verdict:
    tally, quirk = claim.tally, quirk_for(bug)
    if quirk is None:
        if tally.faulted:
            return Verdict.FAILED
        if lacks_evidence or tally.shown:  # Another bug's quirk may hide this one.
            return Verdict.NOT_VERIFIED
        return Verdict.PASSED

    # A bug whose symptom is known fails only by a line that could be its symptom. Text has no resource's name.
    concerns = quirk.signature.concerns
    is_its_fault = any(not name or concerns(claim.view, known.definitions.get(name)) for name in tally.faulted)
    if quirk.name in tally.shown or is_its_fault:
        return Verdict.FAILED
    if lacks_evidence or tally.faulted:
        return Verdict.NOT_VERIFIED
    return Verdict.PASSED


def _is_held_against(claim: Claim, row: Row) -> bool:
    if row.state is not State.KNOWN:
        return row.state is State.NEW
    # With no quirk of its own to look for, a claim is about every line.
    if not claim.bugs or len(claim.tally.own) < len(claim.bugs):
        return True
    return any(QUIRKS[name].bug in row.bugs for name in claim.tally.own)


def _listed(notes: list[str]) -> str:
    distinct = list(dict.fromkeys(notes))
    if len(distinct) > 3:
        distinct[3:] = ["and more"]
    return "; ".join(distinct)


def _passed(claim: Claim) -> str:
    agreeing = claim.tally.counts[State.AGREES]
    if claim.tally.outcome:
        summary = claim.tally.outcome
    elif agreeing == 1:
        summary = "1 line agrees"
    else:
        summary = f"{agreeing:,} lines agree"
    if claim.tally.shown:
        others = ", ".join(QUIRKS[name].bug or "the older layout" for name in claim.tally.shown)
        summary += f"; what differs is down to {others}"
    return summary

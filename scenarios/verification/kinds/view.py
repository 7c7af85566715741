"""`info worker`, `info resource` and the trace, read for their values and for the quirks of known bugs."""

from collections.abc import Collection, Sequence

from scenarios.cluster import Check, Document, Match, Step
from scenarios.formatters.commands import ALL, Command, View, find_command
from scenarios.formatters.quirks import quirk_for
from scenarios.readers.capture.figures import units_of
from scenarios.readers.capture.parts import Block, same_command
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.claims import Claim, bugs_named_by
from scenarios.verification.resources import judge_entry, judge_resources
from scenarios.verification.scorecard import CUT_SHORT, LAST_LINE_UNREAD, Scorecard
from scenarios.verification.values import judge_worker_value
from scenarios.verification.workers import judge_reading, judge_trace, judge_workers

ANYWHERE = "anywhere in the capture"


def view_of(check: Check) -> Command | None:
    if check.baseline is not None:
        return None
    return find_command(check.command)


def claim_of(
    check: Check, bugs: list[str], blocks: Sequence[Block], document: Document, context: CaptureContext
) -> Claim:
    claim = Claim(same_command(check.command), check.match, bugs, check.known_open, check.units)
    command = view_of(check)
    if command is None:
        claim.scorecard.lacks = "the check has no approved baseline yet; choose Approve as baseline on this run"
        return claim
    other_modes, asked_alone = set(), set()
    for other in document.checks:
        view = view_of(other)
        if view and other.units != check.units:
            other_modes.add(other.units)
        if view and view.view is View.RESOURCE:
            asked_alone.add(view.target)
    # A session may switch units mode. Output in a mode that another check asks for is left to that check.
    if other_modes:
        blocks = [each for each in blocks if units_of([*each.readings, *each.entries]) not in other_modes]
    _gather(claim, check, command, blocks, asked_alone, context)
    return claim


def gather_step(claim: Claim, step: Step, block: Block, context: CaptureContext) -> None:
    if step.match and (command := find_command(step.run)):
        claim.units = step.units
        _gather(claim, Check(step.run, step.match, step.units), command, [block], (), context)


def _gather(
    claim: Claim,
    check: Check,
    command: Command,
    blocks: Sequence[Block],
    alone: Collection[str],
    context: CaptureContext,
) -> None:
    claim.view = command.view
    if command.view is View.TRACE:
        judge_trace(check, command.target, context, claim.scorecard)
    elif command.view is View.WORKER:
        judge_workers(check, command.target, list(blocks), context, claim.scorecard)
    else:
        judge_resources(check, command.target, list(blocks), alone, context, claim.scorecard)

    claim.blocks += [block for block in blocks if _answers(block, check, command)]
    last = [block for block in blocks[-1:] if not block.whole]
    if command.view is View.TRACE:
        # A log has no prompt to end it.
        if context.capture.cut_short:
            claim.scorecard.lacks = LAST_LINE_UNREAD
    elif any(block.readings or block.entries or _answers(block, check, command) for block in last):
        claim.scorecard.lacks = CUT_SHORT


def _answers(block: Block, check: Check, command: Command) -> bool:
    if block.view is None or block.view.view is not command.view:
        return False
    any_worker_serves = command.view is View.WORKER and (check.match is Match.FORMAT or command.target == ALL)
    return any_worker_serves or block.view.target == command.target


def claim_anywhere(claims: Sequence[Claim], document: Document, context: CaptureContext) -> Claim | None:
    """Look for the scenario's bugs in the lines that no expectation reads.

    A bug that shows there cannot pass either.
    """
    sought = {}  # The bugs that no claim has shown yet, by their quirk's name.
    for bug in dict.fromkeys([*document.bugs, *bugs_named_by(claims)]):
        quirk = quirk_for(bug)
        if quirk and not any(quirk.name in claim.scorecard.shown for claim in claims):
            sought[quirk.name] = bug
    if not sought:
        return None
    read = set().union(*(claim.scorecard.judged for claim in claims if claim.view))
    scorecard = Scorecard()
    for block in context.capture.blocks:
        for reading in block.readings:
            if reading.line in read:
                continue
            if sought.keys() & judge_worker_value(reading.name, reading.body, None, None, context).shows:
                judge_reading(reading, None, None, context, scorecard)
        for entry in block.entries:
            trial, listed = Scorecard(), block.view == (View.RESOURCE, ALL)
            if entry.line not in read:
                judge_entry(entry, listed, False, None, context, trial)
            if sought.keys() & trial.shown:
                judge_entry(entry, listed, False, None, context, scorecard)

    shown = [bug for name, bug in sought.items() if name in scorecard.shown]
    if not shown:
        return None
    own = [claim for claim in claims if set(shown) & set(claim.bugs)]
    known_open = bool(own) and all(claim.known_open for claim in own)
    return Claim(ANYWHERE, Match.FORMAT, shown, known_open, scorecard=scorecard)

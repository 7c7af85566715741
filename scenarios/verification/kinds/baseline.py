"""The output of any command, compared with text that someone approved."""

from collections.abc import Sequence

from scenarios.cluster import Check
from scenarios.readers.capture.parts import Block, same_command
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.claims import Claim
from scenarios.verification.masking import Masker
from scenarios.verification.scorecard import Scorecard
from scenarios.verification.texts import Comparison, judge_text

_FAULTS = ("differs from the baseline", "is not in the baseline", "is gone")


def claim_of(check: Check, bugs: list[str], blocks: Sequence[Block], context: CaptureContext) -> Claim:
    claim = Claim(same_command(check.command), "baseline", bugs, check.known_open, by_text=True)
    claim.blocks = [block for block in blocks if block.command == claim.command]
    _judge_baseline(check, blocks, context, claim.scorecard)
    return claim


def _judge_baseline(check: Check, blocks: Sequence[Block], context: CaptureContext, scorecard: Scorecard) -> None:
    capture = context.capture
    mask = Masker([*check.masks, *capture.rules.masks], context.mask_budget)
    command = same_command(check.command)

    def compared(block: Block) -> Comparison:
        lines = capture.whole_lines(block, capture.output(block))
        return Comparison.of(check.baseline or "", lines, mask, wildcards=False)

    outputs = [(block, compared(block)) for block in blocks if block.command == command]
    if not outputs:
        # Output with no command above it may be anything's, so it can only serve by agreeing.
        nameless = [(block, compared(block)) for block in blocks if not block.command]
        outputs = [(block, each) for block, each in nameless if each.got and each.got == each.wanted]
    if not outputs:
        scorecard.lacks = f"the capture has no '{command}' command; type it, and copy its output"
    for block, comparison in outputs:
        scorecard.judged.update(number for number, _ in comparison.printed)
        judge_text(comparison, block, context, scorecard, _FAULTS, rows=True)

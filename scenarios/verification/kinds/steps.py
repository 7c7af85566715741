"""A scenario's steps: what each printed, against its `expect`, `contains` and `lacks`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from scenarios.cluster import Document, Step
from scenarios.readers.capture.parts import LEAVING, Block
from scenarios.text import quoted
from scenarios.verification.alignment import Alignment, error_in
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.claims import Claim, bugs_meant
from scenarios.verification.kinds import view
from scenarios.verification.lookalikes import LineIndex
from scenarios.verification.masking import Masker, is_all_masked
from scenarios.verification.results import Row
from scenarios.verification.scorecard import CUT_SHORT, LineJudgement, Scorecard
from scenarios.verification.texts import UNSURE, Comparison, counted_lines, explained, judge_text, masker_for

SET_UP = "set-up"
NOT_REACHED = "not reached; mend the crash first"
_MEND = "correct that step"
_FAULTS = ("differs from what is expected", "is not expected", "is missing")


@dataclass
class StepClaims:
    """`obstacle` says why nothing after some step could be judged; it is empty if all steps took place."""

    claims: list[Claim] = field(default_factory=list)
    obstacle: str = ""


def claims_of(document: Document, alignment: Alignment, crashed: Block | None, context: CaptureContext) -> StepClaims:
    """`crashed` is the output during which the program failed, if it did."""
    found = StepClaims()
    for number, step in enumerate(document.steps, 1):
        claim = Claim(step.run, _kind(step), bugs_meant(step.bug, document.bugs), step.known_open, step=number)
        claim.by_text = step.judges_text or not step.match
        block = None
        if number <= len(alignment.blocks):
            block = alignment.blocks[number - 1]
            claim.blocks = [block]
        elif crashed:
            found.obstacle = found.obstacle or NOT_REACHED
        else:
            found.obstacle = found.obstacle or alignment.gap

        if block is None or found.obstacle:
            claim.scorecard.lacks = found.obstacle
        elif crashed and block.start == crashed.start:
            claim.scorecard.lacks = "the program did not get through this step; mend the crash first"
        elif step.is_judged:
            _gather(claim, step, block, context)
        elif error := error_in(block, context.capture):
            found.obstacle = f"its set-up did not happen: step {number} printed {quoted(error.strip())}; {_MEND}"
            claim = Claim(step.run, SET_UP, list(document.bugs), step=number, by_text=True)
            claim.scorecard.lacks = found.obstacle
        elif not _ended_as_expected(claim, step, block):
            found.obstacle = f"its set-up did not happen: step {number} did not ask {quoted(step.prompt)}; {_MEND}"
        else:
            _survived(claim.scorecard, block)

        if step.is_judged or step.bug or claim.kind == SET_UP or claim.scorecard.faulted:
            found.claims.append(claim)
    return found


def _kind(step: Step) -> str:
    kinds = {"expect": step.expect is not None, "contains": step.contains, "lacks": step.lacks, step.match: step.match}
    return ", ".join(str(kind) for kind, is_used in kinds.items() if is_used) or "no crash"


def _survived(scorecard: Scorecard, block: Block) -> None:
    if block.whole or block.command in LEAVING:
        scorecard.count("", LineJudgement())
        scorecard.outcome = "the program got through it"
    else:
        scorecard.lacks = CUT_SHORT


def _ended_as_expected(claim: Claim, step: Step, block: Block) -> bool:
    if not step.prompt or not block.prompt or block.prompt == step.prompt:
        return True
    _hold(claim.scorecard, f"the program did not ask {quoted(step.prompt)}", "prompt", step.prompt, None, "")
    return False


def _gather(claim: Claim, step: Step, block: Block, context: CaptureContext) -> None:
    capture, scorecard = context.capture, claim.scorecard
    _ended_as_expected(claim, step, block)
    view.gather_step(claim, step, block, context)
    if not step.judges_text:
        return
    mask = masker_for(step, capture.rules.masks, context.mask_budget)
    printed = capture.whole_lines(block, capture.printed(block))
    if step.expect is not None:
        judge_text(Comparison.of_step(step, printed, mask), block, context, scorecard, _FAULTS, rows=False)
    if step.contains:
        _judge_contains(step, _Output(counted_lines(printed, mask), mask), block, context, scorecard)
    if step.lacks:
        # A forbidden text is forbidden in a log line too.
        everything = capture.whole_lines(block, capture.printed(block, with_ignored=True))
        _judge_lacks(step, _Output(counted_lines(everything, mask), mask), block, scorecard)
    if step.expect is None and not step.match:
        scorecard.outcome = _texts_outcome(step)


class _Output:
    def __init__(self, lines: list[tuple[int, str]], mask: Masker) -> None:
        self.lines = lines
        self.mask = mask
        self.plain = [mask.unmasked(line) for _, line in lines]
        self.masked = self.plain
        if mask.patterns:
            self.masked = [mask(line) for _, line in lines]

    @cached_property
    def index(self) -> LineIndex:
        return LineIndex(self.plain)

    def having(self, text: str) -> Iterator[tuple[int, str]]:
        """A mask that covers all of the text would let any line serve, so then the text itself must be there."""
        plain, masked = self.mask.unmasked(text), self.mask(text)
        by_mask = not is_all_masked([masked])
        for position, line in enumerate(self.lines):
            if plain in self.plain[position] or (by_mask and masked in self.masked[position]):
                yield line


def _judge_contains(step: Step, output: _Output, block: Block, context: CaptureContext, scorecard: Scorecard) -> None:
    for text in step.contains:
        if not block.whole:
            scorecard.lacks = CUT_SHORT
        elif any(output.having(text)):
            scorecard.count("", LineJudgement())
        elif not block.sure:
            scorecard.lacks = UNSURE
        else:
            nearest = output.index.closest(output.mask.unmasked(text))
            number, line = None, ""
            if nearest is not None:
                number, line = output.lines[nearest]
            quirk = explained(text, line, context)
            if quirk:
                name, judgement = quirk
                scorecard.count(name, judgement)
                scorecard.add_row(judgement, name, line=number, texts=("", text, line)).rule = "contains"
            else:
                _hold(scorecard, f"no line has {quoted(text)}", "contains", text, number, line)


def _judge_lacks(step: Step, output: _Output, block: Block, scorecard: Scorecard) -> None:
    for text in step.lacks:
        found = next(output.having(text), None)
        if not block.sure:
            scorecard.lacks = UNSURE
        elif found:
            _hold(scorecard, f"a line has {quoted(text)}, which none may", "lacks", "", *found).sought = text
        elif not block.whole:
            scorecard.lacks = CUT_SHORT
        elif not output.lines and step.expect is None:
            scorecard.lacks = 'it printed nothing, so `lacks` has nothing to judge; add `expect: ""` if that is right'
        else:
            scorecard.count("", LineJudgement())


def _hold(scorecard: Scorecard, note: str, rule: str, expected: str, number: int | None, observed: str) -> Row:
    judgement = LineJudgement(fault=note)
    scorecard.count("", judgement)
    row = scorecard.add_row(judgement, "", line=number, texts=("", expected, observed))
    row.rule = rule
    return row


def _texts_outcome(step: Step) -> str:
    parts = []
    for verb, texts in (("has", step.contains), ("lacks", step.lacks)):
        if len(texts) == 1:
            parts.append(f"{verb} {quoted(texts[0])}")
        elif texts:
            parts.append(f"{verb} all {len(texts)} texts")
    return "it " + ", and ".join(parts)

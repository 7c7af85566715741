"""Comparing what a command printed with expected text, for baselines and steps alike."""

import operator
import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from scenarios.cluster import Cluster, Order, Spacing, Step
from scenarios.cluster.steps import ANY_LINES
from scenarios.readers.capture.figures import read_shown
from scenarios.readers.capture.parts import Block, Numbered
from scenarios.readers.capture.steps import as_expect, escaped, expect_text, unescaped
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.masking import MaskBudget, Masker, is_all_masked
from scenarios.verification.pairing import Pair, could_go_on, pair_in_any_order, pair_in_order
from scenarios.verification.results import State
from scenarios.verification.scorecard import CUT_SHORT, LineJudgement, Scorecard
from scenarios.verification.values import judge_worker_value, stand_in

UNSURE = "the capture shows neither its commands nor a prompt for each; send just the scenario's, and copy it all"
_LINE_END = re.compile(r"\r\n?|\n")
_VALUE_LINE = re.compile(r"\s*resource (\S+): +((?:value|total)=.*)")


@dataclass
class Comparison:
    """An expected text beside a printed one.

    `expected` and `printed` are the lines that count, as written; `wanted` and `got` are what is compared.
    """

    expected: list[str]
    wanted: list[str | None]
    printed: list[tuple[int, str]]
    got: list[str]
    in_order: bool = True

    @classmethod
    def of(cls, text: str, printed: Numbered, mask: Masker, *, wildcards: bool, in_order: bool = True) -> "Comparison":
        lines = counted_lines(printed, mask)
        got = [line for _, line in lines]
        # In most steps of most runs, the texts are the same as they stand.
        if not mask.patterns and ANY_LINES not in text and text.rstrip("\n") == "\n".join(got) and "\r" not in text:
            return cls(got, list(got), lines, got, in_order)
        expected = [line for _, line in counted_lines(list(enumerate(_LINE_END.split(text))), mask)]
        wanted: list[str | None] = []
        for line in expected:
            if wildcards and line.strip() == ANY_LINES:
                wanted.append(None)
            else:
                wanted.append(mask(unescaped(line) if wildcards else line))
        return cls(expected, wanted, lines, list(map(mask, got)), in_order)

    @classmethod
    def of_step(cls, step: Step, printed: Numbered, mask: Masker) -> "Comparison":
        return cls.of(step.expect or "", printed, mask, wildcards=True, in_order=step.order is Order.EXACT)

    def pairs(self) -> list[Pair]:
        if self.wanted == self.got:  # As most steps of most runs are.
            return [Pair(position, position, True) for position in range(len(self.got))]
        if self.in_order:
            return pair_in_order(self.wanted, self.got)
        return pair_in_any_order(self.wanted, self.got)

    def agrees(self) -> bool:
        return all(pair.agrees for pair in self.pairs())


def masker_for(step: Step, other_masks: Sequence[str], budget: MaskBudget | None = None) -> Masker:
    return Masker([*step.masks, *other_masks], budget or MaskBudget(), keep_spacing=step.spacing is Spacing.EXACT)


def counted_lines(lines: Numbered, mask: Masker) -> list[tuple[int, str]]:
    """Return the lines that are compared.

    Blank lines count only where spacing does, and never at either end, where a paste cannot show them.
    """
    filled = [position for position, (_, line) in enumerate(lines) if line.strip()]
    if mask.keep_spacing and filled:
        filled = list(range(filled[0], filled[-1] + 1))
    return [(lines[position][0], lines[position][1].rstrip()) for position in filled]


def line_with(
    text: str, lines: Iterable[tuple[int, str]], mask: Masker, *, whole_figures: bool = True
) -> tuple[int, str] | None:
    """Find the text. A mask that covers all of it would let any line serve, so then the text itself must be there."""
    has = _has_with_whole_figures if whole_figures else operator.contains
    plain, masked = mask.unmasked(text), mask(text)
    by_mask = mask.patterns and not is_all_masked([masked])
    having = (each for each in lines if has(mask.unmasked(each[1]), plain) or (by_mask and has(mask(each[1]), masked)))
    return next(having, None)


def _has_with_whole_figures(line: str, text: str) -> bool:
    """Say whether the line has the text. `used=3` is in `used=3.00`, but not in `used=30` or `used=3.5`."""
    if text not in line:
        return False
    before = r"(?<!\d)(?<!\d\.)" if text[:1].isdecimal() else ""
    after = ""
    if text[-1:].isdecimal():
        has_a_fraction = text.rstrip(string.digits).endswith(".")
        after = "(?!0*[1-9])" if has_a_fraction else r"(?!\d|\.0*[1-9])"
    return not (before or after) or re.search(before + re.escape(text) + after, line) is not None


def judge_text(
    comparison: Comparison,
    block: Block,
    context: CaptureContext,
    scorecard: Scorecard,
    faults: tuple[str, str, str],
    rows: bool,
) -> None:
    """Judge an expected text into the scorecard.

    `faults` word a line that differs, is extra and is missing. `rows` keeps the lines that agree too.
    """
    if is_all_masked([line for line in comparison.wanted if line is not None]):
        scorecard.lacks = "the masks hide all that is expected; narrow them"
    if block.whole and not rows and comparison.wanted == comparison.got:  # As in most steps of most runs.
        scorecard.counts[State.AGREES] += len(comparison.got) or 1
        return
    pairs = comparison.pairs()
    agrees = all(pair.agrees for pair in pairs)
    if not block.whole:
        if could_go_on(comparison.wanted, comparison.got, comparison.in_order):
            scorecard.lacks = CUT_SHORT
            return
        pairs = _less_the_missing_end(pairs)
    if not agrees and not block.sure:
        scorecard.lacks = UNSURE
        return
    if not pairs:
        scorecard.count("", LineJudgement())
    _count_pairs(comparison, pairs, context, scorecard, faults, rows)


def _less_the_missing_end(pairs: list[Pair]) -> list[Pair]:
    """Drop the expected lines that lie beyond the end of a cut capture.

    What should have come after the capture's end is not held against the build, unless nothing else differs.
    """
    kept = list(pairs)
    while kept and kept[-1].printed is None:
        kept.pop()
    if all(pair.agrees for pair in kept):
        return pairs
    return kept


def _count_pairs(
    comparison: Comparison,
    pairs: list[Pair],
    context: CaptureContext,
    scorecard: Scorecard,
    faults: tuple[str, str, str],
    rows: bool,
) -> None:
    differs, extra, missing = faults
    above = None
    for pair in pairs:
        name = expected = observed = ""
        number = None
        if pair.wanted is not None:
            expected = comparison.expected[pair.wanted]
        if pair.printed is not None:
            number, observed = comparison.printed[pair.printed]

        if pair.agrees:
            judgement = LineJudgement()
        elif pair.wanted is None:
            judgement = LineJudgement(fault=extra)
        elif pair.printed is None:
            judgement = LineJudgement(fault=missing)
        else:
            name, judgement = explained(expected, observed, context) or ("", LineJudgement(fault=differs))
        if scorecard.count(name, judgement) and (rows or not pair.agrees):
            row = scorecard.add_row(judgement, name or "a line", line=number, texts=("", expected, observed))
            row.resource, row.after = name, above
        above = number or above


def explained(expected: str, observed: str, context: CaptureContext) -> tuple[str, LineJudgement] | None:
    """Return the resource and the quirks, where a known bug would print the expected value just as it was printed."""
    right, wrong = _VALUE_LINE.fullmatch(expected), _VALUE_LINE.fullmatch(observed)
    if not (right and wrong and right[1] == wrong[1]):
        return None
    name = right[1]
    definition, value = stand_in(name, read_shown(right[2]), context.with_cluster(Cluster()))
    context = context.with_cluster(Cluster([definition]))
    if judge_worker_value(name, right[2], value, None, context).shows:
        return None
    judgement = judge_worker_value(name, wrong[2], value, None, context)
    if judgement.shows and not judgement.fault:
        return name, LineJudgement(judgement.shows)
    return None


def accepted_text(step: Step, printed: Numbered, other_masks: Sequence[str]) -> str:
    """Return the step's `expect`, changed as little as it takes to fit the output: masked lines and `...` stay."""
    mask = masker_for(step, other_masks)
    comparison = Comparison.of_step(step, printed, mask)
    pairs = comparison.pairs()
    if all(pair.agrees for pair in pairs):
        return step.expect or ""
    lines = []
    for pair in pairs:
        if pair.agrees and pair.wanted is not None:
            lines.append(comparison.expected[pair.wanted])
        elif pair.printed is not None:
            lines.append(escaped(comparison.printed[pair.printed][1]))
    mended = expect_text(lines)
    if Comparison.of_step(replace(step, expect=mended), printed, mask).agrees():
        return mended
    return as_expect([line for _, line in comparison.printed])

"""A line in the form in which it is compared."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from scenarios.readers.masks import SlowPatternError, compile_mask
from scenarios.readers.redaction import redact
from scenarios.text import printable, quoted

MASK_SECONDS = 2.0
# Some ten times what a plain mask takes.
_SECONDS_A_LINE = 50e-6
_SECONDS_A_CHARACTER = 1e-6
MASKED = "\0"


@dataclass
class MaskBudget:
    """The processor time that a run's masks have left. It grows with each line, so only backtracking spends it."""

    seconds: float = field(default_factory=lambda: MASK_SECONDS)


class Masker:
    """Applies masks, and evens out spacing."""

    def __init__(self, masks: Sequence[str], budget: MaskBudget, *, keep_spacing: bool = False) -> None:
        self.patterns = {mask: compile_mask(mask) for mask in masks}
        self.budget = budget
        self.keep_spacing = keep_spacing

    def unmasked(self, line: str) -> str:
        line = redact(line)  # Expected text may hold a secret that the output no longer does.
        if self.keep_spacing:
            return printable(line.rstrip(), keep="\t")
        return printable(" ".join(line.split()), keep="\t")

    def __call__(self, line: str) -> str:
        line = self.unmasked(line)
        for mask, pattern in self.patterns.items():
            self.budget.seconds += _SECONDS_A_LINE + _SECONDS_A_CHARACTER * len(line)
            started = time.thread_time()
            try:
                line = pattern.sub(_masked, line, timeout=max(self.budget.seconds, 0))
            except (TimeoutError, MemoryError):
                raise SlowPatternError(f"the mask {quoted(mask)} takes too long; make it simpler") from None
            self.budget.seconds -= time.thread_time() - started
        return line


def _masked(found: regex.Match[str]) -> str:
    """Replace a match by the mask's sign, unless it is empty.

    A pattern such as `\\d*` also matches nothing, between any two characters.
    """
    if found[0]:
        return MASKED
    return ""


def is_all_masked(lines: Sequence[str]) -> bool:
    text = "".join(lines)
    return MASKED in text and not text.replace(MASKED, "").strip()

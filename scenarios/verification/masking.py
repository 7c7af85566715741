"""A line in the form in which it is compared."""

import time
from collections.abc import Sequence

import regex

from scenarios.errors import InputError
from scenarios.readers.masks import compile_mask
from scenarios.text import printable, quoted

MASK_SECONDS = 2.0
MASKED = "\0"


class Masker:
    """Applies masks, and evens out spacing. All masks together get `MASK_SECONDS`, however they backtrack."""

    def __init__(self, masks: Sequence[str], *, keep_spacing: bool = False) -> None:
        self.patterns = {mask: compile_mask(mask) for mask in masks}
        self.keep_spacing = keep_spacing
        self.left = MASK_SECONDS

    def unmasked(self, line: str) -> str:
        if self.keep_spacing:
            return printable(line.rstrip(), keep="\t")
        return printable(" ".join(line.split()), keep="\t")

    def __call__(self, line: str) -> str:
        line = self.unmasked(line)
        for mask, pattern in self.patterns.items():
            started = time.thread_time()
            try:
                line = pattern.sub(_masked, line, timeout=max(self.left, 0))
            except (TimeoutError, MemoryError):
                raise InputError(f"the mask {quoted(mask)} takes too long; make it simpler") from None
            self.left -= time.thread_time() - started
        return line


def _masked(found: regex.Match[str]) -> str:
    """A pattern such as `\\d*` also matches nothing, between any two characters."""
    if found[0]:
        return MASKED
    return ""


def is_all_masked(lines: Sequence[str]) -> bool:
    text = "".join(lines)
    return MASKED in text and not text.replace(MASKED, "").strip()

"""Compare the output of any other command with text that someone approved."""

import time
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from scenarios.cluster import Check
from scenarios.errors import InputError
from scenarios.readers.capture import Capture, same_command
from scenarios.readers.masks import compile_mask
from scenarios.text import printable, quoted
from scenarios.verification.tally import Opinion, Tally

MASK_SECONDS = 2.0
_MASKED = "\0"
_ALIGNED_LINES = 400


class Masker:
    """Applies a check's masks. All of them together get `MASK_SECONDS`, however they backtrack."""

    def __init__(self, masks: Sequence[str]) -> None:
        self.patterns = {mask: compile_mask(mask) for mask in masks}
        self.left = MASK_SECONDS

    def __call__(self, line: str) -> str:
        line = printable(" ".join(line.split()))
        for mask, pattern in self.patterns.items():
            started = time.process_time()
            try:
                line = pattern.sub(lambda found: _MASKED if found[0] else "", line, timeout=max(self.left, 0))
            except (TimeoutError, MemoryError):
                raise InputError(f"the mask {quoted(mask)} takes too long; make it simpler") from None
            self.left -= time.process_time() - started
        return line


def _pairs(old: list[str], new: list[str]) -> list[tuple[int | None, int | None]]:
    """Which line stands against which. Aligning is quadratic, so a long changed middle is paired in order."""
    start = next((i for i, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
    tails = zip(reversed(old[start:]), reversed(new[start:]), strict=False)
    tail = next((i for i, pair in enumerate(tails) if pair[0] != pair[1]), min(len(old), len(new)) - start)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = [(start, old_end, start, new_end)]
    if max(old_end, new_end) - start <= _ALIGNED_LINES:
        opcodes = SequenceMatcher(None, old[start:old_end], new[start:new_end], autojunk=False).get_opcodes()
        middle = [(a + start, b + start, c + start, d + start) for _, a, b, c, d in opcodes]
    spans = [(0, start, 0, start), *middle, (old_end, len(old), new_end, len(new))]
    return [pair for a, b, c, d in spans for pair in zip_longest(range(a, b), range(c, d))]


def judge_baseline(check: Check, capture: Capture, tally: Tally) -> None:
    mask = Masker(check.masks)
    approved = [line.rstrip() for line in (check.baseline or "").replace("\r", "\n").split("\n") if line.strip()]
    old = [mask(line) for line in approved]
    command = same_command(check.command)
    outputs = [capture.output(block) for block in capture.blocks if block.command == command]
    if not outputs:
        # Output with no command above it may be anything's, so it can only serve by agreeing.
        nameless = (capture.output(block) for block in capture.blocks if not block.command)
        outputs = [each for each in nameless if old and len(each) == len(old) and [mask(t) for _, t in each] == old]
    if not outputs:
        tally.lacks = f"the capture has no '{command}' command"
    elif old and not "".join(old).replace(_MASKED, "").strip():
        tally.lacks = "the masks hide the whole baseline"
    for output in outputs:
        new = [mask(text) for _, text in output]
        if not old and not new:
            tally.count("", Opinion())
        elif not new:
            tally.lacks = f"'{command}' printed nothing in the capture"
            continue
        tally.judged.update(number for number, _ in output)
        for i, j in _pairs(old, new):
            if i is None or j is None:
                fault = "is not in the baseline" if i is None else "is gone"
            else:
                fault = "" if old[i] == new[j] else "differs from the baseline"
            if tally.count("", opinion := Opinion(fault=fault)):
                line, observed = (None, "") if j is None else output[j]
                tally.add_row(opinion, "a line", line=line, texts=("", "" if i is None else approved[i], observed))
                tally.rows[-1].resource = ""

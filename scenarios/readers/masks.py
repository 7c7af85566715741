"""Masks and other patterns are regular expressions that users write, so each is bounded before it is compiled."""

import math
import re
from functools import lru_cache

import regex

from scenarios.errors import InputError
from scenarios.text import quoted

MAX_LENGTH = 300
MAX_REPEATS = 20_000
MAX_SECONDS_A_LINE = 2.0


class SlowPatternError(InputError):
    """A user's regular expression ran out of time."""


@lru_cache(maxsize=1024)
def compile_mask(mask: str) -> regex.Pattern[str]:
    """Compile a mask, unless it is too large. Compiling unrolls counted repeats, and no timeout covers that."""
    if len(mask) > MAX_LENGTH:
        raise InputError(f"the mask {quoted(mask)} is longer than the limit of {MAX_LENGTH} characters")
    if re.search(r"\(\?[\w^-]*x", mask):
        raise InputError(f"the mask {quoted(mask)} sets the verbose flag, which masks cannot have")
    counts = [max(int(count), 1) for count in re.findall(r"\{(\d+)", mask)]
    grouped = [max(int(count), 1) for count in re.findall(r"[)}]\{(\d+)", mask)]
    if math.prod(grouped) * 2 ** mask.count(")+") * max(counts, default=1) > MAX_REPEATS:
        raise InputError(f"the mask {quoted(mask)} repeats too often; make it simpler")
    try:
        return regex.compile(mask)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"the mask {quoted(mask)} is not a regular expression: {error}") from None


def read_pattern(text: str) -> str:
    compile_mask(text)
    return text


def any_matches(patterns: tuple[str, ...], line: str) -> bool:
    for pattern in patterns:
        try:
            if compile_mask(pattern).search(line, timeout=MAX_SECONDS_A_LINE):
                return True
        except (TimeoutError, MemoryError):
            raise SlowPatternError(f"the pattern {quoted(pattern)} takes too long; make it simpler") from None
    return False

"""What would let a step pass two runs whose outputs differ: masks, or any order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from scenarios.cluster import Order, Step
from scenarios.readers.masks import MAX_LENGTH
from scenarios.verification.masking import is_all_masked
from scenarios.verification.texts import Comparison, masker_for

_PART = re.compile(r"0x[0-9a-fA-F]+|\d+|[^\W\d]+|\S")
_LABEL = re.compile(r"^[\w=:,/ -]+(?=\\[dS]|0x\[)")
_MOST_MASKS = 10


def fits(step: Step, lines: Sequence[str], other_masks: Sequence[str]) -> bool:
    return Comparison.of_step(step, list(enumerate(lines)), masker_for(step, other_masks)).agrees()


def loosened(step: Step, lines: Sequence[str], other_masks: Sequence[str]) -> Step | None:
    """Loosen a step by as little as lets these lines pass too. Return None if nothing simple does."""
    in_any_order = replace(step, order=Order.ANY)
    if fits(in_any_order, lines, other_masks):
        return in_any_order
    comparison = Comparison.of_step(step, list(enumerate(lines)), masker_for(step, other_masks))
    masks: dict[str, None] = {}
    for pair in comparison.pairs():
        if not pair.agrees and pair.wanted is not None and pair.printed is not None:
            masks |= dict.fromkeys(_masks(comparison.expected[pair.wanted], comparison.printed[pair.printed][1]))
    if len(masks) > _MOST_MASKS or any(len(_sparing_the_label(mask)) > MAX_LENGTH for mask in masks):
        return None
    for proposed in (list(masks), [_sparing_the_label(mask) for mask in masks]):
        masked = replace(step, masks=(*step.masks, *proposed))
        comparison = Comparison.of_step(masked, list(enumerate(lines)), masker_for(masked, other_masks))
        # A step whose masks hide all of its output would never be verified.
        if comparison.agrees() and not is_all_masked(comparison.got):
            return masked
    return None


def _sparing_the_label(mask: str) -> str:
    """Turn a mask such as `now=\\d+` into one of the number alone."""
    return _LABEL.sub(r"(?<=\g<0>)", mask)


def _masks(one: str, other: str) -> list[str]:
    words, others = one.split(), other.split()
    masks = []
    for position, (word, twin) in enumerate(zip(words, others, strict=False)):
        if word == twin:
            continue
        pattern = _pattern(word, twin)
        # A bare number or word would be masked everywhere, so the word before it says which one is meant.
        if pattern in (r"\d+", r"\S+", r"\d+\.\d+"):
            if position == 0:
                pattern = f"^{pattern}"
            else:
                pattern = f"{mask_for(words[position - 1])} {pattern}"
        masks.append(pattern)
    return masks


def _pattern(word: str, twin: str) -> str:
    if re.fullmatch(mask_for(word), twin):
        return mask_for(word)
    key, sign, _ = word.partition("=")
    if sign and twin.startswith(key + sign):
        return rf"{mask_for(key)}=\S+"
    return r"\S+"


def mask_for(text: str) -> str:
    """Make a pattern for the text with any other numbers in it."""
    pieces = []
    for gap, part in zip_longest(_PART.split(text), _PART.findall(text), fillvalue=""):
        if gap:
            pieces.append(" ")
        if part.startswith("0x"):
            pieces.append("0x[0-9a-fA-F]+")
        elif part.isdecimal():
            pieces.append(r"\d+")
        elif part in "-=:,/":
            pieces.append(part)  # Left as it is, since people read and edit the mask.
        else:
            pieces.append(re.escape(part))
    return "".join(pieces).strip()

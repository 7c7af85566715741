"""How a figure is printed."""

import math
import re

import humanize

from scenarios.cluster import Definition, Number, Units

_RAW_AND_SCALED = re.compile(r"(\S+) \((.+)\)")


def fixed(number: Number, decimals: int) -> str:
    """Format a number as C's `%.Nf` does, except that an integer keeps every digit."""
    if isinstance(number, int):
        return f"{number}.{'0' * decimals}"
    return f"{number:.{decimals}f}"


def without_spare_zeros(figure: str) -> str:
    """Shorten `16.00` to `16`, and `0.250000` to `0.25`."""
    if "." not in figure:
        return figure
    return figure.rstrip("0").removesuffix(".")


def percent(number: Number) -> str:
    if 0 < number < 1:
        return "<1%"  # A worker that is barely used is not idle.
    if abs(number) < 1e9:
        return f"{number:,.0f}%"
    return f"{number:.0e}%"


def size(amount: Number) -> str:
    """Scale bytes as XCE does: base 1024, labelled KB to EB. Return "" for what has no scaled form."""
    if not math.isfinite(amount):
        return ""
    figure, label = humanize.naturalsize(amount, binary=True, format="%.2f").split()
    if label.startswith("Byte"):
        return f"{figure} B"
    return f"{figure} {label[0]}B"


def amount(definition: Definition, number: Number, units: Units) -> str:
    """Format a figure in a units mode, as XCE formats `maxmem` and every other size."""
    if not definition.scale or units is Units.RAW:
        return fixed(number, 6)
    scaled = size(number * definition.scale)
    if not scaled:
        return fixed(number, 6)
    if units is Units.HUMAN:
        return scaled
    return f"{fixed(number, 6)} ({scaled})"


def split_amount(text: str) -> tuple[str, str]:
    """Return the raw and the scaled figure in what `amount` printed. Either may be empty."""
    if both := _RAW_AND_SCALED.fullmatch(text):
        return both[1], both[2]
    if text.endswith("B"):
        return "", text
    return text, ""


def consumable_amount(definition: Definition, number: Number, units: Units) -> str:
    if definition.scale:
        return amount(definition, number, units)
    return fixed(number, 2)

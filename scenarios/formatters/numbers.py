"""How a figure is printed."""

import math

import humanize

from scenarios.cluster import Definition, Number, Units


def fixed(number: Number, decimals: int) -> str:
    """C's `%.Nf`, except that an integer keeps every digit."""
    return f"{number}.{'0' * decimals}" if isinstance(number, int) else f"{number:.{decimals}f}"


def size(amount: Number) -> str:
    """Bytes as XCE scales them: base 1024, labelled KB to EB. Empty for what has no scaled form."""
    if not math.isfinite(amount):
        return ""
    figure, label = humanize.naturalsize(amount, binary=True, format="%.2f").split()
    return f"{figure} {'B' if label[0] == 'B' else label[0] + 'B'}"


def amount(definition: Definition, number: Number, units: Units) -> str:
    """The formatter that `maxmem` goes through, and with it every other size."""
    scaled = size(number * definition.scale) if definition.scale and units is not Units.RAW else ""
    if not scaled:
        return fixed(number, 6)
    return scaled if units is Units.HUMAN else f"{fixed(number, 6)} ({scaled})"


def consumable_amount(definition: Definition, number: Number, units: Units) -> str:
    return amount(definition, number, units) if definition.scale else fixed(number, 2)

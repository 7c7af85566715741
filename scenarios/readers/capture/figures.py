"""What stands after `resource NAME:` on a line that a build printed."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from scenarios.cluster import Definition, Number, Units, ValType
from scenarios.cluster.definitions import BYTES_IN, KNOWN_UNITS
from scenarios.readers.capture.entries import ResourceEntry
from scenarios.readers.capture.parts import Reading

# All that is known of a cluster without a scenario. Each is host-based.
BUILT_IN = {name: Definition(name, ValType.STRING) for name in ("type", "model")} | {
    name: Definition(name, ValType.NUMERIC) for name in ("cpus", *KNOWN_UNITS)
}

_NUMBER = r"[-+]?(?:[0-9]{1,400}(?:\.[0-9]{1,40})?(?:e[-+]?[0-9]{1,3})?|nan|inf)"
_LABEL = r"[KMGTPEZYRQ](?:i?B)?|B|bytes?"
_AMOUNT = rf"({_NUMBER})(?: *\(({_NUMBER}) *({_LABEL})\)| *({_LABEL}))?"
_FIGURES = re.compile(rf"value={_AMOUNT}(?:,?\s+used={_AMOUNT})?", re.IGNORECASE)
_TOTALS = re.compile(rf"total=({_NUMBER})(?:,?\s+available=({_NUMBER}))?", re.IGNORECASE)
_REPORTED = re.compile(r" ?\(?reported by \d+ worker\(s\)\)?$")
_NO_VALUE = re.compile(r"\W*(?:n/?a|none|null|nil|unset|not set|undefined|unknown(?: .*)?)?\W*|<.*>", re.IGNORECASE)
_POWERS = {letter: 1024**power for power, letter in enumerate("BKMGTPEZYRQ")}


class Figure(NamedTuple):
    """A number as printed. `decimals` is negative for `1e+10`."""

    text: str
    number: float
    decimals: int

    @property
    def exact(self) -> Number:
        """The number, with every digit of an integer that a double cannot hold."""
        whole, _, fraction = self.text.partition(".")
        is_integer = whole.lstrip("+-").isdigit() and not fraction.strip("0")
        if is_integer and -(2**63) <= int(whole) < 2**64:
            return int(whole)
        return self.number


class Amount(NamedTuple):
    """A raw figure, a scaled one, or both. One of the scaled figure is `label_bytes` bytes."""

    raw: Figure | None
    scaled: Figure | None = None
    label_bytes: int = 0

    @property
    def units(self) -> Units:
        if self.scaled is None:
            return Units.RAW
        if self.raw is None:
            return Units.HUMAN
        return Units.BOTH

    @property
    def finite(self) -> bool:
        return self.raw is None or math.isfinite(self.raw.number)

    @property
    def in_bytes(self) -> bool:
        """Whether the raw figure counts bytes rather than megabytes, going by the scaled size beside it."""
        if not (self.raw and self.scaled):
            return False
        return abs(self.scaled.number * self.label_bytes) < abs(self.raw.number) * 1024

    def tells_units(self, scale: int) -> bool:
        """Say whether this amount shows the units mode.

        Under 1 KB, and for what has no scaled form, the records do not say what a mode prints.
        """
        return self.raw is None or 1024 <= self.raw.number * scale < 1024**7


class Shown(NamedTuple):
    """What a line shows as a resource's value.

    `text` is all that follows `value=`, and `amounts` the same read as value and used, if it can be.
    """

    text: str | None = None
    amounts: tuple[Amount, ...] = ()
    totals: tuple[Figure, ...] = ()
    first_of_many: bool = False

    @property
    def zero_totals(self) -> bool:
        return bool(self.totals) and not any(figure.number for figure in self.totals)

    @property
    def placeholder(self) -> bool:
        """Whether the text stands in for a value, like `n/a` or `<unknown wire tag 5>`."""
        return self.text is not None and len(self.text) < 200 and bool(_NO_VALUE.fullmatch(self.text))


def _figure(text: str) -> Figure:
    digits, _, exponent = text.lower().partition("e")
    return Figure(text, float(text), len(digits.partition(".")[2]) - int(exponent or 0))


def _amount(first: str, scaled: str | None, label: str | None, only_label: str | None) -> Amount:
    if only_label:
        return Amount(None, _figure(first), _POWERS[only_label[0].upper()])
    if scaled and label:
        return Amount(_figure(first), _figure(scaled), _POWERS[label[0].upper()])
    return Amount(_figure(first))


@lru_cache(maxsize=4096)
def _read_figures(body: str) -> Shown | None:
    found = _FIGURES.fullmatch(body)
    if found:
        amounts = [_amount(*found.group(1, 2, 3, 4))]
        if found[5]:  # It goes on with `used=`.
            amounts.append(_amount(*found.group(5, 6, 7, 8)))
        return Shown(body[len("value=") :], tuple(amounts))
    found = _TOTALS.fullmatch(body)
    if found:
        return Shown(totals=tuple(_figure(text) for text in found.groups() if text))
    return None


def read_shown(body: str) -> Shown:
    """Read the value from a `body` that starts with `value=` or `total=`.

    Totals that are no numbers give an empty result.
    """
    if len(body) < 2000 and body.isascii():
        shown = _read_figures(body)
        if shown:
            return shown
    if not body.startswith("value="):
        return Shown()
    text, reported = _REPORTED.subn("", body.removeprefix("value="))
    return Shown(text, first_of_many=bool(reported))


def units_of(lines: Iterable[Reading | ResourceEntry]) -> Units | None:
    """Return the units mode of some output, if a size in it tells. Bug-1800's `%.2f` is the same in every mode."""
    for line in lines:
        if line.name not in KNOWN_UNITS:
            continue
        scale = BYTES_IN[KNOWN_UNITS[line.name]]
        for amount in read_shown(line.body).amounts:
            if amount.scaled or (amount.tells_units(scale) and amount.raw and amount.raw.decimals != 2):
                return amount.units
    return None

"""Typed text to names, choices and values: the rules that the scenario file and the editor share."""

import math
import re
from contextlib import suppress
from enum import StrEnum
from fractions import Fraction
from typing import TypeVar

from scenarios.cluster import Definition, Flag, Number, ValType, Value
from scenarios.cluster.values import INTEGER_RANGES, WIRE_TYPES, natural_wire, number_text
from scenarios.errors import InputError
from scenarios.formatters.numbers import size
from scenarios.text import quoted, suggest

Choice = TypeVar("Choice", bound=StrEnum)

MAX_NAME = 200
MAX_INTERVAL = 2**31 - 1
_SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
_SIZE = re.compile(r"([+-]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40}))\s*(?:([KMGTPE])(?:i?B)?|B|bytes?)", re.I | re.ASCII)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def read_slug(text: str) -> str:
    if not _SLUG.fullmatch(text):
        raise InputError(f"{quoted(text)} cannot be a slug; use up to 100 letters, digits, - and _, as in big-host")
    return text


def slug_from(text: str) -> str:
    """Make a slug that resembles a file's name."""
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-_")[:100] or "scenario"


def read_name(text: str) -> str:
    if not (0 < len(text) <= MAX_NAME and text.isprintable() and text == text.strip()):
        raise InputError(
            f"{quoted(text)} cannot be a name; use 1 to {MAX_NAME} visible characters, with no space at either end"
        )
    return text


def read_build_name(text: str) -> str:
    name = text.strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(
            f"{quoted(text)} cannot name a build; use 1 to {MAX_NAME} visible characters, such as a commit"
        )
    return name


def read_choice(text: str, choices: type[Choice], what: str) -> Choice:
    for choice in choices:
        if choice.lower() == text.strip().lower():
            return choice
    raise InputError(f"{quoted(text)} is not a {what}{suggest(text, choices)}")


def read_flag(text: str) -> Flag:
    return read_choice(text.strip().upper().removeprefix("XCE_RESF_"), Flag, "flag")


def read_boolean(text: str) -> bool:
    if (answer := _BOOLEANS.get(text.strip().lower())) is None:
        raise InputError(f"{quoted(text)} is not a boolean; write true or false")
    return answer


def read_interval(text: str) -> int:
    if (number := _plain_number(text)) is not None and _is_whole(number) and 0 <= number <= MAX_INTERVAL:
        return int(number)
    raise InputError(f"the interval {quoted(text)} is not a whole number from 0 to {MAX_INTERVAL}")


def _plain_number(text: str) -> Number | None:
    with suppress(ValueError):
        return int(re.sub(r"\.0*$", "", text))
    with suppress(ValueError):
        # YAML spells them .nan and .inf.
        number = float(re.sub(r"\.(?=[nNiI])", "", text))
        return number if not math.isinf(number) or "inf" in text.lower() else None
    return None


def read_number(definition: Definition, text: str) -> Number:
    number = _plain_number(text)
    if number is None:
        number = _read_size(definition, text)
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        with suppress(OverflowError):
            if float(number) == number:
                return float(number)
        raise InputError(f"{quoted(text)} is outside the range of every integer tag; write it as a float, as in 1e20")
    return number


def _read_size(definition: Definition, text: str) -> Number:
    """Read a size such as `2 GB` into the resource's own unit."""
    found = _SIZE.fullmatch(text.strip())
    if not found:
        raise InputError(
            f"{quoted(text)} is not a number, and {definition.name} is numeric; {_how_to_write(definition, text)}"
        )
    if not definition.scale:
        raise InputError(
            f"{quoted(text)} is a size, but {definition.name} has no unit; "
            "write a plain figure, or set the resource's unit to bytes"
        )
    power = " KMGTPE".index((found[2] or " ").upper())
    whole_bytes = round(Fraction(found[1]) * 1024**power)
    amount = Fraction(whole_bytes, definition.scale)
    if amount.denominator == 1:
        return int(amount)
    return float(amount)


def _how_to_write(definition: Definition, mistyped: str) -> str:
    advice = "write a figure such as 16 or 0.25"
    if "," in mistyped:
        advice = "write it with a decimal point and no commas"
    if definition.scale:
        advice += ", or a size such as 2 GB"
    return advice


def typeable(definition: Definition, number: Number) -> str:
    """Write a number so that `read_number` reads it back exactly: `64 GB` where that is exact, and otherwise every
    digit.
    """
    if definition.scale and 0 < number < 2**60:
        scaled = size(number * definition.scale).replace(".00 ", " ")
        if scaled.endswith(("KB", "MB", "GB", "TB", "PB")) and read_number(definition, scaled) == number:
            return scaled
    return number_text(number)


def read_value(definition: Definition, text: str, used: str = "", wire: str = "") -> Value:
    """Read a value from text. Its type is the definition's, unless `wire` gives another."""
    valtype: ValType | None = definition.valtype
    if wire:
        wire = _read_wire(wire)
        valtype = WIRE_TYPES.get(wire)

    amount_used = None
    if used:
        if not definition.consumable:
            raise InputError(f"there is a used figure, but {definition.name} is not consumable; flag it CONSUMABLE")
        amount_used = read_number(definition, used)

    if valtype is ValType.BOOLEAN:
        return Value.of(read_boolean(text), amount_used)
    if valtype is not ValType.NUMERIC:
        return Value.of(text, amount_used, wire)
    number = read_number(definition, text)
    _check_that_it_fits(number, wire)
    return Value.of(number, amount_used, wire)


def _read_wire(text: str) -> str:
    """Read a wire tag. XCE's own tags take any letter case. Any other word stands for a tag that XCE does not know."""
    if text.lower() in WIRE_TYPES:
        return text.lower()
    return read_name(text)


def _check_that_it_fits(number: Number, wire: str) -> None:
    if wire == "fvalue" and natural_wire(number) != wire:
        raise InputError(f"an fvalue cannot hold {number} exactly; set the wire tag to {natural_wire(number)}")
    allowed = INTEGER_RANGES.get(wire)
    if allowed and not (_is_whole(number) and int(number) in allowed):
        raise InputError(
            f"{number_text(number)} is outside the range of {wire}, which holds whole numbers from {allowed[0]} to "
            f"{allowed[-1]}; set the wire tag to {natural_wire(number)}"
        )


def _is_whole(number: Number) -> bool:
    return isinstance(number, int) or number.is_integer()


def implied_wire(definition: Definition, value: Value) -> str:
    """The tag that `read_value` would choose by itself for this value's text."""
    if definition.valtype is ValType.STRING:
        return "svalue"
    if definition.valtype is ValType.BOOLEAN:
        return "bvalue"
    if value.number is None:
        return "fvalue"
    return natural_wire(value.number)

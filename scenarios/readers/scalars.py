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
    """A slug that resembles a file's name."""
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
    if number is None and (size := _SIZE.fullmatch(text.strip())):
        if not definition.scale:
            raise InputError(f"{definition.name} has no unit, so {quoted(text)} means nothing; give it `unit: bytes`")
        power = " KMGTPE".index((size[2] or " ").upper())
        amount = Fraction(round(Fraction(size[1]) * 1024**power), definition.scale)
        number = int(amount) if amount.denominator == 1 else float(amount)
    if number is None:
        mend = "write it with a decimal point and no commas" if "," in text else "write a figure such as 16 or 0.25"
        sizes = ", or a size such as 2 GB" if definition.scale else ""
        raise InputError(f"{definition.name} is numeric, and {quoted(text)} is not a number; {mend}{sizes}")
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        with suppress(OverflowError):
            if float(number) == number:
                return float(number)
        raise InputError(f"{quoted(text)} is outside the range of every integer tag; write it as a float, as in 1e20")
    return number


def read_value(definition: Definition, text: str, used: str = "", wire: str = "") -> Value:
    """The definition types the text, unless `wire` does."""
    wire = wire.lower() if wire.lower() in WIRE_TYPES else wire and read_name(wire)
    valtype = WIRE_TYPES.get(wire) if wire else definition.valtype
    if used and not definition.consumable:
        raise InputError(f"{definition.name} has `used` but is not consumable; add CONSUMABLE to its flags")
    amount_used = read_number(definition, used) if used else None
    if valtype is ValType.BOOLEAN:
        return Value.of(read_boolean(text), amount_used)
    if valtype is not ValType.NUMERIC:
        return Value.of(text, amount_used, wire)
    number = read_number(definition, text)
    if wire == "fvalue" and natural_wire(number) != wire:
        raise InputError(f"an fvalue cannot hold {number} exactly; use `wire: {natural_wire(number)}`")
    if (allowed := INTEGER_RANGES.get(wire)) and not (_is_whole(number) and int(number) in allowed):
        raise InputError(
            f"{number_text(number)} is outside the range of {wire}, which holds whole numbers from {allowed[0]} to "
            f"{allowed[-1]}; use `wire: {natural_wire(number)}`"
        )
    return Value.of(number, amount_used, wire)


def _is_whole(number: Number) -> bool:
    return isinstance(number, int) or number.is_integer()


def implied_wire(definition: Definition, value: Value) -> str:
    """The tag that `read_value` would choose by itself for this value's text."""
    if definition.valtype is not ValType.NUMERIC:
        return "svalue" if definition.valtype is ValType.STRING else "bvalue"
    return "fvalue" if (number := value.number) is None else natural_wire(number)

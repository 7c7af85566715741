"""One reported value. It is held as canonical text, so 64-bit integers and NaN stay exact everywhere."""

from typing import NamedTuple

from scenarios.cluster.definitions import ValType

Number = int | float

INTEGER_RANGES = {
    "ivalue32": range(-(2**31), 2**31),
    "ivalue64": range(-(2**63), 2**63),
    "uvalue32": range(2**32),
    "uvalue64": range(2**64),
}
WIRE_TYPES = dict.fromkeys((*INTEGER_RANGES, "fvalue"), ValType.NUMERIC) | {
    "svalue": ValType.STRING,
    "bvalue": ValType.BOOLEAN,
}


def number_text(number: Number) -> str:
    """Spell a number in its one canonical way, in which a whole number that a wire tag could hold has no
    decimal point.
    """
    if isinstance(number, float) and number.is_integer() and -(2**63) <= number < 2**64:
        return str(int(number))
    return repr(number)


def text_number(text: str) -> Number:
    if text.lstrip("-").isdigit():
        return int(text)
    return float(text)


def natural_wire(number: Number) -> str:
    """Choose a number's wire tag: `fvalue`, unless it is an integer that a double cannot hold."""
    if isinstance(number, float) or float(number) == number:
        return "fvalue"
    if number < 2**63:
        return "ivalue64"
    return "uvalue64"


class Value(NamedTuple):
    """One value of a resource, as canonical text with its wire tag. `used_text` is empty where no `used` was given."""

    wire: str
    text: str
    used_text: str = ""

    @classmethod
    def of(cls, data: Number | str | bool, used: Number | None = None, wire: str = "") -> "Value":
        used_text = "" if used is None else number_text(used)
        if isinstance(data, bool):
            return cls(wire or "bvalue", "true" if data else "false", used_text)
        if isinstance(data, str):
            return cls(wire or "svalue", data, used_text)
        return cls(wire or natural_wire(data), number_text(data), used_text)

    @property
    def valtype(self) -> ValType | None:
        """Return the type that the wire tag stands for, or None for an unknown tag."""
        return WIRE_TYPES.get(self.wire)

    @property
    def number(self) -> Number | None:
        """Return the value as a number, or None if it is not numeric on the wire."""
        if WIRE_TYPES.get(self.wire) is not ValType.NUMERIC:
            return None
        return text_number(self.text)

    @property
    def used(self) -> Number:
        return text_number(self.used_text or "0")

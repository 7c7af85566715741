"""Judge the figures of one line. Only what the records state can make a fault."""

import math
from fractions import Fraction

from scenarios.cluster import Definition, Number, Units, Value
from scenarios.cluster.definitions import BYTES_IN, KNOWN_UNITS
from scenarios.formatters.numbers import fixed, size
from scenarios.readers.capture.figures import Amount, Figure
from scenarios.text import MEGABYTE
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.scorecard import UNSCALED, LineJudgement

_COUNTS = frozenset({"slots", "licenses", "gpu_licenses"})
_KEYS = ("value", "used")
_AS = {Units.BOTH: "raw and scaled", Units.RAW: "with no scaled size", Units.HUMAN: "with no raw figure"}


def agrees(figure: Figure, number: Number) -> bool:
    """Say whether a printed figure is this number, to the printed precision.

    An integer may have gone through a double.
    """
    if figure.decimals > 0 and figure.text == fixed(number, figure.decimals):
        return True
    if not (math.isfinite(figure.number) and math.isfinite(number)):
        return repr(figure.number) == repr(float(number))
    printed, half = Fraction(figure.text), Fraction(10) ** -figure.decimals / 2
    return any(abs(printed - Fraction(each)) <= half for each in (number, float(number)))


def _scaled_agrees(amount: Amount, in_bytes: float, slack: float = 0) -> bool:
    """Say whether a scaled figure is this many bytes.

    Any label will do. Whole bytes may have been cut rather than rounded.
    """
    assert amount.scaled
    step = amount.label_bytes * 0.005  # Half of the second decimal.
    if amount.label_bytes == 1:
        step = 1
    return abs(amount.scaled.number * amount.label_bytes - in_bytes) <= step + slack + abs(in_bytes) * 1e-14


def _scales(name: str, definition: Definition | None) -> tuple[int, ...]:
    """Return how many bytes a figure of 1 may stand for. XCE goes by the name, whatever a scenario says."""
    own: tuple[int, ...] = ()
    if definition and definition.scale:
        own = (definition.scale,)
    if name in KNOWN_UNITS:
        return (*own, BYTES_IN[KNOWN_UNITS[name]])
    if own or name in _COUNTS or name == "cpus":
        return own
    return (1, MEGABYTE)


def _scaling_fault(name: str, amounts: tuple[Amount, ...], scales: tuple[int, ...], own: bool) -> str:
    """Say how a scaled size disagrees with its own raw figure, or return ""."""
    if name == "swp" and (own or any(each.raw and abs(each.raw.number) >= MEGABYTE for each in amounts)):
        # The raw figure may be in bytes. A small one is megabytes that were scaled as if they were bytes.
        scales = (*scales, 1)
    for key, amount in zip(_KEYS, amounts, strict=False):
        raw, scaled = amount.raw, amount.scaled
        if scaled is None:
            continue
        if not scales:
            return f"is no size, but its {key} is scaled"
        if amount.label_bytes > 1 and scaled.decimals != 2:
            return f"has a scaled {key} without two decimals"
        if raw and amount.finite:
            slack = 10.0 ** -max(raw.decimals, 0) / 2
            if not any(_scaled_agrees(amount, raw.number * scale, slack * scale) for scale in scales):
                return f"has a scaled {key} that disagrees with its raw figure, {size(raw.number * scales[0])}"
    return ""


def _value_fault(name: str, amounts: tuple[Amount, ...], scales: tuple[int, ...], numbers: list[Number]) -> str:
    """Say how the figures differ from the scenario's, or return ""."""
    if len(amounts) < len(numbers):
        return "is a consumable, but has no used="
    if len(amounts) > len(numbers):
        return "is no consumable, but has used="
    for key, amount, number in zip(_KEYS, amounts, numbers, strict=False):
        raw = amount.raw
        wrong = raw and not agrees(raw, number) and not (name == "swp" and agrees(raw, number * MEGABYTE))
        if wrong or (amount.scaled and not any(_scaled_agrees(amount, number * scale) for scale in scales)):
            return f"has another {key} than the scenario"
    return ""


def _unscaled(amounts: tuple[Amount, ...], units: Units | None, context: CaptureContext) -> bool | None:
    """Whether either amount of a consumable size has the bare `%.2f` of bug-1800; None where nothing can tell."""
    finite = [amount for amount in amounts if amount.finite]
    if not finite:
        return None
    two_decimals = [amount for amount in finite if amount.raw and amount.raw.decimals == 2]
    if not two_decimals or any(amount.scaled for amount in two_decimals):
        return False
    # Two decimals might be how this build prints every raw figure.
    if units is Units.RAW and context.facts.raw_decimals is None and len(two_decimals) == len(finite):
        return None
    if units in (Units.RAW, None) and context.facts.raw_decimals == 2:
        return None
    return True


def _units_fault(amounts: tuple[Amount, ...], scales: tuple[int, ...], units: Units | None) -> str:
    """Say how the figures are in the wrong units mode, or return "".

    Where any mode will do, the value and what is used must still be in the same one.
    """
    scale = min(scales)
    if any(amount.in_bytes for amount in amounts):
        scale = 1
    telling = [amount for amount in amounts if amount.tells_units(scale)]
    for amount in telling:
        wanted = units or telling[0].units
        if amount.units is not wanted:
            return f"is printed {_AS[amount.units]}, which is not units mode '{wanted}'"
    return ""


def _decimals_fault(amounts: tuple[Amount, ...], value: Value | None) -> str:
    allowed = {0, 2}
    if value and value.wire == "fvalue":
        allowed = {2}
    if any(each.raw and each.finite and each.raw.decimals not in allowed for each in amounts):
        return "is a consumable with no unit, which keeps two decimals"
    return ""


def judge_amounts(
    name: str, amounts: tuple[Amount, ...], value: Value | None, units: Units | None, context: CaptureContext
) -> LineJudgement:
    """Judge the figures of one line.

    `value` is the scenario's, where the figures must be its own; `units` is None if any mode will do.
    """
    definition = context.definitions.get(name)
    scales = _scales(name, definition)
    is_size = bool(definition and definition.scale)
    on_record = is_size and name in KNOWN_UNITS
    consumable = len(amounts) == 2
    unscaled = None
    if consumable:
        unscaled = _unscaled(amounts, units, context)
    shows_the_bug = unscaled and is_size

    fault = _scaling_fault(name, amounts, scales, own=value is not None)
    if not fault and value and definition and value.number is not None:
        numbers = [value.number]
        if definition.consumable:
            numbers.append(value.used)
        fault = _value_fault(name, amounts, scales, numbers)
    if not fault and on_record and not shows_the_bug:
        fault = _units_fault(amounts, scales, units)
    if not fault and consumable and name in _COUNTS and not is_size:
        fault = _decimals_fault(amounts, value)

    if shows_the_bug:
        return LineJudgement(shows=(UNSCALED,), fault=fault)
    # Only where the mode may be raw does a size show the fix without being scaled.
    mended = any(amount.scaled for amount in amounts) or (is_size and units in (Units.RAW, None))
    if unscaled is False and mended and not fault:
        return LineJudgement(clears=(UNSCALED,))
    return LineJudgement(fault=fault)

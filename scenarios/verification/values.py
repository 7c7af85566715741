"""Judge one value, of a worker or of the shared pool, and say which quirks would print it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from scenarios.cluster import Definition, Flag, Units, ValType, Value
from scenarios.cluster.values import text_number
from scenarios.formatters.lines import fields_text
from scenarios.formatters.numbers import fixed
from scenarios.formatters.quirks import stages_for
from scenarios.formatters.stages import word
from scenarios.readers.capture.cluster import value_of
from scenarios.readers.capture.figures import Shown, read_shown
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.figures import agrees, judge_amounts
from scenarios.verification.reprinting import with_reprinted
from scenarios.verification.scorecard import TOTALS, UNTYPED, LineJudgement

WORDS = (ValType.STRING, ValType.BOOLEAN)
_ZERO = re.compile(r"0\.00(0000)?( \(.*\))?")
_TYPED = LineJudgement(clears=(UNTYPED,))
_A_FIGURE = LineJudgement(clears=(TOTALS,))


def same_text(printed: str, value: Value) -> bool:
    """Say whether a printed text is the value's.

    A capture keeps no space at the end of a line, and its control characters may or may not be spelled out.
    """
    return printed.strip() in (text.replace("\xa0", " ").strip() for text in (word(value), value.text))


def valtype_of(name: str, value: Value | None, context: CaptureContext) -> ValType | None:
    """Return the type that a line should have.

    The scenario's value may be of another type than its definition says, or of none that we know.
    """
    if value:
        return value.valtype
    return context.valtype(name)


def judge_totals(name: str, shown: Shown, value: Value | None, context: CaptureContext) -> LineJudgement:
    """Judge a worker's `total= available=`.

    A zero may be a real one, unless the value is known to be something else.
    """
    number = None
    is_no_number = context.valtype(name) in WORDS
    if value:
        number = value.number
        is_no_number = number is None
    if is_no_number and shown.zero_totals:
        return LineJudgement(shows=(UNTYPED,))
    if is_no_number:
        return LineJudgement(fault="is no number, but is printed as one")
    if value and number is not None:
        if not any(agrees(figure, number) for figure in shown.totals):
            if shown.zero_totals and value.wire != "fvalue":
                return LineJudgement(shows=(UNTYPED,))
            return LineJudgement(fault="has another value than the scenario")
        if value.wire == "fvalue":
            return LineJudgement(shows=(TOTALS,))
    if shown.zero_totals:
        return LineJudgement()
    return LineJudgement(shows=(TOTALS,))


def judge_word(shown: Shown, valtype: ValType | None, value: Value | None) -> LineJudgement:
    """Judge a string or a boolean. Only a line that really shows one can clear bug-1590."""
    text = shown.text or ""
    if value and same_text(text, value):
        return _TYPED
    if value:
        return LineJudgement(fault="has another value than the scenario")
    if valtype is ValType.BOOLEAN and text not in ("true", "false") and not _is_unknown_tag(text):
        return LineJudgement(fault="is a boolean, but is neither true nor false")
    if _ZERO.fullmatch(text) or len(shown.amounts) == 2:
        return LineJudgement(fault="is a string, but is printed as a number")
    zero = any(amount.raw and not amount.raw.number for amount in shown.amounts)
    if zero or shown.placeholder:
        return LineJudgement()
    return _TYPED


def _is_unknown_tag(text: str) -> bool:
    return "unknown" in text.lower()


def judge_value(
    name: str, shown: Shown, value: Value | None, units: Units | None, context: CaptureContext
) -> LineJudgement:
    """Judge a `value=` line. `value` is the scenario's, where the build must print that very one."""
    if shown.text is None:
        return LineJudgement(fault="has totals that are no numbers")
    valtype = valtype_of(name, value, context)
    if valtype in WORDS:
        return judge_word(shown, valtype, value)
    if value and valtype is None:
        if shown.amounts:
            return LineJudgement(fault="has an unknown wire tag, but is printed as a number")
        return LineJudgement()
    if not shown.amounts:
        if valtype is None:
            return LineJudgement()  # Any tool may print `resource x: value=y`, so an unknown resource proves nothing.
        if not value and _is_unknown_tag(shown.text):
            return LineJudgement()
        return LineJudgement(fault="is numeric, but its figures cannot be read")
    return judge_amounts(name, shown.amounts, value, units, context)


def _is_verbatim(body: str, value: Value, definition: Definition) -> bool:
    """Say whether a line is a plain figure, printed just as we would print it.

    Most lines of a large capture are, and need no reading.
    """
    plain = value.wire == "fvalue" and not (definition.scale or definition.consumable)
    return plain and body == f"value={fixed(text_number(value.text), 6)}"


def judge_worker_value(
    name: str, body: str, value: Value | None, units: Units | None, context: CaptureContext
) -> LineJudgement:
    judgement = _judge_by_rules(name, body, value, units, context)
    if not context.quirks_to_reprint:
        return judgement
    model = model_of(name, body, value, context)

    def reprint(quirks: Sequence[str]) -> str:
        return fields_text(stages_for(quirks, units or Units.BOTH).worker_fields(*model))

    return with_reprinted(judgement, body, reprint, context.quirks_to_reprint)


def _judge_by_rules(
    name: str, body: str, value: Value | None, units: Units | None, context: CaptureContext
) -> LineJudgement:
    if value and _is_verbatim(body, value, context.definitions[name]):
        return _A_FIGURE
    shown = read_shown(body)
    if shown.totals:
        return judge_totals(name, shown, value, context)
    judgement = judge_value(name, shown, value, units, context)
    valtype = valtype_of(name, value, context)
    if shown.amounts and (valtype is ValType.NUMERIC or (valtype is None and len(shown.amounts) == 2)):
        return LineJudgement(judgement.shows, (*judgement.clears, TOTALS), judgement.fault)
    return judgement


def model_of(
    name: str, body: str, value: Value | None, context: CaptureContext, worker: str = ""
) -> tuple[Definition, Value]:
    """Return what to give the formatters for a line: the scenario's own value, or else a stand-in."""
    if value:
        return context.definitions[name], value
    return stand_in(name, read_shown(body), context, worker)


def stand_in(name: str, shown: Shown, context: CaptureContext, worker: str = "") -> tuple[Definition, Value]:
    """The value that a line stands for, so that the formatters can say how it should have been printed."""
    if name in context.definitions:
        definition = context.definitions[name]
    elif shown.amounts or shown.totals:
        definition = Definition(name, ValType.NUMERIC)
    else:
        definition = Definition(name, ValType.STRING)
    # The line itself says whether it is a consumable, by having a `used=`.
    if len(shown.amounts) == 2:
        definition = replace(definition, flags=definition.flags | {Flag.CONSUMABLE})
    elif shown.amounts:
        definition = replace(definition, flags=definition.flags - {Flag.CONSUMABLE})
    value = value_of(shown, definition)
    if value is None and worker in context.cluster.workers_by_name:
        value = context.cluster.workers_by_name[worker].values.get(name)
    if value is None and shown.totals and definition.valtype is ValType.NUMERIC:
        value = Value.of(shown.totals[-1].number)
    return definition, value or Value.of(f"<a {definition.valtype} value>")

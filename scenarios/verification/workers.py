"""Judge `info worker` output and trace lines."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain

from scenarios.cluster import Check, Definition, Match, Units, ValType, Value, Worker
from scenarios.formatters.commands import ALL, trace_line
from scenarios.formatters.lines import fields_text
from scenarios.formatters.quirks import stages_for
from scenarios.readers.capture.figures import Shown, read_shown
from scenarios.readers.capture.parts import Block, Reading
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.figures import agrees
from scenarios.verification.reprinting import with_reprinted
from scenarios.verification.scorecard import LOAD_THE_CLUSTER, SILENT, LineJudgement, Scorecard
from scenarios.verification.values import WORDS, judge_word, judge_worker_value, model_of, stand_in, valtype_of


def _line(definition: Definition, value: Value, quirks: Iterable[str] | None, units: Units) -> str:
    if quirks is None:
        return ""
    return f"resource {definition.name}: {fields_text(stages_for(quirks, units).worker_fields(definition, value))}"


def _wanted(context: CaptureContext, target: str) -> Sequence[Worker]:
    if target == ALL:
        return context.cluster.workers
    if target in context.cluster.workers_by_name:
        return [context.cluster.workers_by_name[target]]
    return []


def judge_reading(
    reading: Reading, value: Value | None, units: Units | None, context: CaptureContext, scorecard: Scorecard
) -> None:
    line, worker, name, body = reading
    judgement = judge_worker_value(name, body, value, units, context)
    scorecard.judged.add(line)
    if scorecard.count(name, judgement):
        model = model_of(name, body, value, context, worker)
        mode = units or Units.BOTH
        texts = (
            _line(*model, scorecard.before(judgement), mode),
            _line(*model, (), mode),
            f"resource {name}: {body}",
        )
        scorecard.add_row(judgement, name, line=line, worker=worker, texts=texts)


def judge_workers(
    check: Check, target: str, blocks: list[Block], context: CaptureContext, scorecard: Scorecard
) -> None:
    readings = chain.from_iterable(block.readings for block in blocks)
    if check.match is Match.FORMAT:
        for reading in readings:
            judge_reading(reading, None, check.units, context, scorecard)
        if not scorecard.judged:
            scorecard.lacks = "the capture has no 'info worker' output; type it, and copy its output"
        return
    workers = {worker.name: worker for worker in _wanted(context, target)}
    seen: dict[str, set[str]] = {}
    for reading in readings:
        if reading.worker not in workers:
            continue
        value = workers[reading.worker].values.get(reading.name)
        if value:
            seen.setdefault(reading.worker, set()).add(reading.name)
            judge_reading(reading, value, check.units, context, scorecard)
    for worker in workers.values():
        for name, value in _absent(worker, seen):
            if scorecard.count_missing(name):
                expected = _line(context.definitions[name], value, (), check.units)
                scorecard.add_missing(f"{name} is missing", expected, worker.name, name)
    _name_missing_workers(workers.values(), seen, scorecard)


def _absent(worker: Worker, seen: dict[str, set[str]]) -> list[tuple[str, Value]]:
    """List the values of a worker that no line showed.

    What a build does with an unknown wire tag is not on record, so such a value may have no line.
    """
    names = seen.get(worker.name, set())
    if len(names) == len(worker.values):
        return []
    return [(name, value) for name, value in worker.values.items() if name not in names and value.valtype]


def _name_missing_workers(workers: Iterable[Worker], seen: dict[str, set[str]], scorecard: Scorecard) -> None:
    absent = [worker.name for worker in workers if worker.name not in seen and _absent(worker, seen)]
    if absent:
        scorecard.lacks = f"the capture has no values of worker {', '.join(absent[:3])}"
    if len(absent) > 3:
        scorecard.lacks += f" and {len(absent) - 3:,} more"
    if absent:
        scorecard.lacks += f"; {LOAD_THE_CLUSTER}"


def _judge_logged(shown: Shown, valtype: ValType | None, value: Value | None) -> LineJudgement:
    text = shown.text or ""
    is_truth = text in ("true", "false")
    if valtype in WORDS:
        fault = judge_word(shown, valtype, value).fault
        if valtype is ValType.BOOLEAN and is_truth and not fault:
            return LineJudgement(clears=(SILENT,))
        return LineJudgement(fault=fault)
    if valtype is None:
        if is_truth and not value:
            return LineJudgement(clears=(SILENT,))
        return LineJudgement()

    raw = None
    if len(shown.amounts) == 1 and not shown.amounts[0].scaled:
        raw = shown.amounts[0].raw
    if raw is None:
        if not value and "unknown" in text.lower():
            return LineJudgement()  # An unknown wire tag.
        return LineJudgement(fault="is numeric, but is not logged as a bare number")
    if value and value.number is not None and not agrees(raw, value.number):
        return LineJudgement(fault="has another value than the scenario")
    return LineJudgement()


def _logged(body: str, value: Value, quirks: Iterable[str]) -> str:
    """Return the line that a build with these quirks would log, or "".

    A quirk can only keep a value out of the log, so a line that is there clears it.
    """
    if stages_for(quirks).traced(value):
        return body
    return ""


def judge_trace(check: Check, target: str, context: CaptureContext, scorecard: Scorecard) -> None:
    """Judge the trace lines into the scorecard.

    A log holds every update, so the scenario's figures are compared with the last one of each.
    """
    workers = {worker.name: worker for worker in _wanted(context, target)}
    logged: Iterable[Reading] = context.capture.traces
    own = check.match is Match.VALUES
    if own:
        ours = (each for each in logged if each.worker in workers and each.name in workers[each.worker].values)
        logged = {(each.worker, each.name): each for each in ours}.values()
    seen: dict[str, set[str]] = {}
    for reading in logged:
        seen.setdefault(reading.worker, set()).add(reading.name)
        value = None
        if own:
            value = workers[reading.worker].values[reading.name]
        _judge_trace_line(reading, value, context, scorecard)

    if not seen:
        scorecard.lacks = "the capture has no 'resval applied' lines"
        if own:
            scorecard.lacks += " of the scenario's workers"
        scorecard.lacks += "; add the scheduler's log"
    elif context.capture.cut_short:
        return  # The rest of the log may have what is missing here.
    elif own:
        _count_unlogged(workers.values(), seen, scorecard)
    else:
        _silent_booleans([*workers.values(), *_workers_with_booleans(context)], seen, scorecard)


def _judge_trace_line(reading: Reading, value: Value | None, context: CaptureContext, scorecard: Scorecard) -> None:
    line, host, name, body = reading
    shown = read_shown(body)
    judgement = _judge_logged(shown, valtype_of(name, value, context), value)
    if context.quirks_to_reprint:
        reprint = partial(_logged, body, value or stand_in(name, shown, context)[1])
        judgement = with_reprinted(judgement, body, reprint, context.quirks_to_reprint)
    scorecard.judged.add(line)
    if scorecard.count(name, judgement):
        value = value or stand_in(name, shown, context)[1]
        expected = trace_line(host, name, value).text
        before = ""
        if scorecard.own and value.wire != "bvalue":
            before = expected
        texts = before, expected, f"resval applied host={host} resource={name} {body}"
        scorecard.add_row(judgement, name, line=line, worker=host, texts=texts)


def _count_unlogged(workers: Collection[Worker], seen: dict[str, set[str]], scorecard: Scorecard) -> None:
    is_silent = _silent_booleans(workers, seen, scorecard)
    for worker in workers:
        for name, value in _absent(worker, seen):
            if is_silent and value.wire == "bvalue":
                continue  # It has been counted as the known bug.
            if scorecard.count_missing(name):
                scorecard.add_missing(
                    f"{name} is missing", trace_line(worker.name, name, value).text, worker.name, name
                )


def _workers_with_booleans(context: CaptureContext) -> list[Worker]:
    """List the workers with the booleans that the capture's own `info worker` output shows."""
    found: dict[str, dict[str, Value]] = {}
    for _, worker, name, body in context.capture.readings():
        if body in ("value=true", "value=false") and context.valtype(name) in (ValType.BOOLEAN, None):
            found.setdefault(worker, {})[name] = Value.of(body == "value=true")
    return [Worker(name, values) for name, values in found.items()]


def _silent_booleans(workers: Iterable[Worker], seen: dict[str, set[str]], scorecard: Scorecard) -> bool:
    """Whether the log leaves booleans out: n1 has `ssd: true`, say, and it logs n1's other values but no boolean."""
    if SILENT in scorecard.cleared:
        return False
    absent = {}
    for worker in workers:
        if worker.name not in seen:
            continue
        for name, value in worker.values.items():
            if value.wire == "bvalue" and name not in seen[worker.name]:
                absent[worker.name, name] = value
    judgement = LineJudgement((SILENT,))
    for (host, name), value in absent.items():
        if scorecard.count(name, judgement):
            scorecard.add_row(
                judgement, name, line=None, worker=host, texts=("", trace_line(host, name, value).text, "")
            )
    return bool(absent)

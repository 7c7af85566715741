"""Judge `info resource` output. The layout of bug-1593's fix is not on record, so only its facts count."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from scenarios.cluster import Check, Cluster, Definition, Flag, Match, Units, ValType, Value
from scenarios.formatters.commands import ALL, View
from scenarios.formatters.quirks import stages_for
from scenarios.readers.capture.entries import POINTER, ResourceEntry
from scenarios.readers.capture.figures import BUILT_IN, Shown, read_shown
from scenarios.readers.capture.parts import Block
from scenarios.text import printable
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.reprinting import with_reprinted
from scenarios.verification.scorecard import CUT_SHORT, SUMMED, UNTYPED, LineJudgement, Scorecard
from scenarios.verification.values import WORDS, judge_totals, judge_value, same_text, stand_in

_REMARK = re.compile(r"[(\[][^\W\d][^()\[\]]{0,200}[)\]]")


def _host_based(entry: ResourceEntry, context: CaptureContext) -> bool | None:
    """Say whether a resource belongs to workers.

    Return None where neither the scenario, XCE's own names nor the entry's flags tell.
    """
    definition = context.cluster.definitions_by_name.get(entry.name) or BUILT_IN.get(entry.name)
    if definition:
        return not definition.cluster_wide
    if entry.flags is not None:
        return not entry.flags & {Flag.GLOBAL, Flag.SHARED}
    if _points_away(entry):
        return True
    return None


def _points_away(entry: ResourceEntry) -> bool:
    """Say whether an entry refers the reader to `info worker`.

    Its description does not count, since that may mention it whatever the scope.
    """
    return entry.points_to_workers and POINTER not in entry.fields.get("desc", "")


def _shown(entry: ResourceEntry, value: Value | None) -> Shown | None:
    """Read an entry's value, without remarks such as `(cluster-wide)`.

    Return None if it has none, or only the likes of `n/a`.
    """
    shown = read_shown(entry.body)
    if shown.first_of_many or (value and shown.text is not None and same_text(shown.text, value)):
        return shown
    if _REMARK.search(entry.body):
        shown = read_shown(" ".join(_REMARK.sub("", entry.body).split()))
    if not entry.body or shown.placeholder:
        return None
    return shown


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _definition_fault(entry: ResourceEntry, definition: Definition | None, own: bool) -> str:
    """Say how an entry differs from the resource's definition, or return "".

    Only the fields that could be read are compared.
    """
    if definition is None:
        return ""
    if entry.valtype not in (None, definition.valtype):
        return f"is defined as {entry.valtype}, not {definition.valtype}"
    if not own:
        return ""
    if entry.flags not in (None, definition.flags):
        return "has other flags than the scenario"
    interval = re.match(r"-?[0-9]+", entry.fields.get("interval", ""))
    if interval and interval[0] != str(definition.interval):
        return "has another interval than the scenario"
    both_describe_it = "desc" in entry.fields and definition.desc
    if both_describe_it and _letters(entry.fields["desc"]) != _letters(printable(definition.desc)):
        return "has another description than the scenario"
    return ""


def _judge_summed(entry: ResourceEntry, shown: Shown, context: CaptureContext) -> LineJudgement:
    if shown.first_of_many:
        return LineJudgement(shows=(SUMMED,), clears=(UNTYPED,))
    if shown.zero_totals and context.valtype(entry.name) in WORDS:
        return LineJudgement(shows=(UNTYPED, SUMMED))  # The word was destroyed before it was summed.
    return LineJudgement(shows=(SUMMED,))


def _judge_host_based(
    entry: ResourceEntry, shown: Shown | None, listed: bool, context: CaptureContext
) -> LineJudgement | None:
    if listed:
        return LineJudgement(fault="is host-based, but 'info resource all' lists it")
    if shown and (shown.amounts or (context.valtype(entry.name) in WORDS and POINTER not in (shown.text or ""))):
        return LineJudgement(fault="is host-based, but has a cluster-wide value")
    if entry.points_to_workers:
        return LineJudgement(clears=(SUMMED,))
    if context.may_go_on(entry) or not (entry.fields or shown):
        return None
    return LineJudgement(fault="is host-based, but does not point to 'info worker'")


def _judge_pool(
    name: str, shown: Shown, value: Value | None, units: Units | None, context: CaptureContext
) -> LineJudgement:
    """Judge a resource's pool value.

    Its layout is on record only for a consumable, and is held against it only where the figures must be ours.
    """
    if shown.totals:
        judgement = judge_totals(name, shown, value, context)
        if UNTYPED in judgement.shows:
            return judgement
        if value and context.definitions[name].consumable:
            return LineJudgement(fault="has total= in place of its pool value")
        return LineJudgement(fault=judgement.fault)
    if not (value or shown.amounts or context.valtype(name) in WORDS):
        return LineJudgement()
    return judge_value(name, shown, value, units, context)


def _judge(
    entry: ResourceEntry, listed: bool, own: bool, units: Units | None, context: CaptureContext
) -> LineJudgement | None:
    """Judge one resource's entry, or return None where it says too little.

    `listed` is whether `info resource all` printed it.
    """
    name, host_based = entry.name, _host_based(entry, context)
    value = None
    if own:
        value = context.cluster.shared.get(name)
    shown = _shown(entry, value)
    bare_totals = entry.body.startswith("total=") and not entry.described
    if bare_totals or (host_based and entry.has_total) or (shown and shown.first_of_many):
        return _judge_summed(entry, shown or Shown(), context)
    fault = _definition_fault(entry, context.definitions.get(name), own)
    if host_based:
        judgement = _judge_host_based(entry, shown, listed, context)
        if judgement is None:
            return None
        return judgement._replace(fault=judgement.fault or fault)
    if not shown and _points_away(entry) and not listed:
        fault = "is cluster-wide, but is described as host-based"
    # With nothing below it, `resource list of the cluster:` is a title.
    named = listed and (" " not in name or name in context.definitions)
    if not (entry.body or entry.fields or named or fault):
        return None
    judgement = LineJudgement()
    if shown:
        judgement = _judge_pool(name, shown, value, units, context)
    return LineJudgement(judgement.shows, (*judgement.clears, SUMMED), fault or judgement.fault)


def _text(cluster: Cluster, definition: Definition, quirks: Iterable[str] | None, units: Units, listed: bool) -> str:
    if quirks is None:
        return ""
    stages = stages_for(quirks, units)
    if listed and not stages.listed(definition):
        return ""
    lines = (line.text for line in stages.describe(stages, cluster, definition))
    return "\n".join(line for line in lines if definition.flags or not line.endswith(("desc=", "flags=", "interval=0")))


def _model(entry: ResourceEntry, own: bool, context: CaptureContext) -> tuple[Cluster, Definition]:
    """Return the scenario's resource, with the build's own figures where any figures will do."""
    if own:
        return context.cluster, context.definitions[entry.name]
    definition, value = stand_in(entry.name, read_shown(entry.body), context)
    if entry.name not in context.cluster.definitions_by_name:
        definition = replace(definition, desc=entry.fields.get("desc", ""))
        if not _host_based(entry, context):
            definition = replace(definition, flags=definition.flags | {Flag.SHARED})
    if read_shown(entry.body).totals and definition.valtype is ValType.NUMERIC:
        value = Value.of("<its pool value>")
    pool = {}
    if entry.body:
        pool[entry.name] = value
    return Cluster([definition], context.cluster.workers, pool), definition


def judge_entry(
    entry: ResourceEntry, listed: bool, own: bool, units: Units | None, context: CaptureContext, scorecard: Scorecard
) -> bool:
    judgement = _judge(entry, listed, own, units, context)
    if judgement is None:
        return False
    if context.quirks_to_reprint:
        reprint = partial(_text, *_model(entry, own, context), units=units or Units.BOTH, listed=listed)
        judgement = with_reprinted(judgement, "\n".join(entry.lines), reprint, context.quirks_to_reprint)
    scorecard.judged.add(entry.line)
    if scorecard.count(entry.name, judgement):
        model, mode = _model(entry, own, context), units or Units.BOTH
        expected, observed = _text(*model, (), mode, listed), "\n  ".join(entry.lines)
        if SUMMED in judgement.shows and not own:
            before = observed  # The figures that were summed are not known, so the sum cannot be printed again.
        else:
            before = _text(*model, scorecard.before(judgement), mode, listed)
        scorecard.add_row(judgement, entry.name, line=entry.line, texts=(before, expected, observed))
    return True


def judge_resources(
    check: Check,
    target: str,
    blocks: list[Block],
    asked_alone: Collection[str],
    context: CaptureContext,
    scorecard: Scorecard,
) -> None:
    """Judge the output of `info resource` into the scorecard.

    `asked_alone` are the resources that other checks name, which explains them in a capture with no commands.
    """
    own = check.match is Match.VALUES
    seen: dict[str, ResourceEntry] = {}
    for block in blocks:
        asked = None
        if block.view and block.view.view is View.RESOURCE:
            asked = block.view.target
        for entry in block.entries:
            host_based = _host_based(entry, context)
            if target != ALL:
                wanted = entry.name == target and not (asked == ALL and host_based)
            elif asked is None and host_based and not entry.body:
                wanted = False
                if entry.name not in asked_alone:
                    scorecard.lacks = f"{entry.name} may come from 'info resource all'; copy the commands too"
            else:
                wanted = asked in (ALL, None)
            mine = own and entry.name in context.cluster.definitions_by_name
            if wanted and judge_entry(entry, target == ALL, mine, check.units, context, scorecard):
                seen[entry.name] = entry
    if not seen:
        scorecard.lacks = _why_none_was_seen(check, target, blocks, context)
    elif own:
        _count_missing(check, target, seen, context, scorecard)


def _why_none_was_seen(check: Check, target: str, blocks: list[Block], context: CaptureContext) -> str:
    if any(block.entries and context.may_go_on(block.entries[-1]) for block in blocks):
        return CUT_SHORT
    if not any(block.view == (View.RESOURCE, target) for block in blocks):
        return f"the capture has no '{check.command}' output; type it, and copy its output"
    if target == ALL:
        return f"'{check.command}' names no resource; start the program with a cluster-wide one"
    return f"'{check.command}' does not describe {target}; start the program with a cluster that has it"


def _count_missing(
    check: Check, target: str, seen: dict[str, ResourceEntry], context: CaptureContext, scorecard: Scorecard
) -> None:
    """Count as missing each resource that the command should have described, and each pool value that it should have
    shown.
    """
    for definition in context.cluster.definitions:
        name = definition.name
        if name != target and not (target == ALL and definition.cluster_wide):
            continue
        pool = context.cluster.shared.get(name)
        if name not in seen:
            note = f"{name} is missing"
        elif definition.cluster_wide and pool and pool.valtype and not _shown(seen[name], pool):
            note = f"{name}’s pool value is missing"
        else:
            continue
        if scorecard.count_missing(name):
            scorecard.add_missing(note, _text(context.cluster, definition, (), check.units, listed=False), name=name)

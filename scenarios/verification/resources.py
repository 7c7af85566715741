"""Judge `info resource` output. The layout of bug-1593's fix is not on record, so only its facts count."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from scenarios.cluster import Check, Cluster, Definition, Flag, Match, Units, ValType, Value
from scenarios.formatters.commands import ALL, View
from scenarios.formatters.quirks import stages_for
from scenarios.readers.capture import Block
from scenarios.readers.capture_entries import POINTER, ResourceEntry
from scenarios.readers.capture_figures import BUILT_IN, Shown, read_shown
from scenarios.text import printable
from scenarios.verification.knowledge import CaptureContext
from scenarios.verification.reprinting import with_reprinted
from scenarios.verification.tally import CUT_SHORT, SUMMED, UNTYPED, CheckEvidence, LineJudgement
from scenarios.verification.values import WORDS, judge_totals, judge_value, same_text, stand_in

_REMARK = re.compile(r"[(\[][^\W\d][^()\[\]]{0,200}[)\]]")


def _host_based(entry: ResourceEntry, known: CaptureContext) -> bool | None:
    """None where neither the scenario, XCE's own names nor the entry's flags tell."""
    if definition := known.cluster.definitions_by_name.get(entry.name) or BUILT_IN.get(entry.name):
        return not definition.cluster_wide
    if (flags := entry.flags) is not None:
        return not flags & {Flag.GLOBAL, Flag.SHARED}
    return _points_away(entry) or None


def _points_away(entry: ResourceEntry) -> bool:
    """A description may mention `info worker` whatever the scope."""
    return entry.points_to_workers and POINTER not in entry.fields.get("desc", "")


def _shown(entry: ResourceEntry, value: Value | None) -> Shown | None:
    """An entry's value, less remarks such as `(cluster-wide)`. None if it has none, or only the likes of `n/a`."""
    shown = read_shown(entry.body)
    if shown.first_of_many or (value and shown.text is not None and same_text(shown.text, value)):
        return shown
    if _REMARK.search(entry.body):
        shown = read_shown(" ".join(_REMARK.sub("", entry.body).split()))
    return shown if entry.body and not shown.placeholder else None


def _definition_fault(entry: ResourceEntry, definition: Definition | None, own: bool) -> str:
    """Only the fields that could be read are compared."""
    if definition is None:
        return ""
    if entry.valtype not in (None, definition.valtype):
        return f"is defined as {entry.valtype}, not {definition.valtype}"
    if not own:
        return ""
    if entry.flags not in (None, definition.flags):
        return "has other flags than the scenario"
    if (interval := re.match(r"-?[0-9]+", entry.fields.get("interval", ""))) and interval[0] != str(
        definition.interval
    ):
        return "has another interval than the scenario"
    letters = [re.sub(r"\W", "", text) for text in (entry.fields.get("desc", ""), printable(definition.desc))]
    if "desc" in entry.fields and definition.desc and letters[0] != letters[1]:
        return "has another description than the scenario"
    return ""


def _judge_summed(entry: ResourceEntry, shown: Shown, known: CaptureContext) -> LineJudgement:
    if shown.first_of_many:
        return LineJudgement((SUMMED,), (UNTYPED,))
    destroyed = shown.zero_totals and known.valtype(entry.name) in WORDS
    return LineJudgement((UNTYPED, SUMMED) if destroyed else (SUMMED,))


def _judge_host_based(
    entry: ResourceEntry, shown: Shown | None, listed: bool, known: CaptureContext
) -> LineJudgement | None:
    if listed:
        return LineJudgement(fault="is host-based, but 'info resource all' lists it")
    if shown and (shown.amounts or (known.valtype(entry.name) in WORDS and POINTER not in (shown.text or ""))):
        return LineJudgement(fault="is host-based, but has a cluster-wide value")
    if entry.points_to_workers:
        return LineJudgement(clears=(SUMMED,))
    if known.may_go_on(entry):
        return None
    return LineJudgement(fault="is host-based, but does not point to 'info worker'") if entry.fields or shown else None


def _judge_pool(
    name: str, shown: Shown, value: Value | None, units: Units | None, known: CaptureContext
) -> LineJudgement:
    """Its layout is on record only for a consumable, and is held against it only where the figures must be ours."""
    if shown.totals:
        opinion = judge_totals(name, shown, value, known)
        if UNTYPED in opinion.shows:
            return opinion
        if value and known.definitions[name].consumable:
            return LineJudgement(fault="has total= in place of its pool value")
        return LineJudgement(fault=opinion.fault)
    if not (value or shown.amounts or known.valtype(name) in WORDS):
        return LineJudgement()
    return judge_value(name, shown, value, units, known)


def _judge(
    entry: ResourceEntry, listed: bool, own: bool, units: Units | None, known: CaptureContext
) -> LineJudgement | None:
    """`listed` is whether `info resource all` printed it. None where the entry says too little to judge."""
    name, host_based = entry.name, _host_based(entry, known)
    value = known.cluster.shared.get(name) if own else None
    shown = _shown(entry, value)
    bare_totals = entry.body.startswith("total=") and not entry.described
    if bare_totals or (host_based and entry.has_total) or (shown and shown.first_of_many):
        return _judge_summed(entry, shown or Shown(), known)
    fault = _definition_fault(entry, known.definitions.get(name), own)
    if host_based:
        opinion = _judge_host_based(entry, shown, listed, known)
        return opinion and opinion._replace(fault=opinion.fault or fault)
    if not shown and _points_away(entry) and not listed:
        fault = "is cluster-wide, but is described as host-based"
    # With nothing below it, `resource list of the cluster:` is a title.
    named = listed and (" " not in name or name in known.definitions)
    if not (entry.body or entry.fields or named or fault):
        return None
    opinion = _judge_pool(name, shown, value, units, known) if shown else LineJudgement()
    return LineJudgement(opinion.shows, (*opinion.clears, SUMMED), fault or opinion.fault)


def _text(cluster: Cluster, definition: Definition, quirks: Iterable[str] | None, units: Units, listed: bool) -> str:
    if quirks is None:
        return ""
    stages = stages_for(quirks, units)
    if listed and not stages.listed(definition):
        return ""
    lines = (line.text for line in stages.describe(stages, cluster, definition))
    return "\n".join(line for line in lines if definition.flags or not line.endswith(("desc=", "flags=", "interval=0")))


def _model(entry: ResourceEntry, own: bool, known: CaptureContext) -> tuple[Cluster, Definition]:
    """The scenario's resource, with the build's own figures where any figures will do."""
    if own:
        return known.cluster, known.definitions[entry.name]
    definition, value = stand_in(entry.name, read_shown(entry.body), known)
    if entry.name not in known.cluster.definitions_by_name:
        scope = set() if _host_based(entry, known) else {Flag.SHARED}
        definition = replace(definition, desc=entry.fields.get("desc", ""), flags=definition.flags | scope)
    if read_shown(entry.body).totals and definition.valtype is ValType.NUMERIC:
        value = Value.of("<its pool value>")
    return Cluster([definition], known.cluster.workers, {entry.name: value} if entry.body else {}), definition


def judge_entry(
    entry: ResourceEntry, listed: bool, own: bool, units: Units | None, known: CaptureContext, tally: CheckEvidence
) -> bool:
    opinion = _judge(entry, listed, own, units, known)
    if opinion is None:
        return False
    if known.quirks_to_reprint:
        reprint = partial(_text, *_model(entry, own, known), units=units or Units.BOTH, listed=listed)
        opinion = with_reprinted(opinion, "\n".join(entry.lines), reprint, known.quirks_to_reprint)
    tally.judged.add(entry.line)
    if tally.count(entry.name, opinion):
        model, mode, observed = _model(entry, own, known), units or Units.BOTH, "\n  ".join(entry.lines)
        summed = SUMMED in opinion.shows and not own
        before = observed if summed else _text(*model, tally.before(opinion), mode, listed)
        tally.add_row(opinion, entry.name, line=entry.line, texts=(before, _text(*model, (), mode, listed), observed))
    return True


def judge_resources(
    check: Check,
    target: str,
    blocks: list[Block],
    asked_alone: Collection[str],
    known: CaptureContext,
    tally: CheckEvidence,
) -> None:
    """`asked_alone` are the resources that other checks name, which explains them in a capture with no commands."""
    own = check.match is Match.VALUES
    seen: dict[str, ResourceEntry] = {}
    for block in blocks:
        asked = block.view.target if block.view and block.view.view is View.RESOURCE else None
        for entry in block.entries:
            host_based = _host_based(entry, known)
            if target != ALL:
                wanted = entry.name == target and not (asked == ALL and host_based)
            elif asked is None and host_based and not entry.body:
                wanted = False
                if entry.name not in asked_alone:
                    tally.lacks = f"with no commands in the capture, {entry.name} may come from 'info resource all'"
            else:
                wanted = asked in (ALL, None)
            mine = own and entry.name in known.cluster.definitions_by_name
            if wanted and judge_entry(entry, target == ALL, mine, check.units, known, tally):
                seen[entry.name] = entry
    if not seen and any(known.may_go_on(entry) for block in blocks for entry in block.entries[-1:]):
        tally.lacks = CUT_SHORT
    elif not seen:
        ran = any(block.view == (View.RESOURCE, target) for block in blocks)
        what = "names no resource" if target == ALL else f"does not describe {target}"
        tally.lacks = f"'{check.command}' {what}" if ran else f"the capture has no '{check.command}' output"
    elif own:
        for definition in known.cluster.definitions:
            name = definition.name
            if name == target or (target == ALL and definition.cluster_wide):
                pool = known.cluster.shared.get(name) if definition.cluster_wide else None
                if (
                    name not in seen or (pool and pool.valtype and not _shown(seen[name], pool))
                ) and tally.count_missing(name):
                    expected = _text(known.cluster, definition, (), check.units, False)
                    tally.add_missing(
                        f"{name}{'’s pool value' if name in seen else ''} is missing", expected, name=name
                    )

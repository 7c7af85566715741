"""A report in words: for a terminal, and as Markdown to serve as release notes."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from scenarios.client.gate import GateEntry, GateReport, GateWaiver, RetiredGuard
from scenarios.core.markup import code, inert_title
from scenarios.gate.findings import BUG, BUILD, FAILED_BUILD, UNGUARDED
from scenarios.runner.building import telling_line
from scenarios.text import printable

_MOST_IN_A_TERMINAL = 10
_LONGEST_DETAIL = 500


class _Style(NamedTuple):
    """How to set a name or a program's output, and how a person's words."""

    name: Callable[[str], str]
    words: Callable[[str], str]


class _Section(NamedTuple):
    heading: str
    lines: list[str]
    total: int
    is_cut: bool = False


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _as_code(text: str) -> str:
    return code(_one_line(text))


def _as_prose(text: str) -> str:
    """Write Markdown that shows the text as it is, and in which Gitea notifies nobody.

    What stands in backticks is code.
    """
    pieces = []
    for place, piece in enumerate(re.split(r"`([^`]+)`", _one_line(text))):
        if place % 2:
            pieces.append(code(piece))
        elif inert_title(piece) != piece.strip() or "`" in piece:
            return _as_code(text)
        else:
            pieces.append(re.sub(r"([\\*_<>\[\]&~$])", r"\\\1", piece))
    return "".join(pieces)


_PLAIN, _MARKDOWN = _Style(_one_line, _one_line), _Style(_as_code, _as_prose)


def as_text(report: GateReport) -> str:
    """Write the gate's answer as plain text.

    The answer comes last, where the end of a CI log has it. Of what does not block, it lists the first few.
    """
    lines = []
    for section in [*_notes(report, _PLAIN), *_decisions(report, _PLAIN), *_blockers(report, _PLAIN)]:
        shown = section.lines
        if section.is_cut:
            shown = shown[:_MOST_IN_A_TERMINAL]
        lines += [f"{section.heading} ({section.total:,})", *(f"  {line}" for line in shown)]
        if len(shown) < section.total:
            lines.append(f"  and {section.total - len(shown):,} more")
        lines.append("")
    return "\n".join([*lines, _basis(report, _PLAIN), report.url, f"{_verdict(report, _PLAIN)}. {report.summary}."])


def as_markdown(report: GateReport) -> str:
    parts = [f"# {_verdict(report, _MARKDOWN)}", f"{report.summary}. {_basis(report, _MARKDOWN)}"]
    if report.commit:
        parts.append(f"Commit {report.commit}")
    for section in [*_blockers(report, _MARKDOWN), *_decisions(report, _MARKDOWN), *_notes(report, _MARKDOWN)]:
        # Thousands of old bugs would bury the release notes.
        if section.heading == UNGUARDED.heading and section.total > _MOST_IN_A_TERMINAL:
            parts += [f"## {section.heading}", f"There are {section.total:,}."]
        else:
            rest = [f"and {section.total - len(section.lines):,} more"] * (section.total > len(section.lines))
            parts += [f"## {section.heading}", "\n".join(f"- {line}" for line in [*section.lines, *rest])]
    return "\n\n".join([*parts, f"[The gate in xceweb](<{report.url}>)"]) + "\n"


def _verdict(report: GateReport, style: _Style) -> str:
    name, verb = style.name(report.tag or report.build), "merge" if report.is_pull_request else "ship"
    if report.ship:
        return f"{name} can {verb}"
    return {
        "failure": f"{name} cannot {verb}",
        "pending": f"{name} is pending",
        "success": f"{name} passes, but cannot ship",
    }[report.state]


def _basis(report: GateReport, style: _Style) -> str:
    counts = ", ".join(f"{count:,} {word}" for word, count in report.counts.items() if count) or "none"
    basis = f"Scenarios and tests: {counts}."
    if len(report.variants) > 1:
        basis += f" Variants: {', '.join(map(style.name, report.variants))}."
    if report.against is None:
        return f"{basis} No {'base' if report.is_pull_request else 'earlier release'} has results to compare with."
    return f"{basis} Compared with {style.name(report.against_tag or report.against)}."


def _blockers(report: GateReport, style: _Style) -> Iterator[_Section]:
    for section in _grouped(report.blockers, report, style):
        yield section._replace(heading=f"Blocks: {section.heading[:1].lower()}{section.heading[1:]}")


def _notes(report: GateReport, style: _Style) -> Iterator[_Section]:
    for section in _grouped(report.notes, report, style):
        yield section._replace(is_cut=True)


def _decisions(report: GateReport, style: _Style) -> Iterator[_Section]:
    if report.waivers:
        yield _Section("Waivers", [_waiver(waiver, style) for waiver in report.waivers], len(report.waivers))
    if report.retired:
        yield _Section("Retired guards", [_retired(guard, style) for guard in report.retired], len(report.retired))


def _grouped(entries: Sequence[GateEntry], report: GateReport, style: _Style) -> Iterator[_Section]:
    for (kind, heading), group in groupby(entries, key=lambda entry: (entry.kind, entry.heading)):
        yield _Section(heading, [_entry(entry, style) for entry in group], report.totals[kind])


def _entry(entry: GateEntry, style: _Style) -> str:
    if entry.type == BUG:
        return f"{style.name(entry.name)} {style.words(entry.bugs[0].title)}"
    line = entry.name
    if entry.type != BUILD:
        line = f"{entry.type} {style.name(entry.name)}"
    if entry.variants:
        line += f" in {', '.join(map(style.name, entry.variants))}"
    if entry.bugs:
        line += f" ({', '.join(style.name(bug.id) for bug in entry.bugs)})"
    detail = telling_line(entry.detail) if entry.kind == FAILED_BUILD.name else entry.detail
    said = [entry.note, detail and style.name(detail[-_LONGEST_DETAIL:])]
    return ": ".join(filter(None, [line, *said]))


def _waiver(waiver: GateWaiver, style: _Style) -> str:
    line = f"{style.name(waiver.subject)}, by {style.words(waiver.author)} on {waiver.created:%Y-%m-%d}"
    if waiver.withdrawn_by:
        line += f", withdrawn by {style.words(waiver.withdrawn_by)}"
    return f"{line}: {style.words(waiver.reason)}"


def _retired(guard: RetiredGuard, style: _Style) -> str:
    line = f"{guard.type} {style.name(guard.name)} ({', '.join(map(style.name, guard.bug_ids))})"
    if guard.replacement:
        line += f", replaced with {style.name(guard.replacement)}"
    return f"{line}, by {style.words(guard.author)} on {guard.created:%Y-%m-%d}: {style.words(guard.reason)}"

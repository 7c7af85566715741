"""A pull request's comment. Whatever a person or a program wrote is set as code, so Gitea acts on none of it."""

from collections.abc import Sequence

from django.urls import reverse

from scenarios.core.addresses import absolute_url
from scenarios.core.markup import code, fenced
from scenarios.gate.answer import Gate
from scenarios.gate.findings import BUG, BUILD, FAILED_BUILD, Listed
from scenarios.guards.pull_proofs import pull_findings
from scenarios.runs.briefs import briefs_of
from scenarios.text import printable
from scenarios.verification.report import by_crash, crash_lines

# The gate's page has the rest.
_MOST_LISTED = 15
_MOST_SHOWN = 3
_MOST_LINES = 20
_LONGEST_LINE = 200

_HEADLINES = {"failure": "❌ blocked", "pending": "⏳ pending", "success": "✅ nothing blocks it"}


def marker_line(marker: str) -> str:
    return f"<!-- xceweb-pull:{marker} -->"


def comment_body(marker: str, gate: Gate) -> str:
    counts = ", ".join(f"{count:,} {word}" for word, count in gate.counts.items() if count) or "none yet"
    parts = [
        marker_line(marker),
        f"**xceweb** on commit {gate.build.commit}: {_HEADLINES[gate.state]}",
        f"Scenarios and tests: {counts}. {_base(gate)} {_link('Details', gate.url)}",
    ]
    for kind, findings in gate.lists:
        lines = [_entry(finding, gate) for finding in findings[:_MOST_LISTED]]
        parts += [f"**{kind.heading}**", _bullets(lines, len(findings))]
    waivers = [waiver for waiver in gate.waivers if not waiver.withdrawn_by]
    if waivers:
        lines = [f"{code(_cut(each.subject))}, by {code(each.author)}: {code(_cut(each.reason))}" for each in waivers]
        parts += ["**Waived**", _bullets(lines[:_MOST_LISTED], len(lines))]
    return "\n\n".join([*parts, *_proofs(gate), *_evidence(gate)])


def _link(text: str, path: str) -> str:
    return f"[{text}](<{absolute_url(path)}>)"


def _base(gate: Gate) -> str:
    build, branch, is_merge_base = gate.base
    if build is None:
        return "There is no base to compare with, so every failure counts."
    link = _link(code(build.name), build.get_absolute_url())
    if not branch:
        return f"Compared with {link}."
    if is_merge_base:
        return f"Compared with {code(branch)} at {link}."
    return f"Compared with {code(branch)} at {link}, which excuses no failure, since it is not the merge base."


def _entry(finding: Listed, gate: Gate) -> str:
    line = finding.name if finding.type == BUILD else code(_cut(finding.name))
    path = reverse("bug", args=[finding.name]) if finding.type == BUG else finding.url
    if path:
        line = _link(line, path)
    if finding.variant_names:
        line += f" in {_names(finding.variant_names)}"
    if finding.note:
        line += f": {finding.note}"
    if finding.detail and finding.kind is not FAILED_BUILD:
        line += f": {code(_cut(finding.detail))}"
    if finding.kind.blocks:
        line += f" ({_link('waive', reverse('gate-waive', args=[gate.build.pk], query={'blocker': finding.id}))})"
    return line


def _proofs(gate: Gate) -> list[str]:
    """List the proofs of the bugs that it says it fixes, and unguarded bugs in its files. Neither blocks it."""
    fixes, unguarded = pull_findings(gate.build.commit)
    parts = []
    if fixes:
        lines = [f"{fix.verdict} {code(_cut(fix.bug))}: {code(_cut(fix.reason))}" for fix in fixes[:_MOST_LISTED]]
        parts += ["**Proofs of its fixes**", _bullets(lines, len(fixes))]
    if unguarded:
        lines = [f"{_link(code(bug.public_id), bug.get_absolute_url())}: {code(_cut(bug.title))}" for bug in unguarded]
        parts += ["**Fixed bugs with no guard, in files that it changes**", _bullets(lines, len(lines))]
    return parts


def _evidence(gate: Gate) -> list[str]:
    """Show the first few failed builds, crashes and differences that block, each once however many met it."""
    parts = []
    for finding in [each for each in gate.blockers if each.kind is FAILED_BUILD][:_MOST_SHOWN]:
        parts += [
            f"**The build** of {code(finding.name)} ended so.",
            _block(finding.detail.splitlines()[-_MOST_LINES:]),
        ]
    slugs = {finding.run: finding.name for finding in gate.blockers if finding.run}
    briefs = briefs_of(slugs)
    crashes = by_crash((crash, slugs[run]) for run in slugs if run in briefs for crash in briefs[run].crashes)
    for crash, names in crashes[:_MOST_SHOWN]:
        known = f" This is {_names(crash.bugs)}." if crash.bugs else ""
        parts += [f"**A crash** in {_names(names)}.{known}", _block(crash_lines(crash))]
    by_diff: dict[str, list[str]] = {}
    for run, slug in slugs.items():
        if run in briefs and briefs[run].diff:
            by_diff.setdefault(briefs[run].diff, []).append(slug)
    for diff, names in list(by_diff.items())[:_MOST_SHOWN]:
        parts += [f"**A difference** in {_names(names)}.", _block(diff.split("\n"), "diff")]
    if briefs:
        parts.append(_link("Review the differences", reverse("build-review", args=[gate.build.pk])))
    return parts


def _bullets(lines: Sequence[str], total: int) -> str:
    rest = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    return "\n".join(f"- {line}" for line in [*lines, *rest])


def _names(names: Sequence[str]) -> str:
    return ", ".join(_first([code(name) for name in names], _MOST_LISTED))


def _block(lines: Sequence[str], language: str = "") -> str:
    return fenced("\n".join(map(_cut, _first(lines, _MOST_LINES))), language)


def _first(items: Sequence[str], most: int) -> list[str]:
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"and {len(items) - most:,} more"]


def _cut(text: str) -> str:
    text = printable(text, keep="\t")
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"

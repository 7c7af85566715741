"""A pull request's comment. Whatever a person or a program wrote is set as code, so Gitea acts on none of it."""

from collections.abc import Sequence

from django.urls import reverse

from scenarios.core.addresses import absolute_url
from scenarios.core.markup import code, fenced
from scenarios.gitea.pull_requests.comparing import ComparedScenario, Comparison, failed_checks
from scenarios.text import printable
from scenarios.verification.report import check_diff, crash_lines

# The build's page has the rest.
_MOST_LISTED = 15
_MOST_SHOWN = 3
_MOST_LINES = 20
_LONGEST_LINE = 200

_HEADLINES = {
    "failure": "❌ failed",
    "pending": "⏳ pending",
    "warning": "⚠️ flaky",
    "success": "✅ nothing newly fails",
}


def context_of(variant: str) -> str:
    """Every one matches `xceweb/*`, which is what a protected branch asks for."""
    return f"xceweb/{variant or 'default'}"


def url_of(comparison: Comparison) -> str:
    return f"{absolute_url(comparison.suite.build.get_absolute_url())}#suite-{comparison.suite.pk}"


def marker_line(marker: str) -> str:
    return f"<!-- xceweb-pull:{marker} -->"


def comment_body(marker: str, commit: str, comparisons: Sequence[Comparison]) -> str:
    """A part for each variant."""
    parts = [marker_line(marker), f"**xceweb** on commit {commit}"]
    for comparison in comparisons:
        parts += _variant(comparison)
    return "\n\n".join(parts)


def _variant(comparison: Comparison) -> list[str]:
    parts = [
        f"### {code(context_of(comparison.suite.variant))}: {_HEADLINES[comparison.state]}",
        f"{comparison.passed:,} of {comparison.total:,} passed. {_base(comparison)} [Details](<{url_of(comparison)}>)",
    ]
    for heading, entries in comparison.groups_naming(code(comparison.report.branch)):
        parts += [f"**{heading}**", _bullets([_entry(entry) for entry in entries])]
    if not comparison.is_complete:
        parts += ["**Still missing**", _bullets(_missing(comparison))]
    for crash, entries in comparison.crashes[:_MOST_SHOWN]:
        known = f" This is {_names(crash.bugs)}." if crash.bugs else ""
        parts += [f"**A crash** in {_names([entry.slug for entry in entries])}.{known}", _block(crash_lines(crash))]
    parts += _differences(comparison.failing)
    if comparison.failing:
        review = reverse("build-review", args=[comparison.suite.build_id], query={"suite": comparison.suite.pk})
        parts.append(f"[Review the differences](<{absolute_url(review)}>)")
    return parts


def _base(comparison: Comparison) -> str:
    branch = code(comparison.report.branch)
    if comparison.base is None:
        return f"There is no base to compare with, so every failure counts. As for {branch}, {comparison.why_no_base}."
    build = comparison.base.build
    link = f"[{code(build.name)}](<{absolute_url(build.get_absolute_url())}>)"
    if comparison.is_base_older:
        return f"Compared with {branch} at {link}, the nearest build before the merge base."
    return f"Compared with {branch} at {link}."


def _entry(entry: ComparedScenario) -> str:
    line = code(entry.slug)
    if entry.run:
        line = f"[{line}](<{absolute_url(entry.run.get_absolute_url())}>)"
    if entry.note:
        line += f": {entry.note}"
    if entry.detail:
        line += f": {code(_cut(entry.detail))}"
    return line


def _missing(comparison: Comparison) -> list[str]:
    missing = [f"shard {shard}" for shard in comparison.missing_shards]
    missing += [code(slug) for slug in comparison.missing]
    return missing or ["the rest of the suite"]


def _differences(failing: Sequence[ComparedScenario]) -> list[str]:
    """The first of each scenario. Identical ones are shown together."""
    slugs_by_diff: dict[str, list[str]] = {}
    for entry in failing:
        if entry.run is None or entry.run.result.crash:
            continue
        diff = "".join(check_diff(check, 5) for check in failed_checks(entry.run)[:1])
        if diff:
            slugs_by_diff.setdefault(diff, []).append(entry.slug)
    parts = []
    for diff, slugs in list(slugs_by_diff.items())[:_MOST_SHOWN]:
        parts += [f"**A difference** in {_names(slugs)}.", _block(diff.split("\n"), "diff")]
    return parts


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in _first(lines, _MOST_LISTED))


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

"""The issues and comments that we write. Each opens with a hidden marker, by which a retry finds it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from scenarios.core.markup import code, fenced, inert, inert_title
from scenarios.errors import InputError

MAX_TITLE = 255
MAX_DIFF_LINES = 200
_ISSUE_MARKER = re.compile(r"\s*<!-- xceweb:(\S{1,255}) -->\s*")
_VERDICT_MARKER = re.compile(r"<!-- xceweb-verdict:(\S+) (\S+) -->")
_COMMENT_MARKER = re.compile(r"<!-- xceweb-(?P<marker>(?P<kind>verdict|link|comment):[^\n>]{1,5000}) -->\s*")


class Signature(NamedTuple):
    """Who signed a verdict off, and how. `reason` is why they verified what the run does not show."""

    author: str
    is_by_eye: bool
    note: str = ""
    reason: str = ""


class Written(NamedTuple):
    """A comment that was read. One of ours has a `marker`, and `is_notice` unless a person wrote it."""

    text: str
    marker: str = ""
    is_notice: bool = False


def suggested_title(bug_id: str, title: str) -> str:
    """Suggest an issue's title. It is shortened here, since Gitea would cut a long title without a word."""
    whole = f"{bug_id}: {title}"
    # Backticks make it longer, and a cut can change where they go, so each length is tried.
    keep = MAX_TITLE
    while True:
        shown = inert_title(_shortened(whole, keep))
        if len(shown) <= MAX_TITLE:
            return shown
        keep -= 1


def _shortened(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"


def clean_title(title: str) -> str:
    title = inert_title(title.replace("\0", ""))
    if not title:
        raise InputError("The issue needs a title.")
    if len(title) > MAX_TITLE:
        raise InputError(f"Gitea keeps {MAX_TITLE} characters of a title, and this one has {len(title)}.")
    return title


def issue_body(key: str, bug_id: str, sections: Mapping[str, str], diff: str, url: str) -> str:
    parts = [f"<!-- xceweb:{quote(key)} -->"]
    for heading, text in sections.items():
        if text.strip():
            parts += [inert(f"## {heading}"), inert(text)]
    if diff:
        parts += ["## Before and after", _diff_block(diff)]
    return "\n\n".join([*parts, "---", _link_back(bug_id, url)])


def split_marker(body: str) -> tuple[str, str]:
    """Return the key of the bug that an issue was opened from, if any, and the rest of its body."""
    found = _ISSUE_MARKER.match(body)
    if found is None:
        return "", body
    return unquote(found[1]).replace("\0", ""), body[found.end() :]


def verdict_comment(
    key: str, bug_id: str, verdict: str, build: str, diff: str, url: str, signature: Signature | None = None
) -> str:
    parts = [
        f"<!-- xceweb-verdict:{quote(key)} {quote(verdict)} -->",
        _headline(verdict, build, signature),
        *_grounds(signature),
    ]
    if diff.strip():
        parts.append(_diff_block(diff))
    parts.append(_link_back(bug_id, url))
    return "\n\n".join(parts)


def _headline(verdict: str, build: str, signature: Signature | None) -> str:
    """Write the first line of a verdict's comment.

    Evidence that is weaker than a passing run says so where nobody can miss it.
    """
    headline = f"**{verdict.capitalize()}**"
    if signature and signature.is_by_eye:
        headline = f"**{verdict.capitalize()} by eye**, with no capture,"
    elif signature and signature.reason:
        headline = f"**{verdict.capitalize()}**, though the run does not show it,"
    if build:
        headline += f" on build {code(build)}"
    if signature:
        return f"{headline}. Signed off by {code(signature.author)}."
    return f"{headline}."


def _grounds(signature: Signature | None) -> list[str]:
    grounds = []
    if signature and signature.reason:
        grounds.append(inert(f"Reason: {signature.reason}"))
    if signature and signature.note:
        grounds.append(inert(f"Note: {signature.note}"))
    return grounds


def link_marker(noun: str, key: str) -> str:
    return f"link:{noun}/{quote(key)}"


def comment_marker(token: str) -> str:
    return f"comment:{token}"


def link_comment(marker: str, noun: str, name: str, url: str) -> str:
    return f"<!-- xceweb-{marker} -->\n\nThis issue is linked to the {noun} {_link_back(name, url)}."


def sent_comment(marker: str, author: str, text: str, bug_id: str, url: str) -> str:
    """Write someone's comment for Gitea. Gitea shows it as the token's account's, so it says whose it is."""
    return f"<!-- xceweb-{marker} -->\n\n{code(author)} wrote on {_link_back(bug_id, url)}:\n\n{inert(text)}"


def file_links(files: Iterable[tuple[str, str]]) -> str:
    """Return a paragraph for each (name, address) of a comment's attachments, which stay in xceweb."""
    return "".join(f"\n\nAttached: {_link_back(name, url)}" for name, url in files)


def commit_message(slug: str, author: str) -> str:
    """Write the commit message of a proposed scenario.

    It has no free text, in which "closes #1" would close that issue.
    """
    return f"Propose the scenario {slug}\n\nProposed by {code(author)} in xceweb."


def scenario_pull(slug: str, title: str, bug_ids: Iterable[str], author: str, url: str) -> tuple[str, str]:
    """Return the title and the body of a scenario's pull request."""
    parts = [f"{code(author)} proposes the scenario {_link_back(slug, url)}. CI runs it once this is merged."]
    if title:
        parts.append(f"Title: {code(title)}")
    if bugs := ", ".join(map(code, bug_ids)):
        parts.append(f"Bugs: {bugs}")
    return f"Scenario {slug}", "\n\n".join(parts)


def read_comment(text: str) -> Written:
    """Split off the marker, if the comment is one of ours."""
    found = _COMMENT_MARKER.match(text)
    if found is None:
        return Written(text.rstrip())
    return Written(text[found.end() :].rstrip(), found["marker"], is_notice=found["kind"] != "comment")


def last_verdict(key: str, comments: Iterable[str]) -> str:
    """What our newest comment on this bug said. Someone's quotation of it does not start with the marker."""
    verdict = ""
    for comment in comments:
        marker = _VERDICT_MARKER.match(comment)
        if marker and marker[1] == quote(key):
            verdict = unquote(marker[2])
    return verdict


def _diff_block(diff: str) -> str:
    lines = diff.splitlines()
    hidden = len(lines) - MAX_DIFF_LINES
    if hidden > 0:
        lines[MAX_DIFF_LINES:] = [f"@@ {hidden:,} more lines in xceweb @@"]
    return fenced("\n".join(lines), "diff")


def _link_back(bug_id: str, url: str) -> str:
    return f"[{code(bug_id)} in xceweb](<{url}>)"

"""The issues and comments that we write. Each opens with a hidden marker, by which a retry finds it."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

from scenarios.errors import InputError
from scenarios.gitea.markup import code, fenced, inert, inert_title

MAX_TITLE = 255
MAX_DIFF_LINES = 200
_ISSUE_MARKER = re.compile(r"\s*<!-- xceweb:(\S{1,255}) -->\s*")
_VERDICT_MARKER = re.compile(r"<!-- xceweb-verdict:(\S+) (\S+) -->")


def suggested_title(bug_id: str, title: str) -> str:
    """Shortened here, since Gitea would cut a long title without a word."""
    whole = f"{bug_id}: {title}"
    keep = MAX_TITLE
    while len(shown := inert_title(whole if len(whole) <= keep else whole[: keep - 1] + "…")) > MAX_TITLE:
        keep -= 1
    return shown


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
    """The key of the bug that an issue was opened from, if any, and the rest of its body."""
    found = _ISSUE_MARKER.match(body)
    return (unquote(found[1]).replace("\0", ""), body[found.end() :]) if found else ("", body)


def verdict_comment(key: str, bug_id: str, verdict: str, build: str, diff: str, url: str) -> str:
    parts = [
        f"<!-- xceweb-verdict:{quote(key)} {quote(verdict)} -->",
        f"**{verdict.capitalize()}** on build {code(build)}." if build else f"**{verdict.capitalize()}**.",
        _diff_block(diff) if diff.strip() else "",
        _link_back(bug_id, url),
    ]
    return "\n\n".join(filter(None, parts))


def last_verdict(key: str, comments: Iterable[str]) -> str:
    """What our newest comment on this bug said. Someone's quotation of it does not start with the marker."""
    markers = filter(None, map(_VERDICT_MARKER.match, comments))
    return next(reversed([unquote(marker[2]) for marker in markers if marker[1] == quote(key)]), "")


def _diff_block(diff: str) -> str:
    lines = diff.splitlines()
    if (hidden := len(lines) - MAX_DIFF_LINES) > 0:
        lines[MAX_DIFF_LINES:] = [f"@@ {hidden:,} more lines in xceweb @@"]
    return fenced("\n".join(lines), "diff")


def _link_back(bug_id: str, url: str) -> str:
    return f"[{code(bug_id)} in xceweb](<{url}>)"

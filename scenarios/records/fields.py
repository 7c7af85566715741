"""A record is a flat mapping of fields to values, so that edits, merges and the timeline treat all alike.

A section is the field `section:Heading` and an unknown key is `extra:key`. An empty field is left out.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scenarios.errors import InputError
from scenarios.records import sections
from scenarios.records.dates import is_after, read_date
from scenarios.records.paths import split_files
from scenarios.records.unit_tests import split_tests
from scenarios.text import MAX_NESTING, MEGABYTE, quoted, storable

Values = dict[str, Any]

MAX_RECORD_BYTES = 2 * MEGABYTE
# Of a list, and of the keys or sections of a record.
MAX_ITEMS = 1000
MAX_NAME = 200
TOO_DEEP = f"it nests deeper than the limit of {MAX_NESTING}"
SECTION, EXTRA = "section:", "extra:"
DESCRIPTION = SECTION + "Description"
UNKNOWN = "unknown"
STATUSES = ("open", "in-progress", "fixed", "wontfix", "duplicate")
SEVERITIES = ("critical", "high", "medium", "low")
# The keys of the front matter, in the team's order.
KEYS = (
    *("status", "status_updated", "status_note", "component", "severity", "timestamp", "last_seen"),
    *("occurrences", "files", "tags", "related", "legacy", "gitea_issue", "gitea_synced_status"),
    *("assignee", "scenarios", "tests", "duplicate_of", "fixed_by"),
)
LISTS = ("files", "tags", "related", "scenarios", "tests")
DATES = ("timestamp", "last_seen", "status_updated")

_NAMES = {name: name for name in ("id", "title", *KEYS)} | {
    **dict.fromkeys(("created", "created_date", "createdat", "created_at", "reported", "date"), "timestamp"),
    "labels": "tags",
    "relates": "related",
    "area": "component",
    "duplicateof": "duplicate_of",
}
_STATUS_WORDS = {status.replace("-", ""): status for status in (*STATUSES, UNKNOWN)} | {
    **dict.fromkeys(("resolved", "done", "closed"), "fixed"),
    "todo": "open",
    "rejected": "wontfix",
}
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", ""), False),
}
_LIST_SEPARATOR = re.compile("[,;\n]")
_INSIDE_A_STATUS = re.compile("[-_ '’]")
_WHOLE_NUMBER = re.compile(r"(?:#|\S*/issues/)?([0-9]{1,9})(?:\.0+|/)?")
_OPEN_TAGS = {"not-yet-fixed", "not-fixed", "unfixed", "unresolved", "open"}
_FIXED_TAGS = {"fixed", "resolved"}


@dataclass
class Record:
    id: str
    values: Values
    # The Markdown file, or the log entry as JSON.
    text: str
    warnings: list[str] = field(default_factory=list)


def name_keys(keys: Iterable[str], aliases: Mapping[str, str] = {}) -> dict[str, str]:
    """Map each written key to the field that it fills. Our own word beats another team's, which is then an extra."""
    plain = {key: key.strip().casefold().replace("-", "_").replace(" ", "_") for key in keys}
    if len(plain) > MAX_ITEMS or any(len(key) > MAX_NAME for key in plain):
        raise InputError(f"its keys pass the limit of {MAX_ITEMS:,} keys of {MAX_NAME} characters")
    owners: dict[str, str] = {}
    our_words_first = sorted(plain, key=lambda key: _NAMES.get(plain[key]) != plain[key])
    for key in our_words_first:
        name = aliases.get(plain[key]) or _NAMES.get(plain[key])
        if name:
            owners.setdefault(name, key)
    names = {key: name for name, key in owners.items()}
    return {key: names.get(key) or EXTRA + tidy(key) for key in plain}


def tidy(text: str) -> str:
    """Give a text line feeds only, and nothing that a database refuses."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return storable(text)


def as_text(name: str, value: object) -> str:
    """Write a value as a form or the timeline shows it; `coerce` reads it back."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        separator = ", "
        if name in ("files", "tests"):
            separator = "\n"  # These may hold commas.
        return separator.join([as_text(name, item) for item in value])
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def coerce(name: str, raw: object) -> Any:
    """Make a field's value from whatever a file, a form or the API gave. It is falsy when empty."""
    if name in LISTS:
        if not isinstance(raw, list | tuple):
            raw = [raw]
        return _read_list(name, [tidy(as_text(name, item)) for item in raw])
    text = tidy(as_text(name, raw))
    if name.startswith(SECTION):
        return sections.contain(sections.trim(text))
    if name.startswith(EXTRA) or name == "status_note":
        return text.strip()
    return _read_word(name, " ".join(text.split()))


def _read_list(name: str, items: list[str]) -> list[str]:
    if name == "files":
        items = split_files(items)
    elif name == "tests":
        items = split_tests(items)
    else:
        words = (" ".join(part.split()) for part in _LIST_SEPARATOR.split(",".join(items)))
        items = list(dict.fromkeys(filter(None, words)))
    if len(items) > MAX_ITEMS:
        raise InputError(f"there are more {name} than the limit of {MAX_ITEMS:,}")
    return items


def _read_word(name: str, text: str) -> object:
    if name in ("status", "gitea_synced_status"):
        text = _STATUS_WORDS.get(_INSIDE_A_STATUS.sub("", text.casefold()), text)
    elif name == "severity" and text.casefold() in (*SEVERITIES, UNKNOWN):
        text = text.casefold()
    elif name == "legacy":
        if text.casefold() not in _TRUTH:
            raise InputError(f"legacy must be true or false, not {quoted(text)}")
        return _TRUTH[text.casefold()]
    elif name in ("occurrences", "gitea_issue") and text:
        found = _WHOLE_NUMBER.fullmatch(text)
        if not found:
            raise InputError(f"{name} must be a whole number below a billion, not {quoted(text)}")
        return int(found[1])
    if text == UNKNOWN and name in ("status", "severity"):
        return ""
    return text


def read_values(raw: Mapping[str, object], warnings: list[str]) -> Values:
    """Coerce what a file holds. A value that does not fit its field is kept as an extra, with a warning."""
    values: Values = {}
    for name, given in raw.items():
        try:
            value = coerce(name, given)
        except InputError as error:
            warnings.append(f"{error}; it is kept as text")
            name, value = EXTRA + name, coerce(EXTRA, given)
        if value:
            values[name] = value
            if name in DATES and not read_date(value):
                warnings.append(f"{name} {quoted(value)} is kept as text: write it as YYYY-MM-DD to be clear")
    return values


def label_of(name: str) -> str:
    if ":" in name:
        return name.partition(":")[2]
    return name.replace("_", " ")


def with_prefix(values: Values, prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}


def headline(text: str, width: int = 100) -> str:
    """The first line of a text, cut at a word."""
    line = " ".join(text.lstrip()[: width * 4].partition("\n")[0].split())
    if len(line) <= width:
        return line
    cut = line.rfind(" ", width // 2, width)
    if cut <= 0:
        cut = width - 1
    return line[:cut] + "…"


def contradiction(values: Values) -> str:
    """Say how a record disagrees with itself, if it does."""
    status = values.get("status")
    is_open = status in ("open", "in-progress")
    for tag in values.get("tags", ()):
        if (status == "fixed" and tag.casefold() in _OPEN_TAGS) or (is_open and tag.casefold() in _FIXED_TAGS):
            return f"Its status is {status}, but it is tagged {tag}."
    if is_open and "duplicate_of" in values:
        return f"Its status is {status}, but it is a duplicate of {values['duplicate_of']}."
    if is_after(values.get("timestamp", ""), values.get("last_seen", "")):
        return "It was last seen before it was reported."
    return ""

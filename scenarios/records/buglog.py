"""Reads buglog.json, the format that the team migrated from."""

import json

from scenarios.errors import InputError
from scenarios.records import ids
from scenarios.records.dates import read_date, write_date
from scenarios.records.fields import (
    DESCRIPTION,
    MAX_RECORD_BYTES,
    SECTION,
    TOO_DEEP,
    Record,
    headline,
    name_keys,
    read_values,
)
from scenarios.records.markdown import BOM, NotARecordError
from scenarios.text import MAX_NESTING, check_size, nests_deeper_than

MAX_ENTRIES = 100_000
_MAX_VALUES = 5_000_000
_ALIASES = {
    "error_message": DESCRIPTION,
    "root_cause": SECTION + "Root cause",
    "fix": SECTION + "Fix",
    "file": "files",
    "related_bugs": "related",
}


def read_buglog(text: str) -> list[Record]:
    # A tiny value costs some thirty times its size in memory, so they are counted, roughly, before parsing.
    if sum(map(text.count, "{[,")) > _MAX_VALUES:
        raise InputError(f"it has more than the limit of {_MAX_VALUES:,} values")
    try:
        log = json.loads(text.removeprefix(BOM), parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {_cause(error)} at column {error.colno}", line=error.lineno) from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    if nests_deeper_than(MAX_NESTING + 1, log):
        raise InputError(TOO_DEEP)
    if isinstance(log, dict):
        log = next((value for key, value in log.items() if key.casefold() == "bugs"), None)
    if not isinstance(log, list):
        raise NotARecordError('not a bug log: it has no "bugs" list')
    if len(log) > MAX_ENTRIES:
        raise InputError(f"it has more than the limit of {MAX_ENTRIES:,} entries")
    records = []
    for number, entry in enumerate(log, 1):
        try:
            records.append(read_entry(entry))
        except InputError as error:
            raise InputError(f"entry {number}: {error.reason}") from None
    return records


def _cause(error: json.JSONDecodeError) -> str:
    before, here = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos : error.pos + 1]
    if not here and not before:
        return "the file is empty"
    if not here:
        return "the file ends too soon"
    if before == "," and here in "]}":
        return "there is a comma before the closing bracket"
    found = {"/": "a comment", "#": "a comment", "`": "a Markdown code fence", "<": "a merge marker or markup"}
    if here in found:
        return f"there is {found[here]}"
    return error.msg


def _flatten(value: object) -> object:
    """Turn a log's value into text or a flat list. Anything deeper is kept as its JSON."""
    is_nested_list = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    if is_nested_list or isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return value


def read_entry(entry: object) -> Record:
    if not isinstance(entry, dict):
        raise InputError("it must be an object with an id or an error_message")
    text = json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace")
    check_size(len(text), "", MAX_RECORD_BYTES)
    warnings: list[str] = []
    raw = {name: _flatten(entry[key]) for key, name in name_keys(entry, _ALIASES).items()}
    values = read_values({"legacy": True} | raw, warnings)
    message = values.get(DESCRIPTION) or values.get("title", "")
    if not message and "id" not in values:
        raise InputError("it has neither an id nor an error_message")
    if message:
        values.setdefault("title", headline(message))
    public_id = values.pop("id", "") or _made_id(values.get("timestamp", ""), message)
    return Record(ids.checked(public_id), values, text.decode(), warnings)


def _made_id(timestamp: str, message: str) -> str:
    # The x keeps a digest of digits alone from reading as the bug's number.
    moment = read_date(timestamp)
    if moment is None:
        return "bug-x" + ids.digest(f"{timestamp}\n{message}")
    return f"bug-{moment:%Y%m%d}-x" + ids.digest(f"{write_date(moment)}\n{message}")

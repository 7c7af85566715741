"""Reads a Markdown record, and remembers where each field stands so that an edit can touch only that."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath

from scenarios.errors import InputError
from scenarios.records import ids, sections
from scenarios.records.blocks import refuse_unfinished_merge
from scenarios.records.fields import (
    DESCRIPTION,
    KEYS,
    MAX_ITEMS,
    MAX_NAME,
    SECTION,
    Record,
    name_keys,
    read_values,
    tidy,
)
from scenarios.records.front_matter import FrontMatterField, read_entries, warn_of_comments
from scenarios.records.reflow import is_flat, reflow
from scenarios.records.sections import after_comments, plain_spaces

BOM = "\ufeff"
_OPENING = re.compile(r"---[ \t]*\n")
_MISPLACED = re.compile(r"(?im)^--- *\n(?:[\w #-].*\n){0,40}? *(?:id|status):")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_SEPARATOR = r"\]?(?:\s*[:：]\s*|\s+[-–—]\s+|\s+|$)"
_AFTER_ID = re.compile(_SEPARATOR)
_LEADING_ID = re.compile(rf"\[?({ids.PATTERN}){_SEPARATOR}")

# A team's records nearly all have the same keys.
_names_of = lru_cache(maxsize=32)(name_keys)

Span = tuple[int, int]
_BoundaryFinder = Callable[[str, int], Iterable[sections.Boundary]]


class NotARecordError(InputError):
    """A file is no record, such as a README, which a folder of records may well hold."""


@dataclass
class Layout:
    """Where each part of a record stands in its text.

    Offsets are into `text`, which is the file less its byte-order mark, reflowed if it was one line.
    """

    text: str
    front: Span | None = None
    entries: dict[str, FrontMatterField] = field(default_factory=dict)
    heading: Span | None = None
    heading_text: str = ""
    # From the end of a heading's line to the start of the next heading.
    bodies: dict[str, Span] = field(default_factory=dict)
    starts: dict[str, int] = field(default_factory=dict)
    block: Span | None = None

    def body(self, name: str) -> str:
        start, end = self.bodies[name]
        if self.block and start <= self.block[0] < end:
            return self.text[start : self.block[0]].rstrip() + self.text[self.block[1] : end]
        return self.text[start:end]


def read_layout(text: str, find_boundaries: _BoundaryFinder = sections.find_boundaries) -> Layout:
    text = text.removeprefix(BOM)
    if is_flat(plain_spaces(text)):
        text = reflow(plain_spaces(text))
    layout = Layout(text)
    # As long as the text itself, so that offsets hold for any line ending.
    plain = plain_spaces(text)
    if "\r" in plain:
        plain = plain.replace("\r\n", " \n").replace("\r", "\n")
    body_start = _read_front_matter(layout, plain)
    _read_body(layout, plain, body_start, find_boundaries)
    return layout


def _read_front_matter(layout: Layout, plain: str) -> int:
    """Read the front matter into the layout, and return where it ends, which is 0 if there is none."""
    opening = _OPENING.match(plain, after_comments(plain))
    if not opening:
        _refuse_misplaced_front_matter(plain)
        return 0
    lines_above = plain.count("\n", 0, opening.start())
    closing = _CLOSING.search(plain, opening.end())
    if not closing:
        raise InputError("the front matter is never closed; end it with a line of ---", line=lines_above + 1)
    layout.front = opening.end(), closing.start()
    try:
        entries = read_entries(plain_spaces(layout.text[slice(*layout.front)]))
    except InputError as error:
        raise InputError(error.reason, line=error.line and error.line + lines_above) from None
    layout.entries = {name: entries[key] for key, name in _names_of(tuple(entries)).items()}
    return closing.end()


def _refuse_misplaced_front_matter(plain: str) -> None:
    """Refuse front matter below other text. Below a section's heading or a fence, it is only a quotation."""
    found = _MISPLACED.search(plain)
    if found and not re.search("\n## |```|~~~", f"\n{plain[: found.start()]}"):
        line = plain.count("\n", 0, found.start()) + 1
        raise InputError("the front matter must come first; move the text above it, or put that in <!-- -->", line=line)


def _read_body(layout: Layout, plain: str, start: int, find_boundaries: _BoundaryFinder) -> None:
    headings: list[tuple[str, int, int]] = []
    above_title: Span | None = None
    comments_end = start + len(plain[start : after_comments(plain, start)].rstrip())
    for mark, rest, begin, end in find_boundaries(plain, comments_end):
        if layout.text[end - 1 : end] == "\r":
            end -= 1  # `plain` has a space there, but it is a part of the line's end.
        if mark == "##":
            headings.append(((rest.rstrip("#: ") or rest)[:MAX_NAME], begin, end))
            if len(headings) > MAX_ITEMS:
                raise InputError(f"it has more sections than the limit of {MAX_ITEMS:,}")
        elif mark == "#" and not headings and not layout.heading:
            layout.heading, layout.heading_text = (begin, end), rest
            if plain[comments_end:begin].strip():
                above_title = start, begin
            start = end
        elif mark == sections.BLOCK_START:
            layout.block = layout.block or (begin, end)

    begins = [*(begin for _, begin, _ in headings), len(plain)]
    written = {heading.casefold() for heading, _, _ in headings}
    for (heading, begin, end), stop in zip(headings, begins[1:], strict=True):
        name = sections.HEADINGS.get(heading.casefold(), heading)
        # `Summary` stands for Description only if no other section does.
        is_synonym = name.casefold() != heading.casefold()
        if is_synonym and (name.casefold() in written or SECTION + name in layout.bodies):
            name = heading
        name = _unused(name, layout)
        layout.bodies[name], layout.starts[name] = (end, stop), begin

    # Text under no heading is kept too, and goes in front.
    if plain[start : begins[0]].strip():
        name = DESCRIPTION
        if DESCRIPTION in layout.bodies:
            name = _unused("Introduction", layout)
        layout.bodies = {name: (start, begins[0])} | layout.bodies
    if above_title:
        layout.bodies = {_unused("Preamble", layout): above_title} | layout.bodies


def _unused(heading: str, layout: Layout) -> str:
    """Name a section: a second Fix is `Fix (2)`, whichever other sections come and go."""
    name, number = SECTION + heading, 1
    while name in layout.bodies:
        number += 1
        name = f"{SECTION}{heading} ({number})"
    return name


def split_heading(heading: str, public_id: str) -> tuple[str, str]:
    """Split a first-level heading into the id that it leads with, if any, and the title."""
    if not public_id:
        found = _LEADING_ID.match(heading)
        if found:
            return found[1], heading[found.end() :]
        return "", heading

    rest = heading
    if not public_id.startswith("["):
        rest = heading.lstrip("[")  # As in `[bug-8] Names are cut`.
    if rest.casefold().startswith(public_id.casefold()):
        separator = _AFTER_ID.match(rest[len(public_id) :])
        if separator:
            return public_id, rest[len(public_id) + separator.end() :]
    return "", heading


def read_markdown(text: str, name: str) -> Record:
    refuse_unfinished_merge(text.removeprefix(BOM))
    return read_stored(text, name)


def read_stored(text: str, name: str) -> Record:
    """Read a text that was accepted once, even if it would be refused today."""
    return record_of(read_layout(text), text, name)


def record_of(layout: Layout, text: str, name: str) -> Record:
    warnings: list[str] = []
    if layout.front:
        warnings += warn_of_comments(plain_spaces(layout.text[slice(*layout.front)]), layout.entries)
    values = read_values({key: entry.value for key, entry in layout.entries.items()}, warnings)
    public_id = values.pop("id", "") or _implied_id(layout, PurePath(name).stem)
    if not layout.text.strip():
        raise InputError("the file is empty; restore it or delete it")
    _, in_heading = split_heading(layout.heading_text, public_id)
    title = values.get("title") or " ".join(in_heading.split())
    if title:
        values["title"] = title
    for section in layout.bodies:
        written = layout.body(section)
        if not written.isspace() and (body := sections.trim(tidy(written))):
            values[section] = body
    return Record(ids.checked(public_id), values, text, warnings)


def read_sections(text: str) -> dict[str, str]:
    """Split Markdown that is only a body by heading. What stands above the first heading is the description."""
    # Below a title of its own, the text can have neither front matter nor a title to be taken away.
    text = f"# Title\n\n{tidy(text)}"
    layout = Layout(text)
    _read_body(layout, plain_spaces(text), 0, sections.find_boundaries)
    return {name.removeprefix(SECTION): sections.trim(layout.body(name)) for name in layout.bodies}


def _implied_id(layout: Layout, stem: str) -> str:
    in_heading, _ = split_heading(layout.heading_text, "")
    in_name = re.match(rf"{ids.PATTERN}|(?i:bug)?[0-9]+(?![0-9A-Za-z]|-[0-9])", stem)
    # "UTF-8 names are cut" is a title, while "bug-8: Names are cut" leads with an id.
    is_marked = in_heading and not re.match(r"\s+\w", layout.heading_text[len(in_heading) :])
    public_id = in_heading
    if in_name and not is_marked:
        public_id = in_name[0]
    has_our_keys = any(key in layout.entries for key in KEYS)
    has_our_sections = any(SECTION + name in layout.starts for name in sections.NAMES)
    if public_id and (has_our_keys or has_our_sections or public_id.casefold().startswith("bug")):
        return public_id
    if "status" in layout.entries and not re.search("(?i)readme|template", stem):
        return stem
    if re.match(r'\s*(?:\[\s*)?\{\s*"', layout.text):
        raise NotARecordError("not a bug record: if it is a log, its name must end in .json")
    if public_id:
        raise NotARecordError(f"not a bug record: if it is {public_id}, give it front matter with `status: open`")
    raise NotARecordError("not a bug record: no id in its front matter, its heading or its name")

"""Writes a record as Markdown: the smallest change to its file, or anew in the team's form."""

import re

from scenarios.errors import InputError, RefusedError
from scenarios.records import sections
from scenarios.records.fields import EXTRA, KEYS, LISTS, SECTION, UNKNOWN, Values, label_of, with_prefix
from scenarios.records.front_matter import rewrite, write_value
from scenarios.records.markdown import BOM, Layout, read_layout, read_stored, record_of, split_heading

_VERIFICATION = SECTION + "Verification"
_SECTION_ORDER = [SECTION + name for name in sections.NAMES]
_EMPTY: Values = {
    "status": UNKNOWN,
    "severity": UNKNOWN,
    "legacy": False,
    "occurrences": 0,
    "gitea_issue": None,
}
_ONLY_WHEN_SET = (
    *("gitea_issue", "gitea_synced_status", "assignee", "scenarios", "tests", "occurrences", "duplicate_of"),
    "fixed_by",
)

Edit = tuple[int, int, str]


class NoSmallEditError(RefusedError):
    """A change cannot be written without disturbing the rest of the file."""


def _value(values: Values, name: str) -> object:
    if name in values:
        return values[name]
    if name in LISTS:
        return []
    return _EMPTY.get(name, "")


def _block(signoffs: str) -> str:
    if not signoffs:
        return ""
    return f"{sections.BLOCK_START}\n{sections.defuse(signoffs.strip())}\n{sections.BLOCK_END}"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _heading(public_id: str, values: Values) -> str:
    if "title" in values:
        return f"# {public_id}: {values['title']}"
    return f"# {public_id}"


def lay_out(public_id: str, values: Values, block: str = "") -> str:
    front: Values = {"id": public_id}
    front |= {key: _value(values, key) for key in KEYS if key in values or key not in _ONLY_WHEN_SET}
    for key, value in with_prefix(values, EXTRA).items():
        # A log may hold keys that differ only in letter case, which front matter may not.
        while key.casefold() in map(str.casefold, front):
            key += "_"
        front[key] = value
    lines = [f"{write_value(key, plain=True)}: {write_value(value)}" for key, value in front.items()]
    parts = ["\n".join(["---", *lines, "---"]), _heading(public_id, values)]
    bodies = dict.fromkeys(sections.NAMES, "") | with_prefix(values, SECTION)
    for name, text in bodies.items():
        body = sections.contain(text)
        if name == "Verification":
            body = _paragraphs(body, block)
        if not body and values.get("legacy"):
            body = sections.NOT_RECORDED
        parts.append(f"## {name}\n{body}".rstrip())
    return _paragraphs(*parts) + "\n"


def write_markdown(
    public_id: str, values: Values, base: str = "", name: str = "", signoffs: str = "", may_lay_out: bool = False
) -> str:
    """Write a record as Markdown, changing as little of its file as possible.

    `base` is the text of the record's file, called `name`. Without `signoffs`, a block in it stays. `may_lay_out` is
    for a text that replaces no file: where no small edit will do, it is laid out anew.
    """
    if not base:
        return lay_out(public_id, values, _block(signoffs))
    layout = read_layout(base)
    old = record_of(layout, base, name)
    old_block = ""
    if layout.block:
        old_block = re.sub(r"\r\n?", "\n", layout.text[slice(*layout.block)])
    block = _block(signoffs) or old_block
    values = _as_filed(values, old.values)
    home = _home_of_block(layout)
    changed = [key for key in old.values | values if old.values.get(key) != values.get(key)]
    if block != old_block and home not in changed:
        changed.append(home)
    if old.id != public_id:
        changed.append("id")
    if not changed:
        return base
    wanted = values | {"id": public_id}
    edits = [
        *_key_edits(layout, wanted, changed),
        *_heading_edits(layout, old.id, old.values.get("title"), wanted, changed),
        *_section_edits(layout, values, changed, block),
    ]
    text = _apply(layout.text, edits)
    if base.startswith(BOM):
        text = BOM + text
    # A fence left open, or YAML of an unusual shape, can make a local edit mean something else.
    if _reads_as(text, name, public_id, values):
        return text
    was_flat = layout.text != base.removeprefix(BOM)
    if may_lay_out or was_flat or base == lay_out(old.id, old.values, old_block):
        return lay_out(public_id, values, block)
    raise NoSmallEditError(
        f"{', '.join(map(label_of, changed))} cannot be written without rewriting the file; close any open code "
        "fence or comment and give each key a line of its own, or make the change by hand, then run sync_bugs"
    )


def _as_filed(values: Values, filed: Values) -> Values:
    """Name unknown keys as the file has them: renamed by `lay_out`, or gone once a proper value took their place."""
    result: Values = {}
    for name, value in values.items():
        if name.startswith(EXTRA) and name not in filed and f"{name}_" in filed and f"{name}_" not in values:
            result[f"{name}_"] = value
        elif not (name.startswith(EXTRA) and name.removeprefix(EXTRA) in values):
            result[name] = value
    return result


def _home_of_block(layout: Layout) -> str:
    """Return the section for the sign-offs, which stay where a person moved them."""
    if layout.block:
        for name, (start, end) in layout.bodies.items():
            if start <= layout.block[0] < end:
                return name
    return _VERIFICATION


def _reads_as(text: str, name: str, public_id: str, values: Values) -> bool:
    try:
        record = read_stored(text, name)
    except InputError:
        return False
    return (record.id, record.values) == (public_id, values)


def _apply(text: str, edits: list[Edit]) -> str:
    """Apply edits to a text. New text gets the line end that the file has."""
    newline = "\n"
    first_line_end = re.search(r"\r\n?|\n", text)
    if first_line_end:
        newline = first_line_end[0]
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new.replace("\n", newline)]
        done = end
    return "".join([*pieces, text[done:]])


def _indent_of(front: str) -> str:
    first_key = re.search(r"(?:^|[\r\n])([ \xa0]*)[^\s#]", front)
    if first_key:
        return first_key[1]
    return ""


def _aliases_of(changed: list[str], layout: Layout, front: str) -> list[str]:
    """List the keys whose value is an alias of one that changes.

    They are spelled out, so that they keep their meaning.
    """
    written = {name: front[entry.start : entry.end] for name, entry in layout.entries.items()}
    aliases: set[str] = set()
    for name in changed:
        aliases.update(f"*{anchor}" for anchor in re.findall(r"&([\w-]+)", written.get(name, "")))
    return [name for name, text in written.items() if text in aliases]


def _key_edits(layout: Layout, values: Values, changed: list[str]) -> list[Edit]:
    start, end = layout.front or (0, 0)
    front = layout.text[start:end]
    indent = _indent_of(front)
    edits, added = [], ""
    for name in dict.fromkeys([*changed, *_aliases_of(changed, layout, front)]):
        if name in layout.entries:
            first, last, new = rewrite(front, layout.entries[name], _value(values, name))
            edits.append((start + first, start + last, new))
        elif name in values and not name.startswith(SECTION) and not (name == "title" and layout.heading):
            key = write_value(name.removeprefix(EXTRA), plain=True)
            added += f"{indent}{key}: {write_value(_value(values, name))}\n"
    if added:
        if not layout.front:
            added = f"---\n{added}---\n\n"
        edits.append((end, end, added))
    return edits


def _heading_edits(
    layout: Layout, old_id: str, old_title: str | None, values: Values, changed: list[str]
) -> list[Edit]:
    if not layout.heading or not {"id", "title"} & set(changed):
        return []
    written_id, title = split_heading(layout.heading_text, old_id)
    # `lead` is what stands before the title.
    if title:
        lead = layout.heading_text.removesuffix(title)
    else:
        lead = f"{layout.heading_text}: "
    if written_id and "id" in changed:
        lead = f"{values['id']}: "
    if "title" not in layout.entries or title == old_title:
        title = values.get("title", "")
    if not title:
        return [(*layout.heading, f"# {values['id']}")]
    # A title that itself starts with an id, or a dash, needs the record's id before it.
    is_mistaken = not lead and "id" not in layout.entries and split_heading(title, "")[0]
    if is_mistaken or split_heading(lead + title, values["id"])[1] != title:
        lead = f"{values['id']}: "
    return [(*layout.heading, f"# {lead}{title}")]


def _rank(section: str) -> int:
    """Return a section's place in the team's order. A section of one's own comes last."""
    if section in _SECTION_ORDER:
        return _SECTION_ORDER.index(section)
    return len(_SECTION_ORDER)


def _section_edits(layout: Layout, values: Values, changed: list[str], block: str) -> list[Edit]:
    edits = []
    names = [name for name in changed if name.startswith(SECTION)]
    for name in sorted(names, key=_rank):
        body = values.get(name, "")
        if name == _home_of_block(layout):
            body = _paragraphs(body, block)
        if name in layout.bodies:
            edits.append(_new_body(layout, name, body))
        else:
            edits.append(_new_section(layout, name, body))
    return edits


def _new_body(layout: Layout, name: str, body: str) -> Edit:
    start, end = layout.bodies[name]
    old = layout.text[start:end]
    filled = sections.trim(old.replace("\r", "\n")) or old.strip()
    if not filled:
        return start, start, f"\n{body}"
    # The blank lines around the text stay as they are.
    end = start + len(old.rstrip())
    return end - len(filled), end, body


def _new_section(layout: Layout, name: str, body: str) -> Edit:
    """Return the edit that adds a section, above the first that comes later in the team's order, or else at the end."""
    section = f"## {name.removeprefix(SECTION)}\n{body}"
    later = _SECTION_ORDER[_rank(name) + 1 :]
    starts = [layout.starts[other] for other in later if other in layout.starts]
    if starts:
        return min(starts), min(starts), f"{section}\n\n"
    end = len(layout.text.rstrip())
    return end, end, f"\n\n{section}"

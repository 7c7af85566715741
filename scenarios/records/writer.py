"""Writes a record as Markdown: the smallest change to its file, or anew in the team's form."""

import re

from scenarios.errors import InputError
from scenarios.records import sections
from scenarios.records.fields import EXTRA, KEYS, LISTS, SECTION, UNKNOWN, Values, with_prefix
from scenarios.records.front_matter import rewrite, write_value
from scenarios.records.markdown import BOM, Layout, read_layout, read_markdown, record_of, split_heading

_VERIFICATION = SECTION + "Verification"
_EMPTY: Values = {
    "status": UNKNOWN,
    "severity": UNKNOWN,
    "legacy": False,
    "occurrences": 0,
    "gitea_issue": None,
}
_ONLY_WHEN_SET = ("gitea_issue", "gitea_synced_status", "assignee", "scenarios", "occurrences")

Edit = tuple[int, int, str]


def _value(values: Values, name: str) -> object:
    return values.get(name, _EMPTY.get(name, [] if name in LISTS else ""))


def _block(signoffs: str) -> str:
    return signoffs and f"{sections.BLOCK_START}\n{sections.defuse(signoffs.strip())}\n{sections.BLOCK_END}"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _heading(public_id: str, values: Values) -> str:
    return f"# {public_id}: {values['title']}" if "title" in values else f"# {public_id}"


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
    blank = sections.NOT_RECORDED if values.get("legacy") else ""
    for name, text in (dict.fromkeys(sections.NAMES, "") | with_prefix(values, SECTION)).items():
        body = _paragraphs(sections.contain(text), block if name == "Verification" else "") or blank
        parts.append(f"## {name}\n{body}".rstrip())
    return _paragraphs(*parts) + "\n"


def write_markdown(public_id: str, values: Values, base: str = "", name: str = "", signoffs: str = "") -> str:
    """`base` is the text of the record's file, called `name`. Without `signoffs`, a block in it stays."""
    if not base:
        return lay_out(public_id, values, _block(signoffs))
    layout = read_layout(base)
    old = record_of(layout, base, name)
    old_block = re.sub(r"\r\n?", "\n", layout.text[slice(*layout.block)]) if layout.block else ""
    block = _block(signoffs) or old_block
    changed = [key for key in old.values | values if old.values.get(key) != values.get(key)]
    if block != old_block and _VERIFICATION not in changed:
        changed.append(_VERIFICATION)
    if old.id != public_id:
        changed.append("id")
    if not changed:
        return base
    wanted = values | {"id": public_id}
    edits = [
        *_heading_edits(layout, old.id, old.values.get("title"), wanted, changed),
        *_section_edits(layout, values, changed, block),
    ]
    text = BOM * base.startswith(BOM) + _apply(layout.text, [*_key_edits(layout, wanted, changed), *edits])
    # YAML anchors or a fence left open can make a local edit mean something else.
    return text if _reads_as(text, name, public_id, values) else lay_out(public_id, values, block)


def _reads_as(text: str, name: str, public_id: str, values: Values) -> bool:
    try:
        record = read_markdown(text, name)
    except InputError:
        return False
    return (record.id, record.values) == (public_id, values)


def _apply(text: str, edits: list[Edit]) -> str:
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new.replace("\n", newline)]
        done = end
    return "".join([*pieces, text[done:]])


def _key_edits(layout: Layout, values: Values, changed: list[str]) -> list[Edit]:
    start, end = layout.front or (0, 0)
    edits, added = [], ""
    for name in changed:
        if entry := layout.entries.get(name):
            first, last, new = rewrite(layout.text[start:end], entry, _value(values, name))
            edits.append((start + first, start + last, new))
        elif not name.startswith(SECTION) and not (name == "title" and layout.heading):
            key = write_value(name.removeprefix(EXTRA), plain=True)
            added += f"{key}: {write_value(_value(values, name))}\n"
    if added:
        edits.append((end, end, added if layout.front else f"---\n{added}---\n\n"))
    return edits


def _heading_edits(
    layout: Layout, old_id: str, old_title: str | None, values: Values, changed: list[str]
) -> list[Edit]:
    if not layout.heading or not {"id", "title"} & set(changed):
        return []
    written_id, title = split_heading(layout.heading_text, old_id)
    lead = layout.heading_text.removesuffix(title) if title else f"{layout.heading_text}: "
    if written_id and "id" in changed:
        lead = f"{values['id']}: "
    if "title" not in layout.entries or title == old_title:
        title = values.get("title", "")
    return [(*layout.heading, f"# {lead}{title}" if title else f"# {lead}".rstrip(": "))]


def _section_edits(layout: Layout, values: Values, changed: list[str], block: str) -> list[Edit]:
    edits, order = [], [SECTION + name for name in sections.NAMES]
    names = [name for name in changed if name.startswith(SECTION)]
    for name in sorted(names, key=lambda name: order.index(name) if name in order else len(order)):
        body = _paragraphs(values.get(name, ""), block if name == _VERIFICATION else "")
        if name in layout.bodies:
            start, end = layout.bodies[name]
            old = layout.text[start:end]
            if kept := sections.trim(old.replace("\r", "\n")) or old.strip():
                # The blank lines around the text stay as they are.
                end = start + len(old.rstrip())
                edits.append((end - len(kept), end, body))
            else:
                edits.append((start, start, f"\n{body}"))
            continue
        section = f"## {name.removeprefix(SECTION)}\n{body}"
        later = order[order.index(name) + 1 :] if name in order else []
        if following := [layout.starts[other] for other in later if other in layout.starts]:
            edits.append((min(following), min(following), f"{section}\n\n"))
        else:
            end = len(layout.text.rstrip())
            edits.append((end, end, f"\n\n{section}"))
    return edits

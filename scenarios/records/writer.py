"""Writes a record as Markdown: the smallest change to its file, or anew in the team's form."""

import re

from scenarios.errors import InputError, RefusedError
from scenarios.records import sections
from scenarios.records.fields import EXTRA, KEYS, LISTS, SECTION, UNKNOWN, Values, label_of, with_prefix
from scenarios.records.front_matter import rewrite, write_value
from scenarios.records.markdown import BOM, Layout, read_layout, read_stored, record_of, split_heading

_VERIFICATION = SECTION + "Verification"
_EMPTY: Values = {
    "status": UNKNOWN,
    "severity": UNKNOWN,
    "legacy": False,
    "occurrences": 0,
    "gitea_issue": None,
}
_ONLY_WHEN_SET = ("gitea_issue", "gitea_synced_status", "assignee", "scenarios", "tests", "occurrences", "duplicate_of")

Edit = tuple[int, int, str]


class NoSmallEditError(RefusedError):
    """A change cannot be written without disturbing the rest of the file."""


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


def write_markdown(
    public_id: str, values: Values, base: str = "", name: str = "", signoffs: str = "", may_lay_out: bool = False
) -> str:
    """`base` is the text of the record's file, called `name`. Without `signoffs`, a block in it stays.

    `may_lay_out` is for a text that replaces no file: where no small edit will do, it is laid out anew.
    """
    if not base:
        return lay_out(public_id, values, _block(signoffs))
    layout = read_layout(base)
    old = record_of(layout, base, name)
    old_block = re.sub(r"\r\n?", "\n", layout.text[slice(*layout.block)]) if layout.block else ""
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
        *_heading_edits(layout, old.id, old.values.get("title"), wanted, changed),
        *_section_edits(layout, values, changed, block),
    ]
    text = BOM * base.startswith(BOM) + _apply(layout.text, [*_key_edits(layout, wanted, changed), *edits])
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
    """Unknown keys as the file has them: renamed by `lay_out`, or gone once a proper value took their place."""
    result: Values = {}
    for name, value in values.items():
        if name.startswith(EXTRA) and name not in filed and f"{name}_" in filed and f"{name}_" not in values:
            result[f"{name}_"] = value
        elif not (name.startswith(EXTRA) and name.removeprefix(EXTRA) in values):
            result[name] = value
    return result


def _home_of_block(layout: Layout) -> str:
    """Sign-offs stay in the section that a person moved them to."""
    at = layout.block[0] if layout.block else -1
    return next((name for name, (start, end) in layout.bodies.items() if start <= at < end), _VERIFICATION)


def _reads_as(text: str, name: str, public_id: str, values: Values) -> bool:
    try:
        record = read_stored(text, name)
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
    front = layout.text[start:end]
    indent = found[1] if (found := re.search(r"(?:^|[\r\n])([ \xa0]*)[^\s#]", front)) else ""
    # An alias of a value that changes is spelled out, so that it keeps its meaning.
    written = {name: front[entry.start : entry.end] for name, entry in layout.entries.items()}
    aliases = {f"*{anchor}" for name in changed for anchor in re.findall(r"&([\w-]+)", written.get(name, ""))}
    edits, added = [], ""
    for name in dict.fromkeys([*changed, *(name for name, text in written.items() if text in aliases)]):
        if entry := layout.entries.get(name):
            first, last, new = rewrite(front, entry, _value(values, name))
            edits.append((start + first, start + last, new))
        elif name in values and not name.startswith(SECTION) and not (name == "title" and layout.heading):
            key = write_value(name.removeprefix(EXTRA), plain=True)
            added += f"{indent}{key}: {write_value(_value(values, name))}\n"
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
    # A title that itself starts with an id, or a dash, needs the record's id before it.
    is_mistaken = not lead and "id" not in layout.entries and split_heading(title, "")[0]
    if title and (is_mistaken or split_heading(lead + title, values["id"])[1] != title):
        lead = f"{values['id']}: "
    return [(*layout.heading, f"# {lead}{title}" if title else f"# {values['id']}")]


def _section_edits(layout: Layout, values: Values, changed: list[str], block: str) -> list[Edit]:
    edits, order = [], [SECTION + name for name in sections.NAMES]
    names = [name for name in changed if name.startswith(SECTION)]
    for name in sorted(names, key=lambda name: order.index(name) if name in order else len(order)):
        body = _paragraphs(values.get(name, ""), block if name == _home_of_block(layout) else "")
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

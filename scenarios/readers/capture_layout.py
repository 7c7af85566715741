"""The parts of a capture whose layout is not on record: log prefixes, headings and `info resource` entries."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.cluster import Cluster, Flag, ValType

_PREFIX = re.compile(
    r"""(?:\s{0,40}(?:
        \[[^\]]{0,60}\]:?
      | (?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{2}\ [\ \d]\d\ )?
        \d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[-+]\d\d:?\d\d)?:?
      | (?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR):?
        (?:\ {1,8}(?!worker|resource)[a-z][\w.-]{0,40}:(?=\s+\S))?
      | (?!(?i:resource|worker)\ )(?:[\w.-]{1,60}\ )?[\w.-]{1,60}\[\d{1,9}\]:
      | [\w./-]{1,80}\.c:\d{1,6}:?
      | [\w.-]{1,60}\ {1,20}\|
      | >
    )(?=\s|$)){1,8}\ ?""",
    re.VERBOSE,
)
_KEYWORD = re.compile(r"(?:^|[\s=#*(\[-])(worker|host|hostname|node|name)(?:\s*[=:]\s*|\s+)([^\s=]+)(?=\s|$)", re.I)
_NOT_NAMES = frozenset({"resources", "values", "workers", "metrics", "consumables", "load", "all"})
_RESOURCE = re.compile(r"(?:^|\s)resource\s+(\S+):(?=\s|$)|^(?:resource|name)(?:\s*[=:]\s*|\s+)([^\s=]+)", re.I)
_KEYS = r"desc(?:ription)?|valtype|type(?=\s*[=:]\s*(?:xce_val_)?(?:numeric|string|boolean)\b)|flags|interval"
_FIELD = re.compile(rf"""(?:^|(?<=[\s,(]))(?:({_KEYS})\s*[=:]|(value|total)=)""", re.I)
_DEFINING = re.compile(rf"\b(?:numeric|string|boolean|{'|'.join(Flag)})\b")
_WIDTH = 2000


def without_prefix(line: str) -> str:
    found = _PREFIX.match(line)
    return (line[found.end() :] if found else line).rstrip()


def _bare(token: str, known: Container[str]) -> str:
    """A name less the punctuation around it. Names may hold `:` and `[0]` themselves."""
    for name in (token.removesuffix(":"), token):
        if name in known:
            return name
    name = token.rstrip(":,;").strip("\"'`()")
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name


class Heading(NamedTuple):
    name: str
    keyword: str
    known: bool

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        return self.known, bool(self.keyword), any(character.isdigit() for character in self.name)

    def outranks(self, earlier: "Heading") -> bool:
        """Of several lines above a worker's values that might name it, which one does."""
        return (bool(self.keyword) and self.keyword == earlier.keyword) or self.rank > earlier.rank


def read_heading(line: str, known: Container[str]) -> Heading | None:
    """`Worker pc13v [ok]`, `name=pc13v state=ok`, `=== pc13v ===`, or any line with a known worker's name."""
    line = line[:_WIDTH]
    if (ours := re.fullmatch(r"worker ([^=(\[]+ [^=(\[]+):", line)) and ours[1].split()[0] not in known:
        return Heading(ours[1], "worker", ours[1] in known)
    keyed = [(_bare(found[2], known), found[1].lower()) for found in _KEYWORD.finditer(line)]
    for name, keyword in keyed:
        if name in known:
            return Heading(name, keyword, True)
    if keyed and keyed[0][0] and keyed[0][0].lower() not in _NOT_NAMES:
        return Heading(*keyed[0], False)
    for token in re.split(r"[\s=]+", line):
        if (name := _bare(token, known)) in known:
            return Heading(name, "", True)
    words = (without_prefix(line) or line).strip(" \t=-*#").split()
    if words and "=" not in words[0] and all("=" in word or word[0] in "[(" for word in words[1:]):
        name = _bare(words[0], known)
        if re.match(r"[^\W\d]", name) and name.lower() not in _NOT_NAMES:
            return Heading(name, "", False)
    return None


@dataclass(slots=True)
class Entry:
    """What `info resource` said of one resource. `body` is its `value=` or `total=` part, if it has one."""

    line: int
    name: str
    lines: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    body: str = ""
    points_to_workers: bool = False

    @property
    def valtype(self) -> ValType | None:
        text = self.fields.get("valtype", "").lower()
        return next((valtype for valtype in ValType if valtype in text), None)

    @property
    def flags(self) -> frozenset[Flag] | None:
        if "flags" not in self.fields or re.match(r"\d", self.fields["flags"]):
            return None
        words = set(re.findall(r"[A-Z_]+", self.fields["flags"].upper().replace("XCE_RESF_", "")))
        return frozenset(flag for flag in Flag if flag in words)

    @property
    def described(self) -> bool:
        """Whether it has more of the definition than the `valtype=` that old builds printed too."""
        return bool(self.fields.keys() - {"valtype"})


def _entry_name(text: str, cluster: Cluster, target: str | None) -> str:
    """`target` is what `info resource` was asked for; with no such command, only the known shape counts."""
    known = cluster.definitions_by_name
    field_at = found.start() if (found := _FIELD.search(text)) else len(text)
    if (found := _RESOURCE.search(text)) and (found.start() < field_at) and (found[1] or target):
        name = found[1] or _bare(found[2], known)
        return name if found[1] or name in known or name == target or target == "all" else ""
    if target is None or not field_at:
        return ""
    words = [_bare(word, known) for word in text[:field_at].strip(" =-*#|").split()]
    if target != "all":
        return target if target in words else ""
    return words[0] if words and (words[0] in known or (len(words) > 1 and _DEFINING.search(text))) else ""


def read_resource_line(
    number: int, line: str, entry: Entry | None, cluster: Cluster, target: str | None
) -> Entry | None:
    """Add a line to `entry`, or start the next entry with it. None if it is no part of either."""
    text = without_prefix(line).strip()
    name = _entry_name(text[:_WIDTH], cluster, target)
    again = entry is not None and name == entry.name and not text.startswith("resource ")
    if name and not again and not (entry and "info worker" in text and not _RESOURCE.match(text)):
        entry, understood = Entry(number, name), True
    elif entry is None:
        return None
    else:
        understood = False
    rest = text
    while found := _FIELD.search(rest, 0, _WIDTH):
        understood = True
        if found[2]:
            entry.body, _, rest = rest[found.start() :].partition(" valtype=")
            if rest:
                entry.fields["valtype"] = rest.split(" ")[0]
            break
        key = {"description": "desc", "type": "valtype"}.get(found[1].lower(), found[1].lower())
        if key in entry.fields:
            break
        entry.fields[key], rest = _field_value(rest[found.end() :].lstrip(), key == "desc" and rest is text)
    if "info worker" in text and "info worker" not in entry.fields.get("desc", ""):
        entry.points_to_workers = understood = True
    elif text == "no value in the shared pool":
        understood = True
    if understood and len(entry.lines) < 20:
        entry.lines.append(text)
    return entry if understood else None


def _field_value(text: str, free_text: bool) -> tuple[str, str]:
    """A field's text and what follows it. A description that has no quotes may hold anything."""
    if quoted := re.match(r"""(["'])(.*?)\1(?=[\s,]|$)""", text[:_WIDTH]):
        return quoted[2], text[quoted.end() :]
    following = re.search(r"\bvaltype=", text) if free_text else _FIELD.search(text, 0, _WIDTH)
    end = following.start() if following else len(text)
    return text[:end].strip(" ,"), text[end:]

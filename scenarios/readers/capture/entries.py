"""What `info resource` printed, in a layout that is not on record."""

import re
from dataclasses import dataclass, field

from scenarios.cluster import Cluster, Flag, ValType
from scenarios.cluster.definitions import KNOWN_UNITS
from scenarios.formatters.commands import ALL
from scenarios.readers.capture.layout import WIDTH, bare, without_prefix
from scenarios.text import printable

POINTER = "info worker"

_HOST_BASED = frozenset({"type", "model", "cpus", *KNOWN_UNITS})
_RESOURCE = re.compile(r"(?:^|\s)resource\s+(\S+):(?=\s|$)|^(?:resource|name)(?:\s*[=:]\s*|\s+)([^\s=]+)", re.I)
_SPACED = re.compile(r"resource ([^\s=:]+ [^=:]*[^\s=:]):(?=$| \w+=)")
_KEYS = r"desc(?:ription)?|valtype|type(?=\s*[=:]\s*(?:xce_val_)?(?:numeric|string|boolean)\b)|flags|interval"
_FIELD = re.compile(rf"""(?:^|(?<=[\s,;|(\[{{]))(?:({_KEYS})\s*[=:]|(value|total)=)""", re.I)
# A field that is plainly one, even after text that may hold anything.
_SURE_FIELD = re.compile(r"(?<=[\s,;|(\[{])(?:valtype=|desc=|flags=\W?[A-Z]|(?:interval|value|total)=-?\d)")
_NOTE = re.compile(rf"[(\[][^()\[\]]{{0,200}}{POINTER}")
_TOTAL = re.compile(r"\btotal=", re.I)
_COUNT = re.compile(r"total=\d+(?!\d|\.\d)(?!.*available=)", re.I)
_DEFINING = re.compile(rf"\b(?:numeric|string|boolean|{'|'.join(Flag)})\b")
_DENIAL = re.compile(r"(?<!\S)(?:unknown|invalid|undefined|no such|not (?:found|defined|exist)|usage:)(?![\w:-])", re.I)
_OF_THE_LIST = re.compile(rf"^(?:no|none|nothing|only)\s|\sresource(?:s\b|\(s\))|^type \W?{POINTER}", re.I)
_COLUMNS = frozenset(
    {"resource", "name", "type", "valtype", "flags", "value", "used", "desc", "description", "interval"}
)
_NOT_NAMES = _COLUMNS | {ALL, "list", "none", "summary", "definitions", "error", "warning", "note"}


@dataclass(slots=True)
class ResourceEntry:
    """What `info resource` said of one resource. `body` is its `value=` or `total=` part, if it has one."""

    line: int
    name: str
    lines: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    body: str = ""
    points_to_workers: bool = False
    has_total: bool = False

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


def _is_known(name: str, cluster: Cluster) -> bool:
    return name in cluster.definitions_by_name or name in _HOST_BASED


def _text(line: str, cluster: Cluster) -> str:
    """Return a line without its log prefix.

    A resource's name, as in `cpus | numeric` or `[cpus]`, is no part of a prefix.
    """
    text = without_prefix(line).strip()
    if not _RESOURCE.match(text):
        for word in re.finditer(r"\S+", line[: len(line) - len(text)]):
            if _is_known(bare(word[0], ()), cluster):
                return line[word.start() :]
    return text


def _listed_name(lead: str, has_fields: bool, cluster: Cluster) -> str:
    """The resource that a row of `info resource all` starts with. `lead` is what stands before its fields."""
    words = re.sub(r"^\d+[.)]\s", "", lead).strip(" =-*#|([").split()
    name = ""
    if words:
        name = bare(words[0], cluster.definitions_by_name)
    if _is_known(name, cluster):
        return name
    if has_fields and len(words) == 1 and words[0].endswith(":"):
        return name
    if len(words) > 1 and _DEFINING.search(lead) and POINTER not in lead:
        return name
    return ""


def _name_with_spaces(text: str, cluster: Cluster, target: str | None) -> str:
    """Find a resource's name that has spaces in it.

    In `resource scratch disk:` both words are the name, unless only the first is one that we know.
    """
    found = _SPACED.match(text)
    if not found:
        return ""
    name = found[1]
    if name in cluster.definitions_by_name or name == target or not _is_known(name.split()[0], cluster):
        return name
    return ""


def _entry_name(text: str, field_at: int, cluster: Cluster, target: str | None) -> str:
    """Return the resource whose description starts on this line, or "".

    `target` is what `info resource` was asked for; with no such command, only the known shape counts.
    """
    known = cluster.definitions_by_name
    spaced = _name_with_spaces(text, cluster, target)
    if spaced:
        return spaced

    lead = text[:field_at]
    found = _RESOURCE.search(text)
    # Its first group is the known shape, `resource NAME:`; its second a looser one, such as `name=NAME`.
    if found and found.start() < field_at and (found[1] or target):
        name = found[1] or bare(found[2], known)
        if name != ALL and (found[1] or name == target):
            return name
    elif target == ALL:
        name = _listed_name(lead, field_at < len(text), cluster)
    elif target and any(bare(word, known) == target for word in lead.strip(" =-*#|").split()):
        return target
    else:
        return ""

    # A list may hold resources that the scenario lacks, but words of its heading are none.
    if _is_known(name, cluster) or (target == ALL and name.lower() not in _NOT_NAMES):
        return name
    return ""


def _says_nothing(text: str, field_at: int, target: str | None) -> bool:
    """Say whether a line describes no resource, though it may hold a name: an error, or a list's heading or footer."""
    if text.startswith("resource ") and text.endswith(":"):
        return False
    if field_at < len(text):
        return target == ALL and bool(_COUNT.match(text, field_at)) and not _RESOURCE.match(text)
    if _DENIAL.search(text) and not re.search(r"host.based|per.host", text, re.I) and not _DEFINING.search(text):
        return True
    words = text.lower().replace("|", " ").split()
    if words and words[0].rstrip(":") in _HOST_BASED - {"type"}:
        return False
    is_header = len(words) > 2 and _COLUMNS.issuperset(words)
    return is_header or (target == ALL and bool(_OF_THE_LIST.search(text)) and not _RESOURCE.match(text))


def read_resource_line(
    number: int, line: str, entry: ResourceEntry | None, cluster: Cluster, target: str | None
) -> ResourceEntry | None:
    """Add a line to `entry`, or start the next entry with it. None if it is no part of either."""
    text = _text(line, cluster)
    start = text[:WIDTH]
    field_at = len(start)
    first_field = _FIELD.search(start)
    if first_field:
        field_at = first_field.start()
    if _says_nothing(start, field_at, target):
        return None
    name = _entry_name(start, field_at, cluster, target)
    if not (name or entry) and target and target != ALL and _TOTAL.search(start):
        name = target  # A total with no name can only be of the resource that was asked for.

    names_it_again = entry is not None and name == entry.name and not text.startswith("resource ")
    if name and not names_it_again:
        entry = ResourceEntry(number, name)
        _add_line(text, entry, cluster)
    elif entry is None or not _add_line(text, entry, cluster):
        return None
    if len(entry.lines) < 20:
        entry.lines.append(text)
    return entry


def _add_line(text: str, entry: ResourceEntry, cluster: Cluster) -> bool:
    """Note what a line says of the entry's resource. False if it says nothing."""
    desc = ""
    if entry.name in cluster.definitions_by_name:
        desc = printable(cluster.definitions_by_name[entry.name].desc)
    has_fields = _read_fields(text, entry, desc)
    # A description may itself hold `total=`.
    has_total = bool(_TOTAL.search(text.replace(entry.fields.get("desc", ""), "", 1)))
    if has_total:
        entry.has_total = True
    if POINTER in text:
        entry.points_to_workers = True
    return has_fields or has_total or POINTER in text or text == "no value in the shared pool"


def _read_fields(text: str, entry: ResourceEntry, desc: str) -> bool:
    """Whether the line has any. `desc` is the scenario's description, which is never taken apart."""
    rest = text
    seen: set[str] = set()
    while found := _FIELD.search(rest, 0, WIDTH):
        key = (found[1] or "value").lower()
        key = {"description": "desc", "type": "valtype"}.get(key, key)
        if key in entry.fields or key in seen:
            return True
        seen.add(key)
        if key == "value":
            entry.body, rest = _value_part(rest[found.start() :], entry)
            continue
        following, expected = _FIELD, ""
        if key == "desc":
            expected = desc
            if rest is text and found.start() == 0:
                following = _SURE_FIELD  # A description on a line of its own may hold what looks like a field.
        entry.fields[key], rest = _field_value(rest[found.end() :].lstrip(), following, expected)
    return bool(seen)


def _value_part(text: str, entry: ResourceEntry) -> tuple[str, str]:
    """Split a text into the `value=` or `total=` part that it starts with, and the rest, which begins at a field that
    the entry still lacks.
    """
    for found in _SURE_FIELD.finditer(text, 0, WIDTH):
        key = found[0].partition("=")[0]
        if key not in ("value", "total") and key not in entry.fields:
            return text[: found.start()].rstrip(" ,;|([{"), text[found.start() :]
    return text, ""


def _field_value(text: str, following: re.Pattern[str], expected: str) -> tuple[str, str]:
    """Split off a field's text from what follows it: the next field, or a note that points to the workers."""
    quoted = re.match(r"""(["'])(.*?)\1(?=[\s,]|$)""", text[:WIDTH])
    if quoted:
        return quoted[2], text[quoted.end() :]
    search_from = 0
    if text.startswith(expected):
        search_from = len(expected)
    end = len(text)
    for pattern in (following, _NOTE):
        found = pattern.search(text, search_from, WIDTH)
        if found:
            end = min(end, found.start())
    return text[:end].strip(" ,"), text[end:]

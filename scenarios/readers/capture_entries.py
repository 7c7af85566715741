"""What `info resource` printed, in a layout that is not on record."""

import re
from dataclasses import dataclass, field

from scenarios.cluster import Cluster, Flag, ValType
from scenarios.cluster.definitions import KNOWN_UNITS
from scenarios.formatters.commands import ALL
from scenarios.readers.capture_layout import WIDTH, bare, without_prefix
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
class Entry:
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
    """A line less its log prefix. A resource's name, as in `cpus | numeric` or `[cpus]`, is no part of one."""
    text = without_prefix(line).strip()
    if not _RESOURCE.match(text):
        for word in re.finditer(r"\S+", line[: len(line) - len(text)]):
            if _is_known(bare(word[0], ()), cluster):
                return line[word.start() :]
    return text


def _listed_name(lead: str, has_fields: bool, cluster: Cluster) -> str:
    """The resource that a row of `info resource all` starts with. `lead` is what stands before its fields."""
    words = re.sub(r"^\d+[.)]\s", "", lead).strip(" =-*#|([").split()
    name = bare(words[0], cluster.definitions_by_name) if words else ""
    if _is_known(name, cluster):
        return name
    if has_fields and len(words) == 1 and words[0].endswith(":"):
        return name
    return name if len(words) > 1 and _DEFINING.search(lead) and POINTER not in lead else ""


def _entry_name(text: str, field_at: int, cluster: Cluster, target: str | None) -> str:
    """`target` is what `info resource` was asked for; with no such command, only the known shape counts."""
    known = cluster.definitions_by_name
    if (spaced := _SPACED.match(text)) and (
        spaced[1] in known or spaced[1] == target or not _is_known(spaced[1].split()[0], cluster)
    ):
        return spaced[1]
    if (found := _RESOURCE.search(text)) and (found.start() < field_at) and (found[1] or target):
        name = found[1] or bare(found[2], known)
        if name == target != ALL or _is_known(name, cluster) or (found[1] and name != ALL):
            return name
    elif target == ALL:
        name = _listed_name(text[:field_at], field_at < len(text), cluster)
    else:
        words = text[:field_at].strip(" =-*#|").split()
        return target if target and any(bare(word, known) == target for word in words) else ""
    return name if target == ALL and (_is_known(name, cluster) or name.lower() not in _NOT_NAMES) else ""


def _says_nothing(text: str, field_at: int, target: str | None) -> bool:
    """An error, or a list's heading or footer, may hold a name but describes no resource."""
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
    number: int, line: str, entry: Entry | None, cluster: Cluster, target: str | None
) -> Entry | None:
    """Add a line to `entry`, or start the next entry with it. None if it is no part of either."""
    text = _text(line, cluster)
    start = text[:WIDTH]
    field_at = found.start() if (found := _FIELD.search(start)) else len(start)
    if _says_nothing(start, field_at, target):
        return None
    name = _entry_name(start, field_at, cluster, target)
    if not (name or entry) and target and target != ALL and _TOTAL.search(start):
        name = target
    again = entry is not None and name == entry.name and not text.startswith("resource ")
    understood = bool(name) and not again
    if understood:
        entry = Entry(number, name)
    elif entry is None:
        return None
    definition = cluster.definitions_by_name.get(entry.name)
    understood |= _read_fields(text, entry, printable(definition.desc) if definition else "")
    if _TOTAL.search(text.replace(entry.fields.get("desc", ""), "", 1)):
        entry.has_total = understood = True
    if POINTER in text:
        entry.points_to_workers = understood = True
    understood |= text == "no value in the shared pool"
    if understood and len(entry.lines) < 20:
        entry.lines.append(text)
    return entry if understood else None


def _read_fields(text: str, entry: Entry, desc: str) -> bool:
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
            rest = rest[found.start() :]
            ends = (each for each in _SURE_FIELD.finditer(rest, 0, WIDTH) if each[0][:5] not in ("value", "total"))
            end = next((each.start() for each in ends if each[0].partition("=")[0] not in entry.fields), None)
            entry.body, rest = (rest, "") if end is None else (rest[:end].rstrip(" ,;|([{"), rest[end:])
        else:
            following = _SURE_FIELD if key == "desc" and rest is text and not found.start() else _FIELD
            expected = desc if key == "desc" else ""
            entry.fields[key], rest = _field_value(rest[found.end() :].lstrip(), following, expected)
    return bool(seen)


def _field_value(text: str, following: re.Pattern[str], expected: str) -> tuple[str, str]:
    """A field's text and what follows it: the next field, or a note that points to the workers."""
    if quoted := re.match(r"""(["'])(.*?)\1(?=[\s,]|$)""", text[:WIDTH]):
        return quoted[2], text[quoted.end() :]
    skipped = len(expected) if text.startswith(expected) else 0
    ends = [found.start() for pattern in (following, _NOTE) if (found := pattern.search(text, skipped, WIDTH))]
    end = min(ends, default=len(text))
    return text[:end].strip(" ,"), text[end:]

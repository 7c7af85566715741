"""The parts of a capture whose layout is not on record: log prefixes and headings."""

import re
from collections.abc import Container
from itertools import islice
from typing import NamedTuple

WIDTH = 2000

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
_LEVEL = r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR)\b"
# The parts of a prefix. Those in a named group change from line to line.
_PART = re.compile(
    rf"""(?P<number>\d+(?:[.,]\d+)?) | (?P<level>(?i:{_LEVEL})) | (?P<file>[\w./-]{{1,80}}\.c\b)
      | (?P<date>\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM)\b)
      | [^\W\d]+ | \S""",
    re.VERBOSE,
)

Shape = tuple[str, ...]


def without_prefix(line: str) -> str:
    """Strip anything that looks like a log prefix from a line.

    That may be content, so a baseline uses `without_shape`.
    """
    found = _PREFIX.match(line)
    if found:
        line = line[found.end() :]
    return line.rstrip()


def _kind(part: re.Match[str]) -> str:
    if part.lastgroup:
        return f"<{part.lastgroup}>"
    return part[0]


def shape_of(prefix: str) -> Shape:
    return tuple(map(_kind, _PART.finditer(prefix)))


def without_shape(line: str, shape: Shape) -> str:
    """Strip a prefix of just this shape, if the line has one."""
    parts = list(islice(_PART.finditer(line), len(shape)))
    if shape and tuple(map(_kind, parts)) == shape:
        line = line[parts[-1].end() :].removeprefix(" ")
    return line.rstrip()


def bare(token: str, known: Container[str]) -> str:
    """Strip the punctuation around a name. Names may hold `:` and `[0]` themselves."""
    for name in (token.removesuffix(":"), token):
        if name in known:
            return name
    name = token.rstrip(":,;").strip("\"'`()")
    if name.startswith("[") and name.endswith("]"):
        return name[1:-1]
    return name


class Heading(NamedTuple):
    """A line that may name the worker whose values follow.

    `lead` is the shape of what stands before the name; `prose` counts the signs of a sentence or a log message.
    """

    name: str
    keyword: str
    known: bool
    lead: Shape
    decorated: bool
    prose: int

    @property
    def sure(self) -> bool:
        return self.known or bool(self.keyword)

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        return self.known, bool(self.keyword), any(character.isdigit() for character in self.name)

    def only_mentions(self, other: "Heading | None") -> bool:
        """Whether, beside another heading, this line merely speaks of a worker."""
        return other is not None and other.sure and self.lead != other.lead and self.prose > other.prose

    def outranks(self, earlier: "Heading") -> bool:
        """Say whether this line, rather than an earlier one above the same values, names the worker."""
        if self.lead == earlier.lead and (self.sure or self.decorated):
            return True
        same_keyword = bool(self.keyword) and self.keyword == earlier.keyword
        return same_keyword or earlier.only_mentions(self) or self.rank > earlier.rank


def _heading(line: str, start: int, name: str, keyword: str, known: Container[str]) -> Heading:
    """Build a line's heading, counting its signs of prose.

    `start` is where the keyword, or else the name, is to be looked for.
    """
    at = line.find(name, start + len(keyword))
    before, after = line[:start], line[at + len(name) :]
    decoration = without_prefix(before).strip()
    signs_of_prose = (
        re.search(_LEVEL, before),  # A log level.
        re.search(r"[^\W\d]", decoration),  # Words before the name.
        re.match(r"[\s:,'\"]+[^\W\d]+(?![\w=:])", after),  # A plain word after it.
    )
    prose = sum(1 for sign in signs_of_prose if sign)
    return Heading(name, keyword, name in known, shape_of(line[:at]), bool(decoration), prose)


def read_heading(line: str, known: Container[str]) -> Heading | None:
    """Read a line as a worker's heading: `Worker pc13v [ok]`, `name=pc13v state=ok`, `=== pc13v ===`, or any line with
    a known worker's name.
    """
    line = line[:WIDTH]
    return (
        _name_with_spaces(line, known)
        or _name_after_keyword(line, known)
        or _known_name_anywhere(line, known)
        or _name_alone(line, known)
    )


def _name_with_spaces(line: str, known: Container[str]) -> Heading | None:
    found = re.fullmatch(r"worker ([^=(\[]+ [^=(\[]+):", line)
    if found and found[1].split()[0] not in known:
        return _heading(line, 0, found[1], "worker", known)
    return None


def _name_after_keyword(line: str, known: Container[str]) -> Heading | None:
    """Find a known name after any keyword of the line, or else take whatever follows the first keyword."""
    keyed = [(found.start(1), bare(found[2], known), found[1].lower()) for found in _KEYWORD.finditer(line)]
    for start, name, keyword in keyed:
        if name in known:
            return _heading(line, start, name, keyword, known)
    if keyed:
        start, name, keyword = keyed[0]
        if name and name.lower() not in _NOT_NAMES:
            return _heading(line, start, name, keyword, known)
    return None


def _known_name_anywhere(line: str, known: Container[str]) -> Heading | None:
    for token in re.finditer(r"[^\s=]+", line):
        name = bare(token[0], known)
        if name in known:
            return _heading(line, token.start(), name, "", known)
    return None


def _name_alone(line: str, known: Container[str]) -> Heading | None:
    """Find a name that stands as one word, with nothing beside it but decoration, `key=value` pairs and remarks in
    brackets.
    """
    text = without_prefix(line) or line
    words = text.strip(" \t=-*#").split()
    if words and "=" not in words[0] and all("=" in word or word[0] in "[(" for word in words[1:]):
        name = bare(words[0], known)
        if re.match(r"[^\W\d]", name) and name.lower() not in _NOT_NAMES:
            return _heading(line, line.rfind(text) + text.find(words[0]), name, "", known)
    return None

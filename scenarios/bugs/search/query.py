"""The syntax of the search box. Any text is a query; what cannot be understood gets a hint."""

import re
from dataclasses import dataclass

from scenarios.text import storable

MAX_LENGTH = 1000
MAX_TERMS = 24

_TERM = re.compile(
    r"""
    # Two dashes start a flag, which is text.
    (-(?=[^\s-]))?
    # Neither std::sort, C:\src nor https://host has a key, but file:/src has.
    (?:((?i:file)(?=:(?!:|//))|[A-Za-z_]+(?=:(?![:/\\]))):)?
    (?:"((?:[^"]|"{2})*)"?|“([^"”]*)["”]?|(\S*))
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Term:
    key: str
    value: str
    negated: bool = False
    quoted: bool = False

    def __str__(self) -> str:
        text = self.value
        if self.quoted:
            doubled = text.replace('"', '""')
            text = f'"{doubled}"'
        if self.key:
            text = f"{self.key}:{text}"
        if self.negated:
            text = f"-{text}"
        return text

    @classmethod
    def filter(cls, key: str, value: str) -> "Term":
        needs_quotes = bool(re.search(r'[\s,"“]|^[:/\\#@]', value)) or cls(key, value).means_me(value)
        return cls(key, value, quoted=needs_quotes)

    def means_me(self, value: str) -> bool:
        """Whether one of its values stands for whoever asks. In quotes, it is someone who is called "me"."""
        return self.key in ("assignee", "watcher") and not self.quoted and value.lower() in ("me", "@me")

    @property
    def values(self) -> list[str]:
        """Split the value at its commas: `status:open,fixed` means either."""
        if self.quoted:
            return [self.value]
        return [part for part in self.value.split(",") if part][:MAX_TERMS]


def parse(text: str) -> list[Term]:
    terms = []
    for minus, key, quoted, curly, bare in _TERM.findall(storable(text[:MAX_LENGTH])):
        value = quoted.replace('""', '"') or curly or bare
        if key or value:
            terms.append(Term(key.lower(), value, negated=bool(minus), quoted=bool(quoted or curly)))
    return list(dict.fromkeys(terms))


def unparse(terms: list[Term]) -> str:
    return " ".join(map(str, terms))

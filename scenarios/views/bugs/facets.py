"""The links beside the list, each of which is the present search with one filter more or less."""

from dataclasses import dataclass
from html import escape
from urllib.parse import quote_plus

from django.utils.safestring import SafeString

from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN
from scenarios.search.query import Term, unparse
from scenarios.search.results import Facets

_SHOWN = 8
_ORDER = {word: rank for rank, word in enumerate((*STATUSES, *SEVERITIES, UNKNOWN))}


@dataclass
class Links:
    terms: list[Term]
    # The order that was asked for, as "&sort=id", which every link keeps.
    suffix: str

    def _to(self, terms: list[Term]) -> str:
        return f"?q={quote_plus(unparse(terms), safe=':')}{self.suffix}"

    def removals(self) -> list[tuple[str, str]]:
        return [(str(term), self._to([each for each in self.terms if each != term])) for term in self.terms]

    def facets(self, facets: Facets) -> dict[str, list[SafeString]]:
        groups = {}
        for key in ("status", "severity", "verification", "component", "assignee", "tag"):
            counts = facets.counts[key].most_common(_SHOWN)
            if key in ("status", "severity"):
                counts.sort(key=lambda item: _ORDER.get(item[0], len(_ORDER)))
            if counts:
                groups[key] = [self._toggle(Term.filter(key, word), count) for word, count in counts]
        return groups

    def _toggle(self, term: Term, count: int) -> SafeString:
        others = [each for each in self.terms if str(each).casefold() != str(term).casefold()]
        active = len(others) < len(self.terms)
        href, current = self._to(others if active else [*others, term]), ' aria-current="true"' * active
        return SafeString(
            f'<a href="{escape(href)}" data-swap{current}><span class="clip">{escape(term.value)}</span>'
            f"<span>{count:,}</span></a>"
        )

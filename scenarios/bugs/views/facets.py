"""The links of the list, each of which is the present search with one thing changed."""

from dataclasses import dataclass
from html import escape
from urllib.parse import quote_plus

from django.utils.safestring import SafeString

from scenarios.bugs.search.filters import COLUMNS
from scenarios.bugs.search.query import Term, unparse
from scenarios.bugs.search.results import FACET_VALUES, SORTS, Facets
from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN

_ORDER = {word: rank for rank, word in enumerate((*STATUSES, *SEVERITIES, UNKNOWN))}


def suffix_for(sort: str, is_grouped: bool) -> str:
    """Write the part of a list's address that follows its query."""
    suffix = ""
    if sort in SORTS:
        suffix += f"&sort={sort}"
    if is_grouped:
        suffix += "&group=kind"
    return suffix


def address_of(query: str, suffix: str) -> str:
    return f"?q={quote_plus(query, safe=':')}{suffix}"


@dataclass
class Links:
    terms: list[Term]
    # From `suffix_for`. Every link keeps the order and the grouping that were asked for.
    suffix: str

    def _to(self, terms: list[Term]) -> str:
        return address_of(unparse(terms), self.suffix)

    def removals(self) -> list[tuple[str, str]]:
        return [(str(term), self._to([each for each in self.terms if each != term])) for term in self.terms]

    def facets(self, facets: Facets) -> dict[str, SafeString]:
        """Give the links of each facet as one text, since a template takes far longer to loop over them."""
        groups = {}
        for key in ("file", "status", "severity", "verification", "component", "assignee", "tag"):
            counts = facets.counts[key].most_common(FACET_VALUES) if key in facets.counts else []
            if key in ("status", "severity"):
                counts.sort(key=lambda item: _ORDER.get(item[0], len(_ORDER)))
            if counts:
                groups[key] = SafeString("".join(self._toggle(Term.filter(key, word), count) for word, count in counts))
        return groups

    def _toggle(self, term: Term, count: int) -> SafeString:
        """Draw a link to just the bugs that were counted; or, if the list is those already, to the list without it."""
        text = str(term).casefold()
        if term.key in COLUMNS:
            # Beside another value of the same key, it would widen the list.
            replaced = [each for each in self.terms if each.key == term.key and not each.negated]
        else:
            replaced = [each for each in self.terms if str(each).casefold() == text]
        others = [each for each in self.terms if each not in replaced]
        is_active = {str(each).casefold() for each in replaced} == {text}
        if is_active:
            href, current = self._to(others), ' aria-current="true"'
        else:
            href, current = self._to([*others, term]), ""
        label = term.value
        if term.key == "file":
            label = label.rpartition("/")[2]
            current += f' title="{escape(term.value)}"'
        return SafeString(
            f'<a href="{escape(href)}" data-swap{current}><span class="clip">{escape(label)}</span>'
            f"<span>{count:,}</span></a>"
        )

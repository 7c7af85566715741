"""Running a query: the bugs that match, in order, with facets and snippets."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, Value, When

from scenarios.bugs.models import Bug, BugTerm
from scenarios.bugs.search import index, reads
from scenarios.bugs.search.filters import COLUMNS, FILTERS, condition_for
from scenarios.bugs.search.hints import unused_values
from scenarios.bugs.search.query import MAX_LENGTH, MAX_TERMS, Term, parse
from scenarios.bugs.search.words import Phrase
from scenarios.errors import InputError
from scenarios.records import ids
from scenarios.records.fields import SEVERITIES, STATUSES
from scenarios.text import quoted, suggest

# Runs of text, each with whether it matched.
Marked = tuple[tuple[str, bool], ...]
_SEARCHED_FOR_A_SNIPPET = 200_000
# How many characters a snippet has on each side of its match.
_SNIPPET_BEFORE = 60
_SNIPPET_AFTER = 130
# How many values of a facet are shown.
FACET_VALUES = 8


def _by_rank(column: str, words: tuple[str, ...]) -> Case:
    """Make an ordering that follows `words`, with any other word last."""
    ranks = [When(Q((column, word)), then=Value(rank)) for rank, word in enumerate(words)]
    return Case(*ranks, default=Value(len(words)))


_NEWEST = ("-reported", "-sort_key")
# Only for a list that is grouped by kind.
LARGEST = "largest"
RISK = "risk"
SORTS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "best": ("Best match", _NEWEST),
    "newest": ("Newest", _NEWEST),
    "oldest": ("Oldest", ("reported", "sort_key")),
    "id": ("Id, rising", ("sort_key",)),
    "-id": ("Id, falling", ("-sort_key",)),
    "severity": ("Severity", (_by_rank("severity", SEVERITIES), *_NEWEST)),
    "status": ("Status", (_by_rank("status", STATUSES), *_NEWEST)),
    "seen": ("Last seen", ("-last_seen", "-sort_key")),
    "occurrences": ("Most often seen", ("-occurrences", *_NEWEST)),
    RISK: ("Risk", ("-risk", *_NEWEST)),
    LARGEST: ("Largest kind", _NEWEST),
}


@dataclass
class Facets:
    total: int
    counts: dict[str, Counter[str]]


def _in_any_case(counts: Counter[str]) -> Counter[str]:
    """Count `CLI` and `cli` together, under the commoner spelling, since a filter takes them alike."""
    spellings: dict[str, str] = {}
    together: Counter[str] = Counter()
    for word, count in counts.most_common():
        commonest = spellings.setdefault(word.lower(), word)
        together[commonest] += count
    return together


class Search:
    def __init__(self, text: str, sort: str = "", is_grouped: bool = False, *, me: str = "") -> None:
        """Read a query. `me` is the account of whoever asks, for `assignee:me`."""
        self.me = me
        terms = parse(text)
        self.terms = terms[:MAX_TERMS]
        self.hints: list[str] = []
        if len(terms) > MAX_TERMS or len(text) > MAX_LENGTH:
            self.hints.append(f"only the first {MAX_TERMS} terms and {MAX_LENGTH:,} characters are used")
        self.phrases: list[Phrase] = []
        self.condition = self._read_terms()
        self.is_grouped = is_grouped
        self.sort = sort if sort in self.sorts else self.sorts[0]

    @property
    def sorts(self) -> list[str]:
        """List the orders that the search can have, its default first."""
        sorts = [name for name in SORTS if name not in ("best", LARGEST)]
        if self.is_grouped:
            sorts.insert(0, LARGEST)
        if self.phrases:
            sorts.insert(0, "best")
        return sorts

    def all_hints(self, count: int) -> list[str]:
        """Give the `hints` about its text, and those about values that no bug has. `count` is that of its matches."""
        return self.hints + unused_values(self.terms, found_nothing=count == 0)

    def _read_terms(self) -> Q:
        condition, either = Q(), defaultdict(list)
        for term in self.terms:
            if term.key not in FILTERS:
                condition &= self._read_words(term)
                continue
            try:
                if not term.values:
                    raise InputError(f"{term.key}: needs a value straight after the colon")
                wanted = reduce(or_, (self._read_value(term, value) for value in term.values))
            except InputError as error:
                self.hints.append(str(error))
                continue
            if term.negated:
                condition &= ~wanted
            elif term.key in COLUMNS:
                either[term.key].append(wanted)  # A bug has one status, so `status:open status:fixed` means either.
            else:
                condition &= wanted
        for choices in either.values():
            condition &= reduce(or_, choices)
        return condition

    def _read_value(self, term: Term, value: str) -> Q:
        if not term.means_me(value):
            return condition_for(term.key, value, term.quoted)
        if not self.me:
            self.hints.append(f"sign in to use {term.key}:me")
            return Q(pk=0)
        return condition_for(term.key, f"@{self.me}", is_quoted=False)

    def _read_words(self, term: Term) -> Q:
        # "Error: no such file" is text, unless its first word is nearly a filter.
        if term.key:
            near_filter = suggest(term.key, FILTERS)
            if near_filter or term.value:
                advice = near_filter or f"; the filters are {', '.join(FILTERS)}"
                self.hints.append(f"{quoted(term.key)} is not a filter, so it was searched for as text{advice}")
        phrase = Phrase.of(f"{term.key} {term.value}", exact=term.quoted)
        if not phrase.words:
            self.hints.append(f"{quoted(term.value)} was left out: only letters and digits are searched")
        elif term.negated:
            return ~Q(pk__in=index.matching([phrase]))
        else:
            self.phrases.append(phrase)
        return Q()

    @cached_property
    def ranked(self) -> list[int]:
        """The keys of the bugs that have the words, best first. A bug whose id or number was typed leads."""
        found = index.ranked(self.phrases)
        words = [term.value for term in self.terms if not term.key and not term.negated]
        if not any(character.isdigit() for word in words for character in word):
            return found
        named = Q(key__in=[ids.key_of(word) for word in words])
        named |= Q(number__in=[int(word.lstrip("#")) for word in words if re.fullmatch("#?[0-9]{1,9}", word)])
        first = list(Bug.objects.filter(named).order_by("sort_key").values_list("pk", flat=True))
        if len(self.phrases) != 1:
            first = [pk for pk in first if pk in found]  # Among other words, a number may not mean a bug.
        return list(dict.fromkeys(first + found))

    @cached_property
    def bugs(self) -> QuerySet[Bug]:
        """Return every match, in no order."""
        bugs = Bug.objects.filter(self.condition)
        if self.phrases:
            bugs = bugs.filter(pk__in=index.listed(self.ranked))
        return bugs

    def pks(self, start: int = 0, stop: int | None = None) -> list[int]:
        if self.sort != "best":
            _, order = SORTS[self.sort]
            return list(self.bugs.order_by(*order).values_list("pk", flat=True)[start:stop])
        if not self.condition:
            return self.ranked[start:stop]
        allowed = set(self.bugs.values_list("pk", flat=True))
        return [pk for pk in self.ranked if pk in allowed][start:stop]

    def page(self, start: int, stop: int) -> list[Bug]:
        return reads.bugs_by_pk(self.pks(start, stop))

    def facets(self) -> Facets:
        if self.condition:
            groups, tags = reads.count_facets_of(self.bugs)
        elif self.phrases:
            groups, tags = reads.count_facets(index.listed(self.ranked))
        else:
            groups, tags = reads.count_all_facets(FACET_VALUES)
        counts = {"tag": tags}
        for position, name in enumerate(COLUMNS):
            by_word: defaultdict[str, int] = defaultdict(int)
            for words, count in groups:
                by_word[words[position]] += count
            counts[name] = _in_any_case(Counter(by_word))
        if self.sort == RISK:
            counts["file"] = self._commonest_files()
        for counter in counts.values():
            del counter[""]
        return Facets(counts["status"].total(), counts)

    def _commonest_files(self) -> Counter[str]:
        terms = BugTerm.objects.filter(kind=BugTerm.Kind.FILE)
        if self.condition or self.phrases:
            terms = terms.filter(bug__in=self.bugs.values("pk"))
        counted = terms.values_list("value").annotate(count=Count("*")).order_by("-count", "value")
        return Counter(dict(counted[:FACET_VALUES]))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(f"({'|'.join(phrase.pattern for phrase in self.phrases)})", re.IGNORECASE)

    def mark(self, text: str) -> Marked:
        pieces = [text]
        if self.phrases:
            pieces = self._pattern.split(text)  # The pattern is one group, so every second piece is a match.
        return tuple((piece, at % 2 == 1) for at, piece in enumerate(pieces) if piece)

    def snippets(self, bugs: list[Bug]) -> dict[int, Marked]:
        """Give for each bug the text around the first match outside its title."""
        if not self.phrases:
            return {}
        records = reads.values_by_pk([bug.pk for bug in bugs])
        snippets = {}
        for pk, values in records.items():
            snippet = self._snippet(index.prose_of(values)) or self._snippet(", ".join(values.get("files", ())))
            if not snippet and (related := self._snippet(", ".join(values.get("related", ())))):
                snippet = (("Related: ", False), *related)
            snippets[pk] = snippet
        return snippets

    def _snippet(self, text: str) -> Marked:
        # Plain searches skip ahead many times faster than the pattern can.
        lowered = text[:_SEARCHED_FOR_A_SNIPPET].encode("ascii", "replace").lower()
        first = min(lowered.find(phrase.words[0].encode("ascii", "replace")) for phrase in self.phrases)
        found = self._pattern.search(text, max(first, 0), _SEARCHED_FOR_A_SNIPPET)
        if not found:
            return ()
        start, end = max(found.start() - _SNIPPET_BEFORE, 0), found.end() + _SNIPPET_AFTER
        space = text.find(" ", start, found.start())
        if start > 0 and space >= 0:
            start = space + 1  # Begin at a word.
        around = " ".join(text[start:end].split())
        if start > 0:
            around = f"…{around}"
        if end < len(text):
            around += "…"
        return self.mark(around)

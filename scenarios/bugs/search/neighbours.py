"""The bugs around a bug: those it names, those that name it, and those that look like it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, Q

from scenarios.bugs.models import Bug, BugTerm, Duplicate
from scenarios.bugs.search import index, reads
from scenarios.bugs.search.names import bugs_named, number_in
from scenarios.bugs.search.words import Phrase, spaced
from scenarios.records import ids

_SHOWN = 5
_COMPARED = 50
_MOST_MENTIONS = 500
_MOST_POSTINGS = 5000
_WEIGHTS = {"file": 1.5, "tag": 1.0}
_FILLER = {"with", "from", "when", "that", "this", "does", "after", "into", "user", "reported", "than"}


@dataclass
class Neighbour:
    public_id: str
    # None while its record has not arrived.
    bug: Bug | None
    reasons: list[str] = field(default_factory=list)

    @property
    def other_file(self) -> str:
        """Its first file, unless a reason names that already."""
        path = self.bug.first_file if self.bug else ""
        return "" if path.rpartition("/")[2].casefold() in self.reasons else path


def mentioned(bug: Bug, texts: Iterable[str]) -> dict[str, Bug]:
    """Find the other bugs whose ids stand in these texts, by key."""
    named = []
    for text in texts:
        if re.search("[-_][0-9]", text):  # Far quicker than the search for ids, and most texts have none.
            named += re.findall(ids.IN_TEXT, text)
    keys = [key for key in dict.fromkeys(map(ids.key_of, named)) if key != bug.key]
    return reads.bugs_by_key(keys[:_MOST_MENTIONS])


def related(bug: Bug, named: list[str]) -> list[Neighbour]:
    """List the bugs in its own `related`, then those that have it in theirs."""
    names = ids.split_names(named)
    numbered = bugs_named(name for name in names if number_in(name) is not None)
    keys = {}
    for name in names:
        if name in numbered:
            keys[numbered[name].key] = name
        else:
            keys[ids.key_of(name)] = name
    found = reads.bugs_by_key(list(keys), or_related_to=bug.key)
    neighbours = [Neighbour(public_id, found.get(key)) for key, public_id in keys.items()]
    for other in sorted(found.values(), key=lambda each: each.sort_key):
        if other.key not in keys and other != bug:
            neighbours.append(Neighbour(other.public_id, other, ["names this bug"]))
    return neighbours


def similar(bug: Bug, named: list[str]) -> list[Neighbour]:
    """Find the bugs that share its files, tags and title words. The rarer a file or tag, the more it counts."""
    scores: defaultdict[int, float] = defaultdict(float)
    reasons = defaultdict(list)
    weights = _rare_terms(bug)
    postings = BugTerm.objects.filter(kind__in=_WEIGHTS, value__in=[value for _, value in weights])
    for pk, kind, value in postings.values_list("bug", "kind", "value").order_by("kind", "value"):
        if weight := weights.get((kind, value)):
            scores[pk] += weight
            reasons[pk].append(value.rpartition("/")[2] if kind == "file" else value)
    for place, pk in enumerate(_with_similar_words(bug.title)):
        scores[pk] += 1 / math.sqrt(place + 1)
        reasons[pk].append("similar words")
    listed = {bug.pk} | {each.bug.pk for each in related(bug, named) if each.bug}
    # Its original and its duplicates have their own place on its page.
    for pair in Duplicate.objects.filter(Q(bug=bug) | Q(original=bug)).values_list("bug", "original"):
        listed.update(pair)
    best = sorted(scores.keys() - listed, key=lambda pk: (-scores[pk], -pk))[:_COMPARED]
    # One of each kind, or a message that a program files every night would fill the list.
    by_kind: dict[str, Neighbour] = {}
    for each in reads.bugs_by_pk(best):
        by_kind.setdefault(each.kind, Neighbour(each.public_id, each, list(dict.fromkeys(reasons[each.pk]))[:4]))
    return list(by_kind.values())[:_SHOWN]


def _with_similar_words(title: str) -> list[int]:
    """Find the bugs that share most with the title's first telling words, best first."""
    words = [word for word in spaced(title).split() if len(word) > 3 or not word.isascii()]
    phrases = [Phrase((word,)) for word in dict.fromkeys(words) if word not in _FILLER]
    if not phrases:
        return []
    return index.ranked(phrases[:10], any_of=True, limit=20)


def _rare_terms(bug: Bug) -> dict[tuple[str, str], float]:
    """Give the weight of each of its files and tags, less the commonest, whose bugs would be too many to read."""
    own = set(bug.terms.filter(kind__in=_WEIGHTS).values_list("kind", "value"))
    shared = BugTerm.objects.filter(kind__in=_WEIGHTS, value__in=[value for _, value in own])
    weights, postings = {}, 0
    for kind, value, count in shared.values_list("kind", "value").annotate(count=Count("*")).order_by("count"):
        postings += count
        if (kind, value) in own and postings <= _MOST_POSTINGS:
            weights[kind, value] = _WEIGHTS[kind] / math.log2(count + 1)
    return weights

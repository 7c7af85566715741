"""The bugs that a report is likely to be a duplicate of, the likeliest first."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from scenarios.bugs.models import Bug, Duplicate
from scenarios.bugs.search import index, reads
from scenarios.bugs.search.names import bugs_named
from scenarios.bugs.search.results import Search
from scenarios.bugs.search.words import Phrase, spaced
from scenarios.records import kinds
from scenarios.records.fields import DESCRIPTION, Values
from scenarios.records.paths import path_and_note
from scenarios.records.titles import title_of, whole_sentence

SHOWN = 5
# Someone has decided about a bug with one of these statuses, and a merge must not undo that. The lower rank wins.
_SETTLED = {"fixed": 0, "wontfix": 1}
# The index ranks by rare words. Its best matches are then read, one of each kind, to see how much they share.
_RANKED = 300
_READ = 40
_WORDS = 24
_STEM = 5
_LEAST_SHARE = 0.4
_FILLER = frozenset(
    spaced(
        "the and for not but are was were has had its any all can with from when that this does after into than then"
        " there have been while user reported bug"
    ).split()
)


@dataclass
class Likely:
    bug: Bug
    reasons: list[str]


def originals_by_kind(
    wanted: "Collection[str] | QuerySet[Bug, str]", except_for: Collection[int] = ()
) -> dict[str, Bug]:
    """Choose each kind's original: a fixed bug, else the one that most of its duplicates lead to, else its oldest."""
    links = Duplicate.objects.filter(bug__kind__in=wanted, original__isnull=False)
    followed = links.values_list("bug__kind", "original", "original__status").annotate(count=Count("*"))
    unmarked = Bug.objects.filter(kind__in=wanted, duplicate_of="").exclude(status="duplicate")
    candidates = [
        *(row[:3] for row in followed.order_by("-count", "original")),
        *unmarked.order_by("reported", "sort_key").values_list("kind", "pk", "status"),
    ]
    best: dict[str, int] = {}
    for kind, pk, _ in sorted(candidates, key=lambda row: _SETTLED.get(row[2], len(_SETTLED))):
        if pk not in except_for:
            best.setdefault(kind, pk)
    bugs = Bug.objects.in_bulk(best.values())
    return {kind: bugs[pk] for kind, pk in best.items()}


def merges_of(pks: Sequence[int]) -> dict[int, Bug]:
    """Give the original that each of these bugs gets if every kind is merged. Closed bugs stay as they are."""
    unmarked = Bug.objects.filter(pk__in=index.listed(pks), duplicate_of="").exclude(status__in=_SETTLED)
    originals = originals_by_kind(unmarked.values_list("kind", flat=True))
    staying = {bug.pk for bug in originals.values()}
    merges = {}
    for pk, kind in unmarked.values_list("pk", "kind"):
        if kind in originals and pk not in staying:
            merges[pk] = originals[kind]
    return merges


def likely_for_text(values: Values) -> list[Likely]:
    """Find the likely originals of a report that is not stored yet."""
    signature = kinds.crash_signature(values)
    same = originals_by_kind([kinds.kind_of("", values, signature)])
    found = [Likely(bug, [_sameness(signature)]) for bug in same.values()]
    return _best(found + _alike(values, except_for=()))


def likely_for(bugs: Sequence[Bug]) -> list[Likely]:
    """Find the likely originals of stored bugs.

    Of several bugs, one may be the original of the others. A single one is offered neither itself nor its own.
    """
    except_for = []
    if len(bugs) == 1:
        except_for.append(bugs[0].pk)
    commonest = [kind for kind, _ in Counter(bug.kind for bug in bugs).most_common(SHOWN)]
    examples = {bug.kind: bug for bug in reversed(bugs)}
    same = originals_by_kind(commonest, except_for)

    found = []
    for kind in commonest:
        reason = _sameness(examples[kind].crash_signature)
        if len(examples) > 1:
            reason += " as some"
        if kind in same:
            has_a_twin = any(bug.kind == kind and bug != same[kind] for bug in bugs)
            found.append(Likely(same[kind], [reason] if has_a_twin else []))
    typical = examples[commonest[0]]
    return _best(found + _alike(reads.values_by_pk([typical.pk])[typical.pk], [bug.pk for bug in bugs]))


def found_by(text: str, except_for: Collection[int]) -> list[Likely]:
    """Find originals by an id or a search that a person typed."""
    found = [Likely(bug, ["this id"]) for bug in bugs_named([text.strip()]).values()]
    matches = Search(f"-status:duplicate {text}").page(0, SHOWN * 2)
    candidates = found + [Likely(bug, []) for bug in matches]
    return _best([each for each in candidates if each.bug.pk not in except_for])


def _sameness(signature: str) -> str:
    if signature:
        return "same crash"
    return "same message"


def _best(found: list[Likely]) -> list[Likely]:
    distinct: dict[Bug, Likely] = {}
    for each in found:
        distinct.setdefault(each.bug, each)
    return list(distinct.values())[:SHOWN]


def _telling_words(text: str) -> list[str]:
    words = dict.fromkeys(spaced(text[:4000]).split())
    return [
        word for word in words if (len(word) > 2 or not word.isascii()) and not word.isdigit() and word not in _FILLER
    ]


def _stems(words: Iterable[str]) -> set[str]:
    """Cut words to their beginnings, so that `counts` meets `counted`."""
    return {word.removesuffix("s")[:_STEM] for word in words}


def _paths(values: Values) -> set[str]:
    return {path_and_note(entry)[0] for entry in values.get("files", ())}


def _alike(values: Values, except_for: Collection[int]) -> list[Likely]:
    """Find the bugs that share a good part of its title's words, or of its description's."""
    # Without its paths, whose parts would outnumber the words of a short message.
    title = _telling_words(kinds.general_form(whole_sentence(values) or title_of(values)))[:_WORDS]
    description = _telling_words(kinds.general_form(values.get(DESCRIPTION, "")))[:_WORDS]
    # The word that is still being typed, or another form of a word, has the same beginning.
    phrases = [
        Phrase((word[: _STEM * 2].removesuffix("s"),), prefix=True) for word in dict.fromkeys(title + description)
    ]
    if not phrases:
        return []
    candidates = _one_of_each_kind(index.ranked(phrases[:_WORDS], any_of=True, limit=_RANKED), set(except_for))
    records = reads.values_by_pk([bug.pk for bug in candidates])

    scored = []
    for bug in candidates:
        in_title = _stems(_telling_words(bug.whole_title))
        in_text = in_title | _stems(_telling_words(records[bug.pk].get(DESCRIPTION, "")))
        share = max(_share(_stems(words), in_title, in_text) for words in (title, description))
        files = sorted(_paths(values) & _paths(records[bug.pk]))
        score = share
        if files:
            score += 0.2
        if share and score >= _LEAST_SHARE:
            scored.append((score, Likely(bug, ["similar words", *files[:1]])))
    scored.sort(key=lambda pair: pair[0], reverse=True)
    return _as_originals([likely for _, likely in scored[: SHOWN * 2]], except_for)


def _share(words: set[str], in_title: set[str], in_text: set[str]) -> float:
    """Rate a likeness from 0 to 1. A word counts less outside the title, and one word of several not at all."""
    shared = words & in_text
    if not shared or len(shared) < min(2, len(words)):
        return 0
    return (len(words & in_title) + 0.7 * len(shared - in_title)) / len(words)


def _one_of_each_kind(ranked: list[int], except_for: set[int]) -> list[Bug]:
    kind_by_pk = dict(Bug.objects.filter(pk__in=index.listed(ranked)).values_list("pk", "kind"))
    firsts: dict[str, int] = {}
    for pk in ranked:
        if pk in kind_by_pk and pk not in except_for:
            firsts.setdefault(kind_by_pk[pk], pk)
    return reads.bugs_by_pk(list(firsts.values())[:_READ])


def _as_originals(found: list[Likely], except_for: Collection[int]) -> list[Likely]:
    """Replace each bug by the original of its kind."""
    originals = originals_by_kind({each.bug.kind for each in found}, set(except_for))
    return [Likely(originals[each.bug.kind], each.reasons) for each in found if each.bug.kind in originals]

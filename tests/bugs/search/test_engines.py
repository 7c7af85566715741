"""What must be found alike on SQLite and on PostgreSQL. The suite runs on each."""

import pytest

from scenarios.bugs.search import index
from scenarios.bugs.search.results import Search
from scenarios.bugs.search.words import Phrase
from scenarios.library.listings import current_versions, find_workers

pytest_plugins = ["tests.support.records"]

MANY_WORDS = " ".join(f"n{number}" for number in range(17_000))


def put(*records):
    """Index records as the bugs 1, 2 and so on."""
    rows = index.rows_of((f"bug-{number}", values) for number, values in enumerate(records, 1))
    index.put(list(enumerate(rows, 1)))


def test_each_of_many_bugs_is_found_by_its_own_words(db):
    put({}, *({"title": f"a|b\nc t{number}x", "tags": [f"k{number}x"]} for number in range(2, 1100)))
    for number in (2, 500, 501, 1099):
        assert index.ranked([Phrase.of(f"b c t{number}x"), Phrase.of(f"k{number}x")]) == [number]


@pytest.mark.parametrize("before", ["queue " * 300, MANY_WORDS], ids=["300 repeats", "17,000 words"])
def test_a_phrase_is_found_however_late_it_comes(db, before):
    put({"status_note": f"{before} queue stalled in 1e5abc"}, {"status_note": f"{before} is stalled, a queue in 1e5"})
    for text in ("queue stalled", "queue stal", "1e5abc"):
        assert index.ranked([Phrase.of(text)]) == [1]
    for text in ("queue stal", "stalled queue", "abc"):
        assert index.ranked([Phrase.of(text, exact=True)]) == []


def test_a_phrase_does_not_reach_from_the_title_into_the_text(db):
    put({"title": "Full queue", "status_note": "Stalled jobs"})
    assert index.ranked([Phrase.of("queue stalled")]) == []
    assert index.ranked([Phrase.of("queue stalled"), Phrase.of("stalled jobs")], any_of=True) == [1]


def test_a_filter_takes_any_case_of_any_alphabet(folder):
    folder.add("bug-1", component="Планировщик", assignee="Οδυσσέας")
    folder.add("bug-2", component="Планировщик-2")
    folder.load()
    for query in ("component:планировщик", "component:ПЛАНИРОВЩИК", "assignee:ΟΔΥΣΣΈΑΣ"):
        assert [bug.number for bug in Search(query).page(0, 9)] == [1]
    assert [bug.number for bug in Search("-component:планировщик").page(0, 9)] == [2]


@pytest.mark.parametrize(
    ("search", "names"),
    [("émile", ["Émile-1", "n2"]), ("ÉMILE-", ["Émile-1"]), ("é[*]?.", ["n3"]), ("é*e", []), ("é.i", [])],
)
def test_workers_are_searched_in_any_case_and_no_sign_is_a_wildcard(stored, search, names):
    scenario = stored("""
        slug: s
        resources: [{name: owner, valtype: string}]
        workers:
          - {name: Émile-1}
          - {name: n2, values: {owner: ÉMILE}}
          - {name: n3, values: {owner: "É[*]?."}}
    """)
    assert [worker.name for worker in find_workers(scenario.current_version(), search)] == names


def test_scenarios_are_searched_in_any_case(stored):
    stored("{slug: s, title: Очередь, resources: []}")
    assert [version.title for version in current_versions(search="очеред")] == ["Очередь"]

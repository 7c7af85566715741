from hypothesis import example, given
from hypothesis import strategies as st

from scenarios.bugs.search.query import Term, parse


def test_curly_quotes_are_quotes():
    assert parse("tag:“a b” -c") == [Term("tag", "a b", quoted=True), Term("", "c", negated=True)]


@given(st.text('ab ,:/"“”-', min_size=1))
@example("a ”b")
def test_a_filters_link_searches_for_that_very_value(value):
    (term,) = parse(str(Term.filter("tag", value)))
    assert (term.key, term.values) == ("tag", [value])

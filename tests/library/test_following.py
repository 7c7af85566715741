import pytest

from scenarios.library.following import follow_through


@pytest.mark.parametrize(
    ("states", "index", "place"),
    [
        ("abc bc", 1, 0),
        ("abc bc", 0, None),
        ("abc aXc", 1, 1),
        ("abc ab abX", 2, None),
        ("abc cab", 0, 1),
        ("aab ab", 0, None),
        ("aba ba", 2, 1),
        ("aab aaab", 2, 3),
        ("abc XYZ", 1, None),
    ],
)
def test_an_item_is_followed_only_where_it_is_certain(states, index, place):
    assert follow_through(states.split(), index) == place

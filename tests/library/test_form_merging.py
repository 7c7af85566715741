import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.library.following import follow_through
from scenarios.library.form_merging import merge_text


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


@pytest.mark.parametrize(
    ("base", "yours", "theirs", "merged"),
    [
        ("one two three", "ONE two three", "one two THREE", "ONE two THREE"),
        ("", "Mine.", "Theirs.", "Theirs.\n\nMine."),
        ("A.", "A.\n\nMine.", "A.\n\nTheirs.", "A.\n\nTheirs.\n\nMine."),
        ("A.\n\nB.", "B.", "A.\n\nB.\n\nC.", "B.\n\nC."),
    ],
)
def test_changes_to_different_places_of_a_text_are_both_made(base, yours, theirs, merged):
    assert merge_text(base, yours, theirs) == (merged, False)


pieces = st.lists(st.sampled_from(["a ", "b ", "c ", "\n", "\n\n"]), max_size=8).map("".join)


@given(pieces, pieces, pieces, pieces, pieces)
def test_no_new_word_of_either_side_is_lost(base, before_mine, after_mine, before_theirs, after_theirs):
    merged, _ = merge_text(base, f"{before_mine}MINE {after_mine}", f"{before_theirs}THEIRS {after_theirs}")
    assert {"MINE", "THEIRS"} <= set(merged.split())

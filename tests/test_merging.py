import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.merging import diff3, merge_text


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


lines = st.lists(st.sampled_from("abcdef"), max_size=12)


@given(lines, lines, lines)
def test_the_hunks_hold_every_line_of_each_side_in_its_order(base, yours, theirs):
    hunks = list(diff3(base, yours, theirs))
    assert [line for hunk in hunks for line in hunk.base] == base
    assert [line for hunk in hunks for line in hunk.yours] == yours
    assert [line for hunk in hunks for line in hunk.theirs] == theirs


@given(st.lists(st.tuples(*[st.sampled_from(["keep", "keep", "delete", "rewrite", "add"])] * 2), max_size=12))
def test_a_line_is_gone_from_a_merged_text_only_if_a_side_took_it_out(edits):
    base = [f"base{number}" for number in range(len(edits))]
    yours, theirs = [], []
    for line, both in zip(base, edits, strict=True):
        for side, name, edit in zip((yours, theirs), ("yours", "theirs"), both, strict=True):
            new = f"{name}-{line}"
            side += {"keep": [line], "delete": [], "rewrite": [new], "add": [line, new]}[edit]
    merged, has_clashed = merge_text(*map("\n".join, (base, yours, theirs)))
    removed = set(base) - (set(yours) & set(theirs))
    assert {*yours, *theirs} - removed <= set(merged.split())
    assert has_clashed or not removed & set(merged.split())


@given(lines, lines)
def test_a_change_by_one_side_alone_is_taken_whole(base, changed):
    for sides in [(changed, base), (base, changed), (changed, changed)]:
        assert [line for hunk in diff3(base, *sides) for line in hunk.merged] == changed

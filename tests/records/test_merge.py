import pytest

from scenarios.records.merge import merge, one_of

FIX = "section:Fix"


def merged(name, base, ours, theirs):
    changes, conflicts = merge({name: base}, {name: ours}, {name: theirs})
    return "conflict" if conflicts else changes.get(name, ours)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("One!\nTwo.\nThree.", "One.\nTwo.\nThree!", "One!\nTwo.\nThree!"),
        ("Two.\nThree.", "One.\nTwo.\nThree.\nFour.", "Two.\nThree.\nFour."),
        ("One.\nTwo!\nThree.", "One.\nTwo?\nThree.", "conflict"),
        ("One.\nTwo.\nThree.\nOurs.", "One.\nTwo.\nThree.\nTheirs.", "conflict"),
        ("One!\nTwo.\nThree.", None, "conflict"),
    ],
    ids=["apart", "removed and added", "same line", "both append", "emptied"],
)
def test_a_section_is_merged_by_line_where_the_changes_do_not_overlap(ours, theirs, expected):
    assert merged(FIX, "One.\nTwo.\nThree.", ours, theirs) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (["a", "b", "c"], ["a", "b", "d"], ["a", "b", "c", "d"]),
        (["a", "b", "c"], ["b"], ["b", "c"]),
        (["a"], ["b"], None),
    ],
)
def test_a_list_is_merged_by_item(ours, theirs, expected):
    assert merged("tags", ["a", "b"], ours, theirs) == expected


def test_of_several_possible_bases_all_must_give_the_same_result():
    assert merged("tags", one_of([["a"], ["a", "b"]]), ["a", "b"], ["a", "b", "c"]) == ["a", "b", "c"]
    assert merged("tags", one_of([["a"], ["a", "b"]]), ["a", "b"], ["a", "c"]) == "conflict"
    assert merged("severity", one_of(["low", "high"]), "high", "low") == "conflict"


def test_a_doubt_about_a_date_is_no_conflict():
    assert merged("last_seen", one_of(["2026-01-01", "2026-02-01"]), "2026-02-01", "2026-01-01") == "2026-02-01"

from scenarios.git.lines import is_later, line_of


def graph(text):
    """`b:a` gives b the parent a, and `a:` makes a a root. A commit that is not listed has unknown parents."""
    return {commit: list(parents) for commit, _, parents in (word.partition(":") for word in text.split())}


def order(line):
    return "".join(sorted(line.own, key=line.placements.get))


def test_a_line_is_in_the_order_of_its_ancestry_whenever_its_commits_were_reported():
    assert order(line_of(graph("a: b:a c:b d:c"), {}, "dbc")) == "abcd"


def test_a_merged_commit_is_contained_from_its_merge_on_but_is_not_the_lines_own():
    line = line_of(graph("a: b:a x:a m:bx c:m"), {}, "c")
    assert order(line) == "abmc"
    assert line.placements["b"] < line.placements["x"] < line.placements["m"]


def test_what_a_force_push_replaced_is_no_longer_on_the_line():
    for reported in ("cx", "xc"):
        assert order(line_of(graph("a: b:a c:b x:a"), {"c": 1, "x": 2}, reported)) == "ax"


def test_commits_with_a_gap_between_them_are_in_segments_of_their_own():
    line = line_of(graph("b:a e:d"), {"b": 1, "e": 2}, "eb")
    assert order(line) == "abde"
    assert line.placements["a"].segment == line.placements["b"].segment != line.placements["e"].segment


def test_a_gap_that_could_hide_a_commit_is_not_taken_for_a_force_push():
    assert "c" in line_of(graph("a: b:a c:b m:ag"), {"c": 1, "m": 2}, "cm").own


def test_later_is_answered_by_ancestry_or_not_at_all():
    parents = graph("a: b:a x:a e:d")
    answers = [is_later(parents, *pair) for pair in ("ba", "ab", "aa", "xb", "eb")]
    assert answers == [True, False, False, False, None]


def test_a_graph_that_someone_made_up_with_a_cycle_ends():
    assert order(line_of(graph("a:b b:a c:b"), {}, "c")) == "abc"

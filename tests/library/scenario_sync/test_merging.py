import pytest

from scenarios.cluster import Document, Step
from scenarios.library.scenario_sync.merging import merge_documents
from scenarios.readers.scenario_file import read_scenario


def steps(words):
    """`a=1` is the step `a`, expecting 1."""
    pairs = (word.partition("=") for word in words.split())
    return Document("s", steps=tuple(Step(run, f"{expect}\n" if expect else None) for run, _, expect in pairs))


@pytest.mark.parametrize(
    ("base", "file", "stored", "merged"),
    [
        ("a b", "a=1 b", "a b=2", "a=1 b=2"),
        ("a b", "a=1 b", "a c b", "a=1 c b"),
        ("a b c", "a c", "a b c=2", "a c=2"),
        ("a", "a b", "a c", "a b c"),
        ("a a", "a=1 a", "a a=2", "a=1 a=2"),
    ],
)
def test_changes_to_different_steps_are_both_kept(base, file, stored, merged):
    assert merge_documents(steps(base), steps(file), steps(stored)) == (steps(merged), [])


@pytest.mark.parametrize(("file", "stored"), [("a=1 b", "a=2 b"), ("b", "a=2 b"), ("a b c=1", "a b c=2")])
def test_two_changes_to_one_step_conflict(file, stored):
    merged = merge_documents(steps("a b"), steps(file), steps(stored))
    assert merged.conflicts
    assert merged.document == steps(stored)


def test_a_value_for_a_resource_that_the_other_side_removed_conflicts():
    defined = "slug: s\nresources: [{name: cpus, valtype: numeric}]\nworkers: [{name: n, values: {%s}}]"
    removed = read_scenario("slug: s\nresources: []\nworkers: [{name: n}]")
    merged = merge_documents(read_scenario(defined % ""), removed, read_scenario(defined % "cpus: 1"))
    assert "removed the resource" in merged.conflicts[0]

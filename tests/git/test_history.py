from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.git.checkout import Checkout
from scenarios.git.graph import Graph
from scenarios.git.history import History
from tests.support.git import Repository


@given(st.lists(st.sets(st.integers(1, 4), max_size=3), min_size=1, max_size=12), st.randoms())
def test_the_graph_knows_every_ancestor_in_whatever_order_it_is_asked(distances, chance):
    count = len(distances)
    parents = {at: [at + step for step in steps if at + step < count] for at, steps in enumerate(distances)}
    ancestors = {}
    for commit in reversed(parents):
        ancestors[commit] = {commit}.union(*(ancestors[parent] for parent in parents[commit]))
    graph, pairs = Graph(parents), [(one, other) for one in parents for other in parents]
    chance.shuffle(pairs)
    assert [graph.is_ancestor(*pair) for pair in pairs] == [one in ancestors[other] for one, other in pairs]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize("name", ["a.md", ":队列 *\n.MD"])
def test_a_files_versions_run_from_the_known_commit_to_head(tmp_path, name, object_format):
    repository = Repository.create(tmp_path, f"--object-format={object_format}")
    commits = []
    for text in ("one", "two", "two", "three", "two"):
        (tmp_path / name).write_text(text)
        commits.append(repository.commit())
    with closing(Checkout(tmp_path, [".md"])) as checkout:
        history = History(checkout, lambda: {tmp_path: {commits[1], "0" * len(commits[0])}})
        versions = history.versions(name, [commits[1]], lambda path, changes: None)
        found = [(each.commit, checkout.read(each.blob), each.is_known) for each in versions]
        assert found == [(commits[1], b"two", True), (commits[3], b"three", False), (commits[4], b"two", False)]
        assert history.touched_since(commits[1]) == {name}
        assert checkout.is_blob(b"two", versions[-1].blob)

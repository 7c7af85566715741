import pytest

from scenarios.errors import RefusedError
from scenarios.git.requested import Source, read_ref
from tests.support.git import Repository


def commit(repository, text):
    (repository.path / "file").write_text(text)
    return repository.commit(text)


@pytest.fixture
def remote(tmp_path):
    repository = Repository.create(tmp_path / "remote")
    commit(repository, "first")
    return repository


@pytest.fixture
def clone(remote, tmp_path):
    remote.git("clone", remote.path, tmp_path / "clone")
    return Repository(tmp_path / "clone")


def built(clone, ref):
    source = Source(clone.path)
    source.fetch()
    return source.commit(read_ref(ref))


def test_the_remotes_branches_tags_pull_requests_and_commits_are_built(remote, clone):
    first = remote.git("rev-parse", "HEAD")
    remote.git("tag", "--annotate", "--message", "One", "v1")
    remote.git("checkout", "-b", "fix/slots")
    fix = commit(remote, "fix")
    remote.git("update-ref", "refs/pull/12/head", fix)
    refs_before = clone.git("for-each-ref", "refs/heads", "refs/tags", "refs/remotes")

    assert [built(clone, ref) for ref in ("main", "v1", first[:7].upper())] == [first] * 3
    assert [built(clone, ref) for ref in ("fix/slots", "#12", " PR 12 ", fix)] == [fix] * 4
    assert clone.git("for-each-ref", "refs/heads", "refs/tags", "refs/remotes") == refs_before


def test_a_forks_commit_is_refused_even_if_the_clone_has_it(remote, clone):
    remote.git("checkout", "--detach")
    forked = commit(remote, "from a fork")
    remote.git("update-ref", "refs/pull/13/head", forked)
    clone.git("fetch", "origin", "refs/pull/13/head:refs/heads/theirs")
    clone.git("tag", "theirs-too", forked)
    for ref in ("#13", forked, "theirs", "theirs-too"):
        with pytest.raises(RefusedError, match="no branch"):
            built(clone, ref)


def test_a_branch_that_was_deleted_is_built_no_more(remote, clone):
    remote.git("checkout", "-b", "gone")
    gone = commit(remote, "gone")
    assert built(clone, "gone") == gone
    remote.git("checkout", "main")
    remote.git("branch", "-D", "gone")
    with pytest.raises(RefusedError, match="on no branch or tag of the runner's remote"):
        built(clone, gone)


def test_with_no_remote_the_clones_own_branches_count(remote):
    assert built(remote, "main") == remote.git("rev-parse", "main")
    remote.git("checkout", "--detach")
    with pytest.raises(RefusedError, match="on no branch or tag of the runner's clone"):
        built(remote, commit(remote, "loose"))


def test_a_remote_out_of_reach_is_no_reason_to_build_an_old_commit(remote, clone):
    built(clone, "main")
    remote.path.rename(remote.path.with_name("moved"))
    with pytest.raises(RefusedError, match="cannot reach its remote"):
        built(clone, "main")

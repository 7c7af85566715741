"""A checkout notices that it has moved, in whichever format git stores its refs."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from scenarios.git.checkout import Checkout
from scenarios.git.names import MAX_TAGS, tags_of
from tests.support import git
from tests.support.git import Repository

MOVES = {
    "commit": ["commit --all --message Edit"],
    "stash": ["stash"],
    "switch": ["switch --create side"],
    "there and back": ["switch --create side", "switch main"],
    "a branch with no commit": ["checkout --orphan fresh"],
}


@pytest.fixture(params=["files", "reftable"])
def repository(request, tmp_path, monkeypatch):
    options = []
    if request.param == "reftable":
        program = Path(os.environ.get("NEW_GIT_BIN") or shutil.which("git"))
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        monkeypatch.setenv("PATH", path)
        monkeypatch.setitem(git._ENVIRONMENT, "PATH", path)
        if "--ref-format" not in Repository(tmp_path).attempt("init", "-h").stdout.replace("[no-]", ""):
            pytest.skip("git is older than 2.45, and NEW_GIT_BIN names no other")
        options = ["--ref-format=reftable"]
    repository = Repository.create(tmp_path / "repository", *options)
    (repository.path / "bug-5.md").write_text("First")
    repository.commit()
    return repository


@pytest.mark.parametrize("move", MOVES)
def test_it_has_moved_after_gits_work_and_not_after_an_edit(repository, move):
    with closing(Checkout(repository.path, [".md"])) as checkout:
        (repository.path / "bug-5.md").write_text("Second")
        assert not checkout.has_moved()
        for command in MOVES[move]:
            repository.git(*command.split())
        assert checkout.has_moved()


def test_a_commit_is_noticed_without_a_reflog(repository):
    repository.git("config", "core.logAllRefUpdates", "false")
    repository.git("reflog", "expire", "--expire=all", "--all")
    shutil.rmtree(repository.path / ".git" / "logs", ignore_errors=True)
    with closing(Checkout(repository.path, [".md"])) as checkout:
        repository.commit()
        assert checkout.has_moved()


def test_a_commit_with_more_tags_than_a_server_takes_is_named_by_the_best(tmp_path):
    repository = Repository.create(tmp_path)
    commit = repository.commit()
    (tmp_path / ".git" / "packed-refs").write_text("".join(f"{commit} refs/tags/v{n}\n" for n in range(300)))
    tags = tags_of(tmp_path, commit)
    assert tags[0] == "v299"
    assert len(tags) < MAX_TAGS

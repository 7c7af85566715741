import pytest

from scenarios.git.names import build_name
from tests.support.git import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository.create(tmp_path / "checkout")


def test_a_commit_without_a_tag_of_its_own_goes_by_its_short_id(repository):
    repository.commit()
    repository.git("tag", "v1.0")
    commit = repository.commit()
    assert build_name(repository.path) == commit[:7]


def test_a_tagged_commit_goes_by_its_highest_tag_from_any_subfolder(repository):
    repository.commit()
    repository.git("tag", "v2.9")
    repository.git("tag", "v2.10-rc1")
    repository.git("tag", "--annotate", "--message", "Release", "v2.10")
    (repository.path / "src").mkdir()
    assert build_name(repository.path / "src") == "v2.10"


def test_there_is_no_name_outside_git_or_before_the_first_commit(repository, tmp_path):
    assert [build_name(folder) for folder in (tmp_path, tmp_path / "nowhere", repository.path)] == [None] * 3


def test_there_is_no_name_where_git_is_not_installed(repository, monkeypatch):
    repository.commit()
    monkeypatch.setenv("PATH", "")
    assert build_name(repository.path) is None


def test_the_repository_of_a_running_hook_is_not_taken_for_the_folder(repository, tmp_path, monkeypatch):
    repository.commit()
    monkeypatch.setenv("GIT_DIR", str(repository.path / ".git"))
    assert build_name(tmp_path) is None

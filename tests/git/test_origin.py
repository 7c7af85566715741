import json
import random

import pytest

from scenarios.errors import InputError
from scenarios.git.exchange import holdings_of, lacking, landmarks
from scenarios.git.origin import read_provenance
from scenarios.git.provenance import CommitFacts, Provenance, Source
from tests.support.git import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository.create(tmp_path / "checkout")


def read(repository, variables=None, **typed):
    return read_provenance(repository.path, Provenance(**typed), variables or {})


def test_a_checkout_tells_its_commit_branch_and_ancestors(repository):
    first = repository.commit("Première")
    repository.git("tag", "v1.0")
    second = repository.commit("Second")
    found = read(repository)
    assert (found.commit, found.branch, found.build_name, found.is_dirty) == (second, "main", second[:7], False)
    told = [(commit, facts.parents, facts.subject) for commit, facts in found.commits.items()]
    assert told == [(second, (first,), "Second"), (first, (), "Première")]


def test_a_tagged_commit_goes_by_its_highest_tag_from_any_subfolder(repository):
    repository.commit()
    repository.git("tag", "v2.9")
    repository.git("tag", "v2.10-rc1")
    repository.git("tag", "--annotate", "--message", "Release", "v2.10")
    (repository.path / "src").mkdir()
    assert read(Repository(repository.path / "src")).tags == ("v2.10", "v2.10-rc1", "v2.9")


def test_only_a_changed_tracked_file_makes_a_checkout_dirty(repository):
    (repository.path / "sim.c").write_text("one")
    repository.commit()
    (repository.path / "sim").write_text("built")
    assert not read(repository).is_dirty
    (repository.path / "sim.c").write_text("three")
    assert read(repository).is_dirty


def test_a_detached_checkout_is_on_the_branch_that_stood_at_its_commit(repository):
    shared = repository.commit("Shared")
    repository.git("switch", "--create", "feature")
    merged = repository.commit("Merged")
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "feature")
    branches = []
    for commit in (shared, merged):
        repository.git("checkout", "--detach", commit)
        branches.append(read(repository).branch)
    repository.commit("On no branch")
    assert [*branches, read(repository).branch] == ["main", "feature", ""]


def test_a_branch_that_stands_where_main_does_is_still_that_branch(repository):
    repository.commit()
    repository.git("switch", "--create", "try")
    assert read(repository).branch == "try"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"GITHUB_REF": "refs/heads/release/2.3"}, ("release/2.3", None, "", ())),
        ({"GITHUB_REF": "refs/tags/v2.3.1"}, ("", None, "", ("v2.3.1",))),
        (
            {"GITHUB_REF": "refs/pull/7/head", "GITHUB_HEAD_REF": "fix", "GITHUB_BASE_REF": "main"},
            ("fix", 7, "main", ()),
        ),
        ({"GITHUB_REF": "refs/pull/7/head", "GITHUB_BASE_REF": ""}, ("topic", 7, "release/2.3", ())),
    ],
    ids=["push", "tag", "pull request", "event file"],
)
def test_a_shallow_detached_clone_goes_by_the_runners_variables(repository, tmp_path, variables, expected):
    parent, commit = repository.commit("One"), repository.commit("Two")
    clone = repository.clone(tmp_path / "job", "--depth=1")
    clone.git("checkout", "--detach")
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"head": {"ref": "topic"}, "base": {"ref": "release/2.3"}}}))
    found = read(clone, variables | {"GITHUB_SHA": commit, "GITHUB_EVENT_PATH": str(event)})
    assert (found.branch, found.pr, found.base, found.tags) == expected
    assert {sha: facts.parents for sha, facts in found.commits.items()} == {commit: (parent,)}


def test_a_job_that_checks_out_something_else_is_not_believed_unless_that_holds_its_pull_request(repository):
    pushed = repository.commit("Pushed")
    repository.commit("Made by the job")
    assert read(repository, {"GITHUB_SHA": pushed, "GITHUB_REF": "refs/heads/other"}).branch == "main"
    assert read(repository, {"GITHUB_SHA": pushed, "GITHUB_REF": "refs/pull/7/head"}).pr == 7


def test_what_is_typed_comes_first(repository):
    old = repository.commit("Old")
    repository.git("tag", "v1")
    repository.commit("New")
    found = read(repository, commit="v1", branch="release/1", pr=4, variant="ASan")
    assert (found.commit, list(found.commits), found.build_name) == (old, [old], "v1")
    assert (found.branch, found.pr, found.variant) == ("release/1", 4, "asan")
    assert read(repository, commit="A" * 40) == Provenance(commit="a" * 40)
    with pytest.raises(InputError, match="v2"):
        read(repository, commit="v2")


def test_without_a_commit_a_name_is_needed(repository, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no commit yet; give --build"):
        read(repository)
    repository.commit()
    monkeypatch.setenv("GIT_DIR", str(repository.path / ".git"))  # As in a hook.
    with pytest.raises(InputError, match="no git checkout; give --build"):
        read(Repository(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert read(repository, name="b1") == Provenance("b1")


def test_only_ci_a_stated_purpose_or_a_pushed_commit_can_be_official(repository, tmp_path):
    pushed = repository.commit("Pushed")
    clone = repository.clone(tmp_path / "laptop")
    assert (read(repository).source, read(clone).source) == (Source.PUSHED, Source.PUSHED)
    own = clone.commit("Not pushed")
    assert {read(clone).source, read(clone, name="b1").source} == {Source.LOCAL}
    assert {read(clone, branch="main").source, read(clone, pr=4).source} == {Source.STATED}
    for name in ("GITHUB_SHA", "CI_COMMIT_SHA", "GIT_COMMIT"):
        found = read(clone, {name: own})
        assert (found.source, found.branch, read(clone, {name: pushed}).source) == (Source.CI, "main", Source.LOCAL)


def test_a_pull_requests_merge_base_comes_from_git_or_else_from_the_event(repository, tmp_path):
    fork = repository.commit("Fork")
    repository.commit("Later on main")
    repository.git("switch", "--create", "topic", fork)
    head = repository.commit("Topic")
    assert read(repository, pr=7).merge_base == fork
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": {"merge_base": fork}}))
    job = {"GITHUB_SHA": head, "GITHUB_REF": "refs/pull/7/head", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}
    assert read(repository.clone(tmp_path / "job", "--depth=1"), job).merge_base == fork


def test_a_pull_request_in_woodpecker_is_not_taken_for_the_branch_that_it_is_checked_out_on(repository):
    variables = {"CI_COMMIT_SHA": repository.commit(), "CI_COMMIT_REF": "refs/pull/7/head"}
    found = read(repository, variables | {"CI_COMMIT_SOURCE_BRANCH": "fix", "CI_COMMIT_TARGET_BRANCH": "main"})
    assert (found.branch, found.pr, found.base) == ("fix", 7, "main")


@pytest.mark.parametrize("in_ci", [True, False])
def test_a_checkout_that_git_refuses_gives_a_trial_with_gits_reason(repository, monkeypatch, in_ci):
    commit, said = repository.commit(), []
    for name, value in {"TEST_ASSUME_DIFFERENT_OWNER": "1", "CONFIG_NOSYSTEM": "1", "CONFIG_GLOBAL": "/none"}.items():
        monkeypatch.setenv(f"GIT_{name}", value)
    found = read_provenance(repository.path, Provenance(), {"GITHUB_SHA": commit} if in_ci else {}, said.append)
    assert (found.is_trial, found.commit, "dubious ownership" in said[0]) == (True, commit if in_ci else "", True)


def chain(length):
    return {str(number): CommitFacts((str(number - 1),) if number else ()) for number in reversed(range(length))}


def to_send(commits, held):
    parents = {commit: commits[commit].parents for commit in held}
    return lacking(commits, holdings_of(parents, landmarks(list(commits))))


def test_of_fifty_thousand_ancestors_only_the_new_ones_are_sent():
    commits = chain(50_003)
    assert len(landmarks(list(commits))) < 30
    assert list(to_send(commits, map(str, range(50_000)))) == ["50002", "50001", "50000"]


@pytest.mark.parametrize("seed", range(5))
def test_whatever_gaps_xceweb_has_they_are_filled(seed):
    commits = chain(200)
    missing = set(random.Random(seed).sample(sorted(commits), 5))
    assert missing <= set(to_send(commits, commits.keys() - missing))

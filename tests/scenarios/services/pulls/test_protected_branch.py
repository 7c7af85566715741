"""The example repository in a real Gitea, with `xceweb run` as its CI job."""

import itertools
import subprocess

import pytest

from scenarios.example import write_example
from scenarios.models import Bug
from scenarios.models.bugs import BugEvent
from scenarios.models.history import MAIN
from scenarios.models.runs import Build, Decision, Run
from scenarios.services.signoffs import Statement, sign_off_run
from tests.support.git import Repository
from tests.support.programs import installed
from tests.support.site import wait_until


@pytest.fixture
def job(repository, tmp_path, monkeypatch, cli, automatic_pass):
    """job(ref) checks out shallow and detached, builds, and runs the suite. It gives the commit and the exit code."""
    numbers = itertools.count()

    def run(ref):
        checkout = Repository.create(tmp_path / f"job-{next(numbers)}")
        checkout.git("fetch", "--depth=1", "--no-tags", repository.git_url, ref)
        checkout.git("checkout", "--detach", "FETCH_HEAD")
        commit = checkout.git("rev-parse", "HEAD")
        subprocess.run([installed("make")], cwd=checkout.path, check=True, capture_output=True)
        is_pull = ref.startswith("refs/pull/")
        monkeypatch.chdir(checkout.path)
        monkeypatch.setenv("GITHUB_SHA", commit)
        monkeypatch.setenv("GITHUB_REF", ref)
        monkeypatch.setenv("GITHUB_HEAD_REF", "tidy" if is_pull else "")
        monkeypatch.setenv("GITHUB_BASE_REF", "main" if is_pull else "")
        ran = cli("run", "--store", "--jobs", "1")
        automatic_pass()
        return commit, ran.code

    return run


def test_a_bad_pull_request_cannot_merge_and_changes_no_bug_but_its_fix_can(
    repository, settings, tmp_path, cli, actor, automatic_pass, job
):
    settings.GITEA_TOKEN = repository.server.code_token
    write_example(tmp_path / "example")
    clone = Repository(tmp_path / "example")
    clone.git("switch", "--create", "tidy")
    clone.git("checkout", "leak", "--", "sim.c")
    clone.commit("Free a job's slots where it finishes, again")
    clone.git("push", repository.git_url, "main", "tidy")
    pull = repository.open_pull("tidy")
    protection = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["xceweb/*"]}
    repository.api("POST", "/branch_protections", json=protection)

    assert cli("import_bugs", clone.path / "bugs").code == 0
    assert cli("gitea_sync", "--create", "example-2").code == 0
    _, code = job("refs/heads/main")
    assert code == 0
    bug = Bug.objects.get(key="example-2")
    sign_off_run(
        bug, Run.objects.get(scenario__slug="leak-on-kill"), Statement(Decision.VERIFIED, reason="Seen"), actor
    )
    automatic_pass()

    def bugs_and_issue():
        issue = repository.issue(bug.gitea_issue)
        labels = repository.labels(bug.gitea_issue)
        return list(Bug.objects.order_by("pk").values()), BugEvent.objects.count(), issue["comments"], labels

    before = bugs_and_issue()
    assert "verification/verified" in before[-1]

    bad, code = job(f"refs/pull/{pull}/head")
    assert (code, repository.statuses(bad)[-1]["description"]) == (1, "1 newly failing, 3 passed")
    assert "status checks" in repository.merge(pull, "squash")
    [comment] = repository.comments(pull)
    assert "**Newly failing**\n\n- [`leak-on-kill`]" in comment
    assert bugs_and_issue() == before

    # Of two commits in one push, the job sees only the second. Gitea tells how it joins the rest.
    clone.git("checkout", "main", "--", "sim.c")
    clone.commit("Leave the slots as they were")
    (clone.path / "NEWS").write_text("Nothing leaks.\n")
    clone.commit("Say so")
    clone.git("push", repository.git_url, "tidy")
    fixed = clone.git("rev-parse", "HEAD")
    wait_until(lambda: repository.api("GET", f"/git/refs/pull/{pull}/head")[0]["object"]["sha"] == fixed, "the push")
    assert job(f"refs/pull/{pull}/head") == (fixed, 0)
    assert [status["description"] for status in repository.statuses(fixed)] == ["4 passed"]
    [comment] = repository.comments(pull)
    assert (fixed in comment, "leak-on-kill" in comment) == (True, False)
    assert repository.merge(pull, "squash") == ""

    squashed, code = job("refs/heads/main")
    assert (code, repository.statuses(squashed)[-1]["status"]) == (0, "success")
    on_main = Build.objects.filter(places__line=MAIN).order_by("places__rank").values_list("commit", flat=True)
    assert list(on_main) == [clone.git("rev-parse", "main"), squashed]
    assert bugs_and_issue() == before

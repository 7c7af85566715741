"""The example repository in a real Gitea, with `xceweb run --server` as its CI job."""

import itertools
import os
import subprocess
import sys

import pytest

from scenarios.bugs.models import Bug, BugEvent
from scenarios.core.accounts import create_token
from scenarios.core.branches import MAIN
from scenarios.example import write_example
from scenarios.runs.models.history import BranchState
from scenarios.runs.models.runs import Build, Decision, Run
from scenarios.runs.signoffs import Statement, sign_off_run
from tests.support.git import Repository
from tests.support.programs import installed
from tests.support.site import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def clone(repository, settings, tmp_path, cli):
    """A developer's clone. Its bug example-2, the leak, has issue #1."""
    settings.GITEA_TOKEN, settings.BRANCHES = repository.server.code_token, ["release/*"]
    write_example(tmp_path / "example")
    clone = Repository(tmp_path / "example")
    clone.git("remote", "add", "gitea", repository.git_url)
    assert cli("import_bugs", clone.path / "bugs").code == 0
    assert cli("gitea_sync", "--create", "example-2").code == 0
    return clone


@pytest.fixture
def job(repository, tmp_path, live_server, account, automatic_pass):
    """job(branch or pull request) checks out shallow and detached, builds, and sends the suite to the server.

    It gives the commit and the exit code.
    """
    numbers = itertools.count()
    runner = {name: value for name, value in os.environ.items() if not name.startswith(("XCEWEB_", "DJANGO_", "GIT"))}
    runner |= {"XCEWEB_TOKEN": create_token(account("editor", "ci"), "CI"), "XCEWEB_DATA_DIR": str(tmp_path / "unused")}

    def run(subject):
        told = {"GITHUB_REF": f"refs/heads/{subject}"}
        if isinstance(subject, int):
            pull = repository.api("GET", f"/pulls/{subject}")
            told = {"GITHUB_REF": f"refs/pull/{subject}/head"}
            told |= {"GITHUB_HEAD_REF": pull["head"]["ref"], "GITHUB_BASE_REF": pull["base"]["ref"]}
        checkout = Repository.create(tmp_path / f"job-{next(numbers)}")
        checkout.git("fetch", "--depth=1", "--no-tags", repository.git_url, told["GITHUB_REF"])
        checkout.git("checkout", "--detach", "FETCH_HEAD")
        told["GITHUB_SHA"] = checkout.git("rev-parse", "HEAD")
        installed("make")

        command = [sys.executable, "-m", "xceweb", "ci", "--server", live_server.url]
        ran = subprocess.run(command, cwd=checkout.path, env=runner | told, capture_output=True, text=True)
        assert Build.objects.filter(commit=told["GITHUB_SHA"]).exists(), ran.stdout + ran.stderr
        automatic_pass()
        return told["GITHUB_SHA"], ran.returncode

    return run


def leak(clone):
    clone.git("checkout", "leak", "--", "sim.c")
    return clone.commit("Free a job's slots where it finishes, again")


def write(clone, name):
    (clone.path / name).write_text("Nothing leaks.\n")
    return clone.commit(f"Add {name}")


def protect(repository, branch):
    rule = {"rule_name": branch, "enable_status_check": True, "status_check_contexts": ["xceweb/*"]}
    repository.api("POST", "/branch_protections", json=rule)


def wait_for_head(repository, pull, commit):
    wait_until(lambda: repository.api("GET", f"/git/refs/pull/{pull}/head")[0]["object"]["sha"] == commit, "the push")


def the_bug():
    return Bug.objects.get(key="example-2")


def sign_off(commit, actor):
    run = Run.objects.get(scenario__slug="leak-on-kill", build__commit=commit)
    sign_off_run(the_bug(), run, Statement(Decision.VERIFIED, reason="Seen"), actor)


def state_on(line):
    state = BranchState.objects.get(bug=the_bug(), line=line)
    return state.verdict, state.since.build.commit


def main_line():
    return list(Build.objects.filter(places__line=MAIN).order_by("places__rank").values_list("commit", flat=True))


def bugs_and_issue(repository):
    bugs = list(Bug.objects.order_by("pk").values())
    return bugs, BugEvent.objects.count(), repository.comments(1), repository.labels(1)


def test_a_bad_pull_request_cannot_merge_and_changes_no_bug_but_its_fix_can(
    repository, clone, job, actor, automatic_pass
):
    clone.git("switch", "--create", "tidy")
    leak(clone)
    clone.git("push", "gitea", "main", "tidy")
    pull = repository.open_pull("tidy")
    protect(repository, "main")
    healthy, code = job("main")
    assert code == 0
    sign_off(healthy, actor)
    automatic_pass()
    before = bugs_and_issue(repository)
    assert "verification/verified" in before[-1]

    bad, code = job(pull)
    assert (code, repository.statuses(bad)[-1]["description"]) == (1, "1 failing guard, 1 other failure")
    assert "status checks" in repository.merge(pull, "squash")
    [comment] = repository.comments(pull)
    assert "**Failing guards of fixed bugs**\n\n- [`leak-on-kill`]" in comment
    assert bugs_and_issue(repository) == before

    # Of two commits in one push, the job sees only the second. Gitea tells how it joins the rest.
    clone.git("checkout", "main", "--", "sim.c")
    clone.commit("Leave the slots as they were")
    fixed = write(clone, "NEWS")
    clone.git("push", "gitea", "tidy")
    wait_for_head(repository, pull, fixed)
    assert job(pull) == (fixed, 0)
    assert [status["description"] for status in repository.statuses(fixed)] == ["Nothing blocks it"]
    [comment] = repository.comments(pull)
    assert (fixed in comment, "leak-on-kill" in comment) == (True, False)
    assert repository.merge(pull, "squash") == ""

    squashed, code = job("main")
    assert (code, repository.statuses(squashed)[-1]["status"]) == (0, "success")
    assert main_line() == [healthy, squashed]
    assert bugs_and_issue(repository) == before


def test_a_sign_off_outlives_a_rebase_merge_and_a_release_is_fixed_only_by_its_cherry_pick(
    repository, clone, job, actor
):
    broken = leak(clone)
    clone.git("branch", "release/1.0")
    clone.git("switch", "--create", "mend")
    clone.git("revert", "HEAD")
    fix = clone.git("rev-parse", "HEAD")
    write(clone, "NEWS")
    clone.git("push", "gitea", "main", "mend", "release/1.0")
    pull = repository.open_pull("mend")
    assert job("main") == job("release/1.0") == (broken, 1)
    proposed, _ = job(pull)
    assert "**Newly fixed**\n\n- [`example-2`]" in repository.comments(pull)[0]
    sign_off(proposed, actor)

    # The main line moves on, so the merge gives both commits new ids.
    clone.git("switch", "main")
    write(clone, "OTHER")
    clone.git("push", "gitea", "main")
    protect(repository, "main")
    assert (the_bug().verification, repository.merge(pull, "rebase")) == ("unverified", "")
    rebased, code = job("main")
    assert (code, main_line()) == (0, [broken, rebased])
    assert rebased != proposed
    assert (the_bug().verification, state_on(MAIN)) == ("verified", ("passed", rebased))
    assert "verification/verified" in repository.labels(1)
    assert state_on("release/1.0") == ("failed", broken)

    clone.git("switch", "--create", "backport", "release/1.0")
    clone.git("cherry-pick", "-x", fix)
    clone.git("push", "gitea", "backport")
    backport = repository.open_pull("backport", "release/1.0")
    protect(repository, "release/*")
    assert "status checks" in repository.merge(backport, "merge")
    assert job(backport)[1] == 0
    assert "**Newly fixed**\n\n- [`example-2`]" in repository.comments(backport)[0]
    assert state_on("release/1.0") == ("failed", broken)
    assert repository.merge(backport, "merge") == ""
    merged, _ = job("release/1.0")
    assert (state_on("release/1.0"), state_on(MAIN)) == (("passed", merged), ("passed", rebased))


def test_a_force_push_takes_away_a_regression_and_a_pull_request_s_failure(repository, clone, job, actor):
    clone.git("push", "gitea", "main")
    healthy, _ = job("main")
    sign_off(healthy, actor)
    slip = leak(clone)
    clone.git("push", "gitea", "main")
    assert job("main") == (slip, 1)
    assert (the_bug().verification, "verification/regressed" in repository.labels(1)) == ("regressed", True)

    clone.git("reset", "--hard", healthy)
    redone = write(clone, "NEWS")
    clone.git("push", "--force", "gitea", "main")
    assert job("main") == (redone, 0)
    assert (the_bug().verification, "verification/verified" in repository.labels(1)) == ("verified", True)
    assert main_line() == [healthy, redone]

    protect(repository, "main")
    clone.git("switch", "--create", "tidy")
    bad = leak(clone)
    clone.git("push", "gitea", "tidy")
    pull = repository.open_pull("tidy")
    assert job(pull) == (bad, 1)
    clone.git("reset", "--hard", redone)
    good = write(clone, "OTHER")
    clone.git("push", "--force", "gitea", "tidy")
    wait_for_head(repository, pull, good)
    assert "status checks" in repository.merge(pull, "rebase")
    assert job(pull) == (good, 0)
    [comment] = repository.comments(pull)
    assert (good in comment, "leak-on-kill" in comment) == (True, False)
    assert [repository.statuses(commit)[-1]["status"] for commit in (bad, good)] == ["failure", "success"]
    assert repository.merge(pull, "rebase") == ""

"""A force push back to an older commit, told from a rerun of that commit's job, with a real remote."""

from dataclasses import replace

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.client.suites import origin_body
from scenarios.core.branches import MAIN
from scenarios.git.origin import read_provenance
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.runs.api.origins import CheckoutIn
from scenarios.runs.models.history import Place
from tests.support.git import Repository
from tests.support.history import FAIL, LEAK, PASS, send, sign, verification


class Project:
    """Main has the `fix`, and then a `slip` that brings the bug back."""

    def __init__(self, folder):
        self.folder, self.jobs = folder, 0
        self.remote = Repository.create(folder / "remote", "--bare")
        self.laptop = Repository.create(folder / "laptop")
        self.start, self.fix, self.slip = map(self.laptop.commit, ("Start", "Fix", "Slip"))

    def push(self, commit):
        self.laptop.git("push", "--force", self.remote.path, f"{commit}:refs/heads/main")

    def job(self, commit, *options):
        """Check a commit out as actions/checkout does, and give its provenance as the server gets it."""
        self.jobs += 1
        clone = Repository.create(self.folder / f"job-{self.jobs}")
        clone.git("remote", "add", "origin", self.remote.path.as_uri())
        clone.git("fetch", *options, "origin", f"+{commit}:refs/remotes/origin/main")
        clone.git("checkout", "-B", "main", "refs/remotes/origin/main")
        found = read_provenance(clone.path, Provenance(), {"GITHUB_SHA": commit, "GITHUB_REF": "refs/heads/main"})
        return CheckoutIn.model_validate(origin_body(found)).added_to(Provenance(commit=commit, branch=found.branch))

    def pushed(self, commit, *options):
        self.push(commit)
        return self.job(commit, *options)


@pytest.fixture
def project(db, actor, tmp_path):
    create_bug(actor, title="Slots leak", public_id="bug-7")
    return Project(tmp_path)


def state():
    """The bug's verification, and the main line's last build."""
    last = Place.objects.filter(line=MAIN).latest("rank").build.commit
    return verification(), last


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["whole", "shallow"])
def test_a_force_push_back_drops_the_later_commits_and_a_rerun_does_not(project, options):
    fix, slip = project.fix, project.slip
    sign(send(project.pushed(fix, *options), PASS))
    send(project.pushed(slip, *options), FAIL)
    send(project.job(fix, *options), PASS)
    assert state() == ("regressed", slip)

    send(project.pushed(fix, *options), PASS)
    assert state() == ("verified", fix)
    send(project.job(slip, *options), FAIL)
    assert state() == ("verified", fix)

    send(project.pushed(slip, *options), FAIL)
    assert state() == ("regressed", slip)


def test_a_slow_job_that_saw_its_commit_at_the_tip_drops_nothing_that_was_pushed_since(project):
    sign(send(project.pushed(project.start), PASS))
    slow = project.pushed(project.fix)
    send(project.pushed(project.slip), FAIL)
    send(slow, PASS)
    assert state() == ("regressed", project.slip)


def test_a_job_that_ends_after_its_commit_was_pushed_away_does_not_bring_it_back(project):
    slow = project.pushed(project.slip)
    sign(send(project.pushed(project.fix), PASS))
    send(slow, FAIL)
    assert state() == ("verified", project.fix)


def test_a_paste_that_comes_after_the_tip_was_seen_counts(project):
    sign(send(project.pushed(project.fix), PASS))
    send(Provenance(commit=project.slip, branch="main", commits={project.slip: CommitFacts((project.fix,))}), FAIL)
    assert state() == ("regressed", project.slip)


def test_the_scenario_file_goes_back_with_the_branch_and_not_with_a_rerun(project):
    def current_after(origin, document):
        send(origin, PASS, document)
        return load_document(get_scenario("leak").current_version()).title

    old, new = replace(LEAK, title="Old"), replace(LEAK, title="New")
    assert current_after(project.pushed(project.fix), old) == "Old"
    assert current_after(project.pushed(project.slip), new) == "New"
    assert current_after(project.job(project.fix), old) == "New"
    assert current_after(project.pushed(project.fix), old) == "Old"
    assert current_after(project.job(project.slip), new) == "Old"


def test_without_a_remote_the_checkouts_own_branch_is_the_tip(project):
    def run(printed, commit=""):
        return send(read_provenance(project.laptop.path, Provenance(commit=commit), {}), printed)

    sign(run(PASS, project.fix))
    run(FAIL)
    run(PASS, project.fix)
    assert state() == ("regressed", project.slip)
    project.laptop.git("reset", "--hard", project.fix)
    run(PASS)
    assert state() == ("verified", project.fix)


def test_a_remote_that_does_not_answer_tells_no_tip(project):
    project.laptop.git("remote", "add", "origin", project.folder / "gone")
    variables = {"GITHUB_SHA": project.slip, "GITHUB_REF": "refs/heads/main"}
    assert read_provenance(project.laptop.path, Provenance(), variables).tip is None

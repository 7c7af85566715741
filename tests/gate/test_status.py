"""A tagged commit's status, in a real Gitea."""

import pytest

from scenarios.bugs.editing import create_bug, edit_bug
from scenarios.core import outbox
from scenarios.gate.answer import gate_of
from scenarios.gate.waivers import waive
from scenarios.git.provenance import Provenance
from scenarios.gitea import kinds
from scenarios.gitea.models.issues import Tracker
from scenarios.gitea.tracker import accept
from scenarios.guards.importing import import_cases
from tests.support.git import Repository
from tests.support.history import CI
from tests.support.releases import EDITOR, cases


@pytest.fixture
def commit(repository, settings, tmp_path):
    repository.grant(repository.server.bot, "write")
    settings.GITEA_TOKEN = repository.server.code_token
    clone = Repository.create(tmp_path / "clone")
    commit = clone.commit()
    clone.git("push", repository.git_url, "main")
    repository.wait_for_first_push()
    return commit


def test_a_tagged_commits_status_follows_results_waivers_and_bugs(repository, commit, automatic_pass):
    def statuses():
        automatic_pass()
        assert (Tracker.current().error, list(outbox.waiting(*kinds.OF_COMMITS).values_list("kind", "error"))) == (
            "",
            [],
        )
        own = [status for status in repository.statuses(commit) if status["context"] == "xceweb/gate"]
        return sorted(own, key=lambda status: status["id"])

    automatic_pass()
    accept(EDITOR)
    results = cases(test_kill="failed", test_sort="passed")
    build = import_cases(Provenance(commit=commit, branch="main"), results, CI).run.build
    # Gitea does not have this one, which must not hold the others up.
    import_cases(Provenance(commit="a" * 40, tags=("v0.9",)), cases(test_kill="passed"), CI)
    assert statuses() == []

    for _ in range(2):
        import_cases(Provenance(commit=commit, tags=("v1.0",)), results, CI)
        [status] = statuses()
    assert status["target_url"].endswith(f"/builds/{build.pk}/gate/")

    gate = gate_of(build)
    waive(gate, gate.blockers[0].id, "Known", EDITOR)
    statuses()
    bug = create_bug(EDITOR, title="Jobs vanish", severity="critical")
    statuses()
    edit_bug(bug, {"severity": "low"}, EDITOR)
    assert [(status["status"], status["description"]) for status in statuses()] == [
        ("failure", "1 other failure"),
        ("success", "Nothing blocks it; 1 waived"),
        ("failure", "1 open critical bug; 1 waived"),
        ("success", "Nothing blocks it; 1 waived"),
    ]


def test_a_moved_tag_gets_its_status_on_the_new_commit(repository, commit, automatic_pass, tmp_path):
    clone = Repository(tmp_path / "clone")
    moved = clone.commit()
    clone.git("push", repository.git_url, "main")
    automatic_pass()
    accept(EDITOR)
    import_cases(Provenance(commit=commit, tags=("v2.4",)), cases(test_kill="passed"), CI)
    import_cases(Provenance(commit=moved, tags=("v2.4",)), cases(test_kill="failed"), CI)
    automatic_pass()
    assert {status["context"]: status["status"] for status in repository.statuses(moved)}["xceweb/gate"] == "failure"

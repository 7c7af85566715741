"""Pull requests that once merged by accident, against a protected branch in a real Gitea."""

from dataclasses import replace

from scenarios.gate.answer import gate_named
from scenarios.gate.waivers import waive
from scenarios.gitea.tracker import accept
from tests.support import team
from tests.support.releases import EDITOR, guarded_bug
from tests.support.site import wait_until
from tests.support.team import PLAIN, Project, send

# By branch, the fault that it brings in. Main misprints already, and an open bug says so.
BRANCHES = {
    "author-runs-a-pass": "leaks",
    "crash-behind-a-known-failure": "crashes",
    "rerun-passes": None,
    "unit-test": "breaks-the-test",
    "no-asan": None,
    "guard-deleted": "drops-the-guard",
}


def test_each_is_refused_and_its_fix_merges(repository, settings, tmp_path, automatic_pass, monkeypatch):
    repository.grant(repository.server.bot, "write")
    settings.GITEA_TOKEN = repository.server.code_token
    monkeypatch.setitem(team.SCENARIOS, PLAIN, replace(team.SCENARIOS[PLAIN], bugs=("bug-9",)))
    guarded_bug()
    guarded_bug("test_kill", public_id="bug-8")
    guarded_bug(public_id="bug-9", status="open")
    project = Project(tmp_path / "clone")
    main, heads = project.commit("misprints"), {}
    for branch, fault in BRANCHES.items():
        project.git("switch", "--create", branch, main)
        (project.repository.path / branch).touch()
        heads[branch] = project.commit(fault)
    project.git("push", repository.git_url, "--all")
    pulls = {branch: repository.open_pull(branch) for branch in BRANCHES}
    rule = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["xceweb/*"]}
    repository.api("POST", "/branch_protections", json=rule)
    automatic_pass()
    accept(EDITOR)

    def job(branch, variants=("", "asan"), faults=None):
        commit = heads.get(branch, main)
        ref = f"refs/pull/{pulls[branch]}/head" if branch in pulls else "refs/heads/main"
        origin = project.checkout(commit, GITHUB_SHA=commit, GITHUB_REF=ref, GITHUB_BASE_REF="main")
        for variant, check in project.checks(commit, variants):
            send(origin, variant, check, project.faults[commit] if faults is None else faults)

    job("main")
    job("rerun-passes", faults={"crashes"})
    for branch in BRANCHES:
        job(branch, [""] if branch == "no-asan" else ["", "asan"], set() if branch == "rerun-passes" else None)
    for variant in ("", "asan"):
        send(project.checkout(heads["author-runs-a-pass"]), variant, team.GUARD, set())
    automatic_pass()
    for branch, pull in pulls.items():
        state = repository.api("GET", f"/commits/{heads[branch]}/status")["state"]
        assert (branch, state) == (branch, "pending" if branch == "no-asan" else "failure")
        assert "status checks" in repository.merge(pull, "merge")

    deleted = gate_named(heads["guard-deleted"])
    assert f"waive/?blocker={deleted.blockers[0].id}" in repository.comments(pulls["guard-deleted"])[0]
    waive(deleted, deleted.blockers[0].id, "The command is gone", EDITOR)
    mended = [branch for branch in BRANCHES if branch not in ("no-asan", "guard-deleted")]
    for branch in mended:
        project.git("switch", branch)
        heads[branch] = project.commit(BRANCHES[branch])
    project.git("push", repository.git_url, *mended)
    wait_until(
        lambda: all(
            repository.api("GET", f"/git/refs/pull/{pulls[branch]}/head")[0]["object"]["sha"] == heads[branch]
            for branch in mended
        ),
        "the push",
    )
    for branch in [*mended, "no-asan"]:
        job(branch)
    automatic_pass()
    assert {branch: repository.merge(pull, "merge") for branch, pull in pulls.items()} == dict.fromkeys(BRANCHES, "")

"""Propose to git, against the real Gitea."""

import pytest

from scenarios.core.actor import Actor, Via
from scenarios.library.models.pull_requests import ScenarioPull
from scenarios.library.saving import save_scenario
from scenarios.library.scenario_sync.not_in_git import not_in_git
from scenarios.library.snapshots import get_scenario
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.running.editing import save_file
from tests.support.site import wait_until

QA = Actor("qa", Via.PAGE)
PROJECT = {"xceweb.toml": 'exec = "./sim"\nscenarios = "tests/xce"\n'}
NOTICE = "CI does not run this version yet"
IN_GIT = """\
format: 2
slug: pager
title: The pager
steps:
  # The first screen.
  - run: list
    expect: one
  - run: next
    expect: two
"""


@pytest.fixture
def repository(repository, settings):
    settings.GITEA_TOKEN = repository.server.code_token
    return repository


def edit(text):
    save_scenario(read_scenario(text), QA)


def give_file(name, data):
    save_file(get_scenario("pager").current_version(), name, data, QA)


@pytest.fixture
def press(editor):
    """Press the button, and give the page that follows."""

    def run():
        seen = {"seen": get_scenario("pager").version_number}
        return editor.post("/gitea/scenarios/pager/propose/", seen, follow=True).text

    return run


def pulls(repository):
    return repository.api("GET", "/pulls", params={"state": "all"})


def test_a_new_scenario_goes_with_its_files_is_updated_and_counts_once_it_is_merged(repository, editor, press, cli):
    repository.commit_files(PROJECT)
    other = repository.open_issue()
    edit(IN_GIT.replace("The pager", "'closes #1, @gitea-admin'"))
    give_file("data/a.replay", b"\0\xff\r\n")
    give_file("old.txt", b"old")
    assert "Propose to git" in editor.get("/scenarios/pager/").text
    assert "waits to be merged" in press()
    assert repository.file("tests/xce/pager/data/a.replay", "xceweb/pager") == b"\0\xff\r\n"

    edit(IN_GIT.replace("two", "three") + "files: [data/a.replay]\n")
    assert "Update the pull request" in editor.get("/scenarios/pager/steps/").text
    press()
    press()
    [pull] = pulls(repository)
    assert repository.api("GET", "/commits", params={"sha": "xceweb/pager", "not": "main"})[2:] == []
    assert [each.slug for each in not_in_git()] == ["pager"]

    assert repository.merge(pull["number"], "merge") == ""
    assert cli("gitea_sync").code == 0
    assert NOTICE not in editor.get("/scenarios/pager/").text
    assert read_scenario(repository.file("tests/xce/pager/pager.yaml").decode()).steps[1].expect.strip() == "three"
    assert repository.file("tests/xce/pager/old.txt") is None
    assert repository.api("GET", f"/issues/{other}/timeline") in (None, [])

    edit(IN_GIT.replace("two", "four") + "files: [data/a.replay]\n")
    assert f"Pull request #{pull['number'] + 1}" in press()
    assert b"four" in repository.file("tests/xce/pager/pager.yaml", f"xceweb/pager.{pull['number']}")


def test_an_edit_keeps_the_files_place_its_layout_and_what_a_reviewer_changed(repository, stored, press):
    saved = "\ufeff" + IN_GIT.replace("\n", "\r\n")
    repository.commit_files(PROJECT | {"tests/xce/ui/paging.YML": saved})
    stored(IN_GIT)
    assert not not_in_git()
    edit(IN_GIT.replace("two", "three"))
    press()
    proposed = repository.file("tests/xce/ui/paging.YML", "xceweb/pager").decode()
    assert proposed.startswith(saved.partition("    expect: two")[0])
    assert read_scenario(proposed) == read_scenario(IN_GIT.replace("two", "three"))

    repository.commit_files({"tests/xce/ui/paging.YML": proposed.replace("The pager", "Paging")}, "xceweb/pager")
    edit(IN_GIT.replace("two", "four"))
    press()
    both = IN_GIT.replace("two", "four").replace("The pager", "Paging")
    assert read_scenario(repository.file("tests/xce/ui/paging.YML", "xceweb/pager").decode()) == read_scenario(both)


def test_a_step_that_both_sides_changed_is_refused(repository, stored, press):
    repository.commit_files(PROJECT | {"tests/xce/pager.yaml": IN_GIT.replace("two", "theirs")})
    stored(IN_GIT)
    edit(IN_GIT.replace("two", "ours"))
    assert "tests/xce/pager.yaml was changed both in git and here" in press()
    assert pulls(repository) == []


def test_a_file_never_replaces_anothers_nor_becomes_a_workflow(repository, stored, press):
    ours = IN_GIT + "files: [both.txt]\n"
    files = {"pager.yaml": ours, "other.yaml": ours.replace("pager", "other"), "both.txt": "x", "Makefile": "all:"}
    repository.commit_files({"xceweb.toml": 'scenarios = "."', **files})
    refusals = {
        "both.txt": "another scenario names it too",
        "Makefile": "which is not this scenario",
        ".gitea/workflows/x.yaml": "cannot have that name in git",
    }
    for name, words in refusals.items():
        stored(ours)
        give_file("both.txt", b"x")
        give_file(name, b"mine")
        assert words in press()
    assert pulls(repository) == []


def test_a_lost_answer_and_a_closed_pull_request_leave_one_open(repository, relay, press, editor, cli):
    repository.commit_files(PROJECT)
    edit(IN_GIT)
    relay.after("POST", "/pulls", answer=False)
    assert "Gitea cannot be reached" in press()
    assert "Pull request #1" in press()

    repository.set_state(1, "closed")
    cli("gitea_sync")
    assert "was closed unmerged" in editor.get("/scenarios/pager/").text
    press()
    wait_until(lambda: [pull["state"] for pull in pulls(repository)] == ["open", "closed"], "a second pull request")


def test_what_is_missing_is_named_on_the_scenarios_page(repository, settings, press):
    edit(IN_GIT)
    assert "has no branch main" in press()
    repository.commit_files({"README": "XCE"})
    assert "does not say where scenarios go" in press()
    repository.commit_files(PROJECT | {"tests/xce/pager.yaml": IN_GIT})
    assert "nothing to propose" in press()
    settings.GITEA_TOKEN = repository.server.bot_token
    assert "write:repository" in press()
    assert not ScenarioPull.objects.exists()


def test_the_api_proposes_only_the_version_that_was_seen(repository, api):
    repository.commit_files(PROJECT)
    edit(IN_GIT)
    edit(IN_GIT.replace("two", "three"))
    assert api.post("/api/v1/scenarios/pager/pull-request?seen=1").status_code == 409
    answer = api.post("/api/v1/scenarios/pager/pull-request?seen=2").json()
    url = pulls(repository)[0]["html_url"]
    assert answer == {"waits_for_git": True, "number": 1, "url": url, "state": "open", "version": 2}


def test_an_edit_that_is_undone_is_in_git_again(stored):
    stored(IN_GIT)
    edit(IN_GIT.replace("two", "three"))
    assert not_in_git().count() == 1
    edit(IN_GIT)
    assert not not_in_git()
    stored(IN_GIT.replace("two", "four"))
    edit(IN_GIT)
    assert not_in_git().count() == 1


def test_a_namesake_that_cannot_be_read_is_named_and_not_doubled(repository, press):
    repository.commit_files(PROJECT | {"tests/xce/ui/pager.yaml": IN_GIT.replace("    expect", "\texpect")})
    edit(IN_GIT)
    assert "tests/xce/ui/pager.yaml, line" in press()
    assert pulls(repository) == []

"""Verdicts as comments and labels in the real Gitea."""

import pytest

from scenarios.runs.pastes import record_run
from scenarios.runs.signoffs import Statement, sign_off_run

SCENARIO = """
    slug: one-host
    bugs: [bug-1800]
    resources: [{name: mem, valtype: numeric, flags: [CONSUMABLE]}]
    workers: [{name: pc13v, values: {mem: {value: 20684476416, used: 0}}}]
    checks: [{command: info worker pc13v}]
"""
UNSCALED = "(sim) info worker pc13v\nresource mem: value=20684476416.00 used=0.00\n"
SCALED = "(sim) info worker pc13v\nresource mem: value=20684476416.000000 (19.26 GB) used=0.000000 (0 B)\n(sim) "


@pytest.fixture
def bug(linked):
    return linked("fixed", public_id="bug-1800")


@pytest.fixture
def judge(bug, stored, actor):
    scenario = stored(SCENARIO)
    return lambda capture, build: record_run(scenario, capture, build, actor)[0]


def test_a_change_of_verdict_posts_one_comment_and_a_repeat_none(repository, bug, judge, cli, actor):
    for build in ("@gitea-admin", "b2"):
        judge(UNSCALED, build)
        cli("gitea_sync")
    (comment,) = repository.comments(1)
    assert "**Failed** on build `@gitea-admin`." in comment
    assert "resource mem: value=20684476416.00 used=0.00" in comment.partition("```diff")[2]

    sign_off_run(bug, judge(SCALED, "b3"), Statement("verified"), actor)
    cli("gitea_sync")
    assert "**Verified** on build `b3`." in repository.comments(1)[1]
    assert repository.labels(1) == ["verification/verified"]

    judge(UNSCALED, "b4")
    cli("gitea_sync")
    assert (len(repository.comments(1)), repository.labels(1)) == (3, ["verification/regressed"])


def test_a_comment_whose_answer_was_lost_is_not_posted_again(repository, relay, judge, cli):
    judge(UNSCALED, "b1")
    relay.after("POST", "/comments", answer=False)
    assert cli("gitea_sync").code == 1
    assert cli("gitea_sync").code == 0
    assert len(repository.comments(1)) == 1


def test_a_comment_waits_while_the_repository_is_archived(repository, judge, cli):
    judge(UNSCALED, "b1")
    repository.edit(archived=True)
    assert "is archived" in cli("gitea_sync").err
    repository.edit(archived=False)
    cli("gitea_sync")
    assert len(repository.comments(1)) == 1

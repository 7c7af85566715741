"""References in what goes to the real Gitea, and links and attachments in what comes from it."""

import re

import pytest

from scenarios.bugs.editing import create_bug, edit_bug, get_bug, sections_of
from scenarios.core.addresses import absolute_url
from scenarios.gitea import links, plan
from scenarios.gitea.config import Config
from scenarios.gitea.issues.comments import add_and_send
from scenarios.gitea.issues.opening import bug_from_issue
from scenarios.gitea.remote_texts import with_whole_links

REPOSITORY = "https://example.org/git/team/xce"


def test_no_title_makes_a_cross_reference(repository, cli, actor):
    repository.open_issue("Unrelated")
    for title in ("`mem is wrong, as in #1 and `slots`", "See `job #1 here`", "Odd ` (#1)", "``a` #1 `b"):
        assert cli("gitea_sync", "--create", create_bug(actor, title=title).public_id).code == 0
    assert len(repository.issues()) == 5
    assert not repository.api("GET", "/issues/1/timeline")
    repository.open_issue("As a title with a live #1 does")
    assert repository.api("GET", "/issues/1/timeline")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("As #2, (#3).", f"As [#2]({REPOSITORY}/issues/2), ([#3]({REPOSITORY}/issues/3))."),
        ("ops/ci#4", "[ops/ci#4](https://example.org/git/ops/ci/issues/4)"),
        ("![](attachments/u)", "[image](https://example.org/git/attachments/u)"),
        ('<img width="9" src="/attachments/u">', "[attachment](https://example.org/git/attachments/u)"),
        ('[a](/src/branch/main/a.c "t")', f'[a]({REPOSITORY}/src/branch/main/a.c "t")'),
        ("[log]: /attachments/u", "[log]: https://example.org/git/attachments/u"),
        *((same, same) for same in ("`job #2`", "```\n#2 in main\n```", "[see #2](https://x.org/#3)", "#2f0 a#2")),
    ],
)
def test_a_short_link_leads_to_gitea_and_code_stays(written, shown):
    assert with_whole_links(written, Config("https://example.org/git", "team/xce", "")) == shown


def test_the_attachments_of_an_issue_and_a_comment_are_links_that_work(repository, cli, actor, editor):
    number = repository.open_issue(body="As #7.")
    comment = repository.comment(number, "The log of #7:")
    for path, name in ((f"/issues/{number}", "issue.log"), (f"/issues/comments/{comment}", "comment.log")):
        repository.api("POST", f"{path}/assets", files={"attachment": (name, name.encode())})
    bug = bug_from_issue(number, actor)
    assert cli("gitea_sync").code == 0
    assert "issue.log" in sections_of(bug)["Attachments"]

    page = editor.get(bug.timeline_url()).text
    assert page.count(f'href="{repository.server.url}/{repository.full_name}/issues/7"') == 2
    addresses = re.findall(r'href="(http[^"]*/attachments/[^"]*)"', page)
    served = [repository.server.http.get(each, headers=repository.server.admin).text for each in addresses]
    assert served == ["issue.log", "comment.log"]


@pytest.mark.parametrize(("closed", "conflicts"), [(False, 0), (True, 1)])
def test_a_bug_that_moves_on_before_its_new_link_is_read(repository, relay, cli, actor, closed, conflicts):
    number = repository.open_issue(closed=closed)
    bug = create_bug(actor, title="mem is unscaled")
    relay.after("GET", "/issues", answer=False)
    links.link_bug(bug, number, actor)
    assert cli("gitea_sync").code == 1
    edit_bug(get_bug(bug.public_id), {"status": "in-progress" if closed else "fixed"}, actor)
    cli("gitea_sync")
    assert (repository.issue(number)["state"], len(plan.conflicts())) == ("closed", conflicts)


def test_a_comment_that_is_sent_links_to_its_attachments(repository, linked, cli, actor):
    comment = add_and_send(linked(), "The log.", actor, files=[("#1 @gitea-admin.log", b"ready")])
    assert cli("gitea_sync").code == 0
    address = absolute_url(comment.attachments.get().get_absolute_url())
    assert repository.comments(1)[0].endswith(f"Attached: [`#1 @gitea-admin.log` in xceweb](<{address}>)")

import pytest

from scenarios.bugs.editing import create_bug, get_bug
from scenarios.gitea import links
from scenarios.gitea.models.issues import IssueLink
from tests.support.html_forms import Form

LINK = "/gitea/bugs/bug-1/link/"


@pytest.fixture
def bug(repository, actor, automatic_pass):
    repository.open_issue("The scheduler prints <b>raw</b> bytes")
    repository.open_issue("Licences leak", closed=True)
    automatic_pass()
    return create_bug(actor, title="mem is unscaled")


@pytest.mark.parametrize("text", ["1", " #1 ", "{url}/{repository}/issues/1"])
def test_a_bug_is_linked_by_number_or_address_and_unlinked(bug, editor, settings, text):
    text = text.format(url=settings.GITEA_URL, repository=settings.GITEA_REPO)
    page = editor.post(LINK, {"q": text}, follow=True).text
    assert "The scheduler prints &lt;b&gt;raw&lt;/b&gt; bytes" in page
    assert get_bug("bug-1").gitea_issue == 1
    editor.post("/gitea/bugs/bug-1/unlink/")
    assert (get_bug("bug-1").gitea_issue, IssueLink.objects.count()) == (None, 0)


def test_words_bring_up_matching_titles_to_choose_from(bug, editor):
    page = editor.post(LINK, {"q": "BYTES sched"}).text
    assert ('name="issue" value="1"' in page, 'name="issue" value="2"' in page) == (True, False)
    assert get_bug("bug-1").gitea_issue is None
    editor.post(LINK, {"q": "BYTES sched", "issue": "1"})
    assert get_bug("bug-1").gitea_issue == 1


def test_a_refused_link_names_the_cause_and_keeps_what_was_typed(bug, editor):
    answer = editor.post(LINK, {"q": "xce/other#1"})
    assert answer.status_code == 400
    assert "this site is linked to" in answer.text
    assert 'value="xce/other#1"' in answer.text


def test_an_unknown_number_is_linked_at_once_and_explained_after_the_next_pass(bug, editor, automatic_pass):
    assert "not read yet" in editor.post(LINK, {"q": "99"}, follow=True).text
    automatic_pass()
    assert "#99 is not in the repository" in editor.get("/bugs/bug-1/").text
    editor.post("/gitea/bugs/bug-1/unlink/")
    assert editor.post(LINK, {"q": "99"}).status_code == 400


def test_a_second_editors_link_does_not_replace_the_first_unseen(bug, editor):
    editor.post(LINK, {"q": "1"})
    assert editor.post(LINK, {"q": "2"}).status_code == 409
    assert get_bug("bug-1").gitea_issue == 1


def test_a_scenario_shows_its_own_issues_and_those_of_its_bugs(bug, editor, stored):
    stored("{slug: small, bugs: [bug-1], resources: [{name: cpus, valtype: numeric}]}")
    editor.post(LINK, {"q": "1"})
    page = editor.post("/gitea/scenarios/small/link/", {"q": "#2"}, follow=True).text
    assert "The scheduler prints" in page
    assert "Licences leak" in page
    assert "Licences leak" not in editor.post("/gitea/scenarios/small/unlink/2/", follow=True).text


def test_a_blank_title_is_refused_and_opens_nothing(bug, editor, repository, automatic_pass):
    assert "The issue needs a title" in editor.post("/gitea/bugs/bug-1/open/", {"title": "  "}).text
    automatic_pass()
    assert len(repository.issues()) == 2


def test_a_request_can_be_cancelled_while_it_waits(bug, editor, repository, automatic_pass):
    assert "waiting to open" in editor.post("/gitea/bugs/bug-1/open/", {"title": "Mine"}, follow=True).text
    editor.post("/gitea/bugs/bug-1/cancel/")
    automatic_pass()
    assert len(repository.issues()) == 2


def test_a_bug_is_made_from_an_issue_that_has_none(bug, editor):
    assert editor.post("/gitea/issues/bug/", {"issue": "2"}).url == "/bugs/bug-2/"
    page = editor.get("/gitea/issues/?bug=none").text
    assert ("The scheduler prints" in page, "Licences leak" in page) == (True, False)


def test_an_old_unlink_leaves_a_newer_link_alone(editor, linked, actor):
    bug = linked()
    old_page = Form(editor.get(bug.get_absolute_url()), "Unlink")
    links.unlink_bug(bug, actor)
    links.link_bug(bug, 77, actor)
    refused = old_page.send()
    assert (refused.status_code, "has been linked to #77" in refused.text) == (409, True)
    assert IssueLink.objects.get(bug=bug).issue_id == 77
    Form(editor.get(bug.get_absolute_url()), "Unlink").send()
    assert not IssueLink.objects.exists()


def test_the_list_of_issues_shows_a_scenario_s_link(bug, editor, stored):
    links.link_scenario(stored("{slug: small, resources: [{name: cpus, valtype: numeric}]}"), 2)
    assert 'href="/scenarios/small/"' in editor.get("/gitea/issues/").text


def test_an_old_list_of_conflicts_leaves_a_newer_link_alone(editor, linked, actor, cli):
    bug = linked("wontfix", gitea_synced_status="")
    cli("gitea_sync")
    old_page = Form(editor.get("/gitea/conflicts/"), "Unlink")
    links.unlink_bug(bug, actor)
    links.link_bug(bug, 77, actor)
    assert (old_page.send().status_code, IssueLink.objects.get().issue_id) == (409, 77)

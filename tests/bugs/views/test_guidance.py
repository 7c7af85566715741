"""What the bug pages say, and where they lead."""

import re

import pytest
from django.utils.html import strip_tags

from scenarios.bugs.editing import edit_bug, get_bug
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor, Via
from tests.support.records import link_scenario
from tests.support.releases import EDITOR, guarded_bug

pytest_plugins = ["tests.support.records"]


@pytest.fixture
def bug(folder):
    folder.add(legacy=True, last_seen="2026-03-01T01:30:00+02:00", status_updated="24 Sep 2026")
    folder.add("bug-6", status="Blocked", severity="P1", last_seen="<b>lately</b>")
    folder.load()
    return get_bug("bug-5")


def words(html):
    return " ".join(strip_tags(html).split())


def card(client, name):
    return re.search(f'<section[^>]*aria-label="{name}">.*?</section>', client.get("/").text, re.DOTALL)[0]


@pytest.mark.parametrize(("verification", "name"), [("regressed", "Needs a fix"), ("stale", "Needs a sign-off")])
def test_bad_news_about_a_legacy_bug_is_not_set_apart(bug, client, verification, name):
    Bug.objects.filter(pk=bug.pk).update(verification=verification)
    assert f"{name} 1 bug bug-5" in words(card(client, name)) and "legacy" not in card(client, name)


def test_every_link_of_a_queue_lights_its_chip_on_the_list(bug, client):
    Bug.objects.update(severity="unknown")
    html = card(client, "Needs a severity")
    assert "1 bug + 1 legacy" in words(html)
    links = re.findall(r'href="(/bugs/\?.*?)"', html)
    assert ['aria-current="true">Needs a severity<' in client.get(link).text for link in links] == [True] * 3


def test_the_queue_of_conflicts_leads_to_where_they_are_settled(bug, folder, client, actor):
    edit_bug(bug, {"section:Fix": "Ours."}, actor)
    folder.edit("None yet.", "Theirs.")
    folder.load()
    for link in (re.search('<a href="(.*?)"', card(client, "Needs a correction"))[1], "/bugs/?q=has:conflict"):
        assert 'href="/bugs/-/conflicts/"' in client.get(link).text


@pytest.mark.parametrize(("action", "typed", "mend"), [("status", "fxed", "fixed"), ("severity", "hgih", "high")])
def test_a_bulk_edit_refuses_a_mistyped_word_with_its_mend(bug, editor, action, typed, mend):
    answer = editor.post("/bugs/", {"bug": bug.pk, "action": action, "value": typed})
    assert answer.status_code == 400 and f"did you mean &#x27;{mend}&#x27;?" in answer.text
    assert Bug.objects.filter(pk=bug.pk, status="open", severity="unknown").exists()


@pytest.mark.parametrize(
    ("action", "typed", "stored"),
    [("status", "Resolved", "fixed"), ("status", "blocked", "Blocked"), ("severity", "P1", "P1")],
)
def test_a_bulk_edit_takes_an_alias_or_a_word_in_use(bug, editor, action, typed, stored):
    editor.post("/bugs/", {"bug": bug.pk, "action": action, "value": typed})
    assert getattr(get_bug("bug-5"), action) == stored


def test_a_bulk_edit_that_changes_nothing_says_so(bug, editor):
    page = editor.post("/bugs/", {"bug": bug.pk, "action": "status", "value": "open"}).text
    assert "Set status: open. Nothing needed changing." in words(page) and "outcome ok" not in page


def test_a_saved_search_is_not_offered_for_saving_again(editor):
    assert "Name this search" in editor.get("/bugs/?q=pager").text
    assert "Name this search" not in editor.post("/bugs/-/searches/", {"name": "Mine", "q": "pager"}, follow=True).text


def test_a_new_bug_is_offered_the_scenarios(editor):
    link_scenario("pager")
    page = editor.get("/bugs/new/").text
    assert 'list="scenario-slugs"' in page and '<datalist id="scenario-slugs"><option value="pager">' in page


def test_the_timeline_says_in_words_that_a_bug_was_a_duplicate(bug, client):
    copy = guarded_bug()
    edit_bug(copy, {"duplicate_of": "bug-5"}, EDITOR)
    edit_bug(get_bug("bug-7"), {"duplicate_of": ""}, EDITOR)
    text = words(client.get("/bugs/bug-7/?timeline=latest").text)
    assert "editor marked it as a duplicate of bug-5" in text
    assert "editor unmarked it as a duplicate of bug-5" in text


def test_a_verified_bug_points_to_its_evidence(bug, client):
    assert "Verification Not recorded" in words(client.get("/bugs/bug-5/").text.replace("</h2>", " "))
    Bug.objects.filter(pk=bug.pk).update(verification="verified")
    page = client.get("/bugs/bug-5/").text
    assert "Verification See the sign-offs" in words(page.replace("</h2>", " "))
    for place in ("part-status", "part-severity"):
        assert f'href="#{place}"><span class="chip' in page and f'id="{place}"' in page


def test_dates_are_spelled_alike_and_keep_the_records_text(bug, client):
    page = client.get("/bugs/bug-5/").text
    assert 'title="2026-03-01T01:30:00+02:00">2026-02-28 23:30 UTC</time>' in page
    assert 'title="24 Sep 2026">2026-09-24</time>' in page
    assert "<dd>&lt;b&gt;lately&lt;/b&gt;</dd>" in client.get("/bugs/bug-6/").text


def test_the_timeline_says_in_words_what_happened_and_by_which_way(bug, client):
    edit_bug(bug, {"gitea_issue": 1}, Actor("editor", Via.PAGE))
    edit_bug(bug, {"gitea_issue": 2}, Actor("editor", Via.API))
    edit_bug(bug, {"gitea_issue": None}, Actor("editor", Via.GITEA))
    edit_bug(bug, {"last_seen": "2026-12-25T16:56:24Z"}, Actor("editor", Via.COMMAND))
    text = words(client.get("/bugs/bug-5/?timeline=latest").text)
    for what, way in [
        ("imported bug-5.md", "by import"),
        ("editor linked Gitea issue #1", "in the browser"),
        ("changed Gitea issue from #1 to #2", "through the API"),
        ("unlinked Gitea issue #2", "from Gitea"),
        ("last seen from 2026-02-28 23:30 UTC to 2026-12-25 16:56 UTC", "from the command line"),
    ]:
        assert re.search(f"{what} [^·]* · {way}", text), what


def test_a_bugs_page_says_that_its_file_was_deleted(folder, client):
    folder.add("bug-77")
    folder.load()
    assert "was deleted" not in client.get("/bugs/bug-77/").text
    (folder.path / "bug-77.md").unlink()
    folder.load()
    folder.export()
    assert "<code>bug-77.md</code> was deleted" in client.get("/bugs/bug-77/").text

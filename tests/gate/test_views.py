"""The gate's pages, its API and its command give one answer."""

import html
import json
import re

import pytest
from markdown_it import MarkdownIt

from scenarios.bugs.editing import create_bug, get_bug
from scenarios.gate.models import Waiver
from scenarios.runs.models.runs import SignOff
from tests.support.html_forms import Form
from tests.support.releases import EDITOR, Commits, guarded_bug, sha


@pytest.fixture
def commits(db):
    """bug-7 was fixed for v1.0, which is the commit `released`."""
    commits = Commits()
    guarded_bug("test_kill")
    commits.test("broken", test_kill="failed")
    commits.test("released", {"tag": "v1.0"}, test_kill="passed")
    return commits


@pytest.fixture
def blocked(commits):
    return commits.test("release/2 rc", test_kill="failed")


def page_of(build):
    return f"/builds/{build.pk}/gate/"


def follow(response, label):
    address = re.search(rf'aria-label="{label}[^"]*"\s+href="([^"]+)"', response.text)[1]
    return response.client.get(html.unescape(address))


def test_page_api_and_command_say_why_a_build_cannot_ship(blocked, client, cli):
    answer = client.get("/api/v1/builds/release%2F2%20rc/gate").json()
    assert (answer["ship"], answer["against"], answer["summary"]) == (False, "released", "1 failing guard")
    [blocker] = answer["blockers"]
    assert (blocker["name"], blocker["bugs"]) == ("queue::test_kill", [{"id": "bug-7", "title": "Slots leak"}])
    assert client.get(blocker["url"]).status_code == 200
    for address in (page_of(blocked), blocked.get_absolute_url()):
        assert "It cannot ship" in client.get(address).text

    said = cli("gate", blocked.name)
    assert (said.code, said.out.splitlines()[-1]) == (1, "release/2 rc cannot ship. 1 failing guard.")
    assert "  test queue::test_kill (bug-7): test_kill said no\n" in said.out
    assert "Compared with v1.0." in said.out
    as_json = json.loads(cli("gate", blocked.name, "--json").out)
    assert as_json == answer


@pytest.mark.parametrize("name", ["released", "v1.0", sha("released"), sha("released")[:8]])
def test_a_build_goes_by_its_name_its_tag_or_its_commit(commits, cli, name):
    said = cli("gate", name)
    assert (said.code, said.out.splitlines()[-1]) == (0, "v1.0 can ship. Nothing blocks it.")


def test_a_question_without_an_answer_exits_2_and_not_1(blocked, commits, cli, client):
    commits.test("dirty", {"is_dirty": True})
    assert cli("gate", "v9").code == 2
    for against, status, words in [
        ("v9", 404, "no build"),
        ("dirty", 409, "no results"),
        (blocked.name, 400, "itself"),
    ]:
        said = cli("gate", blocked.name, "--against", against)
        assert (said.code, words in said.err) == (2, True)
        page = client.get(page_of(blocked), {"against": against})
        assert (page.status_code, words in page.text) == (status, True)


def test_the_report_shows_peoples_words_as_they_are(commits, client, cli, api):
    title = "<b>*all*</b> [jobs](x) of `a_b` &amp; more"
    create_bug(EDITOR, title=title, status="fixed", tests=["test_sort"])
    build = commits.test("next", test_kill="passed", test_sort="passed", **{"test_`x`": "failed"})
    blocker = api.get("/api/v1/builds/next/gate").json()["blockers"][0]["id"]
    api.post("/api/v1/builds/next/waivers", {"blocker": blocker, "reason": "Ask @ada about #3"}, "application/json")

    report = client.get(f"/builds/{build.pk}/gate.md")
    assert 'filename="next.md"' in report["Content-Disposition"]
    assert report.text == api.get("/api/v1/builds/next/gate.md").text == cli("gate", "next", "--markdown").out
    shown = MarkdownIt().render(report.text)
    assert "<h1><code>next</code> can ship</h1>" in shown
    assert "&lt;b&gt;*all*&lt;/b&gt; [jobs](x) of <code>a_b</code> &amp;amp; more" in shown.partition("Newly fixed")[2]
    assert "<code>Ask @ada about #3</code>" in shown


def test_an_editor_waives_a_blocker_and_withdraws_the_waiver(blocked, editor, client):
    assert "Waive" not in client.get(page_of(blocked)).text
    form = Form(follow(editor.get(page_of(blocked)), "Waive"), "Waive it")
    waived = form.send({"reason": "Only on the old kernel"}, follow=True)
    assert "It can ship" in waived.text
    assert "Only on the old kernel" in client.get(page_of(blocked)).text
    withdrawn = Form(waived, "Withdraw").send(follow=True)
    assert "It cannot ship" in withdrawn.text
    assert "withdrawn by editor" in withdrawn.text


def test_a_form_left_open_waives_no_failure_that_has_spread_and_keeps_the_reason(blocked, commits, editor):
    form = Form(follow(editor.get(page_of(blocked)), "Waive"), "Waive it")
    commits.test(blocked.name, {"variant": "asan"}, test_kill="failed")
    refused = form.send({"reason": "Only on the old kernel"})
    assert (refused.status_code, "Only on the old kernel" in refused.text) == (400, True)
    assert not Waiver.objects.exists()


def test_the_second_to_waive_a_blocker_is_told_who_did_and_led_back(blocked, editor):
    first, second = (Form(follow(editor.get(page_of(blocked)), "Waive"), "Waive it") for _ in range(2))
    first.send({"reason": "Old kernel"})
    page = second.send({"reason": "Rare"}).text
    assert "It is waived already, by editor: Old kernel" in page
    assert ("Waive it" in page, "Back to the gate" in page) == (False, True)


def test_the_second_to_sign_off_what_is_proven_is_offered_no_button(commits, editor):
    address = f"{page_of(commits.test('next', test_kill='passed'))}proven/"
    first, second = (Form(editor.get(address), "Sign off the ticked bugs as verified") for _ in range(2))
    first.send()
    page = second.send().text
    assert ("nothing is left for you to sign off" in page, "Sign off the ticked" in page) == (True, False)
    assert SignOff.objects.count() == 1


def test_an_editor_replaces_a_guard_that_was_renamed(commits, editor):
    build = commits.test("renamed", test_cancel="passed")
    form = Form(follow(editor.get(page_of(build)), "Retire or replace"), "Retire it")
    page = form.send({"reason": "Renamed", "replacement": "test_cancel"}, follow=True)
    assert "It can ship" in page.text
    assert "replaced with" in page.text


def test_a_long_list_is_cut_and_has_pages_of_its_own(commits, client):
    build = commits.test("awful", test_kill="passed", **{f"test_{number:02}": "failed" for number in range(30)})
    page = client.get(page_of(build)).text
    assert ("Show all 30" in page, "test_29" in page) == (True, False)
    assert "test_29" in client.get(page_of(build), {"list": "failure"}).text


def test_only_the_ticked_bugs_are_signed_off_and_an_open_one_is_not_offered(commits, editor):
    guarded_bug("test_sort", public_id="bug-8")
    guarded_bug("test_wait", public_id="bug-9", status="open")
    commits.test("unsorted", test_kill="passed", test_sort="failed", test_wait="failed")
    build = commits.test("next", test_kill="passed", test_sort="passed", test_wait="passed")
    assert "2 proven bugs await" in editor.get(page_of(build)).text
    offer = editor.get(f"{page_of(build)}proven/")
    assert "bug-9" not in offer.text
    refused = Form(offer, "Sign off the ticked bugs as verified").send({"bug": []})
    assert ("Tick the bugs" in refused.text, SignOff.objects.count()) == (True, 0)
    done = Form(refused, "Sign off the ticked bugs as verified").send({"bug": ["bug-8"]}, follow=True)
    assert "Signed off 1 bug" in done.text
    assert SignOff.objects.get().proof == "test test_sort failed on unsorted and passes on next"


def test_the_api_lists_and_signs_off_proven_bugs(commits, api):
    proven = [{"bug": "bug-7", "evidence": ["test test_kill failed on broken and passes on released"], "obstacle": ""}]
    assert api.get("/api/v1/builds/v1.0/proven").json()["items"] == proven
    assert api.post("/api/v1/builds/v1.0/signoffs", {}, "application/json").json()["items"] == proven
    assert get_bug("bug-7").verification == "verified"

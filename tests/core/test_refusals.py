"""A form that is refused comes back to its page, with the reason."""

import pytest

from scenarios.library.editing import save_details
from scenarios.library.snapshots import get_scenario
from tests.support.html_forms import Form

HISTORY = "/scenarios/bug-1800/history/"
FROM_HISTORY = {"Referer": f"http://testserver{HISTORY}?page=1"}


@pytest.fixture
def stale_restore(bundled, editor, actor):
    def retitle(title):
        save_details(get_scenario("bug-1800").current_version(), title, "", ["bug-1800"], actor)

    retitle("Second")
    form = Form(editor.get(HISTORY), "Restore version 1")
    retitle("Third")
    return form


def test_it_comes_back_each_time_with_the_reason_that_a_script_gets(stale_restore):
    reason = stale_restore.send().context["message"]
    for _ in range(2):
        page = stale_restore.send(headers=FROM_HISTORY, follow=True)
        assert page.redirect_chain == [(FROM_HISTORY["Referer"], 302)]
        assert [str(message) for message in page.context["messages"]] == [reason]
    assert get_scenario("bug-1800").title == "Third"


def test_htmx_gets_a_notice_over_the_page(stale_restore):
    answer = stale_restore.send(headers=FROM_HISTORY | {"HX-Request": "true"})
    assert (answer.status_code, answer["HX-Retarget"]) == (409, "#toasts")


def test_a_script_without_a_form_key_gets_the_status(stale_restore):
    del stale_restore.fields["form_key"]
    answer = stale_restore.send(headers=FROM_HISTORY)
    assert answer.status_code == 409
    assert f'href="{FROM_HISTORY["Referer"]}">Go back' in answer.text


@pytest.mark.parametrize("other", ["http://example.com/", "//example.com/", "javascript:alert(1)//", "home"])
def test_it_never_leads_to_another_site(stale_restore, other):
    answer = stale_restore.send({"way_back": other}, headers={"Referer": other})
    assert (answer.status_code, "Go back" in answer.text) == (409, False)


def test_a_role_that_was_lost_meanwhile_is_explained_on_the_page(stale_restore, django_user_model):
    django_user_model.objects.update(role="reader")
    page = stale_restore.send(headers=FROM_HISTORY, follow=True)
    assert (page.wsgi_request.path, "This needs the editor role" in page.text) == (HISTORY, True)


def test_a_form_on_the_answer_to_a_post_leads_back_to_the_page_before_that(editor):
    came_from = "http://testserver/scenarios/"
    returned = editor.post("/scenarios/-/new/", {"slug": "no good"}, headers={"Referer": came_from})
    assert f'name="way_back" value="{came_from}"' in returned.text

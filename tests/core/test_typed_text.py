import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.editing import get_bug, sections_of
from scenarios.bugs.models import Bug
from scenarios.core.models.accounts import User
from scenarios.core.models.forms import HeldForm
from scenarios.core.views.forms import uploads
from scenarios.library.snapshots import get_scenario
from scenarios.runs.models.runs import Run
from tests.support.html_forms import Form
from tests.support.populate import FAILING, png
from tests.support.site import PASSWORD

TYPED = {"title": 'The "pager" <hangs>', "description": "\r\nFirst line.\r\n\r\n队列 & more"}


def sign_in(browser, name="ada", address="/accounts/login/"):
    return Form(browser.get(address), "Sign in").send({"login": name, "password": PASSWORD}, follow=True)


def end_the_sign_in():
    Session.objects.all().delete()


@pytest.fixture
def browser(db):
    User.objects.create_user("ada", password=PASSWORD, role="editor")
    client = Client(enforce_csrf_checks=True)
    sign_in(client)
    return client


def through_the_sign_in(form, changes):
    end_the_sign_in()
    asked = form.send(changes, follow=True)
    assert "Your form is kept" in asked.text
    return Form(asked, "Sign in").send({"login": "ada", "password": PASSWORD}, follow=True)


def test_a_new_bug_survives_the_way_through_the_sign_in_page(browser):
    held = through_the_sign_in(Form(browser.get("/bugs/new/"), "Create bug"), TYPED)
    assert "The &quot;pager&quot; &lt;hangs&gt;" in held.text
    assert not Bug.objects.exists()
    again = Form(held, "Send it now")
    assert [again.send().url, again.send().url] == ["/bugs/bug-1/"] * 2
    assert get_bug("bug-1").title == TYPED["title"]
    assert sections_of(get_bug("bug-1"))["Description"] == "First line.\n\n队列 & more"
    assert (Bug.objects.count(), HeldForm.objects.count()) == (1, 0)


@pytest.mark.parametrize("way", ["text", "file"])
def test_a_capture_survives_it_pasted_or_uploaded(browser, bundled, way):
    capture = FAILING if way == "text" else SimpleUploadedFile("capture.txt", FAILING.encode())
    form = Form(browser.get("/scenarios/bug-1800/verify/"), "Judge the capture")
    Form(through_the_sign_in(form, {way: capture, "build": "b1"}), "Send it now").send()
    assert Run.objects.get(build__name="b1").capture.text == FAILING


def test_a_scenario_edit_survives_it(browser, bundled):
    form = Form(browser.get("/scenarios/bug-1800/edit/"), "Save")
    Form(through_the_sign_in(form, {"title": "Mine"}), "Send it now").send()
    assert get_scenario("bug-1800").current_version().title == "Mine"


def test_a_form_that_a_sign_in_from_another_tab_has_outdated_is_kept(browser):
    form = Form(browser.get("/bugs/new/"), "Create bug")
    end_the_sign_in()
    sign_in(browser)
    held = form.send(TYPED, follow=True)
    assert "out of date" not in held.text
    assert not Bug.objects.exists()
    assert Form(held, "Send it now").send().url == "/bugs/bug-1/"


def test_a_held_form_is_found_again_on_the_account_page_once_and_can_be_discarded(browser):
    form = Form(browser.get("/bugs/new/"), "Create bug")
    end_the_sign_in()
    form.send(TYPED)
    form.send(TYPED)
    sign_in(browser)
    address = f"/accounts/held/{HeldForm.objects.get().pk}/"
    assert address in browser.get("/accounts/").text
    Form(browser.get(address), "Discard it").send()
    assert browser.get(address).status_code == 404


def test_a_held_form_outlives_a_second_ended_sign_in(browser):
    held = through_the_sign_in(Form(browser.get("/bugs/new/"), "Create bug"), TYPED)
    held = through_the_sign_in(Form(held, "Send it now"), {})
    Form(held, "Send it now").send()
    assert (Bug.objects.count(), HeldForm.objects.count()) == (1, 0)


def test_whoever_signs_in_next_cannot_see_someone_elses_form(browser):
    User.objects.create_user("bob", password=PASSWORD, role="editor")
    form = Form(browser.get("/bugs/new/"), "Create bug")
    end_the_sign_in()
    page = sign_in(browser, "bob", form.send(TYPED).url)
    assert page.status_code == 404
    assert "another account" in page.text


def test_nothing_is_held_that_we_did_not_draw_nor_a_password(browser):
    password_form = Form(browser.get("/accounts/password/"), "Save the password")
    bug_form = Form(browser.get("/bugs/new/"), "Create bug")
    made_up = {"form_key": f"abc:{User.objects.get().pk}:1:xyz"}
    assert bug_form.send(TYPED | made_up | {"csrfmiddlewaretoken": ""}).status_code == 403
    end_the_sign_in()
    assert bug_form.send(TYPED | made_up).url.startswith("/accounts/login/")
    assert password_form.send({"oldpassword": PASSWORD}).url.startswith("/accounts/login/")
    assert not HeldForm.objects.exists()


def refused_sign_off(browser):
    form = Form(browser.get("/signoffs/new/?bug=bug-1800"), "Sign off")
    refused = form.send({"verdict": "verified", "note": "Right.", "screenshots": SimpleUploadedFile("shot.png", png())})
    assert refused.status_code == 400
    return refused


def test_a_refused_sign_off_keeps_its_screenshot(browser, bundled):
    refused = refused_sign_off(browser)
    assert "Keep <strong>shot.png</strong>" in refused.text
    refused_again = Form(refused, "Sign off").send()
    assert Form(refused_again, "Sign off").send({"build": "b1"}).status_code == 302
    assert [(each.name, bytes(each.data)) for each in BugAttachment.objects.all()] == [("shot.png", png())]


def test_a_file_chosen_anew_takes_the_place_of_the_kept_one(browser, bundled):
    other = SimpleUploadedFile("other.png", png())
    Form(refused_sign_off(browser), "Sign off").send({"build": "b1", "screenshots": other})
    assert [each.name for each in BugAttachment.objects.all()] == ["other.png"]


def test_a_file_too_large_to_keep_is_named(browser, bundled, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_BYTES", 10)
    assert "shot.png was too large to keep" in refused_sign_off(browser).text


def test_make_a_scenario_of_it_remembers_an_uploaded_capture(browser):
    upload = SimpleUploadedFile("capture.txt", FAILING.encode())
    diagnosis = Form(browser.get("/diagnose/"), "Diagnose").send({"file": upload})
    preview = Form(diagnosis, "Make a scenario of it").send()
    assert (preview.status_code, preview.context["form"].text) == (200, FAILING)


@pytest.mark.parametrize("damaged", ["", "[]", '["file", "a", "not base64"]', '["file", "..", ""]', '["file", 1, 2]'])
def test_a_damaged_kept_file_is_refused(client, db, damaged):
    assert client.post("/diagnose/", {"kept_upload": damaged}).status_code == 400

"""The edges of doing a write once. tests/trust/test_second_click.py has the plain case of every route."""

import copy
import os
import re
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.core.accounts import create_token, invite
from scenarios.core.forms.locks import key_lock
from scenarios.core.models.accounts import ApiToken, User
from scenarios.core.models.forms import Receipt
from scenarios.core.views.forms import middleware, once
from scenarios.pages import new_bug
from tests.support.site import PASSWORD
from tests.support.writes import hidden

NEW = "/bugs/new/"


@pytest.fixture
def form(editor):
    return {"title": "The pager hangs", "form_key": hidden(editor.get(NEW), "form_key")}


def create(api, key, title="The pager hangs"):
    return api.post("/api/v1/bugs", {"title": title}, "application/json", headers={"Idempotency-Key": key})


def test_a_script_that_sends_no_key_is_obeyed_each_time(editor, api):
    for _ in range(2):
        editor.post(NEW, {"title": "The pager hangs"})
        api.post("/api/v1/bugs", {"title": "The pager hangs"}, "application/json")
    assert (Bug.objects.count(), Receipt.objects.count()) == (4, 0)


def test_the_same_text_in_a_form_opened_anew_is_another_bug(editor, form):
    editor.post(NEW, form)
    editor.post(NEW, form | {"form_key": hidden(editor.get(NEW), "form_key")})
    assert Bug.objects.count() == 2


def test_a_form_that_is_changed_after_back_is_a_new_request(editor, form):
    editor.post(NEW, form)
    editor.post(NEW, form | {"title": "Another"})
    assert sorted(Bug.objects.values_list("title", flat=True)) == ["Another", "The pager hangs"]


def test_a_repeat_long_after_the_first_says_that_it_did_nothing(editor, form, monkeypatch):
    editor.post(NEW, form)
    assert "not done a second time" not in editor.post(NEW, form, follow=True).text
    monkeypatch.setattr(once, "_LATE_SECONDS", -1)
    assert "not done a second time" in editor.post(NEW, form, follow=True).text
    assert Bug.objects.count() == 1


def test_a_reload_shows_the_same_token_which_the_database_cannot_give_away(editor):
    fields = {"name": "CI", "form_key": hidden(editor.get("/accounts/"), "form_key")}
    first, second = (re.search(r"xce_[\w-]+", editor.post("/accounts/", fields).text)[0] for _ in range(2))
    assert (first, ApiToken.objects.count()) == (second, 1)
    stored = bytes(Receipt.objects.get().sealed)
    assert first.encode() not in stored
    with pytest.raises(zlib.error):
        zlib.decompress(stored)


def test_create_account_is_answered_again_with_the_old_cookies_or_the_new_but_not_to_another_browser(db):
    link = f"/accounts/join/{invite('editor', 'admin')}/"
    browser = Client(enforce_csrf_checks=True)
    page = browser.get(link)
    fields = {name: hidden(page, name) for name in ("csrfmiddlewaretoken", "form_key")}
    fields |= {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
    dropped_the_answer = Client(enforce_csrf_checks=True)
    dropped_the_answer.cookies = copy.deepcopy(browser.cookies)
    browser.post(link, fields)
    for client in (browser, dropped_the_answer):
        assert "You are signed in as ada" in client.post(link, fields, follow=True).text
        assert client.get("/accounts/").status_code == 200
    stranger = Client(enforce_csrf_checks=True)
    assert stranger.post(link, fields).status_code == 409
    assert stranger.get("/accounts/").status_code == 302


def test_a_request_that_met_a_busy_database_can_be_sent_again(editor, form, monkeypatch):
    def locked(*_, **__):
        raise OperationalError("database is locked")

    editor.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(new_bug, "create_bug", locked)
        failure = editor.post(NEW, form)
    assert (failure.status_code >= 500, "Sign in" in failure.text) == (True, False)
    assert (editor.post(NEW, form).status_code, Bug.objects.count()) == (302, 1)


def test_a_change_whose_receipt_cannot_be_kept_is_not_made(editor, form, monkeypatch):
    def locked(*_, **__):
        raise OperationalError("database is locked")

    editor.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(Receipt.objects, "create", locked)
        assert (editor.post(NEW, form).status_code, Bug.objects.count()) == (503, 0)
    assert editor.post(NEW, form).url == "/bugs/bug-1/"


@pytest.mark.django_db(transaction=True)
def test_a_repeat_that_waits_too_long_gets_503_and_later_the_answer(api, monkeypatch):
    started, finish = threading.Event(), threading.Event()
    remember = once.Write.remember

    def slowly(write, response):
        started.set()
        finish.wait(60)
        remember(write, response)

    def first_call():
        try:
            return create(Client(**api.defaults), "job-1")
        finally:
            connection.close()

    monkeypatch.setattr(once.Write, "remember", slowly)
    monkeypatch.setattr(middleware, "WAIT_SECONDS", 0.1)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(first_call)
        assert started.wait(60)
        busy = create(api, "job-1")
        finish.set()
    assert (busy.status_code, busy["Retry-After"]) == (503, "10")
    assert create(api, "job-1").json() == first.result().json()
    assert Bug.objects.count() == 1


def test_a_killed_process_leaves_its_key_free(db, settings):
    digest = "ab" * 32
    code = (
        "import sys, django; django.setup()\n"
        "from scenarios.core.forms.locks import key_lock\n"
        f"with key_lock({digest!r}, 0): print('held', flush=True); sys.stdin.read()"
    )
    env = {"DJANGO_SETTINGS_MODULE": "xceweb.settings", "XCEWEB_DATA_DIR": str(settings.DATA_DIR)}
    if connection.vendor == "postgresql":
        url = urlsplit(os.environ["XCEWEB_DATABASE_URL"])
        env["XCEWEB_DATABASE_URL"] = url._replace(path=f"/{connection.settings_dict['NAME']}").geturl()
    with subprocess.Popen(
        [sys.executable, "-c", code], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"held\n"
        with key_lock(digest, 0) as is_ours:
            assert not is_ours
        other.kill()
    with key_lock(digest, 30) as is_ours:
        assert is_ours
    assert list(settings.DATA_DIR.glob("turns/*")) == []


def test_an_idempotency_key_is_refused_for_a_different_request(api):
    create(api, "job-1")
    refusal = create(api, "job-1", "Another")
    assert (refusal.status_code, Bug.objects.count()) == (422, 1)
    assert "used for a different request" in refusal.json()["detail"]


def test_a_refused_call_does_not_spend_its_key(api):
    assert create(api, "job-1", title="").status_code == 400
    assert create(api, "job-1").status_code == 201


def test_two_tokens_do_not_share_keys(api, account):
    other = Client(headers={"Authorization": f"Bearer {create_token(account('editor', 'ada'), 'CI')}"})
    assert [create(each, "job-1").json()["id"] for each in (api, other)] == ["bug-1", "bug-2"]


def test_a_token_that_no_longer_works_gets_no_stored_answer(api):
    create(api, "job-1")
    User.objects.update(is_active=False)
    assert create(api, "job-1").status_code == 401


def test_an_answer_is_kept_for_a_day(api):
    create(api, "job-1")
    create(api, "job-2")
    Receipt.objects.update(created=timezone.now() - timedelta(hours=23))
    assert create(api, "job-1").json()["id"] == "bug-1"
    Receipt.objects.update(created=timezone.now() - timedelta(hours=25))
    assert (create(api, "job-1").json()["id"], Receipt.objects.count()) == ("bug-3", 1)


def test_a_diagnosis_still_stores_nothing(client, db):
    page = client.get("/diagnose/")
    text = "(sim) info worker w\nresource mem: value=2048.00 used=1024.00\n"
    assert client.post("/diagnose/", {"text": text, "form_key": hidden(page, "form_key")}).status_code == 200
    assert not Receipt.objects.exists()


def test_the_api_docs_offer_the_key_on_every_write(client, db):
    for path, methods in client.get("/api/v1/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            names = [each["name"] for each in operation["parameters"]]
            assert ("Idempotency-Key" in names) == (method != "get"), (method, path)

import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from scenarios.core.accounts import invite
from scenarios.core.models.accounts import ApiToken, Invitation, User
from tests.support.site import PASSWORD

pytestmark = pytest.mark.django_db


def join(link, name="newcomer"):
    return Client().post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def link_in(response):
    return re.search(r"/accounts/join/[\w-]+/", response.text)[0]


def test_an_admins_link_creates_one_account_with_its_role(client_as):
    link = link_in(client_as("admin").post("/accounts/people/", {"role": "editor"}))
    assert join(link).status_code == 302
    assert User.objects.get(username="newcomer").role == "editor"
    assert join(link, "second").status_code == 404


def test_a_refused_form_does_not_spend_the_link(account):
    link = f"/accounts/join/{invite('reader', 'admin')}/"
    assert join(link, account("editor").username.upper()).status_code == 400
    assert join(link).status_code == 302


def test_an_expired_link_is_refused():
    link = f"/accounts/join/{invite('reader', 'admin')}/"
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert join(link).status_code == 404


def test_a_first_admin_link_dies_once_there_is_an_admin(account):
    link = f"/accounts/join/{invite('admin', 'serve', first_admin=True)}/"
    account("admin")
    assert join(link).status_code == 404


def test_a_reset_link_sets_a_password_and_leaves_the_role(client_as, account, client):
    account("editor")
    link = link_in(client_as("admin").post("/accounts/people/", {"reset": "editor"}))
    Client().post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.post("/accounts/login/", {"login": "editor", "password": PASSWORD}).status_code == 302
    assert account("editor").role == "editor"


def test_there_is_no_open_sign_up():
    assert "by invitation" in join("/accounts/signup/").text
    assert not User.objects.exists()


def test_sign_in_is_throttled(client):
    User.objects.create_user("editor", password=PASSWORD)
    for _ in range(5):
        client.post("/accounts/login/", {"login": "editor", "password": "wrong"})
    assert (
        "Too many failed login attempts"
        in client.post("/accounts/login/", {"login": "editor", "password": PASSWORD}).text
    )


@pytest.mark.parametrize("change", [{"role": "editor", "active": "on"}, {"role": "admin"}])
def test_the_last_admin_cannot_be_demoted_or_switched_off(client_as, account, change):
    response = client_as("admin").post(f"/accounts/people/{account('admin').pk}/", change, follow=True)
    assert "is the only admin" in response.text
    assert (account("admin").role, account("admin").is_active) == ("admin", True)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(editor, client_as):
    secret = re.search(r"xce_[\w-]+", editor.post("/accounts/", {"name": "CI"}).text)[0]
    token = ApiToken.objects.get()
    assert secret not in editor.get("/accounts/").text + repr(vars(token))

    def status():
        return Client().get("/api/v1/scenarios", headers={"Authorization": f"Bearer {secret}"}).status_code

    client_as("reader").post(f"/accounts/tokens/{token.pk}/revoke/")
    assert status() == 200
    editor.post(f"/accounts/tokens/{token.pk}/revoke/")
    assert status() == 401


def test_switching_an_account_off_ends_its_sessions_and_tokens(client_as, account, editor, api):
    client_as("admin").post(f"/accounts/people/{account('editor').pk}/", {"role": "editor"})
    assert (editor.get("/accounts/").status_code, api.get("/api/v1/scenarios").status_code) == (302, 401)

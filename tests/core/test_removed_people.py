import importlib

import pytest
from django.apps import apps
from django.test import Client

from scenarios.core.accounts import invite
from scenarios.core.models.accounts import Invitation, User
from tests.support.html_forms import Form
from tests.support.site import PASSWORD

NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


@pytest.fixture
def change(client_as):
    def save(user, role, active):
        fields = {"role": role, "active": ["on"] if active else []}
        assert "Saved" in client_as("admin").post(f"/accounts/people/{user.pk}/", fields, follow=True).text

    return save


def reset_link(user):
    return f"/accounts/join/{invite(user.role, 'admin', user=user)}/"


@pytest.mark.parametrize(("role", "active"), [("admin", False), ("editor", True)], ids=["switched off", "demoted"])
def test_a_former_admins_invitations_stop_working_and_nobody_elses(account, change, client, role, active):
    leaver = account("admin", "leaver")
    theirs, other = (f"/accounts/join/{invite('admin', name)}/" for name in ("leaver", "admin"))
    change(leaver, role, active)
    change(leaver, "admin", True)
    assert (client.get(theirs).status_code, client.get(other).status_code) == (404, 200)


def test_the_upgrade_withdraws_the_links_of_those_who_were_switched_off_before_it(account):
    User.objects.create_user("leaver", is_active=False)
    for name in ("leaver", account("admin").username):
        invite("admin", name)
    importlib.import_module("scenarios.migrations.0008_links_of_removed_people").withdraw_links(apps, None)
    assert [each.created_by for each in Invitation.objects.all()] == ["admin"]


def test_an_older_reset_link_does_not_work_after_a_newer_one(account):
    older, newer = reset_link(account("editor")), reset_link(account("editor"))
    assert Client().post(newer, NEW_PASSWORD).status_code == 302
    assert Client().post(older, NEW_PASSWORD).status_code == 404


def test_changing_ones_password_withdraws_a_reset_link(db, client):
    user = User.objects.create_user("ada", password=PASSWORD)
    link = reset_link(user)
    client.force_login(user)
    client.post(
        "/accounts/password/", {"oldpassword": PASSWORD, "password1": "x" + PASSWORD, "password2": "x" + PASSWORD}
    )
    assert Client().get(link).status_code == 404


def test_switching_someone_on_again_revives_no_token_session_or_link(account, change, editor, api):
    link = reset_link(account("editor"))
    change(account("editor"), "editor", False)
    change(account("editor"), "editor", True)
    assert api.get("/api/v1/scenarios").status_code == 401
    assert editor.get("/accounts/").status_code == 302
    assert Client().get(link).status_code == 404


def test_that_holds_for_someone_who_was_switched_off_by_an_earlier_release(account, change, api):
    User.objects.update(is_active=False)
    change(account("editor"), "editor", True)
    assert api.get("/api/v1/scenarios").status_code == 401


def test_a_change_of_role_keeps_tokens_and_sessions(account, change, editor, api):
    change(account("editor"), "reader", True)
    assert (api.get("/api/v1/scenarios").status_code, editor.get("/accounts/").status_code) == (200, 200)


def test_a_reset_link_does_not_sign_in_an_account_that_is_off(account, client):
    link = reset_link(account("editor"))
    User.objects.update(is_active=False)
    assert client.post(link, NEW_PASSWORD).status_code == 404
    assert account("editor").last_login is None


def test_an_account_that_is_off_is_given_no_link_and_no_token(account, change, client_as, cli):
    change(account("editor"), "editor", False)
    assert client_as("admin").post("/accounts/people/", {"reset": "editor"}).status_code == 409
    assert "is switched off" in cli("create_token", "editor").err


def test_an_old_people_page_does_not_switch_a_removed_person_back_on(account, change, client_as):
    person = account("editor")
    old_page = Form(client_as("admin", "second-admin").get("/accounts/people/"), "Save editor")
    change(person, "editor", False)
    refused = old_page.send({"role": "reader"}, follow=True)
    assert "Someone changed the account of editor meanwhile" in refused.text
    assert (account("editor").is_active, account("editor").role) == (False, "editor")
    Form(refused, "Save editor").send({"active": "on"})
    assert account("editor").is_active

import re
from datetime import UTC, datetime, timedelta

import pytest
from allauth.socialaccount.models import SocialAccount
from django.test import Client
from django.utils import timezone

from scenarios.core.accounts import create_token
from scenarios.core.models.accounts import ApiToken, User

pytestmark = pytest.mark.django_db


def file_bug(token):
    headers = {"Authorization": f"Bearer {token.strip()}", "Idempotency-Key": "job-1"}
    return Client().post("/api/v1/bugs", {"title": "Hangs"}, "application/json", headers=headers)


def test_the_command_creates_a_bot_once_and_a_token_each_time(cli):
    tokens = [cli("create_token", name, "--bot").out for name in ("ci", "CI")]
    bot = User.objects.get()
    assert (bot.username, bot.role, bot.has_usable_password()) == ("ci", "bot", False)
    assert [file_bug(token).status_code for token in tokens] == [201, 201]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["editor", "--bot"], "editor is not a bot"),
        (["night job", "--bot"], "cannot name an account"),
        (["ci", "--bot", "--days", "0"], "1 to 3,650 days"),
        (["editor", "--days", "99999999999"], "1 to 3,650 days"),
    ],
)
def test_a_refused_command_makes_neither_account_nor_token(cli, account, arguments, reason):
    account("editor")
    assert reason in cli("create_token", *arguments).err
    assert list(User.objects.values_list("role", flat=True)) == ["editor"]
    assert not ApiToken.objects.exists()


def test_a_token_works_until_it_expires_and_is_then_refused_with_the_date(cli):
    token = cli("create_token", "ci", "--bot", "--days", "30").out
    assert abs(ApiToken.objects.get().expires - timezone.now() - timedelta(days=30)) < timedelta(minutes=1)
    assert file_bug(token).status_code == 201
    ApiToken.objects.update(expires=datetime(2020, 3, 4, 5, 6, tzinfo=UTC))
    refusal = file_bug(token)
    assert refusal.status_code == 401
    assert refusal.json()["detail"] == "This token expired on 2020-03-04 at 05:06 UTC. Make a new one."


def test_the_account_page_makes_a_token_that_expires_and_marks_it_afterwards(editor):
    page = editor.post("/accounts/", {"name": "laptop", "days": "7"})
    assert file_bug(re.search(r"xce_[\w-]+", page.text)[0]).status_code == 201
    assert (ApiToken.objects.get().expires - timezone.now()).days == 6
    assert "expired" not in page.text
    ApiToken.objects.update(expires=timezone.now())
    assert "expired" in editor.get("/accounts/").text


def test_a_bot_is_not_invited_and_does_not_wait_for_approval_when_switched_off(client_as, cli):
    admin = client_as("admin")
    assert admin.post("/accounts/people/", {"role": "bot"}).status_code == 400
    cli("create_token", "ci", "--bot")
    admin.post(f"/accounts/people/{User.objects.get(username='ci').pk}/", {"role": "bot"})
    assert "waits for approval" not in admin.get("/accounts/people/").text
    assert not ApiToken.objects.exists()


@pytest.mark.parametrize(
    ("role", "password", "hours", "status"),
    [("editor", None, 23, 201), ("editor", None, 25, 401), ("editor", "secret", 25, 201), ("bot", None, 25, 201)],
)
def test_the_tokens_of_someone_whom_only_gitea_admits_last_as_long_as_their_sign_in(role, password, hours, status):
    ann = User.objects.create_user("ann", password=password, role=role, last_login=timezone.now())
    SocialAccount.objects.create(user=ann, provider="gitea", uid="7")
    token = create_token(ann, "laptop")
    assert file_bug(token).status_code == 201
    User.objects.update(last_login=timezone.now() - timedelta(hours=hours))
    assert file_bug(token).status_code == status  # Not even the stored answer is given again.
    read = Client().get("/api/v1/bugs", headers={"Authorization": f"Bearer {token}"})
    assert ("Sign in again" in read.text) == (status == 401)
    Client().force_login(ann)
    assert file_bug(token).status_code == 201

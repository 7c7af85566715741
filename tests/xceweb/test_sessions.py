from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core import signing
from django.utils import timezone

KEY = "k" * 32


@pytest.fixture
def user(account, client):
    """Signed in by a session row as 1.0.0 wrote it."""
    user = account("editor")
    content = {
        "_auth_user_id": str(user.pk),
        "_auth_user_backend": "xceweb.sessions.Backend",
        "_auth_user_hash": user.get_session_auth_hash(),
    }
    signed = signing.dumps(content, salt="django.contrib.sessions.SessionStore", compress=True)
    Session.objects.create(session_key=KEY, session_data=signed, expire_date=timezone.now() + timedelta(days=1))
    client.cookies[settings.SESSION_COOKIE_NAME] = KEY
    return user


def test_someone_who_signed_in_under_1_0_0_stays_signed_in(user, client):
    assert client.get("/accounts/password/").status_code == 200
    assert SessionStore(KEY).load()["_auth_user_id"] == str(user.pk)


def test_an_account_that_is_switched_off_is_signed_out(user, client):
    user.is_active = False
    user.save()
    assert client.get("/accounts/password/").url.startswith("/accounts/login/")

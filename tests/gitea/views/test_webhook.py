import hmac
import json

import pytest
from django.test import Client

from scenarios.bugs.editing import get_bug
from scenarios.gitea.config import require_config
from scenarios.gitea.models.issues import Issue, Tracker
from scenarios.ops.worker import run_if_due


@pytest.fixture
def deliver(db, settings):
    settings.GITEA_WEBHOOK_SECRET = "right"

    def post(body, secret="right", signature=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest() if signature is None else signature
        client = Client(enforce_csrf_checks=True, headers={"X-Gitea-Signature": signature})
        return client.post("/gitea/webhook", body, content_type="application/json")

    return post


@pytest.mark.parametrize("signing", [{"secret": "wrong"}, {"signature": ""}, {"signature": "é"}])
def test_a_delivery_without_the_right_signature_is_refused(deliver, signing):
    assert deliver({"issue": {"number": 1}}, **signing).status_code == 403
    assert not Tracker.objects.exists()


def test_without_a_secret_every_delivery_is_refused(deliver, settings):
    settings.GITEA_WEBHOOK_SECRET = ""
    answer = deliver({"issue": {"number": 1}}, secret="")
    assert (answer.status_code, answer.json()["detail"]) == (403, "XCEWEB_GITEA_WEBHOOK_SECRET is not set.")


def test_a_delivery_is_only_a_cue_to_read_the_issue(deliver, relay, linked, cli):
    linked()
    cli("gitea_sync")
    relay.requests.clear()
    assert deliver({"action": "closed", "issue": {"number": 1, "state": "closed"}}).status_code == 204
    assert relay.requests == []
    run_if_due(require_config())
    assert relay.requests
    assert (get_bug("bug-1").status, relay.writes) == ("open", [])


@pytest.mark.parametrize("body", [[], {"ref": "main"}, {"issue": None}, {"issue": {"number": 10**30}}])
def test_another_kind_of_event_is_ignored(deliver, body):
    assert deliver(body).status_code == 204
    assert not Issue.objects.exists()


def test_a_form_encoded_delivery_is_told_what_to_change(deliver):
    assert "application/json" in deliver(b"payload=%7B%7D").json()["detail"]

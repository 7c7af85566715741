"""Mail, sent to a real SMTP server on loopback."""

import asyncio
import email
import email.policy
import importlib
import re
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack
from datetime import timedelta

import httpx
import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone

from scenarios.bugs import bulk
from scenarios.bugs.editing import add_comment, create_bug, edit_bug
from scenarios.bugs.timeline import as_one_entry
from scenarios.core import outbox
from scenarios.core.models.accounts import User
from scenarios.core.models.outbox import OutboxItem
from scenarios.gitea import links
from scenarios.inbox import reading
from scenarios.inbox.mail_choices import choose_mail, confirm_address, last_mail_error
from scenarios.inbox.mail_queue import MAIL
from scenarios.inbox.mailing import send_if_due
from scenarios.inbox.models import MailChoice
from scenarios.ops.worker import run_forever
from tests.support.html_forms import Form
from tests.support.inbox import ADA, BOB, CLEO, user
from tests.support.site import ROOT, free_port, wait_until
from xceweb.environment import mail_server


class PostOffice:
    """It keeps what it is sent, and knows no nobody@."""

    def __init__(self, running):
        self.running, self.port, self.recipients, self.mails = running, free_port(), [], []
        self.accepting = threading.Event()
        self.accepting.set()

    def open(self, **options):
        controller = Controller(self, "127.0.0.1", self.port, server_hostname="test", ready_timeout=60, **options)
        controller.start()
        self.running.callback(controller.stop)

    def url(self, start="smtp://"):
        return f"{start}127.0.0.1:{self.port}?from=xceweb@example.org"

    def send(self, start="smtp://"):
        send_if_due(mail_server(self.url(start)))

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.recipients += envelope.rcpt_tos
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        await asyncio.to_thread(self.accepting.wait)
        return "250 OK"


@pytest.fixture
def closed_office():
    with ExitStack() as running:
        yield PostOffice(running)


@pytest.fixture
def office(closed_office):
    closed_office.open()
    return closed_office


@pytest.fixture
def bug(bug):
    give_address(ADA, "ada@example.org")
    return bug


def give_address(actor, address):
    """As it is once it has been confirmed."""
    MailChoice.objects.update_or_create(user=user(actor), defaults={"address": address, "is_confirmed": True})


def end_the_wait():
    OutboxItem.objects.update(due_at=timezone.now())


def test_a_mention_is_mailed_once_with_its_comment_and_a_link(office, bug, settings):
    settings.BASE_URL = "https://bugs.example.org"
    add_comment(bug, "@ada and @cleo: 队列?\n.\nThe end", BOB)
    office.send()
    office.send()
    assert office.recipients == ["ada@example.org"]
    [mail] = office.mails
    assert mail["Subject"] == "[bug-1] mentioned you: The pager hangs"
    assert mail["From"] == "xceweb <xceweb@example.org>"
    lines = mail.get_content().splitlines()
    assert lines[2:4] == ["bug-1: The pager hangs", "https://bugs.example.org/bugs/bug-1/"]
    assert lines[5:8] == ["> @ada and @cleo: 队列?", "> .", "> The end"]


@pytest.mark.parametrize(
    "title", ["x\r\nBcc: eve@example.org", "=?utf-8?q?x=0D=0ABcc:_eve@example.org?=", "队列 <b> \u2028 " * 12]
)
def test_a_title_stays_text_in_the_subject(office, bug, title):
    edit_bug(bug, {"status": "fixed"}, BOB)
    type(bug).objects.update(title=title)
    office.send()
    [mail] = office.mails
    assert mail["Subject"] == "[bug-1] open → fixed: " + " ".join(title.split())
    assert (mail["Bcc"], office.recipients) == (None, ["ada@example.org"])


def test_mail_names_no_bug_once_a_sign_in_with_gitea_has_lapsed(office, bug):
    ada = user(ADA)
    SocialAccount.objects.create(user=ada, provider="gitea", uid="7")
    ada.set_unusable_password()
    for hours in (23, 25):
        ada.last_login = timezone.now() - timedelta(hours=hours)
        ada.save()
        add_comment(bug, "@ada a secret", BOB)
        office.send()
    texts = [mail["Subject"] + mail.get_content() for mail in office.mails]
    assert [[word in text for word in ("pager", "secret", "/inbox/")] for text in texts] == [
        [True, True, True],
        [False, False, True],
    ]


def test_a_bulk_edit_is_one_mail(office, bug):
    keys = [create_bug(BOB, title=f"Report {number}").pk for number in range(22)]
    bulk.edit_many(keys, "assignee", "ada", BOB)
    office.send()
    [mail] = office.mails
    assert mail["Subject"] == "[xceweb] 22 bugs assigned to you"
    assert "And 2 more: " in mail.get_content()


def test_an_action_of_several_requests_is_mailed_at_its_end(office, bug):
    for step in range(2):
        with as_one_entry("an-import", is_last=False):
            create_bug(BOB, title=f"Report {step}", assignee="ada")
        office.send()
    assert office.mails == []
    with as_one_entry("an-import"):
        pass
    office.send()
    assert [mail["Subject"] for mail in office.mails] == ["[xceweb] 2 bugs assigned to you"]


def test_nothing_is_mailed_that_was_read_or_to_someone_who_turned_mail_off_or_left(office, bug):
    give_address(BOB, "bob@example.org")
    give_address(CLEO, "cleo@example.org")
    add_comment(bug, "@ada @bob @cleo", ADA._replace(name="dan"))
    assert OutboxItem.objects.count() == 3
    reading.mark_read(user(ADA), reading.unread_versions(user(ADA)))
    choose_mail(user(BOB), "bob@example.org", False)
    User.objects.filter(username="cleo").update(is_active=False)
    add_comment(bug, "@bob, again", ADA)
    office.send()
    assert (office.mails, OutboxItem.objects.count()) == ([], 0)


def test_mail_waits_for_a_server_that_is_down(closed_office, bug):
    edit_bug(bug, {"status": "fixed"}, BOB)
    closed_office.send()
    assert "Connection refused" in last_mail_error(user(ADA))
    assert OutboxItem.objects.get().due_at > OutboxItem.objects.get().queued_at
    closed_office.open()
    end_the_wait()
    closed_office.send()
    assert (closed_office.recipients, last_mail_error(user(ADA))) == (["ada@example.org"], "")


def test_a_refused_address_holds_up_nobody_else_and_mending_it_sends_the_mail(office, bug):
    give_address(CLEO, "nobody@example.org")
    add_comment(bug, "@cleo", BOB)
    add_comment(bug, "@ada", BOB)
    office.send()
    assert last_mail_error(user(CLEO)) == "the mail server refused it (550 No such user)"
    choose_mail(user(CLEO), "cleo@example.org", True)
    office.send()
    confirm_address(user(CLEO), code_in(office.mails[-1]))
    office.send()
    assert office.recipients == ["ada@example.org", "cleo@example.org", "cleo@example.org"]
    assert "mentioned you" in office.mails[-1]["Subject"]


def code_in(mail):
    return re.search(r"/inbox/\?code=(\w+)", mail.get_content())[1]


def test_an_address_gets_no_bug_until_its_own_account_confirms_it(office, bug, client_as, settings):
    settings.SMTP, bob = mail_server(office.url()), client_as("editor", "bob")
    bob.post("/inbox/mail/", {"address": "bbo@example.org", "is_on": "on"})
    add_comment(bug, "@bob, the exploit is attached.", ADA)
    office.send()
    [mistyped] = office.mails
    assert not re.search("pager|exploit|bug-1", mistyped["Subject"] + mistyped.get_content())

    # The stranger who got the link can do nothing with it, and it is no good for the mended address either.
    Client().post("/inbox/mail/", {"code": code_in(mistyped)})
    client_as("editor", "cleo").post("/inbox/mail/", {"code": code_in(mistyped)})
    bob.post("/inbox/mail/", {"address": "bob@example.org", "is_on": "on"})
    assert "made for another address" in bob.post("/inbox/mail/", {"code": code_in(mistyped)}, follow=True).text
    end_the_wait()
    office.send()
    assert office.recipients == ["bbo@example.org", "bob@example.org"]

    Form(bob.get(f"/inbox/?code={code_in(office.mails[-1])}"), "Confirm").send()
    office.send()
    assert office.recipients[2:] == ["bob@example.org"]
    assert "the exploit is attached" in office.mails[-1].get_content()


def test_a_script_confirms_with_the_code_and_an_address_from_gitea_is_only_a_suggestion(office, bug, api):
    User.objects.filter(username="editor").update(email="ed@example.org")
    add_comment(bug, "@editor", ADA)
    assert not OutboxItem.objects.exists()
    assert not api.put("/api/v1/inbox/mail", {"is_on": True}, "application/json").json()["is_confirmed"]
    office.send()
    wish = {"is_on": True, "code": code_in(office.mails[0])}
    choice = api.put("/api/v1/inbox/mail", wish, "application/json").json()
    assert (choice["address"], choice["is_confirmed"]) == ("ed@example.org", True)


def test_the_addresses_that_were_stored_before_they_had_to_be_confirmed_keep_working(office, bug):
    MailChoice.objects.update(is_confirmed=False)
    User.objects.filter(username__in=["ada", "bob"]).update(email="from-gitea@example.org")
    [migration] = (ROOT / "scenarios/migrations").glob("*_confirmed_mail_and_new_links.py")
    importlib.import_module(f"scenarios.migrations.{migration.stem}").trust_stored_addresses(apps, None)
    add_comment(bug, "@ada @bob", CLEO)
    office.send()
    assert sorted(office.recipients) == ["ada@example.org", "from-gitea@example.org"]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_server_that_takes_12_s_to_accept_gets_one_mail_each_and_delays_nothing_else(
    office, bug, repository, settings, cli
):
    give_address(CLEO, "cleo@example.org")
    links.link_bug(bug, repository.open_issue(), ADA)
    cli("gitea_sync")
    add_comment(bug, "@ada @cleo", BOB)
    settings.SMTP, stop = mail_server(office.url()), threading.Event()
    office.accepting.clear()
    worker = threading.Thread(target=run_forever, args=[stop])
    worker.start()
    try:
        wait_until(lambda: office.mails, "the first mail")
        slow_until = time.monotonic() + 12
        edit_bug(bug, {"status": "fixed"}, ADA)
        wait_until(lambda: repository.issue(1)["state"] == "closed", "the issue to close while the mail hangs")
        time.sleep(max(0, slow_until - time.monotonic()))
        office.accepting.set()
        wait_until(lambda: not outbox.waiting(MAIL).exists(), "all mail")
    finally:
        office.accepting.set()
        stop.set()
        worker.join()
    assert sorted(office.recipients) == ["ada@example.org", "cleo@example.org"]


def test_a_mail_that_another_process_has_claimed_waits_until_the_claim_ends(office, bug):
    edit_bug(bug, {"status": "fixed"}, BOB)
    assert outbox.claim(OutboxItem.objects.get(), timedelta(minutes=1))
    office.send()
    assert office.mails == []
    OutboxItem.objects.update(claimed_until=timezone.now())
    office.send()
    assert len(office.mails) == 1


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_a_password_goes_only_to_a_server_whose_certificate_is_trusted(
    closed_office, bug, tmp_path, monkeypatch, scheme
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    logins = []

    def authenticate(server, session, envelope, mechanism, given):
        logins.append((given.login, given.password))
        return AuthResult(success=True)

    encryption = {"smtp+tls": {"tls_context": context}, "smtps": {"ssl_context": context, "auth_require_tls": False}}
    closed_office.open(authenticator=authenticate, **encryption[scheme])
    edit_bug(bug, {"status": "fixed"}, BOB)
    closed_office.send(f"{scheme}://robot:p%2Fw@")
    assert "certificate" in last_mail_error(user(ADA))
    assert logins == []

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    end_the_wait()
    closed_office.send(f"{scheme}://robot:p%2Fw@")
    assert (logins, closed_office.recipients) == ([(b"robot", b"p/w")], ["ada@example.org"])


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("mail.example.org", "must look like"),
        ("smtps://u:secret/x@host?from=a@b.org", "%2F"),
        ("smtps://u:secret@host", "from="),
        ("smtps://u:secret@host?from=a@b.org%0ABcc:c@d.org", "from="),
        ("smtp://u:secret@host?from=a@b.org", "unencrypted"),
    ],
)
def test_a_wrong_setting_is_explained_without_its_password(url, words):
    with pytest.raises(ImproperlyConfigured, match=words) as refusal:
        mail_server(url)
    assert "secret" not in str(refusal.value)


def test_a_restored_site_without_gitea_keeps_its_inboxes_and_sends_the_mail_that_waited(site, office, tmp_path):
    tokens = {name: {"Authorization": f"Bearer {site.account(name)}"} for name in ("ada", "bob")}
    with httpx.Client(base_url=f"{site.serve('--workers', 1)}/api/v1", trust_env=False, timeout=90) as api:
        api.put("/inbox/mail", json={"is_on": True, "address": "ada@example.org"}, headers=tokens["ada"])
        site.python("from scenarios.inbox.models import MailChoice; MailChoice.objects.update(is_confirmed=True)")
        api.put("/bugs/bug-1800/watch", headers=tokens["ada"])
        api.patch("/bugs/bug-1800", json={"status": "open"}, headers=tokens["bob"])
    site.ok("backup", tmp_path / "backup")

    with type(site)(tmp_path / "restored", XCEWEB_SMTP_URL=office.url()) as restored:
        restored.ok("restore", tmp_path / "backup")
        with httpx.Client(base_url=f"{restored.serve('--workers', 2)}/api/v1", trust_env=False, timeout=90) as api:
            wait_until(lambda: office.mails, "the mail that waited")
            api.patch("/bugs/bug-1800", json={"status": "fixed"}, headers=tokens["bob"])
            wait_until(lambda: len(office.mails) > 1, "the new mail")
            assert api.get("/inbox", headers=tokens["ada"]).json()["unread"] == 2
    subjects = [mail["Subject"].split(":")[0] for mail in office.mails]
    assert subjects == ["[bug-1800] fixed → open", "[bug-1800] open → fixed"]

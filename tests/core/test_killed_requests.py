"""A request that is killed at any point, and sent again with its key, has one effect."""

import base64
import io
import itertools
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import connection
from PIL import Image

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.runs.models.runs import SignOff
from tests.support.site import free_port, wait_until
from tests.support.writes import Write, admin, api_sender, form_sender  # noqa: F401

pytestmark = pytest.mark.slow
SIGNOFFS = "/api/v1/bugs/bug-1800/signoffs"


def png():
    image = io.BytesIO()
    Image.new("RGB", (8, 8)).save(image, "PNG")
    return image.getvalue()


def sign_off(note):
    """With a screenshot, since without one a sign-off that repeats the last is dropped anyway."""
    screenshots = {"shot.png": base64.b64encode(png()).decode()}
    return {"verdict": "verified", "build": "build-1", "note": note, "screenshots": screenshots}


def by_the_api(note):
    return api_sender(Write(SIGNOFFS, sign_off(note)), "POST")


def by_the_form(note):
    fields = {"verdict": "verified", "build": "build-1", "note": note}
    return form_sender(Write("/signoffs/new/?bug=bug-1800", fields, {"screenshots": ("shot.png", png())}))


def send_and_die(send, writes):
    """Send in a process that gets SIGKILL after so many writes. Say whether the request had that many."""
    connection.close()
    child = os.fork()
    if not child:
        seen = itertools.count()

        def die_in_time(execute, sql, *rest):
            if not sql.startswith("SELECT") and next(seen) == writes:
                os.kill(os.getpid(), signal.SIGKILL)
            return execute(sql, *rest)

        def send_until_killed():
            with connection.execute_wrapper(die_in_time):
                send()

        # A new thread has a connection of its own. After a browser test, this one's is shared with the parent.
        try:
            ThreadPoolExecutor(1).submit(send_until_killed).result()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("admin")
@pytest.mark.parametrize("sender", [by_the_api, by_the_form])
def test_a_sign_off_that_is_killed_before_any_of_its_writes_is_made_once_by_the_retry(sender):
    for writes in itertools.count():
        send = sender(f"killed after {writes}")
        was_killed = send_and_die(send, writes)
        retry = send()
        assert retry.status_code in (201, 302)
        assert SignOff.objects.count() == BugAttachment.objects.count() == writes + 1
        if not was_killed:
            break
    assert writes > 5
    assert retry["Idempotent-Replayed"] == "true"


def test_a_server_that_is_killed_under_load_keeps_each_sign_off_once(site):
    headers, port, done = {"Authorization": f"Bearer {site.account()}"}, free_port(), []
    client = httpx.Client(base_url=site.serve(port=port), headers=headers, trust_env=False, timeout=60)

    def is_taken(note):
        try:
            return client.post(SIGNOFFS, json=sign_off(note), headers={"Idempotency-Key": note}).status_code == 201
        except httpx.TransportError:
            return False

    def send_until_taken(note):
        wait_until(lambda: is_taken(note), f"the sign-off {note}")
        done.append(note)

    notes = [f"note-{number:02}" for number in range(40)]
    with client, ThreadPoolExecutor(6) as pool:
        sending = pool.map(send_until_taken, notes)
        for enough in (5, 15):
            wait_until(lambda: len(done) >= enough, "some sign-offs")  # noqa: B023
            site.kill(site.server)
            wait_until(lambda: is_closed(port), "the workers to end")
            site.serve(port=port)
        list(sending)
        assert sorted(each["note"] for each in client.get(SIGNOFFS).json()["items"]) == notes


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0

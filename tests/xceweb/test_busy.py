"""A real `serve`, with clients that stop halfway and a database whose write lock someone else holds."""

import http.client
import select
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from tests.support.clusters import large_scenario
from tests.support.site import Site, answers, free_port, signed_in, wait_until
from xceweb.postgresql.base import WRITE_LOCK

CAPTURE = b"(sim) info worker w\nresource mem: value=2048.00 used=1024.00\n"
RUNS = "/api/v1/scenarios/bug-1800/runs"
IMPATIENT_SERVER = """
from django.core.management import call_command
from xceweb import intake, lanes
lanes.WAIT_SECONDS, lanes.PLACES, intake.SILENCE_SECONDS = 1, 16, 1
call_command("serve", port={port}, workers=1)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Two servers of one database: `url` as it is shipped, and `impatient_url`, which gives up after a second."""
    with Site(tmp_path_factory.mktemp("busy")) as site:
        site.token = site.account()
        port = free_port()
        site.start("shell", "--no-imports", "--command", IMPATIENT_SERVER.format(port=port))
        site.url, site.impatient_url = site.serve("--workers", 1), f"http://127.0.0.1:{port}"
        wait_until(lambda: answers(f"{site.impatient_url}/healthz"), "the impatient server")
        yield site


@pytest.fixture
def client(site):
    headers = {"Authorization": f"Bearer {site.token}"}
    with httpx.Client(base_url=site.url, headers=headers, trust_env=False, timeout=60) as client:
        yield client


def connect(site):
    if site.postgres:
        return closing(psycopg.connect(site.env["XCEWEB_DATABASE_URL"]))
    return closing(sqlite3.connect(site.folder / "data" / "xceweb.sqlite3", timeout=60))


def count(site, table):
    with connect(site) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@contextmanager
def write_lock_held(site):
    with connect(site) as database:
        database.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})" if site.postgres else "BEGIN IMMEDIATE")
        yield


def send(site, url, request_line, body, sent=None):
    """Announce the whole body, and send the first `sent` bytes of it."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60)
    head = (
        f"{request_line} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {site.token}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    )
    connection.sendall(head.encode() + body[:sent])
    return connection


def status_on(connection):
    with closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        return response.status


def assert_readers_are_served(site, client, waiting):
    for path in ("/healthz", "/", "/bugs/?q=raw", "/scenarios/bug-1800/workers/", "/api/v1/bugs"):
        assert client.get(path).status_code == 200
    answered, _, _ = select.select(waiting, [], [], 0)
    assert answered == []


@pytest.mark.parametrize(
    ("request_line", "body", "table"),
    [
        (f"POST {RUNS}?build=cut", CAPTURE * 2, "scenarios_run"),
        ("PUT /api/v1/scenarios/cut", large_scenario("cut", 2).encode(), "scenarios_scenarioversion"),
    ],
    ids=["run", "scenario"],
)
def test_a_body_that_ends_early_is_refused_and_changes_nothing(site, request_line, body, table):
    before = count(site, table)
    all_but_the_last_line = body.rindex(b"\n", 0, -1) + 1
    with send(site, site.url, request_line, body, all_but_the_last_line) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert status_on(connection) == 400
    assert count(site, table) == before
    with send(site, site.url, request_line, body) as connection:
        assert status_on(connection) in (200, 201)
    assert count(site, table) == before + 1


def test_readers_are_served_while_posts_queue_and_every_post_is_then_kept(site, client):
    before, browser = count(site, "scenarios_run"), signed_in(site.url)
    with ExitStack() as stack:
        with write_lock_held(site):
            posts = [stack.enter_context(send(site, site.url, f"POST {RUNS}?build=q{n}", CAPTURE)) for n in range(24)]
            assert browser.post("/diagnose/", data={"text": CAPTURE.decode()}).status_code == 200
            assert_readers_are_served(site, client, posts)
        assert {status_on(post) for post in posts} == {201}
    assert count(site, "scenarios_run") == before + 24


def test_readers_and_writers_are_served_beside_stalled_uploads(site, client):
    with ExitStack() as stack:
        uploads = [stack.enter_context(send(site, site.url, f"POST {RUNS}?build=s", CAPTURE, 9)) for _ in range(24)]
        assert client.post("/api/v1/bugs", json={"title": "Filed meanwhile"}).status_code == 201
        assert_readers_are_served(site, client, uploads)


def test_an_upload_that_stays_silent_is_given_up(site):
    with send(site, site.impatient_url, f"POST {RUNS}?build=silent", CAPTURE, 9) as upload:
        assert status_on(upload) == 408


def test_a_writer_that_cannot_wait_gets_503_and_leaves_no_trace(site, client):
    """There are more of them than places, and more places than threads, so they give up at each of the three waits."""

    def file_bug(number):
        headers = {"Idempotency-Key": f"busy-{number}"}
        return client.post(f"{site.impatient_url}/api/v1/bugs", json={"title": "Busy"}, headers=headers)

    tables = ("scenarios_bug", "scenarios_bugevent", "scenarios_receipt")
    before = [count(site, table) for table in tables]
    with write_lock_held(site), ThreadPoolExecutor(24) as pool:
        refusals = list(pool.map(file_bug, range(24)))
    assert {(each.status_code, each.headers["Retry-After"]) for each in refusals} == {(503, "5")}
    assert all("too busy" in each.json()["detail"] for each in refusals)
    assert [count(site, table) for table in tables] == before
    assert file_bug(0).status_code == 201
    assert "Traceback" not in site.log.read_text()


def test_a_form_that_cannot_wait_says_how_to_send_it_again(site):
    browser = signed_in(site.impatient_url)
    with write_lock_held(site):
        page = browser.post("/bugs/new/", data={"title": "Typed with care"})
    assert (page.status_code, "Reloading this page" in page.text) == (503, True)

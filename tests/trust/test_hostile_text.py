"""A crawler puts hostile text into every field that it finds, then reads every page that it can reach."""

import csv
import io
import json
import zipfile
from html.parser import HTMLParser
from urllib.parse import parse_qsl, quote, urljoin, urlsplit
from xml.etree import ElementTree

import pytest

from tests.support.populate import populate

pytestmark = pytest.mark.slow

MARKUP = "<x-evil a='\"'>"
HOSTILE = f"={MARKUP}{{{{7*7007007}}}}{{%now%}}../../x"
WITH_CONTROLS = f"{HOSTILE}\0\x1b[2J\r\nSet-Cookie: evil=1"
DESTRUCTIVE = ("/logout/", "/people/", "/archive/", "/password/")
# These bundled bugs and scenarios hold no hostile text, and have no kind of page or form that bug-1800 lacks.
SET_ASIDE = ("bug-1590", "bug-1593", "bug-1590-logs")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.forms = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += filter(None, [tag == "a" and attributes.get("href"), attributes.get("hx-get")])
        if tag == "form":
            self.forms.append((attributes.get("method", "get"), attributes.get("action") or "", {}, []))
        elif tag in ("input", "textarea", "select", "button") and self.forms and (name := attributes.get("name")):
            _, _, preset, typed = self.forms[-1]
            if tag == "textarea" or (tag == "input" and attributes.get("type", "text") in ("text", "search")):
                typed.append(name)
            elif tag == "select":
                self.select = name
            elif attributes.get("type") != "file" and name not in ("remove", "trim"):
                preset.setdefault(name, attributes.get("value") or "")
        elif tag == "option" and self.forms and "selected" in attributes:
            self.forms[-1][2][self.select] = attributes.get("value") or ""


def inspected(response):
    where = response.request["PATH_INFO"]
    assert response.status_code < 500, where
    assert "evil" not in response.cookies
    assert "/" not in response.get("Content-Disposition", ""), where
    if not response.get("Content-Type", "").startswith("text/html"):
        return Page("")
    page = Page(response.text)
    assert "x-evil" not in page.tags, where
    assert "49049049" not in response.text, where
    return page


def crawl(client):
    """One address for each path and set of query keys, with the forms found there."""
    seen, queue = set(), ["/"]
    while queue:
        address = queue.pop(0)
        url = urlsplit(address)
        keys = frozenset(pair if pair[0] == "edit" else pair[0] for pair in parse_qsl(url.query)) - {"seen"}
        if url.netloc or len(keys) > 1 or (url.path, keys) in seen:
            continue
        if any(part in SET_ASIDE for part in url.path.split("/")):
            continue
        seen.add((url.path, keys))
        page = inspected(client.get(address))
        queue += (urljoin(address, link) for link in page.links)
        yield address, page


@pytest.fixture
def hostile_site(bundled, stored, api, client_as):
    populate()
    text = json.dumps(HOSTILE)
    for other in SET_ASIDE:
        client_as("admin").post(f"/scenarios/{other}/archive/")
    stored(f"""
        slug: hostile
        title: {text}
        description: {text}
        bugs: [{text}, bug-1800]
        resources: [{{name: {text}, valtype: string, desc: {text}, flags: [SHARED]}}]
        workers: [{{name: {text}, values: {{{text}: {{value: {text}, wire: {text}}}}}}}]
        shared: {{{text}: {text}}}
        checks: [{{command: {text}, baseline: {text}}}, {{command: info worker all}}]
    """)
    fields = dict.fromkeys(["title", "status", "severity", "component", "assignee", "status_note"], WITH_CONTROLS)
    fields |= {
        "tags": [WITH_CONTROLS],
        "files": [WITH_CONTROLS],
        "related": [HOSTILE],
        "sections": {HOSTILE: WITH_CONTROLS},
    }
    assert api.post("/api/v1/bugs", fields | {"scenarios": ["hostile"]}, "application/json").status_code == 201
    cases = [{"group": HOSTILE, "name": name, "state": "failed", "text": WITH_CONTROLS} for name in (HOSTILE, "a_b")]
    address = f"/api/v1/tests/cases?build={quote(HOSTILE)}&variant={quote(HOSTILE)}"
    assert api.post(address, {"cases": cases, "source": HOSTILE}, "application/json").status_code == 201
    fields = {"title": HOSTILE, "tests": [HOSTILE], "sections": {"Fix": f"{MARKUP} a_b {MARKUP}"}}
    assert api.post("/api/v1/bugs", fields, "application/json").status_code == 201
    capture = f"(sim) {HOSTILE}\n{HOSTILE} \x1b[2J\x07\n(sim) info worker all\nresource type: value={HOSTILE}\n"
    return api.post(f"/api/v1/scenarios/hostile/runs?build={quote(HOSTILE)}", capture, "text/plain").json()


def test_hostile_text_in_every_field_stays_text_on_every_page(hostile_site, client_as):
    client = client_as("admin")
    forms = {}
    for address, page in crawl(client):
        for method, action, preset, typed in page.forms:
            target = urljoin(address, action)
            if method != "dialog" and not any(part in target for part in DESTRUCTIVE):
                forms.setdefault((method, urlsplit(target).path, *preset, *typed), (method, target, preset, typed))
    assert len(forms) > 40
    for method, target, preset, typed in forms.values():
        send = getattr(client, method)
        if "form_key" in preset:
            preset["form_key"] = ""  # Or a form with nothing to type would be a repeat, which never reaches its view.
        for text in (HOSTILE, WITH_CONTROLS):
            inspected(send(target, preset | dict.fromkeys(typed, text), follow=True))
        for name in preset:
            inspected(send(target, preset | dict.fromkeys(typed, "plain") | {name: WITH_CONTROLS}))
    assert sum(1 for _ in crawl(client)) > 80


@pytest.mark.parametrize("text", [HOSTILE, WITH_CONTROLS, "9" * 40, "-1", "²"])
def test_hostile_text_in_an_address_is_never_a_server_error(bundled, client_as, text):
    client, part = client_as("admin"), quote(text, safe="")
    keys = "q page sort col name copy version from to bug command before units revision edit scenario check limit"
    for path in (
        "bugs/%s/",
        "scenarios/%s/",
        "scenarios/bug-1800/workers/%s/",
        "api/v1/bugs/%s",
        "runs/%s/",
        "builds/%s/",
        "gitea/bugs/%s/",
    ):
        assert client.get("/" + path % part).status_code == 404
    for path in (
        "bugs/",
        "bugs/bug-1800/",
        "bugs/new/",
        "builds/",
        "scenarios/",
        "signoffs/new/",
        "captures/new/",
        "api/v1/bugs",
        *(
            f"scenarios/bug-1800/{view}/"
            for view in ("workers", "compare", "history", "edit/worker", "edit/check", "verify")
        ),
    ):
        for key in keys.split():
            inspected(client.get(f"/{path}?{key}={part}"))


def test_it_stays_text_in_downloads_and_the_terminal(hostile_site, client, cli, tmp_path):
    cells = [
        cell for row in csv.reader(io.StringIO(client.get("/bugs/-/bugs.csv").getvalue().decode())) for cell in row
    ]
    assert any(MARKUP in cell for cell in cells)
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []
    names = zipfile.ZipFile(io.BytesIO(client.get("/bugs/-/bugs.zip").getvalue())).namelist()
    assert names
    assert [name for name in names if "/" in name] == []
    junit = ElementTree.fromstring(client.get(f"/runs/{hostile_site['id']}/junit.xml").content)
    assert any(HOSTILE in case.get("name") for case in junit.iter("testcase"))
    (capture := tmp_path / "capture.txt").write_text(f"(sim) {HOSTILE}\n\x1b]0;title\x07\x9b2J\n")
    for result in (
        cli("verify", "hostile", capture, "--build", "b"),
        cli("show", "hostile", "info worker \x1b[2J"),
        cli("export_bugs", tmp_path / "out"),
    ):
        assert (result.out + result.err).replace("\n", "").isprintable()
    assert {path.parent for path in tmp_path.rglob("*.md")} == {tmp_path / "out"}


def test_a_body_past_the_limit_is_refused_unread(api):
    response = api.generic("PUT", "/api/v1/scenarios/s", CONTENT_LENGTH=str(70 * 1024**2))
    assert (response.status_code, response.json()["detail"]) == (413, "That is larger than the limit of 64 MB.")

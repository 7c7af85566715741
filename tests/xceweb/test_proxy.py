"""Behind a real nginx with TLS, under a sub-path, configured by the very lines in the manual."""

import re
import secrets
import shutil
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.site import PASSWORD, ROOT, answers, free_port, wait_until

MANUAL = (ROOT / "docs" / "reference/operating.md").read_text()


@pytest.fixture
def public_url(site):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    site.install()
    folder, port = site.folder, free_port()
    url = site.env["XCEWEB_BASE_URL"] = f"https://127.0.0.1:{port}/xce"
    certificate = ["-subj", "/CN=127.0.0.1", "-keyout", "tools.key", "-out", "tools.crt"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *certificate],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    server = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    server = server.replace("443", f"127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    server = server.replace("http://127.0.0.1:8000", site.serve())
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {temporary} {server} }}")
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as proxy:
        try:
            wait_until(lambda: answers(f"{url}/healthz", verify=False), "nginx")
            yield url
        finally:
            proxy.terminate()


def test_people_join_browse_and_write_through_the_proxy(site, public_url, browser):
    outsider = httpx.Client(verify=False, trust_env=False)
    refused = outsider.get(f"{public_url}/bugs/")
    assert refused.headers["Location"] == "/xce/accounts/login/?next=/xce/bugs/"
    assert "max-age" in refused.headers["Strict-Transport-Security"]
    assert outsider.get(f"{public_url}/api/v1/bugs").status_code == 401

    context = browser.new_context(ignore_https_errors=True)
    page = context.new_page()
    strays = []
    page.on(
        "response",
        lambda answer: (answer.status >= 400 or not answer.url.startswith(public_url)) and strays.append(answer.url),
    )
    page.goto(re.search(r"https://\S+/join/\S+", site.log.read_text())[0])
    for label, text in (("Username", "admin"), ("Password", PASSWORD), ("Password confirmation", PASSWORD)):
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("link", name="See bug-1800 before and after").click()
    page.get_by_role("link", name="human").click()
    expect(page).to_have_url(f"{public_url}/scenarios/bug-1800/compare/?units=human")
    page.get_by_role("link", name="Edit details").click()
    page.get_by_label("Title").fill("Through the proxy")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Through the proxy")
    for path in ("", "bugs/", "bugs/bug-1590/", "builds/", "scenarios/bug-1800/verify/", "gitea/", "api/v1/docs"):
        page.goto(f"{public_url}/{path}", wait_until="networkidle")
        assert re.findall(r'(?:href|action|src|hx-get|hx-post)="/(?!xce/)[^"]*', page.content()) == []
    assert strays == []
    assert {(cookie["path"], cookie["secure"]) for cookie in context.cookies()} == {("/xce/", True)}
    context.close()


def test_a_long_search_leads_a_signed_out_visitor_to_the_sign_in_page(public_url):
    outsider = httpx.Client(verify=False, trust_env=False, follow_redirects=True)
    search = f"{public_url}/bugs/?q={'я' * 700}"
    page = outsider.get(search)
    assert (page.status_code, page.url) == (200, f"{public_url}/accounts/login/?next=/xce/bugs/")
    # Other addresses are never cut short, so the proxy must have room for them.
    assert outsider.get(search.replace("/bugs/", "/bugs")).url == page.url


def test_reading_can_be_opened_and_a_proxy_may_strip_the_sub_path(site):
    site.install()
    site.env |= {"XCEWEB_BASE_URL": "http://tools.example.com/xce/", "XCEWEB_PUBLIC_READ": "1"}
    client = httpx.Client(base_url=site.serve(), headers={"Host": "tools.example.com"}, trust_env=False)
    for prefix in ("/xce", ""):
        assert 'href="/xce/scenarios/bug-1800/"' in client.get(f"{prefix}/scenarios/").text
        assert client.get(f"{prefix}/static/css/base.css").status_code == 200
    assert client.get("/xce/", headers={"Host": "elsewhere.example.com"}).status_code == 400


@pytest.mark.parametrize("key", ["", secrets.token_urlsafe(50)], ids=["generated key", "given key"])
def test_the_deployment_check_is_clean(site, key):
    site.env |= {"XCEWEB_BASE_URL": "https://tools.example.com/xce", "XCEWEB_SECRET_KEY": key}
    assert "no issues" in site.ok("check", "--deploy", "--fail-level", "WARNING")

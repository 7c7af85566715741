import re
import shutil
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests.support.site import ROOT, Site, answers, free_port, signed_in, wait_until

FIXED_LINE = "used=87960930222080.000000 (80.00 TB)"


def assert_works(url):
    page = httpx.get(f"{url}/scenarios/bug-1800/workers/pc13v/?form=terminal", trust_env=False)
    assert FIXED_LINE in page.text
    assets = re.findall(r'(?:src|href)="(/static/[^"#]+)', page.text)
    assert len(assets) > 4
    assert [asset for asset in assets if not answers(url + asset)] == []
    assert "raw byte counts" in httpx.get(f"{url}/bugs/bug-1800/", trust_env=False).text


def test_a_first_start_serves_the_bundled_scenarios_and_prints_the_admin_link(site):
    site.env["XCEWEB_PUBLIC_READ"] = "0"
    url = site.serve()
    assert_works(url)
    assert f"xceweb is at {url}/" in site.log.read_text()
    link = re.search(r"http://\S+/join/(\S+)/", site.log.read_text())
    assert "admin role" in httpx.get(link[0], trust_env=False).text
    missing = httpx.get(f"{url}/nothing/", trust_env=False)
    assert (missing.status_code, "DEBUG" in missing.text, "Go to the home page" in missing.text) == (404, False, True)
    log = site.log.read_text()
    assert "GET /nothing/ 404" in log
    assert log.count(link[1]) == 1
    assert site.ok("invite").startswith(f"{url}/accounts/join/")


def test_imported_bugs_are_shown_only_to_whoever_has_the_printed_link(site):
    site.env["XCEWEB_PUBLIC_READ"] = "0"
    site.install()
    url = site.serve()
    (site.folder / "bug-7.md").write_text("---\nid: bug-7\ntitle: The team's own\n---\n")
    site.ok("import_bugs", "bug-7.md")
    link = re.search(r"xceweb is at (\S+)", site.log.read_text())[1]
    with httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as browser:
        assert browser.get("/bugs/bug-7/").url.path == "/accounts/login/"
        assert str(browser.get(link).url) == f"{url}/"
        assert browser.get("/bugs/bug-7/").url.path == "/bugs/bug-7/"
    assert site.log.read_text().count(link.partition("=")[2]) == 1


def test_a_new_database_is_its_owners_alone_even_in_a_folder_that_all_can_read(tmp_path):
    with Site(tmp_path, postgres="") as site:
        (tmp_path / "data").mkdir(mode=0o755)
        site.ok("shell", "--command", "from django.db import connection; connection.cursor()", umask=0o022)
        assert (tmp_path / "data" / "xceweb.sqlite3").stat().st_mode & 0o077 == 0


def test_it_stops_cleanly_and_a_session_survives_the_restart(site):
    site.account("admin", "admin")
    port = free_port()
    client = signed_in(site.serve(port=port), "admin")
    site.server.send_signal(signal.SIGTERM)
    assert site.server.wait(60) == 0
    site.serve(port=port)
    assert client.get("/accounts/people/").status_code == 200
    assert (site.folder / "data" / "secret_key").stat().st_mode & 0o077 == 0
    assert not re.search("Traceback|/join/", site.log.read_text())


def test_a_port_in_use_gets_a_plain_message(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = site.run("serve", "--port", port, timeout=120)
    assert result.returncode == 1
    assert result.stderr.strip().endswith(
        f"port {port} is already in use; stop what uses it, or choose one with --port"
    )


def test_runserver_works_for_development(site):
    site.install()
    site.command = [sys.executable, str(ROOT / "manage.py")]
    site.start("runserver", "--noreload", port := free_port())
    wait_until(lambda: answers(f"http://127.0.0.1:{port}/healthz"), "runserver")
    assert_works(f"http://127.0.0.1:{port}")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_installed_outside_the_checkout(site, source):
    if not (uv := site.env.get("UV") or shutil.which("uv")):
        pytest.skip("uv is not on PATH")
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([uv, "build", "--quiet", "--out-dir", site.folder, ROOT], check=True)
        (package,) = site.folder.glob("*.whl")
    venv = site.folder / "venv"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True, cwd=site.folder)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", venv, package], check=True, cwd=site.folder)
    site.command = [str(venv / "bin" / "xceweb")]
    assert_works(site.serve())


def test_two_hosts_that_start_together_share_one_postgresql_and_keep_nothing_on_disk(tmp_path, postgres_url):
    with Site(tmp_path, postgres_url, XCEWEB_SECRET_KEY="k" * 50, XCEWEB_BASE_URL="http://127.0.0.1") as site:
        urls = []
        for host in ("one", "two"):
            site.env["XCEWEB_DATA_DIR"] = str(tmp_path / host)
            site.start("serve", "--port", port := free_port())
            urls.append(f"http://127.0.0.1:{port}")
        wait_until(lambda: all(answers(f"{url}/healthz") for url in urls), "both hosts")
        site.account()
        client = signed_in(urls[0])
        assert client.post(f"{urls[1]}/scenarios/-/new/", data={"slug": "from-two"}).status_code == 302
        assert client.get("/api/v1/scenarios").json()["count"] == 5
        assert [*(tmp_path / "one").iterdir(), *(tmp_path / "two").iterdir()] == []

        site.administer(f"ALTER DATABASE {site.database} ALLOW_CONNECTIONS false")
        site.administer(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{site.database}'")
        assert client.get("/healthz").status_code == 503
        # For a page it is middleware that meets the database first, and for the API it is the view.
        token = {"Authorization": "Bearer any"}
        for answer in (client.get("/scenarios/"), client.get("/api/v1/bugs", headers=token)):
            assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5")
            assert "The database does not answer" in answer.text
        site.administer(f"ALTER DATABASE {site.database} ALLOW_CONNECTIONS true")
        assert client.get("/scenarios/").status_code == 200

"""Machines and databases other than the ideal one."""

import os
import sqlite3  # noqa: F401 (So that its library is loaded.)
import sys
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from django.contrib.staticfiles import finders

from tests.support.site import ROOT, Site, signed_in

OLD_BACKUP = ROOT / "tests" / "releases" / "1.0.0" / "backup.zip"


@pytest.fixture
def old_sqlite():
    """The value of LD_PRELOAD that puts SQLite 3.34 under Python."""
    if not (old := os.environ.get("OLD_SQLITE_LIB")):
        pytest.skip("OLD_SQLITE_LIB does not name the libsqlite3.so.0 of SQLite 3.34")
    # Python's module was linked against a few newer functions. It calls none of them, but must find them to load.
    usual = [each.path for each in psutil.Process().memory_maps() if Path(each.path).name.startswith("libsqlite3")]
    return " ".join([old, *usual])


@pytest.mark.slow
def test_everything_can_be_stored_on_sqlite_3_34(tmp_path, old_sqlite):
    with Site(tmp_path, postgres="", LD_PRELOAD=old_sqlite) as site:
        assert site.python("import sqlite3; print(sqlite3.sqlite_version)").startswith("3.34.")
        site.ok("init")  # Here the migrations run on it too.
        site.fill()
        workers = [f"  - {{name: n{n}, values: {{slots: {n}}}}}" for n in range(1200)]
        lines = ["slug: large", "resources: [{name: slots, valtype: numeric}]", "workers:", *workers]
        (tmp_path / "large.yaml").write_text("\n".join(lines))
        site.ok("import_scenario", "large.yaml")
        client = signed_in(site.serve())
        assert "(80.00 TB)" in client.get("/scenarios/bug-1800/workers/pc13v/?form=terminal").text
        assert "value=1199.0" in client.get("/scenarios/large/workers/n1199/?form=terminal").text
        assert client.get("/api/v1/bugs?q=队列").json()["items"][0]["verification"] == "verified"
        for path in ("/", "/bugs/", "/bugs/bug-1800/", "/builds/", "/runs/1/"):
            assert client.get(path).status_code == 200


def test_a_first_init_that_fails_is_not_taken_for_a_finished_one(site):
    failing = "import scenarios.ops.setup as setup; setup.save_scenario = None; setup.initialise()"
    assert "TypeError" in site.run("shell", "--no-imports", "--command", failing).stderr
    assert "with the bundled scenarios" in site.ok("init")


def test_secrets_that_start_with_a_dollar_are_used_as_given(site):
    names = ["SECRET_KEY", "GITEA_TOKEN", "GITEA_WEBHOOK_SECRET", "GITEA_CLIENT_SECRET"]
    secrets = ["$2b$12$abc", "$PATH", "$$hook", "$client"]
    site.env |= {f"XCEWEB_{name}": secret for name, secret in zip(names, secrets, strict=True)}
    printed = site.python(f"from django.conf import settings; print(*(getattr(settings, name) for name in {names}))")
    assert printed.split() == secrets


def test_without_fcntl_commands_work_and_serve_says_what_it_needs(site):
    site.command = [sys.executable, "-c", "import sys; sys.modules['fcntl'] = None; import xceweb.cli as c; c.main()"]
    assert "import_bugs" in site.ok("--help")
    assert "80.00 TB" in site.ok("show", "bug-1800", "info worker pc13v")
    site.ok("backup", "backup.zip")
    result = site.run("serve")
    assert (result.returncode, "serve needs Linux" in result.stderr) == (2, True)


def recreate(site, options):
    site.administer(f"DROP DATABASE {site.database}")
    site.administer(f"CREATE DATABASE {site.database} {options}")


def test_a_postgresql_database_that_is_not_utf8_is_refused_with_the_cause(tmp_path, postgres_url):
    with Site(tmp_path, postgres_url) as site:
        recreate(site, "ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
        for command in (["init"], ["restore", OLD_BACKUP]):
            result = site.run(*command)
            assert result.returncode == 2
            assert "encoding is SQL_ASCII, and xceweb needs UTF8" in result.stderr


def test_a_postgresql_database_of_another_owner_is_refused_with_the_mend(tmp_path, postgres_url):
    user = f"user_{uuid.uuid4().hex}"
    with Site(tmp_path, postgres_url) as site:
        site.administer(f"CREATE ROLE {user} LOGIN PASSWORD 'test'")
        try:
            url = urlsplit(site.env["XCEWEB_DATABASE_URL"])
            host = url.netloc.rpartition("@")[2]
            site.env["XCEWEB_DATABASE_URL"] = url._replace(netloc=f"{user}:test@{host}").geturl()
            result = site.run("init")
            mend = f'ALTER DATABASE "{site.database}" OWNER TO "{user}"'
            assert (result.returncode, mend in result.stderr) == (2, True), result.stderr
            site.administer(mend)
            site.ok("init", "--empty")
        finally:
            recreate(site, "")
            site.administer(f"DROP ROLE {user}")


def test_the_page_of_the_api_loads_swagger_from_our_own_static_files(editor):
    page = editor.get("/api/v1/docs").text
    assert "/api/v1/openapi.json" in page and "https://cdn" not in page
    assert "/static/ninja/swagger-ui-bundle.js" in page and finders.find("ninja/swagger-ui-bundle.js")

"""Backups and upgrades, through real processes, since they begin and end with an empty database."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import httpx
import pytest

from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario
from tests.support.site import ROOT, Site, signed_in
from tests.support.team_work import add_team_work, assert_team_work_is_whole

RELEASES = sorted((ROOT / "tests" / "releases").glob("*.*.*"))


def tables(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".jsonl")]
        rows = {name: [json.loads(line) for line in archive.read(name).splitlines()] for name in names}
    # A restore draws the search terms and their counts anew, under new keys.
    drawn = ("scenarios_bugterm.jsonl", "scenarios_tagcount.jsonl")
    return rows | {name: sorted(row[1:] for row in rows[name]) for name in drawn}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A SQLite installation with something of everything, and the backup that it made while serving."""
    with Site(tmp_path_factory.mktemp("original"), postgres="") as site:
        site.token = site.fill()
        add_team_work(site, site.token)
        site.ok("backup", "backup.zip")
        site.backup = site.folder / "backup.zip"
        yield site


def assert_whole(site, *, with_team_work=True):
    """What was stored is there, and the installation takes more."""
    url = site.serve()
    if with_team_work:
        assert_team_work_is_whole(url)
    client = signed_in(url)
    bug = client.get("/api/v1/bugs?q=队列").json()["items"][0]
    assert (bug["id"], bug["severity"], bug["verification"]) == ("bug-1800", "high", "verified")
    page = client.get("/bugs/bug-1800/?timeline=all").text
    assert "Seen on two hosts." in page
    assert "Looks right." in page
    assert client.get("/screenshots/1/").content.startswith(b"\x89PNG")
    assert "value=2048.00 used=1024.00" in client.get("/runs/1/capture.txt").text
    assert client.get("/runs/1/").status_code == 200
    assert "cpus: 18446744073709551615" in client.get("/scenarios/sample/download/").text
    assert client.post("/scenarios/bug-1800/edit/", data={"title": "New", "bugs": "bug-1800"}).status_code == 302
    assert client.get("/api/v1/bugs/bug-1800").json()["verification"] == "verified"
    assert client.post("/scenarios/-/new/", data={"slug": "later"}).status_code == 302


def test_sqlite_to_postgresql_and_back_keeps_every_row(original, tmp_path, postgres_url):
    with Site(tmp_path / "postgres", postgres_url) as postgres, Site(tmp_path / "sqlite", postgres="") as sqlite:
        postgres.ok("restore", original.backup)
        postgres.ok("backup", tmp_path / "second.zip")
        sqlite.install(empty=True)
        sqlite.ok("restore", tmp_path / "second.zip")
        sqlite.ok("backup", tmp_path / "third.zip")
        assert tables(tmp_path / "third.zip") == tables(original.backup)
        assert_whole(postgres)
        headers = {"Authorization": f"Bearer {original.token}"}
        assert (
            httpx.post(
                f"{sqlite.serve()}/api/v1/bugs", json={"title": "Later"}, headers=headers, trust_env=False
            ).status_code
            == 201
        )


def test_a_database_that_holds_data_is_refused_and_left_alone(original, site):
    site.install()
    site.ok("backup", "before.zip")
    result = site.run("restore", original.backup)
    assert (result.returncode, "already holds data" in result.stderr) == (1, True)
    site.ok("backup", "after.zip")
    assert tables(site.folder / "after.zip") == tables(site.folder / "before.zip")


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))


def test_a_damaged_or_newer_file_is_refused_and_a_good_one_still_restores(original, site):
    site.install(empty=True)
    data, bad = original.backup.read_bytes(), site.folder / "bad.zip"

    def refusal():
        result = site.run("restore", bad)
        assert "Traceback" not in result.stderr
        return result.returncode, "damaged" in result.stderr, "newer version" in result.stderr

    for damaged in (b"text", data[: len(data) // 2], data[:3000] + bytes(40) + data[3040:]):
        bad.write_bytes(damaged)
        assert refusal() == (2, True, False)
    rewritten(original.backup, bad, "scenarios_worker.jsonl", lambda rows: rows.replace(b"[1,", b"[999,"))
    assert refusal() == (2, True, False)
    rewritten(
        original.backup, bad, "manifest.json", lambda text: text.replace(b'"scenarios",\n   "0', b'"scenarios",\n   "9')
    )
    assert refusal() == (1, False, True)
    site.ok("restore", original.backup)


@pytest.mark.slow
def test_a_backup_is_private_and_never_replaces_another_kind_of_file(original):
    assert original.backup.stat().st_mode & 0o077 == 0
    with zipfile.ZipFile(original.folder / "thesis.docx", "w") as archive:
        archive.writestr("manifest.json", "{}")
    for name in ("data/xceweb.sqlite3", "thesis.docx"):
        assert "is not a backup" in original.run("backup", name).stderr
    original.ok("backup", original.backup)


@pytest.mark.slow
def test_init_copies_an_older_sqlite_database_aside_and_refuses_a_newer_one(tmp_path):
    with Site(tmp_path, postgres="") as site:
        site.install()
        site.ok("migrate", "sessions", "zero")
        assert "run `xceweb init`" in site.run("export_scenario", "bug-1800").stderr
        assert "Migrated" in site.ok("init")
        (copy,) = tmp_path.glob("data/xceweb.before-*.sqlite3")
        with closing(sqlite3.connect(copy)) as database:
            assert database.execute("SELECT count(*) FROM scenarios_scenario").fetchone() == (4,)
            assert database.execute("SELECT 1 FROM sqlite_master WHERE name = 'django_session'").fetchall() == []
        with closing(sqlite3.connect(tmp_path / "data/xceweb.sqlite3")) as database, database:
            database.execute(
                "INSERT INTO django_migrations (app, name, applied) VALUES ('scenarios', '9999_x', '2030-01-01')"
            )
        result = site.run("init")
        assert (result.returncode, "newer version" in result.stderr) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
class TestWhatEachReleaseStoredStillOpens:
    def test_its_database(self, release, tmp_path):
        with Site(tmp_path, postgres="") as site:
            shutil.unpack_archive(release / "database.zip", tmp_path / "data")
            assert_whole(site, with_team_work=release.name != "1.0.0")

    def test_its_backup(self, release, site):
        site.ok("restore", release / "backup.zip")
        assert_whole(site, with_team_work=release.name != "1.0.0")

    def test_its_scenario_files(self, release):
        texts = [path.read_text() for path in release.glob("*.yaml")]
        assert texts
        for text in texts:
            # 1.0.0 wrote `inf`, which other YAML readers take for a string.
            expected = text.replace(": inf\n", ": .inf\n")
            assert write_scenario(read_scenario(text)).splitlines()[1:] == expected.splitlines()[1:]

"""`import_tests`: into this machine's database, to a real server, and through the API."""

import os
from unittest.mock import ANY

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scenarios.guards.models import UnitRun, UnitTest
from scenarios.runs.models.runs import Build
from tests.support.git import Repository
from tests.support.unit_tests import evidence, guarded, junit

pytestmark = pytest.mark.django_db
RED, GREEN = junit({"test_kill": "failed", "test_sorts": "passed"}), junit({"test_kill": "passed"})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "red.xml").write_text(RED)
    (tmp_path / "green.xml").write_text(GREEN)
    return tmp_path


def test_it_lists_the_failures_exits_0_and_stores_a_repeat_once(cli, folder):
    first, again = (cli("import_tests", "red.xml", "--build", "rc1") for _ in range(2))
    assert (first.code, again.code, UnitRun.objects.count()) == (0, 0, 1)
    assert first.out.splitlines()[:2] == ["failed  test_kill  queue", "Build rc1 has 2 tests: 1 failed, 1 passed."]
    assert "here already" in again.out


def test_the_checkout_names_and_orders_the_builds(cli, folder):
    guarded("test_kill")
    repository = Repository.create(folder)
    broken, _ = repository.commit(), repository.commit("Fix")
    repository.git("tag", "v2")
    (folder / "green.xml").touch()
    cli("import_tests", "green.xml")
    cli("import_tests", "red.xml", "--commit", broken, "--branch", "main")
    assert set(Build.objects.values_list("name", flat=True)) == {"v2", broken[:7]}
    assert evidence() == "passing", "the failure came last, but is of the earlier commit"


@pytest.mark.parametrize(("name", "cause"), [("cut.xml", "cut short"), ("absent.xml", "absent.xml"), (".", "")])
def test_one_bad_file_among_good_ones_exits_2_and_stores_nothing(cli, folder, name, cause):
    (folder / "cut.xml").write_text(RED[:-9])
    refused = cli("import_tests", "green.xml", name, "--build", "rc1")
    assert (refused.code, cause in refused.err) == (2, True)
    assert (Build.objects.count(), UnitTest.objects.count()) == (0, 0)


def test_a_report_that_is_older_than_a_tracked_file_is_refused_unless_it_says_what_it_is_of(cli, folder):
    (folder / "queue.c").write_text("")
    commit = Repository.create(folder).commit()
    os.utime(folder / "red.xml", (1, 1))
    os.utime(folder / "green.xml", (1, 1))
    refused = cli("import_tests", "green.xml")
    assert (refused.code, "older than queue.c" in refused.err, UnitRun.objects.count()) == (2, True, 0)
    assert cli("import_tests", "green.xml", "--commit", commit).code == 0
    assert cli("import_tests", "red.xml", "--build", "nightly").code == 0
    assert UnitRun.objects.get(source="red.xml").build.commit == ""


def test_the_value_of_a_secret_variable_is_not_kept(cli, folder, api, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "correct-horse")
    (folder / "red.xml").write_text(junit({"test_kill": "failed"}, "cannot log in with correct-horse"))
    cli("import_tests", "red.xml", "--build", "rc1")
    assert api.get("/api/v1/builds/rc1/tests").json()["items"][0]["text"] == "cannot log in with [secret]"


def test_outside_a_checkout_it_asks_for_the_builds_name(cli, folder):
    refused = cli("import_tests", "green.xml")
    assert (refused.code, "--build" in refused.err) == (2, True)


def test_a_server_gets_them_from_a_machine_that_keeps_no_database(cli, folder, site, monkeypatch):
    monkeypatch.setenv("XCEWEB_TOKEN", site.account())
    url = site.serve("--workers", 1)
    sent = cli("import_tests", "red.xml", "--build", "rc1", "--variant", "asan", "--server", url)
    assert (sent.code, Build.objects.count()) == (0, 0)
    listed = httpx.get(f"{url}/api/v1/builds/rc1/tests?state=failed", trust_env=False).json()
    failure = {"group": "queue", "name": "test_kill", "variant": "asan", "state": "failed", "text": "2 != 0"}
    assert listed == {"items": [failure | {"test": ANY, "bugs": []}], "count": 1}


def test_the_api_takes_a_body_or_a_form_and_says_what_is_new(api):
    sent = [api.post("/api/v1/tests?build=rc1", RED, "application/xml") for _ in range(2)]
    assert [each.status_code for each in sent] == [201, 200]
    assert sent[0].json()["counts"] == {"failed": 1, "passed": 1}
    form = api.post("/api/v1/tests?build=rc1", {"file": SimpleUploadedFile("red.xml", RED.encode())})
    assert (form.status_code, UnitRun.objects.count()) == (200, 1)


def test_the_api_refuses_a_cut_report_with_its_cause(api):
    refused = api.post("/api/v1/tests?build=rc1", RED[:-9], "application/xml")
    assert (refused.status_code, "cut short" in refused.json()["detail"], Build.objects.count()) == (400, True, 0)

"""An upload has only the files that were sent, so it needs all that tell a pass from an expected failure."""

import subprocess

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from scenarios.core.accounts import create_token
from scenarios.guards.models import UnitRun
from tests.support.programs import installed

pytestmark = [pytest.mark.slow, pytest.mark.django_db]

MESON_BUILD = """
project('sched')
test('passes', find_program('true'))
test('expected', find_program('false'), should_fail: true)
"""
CTEST_FILE = """
add_test(passes true)
add_test(expected false)
set_tests_properties(expected PROPERTIES WILL_FAIL TRUE)
add_test(overflows sh -c "seq 600; echo 'queue.c:3:5: runtime error: signed integer overflow' >&2")
"""
LOG = "Testing/Temporary/LastTest.log"


def run(folder, program, *arguments):
    return subprocess.run([installed(program), *arguments], cwd=folder, capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def meson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meson")
    (folder / "meson.build").write_text(MESON_BUILD)
    run(folder, "meson", "setup", "build")
    run(folder, "meson", "test", "-C", "build")
    return folder / "build" / "meson-logs"


@pytest.fixture(scope="module")
def ctest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ctest")
    (folder / "CTestTestfile.cmake").write_text(CTEST_FILE)
    (folder / "others.json").write_bytes(run(folder, "ctest", "--show-only=json-v1", "-E", "expected"))
    (folder / "tests.json").write_bytes(run(folder, "ctest", "--show-only=json-v1"))
    run(folder, "ctest", "--output-junit", "report.xml")
    return folder


@pytest.fixture(params=["page", "api"])
def upload(request, client, account):
    """Send some files of a folder. Gives the tests' states by name, or else the text of the refusal."""
    editor = account("editor")
    token = {"Authorization": f"Bearer {create_token(editor, 'tests')}"}
    client.force_login(editor)

    def send(folder, *names, saved=bytes):
        files = [SimpleUploadedFile(name, saved((folder / name).read_bytes())) for name in names]
        if request.param == "page":
            answer = client.post(reverse("tests-upload"), {"build": "v1", "reports": files})
        else:
            answer = client.post("/api/v1/tests?build=v1", {"reports": files}, headers=token)
        if not UnitRun.objects.exists():
            return answer.text
        return {each["name"]: each["state"] for each in client.get("/api/v1/builds/v1/tests").json()["items"]}

    return send


def as_on_windows(data):
    return b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")


def test_mesons_xml_needs_its_json(upload, meson):
    assert "send testlog.json with it" in upload(meson, "testlog.junit.xml")
    assert upload(meson, "testlog.junit.xml", "testlog.json") == {"passes": "passed", "expected": "skipped"}


@pytest.mark.parametrize("saved", [bytes, as_on_windows])
def test_ctests_xml_needs_its_list_of_tests_and_what_it_cut_from_an_output(upload, ctest, saved):
    assert "ctest --show-only=json-v1" in upload(ctest, "report.xml")
    assert "ctest --show-only=json-v1" in upload(ctest, "report.xml", "others.json", LOG)
    assert f"whole {LOG}" in upload(ctest, "report.xml", "tests.json")
    assert "--output-junit" in upload(ctest, "tests.json", LOG)
    states = upload(ctest, "report.xml", "tests.json", LOG, saved=saved)
    assert states == {"passes": "passed", "expected": "skipped", "overflows": "failed"}


def test_a_refusal_sets_its_command_as_code(client, account, ctest):
    client.force_login(account("editor"))
    report = SimpleUploadedFile("<b>.xml", (ctest / "report.xml").read_bytes())
    page = client.post(reverse("tests-upload"), {"build": "v1", "reports": [report]}).text
    assert "<code>ctest --show-only=json-v1 &gt; tests.json</code>" in page and "<b>.xml" not in page

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.editing import create_bug
from scenarios.cluster import Check
from scenarios.library.saving import save_scenario
from scenarios.library.snapshots import get_scenario, load_checks
from scenarios.runs.models.runs import Build, Run
from tests.support.captures import (
    GOOD,
    JOB,
    MEM,
    UNSCALED,
    by_format,
    image,
    judged,
    scenario,
    sign,
    verification,
    worker,
)

pytestmark = pytest.mark.usefixtures("bundled")
VERIFY = "/scenarios/bug-1800/verify/"


def test_an_uploaded_capture_leads_to_its_review(editor):
    page = editor.post(VERIFY, {"file": SimpleUploadedFile("out.txt", UNSCALED.encode()), "build": "b1"}, follow=True)
    assert "mem is unscaled: this is bug-1800" in page.text
    assert "<del>20684476416.00</del>" in page.text
    assert editor.get(f"/runs/{Run.objects.get().pk}/capture.txt").text == UNSCALED


def test_a_refused_paste_keeps_what_was_typed(editor):
    page = editor.post(VERIFY, {"text": GOOD, "build": "a\tb"})
    assert (page.status_code, MEM in page.text, "cannot name a build" in page.text) == (400, True, True)
    assert "is not UTF-8" in editor.post(VERIFY, {"file": SimpleUploadedFile("a.txt", b"\xff"), "build": "b"}).text


def test_a_reader_can_diagnose_but_store_nothing(client, client_as):
    assert "This build has bug-1800." in client.post("/diagnose/", {"text": UNSCALED}).text
    assert client_as("reader").post(VERIFY, {"text": GOOD, "build": "b1"}).status_code == 403
    assert not Run.objects.exists()


def test_the_log_check_asks_for_a_log_and_not_for_a_trace_command(client):
    page = client.get("/scenarios/bug-1590-logs/verify/").text
    assert ("resval applied" in page, "data-copy-text" in page) == (True, False)


def test_a_new_difference_opens_a_bug_with_the_evidence_filled_in(editor):
    run = judged(worker(MEM, "resource maxmem: value=33182072832.000000 (33.18 GB)"), "b1")
    address = html.unescape(re.search(r'href="(/runs/\d+/bug/\?[^"]+)"', editor.get(run.get_absolute_url()).text)[1])
    form = editor.get(address).context["form"].initial
    assert form["title"].startswith("info worker all: maxmem has a scaled value that disagrees")
    assert "+ resource maxmem: value=33182072832.000000 (33.18 GB)" in form["description"]


def test_a_screenshot_is_served_as_what_its_content_is_and_inertly(editor):
    upload = SimpleUploadedFile("<b>.html", image("JPEG"), "text/html")
    signing = {"bug": "bug-1800", "verdict": "verified", "screenshots": upload}
    assert "Screenshot &lt;b&gt;.html" in editor.post(judged(GOOD, "b1").get_absolute_url(), signing, follow=True).text
    served = editor.get(BugAttachment.objects.get().get_absolute_url())
    assert (served.content, served["Content-Type"]) == (image("JPEG"), "image/jpeg")
    assert "sandbox" in served["Content-Security-Policy"]
    assert served["X-Content-Type-Options"] == "nosniff"


def test_a_run_made_before_its_bug_arrived_can_be_signed_off(editor, actor):
    save_scenario(scenario(by_format(), bugs=["bug-7"]), actor)
    run = judged(GOOD, "b1", "sample")
    create_bug(actor, title="It arrived later", public_id="bug-7")
    assert "Sign off on b1" in editor.get(run.get_absolute_url()).text


def test_a_run_made_before_its_bug_was_linked_can_be_signed_off_once_judged_again(editor, actor):
    create_bug(actor, title="It was linked later", public_id="bug-7")
    save_scenario(scenario(by_format(), bugs=[]), actor)
    run = judged(GOOD, "b1", "sample")
    save_scenario(scenario(by_format(), bugs=["bug-7"]), actor)
    assert "Judge this capture again" in editor.get(run.get_absolute_url()).text
    assert "Sign off on b1" in editor.post(f"/runs/{run.pk}/again/", follow=True).text


def test_a_visual_sign_off_is_labelled_so(editor):
    signing = {"build": "b1", "verdict": "verified", "scenario": "bug-1800"}
    assert "visual, no capture" in editor.post("/signoffs/new/?bug=bug-1800", signing, follow=True).text
    assert verification() == "verified"


def test_an_approved_output_becomes_a_baseline_in_the_scenario_file(editor, cli):
    run = judged(GOOD + JOB, "b1")
    address = f"/runs/{run.pk}/baseline/?command=info%20job%207"
    assert address in editor.get(run.get_absolute_url()).text
    baseline = editor.get(address).context["form"].initial["baseline"]
    assert editor.post(address, {"baseline": baseline, "masks": "("}).status_code == 400
    assert editor.post(address, {"baseline": baseline, "masks": "\\d\\d:\\S+\r\n"}).status_code == 302
    approved = Check(
        "info job 7", baseline="job 7: state=running\n  started=10:41:07 host=pc13v\n", masks=(r"\d\d:\S+",)
    )
    assert load_checks(get_scenario("bug-1800").current_version())[-1] == approved
    assert "job 7: state=running" in cli("export_scenario", "bug-1800").out
    assert judged(GOOD + JOB.replace("10:41", "11:00"), "b2").verdict == "passed"
    assert judged(GOOD + JOB.replace("running", "lost"), "b3").verdict == "failed"


def test_hostile_text_stays_text_on_every_page(editor):
    hostile = "<script>{{7*7}}</script>"
    text = worker(f"resource maxmem: value={hostile}", hostile, name=hostile) + f"(sim) {hostile}\n{hostile}\n"
    run = judged(text, hostile)
    sign(run, note=hostile, reason=hostile)
    addresses = [run.get_absolute_url(), run.build.get_absolute_url(), "/builds/", VERIFY, "/bugs/bug-1800/"]
    posted = [editor.post(address, {"text": text}) for address in ("/diagnose/", "/captures/new/")]
    for page in [*map(editor.get, addresses), *posted]:
        assert "&lt;script&gt;{{7*7}}" in page.text
        assert "<script>{{" not in page.text


def test_a_build_is_moved_from_its_report(editor):
    sign(judged(GOOD, "new"))
    old = judged(UNSCALED, "old").build
    assert "failing since old" in editor.get("/builds/").text
    page = editor.post(old.get_absolute_url(), {"before": Build.objects.get(name="new").pk}, follow=True)
    assert ("failing since" in page.text, verification()) == (False, "verified")


def test_query_counts_do_not_grow_with_the_evidence(editor):
    run = judged(GOOD, "b0")
    sign(run)

    def counts():
        for address in ("/builds/", VERIFY, "/bugs/bug-1800/", run.get_absolute_url(), run.build.get_absolute_url()):
            with CaptureQueriesContext(connection) as queries:
                assert editor.get(address).status_code == 200
            yield len(queries)

    few = list(counts())
    for number in range(4):
        sign(judged(GOOD, f"b{number}"), note=str(number))
        judged(GOOD, f"b{number}", "bug-1590")
    assert list(counts()) == few


def test_a_run_that_goes_against_a_sign_off_says_so(editor):
    earlier = judged(UNSCALED, "b0")
    sign(judged(GOOD, "b1"))
    assert "bug-1800 has regressed" in editor.get(judged(UNSCALED, "b2").get_absolute_url()).text
    assert "verified on this very build" in editor.get(judged(UNSCALED, "b1").get_absolute_url()).text
    assert "notice bad" not in editor.get(earlier.get_absolute_url()).text


def test_a_command_keeps_its_letter_case_at_the_start_of_the_verdict(editor):
    page = editor.get(judged(JOB, "b1").get_absolute_url()).text
    assert ("info worker all: the capture has no" in page, "Info worker all" in page) == (True, False)
